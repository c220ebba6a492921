//! A script's page: its files, the knobs and meters that it declares, and its log.

use std::time::Duration;

use consort_rack::core::{Readiness, Resource};
use consort_script::{AudioFile, Interface, ScriptFile};
use egui::{Align, Rect, Ui, vec2};

use crate::desk::{Desk, Purpose};
use crate::widgets::control::{self, Control};
use crate::widgets::{Button, Text, card, menu, menu_item};
use crate::{Divide, theme, words};

const FILES_HEIGHT: f32 = 92.0;
const KNOB_COLUMNS: usize = 8;
const KNOB_ROW_HEIGHT: f32 = 80.0;
/// What a card needs besides its body.
const CARD_FRAME: f32 = 36.0;
const LINE_HEIGHT: f32 = 17.0;
/// How often the page looks for a save or a line of the log, which come from other threads.
const NEWS: Duration = Duration::from_millis(250);

pub fn show(ui: &Ui, desk: &mut Desk, mut rect: Rect) {
    let first = desk.sound.patch().attachments_of(desk.layer).start;
    let [module, audio] =
        [first, first + 1].map(|index| desk.sound.patch().attached(index).clone());
    let (file, audio) =
        module.get::<ScriptFile>().zip(audio.get()).expect("a script has a module and a recording");
    let (none, slots) = (Interface::default(), desk.sound.patch().slots_of(first));
    let interface = file.interface().unwrap_or(&none);
    if file.is_followed() {
        ui.ctx().request_repaint_after(NEWS);
    }

    let [module_rect, audio_rect] = rect.cut_top(FILES_HEIGHT).columns([2.0, 1.0]);
    show_module(ui, desk, module_rect, first, file);
    show_audio(ui, desk, audio_rect, first + 1, audio);

    let controls: Vec<_> =
        slots[..interface.knobs.len()].iter().copied().map(Control::new).collect();
    let rows = controls.len().div_ceil(KNOB_COLUMNS).max(1);
    let body =
        card(ui, rect.cut_top(CARD_FRAME + KNOB_ROW_HEIGHT * rows as f32), "Knobs", desk.accent)
            .body;
    control::grid(ui, desk, body, (KNOB_COLUMNS, rows), &controls);
    if controls.is_empty() {
        Text::label("The knobs that a script declares show here.").show(ui, body, Align::Center);
    }

    let [log, meters] = rect.columns([2.0, 1.0]);
    show_log(ui, desk, log, file, interface);
    show_meters(ui, desk, meters, interface);
}

/// The buttons that both files have.
fn show_chooser(
    ui: &Ui,
    desk: &mut Desk,
    header: &mut Rect,
    index: usize,
    (what, has_file): (&str, bool),
) {
    let more = format!("More for the {what}");
    menu(
        &Button::new(&more).symbol("…").enabled(has_file).show(ui, header.cut_right(24.0)),
        |ui| {
            if menu_item(ui, "Clear", false) {
                desk.sound
                    .edit(|patch| patch.choose(index, "").expect("no file is always a choice"));
            }
        },
    );
    let open = format!("Open a {what}");
    if Button::new(&open).text(Text::label("Open…")).show(ui, header.cut_right(54.0)).clicked() {
        desk.choose_file(Purpose::Attachment(index));
    }
}

fn say(ui: &Ui, rect: Rect, text: Text) {
    ui.painter().rect_filled(rect, theme::RADIUS, theme::WELL);
    text.rows(3).show(ui, rect.shrink2(vec2(theme::PADDING, 2.0)), Align::Min);
}

fn show_module(ui: &Ui, desk: &mut Desk, rect: Rect, index: usize, file: &ScriptFile) {
    let mut card = card(ui, rect, "Script", desk.accent);
    show_chooser(ui, desk, &mut card.header, index, ("script", file.path().is_some()));
    let reload = Button::new("Reload").text(Text::label("Reload")).enabled(file.path().is_some());
    let help = "Loads the file again, and from then on each time that it is saved.";
    let is_wanted = reload.show(ui, card.header.cut_right(54.0)).on_hover_text(help).clicked();
    let Some(path) = file.path() else {
        let hint = "Open a WebAssembly module, built from Rust, AssemblyScript or Faust.";
        return say(ui, card.body, Text::label(hint));
    };
    if is_wanted {
        desk.open_for(Purpose::Attachment(index), path.to_owned());
    }
    Text::new(file.name())
        .show(ui, card.header, Align::Min)
        .on_hover_text(path.display().to_string());
    let text = match (file.readiness(), file.trouble()) {
        (Readiness::Failed(why), _) => Text::label(words::sentence(&why)).colour(theme::BAD),
        (_, Some(why)) => {
            Text::label(format!("The last good one plays. {}", words::sentence(&why)))
                .colour(theme::WARNING)
        }
        _ if file.is_followed() => {
            Text::label("Each save of the file is heard at once.").colour(theme::GOOD)
        }
        _ => Text::label("The patch's own copy plays. Reload takes up the file instead."),
    };
    say(ui, card.body, text);
}

fn show_audio(ui: &Ui, desk: &mut Desk, rect: Rect, index: usize, file: &AudioFile) {
    let mut card = card(ui, rect, "Audio", desk.accent);
    show_chooser(ui, desk, &mut card.header, index, ("recording", file.path().is_some()));
    let text = match (file.readiness(), file.path().and_then(|path| path.file_name())) {
        (Readiness::Failed(why), _) => Text::label(words::sentence(&why)).colour(theme::BAD),
        (_, Some(name)) => Text::new(name.to_string_lossy()),
        (_, None) => Text::label("A recording, for a script that reads one."),
    };
    say(ui, card.body, text);
}

fn show_log(ui: &Ui, desk: &Desk, rect: Rect, file: &ScriptFile, interface: &Interface) {
    let card = card(ui, rect, "Log", desk.accent);
    Text::label(&interface.summary).show(ui, card.header, Align::Max);
    ui.painter().rect_filled(card.body, theme::RADIUS, theme::WELL);
    let remarks = interface
        .remarks
        .iter()
        .map(|remark| Text::label(format!("Note: {remark}")).colour(theme::WARNING));
    let (inside, log) = (card.body.shrink2(vec2(theme::PADDING, 4.0)), file.log());
    let rows = (inside.height() / LINE_HEIGHT) as usize;
    let latest = &log[log.len().saturating_sub(rows.saturating_sub(remarks.len()))..];
    let lines = remarks.chain(latest.iter().map(|line| Text::label(line).colour(theme::TEXT)));
    for (text, row) in lines.zip(inside.grid(1, rows)) {
        text.show(ui, row, Align::Min);
    }
}

fn show_meters(ui: &Ui, desk: &Desk, rect: Rect, interface: &Interface) {
    let body = card(ui, rect, "Meters", desk.accent).body;
    if interface.meters.is_empty() {
        Text::label("The meters that a script declares show here.").rows(2).show(
            ui,
            body,
            Align::Center,
        );
    }
    let room = ((body.height() / LINE_HEIGHT) as usize).max(1);
    let columns = interface.meters.len().div_ceil(room).max(1);
    let gauges = desk.monitor.gauges(desk.layer);
    for ((index, meter), mut row) in
        interface.meters.iter().enumerate().zip(body.grid(columns, room))
    {
        let ((min, max), value) = (meter.bounds, gauges.map(|gauges| gauges[index]));
        Text::label(&meter.name).show(ui, row.cut_left(0.35 * row.width()), Align::Min);
        Text::label(value.map(words::number).unwrap_or_default()).colour(theme::TEXT).paint(
            ui,
            row.cut_right(36.0),
            Align::Center,
        );
        let (bar, share) = (
            row.band(6.0),
            value.map_or(0.0, |value| ((value - min) / (max - min)).clamp(0.0, 1.0)),
        );
        ui.painter().rect_filled(bar, 3.0, theme::WELL);
        ui.painter().rect_filled(bar.with_max_x(bar.at(share, 0.0).x), 3.0, desk.accent);
    }
}
