//! The Input layer, from a file, a sidechain and a microphone. And that nothing opens unasked.

use std::fs;

use consort_hosts::{ClapHost, bundled, state_of};
use consort_measure::fixtures::{Wav, sine};
use consort_measure::{Spectrum, cents, db, peak, rms};

use crate::jack_studio::{Studio, VOICE_HZ, name_a_server};
use crate::support::*;

#[test]
fn a_file_is_played_through_the_layer_and_the_sidechain_gives_the_same_bytes() {
    let (desk, voice) = (Desk::new(), sine(700.0, 44_100, 44_100));
    fs::write(desk.path("in.wav"), Wav::mono(voice, 44_100).bytes()).unwrap();
    let flags =
        ["--set", "a.processor=input", "--set", "a.input.gain=-6", "--input", "in.wav", "--dry"];
    let rendered = desk.render(&flags);
    let heard = &read_wav(&rendered).1[1][..48_000];
    assert!(cents(Spectrum::new(heard, RATE).strongest_hz(), 700.0).abs() < 0.01);
    let level = read_wav(&desk.render(&[&flags[..], &["--set", "a.input.gain=0"]].concat())).1;
    assert!((db(rms(heard) / rms(&level[1][..48_000])) + 6.0).abs() < 0.01);

    let mut through_clap = desk.command(env!("CARGO_BIN_EXE_clap-render"));
    assert_eq!(outcome(through_clap.args(flags).args(["-o", "clap.wav"])).status, 0);
    assert!(fs::read(desk.path("clap.wav")).unwrap() == rendered);
}

#[test]
fn a_microphone_is_played_and_read_by_a_scene_only_when_asked_for() {
    if !in_own_process(name_a_server) {
        return;
    }
    let (studio, desk) = (Studio::open(48_000), Desk::new());
    let echo = "function advance() consort.write_playback(consort.read_microphone()) end";
    fs::write(desk.path("echo.lua"), echo).unwrap();
    for (flags, is_asked) in [
        ("play --keep-open --dry --set a.processor=input", false),
        ("play --microphone --dry --set a.processor=input", true),
        ("run echo.lua", false),
        ("run echo.lua --microphone", true),
    ] {
        let _consort =
            Running(desk.command(bundled("consort")).args(flags.split(' ')).spawn().unwrap());
        studio.connect();
        if is_asked {
            studio.speak();
            let is_the_voice = |heard: Vec<f32>| {
                (Spectrum::new(&heard, RATE).strongest_hz() - VOICE_HZ).abs() < 2.0
            };
            eventually(|| is_the_voice(studio.listen()).then_some(()));
        } else {
            assert_eq!((peak(&studio.listen()), studio.microphones()), (0.0, 0), "{flags}");
        }
    }
}

#[test]
fn a_project_with_input_and_link_layers_opens_no_socket_and_no_device() {
    if !in_own_process(|_| ()) {
        return;
    }
    let before = sockets_and_devices(std::process::id());
    let mut host = ClapHost::bundled().unwrap();
    host.load(&state_of("a.processor = 'input'\nb.processor = 'link'")).unwrap();
    host.start(RATE, 128).unwrap();
    for _ in 0..400 {
        host.process([&mut [0.0; 128], &mut [0.0; 128]]).unwrap();
    }
    assert_eq!(host.shown("b.processor").unwrap().to_lowercase(), "link");
    assert_eq!(sockets_and_devices(std::process::id()), before);
    let _socket = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    assert_eq!(sockets_and_devices(std::process::id()), before + 1, "the count sees one");
}
