//! What the host's main thread does with an open window. Most of it is nice-plug-egui's.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use nice_plug::context::gui::GuiContext;
use nice_plug::editor::dpi::NativeSize;
use nice_plug::editor::{EditorHandle, ParentWindowHandle};
use nice_plug_egui::EguiEditorHandle;
use nice_plug_egui::baseview::{self, Error};

use super::Shared;
use super::thread_end::ThreadEnd;
use crate::contain;

/// The fields are dropped in this order.
pub struct Window {
    pub(super) inner: baseview::Window,
    pub(super) _thread_end: ThreadEnd,
}

pub struct Handle {
    pub(super) inner: EguiEditorHandle,
    pub(super) shared: Arc<Shared>,
    pub(super) host: GuiContext,
}

impl Handle {
    /// To some hosts, hiding the window is closing it.
    fn put_away(&self) {
        self.shared.is_shown.store(false, SeqCst);
        // The plugin may be half gone already, and nice-plug then panics.
        contain(|| {
            self.shared.with_editor(consort_editor::Editor::close);
            self.shared.link.tell_host(&self.host);
        });
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.put_away();
    }
}

impl EditorHandle for Handle {
    type Window = Window;
    type Error = Error;

    fn show(&self, window: &Window) -> Result<(), Error> {
        self.shared.is_shown.store(true, SeqCst);
        self.inner.show(&window.inner)
    }

    fn hide(&self, window: &Window) -> Result<(), Error> {
        self.put_away();
        self.inner.hide(&window.inner)
    }

    fn host_main_thread_callback(&self, window: &Window) {
        self.inner.host_main_thread_callback(&window.inner);
        contain(|| self.shared.link.tell_host(&self.host));
    }

    fn run_until_closed(window: Window) -> Result<(), Error> {
        EguiEditorHandle::run_until_closed(window.inner)
    }

    fn set_parent(&self, parent: ParentWindowHandle, window: &Window) -> Result<(), Error> {
        self.inner.set_parent(parent, &window.inner)
    }

    fn set_size(&self, size: NativeSize<u32>, window: &Window) -> Result<(), Error> {
        self.inner.set_size(size, &window.inner)
    }

    fn adjust_size(&self, size: NativeSize<u32>, window: &Window) -> Option<NativeSize<u32>> {
        self.inner.adjust_size(size, &window.inner)
    }

    fn set_fallback_scale_factor(&self, factor: f64, window: &Window) -> Result<(), Error> {
        self.inner.set_fallback_scale_factor(factor, &window.inner)
    }

    fn state_changed(&self) {
        self.inner.state_changed();
    }

    fn param_value_changed(&self, id: &str, position: f32) {
        self.inner.param_value_changed(id, position);
    }

    fn param_modulation_changed(&self, _id: &str, _offset: f32) {}
}
