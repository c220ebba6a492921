// An engine of its own for renders, so that the page and its sound go on meanwhile.

import { answer, startEngine } from "./engine.js";

self.onmessage = ({ data: { module, sampleRate } }) => {
  const engine = startEngine(module, sampleRate);
  self.onmessage = ({ data }) => answer(engine, data, self);
};
