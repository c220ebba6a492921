//! SoundFonts, and General MIDI on them.

use consort_measure::fixtures::{SoundFont, Zone, sine};
use consort_measure::{peak, rms};
use consort_rack::core::Readiness;
use consort_rack::core::dsp::Random;
use consort_rack::core::notes::Message;

use super::script::check_all;
use super::{Folder, loaded, playing, problems};
use crate::support::{Cue, RATE, midi, off, on, play_on, rack, set};

/// A sine of a half, at the bank's gain and the default volume.
const PLAIN: f64 =
    0.5 * std::f64::consts::FRAC_1_SQRT_2 * 0.1682 * (100.0 / 127.0) * (100.0 / 127.0);

/// A zone that loops the first sample unless it names another, from generators as `number=amount` and
/// modulators as `source>target*amount`.
fn zone(text: &str) -> Zone {
    let mut zone = Zone { generators: vec![(54, 1)], modulators: Vec::new() };
    for word in text.split_whitespace() {
        match word
            .split(['=', '>', '*'])
            .map(|number| number.parse().unwrap())
            .collect::<Vec<i16>>()[..]
        {
            [number, amount] => zone.generators.push((number as u16, amount)),
            [source, target, amount] => {
                zone.modulators.push((source as u16, target as u16, amount, 0))
            }
            _ => unreachable!(),
        }
    }
    zone.generators.push((53, 0));
    zone
}

pub fn font(presets: &[(u16, u16, &str)]) -> SoundFont {
    let presets = presets
        .iter()
        .map(|&(bank, number, zones)| (bank, number, zones.split(',').map(zone).collect()));
    SoundFont {
        samples: [440.0, 660.0].map(|hz| sine(hz, 44_100, 44_100)).into(),
        presets: presets.collect(),
        is_deep: false,
    }
}

#[test]
fn generators_and_modulators_follow_the_specification() {
    let folder = Folder::new();
    check_all(
        "=> +72 @0.1 hz=880 db=0 -72 +60/64 @0.2 db=-11.9 c7=127 c11=64 @0.3 db=-19.65 c10=0 bend=-8192 @0.4 hz=392
        51=12 52=-100 58=48 => +48 @0.1 hz=830.6
        56=50 => +84 @0.1 hz=880
        46=72 47=64 => +30 @0.1 hz=880 db=-11.9
        48=150 17=500 => +60 @0.1 right=-3 left<-100
        43=15420, 43=15677 44=32612 53=1 => +60 @0.1 hz=440 -60 +61/99 @0.2 silent +61 @0.3 hz=699.2
        17=-500, 17=500 53=1 => +60 @0.2 left=3 right=3 band440=-3 band660=-3 voices=1
        54=0 0=22050 1=-11025 => +60 @0.2 sounds @0.3 silent
        54=3 3=-22050 38=7000 => +60 @2.2 -60 @2.9 sounds @3.1 silent
        33=-1200 34=0 35=-1200 36=0 37=120 38=0 => +60 @0.4 silent @1 db=-6 @1.8 db=0 @2.05 db=-4.8 @2.5 db=-11.5 -60 @2.7 db=-30.7
        35=-1200 39=100 37=1000 => +48 @0.9 db=0 @1.1 silent
        7=1200 28=1200 29=500 => +60 @0.5 hz=740 @1.5 hz=622.3
        13=60 22=-4838 => +60 @0.5 db=6 @1.5 db=-6
        6=200 23=0 24=-4838 => +60 @0.5 hz=440 @1.5 hz=493.9~10
        8=6900 => +60 @0.2 db=-3
        8=6900 9=200 => +60 @0.3 db=7
        1282>48*0 => +60/1 @0.1 db=0
        148>8*-6600 => +60 @0.1 db=0 c20=127 @0.3 db=-3~0.8
        57=1 => +60 @0.1 channel=1 +64 @0.2 channel=0 +72 @0.7 voices=2 band440<-70
        => +60 -60 @0.005 sounds",
        PLAIN,
        |zones| playing(&folder.write("case.sf2", font(&[(0, 0, zones)]).bytes()), ""),
    );
}

fn general_midi(folder: &Folder) -> std::path::PathBuf {
    let presets =
        [(0, 0, ""), (0, 5, "51=12"), (8, 5, "51=7"), (128, 0, "51=-12"), (128, 16, "51=-5")];
    folder.write("gm.sf2", font(&presets).bytes())
}

#[test]
fn channels_choose_their_programs_as_general_midi_does() {
    let folder = Folder::new();
    check_all(
        "=> program=5 +60 @0.1 hz=880 -60 c0=8 +60 @0.2 hz=880 -60 program=5 +60 @0.3 hz=659.3 -60 channel=1 +60 @0.4 hz=440
        => c0=3 program=5 +60 @0.1 hz=880 -60 program=99 +60 @0.2 hz=440 -60 c0=127 program=16 +60 @0.3 hz=329.6
        => channel=9 +60 @0.1 hz=220 -60 program=16 c121=0 +60 @0.2 hz=329.6 -60 program=3 +60 @0.3 hz=220
        bank=8 program=5 => channel=3 +60 @0.1 hz=659.3 -60 channel=9 +60 @0.2 hz=220
        drums=false => channel=9 +60 @0.1 hz=440",
        PLAIN,
        |settings| playing(&general_midi(&folder), settings),
    );
}

#[test]
fn resets_drum_parts_and_the_editors_choice_each_have_their_say() {
    let folder = Folder::new();
    let patch = playing(&general_midi(&folder), "");
    let system = |bytes: &[u8]| (0, Cue::Say(Message::from_midi(bytes).unwrap()));
    let note = |rack: &mut _, cues: &[_]| {
        play_on(rack, &[cues, &[on(64, 60), off(2000, 60)]].concat(), 6000)
    };
    let [first, fifth, drums] = ["", "program=5", "bank=128"]
        .map(|settings| note(&mut rack(&playing(&folder.path("gm.sf2"), settings), RATE), &[]));
    let moved = [midi(0, [0xC0, 5, 0]), midi(0, [0xB0, 7, 20]), midi(0, [0xE0, 0, 0])];
    for reset in [
        &[0xF0, 0x7E, 0x7F, 9, 1, 0xF7][..],
        &[0xF0, 0x41, 0x10, 0x42, 0x12, 0x40, 0, 0x7F, 0, 0x41, 0xF7],
    ] {
        assert!(note(&mut rack(&patch, RATE), &[&moved[..], &[system(reset)]].concat()) == first);
    }
    assert!(
        note(
            &mut rack(&patch, RATE),
            &[system(&[0xF0, 0x41, 0x10, 0x42, 0x12, 0x40, 0x11, 0x15, 2, 0x18, 0xF7])]
        ) == drums
    );

    let mut kept = rack(&patch, RATE);
    note(&mut kept, &moved);
    kept.reset();
    assert!(note(&mut kept, &[]) == fifth);
    let mut rebuilt = rack(&patch, RATE);
    rebuilt.succeed(&kept);
    assert!(note(&mut rebuilt, &[]) == fifth);
    note(&mut kept, &[set(0, "a.sampler.bank", "128")]);
    kept.reset();
    assert!(note(&mut kept, &[]) == drums);
}

#[test]
fn a_songs_sends_reach_the_reverb_and_the_chorus() {
    let folder = Folder::new();
    let play = |settings, control| {
        let cues = [midi(0, [0xB0, control, 127]), on(0, 60), off(9600, 60)];
        let [left, right] =
            play_on(&mut rack(&playing(&general_midi(&folder), settings), RATE), &cues, RATE / 2);
        let side: Vec<f32> = left.iter().zip(&right).map(|(left, right)| left - right).collect();
        [rms(&side[..9600]), rms(&left[RATE / 3..])].map(|level| level > 1e-4)
    };
    assert_eq!(play("reverb=100 chorus=100", 91), [true, true]);
    assert_eq!(play("reverb=100 chorus=100", 93), [true, false]);
    assert_eq!([play("reverb=100 chorus=100", 20), play("", 91), play("", 93)], [[false; 2]; 3]);
}

#[test]
fn the_low_bytes_of_24_bit_samples_are_heard() {
    let (folder, mut font) = (Folder::new(), font(&[(0, 0, "")]));
    (font.samples[0], font.is_deep) =
        (sine(440.0, 44_100, 4410).iter().map(|sample| sample * 1e-5).collect(), true);
    check_all("=> +60 @0.2 band440=-100", PLAIN, |_| {
        playing(&folder.write("deep.sf2", font.bytes()), "")
    });
}

#[test]
fn bad_zones_are_repaired_or_skipped_and_reported() {
    let folder = Folder::new();
    let patch = playing(
        &folder.write(
            "bad.sf2",
            font(&[(0, 0, "53=9, 50=9 99>8*5"), (0, 0, ""), (0, 200, "")]).bytes(),
        ),
        "",
    );
    let found = problems(&patch).join("\n");
    for part in [
        "sample that isn't there",
        "doesn't fit it, and is repaired",
        "unknown source",
        "number above 127",
        "has the number of `Preset 0`",
    ] {
        assert!(found.contains(part), "{found}");
    }
    assert!(peak(&play_on(&mut rack(&patch, RATE), &[on(0, 60)], 1000)[0]) > 0.04);
}

#[test]
fn a_damaged_bank_loads_or_is_refused_and_never_fails_the_layer() {
    let (folder, mut font) = (
        Folder::new(),
        font(&[(0, 0, "8=6000 7=100 17=-500, 53=1 148>8*-6600 13=9"), (0, 1, "57=1 54=3")]),
    );
    font.samples.iter_mut().for_each(|samples| samples.truncate(20));
    let clean = font.bytes();
    for seed in 0..std::env::var("CONSORT_FUZZ").map_or(400, |count| count.parse().unwrap()) {
        let (mut random, mut bytes) = (Random::new(seed), clean.clone());
        for _ in 0..1 + seed % 16 {
            bytes[random.below(clean.len())] =
                [0, 0x7F, 0x80, 0xFF, random.bits() as u8][random.below(5)];
        }
        let patch = playing(
            &folder.write(
                "case.sf2",
                &bytes[..clean.len() - random.below(20) / 19 * random.below(clean.len())],
            ),
            "",
        );
        match loaded(&patch) {
            Readiness::Failed(why) => assert!(!why.contains("panicked"), "seed {seed}: {why}"),
            _ => {
                let mut rack = rack(&patch, RATE);
                play_on(
                    &mut rack,
                    &[on(0, 0), on(9, 127), midi(50, [0xC0, 1, 0]), on(50, 60), off(600, 60)],
                    1000,
                );
                assert_eq!(rack.layers().failure(0), None, "seed {seed}");
            }
        }
    }
}
