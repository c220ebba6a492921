//! The bar's switches for the microphone, with its meter.

use std::sync::atomic::Ordering::Relaxed;

use consort_editor::widgets::{Button, Text, meter};
use consort_editor::{Divide, Editor, REFRESH, Severity, theme};
use eframe::egui::{Rect, Ui};

use super::audio::{Audio, Microphone};

/// What is left of a peak after one frame.
const FALL: f32 = 0.85;

#[derive(Default)]
pub struct Switches {
    last: Microphone,
    peaks: [f32; 2],
}

impl Switches {
    /// Takes its room from the left of `row`.
    pub fn show(
        &mut self,
        ui: &Ui,
        row: &mut Rect,
        (audio, state): (&Audio, &Microphone),
        editor: &mut Editor,
    ) {
        if let (Microphone::Failed(why), true) =
            (state, std::mem::replace(&mut self.last, state.clone()) != *state)
        {
            editor.tell(Severity::Error, why.clone());
        }
        let (signals, is_on) = (audio.signals(), matches!(state, Microphone::On(_)));
        let (text, help) = match state {
            Microphone::On(name) => ("● Mic is on", format!("{name} is open. Click to close it.")),
            _ => (
                "Mic is off",
                "Opens the microphone, for a layer that runs Input or a script.".to_owned(),
            ),
        };
        let button = Button::new("Microphone")
            .text(Text::label(text))
            .lit(is_on, theme::BAD)
            .enabled(signals.is_some());
        if button.show(ui, row.cut_left(76.0)).on_hover_text(help).clicked() {
            audio.switch_microphone(!is_on);
        }
        let Some(signals) = signals.filter(|_| is_on) else { return self.peaks = [0.0; 2] };

        let button = Button::new("Monitor")
            .text(Text::label("Monitor"))
            .lit(signals.is_monitoring.load(Relaxed), theme::WARNING);
        let help = "Lets the layers hear the microphone. Through speakers that can howl, so use headphones.";
        if button.show(ui, row.cut_left(58.0)).on_hover_text(help).clicked() {
            signals.is_monitoring.fetch_not(Relaxed);
        }
        for (shown, peak) in self.peaks.iter_mut().zip(&signals.input_peaks) {
            *shown = f32::from_bits(peak.swap(0, Relaxed)).max(*shown * FALL);
        }
        meter::show(ui, row.cut_left(44.0).band(10.0), self.peaks);
        ui.ctx().request_repaint_after(REFRESH);
    }
}
