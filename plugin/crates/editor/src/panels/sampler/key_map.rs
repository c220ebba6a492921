//! Where the regions of a program lie, by key and velocity.

use std::collections::BTreeSet;

use consort_instruments::sampler::gauges;
use consort_rack::core::dsp::lanes::set_keys;
use consort_rack::formats::bank::Region;
use egui::{Align, Align2, FontId, Rect, Sense, StrokeKind, Ui, vec2};

use super::View;
use crate::desk::Desk;
use crate::widgets::plot::Plot;
use crate::widgets::{Text, card, pointer_target};
use crate::{Divide, theme, words};

/// More would only be drawn over each other.
const MAX_DRAWN: usize = 2000;

/// Returns the index of a region that has been clicked.
pub(super) fn show(
    ui: &Ui,
    desk: &Desk,
    rect: Rect,
    view: &View<'_>,
    chosen: Option<usize>,
) -> Option<usize> {
    let mut card = card(ui, rect, "Key map", desk.accent);
    let scale = card.body.cut_bottom(5.0).translate(vec2(0.0, -1.0));
    let plot = Plot::new(ui, card.body, vec2(2.0, 2.0));
    for key in (0..128).step_by(12) {
        let x = f32::from(key) / 128.0;
        plot.upright_line(x, theme::LINE);
        let at = egui::pos2(plot.area.at(x, 0.0).x, scale.center().y);
        ui.painter().text(
            at,
            Align2::LEFT_CENTER,
            words::key_name(key),
            FontId::proportional(9.5),
            theme::FAINT,
        );
    }
    let sound = view.sound.as_ref()?;
    let bank = &sound.bank;
    let owner = bank
        .programs
        .iter()
        .find(|program| chosen.is_some_and(|region| program.regions.contains(&region)));
    let program = owner.unwrap_or(&bank.programs[view.program(sound)]);
    let corners = |region: &Region| {
        [
            *region.keys.start(),
            *region.velocities.start(),
            *region.keys.end(),
            *region.velocities.end(),
        ]
    };
    let area = |[low, soft, high, hard]: [u8; 4]| {
        let at = |key: f32, velocity: f32| plot.area.at(key / 128.0, velocity / 128.0);
        Rect::from_two_pos(
            at(low.into(), soft.into()),
            at(f32::from(high) + 1.0, f32::from(hard) + 1.0),
        )
    };
    let regions = || program.regions.clone().filter(|&index| !bank.regions[index].keys.is_empty());
    let mut drawn = BTreeSet::new();
    for corners in regions()
        .map(|index| corners(&bank.regions[index]))
        .filter(|corners| drawn.insert(*corners))
        .take(MAX_DRAWN)
    {
        plot.painter.rect_filled(
            area(corners).shrink2(vec2(0.5, 0.25)),
            0.0,
            desk.accent.gamma_multiply(0.4),
        );
    }

    let column = |key: u8| area([key, 0, key, 127]).shrink2(vec2(0.5, 0.0));
    let switch = desk.monitor.gauges(desk.layer).map(|all| all[gauges::SWITCH]);
    for (key, _) in &bank.switches {
        let strength = if switch == Some(f32::from(*key)) { 1.0 } else { 0.5 };
        plot.painter.rect_filled(column(*key), 0.0, theme::WARNING.gamma_multiply(strength));
    }
    let keys = desk.monitor.meters.layers[desk.layer].instrument.keys;
    for key in set_keys(keys) {
        plot.painter.rect_filled(column(key as u8), 0.0, theme::TEXT.gamma_multiply(0.45));
    }
    if let Some(region) =
        chosen.and_then(|index| bank.regions.get(index)).filter(|region| !region.keys.is_empty())
    {
        plot.painter.rect_stroke(
            area(corners(region)),
            0.0,
            (1.0, theme::TEXT),
            StrokeKind::Inside,
        );
    }

    let response = pointer_target(ui, card.body, "Key map", Sense::CLICK);
    let pointer = response.hover_pos();
    let hovered = pointer
        .and_then(|at| regions().find(|&index| area(corners(&bank.regions[index])).contains(at)));
    let switch = pointer
        .and_then(|at| bank.switches.iter().find(|(key, _)| column(*key).expand(0.5).contains(at)));
    let text = match (switch, hovered) {
        (Some((key, label)), _) => format!("Key switch {} {label}", words::key_name(*key)),
        (_, Some(index)) => bank.recordings[bank.regions[index].recording as usize].name.clone(),
        _ => summary(view, program.regions.len()),
    };
    Text::label(text).show(ui, card.header, Align::Max);
    hovered.filter(|_| response.clicked())
}

fn summary(view: &View<'_>, regions: usize) -> String {
    let Some(sound) = &view.sound else { return String::new() };
    let regions = if regions == 1 { "1 region".to_owned() } else { format!("{regions} regions") };
    let mut text = format!("{regions}, {} MiB in memory", sound.bytes().div_ceil(1 << 20));
    if sound.samples.iter().any(|sample| sample.streams()) {
        text += &format!(", streaming; voices lost to the disk: {}", view.file.starved_voices());
    }
    if view.knobs.refuses {
        text += &format!("; notes refused: {}", view.file.refused_notes());
    }
    text
}
