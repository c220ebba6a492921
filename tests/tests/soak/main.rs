//! A long and random day in a DAW, for 32 instances of Consort.clap. Two audio threads play them, while
//! the main thread loads, saves, restarts and replaces them. `CONSORT_SOAK` gives its seconds of audio.

#![cfg(all(target_os = "linux", target_env = "gnu"))]

mod heap;
mod player;

use std::sync::mpsc;
use std::thread;

use consort_hosts::{ClapHost, state_of};
use consort_measure::scripts::example;
use consort_rack::core::dsp::Random;
use consort_rack::{Patch, Presets};

use crate::heap::Holdings;
use crate::player::{Knob, Player, Tally};

const SEATS: usize = 32;
/// So many instances are never replaced, so that what one gathers in a long life shows.
const VETERANS: usize = 4;
const ROUND_S: f64 = 0.25;
const PARTS: usize = 4;

/// The factory's, a SoundFont, and scripts. Going from one of those to another is a reload.
fn states() -> [Vec<Vec<u8>>; 2] {
    let (catalog, presets) =
        (consort_script::catalog(), Presets::factory(consort_script::catalog()));
    let factory = presets.names().map(|name| presets.load(name).unwrap().patch);
    let scripts = ["epiano", "pluck", "pluck-scalar"].into_iter().filter_map(example);
    let files = scripts
        .map(|path| ("a.script.module", path))
        .chain([("a.sampler.file", "/usr/share/sounds/sf2/TimGM6mb.sf2".into())]);
    let with_files = files.map(|(key, path)| {
        let mut patch = Patch::new(catalog.clone());
        patch.choose_file(catalog.attachment_index(key).unwrap(), &path).unwrap();
        patch
    });
    let state = |patch: Patch| state_of(&patch.to_string());
    [factory.map(state).collect(), with_files.map(state).collect()]
}

/// Those of layer A, the master and the effects.
fn knobs(host: &mut ClapHost) -> Vec<Knob> {
    let catalog = consort_script::catalog();
    let is_moved = |key: &str| !["b.", "c.", "d."].iter().any(|layer| key.starts_with(layer));
    let params = catalog
        .params()
        .iter()
        .enumerate()
        .filter(|(_, param)| param.automatable && is_moved(&param.key));
    let most = |(min, max): (f32, f32), is_continuous| {
        if is_continuous { 1.0 } else { f64::from(max - min) }
    };
    params
        .map(|(index, param)| {
            (host.param_id(index).unwrap(), most(param.bounds(), param.is_continuous()))
        })
        .collect()
}

struct Daw {
    hosts: Vec<ClapHost>,
    /// Each is away while its audio thread has it.
    players: Vec<Player>,
    states: [Vec<Vec<u8>>; 2],
    saved: Vec<u8>,
    random: Random,
    /// Of loads, restarts and new instances.
    counts: [u64; 3],
}

impl Daw {
    fn start(&mut self, seat: usize, (rate, block): (u32, usize)) -> Player {
        let host = &mut self.hosts[seat];
        host.start(rate, block).unwrap();
        Player::new(host.processor.take().unwrap(), rate, block, self.random.bits())
    }

    /// Has `change` see to the instance while it is stopped.
    fn restart(&mut self, seat: usize, timing: (u32, usize), change: impl FnOnce(&mut ClapHost)) {
        self.hosts[seat].processor = Some(self.players.remove(seat).processor);
        change(&mut self.hosts[seat]);
        let player = self.start(seat, timing);
        self.players.insert(seat, player);
    }

    fn any_state(&mut self) -> Vec<u8> {
        let states = match self.random.below(8) {
            0 => return self.saved.clone(),
            1..3 => &self.states[1],
            _ => &self.states[0],
        };
        states[self.random.below(states.len())].clone()
    }

    /// What a host does while the audio threads run. Returns the seat whose sound has changed.
    fn meddle(&mut self) -> Option<usize> {
        let (seat, choice) = (self.random.below(SEATS), self.random.below(4));
        self.hosts.iter_mut().for_each(|host| _ = host.window().serve());
        if choice == 0 {
            self.saved = self.hosts[seat].save().unwrap();
        }
        (choice == 1).then(|| {
            let state = self.any_state();
            self.hosts[seat].load(&state).unwrap();
            self.counts[0] += 1;
            seat
        })
    }

    /// What it does between their blocks.
    fn rearrange(&mut self) {
        let rate =
            [22_050, 44_100, 44_100, 48_000, 48_000, 48_000, 96_000, 192_000][self.random.below(8)];
        let (timing, seat) = ((rate, 64 << self.random.below(7)), self.random.below(SEATS));
        match self.random.below(16) {
            0 => {
                self.restart(seat, timing, |_| {});
                self.counts[1] += 1;
            }
            1 if seat >= VETERANS => {
                let state = self.any_state();
                self.restart(seat, timing, |host| {
                    *host = ClapHost::bundled().unwrap();
                    host.load(&state).unwrap();
                });
                self.counts[2] += 1;
            }
            _ => {}
        }
    }

    /// Says what an instance at fault is playing, and starts it afresh.
    fn describe(&mut self, seat: usize, fault: &str) -> String {
        let state: serde_json::Value =
            serde_json::from_slice(&self.hosts[seat].save().unwrap()[8..]).unwrap();
        self.restart(seat, (48_000, 256), |_| {});
        format!("{fault}, with\n{:.6000}", state["fields"]["patch"].as_str().unwrap())
    }

    /// What the process holds with the same plain sound in every seat.
    fn holdings(&mut self) -> Holdings {
        self.saved = state_of("");
        for seat in 0..SEATS {
            self.hosts[seat].load(&self.saved).unwrap();
            // Each of the two makes a new rack, unless it has that rate already.
            [8000, 48_000].into_iter().for_each(|rate| self.restart(seat, (rate, 256), |_| {}));
        }
        let holdings = Holdings::now();
        for seat in 0..SEATS {
            let state = self.any_state();
            self.hosts[seat].load(&state).unwrap();
        }
        holdings
    }
}

#[test]
fn nothing_crashes_allocates_hangs_or_grows() {
    let seconds: f64 =
        std::env::var("CONSORT_SOAK").map_or(100.0, |seconds| seconds.parse().unwrap());
    let hosts = (0..SEATS).map(|_| ClapHost::bundled().unwrap()).collect();
    let mut daw = Daw {
        hosts,
        players: vec![],
        states: states(),
        saved: state_of(""),
        random: Random::new(seconds as u64),
        counts: [0; 3],
    };
    let knobs = &knobs(&mut daw.hosts[0]);
    assert!(
        heap::calls_in(|| daw.hosts[0].start(48_000, 64).unwrap()) > 1000,
        "the plugin's calls aren't seen"
    );
    // Wavetables are built once for the process.
    daw.states.iter().flatten().for_each(|state| daw.hosts[0].load(state).unwrap());
    daw.players = (0..SEATS).map(|seat| daw.start(seat, (48_000, 256))).collect();

    let holdings = thread::scope(|scope| {
        let audio_threads = [(); 2].map(|()| {
            let ((lend, lent), (give_back, given_back)) =
                (mpsc::channel::<Vec<Player>>(), mpsc::channel());
            scope.spawn(move || {
                let mut tally = Tally::default();
                for mut players in lent {
                    let outcomes: Vec<_> = players
                        .iter_mut()
                        .map(|player| player.play(ROUND_S, knobs, &mut tally))
                        .collect();
                    give_back.send((players, outcomes)).unwrap();
                }
                println!("{tally:.0?}");
                assert!(tally.rests > 0 && tally.sounding_s > seconds);
            });
            (lend, given_back)
        });
        let round = |daw: &mut Daw| {
            // Hosts move instances from one audio thread to another.
            let second = daw.players.split_off(SEATS / 2 - 2 + daw.random.below(5));
            for ((lend, _), players) in
                audio_threads.iter().zip([std::mem::take(&mut daw.players), second])
            {
                lend.send(players).unwrap();
            }
            let (changed, mut outcomes) = (daw.meddle(), Vec::new());
            for (players, own) in
                audio_threads.iter().map(|(_, given_back)| given_back.recv().unwrap())
            {
                daw.players.extend(players);
                outcomes.extend(own);
            }
            let fault = |(seat, outcome): (usize, Result<(), String>)| {
                Some(daw.describe(seat, &outcome.err()?))
            };
            let faults: Vec<_> = outcomes.into_iter().enumerate().filter_map(fault).collect();
            changed.inspect(|&seat| daw.players[seat].note_change());
            daw.rearrange();
            faults
        };
        // The C library allocates a thread's own variables at its first block, and at its first script.
        daw.hosts.iter_mut().for_each(|host| host.load(&daw.states[1][0]).unwrap());
        (0..4).for_each(|_| _ = round(&mut daw));
        daw.holdings();

        let mut faults = Vec::new();
        let holdings: [_; PARTS] = std::array::from_fn(|_| {
            (0..(seconds / ROUND_S) as usize / PARTS).for_each(|_| faults.extend(round(&mut daw)));
            daw.holdings()
        });
        assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
        holdings
    });
    println!("{:?} loads, restarts and new instances\n{holdings:#?}", daw.counts);
    let [first, .., last] = holdings;
    assert!(last.heap_kib < first.heap_kib + 1024 && last.mappings < first.mappings + 100);
    assert!(last.threads <= first.threads && last.files <= first.files);
}

impl Drop for Daw {
    fn drop(&mut self) {
        self.hosts
            .iter_mut()
            .zip(self.players.drain(..))
            .for_each(|(host, player)| host.processor = Some(player.processor));
    }
}
