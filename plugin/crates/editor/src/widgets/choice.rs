//! Controls for choices and switches.

use std::borrow::Cow;

use consort_rack::core::params::{Param, Range};
use egui::{Align, Color32, Rect, Role, Ui, vec2};

use super::control::{Control, explain};
use super::{Button, Text, dropdown, knob, menu, menu_item};
use crate::desk::Desk;
use crate::{Divide, theme, words};

/// What each of a parameter's choices is called. One that is the key of another parameter of the
/// same instrument, as a routing's target is, has that one's name.
fn name_of(desk: &Desk, params: &[Param], param: &Param, choice: &str) -> String {
    let macro_name = choice.strip_prefix("macro").and_then(|number| {
        let name = desk.sound.patch().macro_names.get(number.parse::<usize>().ok()? - 1)?;
        (!name.is_empty()).then(|| format!("{number}: {name}"))
    });
    let target_name = || {
        let instrument = param.key.strip_suffix(".target")?.rsplit_once('.')?.0;
        let target = &params[desk.sound.patch().index_of(&format!("{instrument}.{choice}"))?];
        Some(target.name.splitn(3, ' ').last()?.to_owned())
    };
    macro_name.or_else(target_name).unwrap_or_else(|| words::choice(choice))
}

fn choices(param: &Param) -> &[Cow<'static, str>] {
    match &param.range {
        Range::Choice(names) => names,
        _ => &[],
    }
}

/// A menu of the choices.
pub fn list(ui: &Ui, desk: &mut Desk, rect: Rect, control: Control) {
    let (params, index) = (desk.sound.params(), control.index);
    let (param, current) = (&params[index], desk.sound.value(index) as usize);
    let text = Text::label(name_of(desk, &params, param, &choices(param)[current]));
    let ink = if control.is_idle { theme::FAINT } else { theme::TEXT };
    let response = dropdown(ui, rect, &param.name, text.colour(ink));
    menu(&response, |ui| {
        for (place, choice) in choices(param).iter().enumerate() {
            if menu_item(ui, &name_of(desk, &params, param, choice), place == current) {
                desk.sound.set(index, place as f32);
            }
        }
    });
    explain(ui, desk, &response, index);
}

/// All the choices side by side, at the right end of `row`, which loses that room.
pub fn segments(ui: &Ui, desk: &mut Desk, row: &mut Rect, control: Control, suffix: &str) {
    let (params, index) = (desk.sound.params(), control.index);
    let param = &params[index];
    let texts: Vec<_> =
        choices(param).iter().map(|choice| words::choice(choice) + suffix).collect();
    let width = |text: &String| Text::label(text).lay_out(ui, row.width()).size().x + 14.0;
    let widths: Vec<_> = texts.iter().map(width).collect();
    let mut rest = row.cut_right(widths.iter().sum());
    ui.painter().rect_filled(rest, theme::RADIUS, theme::WELL);
    let colour = if control.is_idle { theme::FAINT } else { desk.accent };
    for (place, (text, width)) in texts.iter().zip(widths).enumerate() {
        let (name, rect);
        (name, (rect, rest)) =
            (format!("{}: {text}", param.name), rest.split_left_right_at_x(rest.left() + width));
        let button = Button::new(&name).text(Text::label(text)).role(Role::RadioButton).quiet();
        let response = button.lit(desk.sound.value(index) == place as f32, colour).show(ui, rect);
        if response.clicked() {
            desk.sound.set(index, place as f32);
        }
        explain(ui, desk, &response, index);
    }
}

/// A button that is lit while its switch is on.
pub fn toggle(ui: &Ui, desk: &mut Desk, rect: Rect, index: usize, (text, colour): (Text, Color32)) {
    let (params, is_on) = (desk.sound.params(), desk.sound.value(index) != 0.0);
    let button = Button::new(&params[index].name).text(text).role(Role::Switch);
    let response = button.lit(is_on, colour).show(ui, rect);
    if response.clicked() {
        desk.sound.set(index, f32::from(!is_on));
    }
    explain(ui, desk, &response, index);
}

/// A switch that says whether it is on.
pub fn switch(ui: &Ui, desk: &mut Desk, rect: Rect, index: usize) {
    let text = Text::label(if desk.sound.value(index) != 0.0 { "On" } else { "Off" });
    toggle(ui, desk, rect, index, (text, desk.accent));
}

/// A choice or a switch in the place of a knob.
pub fn cell(ui: &Ui, desk: &mut Desk, cell: Rect, control: Control) {
    let params = desk.sound.params();
    let (param, [label, middle, _]) = (&params[control.index], knob::cell_parts(cell));
    let colour = if control.is_idle { theme::FAINT } else { theme::MUTED };
    Text::label(control.label(param)).colour(colour).paint(ui, label, Align::Center);
    let middle = middle.translate(vec2(0.0, 2.0)).band(theme::ROW_HEIGHT);
    let narrowed =
        |width: f32| middle.shrink2(vec2((0.5 * (middle.width() - width)).max(1.5), 0.0));
    match param.range {
        Range::Switch => switch(ui, desk, narrowed(42.0), control.index),
        _ => list(ui, desk, narrowed(76.0), control),
    }
}
