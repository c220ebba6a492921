//! From ticks to seconds.

use super::Error;

/// 120 beats a minute, until a song says otherwise.
const DEFAULT_MICROS_A_BEAT: u32 = 500_000;

#[derive(Clone, Copy)]
pub enum Division {
    TicksABeat(u16),
    /// SMPTE time, which no tempo affects.
    TicksASecond(f64),
}

impl Division {
    pub fn parse([high, low]: [u8; 2]) -> Result<Self, Error> {
        let frames_a_second = match (high, low) {
            (0 | 0x80.., 0) => return Err(Error::ZeroDivision),
            (..0x80, _) => return Ok(Self::TicksABeat(u16::from_be_bytes([high, low]))),
            _ => match high.wrapping_neg() {
                29 => 30_000.0 / 1001.0,
                rate @ (24 | 25 | 30) => f64::from(rate),
                other => return Err(Error::UnknownFrameRate(other)),
            },
        };
        Ok(Self::TicksASecond(frames_a_second * f64::from(low)))
    }
}

/// Follows a tempo map forwards. It sums whole numbers, so that no number of changes adds drift.
pub struct Timeline {
    division: Division,
    start_s: f64,
    micros_a_beat: u32,
    changed_at_tick: u64,
    /// Ticks times their tempos, up to the last change.
    tick_micros: u128,
}

impl Timeline {
    pub fn new(division: Division, start_s: f64) -> Self {
        let micros_a_beat = DEFAULT_MICROS_A_BEAT;
        Self { division, start_s, micros_a_beat, changed_at_tick: 0, tick_micros: 0 }
    }

    pub fn set_tempo(&mut self, tick: u64, micros_a_beat: u32) {
        self.tick_micros = self.tick_micros_at(tick);
        (self.changed_at_tick, self.micros_a_beat) = (tick, micros_a_beat);
    }

    pub fn seconds_at(&self, tick: u64) -> f64 {
        self.start_s
            + match self.division {
                Division::TicksABeat(ticks) => {
                    self.tick_micros_at(tick) as f64 / (1e6 * f64::from(ticks))
                }
                Division::TicksASecond(ticks) => tick as f64 / ticks,
            }
    }

    fn tick_micros_at(&self, tick: u64) -> u128 {
        self.tick_micros + u128::from(tick - self.changed_at_tick) * u128::from(self.micros_a_beat)
    }
}
