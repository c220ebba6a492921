//! Parameters, patches and presets.

use consort_measure::first_difference;
use consort_rack::core::dsp::Random;
use consort_rack::{Catalog, Loaded, Patch, PatchError, Presets, Remark};

use crate::support::{RATE, on, patch, play_on, rack};

fn parse(text: &str) -> Loaded {
    Patch::parse(Catalog::built_in(), text).unwrap()
}

#[test]
fn every_value_survives_the_trip_through_a_host_and_through_text() {
    let mut random = Random::new(1);
    for param in
        Catalog::built_in().params().iter().filter(|param| !param.key.starts_with(['b', 'c', 'd']))
    {
        let (min, max) = param.bounds();
        assert_eq!([0.0, 1.0].map(|end| param.value_at(end)), [min, max], "{}", param.key);
        assert!(param.help.ends_with('.'), "{} has no help", param.key);
        for _ in 0..3000 {
            let value = param.value_at(random.unit() * [1.0, random.unit()][random.below(2)]);
            assert_eq!(
                param.value_at(param.position(value)).to_bits(),
                value.to_bits(),
                "{}",
                param.key
            );
            assert_eq!(
                param.snap(param.parse(&param.format(value)).unwrap()),
                value,
                "{}",
                param.key
            );
        }
    }
}

#[test]
fn a_patch_that_changes_everything_reads_back_the_same() {
    let (mut random, mut patch) = (Random::new(2), patch(""));
    for (index, param) in Catalog::built_in().params().iter().enumerate() {
        patch.set_value(index, param.value_at(random.unit()).into());
    }
    patch.set_seed(u32::MAX);
    patch.name = "Zoë's \"pad\"\na.level = 24 \\".into();
    let Loaded { patch: read, remarks } = parse(&patch.to_string());
    assert_eq!((read.values(), read.seed(), &read.name), (patch.values(), u32::MAX, &patch.name));
    assert_eq!(remarks, []);
}

#[test]
fn a_patch_reads_the_same_however_it_is_typed() {
    let expected = patch("a.synth.cutoff=1200 a.synth.slope=12 master.mute=true a.key_low=48");
    for text in [
        "a.synth.cutoff = 1200\na.synth.slope = '12'\nmaster.mute = true\na.key_low = 48",
        "\u{FEFF}format = 1\r\n[a]\r\nkey_low = 'C3'\r\n[a.synth]\r\ncutoff = 1.2e3 # é\r\nslope = 12\r\n[master]\r\nmute = 'On'\r\n",
        "'a.synth.cutoff' = '1.2 kHz'\na = { key_low = 48.0, synth.slope = 12 }\nmaster.mute = 1",
    ] {
        let loaded = parse(text);
        assert_eq!((loaded.patch.values(), loaded.remarks), (expected.values(), vec![]), "{text}");
    }
}

#[test]
fn values_are_clamped_and_strangers_are_named_and_saved_back() {
    let text =
        "a.level = 99\na.cutoff = 5\na.pan = 'left'\n'a.level.x' = [1, {y = 2}]\n'a.synth' = 1";
    let Loaded { patch, remarks } = parse(text);
    assert_eq!([patch.get("a.level"), patch.get("a.pan")], [Some(24.0), Some(0.0)]);
    assert_eq!(remarks.len(), 5);
    assert_eq!(
        remarks[0],
        Remark::UnknownKey { key: "a.cutoff".into(), nearest: "a.synth.cutoff".into() }
    );

    let saved = patch.to_string();
    assert!(saved.contains("a.pan = \"left\"") && saved.contains("= [1, { y = 2 }]"), "{saved}");
    assert_eq!(parse(&saved).patch.to_string(), saved);
}

#[test]
fn what_a_newer_version_saved_is_kept_until_the_user_changes_it() {
    let mut patch =
        parse("format = 7\nb.processor = 'organ'\nb.organ.drawbar = 8\na.level = 30").patch;
    for kept in ["format = 7", "b.processor = \"organ\"", "b.organ.drawbar\" = 8", "a.level = 30"] {
        assert!(patch.to_string().contains(kept), "{patch}");
    }
    patch.set("b.processor", "synth").unwrap();
    assert!(patch.to_string().contains("b.processor = \"synth\""));
}

#[test]
fn a_text_that_is_no_patch_is_refused_with_its_cause() {
    let error = |text: &str| Patch::parse(Catalog::built_in(), text).unwrap_err();
    assert!(error("a.level = -6\na.pan = 0,5").to_string().contains("line 2"));
    assert_eq!(error("a.level = 1\n'a.level' = 2"), PatchError::Twice("a.level".into()));
    assert!(matches!(error("seed = -1"), PatchError::BadField { key: "seed", .. }));
    assert!(matches!(error(&format!("x = {}", "[".repeat(100_000))), PatchError::Syntax(_)));
    assert_eq!(error(&" ".repeat(Patch::MAX_BYTES + 1)), PatchError::TooLarge);
}

#[test]
fn slips_of_the_finger_find_the_key_that_was_meant() {
    for (typed, meant) in [
        ("a.levle", "a.level"),
        ("cutoff", "a.synth.cutoff"),
        ("B.Synth.Cutof", "b.synth.cutoff"),
        ("master.muted", "master.mute"),
        ("a.synth.attack", "a.synth.env1.attack"),
    ] {
        let remark = Patch::new(Catalog::built_in()).set(typed, "0");
        assert_eq!(remark, Err(Remark::UnknownKey { key: typed.into(), nearest: meant.into() }));
    }
}

#[test]
fn of_two_knobs_with_one_name_the_running_instruments_is_meant_unless_another_is_named() {
    for (running, typed, meant) in [
        ("sfx", "a.cutoff", "a.sfx.cutoff"),
        ("sampler", "a.cutoff", "a.sampler.cutoff"),
        ("synth", "a.sfx.cutof", "a.sfx.cutoff"),
    ] {
        let remark = patch(&format!("a.processor={running}")).set(typed, "0");
        assert_eq!(remark, Err(Remark::UnknownKey { key: typed.into(), nearest: meant.into() }));
    }
}

#[test]
fn factory_presets_are_clean_and_a_users_own_come_first() {
    let factory = Presets::factory(Catalog::built_in());
    for name in factory.names() {
        let Loaded { patch, remarks } = factory.load(name).unwrap();
        assert!(
            remarks.is_empty() && !patch.category.is_empty() && !patch.description.is_empty(),
            "{name}"
        );
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("Init Saw.TOML"), "a.level = -3").unwrap();
    assert_eq!(
        factory.with_folder(folder.path()).load("init saw").unwrap().patch.get("a.level"),
        Some(-3.0)
    );
}

#[test]
fn the_seed_chooses_the_randomness() {
    let render = |seed| {
        let mut patch = patch("a.synth.osc1.unison=7");
        patch.set_seed(seed);
        play_on(&mut rack(&patch, RATE), &[on(0, 60)], 1000).concat()
    };
    assert_eq!([1, 2].map(|seed| first_difference(&render(1), &render(seed))), [None, Some(0)]);
}
