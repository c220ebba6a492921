//! A relay on loopback, and in one of its rooms a guest who plays 1 kHz.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use consort_link::{AudioEnd, Connection, Options, Quality, RelayServer, Room};
use consort_measure::fixtures::sine;
use consort_rack::core::Wire;
use consort_rack::core::dsp::{QUANTUM, Quantum};

use crate::rig::{RATE, Rig, render};

pub struct Meeting {
    address: String,
    guest: (Connection, AudioEnd),
    is_over: Arc<AtomicBool>,
}

impl Meeting {
    pub const ROOM: &str = "Rehearsal";
    pub const PASSPHRASE: &str = "plum tiger ladder violin";

    pub fn new() -> Self {
        let relay = RelayServer::bind("127.0.0.1:0", 8).unwrap();
        let (address, is_over) =
            (relay.address().unwrap().to_string(), Arc::<AtomicBool>::default());
        thread::spawn({
            let is_over = Arc::clone(&is_over);
            move || relay.run(&is_over)
        });
        let options = Options { quality: Quality::Opus, sample_rate: RATE as u32 };
        let room = Room::new(Self::ROOM, Self::PASSPHRASE).unwrap();
        Self { guest: consort_link::join(&address, &room, options).unwrap(), address, is_over }
    }

    /// Fills in the page that the editor shows.
    pub fn join(&self, rig: &mut Rig) {
        for (field, text) in [
            ("HOST:PORT", &*self.address),
            ("The room's name", Self::ROOM),
            ("The room's passphrase", Self::PASSPHRASE),
        ] {
            rig.click(field);
            rig.type_over(text);
        }
        rig.click("Join");
    }

    /// Has both play in real time, and returns the left of what the rack plays.
    pub fn play(&mut self, rig: &mut Rig, seconds: f64) -> Vec<f32> {
        let (began, mut heard) = (Instant::now(), Vec::new());
        for played in sine(1000.0, RATE as u32, (seconds * RATE as f64) as usize).as_chunks().0 {
            self.guest.1.send(&[Quantum(*played); 2]);
            self.guest.1.receive(&mut [Quantum::SILENT; 2]);
            heard.extend(render(&mut rig.rack, &[], QUANTUM));
            let due = Duration::from_secs_f64(heard.len() as f64 / RATE as f64);
            thread::sleep(due.saturating_sub(began.elapsed()));
        }
        heard
    }
}

impl Drop for Meeting {
    fn drop(&mut self) {
        self.is_over.store(true, Relaxed);
    }
}
