//! What all of a user's editors share: the window's size and zoom, the favourites and the last room.

use std::collections::BTreeSet;
use std::path::PathBuf;

use egui::{Vec2, vec2};
use serde::{Deserialize, Serialize};

use crate::call::Address;
use crate::{Errands, Folders, store};

/// The least room in which all of the editor is seen, in points. In less, it scrolls.
pub const MIN_SIZE: Vec2 = vec2(1060.0, 700.0);
const MAX_SIZE: Vec2 = vec2(3840.0, 2160.0);
/// In percent.
pub const ZOOMS: [u16; 8] = [75, 90, 100, 110, 125, 150, 175, 200];

/// What is remembered about the editor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub(crate) zoom: u16,
    pub(crate) size: [u16; 2],
    /// Presets, by name.
    pub(crate) favourites: BTreeSet<String>,
    /// Where a file was last chosen.
    pub(crate) folder: Option<String>,
    pub(crate) link: Address,
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            zoom: 100,
            size: [1200, 780],
            favourites: BTreeSet::new(),
            folder: None,
            link: Address::default(),
        }
    }
}

impl Preferences {
    /// What all sizes are multiplied by.
    pub fn zoom_factor(&self) -> f32 {
        f32::from(self.zoom.clamp(ZOOMS[0], ZOOMS[ZOOMS.len() - 1])) / 100.0
    }

    /// The editor's size in points, before the zoom.
    pub fn size(&self) -> Vec2 {
        Vec2::from(self.size.map(f32::from)).clamp(MIN_SIZE, MAX_SIZE)
    }
}

/// The preferences and their file.
pub struct Remembered {
    pub now: Preferences,
    path: PathBuf,
    pub errands: Errands<Result<(), String>>,
}

impl Remembered {
    pub fn new(folders: &Folders) -> Self {
        let path = folders.settings.join("editor.toml");
        Self { now: Preferences::default(), path, errands: Errands::default() }
    }

    pub fn reload(&mut self) -> Result<(), String> {
        std::iter::from_fn(|| self.errands.poll()).collect::<Result<(), _>>()?;
        // Until our own changes have been written, the file is the older of the two.
        if !self.errands.is_busy() {
            self.now = store::read(&self.path)?;
        }
        Ok(())
    }

    /// Changes the file as it stands by then, since other windows write to it too.
    pub fn change(&mut self, change: impl Fn(&mut Preferences) + Send + 'static) {
        change(&mut self.now);
        let path = self.path.clone();
        self.errands.run(move || {
            let mut preferences = store::read(&path)?;
            change(&mut preferences);
            store::write(&path, &preferences)
        });
    }
}
