//! A few words that play a patch and say what must be heard.
//!
//! | Word | Meaning |
//! |---|---|
//! | `@0.5` | What follows happens at this second. |
//! | `+60`, `+60/100`, `-60` | A key goes down, at velocity 127 or another, or comes up. |
//! | `c1=127`, `bend=8191`, `press=127`, `k60=127`, `program=3`, `bpm=90`, `channel=9` | Other messages, and the channel of those that follow. |
//! | `hz=440`, `db=-6`, `left=0`, `right=0`, `band660=-6` | The strongest frequency, and levels against a plain note's, round this moment, or up to it if a message follows. `~` adds a tolerance, and `db<-60` is a bound. |
//! | `silent`, `sounds`, `voices=2` | As they say. |

use consort_measure::{Spectrum, cents, db, rms};
use consort_rack::Patch;
use consort_rack::core::notes::Message;

use crate::support::{Cue, RATE, drive, midi, rack};

/// Levels are measured over this long on either side, and frequencies over twice that.
const REACH: usize = RATE / 80;

/// `plain` is the RMS of a plain note in one channel. Returns what wasn't heard as it should be.
pub fn faults(patch: &Patch, script: &str, plain: f64) -> Vec<String> {
    let (mut frame, mut channel, mut cues, mut checks) = (0, 0, Vec::new(), Vec::new());
    for word in script.split_whitespace() {
        let (name, value) = word.split_once(['=', '<', '/']).unwrap_or((word, "127"));
        let (number, byte) = (|| name[1..].parse::<u8>().unwrap(), || value.parse::<u8>().unwrap());
        let mut send =
            |status: u8, first, second| cues.push(midi(frame, [status | channel, first, second]));
        match name {
            "channel" => channel = byte(),
            "press" => send(0xD0, byte(), 0),
            "program" => send(0xC0, byte(), 0),
            "bend" => cues
                .push((frame, Cue::Say(Message::Bend { channel, value: value.parse().unwrap() }))),
            "bpm" => cues.push((frame, Cue::Say(Message::Tempo(value.parse().unwrap())))),
            _ => match name.as_bytes()[0] {
                b'@' => frame = (name[1..].parse::<f64>().unwrap() * RATE as f64) as usize,
                b'+' => send(0x90, number(), byte()),
                b'-' => send(0x80, number(), 0),
                b'c' => send(0xB0, number(), byte()),
                b'k' => send(0xA0, number(), byte()),
                _ => checks.push((frame, word, name, value)),
            },
        }
    }

    let (mut rack, mut out) = (rack(patch, RATE), [Vec::new(), Vec::new()]);
    let (mut remote, mut voices) = (rack.remote(), Vec::new());
    for start in (0..frame + 8 * REACH).step_by(REACH) {
        let due = cues.iter().filter(|cue| (start..start + REACH).contains(&cue.0));
        let mut block = [vec![0.0; REACH], vec![0.0; REACH]];
        drive(
            &mut rack,
            &due.map(|cue| (cue.0 - start, cue.1)).collect::<Vec<_>>(),
            REACH,
            &mut block,
        );
        out.iter_mut().zip(block).for_each(|(out, block)| out.extend(block));
        voices.push(remote.meters().layers[0].instrument.voices);
    }
    assert_eq!(rack.layers().failure(0), None);

    let fault = |(frame, word, name, value): (usize, &str, &str, &str)| {
        let looks_back = cues.iter().any(|cue| cue.0 == frame);
        let around = |side: usize, reach: usize| {
            let end = if looks_back { frame } else { frame + 32 + reach };
            &out[side][end.saturating_sub(2 * reach)..end]
        };
        let [left, right] = [0, 1].map(|side| rms(around(side, REACH)));
        let spectrum = |reach| {
            let sum: Vec<f32> =
                around(0, reach).iter().zip(around(1, reach)).map(|(l, r)| 0.5 * (l + r)).collect();
            Spectrum::new(&sum, RATE as f64)
        };
        let level = |rms: f64| db(rms / plain).max(-200.0);
        let (found, tolerance) = match name {
            "hz" => (spectrum(2 * REACH).strongest_hz(), 6.0),
            "left" => (level(left), 0.3),
            "right" => (level(right), 0.3),
            "voices" => (voices[(frame / REACH).saturating_sub(1)] as f64, 0.0),
            "db" | "silent" | "sounds" => (level(libm::hypot(left, right) / 2_f64.sqrt()), 0.3),
            band => (
                level(
                    spectrum(6 * REACH).amplitude(band["band".len()..].parse().unwrap())
                        / 2_f64.sqrt(),
                ),
                0.3,
            ),
        };
        let (wanted, tolerance) = value
            .split_once('~')
            .map_or((value, tolerance), |(wanted, own)| (wanted, own.parse().unwrap()));
        let wanted: f64 = wanted.parse().unwrap();
        let holds = match name {
            "silent" => found < -75.0,
            "sounds" => found > -40.0,
            "hz" => cents(found, wanted).abs() <= tolerance,
            _ if word.contains('<') => found < wanted,
            _ => (found - wanted).abs() <= tolerance,
        };
        (!holds).then(|| format!("at {:.2} s `{word}` is {found:.2}", frame as f64 / RATE as f64))
    };
    checks.into_iter().filter_map(fault).collect()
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
