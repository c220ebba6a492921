//! One of the rack's parameters as the host sees it: a linear range, under our own curve and text.

use std::sync::{Arc, Mutex};

use consort_rack::Patch;
use consort_rack::core::lock;
use consort_rack::core::params::Param as Declared;
use nice_plug::context::gui::GuiContext;
use nice_plug::params::InternalParamMut;
use nice_plug::prelude::*;

use crate::changes::Changes;

/// What nice-plug calls its plain value is given as an `f32` for both.
pub enum HostParam {
    /// Holds the position, from 0 to 1.
    Continuous(FloatParam),
    /// Holds the value.
    Stepped(IntParam),
}

/// The plain value that stands for a value.
pub fn plain_of(param: &Declared, value: f32) -> f32 {
    if param.is_continuous() { param.position(value) } else { value }
}

/// Undoes [`plain_of`].
pub fn value_of(param: &Declared, plain: f32) -> f32 {
    if param.is_continuous() { param.value_at(plain) } else { plain }
}

/// The parameters by which values are shown and typed. A slot's is the knob that a script has put there.
#[derive(Clone)]
pub struct Wording(Arc<Mutex<Arc<[Declared]>>>);

impl Wording {
    pub fn new(patch: &Patch) -> Self {
        Self(Arc::new(Mutex::new(Arc::clone(patch.params()))))
    }

    pub fn follow(&self, patch: &Patch) {
        *lock(&self.0) = Arc::clone(patch.params());
    }

    fn params(&self) -> Arc<[Declared]> {
        Arc::clone(&lock(&self.0))
    }
}

impl HostParam {
    pub fn new(
        param: &Declared,
        index: usize,
        default: f32,
        wording: &Wording,
        changes: &Arc<Changes>,
    ) -> Self {
        let (shown, typed, changes) = (wording.clone(), wording.clone(), changes.clone());
        if param.is_continuous() {
            let (range, is_slot) = (FloatRange::Linear { min: 0.0, max: 1.0 }, param.is_slot());
            // A slot's own name is only its number, so its text begins with the knob's.
            let heading = move |param: &Declared| {
                if is_slot && !param.is_slot() {
                    format!("{}: ", param.label)
                } else {
                    String::new()
                }
            };
            let show = move |at| {
                let param = &shown.params()[index];
                heading(param) + &param.format(param.in_slot(at))
            };
            let parse = move |text: &str| {
                let param = &typed.params()[index];
                Some(
                    param.to_slot(param.parse(text.strip_prefix(&heading(param)).unwrap_or(text))?),
                )
            };
            let host = FloatParam::new(&param.name, param.position(default), range)
                .with_value_to_string(Arc::new(show))
                .with_string_to_value(Arc::new(parse))
                .with_callback(Arc::new(move |_| changes.mark(index)));
            Self::Continuous(host)
        } else {
            let (min, max) = param.bounds();
            let range = IntRange::Linear { min: min as i32, max: max as i32 };
            let parse = move |text: &str| {
                Some(typed.params()[index].parse(text)?.clamp(min.into(), max.into()) as i32)
            };
            let host = IntParam::new(&param.name, default as i32, range)
                .with_value_to_string(Arc::new(move |value| {
                    shown.params()[index].format(value as f32)
                }))
                .with_string_to_value(Arc::new(parse))
                .with_callback(Arc::new(move |_| changes.mark(index)));
            Self::Stepped(if param.automatable { host } else { host.non_automatable() })
        }
    }

    pub fn pointer(&self) -> ParamPtr {
        match self {
            Self::Continuous(host) => host.as_ptr(),
            Self::Stepped(host) => host.as_ptr(),
        }
    }

    pub fn modulated(&self) -> f32 {
        match self {
            Self::Continuous(host) => host.value(),
            Self::Stepped(host) => host.value() as f32,
        }
    }

    pub fn unmodulated(&self) -> f32 {
        match self {
            Self::Continuous(host) => host.unmodulated_plain_value(),
            Self::Stepped(host) => host.unmodulated_plain_value() as f32,
        }
    }

    /// Sets it at once, from any thread, without a word to the host.
    pub fn set(&self, plain: f32) {
        self.store(plain);
        // While modulation holds the sum at an end, nice-plug takes a new value for no change.
        for end in [0.0, 1.0] {
            if self.unmodulated() != plain {
                // SAFETY: the pointer is to this parameter.
                self.store(unsafe { self.pointer().preview_plain(end) });
                self.store(plain);
            }
        }
    }

    fn store(&self, plain: f32) {
        // SAFETY: these only store to atomics. nice-plug reserves them for its wrappers, so that no
        // value changes behind the host's back or in mid-block. The rack takes its own copy of each.
        unsafe {
            match self {
                Self::Continuous(host) => host._internal_set_plain_value(plain),
                Self::Stepped(host) => host._internal_set_plain_value(plain as i32),
            }
        };
    }

    pub fn begin_gesture(&self, host: &GuiContext) {
        // SAFETY: the pointer is to one of the plugin's own parameters.
        unsafe { host.raw_begin_set_parameter(self.pointer()) }
    }

    /// Tells the host of a value, within a gesture.
    pub fn tell(&self, host: &GuiContext, plain: f32) {
        match self {
            Self::Continuous(param) => host.param_setter().set_parameter(param, plain),
            Self::Stepped(param) => host.param_setter().set_parameter(param, plain as i32),
        }
    }

    pub fn end_gesture(&self, host: &GuiContext) {
        // SAFETY: the pointer is to one of the plugin's own parameters.
        unsafe { host.raw_end_set_parameter(self.pointer()) }
    }
}
