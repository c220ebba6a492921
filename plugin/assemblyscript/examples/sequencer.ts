// Eight steps that loop in sixteenths. It counts no frames: the start frame says where the song is, so it
// stays on the beat through sleep, a jump or a reload. A key sets its root.

import { Event, Kind, Knob, Meter, Processor, Shape } from "../kit";
import { beatAt, dbToGain, keyToHz, play, ramp, sines, sleep, spread, tempo } from "../kit";

export { init, process } from "../kit";

const PATTERN: f32[] = [0, 12, 7, 10, 0, 3, 15, 5];
const STEPS_A_BEAT: f64 = 4;
const ATTACK_S: f64 = 0.002;

class Sequencer extends Processor {
  steps: Knob[] = [];
  gate: Knob = new Knob("Gate", "%", 10, 100, 70).help("How much of a step its note fills.");
  level: Knob = new Knob("Level", "dB", -60, 0, -14);
  place: Meter = new Meter("Step", 0, 8);
  event: Event = new Event();
  mono: StaticArray<f32> = new StaticArray<f32>(0);
  sampleRate: f64 = 0;
  root: f32 = 45;
  phaseTurns: f32 = 0;
  gain: f32 = 0;

  init(sampleRate: f64, maxFrames: i32, channels: i32): void {
    this.sampleRate = sampleRate;
    this.mono = new StaticArray<f32>(maxFrames);
    for (let step = 0; step < PATTERN.length; step++) {
      this.steps.push(new Knob(`Step ${step + 1}`, "st", -24, 24, PATTERN[step], Shape.Whole));
    }
  }

  process(out: StaticArray<f32>, frames: i32, startFrame: f64): void {
    while (this.event.receive()) {
      if (this.event.kind == Kind.NoteOn) this.root = this.event.pitch;
    }
    const stepFrames = (60 * this.sampleRate) / (tempo() * STEPS_A_BEAT);
    const noteFrames = (stepFrames * this.gate.value) / 100;
    // A step may end inside the block, which is then rendered in two parts.
    for (let from = 0; from < frames; ) {
      const position = beatAt(startFrame + from) * STEPS_A_BEAT + 0.5 / stepFrames;
      const step = i32(i64(floor(position)) & 7);
      const age = (position - floor(position)) * stepFrames;
      const left = ceil(stepFrames - age);
      const to = from + i32(min<f64>(max<f64>(left, 1), frames - from));
      if (age >= noteFrames && this.gain == 0 && to == frames) sleep(startFrame + from + left);

      const ageAtEnd = age + (to - from);
      const falling = max<f64>(1 - ageAtEnd / noteFrames, 0);
      const envelope = min<f64>(ageAtEnd / (ATTACK_S * this.sampleRate), 1) * falling * falling;
      const gain = f32(envelope) * dbToGain(this.level.value);
      const stepTurns = keyToHz(this.root + this.steps[step].value) / f32(this.sampleRate);
      this.phaseTurns = sines(this.mono, from, to, age < 1 ? 0 : this.phaseTurns, stepTurns);
      ramp(this.mono, from, to, this.gain, gain);
      spread(this.mono, from, to, out, 1, 1);
      this.place.show(f32(step + 1));
      this.gain = gain;
      from = to;
    }
  }
}

play(new Sequencer());
