// The audio thread: it hands messages to the engine, and the engine's blocks to the browser.

import { answer, startEngine } from "./engine.js";

const BLOCKS_A_REPORT = 16;

class Rack extends AudioWorkletProcessor {
  /** @param {AudioWorkletNodeOptions} options */
  constructor(options) {
    super();
    this.engine = startEngine(options.processorOptions.module, sampleRate);
    this.blocks = 0;
    /** Views of the engine's left and right. They are empty once its memory has grown. */
    this.sides = [new Float32Array()];
    this.port.onmessage = ({ data }) => {
      if (data.midi) this.engine.send(data.frame, data.midi[0], data.midi[1] ?? 0, data.midi[2] ?? 0);
      else answer(this.engine, data, this.port);
    };
  }

  /**
   * @param {Float32Array[][]} _inputs
   * @param {Float32Array[][]} outputs
   * @returns {boolean}
   */
  process(_inputs, [[left, right]]) {
    const { engine } = this;
    const address = engine.process(currentFrame) >>> 0;
    if (this.sides[0].length === 0) {
      const memory = /** @type {ArrayBuffer} */ (engine.memory.buffer);
      this.sides = [0, 1].map((side) => new Float32Array(memory, address + side * left.byteLength, left.length));
    }
    left.set(this.sides[0]);
    right.set(this.sides[1]);
    if (++this.blocks % BLOCKS_A_REPORT === 0) {
      this.port.postMessage({ peaks: [engine.take_peak(0), engine.take_peak(1)], progress: engine.progress() });
    }
    return true;
  }
}

registerProcessor("consort", Rack);
