//! `consort` with no command: the editor in a window of its own, on an audio device.

mod audio;
mod audio_dialog;
mod deck;
mod guest;
mod memory;
mod microphone;
mod recorder;

use anyhow::{Result, anyhow};
use consort_editor::widgets::{Button, Text};
use consort_editor::{Divide, Editor, Folders, Host, MIN_SIZE, OwnRack, Severity, theme};
use consort_rack::formats::has_extension;
use eframe::egui::{self, Align, Rect, Ui, UiBuilder, ViewportBuilder, ViewportCommand, vec2};

use self::audio::{Audio, Choice, Status};
use self::deck::Deck;
use self::memory::Memory;

const BAR_HEIGHT: f32 = 30.0;
const SONG_EXTENSIONS: [&str; 5] = ["mid", "midi", "kar", "rmi", "smf"];

/// The fields are dropped in this order, so that a recording is whole before its device goes.
struct App {
    deck: Deck,
    audio: Audio,
    editor: Editor,
    host: OwnRack,
    memory: Memory,
    choice: Choice,
    is_choosing: bool,
    microphone: microphone::Switches,
}

/// Runs the app until its window is closed.
pub fn run() -> Result<()> {
    crate::live::report_only_this_threads_panics();
    if cfg!(target_os = "macos") {
        // CoreMIDI tells of new keyboards through the run loop of the thread that asks first.
        crate::live::midi_inputs();
    }
    let folders = Folders::of_user();
    let (memory, choice, patch) = Memory::recall(&folders);
    let host = OwnRack::new(patch);
    let audio = Audio::start(host.clone(), choice.clone());
    let mut editor = Editor::new(host.clone(), &folders);
    let preferences = editor.reload_preferences();
    let (zoom, bar) = (preferences.zoom_factor(), vec2(0.0, BAR_HEIGHT));
    let viewport = ViewportBuilder::default()
        .with_app_id("consort")
        .with_icon(theme::icon())
        .with_inner_size((preferences.size() + bar) * zoom)
        .with_min_inner_size((MIN_SIZE + bar) * zoom.min(1.0));

    let app = App {
        deck: Deck::default(),
        audio,
        editor,
        host,
        memory,
        choice,
        is_choosing: false,
        microphone: Default::default(),
    };
    let create = |context: &eframe::CreationContext<'_>| {
        let window = context.egui_ctx.clone();
        theme::install(&window);
        window.set_zoom_factor(zoom);
        app.audio.wake(&window);
        ctrlc::set_handler(move || window.send_viewport_cmd(ViewportCommand::Close))?;
        Ok(Box::new(app) as _)
    };
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    eframe::run_native("Consort", options, Box::new(create)).map_err(|why| {
        anyhow!("can't open a window ({why}); `consort play --keep-open` needs none")
    })
}

impl eframe::App for App {
    /// This also runs while the window is hidden.
    fn logic(&mut self, ctx: &egui::Context, _: &mut eframe::Frame) {
        if let Some(complaints) = self.memory.take_complaints() {
            self.editor.tell(Severity::Error, complaints);
        }
        self.tend(ctx);
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        for file in ui.input(|input| input.raw.dropped_files.clone()) {
            match file.path() {
                song if has_extension(song, &SONG_EXTENSIONS) => self.deck.open(song),
                other => self.editor.open(other),
            }
        }
        let (room, bar) = ui.max_rect().split_top_bottom_at_y(ui.max_rect().bottom() - BAR_HEIGHT);
        self.editor.show(&mut ui.new_child(UiBuilder::new().max_rect(room)));
        let status = self.audio.status();
        self.show_bar(ui, bar, &status);
        if self.is_choosing {
            let before = self.choice.clone();
            self.is_choosing = !audio_dialog::show(ui, &mut self.choice, &status);
            if self.choice != before {
                self.audio.open(self.choice.clone());
                self.memory.keep_choice(self.choice.clone());
            }
        }
        if ui.input(|input| !input.raw.hovered_files.is_empty()) {
            ui.painter().rect_stroke(
                ui.max_rect(),
                0.0,
                (3.0, theme::RACK),
                egui::StrokeKind::Inside,
            );
        }
        self.tend(ui.ctx());
    }
}

impl App {
    fn tend(&mut self, ctx: &egui::Context) {
        let patch = self.host.patch();

        let waits = [
            self.deck.tend(&self.audio, &mut self.editor, patch.controllers),
            self.memory.keep_patch(&patch),
        ];
        waits.into_iter().flatten().for_each(|wait| ctx.request_repaint_after(wait));
    }

    fn show_bar(&mut self, ui: &Ui, bar: Rect, status: &Status) {
        ui.painter().rect_filled(bar, 0.0, theme::CARD);
        let mut row = bar.shrink2(vec2(theme::PADDING, 0.0)).band(theme::ROW_HEIGHT);
        if Button::new("Audio and MIDI")
            .text(Text::label("Audio and MIDI…"))
            .show(ui, row.cut_left(104.0))
            .clicked()
        {
            self.is_choosing = true;
            self.audio.list_devices();
        }
        self.microphone.show(ui, &mut row, (&self.audio, &status.microphone), &mut self.editor);
        self.deck.show(ui, &mut row, &self.audio);

        let (text, colour) = audio_dialog::describe(&status.state);
        let mut notes = vec![(text, colour)];
        if matches!(status.state, audio::State::Playing { .. }) {
            notes.push((format!("MIDI inputs: {}", status.midi_inputs.len()), theme::MUTED));
            let colour = if status.dropouts > 0 { theme::WARNING } else { theme::MUTED };
            notes.push((format!("Dropouts: {}", status.dropouts), colour));
        }
        let counts_width = 100.0 * (notes.len() - 1) as f32;
        for (place, (text, colour)) in notes.into_iter().enumerate() {
            row.min.x += theme::PADDING;
            let room = row.with_max_x(row.right() - if place == 0 { counts_width } else { 0.0 });
            row.cut_left(Text::label(text).colour(colour).show(ui, room, Align::Min).rect.width());
        }
    }
}

impl Drop for App {
    fn drop(&mut self) {
        self.editor.close();
        self.memory.close(&self.host.patch());
    }
}
