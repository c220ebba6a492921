//! From where a source and the listener are to how the one hears the other, by the formulas of the
//! OpenAL 1.1 specification, sections 3.4 and 3.5.

/// Metres, or metres a second: x to the right, y up, and z towards the viewer.
pub type Vector = [f32; 3];

/// Nearer than this, a source spreads from its direction to the centre.
const HEAD_RADIUS_M: f32 = 0.2;
/// Squares of such numbers stay finite.
const LARGEST: f32 = 1e9;
/// +24 dB.
const MAX_GAIN: f32 = 16.0;
/// Doppler's ratio has no bound as a speed nears that of sound.
const MAX_PITCH: f32 = 16.0;

/// A value that makes no sense, with what it should be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct OutOfRange(pub &'static str);

impl OutOfRange {
    /// The first of some rules that is broken.
    #[inline(always)]
    pub fn check<const N: usize>(rules: [(bool, &'static str); N]) -> Result<(), Self> {
        rules.iter().find(|rule| !rule.0).map_or(Ok(()), |rule| Err(Self(rule.1)))
    }
}

/// Who hears.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Listener {
    /// Where the head is.
    pub position: Vector,
    /// How it moves, for Doppler's effect alone.
    pub velocity: Vector,
    /// Where the nose points. Its length doesn't matter.
    pub forward: Vector,
    /// Roughly where the top of the head points.
    pub up: Vector,
    /// In metres a second.
    pub speed_of_sound: f32,
}

impl Default for Listener {
    /// At rest at the origin, looking along −z.
    fn default() -> Self {
        Self {
            position: [0.0; 3],
            velocity: [0.0; 3],
            forward: [0.0, 0.0, -1.0],
            up: [0.0, 1.0, 0.0],
            speed_of_sound: 343.3,
        }
    }
}

impl Listener {
    /// Whether it can be used.
    pub fn check(&self) -> Result<(), OutOfRange> {
        OutOfRange::check([
            (
                are_usable([self.position, self.velocity, self.forward, self.up]),
                "a listener's vectors must be numbers within ±1e9",
            ),
            (
                unit(cross(self.forward, self.up)).1 > 0.0,
                "a listener's forward and up must point in two different directions",
            ),
            (
                (1e-3..=LARGEST).contains(&self.speed_of_sound),
                "the speed of sound must lie from 0.001 to 1e9",
            ),
        ])
    }
}

/// How a source's level falls with its distance. A clamped model holds that between the reference and
/// the maximum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "each clamped model follows its plain one")]
pub enum DistanceModel {
    /// It doesn't.
    None,
    /// reference / (reference + rolloff × (distance − reference))
    Inverse,
    #[default]
    InverseClamped,
    /// 1 − rolloff × (distance − reference) / (maximum − reference)
    Linear,
    LinearClamped,
    /// (distance / reference) to the power of −rolloff
    Exponent,
    ExponentClamped,
}

impl DistanceModel {
    /// What each is called in a patch.
    pub const NAMES: &'static [(&'static str, Self)] = &[
        ("none", Self::None),
        ("inverse", Self::Inverse),
        ("inverse_clamped", Self::InverseClamped),
        ("linear", Self::Linear),
        ("linear_clamped", Self::LinearClamped),
        ("exponent", Self::Exponent),
        ("exponent_clamped", Self::ExponentClamped),
    ];
}

/// Where a sound is, and how it carries. The defaults are OpenAL's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Source {
    /// Where it is.
    pub position: Vector,
    /// How it moves, for Doppler's effect alone.
    pub velocity: Vector,
    /// The axis of its cones. With zeros it has none.
    pub facing: Vector,
    /// Whether those three are on the listener's own axes, so that it goes along.
    pub is_relative: bool,
    /// How its level falls.
    pub model: DistanceModel,
    /// The distance at which its level is `gain`.
    pub reference_m: f32,
    /// Past this a clamped model falls no further, and at this a linear one has fallen by `rolloff`.
    pub max_distance_m: f32,
    /// How fast it falls.
    pub rolloff: f32,
    /// Its level before distance and cones.
    pub gain: f32,
    /// The least level that those can leave.
    pub min_gain: f32,
    /// The most.
    pub max_gain: f32,
    /// The whole angle within which it has its full level.
    pub inner_cone_deg: f32,
    /// The whole angle outside which it has `outer_gain`.
    pub outer_cone_deg: f32,
    /// From 0 to 1.
    pub outer_gain: f32,
    /// How much of a stereo sound's width is kept, from 0 to 1. It narrows as it goes to one side.
    pub width: f32,
    /// Scales both speeds in Doppler's effect.
    pub doppler: f32,
}

impl Default for Source {
    fn default() -> Self {
        Self {
            position: [0.0; 3],
            velocity: [0.0; 3],
            facing: [0.0; 3],
            is_relative: false,
            model: DistanceModel::default(),
            reference_m: 1.0,
            max_distance_m: f32::MAX,
            rolloff: 1.0,
            gain: 1.0,
            min_gain: 0.0,
            max_gain: 1.0,
            inner_cone_deg: 360.0,
            outer_cone_deg: 360.0,
            outer_gain: 0.0,
            width: 1.0,
            doppler: 1.0,
        }
    }
}

impl Source {
    /// At rest in a place.
    pub fn at(position: Vector) -> Self {
        Self { position, ..Self::default() }
    }

    /// Whether it can be used.
    #[inline]
    pub fn check(&self) -> Result<(), OutOfRange> {
        let within = |values: &[f32], most: f32| {
            values.iter().fold(true, |all, value| all & (0.0..=most).contains(value))
        };
        OutOfRange::check([
            (
                are_usable([self.position, self.velocity, self.facing]),
                "a source's vectors must be numbers within ±1e9",
            ),
            (
                within(&[self.reference_m, self.rolloff, self.doppler], LARGEST),
                "a source's reference distance, rolloff and Doppler factor must lie from 0 to 1e9",
            ),
            (self.max_distance_m >= 0.0, "a source's maximum distance must be 0 or more"),
            (
                within(&[self.gain, self.min_gain, self.max_gain], MAX_GAIN),
                "a source's gains must lie from 0 to 16",
            ),
            (
                within(&[self.inner_cone_deg, self.outer_cone_deg], 360.0),
                "a source's cones must have from 0 to 360 degrees",
            ),
            (
                within(&[self.outer_gain, self.width], 1.0),
                "a source's outer gain and width must lie from 0 to 1",
            ),
        ])
    }

    /// What its model leaves of it at a distance. Where a formula has no value, that is all of it.
    #[inline]
    fn carry(&self, distance_m: f32) -> f32 {
        use DistanceModel as Model;
        let Self { reference_m, max_distance_m, rolloff, .. } = *self;
        let distance_m = match self.model {
            Model::InverseClamped | Model::LinearClamped | Model::ExponentClamped => {
                match max_distance_m < reference_m {
                    true => return 1.0,
                    false => distance_m.max(reference_m).min(max_distance_m),
                }
            }
            _ => distance_m,
        };
        let beyond_m = rolloff * (distance_m - reference_m);
        let gain = match self.model {
            Model::Inverse | Model::InverseClamped
                if reference_m > 0.0 && reference_m + beyond_m > 0.0 =>
            {
                reference_m / (reference_m + beyond_m)
            }
            Model::Linear | Model::LinearClamped if max_distance_m != reference_m => {
                1.0 - beyond_m / (max_distance_m - reference_m)
            }
            Model::Exponent | Model::ExponentClamped if reference_m > 0.0 && distance_m > 0.0 => {
                libm::powf(distance_m / reference_m, -rolloff)
            }
            _ => 1.0,
        };
        gain.clamp(0.0, LARGEST)
    }

    /// What its cones leave of it on the rim of a cone with this whole angle.
    #[inline]
    pub fn cone_gain(&self, cone_deg: f32) -> f32 {
        if cone_deg <= self.inner_cone_deg {
            1.0
        } else if cone_deg >= self.outer_cone_deg {
            self.outer_gain
        } else {
            let share =
                (cone_deg - self.inner_cone_deg) / (self.outer_cone_deg - self.inner_cone_deg);
            1.0 + (self.outer_gain - 1.0) * share
        }
    }

    /// What they leave of it along a unit vector.
    #[inline]
    fn aim(&self, towards: Vector) -> f32 {
        if self.inner_cone_deg >= 360.0 || self.facing == [0.0; 3] || towards == [0.0; 3] {
            return 1.0;
        }
        self.cone_gain(
            2.0 * libm::acosf(dot(unit(self.facing).0, towards).clamp(-1.0, 1.0)).to_degrees(),
        )
    }
}

/// How a source reaches the listener.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Heard {
    /// Towards it, on the listener's axes. Its length is 1, but falls to 0 inside the head.
    pub direction: Vector,
    /// How far away it is.
    pub distance_m: f32,
    /// Its level.
    pub gain: f32,
    /// Doppler's ratio of frequencies.
    pub pitch: f32,
    /// The source's [`width`](Source::width).
    pub width: f32,
}

/// A listener, with the axes of its head worked out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewpoint {
    /// Who that is.
    pub listener: Listener,
    /// To the right, up and back.
    axes: [Vector; 3],
}

impl From<Listener> for Viewpoint {
    fn from(listener: Listener) -> Self {
        let (back, right) = (
            unit(listener.forward.map(|part| -part)).0,
            unit(cross(listener.forward, listener.up)).0,
        );
        Self { listener, axes: [right, cross(back, right), back] }
    }
}

impl Viewpoint {
    #[inline]
    fn turned(&self, vector: Vector) -> Vector {
        self.axes.map(|axis| dot(axis, vector))
    }

    /// How a source is heard from here.
    #[inline]
    pub fn hear(&self, source: &Source) -> Heard {
        let Listener { position, mut velocity, speed_of_sound, .. } = self.listener;
        let (mut offset, mut own_velocity) = (source.position, source.velocity);
        if source.is_relative {
            velocity = self.turned(velocity);
            own_velocity = [0, 1, 2].map(|axis| own_velocity[axis] + velocity[axis]);
        } else {
            offset = [0, 1, 2].map(|axis| offset[axis] - position[axis]);
        }
        let (outward, distance_m) = unit(offset);
        let gain = source.gain * source.carry(distance_m) * source.aim(outward.map(|part| -part));
        let [heard, made] = [velocity, own_velocity]
            .map(|velocity| speed_of_sound + source.doppler * dot(velocity, outward));
        let focus = (distance_m * (1.0 / HEAD_RADIUS_M)).min(1.0);
        Heard {
            direction: if source.is_relative { outward } else { self.turned(outward) }
                .map(|part| part * focus),
            distance_m,
            gain: gain.max(source.min_gain).min(source.max_gain),
            pitch: (heard.max(0.0) / made.max(f32::MIN_POSITIVE)).min(MAX_PITCH),
            width: source.width,
        }
    }
}

#[inline(always)]
fn are_usable<const N: usize>(vectors: [Vector; N]) -> bool {
    vectors.as_flattened().iter().fold(true, |all, part| all & (part.abs() <= LARGEST))
}

#[inline(always)]
pub(super) fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// A vector's direction and its length. Both are zero if it is too short to have one.
#[inline(always)]
pub(super) fn unit(vector: Vector) -> (Vector, f32) {
    let length = dot(vector, vector).sqrt();
    let inverse = 1.0 / length;
    if length > 1e-9 { (vector.map(|part| part * inverse), length) } else { ([0.0; 3], 0.0) }
}
