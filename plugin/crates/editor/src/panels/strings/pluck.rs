//! The plucked string's page: the string under its pick, and the controls.

use consort_instruments::pluck::PluckKnobs;
use egui::{Align, Align2, Rect, Ui, vec2};

use super::{Panel, show_controls};
use crate::desk::Desk;
use crate::widgets::plot::Plot;
use crate::widgets::{Text, card};
use crate::{Divide, theme};

/// The heights of the string at rest, and of the softest and the hardest pick.
const HEIGHTS: [f32; 3] = [0.15, 0.45, 0.95];

impl Panel {
    pub fn show_pluck(&mut self, ui: &Ui, desk: &mut Desk, rect: Rect, prefix: &str) {
        let (knobs, [string, upper, lower]) = self.show_sound(ui, desk, rect, prefix);
        show_string(ui, desk, string, (&knobs, prefix));
        let ([pick, body], [string, playing]) =
            (upper.columns([4.0, 3.0]), lower.columns([4.0, 3.0]));
        show_controls(
            ui,
            desk,
            (pick, "Pick"),
            (prefix, ["position", "hardness", "velocity", "noise"]),
        );
        show_controls(ui, desk, (body, "Body"), (prefix, ["body", "size", "width"]));
        show_controls(
            ui,
            desk,
            (string, "String"),
            (prefix, ["decay", "damping", "stiffness", "beating"]),
        );
        show_controls(ui, desk, (playing, "Left hand"), (prefix, ["release", "vibrato"]));
    }
}

fn show_string(ui: &Ui, desk: &mut Desk, rect: Rect, (knobs, prefix): (&PluckKnobs, &str)) {
    let part = card(ui, rect, "Pluck", desk.accent);
    let hint = Text::label("Drag the pick along the string, and up to harden it");
    hint.colour(theme::FAINT).paint(ui, part.header, Align::Max);
    let plot = Plot::new(ui, part.body, vec2(14.0, 10.0));
    let [rest, softest, hardest] = HEIGHTS;
    plot.level_line(rest);
    plot.note(Align2::LEFT_BOTTOM, "Bridge");
    plot.note(Align2::RIGHT_BOTTOM, "Nut");
    let pick = plot.area.at(knobs.position, egui::lerp(softest..=hardest, knobs.hardness));
    plot.curve(vec![plot.area.at(0.0, rest), pick, plot.area.at(1.0, rest)], rest, desk.accent);

    let [position, hardness] = ["position", "hardness"].map(|key| desk.sound.index(prefix, key));
    let (nearest, furthest) = desk.sound.catalog().params()[position].bounds();
    let axes = [
        Some((position, 100.0 / (furthest - nearest))),
        Some((hardness, 1.0 / (hardest - softest))),
    ];
    plot.handle(ui, desk, (pick, 5.0, desk.accent), "Pick", axes);
}
