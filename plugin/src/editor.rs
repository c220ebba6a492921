//! The editor in a host's window.

use std::error::Error;
use std::sync::{Arc, Mutex};

use consort_editor::{Change, Folders, Host, MIN_SIZE, REFRESH, Severity, resize_grip, theme};
use consort_rack::core::lock;
use consort_rack::{Patch, Remote};
use nice_plug::context::gui::GuiContext;
use nice_plug::editor::dpi::{LogicalSize, NativeSize, Size};
use nice_plug::editor::{Editor, HostMethods, ParentWindowHandle, ResizeHint, SpawnedEditor};
use nice_plug_egui::baseview::{HandlerError, WindowSize};
use nice_plug_egui::{
    EguiEditorHandle, EguiEditorState, EguiNiceSettings, Frame, NiceEguiApp, RepaintNotifier,
    create_egui_editor,
};

use crate::contain;
use crate::params::HostParams;

/// Room for the whole editor at the least zoom.
const RESIZING: ResizeHint = ResizeHint::RESIZABLE
    .with_min_logical_size(LogicalSize::new(0.75 * MIN_SIZE.x, 0.75 * MIN_SIZE.y));

/// The plugin as the editor sees it.
#[derive(Clone)]
pub struct Link {
    pub params: Arc<HostParams>,
    /// The way to the host, while a window is open.
    pub host: Arc<Mutex<Option<GuiContext>>>,
}

impl Link {
    fn host(&self) -> Option<GuiContext> {
        lock(&self.host).clone()
    }

    /// Returns whether there is more to tell.
    pub fn tell_host(&self) -> bool {
        self.host().is_some_and(|host| self.params.tell_host(&host))
    }
}

impl Host for Link {
    fn patch(&mut self) -> Patch {
        self.params.patch()
    }

    fn begin_gesture(&mut self, index: usize) {
        self.host().inspect(|host| self.params.params[index].begin_gesture(host));
    }

    fn set(&mut self, index: usize, value: f32) {
        let plain = self.params.set(index, value);
        self.host().inspect(|host| self.params.params[index].tell(host, plain));
    }

    fn end_gesture(&mut self, index: usize) {
        self.host().inspect(|host| self.params.params[index].end_gesture(host));
    }

    fn replace(&mut self, patch: &Patch, change: Change) {
        self.params.replace(patch, change);
    }

    fn remote(&self) -> &Mutex<Option<Remote>> {
        &self.params.remote
    }
}

struct Shared {
    link: Link,
    /// Made when a host first asks about a window, which a scan or a bounce never does.
    editor: Mutex<Option<consort_editor::Editor>>,
    /// That of the open window, in the units that its host counts in.
    size: Mutex<Option<NativeSize<u32>>>,
}

impl Shared {
    fn with_editor<T>(&self, work: impl FnOnce(&mut consort_editor::Editor) -> T) -> T {
        let new = || consort_editor::Editor::new(self.link.clone(), &Folders::of_user());
        work(lock(&self.editor).get_or_insert_with(new))
    }

    /// The remembered size in points, and the zoom.
    fn opening(&self) -> (egui::Vec2, f32) {
        self.with_editor(|editor| {
            let preferences = editor.reload_preferences();
            (preferences.size(), preferences.zoom_factor())
        })
    }
}

/// Opens each window as the last one was left. nice-plug-egui's own editor takes its size once, and
/// reports it without the zoom.
pub struct Opener {
    shared: Arc<Shared>,
    repaint: RepaintNotifier,
}

impl Opener {
    pub fn new(params: Arc<HostParams>, repaint: RepaintNotifier) -> Self {
        let link = Link { params, host: Arc::default() };
        Self {
            shared: Arc::new(Shared { link, editor: Mutex::default(), size: Mutex::default() }),
            repaint,
        }
    }
}

impl Editor for Opener {
    type Handle = EguiEditorHandle;

    fn spawn(
        &self,
        parent: Option<ParentWindowHandle>,
        wait_for_parent: bool,
        fallback_scale_factor: Option<f64>,
        context: GuiContext,
        host: Option<HostMethods>,
    ) -> Result<SpawnedEditor<Self::Handle>, Box<dyn Error>> {
        let spawn = || {
            let (size, zoom) = self.shared.opening();
            let state = EguiEditorState::from_size(LogicalSize::new(size.x, size.y), zoom);
            let settings = EguiNiceSettings::new().with_tile("Consort").with_resize_hint(RESIZING);
            let settings = settings.with_repaint_poll_interval(REFRESH);
            let window = Window { shared: Arc::clone(&self.shared), has_failed: false };
            let editor = create_egui_editor(state, self.repaint.clone(), settings, window);
            editor.ok_or("no editor")?.spawn(
                parent,
                wait_for_parent,
                fallback_scale_factor,
                context,
                host,
            )
        };
        contain(spawn).ok_or("the window's graphics failed")?
    }

    fn size(&self) -> NativeSize<u32> {
        let open = *lock(&self.shared.size);
        open.unwrap_or_else(|| {
            let (size, zoom) = self.shared.opening();
            NativeSize::from_size(LogicalSize::new(size.x * zoom, size.y * zoom).into(), 1.0)
        })
    }

    fn resize_hint(&self) -> ResizeHint {
        RESIZING
    }
}

/// Lives as long as one window.
struct Window {
    shared: Arc<Shared>,
    /// Whether the last frame panicked.
    has_failed: bool,
}

impl Window {
    fn note_size(&self, frame: &Frame) {
        let WindowSize { physical, scale_factor, .. } = frame.baseview_window().size();
        *lock(&self.shared.size) =
            Some(NativeSize::from_size(Size::Physical(physical), scale_factor));
    }
}

impl NiceEguiApp for Window {
    fn build(
        &mut self,
        ctx: egui::Context,
        host: GuiContext,
        frame: &mut Frame,
    ) -> Result<(), HandlerError> {
        theme::install(&ctx);
        *lock(&self.shared.link.host) = Some(host);
        self.note_size(frame);
        Ok(())
    }

    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut Frame) {
        self.note_size(frame);
        let drawn = contain(|| {
            self.shared.with_editor(|editor| editor.show(ui));
            resize_grip(ui);
            if self.shared.link.tell_host() {
                ui.ctx().request_repaint_after(REFRESH);
            }
        });
        if drawn.is_none() && !self.has_failed {
            // The patch is the plugin's, so a new editor loses only what could be undone.
            contain(|| lock(&self.shared.editor).take().map(|mut editor| editor.close()));
            self.shared.opening();
            let why = "The editor failed and has started afresh. The sound is as it was.";
            self.shared.with_editor(|editor| editor.tell(Severity::Error, why.to_owned()));
            ui.ctx().request_repaint();
        }
        self.has_failed = drawn.is_none();
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        // The host may be gone already, and nice-plug then panics.
        contain(|| {
            self.shared.with_editor(consort_editor::Editor::close);
            self.shared.link.tell_host();
        });
        (*lock(&self.shared.link.host), *lock(&self.shared.size)) = (None, None);
    }
}
