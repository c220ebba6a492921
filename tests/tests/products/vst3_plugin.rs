//! Consort.vst3 in pedalboard, which hosts through JUCE.

use consort_hosts::{ClapHost, bundled, root, state_of};
use consort_measure::{first_difference, peak};
use consort_rack::formats::midi::{Song, TimedMessage};
use consort_rack::{Catalog, Cue, DEFAULT_PRESET, Presets};

use crate::support::*;

/// Plays a song through the VST3, and through the CLAP with the same settings.
fn assert_same_as_clap(song: &Song, block: usize, settings: &[(&str, &str)]) {
    let Some(python) = optional("CONSORT_PYTHON") else { return };
    let mut patch = Presets::factory(Catalog::built_in()).load(DEFAULT_PRESET).unwrap().patch;
    let mut positions = serde_json::Map::new();
    for (key, text) in settings {
        patch.set(key, text).unwrap();
        let param = &patch.catalog().params()[patch.catalog().index_of(key).unwrap()];
        positions.insert(param.name.clone(), param.position(patch.get(key).unwrap()).into());
    }
    let frames = ((song.length_s + 1.0) * f64::from(RATE)) as u64;
    let mut clap = ClapHost::bundled().unwrap();
    clap.load(&state_of(&patch.to_string())).unwrap();
    clap.start(RATE, 512).unwrap();
    let bounce = bounce(song, 512, Some(frames));
    let as_midi =
        |(frame, cue)| if let Cue::Midi(bytes) = cue { Some((frame, bytes)) } else { None };
    let events: Vec<_> =
        bounce.score.clone().next_block(frames as usize).filter_map(as_midi).collect();
    let expected = bounce.collect(&mut clap).unwrap().concat();
    assert!(peak(&expected) > 0.05);

    let desk = Desk::new();
    let job = serde_json::json!({ "rate": RATE, "frames": frames, "block": block, "positions": positions, "events": events });
    std::fs::write(desk.path("job.json"), job.to_string()).unwrap();
    let mut command = desk.command(python);
    command.arg(root().join("tests/pedalboard/render.py")).arg(bundled("Consort.vst3"));
    let outcome = outcome(command.args(["job.json", "out.f32"]));
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    let bytes = std::fs::read(desk.path("out.f32")).unwrap();
    let found: Vec<_> =
        bytes.as_chunks().0.iter().map(|sample| f32::from_ne_bytes(*sample)).collect();
    assert_eq!(first_difference(&found, &expected), None);
}

#[test]
fn a_real_songs_notes_give_the_same_samples() {
    let mut song = read_song(&real_song());
    // This host has no tempo, and moves controllers to the start of their block.
    song.tempos.clear();
    song.events.retain(|event| matches!(event.bytes[0] >> 4, 0x8 | 0x9));
    assert_same_as_clap(&song, 500, &[]);
}

#[test]
fn parameters_state_pedal_and_bend_give_the_same_samples() {
    let messages = [
        [0x91, 60, 90],
        [0xB1, 64, 127],
        [0xE1, 0x11, 0x70],
        [0x81, 60, 0],
        [0xB1, 1, 99],
        [0xD1, 80, 0],
        [0xE1, 0, 0x40],
        [0xB1, 64, 0],
    ];
    let events =
        (1..).zip(messages).map(|(n, bytes)| TimedMessage { seconds: 0.1 * f64::from(n), bytes });
    let song = Song { events: events.collect(), length_s: 3.0, ..Song::default() };
    let settings = [("a.synth.cutoff", "1500"), ("c.processor", "synth"), ("c.transpose", "7")];
    assert_same_as_clap(&song, 480, &settings);
}
