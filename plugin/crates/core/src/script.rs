//! What the host of a script and the script itself must agree on. docs/script-abi.md is its reference.

use consort_dsp::{QUANTUM, Quantum};

use crate::instrument::MACROS;
use crate::params::Param;

/// The version that a script may ask for.
pub const ABI_VERSION: u32 = 1;
/// The most knobs of one script, and the most meters.
pub const KNOBS: usize = 16;

/// A script's knob snapshot.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Controls {
    /// In the order of their declaring, and in real units.
    pub knobs: [f32; KNOBS],
    /// The rack's macros, from 0 to 1.
    pub macros: [f32; MACROS],
    /// The source of all its randomness.
    pub seed: u64,
}

impl Controls {
    /// Before a patch has had its say.
    pub fn at_defaults(knobs: &[Param]) -> Self {
        let knobs = std::array::from_fn(|index| knobs.get(index).map_or(0.0, |knob| knob.default));
        Self { knobs, ..Self::default() }
    }
}

/// A stereo quantum as a script has it: left and right, frame by frame.
pub type Interleaved = [[f32; 2]; QUANTUM];

/// From one channel after the other.
#[inline(always)]
pub fn interleave([left, right]: &[Quantum; 2]) -> Interleaved {
    std::array::from_fn(|frame| [left[frame], right[frame]])
}

/// Undoes [`interleave`].
#[inline(always)]
pub fn separate(frames: &Interleaved) -> [Quantum; 2] {
    let side = |side: usize| Quantum(std::array::from_fn(|frame| frames[frame][side]));
    [side(0), side(1)]
}
