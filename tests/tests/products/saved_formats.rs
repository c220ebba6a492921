//! The presets and DAW states in tests/saved, which every later Consort has to open whole. Once
//! released, none of them ever changes.

use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use consort_hosts::{ClapHost, bundled, root, state_of};
use consort_measure::scripts::with_knobs;
use consort_measure::{db, first_difference, rms};
use consort_rack::core::dsp::Random;
use consort_rack::core::{Inline, Pace};
use consort_rack::{FORMAT, Options, Patch, Rack, demo_song};
use serde_json::Value;

use crate::support::*;

/// Each preset begins with this, and the level of the demo phrase on it.
const LEVEL: &str = "# dBFS: ";

fn folder() -> PathBuf {
    root().join("tests/saved")
}

fn phrase(performer: &mut dyn consort_rack::Performer) -> Vec<f32> {
    bounce(&demo_song(), 512, Some(100_000)).collect(performer).unwrap().concat()
}

fn on_the_rack(patch: &Patch) -> Vec<f32> {
    phrase(&mut Rack::new(patch, Options::new(RATE as f32, Pace::Offline), Inline::default()))
}

fn level_db(patch: &Patch) -> f64 {
    db(rms(&on_the_rack(patch))).max(-200.0)
}

fn plugin_with(state: &[u8]) -> ClapHost {
    let mut host = ClapHost::bundled().unwrap();
    host.load(state).unwrap();
    host.start(RATE, 512).unwrap();
    host
}

/// A patch in which every control of the processor, its layer and the effects has been moved.
fn with_all_moved(kind: &str) -> Patch {
    let catalog = consort_script::catalog();
    let (mut patch, mut random) = (Patch::new(catalog.clone()), Random::new(1));
    let module = BASE64_STANDARD.encode(with_knobs(&[("Height", "Hz", "20 2000 800 1")], 0, 1e-4));
    let files = [
        ("a.synth.osc1.table", "4:AAD/fwAAAYA="),
        ("a.sampler.file", "/usr/share/sounds/sf2/TimGM6mb.sf2"),
        ("a.script.module", &format!("height.wasm | copy {module}")),
    ];
    for (key, text) in files.iter().filter(|(key, _)| key.contains(kind)) {
        patch.set(key, text).unwrap();
    }
    for (index, param) in catalog.params().iter().enumerate() {
        let is_elsewhere =
            |other: &str| other != kind && param.key.starts_with(&format!("a.{other}."));
        let silences = [".mute", ".solo", "_low", "_high", ".channel"]
            .iter()
            .any(|end| param.key.ends_with(end));
        if !(param.key[1..].starts_with('.') && !param.key.starts_with("a.") || silences)
            && !catalog.kinds().iter().any(|other| is_elsewhere(other.key))
        {
            let (usual, share) = (param.position(param.default), 0.02 + 0.1 * random.unit());
            let value = match param.is_continuous() {
                true => param.value_at(usual + share.copysign(0.5 - usual)),
                false => param.default + 1_f32.copysign(0.5 - usual),
            };
            patch.set_value(index, value.into());
        }
    }
    for (key, text) in
        [("a.processor", kind), ("master.scale", "halves\n2\n200.0\n400.0"), ("midi.cc20", "a.pan")]
    {
        patch.set(key, text).unwrap();
    }
    if kind == "sampler" {
        patch.set("a.sampler.cutoff", "200").unwrap();
    }
    // Much further apart, they would be all but silent.
    for (axis, metres) in ["x", "y", "z"].into_iter().zip(["0.5", "0.2", "-1"]) {
        patch.set(&format!("a.space.{axis}"), metres).unwrap();
        patch.set(&format!("master.listener.{axis}"), "0.1").unwrap();
    }
    (patch.name, patch.category, patch.description) =
        (kind.into(), "Tests".into(), "Tout a été déplacé.".into());
    patch.macro_names = vec!["One".into(), "Two".into()];
    patch.set_seed(7);
    patch
}

#[test]
fn every_processor_has_a_preset_and_a_state_in_todays_format() {
    let (catalog, folder) = (consort_script::catalog(), folder().join(format!("format-{FORMAT}")));
    let kinds = catalog.kinds().iter().map(|kind| folder.join(kind.key).with_extension("toml"));
    let missing: Vec<_> = kinds.filter(|path| !path.exists()).collect();
    for path in &missing {
        let patch = with_all_moved(path.file_stem().unwrap().to_str().unwrap());
        let state = plugin_with(&state_of(&patch.to_string())).save().unwrap();
        fs::create_dir_all(&folder).unwrap();
        fs::write(path.with_extension("state"), state).unwrap();
        fs::write(path, format!("{LEVEL}{:.1}\n{patch}", level_db(&patch))).unwrap();
    }
    assert!(missing.is_empty(), "these were missing, and have been written: {missing:?}");
}

/// Holds a later state to all that an earlier one has: the patch's lines, and the host's positions.
fn assert_holds_all(later: &[u8], earlier: &[u8], path: &Path) {
    let [later, earlier] = [later, earlier].map(|state| {
        let json = &state[state.windows(2).position(|start| start == b"{\"").unwrap()..];
        serde_json::Deserializer::from_slice(json).into_iter::<Value>().next().unwrap().unwrap()
    });
    let [now, then] = [&later, &earlier].map(|state| state["fields"]["patch"].as_str().unwrap());
    assert_eq!(
        then.lines().skip(1).find(|line| !now.lines().any(|own| own == *line)),
        None,
        "{path:?}"
    );
    for (key, position) in earlier["params"].as_object().unwrap() {
        assert_eq!(&later["params"][key], position, "{key} in {path:?}");
    }
}

#[test]
fn each_opens_whole_as_a_preset_and_in_both_plugins_and_sounds_as_it_did() {
    let files =
        folder().read_dir().unwrap().flat_map(|format| format.unwrap().path().read_dir().unwrap());
    for path in
        files.map(|file| file.unwrap().path()).filter(|path| path.extension().unwrap() == "toml")
    {
        let (text, state) =
            (fs::read_to_string(&path).unwrap(), fs::read(path.with_extension("state")).unwrap());
        let loaded = Patch::parse(consort_script::catalog(), &text).unwrap();
        assert!(loaded.remarks.is_empty(), "{path:?}: {:?}", loaded.remarks);
        let written = loaded.patch.to_string();
        assert_eq!(
            text.lines().skip(2).find(|line| !written.lines().any(|own| own == *line)),
            None,
            "{path:?}"
        );
        let then_db: f64 =
            text.lines().next().unwrap().strip_prefix(LEVEL).unwrap().parse().unwrap();
        assert!((level_db(&loaded.patch) - then_db).abs() < 0.5, "{path:?}");

        let mut clap = plugin_with(&state);
        assert_holds_all(&clap.save().unwrap(), &state, &path);
        assert_eq!(
            first_difference(&phrase(&mut clap), &on_the_rack(&loaded.patch)),
            None,
            "{path:?}"
        );

        // A VST3's state is the same, without the length before it.
        let mut vst3 =
            vst3_host::Vst3Host::new().unwrap().load_plugin(bundled("Consort.vst3")).unwrap();
        vst3.load_state(&state[8..]).unwrap();
        assert_holds_all(&vst3.save_state().unwrap(), &state, &path);
    }
}
