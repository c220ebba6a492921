//! A few words that play a patch and say what must be heard.
//!
//! | Word | Meaning |
//! |---|---|
//! | `@0.5` | What follows happens at this second. |
//! | `+60`, `+60/100`, `-60` | A key goes down, at velocity 127 or another, or comes up. |
//! | `c1=127`, `bend=8191`, `press=127`, `k60=127`, `program=3`, `bpm=90`, `channel=9` | Other messages, and the channel of those that follow. |
//! | `hz=440`, `db=-6`, `left=0`, `right=0`, `band660=-6` | The strongest frequency, and levels against a plain note's, round this moment, or up to it if a message follows. `~` adds a tolerance, and `db<-60` and `db>-60` are bounds. |
//! | `side=-6`, `pan=50` | The level of half the channels' difference, and the place that their levels stand for. |
//! | `rmshz=440` | The root mean square of all frequencies, each weighted by its power. |
//! | `gain1000=-3`, `cutoff=500` | Against the same SFZ file without filters and EQ: the gain at a frequency, and the cutoff that the stopband of a resonant two-pole lowpass stands for. |
//! | `onset=0.5`, `polarity=-1` | The second at which sound begins, and the sign of its first swing on the left. |
//! | `span=0.4` | The checks that follow measure over this many seconds. |
//! | `hz=440..880` | The script is played many times over. Each result is in the range, and some are in each outer third. |
//! | `logged=word` | One of the file's problems has this word. |
//! | `silent`, `sounds`, `voices=2` | As they say. |

use std::cell::LazyCell;
use std::f64::consts::{FRAC_PI_4, PI, SQRT_2, TAU};

use consort_measure::{Spectrum, cents, db, onset, peak, rms};
use consort_rack::Patch;
use consort_rack::core::notes::Message;

use super::{loaded, playing, problems, sound_of};
use crate::support::{Cue, RATE, drive, midi, rack};

/// Levels are measured over this long on either side, and frequencies over twice that.
const REACH: usize = RATE / 80;
/// Even chances miss an outer third in this many rounds once in 8,000 times.
const ROUNDS: usize = 24;
/// Where `cutoff` looks at the stopband. A short stretch of noise is too uneven for one place.
const STOPBAND_HZ: [f64; 8] = [6000.0, 6500.0, 7000.0, 7500.0, 8000.0, 8500.0, 9000.0, 9500.0];

struct Check<'a> {
    frame: usize,
    /// How far it measures on either side, if the script says.
    reach: Option<usize>,
    /// Whether it measures up to its frame, since a message follows there.
    looks_back: bool,
    word: &'a str,
    name: &'a str,
    value: &'a str,
}

#[derive(Default)]
struct Script<'a> {
    cues: Vec<(usize, Cue)>,
    checks: Vec<Check<'a>>,
    /// The length of a round, in whole blocks.
    frames: usize,
    rounds: usize,
}

/// What a patch has made of a script.
struct Take {
    out: [Vec<f32>; 2],
    /// After each block.
    voices: Vec<f64>,
}

impl<'a> Script<'a> {
    fn new(text: &'a str) -> Self {
        let (mut frame, mut channel, mut reach) = (0, 0, None);
        let Self { mut cues, mut checks, .. } = Self::default();
        let frames = |seconds: &str| (seconds.parse::<f64>().unwrap() * RATE as f64) as usize;
        for word in text.split_whitespace() {
            let (name, value) = word.split_once(['=', '<', '>', '/']).unwrap_or((word, "127"));
            let (number, byte) =
                (|| name[1..].parse::<u8>().unwrap(), || value.parse::<u8>().unwrap());
            let mut send = |status: u8, first, second| {
                cues.push(midi(frame, [status | channel, first, second]))
            };
            match name {
                "channel" => channel = byte(),
                "span" => reach = Some(frames(value) / 2),
                "press" => send(0xD0, byte(), 0),
                "program" => send(0xC0, byte(), 0),
                "bend" => cues.push((
                    frame,
                    Cue::Say(Message::Bend { channel, value: value.parse().unwrap() }),
                )),
                "bpm" => cues.push((frame, Cue::Say(Message::Tempo(value.parse().unwrap())))),
                _ => match name.as_bytes()[0] {
                    b'@' => frame = frames(&name[1..]),
                    b'+' => send(0x90, number(), byte()),
                    b'-' => send(0x80, number(), 0),
                    b'c' if name != "cutoff" => send(0xB0, number(), byte()),
                    b'k' => send(0xA0, number(), byte()),
                    _ => checks.push(Check { frame, reach, looks_back: false, word, name, value }),
                },
            }
        }
        for check in &mut checks {
            check.looks_back = cues.iter().any(|cue| cue.0 == check.frame);
        }
        let frames = (frame + 8 * REACH + reach.unwrap_or(0)).next_multiple_of(REACH);
        Self { cues, checks, frames, rounds: if text.contains("..") { ROUNDS } else { 1 } }
    }

    fn play(&self, patch: &Patch) -> Take {
        let (mut rack, mut out) = (rack(patch, RATE), [Vec::new(), Vec::new()]);
        let (mut remote, mut voices) = (rack.remote(), Vec::new());
        for start in (0..self.rounds).flat_map(|_| (0..self.frames).step_by(REACH)) {
            let due = self.cues.iter().filter(|cue| (start..start + REACH).contains(&cue.0));
            let mut block = [vec![0.0; REACH], vec![0.0; REACH]];
            drive(
                &mut rack,
                &due.map(|cue| (cue.0 - start, cue.1)).collect::<Vec<_>>(),
                REACH,
                &mut block,
            );
            out.iter_mut().zip(block).for_each(|(out, block)| out.extend(block));
            voices.push(remote.meters().layers[0].instrument.voices as f64);
        }
        assert_eq!(rack.layers().failure(0), None);
        Take { out, voices }
    }

    /// Plays a copy of a patch's SFZ file that has no cutoffs and no gains of bands.
    fn play_unfiltered(&self, patch: &Patch) -> Take {
        let file = sound_of(patch).bank.recordings[0].place.file.clone();
        let mut text = format!("<control> default_path={}/\n", file.parent().unwrap().display());
        for line in String::from_utf8_lossy(&std::fs::read(&file).unwrap()).lines() {
            let is_kept = |word: &&str| !word.contains("cutoff") && !word.contains("gain");
            text += &(line.split_whitespace().filter(is_kept).collect::<Vec<_>>().join(" ") + "\n");
        }
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("unfiltered.sfz");
        std::fs::write(&path, text).unwrap();
        let copy = playing(&path, "");
        loaded(&copy);
        self.play(&copy)
    }
}

impl Check<'_> {
    /// What it finds in the round that begins on the frame `start`.
    fn measure<'t>(
        &self,
        take: &'t Take,
        unfiltered: impl Fn() -> &'t Take,
        start: usize,
        plain: f64,
    ) -> f64 {
        let frame = start + self.frame;
        let around = |take: &Take, reach: usize, [left, right]: [f32; 2]| -> Vec<f32> {
            let reach = self.reach.unwrap_or(reach);
            let end = if self.looks_back { frame } else { frame + 32 + reach };
            let mixed = |at: usize| left * take.out[0][at] + right * take.out[1][at];
            (end.saturating_sub(2 * reach)..end).map(mixed).collect()
        };
        let [left, right, side] =
            [[1.0, 0.0], [0.0, 1.0], [0.5, -0.5]].map(|mix| rms(&around(take, REACH, mix)));
        let spectrum = |reach| Spectrum::new(&around(take, reach, [0.5; 2]), RATE as f64);
        let level = |rms: f64| db(rms / plain).max(-200.0);
        let gain = |hz: f64| {
            let [wet, dry] = [take, unfiltered()].map(|take| {
                let samples = around(take, REACH, [0.5; 2]);
                let three_bins = 3.0 * RATE as f64 / samples.len() as f64;
                Spectrum::new(&samples, RATE as f64).band(hz - three_bins, hz + three_bins)
            });
            wet / dry
        };
        let (kind, hz) = self.name.split_at(self.name.trim_end_matches(char::is_numeric).len());
        let so_far = &take.out[0][start..frame];
        match kind {
            "hz" => spectrum(2 * REACH).strongest_hz(),
            "rmshz" => {
                let samples = around(take, 2 * REACH, [0.5; 2]);
                let steps: Vec<_> = samples.windows(2).map(|pair| pair[1] - pair[0]).collect();
                // The spectrum's window keeps the beats between partials out of the sums.
                let whole = |samples| Spectrum::new(samples, RATE as f64).band(0.0, RATE as f64);
                whole(&steps) / whole(&samples) * RATE as f64 / TAU
            }
            "db" | "silent" | "sounds" => level(libm::hypot(left, right) / SQRT_2),
            "left" => level(left),
            "right" => level(right),
            "side" => level(side),
            "pan" => 100.0 * (libm::atan2(right, left) / FRAC_PI_4 - 1.0),
            "band" => level(spectrum(6 * REACH).amplitude(hz.parse().unwrap()) / SQRT_2),
            "gain" => db(gain(hz.parse().unwrap())),
            "cutoff" => {
                // Far above its cutoff the gain is 1 / (x² − 1), on the bilinear transform's scale.
                let cutoffs = STOPBAND_HZ.map(|hz| {
                    let x = (1.0 + 1.0 / gain(hz)).sqrt();
                    libm::atan(libm::tan(PI * hz / RATE as f64) / x) * RATE as f64 / PI
                });
                cutoffs.iter().sum::<f64>() / cutoffs.len() as f64
            }
            "onset" => onset(so_far).map_or(f64::NAN, |frame| frame as f64 / RATE as f64),
            "polarity" => {
                let half = 0.5 * peak(so_far) as f32;
                so_far.iter().find(|x| x.abs() > half).map_or(0.0, |x| x.signum().into())
            }
            "voices" => take.voices[(frame / REACH).saturating_sub(1)],
            _ => panic!("`{}` is no word of a script", self.word),
        }
    }

    /// Takes what was found in each round.
    fn holds(&self, found: &[f64]) -> bool {
        let (wanted, own_tolerance) = self.value.split_once('~').unwrap_or((self.value, ""));
        let tolerance = own_tolerance.parse().unwrap_or(match self.name {
            "hz" | "rmshz" => 6.0,
            "cutoff" => 25.0,
            "pan" => 1.0,
            "onset" => 0.002,
            "voices" | "polarity" => 0.0,
            _ => 0.3,
        });
        let above = |found: f64, wanted: &str| match self.name {
            "hz" | "rmshz" | "cutoff" => cents(found, wanted.parse().unwrap()),
            _ => found - wanted.parse::<f64>().unwrap(),
        };
        if let Some((low, high)) = wanted.split_once("..") {
            let third = above(high.parse().unwrap(), low) / 3.0;
            let margins: [Vec<f64>; 2] = [(1.0, low), (-1.0, high)]
                .map(|(sign, end)| found.iter().map(|&found| sign * above(found, end)).collect());
            return margins.iter().all(|margins| {
                margins.iter().all(|&margin| margin >= -tolerance)
                    && margins.iter().any(|&margin| margin < third)
            });
        }
        found.iter().all(|&found| match self.name {
            "silent" => found < -75.0,
            "sounds" => found > -40.0,
            _ if self.word.contains('<') => above(found, wanted) < 0.0,
            _ if self.word.contains('>') => above(found, wanted) > 0.0,
            _ => above(found, wanted).abs() <= tolerance,
        })
    }
}

/// `plain` is the RMS of a plain note in one channel. Returns what wasn't heard as it should be.
pub fn faults(patch: &Patch, script: &str, plain: f64) -> Vec<String> {
    let script = Script::new(script);
    let (take, unfiltered) = (script.play(patch), LazyCell::new(|| script.play_unfiltered(patch)));
    let fault = |check: &Check<'_>| {
        let Check { frame, word, name, value, .. } = *check;
        if name == "logged" {
            let problems = problems(patch);
            let is_logged = problems.iter().any(|problem| problem.contains(value));
            return (!is_logged).then(|| format!("`{word}` is {problems:?}"));
        }
        let found: Vec<_> = (0..script.rounds)
            .map(|round| check.measure(&take, || &unfiltered, round * script.frames, plain))
            .collect();
        (!check.holds(&found))
            .then(|| format!("at {:.2} s `{word}` is {found:.2?}", frame as f64 / RATE as f64))
    };
    script.checks.iter().filter_map(fault).collect()
}

/// Each line of `table` is what `patch` makes a patch of, ` => `, and a script.
#[track_caller]
pub fn check_all(table: &str, plain: f64, patch: impl Fn(&str) -> Patch) {
    let cases = table.lines().filter_map(|line| line.trim().split_once("=> "));
    let report = |(what, script): (&str, &str)| {
        let faults = faults(&patch(what.trim()), script, plain);
        (!faults.is_empty()).then(|| format!("{what}: {}", faults.join("; ")))
    };
    let reports: Vec<_> = cases.filter_map(report).collect();
    assert!(reports.is_empty(), "\n{}", reports.join("\n"));
}
