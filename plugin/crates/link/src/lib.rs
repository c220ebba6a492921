//! Network audio. The members of a [`Room`] hear each other through a [`Relay`] that can't listen in.
//!
//! ```no_run
//! use consort_core::Wire;
//! use consort_core::dsp::Quantum;
//! use consort_link::{Options, Quality, Room};
//!
//! let room = Room::new("rehearsal", "plum tiger ladder violin")?;
//! let options = Options { quality: Quality::Opus, sample_rate: 48_000 };
//! let (connection, mut wire) = consort_link::join("localhost:7400", &room, options)?;
//!
//! // On the audio thread, for each quantum, unless a rack's remote is given the wire:
//! let (played, mut heard) = ([Quantum::SILENT; 2], [Quantum::SILENT; 2]);
//! wire.send(&played);
//! wire.receive(&mut heard);
//!
//! // On any other:
//! println!("{}", connection.report().status);
//! # Ok::<(), consort_link::Error>(())
//! ```
//!
//! Only [`join`] and [`RelayServer`] know sockets and clocks. A [`Session`] and a [`Relay`] are handed
//! datagrams and the time, so simulations drive the same code.

mod allowance;
mod codec;
mod ends;
mod jitter;
mod keys;
mod message;
mod net;
mod peer;
mod relay;
mod report;
mod seat;
mod session;
#[cfg(test)]
mod tests;
mod wire;

pub use codec::Quality;
pub use ends::AudioEnd;
pub use keys::Room;
pub use net::{Connection, RelayServer, join};
pub use relay::Relay;
pub use report::{Figures, Member, Report, Status};
pub use session::{Options, Session};
pub use wire::VERSION;

/// The most members that a room holds.
pub const ROOM_SEATS: usize = 8;
const MAX_PEERS: usize = ROOM_SEATS - 1;

/// Why a room can't be joined, or a relay can't run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The room's name is empty or too long.
    #[error("a room's name has 1 to {max} bytes, and this one has {0}", max = keys::MAX_NAME_BYTES)]
    RoomName(usize),
    /// The passphrase is empty or too long.
    #[error("a passphrase has 1 to {} bytes", keys::MAX_PASSPHRASE_BYTES)]
    Passphrase,
    /// The sample rate is out of range.
    #[error("the sample rate must be from 8000 to 192000 Hz, and is {0}")]
    SampleRate(u32),
    /// The text is no address, or names no host that can be found.
    #[error("can't find {0:?}, which should be HOST:PORT: {1}")]
    Address(String, std::io::Error),
    /// The system refuses a socket or a thread.
    #[error(transparent)]
    System(#[from] std::io::Error),
    /// There is too little memory for the key derivation.
    #[error("can't derive the room's key: {0}")]
    Derivation(argon2::Error),
    /// The system has no random numbers.
    #[error("can't get random numbers: {0}")]
    Randomness(getrandom::Error),
}
