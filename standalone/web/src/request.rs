//! What the page asks of the player, and what it is told, in JSON.

use std::collections::BTreeMap;

use anyhow::Result;
use consort_rack::core::dsp::SimdLevel;
use serde::Deserialize;
use serde_json::json;

use crate::Player;

/// All that isn't a note.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// The factory's presets, by category.
    Presets,
    /// Takes up one of those.
    Preset(String),
    /// Takes up a song, a preset or a sampler's file with this name, whose bytes come with the request.
    Open(String),
    /// Sets a macro, from the first, to a share of its range.
    Macro(usize, f32),
    /// Plays the song from its start, or ends all sound.
    Play(bool),
    /// The song as a WAV file, of so many seconds or else with its tail.
    Render(Option<f64>),
}

impl Player {
    /// A WAV file if that is asked for, and otherwise JSON: unless that is the presets, how it now stands.
    pub fn answer(&mut self, request: Request, file: Vec<u8>) -> Result<Vec<u8>> {
        let mut is_song = false;
        match request {
            Request::Presets => return self.list_presets(),
            Request::Render(seconds) => return self.render(seconds),
            Request::Preset(name) => self.take_up(self.presets.load(&name)?.patch, None),
            Request::Open(name) => is_song = self.open(&name, file)?,
            Request::Macro(number, share) => self.set_macro(number, share),
            Request::Play(is_on) => self.play(is_on),
        }
        let named = self.patch.macro_names.iter().enumerate().filter(|(_, name)| !name.is_empty());
        let macros: Vec<_> = named
            .filter_map(|(number, name)| {
                Some(json!({ "number": number, "name": name, "share": self.macro_share(number)? }))
            })
            .collect();
        Ok(serde_json::to_vec(&json!({
            "name": self.patch.name,
            "description": self.patch.description,
            "macros": macros,
            "song": self.song_name,
            "openedSong": is_song,
            "simd": SimdLevel::best().to_string(),
        }))?)
    }

    fn list_presets(&self) -> Result<Vec<u8>> {
        let mut categories = BTreeMap::<_, Vec<_>>::new();
        for name in self.presets.names() {
            categories.entry(self.presets.load(name)?.patch.category).or_default().push(name);
        }
        Ok(serde_json::to_vec(&categories)?)
    }
}
