//! The `consort` program's commands, flags and exit statuses.

use std::fs;

use consort_hosts::root;
use consort_measure::{db, peak, rms};

use crate::support::*;

#[test]
fn with_no_song_it_renders_the_demo_as_stereo_floats_clear_of_the_limiter() {
    let desk = Desk::new();
    let demo = desk.render(&[]);
    let (spec, channels) = read_wav(&demo);
    assert_eq!(
        (spec.channels, spec.sample_rate, spec.sample_format),
        (2, RATE, hound::SampleFormat::Float)
    );
    assert!(channels[0].len() > 10 * RATE as usize && peak(&channels[0]) > 0.2);
    assert!(desk.render(&["--set", "master.output.mode=off"]) == demo);
}

#[test]
fn duration_rate_channels_and_set_do_what_they_say() {
    let desk = Desk::new();
    let (spec, channels) =
        read_wav(&desk.render(&["--duration", "250ms", "--rate", "8000", "--channels", "6"]));
    assert_eq!((spec.sample_rate, channels.len(), channels[0].len()), (8000, 6, 2000));

    let level =
        |flags: &[&str]| {
            rms(&read_wav(&desk.render(
                &[&["--preset", "init saw", "--dry", "--set", "a.level=0"], flags].concat(),
            ))
            .1[0])
        };
    let plain = level(&[]);
    assert!(
        (db(level(&["--set", "a.level=-6", "--set", "master.level = -4 dB"]) / plain) + 10.0).abs()
            < 0.001
    );
    assert!((db(level(&["--set", "a.level=24"]) / plain) - 24.0).abs() < 0.001);
    assert_eq!(level(&["--channels", "1"]), plain);
}

#[test]
fn a_mistake_says_why_and_leaves_an_older_file_untouched() {
    let desk = Desk::new();
    fs::write(desk.path("out.wav"), "older").unwrap();
    fs::write(desk.path("cut.mid"), &fs::read(real_song()).unwrap()[..5000]).unwrap();
    fs::write(desk.path("typo.toml"), "a.synth.osc1.wave = 'sawtooth'").unwrap();
    fs::write(desk.path("broken.toml"), "a.level = -6\na.pan = = 1").unwrap();
    for (args, status, cause) in [
        (&["--set", "a.synth.cutof=800"][..], 2, "`a.synth.cutoff`"),
        (&["--set", "a.level"], 2, "needs a key"),
        (&["--set", "a.level=loud"], 2, "-72 to 24 dB"),
        (&["--preset", "Supersaw"], 2, "`Supersaw 14`"),
        (&["--generate", "coins"], 2, "coin, laser"),
        (&["--generate", "coin", "--load", "cut.mid"], 2, "--load"),
        (&["--mutate", "101"], 2, "0 to 100"),
        (&["--mutate", "-5"], 2, "0 to 100"),
        (&["--rate", "4000"], 2, "8000"),
        (&["--block", "0"], 2, "--block"),
        (&["--duration", "soon"], 2, "5s"),
        (&["--simd", "mmx"], 2, "scalar"),
        (&["--duration", "999min"], 1, "WAV file"),
        (&["missing.mid"], 1, "missing.mid"),
        (&["cut.mid"], 1, "cut short in track"),
        (&["--preset", "missing.toml"], 1, "missing.toml"),
        (&["--preset", "typo.toml"], 1, "saw, pulse"),
        (&["--preset", "broken.toml"], 1, "line 2"),
        (&["--set", "a.synth.osc1.table=Vowls"], 2, "Vowels"),
        (&["--set", "a.synth.osc1.table=cut.mid"], 1, "WAV"),
        (&["--set", "master.scale=broken.toml"], 1, "line 2"),
        (&["--load", "cut.mid"], 1, "cut.mid: it is no WAV"),
    ] {
        let outcome = desk.consort(&[&["render", "-o", "out.wav"], args].concat());
        assert!(
            outcome.status == status && outcome.stderr.contains(cause),
            "{args:?}: {}",
            outcome.stderr
        );
    }
    assert_eq!(fs::read(desk.path("out.wav")).unwrap(), b"older");
    assert_eq!(desk.path("").read_dir().unwrap().count(), 4);
}

#[test]
fn a_generated_sound_follows_from_its_seed_and_set_has_the_last_word() {
    let desk = Desk::new();
    let text =
        |flags: &[&str]| desk.consort(&[&["patch", "--generate", "coin"], flags].concat()).stdout;
    let coin = text(&["--seed", "7"]);
    assert!(coin.contains("name = \"Coin 7\"") && coin.contains("a.processor = \"sfx\""), "{coin}");
    assert!(coin == text(&["--seed", "7", "--mutate", "0"]) && coin != text(&["--seed", "8"]));
    assert!(coin != text(&["--seed", "7", "--mutate", "25%"]));
    assert!(text(&["--set", "a.sfx.pitch=123", "--mutate", "50"]).contains("a.sfx.pitch = 123\n"));
    fs::write(desk.path("coin.toml"), coin).unwrap();
    assert!(
        desk.render(&["--preset", "coin.toml"])
            == desk.render(&["--generate", "Coin", "--seed", "7"])
    );
}

#[test]
fn the_wind_blows_with_no_song_unless_its_intensity_is_zero() {
    let desk = Desk::new();
    let level = |flags: &[&str]| {
        rms(&read_wav(&desk.render(&[&["--preset", "Wind", "--duration", "3s"], flags].concat())).1
            [0])
    };
    assert!(level(&[]) > 0.02 && level(&["--set", "a.wind.intensity=0"]) == 0.0);
}

#[test]
fn a_setting_for_an_instrument_that_does_not_run_is_pointed_out() {
    let desk = Desk::new();
    let said = |more: &[&str]| {
        desk.consort(&[&["patch", "--set", "a.synth.cutoff=800"], more].concat()).stderr
    };
    assert!(said(&[]).contains("a.processor=synth"));
    assert_eq!(said(&["--set", "a.processor=synth"]), "");
}

#[test]
fn it_never_writes_over_an_input_or_under_another_formats_name() {
    let desk = Desk::new();
    fs::copy(real_song(), desk.path("song.mid")).unwrap();
    fs::write(desk.path("mine"), "a.level = -3").unwrap();
    for args in [
        &["song.mid", "-o", "./song.mid"][..],
        &["--preset", "./mine", "-o", "mine"],
        &["-o", "out.flac"],
    ] {
        assert_eq!(desk.consort(&[&["render"], args].concat()).status, 2, "{args:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_reported_and_a_link_is_followed() {
    let desk = Desk::new();
    let outcome = desk.consort(&["render", "-o", "/dev/full"]);
    assert!(outcome.status == 1 && outcome.stderr.contains("No space"), "{}", outcome.stderr);

    fs::write(desk.path("real.wav"), "older").unwrap();
    std::os::unix::fs::symlink("real.wav", desk.path("out.wav")).unwrap();
    assert!(desk.render(&["--duration", "1"]) == fs::read(desk.path("real.wav")).unwrap());
}

#[cfg(target_os = "linux")]
#[test]
fn lists_have_one_item_a_line_with_its_name_first() {
    let desk = Desk::new();
    let folder = desk.path(".local/share/consort/presets");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("Café.toml"), "description = \"two\\nlines\\there\"").unwrap();
    for (command, columns, item) in
        [("presets", 3, "Café"), ("presets", 3, "Init Saw"), ("params", 4, "d.synth.cutoff")]
    {
        let list = desk.consort(&[command]).stdout;
        assert!(list.lines().all(|line| line.split('\t').count() == columns));
        assert!(list.lines().any(|line| line.split('\t').next() == Some(item)));
    }
    assert!(
        desk.render(&["--preset", "CAFÉ"])
            == desk.render(&["--preset", "./.local/share/consort/presets/Café.toml"])
    );
}

#[test]
fn check_describes_songs_and_presets_and_fails_on_what_cant_be_played() {
    let desk = Desk::new();
    let song = desk.consort(&["check", real_song().to_str().unwrap()]);
    assert!(song.status == 0 && song.stdout.contains("program changes: 19"), "{}", song.stdout);
    for (text, status, said) in [
        ("a.levl = 1", 0, "`a.level`"),
        ("a.level = 99", 0, "24 dB"),
        ("a.pan = 'x'", 1, "-1 to 1"),
    ] {
        fs::write(desk.path("mine.toml"), text).unwrap();
        let outcome = desk.consort(&["check", "mine.toml"]);
        assert!(outcome.status == status && outcome.stdout.contains(said), "{}", outcome.stdout);
    }
}

#[test]
fn the_reference_page_is_current() {
    let page = fs::read_to_string(root().join("docs/parameters.md")).unwrap();
    let hint = "run `target/bundled/consort params --markdown > docs/parameters.md`";
    assert!(Desk::new().consort(&["params", "--markdown"]).stdout == page, "{hint}");
}

#[test]
#[cfg(target_os = "linux")]
fn it_installs_the_plugins_beside_it_and_itself_and_says_when_there_are_none() {
    let desk = Desk::new();
    let install =
        |program| outcome(desk.command(program).env_remove("XDG_BIN_HOME").arg("install"));
    for _ in 0..2 {
        assert_eq!(install(consort_hosts::bundled("consort")).status, 0);
    }
    let vst3 = format!("Consort.vst3/Contents/{}-linux/Consort.so", std::env::consts::ARCH);
    for (folder, name) in [(".clap", "Consort.clap"), (".vst3", &vst3), (".local/bin", "consort")] {
        let [found, expected] =
            [desk.path(folder).join(name), consort_hosts::bundled(name)].map(std::fs::read);
        assert!(found.unwrap() == expected.unwrap(), "{name}");
    }
    let alone = install(desk.path(".local/bin/consort"));
    assert!(alone.status == 1 && alone.stderr.contains("beside the plugins"), "{}", alone.stderr);
}
