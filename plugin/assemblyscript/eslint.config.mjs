import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";

export default defineConfig({
  files: ["**/*.ts"],
  extends: [tseslint.configs.recommended],
  // An override in AssemblyScript has to repeat all its parameters.
  rules: { "@typescript-eslint/no-unused-vars": ["error", { args: "none" }] },
});
