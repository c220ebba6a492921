//! A strip for each layer.

use consort_rack::core::{Readiness, Status};
use consort_rack::{LAYER_KEYS, LAYERS};
use egui::{Align, Color32, Rect, Role, Sense, StrokeKind, Ui, vec2};

use crate::desk::{Desk, Page};
use crate::widgets::{Button, Text, choice, meter, pointer_target, slider};
use crate::{Divide, theme};

const LABEL_WIDTH: f32 = 28.0;

pub fn show(ui: &Ui, desk: &mut Desk, rect: Rect) {
    for (layer, rect) in rect.rows([1.0; LAYERS]).into_iter().enumerate() {
        strip(ui, desk, rect, layer);
    }
}

/// What to say of a layer that has failed, also if it has been restarted since.
pub fn failure(desk: &Desk, layer: usize) -> Option<String> {
    let failure =
        desk.monitor.failures[layer].as_ref().filter(|_| desk.sound.kind(layer).is_some())?;
    let has_failed = desk.monitor.meters.layers[layer].status == Status::Failed;
    let outcome = if has_failed { "failed" } else { "failed and was restarted" };
    Some(format!("Layer {} {outcome}: {failure}", LAYER_KEYS[layer].to_uppercase()))
}

fn status(desk: &Desk, layer: usize) -> (&'static str, Color32) {
    if desk.call.report.is_some() && desk.sound.kind(layer).is_some_and(|kind| kind.is_guest) {
        return ("On air", theme::BAD);
    }
    match desk.sound.patch().readiness(layer) {
        Readiness::Opening | Readiness::Loading(_) => return ("Loading", theme::WARNING),
        Readiness::Incomplete(_) => return ("Missing", theme::WARNING),
        Readiness::Failed(_) if desk.monitor.meters.layers[layer].status != Status::Failed => {
            return ("No file", theme::BAD);
        }
        Readiness::Failed(_) | Readiness::Ready => {}
    }
    match desk.monitor.meters.layers[layer].status {
        Status::Stopped => ("", theme::FAINT),
        Status::Starting => ("Loading", theme::WARNING),
        Status::Failed => ("Failed", theme::BAD),
        _ if desk.monitor.failures[layer].is_some() => ("Restarted", theme::WARNING),
        Status::Sounding => ("Playing", theme::GOOD),
        Status::Asleep => ("Asleep", theme::FAINT),
    }
}

fn strip(ui: &Ui, desk: &mut Desk, rect: Rect, layer: usize) {
    let (key, colour) = (LAYER_KEYS[layer], theme::LAYERS[layer]);
    let (letter, is_empty) = (key.to_uppercase(), desk.sound.kind(layer).is_none());
    desk.accent = if is_empty { theme::HOVERED } else { colour };
    let name = format!("Layer {letter}");
    let ground = pointer_target(ui, rect, &format!("{name}'s strip"), Sense::CLICK);
    let rim = if desk.layer == layer { theme::tint(colour, 0.6) } else { theme::CARD };
    ui.painter().rect(rect, theme::CARD_RADIUS, theme::CARD, (1.0, rim), StrokeKind::Inside);

    let mut inside = rect.shrink2(vec2(theme::PADDING, theme::GAP));
    let mut header = inside.cut_top(20.0);
    let badge = Button::new(&name).text(Text::new(&letter).font(theme::bold(12.0))).role(Role::Tab);
    let badge = badge.lit(!is_empty || desk.layer == layer, colour).show(ui, header.cut_left(22.0));
    let [processor, mute, solo, level, pan, low, high] =
        desk.controls(key, ["processor", "mute", "solo", "level", "pan", "key_low", "key_high"]);
    let choice_before = desk.sound.value(processor.index);
    choice::list(ui, desk, header.cut_left(72.0), processor.idle(is_empty));
    if ground.clicked() || badge.clicked() || desk.sound.value(processor.index) != choice_before {
        (desk.layer, desk.is_browsing) = (layer, false);
        if !matches!(desk.page, Page::Matrix | Page::Space) && !ground.clicked() {
            desk.page = Page::Instrument;
        }
    }
    let (soloing, muting) =
        (header.cut_right(20.0), header.translate(vec2(3.0, 0.0)).cut_right(20.0));
    let (word, ink) = status(desk, layer);
    if !word.is_empty() {
        Text::label(word).colour(ink).show(ui, header.with_max_x(muting.left()), Align::Min);
    }
    choice::toggle(ui, desk, muting, mute.index, (Text::label("M"), theme::BAD));
    choice::toggle(ui, desk, soloing, solo.index, (Text::label("S"), theme::WARNING));

    let meters = desk.monitor.meters.layers[layer];
    let levels = inside.cut_bottom(6.0);
    let mut rows = inside.expand2(vec2(0.0, 3.0)).grid(1, 3);
    let mut row = |label: &str| {
        let mut row = rows.next().unwrap_or(inside);
        Text::label(label).paint(ui, row.cut_left(LABEL_WIDTH), Align::Min);
        row
    };
    if let (Status::Failed, Some(failure)) = (meters.status, &desk.monitor.failures[layer]) {
        let mut room = inside.union(levels);
        let button = room.cut_right(56.0).band(theme::ROW_HEIGHT);
        Text::label(failure.to_string()).colour(theme::BAD).rows(3).show(ui, room, Align::Min);
        if Button::new(&format!("Restart layer {letter}"))
            .text(Text::new("Restart"))
            .show(ui, button)
            .clicked()
        {
            desk.restart(layer);
        }
        return;
    }
    slider::show(ui, desk, row("Level"), level.idle(is_empty), 66.0);
    slider::show(ui, desk, row("Pan"), pan.idle(is_empty), 66.0);
    let (mut keys, ends) = (row("Keys"), [low.index, high.index]);
    let ink = if is_empty { theme::FAINT } else { theme::TEXT };
    Text::label(slider::range_text(desk, ends)).colour(ink).paint(
        ui,
        keys.cut_right(66.0),
        Align::Max,
    );
    slider::range(ui, desk, keys.shrink2(vec2(3.5, 0.0)).band(4.0), ends);
    meter::show(ui, levels, meters.peaks);
}
