//! The scene from above, with −z at the top.

use std::f32::consts::TAU;

use consort_rack::space::{DistanceModel, Mode, SpaceKnobs, Viewpoint};
use consort_rack::{LAYER_KEYS, LAYERS};
use egui::{
    Align, Align2, Color32, CursorIcon, Mesh, Pos2, Rect, Response, Sense, Shape, Stroke, Ui, Vec2,
    vec2,
};

use super::{LISTENER, listener, prefix, source};
use crate::desk::Desk;
use crate::widgets::plot::Plot;
use crate::widgets::{Button, Text, card, pointer_target};
use crate::{Divide, theme, words};

/// From the middle to the nearest edge, and from one line of the grid to the next.
const SCALES_M: [(f32, f32); 7] =
    [(1.0, 0.5), (2.5, 1.0), (5.0, 1.0), (10.0, 2.0), (25.0, 5.0), (50.0, 10.0), (100.0, 20.0)];
const USUAL_SCALE: usize = 2;
const DOT_RADIUS: f32 = 9.0;
/// In points, whatever the scale.
const CONE_RADIUS: f32 = 58.0;
const NOSE_RADIUS: f32 = 26.0;

#[derive(Default)]
pub struct Map {
    /// `None` until it has been fitted to the scene.
    scale: Option<usize>,
}

/// The map in one frame.
struct Sheet {
    plot: Plot,
    points_a_metre: f32,
}

fn placed(desk: &Desk) -> Vec<(usize, SpaceKnobs)> {
    let all = (0..LAYERS).filter(|&layer| desk.sound.kind(layer).is_some());
    all.map(|layer| (layer, source(desk, layer)))
        .filter(|(_, knobs)| knobs.mode != Mode::Off)
        .collect()
}

fn towards(heading_deg: f32) -> Vec2 {
    Vec2::angled(heading_deg.to_radians() - TAU / 4.0)
}

impl Map {
    pub fn show(&mut self, ui: &Ui, desk: &mut Desk, rect: Rect) {
        let mut card = card(ui, rect, "From above", theme::RACK);
        let (mut sources, hearer) = (placed(desk), listener(desk));
        let places =
            sources.iter().flat_map(|(_, knobs)| [knobs.x, knobs.z]).chain([hearer.x, hearer.z]);
        let farthest_m = places.map(f32::abs).fold(0.0, f32::max);
        let fitted = SCALES_M
            .partition_point(|scale| scale.0 < farthest_m)
            .clamp(USUAL_SCALE, SCALES_M.len() - 1);
        let scale = self.scale.get_or_insert(fitted);
        for (name, symbol, wanted) in
            [("Zoom in", "+", scale.wrapping_sub(1)), ("Zoom out", "−", *scale + 1)]
        {
            if Button::new(name)
                .symbol(symbol)
                .enabled(wanted < SCALES_M.len())
                .show(ui, card.header.cut_right(22.0))
                .clicked()
            {
                *scale = wanted;
            }
        }
        if Button::new("Fit the map")
            .text(Text::label("Fit"))
            .show(ui, card.header.cut_right(34.0))
            .clicked()
        {
            *scale = fitted;
        }

        let (plot, (reach_m, step_m)) =
            (Plot::new(ui, card.body, Vec2::splat(DOT_RADIUS + 3.0)), SCALES_M[*scale]);
        let sheet = Sheet { points_a_metre: plot.area.size().min_elem() / (2.0 * reach_m), plot };
        sheet.paint_grid(step_m);
        if sources.is_empty() {
            sheet.plot.note(Align2::CENTER_TOP, "Choose Pan or Binaural to place a layer");
        }
        // The chosen layer lies on top.
        sources.sort_by_key(|(layer, _)| *layer == desk.layer);
        sources.iter().for_each(|(layer, knobs)| {
            sheet.paint_reach(knobs, theme::LAYERS[*layer], *layer == desk.layer)
        });
        sheet.show_listener(ui, desk);
        for (depth, &(layer, knobs)) in sources.iter().enumerate() {
            let is_over = |(_, other): &(_, SpaceKnobs)| {
                sheet.pinned(other.x, other.z).distance(sheet.pinned(knobs.x, knobs.z))
                    < 1.5 * DOT_RADIUS
            };
            sheet.show_source(ui, desk, (layer, &knobs), sources[depth + 1..].iter().any(is_over));
            if layer == desk.layer {
                let heard = Viewpoint::from(hearer.listener()).hear(&knobs.source());
                let level = if heard.gain > 0.0 {
                    words::number((200.0 * heard.gain.log10()).round() / 10.0)
                } else {
                    "−inf".into()
                };
                let text = format!("{} m, {level} dB", words::number(heard.distance_m));
                Text::label(text).colour(theme::LAYERS[layer]).paint(ui, card.header, Align::Max);
            }
        }
    }
}

impl Sheet {
    fn point(&self, x: f32, z: f32) -> Pos2 {
        self.plot.area.center() + vec2(x, z) * self.points_a_metre
    }

    /// What lies off the map is shown at its edge.
    fn pinned(&self, x: f32, z: f32) -> Pos2 {
        self.plot.area.clamp(self.point(x, z))
    }

    fn paint_grid(&self, step_m: f32) {
        let (painter, edge) = (&self.plot.painter, self.plot.painter.clip_rect());
        let lines = (edge.size().max_elem() / (2.0 * step_m * self.points_a_metre)) as i32;
        for line in -lines..=lines {
            let at = self.point(line as f32 * step_m, line as f32 * step_m);
            let stroke = (1.0, if line == 0 { theme::RAISED } else { theme::CARD });
            painter.vline(painter.round_to_pixel_center(at.x), edge.y_range(), stroke);
            painter.hline(edge.x_range(), painter.round_to_pixel_center(at.y), stroke);
        }
        self.plot.note(Align2::LEFT_BOTTOM, &format!("{} m a square", words::number(step_m)));
    }

    /// A source's cones and, if it is chosen, its two distances.
    fn paint_reach(&self, knobs: &SpaceKnobs, colour: Color32, is_chosen: bool) {
        let (painter, centre) = (&self.plot.painter, self.pinned(knobs.x, knobs.z));
        if is_chosen && knobs.model != DistanceModel::None {
            for (distance_m, strength) in [(knobs.reference_m, 0.55), (knobs.max_distance_m, 0.25)]
            {
                let radius = distance_m * self.points_a_metre;
                if radius < 4.0 * self.plot.area.size().max_elem() {
                    painter.circle_stroke(
                        self.point(knobs.x, knobs.z),
                        radius,
                        (1.0, colour.gamma_multiply(strength)),
                    );
                }
            }
        }
        if knobs.inner_cone_deg >= 360.0 {
            return;
        }
        let (inner, outer) =
            (knobs.inner_cone_deg / 2.0, knobs.outer_cone_deg.max(knobs.inner_cone_deg) / 2.0);
        let rim = |degrees: f32| centre + CONE_RADIUS * towards(knobs.heading_deg + degrees);
        let mut glow = Mesh::default();
        for degrees in (-180..180).step_by(2).map(|degrees| degrees as f32) {
            let (first, level) =
                (glow.vertices.len() as u32, knobs.source().cone_gain(2.0 * (degrees + 1.0).abs()));
            for point in [centre, rim(degrees), rim(degrees + 2.0)] {
                glow.colored_vertex(point, colour.gamma_multiply(0.28 * level));
            }
            glow.add_triangle(first, first + 1, first + 2);
        }
        painter.add(glow);
        let stroke = Stroke::new(1.0, colour.gamma_multiply(0.8));
        painter.line(vec![rim(-inner), centre, rim(inner)], stroke);
        for side in [-outer, outer] {
            painter.extend(Shape::dashed_line(&[centre, rim(side)], stroke, 3.0, 3.0));
        }
    }

    fn show_listener(&self, ui: &Ui, desk: &mut Desk) {
        let knobs = listener(desk);
        let (centre, ahead) = (self.pinned(knobs.x, knobs.z), towards(knobs.heading_deg));
        self.turn(
            ui,
            desk,
            (centre, NOSE_RADIUS, theme::MUTED),
            (LISTENER, "The listener's heading"),
        );
        let is_lit = self.carry(ui, desk, centre, (LISTENER, "The listener on the map")).hovered();
        let (painter, ink) = (&self.plot.painter, if is_lit { theme::TEXT } else { theme::MUTED });
        let nose =
            [ahead * 13.0, ahead * 6.0 + ahead.rot90() * 4.0, ahead * 6.0 - ahead.rot90() * 4.0];
        painter.add(Shape::convex_polygon(
            nose.map(|part| centre + part).into(),
            ink,
            Stroke::NONE,
        ));
        for side in [-DOT_RADIUS, DOT_RADIUS] {
            painter.circle_filled(centre + ahead.rot90() * side, 2.8, ink);
        }
        painter.circle(centre, DOT_RADIUS - 1.0, theme::RAISED, (1.5, ink));
    }

    fn show_source(
        &self,
        ui: &Ui,
        desk: &mut Desk,
        (layer, knobs): (usize, &SpaceKnobs),
        is_covered: bool,
    ) {
        let (key, letter) = (prefix(layer), LAYER_KEYS[layer].to_uppercase());
        let (centre, colour) = (self.pinned(knobs.x, knobs.z), theme::LAYERS[layer]);
        if knobs.inner_cone_deg < 360.0 {
            self.turn(
                ui,
                desk,
                (centre, CONE_RADIUS, colour),
                (&key, &format!("Layer {letter}'s heading")),
            );
        }
        if self
            .carry(ui, desk, centre, (&key, &format!("Layer {letter} on the map")))
            .is_pointer_button_down_on()
        {
            desk.layer = layer;
        }
        let (painter, [left, right]) =
            (&self.plot.painter, desk.monitor.meters.layers[layer].peaks);
        painter.circle_filled(
            centre,
            DOT_RADIUS + 14.0 * left.max(right).min(1.0).sqrt(),
            colour.gamma_multiply(0.25),
        );
        let (fill, ink) =
            if layer == desk.layer { (colour, theme::WELL) } else { (theme::WELL, colour) };
        painter.circle(centre, DOT_RADIUS, fill, (1.5, colour));
        if !is_covered {
            painter.text(centre, Align2::CENTER_CENTER, letter, theme::bold(11.0), ink);
        }
    }

    /// Lets a dot be dragged over the map.
    fn carry(&self, ui: &Ui, desk: &mut Desk, centre: Pos2, (key, name): (&str, &str)) -> Response {
        let size = self.plot.area.size() / self.points_a_metre;
        let axes = [("x", size.x), ("z", -size.y)].map(|(axis, size_m)| {
            let index = desk.sound.index(key, axis);
            let (min, max) = desk.sound.params()[index].bounds();
            Some((index, size_m / (max - min)))
        });
        self.plot.grip(
            ui,
            desk,
            Rect::from_center_size(centre, Vec2::splat(2.0 * DOT_RADIUS + 2.0)),
            name,
            axes,
        )
    }

    /// A knob on a stalk, which sets a heading by being dragged round its centre.
    fn turn(
        &self,
        ui: &Ui,
        desk: &mut Desk,
        (centre, radius, colour): (Pos2, f32, Color32),
        (key, name): (&str, &str),
    ) {
        let index = desk.sound.index(key, "heading");
        let tip = self.plot.area.clamp(centre + radius * towards(desk.sound.value(index)));
        let response =
            pointer_target(ui, Rect::from_center_size(tip, Vec2::splat(14.0)), name, Sense::DRAG);
        if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.dragged()) {
            desk.sound.hold(index);
            desk.sound.set(
                index,
                (pointer.x - centre.x).atan2(centre.y - pointer.y).to_degrees().round(),
            );
        }
        let fill = if response.hovered() || response.dragged() { colour } else { theme::WELL };
        self.plot.painter.line_segment([centre, tip], (1.0, colour.gamma_multiply(0.5)));
        self.plot.painter.circle(tip, 3.5, fill, (1.5, colour));
        response.on_hover_cursor(CursorIcon::Grab);
    }
}
