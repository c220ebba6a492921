//! The page on which layers are placed round the listener.

mod map;

use consort_rack::LAYER_KEYS;
use consort_rack::space::{DistanceModel, Hrtf, ListenerKnobs, Mode, SpaceKnobs};
use egui::{Rect, Ui};

pub use self::map::Map;
use super::attachment;
use crate::desk::Desk;
use crate::widgets::{card, choice, control};
use crate::{Divide, theme};

const KNOBS_WIDTH: f32 = 350.0;
const HEAD_HEIGHT: f32 = 66.0;
const LISTENER: &str = "master.listener";

fn prefix(layer: usize) -> String {
    format!("{}.space", LAYER_KEYS[layer])
}

fn source(desk: &Desk, layer: usize) -> SpaceKnobs {
    desk.sound.knobs(desk.sound.index(&prefix(layer), "mode"))
}

fn listener(desk: &Desk) -> ListenerKnobs {
    desk.sound.knobs(desk.sound.index(LISTENER, "x"))
}

pub fn show(ui: &Ui, desk: &mut Desk, mut rect: Rect, map: &mut Map) {
    let [place, distance, cones, hearer] = rect.cut_right(KNOBS_WIDTH).rows([1.0; 4]);
    let head = card(ui, rect.cut_bottom(HEAD_HEIGHT), "", theme::RACK);
    map.show(ui, desk, rect);
    let head = head.body.with_min_y(head.header.top());
    attachment::show(ui, desk, head, ("master.hrtf", "MIT's KEMAR dummy head"), |patch, index| {
        patch.attached(index).get().map(Hrtf::name)
    });

    let (key, knobs) = (prefix(desk.layer), source(desk, desk.layer));
    let is_off = knobs.mode == Mode::Off || desk.sound.kind(desk.layer).is_none();
    desk.accent = theme::LAYERS[desk.layer];
    let mut part = card(ui, place, &format!("Layer {}", LAYER_KEYS[desk.layer]), desk.accent);
    let [mode, model] = desk.controls(&key, ["mode", "model"]);
    choice::segments(ui, desk, &mut part.header, mode, "");
    let controls = desk.controls(&key, ["x", "y", "z", "width", "doppler"]);
    control::grid(ui, desk, part.body, (5, 1), &controls.map(|control| control.idle(is_off)));

    let mut part = card(ui, distance, "Distance", desk.accent);
    choice::list(ui, desk, part.header.cut_right(140.0), model.idle(is_off));
    let [reference, most, rolloff, min_gain, max_gain] =
        desk.controls(&key, ["reference", "max_distance", "rolloff", "min_gain", "max_gain"]);
    let is_flat = knobs.model == DistanceModel::None;
    let is_endless = matches!(knobs.model, DistanceModel::Inverse | DistanceModel::Exponent);
    let most = most.labelled("Maximum").idle(is_flat || is_endless);
    let controls = [reference.idle(is_flat), most, rolloff.idle(is_flat), min_gain, max_gain];
    control::grid(ui, desk, part.body, (5, 1), &controls.map(|control| control.idle(is_off)));

    let [inner, outer, gain, heading, tilt] =
        desk.controls(&key, ["inner_cone", "outer_cone", "outer_gain", "heading", "tilt"]);
    let [outer, gain, heading, tilt] = [outer.labelled("Outer"), gain, heading, tilt]
        .map(|control| control.idle(knobs.inner_cone_deg >= 360.0));
    let controls =
        [inner.labelled("Inner"), outer, gain, heading, tilt].map(|control| control.idle(is_off));
    control::grid(ui, desk, card(ui, cones, "Cones", desk.accent).body, (5, 1), &controls);

    desk.accent = theme::RACK;
    let controls = desk.controls(LISTENER, ["x", "y", "z", "heading", "tilt"]);
    control::grid(ui, desk, card(ui, hearer, "Listener", theme::RACK).body, (5, 1), &controls);
}
