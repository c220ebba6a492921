// The built page, served on loopback with no special headers, in headless Chromium.

import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, delimiter, extname, join } from "node:path";

import { chromium } from "playwright-core";

/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" };
const FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--mute-audio"];

/** @returns {string} */
function findChromium() {
  const places = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const found = process.env.CONSORT_CHROMIUM ?? places.find(existsSync);
  if (!found) throw new Error("there is no `chromium` on PATH; CONSORT_CHROMIUM can name it");
  return found;
}

/**
 * @returns {Promise<{ open: (hasSimd?: boolean, prepare?: () => void) => Promise<import("playwright-core").Page>, close: () => Promise<void> }>}
 */
export async function startBrowser() {
  const server = createServer(async (request, response) => {
    const name = basename(request.url ?? "") || "index.html";
    const bytes = await readFile(join(process.env.CONSORT_PAGE ?? "", name)).catch(() => undefined);
    response.writeHead(bytes ? 200 : 404, { "content-type": TYPES[extname(name)] ?? "application/octet-stream" });
    response.end(bytes);
  }).listen(0, "127.0.0.1");
  await once(server.unref(), "listening");
  // In the C locale, Chromium drops the name of a download that has an accent.
  const env = { ...process.env, LC_ALL: "C.UTF-8" };
  const browser = await chromium.launch({ executablePath: findChromium(), args: FLAGS, env });

  /** `prepare` runs in the page before its own scripts. */
  const open = async (hasSimd = true, prepare = () => {}) => {
    const page = await browser.newPage({ viewport: { width: 1100, height: 600 } });
    // Chromium can't turn SIMD off, so it is handed a module that it refuses as an older browser would ours.
    if (!hasSimd) await page.route("**/consort-simd.wasm", (route) => route.fulfill({ body: "\0asm?" }));
    await page.addInitScript(prepare);
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    await page.locator("#controls:enabled, #status.error").waitFor();
    if (await page.locator("#status.error").count()) throw new Error(await page.textContent("#status"));
    return page;
  };
  return { open, close: () => browser.close() };
}
