//! The flags that `render` and `play` share: what is played, and with which sound.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use consort_rack::core::Link;
use consort_rack::core::dsp::SimdLevel;
use consort_rack::core::params::Unit;
use consort_rack::formats::audio::Raw;
use consort_rack::formats::midi::Song;
use consort_rack::formats::{find, has_extension, read_file};
use consort_rack::{
    Category, DEFAULT_PRESET, LAYER_KEYS, Loaded, Patch, PresetError, Presets, Remark, demo_song,
};

use crate::note::{self, Note};
use crate::{Usage, files, input, scripts};

pub const NOBODY_LISTENS: &str =
    "no processor here takes an audio input; `--set a.processor=input` plays it";

/// What is played, and with which sound.
#[derive(clap::Args, Clone, Debug)]
pub struct SoundArgs {
    /// A MIDI file. With no song and no duration, a built-in phrase plays.
    #[arg(value_name = "SONG.mid")]
    pub song: Option<PathBuf>,
    /// Plays one note in place of a song: a key such as 60 or C4, and then perhaps its velocity and for how
    /// long it is held, as in C4,100,2s.
    #[arg(long, value_name = "KEY[,VELOCITY[,TIME]]", conflicts_with = "song")]
    note: Option<Note>,
    /// The sound.
    #[command(flatten)]
    pub patch: PatchArgs,
    /// Audio for the layers that play an input.
    #[arg(long, value_name = "IN.wav")]
    pub input: Option<PathBuf>,
    /// Exactly this long, such as 5s or 250ms. Otherwise the song and its tail of at most 30 s.
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    pub duration: Option<f64>,
    /// scalar, sse, avx2, avx512 or neon. All give the same samples; the default is the fastest.
    #[arg(long, value_name = "LEVEL", default_value_t = SimdLevel::best())]
    pub simd: SimdLevel,
}

/// The flags that make up a patch.
#[derive(clap::Args, Clone, Debug)]
pub struct PatchArgs {
    /// A preset's name, as `consort presets` lists it, or a preset file.
    #[arg(long, value_name = "NAME|FILE")]
    preset: Option<PathBuf>,
    /// A script, a SoundFont, an SFZ or audio file, or a folder of audio files, for layer A of the preset
    /// or of an empty patch.
    #[arg(long, value_name = "FILE")]
    load: Option<PathBuf>,
    /// How that is read.
    #[command(flatten)]
    reading: ReadingArgs,
    /// A fresh one-shot from the seed, for layer A of the preset or of an empty patch: coin, laser,
    /// explosion, power-up, hit, jump, land, blip, chime, alarm, whoosh or random.
    #[arg(long, value_name = "CATEGORY", conflicts_with = "load")]
    generate: Option<Category>,
    /// Varies the sound from the seed, by 0 to 100. At 25 it is still the same effect.
    #[arg(long, value_name = "PERCENT", value_parser = share, allow_negative_numbers = true)]
    mutate: Option<f32>,
    /// Goes on although some of an instrument's samples are missing.
    #[arg(long)]
    allow_missing: bool,
    /// Sets a parameter, in real units: a.level=-6, a.synth.cutoff=800. Wavetables and tunings take a
    /// file: master.scale=just.scl. Repeatable.
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Bypasses the effects and the output stage.
    #[arg(long)]
    dry: bool,
    /// Replaces the patch's seed, from which all its randomness comes.
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
}

/// How an instrument's file is read.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct ReadingArgs {
    /// The type of a file of headerless PCM, such as s16le,44100,2 or f32be,48000,1 or u8,8000,1.
    #[arg(long, value_name = "TYPE,RATE,CHANNELS", value_parser = |text: &str| text.parse::<Raw>().map(|_| text.to_owned()))]
    raw: Option<String>,
    /// How much memory its samples may take before they stream from disk. The default is 512.
    #[arg(long, value_name = "MIB")]
    memory: Option<u32>,
}

impl ReadingArgs {
    /// Whether the file is headerless.
    pub fn is_raw(&self) -> bool {
        self.raw.is_some()
    }

    /// Has layer A run a script, or play a file in its sampler.
    pub fn load(&self, patch: &mut Patch, path: &Path) -> Result<()> {
        if has_extension(path, &consort_script::EXTENSIONS) {
            if self.is_raw() || self.memory.is_some() {
                bail!(Usage("`--raw` and `--memory` are for samples, not for scripts".into()));
            }
            let index = patch
                .catalog()
                .attachment_index("a.script.module")
                .context("there are no scripts")?;
            return choose_file(patch, index, path);
        }
        let index =
            patch.catalog().attachment_index("a.sampler.file").context("there is no sampler")?;
        let link = Link::to(path).map_err(|why| anyhow!("can't load {}: {why}", path.display()))?;
        find::trust(&link.path);
        Ok(patch.choose(
            index,
            &Link { raw: self.raw.clone(), memory_mib: self.memory, ..link }.to_string(),
        )?)
    }
}

pub fn seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = Unit::Seconds.parse(text).filter(|seconds| (0.0..1e9).contains(seconds));
    seconds.ok_or("expected a time such as 5s, 250ms or 2min")
}

fn share(text: &str) -> Result<f32, &'static str> {
    let percent = Unit::Percent.parse(text).filter(|percent| (0.0..=100.0).contains(percent));
    percent.map(|percent| (percent / 100.0) as f32).ok_or("expected a percentage from 0 to 100")
}

impl PatchArgs {
    /// The amount of `--mutate`, from 0 to 1, for a caller that applies it itself.
    pub fn take_mutation(&mut self) -> Option<f32> {
        self.mutate.take()
    }

    /// The preset, with the other flags applied.
    pub fn patch(&self) -> Result<Patch> {
        let chosen = self.preset.as_deref().unwrap_or(Path::new(DEFAULT_PRESET));
        let mut patch = match (&self.preset, self.own_name()) {
            (None, Some(name)) => {
                let mut patch = Patch::new(consort_script::catalog());
                patch.name = name;
                patch
            }
            _ => preset(chosen, Path::new(""))?,
        };
        match &self.load {
            Some(path) => self.reading.load(&mut patch, path)?,
            None if self.reading.is_raw() || self.reading.memory.is_some() => {
                bail!(Usage("`--raw` and `--memory` need `--load`".into()))
            }
            None => {}
        }
        if let Some(seed) = self.seed {
            patch.set_seed(seed);
        }
        self.vary(&mut patch);
        for setting in &self.set {
            let wrong = || Usage(format!("`--set {setting}` needs a key, `=` and a value"));
            let (key, value) = setting.split_once('=').ok_or_else(wrong)?;
            set(&mut patch, (key.trim(), value), Path::new(""))?;
        }
        self.set.iter().for_each(|setting| warn_if_unheard(&patch, setting.trim()));
        if self.dry {
            patch.make_dry();
        }
        Ok(patch)
    }

    /// The same with its files loaded.
    pub fn loaded(&self) -> Result<Patch> {
        let patch = self.patch()?;
        files::load(&patch, self.allow_missing)?;
        scripts::warn_of_remarks(&patch);
        Ok(patch)
    }

    /// The files that are read.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        let embedded =
            self.set.iter().filter_map(|setting| Some(Path::new(setting.split_once('=')?.1)));
        [&self.preset, &self.load].into_iter().filter_map(Option::as_deref).chain(embedded)
    }

    /// What a sound that needs no preset is called.
    fn own_name(&self) -> Option<String> {
        let file = self.load.as_ref().map(|path| path.file_stem().unwrap_or_default());
        let generated = self.generate.map(|kind| format!("{kind} {}", self.seed.unwrap_or(0)));
        file.map(|name| name.to_string_lossy().into()).or(generated)
    }

    fn vary(&self, patch: &mut Patch) {
        if let Some(category) = self.generate {
            patch.generate(0, category, patch.seed());
        }
        if let Some(amount) = self.mutate.filter(|amount| *amount > 0.0) {
            let before = patch.clone();
            patch.mutate(amount, patch.seed());
            if *patch == before {
                log::warn!(
                    "`--mutate` has no effect, since no layer runs an instrument that varies"
                );
            }
        }
    }
}

/// Says so if a setting is for an instrument that its layer doesn't run.
fn warn_if_unheard(patch: &Patch, setting: &str) {
    let [layer, kind, _] = setting.splitn(3, '.').collect::<Vec<_>>()[..] else { return };
    let is_a_kind = patch.catalog().kinds().iter().any(|known| known.key == kind);
    let chosen =
        LAYER_KEYS.iter().position(|key| *key == layer).and_then(|layer| patch.kind(layer));
    if is_a_kind && chosen.is_none_or(|chosen| chosen.key != kind) {
        log::warn!(
            "`--set {setting}` has no effect without `--set {layer}.processor={kind}` or a preset that runs the {kind} there"
        );
    }
}

impl SoundArgs {
    /// The patch to play, with its files loaded.
    pub fn patch(&self) -> Result<Patch> {
        let patch = self.patch.loaded()?;
        if let Some(file) = self.input.as_ref().filter(|_| !patch.listens()) {
            bail!("can't use {}: {NOBODY_LISTENS}", file.display());
        }
        Ok(patch)
    }

    /// The song or the note that was named. Failing that, a one-shot is struck once, and anything else plays
    /// the demo phrase if nothing says how long to play. It lasts as long as the input, if that is longer.
    pub fn song(&self, patch: &Patch) -> Result<Song> {
        let (song, input_s) =
            (self.named_song(patch)?, self.input.as_deref().map_or(Ok(0.0), input::length_s)?);
        Ok(Song { length_s: song.length_s.max(input_s), ..song })
    }

    fn named_song(&self, patch: &Patch) -> Result<Song> {
        let Some(path) = &self.song else {
            let usual = note::plays_one_shots(patch).then(Note::default);
            return Ok(match self.note.or(usual) {
                Some(note) => note.song(patch),
                None if self.duration.is_some() || self.input.is_some() => Song::default(),
                None => demo_song(),
            });
        };
        let song =
            Song::parse(&read(path)?).with_context(|| format!("can't play {}", path.display()))?;
        song.remarks.iter().for_each(|remark| log::warn!("{}: {remark}", path.display()));
        Ok(song)
    }

    /// The files that are read.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        [&self.song, &self.input]
            .into_iter()
            .filter_map(Option::as_deref)
            .chain(self.patch.inputs())
    }

    /// The duration in frames.
    pub fn frames(&self, sample_rate: u32) -> Option<u64> {
        self.duration.map(|seconds| (seconds * f64::from(sample_rate)).round() as u64)
    }
}

/// For an attachment, `value` names a file to embed or link, from `folder`, or else is its own text, such as
/// a table's name.
pub fn set(patch: &mut Patch, (key, value): (&str, &str), folder: &Path) -> Result<()> {
    let path = folder.join(value);
    let outcome = match patch.catalog().attachment_index(key) {
        Some(index) if !value.is_empty() && (path.extension().is_some() || path.exists()) => {
            return choose_file(patch, index, &path);
        }
        Some(index) => patch.choose(index, value).map(|()| None),
        None => patch.set(key, value),
    };
    outcome.map_err(|why| Usage(why.to_string()))?.inspect(|remark| log::warn!("{remark}"));
    Ok(())
}

fn choose_file(patch: &mut Patch, index: usize, path: &Path) -> Result<()> {
    match patch.choose_file(index, path) {
        Err(named @ Remark::Unplayable(_)) => Err(named.into()),
        outcome => outcome.with_context(|| format!("can't load {}", path.display())),
    }
}

/// The factory's presets and the user's.
pub fn presets() -> Presets {
    let factory = Presets::factory(consort_script::catalog());
    Presets::user_folder().iter().fold(factory, |presets, folder| presets.with_folder(folder))
}

/// A preset by its name, or by the way to its file from `folder`.
pub fn preset(chosen: &Path, folder: &Path) -> Result<Patch> {
    let (presets, path) = (presets(), folder.join(chosen));
    let names_a_file = chosen.extension().is_some() || chosen.components().count() > 1;
    let Loaded { patch, remarks } = match presets.load(&chosen.to_string_lossy()) {
        Err(PresetError::Unknown { .. }) if names_a_file || path.is_file() => {
            presets.load_file(&path)?
        }
        Err(unknown @ PresetError::Unknown { .. }) => bail!(Usage(unknown.to_string())),
        found => found?,
    };
    for remark in remarks {
        if remark.changes_the_sound() {
            bail!("{}: {remark}", chosen.display());
        }
        log::warn!("{}: {remark}", chosen.display());
    }
    Ok(patch)
}

/// A file's bytes.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    read_file(path).with_context(|| format!("can't read {}", path.display()))
}
