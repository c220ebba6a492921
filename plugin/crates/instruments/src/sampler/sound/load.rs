//! From a link to a sound that can be played: which frames stay in memory, and reading those.

use std::collections::{BTreeSet, HashMap};
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, Weak};
use std::thread;
use std::time::SystemTime;

use consort_core::{Failure, FileLink, contain, lock};
use consort_formats::audio::{self, Decoder, Info, Raw};
use consort_formats::bank::{Bank, Format, Origin, Region, register};
use consort_formats::find::Finder;

use super::{Progress, Sample, Sound, waves};
use crate::recording::MAX_LOADED_BYTES;
use crate::recording::pages::{PAGE_FRAMES, bytes_a_frame};

/// A file whose sound would take more than this streams from disk.
pub const DEFAULT_MEMORY_MIB: u32 = 512;
/// So does any one recording that would take more than this share of that.
const LONG_SHARE: u64 = 8;
/// Heads cover the disk's delay. They are as long as this share of the memory allows, within bounds.
const HEADS_SHARE: u64 = 4;
const HEAD_PAGES: [u64; 2] = [2, 6];
const MAX_HEADS_BYTES: u64 = 4 << 30;
/// Further into a sample than this, a note that controllers have moved waits for the disk.
const MAX_OFFSET_SPREAD: f32 = 4.0 * PAGE_FRAMES as f32;
const MAX_THREADS: usize = 8;

/// Tells one file's sound from all others, and from its own earlier versions.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    origin: Origin,
    version: Option<(u64, SystemTime)>,
    heads: Option<BTreeSet<u32>>,
}

type Place = Mutex<Weak<Sample>>;

/// Every sample that any instance holds.
static SHARED: LazyLock<Mutex<HashMap<Identity, Arc<Place>>>> = LazyLock::new(Mutex::default);

pub(super) fn load(
    link: &FileLink,
    raw: Option<Raw>,
    progress: &Progress,
) -> Result<Sound, String> {
    let mut finder = Finder::default();
    let path = finder.search(&link.path, link.size).map_err(|why| why.to_string())?;
    let mut bank = Bank::open(&path, raw, &mut finder).map_err(|why| why.to_string())?;
    let mut infos =
        for_each(bank.recordings.len(), progress, |index| match &bank.recordings[index].origin {
            Origin::File(source) => Ok(Some(Decoder::open(source)?.info().clone())),
            _ => Ok(None),
        });
    // An SF3's samples had 16 bits before they were compressed.
    let is_sf3 = |info: &Info| bank.format == Format::SoundFont && info.format.contains("Vorbis");
    infos.iter_mut().flatten().flatten().for_each(|info| info.fits_16_bits |= is_sf3(info));

    let memory = u64::from(link.memory_mib.unwrap_or(DEFAULT_MEMORY_MIB)) << 20;
    let (heads, bytes) = plan(&bank, &infos, memory)?;
    progress.bytes[1].store(bytes.max(1), Relaxed);
    let loaded = for_each(infos.len(), progress, |index| {
        match (&bank.recordings[index].origin, &infos[index]) {
            (Origin::File(source), Ok(Some(info))) => {
                shared(source, info, heads[index].clone(), progress).map(Some)
            }
            (origin, Ok(_)) => Ok(Some(Arc::new(waves::generate(origin)))),
            (_, Err(_)) => Ok(None),
        }
    });
    lock(&SHARED).retain(|_, place| Arc::strong_count(place) > 1 || lock(place).strong_count() > 0);

    let (mut samples, silence) = (Vec::new(), Arc::new(waves::generate(&Origin::Silence)));
    for ((recording, info), sample) in bank.recordings.iter().zip(infos).zip(loaded) {
        let (name, place) = (&recording.name, &recording.place);
        let sample = info.and(sample).or_else(|why| match (&recording.origin, bank.format) {
            (Origin::File(source), Format::Kit | Format::SoundFont | Format::Sfz) => {
                bank.problems.lack(
                    place,
                    source.path.clone(),
                    format!("can't use sample `{name}`: {why}"),
                );
                Ok(None)
            }
            _ => Err(why),
        })?;
        if sample.as_ref().is_some_and(|sample| sample.info.is_cut_short) {
            bank.problems.remark(
                place,
                format!("sample `{name}` is cut short, and plays as far as it goes"),
            );
        }
        samples.push(sample.unwrap_or_else(|| Arc::clone(&silence)));
    }
    Ok(Sound::new(bank, samples))
}

/// Does a job for each index, on all cores. A decoder that panics loses only its own file.
fn for_each<T: Send + Sync>(
    count: usize,
    progress: &Progress,
    job: impl Fn(usize) -> Result<T, audio::Error> + Sync,
) -> Vec<Result<T, String>> {
    let (next, outcomes) =
        (AtomicUsize::new(0), (0..count).map(|_| OnceLock::new()).collect::<Vec<_>>());
    let work = || {
        while let Some(index) = Some(next.fetch_add(1, Relaxed))
            .filter(|index| *index < count && !progress.is_cancelled.load(Relaxed))
        {
            let outcome = contain(|| job(index).map_err(|why| Failure::Reported(why.to_string())));
            let _ = outcomes[index].set(outcome.map_err(|why| why.to_string()));
            progress.steps.fetch_add(1, Relaxed);
        }
    };
    thread::scope(|scope| {
        for _ in
            1..thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS).min(count)
        {
            scope.spawn(work);
        }
        work();
    });
    outcomes
        .into_iter()
        .map(|outcome| outcome.into_inner().unwrap_or_else(|| Err(String::new())))
        .collect()
}

type Heads = Option<BTreeSet<u32>>;

/// For each recording that streams, the pages that stay in memory; and the bytes of all that do.
fn plan(
    bank: &Bank,
    infos: &[Result<Option<Info>, String>],
    memory: u64,
) -> Result<(Vec<Heads>, u64), String> {
    let infos: Vec<_> =
        infos.iter().map(|info| info.as_ref().ok().and_then(Option::as_ref)).collect();
    let size = |info: &Info| info.frames * bytes_a_frame(info);
    let page_size = |info: &Info| PAGE_FRAMES as u64 * bytes_a_frame(info);
    let is_large = infos.iter().flatten().map(|info| size(info)).sum::<u64>() > memory;
    let one_page_each = infos.iter().flatten().map(|info| page_size(info)).sum::<u64>().max(1);
    let pages = (memory / HEADS_SHARE / one_page_each).clamp(HEAD_PAGES[0], HEAD_PAGES[1]);
    let streams = |info: &Info| {
        (is_large || size(info) > (memory / LONG_SHARE).min(MAX_LOADED_BYTES))
            && size(info) > (pages + 1) * page_size(info)
    };

    let mut heads: Vec<Heads> = infos
        .iter()
        .map(|info| info.filter(|info| streams(info)).map(|_| BTreeSet::new()))
        .collect();
    for region in &bank.regions {
        if let (Some(head), Some(info)) =
            (&mut heads[region.recording as usize], infos[region.recording as usize])
        {
            head.extend(head_pages(region, info.frames as i64, pages as i64));
        }
    }
    let kept = |(head, info): (&Heads, &Option<&Info>)| {
        info.map(|info| {
            head.as_ref().map_or(size(info), |head| head.len() as u64 * page_size(info))
        })
    };
    match heads.iter().zip(&infos).filter_map(kept).sum() {
        bytes if bytes <= MAX_HEADS_BYTES.max(memory) => Ok((heads, bytes)),
        _ => Err(format!(
            "even the starts of its samples pass the limit of {} GiB",
            MAX_HEADS_BYTES >> 30
        )),
    }
}

/// The pages that a region may begin in, and those that follow them.
fn head_pages(region: &Region, frames: i64, pages: i64) -> impl Iterator<Item = u32> {
    const PAGE: i64 = PAGE_FRAMES as i64;
    let movers =
        region.wiring.modulators.iter().filter(|modulator| modulator.target == register::OFFSET);
    let spread =
        movers.map(|modulator| modulator.amount.max(0.0)).sum::<f32>().min(MAX_OFFSET_SPREAD)
            as i64;
    let first =
        i64::from(region.playback.offset) + region.registers[usize::from(register::OFFSET)] as i64;
    // The interpolator looks a little way back.
    let ends = [first - PAGE / 8, first + spread + pages * PAGE - 1];
    let end = region.playback.end.map_or(frames, |end| frames.min(end.into()));
    let [low, high] =
        if region.playback.is_reversed { [end - 1 - ends[1], end - 1 - ends[0]] } else { ends };
    (low.clamp(0, frames - 1) / PAGE) as u32..=(high.clamp(0, frames - 1) / PAGE) as u32
}

/// Reads a sample, unless another instance has it or is reading it.
fn shared(
    source: &audio::Source,
    info: &Info,
    heads: Heads,
    progress: &Progress,
) -> Result<Arc<Sample>, audio::Error> {
    // A file in memory has no version, and only one path.
    let version =
        source.path.metadata().and_then(|found| Ok((found.len(), found.modified()?))).ok();
    let path = source.path.canonicalize().unwrap_or_else(|_| source.path.clone());
    let origin = Origin::File(audio::Source { path, ..source.clone() });
    let place = Arc::clone(
        lock(&SHARED).entry(Identity { origin, version, heads: heads.clone() }).or_default(),
    );
    let mut place = lock(&place);
    let count = |bytes| {
        progress.bytes[0].fetch_add(bytes, Relaxed);
        progress.steps.fetch_add(1, Relaxed);
        if progress.is_cancelled.load(Relaxed) {
            Err(std::io::ErrorKind::Interrupted.into())
        } else {
            Ok(())
        }
    };
    let sample = match place.upgrade() {
        Some(sample) => count(sample.bytes()).map(|()| sample)?,
        // A SoundFont's songs are dense, and most of their voices are tails.
        None if source.bytes.is_some() => {
            Arc::new(Sample::read(source, info, heads, &count)?.measured(&count)?)
        }
        None => Arc::new(Sample::read(source, info, heads, &count)?),
    };
    *place = Arc::downgrade(&sample);
    Ok(sample)
}
