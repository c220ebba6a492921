//! A rack with a song, on a worklet's clock.

use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use consort_rack::core::notes::{Event, EventSender, Message};
use consort_rack::core::{FileLink, Inline, Pace, Readiness};
use consort_rack::formats::midi::{self, Song};
use consort_rack::formats::{MemoryFile, has_extension};
use consort_rack::{
    Bounce, Catalog, Cue, DEFAULT_PRESET, Loader, Options, Patch, Presets, Rack, Score, demo_song,
};

/// The frames in each of a worklet's blocks.
pub const BLOCK: usize = 128;
/// A render is made in memory, of which WebAssembly has 4 GiB.
const MAX_RENDER_BYTES: u64 = 1 << 30;

/// What a page plays.
pub struct Player {
    pub(crate) presets: Presets,
    pub(crate) patch: Patch,
    pub(crate) song_name: String,
    /// What the patch's sampler plays.
    file: Option<MemoryFile>,
    song: Song,
    score: Option<Score>,
    sample_rate: u32,
    rack: Rack,
    loader: Loader,
    notes: EventSender,
    /// The frame of the worklet's next block.
    clock: u64,
    block: [[f32; BLOCK]; 2],
    peaks: [f32; 2],
}

/// An offline rack reads no clock, and nothing that it could wait for is ever under way.
fn new_rack(patch: &Patch, sample_rate: u32) -> Rack {
    Rack::new(patch, Options::new(sample_rate as f32, Pace::Offline), Inline::default())
}

impl Player {
    /// With the usual preset, and the demo phrase as its song.
    pub fn new(sample_rate: u32) -> Self {
        let presets = Presets::factory(Catalog::built_in());
        let patch = presets.load(DEFAULT_PRESET).expect("the factory has it").patch;
        let mut rack = new_rack(&patch, sample_rate);
        Self {
            presets,
            patch,
            song_name: "Demo phrase".to_owned(),
            file: None,
            song: demo_song(),
            score: None,
            sample_rate,
            loader: rack.loader(),
            notes: rack.connect(),
            rack,
            clock: 0,
            block: [[0.0; BLOCK]; 2],
            peaks: [0.0; 2],
        }
    }

    /// Plays a MIDI message on a frame of the worklet's clock or, if that has passed, at once.
    pub fn send(&mut self, bytes: [u8; 3], frame: u64) {
        let frame = self.rack.frame() + frame.saturating_sub(self.clock);
        if let Some(message) = Message::from_midi(&bytes) {
            self.notes.send(Event { frame, message });
        }
    }

    /// The left and right of the block that begins on this frame of the worklet's clock.
    pub fn process(&mut self, frame: u64) -> &[[f32; BLOCK]; 2] {
        let cues = self.score.iter_mut().flat_map(|score| score.next_block(BLOCK));
        let [left, right] = &mut self.block;
        self.rack.process([left, right], cues.filter_map(Cue::for_the_rack));
        self.clock = frame + BLOCK as u64;
        for (peak, side) in self.peaks.iter_mut().zip(&self.block) {
            *peak = side.iter().fold(*peak, |peak, sample| peak.max(sample.abs()));
        }
        &self.block
    }

    /// The left's or the right's, since it was last taken.
    pub fn take_peak(&mut self, side: usize) -> f32 {
        std::mem::take(&mut self.peaks[side])
    }

    /// How much of the song has been played, unless it is stopped or over.
    pub fn progress(&self) -> Option<f32> {
        let score = self.score.as_ref().filter(|score| score.frame() < score.end_frame())?;
        Some(score.frame() as f32 / score.end_frame() as f32)
    }

    pub(crate) fn take_up(&mut self, patch: Patch, file: Option<MemoryFile>) {
        self.loader.load(&patch);
        (self.patch, self.file) = (patch, file);
    }

    /// Returns whether it was a song. After an error, all is as it was.
    pub(crate) fn open(&mut self, name: &str, bytes: Vec<u8>) -> Result<bool> {
        let (path, is_song) = (Path::new(name), midi::is_midi(&bytes));
        if is_song || has_extension(path, &["mid", "midi"]) {
            (self.song, self.song_name) = (Song::parse(&bytes)?, name.to_owned());
        } else if has_extension(path, &["toml"]) {
            self.open_preset(str::from_utf8(&bytes).context("it isn't UTF-8 text")?)?;
        } else if has_extension(path, &["sfz", "wasm"]) {
            bail!("SFZ instruments and scripts need the plugin or the app");
        } else {
            self.open_samples(path, MemoryFile::new(name, bytes))?;
        }
        Ok(is_song)
    }

    fn open_preset(&mut self, text: &str) -> Result<()> {
        let loaded = Patch::parse(Catalog::built_in(), text)?;
        if let Some(remark) = loaded.remarks.iter().find(|remark| remark.changes_the_sound()) {
            bail!("{remark}");
        }
        loaded.patch.prepare();
        let has_all = (0..consort_rack::LAYERS)
            .all(|layer| loaded.patch.readiness(layer) == Readiness::Ready);
        ensure!(has_all, "it plays files from a disk, which a page can't reach");
        self.take_up(loaded.patch, None);
        Ok(())
    }

    fn open_samples(&mut self, name: &Path, file: MemoryFile) -> Result<()> {
        let mut patch = Patch::new(Catalog::built_in());
        patch.name = name.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        // No thread could stream it.
        let link = FileLink {
            path: file.path().to_owned(),
            memory_mib: Some(u32::MAX),
            ..FileLink::default()
        };
        let index =
            patch.catalog().attachment_index("a.sampler.file").context("there is no sampler")?;
        patch.choose(index, &link.to_string())?;
        patch.prepare();
        if let Readiness::Failed(why) = patch.readiness(0) {
            bail!(
                "{}",
                why.strip_prefix(&format!("can't load {}: ", file.path().display()))
                    .unwrap_or(&why)
            );
        }
        self.take_up(patch, Some(file));
        Ok(())
    }

    fn macro_index(&self, number: usize) -> Option<usize> {
        self.patch.index_of(&format!("master.macro{}", number + 1))
    }

    pub(crate) fn macro_share(&self, number: usize) -> Option<f32> {
        self.macro_index(number)
            .map(|index| self.patch.params()[index].position(self.patch.values()[index]))
    }

    pub(crate) fn set_macro(&mut self, number: usize, share: f32) {
        let Some(index) = self.macro_index(number) else { return };
        self.patch.set_value(index, self.patch.params()[index].value_at(share).into());
        self.loader.edit(&self.patch);
    }

    pub(crate) fn play(&mut self, is_on: bool) {
        if is_on {
            self.rack.reset()
        } else {
            self.rack.hush()
        }
        self.score = is_on.then(|| Score::new(&self.song, self.sample_rate));
    }

    pub(crate) fn render(&self, seconds: Option<f64>) -> Result<Vec<u8>> {
        let sample_rate = self.sample_rate;
        let frames = seconds.map(|seconds| midi::frame_at(seconds, sample_rate));
        let bounce = Bounce {
            score: Score::new(&self.song, sample_rate),
            sample_rate,
            block_frames: 1024,
            frames,
        };
        let (longest, most) =
            (bounce.length_bounds().1, MAX_RENDER_BYTES / size_of::<[f32; 2]>() as u64);
        let minutes = most / u64::from(60 * sample_rate);
        ensure!(
            longest <= most,
            "a page renders up to {minutes} minutes; `consort render` does more"
        );

        let sample_format = hound::SampleFormat::Float;
        let spec = hound::WavSpec { channels: 2, sample_rate, bits_per_sample: 32, sample_format };
        let mut file =
            Cursor::new(Vec::with_capacity(128 + longest as usize * size_of::<[f32; 2]>()));
        let mut writer = hound::WavWriter::new(&mut file, spec)?;
        let write = |sides: &[&[f32]]| {
            let mut samples =
                sides[0].iter().zip(sides[1]).flat_map(|(&left, &right)| [left, right]);
            Ok(samples.try_for_each(|sample| writer.write_sample(sample))?)
        };
        bounce.run(&mut new_rack(&self.patch, sample_rate), write).map_err(|why| anyhow!(why))?;
        writer.finalize()?;
        Ok(file.into_inner())
    }
}
