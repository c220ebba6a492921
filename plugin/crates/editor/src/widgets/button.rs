//! Buttons, and the menus that they open.

use egui::{
    Align, Color32, Popup, Rect, Response, Role, ScrollArea, Sense, Stroke, Ui, WidgetInfo, vec2,
};

use super::{Text, focus_ring};
use crate::{Divide, theme};

const MAX_MENU_HEIGHT: f32 = 470.0;

#[derive(Clone, Copy, PartialEq)]
enum Face {
    Quiet,
    Raised,
    Primary,
}

/// A button, which may also stand for something that is on or off.
pub struct Button<'a> {
    name: &'a str,
    text: Text,
    lit: Option<(bool, Color32)>,
    role: Role,
    face: Face,
    is_enabled: bool,
    align: Align,
}

impl<'a> Button<'a> {
    /// One that shows its name, which is also what a screen reader says.
    pub fn new(name: &'a str) -> Self {
        let (text, align) = (Text::new(name), Align::Center);
        Self {
            name,
            text,
            lit: None,
            role: Role::Button,
            face: Face::Raised,
            is_enabled: true,
            align,
        }
    }

    /// Shows another text than its name.
    pub fn text(self, text: Text) -> Self {
        Self { text, ..self }
    }

    /// Shows a sign in place of its name.
    pub fn symbol(self, symbol: &str) -> Self {
        self.text(Text::new(symbol).font(egui::FontId::proportional(15.0)))
    }

    /// Takes a colour while it is on.
    pub fn lit(self, is_on: bool, colour: Color32) -> Self {
        Self { lit: Some((is_on, colour)), ..self }
    }

    /// Is something else to a screen reader, such as a tab.
    pub fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// Has no face until the pointer is on it.
    pub fn quiet(self) -> Self {
        Self { face: Face::Quiet, ..self }
    }

    /// Stands out as what a dialog is for.
    pub fn primary(self) -> Self {
        Self { face: Face::Primary, ..self }
    }

    /// Can be pressed only if this holds.
    pub fn enabled(self, is_enabled: bool) -> Self {
        Self { is_enabled, ..self }
    }

    /// Has its text on the left, as in a list.
    pub fn left(self) -> Self {
        Self { align: Align::Min, ..self }
    }

    /// Shows it.
    pub fn show(self, ui: &Ui, rect: Rect) -> Response {
        let sense = if self.is_enabled { Sense::click() } else { Sense::hover() };
        let response = ui.interact(rect, ui.make_persistent_id(self.name), sense);
        response.widget_info(|| match self.lit {
            Some((is_on, _)) => WidgetInfo::selected(self.role, self.is_enabled, is_on, self.name),
            None => WidgetInfo::labeled(self.role, self.is_enabled, self.name),
        });
        let is_hovered = response.hovered() && self.is_enabled;
        let (fill, colour) = match self.lit {
            _ if !self.is_enabled => (Color32::TRANSPARENT, theme::HOVERED),
            Some((true, colour)) => {
                (theme::tint(colour, if is_hovered { 0.3 } else { 0.22 }), colour)
            }
            _ if self.face == Face::Primary => {
                (theme::tint(theme::RACK, if is_hovered { 1.0 } else { 0.85 }), theme::BACKDROP)
            }
            _ if is_hovered => {
                (if self.face == Face::Quiet { theme::RAISED } else { theme::HOVERED }, theme::TEXT)
            }
            _ if self.face == Face::Quiet => (Color32::TRANSPARENT, theme::MUTED),
            _ => (theme::RAISED, theme::TEXT),
        };
        ui.painter().rect_filled(rect, theme::RADIUS, fill);
        let margin = if self.align == Align::Min { theme::PADDING } else { 1.0 };
        self.text.colour(colour).paint(ui, rect.shrink2(vec2(margin, 0.0)), self.align);
        focus_ring(ui, &response);
        response
    }
}

/// Shows a menu under a button that has been clicked. Choosing anything closes it.
pub fn menu(button: &Response, fill: impl FnOnce(&mut Ui)) {
    Popup::menu(button).gap(3.0).show(|ui| {
        ui.set_min_width((button.rect.width() - 14.0).max(90.0));
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.spacing_mut().button_padding.x = theme::PADDING;
        let list = ScrollArea::vertical().max_height(MAX_MENU_HEIGHT);
        list.min_scrolled_height(MAX_MENU_HEIGHT).show(ui, fill);
        hand_back_the_keyboard(ui, button);
    });
}

/// Once a key has chosen from a menu, the keyboard goes on from the widget that opened it.
pub(super) fn hand_back_the_keyboard(menu: &Ui, opener: &Response) {
    if menu.will_parent_close() && menu.memory(|memory| memory.focused().is_some()) {
        opener.request_focus();
    }
}

/// One line of a [`menu`]. Returns whether it has been chosen.
pub fn menu_item(ui: &mut Ui, text: &str, is_current: bool) -> bool {
    let response = ui.selectable_label(is_current, text);
    // A long menu opens at the present choice.
    if is_current && !ui.ctx().memory(|memory| memory.areas().visible_last_frame(&ui.layer_id())) {
        response.scroll_to_me(Some(Align::Center));
    }
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
    // A key's press, unlike the pointer's, doesn't close a menu by itself.
    response.clicked().then(|| ui.close()).is_some()
}

/// The face of a [`menu`] of choices, which shows the present one.
pub fn dropdown(ui: &Ui, mut rect: Rect, name: &str, current: Text) -> Response {
    let response = ui.interact(rect, ui.make_persistent_id(name), Sense::click());
    let fill = if response.hovered() { theme::HOVERED } else { theme::RAISED };
    ui.painter().rect_filled(rect, theme::RADIUS, fill);
    let tip = rect.cut_right(10.0).center() - vec2(4.0, -2.0);
    let chevron = vec![tip + vec2(-3.0, -3.0), tip, tip + vec2(3.0, -3.0)];
    ui.painter().line(chevron, Stroke::new(1.3, theme::MUTED));
    rect.min.x += theme::GAP;
    current.paint(ui, rect, Align::Min);
    response.widget_info(|| WidgetInfo {
        current_text_value: Some(current.text.clone()),
        ..WidgetInfo::labeled(Role::ComboBox, true, name)
    });
    focus_ring(ui, &response);
    response
}
