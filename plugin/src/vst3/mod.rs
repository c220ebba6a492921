//! The VST3 entry points and factory. They are our own so that each instance is a [`Guard`].

#![allow(non_snake_case, reason = "the names are VST3's")]

mod blocks;
mod guard;

use std::ffi::c_void;

use nice_plug::wrapper::vst3::vst3::Steinberg::*;
use nice_plug::wrapper::vst3::vst3::{Class, ComWrapper};
use nice_plug::wrapper::vst3::{PluginInfo, vst3};

use self::guard::Guard;
use crate::Consort;

struct Factory(PluginInfo);

impl Class for Factory {
    type Interfaces = (IPluginFactory, IPluginFactory2, IPluginFactory3);
}

/// Answers for the only class, which has index 0.
unsafe fn describe<T>(index: int32, place: *mut T, description: T) -> tresult {
    if index != 0 || place.is_null() {
        return kInvalidArgument;
    }
    // SAFETY: the host has room for it there.
    unsafe { place.write(description) };
    kResultOk
}

impl IPluginFactoryTrait for Factory {
    unsafe fn getFactoryInfo(&self, info: *mut PFactoryInfo) -> tresult {
        // SAFETY: the place is the host's.
        unsafe { describe(0, info, self.0.create_factory_info()) }
    }

    unsafe fn countClasses(&self) -> int32 {
        1
    }

    unsafe fn getClassInfo(&self, index: int32, info: *mut PClassInfo) -> tresult {
        // SAFETY: the place is the host's.
        unsafe { describe(index, info, self.0.create_class_info()) }
    }

    unsafe fn createInstance(
        &self,
        class: FIDString,
        interface: FIDString,
        place: *mut *mut c_void,
    ) -> tresult {
        // SAFETY: both ids have 16 bytes, and the guard outlives the query, which adds the host's reference.
        unsafe {
            if class.cast::<[u8; 16]>().as_ref() != Some(self.0.cid)
                || interface.is_null()
                || place.is_null()
            {
                return kInvalidArgument;
            }
            let guard = ComWrapper::new(Guard::default());
            let unknown =
                guard.as_com_ref::<FUnknown>().expect("every class has this interface").as_ptr();
            ((*(*unknown).vtbl).queryInterface)(unknown, interface.cast(), place)
        }
    }
}

impl IPluginFactory2Trait for Factory {
    unsafe fn getClassInfo2(&self, index: int32, info: *mut PClassInfo2) -> tresult {
        // SAFETY: the place is the host's.
        unsafe { describe(index, info, self.0.create_class_info_2()) }
    }
}

impl IPluginFactory3Trait for Factory {
    unsafe fn getClassInfoUnicode(&self, index: int32, info: *mut PClassInfoW) -> tresult {
        // SAFETY: the place is the host's.
        unsafe { describe(index, info, self.0.create_class_info_unicode()) }
    }

    unsafe fn setHostContext(&self, _: *mut FUnknown) -> tresult {
        kResultOk
    }
}

#[unsafe(no_mangle)]
pub extern "system" fn GetPluginFactory() -> *mut IPluginFactory {
    let factory = ComWrapper::new(Factory(PluginInfo::for_plugin::<Consort>()));
    factory.to_com_ptr().expect("it has this interface").into_raw()
}

/// Each system has its own names for these two. The first may be passed the library's handle.
#[cfg_attr(target_os = "linux", unsafe(export_name = "ModuleEntry"))]
#[cfg_attr(target_os = "macos", unsafe(export_name = "bundleEntry"))]
#[cfg_attr(windows, unsafe(export_name = "InitDll"))]
extern "system" fn enter() -> bool {
    nice_plug::wrapper::setup_logger::<Consort>();
    true
}

#[cfg_attr(target_os = "linux", unsafe(export_name = "ModuleExit"))]
#[cfg_attr(target_os = "macos", unsafe(export_name = "bundleExit"))]
#[cfg_attr(windows, unsafe(export_name = "ExitDll"))]
extern "system" fn leave() -> bool {
    true
}
