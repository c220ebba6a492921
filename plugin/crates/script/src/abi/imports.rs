//! The functions that a module may import. None allocates once it plays, unless it fails.

use std::borrow::Cow;

use consort_core::notes::Record;
use consort_core::params::Curve;
use consort_core::script::{ABI_VERSION, Controls, KNOBS, interleave};
use wasmtime::{Extern, Result, bail, ensure, format_err};

use super::Host;
use crate::interface::{Knob, Shape, plain};
use crate::player::{LINE_BYTES, NEVER};
use crate::sandbox::{Inmate, bytes_at};

pub const MODULE: &str = "consort";
/// Any more of a text is left out.
pub const MAX_TEXT_BYTES: usize = 16 << 10;
pub const MAX_MESSAGE_CHARS: usize = 1000;
/// By their numbers.
const SHAPES: [Shape; 6] = [
    Shape::Curved(Curve::Linear),
    Shape::Curved(Curve::Exponential),
    Shape::Curved(Curve::Cubic),
    Shape::Whole,
    Shape::Switch,
    Shape::Choice,
];

pub(super) type Caller<'a> = wasmtime::Caller<'a, Inmate<Host>>;
pub(super) type Linker = wasmtime::Linker<Inmate<Host>>;

/// A module may call imports from its start function, before anything has been handed its memory.
#[inline]
pub(super) fn parts<'a>(caller: &'a mut Caller<'_>) -> Result<(&'a mut [u8], &'a mut Host)> {
    if caller.data().own.memory.is_none() {
        caller.data_mut().own.memory = caller.get_export("memory").and_then(Extern::into_memory);
    }
    let memory =
        caller.data().own.memory.ok_or_else(|| format_err!("it doesn't export `memory`"))?;
    let (bytes, inmate) = memory.data_and_store_mut(caller);
    Ok((bytes, &mut inmate.own))
}

#[inline]
fn write(memory: &mut [u8], address: u32, value: &impl bytemuck::Pod) -> Result<()> {
    let bytes = bytemuck::bytes_of(value);
    bytes_at(memory, address, bytes.len()).map(|place| place.copy_from_slice(bytes))
}

fn text(memory: &mut [u8], address: u32, len: u32) -> Result<String> {
    let bytes = bytes_at(memory, address, (len as usize).min(MAX_TEXT_BYTES))?;
    Ok(Cow::into_owned(String::from_utf8_lossy(bytes)))
}

fn declaring<'a>(caller: &'a mut Caller<'_>) -> Result<(&'a mut [u8], &'a mut Host)> {
    ensure!(!caller.data().has_started(), "it declared a knob or a meter outside `init`");
    parts(caller)
}

impl Host {
    pub(super) fn log(&mut self, bytes: impl Iterator<Item = u8>) {
        let report = &mut self.report;
        if report.lines.len() == report.lines.capacity() {
            report.lost_lines += 1;
        } else {
            let mut line = [0; LINE_BYTES];
            line.iter_mut().zip(bytes).for_each(|(place, byte)| *place = byte);
            report.lines.push(line);
        }
    }
}

pub(super) fn define(linker: &mut Linker) -> Result<()> {
    define_declarations(linker)?;
    define_news(linker)?;
    define_audio(linker)?;
    define_reports(linker)
}

fn define_declarations(linker: &mut Linker) -> Result<()> {
    linker.func_wrap(MODULE, "require", |version: u32| {
        ensure!(version <= ABI_VERSION, "it needs version {version} of the script ABI, and this Consort has {ABI_VERSION}; update Consort");
        Ok(())
    })?;
    linker.func_wrap(
        MODULE,
        "knob",
        |mut caller: Caller<'_>,
         name,
         name_len,
         unit,
         unit_len,
         min: f32,
         max: f32,
         default: f32,
         shape: u32| {
            let (memory, host) = declaring(&mut caller)?;
            let (name, unit) = (&text(memory, name, name_len)?, &text(memory, unit, unit_len)?);
            let Some(&shape) = SHAPES.get(shape as usize) else {
                bail!("there is no shape {shape} for a knob")
            };
            let index =
                host.interface.add_knob(Knob { name, unit, bounds: (min, max), default, shape })?;
            host.controls = Controls::at_defaults(&host.interface.knobs);
            Ok(index as u32)
        },
    )?;
    linker.func_wrap(
        MODULE,
        "knob_describe",
        |mut caller: Caller<'_>, index: u32, key, key_len, help, help_len| {
            let (memory, host) = declaring(&mut caller)?;
            host.interface.describe_knob(
                index as usize,
                &text(memory, key, key_len)?,
                &text(memory, help, help_len)?,
            )
        },
    )?;
    linker.func_wrap(
        MODULE,
        "meter",
        |mut caller: Caller<'_>, name, name_len, min: f32, max: f32| {
            let (memory, host) = declaring(&mut caller)?;
            Ok(host.interface.add_meter(&text(memory, name, name_len)?, (min, max))? as u32)
        },
    )?;
    Ok(())
}

fn define_news(linker: &mut Linker) -> Result<()> {
    linker.func_wrap(MODULE, "event_count", |caller: Caller<'_>| {
        caller.data().own.events.waiting() as u32
    })?;
    linker.func_wrap(MODULE, "event_receive", |mut caller: Caller<'_>, address: u32| {
        let Some(event) = caller.data_mut().own.events.receive() else { return Ok(0_u32) };
        write(parts(&mut caller)?.0, address, &Record::from(event)).map(|()| 1)
    })?;
    linker.func_wrap(MODULE, "knobs_sequence", |caller: Caller<'_>| caller.data().own.sequence)?;
    linker.func_wrap(MODULE, "knobs_latest", |mut caller: Caller<'_>, address: u32| {
        let (memory, host) = parts(&mut caller)?;
        write(memory, address, &host.controls)
    })?;
    linker.func_wrap(MODULE, "tempo", |caller: Caller<'_>| caller.data().own.transport.bpm())?;
    linker.func_wrap(MODULE, "beat_at", |caller: Caller<'_>, frame: f64| {
        caller.data().own.transport.beat_at(frame as u64)
    })?;
    Ok(())
}

fn define_audio(linker: &mut Linker) -> Result<()> {
    linker.func_wrap(MODULE, "input", |mut caller: Caller<'_>, address: u32| {
        let (memory, host) = parts(&mut caller)?;
        write(memory, address, &interleave(&host.input))
    })?;
    linker.func_wrap(MODULE, "audio_frames", |caller: Caller<'_>| {
        caller.data().own.recording.frames as f64
    })?;
    let room = |frames: u32| (frames as usize).saturating_mul(size_of::<[f32; 2]>());
    linker.func_wrap(
        MODULE,
        "blob_read",
        move |mut caller: Caller<'_>, address: u32, first: f64, frames: u32| {
            let (memory, host) = parts(&mut caller)?;
            bytes_at(memory, address, room(frames))
                .map(|out| host.recording.read_blob(first as i64, out))
        },
    )?;
    linker.func_wrap(
        MODULE,
        "stream_read",
        move |mut caller: Caller<'_>, address: u32, first: f64, frames: u32| {
            let (memory, host) = parts(&mut caller)?;
            let has_come = host
                .recording
                .read_stream(first as i64, bytes_at(memory, address, room(frames))?)?;
            Ok(u32::from(has_come))
        },
    )?;
    Ok(())
}

fn define_reports(linker: &mut Linker) -> Result<()> {
    linker.func_wrap(MODULE, "meter_set", |mut caller: Caller<'_>, index: u32, value: f32| {
        let gauges = &mut caller.data_mut().own.report.meters.gauges[..KNOBS];
        if let Some(gauge) = gauges.get_mut(index as usize) {
            *gauge = if value.is_finite() { value } else { 0.0 };
        }
    })?;
    linker.func_wrap(MODULE, "voices", |mut caller: Caller<'_>, count: i32| {
        caller.data_mut().own.report.meters.voices = count.clamp(0, 9999) as usize;
    })?;
    linker.func_wrap(MODULE, "sleep_until", |mut caller: Caller<'_>, until_frame: f64| {
        caller.data_mut().own.wake_frame =
            if until_frame.is_nan() { NEVER } else { until_frame as u64 };
    })?;
    linker.func_wrap(MODULE, "log_line", |mut caller: Caller<'_>, address: u32, len: u32| {
        let (memory, host) = parts(&mut caller)?;
        bytes_at(memory, address, len as usize).map(|line| host.log(line.iter().copied()))
    })?;
    linker.func_wrap(
        MODULE,
        "fail",
        |mut caller: Caller<'_>, address: u32, len: u32| -> Result<()> {
            bail!("{}", plain(&text(parts(&mut caller)?.0, address, len)?, MAX_MESSAGE_CHARS))
        },
    )?;
    Ok(())
}
