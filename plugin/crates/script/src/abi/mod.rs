//! A module that speaks Consort's own ABI.

mod assemblyscript;
mod imports;

use consort_core::notes::Event;
use consort_core::script::{Controls, Interleaved, separate};
use consort_core::{Failure, Receiver, Transport};
use consort_dsp::QUANTUM;
use consort_effects::Stereo;
use wasmtime::{Linker, Memory, TypedFunc};

use crate::Interface;
use crate::audio_file::Recording;
use crate::player::{Body, Call, Commission, Report};
use crate::program::Compiled;
use crate::sandbox::{Sandbox, bytes_at, export, instantiate, memory_of};

/// The most lines that `init` or one block can log.
const MAX_LINES: usize = 64;
const BLOCK_BYTES: usize = size_of::<Interleaved>();

/// All that a module's imports read and write.
struct Host {
    memory: Option<Memory>,
    interface: Interface,
    events: Receiver<Event>,
    controls: Controls,
    sequence: u32,
    start_frame: u64,
    transport: Transport,
    input: Stereo,
    recording: Recording,
    wake_frame: u64,
    report: Report,
}

struct Running {
    sandbox: Sandbox<Host>,
    memory: Memory,
    process: TypedFunc<(u32, f64), ()>,
    out: u32,
    listens: bool,
    takes_events: bool,
}

pub fn start(
    Compiled { module, runtime }: &Compiled,
    commission: &Commission<'_>,
    events: Receiver<Event>,
) -> Result<(Box<dyn Body>, Interface), Failure> {
    let imports = |name| {
        module.imports().any(|import| (import.module(), import.name()) == (imports::MODULE, name))
    };
    let host = Host {
        memory: None,
        interface: Interface { summary: "script".into(), ..Interface::default() },
        events,
        controls: Controls::default(),
        sequence: 0,
        start_frame: 0,
        transport: Transport::new(commission.sample_rate),
        input: Stereo::default(),
        recording: Recording::open(commission, imports("blob_read"), imports("stream_read"))
            .map_err(Failure::Reported)?,
        wake_frame: 0,
        report: Report { lines: Vec::with_capacity(MAX_LINES), ..Report::default() },
    };
    let mut sandbox = Sandbox::new(runtime, commission.patience.pace(), host);
    let (memory, process, out) = sandbox.enter(|store| {
        let mut linker = Linker::new(store.engine());
        imports::define(&mut linker)?;
        assemblyscript::define(&mut linker)?;
        let instance = instantiate(&linker, store, module)?;
        let memory = memory_of(&mut *store, instance)?;
        let init = export::<(f64, u32, u32), u32>(
            &mut *store,
            instance,
            "init(sample_rate: f64, max_frames: i32, channels: i32) -> i32",
        )?;
        let process = export(&mut *store, instance, "process(frames: i32, start_frame: f64)")?;
        let out = init.call(&mut *store, (commission.sample_rate.into(), QUANTUM as u32, 2))?;
        bytes_at(memory.data_mut(store), out, BLOCK_BYTES)?;
        Ok((memory, process, out))
    })?;
    sandbox.seal([memory]);
    let interface = std::mem::take(&mut sandbox.own().interface);
    let (listens, takes_events) =
        (imports("input"), imports("event_receive") || imports("event_count"));
    Ok((Box::new(Running { sandbox, memory, process, out, listens, takes_events }), interface))
}

impl Running {
    #[inline]
    fn block(&mut self) -> &mut [u8] {
        &mut self.memory.data_mut(&mut self.sandbox.store)[self.out as usize..][..BLOCK_BYTES]
    }
}

impl Body for Running {
    fn turn(&mut self, controls: &Controls) {
        let host = self.sandbox.own();
        (host.controls, host.sequence) = (*controls, host.sequence.wrapping_add(1));
    }

    fn render(&mut self, call: Call<'_>, out: &mut Stereo) -> Result<u64, Failure> {
        let host = &mut self.sandbox.store.data_mut().own;
        (host.start_frame, host.transport, host.wake_frame) =
            (call.start_frame, *call.transport, 0);
        if self.listens {
            host.input = *call.input;
        }
        while !self.takes_events && host.events.receive().is_some() {}

        self.block().fill(0);
        self.sandbox
            .enter(|store| self.process.call(store, (QUANTUM as u32, call.start_frame as f64)))?;
        *out = separate(&bytemuck::pod_read_unaligned(self.block()));
        let host = self.sandbox.own();
        host.recording.end_block();
        Ok(host.wake_frame)
    }

    fn listens(&self) -> bool {
        self.listens
    }

    fn report(&mut self) -> &mut Report {
        &mut self.sandbox.own().report
    }
}
