//! Audio files that sox, FFmpeg and others have written, against what those decode.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use consort_dsp::Random;
use consort_formats::audio::{Decoder, Source};
use consort_measure::fixtures::{Wav, sine};
use tempfile::TempDir;

/// FFmpeg's arguments, the extension, and how far our samples may lie from its own.
const TYPES: &[(&str, &str, f32)] = &[
    ("-c:a pcm_u8", "wav", 0.0),
    ("-c:a pcm_s16le", "wav", 0.0),
    ("-c:a pcm_s16le -rf64 always", "wav", 0.0),
    ("-c:a pcm_s24le -ac 6", "wav", 0.0),
    ("-c:a pcm_s32le -ar 192000", "wav", 0.0),
    ("-c:a pcm_f32le", "wav", 0.0),
    ("-c:a pcm_f64le", "wav", 0.0),
    ("-c:a pcm_alaw", "wav", 0.0),
    ("-c:a pcm_mulaw -ar 8000", "wav", 0.0),
    ("-c:a adpcm_ima_wav", "wav", 0.0),
    ("-c:a adpcm_ms", "wav", 0.0),
    ("-c:a pcm_s8", "aiff", 0.0),
    ("-c:a pcm_s16be", "aiff", 0.0),
    ("-c:a pcm_s16le", "aiff", 0.0),
    ("-c:a pcm_s24be -ac 1", "aiff", 0.0),
    ("-c:a pcm_f32be", "aiff", 0.0),
    ("-c:a pcm_mulaw", "aiff", 0.0),
    ("-sample_fmt s16", "flac", 0.0),
    ("-sample_fmt s32 -ac 1", "flac", 0.0),
    ("-c:a libvorbis", "ogg", 1e-5),
    ("-c:a libmp3lame", "mp3", 1e-4),
    ("-c:a libmp3lame -q:a 2 -write_xing 0 -af volume=enable=gt(t\\,0.5):volume=0", "mp3", 1e-4),
    ("-c:a libmp3lame -q:a 4 -ac 1 -ar 22050", "mp3", 1e-4),
];

fn output_of(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn ffmpeg(input: &Path, arguments: &str, output: &Path) -> Vec<u8> {
    let mut command = Command::new("ffmpeg");
    command.args(["-v", "error", "-y", "-i"]).arg(input).args(arguments.split(' '));
    output_of(command.arg(output))
}

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

fn by_ffmpeg(path: &Path) -> Vec<f32> {
    floats(&ffmpeg(path, "-f f32le", "-".as_ref()))
}

fn by_sox(path: &Path) -> Vec<f32> {
    let output = Command::new("sox").arg(path).args(["-t", "s32", "-L", "-"]).output().unwrap();
    let samples = output.stdout.as_chunks().0.iter();
    samples.map(|&bytes| i32::from_le_bytes(bytes) as f32 / 2_147_483_648.0).collect()
}

fn decoded(source: &Source) -> Vec<f32> {
    let samples = Decoder::open(source).and_then(|mut decoder| decoder.read_all());
    samples.unwrap_or_else(|why| panic!("{source:?}: {why}"))
}

/// `None` if the lengths differ.
fn distance(ours: &[f32], theirs: &[f32]) -> Option<f32> {
    let gaps = ours.iter().zip(theirs).map(|(ours, theirs)| (ours - theirs).abs());
    (ours.len() == theirs.len()).then(|| gaps.fold(0.0, f32::max))
}

struct Studio(TempDir);

impl Studio {
    /// With a tone and some noise in stereo, of a length that fills no codec's last block.
    fn new(frames: usize) -> Self {
        let (studio, mut random) = (Self(tempfile::tempdir().unwrap()), Random::new(1));
        let frame = |tone: f32| [tone, 0.5 * tone + 0.1 * random.unit()];
        let samples = sine(441.7, 44_100, frames).into_iter().flat_map(frame).collect();
        let wav = Wav { samples, channels: 2, rate: 44_100, is_float: true, marks: None };
        fs::write(studio.0.path().join("source.wav"), wav.bytes()).unwrap();
        studio
    }

    fn convert(&self, arguments: &str, extension: &str) -> PathBuf {
        let path = self.0.path().join("converted").with_extension(extension);
        ffmpeg(&self.0.path().join("source.wav"), arguments, &path);
        path
    }
}

#[test]
fn every_type_gives_ffmpegs_samples_whole_and_in_pieces_in_any_order() {
    let (studio, mut random, mut faults) = (Studio::new(100_003), Random::new(2), Vec::new());
    for (arguments, extension, allowed) in TYPES {
        let path = studio.convert(arguments, extension);
        let whole = decoded(&Source::file(&path));
        let references = [by_ffmpeg(&path), by_sox(&path)];
        let gaps = references.each_ref().map(|theirs| distance(&whole, theirs));
        if !gaps.iter().flatten().any(|gap| gap <= allowed) {
            let lengths = (whole.len(), references.map(|theirs| theirs.len()));
            faults.push(format!("{extension} {arguments}: {gaps:?}, lengths {lengths:?}"));
        }

        let mut decoder = Decoder::open(&Source::file(&path)).unwrap();
        let channels = decoder.info().channels;
        for _ in 0..40 {
            let start = random.below(whole.len() / channels);
            let mut piece = vec![1.0; 3000 * channels];
            decoder.read(start as u64, &mut piece).unwrap();
            let expected = whole[start * channels..].iter().chain(std::iter::repeat(&0.0));
            if !piece.iter().eq(expected.take(piece.len())) {
                faults.push(format!("{extension} {arguments}: the piece at {start}"));
                break;
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn tags_at_the_end_change_nothing() {
    let studio = Studio::new(20_000);
    let id3 = [&b"TAG"[..], &[b' '; 125]].concat();
    let mut random = Random::new(4);
    let mut ape: Vec<_> = (0..50_000).map(|_| random.bits() as u8).collect();
    ape.extend(
        b"APETAGEX"
            .iter()
            .chain([2000_u32, 50_032, 1, 0, 0, 0].map(u32::to_le_bytes).as_flattened()),
    );
    for (arguments, extension) in [("-sample_fmt s16", "flac"), ("-write_xing 0", "mp3")] {
        let path = studio.convert(arguments, extension);
        let (bytes, plain) = (fs::read(&path).unwrap(), decoded(&Source::file(&path)));
        for tags in [&id3[..], &ape, &[&ape[..], &id3].concat()] {
            fs::write(&path, [&bytes, tags].concat()).unwrap();
            assert_eq!(distance(&decoded(&Source::file(&path)), &plain), Some(0.0), "{extension}");
        }
    }
}

#[test]
fn an_mp3_frame_that_cannot_be_decoded_leaves_a_gap_and_the_rest_in_its_place() {
    let studio = Studio::new(50_000);
    // At this rate each frame has 384 bytes.
    let path = studio.convert("-ar 48000 -b:a 128k -write_xing 0 -id3v2_version 0", "mp3");
    let (mut bytes, whole) = (fs::read(&path).unwrap(), decoded(&Source::file(&path)));
    bytes[20 * 384 + 4..][..32].fill(0xFF);
    fs::write(&path, bytes).unwrap();
    let (mended, frame) = (decoded(&Source::file(&path)), 2 * 1152);
    assert!(mended[20 * frame..][..frame].iter().all(|sample| *sample == 0.0));
    assert_eq!(distance(&mended[26 * frame..], &whole[26 * frame..]), Some(0.0));
}

#[test]
fn an_mp3_file_that_changes_its_format_is_refused() {
    let studio = Studio::new(20_000);
    let part = |channels| {
        fs::read(studio.convert(&format!("-ac {channels} -write_xing 0 -id3v2_version 0"), "mp3"))
            .unwrap()
    };
    let path = studio.0.path().join("joined.mp3");
    fs::write(&path, [part(1), part(2)].concat()).unwrap();
    let why = Decoder::open(&Source::file(path)).unwrap().read_all().unwrap_err();
    assert!(why.to_string().contains("a packet can't be decoded at 0.50 s"), "{why}");
}

#[test]
fn an_ogg_file_that_begins_in_mid_stream_has_its_own_length() {
    let studio = Studio::new(200_000);
    let late = decoded(&Source::file(studio.convert("-c:a libvorbis -output_ts_offset 60", "ogg")));
    assert!((late.len() / 2).abs_diff(200_000) <= 2048, "{}", late.len());
}

#[test]
fn a_tiny_flac_file_can_be_read_again_from_any_frame() {
    let studio = Studio::new(30_000);
    let source = Source::file(studio.convert("-sample_fmt s16 -af pan=mono|c0=0.003*c0", "flac"));
    let mut decoder = Decoder::open(&source).unwrap();
    let (whole, mut piece) = (decoder.read_all().unwrap(), [0.0; 10_000]);
    decoder.read(100, &mut piece).unwrap();
    assert_eq!(piece, whole[100..10_100]);
}

#[test]
fn headerless_pcm_is_read_as_its_stated_type() {
    let studio = Studio::new(1000);
    let source = by_ffmpeg(&studio.0.path().join("source.wav"));
    let wide = ["s16", "u16", "s24", "u24", "s32", "u32", "f32", "f64"];
    let wide =
        wide.iter().flat_map(|name| ["le", "be"].map(|order| (format!("{name}{order}"), 4e-5)));
    for (name, allowed) in wide.chain(["s8", "u8", "alaw", "mulaw"].map(|name| (name.into(), 0.02)))
    {
        let path = studio.convert(&format!("-f {name}"), "raw");
        let raw = Some(format!("{name},44100,2").parse().unwrap());
        let gap = distance(&decoded(&Source { raw, ..Source::file(&path) }), &source);
        assert!(gap.is_some_and(|gap| gap < allowed), "{name}: {gap:?}");
    }
}

#[test]
fn what_cannot_be_read_is_told_with_its_cause() {
    let studio = Studio::new(1000);
    let why = |path: &Path| Decoder::open(&Source::file(path)).err().unwrap().to_string();
    assert!(why(&studio.convert("-f s16le", "raw")).contains("state its type"));
    assert!(why(&studio.convert("-c:a adpcm_yamaha", "wav")).contains("convert it to PCM WAV"));
    let path = studio.0.path().join("empty.wav");
    fs::write(&path, []).unwrap();
    assert_eq!(why(&path), "it is empty");
}

#[test]
fn damaged_files_give_samples_or_an_error() {
    let (studio, mut random) = (Studio::new(5000), Random::new(3));
    let rounds = std::env::var("CONSORT_FUZZ").map_or(100, |rounds| rounds.parse().unwrap());
    let mut read = 0;
    for (arguments, extension, _) in TYPES {
        let path = studio.convert(arguments, extension);
        let sound = fs::read(&path).unwrap();
        for round in 0..rounds {
            let mut bytes = sound.clone();
            let mut below = |limit| random.below(limit);
            for _ in 0..=below(4) {
                let at = below(if round % 2 == 0 { 120 } else { sound.len() });
                bytes[at] = [0, 0xFF, 0x7F, below(256) as u8][below(4)];
            }
            bytes.truncate(if round % 5 == 0 { below(sound.len()) } else { sound.len() });
            fs::write(&path, bytes).unwrap();
            let Ok(mut decoder) = Decoder::open(&Source::file(&path)) else { continue };
            let mut piece = vec![0.0; 4000 * decoder.info().channels];
            for start in [0, decoder.info().frames / 2] {
                read += usize::from(decoder.read(start, &mut piece).is_ok());
            }
        }
    }
    assert!(read > rounds * TYPES.len() / 2);
}

#[test]
fn the_corpus_gives_the_samples_of_sox_or_ffmpeg() {
    let Some(corpus) = std::env::var_os("CONSORT_CORPUS").map(PathBuf::from) else { return };
    let files = ["wav", "flac"].iter().flat_map(|folder| corpus.join(folder).read_dir().unwrap());
    let files = files.map(|entry| entry.unwrap().path());
    let mut faults = Vec::new();
    for path in files.filter(|path| !path.to_string_lossy().contains("LICENSE")) {
        let ours = decoded(&Source::file(&path));
        // Neither reads these two: the values are those that their author's library expects.
        if path.to_string_lossy().contains("24bit-4byte") {
            assert_eq!(ours, [-96.0, 23_052.0, 8_388_607.0, -8_360_672.0].map(|n| n / 8_388_608.0));
            continue;
        }
        let mut command = Command::new("ffmpeg");
        command.arg("-i").arg(&path).args(["-f", "f32le", "-"]);
        let references = [floats(&command.output().unwrap().stdout), by_sox(&path)];
        if !references.contains(&ours) {
            let found = references.map(|theirs| (theirs.len(), distance(&ours, &theirs)));
            faults.push(format!("{path:?}: {} samples against {found:?}", ours.len()));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
