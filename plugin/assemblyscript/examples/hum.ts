// A hum with two knobs: about the least that a script can be.

import { Knob, Processor, Shape, dbToGain, play, sinTurns } from "../kit";

export { init, process } from "../kit";

class Hum extends Processor {
  pitch: Knob = new Knob("Pitch", "Hz", 30, 1000, 110, Shape.Exponential);
  level: Knob = new Knob("Level", "dB", -60, 0, -20);
  sampleRate: f32 = 0;
  phaseTurns: f32 = 0;
  gain: f32 = 0;

  init(sampleRate: f64, maxFrames: i32, channels: i32): void {
    this.sampleRate = f32(sampleRate);
  }

  process(out: StaticArray<f32>, frames: i32, startFrame: f64): void {
    const stepTurns = this.pitch.value / this.sampleRate;
    const wantedGain = dbToGain(this.level.value);
    for (let frame = 0; frame < frames; frame++) {
      // Gliding to the knob's level leaves no click.
      this.gain += (200 / this.sampleRate) * (wantedGain - this.gain);
      const sample = this.gain * sinTurns(this.phaseTurns);
      out[2 * frame] = sample;
      out[2 * frame + 1] = sample;
      this.phaseTurns += stepTurns;
      this.phaseTurns -= floor(this.phaseTurns);
    }
  }
}

play(new Hum());
