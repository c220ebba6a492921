//! The rack's macros, each under its name.

use consort_instruments::Source;
use egui::{Align, Rect, Sense, Ui};

use crate::desk::Desk;
use crate::routing::source_name;
use crate::widgets::entry::{Entry, Subject};
use crate::widgets::{Text, card, knob, pointer_target};
use crate::{Divide, theme};

pub fn show(ui: &Ui, desk: &mut Desk, rect: Rect) {
    desk.accent = theme::MACRO;
    let body = card(ui, rect, "Macros", theme::MACRO).body.expand2(egui::vec2(4.0, 0.0));
    for (index, cell) in body.grid(4, 2).enumerate() {
        let source = Source::Macro(index);
        let is_named =
            desk.sound.patch().macro_names.get(index).is_some_and(|name| !name.is_empty());
        let is_idle = !is_named && desk.routing.count_from(source) == 0;
        let [control] = desk.controls("master", [&format!("macro{}", index + 1)]);
        let knob = knob::without_label(ui, desk, cell, control.idle(is_idle));

        let label = knob::cell_parts(cell)[0];
        let handle = pointer_target(
            ui,
            label,
            &format!("Macro {} source", index + 1),
            Sense::CLICK | Sense::DRAG,
        );
        let handle = knob::source_handle(ui, desk, handle, source);
        if handle.hovered() {
            ui.painter().rect_filled(label, theme::RADIUS, theme::tint(theme::MACRO, 0.22));
        }
        if handle.double_clicked() {
            desk.entry = Some(Entry::new(desk, Subject::MacroName(index), &knob));
        }
        let colour = if is_idle { theme::FAINT } else { theme::MACRO };
        Text::label(source_name(&desk.sound, source)).colour(colour).paint(
            ui,
            label,
            Align::Center,
        );
    }
}
