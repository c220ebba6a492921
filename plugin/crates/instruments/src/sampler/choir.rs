//! Which regions a stroke starts, and which voices it and its end bring to an end.

use consort_core::Stream;
use consort_core::notes::{NoteOn, cc};
use consort_formats::bank::{Condition, Format, Pedals, Region, Trigger};

use super::knobs::MAX_VOICES;
use super::player::{NOTES, Stroke};
use super::sound::Sample;
use super::voice::{Life, Voice};
use super::{Stage, mixdown};

/// A stolen voice fades beside the one that replaces it.
pub const SLOTS: usize = MAX_VOICES + 96;

/// A note that the allocator keeps a place for.
#[derive(Clone, Copy)]
pub struct Sounding {
    pub stroke: Stroke,
    /// Whether the regions that wait for its key, and for its pedals too, have yet to start.
    awaits: [bool; 2],
    pub voices: u32,
}

pub struct Choir {
    pub voices: Box<[Voice]>,
    /// The voices in use, oldest first, and the others.
    pub active: Vec<u16>,
    free: Vec<u16>,
    pub notes: Box<[Option<Sounding>]>,
    /// The voices that have been taken over while their streams were open.
    recycled: Vec<u16>,
}

impl Default for Choir {
    fn default() -> Self {
        Self {
            voices: (0..SLOTS).map(|_| Voice::default()).collect(),
            active: Vec::with_capacity(SLOTS),
            free: (0..SLOTS as u16).rev().collect(),
            notes: vec![None; NOTES].into(),
            recycled: Vec::with_capacity(SLOTS),
        }
    }
}

impl Choir {
    pub fn for_each(&mut self, mut change: impl FnMut(&mut Voice)) {
        self.active.iter().for_each(|&slot| change(&mut self.voices[usize::from(slot)]));
    }

    fn in_use(&self) -> impl Iterator<Item = (u16, &Voice)> + Clone {
        self.active.iter().map(|&slot| (slot, &self.voices[usize::from(slot)]))
    }

    /// Frees the voices that are over.
    pub fn sweep(&mut self) {
        self.active.retain(|&slot| {
            let voice = &mut self.voices[usize::from(slot)];
            if voice.life != Life::Over {
                return true;
            }
            // The sound outlasts its voices, so this frees nothing.
            voice.playhead.whole = None;
            if let Some(note) =
                voice.stroke.note.and_then(|note| self.notes[usize::from(note)].as_mut())
            {
                note.voices -= 1;
            }
            if voice.streams && !self.recycled.contains(&slot) {
                self.recycled.push(slot);
            }
            self.free.push(slot);
            false
        });
    }

    /// Lets go of the pages of the voices that have been freed.
    pub fn close_cursors(&mut self, stream: &mut Stream<Sample>) {
        for cursor in self
            .recycled
            .drain(..)
            .flat_map(|slot| [0, 1].map(|channel| mixdown::cursor(slot) + channel))
        {
            stream.close(cursor);
        }
    }

    /// Calls `finish` with each note that nothing is left of.
    pub fn forget_notes(&mut self, end: usize, mut finish: impl FnMut(usize)) {
        for (place, note) in self.notes[..end].iter_mut().enumerate() {
            if note.take_if(|note| note.voices == 0 && note.awaits == [false; 2]).is_some() {
                finish(place);
            }
        }
    }

    /// Ends a note within milliseconds, with no release sounds.
    pub fn choke(&mut self, stage: &Stage<'_>, note: u16, frame: u64) {
        self.notes[usize::from(note)].iter_mut().for_each(|note| note.awaits = [false; 2]);
        self.for_each(|voice| {
            if voice.stroke.note == Some(note) {
                voice.fade(stage, frame);
            }
        });
    }

    /// A key goes down. Returns false if the note is refused.
    pub fn press(&mut self, stage: &Stage<'_>, stroke: Stroke, note: u16) -> bool {
        let sounding = Sounding { stroke, awaits: [stage.sound.has_releases; 2], voices: 0 };
        if self.notes[usize::from(note)].replace(sounding).is_some() {
            self.for_each(|voice| _ = voice.stroke.note.take_if(|older| *older == note));
        }
        let is_first = stage.player.allocator.held_keys().keys().count_ones() <= 1;
        let is_played = self.start_all(stage, &stroke, Some(stroke.key), stroke.frame, |region| {
            match region.trigger {
                Trigger::Attack => true,
                Trigger::First => is_first,
                Trigger::Legato => !is_first,
                _ => false,
            }
        });
        if !is_played {
            self.notes[usize::from(note)] = Some(Sounding { awaits: [false; 2], ..sounding });
        }
        is_played
    }

    /// Whether a controller's move may start any region.
    pub fn is_moved(region: &Region, on: &NoteOn) -> bool {
        let is_met = |condition: &Condition| matches!(*condition, Condition::Moves(number, low, high) if number == on.key && (low..high).contains(&on.velocity));
        region.conditions.iter().any(is_met)
    }

    /// Starts the regions on a key, or on controllers, that are `wanted` and allowed. Returns false if
    /// they are refused for lack of voices, which goes for all of them or none.
    pub fn start_all(
        &mut self,
        stage: &Stage<'_>,
        stroke: &Stroke,
        key: Option<u8>,
        frame: u64,
        wanted: impl Fn(&Region) -> bool,
    ) -> bool {
        let is_due = |index: &&u32| {
            wanted(stage.region(**index)) && stage.player.allows(stage.region(**index), stroke)
        };
        let limit = stage.knobs.voices as usize;
        let due =
            stage.sound.regions_on(stroke.program as usize, key).iter().filter(is_due).take(limit);
        let sounding = || self.in_use().filter(|(_, voice)| voice.life > Life::Fading).count();
        if stage.knobs.refuses && due.clone().count() > limit.saturating_sub(sounding()) {
            return false;
        }
        for &index in due {
            self.start(
                stage,
                index,
                Stroke { seed: stroke.seed ^ u64::from(index), ..*stroke },
                frame,
            );
        }
        true
    }

    fn start(&mut self, stage: &Stage<'_>, index: u32, stroke: Stroke, frame: u64) {
        let voicing = &stage.region(index).voicing;
        let others = |voice: &Voice| voice.stroke.number != stroke.number && voice.life > Life::Cut;
        let voicing_of = |voice: &Voice| &stage.region(voice.region).voicing;
        // Each channel of a General MIDI bank has its own groups.
        let is_same_part = |voice: &Voice| {
            stage.sound.bank.format != Format::SoundFont || voice.stroke.channel == stroke.channel
        };
        if voicing.group != 0 {
            self.for_each(|voice| {
                let is_other = others(voice) || (voice.life > Life::Cut && voice.start < frame);
                if is_other
                    && voicing_of(voice).off_by == Some(voicing.group)
                    && is_same_part(voice)
                {
                    voice.cut(stage, frame);
                }
            });
        }
        if stage.sound.samples[stage.region(index).recording as usize].info.frames == 0 {
            return;
        }
        if let Some(limit) = voicing.note_polyphony {
            let is_rival = |voice: &Voice| {
                others(voice)
                    && voice.stroke.key == stroke.key
                    && voicing_of(voice).group == voicing.group
                    && stage.region(voice.region).trigger.is_at_the_end()
                        == stage.region(index).trigger.is_at_the_end()
            };
            let may_go =
                |voice: &Voice| !voicing.spares_louder || voice.stroke.velocity <= stroke.velocity;
            while self.in_use().filter(|(_, voice)| is_rival(voice)).count() >= limit as usize {
                let victims = self.in_use().filter(|(_, voice)| is_rival(voice) && may_go(voice));
                let softness =
                    |voice: &Voice| if voicing.spares_louder { voice.stroke.velocity } else { 0.0 };
                let Some((slot, _)) =
                    victims.min_by(|a, b| softness(a.1).total_cmp(&softness(b.1)))
                else {
                    break;
                };
                self.voices[usize::from(slot)].cut(stage, frame);
            }
        }
        if let Some((set, limit)) = voicing.polyphony {
            let is_rival = |voice: &Voice| {
                voice.life > Life::Cut
                    && voicing_of(voice).polyphony.is_some_and(|other| other.0 == set)
            };
            if let Some(slot) = self.least_needed(limit as usize, is_rival, others) {
                self.voices[slot].cut(stage, frame);
            }
        }
        if self.active.len() >= stage.knobs.voices as usize {
            while let Some(slot) = self.least_needed(
                stage.knobs.voices as usize,
                |voice| voice.life > Life::Fading,
                |_| true,
            ) {
                self.voices[slot].fade(stage, frame);
            }
        }
        if self.free.is_empty() {
            let quietest = self.least_needed(0, |_| true, |_| true).unwrap_or(0);
            self.voices[quietest].life = Life::Over;
            self.sweep();
        }
        let slot = self.free.pop().expect("a voice has just been freed");
        self.active.push(slot);
        self.voices[usize::from(slot)].begin(stage, index, stroke, frame);
        stroke
            .note
            .and_then(|note| self.notes[usize::from(note)].as_mut())
            .into_iter()
            .for_each(|note| note.voices += 1);
    }

    /// If `limit` voices or more are rivals: the quietest that is ending, or else the oldest.
    fn least_needed(
        &self,
        limit: usize,
        is_rival: impl Fn(&Voice) -> bool,
        may_go: impl Fn(&Voice) -> bool,
    ) -> Option<usize> {
        let rivals = self.in_use().filter(|(_, voice)| is_rival(voice));
        let need = |voice: &Voice| {
            (voice.life, if voice.life == Life::Held { 0 } else { voice.loudness().to_bits() })
        };
        let victims =
            (rivals.clone().count() >= limit).then(|| rivals.filter(|(_, voice)| may_go(voice)))?;
        victims.min_by_key(|(_, voice)| need(voice)).map(|(slot, _)| slot.into())
    }

    /// Releases the voices that nothing holds any more, and starts the regions that wait for that.
    pub fn damp(&mut self, stage: &Stage<'_>, frame: u64) {
        let player = stage.player;
        for place in (0..player.allocator.end()).filter(|_| stage.sound.has_releases) {
            let Some(Sounding { stroke, awaits, voices }) = self.notes[place] else { continue };
            if awaits == [false; 2] || player.allocator.is_held(place) {
                continue;
            }
            let regions = stage
                .sound
                .regions_on(stroke.program as usize, Some(stroke.key))
                .iter()
                .map(|&index| stage.region(index));
            let mut releases =
                regions.filter(|region| matches!(region.trigger, Trigger::Release { .. }));
            let pedals = releases
                .next()
                .map_or(Pedals { sustain: Some(cc::SUSTAIN), sostenuto: true }, |region| {
                    region.voicing.pedals
                });
            let is_free = !player.holds(&stroke, pedals);
            self.notes[place] =
                Some(Sounding { stroke, awaits: [false, awaits[1] && !is_free], voices });
            let is_heard = self.in_use().any(|(_, voice)| {
                voice.stroke.number == stroke.number
                    && voice.life > Life::Fading
                    && !stage.region(voice.region).trigger.is_at_the_end()
            });
            let held_s = frame.saturating_sub(stroke.frame) as f32 / stage.sample_rate;
            self.start_all(
                stage,
                &Stroke { held_s, ..stroke },
                Some(stroke.key),
                frame,
                |region| match region.trigger {
                    Trigger::KeyUp => awaits[0],
                    Trigger::Release { needs_sound } => {
                        awaits[1] && is_free && (is_heard || !needs_sound)
                    }
                    _ => false,
                },
            );
        }
        self.for_each(|voice| {
            let is_down =
                voice.stroke.note.is_some_and(|note| player.allocator.is_held(note.into()));
            if voice.life == Life::Held
                && !voice.is_one_shot
                && !is_down
                && !player.holds(&voice.stroke, stage.region(voice.region).voicing.pedals)
            {
                voice.release(stage, frame);
            }
        });
    }
}
