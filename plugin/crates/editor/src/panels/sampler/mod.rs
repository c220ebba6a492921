//! The sampler's page: its file, pictures of that, and the controls.

mod file;
mod key_map;
mod lists;
mod waveform;

use std::sync::Arc;

use consort_instruments::sampler::{SamplerKnobs, Sound, SoundFile, gauges};
use consort_rack::formats::bank::{Format, Region};
use egui::{Rect, Ui};

use crate::Divide;
use crate::desk::Desk;
use crate::widgets::{card, choice, control};

const CONTROLS_HEIGHT: f32 = 104.0;
const KEY_MAP_HEIGHT: f32 = 100.0;
const LISTS_WIDTH: f32 = 262.0;

/// What all parts of the page are drawn from.
struct View<'a> {
    prefix: &'a str,
    knobs: SamplerKnobs,
    /// Among the attachments.
    index: usize,
    file: &'a SoundFile,
    sound: Option<Arc<Sound>>,
}

#[derive(Default)]
pub struct Panel {
    /// The region that was last heard or clicked, and what it was chosen within.
    region: Option<usize>,
    within: (usize, usize),
    outline: waveform::Outline,
    tab: Option<lists::Tab>,
}

impl View<'_> {
    fn format(&self) -> Option<Format> {
        self.sound.as_ref().map(|sound| sound.bank.format)
    }

    /// The place of the chosen program.
    fn program(&self, sound: &Sound) -> usize {
        sound.bank.program(self.knobs.bank as u16, self.knobs.program as u8)
    }
}

impl Panel {
    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, mut rect: Rect, prefix: &str) {
        let index = desk.sound.patch().attachments_of(desk.layer).start;
        let attached = desk.sound.patch().attached(index).clone();
        let file = attached.get::<SoundFile>().expect("the sampler's attachment is a sound file");
        let knobs = desk.sound.knobs(desk.sound.index(prefix, "bank"));
        let view = View { prefix, knobs, index, file, sound: file.sound() };
        let region = view.sound.as_ref().and_then(|sound| self.follow(desk, &view, sound));

        let [lower, upper] = [0; 2].map(|_| rect.cut_bottom(CONTROLS_HEIGHT));
        let lists = rect.cut_right(LISTS_WIDTH);
        let map = rect.cut_bottom(KEY_MAP_HEIGHT);
        if let Some(picture) = file::show(ui, desk, rect, &view) {
            self.outline.show(ui, desk, picture, &view, region);
        }
        self.region = key_map::show(ui, desk, map, &view, self.region).or(self.region);
        lists::show(ui, desk, lists, &view, &mut self.tab);
        show_playback(ui, desk, upper, &view);
        show_shaping(ui, desk, lower, &view);
    }

    /// The region whose sample is shown.
    fn follow<'a>(
        &mut self,
        desk: &Desk,
        view: &View<'_>,
        sound: &'a Arc<Sound>,
    ) -> Option<&'a Region> {
        let (bank, within) = (&sound.bank, (Arc::as_ptr(sound).addr(), view.program(sound)));
        if std::mem::replace(&mut self.within, within) != within {
            let distance = |index: &usize| {
                bank.regions[*index]
                    .keys
                    .clone()
                    .map(|key| key.abs_diff(60))
                    .min()
                    .unwrap_or(u8::MAX)
            };
            self.region = bank.programs[within.1].regions.clone().min_by_key(distance);
        }
        if let Some(gauges) = desk
            .monitor
            .gauges(desk.layer)
            .filter(|_| desk.monitor.meters.layers[desk.layer].instrument.voices > 0)
        {
            self.region = Some(gauges[gauges::REGION] as usize);
        }
        bank.regions.get(self.region?)
    }
}

fn show_playback(ui: &Ui, desk: &mut Desk, rect: Rect, view: &View<'_>) {
    let [playback, looping, output] = rect.columns([5.0, 4.0, 4.4]);
    let [trigger, root, speed, tune, start, reverse] =
        desk.controls(view.prefix, ["trigger", "root", "speed", "tune", "start", "reverse"]);
    let mut part = card(ui, playback, "Playback", desk.accent);
    choice::list(ui, desk, part.header.cut_right(84.0), trigger);
    let root = root.labelled("Root").idle(view.format() != Some(Format::Audio));
    control::grid(ui, desk, part.body, (5, 1), &[root, speed, tune, start, reverse]);

    let [mode, from, to, count, crossfade] =
        desk.controls(view.prefix, ["loop", "loop_start", "loop_end", "loop_count", "crossfade"]);
    let mut part = card(ui, looping, "Loop", desk.accent);
    choice::list(ui, desk, part.header.cut_right(84.0), mode);
    let is_own = view.knobs.looping.is_none();
    let points = [from.labelled("Start").idle(is_own), to.labelled("End").idle(is_own)];
    control::grid(
        ui,
        desk,
        part.body,
        (4, 1),
        &[points[0], points[1], count.labelled("Count"), crossfade],
    );

    let [quality, voices, when_full, reverb, chorus] =
        desk.controls(view.prefix, ["quality", "voices", "when_full", "reverb", "chorus"]);
    let mut part = card(ui, output, "Output", desk.accent);
    choice::list(ui, desk, part.header.cut_right(84.0), quality);
    let sends_nothing = matches!(view.format(), Some(Format::Audio | Format::Kit));
    control::grid(
        ui,
        desk,
        part.body,
        (4, 1),
        &[voices, when_full, reverb.idle(sends_nothing), chorus.idle(sends_nothing)],
    );
}

fn show_shaping(ui: &Ui, desk: &mut Desk, rect: Rect, view: &View<'_>) {
    let [envelope, filter] = rect.columns([5.0, 4.0]);
    let [attack, decay, sustain, release, velocity] =
        desk.controls(view.prefix, ["attack", "decay", "sustain", "release", "velocity"]);
    let body = card(ui, envelope, "Envelope", desk.accent).body;
    let (decay, velocity) = (
        decay.idle(view.knobs.sustain >= 1.0),
        velocity.idle(view.format() == Some(Format::SoundFont)),
    );
    control::grid(ui, desk, body, (5, 1), &[attack, decay, sustain, release, velocity]);

    let [kind, cutoff, resonance, keys, velocity] = desk
        .controls(view.prefix, ["filter", "cutoff", "resonance", "key_track", "cutoff_velocity"]);
    let mut part = card(ui, filter, "Filter", desk.accent);
    choice::list(ui, desk, part.header.cut_right(84.0), kind);
    control::grid(
        ui,
        desk,
        part.body,
        (4, 1),
        &[cutoff, resonance, keys, velocity.labelled("Velocity")],
    );
}
