//! One LFO, with where the latest note has come to in it.

use consort_instruments::synth::gauges;
use consort_rack::core::dsp::LfoShape;
use egui::{Ui, vec2};

use super::{Voice, picture_and_knobs};
use crate::desk::Desk;
use crate::widgets::plot::Plot;
use crate::widgets::{Card, choice, control};
use crate::{Divide, theme};

/// One cycle of a random shape would show nothing of it.
const RANDOM_CYCLES: f32 = 8.0;

pub(super) fn show(ui: &Ui, desk: &mut Desk, mut card: Card, voice: &Voice<'_>, index: usize) {
    let (prefix, knobs) =
        (format!("{}.lfo{}", voice.prefix, index + 1), voice.knobs.voice.lfos[index]);
    let [shape, mode, rate, sync, phase, lag] =
        desk.controls(&prefix, ["shape", "mode", "rate", "sync", "phase", "lag"]);
    let accent = std::mem::replace(&mut desk.accent, theme::LFO);
    choice::list(ui, desk, card.header.cut_right(88.0), shape);

    let (picture, cells) = picture_and_knobs(card.body, 3);
    let plot = Plot::new(ui, picture, vec2(6.0, 12.0));
    let is_random = matches!(knobs.shape, LfoShape::Random | LfoShape::Drift);
    let cycles = if is_random { RANDOM_CYCLES } else { 1.0 };
    let beats_a_second = desk.monitor.bpm() / 60.0;
    let cycle_s = if knobs.sync_beats > 0.0 {
        (knobs.sync_beats / beats_a_second) as f32
    } else {
        1.0 / knobs.rate_hz.value
    };
    // The lag is run through the picture twice, so that the second time starts where it belongs.
    let (mut lagging, mut last_x) = (0.0, 0.0);
    let mut level = |x: f32| {
        let passed_s = (x - std::mem::replace(&mut last_x, x)).max(1e-6) * cycles * cycle_s;
        let level = knobs
            .shape
            .level((x * cycles + knobs.phase.value).max(0.0) - if x == 1.0 { 1e-4 } else { 0.0 });
        lagging = level + (lagging - level) * (-passed_s / knobs.lag_s.value).exp();
        0.5 + 0.5 * lagging
    };
    if knobs.lag_s.value > 0.0 {
        plot.graph(&mut level);
    }
    plot.level_line(0.5);
    plot.curve(plot.graph(level), 0.5, theme::LFO);
    // One that nothing uses doesn't run.
    if let Some(gauges) = desk.monitor.gauges(desk.layer) {
        let source = crate::routing::source_place(consort_instruments::Source::Lfo(index));
        let (turns, level) =
            (gauges[gauges::LFO_TURNS + index], gauges[gauges::SOURCE_VALUES + source]);
        if level != 0.0 {
            let x = if is_random { 1.0 } else { turns };
            plot.painter.circle_filled(plot.area.at(x, 0.5 + 0.5 * level), 3.0, theme::TEXT);
        }
    }
    plot.grip(
        ui,
        desk,
        picture,
        &format!("LFO {} picture", index + 1),
        [Some((phase.index, -cycles)), None],
    );

    control::grid(
        ui,
        desk,
        cells,
        (3, 2),
        &[rate.idle(knobs.sync_beats > 0.0), phase, lag, sync, mode],
    );
    desk.accent = accent;
}
