//! SFZ text as people and their editors write it.

use consort_rack::core::Readiness;
use consort_rack::core::dsp::Random;

use super::{Folder, loaded, playing, problems, sound_of};
use crate::support::{RATE, on, play_on, rack};

#[test]
fn however_it_is_written_it_plays_the_same() {
    let folder = Folder::new();
    folder.write("Sämples/C# & co/Note 60.wav", std::fs::read(folder.path("a.wav")).unwrap());
    folder.write("parts/Tail 2.txt", "tune=$T\r\n#include \"parts/last.sfzh\"");
    folder.write("parts/last.sfzh", "volume=-6 // no newline");
    let render = |text: &[u8]| {
        let patch = playing(&folder.write("case.sfz", text), "");
        assert_eq!(problems(&patch), [""; 0], "{}", text.escape_ascii());
        play_on(&mut rack(&patch, RATE), &[on(0, 61)], 2000)
    };
    let clean = "<region>\nsample=a.wav\nkey=61\ntune=20\nvolume=-6\n";
    let utf16: Vec<u8> =
        format!("\u{FEFF}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let expected = render(clean.as_bytes());
    assert!(expected[0].iter().any(|sample| *sample != 0.0) && render(&utf16) == expected);
    assert!(render(&[b"// \xA9 Ren\xE9\n", clean.as_bytes()].concat()) == expected);
    for text in [
        &format!("\u{FEFF}{}", clean.replace('\n', "\r\n")),
        &clean.replace('\n', "\r"),
        "<REGION>Sample=A.WAV KEY = Db4\tTune=+20 gain=-6dB",
        "/* a\n<region> */ <group> key=c#4 /* b */ tune=20 <region>sample=a.wav volume=-6<control>",
        "<control> default_path=sa\u{308}mples\\c# & co\\ <region> sample=note 60.wav key=61 tune=20 volume=-6",
        "<global> volume=3 <master> volume=-6 tune=5 <group> tune=20 <region> sample=a.wav key=61 <master>",
        "#define $K 12\n#define $KEY 6 <region> #define $K 1 key=$KEY$K #define $T 20 sample=./a.wav\n#define $N 2\n#include \"PARTS\\tail $N.txt\"",
        "#define $CC 20\n#define $ALL key=49 volume=-6\n<control> octave_offset=1 set_cc$CC=127 <region> $ALL\ntune_oncc$CC=20 sample=a.wav",
    ] {
        assert!(render(text.as_bytes()) == expected, "{text}");
    }
}

#[test]
fn an_opcode_that_runs_into_the_last_ones_number_is_listed() {
    let folder = Folder::new();
    for (value, lost) in [("-6,pan=50", "`,pan=50`"), ("-6 pan 50", "`pan 50`"), ("1 200", "`200`")]
    {
        let patch =
            playing(&folder.write("case.sfz", format!("<region> sample=a.wav volume={value}")), "");
        assert!(
            problems(&patch).concat().contains(&format!("{lost} is ignored")),
            "{:?}",
            problems(&patch)
        );
    }
}

#[test]
fn what_is_wrong_is_listed_with_its_file_and_line_and_the_rest_plays() {
    let folder = Folder::new();
    folder.write("more.txt", "\n<region> sample=gone.wav\ncolour=red");
    folder.write("bad.wav", "RIFF....WAVE");
    let text = "<region> sample=a.wav volume=-1,5\n#include \"more.txt\"\n#include \"no.txt\"\n<region> sample=bad.wav colour=blue\n<effect> type=x\n<region> sample=\\\\host\\share\\a.wav";
    let patch = playing(&folder.write("case.sfz", text), "");
    let found: Vec<_> = problems(&patch)
        .iter()
        .map(|problem| problem.replace(folder.path("").to_str().unwrap(), ""))
        .collect();
    assert_eq!(
        found,
        [
            "case.sfz:3: can't include `no.txt`: it is missing",
            "more.txt:2: can't use sample `gone.wav`: it is missing",
            "case.sfz:6: can't use sample `\\\\host\\share\\a.wav`: it lies on a network share, which is opened only once you have chosen a file there",
            "case.sfz:4: can't use sample `bad.wav`: it is damaged: it has no `fmt` chunk",
            "case.sfz:1: `volume=-1,5` is ignored: it takes a number, such as 1.5",
            "more.txt:3: unknown opcode `colour` is ignored (2 times)",
            "case.sfz:5: `<effect>` and its opcodes are ignored",
        ]
    );
    assert_eq!(loaded(&patch), Readiness::Incomplete(4));
    assert!(play_on(&mut rack(&patch, RATE), &[on(0, 60)], 100)[0][50] != 0.0);
}

#[test]
fn text_past_a_limit_is_refused_by_name() {
    let folder = Folder::new();
    for level in 0..20 {
        folder.write(
            &format!("{level}.txt"),
            format!("#include \"{}.txt\"\n", level + 1).repeat(9) + &"/".repeat(1 << 16),
        );
    }
    for (text, limit) in [
        ("#include \"case.sfz\"".to_owned(), "32 includes or macros within each other"),
        ("#include \"0.txt\"".to_owned(), "64 MiB of text"),
        (
            format!("#define $A 12345678\n{}", "#define $A $A$A\n".repeat(40)),
            "case.sfz:11: it passes the limit of 4096 bytes",
        ),
        ("<region>".repeat(250_002), "250000 regions"),
        (
            format!("<group> {}{}", "tune=1 ".repeat(5000), "<region>".repeat(5000)),
            "opcodes in all its regions",
        ),
        ("<\0r\0".to_owned(), "it isn't text"),
    ] {
        let outcome = loaded(&playing(&folder.write("case.sfz", text), ""));
        assert!(matches!(&outcome, Readiness::Failed(why) if why.contains(limit)), "{outcome:?}");
    }
}

/// Opcodes with numbers at every extreme, among stray pieces of syntax.
#[test]
fn any_text_loads_or_is_refused_and_never_fails_the_layer() {
    const NAMES: &str = "tune pitch_keytrack volume amplitude pan width position delay offset end loop_start loop_end \
        loop_crossfade loop_count count cutoff resonance cutoff2 fil_gain eq1_freq eq1_bw eq1_gain ampeg_attack \
        ampeg_decay ampeg_sustain ampeg_release ampeg_decay_shape pitcheg_depth pitcheg_attack fileg_depth amplfo_depth \
        amplfo_freq lfo1_freq lfo1_pitch lfo1_phase lfo1_fade lfo1_cutoff lfo1_amplitude lfo1_freq_lfo1 eg1_time1 \
        eg1_level1 eg1_shape1 eg1_sustain eg1_ampeg eg1_pan var1 var1_volume amp_veltrack amp_velcurve_9 seq_length \
        polyphony note_polyphony off_by group off_time bend_up bend_step xfin_hivel pitch_keycenter rt_decay effect1";
    const ENDS: [&str; 9] =
        ["", "", "", "", "_oncc131", "_oncc135", "_random", "_smoothcc131", "_stepcc131"];
    const NUMBERS: [&str; 12] =
        ["0", "1", "-1", "3", "0.001", "100", "-100", "44099", "1e30", "-1e30", "1e-30", "nan"];
    const OTHERS: [&str; 18] = [
        "<region>",
        "<region> sample=two.wav",
        "<group>",
        "<curve> v001=1e30",
        "direction=reverse",
        "loop_type=alternate",
        "loop_type=backward",
        "loop_mode=loop_sustain",
        "trigger=release",
        "fil_type=hpf_6p",
        "fil_type=peq",
        "sample=*saw",
        "#define $",
        "#define $A $A",
        "$Aé",
        "#include",
        "<",
        "=",
    ];
    let (folder, names) = (Folder::new(), NAMES.split_whitespace().collect::<Vec<_>>());
    for seed in 0..std::env::var("CONSORT_FUZZ").map_or(300, |count| count.parse().unwrap()) {
        let (mut random, mut text) =
            (Random::new(seed), "<global> sample=a.wav <region>".to_owned());
        let mut pick = |list: &[&'static str]| list[random.below(list.len())];
        for _ in 0..2 + seed % 12 {
            for _ in 0..3 {
                text += &format!(" {}{}={}", pick(&names), pick(&ENDS), pick(&NUMBERS));
            }
            text += &format!(" {}\n", pick(&OTHERS));
        }
        let patch = playing(&folder.write("case.sfz", &text), pick(&["", "quality=best"]));
        if !matches!(loaded(&patch), Readiness::Failed(why) if !why.contains("panicked")) {
            sound_of(&patch);
            let mut rack = rack(&patch, RATE);
            play_on(
                &mut rack,
                &[on(3, 0), on(40, 127), on(50, 61), crate::support::off(700, 61)],
                1500,
            );
            assert_eq!(rack.layers().failure(0), None, "{text}");
        }
    }
}
