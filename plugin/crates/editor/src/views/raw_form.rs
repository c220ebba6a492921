//! Asks for the type of a file of headerless PCM.

use std::path::PathBuf;

use consort_rack::core::FileLink;
use consort_rack::formats::audio::Raw;
use egui::{Align, Key, Ui, vec2};

use crate::desk::Desk;
use crate::widgets::{Button, Text, dialog, field};
use crate::{Divide, theme};

pub struct RawForm {
    index: usize,
    path: PathBuf,
    typed: String,
}

impl RawForm {
    /// For a file that is to go to the attachment with this index.
    pub fn new(index: usize, path: PathBuf) -> Self {
        Self { index, path, typed: "s16le,44100,2".to_owned() }
    }
}

pub fn show(ui: &Ui, desk: &mut Desk) {
    let Some(form) = &mut desk.raw_form else { return };
    let mut is_done = false;
    let is_dismissed = dialog(ui, "This file has no header", vec2(420.0, 150.0), |ui, mut rect| {
        let mut row = rect.cut_top(26.0);
        let load = row.cut_right(70.0);
        let typed = field(ui, row, "Type, rate and channels", &mut form.typed);
        let is_valid = form.typed.parse::<Raw>().is_ok();
        let is_entered = typed.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        is_done = (Button::new("Load").primary().enabled(is_valid).show(ui, load).clicked()
            || is_entered)
            && is_valid;
        let help = format!("State {}.", Raw::FORM);
        Text::new(help).colour(if is_valid { theme::MUTED } else { theme::BAD }).rows(4).show(
            ui,
            rect,
            Align::Min,
        );
    });
    if let Some(RawForm { index, path, typed }) =
        desk.raw_form.take_if(|_| is_done || is_dismissed).filter(|_| is_done)
    {
        desk.library.embed(
            index,
            FileLink { path, raw: Some(typed), ..FileLink::default() }.to_string().into(),
        );
    }
}
