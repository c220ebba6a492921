// Plays a song in the page's audio worklet as fast as that goes, once for each sound: a preset's name, or a file.
// It writes the frames as 0.f32, 1.f32 and so on, and prints how many seconds each took.
//
//     node play.js simd128|scalar SONG SECONDS FOLDER SOUND...

import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

import { startBrowser } from "./browser.js";

const [level, song, seconds, folder, ...sounds] = process.argv.slice(2);

/**
 * @param {string} sound
 * @returns {{ request: object, base64?: string }}
 */
function stepFor(sound) {
  if (!existsSync(sound)) return { request: { preset: sound } };
  return { request: { open: basename(sound) }, base64: readFileSync(sound, "base64") };
}

/**
 * It runs in the page.
 * @param {{ steps: ReturnType<typeof stepFor>[], seconds: number }} job
 * @returns {Promise<{ simd: string, took: number, base64: string }>}
 */
async function play({ steps, seconds }) {
  const [RATE, LATENCY] = [48000, 32];
  const { loadModule, startWorklet } = await import("./remote.js");
  globalThis.compiled ??= await loadModule();
  const context = new OfflineAudioContext(2, RATE * seconds + LATENCY, RATE);
  const { remote } = await startWorklet(context, globalThis.compiled);
  for (const { request, base64 } of steps) {
    await remote.ask({ request, file: base64 && new Blob([Uint8Array.fromBase64(base64)]) });
  }
  const { simd } = await remote.ask({ request: { play: true } });
  const began = performance.now();
  const rendered = await context.startRendering();
  const took = (performance.now() - began) / 1000;
  const sides = [0, 1].map((side) => rendered.getChannelData(side).subarray(LATENCY));
  const frames = new Float32Array(2 * sides[0].length).map((_, at) => sides[at % 2][at >> 1]);
  return { simd, took, base64: new Uint8Array(frames.buffer).toBase64() };
}

// A page keeps its worklets' memory for long, so each plays only so many.
const SOUNDS_A_PAGE = 20;
const browser = await startBrowser();
try {
  let page;
  for (const [number, sound] of sounds.entries()) {
    if (number % SOUNDS_A_PAGE === 0) {
      await page?.close();
      page = await browser.open(level !== "scalar");
    }
    const played = await page.evaluate(play, { steps: [stepFor(song), stepFor(sound)], seconds: Number(seconds) });
    assert.equal(played.simd, level);
    writeFileSync(join(folder, `${number}.f32`), played.base64, "base64");
    console.log(played.took);
  }
} finally {
  await browser.close();
}
