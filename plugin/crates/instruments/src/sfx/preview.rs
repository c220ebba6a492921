//! A one-shot outside the rack, to draw it or to set its level.

use consort_core::notes::Expression;
use consort_dsp::{QUANTUM, Random, SimdLevel};

use super::bank::Bank;
use super::voice::Stroke;
use super::{SfxKnobs, Tone};

const RATE: f32 = 48_000.0;
/// The level that sounds are matched to: a peak, and the RMS of the loudest stretch of 50 ms. The
/// second keeps a held square from being much louder than a click.
const PEAK_DB: f32 = -4.0;
const LOUDEST_RMS_DB: f32 = -12.0;
const STRETCH_FRAMES: usize = 2400;
/// Noise peaks differently each time, so the loudest of so many takes counts.
const TAKES: u64 = 6;

impl Stroke {
    /// C4 at full velocity.
    pub(super) fn plain(knobs: SfxKnobs) -> Self {
        let expression = Expression { gains: [1.0; 2], ..Expression::default() };
        Self { knobs, pitch: 60.0, velocity: 1.0, expression, offset: 0 }
    }
}

impl SfxKnobs {
    /// The sound on C4 at full velocity and 48 kHz. Its noise is not that of any patch's seed.
    pub fn preview(&self) -> Vec<f32> {
        self.take(0)
    }

    fn take(&self, seed: u64) -> Vec<f32> {
        let (stroke, level) = (Stroke::plain(*self), SimdLevel::best());
        let (mut bank, mut scratch) = (Box::new(Bank::new(stroke, RATE)), Box::default());
        bank.strike(0, stroke, &mut Random::new(seed));
        let mut samples = Vec::new();
        while bank.playing != 0 {
            let mut mix = [[0.0; _]; 2];
            bank.render(level, &mut scratch, &mut mix);
            samples.extend(&mix[0][..QUANTUM]);
        }
        samples
    }

    /// How much more `gain` makes it as loud as other generated sounds, to a tenth of a decibel. It is
    /// infinite for a silent one.
    pub fn headroom_db(&self) -> f32 {
        let has_noise = self.noise > 0.0 || self.tones.iter().any(|tone| tone.wave == Tone::Noise);
        let takes: Vec<_> =
            (0..if has_noise { TAKES } else { 1 }).map(|seed| self.take(seed)).collect();
        let peak = takes.iter().flatten().fold(0.0, |peak: f32, sample| peak.max(sample.abs()));
        let energy = |stretch: &[f32]| stretch.iter().map(|sample| sample * sample).sum::<f32>();
        let stretches = takes.iter().flat_map(|take| take.chunks(STRETCH_FRAMES));
        let loudest = stretches.map(energy).fold(0.0, f32::max);
        let rms_db = 10.0 * libm::log10f(loudest / STRETCH_FRAMES as f32);
        let room_db = (PEAK_DB - 20.0 * libm::log10f(peak)).min(LOUDEST_RMS_DB - rms_db);
        libm::roundf(10.0 * room_db) / 10.0
    }
}
