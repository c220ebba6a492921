//! How much of one channel of a voice reaches each output, frame by frame.

use consort_dsp::simd::Simd;
use consort_dsp::{Frames, Quantum};

/// A voice's envelope over one quantum.
#[derive(Clone, Copy, Default)]
pub enum Contour {
    /// It stands still, and is part of the gains.
    #[default]
    Flat,
    /// Its first level, and what each frame adds.
    Line(f32, f32),
    /// It turns a corner, and comes as a quantum of levels.
    Curve,
}

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Fader {
    /// To the left, the right, the reverb and the chorus.
    pub gains: [f32; 4],
    pub contour: Contour,
    /// What each frame adds to the gains.
    pub rises: Option<[f32; 4]>,
}

impl Fader {
    #[inline(always)]
    pub fn mix<S: Simd>(
        &self,
        (signal, curve): (Frames<S>, &Quantum),
        [left, right]: &mut [Frames<S>; 2],
        sends: &mut [Quantum; 2],
    ) {
        let (simd, gains) = (signal.simd(), &self.gains);
        let signal = match self.contour {
            Contour::Flat => signal,
            Contour::Line(from, rise) => signal * (Frames::indices(simd) * rise + from),
            Contour::Curve => signal * curve.load(simd),
        };
        // Each half of a stereo sound mostly goes to one side.
        let is_open = |gain: f32| gain.to_bits() != 0;
        let Some(rises) = &self.rises else {
            if is_open(gains[0]) {
                *left += signal * gains[0];
            }
            if is_open(gains[1]) {
                *right += signal * gains[1];
            }
            if is_open(gains[2]) | is_open(gains[3]) {
                sends[0].mix(signal * gains[2]);
                sends[1].mix(signal * gains[3]);
            }
            return;
        };
        let ramp = Frames::indices(simd);
        if is_open(gains[0]) | is_open(rises[0]) {
            *left += signal * (ramp * rises[0] + gains[0]);
        }
        if is_open(gains[1]) | is_open(rises[1]) {
            *right += signal * (ramp * rises[1] + gains[1]);
        }
        for (to, send) in (2..).zip(sends) {
            if is_open(gains[to]) | is_open(rises[to]) {
                send.mix(signal * (ramp * rises[to] + gains[to]));
            }
        }
    }
}
