//! A module from `faust -lang wasm`, as it is. One with a `gate` gets an instance for each voice.

mod description;
mod math;
mod unit;
mod voice;

use consort_core::notes::{Allocator, Event, Message, Polyphony};
use consort_core::script::Controls;
use consort_core::{Failure, Receiver};
use consort_dsp::QUANTUM;
use consort_effects::Stereo;
use wasmtime::{Linker, Module, Result};

use self::description::Description;
use self::unit::{Store, Unit};
use self::voice::Voice;
use crate::Interface;
use crate::player::{Body, Call, Commission, NEVER, Report};
use crate::program::Compiled;
use crate::runtime::MAX_MEMORY_BYTES;
use crate::sandbox::Sandbox;

/// Stolen notes fade in these, beside the notes that replace them.
const SPARE_VOICES: usize = 4;

pub fn wrote(module: &Module) -> bool {
    ["compute", "getNumOutputs"].iter().all(|name| module.get_export(name).is_some())
}

struct Running {
    sandbox: Sandbox<()>,
    choir: Choir,
}

struct Choir {
    description: Description,
    voices: Vec<Voice>,
    allocator: Allocator,
    events: Receiver<Event>,
    /// Until the voices have them.
    controls: Option<Controls>,
    /// The voice whose meters are shown: the last to be struck.
    shown: usize,
    report: Report,
}

pub fn start(
    Compiled { module, runtime }: &Compiled,
    commission: &Commission<'_>,
    events: Receiver<Event>,
) -> Result<(Box<dyn Body>, Interface), Failure> {
    let (mut sandbox, rate) =
        (Sandbox::new(runtime, commission.patience.pace(), ()), commission.sample_rate);
    let (voices, description, interface) = sandbox.enter(|store| {
        if module.imports().any(|import| import.ty().memory().is_some()) {
            wasmtime::bail!(
                "it imports its memory; compile it with `faust -lang wasm`, not `wasm-e`"
            );
        }
        let mut linker = Linker::new(store.engine());
        math::define(&mut linker)?;
        let (first, mut description, mut interface) = Unit::new(store, &linker, module, rate)?;
        let room = (MAX_MEMORY_BYTES / first.memory.data_size(&*store))
            .saturating_sub(SPARE_VOICES)
            .max(1);
        if let Some(voices) = description.polyphony.as_mut().filter(|voices| **voices > room) {
            interface.remarks.push(format!(
                "only {room} of its voices fit the limit of {} MiB",
                MAX_MEMORY_BYTES >> 20
            ));
            *voices = room;
        }
        let mut voices = vec![Voice::new(first, rate)];
        for _ in 1..description.polyphony.map_or(1, |voices| voices + SPARE_VOICES) {
            voices.push(Voice::new(Unit::new(store, &linker, module, rate)?.0, rate));
        }
        Ok((voices, description, interface))
    })?;
    sandbox.seal(voices.iter().map(|voice| voice.unit.memory));
    let mut allocator = Allocator::new(voices.len());
    allocator.set_polyphony(Polyphony::Poly(description.polyphony.unwrap_or(1)));
    let choir = Choir {
        description,
        voices,
        allocator,
        events,
        controls: None,
        shown: 0,
        report: Report::default(),
    };
    Ok((Box::new(Running { sandbox, choir }), interface))
}

impl Choir {
    fn render(&mut self, store: &mut Store, call: &Call<'_>, out: &mut Stereo) -> Result<u64> {
        if let Some(controls) = self.controls.take() {
            for (&address, value) in self.description.knobs.iter().zip(controls.knobs) {
                self.voices.iter().try_for_each(|voice| voice.unit.set(store, address, value))?;
            }
        }
        let wake_frame = if self.description.polyphony.is_some() {
            self.render_notes(store, call, out)?
        } else {
            while self.events.receive().is_some() {}
            self.voices[0].unit.compute(store, 0..QUANTUM, call.input, out).map(|()| 0)?
        };
        for (gauge, &address) in self.report.meters.gauges.iter_mut().zip(&self.description.meters)
        {
            *gauge = Some(self.voices[self.shown].unit.get(store, address)?)
                .filter(|value| value.is_finite())
                .unwrap_or(0.0);
        }
        Ok(wake_frame)
    }

    /// The quantum is cut at each event, so that a gate opens on its own frame.
    fn render_notes(
        &mut self,
        store: &mut Store,
        call: &Call<'_>,
        out: &mut Stereo,
    ) -> Result<u64> {
        *out = Stereo::default();
        let (mut done, mut has_news) = (0, false);
        loop {
            let event = self.events.receive();
            let until = event.map_or(QUANTUM, |event| event.offset_from(call.start_frame));
            if done < until {
                for (index, voice) in self.voices.iter_mut().enumerate().take(self.allocator.end())
                {
                    if !self.allocator.is_in_use(index) {
                        continue;
                    } else if has_news {
                        voice.follow(store, &self.description.roles, &self.allocator, index)?;
                    }
                    if !voice.mix(store, &self.description.roles, done..until, call.input, out)? {
                        self.allocator.finish(index);
                    }
                }
                done = until;
            }
            let Some(event) = event else { break };
            has_news = true;
            if event.message == Message::Reset {
                self.voices.iter_mut().for_each(Voice::abandon);
            }
            self.allocator.handle(&event, |index, command, _| {
                if self.voices[index].obey(command) {
                    self.shown = index;
                }
            });
        }
        let meters = &mut self.report.meters;
        meters.voices =
            (0..self.allocator.end()).filter(|&index| self.allocator.is_in_use(index)).count();
        meters.keys = self.allocator.keys();
        Ok(if meters.voices == 0 { NEVER } else { 0 })
    }
}

impl Body for Running {
    fn turn(&mut self, controls: &Controls) {
        self.choir.controls = Some(*controls);
    }

    fn render(&mut self, call: Call<'_>, out: &mut Stereo) -> Result<u64, Failure> {
        self.sandbox.enter(|store| self.choir.render(store, &call, out))
    }

    fn listens(&self) -> bool {
        false
    }

    fn report(&mut self) -> &mut Report {
        &mut self.choir.report
    }
}
