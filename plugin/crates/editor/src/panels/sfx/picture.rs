//! A one-shot's wave, as the instrument renders it, under the course of its pitch.

use consort_instruments::Sources;
use consort_instruments::sfx::{SfxKnobs, gauges};
use egui::{Align, Mesh, Rect, Ui, pos2, vec2};

use crate::desk::Desk;
use crate::monitor::share_of;
use crate::panels::parts::routed;
use crate::widgets::plot::Plot;
use crate::widgets::{Text, card};
use crate::{Divide, theme, words};

const COLUMNS: usize = 600;

#[derive(Default)]
pub struct Picture {
    /// The knobs' values that the wave was rendered with.
    drawn: Vec<f32>,
    /// The lowest and the highest sample in each column.
    wave: Vec<[f32; 2]>,
}

impl Picture {
    pub fn show(&mut self, ui: &Ui, desk: &Desk, rect: Rect, prefix: &str) {
        let (routed, sources) = routed::<SfxKnobs>(desk, prefix);
        let sources = Sources { velocity: 1.0, ..sources };
        let (knobs, values) = (routed.for_note(&sources).0, routed.values_for(&sources));
        if self.drawn != values {
            (self.drawn, self.wave) = (values.into(), outline(&knobs.preview()));
        }
        let peak = self.wave.as_flattened().iter().fold(1e-6, |peak: f32, end| peak.max(end.abs()));

        let part = card(ui, rect, "Sound", desk.accent);
        let (length, peak_db) =
            (words::seconds(knobs.length_s), (200.0 * peak.log10()).round() / 10.0);
        let caption = format!("Wave and pitch on C4: {length}, peak {} dB", words::number(peak_db));
        Text::label(caption).paint(ui, part.header, Align::Max);
        let plot = Plot::new(ui, part.body, vec2(1.0, 4.0));
        for (hz, name) in [(100.0, "100 Hz"), (1e3, "1 kHz"), (1e4, "10 kHz")] {
            plot.level_line(share_of(hz));
            plot.mark_level(share_of(hz), name);
        }
        let (mut mesh, colour) = (Mesh::default(), desk.accent.gamma_multiply(0.55));
        for (column, ends) in self.wave.iter().enumerate() {
            let x = column as f32 / (self.wave.len() - 1) as f32;
            let [low, high] = ends.map(|end| plot.area.at(x, 0.5 + 0.5 * end / peak));
            let last = mesh.vertices.len() as u32;
            mesh.colored_vertex(pos2(high.x, high.y - 0.5), colour);
            mesh.colored_vertex(pos2(low.x, low.y + 0.5), colour);
            if column > 0 {
                mesh.add_triangle(last - 2, last - 1, last);
                mesh.add_triangle(last - 1, last, last + 1);
            }
        }
        plot.painter.add(mesh);
        if knobs.tones.iter().any(|tone| tone.level > 0.0) {
            let pitch = plot.graph(|x| share_of(knobs.hz_at(x * knobs.length_s)));
            plot.line(pitch.clone(), 4.0, theme::WELL);
            plot.line(pitch, 1.6, theme::TEXT);
        }
        let age_s = desk.monitor.gauges(desk.layer).map_or(0.0, |all| all[gauges::AGE_S]);
        if age_s > 0.0 {
            plot.upright_line(age_s / knobs.length_s, theme::MUTED);
        }
    }
}

fn outline(samples: &[f32]) -> Vec<[f32; 2]> {
    let ends = |column: &[f32]| {
        column.iter().fold([f32::MAX, f32::MIN], |[low, high], &x| [low.min(x), high.max(x)])
    };
    samples.chunks(samples.len().div_ceil(COLUMNS)).map(ends).collect()
}
