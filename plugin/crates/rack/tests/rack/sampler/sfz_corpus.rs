//! The SFZ test suite of René Ceballos and Plogue, against what its files' comments say.

use std::path::PathBuf;

use consort_measure::{peak, rms};
use consort_rack::core::Readiness;

use super::script::check_all;
use super::{loaded, playing, problems};
use crate::support::corpus;
use crate::support::{RATE, off, on, play_on, rack};

fn files() -> Option<Vec<PathBuf>> {
    let mut paths = vec![corpus("sfz-tests")?];
    for _ in 0..3 {
        paths = paths
            .iter()
            .filter_map(|path| path.read_dir().ok())
            .flatten()
            .map(|entry| entry.unwrap().path())
            .collect();
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "sfz"));
    Some(paths)
}

#[test]
fn every_file_loads_and_plays_within_bounds() {
    let Some(files) = files() else { return };
    let mut understood = 0;
    for path in &files {
        let patch = playing(path, "");
        assert!(!matches!(loaded(&patch), Readiness::Failed(_)), "{}", path.display());
        understood += usize::from(problems(&patch).is_empty());
        let mut rack = rack(&patch, RATE);
        assert!(peak(&play_on(&mut rack, &[on(0, 60), off(4000, 60)], 6000).concat()) <= 32.0);
        assert_eq!(rack.layers().failure(0), None, "{}", path.display());
    }
    assert!(files.len() == 529 && understood >= 427, "{understood} of {}", files.len());
}

/// Each case names a file by the end of its folder's name and the start of its own.
#[test]
fn files_behave_as_their_comments_say() {
    let Some(files) = files() else { return };
    let patch = |name: &str| {
        let found: Vec<_> =
            files.iter().filter(|path| path.to_str().unwrap().contains(name)).collect();
        assert_eq!(found.len(), 1, "{name}");
        playing(found[0], "")
    };
    let plain =
        rms(&play_on(&mut rack(&patch("syntax/00 "), RATE), &[on(0, 60)], RATE / 2)[0][RATE / 4..]);
    check_all(
        "syntax/01 - => +59 +64 @0.1 silent +60 @0.3 hz=440 -60 +63 @0.5 hz=523.3
        syntax/01a => +60 @0.1 silent +48 @0.3 hz=440
        syntax/01b => +60 @0.2 hz=440 -60 +48 @0.4 hz=440
        syntax/02 => +60 @0.2 hz=440 -60 +59 @0.4 hz=103.8~20
        syntax/03 => +60 @0.3 band440=0 band880=0
        syntax/05 => +60 @0.2 hz=440 voices=1 bend=8191 @0.4 hz=880
        syntax/06 => +51 @0.2 hz=440
        syntax/09 => +60 @0.2 hz=440
        syntax/20 => +60 @0.1 silent
        syntax/21 => +60 @0.2 hz=440
        offset/00 => +60 @0.15 hz=440 @0.4 hz=493.9 @0.65 hz=554.4 @0.9 hz=659.3
        offset/01 => c1=127 +60 @0.9 silent @1.1 sounds
        offset/02 => +60 @0.1 sounds -60 +60/32 @0.5 silent @0.7 sounds
        offset/06 => +60 @0.02 sounds @0.1 silent
        controls/00 => +47 +61 @0.1 silent +48 +72 @0.2 voices=2
        controls/01 => channel=10 +60 @0.1 silent channel=4 +60 @0.3 hz=440 -60 channel=5 +72 @0.5 hz=220
        controls/02 => +60 @0.1 silent c73=64 +61 @0.2 voices=1 c1=31 +62 @0.3 voices=1
        controls/03 => +60 @0.1 silent bend=100 +72 @0.3 hz=880 -72 bend=-100 +72 @0.5 hz=220
        controls/04 => +60 @0.2 hz=440 -60 +72 @0.4 hz=880 -72 +60 @0.6 hz=493.9 -60 +60 @0.8 hz=554.4
        controls/05 => +60 @0.2 hz=220 +72 @0.4 hz=880 voices=1
        controls/06 => +60 +61 +62 @0.05 voices=3
        controls/07 => +60 @0.1 silent +48 +72 @0.3 hz=880 -48 -72 +72 @0.5 silent
        controls/08 => +60 @0.01 voices=5 @0.1 -60 +48 +49 @0.2 +60 @0.213 voices=3
        controls/09 => +60 @0.1 silent +49 -49 +72 @0.3 hz=220
        controls/10 => +72 @0.2 hz=220 -72 +48 -48 +72 @0.4 hz=880
        controls/11 => +60 @0.1 silent +62 @0.15 sounds
        controls/12 => bpm=90 +60 @0.15 sounds -60 bpm=130 @0.3 +60 @0.45 silent
        controls/15 => +59 @0.1 voices=2 -59 +60/63 @0.2 voices=1 +61/64 @0.3 voices=3
        controls/16 => +60 @0.1 silent c64=127 @0.15 sounds
        controls/18 => +60 @0.1 silent
        triggers/00 => +60 @0.5 -60 @0.7 hz=110~20
        triggers/01 => +60 @0.1 -60 @0.2 sounds @1 +60 @1.6 -60 @1.7 silent
        triggers/02 => +60 @0.6 -60 @0.7 hz=110~30
        triggers/03 => c64=127 +60 @0.1 -60 @1 c64=0 @1.1 silent
        triggers/04 => c64=127 +60 @0.1 -60 @1 c64=0 @1.1 hz=110~30
        triggers/05 => c64=127 +72 @0.1 -72 @2.5 c64=0 @2.6 silent
        triggers/06 => c64=127 +72 @0.1 -72 @2.5 c64=0 @2.6 sounds
        triggers/07 => +62 @0.1 silent -62 @0.105 sounds
        triggers/08 => +60 @0.2 -60 @0.3 hz=440 @2 +60 +5 @2.2 -60 @2.3 silent
        groups/01 => +40 +41 +42 +43 +44 +45 +46 +47 @0.1 voices=7 +60 @0.2 +72 @0.3 voices=8
        groups/02 => c64=127 +60/50 @0.1 +60/60 @0.2 +60/70 @0.3 +60/80 @0.4 voices=3 +60/10 @0.5 voices=4
        groups/03 => c64=127 +60/50 @0.1 +60/60 @0.2 +60/70 @0.3 +60/10 @0.4 voices=3
        groups/04 => +72 @0.1 +48 @0.2 voices=1 +60 @0.4 voices=1 hz=440
        groups/05 => +72 @0.1 +48 @0.2 voices=1 +60 @0.3 voices=2
        groups/06 => +60 @0.1 voices=2 +48 @0.3 voices=2 band659<-60
        groups/07 => +60 @0.1 +48 @0.15 voices=1
        groups/08 => +60 @0.1 +48 @0.5 voices=2
        groups/09 => c64=127 +60 @0.1 -60 @0.3 sounds
        groups/10 => c64=127 +60 @0.1 -60 @0.3 silent
        groups/11 => c64=127 +60 @0.1 -60 @0.3 hz=880 voices=1
        groups/12 => +57 c66=127 +69 @0.1 -57 -69 @0.3 hz=440 voices=1
        groups/13 => +57 c66=127 @0.1 -57 @0.3 silent
        groups/14 => +57 c66=127 c64=127 @0.1 -57 @0.3 silent
        bend/00 => +57 @0.2 hz=440
        bend/01 - => +67 @0.2 hz=466.2
        bend/02 => +75 @0.2 hz=220
        bend/03 => +60 @0.2 hz=880
        bend/04 => +60 @0.2 hz=220
        bend/05 => c73=64 +60 @0.3 band440=6 c73=127 @0.6 band880=0
        bend/06 => +60 @0.3 band220=0 c73=70 @0.6 band880=0
        bend/08 => c73=63 +60 @0.3 band220=0 c73=65 @0.6 band880=0
        bend/09 => c20=100 +60 @0.3 band698=0
        bend/10 => +60 press=127 @0.5 hz=880
        bend/15 => +60 @0.3 db=6
        bend/20 => +60 bend=8191 @0.2 hz=1760 bend=-8192 @0.4 hz=220
        bend/21 => +60 bend=8191 @0.3 band880=-6 band220=-6
        bend/23 => +60 bend=1500 @0.2 hz=880
        bend/24 => +60 bend=500 @0.2 hz=466.2
        bend/25 => +60 bend=1000 @0.2 hz=466.2 bend=-1500 @0.4 hz=220
        filters/01 => +48 @0.5 voices=2
        filters/02 => +72 @0.5 hz=800~80
        filters/03 => +48 @0.5 hz=800~80
        filters/05 => +60 @0.5 hz=1600~80
        filters/10 => +60 @0.5 hz=500~100
        filters/11 => c1=127 press=127 +60 @0.5 hz=2000~80
        amplifier/00 => +60 @0.2 db=-24 -60 c73=100 +60 @0.5 db=0
        amplifier/01 => +60 @0.2 db=-24 c73=127 @0.4 db=0
        amplifier/03 => +59/10 @0.2 db=0 -59 +60/64 @0.5 db=-5.9
        amplifier/04 => +60 @0.2 silent
        amplifier/05 => +66 @0.2 db=-4
        amplifier/06 => +66 @0.2 db=-16
        amplifier/07 => +60/20 @0.2 db=-6
        amplifier/10 => +60 @0.2 silent
        amplifier/11 => +59 @0.2 right<-90 -59 +61 @0.4 left<-90
        amplifier/12 => +72 @0.2 left<-60
        amplifier/13 => +36 @0.2 right<-60
        amplifier/14 => c73=127 +60 @0.2 left<-90
        amplifier/15 => +60 @0.2 right<-90 c73=127 @0.4 left<-90
        amplifier/18 => +60 @0.2 left<-90
        amplifier/19 => +60 @0.2 right<-90
        amplifier/20 => +64 @0.2 left<-90 -64 +65 @0.4 right<-90
        (main)/00 => +60 @0.9 silent @1.2 db=0
        (main)/01 => +60 @0.75 db=-6~4 @3 db=0
        (main)/02 => +60 @0.9 db=0 @1.1 silent
        (main)/07 => c25=127 c22=127 +60 @5 db=-6
        (main)/08 => +60 @0.2 sounds -60 +60/1 @1 silent
        (main)/09 => +60 @0.2 db=0
        (main)/10 => +60 @1.9 db=0 @2.1 silent
        (main)/12 => +60 @0.2 -60 @1 sounds
        crossfade/00 => +60 @0.2 silent c1=127 @0.4 db=0
        crossfade/01 => +60 @0.2 db=0 c1=127 @0.4 silent
        crossfade/02 => +60 @0.2 db=0 c1=64 @0.4 db=0
        crossfade/03 => c1=64 +60 @0.2 db=3
        crossfade/05 => +48 +84 @0.2 silent +66 @0.4 db=0
        crossfade/06 => +66 @0.2 db=0
        crossfade/07 => +66 @0.2 db=3
        crossfade/10 => c1=32 +60 @0.3 band440=-6 band220<-70
        crossfade/13 => +60 @0.3 band220<-50 band440=0 c1=127 @0.6 band220=0 band440<-60
        loops/00 => +60 @3 sounds
        loops/01 => +60 @5 sounds
        loops/03 => +60 @5 hz=440
        loops/04 => +60 @3 voices=1
        loops/05 => +60 @4.2 voices=1 @4.35 voices=0
        loops/07 => +60 @5 sounds
        loops/08 => +60 @5 sounds
        loops/13 => +60 @0.05 db<-30 @0.74 sounds
        loops/14 => +60 @0.28 sounds @0.34 silent
        loops/15 => +60 @3.15 voices=1 @3.3 voices=0
        loops/17 => +60 @5 hz=440
        loops/18 => +60 @0.2 -60 @0.94 sounds
        LFO/04 - lfo => +60 @0.3 hz=493.9 @0.87 hz=392 @3.3 hz=440
        LFO/07 - lfo => +60 @0.5 hz=440 @3.3 hz=493.9
        LFO/51 => +60 @0.25 db=-6~1
        LFO/53 => +60 @0.25 left<-10
        LFO/58 => +60 @1 voices=2
        EG/10 - eg => +60 @0.3 hz=440 @2 hz=1760 @4 hz=880
        Amp LFO/01 => +60 @0.25 db=-4 @0.75 db=-16
        Amp LFO/06 => +60 @0.4 db=-10
        Unsorted/channel => channel=5 +60 @0.1 silent
        Unsorted/count => +60 -60 @3.15 voices=1 @3.3 voices=0
        Unsorted/one shot => +60 -60 @1 sounds",
        plain,
        patch,
    );
}
