//! The pages of the piano and the plucked string, which share the pictures of the last note.

mod piano;
mod pluck;
mod sound;

use consort_instruments::Sources;
use consort_instruments::strings::{Stroke, Voicing, gauges};
use egui::{Rect, Ui};

use super::parts::{CONTROLS_HEIGHT, routed, show_controls};
use crate::Divide;
use crate::desk::Desk;

pub struct Panel {
    /// The last one that was heard.
    stroke: Stroke,
}

impl Default for Panel {
    fn default() -> Self {
        Self { stroke: Stroke { pitch: 60.0, velocity: 90.0 / 127.0, soft: 0.0 } }
    }
}

impl Panel {
    /// Draws the last note's sound. Returns the knobs as that note has them, and the room that is left
    /// for the instrument's own picture and for two rows of controls.
    fn show_sound<V: Voicing>(
        &mut self,
        ui: &Ui,
        desk: &Desk,
        mut rect: Rect,
        prefix: &str,
    ) -> (V, [Rect; 3]) {
        if let Some(all) = desk.monitor.gauges(desk.layer).filter(|all| all[gauges::VELOCITY] > 0.0)
        {
            let [pitch, velocity, soft] =
                [gauges::PITCH, gauges::VELOCITY, gauges::PEDALS.start].map(|gauge| all[gauge]);
            self.stroke = Stroke { pitch, velocity, soft };
        }
        let (knobs, sources) = routed::<V>(desk, prefix);
        let sources =
            Sources { pitch: self.stroke.pitch, velocity: self.stroke.velocity, ..sources };
        let (voicing, _) = knobs.for_note(&sources);

        let [lower, upper] = [0; 2].map(|_| rect.cut_bottom(CONTROLS_HEIGHT));
        let [own, sound] = rect.rows([1.0, 1.0]);
        sound::show(ui, desk.accent, sound, &voicing, self.stroke);
        (voicing, [own, upper, lower])
    }
}
