//! Disks that fill, and samples that go missing while they play.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use consort_hosts::{ClapHost, bundled, state_of};
use consort_measure::fixtures::{Wav, sine};
use consort_measure::peak;
use consort_rack::{Cue, Performer};

use crate::support::*;

/// As on a full disk, a write fails once its file has so many blocks of 512 bytes.
fn with_little_room(desk: &Desk, blocks: u32, args: &str) -> Outcome {
    let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {args}");
    outcome(desk.command("sh").args(["-c", &script]).arg(bundled("consort")))
}

fn names(desk: &Desk) -> Vec<String> {
    let mut names: Vec<_> = desk
        .path("")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn a_write_that_finds_no_room_says_so_and_leaves_all_as_it_was() {
    let (desk, older) = (Desk::new(), ["out.wav", "scene.lua"]);
    older.iter().for_each(|name| fs::write(desk.path(name), "-- older").unwrap());
    for args in [
        "render --note 60 -o out.wav",
        "run scene.lua --duration 1s -o out.wav",
        "new mine --lang rust",
    ] {
        let done = with_little_room(&desk, 8, args);
        assert!(
            done.status == 1
                && done.stderr.contains("can't write")
                && done.stderr.contains("too large"),
            "{args}: {}",
            done.stderr
        );
        assert_eq!(names(&desk), older, "{args}");
        assert!(
            older.iter().all(|name| fs::read(desk.path(name)).unwrap() == b"-- older"),
            "{args}"
        );
    }
}

#[test]
fn no_take_replaces_an_older_one_unless_all_find_room() {
    let (desk, args) =
        (Desk::new(), "render --preset Explosion --variations 2 --mutate 60 -o out.wav");
    assert_eq!(with_little_room(&desk, 1 << 20, args).status, 0);
    let takes = ["out_01.wav", "out_02.wav"].map(|name| desk.path(name));
    let blocks = takes.each_ref().map(|take| take.metadata().unwrap().len() as u32 / 512);
    assert!(blocks[0].abs_diff(blocks[1]) > 4);
    takes.iter().for_each(|take| fs::write(take, "older").unwrap());
    assert_eq!(with_little_room(&desk, blocks[0].midpoint(blocks[1]), args).status, 1);
    assert!(takes.iter().all(|take| fs::read(take).unwrap() == b"older"));
}

#[test]
fn a_new_project_leaves_a_folder_with_files_alone_by_whatever_path_it_is_named() {
    let desk = Desk::new();
    fs::create_dir(desk.path("songs")).unwrap();
    fs::write(desk.path("songs/src"), "mine").unwrap();
    assert!(
        desk.consort(&["new", "other/../songs", "--lang", "rust"]).stderr.contains("isn't empty")
    );
    assert_eq!(fs::read(desk.path("songs/src")).unwrap(), b"mine");
}

fn with_a_long_sample() -> Desk {
    let desk = Desk::new();
    fs::create_dir(desk.path("samples")).unwrap();
    fs::write(
        desk.path("samples/long.wav"),
        Wav::mono(sine(500.0, RATE, 20 * RATE as usize), RATE).bytes(),
    )
    .unwrap();
    desk
}

#[test]
fn a_run_whose_stream_goes_missing_fails_and_keeps_the_older_file() {
    let desk = with_a_long_sample();
    // It can't get past the second line before its reader has.
    let scene = "consort.play(consort.stream_clip('samples/long.wav')) print('playing')
        print(('-'):rep(1 << 20))";
    fs::write(desk.path("scene.lua"), scene).unwrap();
    fs::write(desk.path("out.wav"), "older").unwrap();
    let mut run = desk.command(bundled("consort"));
    run.args(["run", "scene.lua", "--duration", "10s", "-o", "out.wav"]);
    let mut run = run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut printed = BufReader::new(run.stdout.take().unwrap());
    printed.read_line(&mut String::new()).unwrap();
    fs::remove_dir_all(desk.path("samples")).unwrap();
    printed.read_to_end(&mut Vec::new()).unwrap();
    let done = run.wait_with_output().unwrap();
    assert!(
        done.status.code() == Some(1)
            && String::from_utf8(done.stderr).unwrap().contains("long.wav")
    );
    assert_eq!(fs::read(desk.path("out.wav")).unwrap(), b"older");
}

#[test]
fn the_plugin_names_a_sample_that_goes_missing_plays_on_and_keeps_its_link() {
    if let Some(said) = said_in_own_process(|_| ()) {
        assert!(
            said.lines().any(|line| line.contains("can't stream") && line.contains("long.wav"))
        );
        return;
    }
    let (desk, mut host) = (with_a_long_sample(), ClapHost::bundled().unwrap());
    let link = format!("{} | 1 MiB", desk.path("samples/long.wav").display());
    let patch = format!(
        "a.processor = 'sampler'\na.key_high = 60\na.sampler.file = '{link}'\nb.processor = 'synth'\nb.key_low = 61"
    );
    host.load(&state_of(&patch)).unwrap();
    host.start(RATE, 4800).unwrap();
    let saved = host.save().unwrap();
    let mut tenth = |key: Option<u8>| {
        let [mut left, mut right] = [[0.0; 4800]; 2];
        host.perform(
            [&mut left, &mut right],
            &mut key.map(|key| (0, Cue::Midi([0x90, key, 100]))).into_iter(),
        )
        .unwrap();
        peak(&left)
    };
    assert!(tenth(Some(60)) > 0.05);
    fs::remove_dir_all(desk.path("samples")).unwrap();
    assert!((0..100).any(|_| tenth(None) == 0.0));
    assert!(tenth(Some(72)) > 0.05);
    assert_eq!(host.save().unwrap(), saved);
}
