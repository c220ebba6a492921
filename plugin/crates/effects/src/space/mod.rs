//! Placing sounds round a listener, for speakers or for headphones.
//!
//! A [`Viewpoint`] says how a [`Source`] is [`Heard`]. An [`Emitter`] glides after that, and adds the
//! source's sound to the speakers of a [`Layout`], or to a [`Head`], which has the filters of an [`Hrtf`].

mod emitter;
mod flight;
mod geometry;
mod head;
mod hrtf;
mod knobs;
mod speakers;

pub use self::emitter::{Emitter, Mode, Stage};
pub use self::flight::Flight;
pub use self::geometry::{DistanceModel, Heard, Listener, OutOfRange, Source, Vector, Viewpoint};
pub use self::head::Head;
pub use self::hrtf::{Filters, Hrtf};
pub use self::knobs::{ListenerKnobs, SpaceKnobs};
pub use self::speakers::{Layout, MAX_PAIRS};
