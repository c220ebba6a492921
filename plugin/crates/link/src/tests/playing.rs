//! What is heard over good and bad networks.

use consort_core::dsp::QUANTUM;
use consort_measure::{Spectrum, cents, db, first_difference, peak, peak_above, rms};

use super::world::{Path, RATE, World, clock, noise, room, tone};
use crate::{Quality, Relay, Status};

const CLEAN: Path = Path { delay_ms: 0.0, jitter_ms: 0.0, loss: 0.0, duplicates: 0.0 };
const JITTERY: Path = Path { delay_ms: 10.0, jitter_ms: 60.0, ..CLEAN };

/// Whether the last run's sound is an unbroken stretch of member 0's noise, bit for bit.
fn assert_is_the_noise(world: &World) {
    let frames = (world.now.as_secs_f64() * f64::from(RATE)) as u64;
    for (side, heard) in world.members[1].heard.iter().enumerate() {
        let quanta = (0..frames).step_by(QUANTUM).map(|first| noise(first, RATE)[side].0);
        let played: Vec<f32> = quanta.flatten().collect();
        let start = played.windows(4).position(|window| window == &heard[..4]).unwrap();
        assert_eq!(first_difference(&played[start..][..heard.len()], heard), None);
    }
}

fn latencies_ms(world: &mut World, looks: usize, apart_s: f64) -> (f64, f64, usize) {
    let all = (0..looks).filter_map(|_| {
        world.run(apart_s);
        world.latency_ms()
    });
    all.fold((f64::MAX, 0.0, 0), |(low, high, count), ms| (low.min(ms), ms.max(high), count + 1))
}

#[test]
fn clean_pcm_on_one_clock_is_bit_exact() {
    let mut world = World::pair(1, Quality::Pcm, noise, CLEAN);
    world.run(0.5);
    world.run(20.0);
    assert_is_the_noise(&world);
    let figures = world.figures();
    assert_eq!((figures.lost, figures.late, figures.jumps), (0, 0, 0));
}

#[test]
fn reordered_and_doubled_packets_are_played_once_and_in_order() {
    let path = Path { delay_ms: 5.0, jitter_ms: 8.0, duplicates: 0.3, ..CLEAN };
    let mut world = World::pair(2, Quality::Pcm, noise, path);
    world.run(8.0);
    let before = world.report(1).dropped;
    world.run(10.0);
    assert_is_the_noise(&world);
    let doubles = world.report(1).dropped - before;
    assert!((1000..1300).contains(&doubles), "{doubles} of 3,750 came twice");
}

#[test]
fn the_latency_shown_is_the_latency_heard() {
    for (path, at_most_ms) in [(CLEAN, 10.0), (Path { delay_ms: 20.0, ..CLEAN }, 30.0)] {
        let mut world = World::pair(3, Quality::Pcm, clock, path);
        world.members[1].path = path;
        world.run(5.0);
        let (heard, shown) = (world.latency_ms().unwrap(), world.report(1).members[0].latency_ms());
        assert!(heard < at_most_ms && (heard - f64::from(shown)).abs() < 3.0, "{heard} {shown}");
    }
}

#[test]
fn each_quality_keeps_pitch_and_level_between_any_two_rates() {
    for (quality, spurs_db) in
        [(Quality::Lofi, -45.0), (Quality::Opus, -40.0), (Quality::Pcm, -95.0)]
    {
        for (from, to) in [(48_000, 48_000), (44_100, 96_000), (192_000, 8000), (8000, 44_100)] {
            let mut world = World::new(4);
            world.join(&room("rates", 1), quality, from).sound = Some(tone::<997>);
            world.join(&room("rates", 1), Quality::Opus, to);
            // A first guess that is out by a packet of lofi takes this long to ease away.
            world.run(15.0);
            world.run(1.0);
            let (spectrum, case) = (Spectrum::new(world.heard(), to), (quality, from, to));
            let hz = spectrum.strongest_hz();
            assert!(cents(hz, 997.0).abs() < 1.0, "{case:?}: {hz} Hz");
            assert!(db(spectrum.amplitude(hz) / 0.5).abs() < 0.3, "{case:?}");
            let spur = db(spectrum.strongest_but(hz) / 0.5);
            assert!(spur < spurs_db, "{case:?}: {spur} dB");
        }
    }
}

#[test]
fn scattered_loss_is_counted_and_covered_without_clicks() {
    for quality in [Quality::Pcm, Quality::Opus] {
        let mut world = World::pair(5, quality, tone::<220>, Path { loss: 0.05, ..CLEAN });
        world.run(2.0);
        world.run(20.0);
        assert!((world.figures().lost_percent() - 5.0).abs() < 1.2, "{:?}", world.figures());
        assert!(db(rms(world.heard()) / (0.5 / 2f64.sqrt())).abs() < 0.7, "{quality}");
        // Cutting this tone at its crest leaves −13 dB up there.
        let click = db(peak_above(world.heard(), 4000.0, RATE.into()));
        println!("{quality}: {click} dB");
        assert!(click < -40.0, "{quality}: {click} dB");
    }
}

#[test]
fn a_burst_of_loss_is_three_fading_repeats_and_then_silence() {
    for (quality, packet) in [(Quality::Pcm, 128), (Quality::Opus, 480), (Quality::Lofi, 960)] {
        let mut world = World::pair(6, quality, tone::<1500>, CLEAN);
        world.run(2.0);
        world.members[0].path.loss = 1.0;
        world.run(0.3);
        let heard = world.heard();
        let faded = heard.iter().rposition(|sample| sample.abs() > 1e-3).unwrap();
        let whole = heard.iter().rposition(|sample| sample.abs() > 0.48).unwrap();
        let repeats = (faded - whole) as f64 / packet as f64;
        assert!((2.5..3.3).contains(&repeats), "{quality}: {repeats}");
        assert_eq!(peak(&heard[faded + packet..]), 0.0);

        world.members[0].path.loss = 0.0;
        world.run(0.1);
        assert!(db(peak_above(world.heard(), 8000.0, RATE.into())) < -45.0, "{quality}");
        world.run(0.1);
        assert!(db(rms(world.heard()) / (0.5 / 2f64.sqrt())).abs() < 0.5, "{quality}");
    }
}

#[test]
fn the_buffer_grows_for_jitter_and_shrinks_after_it() {
    let mut world = World::pair(7, Quality::Pcm, clock, CLEAN);
    world.run(2.0);
    world.members[0].path = JITTERY;
    world.run(1.0);
    let late = world.figures().late;
    let (lowest, highest, whole) = latencies_ms(&mut world, 2000, 0.01);
    assert!(late > 0 && lowest > 65.0 && highest < 85.0, "{lowest} to {highest} ms");
    assert!(whole >= 1990 && world.figures().late - late < 10, "{:?}", world.figures());

    world.members[0].path = CLEAN;
    world.run(9.0);
    assert!(world.latency_ms().unwrap() < 11.0, "{:?}", world.latency_ms());
    assert!(world.figures().jumps > 0);
}

#[test]
fn one_stall_leaves_no_delay_behind() {
    let mut world = World::pair(8, Quality::Pcm, clock, CLEAN);
    world.run(2.0);
    // A queue that stands for 200 ms, and then lets all go at once.
    for left_ms in (1..=200u8).rev() {
        world.members[0].path.delay_ms = left_ms.into();
        world.run(0.001);
    }
    world.members[0].path = CLEAN;
    world.run(0.3);
    let (_, highest, whole) = latencies_ms(&mut world, 100, 0.05);
    assert!(highest < 11.0 && whole == 100, "{highest} ms, {whole}");
}

fn an_hour_with_drift(ppm: f64, path: Path, bounds_ms: (f64, f64), least_whole: usize) -> World {
    let mut world = World::pair(9, Quality::Pcm, clock, path);
    world.members[0].ppm = ppm;
    world.run(2.0);
    let (lowest, highest, whole) = latencies_ms(&mut world, 3600, 1.0);
    println!("{ppm} ppm: {lowest:.1} to {highest:.1} ms, {whole} whole, {:?}", world.figures());
    assert!(lowest > bounds_ms.0 && highest < bounds_ms.1 && whole >= least_whole);
    world
}

#[test]
fn an_hour_of_drift_on_a_clean_path_loses_nothing() {
    for ppm in [200.0, -200.0] {
        let figures = an_hour_with_drift(ppm, CLEAN, (2.0, 13.0), 3600).figures();
        assert_eq!((figures.lost, figures.late, figures.jumps), (0, 0, 0));
    }
}

#[test]
fn an_hour_of_drift_jitter_loss_and_doubles_keeps_the_latency_bounded() {
    for ppm in [200.0, -200.0] {
        let path = Path { loss: 0.02, duplicates: 0.02, ..JITTERY };
        let figures = an_hour_with_drift(ppm, path, (65.0, 85.0), 3400).figures();
        assert!(figures.late < figures.received / 1000);
    }
}

#[test]
fn three_members_hear_each_other_again_after_the_relay_restarts() {
    let mut world = World::new(10);
    for (quality, sound) in Quality::ALL.into_iter().zip([tone::<300>, tone::<700>, tone::<1100>]) {
        world.join(&room("trio", 1), quality, RATE).sound = Some(sound);
    }
    let assert_all_hear = |world: &mut World| {
        world.run(1.5);
        world.run(0.5);
        for (own, member) in world.members.iter().enumerate() {
            let spectrum = Spectrum::new(&member.heard[0], RATE);
            let is_heard = [300.0, 700.0, 1100.0].map(|hz| spectrum.amplitude(hz) > 0.01);
            assert_eq!(is_heard, [0, 1, 2].map(|other| other != own));
        }
    };
    assert_all_hear(&mut world);
    for down_s in [0.2, 8.0] {
        world.relay = None;
        world.run(down_s);
        assert_eq!(world.report(0).status == Status::NoAnswer, down_s > 2.0);
        world.relay = Relay::new(8).ok();
        assert_all_hear(&mut world);
    }
}

#[test]
fn a_member_that_sends_nonsense_cannot_blast_the_others() {
    let wild = |first, rate| {
        noise(first, rate).map(|mut side| {
            side.0[..4].copy_from_slice(&[f32::NAN, f32::INFINITY, 1e30, -1e30]);
            side
        })
    };
    let mut world = World::pair(11, Quality::Pcm, wild, CLEAN);
    world.run(1.0);
    assert!(world.heard().iter().all(|sample| sample.is_finite()));
    assert_eq!(peak(world.heard()), 2.0);
}
