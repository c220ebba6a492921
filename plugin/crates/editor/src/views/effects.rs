//! The effects, in the order in which they act, each with a picture of what it does.

use std::f32::consts::TAU;

use consort_effects::{CompressorKnobs, DelayKnobs, DriveKnobs, EFFECTS, EqKnobs};
use consort_rack::LAYER_KEYS;
use egui::{Align, Align2, Color32, Rect, Ui, vec2};

use crate::desk::Desk;
use crate::monitor::{hz_at, share_of};
use crate::widgets::control::{self, Control};
use crate::widgets::plot::Plot;
use crate::widgets::{Text, card, choice};
use crate::{Divide, theme, words};

const EQ_REACH_DB: f32 = 21.0;
const COMPRESSOR_FLOOR_DB: f32 = -60.0;

/// Paints an effect's picture, and returns its controls.
type Picture = fn(&Ui, &mut Desk, &Plot, Color32) -> Vec<Control>;
const PICTURES: [Picture; EFFECTS.len()] = [drive, equaliser, chorus, delay, reverb, compressor];

pub fn show(ui: &Ui, desk: &mut Desk, rect: Rect) {
    let [upper, lower] = rect.rows([1.0; 2]);
    let cells = upper.columns([1.0; 3]).into_iter().chain(lower.columns([1.0; 3]));
    for ((effect, picture), rect) in EFFECTS.iter().zip(PICTURES).zip(cells) {
        desk.accent = theme::RACK;
        let switch = desk.sound.catalog().index_of(&format!("{}.on", effect.key));
        let is_sent = |layer: usize| {
            desk.sound.kind(layer).is_some() && desk.sound.get(LAYER_KEYS[layer], effect.key) > 0.0
        };
        let is_on = switch
            .map_or_else(|| (0..LAYER_KEYS.len()).any(is_sent), |on| desk.sound.value(on) != 0.0);
        let mut card = card(ui, rect, effect.name, if is_on { theme::RACK } else { theme::MUTED });
        match switch {
            Some(switch) => choice::switch(ui, desk, card.header.cut_right(40.0), switch),
            None if is_on => {}
            None => {
                _ = Text::label("No layer sends to it").colour(theme::FAINT).paint(
                    ui,
                    card.header,
                    Align::Max,
                )
            }
        }

        let rows = if matches!(effect.key, "drive" | "chorus") { 1 } else { 2 };
        let knobs = card.body.cut_bottom(rows as f32 * (0.26 * rect.height()).min(82.0));
        let plot = Plot::new(ui, card.body, vec2(1.0, 6.0));
        let colour = if is_on { theme::RACK } else { theme::FAINT };
        let controls: Vec<_> =
            picture(ui, desk, &plot, colour).iter().map(|control| control.idle(!is_on)).collect();
        let columns = (controls.len() + usize::from(switch.is_none())).div_ceil(rows);
        control::grid(ui, desk, knobs, (columns, rows), &controls);
        if switch.is_none() {
            desk.accent = theme::LAYERS[desk.layer];
            let [send] = desk.controls(LAYER_KEYS[desk.layer], [effect.key]);
            let label = ["Send A", "Send B", "Send C", "Send D"][desk.layer];
            let cell = knobs.grid(columns, rows).last().unwrap_or(knobs);
            control::grid(ui, desk, cell, (1, 1), &[send.labelled(label)]);
        }
    }
}

/// What goes in runs across, and what comes out runs up.
fn drive(_: &Ui, desk: &mut Desk, plot: &Plot, colour: Color32) -> Vec<Control> {
    let knobs: DriveKnobs = desk.sound.knobs(desk.sound.index("drive", "on"));
    plot.level_line(0.5);
    plot.upright_line(0.5, theme::LINE);
    plot.line(plot.graph(|x| x), 1.0, theme::RAISED);
    plot.curve(plot.graph(|x| 0.5 + knobs.curve(x - 0.5)), 0.5, colour);
    desk.controls("drive", ["gain", "mix"]).into()
}

fn equaliser(ui: &Ui, desk: &mut Desk, plot: &Plot, colour: Color32) -> Vec<Control> {
    let (knobs, catalog): (EqKnobs, _) =
        (desk.sound.knobs(desk.sound.index("eq", "on")), desk.sound.catalog());
    let (rate, height) = (desk.monitor.sample_rate, |db: f32| 0.5 + 0.5 * db / EQ_REACH_DB);
    plot.level_line(0.5);
    plot.frequency_grid();
    plot.curve(plot.graph(|x| height(20.0 * knobs.gain_at(hz_at(x), rate).log10())), 0.5, colour);
    let [low, mid, high, q, low_hz, mid_hz, high_hz] =
        desk.controls("eq", ["low", "mid", "high", "mid_q", "low_freq", "mid_freq", "high_freq"]);
    for (name, gain, hz) in
        [("Low shelf", low, low_hz), ("Bell", mid, mid_hz), ("High shelf", high, high_hz)]
    {
        let centre = plot
            .area
            .at(share_of(desk.sound.value(hz.index)), height(desk.sound.value(gain.index)));
        let [(lowest, highest), (_, most_db)] =
            [hz, gain].map(|at| catalog.params()[at.index].bounds());
        let spans = [
            (hz.index, 1.0 / (share_of(highest) - share_of(lowest))),
            (gain.index, EQ_REACH_DB / most_db),
        ];
        let response = plot.handle(ui, desk, (centre, 4.0, colour), name, spans.map(Some));
        if response.hovered() && gain.index == mid.index {
            control::turn_wheel(ui, desk, &response, q.index);
        }
    }
    vec![low, mid, high, q, low_hz, mid_hz, high_hz]
}

/// How the three copies wander, over two seconds.
fn chorus(_: &Ui, desk: &mut Desk, plot: &Plot, colour: Color32) -> Vec<Control> {
    let [rate, depth, mix] = ["rate", "depth", "mix"].map(|key| desk.sound.get("chorus", key));
    for copy in [0.0, 1.0, 2.0] {
        let middle = 0.3 + 0.2 * copy;
        plot.level_line(middle);
        let wander = |x: f32| middle + 0.0028 * depth * (TAU * (2.0 * rate * x + copy / 3.0)).sin();
        plot.line(plot.graph(wander), 1.6, colour.gamma_multiply(0.45 + 0.0055 * mix));
    }
    plot.note(Align2::RIGHT_BOTTOM, "2 s");
    desk.controls("chorus", ["rate", "depth", "mix"]).into()
}

/// The echoes of one click, with the left side above the right.
fn delay(_: &Ui, desk: &mut Desk, plot: &Plot, colour: Color32) -> Vec<Control> {
    let knobs: DelayKnobs = desk.sound.knobs(desk.sound.index("delay", "sync"));
    let apart_s = knobs.seconds(desk.monitor.bpm()) as f32;
    let span_s = (4.5 * apart_s).max(2.0).min(40.0 * apart_s);
    plot.level_line(0.5);
    for echo in 0..=(span_s / apart_s) as i32 {
        let x = 0.04 + 0.92 * echo as f32 * apart_s / span_s;
        let level = 0.45 * knobs.feedback.powi((echo - 1).max(0)).sqrt();
        let mut sides = [level, level * if echo == 0 { 1.0 } else { 1.0 - knobs.ping_pong }];
        sides.rotate_left((echo as usize + 1) % 2);
        let ends = [plot.area.at(x, 0.5 + sides[0]), plot.area.at(x, 0.5 - sides[1])];
        plot.painter.line_segment(ends, (3.0, if echo == 0 { theme::HOVERED } else { colour }));
    }
    plot.note(Align2::RIGHT_BOTTOM, &format!("Every {}", words::seconds(apart_s)));
    let [sync, time, feedback, ping_pong, low_cut, high_cut] =
        desk.controls("delay", ["sync", "time", "feedback", "ping_pong", "low_cut", "high_cut"]);
    vec![sync, time.idle(knobs.sync_beats > 0.0), feedback, ping_pong, low_cut, high_cut]
}

/// The fall through 60 dB of the whole, and roughly of the highs.
fn reverb(_: &Ui, desk: &mut Desk, plot: &Plot, colour: Color32) -> Vec<Control> {
    let [decay_s, damping, predelay_s] =
        ["decay", "damping", "predelay"].map(|key| desk.sound.get("reverb", key));
    let span_s = (decay_s + predelay_s).max(4.0) * 1.1;
    (1..=span_s as usize).for_each(|second| plot.upright_line(second as f32 / span_s, theme::LINE));
    for (length_s, colour) in
        [(decay_s, colour), (decay_s / (1.0 + damping / 100.0), colour.gamma_multiply(0.5))]
    {
        let corners = [(predelay_s, 0.0), (predelay_s, 0.95), (predelay_s + length_s, 0.0)];
        plot.curve(
            corners.map(|(time_s, y)| plot.area.at(0.03 + time_s / span_s, y)).into(),
            0.0,
            colour,
        );
    }
    plot.note(Align2::RIGHT_TOP, &format!("−60 dB after {}", words::seconds(decay_s)));
    desk.controls("reverb", ["size", "decay", "damping", "predelay", "low_cut", "high_cut"]).into()
}

/// The level that goes in runs across, and the one that comes out runs up.
fn compressor(ui: &Ui, desk: &mut Desk, plot: &Plot, colour: Color32) -> Vec<Control> {
    let knobs: CompressorKnobs = desk.sound.knobs(desk.sound.index("compressor", "on"));
    let share = |db: f32| 1.0 - db / COMPRESSOR_FLOOR_DB;
    let out = |db: f32| share(db - knobs.reduction_db(db) + knobs.makeup_db);
    plot.line(plot.graph(|x| x), 1.0, theme::RAISED);
    plot.curve(plot.graph(|x| out(COMPRESSOR_FLOOR_DB * (1.0 - x))), 0.0, colour);
    let controls =
        desk.controls("compressor", ["threshold", "ratio", "makeup", "attack", "release"]);
    let (index, knee) = (controls[0].index, knobs.threshold_db);
    let span = COMPRESSOR_FLOOR_DB / desk.sound.catalog().params()[index].bounds().0;
    let centre = plot.area.at(share(knee), out(knee).min(1.0));
    plot.handle(ui, desk, (centre, 4.0, colour), "Knee", [Some((index, span)), None]);
    controls.into()
}
