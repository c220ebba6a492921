//! The instruments' own pages. A new instrument gets a module here, and a line in [`Panels::show`].

mod input;
mod link;
mod parts;
mod plain;
mod sampler;
mod script;
mod sfx;
mod strings;
mod synth;
mod wind;

use consort_instruments::{Input, Link, Piano, Pluck, Sampler, Sfx, Synth, Wind};
use consort_rack::LAYER_KEYS;
use consort_rack::core::instrument::Instrument;
use consort_script::Script;
use egui::{Align, Rect, Ui, vec2};

use crate::desk::Desk;
use crate::widgets::{Button, Text, card};
use crate::{Divide, theme};

#[derive(Default)]
pub struct Panels {
    synth: synth::Panel,
    sampler: sampler::Panel,
    strings: strings::Panel,
    sfx: sfx::Panel,
    wind: wind::Panel,
    input: input::Panel,
}

impl Panels {
    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, mut rect: Rect) {
        let Some(kind) = desk.sound.kind(desk.layer) else {
            return offer_instruments(ui, desk, rect);
        };
        let prefix = format!("{}.{}", LAYER_KEYS[desk.layer], kind.key);
        match kind.key {
            Synth::KEY => self.synth.show(ui, desk, rect, &prefix),
            Sampler::KEY => self.sampler.show(ui, desk, rect, &prefix),
            Piano::KEY => self.strings.show_piano(ui, desk, rect, &prefix),
            Pluck::KEY => self.strings.show_pluck(ui, desk, rect, &prefix),
            Sfx::KEY => self.sfx.show(ui, desk, rect, &prefix),
            Wind::KEY => self.wind.show(ui, desk, rect, &prefix),
            Input::KEY => self.input.show(ui, desk, (rect, input::HINT), &prefix),
            Link::KEY => {
                link::show(ui, desk, rect.cut_top(link::HEIGHT));
                self.input.show(
                    ui,
                    desk,
                    (rect, "The room's other members are heard here."),
                    &prefix,
                );
            }
            Script::KEY => script::show(ui, desk, rect),
            _ => plain::show(ui, desk, rect, &prefix),
        }
    }
}

fn offer_instruments(ui: &Ui, desk: &mut Desk, rect: Rect) {
    card(ui, rect, "", theme::TEXT);
    let (catalog, key) = (desk.sound.catalog(), LAYER_KEYS[desk.layer]);
    let height = 34.0 + 38.0 * catalog.kinds().len() as f32;
    let mut column = Rect::from_center_size(rect.center(), vec2(200.0, height));
    let title = Text::new(format!("Layer {} is empty", key.to_uppercase())).font(theme::bold(15.0));
    title.show(ui, column.cut_top(28.0), Align::Center);
    for (place, kind) in catalog.kinds().iter().enumerate() {
        if Button::new(&format!("Add {}", kind.name)).show(ui, column.cut_top(32.0)).clicked() {
            desk.sound.set(desk.sound.index(key, "processor"), (place + 1) as f32);
        }
    }
}
