//! The picture of a sample, with where notes start, its loop, and the voices in it.

use std::sync::{Arc, Weak};

use consort_instruments::sampler::{Sample, gauges};
use consort_rack::formats::bank::{Looping, Region};
use egui::{Align, Mesh, Rect, Ui, vec2};

use super::View;
use crate::desk::Desk;
use crate::widgets::Text;
use crate::widgets::plot::Plot;
use crate::{Divide, Errands, theme};

const STRETCHES: usize = 600;

/// The outline of one sample, which may have to be read from disk.
#[derive(Default)]
pub struct Outline {
    of: Weak<Sample>,
    extremes: Vec<[f32; 2]>,
    errands: Errands<Vec<[f32; 2]>>,
}

impl Outline {
    fn follow(&mut self, desk: &mut Desk, sample: &Arc<Sample>) {
        if let Some(extremes) = self.errands.poll() {
            self.extremes = extremes;
        }
        if !self.errands.is_busy() && self.of.as_ptr() != Arc::as_ptr(sample) {
            self.of = Arc::downgrade(sample);
            let sample = Arc::clone(sample);
            self.errands.run(move || sample.outline(STRETCHES));
        }
        desk.awaits_a_picture |= self.errands.is_busy();
    }

    pub(super) fn show(
        &mut self,
        ui: &Ui,
        desk: &mut Desk,
        mut rect: Rect,
        view: &View<'_>,
        region: Option<&Region>,
    ) {
        let mut caption = rect.cut_bottom(10.0);
        let (plot, colour) = (Plot::new(ui, rect, vec2(7.0, 14.0)), desk.accent);
        let (Some(sound), Some(region)) = (&view.sound, region) else { return };
        let sample = &sound.samples[region.recording as usize];
        self.follow(desk, sample);
        let (info, playback, frames) =
            (&sample.info, &region.playback, sample.info.frames.max(1) as f32);
        let marked = info
            .looped
            .as_ref()
            .map(|looped| [looped.frames.start, looped.frames.end].map(|frame| frame as f32));
        let own = [(0, playback.loop_start), (1, playback.loop_end)].map(|(side, frame)| {
            (frame.map_or(marked.unwrap_or([0.0, frames])[side], |frame| frame as f32) / frames)
                .min(1.0)
        });
        let looped = match (view.knobs.looping, playback.looping) {
            (Some((Looping::Off, _)), _) | (None, Looping::Off) => None,
            (Some(_), _) => Some([view.knobs.loop_start, view.knobs.loop_end]),
            (None, Looping::AsMarked) => marked.map(|_| own),
            (None, _) => Some(own),
        };
        if let Some([from, to]) = looped {
            let band = Rect::from_two_pos(plot.area.at(from, -1.0), plot.area.at(to, 2.0));
            plot.painter.rect_filled(band, 0.0, theme::LFO.gamma_multiply(0.1));
            [from, to].into_iter().for_each(|x| plot.upright_line(x, theme::LFO));
        }
        plot.level_line(0.5);
        self.paint(&plot, colour);

        let playheads = desk
            .monitor
            .gauges(desk.layer)
            .into_iter()
            .flat_map(|all| all[gauges::PLAYHEADS].to_vec());
        playheads
            .filter(|x| *x > 0.0)
            .for_each(|x| plot.upright_line(x, theme::TEXT.gamma_multiply(0.7)));
        let sides = if info.channels == 1 {
            "mono".to_owned()
        } else {
            format!("{} channels", info.channels)
        };
        let rate = playback.rate.unwrap_or(info.rate) as f32;
        let facts = format!("{}, {} kHz, {sides}, {:.2} s", info.format, rate / 1e3, frames / rate);
        Text::label(facts).paint(ui, caption.cut_right(0.6 * caption.width()), Align::Max);
        Text::label(&sound.bank.recordings[region.recording as usize].name).paint(
            ui,
            caption,
            Align::Min,
        );

        let [start, from, to] =
            ["start", "loop_start", "loop_end"].map(|key| desk.sound.index(view.prefix, key));
        let (x, way) = if view.knobs.reverse != playback.is_reversed {
            (1.0 - view.knobs.start, -1.0)
        } else {
            (view.knobs.start, 1.0)
        };
        plot.upright_line(x, theme::ENVELOPE);
        plot.handle(
            ui,
            desk,
            (plot.area.at(x, 1.0), 4.5, theme::ENVELOPE),
            "Start marker",
            [Some((start, way)), None],
        );
        if let Some(ends) = looped.filter(|_| view.knobs.looping.is_some()) {
            for ((index, name), x) in
                [(from, "Loop start marker"), (to, "Loop end marker")].into_iter().zip(ends)
            {
                plot.handle(
                    ui,
                    desk,
                    (plot.area.at(x, 0.0), 4.5, theme::LFO),
                    name,
                    [Some((index, 1.0)), None],
                );
            }
        }
    }

    /// Quiet samples are drawn as high as loud ones.
    fn paint(&self, plot: &Plot, colour: egui::Color32) {
        let peak = self
            .extremes
            .as_flattened()
            .iter()
            .fold(1e-4, |peak: f32, sample| peak.max(sample.abs()));
        let mut mesh = Mesh::default();
        for (stretch, extremes) in (0..).zip(&self.extremes) {
            for (sample, thickness) in extremes.iter().zip([0.5, -0.5]) {
                let at = plot
                    .area
                    .at(stretch as f32 / (STRETCHES - 1) as f32, 0.5 + 0.5 * sample / peak);
                mesh.colored_vertex(at + vec2(0.0, thickness), colour.gamma_multiply(0.8));
            }
            if stretch > 0 {
                mesh.add_triangle(2 * stretch - 2, 2 * stretch - 1, 2 * stretch);
                mesh.add_triangle(2 * stretch - 1, 2 * stretch, 2 * stretch + 1);
            }
        }
        plot.painter.add(mesh);
    }
}
