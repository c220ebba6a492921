//! The knob, with the routings that move it.

use std::f32::consts::TAU;

use consort_instruments::Source;
use consort_rack::core::params::Param;
use egui::{
    Align, Color32, DragAndDrop, Painter, Pos2, Rect, Response, Stroke, Ui, Vec2, pos2, vec2,
};

use super::Text;
use super::control::{self, Control};
use super::entry::{Entry, Subject};
use crate::desk::Desk;
use crate::routing::{Route, source_colour, source_name};
use crate::{Divide, theme, words};

/// Dragging up or to the right by 200 points turns a knob all the way.
pub const TRAVEL: Vec2 = vec2(0.005, -0.005);
const SWEEP_TURNS: f32 = 0.75;
const LINE_HEIGHT: f32 = 12.0;
/// Shows which knob a value belongs to.
const ROW_GAP: f32 = 7.0;
const MAX_HEIGHT: f32 = 74.0;
/// More routings than these are only on the Matrix page.
const MAX_DOTS: usize = 3;
const DOT_SIZE: f32 = 11.0;

/// The rectangles of a cell's label, of its control, and of its value.
pub fn cell_parts(cell: Rect) -> [Rect; 3] {
    let cell = cell.band((cell.height() - ROW_GAP).min(MAX_HEIGHT));
    let (label, rest) = cell.split_top_bottom_at_y(cell.top() + LINE_HEIGHT);
    let (middle, value) = rest.split_top_bottom_at_y(cell.bottom() - LINE_HEIGHT);
    [label, middle, value]
}

struct Dial {
    centre: Pos2,
    radius: f32,
}

impl Dial {
    fn point(&self, position: f32, radius: f32) -> Pos2 {
        self.centre + radius * Vec2::angled(TAU * (SWEEP_TURNS * (position - 0.5) - 0.25))
    }

    fn arc(&self, painter: &Painter, ends: [f32; 2], radius: f32, stroke: (f32, Color32)) {
        let [from, to] = ends.map(|end| end.clamp(0.0, 1.0));
        let pieces = ((to - from).abs() * 28.0).ceil() as usize;
        let point = |piece| self.point(egui::lerp(from..=to, piece as f32 / pieces as f32), radius);
        if (to - from).abs() > 0.002 {
            painter.line((0..=pieces).map(point).collect(), Stroke::from(stroke));
        }
    }
}

/// Where a control's coloured stretch begins: at zero, if it goes as far either way.
pub fn origin(param: &Param) -> f32 {
    if param.bounds().0 == -param.bounds().1 { 0.5 } else { 0.0 }
}

pub fn show(ui: &Ui, desk: &mut Desk, cell: Rect, control: Control) -> Response {
    let params = desk.sound.params();
    let label = Text::label(control.label(&params[control.index]));
    let colour = if control.is_idle { theme::FAINT } else { theme::MUTED };
    label.colour(colour).paint(ui, cell_parts(cell)[0], Align::Center);
    without_label(ui, desk, cell, control)
}

pub fn without_label(ui: &Ui, desk: &mut Desk, cell: Rect, control: Control) -> Response {
    let (params, index) = (desk.sound.params(), control.index);
    let (param, [_, middle, value]) = (&params[index], cell_parts(cell));
    let response = control::operate(ui, desk, middle.union(value), index, TRAVEL);
    if response.clicked() && response.interact_pointer_pos().is_some_and(|at| value.contains(at)) {
        desk.entry = Some(Entry::new(desk, Subject::Value(index), &response));
    }

    // The ring is open below, so it can reach down into the value's line.
    let radius = (0.5 * middle.height() - 1.0).min(0.5 * middle.width() - 9.0);
    let dial = Dial { centre: middle.center() + vec2(0.0, 3.0), radius };
    let (painter, position) = (ui.painter(), desk.sound.position(index));
    let is_lively = response.hovered() || response.dragged();
    let accent = if control.is_idle { theme::tint(desk.accent, 0.35) } else { desk.accent };
    dial.arc(painter, [0.0, 1.0], radius - 2.5, (3.0, theme::WELL));
    dial.arc(painter, [origin(param), position], radius - 2.5, (3.0, accent));
    let cap = radius - 6.0;
    painter.circle_filled(dial.centre + vec2(0.0, 1.0), cap + 0.5, Color32::from_black_alpha(110));
    let rim = if is_lively { theme::FAINT } else { theme::HOVERED };
    painter.circle(
        dial.centre,
        cap - 0.5,
        if is_lively { theme::HOVERED } else { theme::RAISED },
        (1.0, rim),
    );
    let ink = if control.is_idle { theme::FAINT } else { theme::TEXT };
    painter.line_segment([0.3, 1.0].map(|share| dial.point(position, share * cap)), (2.0, ink));
    let text = Text::label(words::value(param, desk.sound.shown(index)));
    text.colour(ink).paint(ui, value, Align::Center);
    if desk.controller_of(index).is_some() {
        painter.circle_filled(dial.centre - vec2(radius + 2.0, radius - 4.0), 2.0, theme::WARNING);
    }

    if desk.routing.takes(&desk.sound, index) {
        show_routes(ui, desk, &dial, index);
        take_dropped_source(ui, desk, &response, &dial, index);
    }
    response
}

fn show_routes(ui: &Ui, desk: &mut Desk, dial: &Dial, index: usize) {
    let routes: Vec<Route> = desk.routing.to(index).collect();
    let (position, mut shown) = (desk.sound.position(index), routes.clone());
    for (row, route) in routes.iter().take(MAX_DOTS).enumerate() {
        let height = dial.centre.y - dial.radius + 4.0 + DOT_SIZE * row as f32;
        let centre = pos2(dial.centre.x + dial.radius + 6.0, height);
        let dot = Rect::from_center_size(centre, Vec2::splat(DOT_SIZE));
        let response = control::operate(ui, desk, dot, route.amount, 0.5 * TRAVEL);
        let is_lively = response.hovered() || response.dragged() || response.has_focus();
        ui.painter().circle_filled(
            centre,
            if is_lively { 4.5 } else { 3.0 },
            source_colour(route.source),
        );
        if is_lively {
            shown = vec![*route];
            let amount = words::number(desk.sound.value(route.amount));
            response.show_tooltip_text(format!(
                "{}: {amount}%",
                source_name(&desk.sound, route.source)
            ));
        }
    }
    // The deepest lies at the back.
    let depth = |route: &Route| desk.sound.value(route.amount) / 100.0;
    shown.sort_by(|a, b| depth(b).abs().total_cmp(&depth(a).abs()));
    for route in &shown {
        let from = if route.source.is_bipolar() { position - depth(route) } else { position };
        let stroke = (2.0, source_colour(route.source));
        dial.arc(ui.painter(), [from, position + depth(route)], dial.radius + 1.0, stroke);
    }
    if let Some(live) = routes.first().and_then(|route| route.live) {
        let position = desk.sound.patch().params()[index].position(live);
        ui.painter().circle(
            dial.point(position, dial.radius),
            2.5,
            theme::TEXT,
            (1.0, theme::CARD),
        );
    }
}

fn take_dropped_source(ui: &Ui, desk: &mut Desk, response: &Response, dial: &Dial, index: usize) {
    let Some(source) = DragAndDrop::payload::<Source>(ui.ctx()) else { return };
    let strength = if response.contains_pointer() { 0.5 } else { 0.16 };
    let colour = source_colour(*source).gamma_multiply(strength);
    ui.painter().circle_filled(dial.centre, dial.radius + 2.0, colour);
    if response.dnd_release_payload::<Source>().is_some() {
        control::connect(desk, *source, index);
    }
}

/// A name that can be dragged onto a knob, to route it there.
pub fn source_handle(ui: &Ui, desk: &Desk, response: Response, source: Source) -> Response {
    let name = source_name(&desk.sound, source);
    response.dnd_set_drag_payload(source);
    if let Some(pointer) = ui.ctx().pointer_latest_pos().filter(|_| response.dragged()) {
        let painter = ui.ctx().layer_painter(egui::LayerId::new(egui::Order::Tooltip, response.id));
        let galley = Text::label(&name).colour(theme::BACKDROP).lay_out(ui, 200.0);
        let tag = Rect::from_min_size(pointer + vec2(14.0, 14.0), galley.size());
        painter.rect_filled(tag.expand2(vec2(7.0, 3.0)).band(20.0), 10.0, source_colour(source));
        painter.galley(tag.min, galley, theme::BACKDROP);
    }
    let hint = format!("Drag {name} onto a knob to have it move that knob.");
    response.on_hover_cursor(egui::CursorIcon::Grab).on_hover_text(hint)
}
