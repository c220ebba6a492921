//! Measures one held note of a piano, recorded or rendered.

use std::f64::consts::TAU;

use realfft::RealFftPlanner;

use crate::{cents, key_hz};

/// Half octaves from 50 Hz to 12.8 kHz.
pub const BANDS: usize = 16;
/// The edges of the stretches that a note is cut into. [`Note::distance`] takes the first seven.
pub const STRETCHES_S: [f64; 12] = [0.0, 0.05, 0.12, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 4.5, 6.0, 8.0];
const COMPARED_STRETCHES: usize = 7;
/// Quieter bands than this, against their note, count as silent.
pub const FLOOR_DB: f64 = -60.0;

/// Mean squares by stretch and band, summed over both channels.
pub type Table = [[f64; BANDS]; STRETCHES_S.len() - 1];

/// The lower edge of a band.
pub fn band_edge_hz(band: usize) -> f64 {
    50.0 * (band as f64 / 2.0).exp2()
}

/// The mean power of a note's first three stretches.
pub fn loudness(table: &Table) -> f64 {
    table[..3].as_flattened().iter().sum::<f64>() / 3.0
}

/// Decibels of a power.
pub fn power_db(power: f64) -> f64 {
    10.0 * power.max(1e-30).log10()
}

/// The middle one of some values, or NaN if there are none.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

/// The partials of a stiff string.
#[derive(Clone, Copy, Debug)]
pub struct Series {
    /// The first one.
    pub first_hz: f64,
    /// The inharmonicity coefficient, B.
    pub stiffness: f64,
}

impl Series {
    /// A partial's frequency.
    pub fn hz(&self, number: usize) -> f64 {
        let number = number as f64;
        let stretched = (1.0 + self.stiffness * number * number) / (1.0 + self.stiffness);
        self.first_hz * number * stretched.sqrt()
    }
}

/// The power in each bin of a stretch under a Hann window, as mean squares.
pub struct Powers {
    bins: Vec<f64>,
    bin_hz: f64,
}

impl Powers {
    fn of(channels: [&[f32]; 2], len: usize, padding: usize, rate: f64) -> Self {
        let fft = RealFftPlanner::new().plan_fft_forward(len * padding);
        let (mut bins, mut spectrum) = (vec![0.0; len * padding / 2 + 1], fft.make_output_vec());
        let scale = 16.0 / 3.0 / (len * len * padding) as f64;
        for channel in channels {
            let mut input = fft.make_input_vec();
            for (frame, (input, &sample)) in input[..len].iter_mut().zip(channel).enumerate() {
                let weight = 0.5 - 0.5 * (TAU * frame as f64 / (len - 1) as f64).cos();
                *input = f64::from(sample) * weight;
            }
            fft.process(&mut input, &mut spectrum).expect("the planner sized the buffers");
            bins.iter_mut().zip(&spectrum).for_each(|(sum, bin)| *sum += scale * bin.norm_sqr());
        }
        Self { bins, bin_hz: rate / (len * padding) as f64 }
    }

    /// The bins between two frequencies.
    pub fn between(&self, low_hz: f64, high_hz: f64) -> &[f64] {
        let bin = |hz: f64| ((hz / self.bin_hz).ceil() as usize).min(self.bins.len());
        &self.bins[bin(low_hz)..bin(high_hz)]
    }

    /// The frequency and the power of the strongest bin within `reach_hz` of `hz`.
    pub fn peak(&self, hz: f64, reach_hz: f64) -> (f64, f64) {
        let first = ((hz - reach_hz).max(0.0) / self.bin_hz).ceil();
        let bins = self.between(hz - reach_hz, hz + reach_hz).iter().enumerate();
        let (bin, power) = bins.max_by(|a, b| a.1.total_cmp(b.1)).unwrap_or((0, &0.0));
        ((first + bin as f64) * self.bin_hz, *power)
    }
}

/// A note, from where it first reaches a twentieth of its peak.
pub struct Note {
    /// Its MIDI key.
    pub key: u8,
    channels: [Vec<f32>; 2],
    rate: f64,
}

impl Note {
    /// Takes left and right.
    pub fn new(key: u8, channels: [Vec<f32>; 2], rate: impl Into<f64>) -> Self {
        let sizes = || channels[0].iter().zip(&channels[1]).map(|(a, b)| a.abs().max(b.abs()));
        let peak = sizes().fold(0.0, f32::max);
        let onset = sizes().position(|size| size > 0.05 * peak).unwrap_or(0);
        Self { key, channels: channels.map(|channel| channel[onset..].to_vec()), rate: rate.into() }
    }

    /// The spectrum between two times, with `padding` times as many bins as that needs.
    pub fn powers(&self, from_s: f64, to_s: f64, padding: usize) -> Powers {
        let [from, to] = [from_s, to_s].map(|seconds| (seconds * self.rate) as usize);
        let rest = self.channels.each_ref().map(|channel| &channel[from.min(channel.len())..]);
        Powers::of(rest, to - from, padding, self.rate)
    }

    /// How its bands die away.
    pub fn table(&self) -> Table {
        std::array::from_fn(|stretch| {
            let powers = self.powers(STRETCHES_S[stretch], STRETCHES_S[stretch + 1], 1);
            std::array::from_fn(|band| {
                powers.between(band_edge_hz(band), band_edge_hz(band + 1)).iter().sum()
            })
        })
    }

    /// The mean difference in dB between two notes' bands over 2 s, each against its own loudness.
    pub fn distance(&self, other: &Self) -> f64 {
        let [ours, theirs] = [self, other].map(|note| {
            let table = note.table();
            let cells = table[..COMPARED_STRETCHES].as_flattened().iter();
            cells.map(|power| power_db(power / loudness(&table)).max(FLOOR_DB)).collect::<Vec<_>>()
        });
        let audible = ours.iter().zip(&theirs).filter(|(a, b)| a.max(**b) > FLOOR_DB);
        audible.clone().map(|(a, b)| (a - b).abs()).sum::<f64>() / audible.count() as f64
    }

    /// Follows its partials upwards, and fits a stiff string to those found so far at each step.
    pub fn series(&self) -> Series {
        let nominal_hz = key_hz(self.key);
        let powers = self.powers(0.0, (200.0 / nominal_hz).clamp(0.15, 2.0), 8);
        // A usual grand, until there are partials enough to tell.
        let usual = 1e-4 * ((f64::from(self.key) - 40.0).abs() / 9.0).exp2();
        let mut series = Series { first_hz: nominal_hz, stiffness: usual };
        let mut found: Vec<[f64; 3]> = Vec::new();
        let first = if self.key < 33 { 2 } else { 1 };
        for number in first..=24 {
            let hz = series.hz(number);
            if hz > 9500.0 && number > 2 {
                break;
            }
            let reach = if found.len() < 3 { 0.03 * hz } else { 0.06 * nominal_hz };
            let (hz, power) = powers.peak(hz, reach);
            let number = number as f64;
            // The square of hz / number is a line in the square of the number.
            found.push([number * number, (hz / number).powi(2), power.powf(0.25)]);
            if found.len() > 2 || self.key > 84 && found.len() > 1 {
                let (start, slope) = line_through(&found);
                let stiffness = (slope / start).max(1e-6);
                series = Series { first_hz: (start * (1.0 + stiffness)).sqrt(), stiffness };
            }
        }
        series
    }

    /// How far its first partial lies above equal temperament.
    pub fn cents(&self) -> f64 {
        cents(self.series().first_hz, key_hz(self.key))
    }

    /// A partial's level in dB at each `step_s`, over spans of four steps.
    pub fn envelope(&self, hz: f64, step_s: f64, steps: usize) -> Vec<f64> {
        let len = (4.0 * step_s * self.rate) as usize;
        let probe = |frame: usize| {
            let weight = (1.0 - (TAU * frame as f64 / len as f64).cos()) / len as f64;
            let (sine, cosine) = (TAU * hz * frame as f64 / self.rate).sin_cos();
            [weight * cosine, weight * sine]
        };
        let probe: Vec<_> = (0..len).map(probe).collect();
        let power = |channel: &Vec<f32>, step: usize| {
            let samples = channel.iter().skip(step * len / 4).zip(&probe);
            let sum = samples.fold([0.0; 2], |[a, b], (&sample, [cosine, sine])| {
                [a + f64::from(sample) * cosine, b + f64::from(sample) * sine]
            });
            2.0 * (sum[0] * sum[0] + sum[1] * sum[1])
        };
        let level = |step| power_db(self.channels.iter().map(|channel| power(channel, step)).sum());
        (0..steps).map(level).collect()
    }

    /// The median fall in dB of the first six partials below 3 kHz, from the start to each time.
    pub fn falls_db<const N: usize>(&self, times_s: [f64; N]) -> [f64; N] {
        let series = self.series();
        let level = |powers: &Powers, hz: f64| {
            power_db(
                powers.between(hz - 0.2 * series.first_hz, hz + 0.2 * series.first_hz).iter().sum(),
            )
        };
        let start = self.powers(0.0, 0.3, 1);
        times_s.map(|time_s| {
            let later = self.powers(0.8 * time_s, 1.2 * time_s, 1);
            let partials = (1..=6).map(|number| series.hz(number)).filter(|hz| *hz < 3000.0);
            median(partials.map(|hz| level(&start, hz) - level(&later, hz)))
        })
    }

    /// The strongest beat of each partial from 700 Hz to 2.5 kHz, as the cents between two strings
    /// that would make it.
    pub fn beats_cents(&self) -> Vec<f64> {
        const STEP_S: f64 = 0.04;
        let series = self.series();
        let partials = (1..40).map(|number| series.hz(number));
        let beat = |hz: f64| {
            let levels = self.envelope(hz, STEP_S, 150);
            let points: Vec<_> = levels
                .iter()
                .zip(0..)
                .skip(10)
                .map(|(db, step)| [f64::from(step), *db, 1.0])
                .collect();
            let (start, slope) = line_through(&points);
            let ripple: Vec<_> =
                points.iter().map(|[x, db, _]| (db - start - slope * x) as f32).collect();
            let (beat_hz, _) =
                Powers::of([&ripple, &[]], ripple.len(), 8, 1.0 / STEP_S).peak(3.15, 2.85);
            cents(hz + beat_hz, hz)
        };
        partials.filter(|hz| (700.0..2500.0).contains(hz)).map(beat).collect()
    }

    /// The median level in dB of the phantom partials that stand clear, against the next real ones.
    pub fn phantoms_db(&self) -> f64 {
        let (series, powers) = (self.series(), self.powers(0.0, 1.0, 4));
        let against_next = |number: usize| {
            let hz = series.hz(number / 2) + series.hz(number.div_ceil(2));
            let gap = series.hz(number) - hz;
            let level = |hz: f64| power_db(powers.peak(hz, (gap - 4.5).clamp(1.5, 6.0)).1);
            (6.0..0.8 * series.first_hz)
                .contains(&gap)
                .then(|| level(hz) - level(series.hz(number)))
        };
        median((10..36).filter_map(against_next))
    }
}

/// The start and the slope of the least-squares line through points with weights.
fn line_through(points: &[[f64; 3]]) -> (f64, f64) {
    let mean = |value: &dyn Fn(f64, f64) -> f64| {
        let total: f64 = points.iter().map(|point| point[2]).sum();
        points.iter().map(|&[x, y, weight]| weight * value(x, y)).sum::<f64>() / total
    };
    let (middle_x, middle_y) = (mean(&|x, _| x), mean(&|_, y| y));
    let slope =
        mean(&|x, y| (x - middle_x) * (y - middle_y)) / mean(&|x, _| (x - middle_x).powi(2));
    (middle_y - slope * middle_x, slope)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_string_is_measured_rightly() {
        let string = Series { first_hz: 220.5, stiffness: 3e-4 };
        let sample = |frame: u32| {
            let time = f64::from(frame) / 24_000.0;
            let pair = |hz: f64| (TAU * hz * time).sin() + 0.3 * (TAU * hz * 1.000_8 * time).sin();
            ((1..20).map(|number| pair(string.hz(number))).sum::<f64>() * (-0.5 * time).exp())
                as f32
        };
        let samples: Vec<_> = (0..170_000).map(sample).collect();
        let note = Note::new(57, [samples.clone(), samples], 24_000);
        assert!((note.cents() - 4.1).abs() < 0.4, "{}", note.cents());
        assert!((note.series().stiffness / 3e-4 - 1.0).abs() < 0.02);
        assert!((median(note.beats_cents()) - 1.385).abs() < 0.05);
        assert!((note.falls_db([4.0])[0] - 18.5).abs() < 1.5, "{:?}", note.falls_db([4.0]));
        assert_eq!(note.distance(&note), 0.0);
    }
}
