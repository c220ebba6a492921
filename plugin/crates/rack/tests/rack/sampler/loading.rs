//! Files that are shared, moved, missing or slow.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use consort_instruments::sampler::SoundFile;
use consort_measure::fixtures::{Wav, sine};
use consort_measure::{db, peak, peak_above};
use consort_rack::core::{Inline, Pace, Readiness};
use consort_rack::formats::find::Move;
use consort_rack::{Catalog, Options, Patch, Presets, Rack};

use super::{Folder, file_index, file_of, loaded, playing, sound_of};
use crate::support::{RATE, on, patch, play_on, rack};

fn sounds(rack: &mut Rack) -> bool {
    peak(&play_on(rack, &[on(0, 60)], 2000)[0]) > 0.01
}

#[test]
fn instances_share_samples_until_the_file_changes_and_the_last_frees_them() {
    let folder = Folder::new();
    let patches = [folder.path("a.wav"), folder.write("a.sfz", "<region> sample=a.wav")]
        .map(|path| playing(&path, ""));
    let [one, other] = patches.each_ref().map(|patch| Arc::downgrade(&sound_of(patch).samples[0]));
    assert!(one.ptr_eq(&other));
    folder.write("a.wav", Wav::mono(sine(99.0, 8000, 900), 8000).bytes());
    assert_eq!(sound_of(&playing(&folder.path("a.wav"), "")).samples[0].info.frames, 900);

    // The patches live on, as an editor's undo steps do.
    let mut racks = patches.each_ref().map(|patch| rack(patch, RATE));
    assert!(racks.iter_mut().all(sounds));
    let [mut first, second] = racks;
    drop(second);
    let mut loader = first.loader();
    loader.load(&patch("a.processor=sampler"));
    play_on(&mut first, &[], 2000);
    assert!((0..5000).any(|_| {
        std::thread::sleep(Duration::from_millis(1));
        one.strong_count() == 0
    }));
    loader.load(&patches[0]);
    assert!(sounds(&mut first));
}

#[test]
fn a_preset_that_moves_with_its_samples_finds_them() {
    let folder = Folder::new();
    let path = folder.write("song/audio/a.wav", fs::read(folder.path("a.wav")).unwrap());
    let text = playing(&path, "").text_for(&folder.path("song/presets"));
    assert!(text.contains("a.sampler.file = \"../audio/a.wav | 88312 bytes\""), "{text}");
    folder.write("song/presets/Mine.toml", text);
    fs::rename(folder.path("song"), folder.path("moved")).unwrap();
    let preset = Presets::factory(Catalog::built_in())
        .load_file(&folder.path("moved/presets/Mine.toml"))
        .unwrap();
    assert!(sounds(&mut rack(&preset.patch, RATE)));
}

#[test]
fn a_missing_file_is_kept_and_one_relink_mends_every_instance() {
    let folder = Folder::new();
    let sound = fs::read(folder.path("a.wav")).unwrap();
    let paths =
        ["old/lib/keys/a.wav", "old/lib/drums/b.wav"].map(|name| folder.write(name, &sound));
    let sfz = folder.write("kit.sfz", "<region> sample=old/lib/drums/b.wav");
    let texts = [&paths[0], &paths[1], &sfz].map(|path| playing(path, "").to_string());
    fs::rename(folder.path("old"), folder.path("new")).unwrap();

    let patches =
        texts.each_ref().map(|text| Patch::parse(Catalog::built_in(), text).unwrap().patch);
    assert!(
        matches!(loaded(&patches[0]), Readiness::Failed(why) if why.ends_with("keys/a.wav: it is missing"))
    );
    assert_eq!(
        (loaded(&patches[2]), patches[0].to_string()),
        (Readiness::Incomplete(1), texts[0].clone())
    );
    let mut offline = rack(&patches[1], RATE);
    assert!(!sounds(&mut offline) && offline.layers().failure(0).is_some());
    let mut racks = patches.each_ref().map(|patch| {
        Rack::new(patch, Options::new(RATE as f32, Pace::live(4096, 1.0)), Inline::default())
    });
    assert!(!racks.iter_mut().any(sounds));

    SoundFile::relink_all(&Move::of(&paths[0], &folder.path("new/lib/keys/a.wav")));
    assert!(
        patches.iter().all(|patch| loaded(patch) == Readiness::Ready)
            && racks.iter_mut().all(sounds)
    );
}

#[test]
fn a_patch_opens_no_network_path_device_or_headerless_file_unasked() {
    let folder = Folder::new();
    let raw = folder.write("a.raw", &fs::read(folder.path("once.wav")).unwrap()[44..]);
    for (text, reason) in [
        ("\\\\host\\share\\a.wav", "network share"),
        ("/dev/zero", "not a regular file"),
        (raw.to_str().unwrap(), "state its type"),
    ] {
        let mut patch = patch("");
        patch.choose(file_index(&patch), text).unwrap();
        assert!(matches!(loaded(&patch), Readiness::Failed(why) if why.contains(reason)), "{text}");
    }
    let play =
        |path: &std::path::Path| play_on(&mut rack(&playing(path, ""), RATE), &[on(0, 64)], 3000);
    assert!(
        play(format!("{} | raw s16le,44100,1", raw.display()).as_ref())
            == play(&folder.path("once.wav"))
    );
}

#[test]
fn when_the_disk_fails_a_live_voice_fades_and_is_counted_and_a_bounce_says_why() {
    let folder = Folder::new();
    let path = folder.write(
        "long.wav",
        Wav { is_float: true, ..Wav::mono(sine(100.0, 48_000, 96_000), 48_000) }.bytes(),
    );
    let patch = playing(format!("{} | 0 MiB", path.display()).as_ref(), "");
    assert!(sound_of(&patch).samples[0].streams());
    fs::remove_file(&path).unwrap();

    let mut live =
        Rack::new(&patch, Options::new(RATE as f32, Pace::live(4096, 1.0)), Inline::default());
    let [left, _] = play_on(&mut live, &[on(0, 60)], RATE);
    assert!(peak(&left[4000..6000]) > 0.49 && peak(&left[9000..]) == 0.0);
    assert!(db(peak_above(&left[1000..], 4000.0, RATE as f64)) < -60.0);
    assert_eq!((file_of(&patch).starved_voices(), live.layers().failure(0)), (1, None));

    let mut bounce = rack(&patch, RATE);
    play_on(&mut bounce, &[on(0, 60)], RATE);
    assert!(bounce.layers().failure(0).unwrap().to_string().contains("can't stream"));
}
