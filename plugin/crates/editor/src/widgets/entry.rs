//! The small field in which a value or a macro's name is typed.

use egui::{Align2, Area, Frame, Id, Key, Order, Pos2, Response, TextEdit, Ui};

use super::select_all;
use crate::desk::Desk;
use crate::{theme, words};

const WIDTH: f32 = 110.0;
const MAX_CHARS: usize = 32;

#[derive(Clone, Copy)]
pub enum Subject {
    Value(usize),
    MacroName(usize),
}

pub struct Entry {
    subject: Subject,
    /// The value that the text began as. A bare number is in that text's unit.
    shown: f32,
    text: String,
    is_changed: bool,
    complaint: Option<String>,
    centre: Pos2,
    /// The control that gets the keyboard back, if it had it.
    opener: Option<Id>,
    frames_open: u8,
}

impl Entry {
    pub fn new(desk: &Desk, subject: Subject, control: &Response) -> Self {
        let patch = desk.sound.patch();
        let (shown, text) = match subject {
            Subject::Value(index) => {
                let value = desk.sound.value(index);
                (value, words::value(&patch.params()[index], value))
            }
            Subject::MacroName(index) => {
                (0.0, patch.macro_names.get(index).cloned().unwrap_or_default())
            }
        };
        let (centre, opener) = (control.rect.center(), control.has_focus().then_some(control.id));
        Self {
            subject,
            shown,
            text,
            is_changed: false,
            complaint: None,
            centre,
            opener,
            frames_open: 0,
        }
    }

    /// Takes what has been typed, or says why not.
    fn commit(&self, desk: &mut Desk) -> Result<(), String> {
        match self.subject {
            // The text is rounded, and the value isn't to be.
            _ if !self.is_changed => {}
            Subject::Value(index) => {
                let params = desk.sound.params();
                let param = &params[index];
                let value = words::parse(param, self.shown, &self.text);
                desk.sound.set(
                    index,
                    value.ok_or_else(|| format!("It takes {}.", param.describe_range()))?,
                );
            }
            Subject::MacroName(index) => desk.sound.edit(|patch| {
                let names = &mut patch.macro_names;
                names.resize(names.len().max(index + 1), String::new());
                self.text.trim().clone_into(&mut names[index]);
                while names.pop_if(|name| name.is_empty()).is_some() {}
            }),
        }
        Ok(())
    }
}

pub fn show(ui: &Ui, desk: &mut Desk) {
    let Some(mut entry) = desk.entry.take() else { return };
    let area = Area::new(Id::unique("entry")).order(Order::Foreground).pivot(Align2::CENTER_CENTER);
    let is_over = area.fixed_pos(entry.centre).show(ui.ctx(), |ui| {
        Frame::popup(ui.style()).show(ui, |ui| type_in(ui, desk, &mut entry)).inner
    });
    match (is_over.inner, entry.opener) {
        (false, _) => desk.entry = Some(entry),
        (true, Some(opener)) => ui.memory_mut(|memory| memory.request_focus(opener)),
        (true, None) => {}
    }
}

/// Returns whether the typing is over.
fn type_in(ui: &mut Ui, desk: &mut Desk, entry: &mut Entry) -> bool {
    let edit = TextEdit::singleline(&mut entry.text).desired_width(WIDTH).char_limit(MAX_CHARS);

    let name = if matches!(entry.subject, Subject::Value(_)) { "Value" } else { "Name" };
    let response = ui.add(edit).accessible_name(name);
    entry.is_changed |= response.changed();
    if let Some(complaint) = &entry.complaint {
        ui.set_max_width(2.0 * WIDTH);
        ui.colored_label(theme::BAD, complaint);
    }
    // In the first frame the area is only measured, and the key that opened it is still down.
    if entry.frames_open < 2 {
        entry.frames_open += 1;
        select_all(&response, &entry.text);
    } else if !response.has_focus() {
        let pressed = |key| ui.input(|input| input.key_pressed(key));
        entry.complaint = if pressed(Key::Escape) { None } else { entry.commit(desk).err() };
        if entry.complaint.is_none() || !pressed(Key::Enter) {
            return true;
        }
        entry.frames_open = 1;
        ui.ctx().request_repaint();
    }
    false
}
