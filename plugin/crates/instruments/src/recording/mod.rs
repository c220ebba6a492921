//! Recorded sound, and reading it at any speed, from memory or from the disk. The sampler's voices and
//! a game's tracks both play through this.

pub(crate) mod pages;
pub(crate) mod playhead;
pub(crate) mod route;
mod sample;
mod tape;

pub use self::pages::Page;
pub use self::playhead::Windows;
pub(crate) use self::sample::MAX_LOADED_BYTES;
pub use self::sample::Sample;
pub use self::tape::Tape;
