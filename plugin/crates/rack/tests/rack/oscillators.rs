//! Wavetables, coupled oscillators, the sub, the noise and the voice's drive.

use consort_measure::{Spectrum, cents, db, first_difference, key_hz, peak, peak_below, rms};
use consort_rack::{Catalog, Patch};

use crate::support::*;

const SINES: &str = "a.synth.osc1.wave=sine a.synth.osc2.wave=sine";
const SYNC: &str = "a.synth.sync=true a.synth.osc1.level=0 a.synth.osc2.level=100";

#[test]
fn sync_fm_ring_modulation_and_drive_alias_under_minus_60_db() {
    let cases = [
        format!("{SYNC} a.synth.osc2.pitch=7.3"),
        format!("{SYNC} a.synth.osc2.pitch=19.5"),
        format!("{SYNC} a.synth.osc2.pitch=16 a.synth.osc2.wave=pulse"),
        format!("{SYNC} a.synth.osc2.pitch=22 a.synth.osc2.wave=sine"),
        format!("{SINES} a.synth.fm=60"),
        format!("{SINES} a.synth.fm=40 a.synth.osc2.pitch=24"),
        "a.synth.osc2.wave=sine a.synth.osc2.pitch=12 a.synth.fm=30".to_owned(),
        "a.synth.osc1.wave=sine a.synth.osc2.wave=triangle a.synth.fm=30".to_owned(),
        "a.synth.osc1.wave=sine a.synth.fm=20".to_owned(),
                "a.synth.fm=10".to_owned(),
        "a.synth.fm=30 a.synth.osc1.wave=pulse a.synth.osc2.wave=pulse".to_owned(),
        "a.synth.fm=20 a.synth.osc1.table=Vowels".to_owned(),
        "a.synth.fm=20 a.synth.osc1.table=Vowels a.synth.osc2.table=Reed".to_owned(),
        "a.synth.ring=100 a.synth.osc2.pitch=12".to_owned(),
        "a.synth.drive=50".to_owned(),
        "a.synth.drive=100 a.synth.osc1.wave=sine".to_owned(),
        "a.synth.drive=50 a.synth.osc1.wave=pulse a.synth.filter=ladder a.synth.resonance=60 a.synth.cutoff=9000".to_owned(),
        "drive.on=true drive.gain=24".to_owned(),
    ];
    let mut faults = Vec::new();
    for settings in &cases {
        for (rate, key) in
            [44_100, 48_000].into_iter().flat_map(|rate| [60, 84, 91, 96].map(|key| (rate, key)))
        {
            let [left, _] = play_on(&mut rack(&patch(settings), rate), &[on(0, key)], rate);
            let spur =
                Spectrum::new(&left[rate / 2..], rate as f64).worst_spur_db(key_hz(key), 20e3);
            faults.extend(
                (spur > -60.0).then(|| format!("{settings}, key {key} at {rate} Hz: {spur:.1} dB")),
            );
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn fm_has_the_sidebands_of_its_index() {
    // An index of 2 radians is 15.915% of two turns. These are J0(2) to J3(2).
    let spectrum =
        steady(&format!("{SINES} a.synth.osc2.pitch=-36 a.synth.fm=15.92"), &[on(0, 81)]);
    let carrier = steady(SINES, &[on(0, 81)]).amplitude(880.0);
    for (order, bessel) in [0.2239, 0.5767, 0.3528, 0.1289].into_iter().enumerate() {
        assert_near(spectrum.amplitude(880.0 + 110.0 * order as f64) / carrier, bessel, 0.002);
    }
}

#[test]
fn ring_modulation_leaves_the_sum_and_the_difference() {
    let spectrum =
        steady(&format!("{SINES} a.synth.osc2.pitch=-24 a.synth.ring=100"), &[on(0, 81)]);
    assert_near(db(spectrum.amplitude(660.0) / spectrum.amplitude(1100.0)), 0.0, 0.01);
    assert!(db(spectrum.amplitude(880.0) / spectrum.amplitude(660.0)) < -90.0);
}

#[test]
fn a_synced_oscillator_keeps_the_notes_pitch_and_peaks_at_its_own() {
    let spectrum = steady(&format!("{SINES} {SYNC} a.synth.osc2.pitch=27"), &[on(0, 57)]);
    assert_near(cents(spectrum.strongest_hz(), 5.0 * 220.0), 0.0, 0.1);
    assert!(db(spectrum.amplitude(220.0) / spectrum.amplitude(1100.0)) > -40.0);
}

#[test]
fn the_sub_plays_below_and_the_noise_is_white_at_one_density_at_every_rate() {
    let sub = steady(
        "a.synth.osc1.level=0 a.synth.sub.level=100 a.synth.sub.octave=-2 a.synth.sub.wave=square",
        &[on(0, 69)],
    );
    assert_near(cents(sub.strongest_hz(), 110.0), 0.0, 0.1);
    assert_near(sub.amplitude(330.0) / sub.amplitude(110.0), 1.0 / 3.0, 0.001);

    let band_db = |rate: usize, from_hz| {
        let [left, _] = play_on(
            &mut rack(&patch("a.synth.osc1.level=0 a.synth.noise=100"), rate),
            &[on(0, 60)],
            2 * rate,
        );
        db(Spectrum::new(&left, rate as f64).band(from_hz, from_hz + 3000.0))
    };
    for (rate, from_hz) in [(48_000, 12_000.0), (44_100, 500.0), (192_000, 6000.0)] {
        assert_near(band_db(rate, from_hz), band_db(48_000, 500.0), 0.6);
    }
}

#[test]
fn drive_adds_harmonics_at_about_one_loudness() {
    let [clean, light, heavy] = [0, 20, 100]
        .map(|drive| left(&format!("{SINES} a.synth.drive={drive}"), &[on(0, 57)], RATE));
    let third_db = |samples: &[f32]| {
        let spectrum = Spectrum::new(&samples[RATE / 2..], RATE as f64);
        db(spectrum.amplitude(660.0) / spectrum.amplitude(220.0))
    };
    assert!(
        third_db(&clean) < -120.0
            && third_db(&light) < third_db(&heavy) - 10.0
            && third_db(&heavy) > -12.0
    );
    assert!(db(rms(&heavy) / rms(&clean)).abs() < 3.0);
}

#[test]
fn there_are_sixteen_tables_that_each_morph_at_one_level_and_differ_from_the_others() {
    let catalog = Catalog::built_in();
    let table = &catalog.attachments()[catalog.attachment_index("a.synth.osc1.table").unwrap()];
    let names = (table.declared.names)();
    assert!(names.len() >= 16);
    let mut ends: Vec<Vec<f32>> = Vec::new();
    for name in names {
        let cycles = [0, 33, 67, 100].map(|position| {
            let mut patch =
                patch(&format!("a.synth.osc1.wave=table a.synth.osc1.position={position}"));
            patch.set("a.synth.osc1.table", name).unwrap();
            play_on(&mut rack(&patch, RATE), &[on(0, 45)], 10_000)[0].split_off(1000)
        });
        for cycle in &cycles {
            assert_near(db(rms(cycle) / rms(&cycles[0])), 0.0, 3.0);
        }
        assert!(
            first_difference(&cycles[0], &cycles[3]).is_some() && !ends.contains(&cycles[3]),
            "{name}"
        );
        ends.push(cycles[3].clone());
    }
}

#[test]
fn an_imported_table_is_embedded_and_plays_the_same_from_the_text() {
    let sample_format = hound::SampleFormat::Float;
    let spec =
        hound::WavSpec { channels: 1, sample_rate: 44_100, bits_per_sample: 32, sample_format };
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut writer = hound::WavWriter::create(&file, spec).unwrap();
    for at in 0..2 * 2048 {
        let harmonic = if at < 2048 { 1.0 } else { 3.0 };
        writer
            .write_sample(0.1 * libm::sinf(harmonic * std::f32::consts::TAU * at as f32 / 2048.0))
            .unwrap();
    }
    writer.finalize().unwrap();

    let mut imported = patch("a.synth.osc1.position=25");
    imported
        .choose_file(
            imported.catalog().attachment_index("a.synth.osc1.table").unwrap(),
            file.path(),
        )
        .unwrap();
    let read_back = Patch::parse(Catalog::built_in(), &imported.to_string()).unwrap().patch;
    let [found, again] = [imported, read_back]
        .map(|patch| play_on(&mut rack(&patch, RATE), &[on(0, 69)], RATE)[0].clone());
    let spectrum = Spectrum::new(&found, RATE as f64);
    assert_near(spectrum.amplitude(1320.0) / spectrum.amplitude(440.0), 1.0 / 3.0, 0.001);
    assert_eq!(first_difference(&found, &again), None);
}

#[test]
fn vibrato_takes_a_table_from_one_bandwidth_to_the_next_without_a_click() {
    for settings in ["a.synth.osc1.table=Classic a.synth.osc1.position=66.667", SYNC] {
        for key in 87..97 {
            let samples = left(settings, &[midi(0, [0xB0, 1, 127]), on(0, key)], RATE / 2);
            let click =
                db(peak_below(&samples[8000..], 0.5 * key_hz(key), RATE as f64) / peak(&samples));
            assert!(click < -70.0, "{settings}, key {key}: {click:.0} dB");
        }
    }
}
