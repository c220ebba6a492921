//! `consort play` on a JACK server with no sound card.

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use consort_hosts::bundled;
use consort_measure::{Spectrum, cents, peak};

use crate::jack_studio::{Studio, name_a_server};
use crate::support::{Desk, Running, in_own_process};

const RATE: usize = 44_100;

#[test]
fn it_plays_jack_midi_in_tune_and_a_stop_of_a_second_fails_nobody() {
    if !in_own_process(name_a_server) {
        return;
    }
    let studio = Studio::open(RATE);
    let desk = Desk::new();
    let devices = desk.consort(&["devices"]).stdout;
    assert!(devices.contains("jack:output\t") && devices.contains("player:keys\t"), "{devices}");
    let mut play = desk.command(bundled("consort"));
    play.args(["play", "--keep-open", "--preset", "Init Saw", "--dry", "--set", "a.level=24"]);
    let mut consort = Running(play.stderr(Stdio::piped()).spawn().unwrap());
    let mut log = BufReader::new(consort.0.stderr.take().unwrap());
    let started =
        log.by_ref().lines().map(Result::unwrap).find(|line| line.starts_with("playing")).unwrap();
    assert!(started.contains("44100 Hz") && started.contains("player:keys"), "{started}");
    studio.connect();

    studio.press(0, [0x90, 69, 127]);
    for stopped in [false, true] {
        if stopped {
            consort.signal("STOP");
            sleep(Duration::from_secs(1));
            consort.signal("CONT");
        }
        // The note is still held, which a processor that had been restarted wouldn't know.
        let samples = studio.listen();
        assert!(cents(Spectrum::new(&samples, RATE as f64).strongest_hz(), 440.0).abs() < 1.0);
        assert!((0.999..=1.0).contains(&peak(&samples)), "it is clipped at full scale");
    }
    studio.press(0, [0x80, 69, 0]);
    assert_eq!(peak(&studio.listen()), 0.0);

    consort.signal("INT");
    let rest = std::io::read_to_string(log).unwrap();
    assert!(consort.0.wait().unwrap().success() && !rest.contains("failed"), "{rest}");
}
