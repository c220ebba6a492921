//! The rack's part inside a module: it holds the other ends of an instrument's ports.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use consort_core::dsp::{QUANTUM, Quantum};
use consort_core::instrument::{Instrument, Meters, Ports, Settings};
use consort_core::notes::{EventSender, Record};
use consort_core::params::{Curve, Knobs, Param, Range};
use consort_core::script::{ABI_VERSION, Controls, Interleaved, interleave, separate};
use consort_core::{Activity, Failure, Pace, Patience, Reader, Setup, Writer};

use crate::{host, imports};

/// Memory can't grow after `init`, and the text of a panic or a log needs some.
const SPARE_BYTES: usize = 64 << 10;

/// Nobody looks at meters more often than this.
const METER_FRAMES: u64 = 8 * QUANTUM as u64;

/// An instrument that [`export!`](crate::export) has started.
pub struct Running<I> {
    instrument: I,
    events: EventSender,
    settings: Writer<Settings>,
    staged: Settings,
    sequence: Option<u32>,
    input: Writer<[Quantum; 2]>,
    meters: Reader<Meters>,
    named_meters: usize,
    out: Interleaved,
}

fn or_fail<T>(outcome: Result<T, Failure>) -> T {
    outcome.unwrap_or_else(|failure| host::fail(&failure.to_string()))
}

fn declare(param: &Param) {
    let ((min, max), Param { key, name, help, .. }) = (param.bounds(), param);
    let (unit, shape) = match &param.range {
        Range::Continuous(_, _, Curve::Linear | Curve::Slot) => (None, 0),
        Range::Continuous(_, _, Curve::Exponential) => (None, 1),
        Range::Continuous(_, _, Curve::Cubic) => (None, 2),
        Range::Whole(..) | Range::WholeOrAuto(_) => (None, 3),
        Range::Switch => (None, 4),
        Range::Choice(names) => (Some(names.join("|")), 5),
    };
    let unit = unit.as_deref().unwrap_or(param.unit.symbol());
    // SAFETY: the host only reads the texts.
    unsafe {
        let index = imports::knob(
            name.as_ptr(),
            name.len(),
            unit.as_ptr(),
            unit.len(),
            min,
            max,
            param.default,
            shape,
        );
        imports::knob_describe(index, key.as_ptr(), key.len(), help.as_ptr(), help.len());
    }
}

impl<I: Instrument> Running<I> {
    const CHANNELS: usize = if I::SENDS.is_empty() { 2 } else { 4 };

    /// Declares its knobs and meters, and builds it.
    pub fn new(sample_rate: f64, meters: &[(&str, f32, f32)]) -> Self {
        imports::require(ABI_VERSION);
        std::panic::set_hook(Box::new(|panic| host::fail(&format!("it {panic}"))));
        let params = I::Knobs::params();
        params.iter().for_each(declare);
        for &(name, min, max) in meters {
            // SAFETY: the host only reads the text.
            unsafe { imports::meter(name.as_ptr(), name.len(), min, max) };
        }
        let running = or_fail(Self::build(sample_rate, &params, meters.len()));
        drop(std::hint::black_box(Vec::<u8>::with_capacity(SPARE_BYTES)));
        running
    }

    fn build(sample_rate: f64, params: &[Param], named_meters: usize) -> Result<Self, Failure> {
        assert!(I::ATTACHMENTS.is_empty(), "a script can't have attachments of its own");
        let staged = Settings {
            values: params.iter().map(|param| param.default).collect(),
            ..Settings::default()
        };
        let ports = Ports::new(
            staged.clone(),
            Arc::new(AtomicBool::new(true)),
            Patience::new(Pace::Offline),
        );
        Ok(Self {
            events: ports.events.sender()?,
            settings: ports.settings.writer()?,
            staged,
            sequence: None,
            input: ports.input.writer()?,
            meters: ports.meters.reader()?,
            named_meters,
            out: [[0.0; 2]; QUANTUM],
            instrument: I::init(&Setup::new(sample_rate as f32, Self::CHANNELS), ports)?,
        })
    }

    /// Where its output lies.
    pub fn out(&self) -> *const f32 {
        self.out.as_ptr().cast()
    }

    /// Renders one quantum.
    pub fn process(&mut self, start_frame: u64) {
        self.take_news();
        let mut block = [[Quantum::SILENT; 2]; 2];
        match or_fail(
            self.instrument.process(&mut block.as_flattened_mut()[..Self::CHANNELS], start_frame),
        ) {
            Activity::Sounding => self.out = interleave(&block[0]),
            Activity::Asleep => imports::sleep_until(f64::INFINITY),
            Activity::AsleepUntil(frame) => imports::sleep_until(frame as f64),
        }
        if start_frame.is_multiple_of(METER_FRAMES)
            && let Some(meters) = self.meters.changed()
        {
            imports::voices(meters.voices);
            (0..)
                .zip(&meters.gauges[..self.named_meters])
                .for_each(|(index, &gauge)| imports::meter_set(index, gauge));
        }
    }

    /// Apart from the kernels, which then keep their registers and compile sooner.
    #[inline(never)]
    fn take_news(&mut self) {
        let sequence = Some(imports::knobs_sequence());
        if std::mem::replace(&mut self.sequence, sequence) != sequence {
            let mut controls = Controls::default();
            imports::knobs_latest(&mut controls);
            self.staged
                .values
                .iter_mut()
                .zip(controls.knobs)
                .for_each(|(value, knob)| *value = knob);
            (self.staged.macros, self.staged.seed) = (controls.macros, controls.seed);
            self.settings.publish(&self.staged);
        }
        let mut record = Record::default();
        while imports::event_receive(&mut record) != 0 {
            record.event().into_iter().for_each(|event| self.events.send(event));
        }
        if I::LISTENS {
            let mut frames = [[0.0; 2]; QUANTUM];
            imports::input(&mut frames);
            self.input.publish(&separate(&frames));
        }
    }
}
