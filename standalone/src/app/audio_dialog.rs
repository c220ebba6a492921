//! The dialog in which the audio device is chosen.

use consort_editor::widgets::{Text, dialog, dropdown, menu, menu_item};
use consort_editor::{Divide, theme};
use eframe::egui::{Align, Rect, Ui, vec2};

use super::audio::{Choice, State, Status};
use crate::live::device::{self, JACK};

const LABEL_WIDTH: f32 = 96.0;

/// Returns whether it has been dismissed.
pub fn show(ui: &Ui, choice: &mut Choice, status: &Status) -> bool {
    dialog(ui, "Audio and MIDI", vec2(480.0, 322.0), |ui, mut rect| {
        let system = choice.system.clone();
        let systems = device::systems().into_iter().map(|name| (name.to_owned(), name.to_owned()));
        pick(ui, &mut rect, "Audio system", &mut choice.system, systems.collect());
        if choice.system != system {
            *choice = Choice { system: choice.system.take(), ..Choice::default() };
        }
        if status.system == Some(JACK) {
            for label in ["Device", "Sample rate", "Buffer size", "Microphone"] {
                let row = labelled(ui, &mut rect, label);
                Text::new("Set by the JACK server").colour(theme::FAINT).show(ui, row, Align::Min);
            }
        } else {
            pick_device(ui, &mut rect, choice, status);
        }

        let inputs = Some(status.midi_inputs.join(", ")).filter(|names| !names.is_empty());
        let inputs =
            inputs.unwrap_or_else(|| "None. Each is connected as you plug it in.".to_owned());
        rect.cut_top(3.0);
        let row = labelled(ui, &mut rect, "MIDI inputs");
        Text::new(inputs).rows(3).show(ui, row.expand2(vec2(0.0, 10.0)), Align::Min);
        let (text, colour) = describe(&status.state);
        let well = rect.cut_bottom(58.0);
        ui.painter().rect_filled(well, 4.0, theme::WELL);
        Text::new(text).colour(colour).rows(3).show(ui, well.shrink2(vec2(10.0, 0.0)), Align::Min);
    })
}

pub fn describe(state: &State) -> (String, eframe::egui::Color32) {
    match state {
        State::Opening => ("Opening the audio device…".to_owned(), theme::WARNING),
        State::Playing { device, rate, block } => {
            let (khz, ms) = (f64::from(*rate) / 1e3, 1e3 * f64::from(*block) / f64::from(*rate));
            (format!("{device} at {khz} kHz, {block} frames ({ms:.1} ms)"), theme::GOOD)
        }
        State::Silent(why) => (why.clone(), theme::BAD),
    }
}

fn described(devices: &[(String, String)]) -> Vec<(String, String)> {
    // One card can have several ids under one name.
    let describe = |(id, name): &(String, String)| {
        let is_shared = devices.iter().filter(|other| other.1 == *name).count() > 1;
        (
            id.clone(),
            if is_shared || name.is_empty() { format!("{name} ({id})") } else { name.clone() },
        )
    };
    devices.iter().map(describe).collect()
}

fn pick_device(ui: &Ui, rect: &mut Rect, choice: &mut Choice, status: &Status) {
    let device = choice.device.clone();
    pick(ui, rect, "Device", &mut choice.device, described(&status.devices));
    if choice.device != device {
        *choice = Choice {
            system: status.system.map(str::to_owned),
            device: choice.device.take(),
            input: choice.input.take(),
            ..Choice::default()
        };
    }
    let [rates, blocks] = &status.rates_and_blocks;
    let with_unit =
        |numbers: &[u32], unit| numbers.iter().map(|&n| (n, format!("{n} {unit}"))).collect();
    pick(ui, rect, "Sample rate", &mut choice.rate, with_unit(rates, "Hz"));
    pick(ui, rect, "Buffer size", &mut choice.block, with_unit(blocks, "frames"));
    pick(ui, rect, "Microphone", &mut choice.input, described(&status.inputs));
}

/// Takes a row, and returns the part beside its label.
fn labelled(ui: &Ui, rect: &mut Rect, label: &str) -> Rect {
    let mut row = rect.cut_top(26.0);
    Text::label(label).paint(ui, row.cut_left(LABEL_WIDTH), Align::Min);
    row
}

fn pick<T: PartialEq + ToString>(
    ui: &Ui,
    rect: &mut Rect,
    label: &str,
    chosen: &mut Option<T>,
    options: Vec<(T, String)>,
) {
    let name = |chosen: &T| {
        options
            .iter()
            .find(|option| option.0 == *chosen)
            .map_or(chosen.to_string(), |o| o.1.clone())
    };
    let shown = Text::new(chosen.as_ref().map_or("Automatic".to_owned(), name));
    menu(&dropdown(ui, labelled(ui, rect, label), label, shown), |ui| {
        if menu_item(ui, "Automatic", chosen.is_none()) {
            *chosen = None;
        }
        for (option, name) in options {
            if menu_item(ui, &name, chosen.as_ref() == Some(&option)) {
                *chosen = Some(option);
            }
        }
    });
}
