//! What the rack is doing: its meters, and its recent output as a wave and a spectrum.

use std::f32::consts::TAU;

use consort_rack::core::dsp::fft::{Complex, Fft};
use consort_rack::core::instrument::GAUGES;
use consort_rack::core::{Failure, Status, Transport};
use consort_rack::{LAYERS, Meters, Remote};

/// The ends of every frequency axis.
pub const LOWEST_HZ: f32 = 20.0;
pub const HIGHEST_HZ: f32 = 24_000.0;
pub const FLOOR_DB: f32 = -96.0;
const BANDS: usize = 256;
const FALL_DB_A_SECOND: f32 = 70.0;
const HISTORY_FRAMES: usize = 8192;
const SCOPE_S: f32 = 0.02;

/// The frequency at a share of the way along an axis.
pub fn hz_at(share: f32) -> f32 {
    LOWEST_HZ * (HIGHEST_HZ / LOWEST_HZ).powf(share)
}

/// Undoes [`hz_at`].
pub fn share_of(hz: f32) -> f32 {
    (hz / LOWEST_HZ).ln() / (HIGHEST_HZ / LOWEST_HZ).ln()
}

pub struct Monitor {
    pub meters: Meters,
    pub failures: [Option<Failure>; LAYERS],
    pub sample_rate: f32,
    /// Stays on until the user puts it out.
    pub clip_light: bool,
    /// The peak in each band of the axis, in dB. Empty in a silence.
    pub spectrum: Vec<f32>,
    /// The mean of left and right, oldest first. Empty in a silence.
    history: Vec<f32>,
    transform: Option<(Fft, Vec<f32>)>,
}

impl Default for Monitor {
    fn default() -> Self {
        Self {
            meters: Meters::default(),
            failures: Default::default(),
            sample_rate: 48_000.0,
            clip_light: false,
            spectrum: Vec::new(),
            history: Vec::new(),
            transform: None,
        }
    }
}

impl Monitor {
    pub fn follow(&mut self, remote: &mut Remote) {
        remote.set_watching(true);
        let meters = remote.meters();
        self.clip_light |= meters.overs > self.meters.overs;
        (self.meters, self.sample_rate) = (meters, remote.sample_rate());
        self.failures = std::array::from_fn(|layer| remote.layers().failure(layer));

        let mut frames = 0;
        for [left, right] in remote.output() {
            self.history.resize(self.history.len().max(HISTORY_FRAMES), 0.0);
            self.history.extend(left.iter().zip(right.iter()).map(|(l, r)| 0.5 * (l + r)));
            frames += left.len();
        }
        if meters.asleep {
            self.history.clear();
            self.spectrum.clear();
        } else if frames > 0 {
            self.history.drain(..frames);
            self.analyse(frames as f32 / self.sample_rate);
        }
    }

    fn analyse(&mut self, passed_s: f32) {
        let len = if self.sample_rate > 64_000.0 { HISTORY_FRAMES } else { HISTORY_FRAMES / 2 };
        self.transform.take_if(|(_, window)| window.len() != len);
        let (fft, window) = self.transform.get_or_insert_with(|| {
            // Blackman's window, scaled so that a sine's bin holds its amplitude.
            let weight =
                |x: f32| (0.42 - 0.5 * x.cos() + 0.08 * (2.0 * x).cos()) / 0.21 / len as f32;
            (Fft::new(len), (0..len).map(|at| weight(TAU * at as f32 / len as f32)).collect())
        });
        let recent = self.history[HISTORY_FRAMES - len..].iter().zip(&*window);
        let mut bins: Vec<Complex> = recent.map(|(x, weight)| ((x * weight).into(), 0.0)).collect();
        fft.forward(&mut bins);

        let power = |bin: usize| match bins[..len / 2].get(bin) {
            Some((real, imaginary)) => (real * real + imaginary * imaginary) as f32,
            None => 0.0,
        };
        let bin_at = |band: f32| hz_at(band / (BANDS - 1) as f32) / self.sample_rate * len as f32;
        self.spectrum.resize(BANDS, FLOOR_DB);
        for (band, shown) in self.spectrum.iter_mut().enumerate() {
            let [low, middle, high] = [-0.5, 0.0, 0.5].map(|edge| bin_at(band as f32 + edge));
            // Low bands are narrower than a bin, and high ones hold many.
            let around = [0, 1].map(|next| power(middle as usize + next).sqrt());
            let between = egui::lerp(around[0]..=around[1], middle.fract());
            let within = (low as usize + 1..=high as usize).map(power);
            let db = 10.0 * within.fold(between * between, f32::max).log10();
            *shown = db.max(*shown - FALL_DB_A_SECOND * passed_s).max(FLOOR_DB);
        }
    }

    /// A stretch of the output that begins where the wave rises towards its highest peak, which
    /// makes a steady note stand still.
    pub fn wave(&self) -> &[f32] {
        let len = ((SCOPE_S * self.sample_rate) as usize).min(HISTORY_FRAMES / 2);
        let Some(recent) = self.history.get(HISTORY_FRAMES - 2 * len..) else { return &[] };
        let peak = (len / 4..len).max_by(|&a, &b| recent[a].total_cmp(&recent[b])).unwrap_or(0);
        let start = recent[..peak].iter().rposition(|&sample| sample <= 0.0).unwrap_or(0);
        &recent[start..][..len]
    }

    /// What a layer's instrument shows in motion, while it sounds.
    pub fn gauges(&self, layer: usize) -> Option<[f32; GAUGES]> {
        let layer = &self.meters.layers[layer];
        (layer.status == Status::Sounding).then_some(layer.instrument.gauges)
    }

    pub fn bpm(&self) -> f64 {
        if self.meters.bpm > 0.0 { self.meters.bpm } else { Transport::DEFAULT_BPM }
    }
}
