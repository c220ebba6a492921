// The page, used as people use it. What it plays is heard through an analyser on the way to the speakers.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import { startBrowser } from "./browser.js";

/** @import { Page } from "playwright-core" */

const BANK = "/usr/share/sounds/sf2/TimGM6mb.sf2";
const SINE = "a.synth.osc1.wave = 'sine'\na.synth.env1.attack = 0\na.synth.env1.release = 0.001\n";
/** Key 72, for two seconds. */
const SONG = Buffer.from("MThd\0\0\0\x06\0\0\0\x01\0\x60MTrk\0\0\0\x0D\0\x90\x48\x64\x83\x00\x80\x48\0\0\xFF\x2F\0", "latin1");

const [browser, folder] = [await startBrowser(), mkdtempSync(join(tmpdir(), "consort-"))];
after(() => browser.close().then(() => rmSync(folder, { recursive: true })));

/** Gives the page an ear and a MIDI keyboard. */
function equip() {
  const connect = AudioNode.prototype.connect;
  AudioNode.prototype.connect = function (to) {
    globalThis.ear = new AnalyserNode(this.context, { fftSize: 16384, smoothingTimeConstant: 0 });
    connect.call(this, globalThis.ear);
    return connect.call(this, to);
  };
  /** The strongest partial's key, or null in a silence. */
  globalThis.heardKey = () => {
    const levels = new Float32Array(globalThis.ear.frequencyBinCount);
    globalThis.ear.getFloatFrequencyData(levels);
    const top = Math.max(...levels);
    const hz = (levels.indexOf(top) * globalThis.ear.context.sampleRate) / globalThis.ear.fftSize;
    return top > -80 ? Math.round(69 + 12 * Math.log2(hz / 440)) : null;
  };
  globalThis.midiInput = { name: "Keys" };
  navigator.requestMIDIAccess = async () => ({ inputs: new Map([["keys", globalThis.midiInput]]) });
}

/** @type {(page: Page, key: number | null) => Promise<unknown>} */
const hears = (page, key) => page.waitForFunction((key) => globalThis.heardKey() === key, key);

/** @type {(page: Page, name: string, bytes: string | Buffer) => Promise<void>} */
const drop = (page, name, bytes) =>
  page.evaluate(
    ([name, base64]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([Uint8Array.fromBase64(base64)], name));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    },
    [name, Buffer.from(bytes).toString("base64")],
  );

/** @type {(hasSimd?: boolean) => Promise<Page>} */
async function openWithSine(hasSimd) {
  const page = await browser.open(hasSimd, equip);
  await drop(page, "Sine.toml", `name = 'Sine'\na.processor = 'synth'\n${SINE}`);
  await page.getByText("Sine", { exact: true }).waitFor();
  return page;
}

for (const hasSimd of [true, false]) {
  test(`a click on a key plays it ${hasSimd ? "with" : "without"} SIMD, and moves the meter`, async () => {
    const page = await browser.open(hasSimd, equip);
    assert.match(await page.textContent("#build"), hasSimd ? /Hz, SIMD/ : /no SIMD/);
    assert.equal(await page.evaluate(() => crossOriginIsolated), false);
    await page.getByLabel("A4", { exact: true }).hover({ position: { x: 14, y: 130 } });
    await page.mouse.down();
    await hears(page, 69);
    await page.waitForFunction(() => document.getElementById("left").value > 0.3);
    if (hasSimd) await page.screenshot({ path: join(process.env.CONSORT_PAGE, "../web.png") });
    await page.mouse.up();
    await hears(page, null);
    await page.close();
  });
}

test("the computer's keys play, move by octaves, and are let go of with the window", async () => {
  const page = await openWithSine();
  await page.keyboard.down("d");
  await hears(page, 64);
  await page.keyboard.press("x");
  await page.keyboard.up("d");
  await hears(page, null);
  await page.keyboard.down("d");
  await hears(page, 76);
  await page.evaluate(() => dispatchEvent(new Event("blur")));
  await hears(page, null);
  await page.close();
});

test("MIDI notes keep the spacing of their stamps, and not of the worklet's blocks", async () => {
  const page = await openWithSine();
  await page.getByText("Connect MIDI").click();
  await page.getByText("MIDI inputs: Keys").waitFor();
  await page.waitForFunction(() => globalThis.ear.context.currentTime > 0.5);
  // A note of 4 ms, whose two messages arrive together.
  const lengthMs = () =>
    page.evaluate(async () => {
      const [now, samples] = [performance.now(), new Float32Array(globalThis.ear.fftSize)];
      globalThis.midiInput.onmidimessage({ data: [0x90, 96, 127], timeStamp: now - 4 });
      globalThis.midiInput.onmidimessage({ data: [0x80, 96, 0], timeStamp: now });
      await new Promise((resolve) => setTimeout(resolve, 200));
      globalThis.ear.getFloatTimeDomainData(samples);
      await new Promise((resolve) => setTimeout(resolve, 200));
      const isLoud = (sample) => Math.abs(sample) > 0.01;
      return (1000 * (samples.findLastIndex(isLoud) - samples.findIndex(isLoud))) / globalThis.ear.context.sampleRate;
    });
  const lengths = [];
  while (lengths.length < 11) lengths.push(await lengthMs());
  assert.ok(Math.abs(lengths.sort((a, b) => a - b)[5] - 4.4) < 0.5, String(lengths));
  await page.close();
});

test("a render is the program's, with a dropped SoundFont or a preset whose macro is moved", async () => {
  const page = await browser.open(true, equip);
  const rate = await page.evaluate(() => String(globalThis.ear.context.sampleRate));
  /** @param {string[]} flags */
  const assertRendersAs = async (flags) => {
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Render to WAV").click()]);
    assert.match(download.suggestedFilename(), /é\.wav$/);
    writeFileSync(join(folder, "song.mid"), SONG);
    const program = join(process.env.CONSORT_BUNDLED, "consort");
    execFileSync(program, ["render", join(folder, "song.mid"), "--rate", rate, "-o", join(folder, "out.wav"), ...flags]);
    assert.ok(readFileSync(await download.path()).equals(readFileSync(join(folder, "out.wav"))), String(flags));
  };
  await page.getByText("Sound", { exact: true }).click();
  await drop(page, "bank.sf2", readFileSync(BANK));
  await drop(page, "<b>é.mid", SONG);
  await hears(page, 72);
  assert.equal(await page.textContent("#song"), "<b>é.mid");
  await assertRendersAs(["--load", BANK]);

  await page.getByLabel("Presets").selectOption("Supersaw 14");
  await page.waitForFunction(() => document.querySelectorAll("#macros input").length >= 4);
  await page.locator("#macros input").first().fill("0.75");
  await assertRendersAs(["--preset", "Supersaw 14", "--set", "master.macro1=75"]);
  await page.close();
});

test("a file that can't be played is named with the cause, and the sound stays", async () => {
  const page = await openWithSine();
  for (const [name, bytes, cause] of [
    ["cut.sf2", readFileSync(BANK).subarray(0, 1000), /^Can't open cut.sf2: \w/],
    ["song.mid", "no song", /^Can't open song.mid: .*MIDI/],
    ["notes.txt", "words", /^Can't open notes.txt: \w/],
    ["Piano.sfz", "<region>", /need the plugin or the app/],
    ["Bell.toml", "a.processor = 'sampler'\na.sampler.file = 'bell.wav'", /files from a disk/],
    ["Typo.toml", "a.level = ", /line 1/],
  ]) {
    await drop(page, name, bytes);
    await page.locator("#status.error", { hasText: name }).waitFor();
    assert.match(await page.textContent("#status"), cause);
  }
  await page.keyboard.down("a");
  await hears(page, 60);
  await page.close();
});
