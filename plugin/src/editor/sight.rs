//! Whether a window can be seen. Ardour, for one, closes a VST3's editor by hiding the frame round
//! it, and tells the plugin nothing.

use nice_plug_egui::Frame;
use raw_window_handle::{HasWindowHandle, RawWindowHandle};
use x11rb::protocol::xproto::{ConnectionExt, MapState};
use x11rb::rust_connection::RustConnection;

pub struct Sight {
    server: RustConnection,
    window: u32,
}

impl Sight {
    pub fn of(frame: &Frame) -> Option<Self> {
        let window = match frame.baseview_window().window_handle().ok()?.as_raw() {
            RawWindowHandle::Xlib(handle) => handle.window as u32,
            RawWindowHandle::Xcb(handle) => handle.window.get(),
            _ => return None,
        };
        Some(Self { server: x11rb::connect(None).ok()?.0, window })
    }

    /// When it is shown again, the server has it drawn.
    pub fn is_hidden(&self) -> bool {
        let attributes = self.server.get_window_attributes(self.window).map(|asked| asked.reply());
        matches!(attributes, Ok(Ok(attributes)) if attributes.map_state != MapState::VIEWABLE)
    }
}
