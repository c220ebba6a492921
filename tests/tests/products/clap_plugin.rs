//! Consort.clap in a host.

use std::collections::HashSet;

use clack_extensions::tail::TailLength;
use clack_host::events::Match;
use clack_host::events::event_types::{
    NoteChokeEvent, NoteExpressionEvent, NoteExpressionType, NoteOffEvent, NoteOnEvent,
    ParamModEvent,
};
use clack_host::prelude::Pckn;
use consort_hosts::{ClapHost, bundled, state_of};
use consort_measure::{Spectrum, cents, first_difference, key_hz, onset, peak};
use consort_rack::core::dsp::Random;
use consort_rack::core::notes::Message;
use consort_rack::core::{Inline, Pace};
use consort_rack::{Options, Performer, Presets, Rack, demo_song};

use crate::support::*;

fn started(state: Option<&[u8]>) -> ClapHost {
    let mut host = ClapHost::bundled().unwrap();
    host.start(RATE, 48_000).unwrap();
    state.inspect(|state| host.load(state).unwrap());
    host
}

fn phrase(host: &mut ClapHost) -> Vec<f32> {
    host.reset();
    bounce(&demo_song(), 512, Some(100_000)).collect(host).unwrap().concat()
}

fn next(host: &mut ClapHost, frames: usize) -> Vec<f32> {
    // Hosts hand over whatever was in the buffer.
    let (mut left, mut right) = (vec![f32::NAN; frames], vec![f32::NAN; frames]);
    host.process([&mut left, &mut right]).unwrap();
    left
}

fn json_of(state: &[u8]) -> serde_json::Value {
    serde_json::from_slice(&state[8..]).unwrap()
}

fn state_from(json: &serde_json::Value) -> Vec<u8> {
    let text = json.to_string();
    [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat()
}

#[test]
fn a_note_starts_on_its_frame_after_the_reported_latency_and_is_in_tune() {
    let mut host = started(Some(&state_of("")));
    for rate in [8000, 44_100, 48_000, 96_000, 192_000] {
        host.start(rate, rate as usize).unwrap();
        host.events.push(&NoteOnEvent::new(123, Pckn::new(0_u16, 0_u16, 69_u16, Match::All), 0.8));
        let left = next(&mut host, rate as usize);
        assert!(host.latency() <= 32);
        assert_eq!(onset(&left), Some(123 + host.latency()));
        assert!(cents(Spectrum::new(&left, rate).strongest_hz(), 440.0).abs() < 0.1);
    }
}

#[test]
fn notes_end_by_id_by_wildcard_and_by_choke_within_the_reported_tail() {
    let mut host = started(Some(&state_of("a.synth.env1.release = 0.5")));
    let by_id = |id: u32| Pckn::new(Match::All, Match::All, Match::All, id);
    for id in [1_u32, 2] {
        host.events.push(&NoteOnEvent::new(0, Pckn::new(0_u16, 3_u16, 60_u16, id), 1.0));
    }
    host.events.push(&NoteOffEvent::new(500, by_id(1), 0.0));
    assert!(peak(&next(&mut host, 48_000)[47_000..]) > 0.1);

    host.events.push(&NoteOffEvent::new(0, Pckn::match_all(), 0.0));
    let last = next(&mut host, 48_000).iter().rposition(|&sample| sample != 0.0).unwrap() as u32;
    let TailLength::Finite(tail) = host.tail().unwrap() else { panic!("the tail is endless") };
    assert!((last..last + 100).contains(&tail), "{tail} for {last}");

    host.events.push(&NoteOnEvent::new(0, Pckn::new(0_u16, 0_u16, 60_u16, 3_u32), 1.0));
    host.events.push(&NoteChokeEvent::new(500, by_id(3)));
    assert_eq!(peak(&next(&mut host, 2000)[1000..]), 0.0);
}

#[test]
fn a_saved_state_plays_the_same_in_a_new_instance_running_or_not() {
    let mut first = started(Some(&state_of(
        "seed = 5\nname = 'Mine'\nfuture.key = 1\na.synth.osc1.unison = 6",
    )));
    for (key, text) in
        [("a.synth.cutoff", "1234.5"), ("b.processor", "synth"), ("b.transpose", "-12")]
    {
        first.automate(0, key, text).unwrap();
    }
    first.set_offline().unwrap();
    phrase(&mut first);
    let state = first.save().unwrap();
    first.start(RATE, 512).unwrap();
    let expected = phrase(&mut first);
    let text = json_of(&state)["fields"]["patch"].as_str().unwrap().to_owned();
    assert!(
        text.contains("a.synth.cutoff = 1234.5") && text.contains("future.key\" = 1"),
        "{text}"
    );

    let mut stopped = ClapHost::bundled().unwrap();
    stopped.load(&state).unwrap();
    stopped.start(RATE, 512).unwrap();
    for mut host in [stopped, started(Some(&state))] {
        // With no reset, as a host that loads a state into a running plugin gives none.
        let found = bounce(&demo_song(), 512, Some(100_000)).collect(&mut host).unwrap().concat();
        assert_eq!(first_difference(&found, &expected), None);
        assert_eq!(host.save().unwrap(), state);
    }

    // The project holds a preset, which the program plays alike.
    let desk = Desk::new();
    std::fs::write(desk.path("mine.toml"), text).unwrap();
    let channels = read_wav(&desk.render(&["--preset", "mine.toml"])).1;
    assert_eq!(first_difference(&channels[0][..100_000], &expected[..100_000]), None);
}

#[test]
fn garbage_and_truncated_states_are_refused_and_leave_the_sound_as_it_was() {
    let mut host = started(Some(&state_of("a.synth.cutoff = 600")));
    let (state, expected) = (host.save().unwrap(), phrase(&mut host));
    let mut random = Random::new(3);
    for length in (0..state.len()).step_by(97) {
        assert!(host.load(&state[..length]).is_err());
        let garbage: Vec<u8> = (0..length).map(|_| random.bits() as u8).collect();
        assert!(host.load(&garbage).is_err());
        assert!(host.load(&[&(length as u64).to_le_bytes(), &garbage[..]].concat()).is_err());
    }
    let _ = host.load(&state_of("not = = a patch"));
    assert_eq!(first_difference(&phrase(&mut host), &expected), None);
}

#[test]
fn a_damaged_patch_is_rebuilt_from_the_hosts_own_values() {
    let mut host = started(Some(&state_of("a.synth.cutoff = 600\na.synth.osc1.wave = 'pulse'")));
    let mut json = json_of(&host.save().unwrap());
    json["fields"]["patch"] = "a.synth.cut".into();
    assert_eq!(
        first_difference(&phrase(&mut started(Some(&state_from(&json)))), &phrase(&mut host)),
        None
    );
}

#[test]
fn values_out_of_range_do_no_harm() {
    let mut host = started(None);
    let mut json = json_of(&host.save().unwrap());
    for value in json["params"].as_object_mut().unwrap().values_mut() {
        *value = if value["f32"].is_null() {
            serde_json::json!({"i32": 1 << 30})
        } else {
            serde_json::json!({"f32": -3e38})
        };
    }
    for patch in
        ["a.level = 1e99\na.synth.cutoff = inf\na.synth.resonance = nan\na.synth.voices = -5", "["]
    {
        json["fields"]["patch"] = patch.into();
        host.load(&state_from(&json)).unwrap();
        assert!(peak(&phrase(&mut host)) < 1.0);
    }
    host.load(&state_of("")).unwrap();
    assert_eq!(
        first_difference(&phrase(&mut host), &phrase(&mut started(Some(&state_of(""))))),
        None
    );
}

#[test]
fn note_expressions_reach_their_own_note() {
    let patch = "a.synth.osc1.wave = 'sine'\n\
        a.synth.mod1 = { source = 'timbre', target = 'pitch', amount = 12.5 }\n\
        a.synth.mod2 = { source = 'pressure', target = 'pitch', amount = -12.5 }";
    for (kind, value, key, gain) in [
        (NoteExpressionType::Tuning, 2.5, 71.5, 1.0),
        (NoteExpressionType::Brightness, 0.25, 72.0, 1.0),
        (NoteExpressionType::Pressure, 0.5, 63.0, 1.0),
        (NoteExpressionType::Volume, 2.0, 69.0, 2.0),
        (NoteExpressionType::Expression, 0.5, 69.0, 0.25),
        (NoteExpressionType::Pan, 1.0, 69.0, 0.0),
    ] {
        let mut host = started(Some(&state_of(patch)));
        for (key, id) in [(69_u16, 1_u32), (48, 2)] {
            host.events.push(&NoteOnEvent::new(0, Pckn::new(0_u16, 0_u16, key, id), 1.0));
        }
        host.events.push(&NoteExpressionEvent::new(
            100,
            Pckn::new(Match::All, Match::All, Match::All, 1_u32),
            kind,
            value,
        ));
        let spectrum = Spectrum::new(&next(&mut host, 48_000)[10_000..], RATE);
        let ratio = spectrum.amplitude(key_hz(key)) / spectrum.amplitude(key_hz(48));
        assert!((ratio - gain).abs() < 0.001, "{kind:?}: {ratio}");
    }
}

#[test]
fn a_synced_lfo_follows_the_hosts_jumps_and_tempo_changes_alike_at_any_block_size() {
    let patch = "a.synth.level = 50\na.synth.lfo2 = { sync = '1/8', mode = 'free' }\n\
        a.synth.mod1 = { source = 'lfo2', target = 'level', amount = 50 }";
    let mut song = demo_song();
    song.tempos.extend([(0.7001, 140.0), (1.3333, 61.5)]);
    let render = |block, start_beat| {
        let mut host = ClapHost::bundled().unwrap();
        host.load(&state_of(patch)).unwrap();
        host.start(RATE, block).unwrap();
        host.move_song(Message::Locate(start_beat));
        // Automation splits the blocks in which the tempo changes.
        for frame in (0..100_000).step_by(1999) {
            host.automate(frame, "a.synth.cutoff", &(500 + frame / 20).to_string()).unwrap();
        }
        bounce(&song, block, Some(100_000)).collect(&mut host).unwrap().concat()
    };
    let expected = render(512, 16.25);
    for block in [1, 37, 4096] {
        assert_eq!(first_difference(&render(block, 16.25), &expected), None, "block {block}");
    }
    assert!(first_difference(&render(512, 16.0), &expected).is_some());
}

#[test]
fn every_factory_preset_plays_the_same_from_a_project_as_from_the_rack() {
    let presets = Presets::factory(consort_script::catalog());
    for name in presets.names() {
        let patch = presets.load(name).unwrap().patch;
        let state = started(Some(&state_of(&patch.to_string()))).save().unwrap();
        let mut rack =
            Rack::new(&patch, Options::new(RATE as f32, Pace::Offline), Inline::default());
        let expected =
            bounce(&demo_song(), 512, Some(100_000)).collect(&mut rack).unwrap().concat();
        assert_eq!(
            first_difference(&phrase(&mut started(Some(&state))), &expected),
            None,
            "{name}"
        );
    }
}

#[test]
fn a_host_may_stop_and_start_round_every_block_and_is_asked_for_no_restart() {
    let [steady, paused] = [false, true].map(|pauses| {
        let mut host = started(None);
        host.events.push(&NoteOnEvent::new(0, Pckn::new(0_u16, 0_u16, 60_u16, Match::All), 0.8));
        let block = |_| {
            pauses.then(|| host.pause());
            next(&mut host, 256)
        };
        let played: Vec<_> = (0..20).flat_map(block).collect();
        host.window().serve();
        assert!(!host.wants_restart());
        played
    });
    assert!(peak(&steady[4000..]) > 0.01);
    assert_eq!(first_difference(&paused, &steady), None);
}

#[test]
fn a_state_is_taken_up_while_modulation_holds_a_parameter_at_its_end() {
    let mut host = started(Some(&state_of("a.synth.cutoff = 5000")));
    let id = host.param_id(consort_script::catalog().index_of("a.synth.cutoff").unwrap()).unwrap();
    host.events.push(&ParamModEvent::new(0, id, Pckn::match_all(), 0.5));
    next(&mut host, 64);
    host.load(&state_of("a.synth.cutoff = 7000")).unwrap();
    let saved = json_of(&host.save().unwrap());
    assert!(saved["fields"]["patch"].as_str().unwrap().contains("a.synth.cutoff = 7000"));
}

#[test]
fn no_two_parameters_have_the_same_id() {
    let (mut host, count) = (started(None), consort_script::catalog().params().len());
    let ids: HashSet<_> = (0..=count).map(|index| host.param_id(index).unwrap()).collect();
    assert_eq!(ids.len(), count + 1);
}

#[test]
fn clap_validator_finds_no_failure() {
    let Some(validator) = optional("CLAP_VALIDATOR") else { return };
    let report =
        outcome(Desk::new().command(validator).arg("validate").arg(bundled("Consort.clap")));
    assert_eq!(report.status, 0, "{}", report.stdout);
}
