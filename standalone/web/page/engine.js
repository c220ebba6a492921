// One instance of the WebAssembly module, in a worklet or a worker.

/**
 * @typedef {object} Exports
 * @property {WebAssembly.Memory} memory
 * @property {(sampleRate: number) => void} start
 * @property {(which: number, length: number) => number} inbox
 * @property {() => number} ask
 * @property {() => number} answer
 * @property {() => number} answer_length
 * @property {(frame: number, status: number, first: number, second: number) => void} send
 * @property {(frame: number) => number} process
 * @property {(side: number) => number} take_peak
 * @property {() => number} progress
 */

/** @typedef {{ parts: Uint8Array[] }} Question A request as JSON, and any file. */
/** @typedef {{ isOk: boolean, bytes: Uint8Array<ArrayBuffer> }} Answer */

/**
 * @param {WebAssembly.Module} module
 * @param {number} sampleRate
 * @returns {Exports}
 */
export function startEngine(module, sampleRate) {
  const engine = /** @type {Exports} */ (/** @type {unknown} */ (new WebAssembly.Instance(module).exports));
  engine.start(sampleRate);
  return engine;
}

/**
 * Addresses past 2 GiB arrive negative, and a view is made only once the memory has grown.
 * @param {Exports} engine
 * @param {number} address
 * @param {number} length
 * @returns {Uint8Array}
 */
function bytesAt(engine, address, length) {
  return new Uint8Array(engine.memory.buffer, address >>> 0, length);
}

/**
 * Answers on the port, and hands the bytes over.
 * @param {Exports} engine
 * @param {Question} question
 * @param {{ postMessage(message: unknown, options?: StructuredSerializeOptions): void }} port
 * @returns {void}
 */
export function answer(engine, { parts }, port) {
  try {
    parts.forEach((part, which) => bytesAt(engine, engine.inbox(which, part.length), part.length).set(part));
    const isOk = engine.ask() !== 0;
    const bytes = bytesAt(engine, engine.answer(), engine.answer_length()).slice();
    port.postMessage({ isOk, bytes }, { transfer: [bytes.buffer] });
  } catch {
    port.postMessage({ hasCrashed: true });
  }
}
