//! A file's programs, its labelled controllers and its problems.

use std::ops::Range;

use consort_instruments::sampler::{KNOBS, gauges};
use consort_rack::core::notes::{CHANNELS, Channel};
use consort_rack::formats::bank::{Bank, Format, ProblemKind};
use egui::{Align, Rect, Role, ScrollArea, Ui, vec2};

use super::View;
use crate::desk::Desk;
use crate::widgets::control::Control;
use crate::widgets::{Button, Text, card, choice, knob, scope, slider};
use crate::{Divide, theme};

const ROW_HEIGHT: f32 = 20.0;
const PROBLEM_HEIGHT: f32 = 46.0;
const KNOB_HEIGHT: f32 = 74.0;
const KNOB_COLUMNS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Tab {
    Programs,
    Knobs,
    Problems,
}

pub(super) fn show(
    ui: &mut Ui,
    desk: &mut Desk,
    rect: Rect,
    view: &View<'_>,
    chosen: &mut Option<Tab>,
) {
    let mut card = card(ui, rect, "", desk.accent);
    let bank = view.sound.as_ref().map(|sound| &sound.bank);
    let problems = bank.map_or(0, |bank| bank.problems.iter().count());
    let likeliest = match bank {
        Some(bank) if bank.problems.missing() > 0 => Tab::Problems,
        Some(bank) if bank.labelled().next().is_some() => Tab::Knobs,
        _ => Tab::Programs,
    };
    let name = if problems > 0 { format!("Problems {problems}") } else { "Problems".to_owned() };
    for (tab, name, text, width) in [
        (Tab::Programs, "Programs", "Programs", 70.0),
        (Tab::Knobs, "Knobs", "Knobs", 54.0),
        (Tab::Problems, "Problems", &name, 104.0),
    ] {
        let button =
            Button::new(name).text(Text::new(text).font(theme::bold(11.0))).role(Role::Tab).quiet();
        if button
            .lit(chosen.unwrap_or(likeliest) == tab, desk.accent)
            .show(ui, card.header.cut_left(width))
            .clicked()
        {
            *chosen = Some(tab);
        }
    }
    match chosen.unwrap_or(likeliest) {
        Tab::Programs => show_programs(ui, desk, card.body, view, bank),
        Tab::Knobs => show_knobs(ui, desk, card.body, view, bank),
        Tab::Problems => show_problems(ui, card.body, bank),
    }
}

/// Rows that scroll in a well, or else what to say of there being none.
fn list(
    ui: &mut Ui,
    rect: Rect,
    (count, height): (usize, f32),
    none: &str,
    mut row: impl FnMut(&Ui, Rect, usize),
) {
    ui.painter().rect_filled(rect, theme::RADIUS, theme::WELL);
    if count == 0 {
        Text::label(none).rows(3).show(ui, rect.shrink(theme::PADDING), Align::Center);
    }
    let mut list = scope(ui, none, rect.shrink(3.0));
    list.spacing_mut().item_spacing.y = 0.0;
    let mut show = |ui: &mut Ui, rows: Range<usize>| {
        for index in rows {
            let (_, rect) = ui.allocate_space(vec2(ui.available_width(), height));
            let focused = || ui.memory(|memory| memory.focused());
            let before = focused();
            row(ui, rect, index);
            if focused().is_some() && focused() != before {
                ui.scroll_to_rect(rect, None);
            }
        }
    };
    let area = ScrollArea::vertical().auto_shrink(false);
    // The Tab key reaches only the rows that are laid out.
    if count <= KNOBS / KNOB_COLUMNS {
        area.show(&mut list, |ui| show(ui, 0..count));
    } else {
        area.show_rows(&mut list, height, count, show);
    }
}

fn show_programs(
    ui: &mut Ui,
    desk: &mut Desk,
    mut rect: Rect,
    view: &View<'_>,
    bank: Option<&Bank>,
) {
    let bank = bank.filter(|bank| bank.format == Format::SoundFont);
    let [number, program, drums] = desk
        .controls(view.prefix, ["bank", "program", "drums"])
        .map(|control| control.idle(bank.is_none()));
    let mut row = rect.cut_bottom(theme::ROW_HEIGHT - 2.0);
    for (label, width, control) in [("Bank", 26.0, number), ("No.", 18.0, program)] {
        Text::label(label).paint(ui, row.cut_left(width), Align::Min);
        slider::number(ui, desk, row.cut_left(42.0), control);
    }
    choice::toggle(ui, desk, row, drums.index, (Text::label("Drums on 10"), desk.accent));

    let current = view.sound.as_ref().map(|sound| view.program(sound));
    let playing = desk.monitor.gauges(desk.layer);
    list(
        ui,
        rect,
        (bank.map_or(0, |bank| bank.programs.len()), ROW_HEIGHT),
        "Only a SoundFont has programs.",
        |ui, rect, index| {
            let Some(own) = bank.map(|bank| &bank.programs[index]) else { return };
            let name = format!("{}:{} {}", own.bank, own.number, own.name);
            let button = Button::new(&name).text(Text::new("")).role(Role::ListBoxOption).quiet();
            if button.lit(current == Some(index), desk.accent).show(ui, rect).clicked() {
                desk.sound.set(number.index, own.bank.into());
                desk.sound.set(program.index, own.number.into());
            }
            let mut inside = rect.shrink2(vec2(theme::GAP, 0.0));
            Text::label(format!("{}:{}", own.bank, own.number)).paint(
                ui,
                inside.cut_left(46.0),
                Align::Min,
            );
            // The channels that a song has given it to.
            let plays_it = |channel: &usize| {
                current != Some(index)
                    && playing.is_some_and(|all| all[gauges::PROGRAMS + channel] == index as f32)
            };
            if let Some(channel) = (0..CHANNELS).find(plays_it) {
                Text::label(format!("ch {}", channel + 1)).colour(theme::GOOD).paint(
                    ui,
                    inside.cut_right(34.0),
                    Align::Max,
                );
            }
            Text::new(&own.name).paint(ui, inside, Align::Min);
        },
    );
}

fn show_knobs(ui: &mut Ui, desk: &mut Desk, rect: Rect, view: &View<'_>, bank: Option<&Bank>) {
    let labelled: Vec<_> = bank.into_iter().flat_map(Bank::labelled).take(KNOBS).collect();
    let first = desk.sound.index(view.prefix, "knob1");
    let rows = (labelled.len().div_ceil(KNOB_COLUMNS), KNOB_HEIGHT);
    list(ui, rect, rows, "An SFZ instrument's labelled controllers show here.", |ui, rect, row| {
        let knobs = labelled.iter().enumerate().skip(row * KNOB_COLUMNS);
        for (cell, (place, (control, label))) in rect.grid(KNOB_COLUMNS, 1).zip(knobs) {
            let title = Text::label(*label).show(
                ui,
                knob::cell_parts(cell)[0].shrink2(vec2(2.0, 0.0)),
                Align::Center,
            );
            title.on_hover_text(format!("CC {}", control.number));
            let resting =
                (127.0 * control.value.unwrap_or_else(|| Channel::resting(control.number))).round();
            desk.sound.stand_in(first + place, resting);
            knob::without_label(ui, desk, cell, Control::new(first + place));
        }
    });
}

fn show_problems(ui: &mut Ui, rect: Rect, bank: Option<&Bank>) {
    let problems: Vec<_> = bank.into_iter().flat_map(|bank| bank.problems.iter()).collect();
    list(
        ui,
        rect,
        (problems.len(), PROBLEM_HEIGHT),
        "Nothing is missing or ignored.",
        |ui, rect, index| {
            let (problem, mut inside) = (problems[index], rect.shrink2(vec2(theme::GAP, 2.0)));
            let (file, line) =
                (problem.place.file.file_name().unwrap_or_default().display(), problem.place.line);
            let place = if line > 0 { format!("{file}, line {line}") } else { file.to_string() };
            let colour =
                if problem.kind == ProblemKind::Remark { theme::WARNING } else { theme::BAD };
            let title = inside.cut_top(12.0);
            Text::label(place).colour(colour).show(ui, title, Align::Min);
            Text::label(&problem.text).colour(theme::TEXT).rows(2).show(
                ui,
                inside.with_min_y(title.bottom()),
                Align::Min,
            );
        },
    );
}
