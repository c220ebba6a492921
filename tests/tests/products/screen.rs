//! An X server with no monitor, and a hand on its mouse.

#[expect(dead_code, reason = "the editor's own tests use the rest")]
#[path = "../../../plugin/crates/editor/tests/editor/rig.rs"]
mod rig;

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use consort_editor::theme::BACKDROP;
use egui::{Pos2, Rect};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    self, ClientMessageEvent, ConnectionExt, EventMask, ImageFormat, MapState,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use self::rig::Rig;
use crate::support::{Running, eventually};

/// Starts a server for a test's own process.
pub fn provide(test: &mut Command) -> Running {
    let mut xvfb = Command::new("Xvfb");
    xvfb.args(["-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "1920x1200x24"]);
    let mut server = Running(xvfb.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    test.env("DISPLAY", format!(":{number}")).env_remove("WAYLAND_DISPLAY");
    server
}

/// Where the control with this name lies in an editor of the usual size, after clicks on the others.
pub fn place_of(names: &[&str]) -> Rect {
    let (mut twin, (last, earlier)) =
        (Rig::new(rig::preset(consort_rack::DEFAULT_PRESET)), names.split_last().unwrap());
    earlier.iter().for_each(|name| twin.click(name));
    twin.node(last).rect()
}

/// There is no window manager, so every window lies in the top left corner.
pub struct Screen {
    x: RustConnection,
    root: u32,
}

impl Screen {
    pub fn connect() -> Self {
        let (x, screen) = x11rb::connect(None).unwrap();
        Self { root: x.setup().roots[screen].root, x }
    }

    /// A window that fills the screen.
    pub fn frame(&self) -> u32 {
        let (id, class) = (self.x.generate_id().unwrap(), xproto::WindowClass::INPUT_OUTPUT);
        // With no background it would keep the picture of an editor that has gone.
        let black = xproto::CreateWindowAux::new().background_pixel(0);
        self.x.create_window(0, id, self.root, 0, 0, 1920, 1200, 0, class, 0, &black).unwrap();
        self.set_shown(id, true);
        id
    }

    pub fn set_shown(&self, window: u32, is_shown: bool) {
        let asked = if is_shown { self.x.map_window(window) } else { self.x.unmap_window(window) };
        asked.unwrap().check().unwrap();
    }

    /// The innermost window that is shown, and its size.
    pub fn innermost(&self) -> Option<(u32, [u32; 2])> {
        let shown_in = |parent: &u32| {
            let is_shown = |&window: &u32| {
                let attributes = self.x.get_window_attributes(window).unwrap().reply();
                attributes.is_ok_and(|attributes| attributes.map_state == MapState::VIEWABLE)
            };
            self.x.query_tree(*parent).unwrap().reply().ok()?.children.into_iter().rfind(is_shown)
        };
        let window = std::iter::successors(shown_in(&self.root), shown_in).last()?;
        let geometry = self.x.get_geometry(window).unwrap().reply().ok()?;
        Some((window, [geometry.width, geometry.height].map(u32::from)))
    }

    /// Whether a window of this size shows something of many colours, laid out for that size: with a
    /// plain margin at the bottom and on the right.
    pub fn shows_editor(&self, size: [u32; 2]) -> bool {
        self.shows_editor_above(size, 0)
    }

    /// The same for a window with a bar of this height along its bottom.
    pub fn shows_editor_above(&self, size: [u32; 2], bar: i16) -> bool {
        let Some((window, _)) = self.innermost().filter(|shown| shown.1 == size) else {
            return false;
        };
        let [x, y] = size.map(|length| length as i16 - 200);
        let image = self
            .x
            .get_image(ImageFormat::Z_PIXMAP, window, x, y - bar, 200, 200, !0)
            .unwrap()
            .reply();
        image.is_ok_and(|image| {
            let pixels: Vec<_> = image.data.chunks(4).collect();
            let backdrop = [BACKDROP.b(), BACKDROP.g(), BACKDROP.r()];
            let is_plain = |first: usize, step| {
                pixels[first..].iter().step_by(step).take(150).all(|pixel| pixel[..3] == backdrop)
            };
            pixels.iter().collect::<HashSet<_>>().len() > 50
                && is_plain(198, 200)
                && is_plain(198 * 200, 1)
        })
    }

    /// Moves the mouse, and presses or lifts its button.
    pub fn press(&self, at: Pos2, is_down: bool) {
        let button =
            if is_down { xproto::BUTTON_PRESS_EVENT } else { xproto::BUTTON_RELEASE_EVENT };
        for (kind, detail) in [(xproto::MOTION_NOTIFY_EVENT, 0), (button, 1)] {
            self.x
                .xtest_fake_input(kind, detail, 0, self.root, at.x as i16, at.y as i16, 0)
                .unwrap()
                .check()
                .unwrap();
            sleep(Duration::from_millis(20));
        }
    }

    pub fn click(&self, at: Pos2) {
        [true, false].into_iter().for_each(|is_down| self.press(at, is_down));
    }

    /// Drops a file on the innermost window, as a file manager does through XDND.
    pub fn drop_file(&self, path: &Path) {
        let atom =
            |name: &str| self.x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let (target, source, uris) =
            (self.innermost().unwrap().0, self.x.generate_id().unwrap(), atom("text/uri-list"));
        let class = xproto::WindowClass::INPUT_ONLY;
        self.x
            .create_window(0, source, self.root, 0, 0, 1, 1, 0, class, 0, &Default::default())
            .unwrap();
        self.x.set_selection_owner(source, atom("XdndSelection"), 0_u32).unwrap();
        let tell = |kind: &str, data: [u32; 5]| {
            let message = ClientMessageEvent::new(32, target, atom(kind), data);
            self.x
                .send_event(false, target, EventMask::NO_EVENT, message)
                .unwrap()
                .check()
                .unwrap();
        };
        tell("XdndEnter", [source, 5 << 24, uris, 0, 0]);
        tell("XdndPosition", [source, 0, 400 << 16 | 400, 0, atom("XdndActionCopy")]);

        let asked = eventually(|| match self.x.poll_for_event().unwrap()? {
            Event::SelectionRequest(request) => Some(request),
            _ => None,
        });
        let xproto::SelectionRequestEvent { time, requestor, selection, property, .. } = asked;
        let uri = format!("file://{}\r\n", path.display());
        self.x
            .change_property8(xproto::PropMode::REPLACE, requestor, property, uris, uri.as_bytes())
            .unwrap();
        let response_type = xproto::SELECTION_NOTIFY_EVENT;
        let answer = xproto::SelectionNotifyEvent {
            response_type,
            sequence: 0,
            time,
            requestor,
            selection,
            target: uris,
            property,
        };
        self.x.send_event(false, requestor, EventMask::NO_EVENT, answer).unwrap();
        tell("XdndDrop", [source, 0, 0, 0, 0]);
    }
}
