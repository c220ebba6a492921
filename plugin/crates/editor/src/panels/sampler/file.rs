//! The card of the sampler's file: choosing it, and how far it has loaded.

use consort_instruments::sampler::DEFAULT_MEMORY_MIB;
use consort_rack::core::{FileLink, Readiness, Resource};
use egui::{Align, Rect, Ui, vec2};

use super::View;
use crate::desk::{Desk, Purpose};
use crate::widgets::{Button, Text, card, menu, menu_item};
use crate::{Divide, theme, words};

const MEMORY_CHOICES_MIB: [u32; 5] = [128, DEFAULT_MEMORY_MIB, 2048, 8192, 32_768];

/// Returns the room for the waveform, if there is one to show.
pub(super) fn show(ui: &Ui, desk: &mut Desk, rect: Rect, view: &View<'_>) -> Option<Rect> {
    let (mut card, link, readiness) =
        (card(ui, rect, "File", desk.accent), view.file.link(), view.file.readiness());
    let name = link.path.file_name().map(|name| name.to_string_lossy());
    let more = Button::new("More for the file").symbol("…").enabled(name.is_some());
    menu(&more.show(ui, card.header.cut_right(24.0)), |ui| fill_menu(ui, desk, view));
    if Button::new("Open an instrument")
        .text(Text::label("Open…"))
        .show(ui, card.header.cut_right(54.0))
        .clicked()
    {
        desk.choose_file(Purpose::Attachment(view.index));
    }
    if matches!(readiness, Readiness::Failed(_) | Readiness::Incomplete(_)) {
        let button = Button::new("Relink").text(Text::label("Relink…").colour(theme::WARNING));
        let help =
            "Show where one missing file is now. All that have moved with it are then found.";
        if button.show(ui, card.header.cut_right(60.0)).on_hover_text(help).clicked() {
            desk.choose_file(Purpose::Relink(view.index));
        }
    }
    if let Some(name) = &name {
        Text::new(&**name)
            .show(ui, card.header, Align::Min)
            .on_hover_text(link.path.display().to_string());
    }

    let say = |text: Text| {
        ui.painter().rect_filled(card.body, theme::RADIUS, theme::WELL);
        text.rows(4).show(ui, card.body.shrink2(vec2(24.0, 4.0)), Align::Center);
    };
    match readiness {
        _ if name.is_none() => say(Text::new(
            "Open a SoundFont, an SFZ instrument, an audio file or a folder of them.",
        )
        .colour(theme::MUTED)),
        Readiness::Opening => say(Text::new("Opening…").colour(theme::MUTED)),
        Readiness::Loading(share) => {
            say(Text::new(format!("Loading: {:.0}%", 100.0 * share)).colour(theme::MUTED));
            let bar = card.body.shrink(theme::PADDING).cut_bottom(4.0);
            ui.painter().rect_filled(bar, 2.0, theme::LINE);
            ui.painter().rect_filled(bar.with_max_x(bar.at(share, 0.0).x), 2.0, desk.accent);
        }
        Readiness::Failed(why) => say(Text::new(words::sentence(&why)).colour(theme::BAD)),
        Readiness::Ready | Readiness::Incomplete(_) => return Some(card.body),
    }
    None
}

fn fill_menu(ui: &mut Ui, desk: &mut Desk, view: &View<'_>) {
    let link = view.file.link();
    if menu_item(ui, "Reload", false) {
        view.file.reload();
    }
    let mut text = menu_item(ui, "Clear", false).then(String::new);
    ui.separator();
    for mib in MEMORY_CHOICES_MIB {
        let size = if mib < 1024 { format!("{mib} MiB") } else { format!("{} GiB", mib / 1024) };
        if menu_item(
            ui,
            &format!("Stream past {size}"),
            link.memory_mib.unwrap_or(DEFAULT_MEMORY_MIB) == mib,
        ) {
            text = Some(
                FileLink { memory_mib: (mib != DEFAULT_MEMORY_MIB).then_some(mib), ..link.clone() }
                    .to_string(),
            );
        }
    }
    if let Some(text) = text {
        desk.sound
            .edit(|patch| patch.choose(view.index, &text).expect("the link has been read before"));
    }
}
