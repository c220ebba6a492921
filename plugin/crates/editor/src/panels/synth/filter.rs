//! The filter, with its response as the knobs set it and as the latest note has it.

use consort_instruments::synth::gauges;
use consort_rack::core::dsp::filter::{FilterMode, gain_at};
use egui::{Pos2, Rect, Ui, vec2};

use super::{Voice, picture_and_knobs};
use crate::Divide;
use crate::desk::Desk;
use crate::monitor::{hz_at, share_of};
use crate::widgets::plot::Plot;
use crate::widgets::{card, choice, control};

const RANGE_DB: std::ops::RangeInclusive<f32> = -42.0..=26.0;

pub(super) fn show(ui: &Ui, desk: &mut Desk, rect: Rect, Voice { prefix, knobs }: &Voice<'_>) {
    let [mode, slope, cutoff, resonance, drive, key_track, envelope, velocity] = desk.controls(
        prefix,
        [
            "filter",
            "slope",
            "cutoff",
            "resonance",
            "drive",
            "key_track",
            "cutoff_env",
            "cutoff_velocity",
        ],
    );
    let (kind, colour) = ((knobs.voice.filter, knobs.voice.slope), desk.accent);
    let mut card = card(ui, rect, "Filter", colour);
    choice::segments(ui, desk, &mut card.header, slope.idle(kind.0 == FilterMode::Comb), " dB");
    choice::list(ui, desk, card.header.cut_right(88.0), mode);

    let (picture, cells) = picture_and_knobs(card.body, 3);
    let (plot, rate) = (Plot::new(ui, picture, vec2(1.0, 1.0)), desk.monitor.sample_rate);
    let height = |gain: f32| egui::remap(20.0 * gain.max(1e-6).log10(), RANGE_DB, 0.0..=1.0);
    let response = |cutoff_hz: f32, resonance: f32| -> Vec<Pos2> {
        // A narrow peak or a comb's teeth fall between the points, so each is the highest around it.
        let reach = 0.5 / plot.area.width();
        plot.graph(|x| {
            let (lowest, highest) = (hz_at(x - reach), hz_at(x + reach));
            let peak = ((lowest / cutoff_hz).ceil() * cutoff_hz).min(highest);
            let gains =
                [hz_at(x), peak].map(|hz| gain_at(kind, [cutoff_hz / rate, resonance], hz / rate));
            height(gains[0].max(gains[1]))
        })
    };
    plot.level_line(height(1.0));
    plot.frequency_grid();
    let set = response(knobs.voice.cutoff_hz.value, knobs.voice.resonance.value);
    match desk.monitor.gauges(desk.layer) {
        Some(gauges) => {
            plot.line(set, 1.0, colour.gamma_multiply(0.45));
            let resonance = desk.routing.live_value(&desk.sound, resonance.index) / 100.0;
            plot.curve(response(gauges[gauges::CUTOFF_HZ].max(1.0), resonance), 0.0, colour);
        }
        None => plot.curve(set, 0.0, colour),
    }
    const SPAN: f32 = 0.45;
    let axes = [Some((cutoff.index, 1.0)), Some((resonance.index, 1.0 / SPAN))];
    let grip = plot.grip(ui, desk, picture, "Filter picture", axes);
    let x = share_of(knobs.voice.cutoff_hz.value).clamp(0.03, 0.97);
    let centre = plot.area.at(x, 0.5 + SPAN * knobs.voice.resonance.value);
    let fill = if grip.hovered() || grip.dragged() { colour } else { crate::theme::WELL };
    plot.painter.circle(centre, 4.0, fill, (1.5, colour));

    let controls = [
        cutoff,
        resonance,
        drive,
        envelope.labelled("Env 2"),
        velocity.labelled("Velocity"),
        key_track,
    ];
    control::grid(ui, desk, cells, (3, 2), &controls);
}
