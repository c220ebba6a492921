//! Peak meters.

use egui::{Rect, Ui};

use crate::{Divide, theme};

const LOWEST_DB: f32 = -60.0;
/// The bar takes each colour from this level up.
const ZONES: [(f32, egui::Color32); 3] =
    [(LOWEST_DB, theme::GOOD), (-9.0, theme::WARNING), (-1.0, theme::BAD)];

/// Left above right, from −60 dB to full scale.
pub fn show(ui: &Ui, rect: Rect, peaks: [f32; 2]) {
    let share = |db: f32| (1.0 - db / LOWEST_DB).clamp(0.0, 1.0);
    for (peak, lane) in peaks.into_iter().zip(rect.grid(1, 2)) {
        let (lane, db) = (lane.band(lane.height() - 1.0), 20.0 * peak.log10());
        ui.painter().rect_filled(lane, 1.0, theme::WELL);
        for (from_db, colour) in ZONES.into_iter().filter(|zone| db > zone.0) {
            let bar = Rect::from_two_pos(lane.at(share(from_db), 0.0), lane.at(share(db), 1.0));
            ui.painter().rect_filled(bar, 1.0, colour);
        }
    }
}
