//! S. Christian Collins's SoundFont test, against the outcomes that its README gives.

use consort_measure::{Spectrum, cents, db, rms};
use consort_rack::formats::midi::Song;
use consort_rack::{Bounce, Score};

use super::playing;
use crate::support::corpus;
use crate::support::{RATE, assert_near, rack};

struct Take([Vec<f32>; 2]);

impl Take {
    fn of(settings: &str) -> Option<Self> {
        let song =
            Song::parse(&std::fs::read(corpus("soundfont/sf_spec_test.mid")?).unwrap()).unwrap();
        let bounce = Bounce {
            score: Score::new(&song, RATE as u32),
            sample_rate: RATE as u32,
            block_frames: 4096,
            frames: Some(302 * RATE as u64),
        };
        let patch = playing(&corpus("soundfont/sf_spec_test.sf2")?, settings);
        Some(Self(bounce.collect(&mut rack(&patch, RATE)).unwrap()))
    }

    fn part(&self, side: usize, at_s: f64, length_s: f64) -> &[f32] {
        let frame = |seconds: f64| (seconds * RATE as f64) as usize;
        &self.0[side][frame(at_s - length_s / 2.0)..frame(at_s + length_s / 2.0)]
    }

    fn db(&self, at_s: f64) -> f64 {
        db(rms(self.part(0, at_s, 0.016))).max(-200.0)
    }

    fn spectrum(&self, at_s: f64, length_s: f64) -> Spectrum {
        Spectrum::new(self.part(0, at_s, length_s), RATE as f64)
    }

    /// Against the plain tone.
    fn cents(&self, at_s: f64) -> f64 {
        cents(self.spectrum(at_s, 0.03).strongest_hz(), self.spectrum(4.0, 0.5).strongest_hz())
    }

    /// A measure of each of a row of notes, half a second apart.
    fn row(&self, first_s: f64, count: u32, measure: impl Fn(f64) -> f64) -> Vec<f64> {
        (0..count).map(|note| measure(first_s + 0.2 + 0.5 * f64::from(note))).collect()
    }

    /// How much of the sound lies above 3 kHz.
    fn brightness(&self, at_s: f64) -> f64 {
        db(self.spectrum(at_s, 0.3).band(3000.0, 23_000.0))
    }
}

/// How far a measure swings over some seconds, and how often it rises through its middle.
fn swing(from_s: f64, seconds: u32, measure: impl Fn(f64) -> f64) -> (f64, usize) {
    let values: Vec<_> =
        (0..200 * seconds).map(|step| measure(from_s + f64::from(step) / 200.0)).collect();
    let (low, high) = values
        .iter()
        .fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(*value), high.max(*value)));
    let sides: Vec<_> = values
        .iter()
        .filter(|value| (2.0 * *value - low - high).abs() > (high - low) / 2.0)
        .map(|value| 2.0 * value > low + high)
        .collect();
    (high - low, sides.windows(2).filter(|pair| pair[1] && !pair[0]).count())
}

#[track_caller]
fn assert_row(found: Vec<f64>, expected: impl Fn(usize) -> f64, tolerance: f64) {
    found
        .iter()
        .enumerate()
        .for_each(|(note, value)| assert_near(value - found[0], expected(note), tolerance));
}

#[test]
fn envelopes_lfos_and_tunings_are_as_described() {
    let Some(take) = Take::of("") else { return };
    let (full, is_heard) = (take.db(4.0), |at_s| take.db(at_s) > -70.0);
    // Tests 1 and 2.
    assert!(!is_heard(2.4));
    for (at_s, level) in [(3.0, -6.0), (4.4, 0.0), (5.5, -12.0), (6.75, -36.0)] {
        assert_near(take.db(at_s) - full, level, 0.7);
    }
    let top = take.cents(12.0);
    assert!(take.cents(10.2).abs() < 5.0 && take.cents(11.0) > 0.8 * top);
    assert_near(take.cents(12.75), 0.75 * top, 15.0);
    assert_near(take.cents(13.5), 0.5 * top, 5.0);
    // Tests 3 and 4.
    for starts in [[17.5, 18.5, 19.5, 21.0, 24.0], [31.5, 32.5, 33.5, 34.5, 36.5]] {
        let lengths = starts
            .map(|start| (2..).find(|&step| !is_heard(start + f64::from(step) / 100.0)).unwrap());
        assert!(lengths.is_sorted_by(|a, b| a < b), "{lengths:?}");
    }
    // Tests 5 to 8.
    for from_s in [42.3, 46.8] {
        let (depth, cycles) = swing(from_s, 2, |at_s| take.db(at_s));
        assert!((depth - 11.5).abs() < 1.0 && (7..=8).contains(&cycles), "{depth} {cycles}");
    }
    assert!((7..=8).contains(&swing(52.0, 2, |at_s| take.cents(at_s)).1));
    let (depth, cycles) = swing(57.0, 2, |at_s| take.cents(at_s));
    assert!((depth - 95.0).abs() < 10.0 && (7..=8).contains(&cycles), "{depth} {cycles}");
    assert_row([61.2, 62.2, 63.2].map(|at_s| take.cents(at_s)).into(), |_| 0.0, 2.0);
    // Test 20.
    let bent = |from_s: f64| {
        [1.5, 3.5].map(|later_s| take.cents(from_s + later_s) - take.cents(from_s + 0.1))
    };
    let [usual, removed, inverted] = [240.0, 247.5, 255.0].map(bent);
    assert!(
        usual[0] < -100.0 && usual[1] > 100.0 && inverted[0] > 100.0 && inverted[1] < -100.0,
        "{usual:?} {inverted:?}"
    );
    assert!(removed.iter().all(|cents| cents.abs() < 2.0));
    // Test 21.
    assert!(is_heard(262.05) && !is_heard(262.5));
}

#[test]
fn levels_filters_and_pans_are_as_described() {
    let Some(take) = Take::of("") else { return };
    let levels = |first_s, count| {
        take.row(first_s, count, |at_s| db(rms(take.part(0, at_s, 0.2))).max(-200.0))
    };
    // Tests 9 and 10.
    assert!(levels(67.0, 17).is_sorted());
    let peaks = take.row(77.5, 9, |at_s| {
        db(take.spectrum(at_s, 0.3).band(3900.0, 4100.0)
            / take.spectrum(at_s, 0.3).band(300.0, 1500.0))
    });
    assert!(peaks[..7].is_sorted() && peaks[6] - peaks[0] > 22.0, "{peaks:?}");
    // Tests 11 to 13.
    assert_row(levels(85.5, 7), |note| -2.0 * note as f64, 0.05);
    assert_row(levels(91.0, 7), |_| 0.0, 0.05);
    let concave = |note: usize| 2.0 * db((127.0 - 16.0 * note as f64) / 127.0);
    assert_row(levels(97.5, 8), concave, 0.05);
    assert_row(levels(103.5, 8), |note| 1.5 * concave(note), 0.05);
    assert_row(levels(109.5, 8), |note| 0.5 * concave(note), 0.05);
    assert_row(levels(115.5, 8), |note| -12.0 * note as f64, 0.1);
    assert_row(levels(121.5, 8), |_| 0.0, 0.05);
    // Tests 14 and 15.
    for first_s in [128.5, 140.5, 146.5, 152.5] {
        assert_row(take.row(first_s, 8, |at_s| take.brightness(at_s)), |_| 0.0, 0.1);
    }
    assert!(take.row(134.5, 8, |at_s| -take.brightness(at_s)).is_sorted());
    assert!(take.brightness(161.0) > take.brightness(159.3).max(take.brightness(162.8)) + 10.0);
    // Test 22. The controller's last step falls a little short.
    let lefts = |first_s| levels(first_s, 8);
    assert_row(lefts(266.0), |note| db(libm::cos(note as f64 * std::f64::consts::PI / 16.0)), 0.05);
    for (inner, by_controller) in [(266.0, 272.0), (278.0, 284.0), (290.0, 296.0)] {
        lefts(inner)
            .iter()
            .zip(lefts(by_controller))
            .for_each(|(inner, other)| assert_near(*inner, other, 0.05));
    }
    let right = |at_s| db(rms(take.part(1, at_s, 0.2))).max(-200.0);
    assert!(right(266.2) < -150.0 && right(290.2) < -150.0 && right(278.2) > -30.0);
}

/// Tests 17 and 18.
#[test]
fn sends_grow_with_the_zones_amount_and_the_controller() {
    let (Some(dry), Some(wet)) = (Take::of(""), Take::of("reverb=100 chorus=100")) else { return };
    for first_s in [171.5, 181.0, 190.5, 201.0, 210.5, 220.0] {
        let added = [0.3, 2.3, 4.3, 6.3].map(|later_s| {
            let [dry, wet] = [&dry, &wet].map(|take| take.part(0, first_s + later_s, 0.5));
            rms(&wet.iter().zip(dry).map(|(wet, dry)| wet - dry).collect::<Vec<_>>())
        });
        assert!(added.is_sorted() && added[0] < 0.2 * added[3], "{first_s}: {added:?}");
    }
}
