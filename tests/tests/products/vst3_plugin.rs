//! Consort.vst3 in pedalboard, which hosts through JUCE, and in vst3-host for note expressions.

use std::collections::HashMap;

use consort_hosts::{ClapHost, bundled, root, state_of};
use consort_measure::{Spectrum, first_difference, key_hz, peak};
use consort_rack::formats::midi::{Song, TimedMessage};
use consort_rack::{Cue, DEFAULT_PRESET, Presets};
use vst3_host::audio::{BusDirection, MediaType};
use vst3_host::{AudioBuffers, MidiChannel, NoteExpressionType, Vst3Host};

use crate::support::*;

/// Plays a song through the VST3, and through the CLAP with the same settings.
fn assert_same_as_clap(song: &Song, block: usize, settings: &[(&str, &str)]) {
    let Some(python) = optional("CONSORT_PYTHON") else { return };
    let mut patch = Presets::factory(consort_script::catalog()).load(DEFAULT_PRESET).unwrap().patch;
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
    let settings = [
        ("a.piano.hardness", "30"),
        ("c.synth.cutoff", "1500"),
        ("c.processor", "synth"),
        ("c.transpose", "7"),
    ];
    assert_same_as_clap(&song, 480, &settings);
}

#[test]
fn note_expressions_reach_their_own_note() {
    let mut patch = Presets::factory(consort_script::catalog()).load("Init Saw").unwrap().patch;
    for (key, text) in [
        ("osc1.wave", "sine"),
        ("mod1.source", "timbre"),
        ("mod1.target", "pitch"),
        ("mod1.amount", "12.5"),
    ] {
        patch.set(&format!("a.synth.{key}"), text).unwrap();
    }
    for (kind, value, key, gain) in [
        (NoteExpressionType::Tuning, 0.5 + 2.5 / 240.0, 71.5, 1.0),
        (NoteExpressionType::Brightness, 0.25, 72.0, 1.0),
        (NoteExpressionType::Volume, 0.5, 69.0, 2.0),
        (NoteExpressionType::Expression, 0.5, 69.0, 0.25),
        (NoteExpressionType::Pan, 1.0, 69.0, 0.0),
    ] {
        let (rate, block) = (f64::from(RATE), RATE as usize / 4);
        let mut host = Vst3Host::builder().sample_rate(rate).block_size(block).build().unwrap();
        let mut plugin = host.load_plugin(bundled("Consort.vst3")).unwrap();
        let ids: HashMap<_, _> =
            plugin.get_parameters().unwrap().into_iter().map(|p| (p.name, p.id)).collect();
        let mut buffers = AudioBuffers::new(0, 2, block, rate);
        plugin.start_processing().unwrap();
        for (param, &value) in patch.catalog().params().iter().zip(patch.values()) {
            let id = ids[&param.name];
            if plugin.get_parameter(id).unwrap() as f32 != param.position(value) {
                plugin.set_parameter(id, param.position(value).into()).unwrap();
            }
        }
        plugin.process_audio(&mut buffers).unwrap();

        let [note, _] = [69, 48].map(|key| plugin.note_on(MidiChannel::Ch1, key, 127).unwrap());
        plugin.send_note_expression_at(note, kind, value, 100).unwrap();
        for _ in 0..3 {
            plugin.process_audio(&mut buffers).unwrap();
        }
        let spectrum = Spectrum::new(&buffers.outputs[0], RATE);
        let ratio = spectrum.amplitude(key_hz(key)) / spectrum.amplitude(key_hz(48));
        assert!((ratio - gain).abs() < 0.001, "{kind:?}: {ratio}");
    }
}

#[test]
fn a_host_that_sends_back_each_value_that_it_has_read_changes_nothing() {
    let note = |is_echoed: bool| {
        let (rate, block) = (f64::from(RATE), RATE as usize / 4);
        let mut host = Vst3Host::builder().sample_rate(rate).block_size(block).build().unwrap();
        let mut plugin = host.load_plugin(bundled("Consort.vst3")).unwrap();
        let mut controllers = plugin.get_parameters().unwrap();
        controllers.retain(|param| param.name.starts_with("MIDI Ch. 1 "));
        assert_eq!(controllers.len(), 130);
        let mut buffers = AudioBuffers::new(0, 2, block, rate);
        plugin.start_processing().unwrap();
        for param in controllers.iter().filter(|_| is_echoed) {
            plugin.set_parameter(param.id, plugin.get_parameter(param.id).unwrap()).unwrap();
        }
        plugin.process_audio(&mut buffers).unwrap();
        plugin.note_on(MidiChannel::Ch1, 60, 100).unwrap();
        plugin.process_audio(&mut buffers).unwrap();
        buffers.outputs.concat()
    };
    let plain = note(false);
    assert!(peak(&plain) > 0.05);
    assert_eq!(first_difference(&note(true), &plain), None);
}

fn started(patch: &str) -> (vst3_host::Plugin, AudioBuffers) {
    let (rate, block) = (f64::from(RATE), RATE as usize / 4);
    let mut host = Vst3Host::builder().sample_rate(rate).block_size(block).build().unwrap();
    let mut plugin = host.load_plugin(bundled("Consort.vst3")).unwrap();
    plugin.load_state(&state_of(patch)[8..]).unwrap();
    plugin.start_processing().unwrap();
    (plugin, AudioBuffers::new(0, 2, block, rate))
}

#[test]
fn it_tells_its_latency_and_a_tail_before_its_first_block() {
    let (mut plugin, mut buffers) = started("a.synth.env1.release = 0.5");
    assert_eq!((plugin.latency_samples(), plugin.tail_samples()), (32, u32::MAX));
    plugin.process_audio(&mut buffers).unwrap();
    plugin.stop_processing().unwrap();
    // This host asks only as it sets a plugin up.
    plugin.reconfigure(RATE.into(), 512).unwrap();
    let mut clap = ClapHost::bundled().unwrap();
    clap.load(&state_of("a.synth.env1.release = 0.5")).unwrap();
    clap.start(RATE, 32).unwrap();
    clap.process([&mut [0.0; 32], &mut [0.0; 32]]).unwrap();
    assert_eq!(clap.tail().unwrap().to_raw(), plugin.tail_samples());
}

#[test]
fn it_plays_with_its_sidechain_off_and_hears_a_note_end_in_a_block_of_no_frames() {
    let (mut plugin, mut buffers) = started("a.synth.env1.release = 0.01");
    plugin.stop_processing().unwrap();
    plugin.set_bus_active(MediaType::Audio, BusDirection::Input, 0, false).unwrap();
    plugin.start_processing().unwrap();
    let note = plugin.note_on(MidiChannel::Ch1, 60, 100).unwrap();
    plugin.process_audio(&mut buffers).unwrap();
    assert!(peak(&buffers.outputs[0][6000..]) > 0.05);
    plugin.note_off(note).unwrap();
    plugin.process_audio(&mut AudioBuffers::new(0, 2, 0, RATE.into())).unwrap();
    plugin.process_audio(&mut buffers).unwrap();
    assert_eq!(peak(&buffers.outputs[0][6000..]), 0.0);
}
