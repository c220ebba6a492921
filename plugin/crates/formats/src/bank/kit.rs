//! Instruments made of plain audio files: one across the keyboard, or a folder with one on each key.

use std::path::{Path, PathBuf};

use super::{Bank, Error, Format, Origin, Place, Program, Recording, Region, register};
use crate::audio::{self, Decoder, Source};
use crate::sfz;

/// The kick drum's key in General MIDI, and the first pad of most controllers.
const FIRST_KEY: usize = 36;
const MAX_ENTRIES: usize = 100_000;
/// How they answer to the player. The bank's gain makes up for the default volume of 100.
const TEMPLATE: &str = "<region> sample=*silence pitch_keycenter=sample ampeg_release=0.02 \
    pitchlfo_freq=5.5 pitchlfo_depth_oncc1=50";
const GAIN: f32 = (127.0 / 100.0) * (127.0 / 100.0);

fn bank(format: Format, path: &Path) -> Result<(Bank, Region), Error> {
    let mut bank = sfz::read_text(path, TEMPLATE)?;
    let region = bank.regions.pop().expect("the template has a region");
    (bank.format, bank.gain, bank.recordings) = (format, GAIN, Vec::new());
    Ok((bank, region))
}

fn add(bank: &mut Bank, source: Source, region: Region) {
    let name = source.path.file_name().unwrap_or_default().to_string_lossy().into();
    bank.regions.push(Region { recording: bank.recordings.len() as u32, ..region });
    bank.recordings.push(Recording {
        name,
        place: Place::whole(&source.path),
        origin: Origin::File(source),
    });
    bank.programs[0] = Program { regions: 0..bank.regions.len(), ..bank.programs[0].clone() };
}

pub fn of_file(source: Source) -> Result<Bank, Error> {
    if Decoder::open(&source)?.info().frames == 0 {
        return Err(audio::Error::Empty.into());
    }
    let (mut bank, region) = bank(Format::Audio, &source.path)?;
    add(&mut bank, source, region);
    Ok(bank)
}

pub fn of_folder(folder: &Path) -> Result<Bank, Error> {
    let entries: Vec<_> = folder.read_dir()?.take(MAX_ENTRIES + 1).collect::<Result<_, _>>()?;
    if entries.len() > MAX_ENTRIES {
        return Err(Error::TooLarge(format!("{MAX_ENTRIES} entries")));
    }
    // macOS leaves a hidden twin beside each file that it copies.
    let shown =
        entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut files: Vec<PathBuf> = shown.map(|entry| entry.path()).collect();
    files.retain(|path| crate::has_extension(path, &audio::EXTENSIONS) && path.is_file());
    files.sort_by_cached_key(|path| (counting_order(&path.to_string_lossy()), path.clone()));
    if files.is_empty() {
        return Err(Error::EmptyFolder);
    }

    let (mut bank, mut region) = bank(Format::Kit, folder)?;
    (region.playback.is_one_shot, region.registers[usize::from(register::KEY_TRACK)]) = (true, 0.0);
    let first = FIRST_KEY.min(128_usize.saturating_sub(files.len()));
    for (key, path) in (first..).zip(files) {
        match u8::try_from(key) {
            Ok(key @ ..128) => {
                add(&mut bank, Source::file(path), Region { keys: key..=key, ..region.clone() })
            }
            _ => {
                bank.problems.remark(&Place::whole(&path), "no key is left for the file".to_owned())
            }
        }
    }
    Ok(bank)
}

/// Sorts as file managers do: `tom 2` before `Tom 10`.
fn counting_order(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.to_lowercase().chars().collect();
    let runs =
        letters.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(String::from_iter);
    runs.map(|run| {
        if run.starts_with(|c: char| c.is_ascii_digit()) { format!("{run:0>20}") } else { run }
    })
    .collect()
}
