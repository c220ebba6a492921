//! Playing a patch with stamped events.

use std::path::{Path, PathBuf};

use consort_measure::{Spectrum, rms};
use consort_rack::core::dsp::SimdLevel;
use consort_rack::core::notes::Message;
use consort_rack::core::{Inline, Pace};
use consort_rack::{Catalog, Options, Patch, Presets, Rack};

pub const RATE: usize = 48_000;

/// The empty patch with `key=value` settings, parted by spaces.
pub fn patch(settings: &str) -> Patch {
    with(Patch::new(Catalog::built_in()), settings)
}

pub fn with(mut patch: Patch, settings: &str) -> Patch {
    for (key, value) in settings.split_whitespace().map(|pair| pair.split_once('=').unwrap()) {
        assert_eq!(patch.set(key, value), Ok(None));
    }
    patch
}

pub fn preset(name: &str) -> Patch {
    Presets::factory(Catalog::built_in()).load(name).unwrap().patch
}

pub fn factory() -> Vec<Patch> {
    Presets::factory(Catalog::built_in()).names().map(preset).collect()
}

/// A wind has no key to let go of. These are the parameters that end it at zero: its intensity, and
/// the routings that could raise that. There are none for a patch without one.
pub fn wind_raisers(patch: &Patch) -> Vec<usize> {
    let blows = patch.kind(0).is_some_and(|kind| kind.key == "wind");
    let keys = (1..=8).map(|number| format!("mod{number}.amount")).chain(["intensity".into()]);
    keys.filter(|_| blows).map(|key| patch.index_of(&format!("a.wind.{key}")).unwrap()).collect()
}

/// Cues that end a patch's wind.
pub fn lull(frame: usize, patch: &Patch) -> impl Iterator<Item = (usize, Cue)> + use<> {
    wind_raisers(patch).into_iter().map(move |index| (frame, Cue::Set(index, 0.0)))
}

#[derive(Clone, Copy, Debug)]
pub enum Cue {
    Say(Message),
    Set(usize, f32),
}

pub fn on(frame: usize, key: u8) -> (usize, Cue) {
    strike(frame, key, 127)
}

pub fn strike(frame: usize, key: u8, velocity: u8) -> (usize, Cue) {
    midi(frame, [0x90, key, velocity])
}

pub fn off(frame: usize, key: u8) -> (usize, Cue) {
    midi(frame, [0x80, key, 0])
}

pub fn midi(frame: usize, bytes: [u8; 3]) -> (usize, Cue) {
    (frame, Cue::Say(Message::from_midi(&bytes).unwrap()))
}

pub fn set(frame: usize, key: &str, text: &str) -> (usize, Cue) {
    let catalog = Catalog::built_in();
    let index = catalog.index_of(key).unwrap();
    (frame, Cue::Set(index, catalog.params()[index].parse(text).unwrap() as f32))
}

pub fn rack(patch: &Patch, rate: usize) -> Rack {
    rack_at(patch, rate, SimdLevel::best())
}

pub fn rack_at(patch: &Patch, rate: usize, level: SimdLevel) -> Rack {
    Rack::new(patch, Options::new(rate as f32, Pace::Offline).with_simd(level), Inline::default())
}

/// Fills `out` as a host would, splitting blocks where a parameter moves. It allocates nothing.
pub fn drive(rack: &mut Rack, mut cues: &[(usize, Cue)], block: usize, out: &mut [Vec<f32>; 2]) {
    let (frames, mut start) = (out[0].len(), 0);
    while start < frames {
        let is_later_set =
            |(frame, cue): &&(usize, Cue)| *frame > start && matches!(cue, Cue::Set(..));
        let boundary = frames.min((start / block + 1) * block);
        let due = cues.iter().take_while(|(frame, _)| *frame < boundary);
        let end = due.clone().find(is_later_set).map_or(boundary, |(frame, _)| *frame);
        let due = cues.split_off(..due.take_while(|(frame, _)| *frame < end).count()).unwrap();
        for (_, cue) in due {
            if let Cue::Set(index, value) = cue {
                rack.set(*index, *value);
            }
        }
        let events = due.iter().filter_map(|(frame, cue)| match cue {
            Cue::Say(message) => Some((frame - start, *message)),
            Cue::Set(..) => None,
        });
        rack.process(out.each_mut().map(|channel| &mut channel[start..end]), events);
        start = end;
    }
}

/// Both channels, with the latency removed.
pub fn play_on(rack: &mut Rack, cues: &[(usize, Cue)], frames: usize) -> [Vec<f32>; 2] {
    let mut out = [0; 2].map(|_| vec![f32::NAN; frames + Rack::LATENCY]);
    drive(rack, cues, 256, &mut out);
    out.map(|mut channel| channel.split_off(Rack::LATENCY))
}

pub fn play(settings: &str, cues: &[(usize, Cue)], frames: usize) -> [Vec<f32>; 2] {
    play_on(&mut rack(&patch(settings), RATE), cues, frames)
}

pub fn left(settings: &str, cues: &[(usize, Cue)], frames: usize) -> Vec<f32> {
    let [left, _] = play(settings, cues, frames);
    left
}

/// The spectrum of the left channel, once the cues have had a fifth of a second to settle.
pub fn steady(settings: &str, cues: &[(usize, Cue)]) -> Spectrum {
    let from = cues.last().map_or(0, |(frame, _)| *frame) + RATE / 5;
    Spectrum::new(&left(settings, cues, from + RATE / 2)[from..], RATE as f64)
}

/// The RMS of the loudest 50 ms, by which one-shots are matched.
pub fn loudest_stretch(samples: &[f32]) -> f64 {
    let level = |stretch: &[f32]| rms(stretch) * (stretch.len() as f64 / (RATE / 20) as f64).sqrt();
    samples.chunks(RATE / 20).map(level).fold(0.0, f64::max)
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}

/// A folder of public test files, if there are any.
pub fn corpus(name: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("CONSORT_CORPUS");
    folder.is_none().then(|| eprintln!("skipped: CONSORT_CORPUS is unset"));
    Some(Path::new(&folder?).join(name))
}

/// Does what the audio thread would, and fails if that allocates or frees.
#[track_caller]
pub fn without_allocating(work: impl FnOnce()) {
    nice_assert_no_alloc::reset_violation_count();
    nice_assert_no_alloc::assert_no_alloc(work);
    assert_eq!(nice_assert_no_alloc::violation_count(), 0, "it allocates");
}
