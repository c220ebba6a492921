//! Rendering a song offline, through the rack or through a plugin that holds one.

use std::error::Error;

use crate::{Cue, Rack, Score};

/// The longest tail that follows a song.
pub const MAX_TAIL_S: u64 = 30;

/// Why a performer has stopped.
pub type Failed = Box<dyn Error + Send + Sync>;

/// Something that turns MIDI into sound.
pub trait Performer {
    /// By how many frames its output lags.
    fn latency(&self) -> usize;

    /// How many channels it has.
    fn channels(&self) -> usize {
        2
    }

    /// Whether it is known to stay silent until its next cue.
    fn is_idle(&self) -> bool {
        false
    }

    /// Renders one block. Each cue comes with its offset in the block, and an input is as long as that.
    fn perform_with(
        &mut self,
        input: Option<[&[f32]; 2]>,
        out: &mut [&mut [f32]],
        cues: &mut dyn Iterator<Item = (usize, Cue)>,
    ) -> Result<(), Failed>;

    /// The same in stereo, with no input.
    fn perform(
        &mut self,
        mut out: [&mut [f32]; 2],
        cues: &mut dyn Iterator<Item = (usize, Cue)>,
    ) -> Result<(), Failed> {
        self.perform_with(None, &mut out, cues)
    }
}

impl Performer for Rack {
    fn latency(&self) -> usize {
        Self::LATENCY
    }

    fn channels(&self) -> usize {
        self.channels()
    }

    fn is_idle(&self) -> bool {
        self.is_idle()
    }

    fn perform_with(
        &mut self,
        input: Option<[&[f32]; 2]>,
        out: &mut [&mut [f32]],
        cues: &mut dyn Iterator<Item = (usize, Cue)>,
    ) -> Result<(), Failed> {
        self.process_with(input, out, cues.filter_map(Cue::for_the_rack));
        match self.layers().first_failure() {
            Some((name, failure)) => Err(format!("{name} failed: {failure}").into()),
            None => Ok(()),
        }
    }
}

/// An offline render. Neither its samples nor its length depend on the block size.
#[derive(Clone, Debug)]
pub struct Bounce {
    /// What is played.
    pub score: Score,
    /// The rate of the score and of the performer.
    pub sample_rate: u32,
    /// How many frames the performer is asked for at a time.
    pub block_frames: usize,
    /// The exact length. Without one, the render ends with the song or with its last sample that
    /// isn't zero, whichever is later, and at most [`MAX_TAIL_S`] after the song.
    pub frames: Option<u64>,
}

impl Bounce {
    /// The least and the most frames that it can come to.
    pub fn length_bounds(&self) -> (u64, u64) {
        let end = self.score.end_frame();
        let longest = end.saturating_add(MAX_TAIL_S * u64::from(self.sample_rate));
        self.frames.map_or((end, longest), |frames| (frames, frames))
    }

    /// Renders it with the latency removed, and hands `write` the channels in pieces.
    pub fn run(
        mut self,
        performer: &mut dyn Performer,
        mut write: impl FnMut(&[&[f32]]) -> Result<(), Failed>,
    ) -> Result<(), Failed> {
        const ZEROS: &[f32] = &[0.0; 4096];
        let (shortest, longest) = self.length_bounds();
        let latency = performer.latency() as u64;
        let mut channels = vec![vec![0.0; self.block_frames]; performer.channels()];
        let mut written = 0;
        while self.score.frame() < longest + latency {
            let start = self.score.frame();
            if start > shortest + latency && performer.is_idle() {
                break;
            }
            let frames = (longest + latency - start).min(self.block_frames as u64) as usize;
            let mut block: Vec<_> =
                channels.iter_mut().map(|channel| &mut channel[..frames]).collect();
            performer.perform_with(None, &mut block, &mut self.score.next_block(frames))?;

            // Silence after the song is held back until sound follows it, as an echo may.
            let within = |frame: u64| frame.saturating_sub(start).min(frames as u64) as usize;
            let (from, certain) = (within(latency), within(shortest + latency));
            let last_sounds = block
                .iter()
                .filter_map(|channel| channel[certain..].iter().rposition(|&sample| sample != 0.0));
            let to = certain + last_sounds.max().map_or(0, |at| at + 1);
            if from < to {
                let first = start + from as u64 - latency;
                while written < first {
                    let gap = &ZEROS[..(first - written).min(ZEROS.len() as u64) as usize];
                    write(&vec![gap; block.len()])?;
                    written += gap.len() as u64;
                }
                write(&block.iter().map(|channel| &channel[from..to]).collect::<Vec<_>>())?;
                written += (to - from) as u64;
            }
        }
        Ok(())
    }

    /// Renders its left and right into memory.
    pub fn collect(self, performer: &mut dyn Performer) -> Result<[Vec<f32>; 2], Failed> {
        let mut channels = [Vec::new(), Vec::new()];
        self.run(performer, |pieces| {
            channels.iter_mut().zip(pieces).for_each(|(channel, piece)| channel.extend(*piece));
            Ok(())
        })?;
        Ok(channels)
    }
}
