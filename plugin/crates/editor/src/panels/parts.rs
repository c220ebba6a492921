//! What several instruments' pages are made of.

use consort_instruments::{Dials, Routed, Sources};
use egui::{Rect, Ui};

use crate::desk::Desk;
use crate::widgets::{card, control};

/// Of a card with one row of controls.
pub const CONTROLS_HEIGHT: f32 = 104.0;

/// An instrument's knobs with their routings, and the sources as the macros have them on C4.
pub fn routed<V: Dials>(desk: &Desk, prefix: &str) -> (Routed<V>, Sources) {
    let first_macro = desk.sound.index("master", "macro1");
    let macros = std::array::from_fn(|index| desk.sound.value(first_macro + index) / 100.0);
    let knobs = desk.sound.knobs(desk.sound.index(prefix, &V::dials()[0].key));
    (knobs, Sources { pitch: 60.0, macros, ..Sources::default() })
}

/// A card with one row of controls.
pub fn show_controls<const N: usize>(
    ui: &Ui,
    desk: &mut Desk,
    (rect, title): (Rect, &str),
    (prefix, keys): (&str, [&str; N]),
) {
    let (body, controls) = (card(ui, rect, title, desk.accent).body, desk.controls(prefix, keys));
    control::grid(ui, desk, body, (N, 1), &controls);
}
