//! The synth's page, in the order of its signal, over the sources that can move it.

mod envelope;
mod filter;
mod lfo;
mod oscillator;

use consort_instruments::Source;
use consort_instruments::synth::{ENVELOPES, LFOS, SynthKnobs, gauges};
use consort_rack::core::instrument::MACROS;
use egui::{Align, Rect, Role, Sense, Ui, WidgetInfo, vec2};

use crate::desk::Desk;
use crate::routing::{source_colour, source_name, source_place};
use crate::widgets::{Text, card, choice, control, focus_ring, knob};
use crate::{Divide, theme};

const CHIP_HEIGHT: f32 = 24.0;

/// What all parts of the page are drawn from.
struct Voice<'a> {
    prefix: &'a str,
    knobs: SynthKnobs,
}

#[derive(Default)]
pub struct Panel {
    envelope: usize,
    lfo: usize,
}

impl Panel {
    pub fn show(&mut self, ui: &Ui, desk: &mut Desk, mut rect: Rect, prefix: &str) {
        let voice =
            Voice { prefix, knobs: desk.sound.knobs(desk.sound.index(prefix, "osc1.wave")) };
        let mut chips = rect.cut_bottom(CHIP_HEIGHT);
        let [oscillators, middle, modulators] = rect.rows([1.0; 3]);
        for (index, rect) in oscillators.columns([1.0; 2]).into_iter().enumerate() {
            oscillator::show(ui, desk, rect, &voice, index);
        }
        let [left, filter] = middle.columns([1.0; 2]);
        let [mix, playing] = left.columns([1.0; 2]);
        show_mix(ui, desk, mix, &voice);
        show_voice(ui, desk, playing, &voice);
        filter::show(ui, desk, filter, &voice);

        let [envelope, lfo] = modulators.columns([1.0; 2]);
        let mut card = card(ui, envelope, "", theme::ENVELOPE);
        choose(ui, desk, &mut card.header, (Source::Envelope, ENVELOPES), &mut self.envelope);
        envelope::show(ui, desk, card, &voice, self.envelope);
        let mut card = crate::widgets::card(ui, lfo, "", theme::LFO);
        choose(ui, desk, &mut card.header, (Source::Lfo, LFOS), &mut self.lfo);
        lfo::show(ui, desk, card, &voice, self.lfo);

        let played = &Source::NAMES[1 + ENVELOPES + LFOS..Source::NAMES.len() - MACROS];
        for &(_, source) in played {
            chip(ui, desk, chips.cut_left(76.0), source, None);
        }
        let hint = Text::label("Drag any source or macro onto a knob").colour(theme::FAINT);
        hint.paint(ui, chips.shrink2(vec2(theme::PADDING, 0.0)), Align::Max);
    }
}

/// Tabs that are also sources to drag.
fn choose(
    ui: &Ui,
    desk: &Desk,
    row: &mut Rect,
    (source, count): (fn(usize) -> Source, usize),
    chosen: &mut usize,
) {
    for index in 0..count {
        if chip(ui, desk, row.cut_left(60.0), source(index), Some(index == *chosen)) {
            *chosen = index;
        }
    }
}

/// A source's name, how many routings it has, and its level. Returns whether it has been clicked.
fn chip(ui: &Ui, desk: &Desk, rect: Rect, source: Source, is_chosen: Option<bool>) -> bool {
    let (name, colour) = (source_name(&desk.sound, source), source_colour(source));
    let sense = if is_chosen.is_some() { Sense::click_and_drag() } else { Sense::DRAG };
    let response = ui.interact(rect, ui.make_persistent_id(&name), sense);
    response.widget_info(|| match is_chosen {
        Some(is_chosen) => WidgetInfo::selected(Role::Tab, true, is_chosen, &name),
        None => WidgetInfo::labeled(Role::GraphicsObject, true, format!("{name} source")),
    });
    let strength = if is_chosen == Some(true) { 0.26 } else { 0.08 }
        + if response.hovered() { 0.1 } else { 0.0 };
    ui.painter().rect_filled(rect, theme::RADIUS, theme::tint(colour, strength));
    let mut inside = rect.shrink2(vec2(7.0, 0.0));
    let level = desk
        .monitor
        .gauges(desk.layer)
        .map(|all| all[gauges::SOURCE_VALUES + source_place(source)]);
    if let Some(level) = level.filter(|level| *level != 0.0) {
        let ends = if source.is_bipolar() { [0.5, 0.5 + 0.5 * level] } else { [0.0, level] };
        ui.painter().line_segment(ends.map(|x| inside.at(x, 0.08)), (1.5, colour));
    }
    if let count @ 1.. = desk.routing.count_from(source) {
        let taken =
            Text::label(count.to_string()).colour(theme::TEXT).paint(ui, inside, Align::Max);
        inside.max.x = taken.left();
    }
    let ink = if is_chosen == Some(false) { theme::tint(colour, 0.75) } else { colour };
    Text::new(name).font(theme::bold(10.5)).colour(ink).paint(ui, inside, Align::Min);
    focus_ring(ui, &response);
    knob::source_handle(ui, desk, response, source).clicked()
}

fn show_mix(ui: &Ui, desk: &mut Desk, rect: Rect, Voice { prefix, knobs }: &Voice<'_>) {
    let mut card = card(ui, rect, "Mix", desk.accent);
    let [sub, wave, octave, noise, fm, ring, sync] = desk
        .controls(prefix, ["sub.level", "sub.wave", "sub.octave", "noise", "fm", "ring", "sync"]);
    let is_unheard =
        knobs.voice.sub_level.value == 0.0 && desk.routing.to(sub.index).next().is_none();
    choice::list(ui, desk, card.header.cut_right(70.0), wave.idle(is_unheard));
    Text::label("Sub wave").paint(ui, card.header, Align::Max);
    let controls =
        [sub.labelled("Sub"), octave.labelled("Sub Oct").idle(is_unheard), noise, fm, ring, sync];
    control::grid(ui, desk, card.body, (3, 2), &controls);
}

fn show_voice(ui: &Ui, desk: &mut Desk, rect: Rect, Voice { prefix, .. }: &Voice<'_>) {
    let mut card = card(ui, rect, "Voice", desk.accent);
    let [level, pan, pitch, velocity, vibrato, glide, mode, voices] = desk.controls(
        prefix,
        ["level", "pan", "pitch", "velocity", "wheel_vibrato", "glide", "mode", "voices"],
    );
    let count = card.header.cut_right(34.0);
    choice::list(ui, desk, card.header.cut_right(66.0), mode);
    crate::widgets::slider::number(
        ui,
        desk,
        count,
        voices.idle(desk.sound.value(mode.index) != 0.0),
    );
    let controls = [
        level.labelled("Level"),
        pan.labelled("Pan"),
        pitch,
        velocity,
        vibrato.labelled("Vibrato"),
        glide,
    ];
    control::grid(ui, desk, card.body, (3, 2), &controls);
}

/// Parts a card's body into a picture and, on its right, this many columns of controls.
fn picture_and_knobs(mut body: Rect, columns: usize) -> (Rect, Rect) {
    let knobs = body.cut_right(columns as f32 * (0.15 * body.width()).min(76.0));
    (body.shrink2(vec2(0.0, 2.0)), knobs)
}
