//! The processor model, used as an outside crate uses it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use consort_core::dsp::Quantum;
use consort_core::{
    Activity, Engine, Failure, Inline, Output, Pace, Processor, Receiver, Ring, Setup, Status,
    WorkerThread,
};

const RATE: usize = 8000;
const LIVE: Pace = Pace::Live { hard_limit: Duration::from_millis(20) };

type Behaviour = fn(u64) -> f32;

#[derive(Clone)]
struct Script {
    /// The sample for a frame.
    behaviour: Behaviour,
    builds: Arc<AtomicUsize>,
    dropped_on: Arc<Mutex<Option<ThreadId>>>,
}

fn script(behaviour: Behaviour) -> Script {
    Script { behaviour, builds: Arc::default(), dropped_on: Arc::default() }
}

struct Scripted(Script);

impl Processor for Scripted {
    type Arg = Script;

    fn init(_: &Setup, script: Script) -> Result<Self, Failure> {
        script.builds.fetch_add(1, Ordering::SeqCst);
        Ok(Self(script))
    }

    fn process(&mut self, block: &mut [Quantum], start_frame: u64) -> Result<Activity, Failure> {
        assert_eq!(block[0], Quantum::SILENT);
        for (frame, sample) in (start_frame..).zip(block[0].iter_mut()) {
            *sample = (self.0.behaviour)(frame);
        }
        Ok(Activity::Sounding)
    }
}

impl Drop for Scripted {
    fn drop(&mut self) {
        *self.0.dropped_on.lock().unwrap() = Some(thread::current().id());
    }
}

fn engine(pace: Pace) -> (Engine, Output) {
    Engine::new(Setup::new(RATE as f32, 1), pace, Inline::default())
}

fn render(output: &mut Output, frames: usize, block: usize) -> Vec<f32> {
    let mut samples = vec![f32::NAN; frames];
    samples.chunks_mut(block).for_each(|block| output.render(block));
    samples
}

fn burn_cpu(time: Duration) {
    let started = cpu_time::ThreadTime::now();
    while started.elapsed() < time {}
}

#[test]
fn the_clock_counts_every_frame_at_any_block_size() {
    let expected: Vec<f32> = (0..5000).map(|frame| frame as f32 / 8192.0).collect();
    for block in [1, 37, 512, 4096] {
        let (engine, mut output) = engine(Pace::Offline);
        let _handle = engine.start::<Scripted>(script(|frame| frame as f32 / 8192.0));
        output.render(&mut []);
        assert_eq!(render(&mut output, 5000, block), expected);
        assert_eq!(engine.frame(), 5024);
    }
}

#[test]
fn a_thousand_processors_are_mixed() {
    let (engine, mut output) = engine(Pace::Offline);
    let _handles: Vec<_> = (0..1000).map(|_| engine.start::<Scripted>(script(|_| 0.125))).collect();
    assert_eq!(render(&mut output, 64, 64), [125.0; 64]);
}

#[test]
fn dropping_a_handle_fades_the_processor_and_drops_it_off_the_audio_thread() {
    let (engine, mut output) = Engine::new(Setup::new(48e3, 1), LIVE, WorkerThread::default());
    let script = script(|_| 1.0);
    let handle = engine.start::<Scripted>(script.clone());
    render(&mut output, 64, 64);
    drop(handle);
    let fade = render(&mut output, 1000, 64);
    assert!(fade[0] > 0.99 && fade[999] == 0.0);
    assert!(fade.windows(2).all(|pair| (pair[0] - pair[1]).abs() < 0.02));

    let deadline = Instant::now() + Duration::from_secs(10);
    while script.dropped_on.lock().unwrap().is_none() && Instant::now() < deadline {
        thread::yield_now();
    }
    assert!(script.dropped_on.lock().unwrap().is_some_and(|id| id != thread::current().id()));
}

#[test]
fn each_kind_of_failure_takes_out_only_its_processor() {
    let slow = |frame| {
        burn_cpu(Duration::from_millis(if frame >= 64 { 1 } else { 0 }));
        0.0
    };
    let cases: [(Behaviour, Failure); 5] = [
        (|n| if n < 64 { 0.0 } else { panic!("oh {}", "no") }, Failure::Panicked("oh no".into())),
        (|n| if n == 70 { f32::NAN } else { 0.0 }, Failure::NotFinite),
        (|n| if n == 70 { f32::NEG_INFINITY } else { 0.0 }, Failure::NotFinite),
        (|n| if n == 70 { -101.0 } else { 0.0 }, Failure::TooLoud),
        (slow, Failure::Overran(Duration::from_millis(20))),
    ];
    for (behaviour, failure) in cases {
        let (engine, mut output) = engine(LIVE);
        let bad = engine.start::<Scripted>(script(behaviour));
        let good = engine.start::<Scripted>(script(|_| 0.5));
        assert_eq!(render(&mut output, 512, 128), [0.5; 512]);
        assert_eq!((bad.failure(), good.failure()), (Some(failure), None));
    }
}

#[test]
fn the_hard_limit_counts_all_quanta_of_a_host_block() {
    let (engine, mut output) = engine(LIVE);
    let handle = engine.start::<Scripted>(script(|_| {
        burn_cpu(Duration::from_micros(100));
        0.0
    }));
    render(&mut output, 512, 32);
    assert_eq!(handle.failure(), None);
    render(&mut output, 512, 512);
    assert!(matches!(handle.failure(), Some(Failure::Overran(_))));
}

#[test]
fn time_off_the_cpu_fails_nobody_and_neither_does_a_slow_offline_render() {
    let cases: [(Pace, fn(Duration)); 2] = [(LIVE, thread::sleep), (Pace::Offline, burn_cpu)];
    for (pace, wait) in cases {
        struct Waiting(fn(Duration));
        impl Processor for Waiting {
            type Arg = fn(Duration);
            fn init(_: &Setup, wait: Self::Arg) -> Result<Self, Failure> {
                Ok(Self(wait))
            }
            fn process(&mut self, _: &mut [Quantum], _: u64) -> Result<Activity, Failure> {
                self.0(Duration::from_millis(60));
                Ok(Activity::Asleep)
            }
        }
        let (engine, mut output) = engine(pace);
        let handle = engine.start::<Waiting>(wait);
        render(&mut output, 64, 64);
        assert_eq!((handle.status(), handle.failure()), (Status::Asleep, None));
    }
}

#[test]
fn live_a_processor_is_restarted_three_times_and_then_waits_for_its_owner() {
    let (engine, mut output) = engine(LIVE);
    let script = script(|_| f32::NAN);
    let handle = engine.start::<Scripted>(script.clone());
    render(&mut output, 1000, 32);
    assert_eq!((script.builds.load(Ordering::SeqCst), handle.status()), (4, Status::Failed));
    handle.restart();
    assert_eq!((handle.status(), handle.failure()), (Status::Asleep, None));
    render(&mut output, 1000, 32);
    assert_eq!((script.builds.load(Ordering::SeqCst), handle.status()), (8, Status::Failed));
}

#[test]
fn failures_more_than_twenty_seconds_apart_are_always_restarted() {
    let (engine, mut output) = engine(LIVE);
    let script = script(|frame| if frame % (21 * RATE as u64) == 0 { f32::NAN } else { 0.1 });
    let handle = engine.start::<Scripted>(script.clone());
    render(&mut output, 140 * RATE, 128);
    assert_eq!((script.builds.load(Ordering::SeqCst), handle.status()), (8, Status::Sounding));
}

#[test]
fn offline_a_failure_is_final() {
    let (engine, mut output) = engine(Pace::Offline);
    let handle = engine.start::<Scripted>(script(|frame| if frame == 0 { f32::NAN } else { 0.1 }));
    assert_eq!(render(&mut output, 100, 32), [0.0; 100]);
    assert_eq!(handle.status(), Status::Failed);
}

struct Echo(Receiver<f32>);

impl Processor for Echo {
    type Arg = Ring<f32>;

    fn init(_: &Setup, ring: Ring<f32>) -> Result<Self, Failure> {
        Ok(Self(ring.receiver()?))
    }

    fn process(&mut self, block: &mut [Quantum], _: u64) -> Result<Activity, Failure> {
        let Some(sample) = self.0.receive() else { return Ok(Activity::Asleep) };
        block[0][0] = sample;
        Ok(Activity::Sounding)
    }
}

#[test]
fn a_restarted_processor_reads_the_same_ring() {
    let (engine, mut output) = engine(LIVE);
    let ring = Ring::new(4);
    let mut sender = ring.sender().unwrap();
    let _handle = engine.start::<Echo>(ring);
    sender.send(f32::NAN).and(sender.send(0.5)).unwrap();
    assert_eq!(render(&mut output, 64, 64)[32], 0.5);
}

#[test]
fn a_failed_init_is_reported_on_the_handle() {
    let (engine, _output) = engine(LIVE);
    let ring = Ring::new(4);
    let [first, second] = [ring.clone(), ring].map(|ring| engine.start::<Echo>(ring));
    assert_eq!((first.status(), second.status()), (Status::Asleep, Status::Failed));
    assert!(second.failure().unwrap().to_string().contains("in use"));
}
