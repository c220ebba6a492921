//! One oscillator: its wave or table, and its knobs.

use consort_instruments::synth::wavetable;
use consort_rack::core::dsp::LfoShape;
use consort_rack::core::dsp::oscillator::{Wave, Wavetable};
use egui::{Color32, Pos2, Rect, Ui, vec2};

use super::{Voice, picture_and_knobs};
use crate::desk::{Desk, Purpose};
use crate::widgets::plot::Plot;
use crate::widgets::{Text, card, choice, control, dropdown, menu, menu_item};
use crate::{Divide, theme};

/// How many of a table's cycles stand behind the one that sounds.
const CYCLES_SHOWN: usize = 9;

pub(super) fn show(ui: &Ui, desk: &mut Desk, rect: Rect, voice: &Voice<'_>, index: usize) {
    let (prefix, knobs) =
        (format!("{}.osc{}", voice.prefix, index + 1), voice.knobs.voice.oscillators[index]);
    let [wave, level, pitch, fine, pulse_width, position, unison, detune, width] = desk.controls(
        &prefix,
        ["wave", "level", "pitch", "fine", "pulse_width", "position", "unison", "detune", "width"],
    );
    let is_live = |control: control::Control| {
        desk.sound.value(control.index) != 0.0 || desk.routing.to(control.index).next().is_some()
    };
    let modulates =
        index == 1 && desk.controls(voice.prefix, ["fm", "ring"]).into_iter().any(is_live);
    let is_idle = !is_live(level) && !modulates;
    let colour = if is_idle { theme::FAINT } else { desk.accent };
    let mut card =
        card(ui, rect, &format!("Osc {}", index + 1), if is_idle { theme::MUTED } else { colour });
    choice::segments(ui, desk, &mut card.header, wave.idle(is_idle), "");

    let (mut picture, cells) = picture_and_knobs(card.body, 4);
    let share = |desk: &Desk, index| desk.routing.live_value(&desk.sound, index) / 100.0;
    if knobs.wave == Wave::Table {
        let attachment = desk.sound.catalog().attachment_index(&format!("{prefix}.table"));
        let attachment = attachment.expect("each oscillator has a table");
        choose_table(ui, desk, picture.cut_bottom(20.0), attachment);
        let (plot, attached) =
            (Plot::new(ui, picture, vec2(6.0, 4.0)), desk.sound.patch().attached(attachment));
        attached.0.prepare();
        wavetable(attached)
            .inspect(|table| paint_table(&plot, table, share(desk, position.index), colour));
        plot.grip(
            ui,
            desk,
            picture,
            &format!("Osc {} picture", index + 1),
            [None, Some((position.index, 1.0))],
        );
    } else {
        let (plot, duty) =
            (Plot::new(ui, picture, vec2(8.0, 14.0)), share(desk, pulse_width.index));
        let level = |turns: f32| match knobs.wave {
            Wave::Pulse => {
                if turns < duty {
                    1.0
                } else {
                    -1.0
                }
            }
            Wave::Saw => LfoShape::Ramp.level(turns + 0.5),
            Wave::Triangle => LfoShape::Triangle.level(turns),
            _ => LfoShape::Sine.level(turns),
        };
        plot.level_line(0.5);
        let mut points = plot.graph(|turns| 0.5 + 0.5 * level(turns));
        points.insert(0, plot.area.at(0.0, 0.5));
        points.push(plot.area.at(1.0, 0.5));
        points.dedup_by(|a, b| a.distance(*b) < 0.1);
        plot.curve(points, 0.5, colour);
    }

    let is_alone = knobs.unison == 1;
    let controls = [
        pitch,
        fine,
        position.idle(knobs.wave != Wave::Table),
        unison,
        detune.idle(is_alone),
        width.labelled("Spread").idle(is_alone),
        pulse_width.labelled("Pulse").idle(knobs.wave != Wave::Pulse),
    ];
    let controls: Vec<_> =
        [level].into_iter().chain(controls.map(|control| control.idle(is_idle))).collect();
    control::grid(ui, desk, cells, (4, 2), &controls);
}

fn choose_table(ui: &Ui, desk: &mut Desk, rect: Rect, index: usize) {
    let declared = desk.sound.catalog().attachments()[index].declared;
    let (names, text) = ((declared.names)(), desk.sound.patch().attachment_text(index));
    let current = names.iter().copied().find(|name| name.eq_ignore_ascii_case(text.trim()));
    let shown = Text::label(current.unwrap_or("From a file")).colour(theme::TEXT);
    menu(&dropdown(ui, rect, declared.name, shown), |ui| {
        if menu_item(ui, "Open a WAV file…", false) {
            desk.choose_file(Purpose::Attachment(index));
        }
        ui.separator();
        for name in names {
            if menu_item(ui, name, current == Some(name)) {
                desk.library.choose(index, name);
            }
        }
    });
}

/// The cycles one behind another, with the blend at `position` among them.
fn paint_table(plot: &Plot, table: &Wavetable, position: f32, colour: Color32) {
    let last = table.cycles() - 1;
    let cycle_at = |depth: f32, stride: usize| -> Vec<Pos2> {
        let place = depth * last as f32;
        let blend =
            table.outline(place as usize).zip(table.outline((place as usize + 1).min(last)));
        let levels: Vec<_> =
            blend.step_by(stride).map(|(a, b)| egui::lerp(a..=b, place.fract())).collect();
        let point = |(at, level): (usize, &f32)| {
            let x = 0.76 * at as f32 / (levels.len() - 1) as f32 + 0.24 * depth;
            plot.area.at(x, 0.24 + 0.52 * depth + 0.21 * level.clamp(-1.2, 1.2))
        };
        levels.iter().enumerate().map(point).collect()
    };
    let shown = CYCLES_SHOWN.min(last + 1);
    for cycle in (0..shown).rev().filter(|_| last > 0) {
        plot.line(cycle_at(cycle as f32 / (shown - 1) as f32, 8), 1.0, colour.gamma_multiply(0.2));
    }
    let depth = if last > 0 { position.clamp(0.0, 1.0) } else { 0.5 };
    plot.curve(cycle_at(depth, 4), 0.24 + 0.52 * depth, colour);
}
