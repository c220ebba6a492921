//! Declaring a struct of controls.

use std::marker::PhantomData;

use super::{AUTO, Curve, Param, Range, Unit};

/// Declares a struct of controls. Each line has the help text, the key, the field and what kind of
/// control it is.
///
/// ```
/// use consort_core::params::{Dial, Knobs, Switch, Values};
///
/// consort_core::knobs! {
///     /// The controls of a buzzer.
///     pub struct Buzzer {
///         /// How high it buzzes.
///         "pitch" => pitch_hz: f32 = Dial::hz("Pitch", 20.0, 2000.0, 110.0),
///         /// Silences it.
///         "mute" => muted: bool = Switch::new("Mute", false),
///     }
/// }
///
/// assert_eq!(Buzzer::params()[0].format(110.0), "110 Hz");
/// assert_eq!(Buzzer::read(&mut Values::new(&[440.0, 1.0])).pitch_hz, 440.0);
/// ```
#[macro_export]
macro_rules! knobs {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[doc = $help:literal])+ $key:literal => $field:ident: $type:ty = $declaration:expr,)*
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug)]
        $visibility struct $name {
            $($(#[doc = $help])+ pub $field: $type,)*
        }

        impl $crate::params::Knobs for $name {
            fn params() -> Vec<$crate::params::Param> {
                use $crate::params::Declaration;
                [$(Declaration::<$type>::params(&$declaration, $key, concat!($($help),+).trim()),)*]
                    .concat()
            }

            #[inline]
            fn read(values: &mut $crate::params::Values<'_>) -> Self {
                Self { $($field: $crate::params::Declaration::read(&$declaration, values),)* }
            }
        }
    };
}

/// A struct of controls. [`knobs!`](crate::knobs) implements it.
pub trait Knobs: Copy + Send + 'static {
    /// Its parameters, in order.
    fn params() -> Vec<Param>;

    /// Takes one value for each of its parameters.
    fn read(values: &mut Values<'_>) -> Self;
}

/// Parameter values in real units, read from the first to the last.
pub struct Values<'a> {
    values: &'a [f32],
    taken: usize,
}

impl<'a> Values<'a> {
    /// Starts at the first of `values`.
    pub fn new(values: &'a [f32]) -> Self {
        Self { values, taken: 0 }
    }

    /// Those that haven't been read.
    pub fn rest(&self) -> &'a [f32] {
        &self.values[self.taken..]
    }

    #[inline]
    fn take(&mut self) -> f32 {
        self.taken += 1;
        self.values[self.taken - 1]
    }
}

/// The right-hand side of a line in [`knobs!`](crate::knobs), for a field of type `T`.
pub trait Declaration<T> {
    /// The parameters that it stands for.
    fn params(&self, key: &str, help: &str) -> Vec<Param>;

    /// Takes one value for each of those.
    fn read(&self, values: &mut Values<'_>) -> T;
}

fn single(key: &str, name: &str, help: &str, unit: Unit, range: Range, default: f32) -> Vec<Param> {
    vec![Param {
        key: key.into(),
        name: name.into(),
        label: name.into(),
        help: help.into(),
        unit,
        range,
        default,
        automatable: true,
    }]
}

/// A continuous control.
#[derive(Clone, Copy)]
pub struct Dial {
    name: &'static str,
    unit: Unit,
    curve: Curve,
    bounds: (f32, f32),
    default: f32,
}

impl Dial {
    /// Evenly spaced from `min` to `max`.
    pub const fn linear(name: &'static str, unit: Unit, min: f32, max: f32, default: f32) -> Self {
        Self { name, unit, curve: Curve::Linear, bounds: (min, max), default }
    }

    /// From 0 to 100%.
    pub const fn percent(name: &'static str, default: f32) -> Self {
        Self::linear(name, Unit::Percent, 0.0, 100.0, default)
    }

    /// From minus `reach` to plus `reach`, with a default of 0.
    pub const fn bipolar(name: &'static str, unit: Unit, reach: f32) -> Self {
        Self::linear(name, unit, -reach, reach, 0.0)
    }

    /// A frequency, evenly spaced in octaves.
    pub const fn hz(name: &'static str, min: f32, max: f32, default: f32) -> Self {
        Self::linear(name, Unit::Hz, min, max, default).curved(Curve::Exponential)
    }

    /// A time, finely spaced at the short end.
    pub const fn seconds(name: &'static str, min: f32, max: f32, default: f32) -> Self {
        Self::linear(name, Unit::Seconds, min, max, default).curved(Curve::Cubic)
    }

    /// The value that lies a share of a cubic dial's travel above `value`.
    pub fn raised(&self, value: f32, travel: f32) -> f32 {
        let (min, max) = self.bounds;
        let position = (libm::cbrtf((value - min) / (max - min)) + travel).min(1.0);
        if travel > 0.0 { min + (max - min) * position * position * position } else { value }
    }

    /// The same control along another curve.
    pub const fn curved(self, curve: Curve) -> Self {
        Self { curve, ..self }
    }
}

impl Declaration<f32> for Dial {
    fn params(&self, key: &str, help: &str) -> Vec<Param> {
        let range = Range::Continuous(self.bounds.0, self.bounds.1, self.curve);
        single(key, self.name, help, self.unit, range, self.default)
    }

    #[inline]
    fn read(&self, values: &mut Values<'_>) -> f32 {
        values.take() * self.unit.scale()
    }
}

/// A [`Dial`] that can be modulated, and so may stand elsewhere for each voice.
#[derive(Clone, Copy, Debug)]
pub struct Control {
    /// Its place among the parameters of the outermost struct.
    pub index: usize,
    /// Where the knob itself stands.
    pub value: f32,
}

impl Declaration<Control> for Dial {
    fn params(&self, key: &str, help: &str) -> Vec<Param> {
        Declaration::<f32>::params(self, key, help)
    }

    #[inline]
    fn read(&self, values: &mut Values<'_>) -> Control {
        Control { index: values.taken, value: self.read(values) }
    }
}

/// A whole number.
#[derive(Clone, Copy)]
pub struct Count {
    name: &'static str,
    unit: Unit,
    bounds: (i32, i32),
    default: i32,
    has_auto: bool,
}

impl Count {
    /// From `min` to `max`.
    pub const fn new(name: &'static str, unit: Unit, min: i32, max: i32, default: i32) -> Self {
        Self { name, unit, bounds: (min, max), default, has_auto: false }
    }

    /// From 0 to `max`, or as by default [`AUTO`].
    pub const fn or_auto(name: &'static str, unit: Unit, max: i32) -> Self {
        Self { has_auto: true, ..Self::new(name, unit, AUTO, max, AUTO) }
    }
}

impl Declaration<i32> for Count {
    fn params(&self, key: &str, help: &str) -> Vec<Param> {
        let range = match self.bounds {
            (_, max) if self.has_auto => Range::WholeOrAuto(max),
            (min, max) => Range::Whole(min, max),
        };
        single(key, self.name, help, self.unit, range, self.default as f32)
    }

    #[inline]
    fn read(&self, values: &mut Values<'_>) -> i32 {
        values.take() as i32
    }
}

/// Off or on.
#[derive(Clone, Copy)]
pub struct Switch {
    name: &'static str,
    default: bool,
}

impl Switch {
    /// A switch with a name and a default.
    pub const fn new(name: &'static str, default: bool) -> Self {
        Self { name, default }
    }
}

impl Declaration<bool> for Switch {
    fn params(&self, key: &str, help: &str) -> Vec<Param> {
        single(key, self.name, help, Unit::None, Range::Switch, f32::from(u8::from(self.default)))
    }

    #[inline]
    fn read(&self, values: &mut Values<'_>) -> bool {
        values.take() != 0.0
    }
}

/// One of some named values.
#[derive(Clone, Copy)]
pub struct Choice<T: 'static> {
    name: &'static str,
    options: &'static [(&'static str, T)],
    default: T,
    automatable: bool,
}

impl<T> Choice<T> {
    /// Patches hold the options' names, and hosts automate their order.
    pub const fn new(
        name: &'static str,
        options: &'static [(&'static str, T)],
        default: T,
    ) -> Self {
        Self { name, options, default, automatable: true }
    }

    /// The same choice as one that hosts save but don't automate.
    pub const fn unautomated(mut self) -> Self {
        self.automatable = false;
        self
    }
}

impl<T: Copy + PartialEq> Declaration<T> for Choice<T> {
    fn params(&self, key: &str, help: &str) -> Vec<Param> {
        let names = self.options.iter().map(|&(name, _)| name.into()).collect();
        let default = self.options.iter().position(|(_, option)| *option == self.default);
        let default = default.expect("the default is one of the options") as f32;
        let mut params = single(key, self.name, help, Unit::None, Range::Choice(names), default);
        params[0].automatable = self.automatable;
        params
    }

    #[inline]
    fn read(&self, values: &mut Values<'_>) -> T {
        self.options[values.take() as usize].1
    }
}

/// Another struct of controls, under a common key and name.
pub struct Group<K> {
    name: &'static str,
    defaults: &'static [(&'static str, f32)],
    knobs: PhantomData<K>,
}

impl<K> Group<K> {
    /// `name` goes before each control's own.
    pub const fn new(name: &'static str) -> Self {
        Self { name, defaults: &[], knobs: PhantomData }
    }

    /// Gives some controls other defaults, by their keys in the struct that holds this group.
    pub const fn with_defaults(self, defaults: &'static [(&'static str, f32)]) -> Self {
        Self { defaults, ..self }
    }

    /// The same group several times, with keys and names numbered from 1.
    pub const fn numbered(self) -> Numbered<K> {
        Numbered(self)
    }

    fn params_under(&self, key: &str, name: &str) -> Vec<Param>
    where
        K: Knobs,
    {
        let mut params: Vec<_> = K::params().iter().map(|param| param.under(key, name)).collect();
        for param in &mut params {
            if let Some((_, default)) = self.defaults.iter().find(|(key, _)| *key == param.key) {
                param.default = *default;
            }
        }
        params
    }
}

impl<K: Knobs> Declaration<K> for Group<K> {
    fn params(&self, key: &str, _help: &str) -> Vec<Param> {
        self.params_under(key, self.name)
    }

    #[inline]
    fn read(&self, values: &mut Values<'_>) -> K {
        K::read(values)
    }
}

/// An array of [`Group`]s.
pub struct Numbered<K>(Group<K>);

impl<K: Knobs, const N: usize> Declaration<[K; N]> for Numbered<K> {
    fn params(&self, key: &str, _help: &str) -> Vec<Param> {
        let Self(group) = self;
        let one = |n| group.params_under(&format!("{key}{n}"), &format!("{} {n}", group.name));
        (1..=N).flat_map(one).collect()
    }

    #[inline]
    fn read(&self, values: &mut Values<'_>) -> [K; N] {
        std::array::from_fn(|_| K::read(values))
    }
}

impl Param {
    /// The same parameter inside a group. An empty key or name, its own or the group's, is left out.
    pub fn under(&self, key: &str, name: &str) -> Self {
        let name = format!("{name} {}", self.name).trim().to_owned();
        let key = format!("{key}.{}", self.key).trim_matches('.').to_owned();
        Self { key, name, ..self.clone() }
    }
}
