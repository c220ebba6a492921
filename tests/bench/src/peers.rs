//! Other people's instruments, set up for the Supersaw and Piano workloads.

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use consort_measure::key_hz;
use libloading::Library;

use crate::timing::{BLOCK, Contender, RATE, ROUNDS, Stereo};

const STK: &str = "/usr/share/faust/examples/physicalModeling/faust-stk";

fn source(name: &str) -> PathBuf {
    consort_hosts::root().join("tests/bench/peers").join(name)
}

fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("can't run {command:?}"))?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// Sums voices that each render a block.
fn chord<V: 'static>(name: &str, mut voices: Vec<V>, render: fn(&mut V, &mut Stereo)) -> Contender {
    let mut one = [[0.0; BLOCK]; 2];
    let render = move |out: &mut Stereo| {
        *out = [[0.0; BLOCK]; 2];
        for voice in &mut voices {
            render(voice, &mut one);
            let samples = out.as_flattened_mut().iter_mut().zip(one.as_flattened());
            samples.for_each(|(sum, sample)| *sum += sample);
        }
    };
    Contender { name: name.to_owned(), render: Box::new(render) }
}

struct FaustVoice {
    state: *mut c_void,
    render: unsafe extern "C" fn(*mut c_void, i32, *const *mut f32),
    free: unsafe extern "C" fn(*mut c_void),
    gate: unsafe extern "C" fn(*mut c_void, bool),
    /// The blocks since it was struck, and from one stroke to the next.
    blocks: [usize; 2],
}

impl Drop for FaustVoice {
    fn drop(&mut self) {
        // SAFETY: the state came from the same library, which is never unloaded.
        unsafe { (self.free)(self.state) }
    }
}

pub fn faust(keys: &[u8]) -> Result<Vec<Contender>> {
    faust_builds(&source("supersaw.dsp"), keys, 1.0, usize::MAX)
}

/// The STK piano among Faust's examples, less its reverb, struck once in so many blocks.
pub fn faust_piano(keys: &[u8], gain: f32, every: usize) -> Result<Vec<Contender>> {
    let folder = tempfile::tempdir()?;
    let (dry, wet) = (folder.path().join("piano.dsp"), format!("{STK}/piano.dsp"));
    std::fs::write(&dry, std::fs::read_to_string(wet)?.replace(" : instrReverb;", ";"))?;
    faust_builds(&dry, keys, gain, every)
}

/// Faust's C++, built for this CPU with fast math, in its scalar and in its vector mode.
fn faust_builds(dsp: &Path, keys: &[u8], gain: f32, every: usize) -> Result<Vec<Contender>> {
    let build = |(name, flags): (&str, &[&str])| {
        let folder = tempfile::tempdir()?;
        let (header, library) = (folder.path().join("voice.h"), folder.path().join("voice.so"));
        output_of(Command::new("faust").args(flags).arg(dsp).arg("-o").arg(header))?;
        let mut compile = Command::new("g++");
        compile.args(["-O3", "-march=native", "-ffast-math", "-shared", "-fPIC", "-I", STK, "-I"]);
        output_of(
            compile.arg(folder.path()).arg(source("faust_voice.cpp")).arg("-o").arg(&library),
        )?;

        // SAFETY: the library has just been built, and the types are those in faust_voice.cpp.
        let voices = unsafe {
            let library: &Library = Box::leak(Box::new(Library::new(&library)?));
            let start =
                library.get::<extern "C" fn(i32, f32, f32) -> *mut c_void>("voice_start")?;
            let (render, free) = (*library.get("voice_render")?, *library.get("voice_free")?);
            let gate = *library.get("voice_gate")?;
            let voice = |&key| {
                let state = start(RATE as i32, key_hz(key) as f32, gain);
                FaustVoice { state, render, free, gate, blocks: [0, every] }
            };
            keys.iter().map(voice).collect()
        };
        Ok(chord(name, voices, |voice: &mut FaustVoice, [left, right]| {
            let (channels, [since, every]) =
                ([left.as_mut_ptr(), right.as_mut_ptr()], voice.blocks);
            voice.blocks[0] = (since + 1) % every;
            // SAFETY: the state is alive, and each channel has room for a block.
            unsafe {
                (voice.gate)(voice.state, since + 1 < every);
                (voice.render)(voice.state, BLOCK as i32, channels.as_ptr());
            }
        }))
    };
    [("Faust", &[][..]), ("Faust, -vec", &["-vec"])].into_iter().map(build).collect()
}

pub fn fundsp(keys: &[u8]) -> Contender {
    use fundsp::prelude32::*;

    let voice = |&key: &u8| {
        let stacks = sumi::<U14, _, _>(move |index| {
            let place = (index % 7) as f32 / 3.0 - 1.0;
            let cents = place * if index < 7 { 22.0 } else { 13.0 };
            saw_hz(key_hz(key) as f32 * exp2(cents / 1200.0)) >> pan(place)
        });
        let channel = || {
            let cutoff = envelope(|t| 7200.0 + 6300.0 * exp(-3.0 * t) + 1000.0 * sin_hz(0.4, t));
            let stages = (multipass::<U2>() | dc(0.54) | pass())
                >> (lowpass() | pass() | dc(1.8))
                >> lowpass();
            (pass() | cutoff >> split::<U2>()) >> stages
        };
        let level = envelope(|t| 0.016 + 0.004 * exp(-4.0 * t)) >> split::<U2>();
        let mut voice: Box<dyn AudioUnit> = Box::new((stacks >> (channel() | channel())) * level);
        voice.set_sample_rate(RATE.into());
        (voice, BufferVec::new(2))
    };
    chord("fundsp", keys.iter().map(voice).collect(), |(voice, buffer), out| {
        for start in (0..BLOCK).step_by(MAX_BUFFER_SIZE) {
            voice.process(MAX_BUFFER_SIZE, &BufferRef::empty(), &mut buffer.buffer_mut());
            for (channel, out) in out.iter_mut().enumerate() {
                out[start..][..MAX_BUFFER_SIZE]
                    .copy_from_slice(buffer.buffer_ref().channel_f32(channel));
            }
        }
    })
}

/// Vital's nanoseconds a voice a frame.
pub fn vital(keys: &[u8]) -> Result<f64> {
    const SECONDS: u32 = 2;
    let python = std::env::var_os("CONSORT_PYTHON").context("run this with `cargo xtask bench`")?;
    let mut command = Command::new(python);
    command.arg(source("vital.py")).args([RATE, SECONDS].map(|number| number.to_string()));
    command.args(keys.iter().map(u8::to_string));
    let mut best = f64::MAX;
    for _ in 0..ROUNDS {
        best = best.min(output_of(&mut command)?.trim().parse()?);
    }
    Ok(1e9 * best / f64::from(SECONDS * RATE) / keys.len() as f64)
}
