//! A parameter's range, its curve, and the grid that its values lie on.

use std::borrow::Cow;

use consort_dsp::{Real, math};

/// One control, as hosts, patches and the command line see it.
#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    /// Its key in a patch and its id in a host, such as `a.synth.cutoff`. It never changes.
    pub key: String,
    /// Its name in a host.
    pub name: String,
    /// Its name beside its knob, without those of its groups.
    pub label: String,
    /// What it does, in a sentence or two.
    pub help: String,
    /// What its numbers count.
    pub unit: Unit,
    /// The values that it can take.
    pub range: Range,
    /// Its value where a patch leaves it out.
    pub default: f32,
    /// False for choices that are saved but not automated, because they take time to change or
    /// their list may grow.
    pub automatable: bool,
}

/// What a parameter's numbers count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Nothing in particular.
    None,
    /// Decibels.
    Db,
    /// Cycles a second.
    Hz,
    /// Seconds.
    Seconds,
    /// Hundredths. Code reads them as fractions.
    Percent,
    /// Semitones.
    Semitones,
    /// Hundredths of a semitone.
    Cents,
    /// A MIDI key, which may be typed as a name: C4 is 60.
    Key,
    /// Metres.
    Metres,
    /// Degrees of an angle.
    Degrees,
}

impl Unit {
    /// What code multiplies a value in this unit by.
    #[inline(always)]
    pub fn scale(self) -> f32 {
        if self == Self::Percent { 0.01 } else { 1.0 }
    }
}

/// How a continuous range is laid along a knob's travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Curve {
    /// Equal differences.
    Linear,
    /// Equal ratios: for frequencies.
    Exponential,
    /// Fine at the low end, which may be zero: for times.
    Cubic,
    /// Equal differences, on no grid: for a slot, which holds the position of a control that a
    /// [`Resource`](crate::Resource) declares.
    Slot,
}

/// The values that a parameter can take.
#[derive(Clone, Debug, PartialEq)]
pub enum Range {
    /// Any number from the first to the second.
    Continuous(f32, f32, Curve),
    /// Whole numbers from the first to the second.
    Whole(i32, i32),
    /// Whole numbers from 0 to this one, and [`AUTO`].
    WholeOrAuto(i32),
    /// One of some names. The value is its index.
    Choice(Vec<Cow<'static, str>>),
    /// False or true: 0 or 1.
    Switch,
}

/// The bottom of a whole range that leaves the value to something else, such as a file.
pub const AUTO: i32 = -1;

/// Continuous values keep this many digits. That is finer than anyone hears, and coarse enough to
/// come back unchanged from a host's `f32` position.
const DIGITS: u32 = 5;

impl Param {
    /// The least and the greatest value.
    pub fn bounds(&self) -> (f32, f32) {
        match &self.range {
            Range::Continuous(min, max, _) => (*min, *max),
            Range::Whole(min, max) => (*min as f32, *max as f32),
            Range::WholeOrAuto(max) => (AUTO as f32, *max as f32),
            Range::Choice(names) => (0.0, (names.len() - 1) as f32),
            Range::Switch => (0.0, 1.0),
        }
    }

    /// Whether it moves smoothly, rather than in steps.
    pub fn is_continuous(&self) -> bool {
        matches!(self.range, Range::Continuous(..))
    }

    /// Whether it holds the position of a control that is declared elsewhere.
    pub fn is_slot(&self) -> bool {
        matches!(self.range, Range::Continuous(_, _, Curve::Slot))
    }

    /// Whether it is a number, rather than a choice or a switch.
    pub fn is_number(&self) -> bool {
        !matches!(self.range, Range::Choice(_) | Range::Switch)
    }

    /// What a slot holds for a value of this control. Its default needn't lie on the grid.
    pub fn to_slot(&self, value: f64) -> f32 {
        self.position(if value as f32 == self.default { self.default } else { self.snap(value) })
    }

    /// Undoes [`to_slot`](Self::to_slot).
    pub fn in_slot(&self, position: f32) -> f32 {
        if position == self.position(self.default) { self.default } else { self.value_at(position) }
    }

    /// The nearest value on the parameter's grid, or the default for NaN. Every value, from any
    /// source, passes through here, so a sound is the same however it was set.
    pub fn snap(&self, value: f64) -> f32 {
        if value.is_nan() {
            return self.default;
        }
        let (min, max) = self.bounds();
        let value = value.clamp(f64::from(min), f64::from(max));
        // The grid is decimal so that typed values lie on it. Linear ranges have one step size.
        let magnitude = match self.range {
            Range::Continuous(_, _, Curve::Slot) => return value as f32 + 0.0,
            Range::Continuous(_, _, Curve::Linear) => f64::from(max.max(-min)),
            Range::Continuous(..) => value.max(0.1),
            _ => return libm::round(value) as f32 + 0.0,
        };
        let mut steps_a_unit = f64::from(10_u32.pow(DIGITS + 1));
        while magnitude * steps_a_unit >= f64::from(10_u32.pow(DIGITS)) && steps_a_unit > 1.0 {
            steps_a_unit /= 10.0;
        }
        // Adding zero turns −0 into 0.
        (libm::round(value * steps_a_unit) / steps_a_unit) as f32 + 0.0
    }

    /// Where a value lies along the knob's travel, from 0 to 1. Hosts automate this.
    pub fn position(&self, value: f32) -> f32 {
        let (min, max) = self.bounds();
        // The panic in `clamp` would add the formatting of floats to each script, a quarter of its code.
        let [min, max, value] = [min, max, value.within(min, max)].map(f64::from);
        let share = if max > min { (value - min) / (max - min) } else { 0.0 };
        (match self.range {
            Range::Continuous(_, _, Curve::Exponential) => {
                libm::log2(value / min) / libm::log2(max / min)
            }
            Range::Continuous(_, _, Curve::Cubic) => libm::cbrt(share),
            _ => share,
        }) as f32
    }

    /// The value on the grid at a position.
    pub fn value_at(&self, position: f32) -> f32 {
        self.snap(self.curve_at(position))
    }

    /// The values that code reads at positions from 0 to 1, for a control that is modulated.
    #[inline(always)]
    pub fn modulated<T: Real>(&self, octaves: f32, position: T) -> T {
        let (min, max) = self.bounds();
        let value = match self.range {
            Range::Continuous(_, _, Curve::Exponential) => math::exp2(position * octaves) * min,
            Range::Continuous(_, _, Curve::Cubic) => {
                position * position * position * (max - min) + min
            }
            _ => position * (max - min) + min,
        };
        value * self.unit.scale()
    }

    /// How many octaves an exponential range spans, for [`modulated`](Self::modulated).
    pub fn octaves(&self) -> f32 {
        match self.range {
            Range::Continuous(min, max, Curve::Exponential) => libm::log2f(max / min),
            _ => 0.0,
        }
    }

    /// The exact value at a position, for a knob in motion.
    pub(super) fn curve_at(&self, position: f32) -> f64 {
        let (min, max) = self.bounds();
        let [min, max, position] = [min, max, position.clamp(0.0, 1.0)].map(f64::from);
        match self.range {
            Range::Continuous(_, _, Curve::Exponential) => {
                min * libm::exp2(position * libm::log2(max / min))
            }
            Range::Continuous(_, _, Curve::Cubic) => {
                min + (max - min) * position * position * position
            }
            _ => min + (max - min) * position,
        }
    }
}
