//! Joining a room and leaving it. The rack's remote keeps the connection, so that it outlasts the window.

use consort_link::{AudioEnd, Connection, Options, Report, Room};
use consort_rack::{LAYER_KEYS, Patch, Remote, Sent};
use serde::{Deserialize, Serialize};

use crate::Errands;
use crate::sound::Sound;

/// What is remembered of the last room. It is the user's, and no part of any patch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Address {
    pub relay: String,
    pub room: String,
    /// By its name.
    pub quality: String,
    pub sends_input: bool,
}

#[derive(Default)]
pub struct Call {
    /// It is only ever kept here, until the window closes.
    pub passphrase: String,
    /// `None` unless it is connected.
    pub report: Option<Report>,
    /// Why the last attempt failed.
    pub complaint: Option<String>,
    dialling: Errands<Result<Joined, consort_link::Error>>,
}

struct Joined((Connection, AudioEnd), Sent, Options);

impl Call {
    pub fn is_dialling(&self) -> bool {
        self.dialling.is_busy()
    }

    /// The key takes a moment to derive, and the relay's name to look up.
    pub fn dial(&mut self, sound: &Sound, address: &Address) {
        let Some(sample_rate) = sound.remote(|remote| remote.sample_rate() as u32) else {
            return self.complaint = Some("no audio is running".to_owned());
        };
        let options = Options { quality: address.quality.parse().unwrap_or_default(), sample_rate };
        let (Address { relay, room, sends_input, .. }, passphrase) =
            (address.clone(), self.passphrase.clone());
        self.complaint = None;
        self.dialling.run(move || {
            let ends = consort_link::join(relay.trim(), &Room::new(&room, &passphrase)?, options)?;
            Ok(Joined(ends, if sends_input { Sent::Input } else { Sent::Output }, options))
        });
    }

    /// Takes in what has happened. With no Link layer left to show it, the call ends.
    pub fn follow(&mut self, sound: &Sound) {
        let joined = self
            .dialling
            .poll()
            .and_then(|joined| joined.map_err(|why| self.complaint = Some(why.to_string())).ok());
        let follow = |remote: &mut Remote| {
            if let Some(Joined(ends, sent, _)) =
                joined.filter(|joined| joined.2.sample_rate == remote.sample_rate() as u32)
            {
                remote.connect(ends, sent);
            }
            if sound.patch().guest_layer().is_none() {
                remote.disconnect();
            }
            remote.connection().map(Connection::report)
        };
        self.report = sound.remote(follow).flatten();
    }

    /// Gives a preset the Link layer of the `last` patch, if it is in a call. Returns false if there is no room.
    pub fn carry_over(&self, preset: &mut Patch, last: &Patch) -> bool {
        let Some(from) = last.guest_layer().filter(|_| self.report.is_some()) else { return true };
        let Some(to) = preset.make_guest_layer() else { return false };
        for key in ["level", "pan", "mute"] {
            let [from, to] = [from, to].map(|layer| {
                last.index_of(&format!("{}.{key}", LAYER_KEYS[layer])).expect("each layer has it")
            });
            preset.set_value(to, last.values()[from].into());
        }
        true
    }

    pub fn close(&mut self) {
        self.dialling.forget();
        self.passphrase.clear();
    }
}
