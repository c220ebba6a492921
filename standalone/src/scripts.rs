//! Saying what a patch's scripts are.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use consort_rack::Patch;
use consort_script::{AudioFile, ScriptFile};

/// The audio files that they read.
pub fn paths(patch: &Patch) -> impl Iterator<Item = PathBuf> {
    patch.in_use::<AudioFile>().filter_map(|(_, file)| file.path().map(Path::to_owned))
}

pub fn warn_of_remarks(patch: &Patch) {
    for (_, file) in patch.in_use::<ScriptFile>() {
        let remarks = file.interface().into_iter().flat_map(|interface| &interface.remarks);
        remarks.for_each(|remark| log::warn!("{}: {remark}", file.name()));
    }
}

/// Lists their knobs, meters and remarks.
pub fn describe(patch: &Patch, out: &mut impl Write) -> Result<()> {
    for (index, interface) in
        patch.in_use::<ScriptFile>().filter_map(|(index, file)| Some((index, file.interface()?)))
    {
        writeln!(out, "{}", interface.summary)?;
        for (number, knob) in
            (1..).zip(patch.slots_of(index).into_iter().filter_map(|slot| patch.declared(slot)))
        {
            writeln!(
                out,
                "knob {number}, {}: {} by default; {}",
                knob.key,
                knob.format(knob.default),
                knob.describe_range()
            )?;
        }
        interface.meters.iter().try_for_each(|meter| writeln!(out, "meter: {}", meter.name))?;
        interface.remarks.iter().try_for_each(|remark| writeln!(out, "note: {remark}"))?;
    }
    Ok(())
}
