//! Consort as a CLAP and VST3 plugin: the rack, wrapped in nice-plug.

mod changes;
mod clap_export;
mod editor;
mod events;
mod host_param;
mod outbox;
mod params;
mod state;
#[cfg(test)]
mod tests;
mod transport;
mod vst3;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use consort_rack::core::dsp::SimdLevel;
use consort_rack::core::{Pace, WorkerThread};
use consort_rack::{Options, Rack};
use nice_plug::prelude::*;
use nice_plug_egui::RepaintNotifier;

use crate::editor::Opener;
use crate::params::HostParams;
use crate::transport::TransportWatcher;

#[derive(Default)]
struct Consort {
    params: Arc<HostParams>,
    running: Option<Running>,
    repaint: RepaintNotifier,
}

struct Running {
    rack: Rack,
    /// What it was built for.
    timing: (f32, Pace),
    watcher: TransportWatcher,
}

impl Plugin for Consort {
    const NAME: &'static str = "Consort";
    const VENDOR: &'static str = "Consort";
    const URL: &'static str = "";
    const EMAIL: &'static str = "";
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");

    // More output buses crash or silence VST3 hosts.
    const AUDIO_IO_LAYOUTS: &'static [AudioIOLayout] = &[AudioIOLayout {
        main_output_channels: NonZeroU32::new(2),
        aux_input_ports: &[new_nonzero_u32(2)],
        names: PortNames { aux_inputs: &["Sidechain"], ..PortNames::const_default() },
        ..AudioIOLayout::const_default()
    }];
    const MIDI_INPUT: MidiConfig = MidiConfig::MidiCCs;
    const SAMPLE_ACCURATE_AUTOMATION: bool = true;
    // nice-plug allocates on the audio thread past this.
    const INPUT_EVENT_CAPACITY: usize = 32_768;

    type Editor = Opener;
    type SysExMessage = events::SystemMessage;
    // nice-plug's executor outlives instances, so the rack has a worker of its own.
    type BackgroundTask = ();

    fn params(&self) -> Arc<dyn Params> {
        self.params.clone()
    }

    fn editor(&mut self, _: AsyncExecutor<Self>) -> Option<Opener> {
        Some(Opener::new(self.params.clone(), self.repaint.clone()))
    }

    fn filter_state(state: &mut PluginState) {
        state::hold_back_positions(state);
    }

    fn activate(
        &mut self,
        _layout: &AudioIOLayout,
        config: &BufferConfig,
        _context: &mut impl ActivateContext<Self>,
    ) -> bool {
        let rate = config.sample_rate;
        if !(1e3..=1e6).contains(&rate) {
            log::error!("can't run at a sample rate of {rate} Hz");
            return false;
        }
        let pace = match config.process_mode {
            ProcessMode::Offline => Pace::Offline,
            _ => Pace::live(config.max_buffer_size as usize, rate),
        };
        let rack = match self.running.take() {
            Some(running) if running.timing == (rate, pace) => running.rack,
            older => {
                let options = Options::new(rate, pace).with_simd(simd_level());
                let mut rack = self
                    .params
                    .build_rack(|patch| Rack::new(patch, options, WorkerThread::default()));
                older.inspect(|older| rack.succeed(&older.rack));
                // An editor that is open has to begin watching this one.
                self.repaint.request_repaint();
                rack
            }
        };
        let watcher = TransportWatcher::new(config.max_buffer_size);
        self.running = Some(Running { rack, timing: (rate, pace), watcher });
        true
    }

    fn reset(&mut self) {
        if let Some(Running { rack, watcher, .. }) = &mut self.running {
            contain(|| {
                self.params.hand_over(rack);
                rack.reset();
                watcher.reset();
            });
        }
    }

    fn process(
        &mut self,
        buffer: &mut Buffer,
        aux: &mut AuxiliaryBuffers,
        context: &mut impl ProcessContext<Self>,
    ) -> ProcessStatus {
        let tail = match (&mut self.running, buffer.as_slice()) {
            (Some(Running { rack, watcher, .. }), [left, right]) => contain(|| {
                self.params.hand_over(rack);
                let (api, news) = (context.plugin_api(), watcher.news(context.transport(), rack));
                let events =
                    std::iter::from_fn(|| context.next_event()).filter(events::is_no_echo(api));
                let input = match aux.inputs.first().map(Buffer::as_slice_immutable) {
                    Some([one, other]) if [one.len(), other.len()] == [left.len(); 2] => {
                        Some([&**one, &**other])
                    }
                    _ => None,
                };
                rack.process_with(
                    input,
                    &mut [left, right],
                    news.chain(events.filter_map(|event| events::translate(event, api))),
                );
                self.params.follow(rack);
                if rack.has_news() {
                    self.repaint.request_repaint();
                }
                rack.tail_frames()
            }),
            _ => None,
        };
        if tail.is_none() {
            buffer.as_slice().iter_mut().for_each(|channel| channel.fill(0.0));
            self.reset();
        }
        // `Normal` would let the host suspend us, and the editor's keyboard could not wake us.
        ProcessStatus::Tail(tail.unwrap_or(0))
    }

    fn setup_logger() -> Option<bool> {
        let _ = env_logger::Builder::from_env(
            env_logger::Env::new().filter_or("CONSORT_LOG", "error,consort=warn"),
        )
        .try_init();
        // The usual hooks print and take a backtrace on the audio thread. A processor's panic is
        // logged by the worker instead. The hook belongs to this library, not to the host.
        std::panic::set_hook(Box::new(|_| {}));
        Some(false)
    }
}

/// A panic that reached the host would abort it. Processors' panics never come this far.
fn contain<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// `CONSORT_SIMD` chooses a level for checks and benchmarks.
fn simd_level() -> SimdLevel {
    let chosen = std::env::var("CONSORT_SIMD").ok().map(|name| name.parse::<SimdLevel>());
    chosen
        .and_then(|level| level.inspect_err(|why| log::warn!("{why}")).ok())
        .unwrap_or_else(SimdLevel::best)
}

impl ClapPlugin for Consort {
    const CLAP_ID: &'static str = "consort.consort";
    const CLAP_DESCRIPTION: Option<&'static str> = Some("A rack of four instruments");
    const CLAP_MANUAL_URL: Option<&'static str> = None;
    const CLAP_SUPPORT_URL: Option<&'static str> = None;
    const CLAP_FEATURES: &'static [ClapFeature] =
        &[ClapFeature::Instrument, ClapFeature::Synthesizer, ClapFeature::Stereo];
}

impl Vst3Plugin for Consort {
    const VST3_CLASS_ID: [u8; 16] = *b"ConsortRackHost1";
    const VST3_SUBCATEGORIES: &'static [Vst3SubCategory] =
        &[Vst3SubCategory::Instrument, Vst3SubCategory::Synth, Vst3SubCategory::Stereo];
}
