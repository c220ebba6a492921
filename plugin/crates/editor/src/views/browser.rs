//! The preset browser.

use egui::{Align, Id, Key, Rect, Role, ScrollArea, Ui, vec2};

use crate::desk::{Desk, Purpose};
use crate::library::{Entry, Shelf};
use crate::widgets::{Button, Text, card, field, scope};
use crate::{Divide, theme};

const ROW_HEIGHT: f32 = 25.0;

pub fn open(ui: &Ui, desk: &mut Desk, to_search: bool) {
    desk.is_browsing = true;
    desk.library.rescan();
    ui.data_mut(|data| {
        data.insert_temp(Id::unique("wants search"), to_search);
        data.remove::<Option<usize>>(Id::unique("row in view"));
    });
}

pub fn star(ui: &Ui, desk: &mut Desk, rect: Rect, name: &str, preset: String) {
    let is_one = desk.is_favourite(&preset);
    let button =
        Button::new(name).text(Text::new("")).role(Role::CheckBox).quiet().lit(is_one, theme::CARD);
    let response = button.show(ui, rect).on_hover_text("Favourite");
    let (sign, colour) = if is_one { ("★", theme::WARNING) } else { ("☆", theme::FAINT) };
    Text::new(sign).colour(colour).paint(ui, rect, Align::Center);
    if response.clicked() {
        desk.toggle_favourite(preset);
    }
}

pub fn show(ui: &mut Ui, desk: &mut Desk, mut rect: Rect) {
    let shelves = card(ui, rect.cut_left(156.0), "Presets", theme::RACK).body;
    show_shelves(&mut scope(ui, "shelves", shelves), desk);
    card(ui, rect, "", theme::RACK);
    let mut rect = rect.shrink(theme::PADDING);
    let mut header = rect.cut_top(26.0);
    let [close, open] = [26.0, 90.0].map(|width| header.cut_right(width));
    let search = field(ui, header, "Search", &mut desk.library.search);
    if ui.data_mut(|data| data.remove_temp(Id::unique("wants search"))) == Some(true) {
        search.request_focus();
    }
    if Button::new("Open a file…").show(ui, open).clicked() {
        desk.choose_file(Purpose::Preset);
    }
    let is_in_front =
        ui.memory(|memory| memory.top_modal_layer().is_none()) && !ui.ctx().any_popup_open();
    let pressed = |key| is_in_front && ui.input(|input| input.key_pressed(key));
    if Button::new("Close the browser").symbol("×").quiet().show(ui, close).clicked()
        || pressed(Key::Escape)
    {
        desk.is_browsing = false;
    }
    if search.has_focus() || ui.memory(|memory| memory.focused().is_none()) {
        for (_, forwards) in [(Key::ArrowDown, true), (Key::ArrowUp, false)]
            .into_iter()
            .filter(|(key, _)| pressed(*key))
        {
            desk.step_preset(forwards);
            ui.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
        }
    }
    if search.lost_focus() && pressed(Key::Enter) && current_row(desk).is_none() {
        desk.step_preset(true);
    }
    show_list(&mut scope(ui, "list", rect), desk, rect);
}

fn current_row(desk: &Desk) -> Option<usize> {
    let listed = desk.library.listed(&desk.preferences.now.favourites);
    desk.library.place_among(&listed, &desk.sound.patch().name)
}

fn show_shelves(ui: &mut Ui, desk: &mut Desk) {
    let mut categories: Vec<_> = desk.library.entries.iter().map(|entry| &entry.category).collect();
    categories.dedup();
    let categories =
        categories.into_iter().map(|name| (Shelf::Category(name.clone()), name.clone()));
    let fixed = [(Shelf::All, "All"), (Shelf::Favourites, "Favourites"), (Shelf::Users, "Yours")];
    let shelves: Vec<_> =
        fixed.map(|(shelf, name)| (shelf, name.to_owned())).into_iter().chain(categories).collect();
    ui.spacing_mut().item_spacing.y = 0.0;
    ScrollArea::vertical().auto_shrink(false).show_rows(
        ui,
        ROW_HEIGHT,
        shelves.len(),
        |ui, rows| {
            for (row, (shelf, name)) in rows.clone().zip(&shelves[rows]) {
                let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
                let label = format!("Show {name}");
                let button = Button::new(&label).text(Text::new("")).role(Role::Tab).quiet();
                let is_chosen = desk.library.shelf == *shelf;
                if button.lit(is_chosen, theme::RACK).show(&scope(ui, row, rect), rect).clicked() {
                    desk.library.shelf = shelf.clone();
                }
                let favourites = &desk.preferences.now.favourites;
                let count = desk
                    .library
                    .entries
                    .iter()
                    .filter(|entry| shelf.holds(entry, favourites))
                    .count();
                let mut inside = rect.shrink2(vec2(theme::PADDING, 0.0));
                Text::label(count.to_string()).colour(theme::FAINT).paint(
                    ui,
                    inside.cut_right(30.0),
                    Align::Max,
                );
                Text::new(name).colour(if is_chosen { theme::RACK } else { theme::TEXT }).paint(
                    ui,
                    inside,
                    Align::Min,
                );
            }
        },
    );
}

fn show_list(ui: &mut Ui, desk: &mut Desk, rect: Rect) {
    let count = desk.library.listed(&desk.preferences.now.favourites).len();
    if count == 0 && !desk.library.listing.is_busy() {
        let why = match desk.library.shelf {
            _ if !desk.library.search.trim().is_empty() => "No preset here has these words.",
            Shelf::Favourites => "Click a preset's star to keep it here.",
            _ => "The presets that you save are listed here.",
        };
        Text::new(why).colour(theme::MUTED).show(ui, rect, Align::Center);
        return;
    }
    let current = current_row(desk);
    let shown = ui.data_mut(|data| {
        std::mem::replace(data.get_temp_mut_or(Id::unique("row in view"), None), current)
    });
    ui.spacing_mut().item_spacing.y = 0.0;
    ScrollArea::vertical().auto_shrink(false).animated(false).show_rows(
        ui,
        ROW_HEIGHT,
        count,
        |ui, rows| {
            if let Some(current) = current.filter(|_| shown != current) {
                let top = ui.max_rect().top() + (current as f32 - rows.start as f32) * ROW_HEIGHT;
                ui.scroll_to_rect(
                    Rect::from_x_y_ranges(rect.x_range(), top..=top + ROW_HEIGHT),
                    shown.is_none().then_some(Align::Center),
                );
            }
            let listed = desk.library.listed(&desk.preferences.now.favourites);
            let entries: Vec<Entry> =
                listed[rows.clone()].iter().map(|&entry| entry.clone()).collect();
            for (row, entry) in rows.zip(entries) {
                let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
                show_row(&scope(ui, row, rect), desk, rect, entry, current == Some(row));
            }
        },
    );
}

fn show_row(ui: &Ui, desk: &mut Desk, mut rect: Rect, entry: Entry, is_current: bool) {
    let name = entry.source.name();
    star(ui, desk, rect.cut_left(24.0), &format!("Favourite {name}"), name.to_owned());
    let button = Button::new(name).text(Text::new("")).role(Role::ListBoxOption).quiet();
    let response = button.lit(is_current, theme::RACK).show(ui, rect);
    let mut inside = rect.shrink2(vec2(theme::PADDING, 0.0));
    let colour = if is_current { theme::RACK } else { theme::TEXT };
    Text::new(name).colour(colour).paint(ui, inside.cut_left(130.0), Align::Min);
    Text::label(&entry.category).paint(ui, inside.cut_left(56.0), Align::Min);
    if entry.is_users() {
        Text::label("Yours").colour(theme::GOOD).paint(ui, inside.cut_right(34.0), Align::Max);
    }
    Text::label(&entry.description).paint(ui, inside, Align::Min);
    if response.double_clicked() {
        desk.is_browsing = false;
    } else if response.clicked() {
        desk.library.load(entry.source);
    }
}
