// Plucked strings after Karplus and Strong, which cost nothing between notes because they sleep.

import { Knob, Meter, Processor, Random, Shape, Voice, Voices } from "../kit";
import { dbToGain, keyToHz, play, seed, sinTurns, sleep, spread } from "../kit";

export { init, process } from "../kit";

const LOWEST_HZ: f32 = 20;
// −90 dB.
const INAUDIBLE: f32 = 3e-5;

const decay = new Knob("Decay", "s", 0.2, 12, 4, Shape.Exponential).help("How long a note takes to fall by 60 dB.");
const release = new Knob("Release", "s", 0.02, 4, 0.25, Shape.Exponential).help("The same, once its key is up.");
const brightness = new Knob("Brightness", "%", 0, 100, 60).help("How hard the pick is.");
const width = new Knob("Width", "%", 0, 100, 50).help("How far low and high keys lie apart.");
const sounding = new Meter("Strings", 0, 16);

class Wire extends Voice {
  /** A ring whose length is a power of two. */
  line: StaticArray<f32>;
  mono: StaticArray<f32>;
  random: Random = new Random(0);
  head: i32 = 0;
  /** The allpass filter's last input and output. */
  before: f32 = 0;
  after: f32 = 0;
  ringsFor: Knob | null = null;
  level: f32 = 0;

  constructor(public sampleRate: f32, maxFrames: i32) {
    super();
    this.line = new StaticArray<f32>(1 << (32 - clz(i32(sampleRate / LOWEST_HZ))));
    this.mono = new StaticArray<f32>(maxFrames);
  }

  /** In frames. */
  get period(): f32 {
    return max<f32>(this.sampleRate / max(keyToHz(this.pitch), LOWEST_HZ), 4);
  }

  start(): void {
    const length = i32(this.period);
    const openness = min<f32>((0.05 + (this.velocity * brightness.value) / 120) * (48000 / this.sampleRate), 1);
    this.random.state = seed() + this.since;
    this.line.fill(0);
    let noise: f32 = 0;
    let sum: f32 = 0;
    for (let at = 0; at < length; at++) {
      noise += openness * (this.random.next() - noise);
      this.line[at] = 0.25 * this.velocity * (noise + 0.5 * sinTurns(f32(at) / f32(length)));
      sum += this.line[at];
    }
    // The loop would keep any offset for as long as the note.
    for (let at = 0; at < length; at++) this.line[at] -= sum / f32(length);
    this.head = length;
    this.before = this.after = 0;
    this.ringsFor = decay;
    this.level = this.velocity;
  }

  release(): void {
    if (release.value < decay.value) this.ringsFor = release;
  }

  fade(): void {
    this.ringsFor = null;
  }

  render(out: StaticArray<f32>, from: i32, to: i32): bool {
    const knob = this.ringsFor;
    const dbAFrame: f32 = -60 / ((knob === null ? 0.01 : knob.value) * this.sampleRate);
    const period = this.period;
    // Averaging two frames delays by half of one, and an allpass filter makes up the fraction.
    const whole = i32(period - 1);
    const fraction = period - 0.5 - f32(whole);
    const allpass = sinTurns((1 - fraction) / (2 * period)) / sinTurns((1 + fraction) / (2 * period));
    const keep: f32 = 0.5 * dbToGain(dbAFrame * period);

    const line = this.line;
    const mask = line.length - 1;
    let head = this.head;
    let before = this.before;
    let after = this.after;
    for (let frame = from; frame < to; frame++, head++) {
      const sample = unchecked(line[(head - whole) & mask]);
      const averaged = keep * (sample + unchecked(line[(head - whole - 1) & mask]));
      after = allpass * (averaged - after) + before;
      before = averaged;
      unchecked((line[head & mask] = after));
      this.mono[frame] = sample;
    }
    this.head = head & mask;
    this.before = before;
    this.after = after;

    const pan = (min<f32>(max<f32>((this.unbent - 60) / 36, -1), 1) * width.value) / 200;
    spread(this.mono, from, to, out, 1 - pan, 1 + pan);
    this.level *= dbToGain(dbAFrame * f32(to - from));
    return this.level > INAUDIBLE;
  }
}

class Pluck extends Processor {
  voices: Voices<Wire> = new Voices<Wire>([]);

  init(sampleRate: f64, maxFrames: i32, channels: i32): void {
    for (let count = 0; count < 32; count++) this.voices.all.push(new Wire(f32(sampleRate), maxFrames));
  }

  process(out: StaticArray<f32>, frames: i32, startFrame: f64): void {
    const count = this.voices.render(out, frames, startFrame);
    sounding.show(f32(count));
    if (count == 0) sleep();
  }
}

play(new Pluck());
