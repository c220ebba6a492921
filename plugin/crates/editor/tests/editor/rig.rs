//! The editor in a window that isn't there, on a rack that renders when it is asked to.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use consort_editor::{Change, Editor, Folders, Host, OwnRack, Preferences, theme};
use consort_rack::core::notes::Message;
use consort_rack::core::{Inline, Pace, lock};
use consort_rack::{Options, Patch, Presets, Rack, Remote};
use egui::{Event, Key, Modifiers, PointerButton, Pos2, Vec2};
use egui_kittest::kittest::Queryable;
use egui_kittest::{Harness, Node};
use tempfile::TempDir;

pub const RATE: usize = 48_000;

/// What a DAW would be told.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Told {
    Begin(usize),
    Set(usize),
    End(usize),
}

#[derive(Clone)]
struct Listener(OwnRack, Arc<Mutex<Vec<Told>>>);

impl Host for Listener {
    fn patch(&mut self) -> Patch {
        self.0.patch()
    }

    fn begin_gesture(&mut self, index: usize) {
        lock(&self.1).push(Told::Begin(index));
    }

    fn set(&mut self, index: usize, value: f32) {
        lock(&self.1).push(Told::Set(index));
        self.0.set(index, value);
    }

    fn end_gesture(&mut self, index: usize) {
        lock(&self.1).push(Told::End(index));
    }

    fn replace(&mut self, patch: &Patch, change: Change) {
        self.0.replace(patch, change);
    }

    fn remote(&self) -> &Mutex<Option<Remote>> {
        self.0.remote()
    }
}

pub fn preset(name: &str) -> Patch {
    Presets::factory(consort_script::catalog()).load(name).unwrap().patch
}

pub fn offline_rack(patch: &Patch) -> Rack {
    Rack::new(patch, Options::new(RATE as f32, Pace::Offline), Inline::default())
}

/// The left channel of the next frames, with these messages on the first.
pub fn render(rack: &mut Rack, messages: &[Message], frames: usize) -> Vec<f32> {
    let [mut left, mut right] = [0; 2].map(|_| vec![0.0; frames]);
    rack.process([&mut left, &mut right], messages.iter().map(|message| (0, *message)));
    left
}

pub struct Rig {
    pub window: Harness<'static, Editor>,
    pub rack: Rack,
    pub host: OwnRack,
    pub told: Arc<Mutex<Vec<Told>>>,
    pub home: Arc<TempDir>,
}

impl Rig {
    pub fn new(patch: Patch) -> Self {
        Self::at_home(patch, Arc::new(tempfile::tempdir().unwrap()), Preferences::size)
    }

    /// `size` chooses the window's, in points.
    pub fn at_home(
        patch: Patch,
        home: Arc<TempDir>,
        size: impl FnOnce(&Preferences) -> Vec2,
    ) -> Self {
        let (host, told) = (OwnRack::new(patch), Arc::default());
        let rack = host.build(offline_rack);
        let mut editor =
            Editor::new(Listener(host.clone(), Arc::clone(&told)), &Folders::under(home.path()));
        let builder =
            Harness::builder().with_size(size(editor.reload_preferences())).with_step_dt(0.02);
        let show = |ui: &mut egui::Ui, editor: &mut Editor| {
            let whole = egui::UiBuilder::new().max_rect(ui.ctx().content_rect());
            let mut ui = ui.new_child(whole);
            ui.set_clip_rect(ui.ctx().content_rect());
            editor.show(&mut ui);
        };
        let window = builder.with_context_setup(theme::install).build_ui_state(show, editor);
        let mut rig = Self { window, rack, host, told, home };
        rig.settle();
        rig
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// Draws frames until the editor has finished with its files, and a few more.
    pub fn settle(&mut self) {
        let deadline = Instant::now() + Duration::from_secs(30);
        for _ in 0..2 {
            self.window.run_steps(2);
            while self.window.state().is_busy() {
                assert!(Instant::now() < deadline, "the editor stays busy");
                std::thread::sleep(Duration::from_millis(1));
                self.window.step();
            }
        }
    }

    /// Drops a file on the window, and waits for it to load.
    pub fn open(&mut self, path: &Path) {
        self.window.state_mut().open(path);
        self.await_files();
    }

    pub fn await_files(&mut self) {
        self.settle();
        assert!(self.host.clone().patch().load_files(Duration::from_secs(30)));
        self.settle();
    }

    /// Lets enough time pass for the next click to be no double one, and for a gesture to end.
    pub fn pause(&mut self) {
        let later = self.window.ctx.input(|input| input.time) + 1.0;
        self.window.input_mut().time = Some(later);
        self.window.step();
    }

    /// The last control with this accessible name, which is the one in front.
    pub fn node<'a>(&'a self, name: &'a str) -> Node<'a> {
        self.window
            .query_all_by_label(name)
            .last()
            .unwrap_or_else(|| panic!("there is no {name:?}"))
    }

    pub fn centre(&self, name: &str) -> Pos2 {
        self.node(name).rect().center()
    }

    pub fn click(&mut self, name: &str) {
        self.click_with(name, PointerButton::Primary);
    }

    pub fn click_with(&mut self, name: &str, button: PointerButton) {
        self.pause();
        self.node(name).click_button(button);
        self.settle();
    }

    pub fn press(&mut self, at: Pos2, pressed: bool) {
        let (button, modifiers) =
            (PointerButton::Primary, self.window.ctx.input(|input| input.modifiers));
        self.window.event(Event::PointerMoved(at));
        self.window.event(Event::PointerButton { pos: at, button, pressed, modifiers });
        self.window.step();
    }

    /// Presses the mouse and moves it, without letting go.
    pub fn pull(&mut self, from: Pos2, to: Pos2) {
        self.pause();
        self.press(from, true);
        for step in 1..=5 {
            self.window.hover_at(from.lerp(to, step as f32 / 5.0));
            self.window.step();
        }
    }

    pub fn drag(&mut self, name: &str, by: Vec2) {
        let from = self.centre(name);
        self.pull(from, from + by);
        self.press(from + by, false);
        self.settle();
    }

    pub fn key(&mut self, modifiers: Modifiers, key: Key) {
        self.window.key_press_modifiers(modifiers, key);
        self.settle();
    }

    /// Replaces the text of the field that has the keyboard.
    pub fn type_over(&mut self, text: &str) {
        self.key(Modifiers::COMMAND, Key::A);
        self.key(Modifiers::NONE, Key::Backspace);
        self.window.event(Event::Text(text.to_owned()));
        self.settle();
    }

    /// Renders as the rack's host would, and has the editor look at that.
    pub fn play(&mut self, messages: &[Message], frames: usize) -> Vec<f32> {
        let left = render(&mut self.rack, messages, frames);
        self.window.step();
        left
    }
}
