//! The page of the one-shots: buttons that make sounds, their picture, and all the knobs.

mod controls;
mod picture;

use std::hash::{BuildHasher, RandomState};

use consort_rack::core::notes::{Event, Message, Target};
use consort_rack::{Category, Patch};
use egui::{Rect, Ui};

use self::picture::Picture;
use super::parts::CONTROLS_HEIGHT;
use crate::desk::Desk;
use crate::widgets::{Button, card};
use crate::{Divide, theme};

const BUTTONS_WIDTH: f32 = 250.0;
const MUTATION: f32 = 0.25;
const KEY: u8 = 60;
/// A sound is played so long after its edit, by when the rack has taken that up and the last has faded.
const AUDITION_DELAY_S: f32 = 0.03;

#[derive(Default)]
pub struct Panel {
    picture: Picture,
}

impl Panel {
    pub fn show(&mut self, ui: &Ui, desk: &mut Desk, mut rect: Rect, prefix: &str) {
        let [lower, middle, upper] = [0; 3].map(|_| rect.cut_bottom(CONTROLS_HEIGHT));
        show_buttons(ui, desk, rect.cut_left(BUTTONS_WIDTH));
        self.picture.show(ui, desk, rect, prefix);
        controls::show(ui, desk, [upper, middle, lower], prefix);
    }
}

fn show_buttons(ui: &Ui, desk: &mut Desk, rect: Rect) {
    let (mut body, layer) = (card(ui, rect, "Generate", desk.accent).body, desk.layer);
    body = body.expand2(egui::vec2(0.5 * theme::GAP, 0.0));
    let rows = Category::ALL.len().div_ceil(3);
    let last_row = body.cut_bottom(body.height() / (rows + 1) as f32);
    let face = |cell: Rect| cell.shrink(0.5 * theme::GAP);
    for (category, cell) in Category::ALL.into_iter().zip(body.grid(3, rows)) {
        if Button::new(&category.to_string()).show(ui, face(cell)).clicked() {
            vary(desk, |patch, seed| patch.generate(layer, category, seed));
        }
    }
    let (mutate, play) = last_row.split_left_right_at_fraction(0.5);
    if Button::new("Mutate").show(ui, face(mutate)).clicked() {
        vary(desk, |patch, seed| patch.mutate_layer(layer, MUTATION, seed));
    }
    if Button::new("Play").primary().show(ui, face(play)).clicked() {
        audition(desk);
    }
}

/// Changes the sound from a new seed, in one step of undo, and plays it.
fn vary(desk: &mut Desk, change: impl FnOnce(&mut Patch, u32)) {
    desk.sound.edit(|patch| change(patch, RandomState::new().hash_one(()) as u32));
    audition(desk);
}

fn audition(desk: &Desk) {
    desk.play(Message::Choke(Target::key(0, KEY)));
    desk.sound.remote(|remote| {
        let frame = remote.frame() + (AUDITION_DELAY_S * remote.sample_rate()) as u64;
        for message in [Message::note_on(0, KEY, 1.0), Message::note_off(0, KEY)] {
            remote.send(Event { frame, message });
        }
    });
}
