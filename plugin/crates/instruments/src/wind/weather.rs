//! What the wind sounds like at one moment: eight bands of noise, and a tone.
//!
//! Air that passes an obstacle sheds vortices at a rate in proportion to its speed (Strouhal), and
//! grows louder faster than that. So one speed moves every band's pitch and level together.

use consort_dsp::lanes::LANES;
use consort_dsp::math;

use super::WindKnobs;

/// How often each of a [`Weather`]'s drifts finds a new level, as a multiple of the gust rate. No two
/// are in a simple ratio, so nothing repeats.
const DRIFT_RATES: [f32; LANES - 1] = [1.0, 2.71, 7.39, 0.61, 0.83, 1.27, 1.63];
/// The last drift is the buffeting, which is too fast to be heard as gusts.
const BUFFET_HZ: f32 = 11.0;
/// The whistles' pitches over the `tone`, their levels, and their places from left to right.
const WHISTLES: [[f32; 3]; 3] = [[0.67, 0.9, -0.6], [1.0, 1.0, 0.1], [1.58, 0.55, 0.7]];

/// How hard the wind blows, and where its random courses stand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weather {
    /// From 0 to 1: the intensity, as far as the wind has followed it.
    pub level: f32,
    /// From −1 to 1: three sizes of gust, the direction, each whistle's own, and the buffeting.
    pub drifts: [f32; LANES],
}

/// One band of noise.
#[derive(Clone, Copy, Debug)]
pub struct Band {
    /// Its centre.
    pub hz: f32,
    /// How narrow it is, as a filter's resonance.
    pub resonance: f32,
    /// Its RMS.
    pub level: f32,
    /// Its place from −1 on the left to 1 on the right.
    pub pan: f32,
}

impl WindKnobs {
    /// The speed of the air over its mean, from 0.3 to 1.7.
    pub fn gust(&self, weather: &Weather) -> f32 {
        let [slow, middle, fast, ..] = weather.drifts;
        1.0 + 0.7 * self.gusts * (0.62 * slow + 0.27 * middle + 0.11 * fast)
    }

    /// The rumble's tone: its frequency and its amplitude.
    pub fn rumble_tone(&self, weather: &Weather) -> (f32, f32) {
        let [.., flutter, _, _, _, _, buffet] = weather.drifts;
        let hz = self.low_hz + (self.high_hz - self.low_hz) * weather.level;
        let share = (1.0 - self.roughness * self.roughness).sqrt();
        let amplitude = 0.22 * self.rumble * share * (1.0 + 0.6 * self.roughness * buffet);
        (hz * (1.0 + 0.06 * self.roughness * flutter), amplitude * self.force(weather))
    }

    /// The rumble's noise, left and right of the air and of the hiss, and the whistles.
    pub fn bands(&self, weather: &Weather) -> [Band; LANES] {
        let [_, _, flutter, direction, own @ .., buffet] = weather.drifts;
        let (gust, force) = (self.gust(weather), self.force(weather));
        // Even the lightest wind has a pitch.
        let hz = self.tone_hz * (0.4 + 0.6 * weather.level) * gust;
        let sides = |hz: f32, resonance: f32, level: f32| {
            [-1.0, 1.0].map(|side| Band {
                hz: hz * (1.0 + 0.12 * side * direction),
                resonance,
                level: level * (1.0 + 0.35 * self.gusts * side * direction),
                pan: side * self.width,
            })
        };
        let air = sides(0.55 * hz, 0.12, 0.075 * self.air * force * gust.sqrt());
        let flurry = weather.level * gust * gust * (1.0 + 0.25 * self.gusts * (flutter + buffet));
        let hiss = sides(4.5 * hz, 0.0, 0.025 * self.hiss * force * flurry);
        let whistles = [0, 1, 2].map(|index| {
            let ([ratio, level, pan], own) = (WHISTLES[index], self.gusts.sqrt() * own[index]);
            Band {
                hz: hz * ratio * (1.0 + 0.07 * own),
                resonance: self.resonance,
                level: 0.07 * self.whistle * level * force * gust * (1.0 + 0.9 * own),
                pan: (pan + 0.25 * direction) * self.width,
            }
        });
        let rumble = Band {
            hz: self.rumble_tone(weather).0,
            resonance: 0.4,
            level: 0.13 * self.rumble * self.roughness * force,
            pan: 0.0,
        };
        [rumble, air[0], air[1], hiss[0], hiss[1], whistles[0], whistles[1], whistles[2]]
    }

    fn force(&self, weather: &Weather) -> f32 {
        math::flush(weather.level * self.gust(weather))
    }

    /// How often each drift finds a new level.
    pub(super) fn drift_hz(&self) -> [f32; LANES] {
        std::array::from_fn(|lane| {
            DRIFT_RATES.get(lane).map_or(BUFFET_HZ, |rate| rate * self.gust_hz)
        })
    }
}
