//! The wind's page: how it has blown, what it is made of at this moment, and its controls.

use std::collections::VecDeque;

use consort_instruments::wind::{BAND_FILTER, Weather, WindKnobs, gauges};
use consort_rack::core::dsp::filter::gain_at;
use egui::{Align, Align2, Rect, Ui, vec2};

use super::parts::{CONTROLS_HEIGHT, routed, show_controls};
use crate::desk::Desk;
use crate::monitor::{hz_at, share_of};
use crate::widgets::control::Control;
use crate::widgets::plot::Plot;
use crate::widgets::{Text, card, slider};
use crate::{Divide, theme, words};

const HISTORY_S: f64 = 10.0;
/// The speed at the top of the picture, over that of a steady wind at full intensity.
const TOP_SPEED: f32 = 1.6;
const RANGE_DB: std::ops::RangeInclusive<f32> = -66.0..=-6.0;
/// Any rate at which the bands keep their shapes.
const DRAWN_RATE: f32 = 192_000.0;

#[derive(Default)]
pub struct Panel {
    /// When each frame was drawn, with the wind's level and its speed. Empty while it sleeps.
    history: VecDeque<(f64, [f32; 2])>,
}

impl Panel {
    pub fn show(&mut self, ui: &Ui, desk: &mut Desk, mut rect: Rect, prefix: &str) {
        let (routed, sources) = routed::<WindKnobs>(desk, prefix);
        let (knobs, _) = routed.for_note(&sources);
        let weather = desk.monitor.gauges(desk.layer).map(|all| Weather {
            level: all[gauges::LEVEL],
            drifts: all[gauges::DRIFTS].try_into().expect("there is a gauge for each drift"),
        });
        let strip = card(ui, rect.cut_top(32.0), "Intensity", desk.accent).header;
        let intensity = Control::new(desk.sound.index(prefix, "intensity"));
        slider::show(ui, desk, strip, intensity, 44.0);
        let [lower, upper] = [0; 2].map(|_| rect.cut_bottom(CONTROLS_HEIGHT));
        let [past, present] = rect.columns([1.0, 1.0]);
        self.show_history(ui, desk, past, &knobs, weather);
        show_bands(ui, desk, present, &knobs, weather);

        let ([motion, air], [rumble, whistles]) =
            (upper.columns([1.0; 2]), lower.columns([1.0; 2]));
        show_controls(ui, desk, (motion, "Motion"), (prefix, ["glide", "gusts", "gust_rate"]));
        show_controls(ui, desk, (air, "Air"), (prefix, ["air", "hiss", "width"]));
        show_controls(
            ui,
            desk,
            (rumble, "Rumble"),
            (prefix, ["rumble", "low", "high", "roughness"]),
        );
        show_controls(ui, desk, (whistles, "Whistles"), (prefix, ["whistle", "tone", "resonance"]));
    }

    fn show_history(
        &mut self,
        ui: &Ui,
        desk: &Desk,
        rect: Rect,
        knobs: &WindKnobs,
        weather: Option<Weather>,
    ) {
        let now_s = ui.input(|input| input.time);
        self.history.retain(|(at_s, _)| weather.is_some() && now_s - at_s <= HISTORY_S);
        self.history.extend(weather.map(|now| (now_s, [now.level, now.level * knobs.gust(&now)])));

        let part = card(ui, rect, "Speed", desk.accent);
        let caption = format!("The last {HISTORY_S} s, and the mean");
        Text::label(caption).paint(ui, part.header, Align::Max);
        let plot = Plot::new(ui, part.body, vec2(1.0, 1.0));
        for (level, name) in [(0.5, "50%"), (1.0, "100%")] {
            plot.level_line(level / TOP_SPEED);
            plot.mark_level(level / TOP_SPEED, name);
        }
        let [mean, speed] = [0, 1].map(|course| {
            let point = |(at_s, heights): &(f64, [f32; 2])| {
                plot.area.at(1.0 - ((now_s - at_s) / HISTORY_S) as f32, heights[course] / TOP_SPEED)
            };
            self.history.iter().map(point).collect()
        });
        plot.curve(speed, 0.0, desk.accent);
        plot.line(mean, 1.0, theme::MUTED);
        if weather.is_none() && knobs.intensity == 0.0 {
            plot.note(Align2::LEFT_TOP, "Asleep. Raise the intensity; it needs no note.");
        }
    }
}

/// While it sleeps, they are drawn faintly as a steady wind at full intensity has them.
fn show_bands(ui: &Ui, desk: &Desk, rect: Rect, knobs: &WindKnobs, weather: Option<Weather>) {
    let (colour, when) = weather.map_or((theme::FAINT, "At full, the"), |_| (desk.accent, "The"));
    let weather = weather.unwrap_or(Weather { level: 1.0, ..Weather::default() });
    let (bands, (rumble_hz, rumble)) = (knobs.bands(&weather), knobs.rumble_tone(&weather));
    let part = card(ui, rect, "Spectrum", desk.accent);
    let caption = format!("{when} rumble is at {} Hz", words::number(rumble_hz.round()));
    Text::label(caption).paint(ui, part.header, Align::Max);
    let plot = Plot::new(ui, part.body, vec2(1.0, 1.0));
    plot.frequency_grid();
    let height = |power: f32| egui::remap(10.0 * power.max(1e-12).log10(), RANGE_DB, 0.0..=1.0);
    // As power in each octave, which is how the ear weighs it.
    let points = plot.graph(|x| {
        let powers = bands.iter().map(|band| {
            let gain =
                gain_at(BAND_FILTER, [band.hz / DRAWN_RATE, band.resonance], hz_at(x) / DRAWN_RATE);
            (band.level * gain).powi(2) * hz_at(x) / band.hz
        });
        height(powers.sum())
    });
    plot.curve(points, 0.0, colour);
    let ends =
        [0.0, height(rumble * rumble).max(0.0)].map(|y| plot.area.at(share_of(rumble_hz), y));
    plot.painter.line_segment(ends, (1.5, colour));
}
