//! The CLAP entry point. It is nice-plug's wrapper, with its faults mended.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null;
use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock, OnceLock};

use clap_sys::process::{clap_process, clap_process_status};
use consort_rack::Rack;
use nice_plug::wrapper::clap::{
    CLAP_PLUGIN_FACTORY_ID, CLAP_VERSION, PluginDescriptor, Wrapper, clap_host, clap_plugin,
    clap_plugin_descriptor, clap_plugin_entry, clap_plugin_factory,
};

use crate::Consort;

type Activate = unsafe extern "C" fn(*const clap_plugin, f64, u32, u32) -> bool;
type Process = unsafe extern "C" fn(*const clap_plugin, *const clap_process) -> clap_process_status;

static DESCRIPTOR: LazyLock<PluginDescriptor> =
    LazyLock::new(PluginDescriptor::for_plugin::<Consort>);
static UNGUARDED: OnceLock<(Activate, Process)> = OnceLock::new();
static FACTORY: clap_plugin_factory = clap_plugin_factory {
    get_plugin_count: Some(count),
    get_plugin_descriptor: Some(describe),
    create_plugin: Some(create),
};

#[unsafe(no_mangle)]
pub static clap_entry: clap_plugin_entry = clap_plugin_entry {
    clap_version: CLAP_VERSION,
    init: Some(init),
    deinit: Some(deinit),
    get_factory: Some(factory),
};

extern "C" fn init(_path: *const c_char) -> bool {
    nice_plug::wrapper::setup_logger::<Consort>();
    true
}

extern "C" fn deinit() {}

unsafe fn is(id: *const c_char, wanted: &CStr) -> bool {
    // SAFETY: a host's ids end in a zero.
    !id.is_null() && unsafe { CStr::from_ptr(id) } == wanted
}

unsafe extern "C" fn factory(id: *const c_char) -> *const c_void {
    // SAFETY: it is a host's id.
    if unsafe { is(id, CLAP_PLUGIN_FACTORY_ID) } { (&raw const FACTORY).cast() } else { null() }
}

extern "C" fn count(_: *const clap_plugin_factory) -> u32 {
    1
}

extern "C" fn describe(_: *const clap_plugin_factory, index: u32) -> *const clap_plugin_descriptor {
    if index == 0 { DESCRIPTOR.clap_plugin_descriptor() } else { null() }
}

unsafe extern "C" fn create(
    _: *const clap_plugin_factory,
    host: *const clap_host,
    id: *const c_char,
) -> *const clap_plugin {
    // SAFETY: the id and the host are as CLAP specifies, and nothing else has the new wrapper yet. Its
    // own `destroy` takes back the reference that is leaked here.
    unsafe {
        if !is(id, DESCRIPTOR.clap_id()) {
            return null();
        }
        let wrapper = &*Arc::into_raw(Wrapper::<Consort>::new(host));
        // Told on activation, it would be a change, for which hosts restart each new instance.
        wrapper.current_latency.store(Rack::LATENCY as u32, Ordering::SeqCst);
        let plugin = &mut *wrapper.clap_plugin.as_ptr();
        let own = plugin.activate.replace(activate).zip(plugin.process.replace(process));
        UNGUARDED.get_or_init(|| own.expect("a plugin can be activated, and process"));
        plugin.start_processing = Some(start_processing);
        plugin
    }
}

unsafe extern "C" fn activate(
    plugin: *const clap_plugin,
    rate: f64,
    least: u32,
    most: u32,
) -> bool {
    // SAFETY: the arguments are the host's own, no block is under way, and `create` has set the function.
    unsafe {
        let is_active = UNGUARDED.get().unwrap_unchecked().0(plugin, rate, least, most);
        if is_active && let Some(reset) = (*plugin).reset {
            reset(plugin);
        }
        is_active
    }
}

/// nice-plug's is a reset, but a host may stop and start round every block.
extern "C" fn start_processing(_: *const clap_plugin) -> bool {
    true
}

/// nice-plug reads a sidechain's buffer even from a host that passes none.
unsafe extern "C" fn process(
    plugin: *const clap_plugin,
    block: *const clap_process,
) -> clap_process_status {
    // SAFETY: the host's block is valid, and so is a copy with no inputs. `create` has set the function.
    unsafe {
        let without_inputs = block.as_ref().filter(|block| block.audio_inputs_count == 0);
        let guarded = without_inputs.map(|block| clap_process { audio_inputs: null(), ..*block });
        UNGUARDED.get().unwrap_unchecked().1(
            plugin,
            guarded.as_ref().map_or(block, std::ptr::from_ref),
        )
    }
}
