//! One instance of a Faust module. Its state lies at fixed addresses, so each voice needs its own.

use std::ops::Range;

use consort_dsp::QUANTUM;
use consort_effects::Stereo;
use wasmtime::{Linker, Memory, Module, Result, TypedFunc};

use super::description::{self, Description};
use crate::Interface;
use crate::sandbox::{Inmate, bytes_at, export, instantiate, memory_of};

pub type Store = wasmtime::Store<Inmate<()>>;

/// The address of the state, which every function is given.
const STATE: u32 = 0;
const WASM_PAGE_BYTES: usize = 1 << 16;
/// Room for a quantum of doubles.
const BUFFER_BYTES: usize = 8 * QUANTUM;

pub struct Unit {
    pub memory: Memory,
    compute: TypedFunc<(u32, u32, u32, u32), ()>,
    clear: TypedFunc<u32, ()>,
    is_double: bool,
    inputs: usize,
    outputs: usize,
    /// The buffers' addresses lie here, the inputs' first.
    table: usize,
    buffers: usize,
}

impl Unit {
    pub fn new(
        store: &mut Store,
        linker: &Linker<Inmate<()>>,
        module: &Module,
        sample_rate: f32,
    ) -> Result<(Self, Description, Interface)> {
        let instance = instantiate(linker, store, module)?;
        let memory = memory_of(&mut *store, instance)?;
        let (description, interface) = description::read(memory.data(&*store))?;
        let Description { size, is_double, inputs, outputs, .. } = description;

        let table = (size as usize).next_multiple_of(16);
        let buffers = (table + 4 * (inputs + outputs)).next_multiple_of(16);
        let end = buffers + BUFFER_BYTES * (inputs + outputs);
        let lack = end.saturating_sub(memory.data_size(&*store));
        memory.grow(&mut *store, lack.div_ceil(WASM_PAGE_BYTES) as u64)?;
        let bytes = memory.data_mut(&mut *store);
        // The description is still there, and Faust leaves some state unset.
        let text_len = bytes.iter().position(|&byte| byte == 0).unwrap_or(0);
        bytes[..text_len].fill(0);
        for (channel, entry) in bytes[table..][..4 * (inputs + outputs)].chunks_mut(4).enumerate() {
            entry.copy_from_slice(&((buffers + channel * BUFFER_BYTES) as u32).to_le_bytes());
        }

        let init =
            export::<(u32, u32), ()>(&mut *store, instance, "init(dsp: i32, sample_rate: i32)")?;
        init.call(&mut *store, (STATE, sample_rate.round() as u32))?;
        let compute = export(
            &mut *store,
            instance,
            "compute(dsp: i32, count: i32, inputs: i32, outputs: i32)",
        )?;
        let clear = export(&mut *store, instance, "instanceClear(dsp: i32)")?;
        Ok((
            Self { memory, compute, clear, is_double, inputs, outputs, table, buffers },
            description,
            interface,
        ))
    }

    fn width(&self) -> usize {
        if self.is_double { 8 } else { 4 }
    }

    #[inline]
    fn encode(&self, value: f32, place: &mut [u8]) {
        match self.is_double {
            true => place.copy_from_slice(&f64::from(value).to_le_bytes()),
            false => place.copy_from_slice(&value.to_le_bytes()),
        }
    }

    #[inline]
    fn decode(&self, place: &[u8]) -> f32 {
        if self.is_double {
            bytemuck::pod_read_unaligned::<f64>(place) as f32
        } else {
            bytemuck::pod_read_unaligned(place)
        }
    }

    pub fn set(&self, store: &mut Store, address: u32, value: f32) -> Result<()> {
        bytes_at(self.memory.data_mut(store), address, self.width())
            .map(|place| self.encode(value, place))
    }

    pub fn get(&self, store: &mut Store, address: u32) -> Result<f32> {
        bytes_at(self.memory.data_mut(store), address, self.width()).map(|place| self.decode(place))
    }

    /// Empties its delay lines and filters, and leaves its sliders.
    pub fn clear(&self, store: &mut Store) -> Result<()> {
        self.clear.call(store, STATE)
    }

    /// Replaces these frames of `out`. One input hears the mean of left and right.
    pub fn compute(
        &self,
        store: &mut Store,
        frames: Range<usize>,
        input: &Stereo,
        out: &mut Stereo,
    ) -> Result<()> {
        let buffer = |channel: usize| self.buffers + channel * BUFFER_BYTES..;
        let memory = self.memory.data_mut(&mut *store);
        for side in 0..self.inputs.min(2) {
            for (frame, place) in
                frames.clone().zip(memory[buffer(side)].chunks_exact_mut(self.width()))
            {
                self.encode(
                    if self.inputs == 1 {
                        0.5 * (input[0][frame] + input[1][frame])
                    } else {
                        input[side][frame]
                    },
                    place,
                );
            }
        }
        let tables = [0, self.inputs].map(|first| (self.table + 4 * first) as u32);
        self.compute.call(&mut *store, (STATE, frames.len() as u32, tables[0], tables[1]))?;
        let memory = self.memory.data(&*store);
        for (side, out) in out.iter_mut().enumerate() {
            let samples =
                memory[buffer(self.inputs + side.min(self.outputs - 1))].chunks_exact(self.width());
            out[frames.clone()]
                .iter_mut()
                .zip(samples)
                .for_each(|(out, place)| *out = self.decode(place));
        }
        Ok(())
    }
}
