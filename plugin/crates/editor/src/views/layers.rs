//! The page on which the layers are split and stacked.

use consort_rack::{LAYER_KEYS, LAYERS};
use egui::{Align, Align2, FontId, Rect, Ui, vec2};

use super::keyboard::is_black;
use crate::desk::Desk;
use crate::widgets::{Text, card, control, slider};
use crate::{Divide, theme, words};

pub fn show(ui: &Ui, desk: &mut Desk, rect: Rect) {
    for (layer, rect) in rect.rows([1.0; LAYERS]).into_iter().enumerate() {
        let (key, kind) = (LAYER_KEYS[layer], desk.sound.kind(layer));
        desk.accent = if kind.is_some() { theme::LAYERS[layer] } else { theme::FAINT };
        let card = card(ui, rect, &format!("Layer {key}"), desk.accent);
        Text::label(kind.map_or("Empty", |kind| kind.name)).paint(ui, card.header, Align::Min);
        let mut body = card.body;
        let knobs = body.cut_right(256.0);

        let [mut keys, mut velocities] = body.rows([2.4, 1.0]);
        let caption = |desk: &Desk, row: &mut Rect, label: &str, names: [&str; 2]| {
            let ends = desk.controls(key, names).map(|control| control.index);
            Text::label(label).paint(ui, row.cut_left(46.0), Align::Min);
            let text = Text::label(slider::range_text(desk, ends)).colour(theme::TEXT);
            text.paint(ui, row.cut_right(72.0), Align::Center);
            *row = row.shrink2(vec2(theme::GAP, 0.0));
            ends
        };
        let ends = caption(desk, &mut keys, "Keys", ["key_low", "key_high"]);
        let track = keys.cut_bottom(6.0);
        paint_keys(ui, desk, keys, layer, ends);
        slider::range(ui, desk, track, ends);
        let ends = caption(desk, &mut velocities, "Velocity", ["velocity_low", "velocity_high"]);
        slider::range(ui, desk, velocities.band(6.0), ends);

        let controls = desk.controls(key, ["transpose", "channel", "delay", "reverb"]);
        control::grid(
            ui,
            desk,
            knobs,
            (4, 1),
            &controls.map(|control| control.idle(kind.is_none())),
        );
    }
}

/// All 128 keys at one width, so that each lies over its place on the slider.
fn paint_keys(ui: &Ui, desk: &Desk, mut rect: Rect, layer: usize, ends: [usize; 2]) {
    let (names, [low, high]) = (rect.cut_top(8.0), ends.map(|index| desk.sound.value(index) as u8));
    let sounding = desk.monitor.meters.layers[layer].instrument.keys;
    for (key, cell) in (0..128).zip(rect.expand2(vec2(rect.width() / 254.0, 0.0)).grid(128, 1)) {
        let own =
            if (low..=high).contains(&key) { theme::tint(desk.accent, 0.6) } else { theme::RAISED };
        ui.painter().rect_filled(
            cell,
            0.0,
            if sounding >> key & 1 == 1 { theme::TEXT } else { own },
        );
        if is_black(key) {
            let colour = if sounding >> key & 1 == 1 { theme::TEXT } else { theme::WELL };
            ui.painter().rect_filled(cell.split_top_bottom_at_fraction(0.6).0, 0.0, colour);
            ui.painter().vline(cell.center().x, cell.y_range(), (1.0, theme::WELL));
        } else if matches!(key % 12, 0 | 5) {
            ui.painter().vline(cell.left(), cell.y_range(), (1.0, theme::WELL));
        }
        if key % 12 == 0 {
            let (at, font) = (egui::pos2(cell.left(), names.center().y), FontId::proportional(9.5));
            ui.painter().text(at, Align2::LEFT_CENTER, words::key_name(key), font, theme::FAINT);
        }
    }
}
