//! The page for what concerns all layers: touch, tuning, learned controllers and the output.

use consort_rack::velocity_response;
use egui::{Align, Align2, Rect, ScrollArea, Ui, vec2};

use super::{attachment, scopes};
use crate::desk::Desk;
use crate::widgets::plot::Plot;
use crate::widgets::{Button, Text, card, choice, control};
use crate::{Divide, theme};

pub fn show(ui: &mut Ui, desk: &mut Desk, mut rect: Rect) {
    desk.accent = theme::RACK;
    let [touch, tuning, learned] = rect.cut_top(190.0).columns([1.0; 3]);
    show_touch(ui, desk, card(ui, touch, "Touch", theme::RACK).body);
    show_tuning(ui, desk, card(ui, tuning, "Tuning", theme::RACK).body);
    let learned = card(ui, learned, "MIDI controllers", theme::RACK).body;
    show_controllers(&mut crate::widgets::scope(ui, "controllers", learned), desk, learned);

    let mut output = card(ui, rect, "Output", theme::RACK);
    let [mode] = desk.controls("master", ["output.mode"]);
    choice::segments(ui, desk, &mut output.header, mode, "");
    Text::label("Above the ceiling").paint(ui, output.header, Align::Max);
    let [wave, spectrum] = output.body.columns([1.0, 1.4]);
    scopes::wave(ui, &desk.monitor, wave);
    scopes::spectrum(ui, &desk.monitor, spectrum);
}

fn show_touch(ui: &Ui, desk: &mut Desk, mut rect: Rect) {
    let [curve, mpe] = desk.controls("master", ["velocity_curve", "mpe"]);
    let knobs = rect.cut_right(64.0);
    let (plot, amount) =
        (Plot::new(ui, rect, vec2(6.0, 6.0)), desk.sound.value(curve.index) / 100.0);
    plot.line(plot.graph(|x| x), 1.0, theme::RAISED);
    plot.curve(plot.graph(|velocity| velocity_response(amount, velocity)), 0.0, theme::RACK);
    plot.note(Align2::LEFT_TOP, "Velocity");
    let middle = (plot.area.at(0.5, velocity_response(amount, 0.5)), 4.0, theme::RACK);
    plot.handle(ui, desk, middle, "Velocity curve's middle", [None, Some((curve.index, 1.4))]);
    control::grid(ui, desk, knobs, (1, 2), &[curve.labelled("Curve"), mpe]);
}

fn show_tuning(ui: &Ui, desk: &mut Desk, rect: Rect) {
    let [scale, key_map] = rect.rows([1.0; 2]);
    attachment::show(ui, desk, scale, ("master.scale", "Equal temperament"), |patch, index| {
        // A scale describes itself in its first line that is no comment.
        let mut lines = patch.attachment_text(index).lines();
        lines.find(|line| !line.trim_start_matches('\u{feff}').starts_with('!'))
    });
    attachment::show(ui, desk, key_map, ("master.key_map", "The scale starts on C4"), |_, _| None);
}

fn show_controllers(ui: &mut Ui, desk: &mut Desk, rect: Rect) {
    let (catalog, controllers) = (desk.sound.catalog(), desk.sound.patch().controllers);
    ui.painter().rect_filled(rect, theme::RADIUS, theme::WELL);
    if controllers.iter().next().is_none() {
        let hint =
            Text::label("Right-click any control and choose MIDI learn. It is then listed here.");
        hint.rows(3).show(ui, rect.shrink(24.0), Align::Center);
    }
    ui.spacing_mut().item_spacing.y = 0.0;
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        for (number, index) in controllers.iter() {
            let (_, row) = ui.allocate_space(vec2(ui.available_width(), 24.0));
            let (mut row, name) =
                (row.shrink2(vec2(theme::GAP, 2.0)), format!("Forget controller {number}"));
            Text::label(format!("CC {number}")).colour(theme::WARNING).paint(
                ui,
                row.cut_left(40.0),
                Align::Min,
            );
            if Button::new(&name).symbol("×").quiet().show(ui, row.cut_right(20.0)).clicked() {
                desk.sound.edit(|patch| patch.controllers.assign(number, None));
            }
            Text::new(&catalog.params()[index].name).show(ui, row, Align::Min);
        }
    });
}
