//! Keeping the window's zoom and size, and the preferences' memory of them, in step.

use egui::{CursorIcon, Rect, Sense, Ui, Vec2, ViewportCommand, vec2};

use crate::preferences::Remembered;
use crate::widgets::pointer_target;
use crate::{MIN_SIZE, theme};

/// A size is written down once it has lasted this long.
const SETTLE_S: f64 = 0.5;
const GRIP_SIZE: f32 = 14.0;

#[derive(Default)]
pub struct Window {
    /// The editor's size, and when it came to have it, unless that has been written down.
    size: Option<(Vec2, Option<f64>)>,
    /// What the whole window is to measure, once a new zoom is in force.
    after_zoom: Option<(Vec2, Vec2)>,
}

impl Window {
    /// `room` is the editor's part of the window.
    pub fn follow(&mut self, ui: &Ui, preferences: &mut Remembered, room: Rect) {
        let (ctx, zoom) = (ui.ctx(), preferences.now.zoom_factor());
        if ctx.zoom_factor() != zoom {
            let others = ctx.content_rect().size() - room.size();
            self.after_zoom = Some((others + MIN_SIZE, others + preferences.now.size()));
            return ctx.set_zoom_factor(zoom);
        } else if let Some((least, size)) = self.after_zoom.take() {
            ctx.send_viewport_cmd(ViewportCommand::MinInnerSize(least / zoom.max(1.0)));
            ctx.send_viewport_cmd(ViewportCommand::InnerSize(size));
        }

        let now_s = ui.input(|input| input.time);
        let (size, since_s) = self.size.get_or_insert((preferences.now.size(), None));
        if (*size - room.size()).length() > 2.0 {
            (*size, *since_s) = (room.size(), Some(now_s));
        }
        match since_s.map(|since_s| since_s + SETTLE_S - now_s) {
            Some(left_s) if left_s > 0.0 => ctx.request_repaint_after_secs(left_s as f32),
            Some(_) => {
                *since_s = None;
                remember(*size, preferences);
            }
            None => {}
        }
    }

    pub fn close(self, preferences: &mut Remembered) {
        if let Some((size, Some(_))) = self.size {
            remember(size, preferences);
        }
    }
}

fn remember(size: Vec2, preferences: &mut Remembered) {
    let size = [size.x, size.y].map(|length| length.round() as u16);
    preferences.change(move |preferences| preferences.size = size);
}

/// The corner by which a window with no frame of its own is resized.
pub fn resize_grip(ui: &Ui) {
    let corner = ui.ctx().content_rect().max;
    let rect = Rect::from_min_max(corner - Vec2::splat(GRIP_SIZE), corner);
    let response =
        pointer_target(ui, rect, "Resize", Sense::DRAG).on_hover_cursor(CursorIcon::ResizeNwSe);
    if let Some(pointer) =
        response.interact_pointer_pos().filter(|_| response.drag_delta() != Vec2::ZERO)
    {
        let size = pointer.to_vec2() + Vec2::splat(0.5 * GRIP_SIZE);
        ui.ctx().send_viewport_cmd(ViewportCommand::InnerSize(size.max(MIN_SIZE).round()));
    }
    let colour = if response.hovered() { theme::TEXT } else { theme::FAINT };
    for reach in [6.0, 10.0] {
        ui.painter()
            .line_segment([corner - vec2(reach, 2.0), corner - vec2(2.0, reach)], (1.0, colour));
    }
}
