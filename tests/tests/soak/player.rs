//! What an audio thread does to one instance: it plays at random, lets go, and waits for silence.

use clack_extensions::tail::{PluginTail, TailLength};
use clack_host::events::event_types::{MidiEvent, ParamValueEvent};
use clack_host::prelude::*;
use consort_hosts::ClapProcessor;
use consort_rack::core::dsp::Random;

use crate::heap;

/// A parameter, and the most that its value can be.
pub type Knob = (ClapId, f64);

const CHANNELS: usize = 3;
const SUSTAIN: u8 = 64;
const SOSTENUTO: u8 = 66;
/// What a host may add to a tail: a dip, and a change that has yet to be taken up.
const SLACK_S: f64 = 0.5;
/// How long a sound that never ends is left alone.
const WIND_S: f64 = 5.0;

#[derive(Default, Debug)]
pub struct Tally {
    pub notes: u64,
    pub moves: u64,
    pub sounding_s: f64,
    /// The rests that have ended in silence, in time.
    pub rests: u64,
}

pub struct Player {
    pub processor: ClapProcessor,
    rate: f64,
    max_block: usize,
    random: Random,
    held: Vec<(u8, u8)>,
    /// Above zero it plays for so long, and below that it has rested for so long.
    playing_s: f64,
    silent_s: f64,
    longest_tail_s: f64,
    events: EventBuffer,
    ports: AudioPorts,
    out: [Vec<f32>; 2],
}

impl Player {
    pub fn new(processor: ClapProcessor, rate: u32, max_block: usize, seed: u64) -> Self {
        let mut random = Random::new(seed);
        Self {
            processor,
            rate: rate.into(),
            max_block,
            playing_s: 3.0 * f64::from(random.unit()),
            random,
            held: Vec::new(),
            silent_s: 0.0,
            longest_tail_s: 0.0,
            events: EventBuffer::new(),
            ports: AudioPorts::with_capacity(2, 1),
            out: [vec![0.0; max_block], vec![0.0; max_block]],
        }
    }

    /// A new sound has its own tail, from now.
    pub fn note_change(&mut self) {
        self.playing_s = self.playing_s.max(f64::MIN_POSITIVE);
    }

    /// Returns what has gone wrong.
    pub fn play(&mut self, seconds: f64, knobs: &[Knob], tally: &mut Tally) -> Result<(), String> {
        let mut left = (seconds * self.rate) as usize;
        while left > 0 {
            let is_whole = self.random.below(4) > 0;
            let frames = left.min(if is_whole {
                self.max_block
            } else {
                1 + self.random.below(self.max_block)
            });
            let block_s = frames as f64 / self.rate;
            self.events.clear();
            if self.playing_s > block_s {
                self.improvise(frames, knobs, tally);
            } else if self.playing_s > 0.0 {
                self.let_go();
            }
            let is_silent = self.render(frames)?;
            (left, self.playing_s) = (left - frames, self.playing_s - block_s);
            self.silent_s = if is_silent { self.silent_s + block_s } else { 0.0 };
            tally.sounding_s += if is_silent { 0.0 } else { block_s };
        }
        self.judge_rest(tally)
    }

    fn improvise(&mut self, frames: usize, knobs: &[Knob], tally: &mut Tally) {
        // About 20 events a second.
        let count = (20.0 * frames as f64 / self.rate + f64::from(self.random.unit())) as usize;
        let mut offsets: Vec<_> = (0..count).map(|_| self.random.below(frames) as u32).collect();
        offsets.sort_unstable();
        for offset in offsets {
            let [channel, key, value] =
                [CHANNELS, 128, 128].map(|count| self.random.below(count) as u8);
            let bytes = match self.random.below(10) {
                0..3 if !self.held.contains(&(channel, key)) => {
                    self.held.push((channel, key));
                    tally.notes += 1;
                    [0x90 | channel, key, value.max(1)]
                }
                0..6 if !self.held.is_empty() => {
                    let (channel, key) = self.held.swap_remove(self.random.below(self.held.len()));
                    [0x80 | channel, key, value]
                }
                6 => [
                    0xB0 | channel,
                    [1, 10, 11, SUSTAIN, SOSTENUTO, 67, 74][usize::from(key) % 7],
                    value,
                ],
                7 => [[0xA0, 0xD0, 0xE0][usize::from(value) % 3] | channel, key, value],
                _ => {
                    let (id, most) = knobs[self.random.below(knobs.len())];
                    let value = most * f64::from(self.random.unit());
                    self.events.push(&ParamValueEvent::new(offset, id, Pckn::match_all(), value));
                    tally.moves += 1;
                    continue;
                }
            };
            self.events.push(&MidiEvent::new(offset, 0, bytes));
        }
    }

    /// One by one, since a message that ends all notes would hide one that is stuck.
    fn let_go(&mut self) {
        let keys = self.held.drain(..).map(|(channel, key)| [0x80 | channel, key, 0]);
        let pedals = (0..CHANNELS as u8)
            .flat_map(|channel| [SUSTAIN, SOSTENUTO].map(|pedal| [0xB0 | channel, pedal, 0]));
        keys.chain(pedals).for_each(|bytes| self.events.push(&MidiEvent::new(0, 0, bytes)));
    }

    /// Returns whether the block is silent.
    fn render(&mut self, frames: usize) -> Result<bool, String> {
        let channels = AudioPortBufferType::f32_output_only(
            self.out.each_mut().map(|side| &mut side[..frames]),
        );
        let mut outputs =
            self.ports.with_output_buffers([AudioPortBuffer { latency: 0, channels }]);
        let (inputs, events) = (InputAudioBuffers::empty(), self.events.as_input());
        let calls = heap::calls_in(|| {
            self.processor
                .process(&inputs, &mut outputs, &events, &mut OutputEvents::void(), None, None)
                .unwrap();
        });
        let mut samples = self.out.iter().flat_map(|side| &side[..frames]);
        if calls > 0 {
            Err(format!("the audio thread has called the allocator {calls} times"))
        } else if !samples.clone().all(|sample| sample.is_finite()) {
            Err("a sample isn't finite".into())
        } else {
            Ok(samples.all(|sample| *sample == 0.0))
        }
    }

    fn judge_rest(&mut self, tally: &mut Tally) -> Result<(), String> {
        let tail: PluginTail = self.processor.shared_plugin_handle().get_extension().unwrap();
        let TailLength::Finite(frames) = tail.get(&self.processor.plugin_handle()) else {
            // Wind never ends, but the next sound may be loaded before this is told of it.
            self.longest_tail_s = self.longest_tail_s.max(WIND_S);
            if self.playing_s < -WIND_S {
                self.begin_phrase();
            }
            return Ok(());
        };
        self.longest_tail_s = self.longest_tail_s.max(f64::from(frames) / self.rate);
        if self.playing_s.max(-self.silent_s) < -8.0 {
            tally.rests += 1;
            self.begin_phrase();
        } else if -self.playing_s - self.silent_s > self.longest_tail_s + SLACK_S {
            return Err(format!("it still sounds after its tail of {:.1} s", self.longest_tail_s));
        }
        Ok(())
    }

    fn begin_phrase(&mut self) {
        (self.playing_s, self.longest_tail_s) = (0.5 + 4.0 * f64::from(self.random.unit()), 0.0);
    }
}
