//! Knobs and modules in patches.

use consort_measure::scripts::{constant, crowded, with_knobs};
use consort_rack::core::Readiness;
use consort_rack::{Loaded, Presets};

use crate::*;

fn cutoff() -> Vec<u8> {
    with_knobs(&[("Filter Cutoff", "Hz", "20 20000 441.123 1")], 0, 1.0 / 1024.0)
}

fn parse(text: &str) -> Loaded {
    Patch::parse(consort_script::catalog(), text).unwrap()
}

#[test]
fn a_knob_is_set_and_saved_by_its_own_key_in_its_own_unit() {
    let mut bench = Bench::new(&cutoff());
    assert_eq!(1024.0 * last_sample(&mut bench.rack()), 441.123);
    assert!(!bench.patch.to_string().contains("cutoff"));

    assert_eq!(bench.patch.set("a.script.filter_cutoff", "1.2 kHz"), Ok(None));
    let text = bench.patch.to_string();
    assert!(text.contains("a.script.filter_cutoff = 1200\n") && !text.contains("knob1"), "{text}");
    std::fs::remove_file(bench.path("test.wasm")).unwrap();
    let Loaded { patch, remarks } = parse(&text);
    assert!(remarks.is_empty() && patch == bench.patch);
    bench.patch = patch;
    assert_eq!(1024.0 * last_sample(&mut bench.rack()), 1200.0);
    assert!(!bench.file().is_followed());

    assert!(
        matches!(bench.patch.set("a.script.filter_cutoff", "1"), Ok(Some(Remark::Clamped { used, .. })) if used == "20 Hz")
    );
    assert!(
        matches!(bench.patch.set("a.script.cutof", "1"), Err(Remark::UnknownKey { nearest, .. }) if nearest == "a.script.filter_cutoff")
    );
    bench.patch.set("a.script.knob1", "1").unwrap();
    assert_eq!(bench.patch.get("a.script.filter_cutoff"), Some(20_000.0));
}

#[test]
fn choices_switches_and_whole_numbers_are_saved_as_such() {
    let mut patch = Bench::new(&crowded()).patch;
    for (key, value) in [("wave_4", "Square"), ("hold_1", "off"), ("step_2", "7"), ("step_3", "-1")]
    {
        assert_eq!(patch.set(&format!("a.script.{key}"), value), Ok(None));
    }
    let text = patch.to_string();
    assert!(
        text.contains("hold_1 = false\na.script.step_2 = 7\na.script.wave_4 = \"square\"\n"),
        "{text}"
    );
    assert!(parse(&text).patch == patch);
}

#[test]
fn any_names_get_keys_of_their_own() {
    let names = ["Module", "knob1", "Größe \"x\" = 1", "音", "Tone", "tone", ""];
    let mut bench = Bench::new(&with_knobs(&names.map(|name| (name, "grains", "0 1 0 0")), 0, 1.0));
    let slots = bench.patch.slots_of(bench.patch.attachments_of(0).start);
    slots.iter().for_each(|&slot| bench.patch.set_value(slot, 0.5));
    let keys: Vec<_> = slots[..8]
        .iter()
        .map(|&slot| &bench.patch.params()[slot].key["a.script.".len()..])
        .collect();
    assert_eq!(
        keys,
        ["module_2", "knob1_2", "gr_e_x_1", "knob_4", "tone", "tone_2", "knob_7", "knob8"]
    );
    assert_eq!(bench.patch.params()[slots[4]].label, "Tone (grains)");
    assert!(parse(&bench.patch.to_string()).patch == bench.patch);
}

#[test]
fn a_preset_that_only_names_its_module_embeds_it_and_keeps_that_copy() {
    let mut bench = Bench::empty();
    std::fs::write(bench.path("tone.wasm"), cutoff()).unwrap();
    let typed =
        "a.processor = 'script'\na.script.module = 'tone.wasm'\na.script.filter_cutoff = '512 Hz'";
    std::fs::write(bench.path("Tone.toml"), typed).unwrap();
    let presets = Presets::factory(consort_script::catalog());
    let Loaded { patch, remarks } = presets.load_file(&bench.path("Tone.toml")).unwrap();
    assert_eq!(remarks, []);

    let saved = patch.text_for(bench.folder.path());
    assert!(saved.contains("a.script.module = \"./tone.wasm | copy AGFzbQ"), "{saved}");
    std::fs::write(bench.path("Tone.toml"), saved).unwrap();
    std::fs::write(bench.path("tone.wasm"), constant(0.1)).unwrap();
    bench.patch = presets.load_file(&bench.path("Tone.toml")).unwrap().patch;
    assert_eq!(last_sample(&mut bench.rack()), 0.5);
}

#[test]
fn a_module_that_wont_start_loses_nothing_of_its_patch() {
    let text = "format = 1\n\na.processor = \"script\"\na.script.module = \"/x/new.wasm | copy AGFzbQEAAAA=\"\n\"a.script.size\" = 7\n";
    let patch = parse(text).patch;
    assert_eq!(
        patch.readiness(0),
        Readiness::Failed("can't run new.wasm: it doesn't export `memory`".into())
    );
    assert_eq!(patch.to_string(), text);

    let mut bench = Bench { patch, ..Bench::empty() };
    bench.load(&with_knobs(&[("Size", "", "0 8 1 3")], 0, 0.125)).unwrap();
    assert_eq!(last_sample(&mut bench.rack()), 0.875);
    assert_eq!(bench.patch.to_string().matches("a.script.size").count(), 1);
}
