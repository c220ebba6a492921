//! Learned MIDI controllers.

use consort_measure::first_difference;
use consort_rack::{Catalog, Patch, Remark};

use crate::support::*;

const LEARNED: &str = "midi.cc7=a.synth.noise midi.cc74=a.synth.cutoff";

#[test]
fn one_is_automation_from_the_next_quantum_at_any_block_size() {
    let cues = [on(0, 60), midi(1000, [0xB0, 7, 127]), midi(2048, [0xB3, 74, 0])];
    let automated =
        [on(0, 60), set(1024, "a.synth.noise", "100"), set(2080, "a.synth.cutoff", "20")];
    let expected = left("", &automated, 4000);
    for block in [1, 37, 512] {
        let mut out = [0; 2].map(|_| vec![0.0; 4032]);
        drive(&mut rack(&patch(LEARNED), RATE), &cues, block, &mut out);
        assert_eq!(first_difference(&out[0][32..], &expected), None, "{block}");
    }
}

#[test]
fn an_mpe_notes_own_timbre_moves_no_knob() {
    let cues = [midi(0, [0xB1, 74, 0]), midi(0, [0x91, 60, 100])];
    let [found, expected] =
        [LEARNED, ""].map(|learned| left(&format!("master.mpe=true {learned}"), &cues, 2000));
    assert_eq!(first_difference(&found, &expected), None);
}

#[test]
fn they_are_saved_with_the_patch_and_so_is_one_for_an_unknown_key() {
    let text = patch(LEARNED).to_string() + "midi.cc20 = \"a.organ.rotor\"\n";
    let loaded = Patch::parse(Catalog::built_in(), &text).unwrap();
    assert!(matches!(loaded.remarks[..], [Remark::Unusable { .. }]));
    assert_eq!(loaded.patch.controllers, patch(LEARNED).controllers);
    assert!(loaded.patch.to_string().contains("midi.cc20 = \"a.organ.rotor\"\n"));
    let sustain = patch("").set("midi.cc64", "a.level").unwrap_err();
    assert!(sustain.to_string().contains("`midi.cc64` can't be"), "{sustain}");
}
