//! The audio thread's end of a link, and what faces it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use consort_core::dsp::{QUANTUM, Quantum};
use consort_core::{Activity, Reader, Receiver, Ring, Sender, Snapshot, Wire, Writer};

use crate::codec::{Format, Payload, tame};
use crate::jitter::JitterBuffer;
use crate::{Figures, MAX_PEERS};

/// A third of a second at the highest rate.
const WAITING_QUANTA: usize = 2048;
const WAITING_ARRIVALS: usize = 2048;
/// Bounds one quantum's work. A full room at the highest rate sends 42 in the longest quantum.
const ARRIVALS_A_QUANTUM: usize = 128;
const QUANTA_A_REPORT: u64 = 32;

/// A packet of audio that is authentic, new and of the right length.
pub struct Arrival {
    pub place: usize,
    pub member: u32,
    pub format: Format,
    pub number: i64,
    /// See [`NetworkEnd::due_s`].
    pub due_s: f64,
    pub payload: Payload,
}

/// For each place, the number of its member and the figures.
type AllFigures = [(u32, Figures); MAX_PEERS];

/// What faces an [`AudioEnd`].
pub struct NetworkEnd {
    pub played: Receiver<[Quantum; 2]>,
    pub arrivals: Sender<Arrival>,
    pub figures: Reader<AllFigures>,
    clock: Arc<Clock>,
    /// The clock's latest reading, and when that was first seen.
    seen: (f64, Duration),
}

impl NetworkEnd {
    /// The audio clock, carried on by the wall's since it last moved. It moves by whole blocks of the host's,
    /// so a drift would otherwise show only once packets were a block late. Call this often.
    pub fn due_s(&mut self, now: Duration) -> f64 {
        let reading_s = self.clock.now_s();
        if reading_s != self.seen.0 {
            self.seen = (reading_s, now);
        }
        reading_s + (now - self.seen.1).as_secs_f64()
    }
}

/// How far the audio thread has come.
struct Clock {
    quanta: AtomicU64,
    quantum_s: f64,
}

impl Clock {
    fn now_s(&self) -> f64 {
        self.quanta.load(Relaxed) as f64 * self.quantum_s
    }
}

pub fn connect(sample_rate: u32) -> (NetworkEnd, AudioEnd) {
    let ((to_network, played), (to_audio, arrivals)) =
        (Ring::ends(WAITING_QUANTA), Ring::ends(WAITING_ARRIVALS));
    let (reported, figures) = Snapshot::ends(AllFigures::default());
    let quantum_s = QUANTUM as f64 / f64::from(sample_rate);
    let clock = Arc::new(Clock { quanta: AtomicU64::new(0), quantum_s });
    let buffers = (0..MAX_PEERS).map(|_| (0, JitterBuffer::new(sample_rate))).collect();
    let audio = AudioEnd {
        played: to_network,
        arrivals,
        figures: reported,
        buffers,
        clock: Arc::clone(&clock),
    };
    (NetworkEnd { played, arrivals: to_audio, figures, clock, seen: (0.0, Duration::ZERO) }, audio)
}

/// Takes what the room is to hear, and gives the mix of its other members. It never allocates, locks or
/// waits, so drop it off the audio thread.
pub struct AudioEnd {
    played: Sender<[Quantum; 2]>,
    arrivals: Receiver<Arrival>,
    figures: Writer<AllFigures>,
    buffers: Box<[(u32, JitterBuffer)]>,
    clock: Arc<Clock>,
}

impl Wire for AudioEnd {
    /// Call it for silence too: after a pause, the others need a tenth of a second to find the pace again.
    fn send(&mut self, quantum: &[Quantum; 2]) {
        // The ring is full only if the network thread has stalled or ended.
        _ = self.played.send(*quantum);
    }

    /// Replaces `out` with the next quantum, which is finite and at most 6 dB over full scale. These
    /// calls are the jitter buffers' clock, so go on making them while nobody is heard.
    fn receive(&mut self, out: &mut [Quantum; 2]) -> Activity {
        let now_s = self.clock.now_s();
        for arrival in std::iter::from_fn(|| self.arrivals.receive()).take(ARRIVALS_A_QUANTUM) {
            let (member, buffer) = &mut self.buffers[arrival.place];
            if std::mem::replace(member, arrival.member) != arrival.member {
                buffer.assign(arrival.format);
            }
            buffer.accept(now_s, &arrival);
        }

        let mut activity = Activity::Asleep;
        *out = [Quantum::SILENT; 2];
        for heard in self.buffers.iter_mut().filter_map(|(_, buffer)| buffer.play(now_s)) {
            activity = Activity::Sounding;
            for (out, heard) in out.iter_mut().zip(&heard) {
                out.iter_mut().zip(heard.iter()).for_each(|(out, heard)| *out += heard);
            }
        }
        out.iter_mut().for_each(|channel| channel.0 = channel.0.map(tame));

        if self.clock.quanta.fetch_add(1, Relaxed).is_multiple_of(QUANTA_A_REPORT) {
            let of_place = |place: usize| (self.buffers[place].0, self.buffers[place].1.figures());
            self.figures.publish(&std::array::from_fn(of_place));
        }
        activity
    }
}
