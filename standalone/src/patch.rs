//! The flags that make up a patch.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use consort_rack::core::FileLink;
use consort_rack::core::params::Unit;
use consort_rack::formats::audio::Raw;
use consort_rack::formats::{find, has_extension};
use consort_rack::{
    Category, DEFAULT_PRESET, LAYER_KEYS, Loaded, Patch, PresetError, Presets, Remark,
};

use crate::{Usage, files, scripts};

pub const FIRST_PROCESSOR: &str = "a.processor";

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
    pub allow_missing: bool,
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
        let link =
            FileLink::to(path).map_err(|why| anyhow!("can't load {}: {why}", path.display()))?;
        find::trust(&link.path);
        Ok(patch.choose(
            index,
            &FileLink { raw: self.raw.clone(), memory_mib: self.memory, ..link }.to_string(),
        )?)
    }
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
            (None, Some(name)) => empty(name),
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

    /// Gives a patch that comes later the seed and the dryness that were asked for.
    pub fn overrule(&self, mut patch: Patch) -> Patch {
        self.seed.inspect(|&seed| patch.set_seed(seed));
        if self.dry {
            patch.make_dry();
        }
        patch
    }

    /// Whether it is the default preset only because nothing else has been asked for.
    pub fn is_default(&self) -> bool {
        self.preset.is_none() && self.own_name().is_none() && self.set.is_empty()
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
        // The default preset's level and reverb suit only its piano.
        let settings = self.set.iter().filter_map(|setting| setting.split_once('='));
        let mut kinds = settings
            .filter(|(key, _)| key.trim() == FIRST_PROCESSOR)
            .map(|(_, kind)| kind.trim().to_owned());
        file.map(|name| name.to_string_lossy().into()).or(generated).or(kinds.next_back())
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

pub fn empty(name: String) -> Patch {
    let mut patch = Patch::new(consort_script::catalog());
    patch.name = name;
    patch
}

/// Says so if a setting is for a part that is off, or for an instrument that its layer doesn't run.
fn warn_if_unheard(patch: &Patch, setting: &str) {
    let key = setting.split('=').next().unwrap_or_default().trim();
    let part = key.rsplit_once('.').map_or("", |(part, _)| part);
    let switch = format!("{part}.{}", if part.ends_with(".space") { "mode" } else { "on" });
    if key != switch && patch.get(&switch) == Some(0.0) {
        return log::warn!("`--set {setting}` has no effect while `{switch}` is off");
    }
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
