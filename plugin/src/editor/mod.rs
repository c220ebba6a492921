//! The editor in a host's window.

mod handle;
mod link;
mod painter;
#[cfg(target_os = "linux")]
mod sight;
mod thread_end;

use std::error::Error;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use consort_editor::{Folders, MIN_SIZE, REFRESH};
use consort_rack::core::lock;
use nice_plug::context::gui::GuiContext;
use nice_plug::editor::dpi::{LogicalSize, NativeSize};
use nice_plug::editor::{
    Editor, HostMainThreadCaller, HostMethods, ParentWindowHandle, ResizeHint, SpawnedEditor,
};
use nice_plug_egui::{EguiEditorState, EguiNiceSettings, RepaintNotifier, create_egui_editor};

use self::handle::{Handle, Window};
use self::link::Link;
use self::painter::Painter;
use crate::contain;
use crate::params::HostParams;

/// Room for the whole editor at the least zoom.
const RESIZING: ResizeHint = ResizeHint::RESIZABLE
    .with_min_logical_size(LogicalSize::new(0.75 * MIN_SIZE.x, 0.75 * MIN_SIZE.y));

/// Calls the host's main thread, for us as well as for the window's own library.
#[derive(Clone)]
struct Bell(Arc<Mutex<Box<dyn HostMainThreadCaller>>>);

impl HostMainThreadCaller for Bell {
    fn call_main_thread(&mut self) {
        lock(&self.0).call_main_thread();
    }
}

struct Shared {
    link: Link,
    /// Made when a host first asks about a window, which a scan or a bounce never does.
    editor: Mutex<Option<consort_editor::Editor>>,
    /// That of the open window, in the units that its host counts in.
    size: Mutex<Option<NativeSize<u32>>>,
    is_shown: AtomicBool,
    repaint: RepaintNotifier,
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
pub struct Opener(Arc<Shared>);

impl Opener {
    pub fn new(params: Arc<HostParams>, repaint: RepaintNotifier) -> Self {
        let (editor, size, is_shown) = Default::default();
        Self(Arc::new(Shared { link: Link::new(params), editor, size, is_shown, repaint }))
    }
}

impl Editor for Opener {
    type Handle = Handle;

    fn spawn(
        &self,
        parent: Option<ParentWindowHandle>,
        wait_for_parent: bool,
        fallback_scale_factor: Option<f64>,
        context: GuiContext,
        host: Option<HostMethods>,
    ) -> Result<SpawnedEditor<Self::Handle>, Box<dyn Error>> {
        let spawn = || {
            let (size, zoom) = self.0.opening();
            let state = EguiEditorState::from_size(LogicalSize::new(size.x, size.y), zoom);
            let settings = EguiNiceSettings::new().with_tile("Consort").with_resize_hint(RESIZING);
            let settings = settings.with_repaint_poll_interval(REFRESH);
            let (callbacks, bell) = host
                .map(|host| (host.callbacks, Bell(Arc::new(host.main_thread_caller.into()))))
                .unzip();
            let host = callbacks.zip(bell.clone()).map(|(callbacks, bell)| HostMethods {
                callbacks,
                main_thread_caller: Box::new(bell),
            });

            self.0.is_shown.store(true, SeqCst);
            let (thread_end, tether) = thread_end::watch();
            let editor = create_egui_editor(
                state,
                self.0.repaint.clone(),
                settings,
                Painter::new(Arc::clone(&self.0), bell, tether),
            );
            let SpawnedEditor { handle, window } = editor.ok_or("no editor")?.spawn(
                parent,
                wait_for_parent,
                fallback_scale_factor,
                context.clone(),
                host,
            )?;
            Ok(SpawnedEditor {
                handle: Handle { inner: handle, shared: Arc::clone(&self.0), host: context },
                window: Window { inner: window, _thread_end: thread_end },
            })
        };
        contain(spawn).ok_or("the window's graphics failed")?
    }

    fn size(&self) -> NativeSize<u32> {
        let open = *lock(&self.0.size);
        open.unwrap_or_else(|| {
            let (size, zoom) = self.0.opening();
            NativeSize::from_size(LogicalSize::new(size.x * zoom, size.y * zoom).into(), 1.0)
        })
    }

    fn resize_hint(&self) -> ResizeHint {
        RESIZING
    }
}
