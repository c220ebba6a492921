//! The bar along the top: presets and undo, and the whole rack's level and load.

use egui::{Align, Rect, Sense, Stroke, Ui, WidgetInfo, vec2};

use super::{SIDE_WIDTH, SaveForm, browser};
use crate::desk::{Desk, Purpose};
use crate::preferences::ZOOMS;
use crate::widgets::{Button, Text, choice, menu, menu_item, meter, pointer_target, slider};
use crate::{Divide, theme, words};

const BUTTON_HEIGHT: f32 = 28.0;

pub fn show(ui: &Ui, desk: &mut Desk, bar: Rect) {
    ui.painter().rect_filled(bar, 0.0, theme::CARD);
    desk.accent = theme::RACK;
    let mut row = bar.shrink2(vec2(theme::PADDING, 0.0)).band(BUTTON_HEIGHT);
    let mut corner = row.cut_left(SIDE_WIDTH);
    let [redo, undo] = [(); 2].map(|()| corner.cut_right(BUTTON_HEIGHT));
    show_name(ui, corner);
    // The menu's own button may lie beyond the screen at a large zoom.
    menu(
        &pointer_target(ui, corner.with_max_x(corner.left() + 110.0), "Consort", Sense::CLICK),
        |ui| fill_menu(ui, desk),
    );
    let button = |name, symbol| Button::new(name).symbol(symbol).quiet();
    if button("Undo", "↺")
        .enabled(desk.sound.can_undo())
        .show(ui, undo)
        .on_hover_text("Undo (Ctrl+Z)")
        .clicked()
    {
        desk.sound.undo();
    }
    if button("Redo", "↻")
        .enabled(desk.sound.can_redo())
        .show(ui, redo)
        .on_hover_text("Redo (Ctrl+Y)")
        .clicked()
    {
        desk.sound.redo();
    }

    let [more, panic, mute, level, load] =
        [BUTTON_HEIGHT, 50.0, 50.0, 170.0, 112.0].map(|width| row.cut_right(width));
    show_preset(ui, desk, row.with_max_x(row.right().min(row.left() + 560.0)));
    show_load(ui, desk, load);
    show_level(ui, desk, level);
    choice::toggle(
        ui,
        desk,
        mute,
        desk.sound.index("master", "mute"),
        (Text::new("Mute"), theme::BAD),
    );
    if Button::new("Panic").show(ui, panic).on_hover_text("Ends all notes and tails.").clicked() {
        desk.sound.remote(|remote| remote.hush());
    }
    menu(&button("Menu", "").text(Text::label("•••")).show(ui, more), |ui| {
        fill_menu(ui, desk)
    });
}

fn show_name(ui: &Ui, mut rect: Rect) {
    for (bar, colour) in theme::mark(rect.cut_left(BUTTON_HEIGHT).shrink(3.0)) {
        ui.painter().rect_filled(bar, 2.0, colour);
    }
    Text::new("Consort").font(theme::bold(17.0)).paint(ui, rect, Align::Min);
}

fn show_preset(ui: &Ui, desk: &mut Desk, mut rect: Rect) {
    let save = rect.cut_right(62.0);
    ui.painter().rect_filled(rect, theme::RADIUS, theme::WELL);
    let [previous, star] = [(); 2].map(|()| rect.cut_left(24.0));
    let next = rect.cut_right(24.0);
    let arrow = |name, symbol| Button::new(name).text(Text::label(symbol)).quiet();
    if arrow("Previous preset", "◀").show(ui, previous).on_hover_text("Previous preset").clicked()
    {
        desk.step_preset(false);
    }
    if arrow("Next preset", "▶").show(ui, next).on_hover_text("Next preset").clicked() {
        desk.step_preset(true);
    }
    let patch = desk.sound.patch();
    let (name, category) = (patch.name.clone(), patch.category.clone());
    browser::star(
        ui,
        desk,
        star.translate(vec2(-theme::GAP, 0.0)),
        "Favourite",
        desk.preset_name().into(),
    );

    let title = format!(
        "{}{}",
        if name.is_empty() { "Untitled" } else { &name },
        if desk.origin.is_edited(desk.sound.patch()) { " *" } else { "" }
    );
    let button =
        Button::new("Presets").text(Text::new("")).quiet().lit(desk.is_browsing, theme::RACK);
    if button.show(ui, rect).on_hover_text("Browse the presets (Ctrl+F)").clicked() {
        if desk.is_browsing { desk.is_browsing = false } else { browser::open(ui, desk, false) }
    }
    let mut inside = rect.shrink2(vec2(theme::GAP, 0.0));
    let taken =
        Text::label(category).paint(ui, inside.with_min_x(inside.right() - 70.0), Align::Max);
    inside.cut_right(taken.width());
    Text::new(title).font(theme::bold(13.0)).show(ui, inside, Align::Min);

    if Button::new("Save as")
        .show(ui, save)
        .on_hover_text("Save as a preset of your own (Ctrl+S)")
        .clicked()
    {
        desk.save_form = Some(SaveForm::new(desk.sound.patch()));
    }
}

fn show_load(ui: &Ui, desk: &Desk, rect: Rect) {
    let meters = &desk.monitor.meters;
    let voices: usize = meters.layers.iter().map(|layer| layer.instrument.voices).sum();
    let percent = format!("{}%", words::number((1e3 * meters.load).round() / 10.0));
    let figures = [
        ("Voices", voices.to_string(), "How many voices sound."),
        ("CPU", percent, "The share of real time that rendering takes."),
    ];
    for ((label, value, help), cell) in figures.into_iter().zip(rect.grid(2, 1)) {
        let (upper, lower) = cell.split_top_bottom_at_fraction(0.45);
        Text::label(label).paint(ui, upper, Align::Center);
        Text::new(&value).paint(ui, lower, Align::Center);
        let response = ui.interact(cell, ui.make_persistent_id(label), Sense::hover());
        response.widget_info(|| {
            WidgetInfo::labeled(egui::Role::Label, true, format!("{label}: {value}"))
        });
        response.on_hover_text(help);
    }
}

fn show_level(ui: &Ui, desk: &mut Desk, rect: Rect) {
    let (upper, mut lower) = rect.with_max_x(rect.right() - 4.0).split_top_bottom_at_fraction(0.6);
    let [level] = desk.controls("master", ["level"]);
    slider::show(ui, desk, upper, level, 48.0);
    let light = lower.cut_right(48.0).translate(vec2(0.0, 1.0));
    meter::show(ui, lower.shrink2(vec2(3.0, 0.0)).band(8.0), desk.monitor.meters.peaks);

    let is_lit = desk.monitor.clip_light;
    let light = light.with_min_x(light.right() - 34.0).expand2(vec2(0.0, 1.0));
    let button = Button::new("Clip light").text(Text::new("CLIP").font(theme::bold(8.5))).quiet();
    let help = "Lights when the mix passes the ceiling, and the output stage has to act. A click puts it out.";
    if button.lit(is_lit, theme::BAD).show(ui, light).on_hover_text(help).clicked() {
        desk.monitor.clip_light = false;
    }
    let rim = Stroke::new(1.0, if is_lit { theme::BAD } else { theme::RAISED });
    ui.painter().rect_stroke(light, theme::RADIUS, rim, egui::StrokeKind::Inside);
}

fn fill_menu(ui: &mut Ui, desk: &mut Desk) {
    if menu_item(ui, "New patch", false) {
        desk.start_afresh();
    }
    if menu_item(ui, "Open a preset file…", false) {
        desk.choose_file(Purpose::Preset);
    }
    ui.separator();
    for zoom in ZOOMS {
        if menu_item(ui, &format!("Zoom {zoom}%"), zoom == desk.preferences.now.zoom) {
            desk.set_zoom(zoom);
        }
    }
    ui.separator();
    ui.weak(concat!("  Consort ", env!("CARGO_PKG_VERSION")));
}
