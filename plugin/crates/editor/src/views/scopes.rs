//! The oscilloscope and the spectrum.

use egui::{Align2, Rect, Ui, vec2};

use crate::monitor::{FLOOR_DB, Monitor};
use crate::widgets::plot::Plot;
use crate::{Divide, theme, words};

/// A quiet wave is enlarged, but no further than this level would fill the height.
const QUIETEST_PEAK: f32 = 0.1;
const LEAST_HEIGHT_FOR_A_SCALE: f32 = 150.0;

pub fn wave(ui: &Ui, monitor: &Monitor, rect: Rect) {
    let (plot, wave) = (Plot::new(ui, rect, vec2(1.0, 6.0)), monitor.wave());
    plot.level_line(0.5);
    if wave.is_empty() {
        return plot.note(Align2::LEFT_BOTTOM, "Oscilloscope");
    }
    let peak = wave.iter().fold(QUIETEST_PEAK, |peak, sample| peak.max(sample.abs()));
    // Where many frames share a point, the one that is furthest out stands for them.
    let pieces = wave.chunks(wave.len().div_ceil(rect.width() as usize));
    let last = (pieces.len() - 1).max(1) as f32;
    let point = |(at, piece): (usize, &[f32])| {
        let sample = piece.iter().copied().max_by(|a, b| a.abs().total_cmp(&b.abs()));
        plot.area.at(at as f32 / last, 0.5 + 0.5 * sample.unwrap_or(0.0) / peak)
    };
    plot.curve(pieces.enumerate().map(point).collect(), 0.5, theme::RACK);
}

pub fn spectrum(ui: &Ui, monitor: &Monitor, rect: Rect) {
    let (plot, bands) = (Plot::new(ui, rect, vec2(1.0, 0.0)), &monitor.spectrum);
    for level in [0.25, 0.5, 0.75] {
        plot.level_line(level);
        if rect.height() > LEAST_HEIGHT_FOR_A_SCALE {
            plot.mark_level(level, &format!("{} dB", words::number(FLOOR_DB * (1.0 - level))));
        }
    }
    plot.frequency_grid();
    if bands.is_empty() {
        return plot.note(Align2::LEFT_BOTTOM, "Spectrum");
    }
    let point = |(at, db): (usize, &f32)| {
        plot.area.at(at as f32 / (bands.len() - 1) as f32, 1.0 - db / FLOOR_DB)
    };
    plot.curve(bands.iter().enumerate().map(point).collect(), 0.0, theme::RACK);
}
