//! The recorded notes, and what is measured of each.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use consort_measure::key_hz;
use consort_measure::piano::{BANDS, Note, Table, band_edge_hz, median};
use consort_rack::formats::audio::{Decoder, Source};
use rayon::prelude::*;

/// Each folder, and the velocity that it stands for.
pub const DYNAMICS: [(&str, u8); 3] = [("soft", 40), ("medium", 90), ("loud", 124)];
/// The stretches in which the noise between the partials is measured.
pub const VALLEYS_S: [f64; 3] = [0.0, 0.2, 0.45];

/// The times by which the fall of the first partials is measured.
pub const FALLS_S: [f64; 3] = [1.0, 3.0, 8.0];

pub struct Recording {
    pub note: Note,
    pub velocity: u8,
    /// Every third key takes no part in the fit, and so tests it.
    pub is_left_out: bool,
    pub table: Table,
    pub falls_db: [f64; FALLS_S.len()],
    /// The power that each band would have without its partials, where those leave room to tell.
    pub valleys: [[Option<f64>; BANDS]; VALLEYS_S.len() - 1],
}

pub fn read(folder: &Path) -> Result<Vec<Recording>> {
    let mut files = Vec::new();
    for (dynamic, velocity) in DYNAMICS {
        let folder = folder.join(dynamic);
        let entries =
            folder.read_dir().with_context(|| format!("can't read {}", folder.display()))?;
        let mut keys = Vec::new();
        for path in entries.map(|entry| entry.map(|entry| entry.path())) {
            let path = path?;
            let key = path.file_stem().and_then(|stem| stem.to_str()?.parse::<u8>().ok());
            keys.extend(key.map(|key| (key, path)));
        }
        ensure!(keys.len() > 8, "{} has too few notes named by their keys", folder.display());
        keys.sort();
        files.extend(
            keys.into_iter().zip(0..).map(|(file, index)| (file, velocity, index % 3 == 1)),
        );
    }
    let measure = |((key, path), velocity, is_left_out): ((u8, std::path::PathBuf), u8, bool)| {
        let note = decode(&path, key).with_context(|| format!("can't use {}", path.display()))?;
        Ok(Recording {
            table: note.table(),
            falls_db: note.falls_db(FALLS_S),
            valleys: valleys(&note),
            note,
            velocity,
            is_left_out,
        })
    };
    files.into_par_iter().map(measure).collect()
}

fn decode(path: &Path, key: u8) -> Result<Note> {
    let mut decoder = Decoder::open(&Source::file(path))?;
    let (samples, width) = (decoder.read_all()?, decoder.info().channels);
    let side = |side: usize| samples.chunks(width).map(|frame| frame[side % width]).collect();
    Ok(Note::new(key, [side(0), side(1)], decoder.info().rate))
}

fn valleys(note: &Note) -> [[Option<f64>; BANDS]; VALLEYS_S.len() - 1] {
    /// The median power of noise in two channels, over its mean.
    const MEDIAN_SHARE: f64 = 0.8;
    std::array::from_fn(|stretch| {
        let powers = note.powers(VALLEYS_S[stretch], VALLEYS_S[stretch + 1], 1);
        std::array::from_fn(|band| {
            let bins = powers.between(band_edge_hz(band), band_edge_hz(band + 1));
            let power = median(bins.iter().copied()) * bins.len() as f64 / MEDIAN_SHARE;
            (key_hz(note.key) > 120.0 && bins.len() > 30).then_some(power)
        })
    })
}
