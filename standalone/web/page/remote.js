// The page's end of an engine on another thread.

/**
 * @typedef {object} State
 * @property {string} name
 * @property {string} description
 * @property {{ number: number, name: string, share: number }[]} macros
 * @property {string} song
 * @property {boolean} openedSong
 * @property {string} simd
 */

/** @typedef {{ request: string | object, file?: Blob }} Step A `Request` of the Rust side. */
/** @typedef {{ peaks: number[], progress: number }} Meters */

/** The engine has trapped, as it does when its memory runs out, and can't go on. */
export class Crash extends Error {
  /** @param {Remote} remote */
  constructor(remote) {
    super("the engine has stopped, perhaps for lack of memory");
    this.remote = remote;
  }
}

export class Remote {
  /** @param {MessagePort | Worker} port */
  constructor(port) {
    this.port = port;
    /** @type {(meters: Meters) => void} */
    this.onMeters = () => {};
    /** @type {(answer: import("./engine.js").Answer | { hasCrashed: true }) => void} */
    this.onAnswer = () => {};
    /** @type {Promise<unknown>} */
    this.last = Promise.resolve();
    this.isGivenUp = false;
    port.onmessage = (/** @type {MessageEvent} */ { data }) => (data.peaks ? this.onMeters(data) : this.onAnswer(data));
  }

  /** Fails the step that waits for an answer, and all later ones. */
  giveUp() {
    this.isGivenUp = true;
    this.onMeters = () => {};
    this.onAnswer({ hasCrashed: true });
  }

  /**
   * Steps are taken in order, however long their files take to read.
   * @param {Step} step
   * @returns {Promise<Uint8Array<ArrayBuffer>>}
   */
  askForBytes({ request, file }) {
    const answered = this.last.then(async () => {
      const parts = [new TextEncoder().encode(JSON.stringify(request))];
      if (file) parts.push(new Uint8Array(await file.arrayBuffer()));
      if (this.isGivenUp) throw new Crash(this);
      this.port.postMessage({ parts }, { transfer: parts.map((part) => part.buffer) });
      /** @type {Parameters<Remote["onAnswer"]>[0]} */
      const answer = await new Promise((resolve) => (this.onAnswer = resolve));
      if ("hasCrashed" in answer) throw new Crash(this);
      if (!answer.isOk) throw new Error(new TextDecoder().decode(answer.bytes));
      return answer.bytes;
    });
    this.last = answered.catch(() => {});
    return answered;
  }

  /**
   * @template [T=State]
   * @param {Step} step
   * @returns {Promise<T>}
   */
  async ask(step) {
    return JSON.parse(new TextDecoder().decode(await this.askForBytes(step)));
  }
}

/**
 * The module with SIMD or, if the browser refuses that, the one without.
 * @returns {Promise<WebAssembly.Module>}
 */
export async function loadModule() {
  /** @param {string} name */
  const compile = async (name) => WebAssembly.compile(await (await fetch(name)).arrayBuffer());
  return compile("consort-simd.wasm").catch(() => compile("consort-scalar.wasm"));
}

/**
 * Starts an engine in a worklet that plays to the context's speakers.
 * @param {BaseAudioContext} context
 * @param {WebAssembly.Module} module
 * @returns {Promise<{ node: AudioWorkletNode, remote: Remote }>}
 */
export async function startWorklet(context, module) {
  await context.audioWorklet.addModule("worklet.js");
  const options = { numberOfInputs: 0, outputChannelCount: [2], processorOptions: { module } };
  const node = new AudioWorkletNode(context, "consort", options);
  node.connect(context.destination);
  return { node, remote: new Remote(node.port) };
}

/**
 * Takes the steps in a worker of its own, and returns the WAV file of its song.
 * @param {WebAssembly.Module} module
 * @param {number} sampleRate
 * @param {Step[]} steps
 * @returns {Promise<Blob>}
 */
export async function renderWav(module, sampleRate, steps) {
  const worker = new Worker("worker.js", { type: "module" });
  try {
    worker.postMessage({ module, sampleRate });
    const remote = new Remote(worker);
    worker.onerror = () => remote.giveUp();
    for (const step of steps) await remote.ask(step);
    return new Blob([await remote.askForBytes({ request: { render: null } })], { type: "audio/wav" });
  } finally {
    worker.terminate();
  }
}
