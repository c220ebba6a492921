//! A way for sound to leave a rack and for other sound to come in, such as a network.

use consort_dsp::Quantum;

use crate::Activity;

/// Both methods are called once for each quantum, on the audio thread.
pub trait Wire: Send + 'static {
    /// Takes the left and right that the far end is to hear.
    fn send(&mut self, quantum: &[Quantum; 2]);

    /// Replaces `out` with what the far end has said, which must be finite.
    fn receive(&mut self, out: &mut [Quantum; 2]) -> Activity;
}
