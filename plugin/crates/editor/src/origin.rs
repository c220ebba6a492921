//! Where the sound has come from, and what of it is the player's own and outlasts a preset.

use consort_rack::{Patch, PresetSource};

/// These suit a player's keyboard, piece or moment, rather than a sound.
const PLAYERS_PARAMS: [&str; 2] = ["master.mute", "master.mpe"];
const PLAYERS_ATTACHMENTS: [&str; 3] = ["master.scale", "master.key_map", "master.hrtf"];

pub struct Origin {
    pub source: Option<PresetSource>,
    /// The sound as it was loaded or saved.
    pristine: Patch,
    /// The last preset as its file has it. Where the player's keys differ from that, the player has
    /// set them.
    filed: Patch,
}

impl Origin {
    /// For a sound that has come from a host, or from the last time.
    pub fn unknown(patch: &Patch) -> Self {
        Self { source: None, pristine: patch.clone(), filed: Patch::new(patch.catalog().clone()) }
    }

    pub fn is_of(&self, patch: &Patch) -> bool {
        self.pristine.name == patch.name
    }

    /// Notes a new preset, and returns it with what the player has set in `last`.
    pub fn load(&mut self, source: Option<PresetSource>, preset: Patch, last: &Patch) -> Patch {
        let (mut patch, catalog) = (preset.clone(), last.catalog());
        for index in PLAYERS_PARAMS.iter().filter_map(|key| catalog.index_of(key)) {
            if last.values()[index] > self.filed.values()[index] {
                patch.set_value(index, last.values()[index].into());
            }
        }
        for index in PLAYERS_ATTACHMENTS.iter().filter_map(|key| catalog.attachment_index(key)) {
            let is_players = last.attachment_text(index) != self.filed.attachment_text(index);
            if is_players && preset.attachment_text(index).is_empty() {
                patch.adopt(index, last).expect("a tuning implies no setting");
            }
        }
        for (number, index) in last.controllers.iter() {
            if self.filed.controllers.target(number) != Some(index) {
                patch.controllers.assign(number, Some(index));
            }
        }
        *self = Self { source, pristine: patch.clone(), filed: preset };
        patch
    }

    /// The sound as a preset holds it: not muted, and without the controllers that have been learned.
    pub fn as_preset(&self, patch: &Patch) -> Patch {
        let mut preset = patch.clone();
        preset.set(PLAYERS_PARAMS[0], "false").expect("every catalog has a mute");
        for (number, index) in patch.controllers.iter() {
            if self.filed.controllers.target(number) != Some(index) {
                preset.controllers.assign(number, None);
            }
        }
        preset
    }

    pub fn note_saved(&mut self, source: PresetSource, saved: Patch) {
        (self.source, self.pristine) = (Some(source), saved);
    }

    pub fn is_edited(&self, patch: &Patch) -> bool {
        self.as_preset(patch) != self.as_preset(&self.pristine)
    }
}
