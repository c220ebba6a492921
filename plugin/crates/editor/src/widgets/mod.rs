//! The parts that views are made of. Each is given its rectangle.

mod button;
pub(crate) mod choice;
pub(crate) mod control;
pub(crate) mod entry;
pub(crate) mod knob;
pub mod meter;
pub(crate) mod plot;
pub(crate) mod slider;
mod text;

use egui::{
    Align, Color32, Frame, Id, Modal, Rect, Response, Role, Sense, StrokeKind, Ui, UiBuilder, Vec2,
    WidgetInfo, vec2,
};

pub use self::button::{Button, dropdown, menu, menu_item};
pub use self::text::{Text, field};
pub(crate) use self::text::{secret_field, select_all};
use crate::{Divide, theme};

const HEADER_HEIGHT: f32 = 30.0;

/// A titled part of a page.
pub(crate) struct Card {
    /// What is left of the title's row.
    pub header: Rect,
    pub body: Rect,
}

pub(crate) fn card(ui: &Ui, rect: Rect, title: &str, colour: Color32) -> Card {
    ui.painter().rect_filled(rect, theme::CARD_RADIUS, theme::CARD);
    let inside = rect.shrink2(vec2(theme::PADDING, 0.0));
    let (header, body) = inside.split_top_bottom_at_y(rect.top() + HEADER_HEIGHT);
    let mut header = header.translate(vec2(0.0, 1.0)).band(theme::ROW_HEIGHT - 2.0);
    if !title.is_empty() {
        let title = Text::new(title.to_uppercase()).font(theme::bold(11.0)).colour(colour);
        header.cut_left(title.paint(ui, header, Align::Min).width() + theme::GAP);
    }
    Card { header, body: body.with_max_y(rect.bottom() - theme::GAP) }
}

/// A part of `ui` whose widgets' names need differ only among themselves.
pub(crate) fn scope(ui: &mut Ui, name: impl egui::AsIdSalt, rect: Rect) -> Ui {
    ui.new_child(UiBuilder::new().id_salt(name).max_rect(rect))
}

/// A place that only the pointer can work, because other controls do the same for the keyboard.
pub(crate) fn pointer_target(ui: &Ui, rect: Rect, name: &str, sense: Sense) -> Response {
    let response = ui.interact(rect, ui.make_persistent_id(name), sense);
    response.widget_info(|| WidgetInfo::labeled(Role::GraphicsObject, true, name));
    response
}

/// Marks the widget that the keyboard has reached.
pub(crate) fn focus_ring(ui: &Ui, response: &Response) {
    if response.has_focus() {
        ui.painter().rect_stroke(
            response.rect,
            theme::RADIUS,
            (1.5, theme::TEXT),
            StrokeKind::Inside,
        );
    }
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
}

/// A dialog in front of all else. `fill` gets the room under its title. Returns whether the user
/// has dismissed it.
pub fn dialog(ui: &Ui, title: &str, size: Vec2, fill: impl FnOnce(&mut Ui, Rect)) -> bool {
    let frame = Frame::popup(ui.style()).inner_margin(16);
    let modal =
        Modal::new(Id::unique(title)).frame(frame).backdrop_color(Color32::from_black_alpha(150));
    let shown = modal.show(ui.ctx(), |ui| {
        ui.ctx().accesskit_node_builder(ui.unique_id(), |node| node.set_label(title));
        let (_, mut rect) = ui.allocate_space(size);
        let mut header = rect.cut_top(theme::ROW_HEIGHT);
        let close = Button::new("Close").symbol("×").quiet().show(ui, header.cut_right(24.0));
        Text::new(title).font(theme::bold(15.0)).show(ui, header, Align::Min);
        rect.cut_top(2.0);
        fill(ui, rect);
        close.clicked()
    });
    shown.inner || shown.should_close()
}
