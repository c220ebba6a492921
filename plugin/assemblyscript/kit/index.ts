// Consort's kit for AssemblyScript. A script imports all that it needs from here.

export { Processor, play, init, process } from "./processor";
export { Knob, Shape, Meter, knobsHaveMoved, macro, seed } from "./controls";
export { Event, Kind, eventCount } from "./events";
export { Voice, Voices } from "./voices";
export { tempo, beatAt, sleep, fail, readInput, audioFrames, readBlob, readStream } from "./host";
export { sinTurns, exp2, keyToHz, dbToGain, saturate, Random } from "./math";
export { sines, ramp, spread } from "./vectors";
