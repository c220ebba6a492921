import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";

export default defineConfig({
  files: ["**/*.js"],
  extends: [js.configs.recommended],
  // Tests run in Node, and hand functions to the page.
  languageOptions: { globals: { ...globals.browser, ...globals.audioWorklet, ...globals.node } },
});
