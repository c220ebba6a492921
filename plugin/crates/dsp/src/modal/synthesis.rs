//! From bands to frames.

use fearless_simd::prelude::*;

use super::{BANDS, Bands, HOP};
use crate::{Frames, QUANTUM, Quantum, math};

/// A grain lasts so many quanta. Modes are heard half as long after their steps.
const GRAIN: usize = 3;
/// Nuttall's four-term window with a continuous slope (1981). It leaves the images of a mode 85 dB
/// down or more.
const WINDOW: [f32; 4] = [0.355_768, 0.487_396, 0.144_232, 0.012_604];

/// Overlaps the grains of two channels.
pub struct Synthesis {
    /// The cosine and the sine of each band's centre, with phase zero in the middle of a grain.
    carriers: [[Quantum; 2]; BANDS],
    window: [Quantum; GRAIN],
    /// What grains have left for the coming frames.
    tails: [[f32; (GRAIN + 1) * QUANTUM]; 2],
    /// For how many more quanta that may not be zero.
    quanta_left: usize,
}

impl Default for Synthesis {
    fn default() -> Self {
        let from_middle = |frame: usize| frame as f32 - (GRAIN * QUANTUM / 2) as f32;
        let carrier = |band: usize, turns: f32| {
            let phase = |frame| band as f32 * from_middle(frame) / QUANTUM as f32 + turns;
            Quantum(std::array::from_fn(|frame| math::sin_turns(phase(frame))))
        };
        let window = |frame: usize| {
            let turns = from_middle(frame) / (GRAIN * QUANTUM) as f32;
            let term =
                |(order, size): (u8, f32)| size * math::sin_turns(f32::from(order) * turns + 0.25);
            let scale = HOP as f32 / (WINDOW[0] * (GRAIN * QUANTUM) as f32);
            if frame == 0 { 0.0 } else { scale * (0..).zip(WINDOW).map(term).sum::<f32>() }
        };
        Self {
            carriers: std::array::from_fn(|band| [carrier(band, 0.25), carrier(band, 0.0)]),
            window: std::array::from_fn(|part| {
                Quantum(std::array::from_fn(|frame| window(part * QUANTUM + frame)))
            }),
            tails: [[0.0; _]; 2],
            quanta_left: 0,
        }
    }
}

impl Synthesis {
    /// Forgets the grains that are under way.
    pub fn clear(&mut self) {
        (self.tails, self.quanta_left) = ([[0.0; _]; 2], 0);
    }

    /// Whether no grain is under way.
    pub fn is_silent(&self) -> bool {
        self.quanta_left == 0
    }

    /// Empties the bands, and returns the next quantum of left and right.
    #[inline(always)]
    pub fn render<S: Simd>(&mut self, simd: S, bands: &mut Bands) -> [Frames<S>; 2] {
        let (silence, end) = (Frames::splat(simd, 0.0), std::mem::take(&mut bands.end));
        self.quanta_left = if end > 0 { GRAIN } else { self.quanta_left.saturating_sub(1) };
        let mut sides = [silence; 2];
        for (side, (tail, out)) in self.tails.iter_mut().zip(&mut sides).enumerate() {
            for hop in 0..2 {
                let (first, mut cycle) = (4 * hop + 2 * side, silence);
                for (sums, [cosine, sine]) in bands.sums[..end].iter().zip(&self.carriers) {
                    cycle += cosine.load(simd) * sums[first] - sine.load(simd) * sums[first + 1];
                }
                for (part, window) in self.window.iter().enumerate() {
                    let place = &mut tail[hop * HOP + part * QUANTUM..];
                    (Frames::from_slice(simd, place) + cycle * window.load(simd))
                        .store_slice(place);
                }
            }
            *out = Frames::from_slice(simd, tail);
            for part in 0..GRAIN {
                Frames::from_slice(simd, &tail[(part + 1) * QUANTUM..])
                    .store_slice(&mut tail[part * QUANTUM..]);
            }
            silence.store_slice(&mut tail[GRAIN * QUANTUM..]);
        }
        bands.sums[..end].fill(Default::default());
        sides
    }
}
