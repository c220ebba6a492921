//! The keyboard and its wheels, played with the mouse and with the computer's keys.

use std::ops::RangeInclusive;

use consort_rack::core::notes::{Message, cc};
use egui::{
    Align2, Color32, CornerRadius, Event, FontId, Key, Rect, Response, Sense, Ui, WidgetInfo, vec2,
};

use crate::desk::Desk;
use crate::widgets::{Button, Text, focus_ring};
use crate::{Divide, theme, words};

/// From C up, as the black and white keys lie.
const KEYS: [Key; 16] = {
    use Key::*;
    [A, W, S, E, D, F, T, G, Y, H, U, J, K, O, L, P]
};
const KEY_VELOCITY: f32 = 100.0 / 127.0;
const MIN_KEY_WIDTH: f32 = 13.0;
const WHITE: Color32 = Color32::from_rgb(214, 219, 228);
const HELP: &str = "Click lower on a key to strike it harder. The computer's keys from A to P play the \
                    marked stretch, and Z and X move that by an octave.";

pub fn is_black(key: u8) -> bool {
    matches!(key % 12, 1 | 3 | 6 | 8 | 10)
}

/// Each key's rectangle, with the black ones last. The range begins and ends on white keys.
fn lay_out(rect: Rect, keys: RangeInclusive<u8>) -> Vec<(u8, Rect)> {
    let whites: Vec<_> = keys.clone().filter(|&key| !is_black(key)).collect();
    let mut laid: Vec<_> = whites.iter().copied().zip(rect.grid(whites.len(), 1)).collect();
    for at in (0..whites.len() - 1).filter(|&at| is_black(whites[at] + 1)) {
        let white = laid[at].1;
        let size = white.size() * vec2(0.62, 0.6);
        laid.push((
            whites[at] + 1,
            Rect::from_min_size(white.right_top() - vec2(0.5 * size.x, 0.0), size),
        ));
    }
    laid
}

pub struct Keyboard {
    /// The key that the computer's A plays.
    base: u8,
    typed: Vec<(Key, u8)>,
    clicked: Option<u8>,
    /// From 0 to 1. The bend rests in the middle.
    bend: f32,
    wheel: f32,

    /// Whether the window tells keys by their letters, as a plugin's does.
    is_by_letter: bool,
}

impl Default for Keyboard {
    fn default() -> Self {
        Self {
            base: 60,
            typed: Vec::new(),
            clicked: None,
            bend: 0.5,
            wheel: 0.0,

            is_by_letter: false,
        }
    }
}

impl Keyboard {
    pub fn show(&mut self, ui: &Ui, desk: &Desk, mut rect: Rect) {
        self.follow_computer_keys(ui, desk);
        let (bend, response) = wheel(ui, rect.cut_left(16.0), "Pitch bend", self.bend, 0.5);
        self.set_bend(desk, if response.dragged() || response.has_focus() { bend } else { 0.5 });
        let (value, _) = wheel(ui, rect.cut_left(16.0), "Mod wheel", self.wheel, 0.0);
        if std::mem::replace(&mut self.wheel, value) != value {
            let value = (127.0 * value).round() as u8;
            desk.play(Message::Control { channel: 0, number: cc::MOD_WHEEL, value });
        }
        let [up, down] = rect.cut_left(22.0).rows([1.0; 2]);
        for (rect, name, symbol, octaves) in
            [(up, "Octave up", "+", 1), (down, "Octave down", "−", -1)]
        {
            if Button::new(name)
                .text(Text::new(symbol))
                .show(ui, rect)
                .on_hover_text(name)
                .clicked()
            {
                self.shift(octaves);
            }
        }
        self.show_keys(ui, desk, rect);
    }

    fn shift(&mut self, octaves: i8) {
        self.base = self.base.saturating_add_signed(12 * octaves).min(108);
    }

    fn set_bend(&mut self, desk: &Desk, bend: f32) {
        if std::mem::replace(&mut self.bend, bend) != bend {
            desk.play(Message::Bend { channel: 0, value: (16_384.0 * (bend - 0.5)) as i16 });
        }
    }

    fn show_keys(&mut self, ui: &Ui, desk: &Desk, mut rect: Rect) {
        let octaves = ((rect.width() / (7.0 * MIN_KEY_WIDTH)) as u8).clamp(3, 8);
        let first = self.base.saturating_sub(12 * (octaves / 2)).min(120 - 12 * octaves);
        let marks = rect.with_max_y(rect.top() + 2.0);
        rect.min.y += 4.0;
        let keys = lay_out(rect, first..=first + 12 * octaves);

        let response = ui.interact(rect, ui.make_persistent_id("keys"), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(egui::Role::Keyboard, true, "Keyboard"));
        let (is_down, is_tapped) =
            ui.input(|input| (input.pointer.primary_down(), input.pointer.primary_pressed()));
        // A tap can begin and end between two frames.
        let is_played =
            (response.is_pointer_button_down_on() && is_down) || (response.clicked() && is_tapped);
        let struck = response.interact_pointer_pos().filter(|_| is_played).and_then(|at| {
            let (key, rect) = keys.iter().rfind(|(_, rect)| rect.contains(at))?;
            Some((*key, egui::remap(at.y, rect.y_range(), 0.3..=1.0)))
        });
        self.click(desk, struck);
        if struck.is_some() && !is_down {
            ui.ctx().request_repaint_after_secs(0.05);
        }

        let meters = &desk.monitor.meters;
        let held = self.typed.iter().map(|typed| typed.1).chain(self.clicked);
        let held = held.fold(meters.held_keys, |keys, key| keys | 1 << key);
        for &(key, rect) in &keys {
            let layer =
                meters.layers.iter().position(|layer| layer.instrument.keys >> key & 1 == 1);
            let (own, lit) = (
                if is_black(key) { theme::CARD } else { WHITE },
                layer.map(|at| theme::LAYERS[at]),
            );
            let fill = match lit {
                _ if held >> key & 1 == 1 => lit.unwrap_or(theme::FAINT),
                Some(lit) => own.lerp_to_gamma(lit, 0.45),
                None => own,
            };
            let corners = CornerRadius { sw: 2, se: 2, ..CornerRadius::ZERO };
            ui.painter().rect_filled(rect.with_max_x(rect.right() - 1.0), corners, fill);
            if key % 12 == 0 {
                let (at, font) = (rect.center_bottom() - vec2(0.5, 2.0), FontId::proportional(8.5));
                ui.painter().text(
                    at,
                    Align2::CENTER_BOTTOM,
                    words::key_name(key),
                    font,
                    theme::RAISED,
                );
            }
            if (self.base..self.base + KEYS.len() as u8).contains(&key) {
                ui.painter().rect_filled(
                    Rect::from_x_y_ranges(rect.x_range(), marks.y_range()),
                    0.0,
                    theme::RACK,
                );
            }
        }
        focus_ring(ui, &response);
        response.on_hover_text(HELP);
    }

    fn click(&mut self, desk: &Desk, struck: Option<(u8, f32)>) {
        let last = std::mem::replace(&mut self.clicked, struck.map(|(key, _)| key));
        if last != self.clicked {
            // The new one first, so that a slide across the keys is legato.
            struck.inspect(|&(key, velocity)| desk.play(Message::note_on(0, key, velocity)));
            last.inspect(|&key| desk.play(Message::note_off(0, key)));
        }
    }

    fn follow_computer_keys(&mut self, ui: &Ui, desk: &Desk) {
        let (mut strokes, has_capitals, has_focus) = ui.input(|input| {
            let stroke = |event: &Event| match *event {
                // By where a key lies, if that is known, and not by its letter.
                Event::Key { key, physical_key, pressed, repeat, modifiers } => {
                    let is_a_shortcut = pressed && (modifiers.command || modifiers.alt);
                    // After a release that was missed, egui takes the next press for a repeat.
                    let counts = !is_a_shortcut && (!repeat || (physical_key.is_none() && KEYS.contains(&key)));
                    counts.then_some((physical_key.unwrap_or(key), pressed, physical_key.is_some()))
                }
                _ => None,
            };
            let is_capital = |event: &Event| matches!(event, Event::Text(text) if text.chars().any(char::is_uppercase));
            let has_capitals = input.modifiers.shift || input.events.iter().any(is_capital);
            let has_focus = !input.events.contains(&Event::WindowFocused(false));
            (input.events.iter().filter_map(stroke).collect::<Vec<_>>(), has_capitals, has_focus)
        });
        // A plugin's window never hears of a letter that comes up as a capital.
        if ui.ctx().text_edit_focused() || !has_focus || (has_capitals && self.is_by_letter) {
            return self.lift_computer_keys(desk);
        }
        strokes.reverse();
        while let Some((key, is_down, is_by_place)) = strokes.pop() {
            self.is_by_letter = !is_by_place;
            let held = self.typed.iter().position(|typed| typed.0 == key);
            match (key, is_down, held) {
                // X11 repeats a key by lifting it and pressing it again.
                (_, false, _)
                    if strokes.pop_if(|next| (next.0, next.1) == (key, true)).is_some() => {}
                (_, false, Some(held)) => {
                    desk.play(Message::note_off(0, self.typed.remove(held).1))
                }
                (Key::Z, true, _) => self.shift(-1),
                (Key::X, true, _) => self.shift(1),
                (_, true, None) => {
                    if let Some(step) = KEYS.iter().position(|own| *own == key) {
                        self.typed.push((key, self.base + step as u8));
                        desk.play(Message::note_on(0, self.base + step as u8, KEY_VELOCITY));
                    }
                }
                _ => {}
            }
        }
    }

    fn lift_computer_keys(&mut self, desk: &Desk) {
        self.typed.drain(..).for_each(|(_, key)| desk.play(Message::note_off(0, key)));
    }

    pub fn let_go(&mut self, desk: &Desk) {
        self.lift_computer_keys(desk);
        self.click(desk, None);
        self.set_bend(desk, 0.5);
    }
}

/// Returns where the wheel has been moved to.
fn wheel(ui: &Ui, rect: Rect, name: &str, mut value: f32, rest: f32) -> (f32, Response) {
    let response = ui.interact(rect, ui.make_persistent_id(name), Sense::drag());
    let track = rect.shrink(3.0);
    value -= response.drag_delta().y / track.height();
    if response.has_focus() {
        let arrows = egui::EventFilter { vertical_arrows: true, ..Default::default() };
        ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, arrows));
        let presses = |key| ui.input(|input| input.num_presses(key)) as f32;
        value += (presses(Key::ArrowUp) - presses(Key::ArrowDown)) / 16.0;
    }
    let value = value.clamp(0.0, 1.0);
    response.widget_info(|| WidgetInfo::slider(true, value.into(), name));
    ui.painter().rect_filled(rect, theme::RADIUS, theme::CARD);
    let moved = Rect::from_two_pos(track.at(0.0, rest), track.at(1.0, value));
    ui.painter().rect_filled(moved, 1.0, theme::tint(theme::PLAYING, 0.4));
    ui.painter().hline(track.x_range(), track.at(0.0, value).y, (2.0, theme::PLAYING));
    focus_ring(ui, &response);
    (value, response.on_hover_text(name))
}
