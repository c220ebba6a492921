//! The oscillators' wavetables: the factory's by name, and users' embedded in the patch.

mod recipes;

use std::sync::{Arc, LazyLock, OnceLock};

use consort_core::{Attached, Attachment, Resource, Storage};
use consort_dsp::oscillator::Wavetable;
use consort_formats::wavetable::Cycles;

use self::recipes::{RECIPES, Recipe};

const fn attachment(
    key: &'static str,
    name: &'static str,
    implies: &'static [(&'static str, &'static str)],
) -> Attachment {
    Attachment {
        key,
        name,
        help: "What the oscillator plays when its wave is `table`.",
        default: RECIPES[0].name,
        file: "a wavetable WAV file",
        extensions: &["wav"],
        names: || RECIPES.iter().map(|recipe| recipe.name).collect(),
        implies,
        storage: Storage::Embedded(|file| {
            Cycles::from_wav(file)
                .map(|cycles| cycles.to_string())
                .map_err(|error| error.to_string())
        }),
        open,
    }
}

pub const ATTACHMENTS: [Attachment; 2] = [
    attachment("osc1.table", "Osc 1 Table", &[("osc1.wave", "table")]),
    attachment("osc2.table", "Osc 2 Table", &[("osc2.wave", "table")]),
];

enum Origin {
    Factory(&'static Recipe),
    User(Cycles),
}

/// A table that is built when a rack first needs it, so that listing presets builds none.
struct Table {
    origin: Origin,
    built: OnceLock<Wavetable>,
}

impl Table {
    fn attached(origin: Origin) -> Attached {
        Attached(Arc::new(Self { origin, built: OnceLock::new() }))
    }
}

impl Resource for Table {
    fn prepare(&self) {
        self.built.get_or_init(|| {
            let fft = Wavetable::fft();
            Wavetable::new(&match &self.origin {
                Origin::Factory(recipe) => recipe.spectra(&fft),
                Origin::User(cycles) => {
                    cycles.cycles().map(|cycle| Wavetable::analyse(&fft, &cycle)).collect()
                }
            })
        });
    }
}

fn open(text: &str) -> Result<Attached, String> {
    // All instances share the factory's.
    static FACTORY: LazyLock<Vec<Attached>> = LazyLock::new(|| {
        RECIPES.iter().map(|recipe| Table::attached(Origin::Factory(recipe))).collect()
    });
    match RECIPES.iter().position(|recipe| recipe.name.eq_ignore_ascii_case(text.trim())) {
        Some(index) => Ok(FACTORY[index].clone()),
        None if text.starts_with(|first: char| first.is_ascii_digit()) && text.contains(':') => {
            text.parse()
                .map(|cycles| Table::attached(Origin::User(cycles)))
                .map_err(|error| format!("{error}"))
        }
        None => Err("there is no such table".to_owned()),
    }
}

/// The table behind an oscillator's attachment, once it has been prepared.
#[inline]
pub fn wavetable(attached: &Attached) -> Option<&Wavetable> {
    attached.get::<Table>()?.built.get()
}
