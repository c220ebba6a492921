//! The page of an instrument that has none of its own: a card for each group of its declaration.

use egui::{Rect, ScrollArea, Ui, vec2};

use crate::desk::Desk;
use crate::widgets::card;
use crate::widgets::control::{self, Control};
use crate::{theme, words};

const CELL: egui::Vec2 = vec2(84.0, 76.0);
/// What a card needs besides its cells.
const FRAME: egui::Vec2 = vec2(2.0 * theme::PADDING, 36.0);

pub fn show(ui: &mut Ui, desk: &mut Desk, rect: Rect, prefix: &str) {
    let catalog = desk.sound.catalog();
    let mut groups: Vec<(&str, Vec<Control>)> = Vec::new();
    for (index, param) in catalog.params().iter().enumerate() {
        let Some(key) = param.key.strip_prefix(prefix).and_then(|key| key.strip_prefix('.')) else {
            continue;
        };
        let name = key.rsplit_once('.').map_or("controls", |(group, _)| group);
        match groups.iter_mut().find(|group| group.0 == name) {
            Some((_, controls)) => controls.push(Control::new(index)),
            None => groups.push((name, vec![Control::new(index)])),
        }
    }
    let most_columns = ((rect.width() - 2.0 * FRAME.x) / CELL.x) as usize;
    ui.spacing_mut().item_spacing = egui::Vec2::splat(theme::GAP);
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.horizontal_wrapped(|ui| {
            for (name, controls) in &groups {
                let columns = controls.len().clamp(2, most_columns);
                let rows = controls.len().div_ceil(columns);
                let (_, rect) = ui.allocate_space(CELL * vec2(columns as f32, rows as f32) + FRAME);
                let body = card(ui, rect, &words::choice(name), desk.accent).body;
                control::grid(ui, desk, body, (columns, rows), controls);
            }
        });
    });
}
