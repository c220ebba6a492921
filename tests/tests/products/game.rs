//! What a sound designer renders for a game, and the example of one.

use std::fs;
use std::process::Command;

use consort_measure::{Spectrum, cents, db, peak, rms};

use crate::support::*;

/// What FFmpeg, which we didn't write, says of a file.
fn ffmpeg_on(desk: &Desk, name: &str, filter: &str) -> String {
    outcome(desk.command("ffmpeg").args([
        "-hide_banner",
        "-i",
        name,
        "-af",
        filter,
        "-f",
        "null",
        "-",
    ]))
    .stderr
}

fn lufs(desk: &Desk, name: &str) -> f64 {
    let said = ffmpeg_on(desk, name, "apad=pad_dur=0.4,ebur128");
    said.rsplit_once(" I:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn variations_differ_are_equally_loud_and_are_the_same_on_any_number_of_threads() {
    for sound in [
        &["--preset", "Explosion"][..],
        &["--preset", "Jump"],
        &["--note", "C3,80,0.2", "--bits", "24"],
    ] {
        let desk = Desk::new();
        let takes = |threads: &str, seed: &str| {
            let mut command = desk.command(consort_hosts::bundled("consort"));
            command
                .args(["render", "--variations", "6", "--seed", seed, "-o", "tâke.wav"])
                .args(sound);
            let done = outcome(command.env("RAYON_NUM_THREADS", threads));
            assert_eq!(
                (done.status, &*done.stderr, fs::read_dir(desk.path("")).unwrap().count()),
                (0, "", 6)
            );
            (1..=6)
                .map(|take| fs::read(desk.path(&format!("tâke_0{take}.wav"))).unwrap())
                .collect::<Vec<_>>()
        };
        let (first, mut all) = (takes("1", "1"), takes("3", "2"));
        assert!(first == takes("3", "1"));
        all.extend(first);
        all.sort();
        all.dedup();
        assert_eq!(all.len(), 12, "{sound:?}");
        let levels: Vec<_> =
            (1..=6).map(|take| lufs(&desk, &format!("tâke_0{take}.wav"))).collect();
        assert!(
            levels.iter().all(|level| (level - levels[0]).abs() <= 0.11 && *level > -50.0),
            "{levels:?}"
        );
    }
}

#[test]
fn no_variation_passes_full_scale_and_none_is_written_if_one_fails() {
    let desk = Desk::new();
    let loud = [
        "render",
        "--preset",
        "Hit",
        "--dry",
        "--set",
        "a.level=24",
        "--variations",
        "3",
        "-o",
        "hit.wav",
    ];
    assert_eq!(desk.consort(&loud).status, 0);
    let peaks = (1..=3).map(|take| {
        peak(&read_wav(&fs::read(desk.path(&format!("hit_0{take}.wav"))).unwrap()).1.concat())
    });
    assert!((0.98..0.989).contains(&peaks.fold(0.0, f64::max)));

    let older = fs::read(desk.path("hit_02.wav")).unwrap();
    let own_input =
        desk.consort(&["render", "--load", "hit_02.wav", "--variations", "3", "-o", "hit.wav"]);
    assert!(
        own_input.status == 2
            && own_input.stderr.contains("is an input")
            && older == fs::read(desk.path("hit_02.wav")).unwrap()
    );
    assert!(
        desk.consort(&["render", "--variations", "3", "-o", "."])
            .stderr
            .contains("named after a file")
    );
}

#[test]
fn whole_numbers_are_dithered_so_that_a_tone_under_the_last_bit_is_clean() {
    let desk = Desk::new();
    for (bits, level) in [(16, "-60"), (24, "-71")] {
        let (level, depth) = (format!("a.level={level}"), bits.to_string());
        let tone = [
            "--preset",
            "Init Saw",
            "--set",
            "a.synth.osc1.wave=sine",
            "--set",
            &level,
            "--set",
            "master.level=-24",
            "--note",
            "A4,127,2",
            "--duration",
            "4",
        ];
        let (exact, bytes) = (
            read_wav(&desk.render(&tone)).1.remove(0),
            desk.render(&[&tone[..], &["--bits", &depth]].concat()),
        );
        let reader = hound::WavReader::new(&bytes[..]).unwrap();
        assert_eq!(
            (reader.spec().bits_per_sample, reader.spec().sample_format),
            (bits, hound::SampleFormat::Int)
        );
        let whole: Vec<_> =
            reader.into_samples::<i32>().step_by(2).map(|sample| sample.unwrap() as f32).collect();
        let errors: Vec<_> = whole
            .iter()
            .zip(&exact)
            .map(|(whole, exact)| whole - exact * (1 << (bits - 1)) as f32)
            .collect();
        let (held, spectrum) =
            (&errors[24_000..96_000], Spectrum::new(&errors[24_000..96_000], RATE));
        // Triangular dither and rounding together leave half a step, as white noise.
        assert!((rms(held) - 0.5).abs() < 0.01 && held.iter().sum::<f32>().abs() < 500.0);
        // The strongest of its 36,000 bins is then at about −32 dB. Without dither, a harmonic is at −12.
        assert!(
            db(spectrum.amplitude(spectrum.strongest_hz())) < -29.0
                && peak(&whole[3 * RATE as usize..]) == 0.0
        );
    }
    let clipped = desk.consort(&[
        "render",
        "--dry",
        "--set",
        "a.level=24",
        "--bits",
        "16",
        "--note",
        "60",
        "-o",
        "out.wav",
    ]);
    assert!(clipped.status == 0 && clipped.stderr.contains("are clipped"), "{}", clipped.stderr);
}

#[test]
fn surround_files_name_their_speakers_and_have_a_layer_in_the_right_one() {
    let desk = Desk::new();
    for (channels, layout, [x, z], own) in
        [("4", "quad", ["-1", "1"], 2), ("6", "5.1", ["0", "-1"], 2), ("8", "7.1", ["1", "0"], 7)]
    {
        let (x, z) = (format!("a.space.x={x}"), format!("a.space.z={z}"));
        let place = ["--set", "a.space.mode=pan", "--set", &x, "--set", &z];
        let heard = read_wav(
            &desk.render(&[&place[..], &["--preset", "Jump", "--channels", channels]].concat()),
        )
        .1;
        assert!(
            heard
                .iter()
                .enumerate()
                .all(|(channel, samples)| (peak(samples) > 1e-5) == (channel == own))
        );
        assert!(
            ffmpeg_on(&desk, "out.wav", "anull").contains(&format!("Hz, {layout},")),
            "{layout}"
        );
    }
}

#[test]
fn a_placed_layer_and_a_users_head_have_the_same_bytes_through_the_plugin() {
    let desk = Desk::new();
    let settings = [
        "a.space.mode=binaural",
        "a.space.x=1.37",
        "a.space.z=2",
        "a.space.doppler=100",
        "master.listener.tilt=20",
    ];
    let head = cfg!(target_os = "linux").then_some("master.hrtf=/usr/share/libmysofa/default.sofa");
    let mut args = vec!["--note", "60", "--duration", "2", "--rate", "44100"];
    args.extend(settings.into_iter().chain(head).flat_map(|setting| ["--set", setting]));
    let own = desk.render(&args);
    let host = outcome(
        desk.command(env!("CARGO_BIN_EXE_clap-render")).args(["-o", "host.wav"]).args(&args),
    );
    assert!(host.status == 0 && own == fs::read(desk.path("host.wav")).unwrap(), "{}", host.stderr);
    assert!(rms(&read_wav(&own).1[1]) > 1.2 * rms(&read_wav(&own).1[0]));
}

#[test]
fn the_example_game_plays_its_scene_into_a_file() {
    let (Some(game), desk) = (optional("CONSORT_GAME"), Desk::new()) else { return };
    let scene = |prepare: fn(&mut Command) -> &mut Command| {
        let done = outcome(prepare(desk.command(&game).arg("scene.wav")));
        assert_eq!(done.status, 0, "{}", done.stderr);
        read_wav(&fs::read(desk.path("scene.wav")).unwrap()).1
    };
    let whole = scene(|game| game);
    desk.render(&["--duration", "1"]);
    let heard = scene(|game| game.env("MUSIC", "out.wav"));
    assert!(whole == scene(|game| game) && whole != scene(|game| game.env("HEADPHONES", "1")));

    let part = |side: usize, from_s: f64, len_s: f64| {
        &heard[side][(from_s * 48e3) as usize..][..(len_s * 48e3) as usize]
    };
    let music: Vec<_> =
        whole[0].iter().zip(&heard[0]).map(|(with, without)| with - without).collect();
    assert!(rms(&music[5 * 48_000..8 * 48_000]) > 0.01 && peak(part(0, 9.9, 0.1)) < 1e-3);
    // The wind, on the side where the drone isn't.
    let hiss = |side, from_s| Spectrum::new(part(side, from_s, 0.4), RATE).band(30.0, 2e4);
    assert!(
        hiss(0, 7.5) > 3.0 * hiss(1, 0.3) && rms(part(0, 1.0, 0.1)) > 3.0 * rms(part(0, 0.8, 0.1))
    );
    // The drone's tenth harmonic, as it comes from the left and leaves to the right.
    for (side, from_s, shift) in [(0, 4.0, 150.0..200.0), (1, 5.6, -190.0..-120.0)] {
        let (own, other) = (
            Spectrum::new(part(side, from_s, 0.2), RATE),
            Spectrum::new(part(1 - side, from_s, 0.2), RATE),
        );
        let hz = own.hz_near(1100.0 * 2_f64.powf((shift.start + shift.end) / 2400.0));
        assert!(
            shift.contains(&cents(hz, 1100.0)) && own.amplitude(hz) > 2.0 * other.amplitude(hz),
            "{hz}"
        );
    }
}
