//! Which voice plays which note, and when it ends.

use consort_dsp::QUANTUM;

use super::{Channels, Event, Expression, HeldKeys, Message, Note, NoteOn, Target, cc};

/// How notes share voices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Polyphony {
    /// A voice for each note, up to this many.
    Poly(usize),
    /// One voice, struck anew by each note.
    Mono,
    /// One voice, struck only by a note that overlaps no other.
    Legato,
}

/// What an [`Allocator`] tells an instrument to do with one voice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// Begin its note from silence.
    Start,
    /// Go on from where it is to its new note, with a new attack.
    Restrike,
    /// Go on from where it is to its new note, with no attack.
    Slide,
    /// Begin its release.
    Release,
    /// End within milliseconds, without a click.
    Fade,
}

/// In the order in which voices are given up for a new note.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Life {
    Free,
    Fading,
    Released,
    Pedalled,
    Held,
}

#[derive(Clone, Copy)]
struct Voice {
    note: Note,
    life: Life,
    /// When it was struck, released or faded, counted in such changes.
    since: u64,
    /// Whether the sostenuto pedal caught it.
    caught: bool,
    /// If it was struck on a key that was still down: the frame.
    overlapped_on: Option<u64>,
}

/// Turns messages into [`Command`]s for numbered voices, and keeps the state of the channels.
pub struct Allocator {
    voices: Box<[Voice]>,
    /// No voice from here on is in use.
    end: usize,
    channels: Channels,
    held_keys: HeldKeys,
    polyphony: Polyphony,
    /// Whether the pedals hold each stroke of a key, rather than only its last.
    keeps_strokes: bool,
    changes: u64,
    /// The frame of the event in hand.
    frame: u64,
}

impl Allocator {
    /// An allocator for `voices` voices. A stolen note fades beside the one that replaces it, so
    /// give it twice the polyphony.
    pub fn new(voices: usize) -> Self {
        let note = Note::new(NoteOn::new(0, 0, 0.0));
        let free = Voice { note, life: Life::Free, since: 0, caught: false, overlapped_on: None };
        Self {
            voices: vec![free; voices].into(),
            end: 0,
            channels: Channels::default(),
            held_keys: HeldKeys::default(),
            polyphony: Polyphony::Poly(voices / 2),
            keeps_strokes: false,
            changes: 0,
            frame: 0,
        }
    }

    /// The same, but a key struck again leaves its earlier notes to the pedals. Recordings of one key
    /// differ, and are meant to overlap.
    pub fn keeping_strokes(self) -> Self {
        Self { keeps_strokes: true, ..self }
    }

    /// Where the channels' controllers stand.
    #[inline]
    pub fn channels(&self) -> &Channels {
        &self.channels
    }

    /// The keys that are physically down.
    pub fn held_keys(&self) -> &HeldKeys {
        &self.held_keys
    }

    /// The note that a voice plays or last played.
    #[inline]
    pub fn note(&self, voice: usize) -> &Note {
        &self.voices[voice].note
    }

    /// Whether a voice has a note.
    #[inline]
    pub fn is_in_use(&self, voice: usize) -> bool {
        self.voices[voice].life != Life::Free
    }

    /// Whether a voice's key is still down.
    #[inline]
    pub fn is_held(&self, voice: usize) -> bool {
        self.voices[voice].life == Life::Held
    }

    /// Whether the sostenuto pedal holds a voice.
    #[inline]
    pub fn is_caught(&self, voice: usize) -> bool {
        self.voices[voice].caught
    }

    /// Applies from the next note on.
    pub fn set_polyphony(&mut self, polyphony: Polyphony) {
        self.polyphony = polyphony;
    }

    /// One past the highest voice in use. Notes take the lowest free voice, to keep lanes full.
    #[inline]
    pub fn end(&self) -> usize {
        self.end
    }

    /// How a voice that is in use is being played. Only an event changes that.
    pub fn expression(&self, voice: usize) -> Option<Expression> {
        let Voice { note, life, .. } = &self.voices[voice];
        (*life != Life::Free).then(|| note.expression(&self.channels))
    }

    /// A bit for each key whose note has a voice.
    pub fn keys(&self) -> u128 {
        let in_use = self.voices[..self.end].iter().filter(|voice| voice.life != Life::Free);
        in_use.fold(0, |keys, voice| keys | 1 << (voice.note.on.key % 128))
    }

    /// Frees a voice that has fallen silent.
    pub fn finish(&mut self, voice: usize) {
        self.voices[voice].life = Life::Free;
        let last = self.voices[..self.end].iter().rposition(|voice| voice.life != Life::Free);
        self.end = last.map_or(0, |last| last + 1);
    }

    /// Acts on an event. `command` is called for each voice that it affects. A
    /// [`Message::Reset`] frees all voices with no command.
    pub fn handle(&mut self, event: &Event, mut command: impl FnMut(usize, Command, &Note)) {
        let message = &event.message;
        self.frame = event.frame;
        let command: Commands<'_> = &mut command;
        if matches!(*message, Message::NoteOff(target) if self.spends(target)) {
            return;
        }
        let overlaps =
            matches!(message, Message::NoteOn(on) if self.held_keys.holds(Target::note(on)));
        self.held_keys.apply(message, &self.channels);
        match *message {
            Message::NoteOn(on) => self.press(on, overlaps, command),
            Message::NoteOff(target) => self.lift(target, command),
            Message::Choke(target) => self.choke(target, command),
            Message::Express(target, dimension, value) => {
                for voice in self.in_use().filter(|voice| target.matches(&voice.note.on)) {
                    voice.note.express(dimension, value);
                }
            }
            Message::Control { channel, number, .. } => {
                let was_down = self.channels[channel].is_down(cc::SOSTENUTO);
                self.channels.apply(message);
                self.control(channel, number, was_down, command);
            }
            Message::Bend { .. }
            | Message::Pressure { .. }
            | Message::Program { .. }
            | Message::Drums { .. } => self.channels.apply(message),
            Message::Tempo(_) | Message::Locate(_) => {}
            Message::ReleaseAll | Message::SystemReset => {
                self.channels.apply(message);
                self.lift(Target::default(), command);
            }
            Message::Reset => {
                self.channels.apply(message);
                self.in_use().for_each(|voice| voice.life = Life::Free);

                self.end = 0;
            }
        }
    }

    fn control(&mut self, speaker: u8, number: u8, was_catching: bool, command: Commands<'_>) {
        if !was_catching && self.channels[speaker].is_down(cc::SOSTENUTO) {
            for voice in &mut self.voices[..self.end] {
                if self.channels.governs(speaker, voice.note.on.channel) {
                    voice.caught = voice.life == Life::Held;
                }
            }
        }
        match number {
            // Data may have ended a zone whose master's pedal was down.
            cc::SUSTAIN | cc::SOSTENUTO | cc::RESET_CONTROLLERS | cc::DATA_ENTRY => {
                self.damp(command)
            }
            // The mode messages that follow all-notes-off end notes too.
            cc::ALL_SOUND_OFF | cc::ALL_NOTES_OFF.. => {
                let end = if number == cc::ALL_SOUND_OFF { Self::choke } else { Self::lift };
                for channel in 0..super::CHANNELS as u8 {
                    if self.channels.governs(speaker, channel) {
                        end(self, Target::channel(channel), command);
                    }
                }
            }
            _ => {}
        }
    }

    /// Songs often strike a key again just before they end its last note. That ending is spent, or
    /// the new note would never be heard. A later one ends the new note, since waiting for a second
    /// that might not come would leave it stuck.
    fn spends(&mut self, ending: Target) -> bool {
        let frame = self.frame;
        let names_a_key = ending.channel.is_some() && ending.key.is_some() && ending.id.is_none();
        self.in_use().filter(|voice| names_a_key && ending.matches(&voice.note.on)).any(|voice| {
            let overlapped_on = voice.overlapped_on.take().filter(|_| voice.life == Life::Held);
            overlapped_on.is_some_and(|struck| frame.abs_diff(struck) < QUANTUM as u64)
        })
    }

    fn press(&mut self, on: NoteOn, overlaps: bool, command: Commands<'_>) {
        // A key struck again ends its last note, unless the host has told the two apart.
        let (same_key, same_note) = (Target::key(on.channel, on.key), Target::note(&on));
        let lead = self.lead();
        let mut caught = false;
        for index in 0..self.end {
            let voice = self.voices[index];
            let again = match voice.life {
                Life::Held => same_note.matches(&voice.note.on),
                Life::Pedalled => same_key.matches(&voice.note.on),
                _ => continue,
            };
            // The sostenuto pedal holds a key's damper, not one stroke of it.
            caught |= again && voice.caught;
            // Mono mode also lets go of a chord that is left from before it was chosen.
            if self.keeps_strokes && lead.is_none() {
                self.voices[index].life = if again { Life::Pedalled } else { voice.life };
            } else if lead.map_or(again, |lead| lead != index) {
                self.tell(index, Life::Released, Command::Release, command);
            }
        }
        if self.keeps_strokes && overlaps {
            self.damp(command);
        }

        let (index, how) = match lead {
            Some(lead) if self.voices[lead].life == Life::Held => (lead, self.overlap()),
            Some(lead) => (lead, Command::Restrike),
            None => (self.make_room(command), Command::Start),
        };
        self.play(index, on, how, command);
        self.voices[index].caught = caught;
        self.voices[index].overlapped_on = overlaps.then_some(self.frame);
    }

    fn lift(&mut self, target: Target, command: Commands<'_>) {
        let lead = self.lead();
        for index in 0..self.end {
            let voice = &mut self.voices[index];
            if voice.life == Life::Held && target.matches(&voice.note.on) {
                match self.held_keys.latest() {
                    Some(on) if lead == Some(index) => {
                        self.play(index, on, self.overlap(), command)
                    }
                    _ => {
                        voice.life = Life::Pedalled;
                        voice.note.part(&self.channels);
                    }
                }
            }
        }
        self.damp(command);
    }

    /// Releases the notes that neither a key nor a pedal holds.
    fn damp(&mut self, command: Commands<'_>) {
        for index in 0..self.end {
            let voice = &mut self.voices[index];
            let is_down = |pedal| self.channels.is_down(voice.note.on.channel, pedal);
            let sustained = is_down(cc::SUSTAIN);
            voice.caught &= is_down(cc::SOSTENUTO);
            if voice.life == Life::Pedalled && !voice.caught && !sustained {
                self.tell(index, Life::Released, Command::Release, command);
            }
        }
    }

    fn choke(&mut self, target: Target, command: Commands<'_>) {
        for index in 0..self.end {
            let voice = &self.voices[index];
            if voice.life > Life::Fading && target.matches(&voice.note.on) {
                self.tell(index, Life::Fading, Command::Fade, command);
            }
        }
    }

    /// Fades notes until one more fits the polyphony, and finds a voice for it.
    fn make_room(&mut self, command: Commands<'_>) -> usize {
        let limit = if let Polyphony::Poly(limit) = self.polyphony { limit.max(1) } else { 1 };
        let sounding = self.in_use().filter(|voice| voice.life > Life::Fading).count();
        for _ in limit..=sounding {
            let victim = self.least_needed(Life::Released);
            self.tell(victim, Life::Fading, Command::Fade, command);
        }
        let free = self.voices.iter().position(|voice| voice.life == Life::Free);
        // With none free, the voice that has faded longest is cut.
        let index = free.unwrap_or_else(|| self.least_needed(Life::Fading));
        self.end = self.end.max(index + 1);
        index
    }

    fn least_needed(&self, at_least: Life) -> usize {
        let candidates = (0..self.end).filter(|&index| self.voices[index].life >= at_least);
        let rank = |&index: &usize| (self.voices[index].life, self.voices[index].since);
        candidates.min_by_key(rank).unwrap_or(0)
    }

    /// In the mono modes, the voice that the next note takes over.
    fn lead(&self) -> Option<usize> {
        if matches!(self.polyphony, Polyphony::Poly(_)) {
            return None;
        }
        let sounding = (0..self.end).filter(|&index| self.voices[index].life > Life::Fading);
        sounding.max_by_key(|&index| (self.voices[index].life, self.voices[index].since))
    }

    fn overlap(&self) -> Command {
        if self.polyphony == Polyphony::Legato { Command::Slide } else { Command::Restrike }
    }

    fn play(&mut self, index: usize, on: NoteOn, how: Command, command: Commands<'_>) {
        let voice = &mut self.voices[index];
        (voice.note, voice.caught, voice.overlapped_on) = (Note::new(on), false, None);
        self.tell(index, Life::Held, how, command);
    }

    fn tell(&mut self, index: usize, life: Life, what: Command, command: Commands<'_>) {
        self.changes += 1;
        let voice = &mut self.voices[index];
        (voice.life, voice.since) = (life, self.changes);
        command(index, what, &voice.note);
    }

    fn in_use(&mut self) -> impl Iterator<Item = &mut Voice> {
        self.voices[..self.end].iter_mut().filter(|voice| voice.life != Life::Free)
    }
}

type Commands<'a> = &'a mut dyn FnMut(usize, Command, &Note);
