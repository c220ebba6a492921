//! Sound that comes from outside: the Input layer, the rings, and a wire.

use std::sync::mpsc;

use consort_measure::fixtures::sine;
use consort_measure::{Spectrum, cents, db, first_difference, peak, peak_above, rms};
use consort_rack::buffers::{Capture, PlaybackBuffer};
use consort_rack::core::dsp::{QUANTUM, Quantum, Random, SimdLevel};
use consort_rack::core::{Activity, Wire};
use consort_rack::{Rack, Sent};

use crate::support::*;

const INPUT: &str = "a.processor=input";

fn tone(hz: f64, level: f32, frames: usize) -> Vec<f32> {
    sine(hz, RATE as u32, frames).into_iter().map(|sample| 2.0 * level * sample).collect()
}

/// What comes out, with the latency removed.
fn hear(rack: &mut Rack, input: [&[f32]; 2], block: usize) -> [Vec<f32>; 2] {
    let input = input.map(|side| [side, &[0.0; Rack::LATENCY]].concat());
    let [mut left, mut right] = input.clone();
    without_allocating(|| {
        let blocks = left.chunks_mut(block).zip(right.chunks_mut(block));
        for (number, (left, right)) in blocks.enumerate() {
            let given = input.each_ref().map(|side| &side[number * block..][..left.len()]);
            rack.process_with(Some(given), &mut [left, right], []);
        }
    });
    [left, right].map(|mut side| side.split_off(Rack::LATENCY))
}

fn through(settings: &str, input: [&[f32]; 2]) -> [Vec<f32>; 2] {
    hear(&mut rack(&patch(&format!("{INPUT} {settings}")), RATE), input, 256)
}

fn assert_close(found: &[f32], expected: &[f32]) {
    let errors: Vec<_> = found.iter().zip(expected).map(|(found, own)| found - own).collect();
    assert!(peak(&errors) < 1e-6 && found.len() == expected.len(), "{}", peak(&errors));
}

#[test]
fn the_input_passes_whole_and_its_channels_and_gain_are_as_named() {
    let (left, right) = (tone(300.0, 0.4, 5000), tone(500.0, 0.2, 5000));
    let both: Vec<_> = left.iter().zip(&right).map(|(left, right)| 0.5 * (left + right)).collect();
    for (channels, expected) in [
        ("stereo", [&left, &right]),
        ("left", [&left; 2]),
        ("right", [&right; 2]),
        ("mono", [&both; 2]),
    ] {
        let heard = through(&format!("a.input.channels={channels}"), [&left, &right]);
        heard.iter().zip(expected).for_each(|(heard, expected)| assert_close(heard, expected));
    }
    assert_near(db(rms(&through("a.input.gain=-12", [&left; 2])[0]) / rms(&left)), -12.0, 0.01);
}

#[test]
fn the_gate_opens_at_once_holds_and_closes_the_same_at_any_block_size_and_simd_level() {
    let voice =
        [tone(200.0, 0.003, RATE / 2), tone(200.0, 0.5, RATE / 2), tone(200.0, 0.003, RATE)]
            .concat();
    let gated = patch(&format!("{INPUT} a.input.gate=-30 a.input.hold=0.2 a.input.release=0.1"));
    let [heard, _] = hear(&mut rack(&gated, RATE), [&voice; 2], 256);
    let ms = |from: usize, to: usize| from * RATE / 1000..to * RATE / 1000;
    assert_eq!(peak(&heard[ms(0, 500)]), 0.0);
    assert_close(&heard[ms(502, 1195)], &voice[ms(502, 1195)]);
    assert_near(peak(&heard[ms(1247, 1253)]), 0.0015, 0.0003);
    assert_eq!(peak(&heard[ms(1305, 2000)]), 0.0);
    for (level, block) in SimdLevel::available().zip([1, 77, 4096].into_iter().cycle()) {
        let [again, _] = hear(&mut rack_at(&gated, RATE, level), [&voice; 2], block);
        assert_eq!(first_difference(&again, &heard), None);
    }
}

#[test]
fn a_wild_input_fails_no_layer() {
    let mut rack = rack(&patch(&format!("{INPUT} a.input.gain=48")), RATE);
    let wild = [f32::NAN, f32::INFINITY, f32::MAX, -1e30, 1e-42].repeat(200);
    assert!(hear(&mut rack, [&wild; 2], 100).concat().iter().all(|sample| sample.is_finite()));
    assert!(rack.layers().first_failure().is_none());
}

#[test]
fn an_input_that_is_not_monitored_still_reaches_the_microphones_reader() {
    let (mut rack, voice) = (rack(&patch(INPUT), RATE), tone(100.0, 0.5, RATE / 2));
    let mut microphone = rack.microphone();
    rack.set_monitoring(false);
    assert_eq!(peak(&hear(&mut rack, [&voice; 2], 100)[0]), 0.0);
    let read: Vec<_> = microphone.read().map(|frame| frame[0]).take(voice.len()).collect();
    assert_close(&read, &voice);

    rack.set_monitoring(true);
    let [heard, _] = hear(&mut rack, [&voice; 2], 100);
    assert_close(&heard[RATE / 10..], &voice[RATE / 10..]);
}

fn write(buffer: &mut PlaybackBuffer, samples: &[f32]) -> usize {
    buffer.write(samples.iter().map(|&sample| [sample; 2]))
}

fn next(rack: &mut Rack, frames: usize) -> Vec<f32> {
    let [mut left, mut right] = [0; 2].map(|_| vec![0.0; frames]);
    without_allocating(|| rack.process([&mut left, &mut right], []));
    left
}

#[test]
fn a_starved_playback_buffer_repeats_its_last_sound_fading_and_takes_up_without_a_click() {
    let (mut rack, voice) = (rack(&patch(""), RATE), tone(217.0, 0.5, 9000));
    let mut buffer = rack.playback_buffer();
    write(&mut buffer, &voice);
    let heard = next(&mut rack, RATE / 2).split_off(Rack::LATENCY);
    assert_eq!((first_difference(&heard[..9000], &voice), buffer.position()), (None, 9000));
    let levels: Vec<_> = heard[9000..].chunks(RATE / 100).map(peak).take(8).collect();
    assert!(
        levels[0] > 0.45 && levels.is_sorted_by(|a, b| a >= b) && levels[6] == 0.0,
        "{levels:?}"
    );
    assert!(db(peak_above(&heard[4000..], 3000.0, RATE as f64)) < -60.0);

    write(&mut buffer, &voice);
    let mut heard = next(&mut rack, 9700);
    write(&mut buffer, &voice[55..]);
    heard.extend(next(&mut rack, 4000));
    assert!(db(peak_above(&heard[4000..], 3000.0, RATE as f64)) < -55.0);
}

#[test]
fn a_playback_buffer_takes_what_fits_and_is_cleared_without_a_click() {
    let (mut rack, voice) = (rack(&patch(""), RATE), tone(217.0, 0.5, 5 * RATE));
    let mut buffer = rack.playback_buffer();
    assert_eq!(write(&mut buffer, &voice), 4 * RATE);
    let mut heard = next(&mut rack, 100 * QUANTUM);
    assert_eq!((buffer.position(), buffer.waiting()), (3200, 4 * RATE - 3200));
    buffer.clear();
    assert_eq!((buffer.position(), buffer.waiting()), (0, 0));
    heard.extend(next(&mut rack, 2000));
    assert!(
        peak(&heard[3600..]) == 0.0 && db(peak_above(&heard[1000..], 3000.0, RATE as f64)) < -55.0
    );
    assert_eq!(write(&mut buffer, &voice), 4 * RATE);
}

/// Two devices with their own clocks, blocks and lateness, and a tone on the first.
struct Devices {
    writer: consort_rack::buffers::CaptureWriter,
    capture: Capture,
    /// Frames that have been written, and read.
    counts: [usize; 2],
    capture_hz: f64,
    random: Random,
}

impl Devices {
    const RATES: [u32; 2] = [44_100, RATE as u32];
    const BLOCKS: [usize; 2] = [441, 256];

    fn new(ppm: f64) -> Self {
        let (writer, capture) = Capture::new(Self::RATES[0], Self::RATES[1]);
        let capture_hz = f64::from(Self::RATES[0]) * (1.0 + 1e-6 * ppm);
        Self { writer, capture, counts: [0; 2], capture_hz, random: Random::new(1) }
    }

    fn run(&mut self, blocks: usize, is_stalled: bool) -> Vec<f32> {
        let (block, mut right) =
            (sine(1000.0, Self::RATES[0], Self::BLOCKS[0]), [0.0; Self::BLOCKS[1]]);
        let mut heard = vec![0.0; blocks * Self::BLOCKS[1]];
        without_allocating(|| {
            for left in heard.chunks_mut(Self::BLOCKS[1]) {
                let now_s =
                    self.counts[1] as f64 / RATE as f64 - 0.002 * f64::from(self.random.unit());
                while !is_stalled
                    && (self.counts[0] + block.len()) as f64 <= now_s * self.capture_hz
                {
                    self.writer.write(block.iter().map(|&sample| [sample; 2]));
                    self.counts[0] += block.len();
                }
                self.capture.read([left, &mut right]);
                self.counts[1] += left.len();
            }
        });
        heard
    }

    /// How long the sound goes on whole once the writer stands still.
    fn latency_ms(&mut self) -> f64 {
        let whole = self.run(100, true).iter().rposition(|sample| sample.abs() > 0.49).unwrap();
        1e3 * whole as f64 / RATE as f64
    }
}

#[test]
fn capture_follows_a_drifting_clock_with_no_gap_and_keeps_its_latency() {
    for ppm in [-500.0, 0.0, 500.0] {
        let mut devices = Devices::new(ppm);
        // Five minutes, in which the clocks part by 150 ms.
        (0..56).for_each(|_| _ = devices.run(1000, false));
        let heard = devices.run(90, false);
        assert!(cents(Spectrum::new(&heard, RATE as f64).strongest_hz(), 1000.0).abs() < 2.0);
        assert!(db(peak_above(&heard, 3000.0, RATE as f64)) < -90.0);
        assert_eq!(devices.capture.gaps(), 0, "{ppm}");
        assert!(devices.latency_ms() < 40.0, "{ppm}");
    }
}

#[test]
fn capture_fades_over_a_stall_and_is_no_later_after_it() {
    let mut devices = Devices::new(0.0);
    let heard = [(200, false), (60, true), (200, false)]
        .map(|(blocks, is_stalled)| devices.run(blocks, is_stalled));
    assert!(peak(&heard[1][RATE / 5..]) == 0.0 && peak(&heard[2]) > 0.49);
    assert!(db(peak_above(&heard.concat(), 6000.0, RATE as f64)) < -50.0);
    assert!(devices.capture.gaps() == 1 && devices.latency_ms() < 40.0);
}

/// A far end that plays 3 kHz, and hands on the left of what it is sent.
struct Far(mpsc::SyncSender<Quantum>, Vec<f32>);

impl Wire for Far {
    fn send(&mut self, quantum: &[Quantum; 2]) {
        self.0.try_send(quantum[0]).unwrap();
    }

    fn receive(&mut self, out: &mut [Quantum; 2]) -> Activity {
        *out = [Quantum(self.1[..].try_into().unwrap()); 2];
        Activity::Sounding
    }
}

#[test]
fn the_far_end_gets_the_output_or_the_input_and_never_itself() {
    let room = "a.processor=synth a.synth.osc1.wave=sine b.processor=link b.reverb=50 b.delay=50";
    // Whether the note, the input and the far end are in what is played, and in what is sent.
    for (settings, sent, expected) in [
        (room, Sent::Output, [[true, false, true], [true, false, false]]),
        (room, Sent::Input, [[true, false, true], [false, true, false]]),
        (
            "a.processor=input b.processor=link",
            Sent::Output,
            [[false, true, true], [false, true, false]],
        ),
        ("a.processor=input", Sent::Input, [[false, true, false], [false; 3]]),
    ] {
        let (mut rack, (sender, far)) = (rack(&patch(settings), RATE), mpsc::sync_channel(RATE));
        let mut remote = rack.remote();
        remote.connect(((), Far(sender, tone(3000.0, 0.2, QUANTUM))), sent);
        play_on(&mut rack, &[on(0, 69)], 64);
        let [played, _] = hear(&mut rack, [&tone(1000.0, 0.2, RATE); 2], 128);
        let sent: Vec<_> = far.try_iter().flat_map(|quantum| quantum.0).collect();
        let holds = [played, sent].map(|sound| {
            let spectrum = Spectrum::new(&sound[RATE / 2..RATE * 9 / 10], RATE as f64);
            [440.0, 1000.0, 3000.0].map(|hz| spectrum.amplitude(hz) > 1e-5)
        });
        assert_eq!(holds, expected, "{settings}");
    }
}
