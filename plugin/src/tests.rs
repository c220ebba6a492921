//! The wrapper under an allocation guard, which a loaded library would be beyond the reach of.

use clack_host::prelude::PluginEntry;
use consort_hosts::{ClapHost, state_of};
use consort_rack::{Cue, Performer, Score, demo_song};
use nice_assert_no_alloc::{AllocDisabler, assert_no_alloc, violation_count};

#[global_allocator]
static ALLOCATOR: AllocDisabler = AllocDisabler;

/// Its table and its scale are made anew by each load, and so must be freed after each.
const SOUND: &str = r#"
    a.synth.osc1.wave = "table"
    a.synth.osc1.table = "4:AAD/fwAAAYA="
    master.scale = "fifths\n1\n3/2"
    a.delay = 30
    a.reverb = 30
    chorus.on = true
"#;

#[test]
fn the_audio_thread_never_allocates() -> anyhow::Result<()> {
    // SAFETY: this is our own entry, and both crates describe it by the same C struct.
    let entry = unsafe {
        PluginEntry::load_from_raw(&*(&raw const crate::clap_export::clap_entry).cast(), c"")
    }?;
    let mut host = ClapHost::new(&entry)?;
    host.events = clack_host::prelude::EventBuffer::with_capacity(20_000);
    host.start(48_000, 512)?;
    for step in 0..400 {
        host.automate(1000 * step, "a.synth.cutoff", &(200 + 20 * step).to_string())?;
        host.automate(1000 * step + 7, "b.processor", ["synth", "off"][step as usize / 9 % 2])?;
        host.automate(1000 * step + 9, "a.synth.osc1.unison", &(1 + step % 16).to_string())?;
    }

    let mut score = Score::new(&demo_song(), 48_000);
    let [left, right] = &mut [[0.0; 512]; 2];
    let mut loudest = 0.0_f32;
    for block in 0..900 {
        if block % 100 == 50 {
            host.load(&state_of(&format!("seed = {block}\nc.processor = 'synth'\n{SOUND}")))?;
        }
        let flood = (0..if block == 300 { 10_000 } else { 0 })
            .map(|n| (511, Cue::Midi([0x90, n as u8 % 128, 90])));
        assert_no_alloc(|| {
            host.perform([left, right], &mut score.next_block(512).chain(flood)).expect("it plays");
            if block == 310 {
                host.reset();
            }
        });
        loudest = left.iter().fold(loudest, |most, sample| most.max(*sample));
    }
    assert!(loudest > 0.1);
    assert_eq!(violation_count(), 0);
    Ok(())
}
