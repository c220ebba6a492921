//! The pictures' common ground: a well with a grid, curves in it, and points that can be dragged.

use egui::{
    Align2, Color32, CursorIcon, FontId, Mesh, Painter, Pos2, Rect, Response, Sense, Stroke, Ui,
    Vec2, pos2, vec2,
};

use super::{control, pointer_target};
use crate::desk::Desk;
use crate::monitor::share_of;
use crate::{Divide, theme};

const SCALE_FONT: FontId = FontId::proportional(9.5);

/// Places in it are shares of the way from its left and from its bottom.
pub struct Plot {
    pub painter: Painter,
    /// Where the shares run from 0 to 1.
    pub area: Rect,
}

impl Plot {
    pub fn new(ui: &Ui, rect: Rect, margin: Vec2) -> Self {
        ui.painter().rect_filled(rect, theme::RADIUS, theme::WELL);
        Self { painter: ui.painter_at(rect.shrink(1.0)), area: rect.shrink2(margin) }
    }

    pub fn level_line(&self, y: f32) {
        let y = self.painter.round_to_pixel_center(self.area.at(0.0, y).y);
        self.painter.hline(self.painter.clip_rect().x_range(), y, (1.0, theme::LINE));
    }

    pub fn mark_level(&self, y: f32, text: &str) {
        let at = self.area.at(1.0, y) - vec2(4.0, 1.0);
        self.painter.text(at, Align2::RIGHT_BOTTOM, text, SCALE_FONT, theme::FAINT);
    }

    pub fn upright_line(&self, x: f32, colour: Color32) {
        let x = self.painter.round_to_pixel_center(self.area.at(x, 0.0).x);
        self.painter.vline(x, self.painter.clip_rect().y_range(), (1.0, colour));
    }

    /// Writes in a corner.
    pub fn note(&self, corner: Align2, text: &str) {
        let at = corner.pos_in_rect(&self.painter.clip_rect().shrink2(vec2(4.0, 2.0)));
        self.painter.text(at, corner, text, SCALE_FONT, theme::FAINT);
    }

    pub fn frequency_grid(&self) {
        for (hz, name) in [(100.0, "100"), (1e3, "1k"), (1e4, "10k")] {
            self.upright_line(share_of(hz), theme::LINE);
            let at =
                pos2(self.area.at(share_of(hz), 0.0).x - 3.0, self.painter.clip_rect().top() + 2.0);
            self.painter.text(at, Align2::RIGHT_TOP, name, SCALE_FONT, theme::FAINT);
        }
    }

    /// A function's graph, with a point for about each one of the screen's.
    pub fn graph(&self, mut height: impl FnMut(f32) -> f32) -> Vec<Pos2> {
        let steps = self.area.width().clamp(1.0, 400.0) as usize;
        let shares = (0..=steps).map(|step| step as f32 / steps as f32);
        shares.map(|x| self.area.at(x, height(x).clamp(-0.2, 1.2))).collect()
    }

    pub fn line(&self, points: Vec<Pos2>, width: f32, colour: Color32) {
        self.painter.line(points, Stroke::new(width, colour));
    }

    /// A line that glows down, or up, to a level.
    pub fn curve(&self, points: Vec<Pos2>, level: f32, colour: Color32) {
        let (mut glow, base) = (Mesh::default(), self.area.at(0.0, level).y);
        for point in &points {
            let strength = 0.08 + 0.3 * ((point.y - base).abs() / self.area.height()).min(1.0);
            let last = glow.vertices.len() as u32;
            glow.colored_vertex(*point, colour.gamma_multiply(strength));
            glow.colored_vertex(pos2(point.x, base), colour.gamma_multiply(0.04));
            if last > 0 {
                glow.add_triangle(last - 2, last - 1, last);
                glow.add_triangle(last - 1, last, last + 1);
            }
        }
        self.painter.add(glow);
        self.line(points, 1.6, colour);
    }

    /// Makes `rect` drag one parameter sideways and another up and down, each with the share of its
    /// travel that the plot's width or height stands for. They have knobs too, for the keyboard.
    pub fn grip(
        &self,
        ui: &Ui,
        desk: &mut Desk,
        rect: Rect,
        name: &str,
        axes: [Option<(usize, f32)>; 2],
    ) -> Response {
        let response = pointer_target(ui, rect, name, Sense::CLICK | Sense::DRAG);
        let directions = [Vec2::X / self.area.width(), -Vec2::Y / self.area.height()];
        for (axis, direction) in axes.into_iter().zip(directions) {
            if let Some((index, span)) = axis {
                control::drag(ui, desk, &response, index, span * direction);
                if response.double_clicked() {
                    desk.sound.set(index, desk.sound.params()[index].default);
                }
            }
        }
        response.on_hover_cursor(CursorIcon::Grab)
    }

    /// A point with a [`grip`](Self::grip).
    pub fn handle(
        &self,
        ui: &Ui,
        desk: &mut Desk,
        (centre, radius, colour): (Pos2, f32, Color32),
        name: &str,
        axes: [Option<(usize, f32)>; 2],
    ) -> Response {
        let response =
            self.grip(ui, desk, Rect::from_center_size(centre, Vec2::splat(14.0)), name, axes);
        let fill = if response.hovered() || response.dragged() { colour } else { theme::WELL };
        ui.painter().circle(centre, radius, fill, (1.5, colour));
        response
    }
}
