//! The patch's tuning, which applies to every instrument.

use std::sync::Arc;

use consort_core::{Attached, Attachment, Resource, Storage};
use consort_formats::scala::{self, KeyMap, Scale};

struct Parsed<T>(T);

impl<T: Send + Sync + 'static> Resource for Parsed<T> {}

fn open<T: Default + Send + Sync + 'static>(
    text: &str,
    parse: fn(&str) -> Result<T, scala::Error>,
) -> Result<Attached, String> {
    let parsed = if text.is_empty() || text == "none" {
        T::default()
    } else {
        parse(text).map_err(|error| error.to_string())?
    };
    Ok(Attached(Arc::new(Parsed(parsed))))
}

fn import(file: &[u8]) -> Result<String, String> {
    scala::text_of(file).map_err(|why| why.to_string())
}

pub const ATTACHMENTS: [Attachment; 2] = [
    Attachment {
        key: "scale",
        name: "Scale",
        help: "The tuning. Without one, it is equal temperament.",
        default: "",
        file: "a Scala .scl file",
        extensions: &["scl"],
        names: Vec::new,
        implies: &[],
        storage: Storage::Embedded(import),
        open: |text| open(text, Scale::parse),
    },
    Attachment {
        key: "key_map",
        name: "Key Map",
        help: "Lays the scale on the keys. Without one, it starts on C4, at that key's usual pitch.",
        default: "",
        file: "a Scala .kbm file",
        extensions: &["kbm"],
        names: Vec::new,
        implies: &[],
        storage: Storage::Embedded(import),
        open: |text| open(text, KeyMap::parse),
    },
];

/// Semitones from a key's equal-tempered pitch to its tuned one, or `None` if it is silent.
/// `attached` are those of [`ATTACHMENTS`].
pub fn detune(attached: &[Attached], key: i32) -> Option<f32> {
    let (Parsed(scale), Parsed(map)) =
        (attached[0].get::<Parsed<Scale>>()?, attached[1].get::<Parsed<KeyMap>>()?);
    Some((map.pitch(scale, key)? - f64::from(key)) as f32)
}
