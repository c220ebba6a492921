//! One note's partials, and how the first ones die away, drawn from the modes that it is played with.

use consort_instruments::strings::{Stroke, Voicing};
use consort_rack::core::dsp::SimdLevel;
use consort_rack::core::dsp::modal::{self, Mode};
use egui::{Align, Color32, Rect, Ui, vec2};

use crate::monitor::share_of;
use crate::widgets::plot::Plot;
use crate::widgets::{Text, card};
use crate::{Divide, words};

const RANGE_DB: std::ops::RangeInclusive<f32> = -90.0..=-10.0;
const LONGEST_S: f32 = 6.0;
const DRAWN_PARTIALS: usize = 5;

pub fn show(ui: &Ui, colour: Color32, rect: Rect, voicing: &impl Voicing, stroke: Stroke) {
    let mut modes = Vec::new();
    voicing.course(SimdLevel::best(), stroke, |mode| modes.push(mode));
    let haste = voicing.manner().haste;
    modes.iter_mut().for_each(|mode| mode.loss *= haste);
    let height = |partial: &[Mode], seconds: f32| {
        egui::remap(10.0 * modal::power(partial, seconds).max(1e-12).log10(), RANGE_DB, 0.0..=1.0)
    };

    let [left, right] = rect.columns([1.0, 1.0]);
    let part = card(ui, left, "Partials", colour);
    let key = words::key_name(stroke.pitch.round().clamp(0.0, 127.0) as u8);
    let caption =
        format!("{key} at velocity {}, struck and after 1 s", (127.0 * stroke.velocity).round());
    Text::label(caption).paint(ui, part.header, Align::Max);
    let plot = Plot::new(ui, part.body, vec2(1.0, 1.0));
    plot.frequency_grid();
    for (seconds, colour) in [(0.0, colour.gamma_multiply(0.45)), (1.0, colour)] {
        for partial in modal::partials(&modes) {
            let (x, top) = (share_of(partial[0].hz), height(partial, seconds));
            if top > 0.0 {
                let ends = [0.0, top].map(|y| plot.area.at(x, y));
                plot.painter.line_segment(ends, (1.5, colour));
            }
        }
    }

    let part = card(ui, right, "Decay", colour);
    let caption = format!("The first {DRAWN_PARTIALS} partials, over {LONGEST_S} s");
    Text::label(caption).paint(ui, part.header, Align::Max);
    let plot = Plot::new(ui, part.body, vec2(1.0, 1.0));
    for db in [-30.0, -50.0, -70.0] {
        let y = egui::remap(db, RANGE_DB, 0.0..=1.0);
        plot.level_line(y);
        plot.mark_level(y, &format!("{} dB", words::number(db)));
    }
    for (index, partial) in modal::partials(&modes).take(DRAWN_PARTIALS).enumerate() {
        let points = plot.graph(|x| height(partial, x * LONGEST_S));
        match index {
            0 => plot.curve(points, 0.0, colour),
            _ => plot.line(points, 1.0, colour.gamma_multiply(0.8 - 0.12 * index as f32)),
        }
    }
}
