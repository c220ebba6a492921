//! The dialog in which a sound becomes one of the user's presets.

use consort_rack::Patch;
use egui::{Align, Key, Rect, Ui, vec2};

use crate::desk::Desk;
use crate::library::{NO_CATEGORY, check_name};
use crate::widgets::{Button, Text, dialog, dropdown, field, menu, menu_item, select_all};
use crate::{Divide, theme};

pub struct SaveForm {
    name: String,
    category: String,
    description: String,
    complaint: Option<String>,
    /// The user has been told that the name is taken.
    may_replace: bool,
    frames_open: u8,
}

impl SaveForm {
    pub fn new(patch: &Patch) -> Self {
        let Patch { name, category, description, .. } = patch.clone();
        Self { name, category, description, complaint: None, may_replace: false, frames_open: 0 }
    }

    pub fn ask_to_replace(&mut self) {
        self.refuse("You have a preset of this name already.".to_owned());
        self.may_replace = true;
    }

    pub fn refuse(&mut self, why: String) {
        self.complaint = Some(why);
    }

    fn save(&mut self, desk: &mut Desk) {
        self.complaint = check_name(self.name.trim()).err();
        if self.complaint.is_none() {
            let mut patch = desk.origin.as_preset(desk.sound.patch());
            [patch.name, patch.category, patch.description] =
                [&self.name, &self.category, &self.description].map(|text| text.trim().to_owned());
            desk.library.save(patch, self.may_replace);
        }
    }

    fn fill(&mut self, ui: &mut Ui, desk: &mut Desk, mut rect: Rect) {
        let mut row = |ui: &Ui, label: &str| {
            let mut row = rect.cut_top(26.0);
            Text::label(label).paint(ui, row.cut_left(70.0), Align::Min);
            row
        };
        let (name, mut category, description) =
            (row(ui, "Name"), row(ui, "Category"), row(ui, "Description"));
        let name = field(ui, name, "Name", &mut self.name);
        // In the first frame the dialog is only measured.
        if self.frames_open < 2 {
            self.frames_open += 1;
            select_all(&name, &self.name);
        }
        if name.changed() {
            (self.complaint, self.may_replace) = (None, false);
        }
        let known = category.cut_right(24.0);
        let category = field(ui, category, "Category", &mut self.category);
        menu(&dropdown(ui, known, "Categories", Text::new("")), |ui| {
            let mut names: Vec<_> =
                desk.library.entries.iter().map(|entry| &entry.category).collect();
            names.dedup();
            for name in names.into_iter().filter(|name| *name != NO_CATEGORY) {
                if menu_item(ui, name, *name == self.category) {
                    self.category.clone_from(name);
                }
            }
        });
        let description = field(ui, description, "Description", &mut self.description);

        let button = rect.cut_right(80.0).cut_bottom(26.0);
        if let Some(complaint) = &self.complaint {
            Text::label(complaint).colour(theme::BAD).rows(3).show(ui, rect, Align::Min);
        }
        let is_entered = [name, category, description].iter().any(|field| field.lost_focus())
            && ui.input(|input| input.key_pressed(Key::Enter));
        let button = Button::new(if self.may_replace { "Replace" } else { "Save" })
            .primary()
            .show(ui, button);
        if (button.clicked() || is_entered) && !desk.library.errands.is_busy() {
            self.save(desk);
        }
    }
}

pub fn show(ui: &Ui, desk: &mut Desk) {
    let Some(mut form) = desk.save_form.take() else { return };
    if !dialog(ui, "Save as a preset", vec2(460.0, 174.0), |ui, rect| form.fill(ui, desk, rect)) {
        desk.save_form = Some(form);
    }
}
