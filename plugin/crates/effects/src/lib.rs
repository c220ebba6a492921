//! What Consort does to the mix of its layers.

mod output;

pub use output::{OutputKnobs, OutputMode, OutputStage};
