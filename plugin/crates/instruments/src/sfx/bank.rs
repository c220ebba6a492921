//! Eight one-shots, which share the oscillators and the filters that work on eight voices at a time.

use consort_dsp::filter::{FilterMode, FilterSlope, Filters, Response};
use consort_dsp::lanes::{LANES, Lanes, set_bits};
use consort_dsp::oscillator::{self, Controls, MidSide, Oscillators, Unison, Wave, Wavetable};
use consort_dsp::{Quantum, Random, SimdLevel, math, vectorize};

use super::voice::{Mix, Stroke, Voice};

/// Room to work in, shared by all banks.
#[derive(Default)]
pub struct Scratch {
    oscillators: oscillator::Scratch,
    tones: [[MidSide; LANES]; 2],
    sounds: [Quantum; LANES],
    filtered: [Quantum; LANES],
}

pub struct Bank {
    /// A bit for each lane that sounds.
    pub playing: u8,
    pub voices: [Voice; LANES],
    sample_rate: f32,
    unison: Unison,
    oscillators: [Oscillators; 2],
    /// The lowpasses and the highpasses.
    filters: [Filters; 2],
}

impl Bank {
    /// `stroke` only fills the voices until they have their own.
    pub fn new(stroke: Stroke, sample_rate: f32) -> Self {
        Self {
            playing: 0,
            voices: std::array::from_fn(|_| Voice::new(stroke, sample_rate)),
            sample_rate,
            unison: Unison::new(1),
            oscillators: Default::default(),
            filters: [0; 2].map(|_| Filters::new(sample_rate)),
        }
    }

    pub fn strike(&mut self, lane: usize, stroke: Stroke, random: &mut Random) {
        self.playing |= 1 << lane;
        self.voices[lane].strike(stroke, random);
        self.oscillators.iter_mut().for_each(|tone| tone.start(lane, &self.unison, 0, random));
        self.filters.iter_mut().for_each(|filter| filter.clear(lane));
    }

    /// Adds a quantum of each voice to `mix`. Returns a bit for each lane that it was the last of.
    pub fn render(&mut self, level: SimdLevel, scratch: &mut Scratch, mix: &mut Mix) -> u8 {
        let playing = self.playing;
        set_bits(playing).for_each(|lane| self.voices[lane].steer());
        (0..2).for_each(|tone| self.draw_edges(level, tone, scratch));
        vectorize!(level, simd => {
            for lane in set_bits(playing) {
                let edged = [&scratch.tones[0][lane][0], &scratch.tones[1][lane][0]];
                scratch.sounds[lane].store(self.voices[lane].generate(simd, edged));
            }
        });
        self.filter(level, scratch);
        vectorize!(level, simd => {
            for lane in set_bits(playing) {
                self.voices[lane].finish(scratch.sounds[lane].load(simd), mix);
            }
        });
        let ended = set_bits(playing).filter(|&lane| self.voices[lane].has_ended());
        self.playing = ended.fold(playing, |playing, lane| playing ^ 1 << lane);
        playing ^ self.playing
    }

    /// Each voice keeps the wave that it was struck with, so a bank may hold several.
    fn draw_edges(&mut self, level: SimdLevel, tone: usize, scratch: &mut Scratch) {
        let (mut steps, mut pulse_widths) = (Lanes::default(), Lanes::default());
        let mut waves = [Wave::Saw, Wave::Pulse, Wave::Triangle].map(|wave| (wave, 0));
        for lane in set_bits(self.playing) {
            if let Some((own, step, width)) = self.voices[lane].edged(tone) {
                (steps[lane], pulse_widths[lane]) = (step, width);
                waves.iter_mut().for_each(|(wave, lanes)| *lanes |= u8::from(*wave == own) << lane);
            }
        }
        for (wave, playing) in waves.into_iter().filter(|(_, playing)| *playing != 0) {
            let controls = Controls {
                wave,
                table: Wavetable::NONE,
                unison: &self.unison,
                sample_rate: self.sample_rate,
                playing,
                steps,
                detune_octaves: Lanes::default(),
                pulse_widths,
                positions: Lanes::default(),
            };
            let out = &mut scratch.tones[tone];
            self.oscillators[tone].render(level, &controls, &mut scratch.oscillators, out);
        }
    }

    /// A voice whose filter is off keeps its bits, and a bank of such pays nothing.
    fn filter(&mut self, level: SimdLevel, Scratch { sounds, filtered, .. }: &mut Scratch) {
        let (mut tunings, mut users) = ([[Lanes::default(); 2]; 2], [0_u8; 2]);
        for lane in set_bits(self.playing) {
            for (index, tuning) in self.voices[lane].filters().into_iter().enumerate() {
                let [cutoffs, resonances] = &mut tunings[index];
                (cutoffs[lane], resonances[lane]) = tuning.unwrap_or((0.25, 0.0));
                users[index] |= u8::from(tuning.is_some()) << lane;
            }
        }
        for (index, response) in [Response::Lowpass, Response::Highpass].into_iter().enumerate() {
            if users[index] == 0 {
                continue;
            }
            *filtered = Default::default();
            set_bits(users[index]).for_each(|lane| filtered[lane] = sounds[lane]);
            let kind = (FilterMode::Svf(response), FilterSlope::Db12);
            let trims = self.filters[index].process_voices(level, kind, tunings[index], filtered);
            vectorize!(level, simd => {
                for lane in set_bits(users[index]) {
                    sounds[lane].store(math::flush(filtered[lane].load(simd) * trims[lane]));
                }
            });
        }
    }
}
