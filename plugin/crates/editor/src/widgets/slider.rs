//! Level controls that lie on their side, and ranges with two ends.

use egui::{Align, Color32, Rect, Response, Ui, Vec2, pos2, vec2};

use super::control::{self, Control};
use super::{Text, knob};
use crate::desk::Desk;
use crate::{Divide, theme, words};

const HANDLE: Vec2 = vec2(7.0, 14.0);

fn handle(ui: &Ui, track: Rect, position: f32, response: &Response) {
    let colour =
        if response.hovered() || response.dragged() { Color32::WHITE } else { theme::MUTED };
    let rect = Rect::from_center_size(track.at(position, 0.5), HANDLE);
    ui.painter().rect(rect, 2.5, colour, (1.0, theme::CARD), egui::StrokeKind::Outside);
}

fn stretch(ui: &Ui, track: Rect, [from, to]: [f32; 2], colour: Color32) {
    ui.painter().rect_filled(
        Rect::from_two_pos(track.at(from, 0.0), track.at(to, 1.0)),
        2.0,
        colour,
    );
}

/// A slider, with its value in `value_width` on its right.
pub fn show(ui: &Ui, desk: &mut Desk, mut rect: Rect, control: Control, value_width: f32) {
    let (params, index) = (desk.sound.params(), control.index);
    let (param, whole) = (&params[index], rect);
    let value = rect.cut_right(value_width);
    let track = rect.shrink2(vec2(0.5 * HANDLE.x, 0.0)).band(4.0);
    // A short one needs a finer touch than its handle suggests.
    let response =
        control::operate(ui, desk, whole, index, vec2(1.0 / track.width().max(100.0), 0.0));
    let position = desk.sound.position(index);
    stretch(ui, track, [0.0, 1.0], theme::WELL);
    let accent = if control.is_idle { theme::HOVERED } else { desk.accent };
    stretch(ui, track, [knob::origin(param), position], accent);
    handle(ui, track, position, &response);
    let ink = if control.is_idle { theme::FAINT } else { theme::TEXT };
    Text::label(words::value(param, desk.sound.value(index))).colour(ink).paint(
        ui,
        value,
        Align::Max,
    );
}

/// A number alone, which is dragged up and down.
pub fn number(ui: &Ui, desk: &mut Desk, rect: Rect, control: Control) {
    ui.painter().rect_filled(rect, theme::RADIUS, theme::WELL);
    control::operate(ui, desk, rect, control.index, knob::TRAVEL);
    let param = &desk.sound.patch().params()[control.index];
    let ink = if control.is_idle { theme::FAINT } else { theme::TEXT };
    Text::label(words::value(param, desk.sound.value(control.index))).colour(ink).paint(
        ui,
        rect,
        Align::Center,
    );
}

/// The two ends of a range along `track`. One pushes the other, so that the range is never empty.
pub fn range(ui: &Ui, desk: &mut Desk, track: Rect, ends: [usize; 2]) {
    let positions = ends.map(|index| desk.sound.position(index));
    stretch(ui, track, [0.0, 1.0], theme::WELL);
    stretch(ui, track, positions, theme::tint(desk.accent, 0.7));
    for (side, outwards) in [(0, -1.0), (1, 1.0)] {
        // Each is gripped from its outer side, so that both can be when they meet.
        let gap = (positions[1] - positions[0]) * track.width();
        let centre = track.at(positions[side], 0.5);
        let [outer, inner] =
            [8.0, -(0.5 * gap).clamp(0.0, 8.0)].map(|reach| centre.x + outwards * reach);
        let grip = Rect::from_two_pos(pos2(outer, centre.y - 9.0), pos2(inner, centre.y + 9.0));
        let before = desk.sound.value(ends[side]);
        let response = control::operate(ui, desk, grip, ends[side], vec2(1.0 / track.width(), 0.0));
        let [own, other] = [side, 1 - side].map(|side| desk.sound.value(ends[side]));
        if own != before && (other - own) * outwards > 0.0 {
            desk.sound.push(ends[1 - side], own);
        }
        handle(ui, track, desk.sound.position(ends[side]), &response);
    }
}

/// A range's two ends in words.
pub fn range_text(desk: &Desk, ends: [usize; 2]) -> String {
    let params = desk.sound.patch().params();
    ends.map(|index| words::value(&params[index], desk.sound.value(index))).join(" to ")
}
