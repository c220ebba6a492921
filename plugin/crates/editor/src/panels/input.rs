//! The input's page: its level against the gate's threshold, and its controls.

use std::collections::VecDeque;

use consort_instruments::input::{OPEN_DB, gauges};
use egui::{Align, Align2, Rect, Ui, vec2};

use super::parts::{CONTROLS_HEIGHT, show_controls};
use crate::desk::Desk;
use crate::widgets::plot::Plot;
use crate::widgets::{Text, card, meter};
use crate::{Divide, theme};

pub const HINT: &str =
    "In a DAW, route a track to the sidechain. In the app, turn on the microphone and Monitor.";
const HISTORY_S: f64 = 6.0;

#[derive(Default)]
pub struct Panel {
    /// When each frame was drawn, with the level and what the gate left of it. Empty while it sleeps.
    history: VecDeque<(f64, [f32; 2])>,
}

fn height(db: f32) -> f32 {
    (1.0 - db / OPEN_DB).clamp(0.0, 1.0)
}

impl Panel {
    /// `hint` is shown in a silence.
    pub fn show(&mut self, ui: &Ui, desk: &mut Desk, (mut rect, hint): (Rect, &str), prefix: &str) {
        let [source, gate] = rect.cut_bottom(CONTROLS_HEIGHT).columns([2.0, 3.0]);
        show_controls(ui, desk, (source, "Source"), (prefix, ["channels", "gain"]));
        show_controls(ui, desk, (gate, "Gate"), (prefix, ["gate", "hold", "release"]));

        let heard = desk
            .monitor
            .gauges(desk.layer)
            .map(|all| ([0, 1].map(|side| all[gauges::PEAKS.start + side]), all[gauges::GATE]));
        let ([left, right], openness) = heard.unwrap_or_default();
        let (now_s, level) = (ui.input(|input| input.time), height(20.0 * left.max(right).log10()));
        self.history.retain(|(at_s, _)| heard.is_some() && now_s - at_s <= HISTORY_S);
        self.history.extend(heard.map(|_| (now_s, [level, level * openness])));

        let mut part = card(ui, rect, "Level", desk.accent);
        let (state, colour) = match heard {
            None => ("Nothing comes in", theme::FAINT),
            Some(_) if openness > 0.0 => ("The gate is open", theme::GOOD),
            Some(_) => ("The gate is closed", theme::WARNING),
        };
        Text::label(state).colour(colour).paint(ui, part.header, Align::Max);
        meter::show(ui, part.body.cut_bottom(14.0), [left, right]);
        let plot = Plot::new(ui, part.body, vec2(1.0, 8.0));
        for (db, name) in [(-20.0, "−20 dB"), (-40.0, "−40"), (-60.0, "−60")] {
            plot.level_line(height(db));
            plot.mark_level(height(db), name);
        }
        let [before, after] = [0, 1].map(|course| {
            let point = |(at_s, heights): &(f64, [f32; 2])| {
                plot.area.at(1.0 - ((now_s - at_s) / HISTORY_S) as f32, heights[course])
            };
            self.history.iter().map(point).collect()
        });
        plot.line(before, 1.0, theme::MUTED);
        plot.curve(after, 0.0, desk.accent);
        if heard.is_none() {
            plot.note(Align2::LEFT_TOP, hint);
        }
        let index = desk.sound.index(prefix, "gate");
        let ends = [0.0, 1.0].map(|x| plot.area.at(x, height(desk.sound.value(index))));
        plot.painter.line_segment(ends, (1.0, theme::WARNING));
        plot.handle(
            ui,
            desk,
            (ends[0] + vec2(16.0, 0.0), 4.0, theme::WARNING),
            "The gate's threshold",
            [None, Some((index, 1.0))],
        );
    }
}
