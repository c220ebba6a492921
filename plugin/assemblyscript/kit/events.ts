// Notes, controllers and the song, as records from a ring.

import { event_count, event_receive } from "./consort";

export enum Kind {
  NoteOn = 1,
  NoteOff,
  Choke,
  Express,
  Control,
  Bend,
  Pressure,
  Program,
  Drums,
  Tempo,
  Locate,
  ReleaseAll,
  SystemReset,
  Reset,
}

/** How many events wait. */
export function eventCount(): i32 {
  return event_count();
}

/** One record. Its fields lie as the ABI has them, so Consort writes straight into it. */
export class Event {
  /** On the clock of `startFrame`. One that has passed means at once. */
  frame: f64 = 0;
  /** A velocity from 0 to 1, a controller from 0 to 127, or a bend from −8192 to 8191. */
  value: f64 = 0;
  kind: Kind = Kind.Reset;
  /** From 0 to 15. Where notes are ended, −1 stands for any, as it does in the next two. */
  channel: i32 = 0;
  /** The key that was played, or a controller's number. */
  number: i32 = 0;
  id: i32 = -1;
  detail: i32 = 0;
  detune: f32 = 0;

  /** Becomes the oldest event that waits, if there is one. */
  receive(): bool {
    return event_receive(changetype<usize>(this));
  }

  /** The pitch of a note-on as a key with a fraction, after the layer's transposition and tuning. */
  get pitch(): f32 {
    return f32(this.number + this.detail) + this.detune;
  }

  /** Its place in the block that begins on `startFrame`. */
  offset(startFrame: f64, frames: i32): i32 {
    return i32(min<f64>(max<f64>(this.frame - startFrame, 0), frames - 1));
  }
}
