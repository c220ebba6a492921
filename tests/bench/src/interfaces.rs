//! One way to play the rack through the CLAP, the VST3 and the library.

use std::time::Instant;

use anyhow::{Context, Result};
use clack_host::events::event_types::{MidiEvent, ParamValueEvent};
use clack_host::prelude::{ClapId, Pckn};
use consort_hosts::{ClapHost, bundled, state_of};
use consort_rack::core::notes::Message;
use consort_rack::core::{Pace, WorkerThread};
use consort_rack::{Loader, Options, Patch, Rack};
use vst3_host::{AudioBuffers, Vst3Host};

#[derive(Clone, Copy, Debug)]
pub enum Interface {
    Clap,
    Vst3,
    Library,
}

pub const INTERFACES: [Interface; 3] = [Interface::Clap, Interface::Vst3, Interface::Library];

/// A parameter's new position, from a frame of the block on.
#[derive(Clone, Copy)]
pub struct Move {
    pub offset: usize,
    pub index: usize,
    pub position: f32,
}

enum Kept {
    Clap(Box<ClapHost>, Vec<Option<ClapId>>),
    Vst3(Box<vst3_host::Plugin>, Vec<u32>),
    Library(Box<(Rack, Loader, Patch)>),
}

/// One that has been started live.
pub struct Instance {
    kept: Kept,
    buffers: AudioBuffers,
}

impl Interface {
    pub fn start(self, patch: &Patch, rate: u32, block: usize) -> Result<Instance> {
        let kept = match self {
            Self::Clap => {
                let mut host = ClapHost::bundled()?;
                host.load(&state_of(&patch.to_string()))?;
                host.start(rate, block)?;
                Kept::Clap(Box::new(host), vec![None; patch.values().len()])
            }
            Self::Vst3 => {
                let mut host =
                    Vst3Host::builder().sample_rate(rate.into()).block_size(block).build()?;
                let mut plugin = host.load_plugin(bundled("Consort.vst3"))?;
                plugin.load_state(&state_of(&patch.to_string())[8..])?;
                plugin.start_processing()?;
                Kept::Vst3(Box::new(plugin), Vec::new())
            }
            Self::Library => {
                patch.load_files(std::time::Duration::MAX);
                let options = Options::new(rate as f32, Pace::live(block, rate as f32));
                let mut rack = Rack::new(patch, options, WorkerThread::default());
                let loader = rack.loader();
                Kept::Library(Box::new((rack, loader, patch.clone())))
            }
        };
        Ok(Instance { kept, buffers: AudioBuffers::new(0, 2, block, rate.into()) })
    }
}

impl Instance {
    pub fn save(&mut self) -> Result<Vec<u8>> {
        match &mut self.kept {
            Kept::Clap(host, _) => host.save(),
            Kept::Vst3(plugin, _) => Ok(plugin.save_state()?),
            Kept::Library(own) => Ok(own.2.to_string().into()),
        }
    }

    /// Takes up what [`save`](Self::save) has given.
    pub fn restore(&mut self, state: &[u8]) -> Result<()> {
        match &mut self.kept {
            Kept::Clap(host, _) => host.load(state)?,
            Kept::Vst3(plugin, _) => plugin.load_state(state)?,
            Kept::Library(own) => {
                own.2 = Patch::parse(own.2.catalog().clone(), str::from_utf8(state)?)?.patch;
                own.1.load(&own.2);
            }
        }
        Ok(())
    }

    /// Plays a block that begins with some MIDI, and returns its nanoseconds. Those leave out the queueing
    /// of its events, which is the host's work.
    pub fn play(&mut self, midi: &[[u8; 3]], moves: &[Move]) -> Result<f64> {
        let started;
        match (&mut self.kept, &mut self.buffers.outputs[..]) {
            (Kept::Clap(host, ids), [left, right]) => {
                midi.iter().for_each(|bytes| host.events.push(&MidiEvent::new(0, 0, *bytes)));
                for &Move { offset, index, position } in moves {
                    let id = ids[index].map_or_else(|| host.param_id(index), Ok)?;
                    ids[index] = Some(id);
                    host.events.push(&ParamValueEvent::new(
                        offset as u32,
                        id,
                        Pckn::match_all(),
                        position.into(),
                    ));
                }
                host.window().serve();
                started = Instant::now();
                host.process([left, right])?;
            }
            (Kept::Vst3(plugin, ids), _) => {
                if ids.is_empty() && !moves.is_empty() {
                    *ids = plugin.get_parameters()?.iter().map(|param| param.id).collect();
                }
                for bytes in midi {
                    plugin.send_midi_event(
                        vst3_host::MidiEvent::from_midi_bytes(bytes).context("no MIDI")?,
                    )?;
                }
                for &Move { offset, index, position } in moves {
                    plugin.set_parameter_at(ids[index], position.into(), offset as i32)?;
                }
                started = Instant::now();
                plugin.process_audio(&mut self.buffers)?;
            }
            (Kept::Library(own), [left, right]) => {
                let (rack, _, patch) = &mut **own;
                started = Instant::now();
                let (mut notes, mut done) =
                    (midi.iter().filter_map(|bytes| Some((0, Message::from_midi(bytes)?))), 0);
                for change in moves {
                    if change.offset > done {
                        rack.process(
                            [&mut left[done..change.offset], &mut right[done..change.offset]],
                            &mut notes,
                        );
                        done = change.offset;
                    }
                    rack.set(
                        change.index,
                        patch.catalog().params()[change.index].value_at(change.position),
                    );
                }
                rack.process([&mut left[done..], &mut right[done..]], notes);
            }
            _ => unreachable!("the buffers are stereo"),
        }
        Ok(started.elapsed().as_nanos() as f64)
    }
}

/// Keys that are struck every two seconds, while some parameters move every 16 frames.
#[derive(Clone, Copy)]
pub struct Load<'a> {
    pub rate: u32,
    pub block: usize,
    pub keys: &'a [u8],
    pub automated: &'a [usize],
}

impl Load<'_> {
    pub const USUAL: Self =
        Self { rate: 48_000, block: 128, keys: &[36, 43, 48, 55, 60, 64, 67, 72], automated: &[] };

    /// The mean block and the 99.9th percentile one, in percent of their deadline: the best of three rounds
    /// of two strokes.
    pub fn cost(&self, interface: Interface, patch: &Patch) -> Result<[f64; 2]> {
        let mut instance = interface.start(patch, self.rate, self.block)?;
        let (period, mut best) = (2 * self.rate as usize / self.block, [f64::MAX; 2]);
        let [down, up] = [0x90, 0x80]
            .map(|status| self.keys.iter().map(|&key| [status, key, 100]).collect::<Vec<_>>());
        for _ in 0..3 {
            let play = |number: usize| {
                let moves = (0..self.block).step_by(16).flat_map(|offset| {
                    let position = 0.5 + 0.1 * ((number * self.block + offset) as f32 * 1e-4).sin();
                    self.automated.iter().map(move |&index| Move { offset, index, position })
                });
                let midi = [(0, &down), (period * 3 / 4, &up)]
                    .into_iter()
                    .find(|(at, _)| *at == number % period);
                instance.play(midi.map_or(&[], |(_, midi)| midi), &moves.collect::<Vec<_>>())
            };
            let mut times = (0..2 * period).map(play).collect::<Result<Vec<_>>>()?;
            times.sort_by(f64::total_cmp);
            let mean = times.iter().sum::<f64>() / times.len() as f64;
            best = [best[0].min(mean), best[1].min(times[times.len() * 999 / 1000])];
        }
        Ok(best.map(|ns| ns * 1e-7 * f64::from(self.rate) / self.block as f64))
    }
}
