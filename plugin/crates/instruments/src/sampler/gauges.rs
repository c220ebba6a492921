//! The places of what the sampler reports to its panel.

/// The index of the newest voice's region.
pub const REGION: usize = 0;
/// The last key switch, or −1.
pub const SWITCH: usize = 1;
/// The index of each of the 16 channels' programs.
pub const PROGRAMS: usize = 2;
/// How far through that region's sample some voices are, from 0 to 1, or −1 for none.
pub const PLAYHEADS: std::ops::Range<usize> = 18..34;
