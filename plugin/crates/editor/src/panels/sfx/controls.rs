//! The knobs of a one-shot, in three rows of cards.

use consort_instruments::sfx::{SfxKnobs, Tone};
use consort_rack::core::dsp::oscillator::Wave;
use egui::{Align, Rect, Ui};

use crate::desk::Desk;
use crate::panels::parts::routed;
use crate::widgets::control::{self, Control};
use crate::widgets::{Text, card, choice};
use crate::{Divide, theme};

const WAVE_WIDTH: f32 = 96.0;

/// A control's key, its label, and whether it has an effect at present.
type Cell = (&'static str, &'static str, bool);

pub fn show(ui: &Ui, desk: &mut Desk, [upper, middle, lower]: [Rect; 3], prefix: &str) {
    let knobs = routed::<SfxKnobs>(desk, prefix).0.knobs;
    let is_on = |key: &str| {
        let index = desk.sound.index(prefix, key);
        desk.sound.value(index) != 0.0 || desk.routing.to(index).next().is_some()
    };
    let [sweeps, vibrates, flanges, holds, first, second] =
        ["sweep", "vibrato", "flanger", "hold", "tone1.level", "tone2.level"].map(is_on);
    let steps = ["step1.pitch", "step2.pitch", "step3.pitch"].map(is_on);
    let is_pulse = |tone: usize| knobs.tones[tone].wave == Tone::Periodic(Wave::Pulse);
    let pulses = (first && is_pulse(0)) || (second && is_pulse(1));
    let [wave1, wave2, scale] = desk.controls(prefix, ["tone1.wave", "tone2.wave", "sweep_scale"]);
    // Returns what is left of the card's header.
    let row = |desk: &mut Desk, rect: Rect, title: &str, cells: &[Cell]| {
        let control = |&(key, label, is_heard): &Cell| {
            Control::new(desk.sound.index(prefix, key)).labelled(label).idle(!is_heard)
        };
        let (card, controls): (_, Vec<_>) =
            (card(ui, rect, title, desk.accent), cells.iter().map(control).collect());
        control::grid(ui, desk, card.body, (cells.len(), 1), &controls);
        card.header
    };

    let [tones, envelope] = upper.columns([1.0, 1.0]);
    let mut header = row(
        desk,
        tones,
        "Tones",
        &[
            ("tone1.level", "Tone 1", true),
            ("tone2.level", "Tone 2", true),
            ("tone2.ratio", "Ratio", second),
            ("noise", "Noise", true),
            ("width", "Width", pulses),
            ("width_sweep", "Widening", pulses),
        ],
    );
    let mut waves = header.cut_right(2.0 * WAVE_WIDTH + theme::GAP);
    for (number, wave) in [("1", wave1.idle(!first)), ("2", wave2.idle(!second))] {
        let mut cell = waves.cut_left(WAVE_WIDTH);
        Text::label(number).paint(ui, cell.cut_left(14.0), Align::Max);
        choice::list(ui, desk, cell, wave);
    }
    row(
        desk,
        envelope,
        "Envelope",
        &[
            ("length", "Length", true),
            ("attack", "Attack", true),
            ("hold", "Hold", true),
            ("punch", "Punch", holds),
            ("decay", "Decay", true),
            ("fade", "Fade", true),
        ],
    );

    let [pitch, jumps, crush] = middle.columns([5.3, 7.3, 2.3]);
    let mut header = row(
        desk,
        pitch,
        "Pitch",
        &[
            ("pitch", "Pitch", true),
            ("sweep", "Sweep", true),
            ("sweep_curve", "Curve", sweeps),
            ("vibrato", "Vibrato", true),
            ("vibrato_rate", "Rate", vibrates),
        ],
    );
    choice::segments(ui, desk, &mut header, scale.idle(!sweeps), "");
    row(
        desk,
        jumps,
        "Steps",
        &[
            ("step1.pitch", "Step 1", true),
            ("step1.at", "At", steps[0]),
            ("step2.pitch", "Step 2", true),
            ("step2.at", "At", steps[1]),
            ("step3.pitch", "Step 3", true),
            ("step3.at", "At", steps[2]),
            ("repeats", "Repeats", sweeps || steps.contains(&true)),
        ],
    );
    row(desk, crush, "Crush", &[("crush_bits", "Bits", true), ("crush_rate", "Rate", true)]);

    let [filters, flanger, playing] = lower.columns([5.3, 3.3, 5.3]);
    row(
        desk,
        filters,
        "Filters",
        &[
            ("cutoff", "Cutoff", true),
            ("cutoff_sweep", "Sweep", true),
            ("resonance", "Peak", true),
            ("highpass", "Highpass", true),
            ("highpass_sweep", "Sweep", true),
        ],
    );
    row(
        desk,
        flanger,
        "Flanger",
        &[
            ("flanger", "Level", true),
            ("flanger_from", "From", flanges),
            ("flanger_to", "To", flanges),
        ],
    );
    row(
        desk,
        playing,
        "Playing",
        &[
            ("gain", "Gain", true),
            ("velocity", "Velocity", true),
            ("key_track", "Key Track", true),
            ("guard", "Guard", true),
            ("voices", "Voices", true),
        ],
    );
}
