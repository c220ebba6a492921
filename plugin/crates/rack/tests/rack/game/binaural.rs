//! What reaches the two ears, held to the measurements of the KEMAR head in Debian's libmysofa1.
#![cfg(target_os = "linux")]

use std::f64::consts::TAU;
use std::path::Path;

use consort_measure::db;
use consort_rack::core::dsp::Random;
use consort_rack::formats::sofa::Sofa;
use consort_rack::space::Hrtf;
use consort_rack::{Catalog, Patch};

use super::{bearing, offline, response};
use crate::support::{RATE, assert_near, patch};

const KEMAR: &str = "/usr/share/libmysofa/MIT_KEMAR_normal_pinna.sofa";
const OCTAVES_HZ: [f64; 5] = [500.0, 1e3, 2e3, 4e3, 8e3];

/// The responses of the left and the right ear.
struct Ears([Vec<f32>; 2], f64);

impl Ears {
    fn ours(patch: &Patch, rate: usize, place: [f32; 3]) -> Self {
        Self(response(patch, offline(rate), true, place).try_into().unwrap(), rate as f64)
    }

    fn measured(sofa: &Sofa, [x, y, z]: [f32; 3]) -> Self {
        let nearness = |index: &usize| {
            (1e6 * sofa.places[*index]
                .iter()
                .zip([x, y, z])
                .map(|(a, b)| a * f64::from(b))
                .sum::<f64>()) as i64
        };
        let nearest = (0..sofa.places.len()).max_by_key(nearness).unwrap();
        Self([0, 1].map(|ear| sofa.response(nearest, ear).0.to_vec()), sofa.sample_rate.into())
    }

    fn at(&self, ear: usize, hz: f64) -> (f64, f64) {
        self.0[ear].iter().enumerate().fold((0.0, 0.0), |(re, im), (frame, &sample)| {
            let (sin, cos) = libm::sincos(-TAU * hz * frame as f64 / self.1);
            (re + cos * f64::from(sample), im + sin * f64::from(sample))
        })
    }

    /// A mean of decibels, so that what all directions have in common drops out of any difference.
    fn octave_db(&self, ear: usize, hz: f64) -> f64 {
        let bins = (-24..=24).map(|step| self.at(ear, hz * libm::exp2(f64::from(step) / 48.0)));
        bins.map(|(re, im)| db(libm::hypot(re, im))).sum::<f64>() / 49.0
    }

    fn right_louder_db(&self, hz: f64) -> f64 {
        self.octave_db(1, hz) - self.octave_db(0, hz)
    }

    /// The lag at which the ears are most alike, from 300 to 1,500 Hz.
    fn left_later_us(&self) -> f64 {
        let phase = |ear: usize, hz: f64| libm::atan2(self.at(ear, hz).1, self.at(ear, hz).0);
        let apart: Vec<_> = (3..=15)
            .map(|step| 100.0 * f64::from(step))
            .map(|hz| (hz, phase(1, hz) - phase(0, hz)))
            .collect();
        let likeness = |us: &i32| {
            (1e9 * apart
                .iter()
                .map(|(hz, phase)| libm::cos(phase - TAU * hz * 1e-6 * f64::from(*us)))
                .sum::<f64>()) as i64
        };
        (-1000..=1000).max_by_key(likeness).unwrap().into()
    }
}

fn dry() -> Patch {
    patch("master.output.mode=off")
}

#[test]
fn the_built_in_head_is_what_its_sofa_file_gives() {
    let (text, kept) = (
        Hrtf::import(&std::fs::read(KEMAR).unwrap()).unwrap(),
        include_str!("../../../../effects/src/space/hrtf/kemar.txt"),
    );
    let remade = Path::new(env!("CARGO_TARGET_TMPDIR")).join("kemar.txt");
    std::fs::write(&remade, &text).unwrap();
    assert!(text == kept, "if that is meant, take {}", remade.display());
}

#[test]
fn time_and_level_differences_are_those_measured_all_round_the_circle() {
    let (sofa, mut worst_us, mut errors_db) =
        (Sofa::parse(&std::fs::read(KEMAR).unwrap()).unwrap(), 0.0_f64, Vec::new());
    for azimuth in (-180..180).step_by(5).map(|angle| angle as f32) {
        let (ours, measured) = (
            Ears::ours(&dry(), RATE, bearing(azimuth, 0.0)),
            Ears::measured(&sofa, bearing(azimuth, 0.0)),
        );
        worst_us = worst_us.max((ours.left_later_us() - measured.left_later_us()).abs());
        for hz in OCTAVES_HZ {
            let [ours, measured] = [&ours, &measured].map(|ears| ears.right_louder_db(hz));
            // In the deepest shadow there are notches narrower than the 10° between two rings.
            assert_near(ours, measured, 1.0_f64.max(measured.abs() / 4.0));
            errors_db.push((ours - measured).abs());
        }

        // A sphere knows nothing of the file, nor of which way round its axes are. Its lag is Woodworth's in
        // the treble and Kuhn's in the bass, and this band lies between.
        let (aside, radius_us) = (libm::asinf(bearing(azimuth, 0.0)[0]), 0.0875 / 343e-6);
        let [treble, bass] = [aside + libm::sinf(aside), 3.0 * libm::sinf(aside)]
            .map(|path| f64::from(radius_us * path));
        assert_near(
            ours.left_later_us(),
            (treble + bass) / 2.0,
            (treble - bass).abs() / 2.0 + 30.0,
        );
        assert!(
            aside.abs() < 0.2 || ours.right_louder_db(4e3) * f64::from(aside.signum()) > 2.0,
            "{azimuth}"
        );
    }
    let (mean_db, worst_db) = (
        errors_db.iter().sum::<f64>() / errors_db.len() as f64,
        errors_db.iter().copied().fold(0.0, f64::max),
    );
    println!(
        "time: at worst {worst_us} µs; level by octave: {mean_db:.2} dB on average, and at worst {worst_db:.2}"
    );
    assert!(worst_us <= 30.0 && mean_db < 0.5);
}

#[test]
fn above_behind_and_below_have_the_colours_that_were_measured() {
    let sofa = Sofa::parse(&std::fs::read(KEMAR).unwrap()).unwrap();
    let pair = |place| (Ears::ours(&dry(), RATE, place), Ears::measured(&sofa, place));
    let ahead = pair(bearing(0.0, 0.0));
    for (azimuth, elevation) in
        [(180.0, 0.0), (0.0, 90.0), (0.0, 40.0), (0.0, -30.0), (120.0, 30.0)]
    {
        let (ours, measured) = pair(bearing(azimuth, elevation));
        for hz in OCTAVES_HZ {
            assert_near(
                ours.octave_db(1, hz) - ahead.0.octave_db(1, hz),
                measured.octave_db(1, hz) - ahead.1.octave_db(1, hz),
                if hz < 8e3 { 0.5 } else { 2.0 },
            );
        }
    }
}

#[test]
fn bass_is_whole_from_anywhere_and_the_inside_of_the_head_changes_nothing() {
    for ear in 0..2 {
        assert_near(Ears::ours(&dry(), RATE, bearing(60.0, 0.0)).octave_db(ear, 60.0), 0.0, 2.0);
        let inside = &Ears::ours(&dry(), RATE, [0.0; 3]).0[ear];
        assert_eq!(inside.iter().filter(|&&sample| sample != 0.0).collect::<Vec<_>>(), [&1.0]);
    }
}

#[test]
fn the_ears_hear_the_same_at_any_sample_rate() {
    let usual = Ears::ours(&dry(), RATE, bearing(-50.0, 20.0));
    for rate in [8_000, 22_050, 44_100, 96_000, 192_000] {
        let other = Ears::ours(&dry(), rate, bearing(-50.0, 20.0));
        assert_near(other.left_later_us(), usual.left_later_us(), 5.0);
        for hz in OCTAVES_HZ.into_iter().filter(|hz| 4.0 * hz <= rate as f64) {
            (0..2).for_each(|ear| {
                assert_near(other.octave_db(ear, hz), usual.octave_db(ear, hz), 0.3)
            });
        }
    }
}

#[test]
fn a_chosen_head_is_heard_and_kept_in_the_patch() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let (mut chosen, index) = (dry(), Catalog::built_in().attachment_index("master.hrtf").unwrap());
    chosen.choose_file(index, Path::new(KEMAR)).unwrap();
    let (title, code) = chosen.attachment_text(index).split_once('\n').unwrap();
    let mut bytes = BASE64_STANDARD.decode(code.trim()).unwrap();
    // The same head with no time between its ears.
    bytes.chunks_mut(2 + 4 * 64).for_each(|node| node[..2].fill(0));
    chosen.choose(index, &format!("{title}\n{}", BASE64_STANDARD.encode(bytes))).unwrap();
    let saved = Patch::parse(Catalog::built_in(), &chosen.to_string()).unwrap().patch;
    let [own, usual] = [&saved, &dry()].map(|patch| Ears::ours(patch, RATE, bearing(90.0, 0.0)));
    assert!(own.left_later_us() < usual.left_later_us() - 400.0);
    assert_eq!(saved.attached(index).get().map(Hrtf::name), Some("MIT KEMAR, normal pinna"));
}

#[test]
fn a_file_that_is_damaged_or_something_else_is_refused_with_its_reason() {
    let (whole, mut random) = (std::fs::read(KEMAR).unwrap(), Random::new(9));
    assert!(Hrtf::import(b"RIFF").unwrap_err().contains("no SOFA file"));
    assert!(
        Hrtf::import(&whole[..whole.len() / 2]).is_err() && Hrtf::parse("hrtf1 x\nAAAA").is_err()
    );
    let rounds = std::env::var("CONSORT_FUZZ").map_or(20, |rounds| rounds.parse().unwrap());
    let readable = (0..rounds).filter(|_| {
        let mut damaged = whole.clone();
        (0..8).for_each(|_| damaged[random.below(40_000)] = random.bits() as u8);
        Hrtf::import(&damaged).is_ok_and(|text| Hrtf::parse(&text).is_ok())
    });
    assert!(readable.count() < rounds);
}
