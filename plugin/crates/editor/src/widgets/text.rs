//! Text to read, and text to type.

use std::sync::Arc;

use egui::text::{CCursor, CCursorRange, LayoutJob, TextWrapping};
use egui::{
    Align, Align2, Color32, FontId, Galley, Margin, Rect, Response, Role, Sense, TextEdit, Ui,
    WidgetInfo,
};

use crate::theme;

/// A text that keeps to its rectangle, and ends in an ellipsis if it must.
pub struct Text {
    pub(super) text: String,
    font: FontId,
    colour: Color32,
    max_rows: usize,
}

impl Text {
    /// One line in the usual font.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), font: theme::BODY, colour: theme::TEXT, max_rows: 1 }
    }

    /// One small, muted line.
    pub fn label(text: impl Into<String>) -> Self {
        Self::new(text).font(theme::SMALL).colour(theme::MUTED)
    }

    /// In another font.
    pub fn font(self, font: FontId) -> Self {
        Self { font, ..self }
    }

    /// In another colour.
    pub fn colour(self, colour: Color32) -> Self {
        Self { colour, ..self }
    }

    /// Over up to so many lines.
    pub fn rows(self, max_rows: usize) -> Self {
        Self { max_rows, ..self }
    }

    /// Its shape within a width.
    pub fn lay_out(&self, ui: &Ui, max_width: f32) -> Arc<Galley> {
        let mut job =
            LayoutJob::simple(self.text.clone(), self.font.clone(), self.colour, max_width);
        let (max_rows, break_anywhere) = (self.max_rows, self.max_rows == 1);
        job.wrap = TextWrapping { max_width, max_rows, break_anywhere, ..Default::default() };
        ui.painter().layout_job(job)
    }

    /// Paints it as a part of another widget, halfway up `rect`. Returns what it covers.
    pub fn paint(&self, ui: &Ui, rect: Rect, align: Align) -> Rect {
        let galley = self.lay_out(ui, rect.width());
        let covered = Align2([align, Align::Center]).align_size_within_rect(galley.size(), rect);
        ui.painter().galley(covered.min, galley, self.colour);
        covered
    }

    /// Shows it by itself. Screen readers are told of it, and if it is cut short its tooltip has all.
    pub fn show(&self, ui: &Ui, rect: Rect, align: Align) -> Response {
        let id = ui.make_persistent_id(("text", rect.left() as i32, rect.top() as i32));
        let response = ui.interact(self.paint(ui, rect, align), id, Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Label, true, &self.text));
        if response.hovered() && self.lay_out(ui, rect.width()).elided {
            return response.on_hover_text(&self.text);
        }
        response
    }
}

/// One line to type in.
pub fn field(ui: &mut Ui, rect: Rect, name: &str, text: &mut String) -> Response {
    place_field(ui, rect, name, TextEdit::singleline(text))
}

/// The same for a secret, which is neither shown nor copied.
pub fn secret_field(ui: &mut Ui, rect: Rect, name: &str, text: &mut String) -> Response {
    place_field(ui, rect, name, TextEdit::singleline(text).password(true))
}

fn place_field(ui: &mut Ui, rect: Rect, name: &str, edit: TextEdit<'_>) -> Response {
    let edit = edit.id_salt(name).hint_text(name).char_limit(1024);
    let edit = edit.margin(Margin::symmetric(8, 2)).align(Align2::LEFT_CENTER);
    ui.place(rect, edit).accessible_name(name)
}

/// Gives a field the keyboard, so that what is typed next replaces its text.
pub fn select_all(field: &Response, text: &str) {
    let mut state = TextEdit::load_state(&field.ctx, field.id).unwrap_or_default();
    let all = CCursorRange::two(CCursor::new(0), CCursor::new(text.chars().count()));
    state.cursor.set_char_range(Some(all));
    state.store(&field.ctx, field.id);
    field.request_focus();
    field.ctx.request_repaint();
}
