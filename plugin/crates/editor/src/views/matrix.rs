//! All the routings as a table.

use consort_instruments::synth::ROUTES;
use egui::{Align, Rect, Ui, vec2};

use crate::desk::Desk;
use crate::routing::{chosen_source, source_colour};
use crate::widgets::control::Control;
use crate::widgets::{Button, Text, card, choice, slider};
use crate::{Divide, theme};

/// A row's number, source, via, target, amount and button.
fn columns(mut row: Rect) -> [Rect; 6] {
    let (number, clear) = (row.cut_left(22.0), row.cut_right(22.0));
    let [source, via, target, amount] = row.columns([1.0, 1.0, 1.3, 2.2]);
    [number, source, via, target, amount.shrink2(vec2(theme::GAP, 0.0)), clear]
}

pub fn show(ui: &Ui, desk: &mut Desk, rect: Rect) {
    let card = card(ui, rect, "", desk.accent);
    for (title, cell) in
        ["", "Source", "Scaled by", "Target", "Amount"].into_iter().zip(columns(card.header))
    {
        Text::label(title).paint(ui, cell.shrink2(vec2(4.0, 0.0)), Align::Min);
    }
    for (slot, row) in card.body.grid(1, ROUTES).take(desk.routing.slots()).enumerate() {
        let [number, source_cell, via_cell, target_cell, amount_cell, clear] =
            columns(row.band(theme::ROW_HEIGHT));
        let parts = desk.routing.parts(slot);
        let [source, target, amount, via] =
            parts.map(|index| Control::new(index).idle(desk.sound.value(index) == 0.0));
        let is_whole = !source.is_idle && !target.is_idle;
        desk.accent = source_colour(chosen_source(&desk.sound, source.index));
        let ink = if is_whole { desk.accent } else { theme::FAINT };
        Text::new((slot + 1).to_string()).font(theme::bold(11.0)).colour(ink).paint(
            ui,
            number,
            Align::Center,
        );
        for (cell, control) in [(source_cell, source), (via_cell, via), (target_cell, target)] {
            choice::list(ui, desk, cell, control);
        }
        slider::show(ui, desk, amount_cell, Control::new(amount.index).idle(!is_whole), 44.0);
        let (name, is_empty) = (
            format!("Clear routing {}", slot + 1),
            [source, target, amount, via].iter().all(|part| part.is_idle),
        );
        if Button::new(&name).symbol("×").quiet().enabled(!is_empty).show(ui, clear).clicked() {
            desk.routing.clear(&mut desk.sound, slot);
        }
    }
}
