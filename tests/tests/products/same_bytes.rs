//! One real song, by every way of playing it.

use clap::Parser;
use consort::render::{self, Args};
use consort_hosts::{ClapHost, state_of};
use consort_measure::{first_difference, peak, with_flush_to_zero};
use consort_rack::core::dsp::SimdLevel;

use crate::support::*;

const BLOCKS: [usize; 4] = [1, 37, 512, 4096];

#[test]
fn a_song_renders_to_the_same_bytes_at_any_block_size_level_and_flush_mode_and_through_the_clap() {
    let (desk, song) = (Desk::new(), real_song());
    let song = song.to_str().unwrap();
    let expected = desk.render(&[song]);
    assert!(peak(&read_wav(&expected).1[0]) > 0.3);

    for block in BLOCKS {
        assert!(desk.render(&[song, "--block", &block.to_string()]) == expected, "block {block}");
    }
    for level in SimdLevel::available().map(|level| level.to_string()) {
        assert!(desk.render(&[song, "--simd", &level]) == expected, "{level}");
        let out = desk.path("flushed.wav");
        let args =
            Args::parse_from(["render", song, "--simd", &level, "-o", out.to_str().unwrap()]);
        with_flush_to_zero(|| render::run(&args, render::through_the_rack)).unwrap();
        assert!(std::fs::read(out).unwrap() == expected, "{level}, flushing to zero");
    }

    let mut xtask_render = desk.command(env!("CARGO_BIN_EXE_clap-render"));
    assert_eq!(outcome(xtask_render.args([song, "-o", "clap.wav"])).status, 0);
    assert!(std::fs::read(desk.path("clap.wav")).unwrap() == expected, "through the CLAP");
}

#[test]
fn every_flag_means_the_same_through_the_clap() {
    let desk = Desk::new();
    let flags = "--dry --seed 9 --rate 44100 --channels 1 --duration 3s --block 100 --simd scalar \
        --set a.synth.cutoff=777.77 --set b.processor=synth --set b.level=20";
    let flags: Vec<_> = flags.split_whitespace().chain(["--preset", "Supersaw 14"]).collect();
    let song = real_song();
    let flags = [&flags[..], &[song.to_str().unwrap()]].concat();
    let mut xtask_render = desk.command(env!("CARGO_BIN_EXE_clap-render"));
    assert_eq!(outcome(xtask_render.args(&flags).args(["-o", "clap.wav"])).status, 0);
    assert!(std::fs::read(desk.path("clap.wav")).unwrap() == desk.render(&flags));
}

#[test]
fn automation_lands_on_the_same_frame_at_any_block_size() {
    let song = read_song(&real_song());
    let render = |block: usize, automated: bool| {
        let mut host = ClapHost::bundled().unwrap();
        host.load(&state_of("b.processor = 'piano'")).unwrap();
        host.start(RATE, block).unwrap();
        for step in (0..4000).filter(|_| automated) {
            let (key, text) = match step % 6 {
                0 => ("a.synth.cutoff", format!("{}", 300 + step * 37 % 5000)),
                1 => ("a.pan", format!("{}", (step % 21) as f32 / 10.0 - 1.0)),
                2 => ("master.level", format!("-{}", step % 13)),
                3 => ("a.synth.env1.release", format!("{} ms", 20 + step % 700)),
                4 => ("b.piano.decay", format!("{}", 50 + step % 100)),
                _ => ("a.synth.osc1.unison", format!("{}", 1 + step / 200 % 7)),
            };
            host.automate(1009 * step + step % 32, key, &text).unwrap();
        }
        bounce(&song, block, None).collect(&mut host).unwrap().concat()
    };
    let expected = render(128, true);
    assert!(first_difference(&expected, &render(128, false)).is_some());
    for block in BLOCKS {
        assert_eq!(first_difference(&render(block, true), &expected), None, "block {block}");
    }
    assert_eq!(first_difference(&with_flush_to_zero(|| render(512, true)), &expected), None);
}
