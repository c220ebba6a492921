//! One declaration a parameter. It yields the host parameter, the patch key, `--set`, the
//! reference page, and the typed field that the sound is made from. See [`knobs!`](crate::knobs).

mod declare;
mod param;
mod smoothed;
mod text;

pub use declare::{
    Choice, Control, Count, Declaration, Dial, Group, Knobs, Numbered, Switch, Values,
};
pub use param::{AUTO, Curve, Param, Range, Unit};
pub use smoothed::Smoothed;
