//! Audio files and folders under the sampler's own controls, and how clean they sound.

use consort_measure::fixtures::{Wav, sine};
use consort_measure::{Spectrum, db, onset, peak, peak_above};
use consort_rack::core::dsp::Random;

use super::script::check_all;
use super::{Folder, playing};
use crate::support::{RATE, assert_near, midi, off, on, play_on, rack};

const PLAIN: f64 = 0.5 * std::f64::consts::FRAC_1_SQRT_2;

#[test]
fn a_file_plays_across_the_keyboard_and_follows_each_control() {
    let folder = Folder::new();
    folder.write("knobs.sfz", "<control> label_cc400=Pitch label_cc20=Level set_cc20=127 <region> sample=a.wav tune_cc400=1200 amplitude_cc20=100 volume=11.5");
    check_all(
        "a.wav => +69 @0.1 hz=440 db=0 @3 db=0 -69 +81/64 @3.2 hz=880 db=-11.9
        once.wav => +60 @0.1 hz=440 @1.1 silent
        once.wav root=A3 speed=2 tune=-100 => +57 @0.1 hz=830.6 @0.6 silent
        once.wav start=75 => +60 @0.2 sounds @0.3 silent
        once.wav trigger=one-shot velocity=0 => +60/1 -60 @0.9 db=0
        a.wav loop=off => +69 @1.1 silent
        once.wav loop=forward loop_start=20 loop_end=70 loop_count=2 => +60 @1.9 sounds @2.1 silent
        once.wav loop=held loop_end=50 release=30 => +60 @2.2 -60 @2.9 sounds @3.1 silent
        a.wav attack=1 decay=1 sustain=10 release=2 => +69 @0.5 db=-6 @2 db=-20 -69 @2.5 db=-39.5
        a.wav cutoff=440 => +69 @0.2 db=-3
        a.wav filter=highpass cutoff=261.6 key_track=100 resonance=9 => +69 @0.2 db=6
        a.wav cutoff=880 cutoff_velocity=24 velocity=0 => +69/64 @0.2 db=-3
        a.wav voices=2 => +60 +72 @0.1 +81 @0.3 voices=2 band262<-70
        knobs.sfz => +60 @0.1 hz=440 db=0
        knobs.sfz knob1=64 knob2=127 => +60 @0.1 hz=880 db=-6 c20=127 @0.2 db=0 c121=0 @0.3 db=-6",
        PLAIN,
        |case| {
            let (name, settings) = case.split_once(' ').unwrap_or((case, ""));
            playing(&folder.path(name), settings)
        },
    );
}

#[test]
fn on_its_root_key_a_file_comes_out_as_it_is_from_the_exact_frame() {
    let (folder, mut random) = (Folder::new(), Random::new(1));
    let noise: Vec<f32> = (0..500).map(|_| 0.5 * random.bipolar()).collect();
    let path = folder.write(
        "noise.wav",
        Wav { is_float: true, ..Wav::mono(noise.clone(), RATE as u32) }.bytes(),
    );
    for (settings, is_reversed) in [("", false), ("quality=best", false), ("reverse=true", true)] {
        let [left, _] = play_on(&mut rack(&playing(&path, settings), RATE), &[on(45, 60)], 700);
        assert_eq!((onset(&left), peak(&left[545..])), (Some(45), 0.0));
        for (frame, found) in left[45..545].iter().enumerate() {
            assert_near(
                (*found).into(),
                noise[if is_reversed { 499 - frame } else { frame }].into(),
                1e-6,
            );
        }
    }
}

#[test]
fn a_folder_is_a_kit_in_the_order_of_a_file_manager() {
    let folder = Folder::new();
    for (name, hz) in
        [("Tom 10.wav", 900.0), ("tom 2.WAV", 600.0), ("Kick.wav", 300.0), ("._Kick.wav", 50.0)]
    {
        folder.write(&format!("kit/{name}"), Wav::mono(sine(hz, 22_050, 4000), 22_050).bytes());
    }
    folder.write("kit/notes.txt", "");
    let script = "kit => +35 +39 @0.1 silent +36 -36 @0.2 hz=300 db=0 @0.3 +37 @0.4 hz=600 @0.5 +38 @0.6 hz=900";
    check_all(script, PLAIN, |name| playing(&folder.path(name), ""));
}

/// The level of a sine that is moved by some semitones, and that of the worst spur beside it.
fn moved(hz: f64, semitones: i8, is_float: bool, settings: &str) -> (f64, f64) {
    let folder = Folder::new();
    let path = folder.write(
        "sine.wav",
        Wav { is_float, ..Wav::mono(sine(hz, 44_100, 4410), 44_100) }.looped(60).bytes(),
    );
    let [left, _] = play_on(
        &mut rack(&playing(&path, settings), RATE),
        &[on(0, 60_u8.saturating_add_signed(semitones))],
        RATE,
    );
    let (spectrum, heard) = (
        Spectrum::new(&left[RATE / 4..], RATE as f64),
        hz * libm::exp2(f64::from(semitones) / 12.0),
    );
    (db(spectrum.amplitude(heard.min(23_900.0)) / 0.5), db(spectrum.strongest_but(heard) / 0.5))
}

#[test]
fn moved_sines_are_clean_across_loop_seams_at_both_qualities() {
    for semitones in [-7, 7] {
        for (hz, is_float) in [(5000.0, false), (10_000.0, false), (10_000.0, true)] {
            let (standard, best) =
                (moved(hz, semitones, is_float, ""), moved(hz, semitones, true, "quality=best"));
            assert!(
                standard.1 < -70.0 && best.1 < -100.0,
                "{hz} Hz by {semitones}: {standard:?} {best:?}"
            );
        }
        assert_near(moved(15_000.0, semitones.min(0), false, "").0, 0.0, 1.0);
    }
    let (level, spur) = moved(19_000.0, -1, true, "quality=best");
    assert!(level > -0.1 && spur < -100.0, "{level} {spur}");
}

#[test]
fn the_best_quality_removes_what_a_raised_pitch_would_fold_back() {
    for semitones in [19, 31, 55] {
        assert!(moved(10_000.0, semitones, true, "").1 > -10.0);
        let (_, spur) = moved(10_000.0, semitones, true, "quality=best");
        assert!(spur < -100.0, "{semitones}: {spur}");
    }
}

#[test]
fn a_crossfade_hides_a_bad_seam_and_no_ending_clicks() {
    let folder = Folder::new();
    let path = folder.write(
        "low.wav",
        Wav { is_float: true, ..Wav::mono(sine(100.0, 44_100, 44_100), 44_100) }.bytes(),
    );
    let click = |settings: &str, cues: &[_]| {
        let [left, _] = play_on(&mut rack(&playing(&path, settings), RATE), cues, RATE);
        db(peak_above(&left[4000..], 4000.0, RATE as f64))
    };
    let (bad, held) = ("loop=forward loop_start=10 loop_end=30.25", [on(0, 62)]);
    assert!(click(bad, &held) > -20.0);
    for settings in [
        format!("{bad} crossfade=0.05"),
        format!("{bad} crossfade=0.05 reverse=true"),
        "loop=forward loop_end=30.25 crossfade=0.05".into(),
    ] {
        assert!(click(&settings, &held) < -90.0, "{settings}");
    }
    for ending in
        [off(9000, 62), midi(9000, [0xB0, 120, 0]), midi(9000, [0xB0, 7, 0]), on(9000, 50)]
    {
        let size = click("voices=1 attack=0.02 loop=forward", &[held[0], ending]);
        assert!(size < -50.0, "{ending:?}: {size}");
    }
}

#[test]
fn a_full_sampler_that_refuses_plays_its_first_notes_to_their_ends_and_counts_the_rest() {
    let folder = Folder::new();
    folder.write("pair.sfz", "<region> sample=once.wav <region> sample=once.wav transpose=7");
    for (name, voices, kept) in [("once.wav", 4, 4), ("pair.sfz", 5, 2), ("once.wav", 512, 512)] {
        let patch = playing(
            &folder.path(name),
            &format!("voices={voices} when_full=refuse trigger=one-shot"),
        );
        let burst: Vec<_> = (0..700).map(|note| on(10 * note, 50 + (note % 11) as u8)).collect();
        let [all, first] = [&burst[..], &burst[..kept]].map(|notes| {
            let cues = [notes, &[on(2 * RATE, 72)]].concat();
            play_on(&mut rack(&patch, RATE), &cues, 3 * RATE)
        });
        assert!(all == first && peak(&all[0][2 * RATE..]) > 0.1, "{name} {voices}");
        assert_eq!(super::file_of(&patch).refused_notes(), 700 - kept as u64);
    }
}
