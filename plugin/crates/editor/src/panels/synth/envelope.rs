//! One envelope, whose corners and curves can be dragged.

use consort_instruments::synth::gauges;
use consort_rack::core::dsp::stage_remaining;
use egui::{Align, Ui, vec2};

use super::{Voice, picture_and_knobs};
use crate::desk::Desk;
use crate::widgets::plot::Plot;
use crate::widgets::{Card, Text, control};
use crate::{Divide, theme};

/// A stage is as wide as its knob is turned, up to this share of the picture.
const STAGE_WIDTH: f32 = 0.33;
const RELEASE_START: f32 = 1.0 - STAGE_WIDTH;
const POINTS_A_STAGE: usize = 32;

/// From one corner to the next.
struct Stage {
    from: (f32, f32),
    to: (f32, f32),
    curve: f32,
}

impl Stage {
    fn at(&self, progress: f32) -> (f32, f32) {
        let x = egui::lerp(self.from.0..=self.to.0, progress);
        (x, egui::lerp(self.to.1..=self.from.1, stage_remaining(progress, self.curve)))
    }
}

pub(super) fn show(ui: &Ui, desk: &mut Desk, card: Card, voice: &Voice<'_>, index: usize) {
    let (prefix, knobs) =
        (format!("{}.env{}", voice.prefix, index + 1), voice.knobs.voice.envelopes[index]);
    let [attack, decay, sustain, release, attack_curve, decay_curve, release_curve] = desk
        .controls(
            &prefix,
            [
                "attack",
                "decay",
                "sustain",
                "release",
                "attack_curve",
                "decay_curve",
                "release_curve",
            ],
        );
    let duty = ["Shapes the level", "Moves the cutoff", "Free to route"][index];
    Text::label(duty).colour(theme::FAINT).paint(ui, card.header, Align::Max);

    let (picture, cells) = picture_and_knobs(card.body, 4);
    let plot = Plot::new(ui, picture, vec2(8.0, 9.0));
    let [rise, fall, fade] =
        [attack, decay, release].map(|at| STAGE_WIDTH * desk.sound.position(at.index));
    let level = knobs.sustain.value;
    let corners = [
        (0.0, 0.0),
        (rise, 1.0),
        (rise + fall, level),
        (RELEASE_START, level),
        (RELEASE_START + fade, 0.0),
    ];
    let curves =
        [knobs.attack_curve.value, knobs.decay_curve.value, 0.0, knobs.release_curve.value];
    let stages: [Stage; 4] = std::array::from_fn(|at| Stage {
        from: corners[at],
        to: corners[at + 1],
        curve: curves[at],
    });
    let place = |(x, y)| plot.area.at(x, y);
    plot.level_line(0.0);
    plot.upright_line(RELEASE_START, theme::LINE);
    let steps = (0..=POINTS_A_STAGE).map(|step| step as f32 / POINTS_A_STAGE as f32);
    let mut points: Vec<_> =
        stages.iter().flat_map(|stage| steps.clone().map(|at| place(stage.at(at)))).collect();
    points.dedup_by(|a, b| a.distance(*b) < 0.5);
    plot.curve(points, 0.0, theme::ENVELOPE);

    let mut handle = |at, radius, name: &str, axes| {
        plot.handle(
            ui,
            desk,
            (place(at), radius, theme::ENVELOPE),
            &format!("Env {} {name}", index + 1),
            axes,
        );
    };
    let bends = [
        (0, "attack bend", attack_curve),
        (1, "decay bend", decay_curve),
        (3, "release bend", release_curve),
    ];
    for (stage, name, curve) in bends.map(|(at, name, curve)| (&stages[at], name, curve)) {
        // A level stage has no curve to show, and a steep one no room for the handle.
        let (width, height) = (stage.to.0 - stage.from.0, stage.to.1 - stage.from.1);
        if height.abs() > 0.15 && width * plot.area.width() > 8.0 {
            handle(stage.at(0.25), 2.0, name, [None, Some((curve.index, 0.6 / height))]);
        }
    }
    let time = |control: control::Control| Some((control.index, 1.0 / STAGE_WIDTH));
    handle(corners[1], 3.5, "peak", [time(attack), None]);
    handle(corners[2], 3.5, "knee", [time(decay), Some((sustain.index, 1.0))]);
    handle(corners[4], 3.5, "end", [time(release), None]);

    if let Some(gauges) = desk.monitor.gauges(desk.layer) {
        let (at, level) =
            (gauges[gauges::ENVELOPE_PLACES + index], gauges[gauges::SOURCE_VALUES + 1 + index]);
        if let Some(stage) = (at as usize).checked_sub(1).and_then(|stage| stages.get(stage)) {
            plot.painter.circle_filled(place((stage.at(at.fract()).0, level)), 3.0, theme::TEXT);
        }
    }

    let accent = std::mem::replace(&mut desk.accent, theme::ENVELOPE);
    let [upper, lower] = [0, 1].map(|row| cells.grid(1, 2).nth(row).unwrap_or(cells));
    control::grid(ui, desk, upper, (4, 1), &[attack, decay, sustain, release]);
    for (column, curve) in [(0, attack_curve), (1, decay_curve), (3, release_curve)] {
        let cell = lower.grid(4, 1).nth(column).unwrap_or(lower);
        control::grid(ui, desk, cell, (1, 1), &[curve.labelled("Curve")]);
    }
    desk.accent = accent;
}
