//! The part of the CLAP host that shows a plugin's editor.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use clack_extensions::gui::{
    GuiApiType, GuiConfiguration, GuiSize, HostGui, HostGuiImpl, PluginGui, Window,
};
use clack_extensions::latency::{HostLatency, HostLatencyImpl};
use clack_extensions::params::{
    HostParams, HostParamsImplMainThread, HostParamsImplShared, ParamClearFlags, ParamRescanFlags,
};
use clack_host::prelude::*;
use consort_rack::core::lock;

pub struct Daw;

/// What the plugin has asked for, from any thread.
#[derive(Default)]
pub struct Requests {
    pub restart: AtomicBool,
    callback: AtomicBool,
    size: Mutex<Option<GuiSize>>,
}

pub struct MainThread;

impl HostHandlers for Daw {
    type Shared<'a> = Requests;
    type MainThread<'a> = MainThread;
    type AudioProcessor<'a> = ();

    fn declare_extensions(builder: &mut HostExtensions<Self>, _: &Requests) {
        builder.register::<HostGui>().register::<HostLatency>().register::<HostParams>();
    }
}

impl SharedHandler<'_> for Requests {
    fn request_restart(&self) {
        self.restart.store(true, Ordering::SeqCst);
    }

    fn request_process(&self) {}

    fn request_callback(&self) {
        self.callback.store(true, Ordering::SeqCst);
    }
}

impl HostGuiImpl for Requests {
    fn resize_hints_changed(&self) {}

    fn request_resize(&self, size: GuiSize) -> Result<(), HostError> {
        *lock(&self.size) = Some(size);
        Ok(())
    }

    fn request_show(&self) -> Result<(), HostError> {
        Ok(())
    }

    fn request_hide(&self) -> Result<(), HostError> {
        Ok(())
    }

    fn closed(&self, _was_destroyed: bool) {}
}

/// Each test says when there is a flush.
impl HostParamsImplShared for Requests {
    fn request_flush(&self) {}
}

impl MainThreadHandler<'_> for MainThread {}

impl HostLatencyImpl for MainThread {
    fn changed(&self) {}
}

impl HostParamsImplMainThread for MainThread {
    fn rescan(&self, _: ParamRescanFlags) {}

    fn clear(&self, _: ClapId, _: ParamClearFlags) {}
}

/// A plugin's editor, from the main thread.
pub struct ClapWindow<'a>(pub(crate) &'a mut PluginInstance<Daw>);

impl ClapWindow<'_> {
    fn gui(&self) -> Result<PluginGui> {
        self.0.plugin_shared_handle().get_extension().context("the plugin has no editor")
    }

    /// Opens it inside an X11 window, and returns the size that it wants.
    pub fn open(&mut self, parent: u32) -> Result<[u32; 2]> {
        let (gui, plugin) = (self.gui()?, self.0.plugin_handle());
        gui.create(&plugin, GuiConfiguration { api_type: GuiApiType::X11, is_floating: false })?;
        let size = gui.get_size(&plugin).context("it has no size")?;
        // SAFETY: the caller's window outlasts the editor.
        unsafe { gui.set_parent(&plugin, Window::from_x11_handle(parent.into())) }?;
        gui.show(&plugin)?;
        Ok([size.width, size.height])
    }

    /// Resizes it, as when the user drags the host's frame.
    pub fn resize(&mut self, [width, height]: [u32; 2]) -> Result<()> {
        Ok(self.gui()?.set_size(&self.0.plugin_handle(), GuiSize { width, height })?)
    }

    /// Does what the plugin has asked of the main thread. Returns a size that it has asked for.
    pub fn serve(&mut self) -> Option<[u32; 2]> {
        if self.0.access_shared_handler(|requests| requests.callback.swap(false, Ordering::SeqCst))
        {
            self.0.call_on_main_thread_callback();
        }
        let size = self.0.access_shared_handler(|requests| lock(&requests.size).take())?;
        Some([size.width, size.height])
    }

    /// Closes it.
    pub fn close(&mut self) -> Result<()> {
        self.gui()?.destroy(&self.0.plugin_handle());
        Ok(())
    }
}
