//! The audio file that a user picks for a script, whole as a [`Blob`] or piece by piece as a [`Stream`].

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use consort_core::{
    Attached, Attachment, Blob, Failure, FileLink, Paged, Readiness, Resource, Storage, Stream,
    WorkerThread, lock,
};
use consort_formats::audio::{self, Converter, Decoder, Source};
use consort_formats::find::Finder;

use crate::player::Commission;

type Frame = [f32; 2];

const MAX_BLOB_BYTES: usize = 256 << 20;
const PAGE_FRAMES: usize = 8192;
/// The most frames of one read of a stream, and how many pages are kept ready after them.
const MAX_STREAM_READ: usize = 4 * PAGE_FRAMES;
const PAGES_AHEAD: usize = 8;

pub const ATTACHMENT: Attachment = Attachment {
    key: "audio",
    name: "Audio",
    help: "A recording for the script to read. The patch holds its path and size.",
    default: "",
    file: "an audio file",
    extensions: &audio::EXTENSIONS,
    names: Vec::new,
    implies: &[],
    storage: Storage::Linked,
    open,
};

fn open(text: &str) -> Result<Attached, String> {
    let link = FileLink::parse(text);
    let raw = link.raw.as_deref().map(str::parse).transpose()?;
    let (found, blob, racks) = Default::default();
    Ok(Attached(Arc::new(AudioFile { link, raw, found, blob, racks })))
}

/// What `a.script.audio` stands for.
pub struct AudioFile {
    link: FileLink,
    raw: Option<audio::Raw>,
    found: Mutex<Option<Result<Source, String>>>,
    /// With its rate.
    blob: Mutex<Option<(f32, Blob<Frame>)>>,
    racks: AtomicUsize,
}

impl AudioFile {
    /// Where it was last seen, if there is a file.
    pub fn path(&self) -> Option<&Path> {
        Some(&*self.link.path).filter(|path| !path.as_os_str().is_empty())
    }

    fn cant(&self, why: impl std::fmt::Display) -> String {
        format!("can't load {}: {why}", self.link.path.display())
    }

    fn source(&self) -> Option<Result<Source, String>> {
        let path = self.path()?;
        let find = || {
            let path =
                Finder::default().search(path, self.link.size).map_err(|why| self.cant(why))?;
            let source = Source { raw: self.raw, ..Source::file(path) };
            Decoder::open(&source).map(|_| source).map_err(|why| self.cant(why))
        };
        Some(lock(&self.found).get_or_insert_with(find).clone())
    }

    fn blob(&self, mut converter: Converter, sample_rate: f32) -> Result<Blob<Frame>, String> {
        let mut kept = lock(&self.blob);
        if let Some((_, blob)) = kept.as_ref().filter(|kept| kept.0 == sample_rate) {
            return Ok(blob.clone());
        } else if converter.frames() > (MAX_BLOB_BYTES / size_of::<Frame>()) as u64 {
            return Err(self.cant(format!(
                "decoded, it is past a blob's limit of {} MiB; a script has to stream it",
                MAX_BLOB_BYTES >> 20
            )));
        }
        let blob = converter.read(0, usize::MAX).map_err(|why| self.cant(why))?.into();
        Ok(kept.insert((sample_rate, blob)).1.clone())
    }
}

impl Resource for AudioFile {
    /// A file that was missing is looked for again.
    fn prepare(&self) {
        lock(&self.found).take_if(|found| found.is_err());
    }

    fn readiness(&self) -> Readiness {
        self.source().and_then(Result::err).map_or(Readiness::Ready, Readiness::Failed)
    }

    fn hold(&self) {
        self.racks.fetch_add(1, SeqCst);
    }

    fn release(&self) {
        if self.racks.fetch_sub(1, SeqCst) == 1 {
            *lock(&self.blob) = None;
        }
    }
}

struct Pages {
    source: Source,
    sample_rate: f32,
}

impl Paged for Pages {
    type Page = Vec<Frame>;
    type Reader = Converter;

    fn open(&self) -> Result<Converter, String> {
        Converter::open(&self.source, self.sample_rate).map_err(|why| self.cant(&why))
    }

    fn read(&self, converter: &mut Converter, page: u32) -> Result<Vec<Frame>, String> {
        converter
            .read(u64::from(page) * PAGE_FRAMES as u64, PAGE_FRAMES)
            .map_err(|why| self.cant(&why))
    }
}

impl Pages {
    fn cant(&self, why: &audio::Error) -> String {
        format!("can't read {}: {why}", self.source.path.display())
    }
}

/// One player's way to the file. With no file, all is silence.
#[derive(Default)]
pub struct Recording {
    pub frames: u64,
    /// The whole of it, or for a stream its beginning, which is then there at once.
    head: Option<Blob<Frame>>,
    stream: Option<(Stream<Pages>, Arc<Pages>)>,
}

impl Recording {
    pub fn open(
        commission: &Commission<'_>,
        as_blob: bool,
        as_stream: bool,
    ) -> Result<Self, String> {
        let wanted = commission.audio.filter(|_| as_blob || as_stream);
        let Some((file, source)) = wanted.and_then(|file| Some((file, file.source()?))) else {
            return Ok(Self::default());
        };
        let pages = Pages { source: source?, sample_rate: commission.sample_rate };
        let mut converter = pages.open()?;
        let frames = converter.frames();
        if as_blob {
            return Ok(Self {
                frames,
                head: Some(file.blob(converter, pages.sample_rate)?),
                stream: None,
            });
        }
        let head = converter.read(0, MAX_STREAM_READ).map_err(|why| file.cant(why))?;
        let stream = Stream::new(1, commission.patience.clone(), WorkerThread::default());
        Ok(Self { frames, head: Some(head.into()), stream: Some((stream, Arc::new(pages))) })
    }

    pub fn read_blob(&self, first: i64, out: &mut [u8]) {
        out.fill(0);
        copy(self.head.as_deref().unwrap_or_default(), first, out);
    }

    /// Returns whether the frames had come from the disk. If not, they are silent.
    pub fn read_stream(&mut self, first: i64, out: &mut [u8]) -> Result<bool, Failure> {
        let count = out.len() / size_of::<Frame>();
        if count > MAX_STREAM_READ {
            return Err(Failure::Reported(format!(
                "it read {count} frames of a stream at once; the limit is {MAX_STREAM_READ}"
            )));
        }
        self.read_blob(first, out);
        let Some((stream, source)) = &mut self.stream else { return Ok(true) };
        let frames = self.frames as i64;
        let [start, end] = [first, first.saturating_add(count as i64)]
            .map(|frame| frame.max(MAX_STREAM_READ as i64).min(frames) as usize);
        let first_page = start / PAGE_FRAMES;
        let urgent = if start < end { end.div_ceil(PAGE_FRAMES) - first_page } else { 0 };
        let ahead = (frames as usize)
            .div_ceil(PAGE_FRAMES)
            .saturating_sub(first_page)
            .min(urgent + PAGES_AHEAD);
        let pages: [u32; consort_core::CURSOR_PAGES] =
            std::array::from_fn(|at| (first_page + at) as u32);
        let has_come = stream.want(0, source, &pages[..ahead], urgent)?;
        for &page in &pages[..urgent] {
            let held = stream.page(0, page).map_or(&[][..], Vec::as_slice);
            copy(held, first - i64::from(page) * PAGE_FRAMES as i64, out);
        }
        Ok(has_come)
    }

    #[inline]
    pub fn end_block(&mut self) {
        self.stream.iter_mut().for_each(|(stream, _)| stream.wake());
    }
}

/// Fills the part of `out` that `frames` covers, if `out` begins on frame `first` of those.
fn copy(frames: &[Frame], first: i64, out: &mut [u8]) {
    let [skipped, lead] = [first, first.saturating_neg()]
        .map(|frames| (frames.max(0) as usize).saturating_mul(size_of::<Frame>()));
    let from = bytemuck::cast_slice::<_, u8>(frames).get(skipped..).unwrap_or_default();
    let to = out.get_mut(lead..).unwrap_or_default();
    let len = from.len().min(to.len());
    to[..len].copy_from_slice(&from[..len]);
}
