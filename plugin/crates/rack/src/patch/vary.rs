//! Fresh sounds and variations of a sound, from a seed. They are the same on every platform.

use consort_core::instrument::{Instrument, Variation};
use consort_core::params::{Knobs, Param, Values};
use consort_dsp::{Random, math};
use consort_instruments::sfx::{Category, PLAYING_KEYS, SfxKnobs};
use consort_instruments::{Dials, Sfx};

use super::Patch;
use crate::{LAYER_KEYS, LAYERS};

impl Patch {
    /// Has a layer play a fresh one-shot of a category, at a level that matches the others'. The layer
    /// keeps its strip, its routings and the knobs that say how it is played.
    ///
    /// ```
    /// use consort_rack::{Catalog, Category, Patch};
    ///
    /// let mut coin = Patch::new(Catalog::built_in());
    /// coin.generate(0, Category::Coin, 7);
    /// let mut another = coin.clone();
    /// another.mutate(0.25, 1);
    /// assert_ne!(another.get("a.sfx.pitch"), coin.get("a.sfx.pitch"));
    /// ```
    ///
    /// # Panics
    /// If there is no such layer, or the catalog lacks [`Sfx`].
    pub fn generate(&mut self, layer: usize, category: Category, seed: u32) {
        let processor = format!("{}.processor", LAYER_KEYS[layer]);
        self.set(&processor, Sfx::KEY).expect("the catalog has the one-shots");
        let sound = SfxKnobs::dials().iter().filter(|dial| !PLAYING_KEYS.contains(&&*dial.key));
        for (key, value) in sound.map(|dial| (&*dial.key, dial.default)).chain(category.draw(seed))
        {
            self.set_value(self.knob(layer, Sfx::KEY, key), value.into());
        }
        self.level_one_shot(layer, 0.0);
    }

    /// Nudges the knobs that each layer's instrument [lets vary](Instrument::VARIATIONS). `amount` is
    /// held between 0, which changes nothing, and 1. At 0.25 a sound is the same one, played differently.
    /// A one-shot keeps its loudness.
    pub fn mutate(&mut self, amount: f32, seed: u32) {
        (0..LAYERS).for_each(|layer| self.mutate_layer(layer, amount, seed));
    }

    /// As [`mutate`](Self::mutate), for one layer.
    ///
    /// # Panics
    /// If there is no such layer.
    pub fn mutate_layer(&mut self, layer: usize, amount: f32, seed: u32) {
        let Some(&kind) = self.kind(layer).filter(|_| amount > 0.0) else { return };
        let (catalog, mut random) =
            (self.catalog.clone(), Random::new(u64::from(seed) << 32 | layer as u64));
        // Otherwise one mutation after another could walk to a blast or to silence.
        let headroom_db = (kind.key == Sfx::KEY).then(|| self.one_shot(layer).headroom_db());
        for &(key, variation) in kind.variations {
            let (index, nudge) =
                (self.knob(layer, kind.key, key), amount.min(1.0) * random.bipolar());
            let value = varied(&catalog.params()[index], self.values()[index], variation, nudge);
            self.set_value(index, value.into());
        }
        if let Some(headroom_db) = headroom_db {
            self.level_one_shot(layer, headroom_db);
        }
    }

    fn knob(&self, layer: usize, kind: &str, key: &str) -> usize {
        let index = self.catalog.index_of(&format!("{}.{kind}.{key}", LAYER_KEYS[layer]));
        index.expect("an instrument names its own knobs")
    }

    fn one_shot(&self, layer: usize) -> SfxKnobs {
        let first = self.knob(layer, Sfx::KEY, &SfxKnobs::dials()[0].key);
        SfxKnobs::read(&mut Values::new(&self.values()[first..]))
    }

    /// Sets the gain that leaves a one-shot this much [headroom](SfxKnobs::headroom_db).
    fn level_one_shot(&mut self, layer: usize, headroom_db: f32) {
        let knobs = self.one_shot(layer);
        let gain_db = knobs.gain_db + knobs.headroom_db() - headroom_db;
        if gain_db.is_finite() {
            self.set_value(self.knob(layer, Sfx::KEY, "gain"), gain_db.into());
        }
    }
}

/// `nudge` runs from −1 to 1.
fn varied(param: &Param, value: f32, variation: Variation, nudge: f32) -> f32 {
    match variation {
        Variation::Travel(share) => {
            let position = (param.position(value) + share * nudge).abs();
            param.value_at(position.min(2.0 - position))
        }
        Variation::Ratio(_) if <[f32; 2]>::from(param.bounds()).contains(&value) => value,
        Variation::Ratio(octaves) => value * math::exp2(octaves * nudge),
    }
}
