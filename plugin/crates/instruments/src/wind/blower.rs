//! Turning the weather into samples, with the eight bands as the lanes of one filter.

use std::f32::consts::{PI, SQRT_2};

use consort_dsp::filter::{FilterMode, FilterSlope, Filters, Response};
use consort_dsp::lanes::{LANES, Lanes};
use consort_dsp::simd::{f32x8, prelude::*};
use consort_dsp::{Frames, LfoShape, Lfos, QUANTUM, Quantum, Random, SimdLevel, math, vectorize};

use super::{Weather, WindKnobs};

/// The filter that makes a [`Band`](super::Band) of white noise.
pub const BAND_FILTER: (FilterMode, FilterSlope) =
    (FilterMode::Svf(Response::Bandpass), FilterSlope::Db12);
/// The power that comes through it, once trimmed, for each cycle a frame of its centre: the noise has
/// a third, and a band is π/2 times as wide to noise as it is between its corners.
const BAND_POWER: f32 = PI * SQRT_2 / 3.0;
/// In cycles a frame.
const HIGHEST_CENTRE: f32 = 0.35;
const FRAMES: f32 = QUANTUM as f32;

pub struct Blower {
    pub weather: Weather,
    sample_rate: f32,
    drifts: Lfos,
    noise_counter: u32,
    filters: Filters,
    rumble_turns: f32,
    /// As the last quantum ended: the rumble tone's gain, and each band's on the left and the right.
    rumble_gain: f32,
    gains: [[f32; 2]; LANES],
}

impl Blower {
    pub fn new(sample_rate: f32) -> Self {
        Self {
            weather: Weather::default(),
            sample_rate,
            drifts: Lfos::default(),
            noise_counter: 0,
            filters: Filters::new(sample_rate),
            rumble_turns: 0.0,
            rumble_gain: 0.0,
            gains: Default::default(),
        }
    }

    /// Falls silent at once, and takes up the gusts and the noise of a seed.
    pub fn reset(&mut self, seed: u64) {
        let mut random = Random::new(seed);
        for lane in 0..LANES {
            self.drifts.place(lane, random.unit().into(), random.bits());
            self.filters.clear(lane);
        }
        self.noise_counter = random.bits() as u32;
        (self.weather, self.rumble_turns, self.rumble_gain, self.gains) = Default::default();
    }

    /// Renders a quantum that ends at `level`.
    pub fn render(
        &mut self,
        simd: SimdLevel,
        knobs: &WindKnobs,
        level: f32,
        block: &mut [Quantum],
    ) {
        let mut noises = [Quantum::SILENT; LANES];
        let rates = Lanes(knobs.drift_hz());
        let drifts = vectorize!(simd, simd => {
            for noise in &mut noises {
                noise.store(Frames::noise(simd, self.noise_counter));
                self.noise_counter = self.noise_counter.wrapping_add(QUANTUM as u32);
            }
            self.drifts.advance(rates.load(simd) * (FRAMES / self.sample_rate));
            self.drifts.values(LfoShape::Drift, f32x8::splat(simd, 0.0)).to_array()
        });
        self.weather = Weather { level, drifts };
        let bands = knobs.bands(&self.weather);
        let centres = Lanes(bands.map(|band| (band.hz / self.sample_rate).min(HIGHEST_CENTRE)));
        let tuning = [centres, Lanes(bands.map(|band| band.resonance))];
        let trims = self.filters.process_voices(simd, BAND_FILTER, tuning, &mut noises);

        let (rumble_hz, rumble_gain) = knobs.rumble_tone(&self.weather);
        let rumble_step = rumble_hz / self.sample_rate;
        let (levels, pans) =
            (Lanes(bands.map(|band| band.level)), Lanes(bands.map(|band| band.pan)));
        vectorize!(simd, simd => {
            let tone = math::sin_turns(Frames::indices(simd) * rumble_step + self.rumble_turns);
            let tone = tone * Frames::ramp(simd, self.rumble_gain, math::flush(rumble_gain));
            let gains = levels.load(simd) * trims.load(simd) / (centres.load(simd) * BAND_POWER).sqrt();
            for (side, (out, pan)) in block.iter_mut().zip(math::pan_gains(pans.load(simd))).enumerate() {
                let (mut sum, targets) = (tone, math::flush(gains * pan).to_array());
                for ((noise, gains), target) in noises.iter().zip(&mut self.gains).zip(targets) {
                    let from = std::mem::replace(&mut gains[side], target);
                    sum += noise.load(simd) * Frames::ramp(simd, from, target);
                }
                out.store(math::flush(sum));
            }
        });
        self.rumble_turns = math::wrap(self.rumble_turns + rumble_step * FRAMES);
        self.rumble_gain = math::flush(rumble_gain);
    }
}
