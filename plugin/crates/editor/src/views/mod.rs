//! The window's parts, and where each lies.

mod attachment;
mod browser;
mod effects;
mod file_chooser;
mod keyboard;
mod layers;
mod macros;
mod master;
mod matrix;
mod notice;
mod raw_form;
mod save_form;
mod scopes;
mod space;
mod strips;
mod top_bar;

use egui::{Align, DragAndDrop, Key, Modifiers, Rect, Role, Ui};

pub use self::file_chooser::FileChooser;
use self::keyboard::Keyboard;
pub use self::notice::{Notice, Severity};
pub use self::raw_form::RawForm;
pub use self::save_form::SaveForm;
use crate::desk::{Desk, Page};
use crate::panels::Panels;
use crate::widgets::{Button, Text, entry, scope};
use crate::{Divide, theme};

const TOP_BAR_HEIGHT: f32 = 46.0;
const KEYBOARD_HEIGHT: f32 = 72.0;
const SIDE_WIDTH: f32 = 228.0;
const TABS_HEIGHT: f32 = 26.0;
const MACROS_HEIGHT: f32 = 168.0;

#[derive(Default)]
pub struct Views {
    keyboard: Keyboard,
    panels: Panels,
    map: space::Map,
}

impl Views {
    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, mut rect: Rect) {
        take_shortcuts(ui, desk);
        let bar = rect.cut_top(TOP_BAR_HEIGHT);
        top_bar::show(&scope(ui, "top", bar), desk, bar);
        rect = rect.shrink(theme::PADDING).with_min_y(rect.top() + 2.0);
        let mut bottom = rect.cut_bottom(KEYBOARD_HEIGHT);

        let mut side = rect.cut_left(SIDE_WIDTH);
        let macros = side.cut_bottom(MACROS_HEIGHT);
        strips::show(&scope(ui, "strips", side), desk, side);
        macros::show(&scope(ui, "macros", macros), desk, macros);
        if desk.is_browsing {
            browser::show(&mut scope(ui, "browser", rect), desk, rect);
        } else {
            let tabs = rect.cut_top(TABS_HEIGHT);
            show_tabs(&scope(ui, "tabs", tabs), desk, tabs);
            self.show_page(&mut scope(ui, "page", rect), desk, rect);
        }

        let [wave, spectrum] = [bottom.cut_left(SIDE_WIDTH), bottom.cut_right(SIDE_WIDTH - 40.0)]
            .map(|rect| {
                ui.painter().rect_filled(rect, theme::CARD_RADIUS, theme::CARD);
                rect.shrink(4.0)
            });
        scopes::wave(ui, &desk.monitor, wave);
        scopes::spectrum(ui, &desk.monitor, spectrum);
        self.keyboard.show(&scope(ui, "keyboard", bottom), desk, bottom);

        entry::show(ui, desk);
        save_form::show(ui, desk);
        raw_form::show(ui, desk);
        file_chooser::show(ui, desk);
        notice::show(ui, desk, rect);
    }

    fn show_page(&mut self, ui: &mut Ui, desk: &mut Desk, rect: Rect) {
        desk.accent = theme::LAYERS[desk.layer];
        match desk.page {
            Page::Matrix if desk.routing.is_available() => matrix::show(ui, desk, rect),
            Page::Instrument | Page::Matrix => self.panels.show(ui, desk, rect),
            Page::Layers => layers::show(ui, desk, rect),
            Page::Space => space::show(ui, desk, rect, &mut self.map),
            Page::Effects => effects::show(ui, desk, rect),
            Page::Master => master::show(ui, desk, rect),
        }
    }

    pub fn let_go(&mut self, desk: &Desk) {
        self.keyboard.let_go(desk);
    }
}

fn take_shortcuts(ui: &Ui, desk: &mut Desk) {
    let pressed = |modifiers, key| ui.input_mut(|input| input.consume_key(modifiers, key));
    if desk.learning().is_some() && pressed(Modifiers::NONE, Key::Escape) {
        desk.learn(None);
    }
    // A field has an undo of its own, and a dialog is to be finished first.
    if ui.ctx().text_edit_focused() || ui.memory(|memory| memory.top_modal_layer().is_some()) {
        return;
    }
    if pressed(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z) || pressed(Modifiers::COMMAND, Key::Y)
    {
        desk.sound.redo();
    } else if pressed(Modifiers::COMMAND, Key::Z) {
        desk.sound.undo();
    } else if pressed(Modifiers::COMMAND, Key::S) {
        desk.save_form = Some(SaveForm::new(desk.sound.patch()));
    } else if pressed(Modifiers::COMMAND, Key::F) {
        browser::open(ui, desk, true);
    } else if pressed(Modifiers::COMMAND, Key::Num0) {
        desk.set_zoom(100);
    }
}

fn show_tabs(ui: &Ui, desk: &mut Desk, mut row: Rect) {
    let instrument = desk.sound.kind(desk.layer).map_or("Empty", |kind| kind.name);
    let own = theme::LAYERS[desk.layer];
    let shown = match desk.page {
        Page::Matrix if !desk.routing.is_available() => Page::Instrument,
        page => page,
    };
    for (page, name, colour) in [
        (Page::Instrument, instrument, own),
        (Page::Matrix, "Matrix", own),
        (Page::Layers, "Layers", theme::RACK),
        (Page::Space, "Space", theme::RACK),
        (Page::Effects, "Effects", theme::RACK),
        (Page::Master, "Master", theme::RACK),
    ] {
        let text = Text::new(name).font(theme::bold(12.0));
        let name = format!("{name} page");
        let tab = Button::new(&name).text(text).role(Role::Tab).quiet().lit(page == shown, colour);
        let tab = tab.enabled(page != Page::Matrix || desk.routing.is_available());
        let response = tab.show(ui, row.cut_left(63.0));
        // A macro can be dragged from any page to the instrument's knobs.
        let is_sought = response.contains_pointer() && DragAndDrop::has_any_payload(ui.ctx());
        if response.clicked() || is_sought {
            desk.page = page;
        }
    }
    let text = match strips::failure(desk, desk.layer) {
        Some(failure) => Text::label(failure).colour(theme::BAD),
        None => Text::label(&desk.sound.patch().description),
    };
    text.show(ui, row.shrink2(egui::vec2(theme::PADDING, 0.0)), Align::Max);
}
