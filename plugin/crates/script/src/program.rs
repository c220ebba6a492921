//! A module, compiled and tried once however many patches hold it.

use std::sync::{Arc, Mutex, OnceLock, Weak};

use consort_core::notes::{EventRing, Situation};
use consort_core::{Failure, Pace, Patience, lock};
use consort_dsp::SimdLevel;
use wasmtime::Module;

use crate::player::{Body, Commission, Player};
use crate::runtime::Runtime;
use crate::{Interface, abi, faust};

/// The largest module.
pub const MAX_BYTES: usize = 8 << 20;
const TRIAL_RATE: f32 = 48_000.0;

pub struct Program {
    pub bytes: Vec<u8>,
    outcome: OnceLock<Result<(Compiled, Interface), String>>,
}

pub struct Compiled {
    pub module: Module,
    pub runtime: Arc<Runtime>,
}

impl Program {
    pub fn of(bytes: Vec<u8>) -> Arc<Self> {
        static KNOWN: Mutex<Vec<Weak<Program>>> = Mutex::new(Vec::new());
        let mut known = lock(&KNOWN);
        known.retain(|program| program.strong_count() > 0);
        let same = known.iter().filter_map(Weak::upgrade).find(|program| program.bytes == bytes);
        same.unwrap_or_else(|| {
            let program = Arc::new(Self { bytes, outcome: OnceLock::new() });
            known.push(Arc::downgrade(&program));
            program
        })
    }

    /// The first call compiles it, starts it and plays one block of it.
    pub fn tried(&self) -> Result<&(Compiled, Interface), &str> {
        let attempt =
            || consort_core::contain(|| self.try_out()).map_err(|failure| failure.to_string());
        self.outcome.get_or_init(attempt).as_ref().map_err(String::as_str)
    }

    fn try_out(&self) -> Result<(Compiled, Interface), Failure> {
        check(&self.bytes).map_err(Failure::Reported)?;
        let runtime = Runtime::shared();
        let module = runtime.compile(&self.bytes).map_err(|why| {
            Failure::Reported(format!("it doesn't compile: {}", why.root_cause()))
        })?;
        let compiled = Compiled { module, runtime };
        let commission = Commission {
            sample_rate: TRIAL_RATE,
            patience: Patience::new(Pace::Offline),
            audio: None,
        };
        let (mut player, interface) = compiled.start(&commission)?;
        let situation = Situation::new(TRIAL_RATE);
        player.brief(&situation, 0);
        player.render(
            SimdLevel::best(),
            0,
            &situation,
            &Default::default(),
            &mut Default::default(),
        )?;
        Ok((compiled, interface))
    }
}

/// Refuses what can't be a module, without compiling it.
pub fn check(bytes: &[u8]) -> Result<(), String> {
    match bytes {
        _ if bytes.len() > MAX_BYTES => Err(format!(
            "it is larger than the limit of {} MiB; build it for release",
            MAX_BYTES >> 20
        )),
        [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => Ok(()),
        [] => Err("it is empty".to_owned()),
        _ => {
            Err("it is no binary WebAssembly module; load the .wasm file that your compiler writes"
                .to_owned())
        }
    }
}

impl Compiled {
    pub fn start(&self, commission: &Commission<'_>) -> Result<(Player, Interface), Failure> {
        let ring = EventRing::default();
        let (body, interface): (Box<dyn Body>, _) = match faust::wrote(&self.module) {
            true => faust::start(self, commission, ring.receiver()?)?,
            false => abi::start(self, commission, ring.receiver()?)?,
        };
        Ok((Player::new(body, ring.sender()?, &interface), interface))
    }
}
