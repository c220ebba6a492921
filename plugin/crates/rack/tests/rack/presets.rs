//! The factory presets, each on its category's phrase.

use consort_measure::{db, peak, peak_above, rms};
use consort_rack::{Patch, Rack};
use ebur128::{EbuR128, Mode};

use crate::support::*;

/// Start and length in sixteenths at 120 beats a minute, and keys.
type Phrase = &'static [(usize, usize, &'static [u8])];

const SIXTEENTH: usize = RATE / 8;

#[rustfmt::skip]
fn phrase(category: &str) -> Phrase {
    match category {
        "Bass" => &[(0, 3, &[33]), (4, 2, &[33]), (6, 2, &[45]), (8, 3, &[36]), (12, 4, &[40]), (16, 6, &[38]), (24, 8, &[31])],
        "Lead" | "Init" => &[(0, 4, &[69]), (4, 2, &[72]), (6, 2, &[74]), (8, 8, &[76]), (16, 4, &[79]), (20, 4, &[64]), (24, 8, &[62])],
        "Pad" | "Rhythmic" | "Effect" => &[(0, 24, &[48, 55, 60, 64]), (24, 24, &[53, 57, 60, 67])],
        "Keys" | "Poly" | "Layer" => &[(0, 6, &[48, 55, 64]), (6, 2, &[67]), (8, 8, &[45, 57, 60, 72]), (16, 4, &[53, 60, 69]), (20, 4, &[65]), (24, 8, &[43, 59, 62, 67])],
        "Split" => &[(0, 14, &[36, 60, 64, 67]), (16, 6, &[41, 60, 65, 69]), (24, 8, &[43, 59, 62, 67])],
        "Pluck" => &[(0, 1, &[57]), (2, 1, &[64]), (4, 1, &[69]), (6, 1, &[72]), (8, 1, &[53, 76]), (10, 1, &[60]), (12, 1, &[65]), (14, 1, &[69]), (16, 2, &[55, 62, 71]), (20, 1, &[74]), (22, 1, &[79])],
        "Bell" => &[(0, 4, &[72]), (4, 4, &[76]), (8, 4, &[67]), (12, 8, &[60, 79]), (20, 8, &[74])],
        "Drum" => &[(0, 1, &[36]), (4, 1, &[36]), (8, 1, &[36]), (12, 1, &[36])],
        "Game" => &[(0, 1, &[60]), (16, 1, &[60])],
        "Ambience" => &[(0, 160, &[])],
        other => panic!("the category {other:?} has no phrase"),
    }
}

/// A phrase's cues, and the frame on which it ends.
fn cues(phrase: Phrase, velocity: u8) -> (Vec<(usize, Cue)>, usize) {
    let notes = phrase.iter().flat_map(|&(start, length, keys)| {
        keys.iter().map(move |&key| (start, start + length, key))
    });
    let mut cues: Vec<_> = notes
        .flat_map(|(start, end, key)| {
            [strike(start * SIXTEENTH, key, velocity), off(end * SIXTEENTH - 200, key)]
        })
        .collect();
    cues.sort_by_key(|(frame, _)| *frame);
    let end = phrase.iter().map(|(start, length, _)| start + length).max().unwrap();
    (cues, end * SIXTEENTH - 200)
}

/// The patch with its wind, if it has one, turned down.
fn calm(patch: &Patch) -> Patch {
    let mut calm = patch.clone();
    wind_raisers(patch).into_iter().for_each(|index| calm.set_value(index, 0.0));
    calm
}

/// Runs a check on every preset, and reports all that fail it.
fn each_preset(check: impl Fn(&Patch) -> Vec<String>) {
    let faults = |patch: &Patch| {
        check(patch)
            .into_iter()
            .map(|fault| format!("{}: {fault}\n", patch.name))
            .collect::<String>()
    };
    let faults: String = factory().iter().map(faults).collect();
    assert!(faults.is_empty(), "\n{faults}");
}

#[test]
fn there_are_at_least_64() {
    assert!(factory().len() >= 64);
}

#[test]
fn each_is_as_loud_as_the_others_clear_of_the_limiter_free_of_dc_and_asleep_after_its_tail() {
    each_preset(|patch| {
        let (mut cues, end) = cues(phrase(&patch.category), 100);
        cues.extend(lull(end, patch));
        let frames = end + rack(&calm(patch), RATE).tail_frames() as usize;
        let mut rack = rack(&with(patch.clone(), "master.output.mode=off"), RATE);
        let mut remote = rack.remote();
        let [left, right] = play_on(&mut rack, &cues, frames);
        let mut meter = EbuR128::new(2, RATE as u32, Mode::I).unwrap();
        meter.add_frames_planar_f32(&[&left, &right]).unwrap();
        let (lufs, peak_db) = (meter.loudness_global().unwrap(), db(peak(&left).max(peak(&right))));
        let dc_db =
            db(left.iter().map(|&sample| f64::from(sample)).sum::<f64>().abs() / end as f64);
        let tail_s = (left.iter().rposition(|&sample| sample != 0.0).unwrap() as f64 - end as f64)
            / RATE as f64;
        let stretch_db = db(loudest_stretch(&left));
        println!(
            "{}\t{}\t{lufs:.1} LUFS\tloudest {stretch_db:.1} dB\tpeak {peak_db:.1} dB\tDC {dc_db:.0} dB\ttail {tail_s:.1} s",
            patch.name, patch.category
        );

        let is_matched = match &*patch.category {
            "Drum" => (peak_db + 6.0).abs() <= 1.5,
            // Loudness is measured over 400 ms, which is longer than most of these.
            "Game" => (stretch_db + 14.0).abs() <= 2.0,
            _ => (lufs + 18.0).abs() <= 3.0,
        };
        let checks = [
            (is_matched, "loudness"),
            (peak_db < -1.0, "peak"),
            (dc_db < -60.0, "DC"),
            (remote.meters().asleep && tail_s < 20.0, "tail"),
        ];
        checks.iter().filter(|(passed, _)| !passed).map(|(_, what)| (*what).to_owned()).collect()
    });
}

#[test]
fn each_answers_to_velocity_the_wheel_and_its_macros() {
    each_preset(|patch| {
        let render = |settings: &str, velocity, wheel| {
            let (cues, end) = cues(&phrase(&patch.category)[..1], velocity);
            let cues = [&[midi(0, [0xB0, 1, wheel])], &cues[..]].concat();
            play_on(&mut rack(&with(patch.clone(), settings), RATE), &cues, end + RATE / 2).concat()
        };
        let plain = render("", 100, 0);
        let change_db = |other: Vec<f32>| {
            let difference: Vec<_> = other.iter().zip(&plain).map(|(a, b)| a - b).collect();
            db(rms(&difference) / rms(&plain))
        };
        let mut changes = vec![("wheel".to_owned(), change_db(render("", 100, 127)))];
        let has_notes = !phrase(&patch.category)[0].2.is_empty();
        changes.extend(has_notes.then(|| ("velocity".to_owned(), change_db(render("", 40, 0)))));
        for (number, name) in (1..).zip(&patch.macro_names) {
            let far_end =
                if patch.get(&format!("master.macro{number}")) == Some(0.0) { 100 } else { 0 };
            changes.push((
                name.clone(),
                change_db(render(&format!("master.macro{number}={far_end}"), 100, 0)),
            ));
        }
        let mut faults: Vec<_> = changes
            .iter()
            .filter(|(_, db)| *db < -24.0)
            .map(|(what, db)| format!("{what} changes {db:.0} dB"))
            .collect();
        faults.extend((patch.macro_names.len() < 4).then(|| "too few macros".to_owned()));
        faults
    });
}

/// Holds a chord, loads `next` in the middle of it, and lets go.
fn change_under_a_chord(first: &Patch, next: &Patch) -> (Vec<f32>, Rack) {
    let mut rack = rack(first, RATE);
    let mut loader = rack.loader();
    let mut out = [0; 2].map(|_| vec![0.0; 20_011]);
    drive(&mut rack, &[on(0, 48), on(0, 55), midi(0, [0xB0, 64, 127])], 128, &mut out);
    let before = out[0].clone();
    loader.load(next);
    drive(
        &mut rack,
        &[off(19_000, 48), off(19_000, 55), midi(19_500, [0xB0, 64, 0])],
        128,
        &mut out,
    );
    ([before, out[0].clone()].concat(), rack)
}

#[test]
fn a_change_of_preset_under_a_chord_does_not_click() {
    let soft = "a.synth.osc1.wave=sine a.synth.env1.attack=0.05 a.synth.env1.decay=0.01 a.synth.env1.release=2";
    let patches = [
        "",
        "a.level=-20 a.pan=1 a.synth.osc1.pitch=7 a.synth.env1.sustain=30 a.synth.osc1.unison=3",
        "a.synth.osc1.wave=table a.synth.filter=ladder a.synth.cutoff=300 a.synth.fm=1 a.synth.osc2.wave=sine",
        "a.delay=60 a.reverb=60 delay.sync=1/32 chorus.on=true eq.on=true eq.low=9 reverb.size=room",
        "a.processor=off b.processor=synth",
    ]
    .map(|settings| patch(&format!("{soft} {settings}")));
    for (first, next) in
        patches[..4].iter().flat_map(|first| patches.iter().map(move |next| (first, next)))
    {
        let (samples, _) = change_under_a_chord(first, next);
        let click = db(peak_above(&samples[15_000..38_000], 4000.0, RATE as f64) / peak(&samples));
        assert!(click < -70.0, "{click:.1} dB from\n{first}to\n{next}");
    }
}

#[test]
fn a_change_of_preset_under_a_chord_leaves_nothing_stuck() {
    let presets = factory();
    for (first, next) in presets.iter().zip(presets.iter().cycle().skip(7)).step_by(3) {
        let (_, mut rack) = change_under_a_chord(first, &calm(next));
        let (mut remote, tail) = (rack.remote(), rack.tail_frames() as usize);
        play_on(&mut rack, &[], tail);
        assert!(remote.meters().asleep, "from {} to {}", first.name, next.name);
    }
}
