// The page's controls.

import { Keyboard } from "./keyboard.js";
import { Crash, loadModule, renderWav, startWorklet } from "./remote.js";

/** @import { Meters, State, Step } from "./remote.js" */

const MAX_FILE_MIB = 1024;
/** For the way from an event to the worklet, so that notes keep their spacing. */
const MARGIN_S = 0.005;
const METER_RANGE_DB = 60;

/**
 * @param {string} id
 * @returns {HTMLInputElement} As which each has all that is used of it.
 */
function part(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/**
 * @param {string} text
 * @param {boolean} [isError]
 * @returns {void}
 */
function say(text, isError = false) {
  part("status").textContent = text;
  part("status").classList.toggle("error", isError);
}

/** @returns {Promise<void>} */
async function main() {
  if (!isSecureContext || location.protocol === "file:") throw new Error("open this page by https, or from localhost");
  const [module, context] = [await loadModule(), new AudioContext()];
  let { node, remote } = await startWorklet(context, module);
  let isPlaying = false;
  /** @type {{ sound: Step[], song: Step[] }} What makes another engine like this one. */
  const made = { sound: [], song: [] };

  /** @param {Meters} meters */
  const showMeters = ({ peaks, progress }) => {
    ["left", "right"].forEach((side, index) => {
      const height = 1 + (20 * Math.log10(peaks[index])) / METER_RANGE_DB;
      part(side).value = String(Math.max(height, Number(part(side).value) - 0.03, 0));
    });
    isPlaying = progress >= 0;
    part("progress").value = String(Math.max(progress, 0));
    part("play").textContent = isPlaying ? "Stop" : "Play";
  };

  /** @param {State} state */
  const showSound = (state) => {
    part("description").textContent = state.description || state.name;
    part("song").textContent = state.song;
    const sliders = state.macros.map(({ number, name, share }) => {
      const [label, slider] = [document.createElement("label"), document.createElement("input")];
      Object.assign(slider, { type: "range", max: 1, step: 0.005, value: share });
      slider.oninput = () => {
        made.sound[1 + number] = { request: { macro: [number, slider.valueAsNumber] } };
        attempt(`set ${name}`, () => remote.ask(made.sound[1 + number]));
      };
      label.append(name, slider);
      return label;
    });
    part("macros").replaceChildren(...sliders);
  };

  const steps = () => [...made.sound, ...made.song].filter(Boolean);

  const watch = () => {
    remote.onMeters = showMeters;
    node.onprocessorerror = () => say("The engine has stopped. Reload the page.", true);
  };

  /**
   * @param {string} what
   * @param {() => Promise<unknown>} work
   */
  const attempt = async (what, work) => {
    try {
      await work();
    } catch (error) {
      say(`Can't ${what}: ${error instanceof Error ? error.message : error}`, true);
      if (error instanceof Crash && error.remote === remote && !remote.isGivenUp) {
        remote.giveUp();
        node.onprocessorerror = null;
        node.disconnect();
        ({ node, remote } = await startWorklet(context, module));
        watch();
        steps().forEach((step) => remote.ask(step));
      }
    }
  };

  /** @param {Step} step */
  const takeUp = async (step) => {
    const state = await remote.ask(step);
    made[state.openedSong ? "song" : "sound"] = [step];
    part("preset").value = made.sound[0]?.file ? "" : state.name;
    showSound(state);
    say("");
    if (state.openedSong) await remote.ask({ request: { play: true } });
  };

  /** @param {Iterable<File>} files */
  const open = (files) =>
    [...files].forEach((file) =>
      attempt(`open ${file.name}`, async () => {
        if (file.size > MAX_FILE_MIB << 20) throw new Error(`it is larger than the limit of ${MAX_FILE_MIB} MiB`);
        say(`Opening ${file.name}…`);
        await takeUp({ request: { open: file.name }, file });
      }),
    );

  const keyboard = new Keyboard(part("keys"), (midi, timeStamp) => {
    // The moment that was being heard at the event, and so much later that it has yet to be rendered.
    const { contextTime = 0, performanceTime = 0 } = context.getOutputTimestamp();
    const heard = contextTime + (timeStamp - performanceTime) / 1000;
    const due = heard + 2 * context.baseLatency + (context.outputLatency ?? 0) + MARGIN_S;
    const latest = context.currentTime + 2 * context.baseLatency + MARGIN_S;
    node.port.postMessage({ midi, frame: Math.min(due, latest) * context.sampleRate });
  });

  watch();
  /** @type {Record<string, string[]>} */
  const categories = await remote.ask({ request: "presets" });
  for (const [label, names] of Object.entries(categories)) {
    const group = Object.assign(document.createElement("optgroup"), { label });
    part("preset").appendChild(group).append(...names.map((name) => new Option(name)));
  }
  const first = await remote.ask({ request: { play: false } });
  await takeUp({ request: { preset: first.name } });
  part("build").textContent = `${context.sampleRate} Hz, ${first.simd === "scalar" ? "no SIMD" : "SIMD"}`;

  // Browsers make no sound before the user has touched the page.
  for (const kind of ["pointerdown", "pointerup", "keydown", "drop"]) addEventListener(kind, () => context.resume());
  part("preset").onchange = () => attempt("load it", () => takeUp({ request: { preset: part("preset").value } }));
  part("play").onclick = () => attempt("play", () => remote.ask({ request: { play: !isPlaying } }));
  part("open").onclick = () => part("files").click();
  part("files").onchange = () => {
    open(part("files").files ?? []);
    part("files").value = "";
  };
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    open(event.dataTransfer?.files ?? []);
  });
  part("midi").hidden = !navigator.requestMIDIAccess;
  part("midi").onclick = () =>
    attempt("use MIDI", () => keyboard.connectMidi((names) => say(`MIDI inputs: ${names.join(", ") || "none"}`)));
  part("render").onclick = async () => {
    part("render").disabled = true;
    say("Rendering…");
    await attempt("render", async () => {
      const href = URL.createObjectURL(await renderWav(module, context.sampleRate, steps()));
      const download = `${part("song").textContent?.replace(/\.\w+$/, "")}.wav`;
      Object.assign(document.createElement("a"), { href, download }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      say(`Rendered ${download}`);
    });
    part("render").disabled = false;
  };
  part("controls").disabled = false;
}

main().catch((error) => say(`Can't start: ${error.message}`, true));
