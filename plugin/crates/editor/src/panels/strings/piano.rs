//! The piano's page: its strings and pedals, and its controls.

use consort_instruments::piano::PianoKnobs;
use consort_instruments::strings::{Voicing, gauges};
use egui::{Align, Rect, Ui, vec2};

use super::{Panel, show_controls};
use crate::desk::Desk;
use crate::widgets::plot::Plot;
use crate::widgets::{Text, card};
use crate::{Divide, theme};

const KEYS: std::ops::RangeInclusive<u8> = 21..=108;
const PEDALS_WIDTH: f32 = 210.0;

impl Panel {
    pub fn show_piano(&mut self, ui: &Ui, desk: &mut Desk, rect: Rect, prefix: &str) {
        let (knobs, [mut strings, upper, lower]) = self.show_sound(ui, desk, rect, prefix);
        show_pedals(ui, desk, strings.cut_right(PEDALS_WIDTH));
        show_strings(ui, desk, strings, &knobs);
        let ([hammers, tuning], [ring, case]) = (upper.columns([1.0; 2]), lower.columns([1.0; 2]));
        show_controls(ui, desk, (hammers, "Hammers"), (prefix, ["hardness", "dynamics", "strike"]));
        show_controls(ui, desk, (tuning, "Tuning"), (prefix, ["unison", "stretch", "size"]));
        show_controls(ui, desk, (ring, "Ring"), (prefix, ["decay", "release", "resonance"]));
        show_controls(ui, desk, (case, "Case"), (prefix, ["knock", "noises", "width"]));
    }
}

/// From above, with the player below. Strings light up while they ring, and their dampers lift.
fn show_strings(ui: &Ui, desk: &Desk, rect: Rect, knobs: &PianoKnobs) {
    let plot = Plot::new(ui, card(ui, rect, "Strings", desk.accent).body, vec2(12.0, 8.0));
    let ringing = desk.monitor.meters.layers[desk.layer].instrument.keys;
    let sustain = desk.monitor.gauges(desk.layer).map_or(0.0, |all| all[gauges::PEDALS.end - 1]);
    let pitch = plot.area.width() / KEYS.len() as f32;
    for (place, key) in KEYS.enumerate() {
        let x = (place as f32 + 0.5) / KEYS.len() as f32;
        // Strings would double in length with each octave if the case didn't cut the bass short.
        let (ideal, case) = (0.12 * (4.2 * (1.0 - x)).exp2(), 0.84 + 0.16 * knobs.size);
        let length = ideal / (1.0 + (ideal / case).powi(4)).powf(0.25);
        let rings = ringing >> key & 1 == 1;
        let colour = if rings { desk.accent } else { theme::HOVERED };
        let width = 1.0 + 1.2 * (1.0 - x) * (1.0 - x) + f32::from(rings) * 0.6;
        plot.painter.line_segment([0.0, length].map(|y| plot.area.at(x, y)), (width, colour));
        if PianoKnobs::has_damper(key.into()) {
            let ink = if rings || sustain > 0.5 { theme::RAISED } else { theme::FAINT };
            let damper =
                Rect::from_center_size(plot.area.at(x, 0.1), vec2(0.7 * pitch, 9.0 - 4.0 * x));
            plot.painter.rect_filled(damper, 1.0, ink);
        }
    }
}

fn show_pedals(ui: &Ui, desk: &Desk, rect: Rect) {
    let body = card(ui, rect, "Pedals", desk.accent).body;
    let all = desk.monitor.gauges(desk.layer);
    let pedals = ["Soft", "Sostenuto", "Sustain"].into_iter().zip(gauges::PEDALS);
    for ((name, gauge), mut cell) in pedals.zip(body.grid(3, 1)) {
        Text::label(name).paint(ui, cell.cut_bottom(14.0), Align::Center);
        let well = Rect::from_center_size(cell.center(), vec2(22.0, cell.height()));
        ui.painter().rect_filled(well, theme::RADIUS, theme::WELL);
        let depth = all.map_or(0.0, |all| all[gauge]);
        if depth > 0.0 {
            ui.painter().rect_filled(
                well.with_max_y(well.at(0.0, 1.0 - depth).y),
                theme::RADIUS,
                desk.accent,
            );
        }
    }
}
