//! `consort run`, into a file.

use std::fs;

use consort_hosts::root;
use consort_measure::fixtures::{Wav, sine};
use consort_measure::{Spectrum, cents, db, onset, peak, rms};

use crate::support::*;

const SINE: &str =
    "--preset=Init Saw|--dry|--set=a.synth.osc1.wave=sine|--set=a.synth.env1.attack=0";

fn attempt(desk: &Desk, source: impl AsRef<[u8]>, flags: &str) -> Outcome {
    fs::write(desk.path("scène.lua"), source).unwrap();
    let flags = flags.split_terminator('|');
    desk.consort(
        &["run", "scène.lua", "-o", "out.wav", "--duration", "1s"]
            .into_iter()
            .chain(flags)
            .collect::<Vec<_>>(),
    )
}

/// Left and right, and what it has printed.
fn run(desk: &Desk, source: impl AsRef<[u8]>, flags: &str) -> (Vec<Vec<f32>>, String) {
    let done = attempt(desk, source, flags);
    assert_eq!((done.status, &*done.stderr), (0, ""));
    (read_wav(&fs::read(desk.path("out.wav")).unwrap()).1, done.stdout)
}

#[test]
fn a_stamped_note_is_the_renderers_note_on_its_frame() {
    let desk = Desk::new();
    let (heard, _) = run(&desk, "function init() consort.note_on('A4', 127, 12345) end", SINE);
    let rendered = desk.render(&SINE.split('|').chain(["--note", "A4,127,2"]).collect::<Vec<_>>());
    let rendered = &read_wav(&rendered).1[0];
    assert_eq!((heard[0].len(), onset(&heard[0])), (48_000, Some(12_345)));
    assert!(cents(Spectrum::new(&heard[0][24_000..], RATE).strongest_hz(), 440.0).abs() < 0.1);
    assert!(db(peak(&heard[0]) / peak(rendered)).abs() < 0.1);
}

#[test]
fn the_microphone_is_read_and_the_playback_buffer_written_counted_turned_down_and_cleared() {
    let (desk, voice) = (Desk::new(), sine(500.0, RATE, 48_000));
    fs::write(
        desk.path("in.wav"),
        Wav { is_float: true, ..Wav::mono(voice.clone(), RATE) }.bytes(),
    )
    .unwrap();
    let source = "
        local elapsed = 0
        function advance(seconds)
          local frame = consort.frame()
          assert(math.abs(elapsed * consort.sample_rate - frame) < 0.01)
          elapsed = elapsed + seconds
          if frame < 36000 then consort.write_playback(consort.read_microphone()) end
          if frame == 9600 then print(consort.playback_position()) end
          if frame == 24000 then consort.set_volume(0.25) end
          if frame == 35520 then consort.clear_playback(); print(consort.playback_position()) end
        end";
    let (heard, said) = run(&desk, source, "--input=in.wav");
    assert_eq!(said, "9120\t480\n0\t0\n");
    assert!(
        heard[0][480..23_000].iter().zip(&voice).all(|(heard, said)| (heard - said).abs() < 1e-14)
    );
    assert!((db(rms(&heard[1][30_000..34_800]) / rms(&voice)) + 12.04).abs() < 0.05);
    assert_eq!(peak(&heard[0][36_000..]), 0.0);
}

#[test]
fn parameters_presets_tracks_and_places_are_reached() {
    let desk = Desk::new();
    fs::write(desk.path("tone.wav"), Wav::mono(sine(1000.0, RATE, 4800), RATE).bytes()).unwrap();
    let source = "
        consort.preset('Init Saw')
        consort.set('a.synth.cutoff', '2 kHz')
        consort.set('a.mute', true)
        print(consort.get('a.synth.cutoff'), consort.get('a.mute'), consort.get('a.processor'))
        local clip, track = consort.load_clip('tone.wav')
        function init()
          track = consort.play(clip, { endless = true, source = { position = { -2, 0, 0 } } })
        end
        function advance()
          if consort.frame() == 24000 then
            consort.place(track, { position = { 4, 0, 0 } })
            consort.stop(track, 0, 43200)
            print(consort.active_tracks(), (consort.state(track)), consort.seconds(clip))
          end
        end";
    let (heard, said) = run(&desk, source, "");
    assert_eq!(said, "2000.0\ttrue\tsynth\n1\tplaying\t0.1\n");
    let [early, late] = [4800..19_200, 33_600..43_200]
        .map(|part| [0, 1].map(|side| rms(&heard[side][part.clone()])));
    assert!(early[1] < 0.02 * early[0] && late[0] < 0.02 * late[1]);
    assert!((db(late[1] / early[0]) + 6.02).abs() < 0.1 && peak(&heard[1][44_000..]) == 0.0);
}

#[test]
fn a_run_is_the_same_each_time_and_however_its_file_was_saved() {
    let desk = Desk::new();
    let source = "-- Déjà vu
        local keys = {}
        for i = 1, 40 do keys['key ' .. i] = 30 + math.random(60) end
        math.randomseed()
        local order = {}
        for _, key in pairs(keys) do order[#order + 1] = key end
        table.sort(order, function(a, b) return a % 3 < b % 3 end)
        for i, key in ipairs(order) do consort.note_on(key, math.random(127), 1000 * i) end
        print([[\ntwo\nlines]])\n";
    let first = run(&desk, source, "");
    assert!(peak(&first.0[0]) > 0.01 && run(&desk, source, "--seed=2") != first);
    let windows = format!("\u{feff}{}", source.replace('\n', "\r\n"));
    for saved in
        [source, &windows, &format!("#!/usr/bin/env -S consort run\n{source}"), source.trim_end()]
    {
        assert!(run(&desk, saved, "") == first, "{saved:?}");
    }
}

#[test]
fn an_error_gives_file_and_line_and_leaves_the_last_file() {
    let desk = Desk::new();
    fs::write(desk.path("out.wav"), "an earlier take").unwrap();
    fs::write(desk.path("part.lua"), "\n\nerror('from a part')").unwrap();
    for (source, said) in [
        ("\nlocal = 3", "scène.lua:2: <name> expected"),
        (
            "function advance()\n if consort.frame() > 9000 then\n  return nil + 1 end end",
            "scène.lua:3: attempt to perform arithmetic",
        ),
        (
            "function init()\n consort.note_on(200) end",
            "scène.lua:2: a key is a whole number from 0 to 127",
        ),
        ("\n\nconsort.note_on({})", "scène.lua:3: bad argument #1"),
        ("consort.set('a.levl', 1)", "scène.lua:1: there is no parameter `a.levl`"),
        ("consort.load_clip('gone.wav')", "scène.lua:1: "),
        (
            "consort.play(consort.bake('Jump'), { volum = 1 })",
            "scène.lua:1: there is no field `volum`",
        ),
        ("\nconsort.set_volume(0 / 0)", "scène.lua:2: "),
        ("\nerror({})", "scène.lua:2: "),
        ("require 'part'", "part.lua:3: from a part"),
        ("local function f() return 1 + f() end f()", "scène.lua:1: stack overflow"),
        ("local s = ('x'):rep(1 << 31)", "limit of 1 GiB"),
        ("print(os.time())", "scène.lua:1: attempt to index a nil value (global 'os')"),
        ("for _ in pairs({ [{}] = 1, [{}] = 2 }) do end", "scène.lua:1: keys that are tables"),
        ("", "scène.lua is empty"),
        ("consort.set('a.level', -3,5)", "write 0.5, not 0,5"),
        ("print(“hello”)", "may be a curly quote"),
        ("for _ = 1, 1025 do consort.control(20, 1) end", "over 1,024 messages"),
        ("consort.load_clip('out.wav')", "out.wav is an input of this render"),
        ("consort.set('a.synth.osc1.table', 'out.wav')", "out.wav is an input of this render"),
        ("require 'gone'", "gone.lua: it is missing"),
        ("consort.note_on(60, 0.8)", "from 1 to 127, and not 0.8"),
        ("consort.play('voice.wav')", "expected a clip"),
        ("consort.set_listener({ position = { x = 1 } })", "three numbers"),
        ("advance = 3", "`advance` must be a function"),
    ] {
        let done = attempt(&desk, source, "");
        assert!(done.status == 1 && done.stderr.contains(said), "{source}\n{}", done.stderr);
    }
    assert!(attempt(&desk, b"\xFF\xFEx\0", "").stderr.contains("save it as UTF-8"));
    assert_eq!(fs::read(desk.path("out.wav")).unwrap(), b"an earlier take");
}

#[test]
fn the_manuals_scenes_run_and_sound() {
    let (desk, manual) = (Desk::new(), fs::read_to_string(root().join("docs/lua.md")).unwrap());
    fs::write(desk.path("in.wav"), Wav::mono(sine(500.0, RATE, 48_000), RATE).bytes()).unwrap();
    let scenes: Vec<_> =
        manual.split("```lua").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
    assert!(scenes.len() >= 3);
    scenes.into_iter().for_each(|scene| {
        assert!(peak(&run(&desk, scene, "--input=in.wav").0[0]) > 0.01, "{scene}")
    });
}

#[test]
fn a_file_that_a_script_sets_needs_all_its_samples_and_no_other_file_can_be_run() {
    let desk = Desk::new();
    fs::write(desk.path("gap.sfz"), "<region> sample=*sine key=60 <region> sample=gone.wav key=61")
        .unwrap();
    let source = "consort.set('a.sampler.file', 'gap.sfz') print(dofile, loadfile)";
    let refused = attempt(&desk, source, "");
    assert!(refused.status == 1 && refused.stderr.contains("gone.wav"), "{}", refused.stderr);
    let allowed = attempt(&desk, source, "--allow-missing");
    assert_eq!((allowed.status, &*allowed.stdout), (0, "nil\tnil\n"));
}

#[test]
fn files_are_found_as_windows_spells_them() {
    let desk = Desk::new();
    fs::create_dir(desk.path("Sons")).unwrap();
    fs::write(
        desk.path("Sons/E\u{301}te\u{301}.wav"),
        Wav::mono(sine(1000.0, RATE, 4800), RATE).bytes(),
    )
    .unwrap();
    assert_eq!(
        run(&desk, r"print(consort.seconds(consort.load_clip([[sons\été.WAV]])))", "").1,
        "0.1\n"
    );
}

#[test]
fn a_note_that_follows_a_change_of_instrument_is_played_on_the_new_one() {
    let source = "consort.note_on(72)
        function advance()
          if consort.frame() == 4800 then consort.preset('Init Saw') consort.note_on(57) end
        end";
    let (heard, _) = run(&Desk::new(), source, "");
    assert!(peak(&heard[0][5400..6000]) > 0.05);
    assert!(cents(Spectrum::new(&heard[0][24_000..], RATE).strongest_hz(), 220.0).abs() < 0.1);
}

#[test]
fn what_a_script_loads_sounds_as_it_does_from_the_flags() {
    let desk = Desk::new();
    fs::write(desk.path("tone.wav"), Wav::mono(sine(1000.0, RATE, 4800), RATE).bytes()).unwrap();
    for (call, flag, others) in [
        ("consort.load('tone.wav')", "--load=tone.wav", ""),
        ("consort.preset('Anthem')", "--preset=Anthem", "--dry|--seed=5"),
        ("consort.set('a.processor', 'pluck')", "--preset=empty.toml|--set=a.processor=pluck", ""),
        ("consort.set('a.processor', 'pluck')", "--set=a.processor=pluck", ""),
    ] {
        fs::write(desk.path("empty.toml"), "format = 1").unwrap();
        let called = run(&desk, format!("{call} consort.note_on(60)"), others);
        assert!(called == run(&desk, "consort.note_on(60)", &format!("{flag}|{others}")), "{call}");
    }
    let far = "consort.place_layer('a', { position = { 0, 0, -100 }, model = 'none' }) consort.note_on(60)";
    assert!(onset(&run(&desk, far, SINE).0[0]).unwrap() < 100);
}
