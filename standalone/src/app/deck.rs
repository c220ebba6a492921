//! The app's own controls for playing a song and recording the output.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::{Context, Result};
use consort_editor::widgets::{Button, Text};
use consort_editor::{Divide, Editor, Errands, REFRESH, Severity, theme};
use consort_rack::Controllers;
use consort_rack::formats::midi::Song;
use eframe::egui::{Align, Rect, Ui};

use super::audio::Audio;
use super::guest;
use super::recorder::Recording;
use crate::live::Signals;
use crate::sound::read;

#[derive(Default)]
pub struct Deck {
    /// With its file's name.
    song: Option<(String, Arc<Song>)>,
    /// The device on which it plays, and its number among the songs that have begun there.
    playing: Option<(Weak<Signals>, u64)>,
    last_begun: Arc<Song>,
    reading: Errands<Result<(String, Song)>>,
    recording: Option<Recording>,
    learned: Controllers,
}

fn minutes(seconds: f64) -> String {
    format!("{}:{:02}", seconds as u64 / 60, seconds as u64 % 60)
}

impl Deck {
    /// Reads a song, and then plays it.
    pub fn open(&mut self, path: &Path) {
        let path = path.to_owned();
        self.reading.run(move || {
            let song = read(&path).and_then(|bytes| Ok(Song::parse(&bytes)?));
            let song = song.with_context(|| format!("Can't play {}", path.display()))?;
            Ok((path.file_name().unwrap_or_default().to_string_lossy().into_owned(), song))
        });
    }

    /// Takes in what has finished. Returns when to call again, if at all.
    pub fn tend(
        &mut self,
        audio: &Audio,
        editor: &mut Editor,
        learned: Controllers,
    ) -> Option<Duration> {
        self.learned = learned;
        match self.reading.poll() {
            Some(Ok((name, song))) => {
                if let Some(remark) = song.remarks.first() {
                    editor.tell(Severity::Warning, format!("In {name}, {remark}."));
                }
                self.song = Some((name, Arc::new(song)));
                self.play(audio);
            }
            Some(Err(why)) => editor.tell(Severity::Error, format!("{why:#}")),
            None => {}
        }
        if let Some(outcome) = self.recording.as_mut().and_then(Recording::outcome) {
            self.recording = None;
            match outcome {
                Ok(path) => editor.tell(Severity::Info, format!("Recorded {}", path.display())),
                Err(why) => editor.tell(Severity::Error, format!("The recording failed: {why:#}")),
            }
        }
        if self.position_s(audio).is_none() {
            self.playing = None;
        }
        let is_finishing =
            self.reading.is_busy() || self.recording.as_ref().is_some_and(Recording::is_stopping);
        let is_running = self.playing.is_some() || self.recording.is_some();
        is_finishing.then_some(REFRESH).or(is_running.then_some(Duration::from_millis(250)))
    }

    fn play(&mut self, audio: &Audio) {
        if let Some(((_, song), signals)) = self.song.as_ref().zip(audio.signals()) {
            self.playing = Some((Arc::downgrade(&signals), signals.songs_begun.load(Relaxed) + 1));
            self.begin(audio, Arc::clone(song));
        }
    }

    fn begin(&mut self, audio: &Audio, song: Arc<Song>) {
        audio.play(guest::well_behaved(&song, &self.last_begun, &self.learned));
        self.last_begun = song;
    }

    /// `None` once the song has ended, or its device has.
    fn position_s(&self, audio: &Audio) -> Option<f64> {
        let ((device, number), signals) = self.playing.as_ref().zip(audio.signals())?;
        let has_begun = signals.songs_begun.load(Relaxed) >= *number;
        let frame = if has_begun { signals.song_frame.load(Relaxed) } else { 0 };
        let position_s = frame as f64 / f64::from(signals.sample_rate);
        (device.as_ptr() == Arc::as_ptr(&signals) && position_s <= self.song.as_ref()?.1.length_s)
            .then_some(position_s)
    }

    /// Takes its room from the right of `row`.
    pub fn show(&mut self, ui: &Ui, row: &mut Rect, audio: &Audio) {
        let signals = audio.signals();
        let text = self.recording.as_ref().map_or("● Record".to_owned(), |recording| {
            format!("■ {}", minutes(recording.began.elapsed().as_secs_f64()))
        });
        let button =
            Button::new("Record").text(Text::label(text)).lit(self.recording.is_some(), theme::BAD);
        let button = button.enabled(signals.is_some()).show(ui, row.cut_right(72.0));
        if button.on_hover_text("Records the output as a WAV file.").clicked() {
            match &self.recording {
                Some(recording) => recording.stop(),
                None => self.recording = signals.clone().map(Recording::start),
            }
        }

        let Some((name, song)) = self.song.clone() else {
            let hint =
                Text::label("Drop a song, a preset or a wavetable here").colour(theme::FAINT);
            hint.show(ui, row.cut_right(230.0), Align::Max);
            return;
        };
        let position_s = self.position_s(audio);
        let (label, sign) =
            if position_s.is_some() { ("Stop the song", "■") } else { ("Play the song", "▶") };
        let button =
            Button::new(label).text(Text::label(sign)).lit(position_s.is_some(), theme::GOOD);
        if button
            .enabled(signals.is_some())
            .show(ui, row.cut_right(28.0))
            .on_hover_text(label)
            .clicked()
        {
            match self.playing.take() {
                Some(_) => self.begin(audio, Arc::default()),
                None => self.play(audio),
            }
        }
        let time = format!("{} of {}", minutes(position_s.unwrap_or(0.0)), minutes(song.length_s));
        Text::label(time).show(ui, row.cut_right(78.0), Align::Center);
        Text::label(name).colour(theme::TEXT).show(ui, row.cut_right(160.0), Align::Max);
    }
}
