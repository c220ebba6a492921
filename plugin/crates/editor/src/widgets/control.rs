//! What every control of a parameter does, whatever it looks like.

use consort_instruments::Source;
use consort_rack::core::params::Param;
use egui::accesskit::{Action, ActionData};
use egui::{
    Event, EventFilter, Key, MouseWheelUnit, Popup, Rect, Response, RichText, Sense,
    SetOpenCommand, StrokeKind, Ui, Vec2, WidgetInfo,
};

use super::button::hand_back_the_keyboard;
use super::entry::{Entry, Subject};
use super::{choice, focus_ring, knob, menu_item};
use crate::desk::Desk;
use crate::routing::source_name;
use crate::{Divide, Severity, theme, words};

/// How much slower all moves while Shift is down.
const FINE: f32 = 0.1;
/// Shares of a knob's travel.
const WHEEL_STEP: f32 = 0.02;
const ARROW_STEP: f32 = 0.01;
const PAGE_STEPS: f32 = 10.0;
/// What a touchpad scrolls for one notch of a wheel.
const POINTS_A_NOTCH: f32 = 40.0;

/// A parameter as a view wants it shown.
#[derive(Clone, Copy)]
pub struct Control {
    pub index: usize,
    label: Option<&'static str>,
    /// It can be set, but has no effect at present.
    pub is_idle: bool,
}

impl Control {
    pub fn new(index: usize) -> Self {
        Self { index, label: None, is_idle: false }
    }

    /// For where the declared label is too long, or says too little.
    pub fn labelled(self, label: &'static str) -> Self {
        Self { label: Some(label), ..self }
    }

    pub fn idle(self, is_idle: bool) -> Self {
        Self { is_idle: self.is_idle || is_idle, ..self }
    }

    pub fn label(self, param: &Param) -> &str {
        self.label.unwrap_or(&param.label)
    }
}

impl Desk {
    pub fn controls<const N: usize>(&self, prefix: &str, keys: [&str; N]) -> [Control; N] {
        keys.map(|key| Control::new(self.sound.index(prefix, key)))
    }
}

/// Shows controls row by row, each in the form that its declaration calls for.
pub fn grid(
    ui: &Ui,
    desk: &mut Desk,
    rect: Rect,
    (columns, rows): (usize, usize),
    controls: &[Control],
) {
    let params = desk.sound.params();
    for (&control, cell) in controls.iter().zip(rect.grid(columns, rows)) {
        match params[control.index].is_number() {
            true => _ = knob::show(ui, desk, cell, control),
            false => choice::cell(ui, desk, cell, control),
        }
    }
}

/// Makes `rect` move a parameter. `travel` is how far a point of dragging moves it, along each axis.
pub fn operate(ui: &Ui, desk: &mut Desk, rect: Rect, index: usize, travel: Vec2) -> Response {
    let params = desk.sound.params();
    let param = &params[index];
    let response = ui.interact(rect, ui.make_persistent_id(index), Sense::click_and_drag());
    drag(ui, desk, &response, index, travel);
    if response.double_clicked() {
        desk.sound.set(index, param.default);
    }
    if response.hovered() {
        turn_wheel(ui, desk, &response, index);
    }
    if response.has_focus() {
        press_keys(ui, desk, &response, index);
    }
    obey_screen_reader(ui, desk, &response, index);

    let value = desk.sound.value(index);
    response.widget_info(|| WidgetInfo {
        current_text_value: Some(words::value(param, value)),
        ..WidgetInfo::slider(true, value.into(), &param.name)
    });
    ui.ctx().accesskit_node_builder(response.id, |node| {
        node.set_min_numeric_value(param.bounds().0.into());
        node.set_max_numeric_value(param.bounds().1.into());
        for action in [Action::Increment, Action::Decrement, Action::SetValue] {
            node.add_action(action);
        }
    });
    focus_ring(ui, &response);
    explain(ui, desk, &response, index);
    response
}

/// Moves a parameter with the pointer while that is down on `response`.
pub fn drag(ui: &Ui, desk: &mut Desk, response: &Response, index: usize, travel: Vec2) {
    let ([is_new, is_down, is_over], moved, is_fine) = ui.input(|input| {
        let mouse = &input.pointer;
        let button = [mouse.primary_pressed(), mouse.primary_down(), mouse.primary_released()];
        (button, mouse.delta(), input.modifiers.shift)
    });
    // It lies between the steps of the parameter's grid, so that a slow drag adds up.
    let (id, is_held) = (response.id.with(index), response.is_pointer_button_down_on() && is_down);
    let mut position = ui.data_mut(|data| data.remove_temp::<f32>(id)).filter(|_| !is_new);
    // The last stretch may come in the same frame as the release.
    if let Some(position) =
        position.as_mut().filter(|_| (is_held || is_over) && moved.dot(travel) != 0.0)
    {
        *position =
            (*position + moved.dot(travel) * if is_fine { FINE } else { 1.0 }).clamp(0.0, 1.0);
        desk.sound.set(index, desk.sound.params()[index].value_at(*position));
    }
    if is_held {
        desk.sound.hold(index);
        ui.data_mut(|data| data.insert_temp(id, position.unwrap_or(desk.sound.position(index))));
    }
}

/// Moves a stepped parameter by whole steps, and a continuous one by shares of its travel.
fn step(ui: &Ui, desk: &mut Desk, index: usize, steps: f32, share: f32) {
    let params = desk.sound.params();
    let (param, (now_s, is_fine)) = (&params[index], ui.input(|i| (i.time, i.modifiers.shift)));
    let value = if param.is_continuous() {
        param
            .value_at(desk.sound.position(index) + steps * share * if is_fine { FINE } else { 1.0 })
    } else {
        desk.sound.value(index) + steps
    };
    desk.sound.nudge(index, value, now_s);
}

pub fn turn_wheel(ui: &Ui, desk: &mut Desk, response: &Response, index: usize) {
    let mut notches: f32 = ui.input_mut(|input| {
        input.smooth_scroll_delta = Vec2::ZERO;
        let notches = |event: &Event| match *event {
            // Some systems turn the wheel sideways while Shift is down.
            Event::MouseWheel { unit, delta, .. } => {
                (delta.x + delta.y)
                    / if unit == MouseWheelUnit::Point { POINTS_A_NOTCH } else { 1.0 }
            }
            _ => 0.0,
        };
        input.events.iter().map(notches).sum()
    });
    if notches != 0.0 && !desk.sound.params()[index].is_continuous() {
        notches = ui.data_mut(|data| {
            let saved_up = data.get_temp_mut_or(response.id.with("notches"), 0.0_f32);
            let all = *saved_up + notches;
            *saved_up = all.fract();
            all.trunc()
        });
    }
    if notches != 0.0 {
        step(ui, desk, index, notches, WHEEL_STEP);
    }
}

fn press_keys(ui: &Ui, desk: &mut Desk, response: &Response, index: usize) {
    let arrows =
        EventFilter { horizontal_arrows: true, vertical_arrows: true, ..Default::default() };
    ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, arrows));
    let presses = |key| ui.input(|input| input.num_presses(key)) as f32;
    let steps = presses(Key::ArrowUp) + presses(Key::ArrowRight)
        - presses(Key::ArrowDown)
        - presses(Key::ArrowLeft)
        + PAGE_STEPS * (presses(Key::PageUp) - presses(Key::PageDown));
    if steps != 0.0 {
        step(ui, desk, index, steps, ARROW_STEP);
    }
    let params = desk.sound.params();
    let (param, (least, most)) = (&params[index], params[index].bounds());
    let default = param.default;
    for (key, value) in
        [(Key::Home, least), (Key::End, most), (Key::Delete, default), (Key::Backspace, default)]
    {
        if presses(key) > 0.0 {
            desk.sound.set(index, value);
        }
    }
    if presses(Key::Enter) > 0.0 {
        desk.entry = Some(Entry::new(desk, Subject::Value(index), response));
    }
}

fn obey_screen_reader(ui: &Ui, desk: &mut Desk, response: &Response, index: usize) {
    let (steps, value) = ui.input(|input| {
        let count = |action| input.num_accesskit_action_requests(response.id, action) as f32;
        let mut settings = input.accesskit_action_requests(response.id, Action::SetValue);
        let value = settings.find_map(|request| match request.data {
            Some(ActionData::NumericValue(value)) => Some(value as f32),
            _ => None,
        });
        (count(Action::Increment) - count(Action::Decrement), value)
    });
    if steps != 0.0 {
        step(ui, desk, index, steps, ARROW_STEP);
    }
    value.inspect(|value| desk.sound.set(index, *value));
}

/// Gives a control its tooltip and the menu of its right click, which the M key opens too.
pub fn explain(ui: &Ui, desk: &mut Desk, response: &Response, index: usize) {
    if desk.learning() == Some(index) {
        let outline = (1.5, theme::WARNING);
        ui.painter().rect_stroke(response.rect, theme::RADIUS, outline, StrokeKind::Inside);
    }
    let id = response.id.with("menu");
    let wants_menu = response.has_focus() && ui.input(|input| input.key_pressed(Key::M));
    let opening =
        (wants_menu || response.secondary_clicked()).then_some(SetOpenCommand::Bool(true));
    if opening.is_some() || Popup::is_id_open(ui.ctx(), id) {
        Popup::menu(response).id(id).open_memory(opening).show(|ui| {
            fill_menu(ui, desk, response, index);
            hand_back_the_keyboard(ui, response);
        });
    } else if response.hovered() {
        response.clone().on_hover_ui(|ui| {
            let param = &desk.sound.patch().params()[index];
            let title = format!("{}: {}", param.name, words::value(param, desk.sound.value(index)));
            ui.label(RichText::new(title).font(theme::bold(12.0)));
            ui.weak(param.help.replace('`', ""));
            if let Some(number) = desk.controller_of(index) {
                ui.colored_label(theme::WARNING, format!("MIDI controller {number} moves it."));
            }
        });
    }
}

fn fill_menu(ui: &mut Ui, desk: &mut Desk, response: &Response, index: usize) {
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.spacing_mut().button_padding.x = theme::PADDING;
    let params = desk.sound.params();
    let param = &params[index];
    if param.is_number() && menu_item(ui, "Type a value…", false) {
        desk.entry = Some(Entry::new(desk, Subject::Value(index), response));
    }
    if menu_item(ui, "Reset", false) {
        desk.sound.set(index, param.default);
    }
    let number = param.key.strip_prefix("master.macro").and_then(|n| n.parse::<usize>().ok());
    if let Some(number) = number.filter(|_| menu_item(ui, "Rename…", false)) {
        desk.entry = Some(Entry::new(desk, Subject::MacroName(number - 1), response));
    }
    if param.automatable && menu_item(ui, "MIDI learn", false) {
        desk.learn(Some(index));
    }
    if let Some(number) = desk.controller_of(index)
        && menu_item(ui, &format!("Forget controller {number}"), false)
    {
        desk.assign_controller(index, None);
    }
    if desk.routing.takes(&desk.sound, index) {
        ui.separator();
        ui.menu_button("Modulate with", |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for source in desk.routing.sources(&desk.sound) {
                if menu_item(ui, &source_name(&desk.sound, source), false) {
                    connect(desk, source, index);
                }
            }
        });
    }
    for route in desk.routing.touching(index) {
        if menu_item(ui, &format!("Remove {}", source_name(&desk.sound, route.source)), false) {
            desk.routing.clear(&mut desk.sound, route.slot);
        }
    }
}

pub fn connect(desk: &mut Desk, source: Source, index: usize) {
    if let Err(why) = desk.routing.connect(&mut desk.sound, source, index) {
        desk.tell(Severity::Info, why);
    }
}
