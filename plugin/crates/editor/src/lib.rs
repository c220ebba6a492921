//! Consort's editor, which the plugin and the app share: egui views over one small trait, [`Host`].
//!
//! Call [`Editor::show`] for each frame, and have a frame drawn whenever the patch changes or the
//! rack [has news](consort_rack::Rack::has_news). An idle editor asks for none itself.

#![allow(clippy::disallowed_methods, reason = "pictures needn't have the same bits everywhere")]

mod call;
mod desk;
mod errands;
mod host;
mod layout;
mod library;
mod monitor;
mod origin;
mod panels;
mod preferences;
mod relink;
mod reloader;
mod routing;
mod sound;
pub mod store;
pub mod theme;
mod views;
pub mod widgets;
mod window;
mod words;

use std::path::Path;
use std::time::Duration;

use egui::{ScrollArea, Ui};

use crate::desk::Desk;
pub use crate::errands::Errands;
pub use crate::host::{Change, Host, OwnRack};
pub use crate::layout::Divide;

pub use crate::preferences::{MIN_SIZE, Preferences};
pub use crate::reloader::Reloader;
pub use crate::store::Folders;
pub use crate::views::Severity;
use crate::views::Views;
use crate::window::Window;
pub use crate::window::resize_grip;

/// How often a window is drawn while only its meters and pictures move.
pub const REFRESH: Duration = Duration::from_millis(33);

/// The editor. It outlasts its windows, and so does what can be undone.
pub struct Editor {
    desk: Desk,
    views: Views,
    window: Option<Window>,
}

impl Editor {
    /// An editor with no window yet. This reads no file and starts no thread.
    pub fn new(host: impl Host + Clone + 'static, folders: &Folders) -> Self {
        let desk = Desk::new(Box::new(host.clone()), Reloader::new(host), folders);
        Self { desk, views: Views::default(), window: None }
    }

    /// Reads how a new window should open.
    pub fn reload_preferences(&mut self) -> &Preferences {
        if let Err(why) = self.desk.preferences.reload() {
            self.tell(Severity::Error, why);
        }
        &self.desk.preferences.now
    }

    /// Fills `ui`, whose context has had [`theme::install`].
    pub fn show(&mut self, ui: &mut Ui) {
        let desk = &mut self.desk;
        let window = self.window.get_or_insert_with(|| {
            desk.library.rescan();
            Window::default()
        });
        desk.catch_up();
        let room = ui.available_rect_before_wrap();
        ui.painter().rect_filled(room, 0.0, theme::BACKDROP);
        // Rounding to pixels may take a little off a window of the least size.
        let is_short = [0, 1].map(|axis| room.size()[axis] < MIN_SIZE[axis] - 2.0);
        ScrollArea::new(is_short).auto_shrink(false).show(ui, |ui| {
            let mut size = ui.available_size();
            (0..2).filter(|&axis| is_short[axis]).for_each(|axis| size[axis] = MIN_SIZE[axis]);
            let (_, rect) = ui.allocate_space(size);
            self.views.show(ui, desk, rect);
        });
        window.follow(ui, &mut desk.preferences, room);

        let (mouse_is_down, now_s) = ui.input(|input| (input.pointer.any_down(), input.time));
        if let Some(left_s) = desk.sound.tend(mouse_is_down, now_s) {
            ui.ctx().request_repaint_after_secs(left_s as f32);
        }
        desk.reloader.follow(desk.sound.patch());
        if desk.is_busy() {
            ui.ctx().request_repaint_after(REFRESH / 2);
        } else if desk.call.report.is_some() {
            ui.ctx().request_repaint_after(8 * REFRESH);
        }
    }

    /// Lets go of all that was held, and spares the rack its meters until the next frame.
    pub fn close(&mut self) {
        let desk = &mut self.desk;
        if let Some(window) = self.window.take() {
            window.close(&mut desk.preferences);
        }
        self.views.let_go(desk);
        desk.sound.let_go();
        desk.learn(None);
        desk.library.errands.forget();
        desk.chooser.close();
        desk.call.close();
        (desk.entry, desk.save_form, desk.raw_form, desk.monitor) = Default::default();
        desk.sound.remote(|remote| remote.set_watching(false));
    }

    /// Loads a preset, or an instrument's file into the chosen layer.
    pub fn open(&mut self, path: &Path) {
        self.desk.open(path);
    }

    /// Shows a message in the window.
    pub fn tell(&mut self, severity: Severity, text: String) {
        self.desk.tell(severity, text);
    }

    /// Whether a file is still being read or written.
    pub fn is_busy(&self) -> bool {
        self.desk.is_busy()
    }
}
