//! A small CLAP host on clack.

use std::cell::LazyCell;
use std::collections::VecDeque;
use std::ffi::CString;
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Context, Result};
use clack_extensions::latency::PluginLatency;
use clack_extensions::params::{ParamInfoBuffer, PluginParams};
use clack_extensions::render::{PluginRender, RenderMode};
use clack_extensions::state::PluginState;
use clack_extensions::tail::{PluginTail, TailLength};
use clack_host::events::event_types::{
    MidiEvent, MidiSysExEvent, ParamValueEvent, TransportEvent, TransportFlags,
};
use clack_host::events::{EventFlags, EventHeader};
use clack_host::extensions::{Extension, PluginExtensionSide};
use clack_host::prelude::*;
use clack_host::process::StartedPluginAudioProcessor;
use clack_host::utils::{BeatTime, SecondsTime};
use consort_rack::core::Transport;
use consort_rack::core::notes::{Event, Message};
use consort_rack::{Catalog, Cue, Failed, Performer};

use crate::clap_window::{ClapWindow, Daw, MainThread, Requests};

/// What a DAW project would hold for this patch text.
pub fn state_of(patch: &str) -> Vec<u8> {
    let json = serde_json::json!({ "params": {}, "fields": { "patch": patch } }).to_string();
    [&(json.len() as u64).to_le_bytes(), json.as_bytes()].concat()
}

/// The part of an instance that its audio thread uses.
pub type ClapProcessor = StartedPluginAudioProcessor<Daw>;

/// One instance of a plugin, used from one thread.
pub struct ClapHost {
    /// While it is started. It can be lent to another thread, and has to come back.
    pub processor: Option<ClapProcessor>,
    instance: PluginInstance<Daw>,
    ports: AudioPorts,
    sidechain: Sidechain,
    /// Events for the next block, in order.
    pub events: EventBuffer,
    /// What the plugin has sent: gestures and values from its editor.
    pub heard: EventBuffer,
    automation: VecDeque<(u64, ClapId, f64)>,
    catalog: LazyCell<Arc<Catalog>>,
    /// The bytes that the next block's events point to.
    system_exclusive: Vec<Vec<u8>>,
    frame: u64,
    /// The song, and how it stood when this block began.
    transport: [Transport; 2],
    latency: usize,
}

struct Sidechain {
    ports: AudioPorts,
    samples: [Vec<f32>; 2],
}

impl Sidechain {
    fn new(max_block: usize) -> Self {
        Self {
            ports: AudioPorts::with_capacity(2, 1),
            samples: [0; 2].map(|_| vec![0.0; max_block]),
        }
    }

    fn buffers(&mut self, frames: usize) -> InputAudioBuffers<'_> {
        let channels =
            self.samples.each_mut().map(|side| InputChannel::variable(&mut side[..frames]));
        let channels = AudioPortBufferType::f32_input_only(channels);
        self.ports.with_input_buffers([AudioPortBuffer { latency: 0, channels }])
    }
}

impl ClapHost {
    /// An instance of the bundled Consort.clap.
    pub fn bundled() -> Result<Self> {
        // SAFETY: the library is our own plugin.
        Self::new(&unsafe { PluginEntry::load(crate::bundled("Consort.clap")) }?)
    }

    /// An instance of the first plugin of an entry.
    pub fn new(entry: &PluginEntry) -> Result<Self> {
        let factory = entry.get_plugin_factory().context("no plugin factory")?;
        let id =
            factory.plugin_descriptors().find_map(|plugin| plugin.id()).context("no plugin")?;
        let host = HostInfo::new("Consort's test host", "Consort", "", "1")?;
        Ok(Self {
            processor: None,
            instance: PluginInstance::new(
                |()| Requests::default(),
                |_| MainThread,
                entry,
                id,
                &host,
            )?,
            ports: AudioPorts::with_capacity(2, 1),
            sidechain: Sidechain::new(0),
            events: EventBuffer::with_capacity(4096),
            heard: EventBuffer::new(),
            automation: VecDeque::new(),
            catalog: LazyCell::new(consort_script::catalog),
            system_exclusive: Vec::new(),
            frame: 0,
            transport: [Transport::new(1.0); 2],
            latency: 0,
        })
    }

    fn extension<E: Extension<ExtensionSide = PluginExtensionSide>>(&self) -> Result<E> {
        self.instance
            .plugin_shared_handle()
            .get_extension()
            .context("the plugin lacks an extension")
    }

    /// Tells the plugin that it is being bounced.
    pub fn set_offline(&mut self) -> Result<()> {
        Ok(self
            .extension::<PluginRender>()?
            .set(&self.instance.plugin_handle(), RenderMode::Offline)?)
    }

    /// Activates the plugin, anew if need be, and starts its processing.
    pub fn start(&mut self, sample_rate: u32, max_block: usize) -> Result<()> {
        self.stop();
        let config = PluginAudioConfiguration {
            sample_rate: sample_rate.into(),
            min_frames_count: 1,
            max_frames_count: max_block as u32,
        };
        self.sidechain = Sidechain::new(max_block);
        let stopped = self.instance.activate(|_, _| (), config)?;
        let latency =
            self.extension::<PluginLatency>().map(|e| e.get(&self.instance.plugin_handle()));
        (self.latency, self.frame) = (latency.unwrap_or(0) as usize, 0);
        self.transport = [Transport::new(sample_rate as f32); 2];
        self.processor = Some(stopped.start_processing().ok().context("it wouldn't start")?);
        Ok(())
    }

    fn stop(&mut self) {
        if let Some(processor) = self.processor.take() {
            self.instance.deactivate(processor.stop_processing());
        }
    }

    fn processor(&mut self) -> &mut ClapProcessor {
        self.processor.as_mut().expect("the plugin has been started")
    }

    /// Stops its processing and starts that again, as some hosts do round every block.
    pub fn pause(&mut self) {
        self.processor =
            self.processor.take().and_then(|own| own.stop_processing().start_processing().ok());
    }

    /// Whether it has asked to be activated anew.
    pub fn wants_restart(&self) -> bool {
        self.instance.access_shared_handler(|requests| requests.restart.load(Ordering::SeqCst))
    }

    /// Resets the plugin.
    pub fn reset(&mut self) {
        self.frame = 0;
        self.move_song(Message::Reset);
        self.processor().reset();
    }

    /// Changes the tempo or the position before the next block.
    pub fn move_song(&mut self, message: Message) {
        self.transport[0].apply(&Event { frame: self.frame, message });
        self.transport[1] = self.transport[0];
    }

    fn describe(&self, transport: &Transport, offset: usize) -> TransportEvent {
        let (no_beats, no_seconds) = (BeatTime::from_int(0), SecondsTime::from_int(0));
        TransportEvent {
            header: EventHeader::new_core(offset as u32, EventFlags::empty()),
            flags: TransportFlags::IS_PLAYING
                | TransportFlags::HAS_TEMPO
                | TransportFlags::HAS_BEATS_TIMELINE,
            song_pos_beats: BeatTime::from_float(transport.beat_at(self.frame + offset as u64)),
            song_pos_seconds: no_seconds,
            tempo: transport.bpm(),
            tempo_inc: 0.0,
            loop_start_beats: no_beats,
            loop_end_beats: no_beats,
            loop_start_seconds: no_seconds,
            loop_end_seconds: no_seconds,
            bar_start: no_beats,
            bar_number: 0,
            time_signature_numerator: 4,
            time_signature_denominator: 4,
        }
    }

    /// Saves the plugin's state.
    pub fn save(&mut self) -> Result<Vec<u8>> {
        let mut state = Vec::new();
        self.extension::<PluginState>()?.save(&self.instance.plugin_handle(), &mut state)?;
        Ok(state)
    }

    /// Restores a state.
    pub fn load(&mut self, mut state: &[u8]) -> Result<()> {
        Ok(self.extension::<PluginState>()?.load(&self.instance.plugin_handle(), &mut state)?)
    }

    /// The tail that the plugin reports, in frames.
    pub fn tail(&mut self) -> Result<TailLength> {
        Ok(self.extension::<PluginTail>()?.get(&self.processor().plugin_handle()))
    }

    /// The id of the parameter with this index.
    pub fn param_id(&mut self, index: usize) -> Result<ClapId> {
        let (params, plugin) = (self.extension::<PluginParams>()?, self.instance.plugin_handle());
        let mut buffer = ParamInfoBuffer::new();
        Ok(params.get_info(&plugin, index as u32, &mut buffer).context("no such parameter")?.id)
    }

    /// What the plugin shows for the value that the parameter with this key has.
    pub fn shown(&mut self, key: &str) -> Result<String> {
        let id = self.param_id(self.catalog.index_of(key).context("no such key")?)?;
        let (params, plugin) = (self.extension::<PluginParams>()?, self.instance.plugin_handle());
        let (value, mut text) =
            (params.get_value(&plugin, id).context("it has no value")?, [0; 256]);
        Ok(String::from_utf8(params.value_to_text(&plugin, id, value, &mut text)?.to_vec())?)
    }

    /// Takes what the plugin has to send while no audio runs.
    pub fn flush(&mut self) -> Result<()> {
        let params = self.extension::<PluginParams>()?;
        let processor = self.processor.as_mut().context("it hasn't been started")?;
        params.flush_active(
            &mut processor.plugin_handle(),
            &InputEvents::empty(),
            &mut self.heard.as_output(),
        );
        Ok(())
    }

    /// The plugin's editor.
    pub fn window(&mut self) -> ClapWindow<'_> {
        ClapWindow(&mut self.instance)
    }

    /// Has another thread render blocks, with no events and no sidechain, for as long as `work` takes. `pause`
    /// comes between them. Returns the left channel.
    pub fn play_during(
        &mut self,
        block: usize,
        pause: Duration,
        work: impl FnOnce(ClapWindow<'_>),
    ) -> Vec<f32> {
        let Self { processor, instance, ports, .. } = self;
        let processor = processor.as_mut().expect("the plugin has been started");
        let (is_working, has_ended) = mpsc::channel::<()>();
        let play = move || {
            // Room for minutes, so that the heap doesn't grow while `work` runs.
            let (mut played, mut out) =
                (Vec::with_capacity(1 << 24), [vec![0.0; block], vec![0.0; block]]);
            while has_ended.recv_timeout(pause) == Err(mpsc::RecvTimeoutError::Timeout) {
                let channels =
                    AudioPortBufferType::f32_output_only(out.each_mut().map(Vec::as_mut_slice));
                let mut outputs =
                    ports.with_output_buffers([AudioPortBuffer { latency: 0, channels }]);
                let (inputs, events) = (InputAudioBuffers::empty(), InputEvents::empty());
                processor
                    .process(&inputs, &mut outputs, &events, &mut OutputEvents::void(), None, None)
                    .expect("it plays");
                played.extend(&out[0]);
            }
            played
        };
        std::thread::scope(|scope| {
            let (player, is_working) = (scope.spawn(play), is_working);
            work(ClapWindow(instance));
            drop(is_working);
            player.join().expect("the audio thread ends")
        })
    }

    /// Has the parameter with this key take a typed value on a frame. Call it in order of frames.
    pub fn automate(&mut self, frame: u64, key: &str, text: &str) -> Result<()> {
        let index = self.catalog.index_of(key).context("no such key")?;
        let id = self.param_id(index)?;
        let (params, plugin) = (self.extension::<PluginParams>()?, self.instance.plugin_handle());
        let value =
            params.text_to_value(&plugin, id, &CString::new(text)?).context("no such value")?;
        self.automation.push_back((frame, id, value));
        Ok(())
    }

    /// Renders one block with [`events`](Self::events), and clears those.
    pub fn process(&mut self, [left, right]: [&mut [f32]; 2]) -> Result<(), PluginInstanceError> {
        let transport = self.describe(&self.transport[1], 0);
        self.transport[1] = self.transport[0];
        let inputs = self.sidechain.buffers(left.len());
        self.frame += left.len() as u64;
        let channels = AudioPortBufferType::f32_output_only([left, right]);
        let mut outputs =
            self.ports.with_output_buffers([AudioPortBuffer { latency: 0, channels }]);
        let processor = self.processor.as_mut().expect("the plugin has been started");
        let events = self.events.as_input();
        processor.process(
            &inputs,
            &mut outputs,
            &events,
            &mut self.heard.as_output(),
            None,
            Some(&transport),
        )?;
        self.events.clear();
        self.system_exclusive.clear();
        Ok(())
    }

    fn queue_automation_before(&mut self, end: u64) {
        while let Some((frame, id, value)) =
            self.automation.pop_front_if(|(frame, ..)| *frame < end)
        {
            let offset = frame.saturating_sub(self.frame) as u32;
            self.events.push(&ParamValueEvent::new(offset, id, Pckn::match_all(), value));
        }
    }
}

impl Performer for ClapHost {
    fn latency(&self) -> usize {
        self.latency
    }

    fn perform_with(
        &mut self,
        input: Option<[&[f32]; 2]>,
        out: &mut [&mut [f32]],
        cues: &mut dyn Iterator<Item = (usize, Cue)>,
    ) -> Result<(), Failed> {
        for (offset, cue) in cues {
            self.queue_automation_before(self.frame + offset as u64 + 1);
            match cue {
                Cue::Midi(bytes) => self.events.push(&MidiEvent::new(offset as u32, 0, bytes)),
                Cue::SystemExclusive(bytes) => {
                    let bytes = bytes.to_vec();
                    // SAFETY: the bytes are kept until the block's events are cleared.
                    self.events.push(&unsafe { MidiSysExEvent::new(offset as u32, 0, &bytes) });
                    self.system_exclusive.push(bytes);
                }
                Cue::Tempo(bpm) => {
                    self.transport[0].apply(&Event {
                        frame: self.frame + offset as u64,
                        message: Message::Tempo(bpm),
                    });
                    self.events.push(&self.describe(&self.transport[0], offset));
                }
            }
        }
        self.queue_automation_before(self.frame + out[0].len() as u64);
        for (own, given) in self.sidechain.samples.iter_mut().zip(input.into_iter().flatten()) {
            own[..given.len()].copy_from_slice(given);
        }
        let [left, right] = out else { return Err("the plugin is stereo".into()) };
        Ok(self.process([left, right])?)
    }
}

impl Drop for ClapHost {
    fn drop(&mut self) {
        self.stop();
    }
}
