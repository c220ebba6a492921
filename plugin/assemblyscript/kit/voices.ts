// Which voice plays which note: the sustain pedal, the pitch wheel and stealing.

import { voices } from "./consort";
import { Event, Kind } from "./events";

const SUSTAIN: i32 = 64;
const ALL_SOUND_OFF: i32 = 120;
const RESET_CONTROLLERS: i32 = 121;
const ALL_NOTES_OFF: i32 = 123;
const BEND_SEMITONES: f32 = 2;

/** In the order in which voices are given up for a new note. */
enum Life {
  Free,
  Fading,
  Released,
  Pedalled,
  Held,
}

/** Plays one note at a time. */
export abstract class Voice {
  /** The note's pitch as a key with a fraction, with the pitch wheel. */
  pitch: f32 = 0;
  /** From 0 to 1. */
  velocity: f32 = 0;

  // These are the allocator's.
  life: Life = Life.Free;
  since: u64 = 0;
  channel: i32 = 0;
  key: i32 = 0;
  id: i32 = 0;
  unbent: f32 = 0;

  /** Begins a note from silence. */
  abstract start(): void;

  /** Neither a key nor the pedal holds the note any more. */
  abstract release(): void;

  /** The note is to end within milliseconds. */
  abstract fade(): void;

  /** Adds frames `from` up to `to` to the stereo output, and returns whether the note goes on. */
  abstract render(out: StaticArray<f32>, from: i32, to: i32): bool;
}

export class Voices<V extends Voice> {
  private event: Event = new Event();
  private bends: StaticArray<f32> = new StaticArray<f32>(16);
  /** A bit for each channel whose pedal is down. */
  private pedals: i32 = 0;
  private changes: u64 = 0;

  /** Half of `all` play notes at once, since a stolen note fades beside the new one. */
  constructor(public all: V[]) {}

  /** Takes the events, each on its own frame, and renders the voices. Returns how many go on. */
  render(out: StaticArray<f32>, frames: i32, startFrame: f64): i32 {
    let done = 0;
    while (this.event.receive()) {
      const offset = max(done, this.event.offset(startFrame, frames));
      if (done < offset) this.renderPart(out, done, offset);
      done = offset;
      this.take(this.event);
    }
    const count = this.renderPart(out, done, frames);
    voices(count);
    return count;
  }

  private renderPart(out: StaticArray<f32>, from: i32, to: i32): i32 {
    let count = 0;
    for (let index = 0; index < this.all.length; index++) {
      const voice = unchecked(this.all[index]);
      if (voice.life == Life.Free) continue;
      voice.pitch = voice.unbent + this.bends[voice.channel];
      if (voice.render(out, from, to)) count++;
      else voice.life = Life.Free;
    }
    return count;
  }

  private take(event: Event): void {
    const kind = event.kind;
    const channel = event.channel;
    if (kind == Kind.NoteOn) {
      this.end(Life.Released, channel, event.number, event.id);
      this.press(event);
    } else if (kind == Kind.NoteOff || kind == Kind.Choke) {
      this.end(kind == Kind.Choke ? Life.Fading : Life.Pedalled, channel, event.number, event.id);
    } else if (kind == Kind.Bend) {
      this.bends[channel] = (BEND_SEMITONES * f32(event.value)) / 8192;
    } else if (kind == Kind.Control) {
      this.control(channel, event.number, event.value >= 64);
    } else if (kind == Kind.ReleaseAll || kind == Kind.SystemReset || kind == Kind.Reset) {
      this.pedals = 0;
      this.bends.fill(0);
      this.end(kind == Kind.Reset ? Life.Free : Life.Pedalled, -1, -1, -1);
    }
    for (let index = 0; index < this.all.length; index++) {
      const voice = this.all[index];
      if (voice.life == Life.Pedalled && !((this.pedals >> voice.channel) & 1)) this.tell(voice, Life.Released);
    }
  }

  private control(channel: i32, number: i32, isOn: bool): void {
    if (number == SUSTAIN || number == RESET_CONTROLLERS) this.pedals &= ~(1 << channel);
    if (number == SUSTAIN && isOn) this.pedals |= 1 << channel;
    if (number == RESET_CONTROLLERS) this.bends[channel] = 0;
    if (number == ALL_SOUND_OFF) this.end(Life.Fading, channel, -1, -1);
    if (number >= ALL_NOTES_OFF) this.end(Life.Pedalled, channel, -1, -1);
  }

  private press(event: Event): void {
    let sounding = 0;
    for (let index = 0; index < this.all.length; index++) sounding += i32(this.all[index].life > Life.Fading);
    if (sounding >= max(1, this.all.length / 2)) this.tell(this.leastNeeded(Life.Released), Life.Fading);
    const voice = this.leastNeeded(Life.Free);
    voice.channel = event.channel;
    voice.key = event.number;
    voice.id = event.id;
    voice.unbent = event.pitch;
    voice.pitch = voice.unbent + this.bends[voice.channel];
    voice.velocity = f32(event.value);
    this.tell(voice, Life.Held);
  }

  /** Brings the notes that match down to `life`. −1 matches any. */
  private end(life: Life, channel: i32, key: i32, id: i32): void {
    for (let index = 0; index < this.all.length; index++) {
      const voice = this.all[index];
      const isNamed = id == -1 || id == voice.id || (voice.id == -1 && key != -1);
      const matches = isNamed && (channel == -1 || channel == voice.channel) && (key == -1 || key == voice.key);
      if (matches && voice.life > life) this.tell(voice, life);
    }
  }

  private leastNeeded(atLeast: Life): V {
    let least = this.all[0];
    for (let index = 1; index < this.all.length; index++) {
      const voice = this.all[index];
      const isLess = voice.life < least.life || (voice.life == least.life && voice.since < least.since);
      if (voice.life >= atLeast && (isLess || least.life < atLeast)) least = voice;
    }
    return least;
  }

  private tell(voice: V, life: Life): void {
    voice.life = life;
    voice.since = ++this.changes;
    if (life == Life.Held) voice.start();
    else if (life == Life.Released) voice.release();
    else if (life == Life.Fading) voice.fade();
  }
}
