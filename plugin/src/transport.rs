//! From what the host says of its transport in each block to tempo changes and jumps.

use consort_rack::Rack;
use consort_rack::core::notes::Message;
use nice_plug::prelude::Transport;

/// Hosts round their positions in their own ways. Less than this is no jump.
const TOLERANCE_S: f64 = 0.001;

/// The rack counts beats by itself, which doesn't depend on the block size. It is only told when
/// the host's count parts from its own.
pub struct TransportWatcher {
    max_block: u64,
    /// nice-plug adds the offset of a transport event within a block to its position a second time.
    /// Until this frame the position may so be ahead, by up to a block.
    unsure_until: u64,
}

impl TransportWatcher {
    pub fn new(max_block: u32) -> Self {
        Self { max_block: max_block.into(), unsure_until: 0 }
    }

    pub fn reset(&mut self) {
        self.unsure_until = 0;
    }

    /// What the rack has to be told before its next block.
    pub fn news(
        &mut self,
        host: &Transport,
        rack: &Rack,
    ) -> impl Iterator<Item = (usize, Message)> + use<> {
        let (ours, frame) = (rack.transport(), rack.frame());
        let tempo = host.tempo.filter(|&bpm| bpm > 0.0 && bpm != ours.bpm());
        if tempo.is_some() && frame > 0 {
            self.unsure_until = frame + self.max_block;
        }
        let beats_a_second = tempo.unwrap_or(ours.bpm()) / 60.0;
        let slack_s = if frame < self.unsure_until {
            self.max_block as f64 / f64::from(host.sample_rate)
        } else {
            0.0
        };
        let has_jumped = |beat: &f64| {
            let ahead_s = (beat - ours.beat_at(frame)) / beats_a_second;
            host.playing && !(-TOLERANCE_S..=TOLERANCE_S + slack_s).contains(&ahead_s)
        };
        let jump = host.pos_beats().filter(has_jumped);
        [tempo.map(Message::Tempo), jump.map(Message::Locate)]
            .into_iter()
            .flatten()
            .map(|message| (0, message))
    }
}
