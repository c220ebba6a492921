//! Drawing one window.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use consort_editor::{REFRESH, Severity, resize_grip, theme};
use consort_rack::core::lock;
use nice_plug::context::gui::GuiContext;
use nice_plug::editor::HostMainThreadCaller;
use nice_plug::editor::dpi::{NativeSize, Size};
use nice_plug_egui::baseview::{HandlerError, WindowSize};
use nice_plug_egui::{Frame, NiceEguiApp};

use super::thread_end::Tether;
use super::{Bell, Shared};
use crate::contain;

pub struct Painter {
    shared: Arc<Shared>,
    bell: Option<Bell>,
    tether: Option<Tether>,
    #[cfg(target_os = "linux")]
    sight: Option<super::sight::Sight>,
    /// Whether the last frame panicked.
    has_failed: bool,
}

impl Painter {
    pub(super) fn new(shared: Arc<Shared>, bell: Option<Bell>, tether: Tether) -> Self {
        Self {
            shared,
            bell,
            tether: Some(tether),
            #[cfg(target_os = "linux")]
            sight: None,
            has_failed: false,
        }
    }

    fn note_size(&self, frame: &Frame) {
        let WindowSize { physical, scale_factor, .. } = frame.baseview_window().size();
        *lock(&self.shared.size) =
            Some(NativeSize::from_size(Size::Physical(physical), scale_factor));
    }

    fn is_shown(&self) -> bool {
        #[cfg(target_os = "linux")]
        if self.sight.as_ref().is_some_and(super::sight::Sight::is_hidden) {
            return false;
        }
        self.shared.is_shown.load(SeqCst)
    }

    fn draw(&mut self, ui: &mut egui::Ui) {
        self.shared.with_editor(
            |editor| {
                if self.is_shown() { editor.show(ui) } else { editor.close() }
            },
        );
        resize_grip(ui);
        if self.shared.link.has_news_for_host() {
            self.bell.iter_mut().for_each(Bell::call_main_thread);
            ui.ctx().request_repaint_after(REFRESH);
        }
    }

    /// The patch is the plugin's, so a new editor loses only what could be undone.
    fn start_afresh(&self) {
        contain(|| lock(&self.shared.editor).take().map(|mut editor| editor.close()));
        self.shared.opening();
        let why = "The editor failed and has started afresh. The sound is as it was.";
        self.shared.with_editor(|editor| editor.tell(Severity::Error, why.to_owned()));
    }
}

impl NiceEguiApp for Painter {
    fn build(
        &mut self,
        ctx: egui::Context,
        _: GuiContext,
        frame: &mut Frame,
    ) -> Result<(), HandlerError> {
        self.tether.take().into_iter().for_each(Tether::tie_to_this_thread);
        #[cfg(target_os = "linux")]
        {
            self.sight = super::sight::Sight::of(frame);
        }
        theme::install(&ctx);
        self.note_size(frame);
        Ok(())
    }

    fn resized(&mut self, _: WindowSize) {
        // A window that shrinks isn't drawn again otherwise.
        self.shared.repaint.request_repaint();
    }

    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut Frame) {
        self.note_size(frame);
        let has_failed = contain(|| self.draw(ui)).is_none();
        if !std::mem::replace(&mut self.has_failed, has_failed) && has_failed {
            self.start_afresh();
            ui.ctx().request_repaint();
        }
    }
}

impl Drop for Painter {
    fn drop(&mut self) {
        *lock(&self.shared.size) = None;
    }
}
