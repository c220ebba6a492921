//! A small file that the whole patch holds, with the buttons that open and clear it.

use consort_rack::Patch;
use egui::{Align, Rect, Ui, vec2};

use crate::desk::{Desk, Purpose};
use crate::widgets::{Button, Text};
use crate::{Divide, theme};

/// `without` is what is heard with no file, and `title` gives what a file calls itself.
pub fn show(
    ui: &Ui,
    desk: &mut Desk,
    mut rect: Rect,
    (key, without): (&str, &str),
    title: fn(&Patch, usize) -> Option<&str>,
) {
    let (catalog, patch) = (desk.sound.catalog(), desk.sound.patch());
    let Some(index) = catalog.attachment_index(key) else { return };
    let declared = catalog.attachments()[index].declared;
    let is_set = !matches!(patch.attachment_text(index), "" | "none");
    let own = title(patch, index).map(str::trim).filter(|title| !title.is_empty());
    let text = Text::new(if is_set { own.unwrap_or("From a file") } else { without }).rows(2);

    let mut header = rect.cut_top(theme::ROW_HEIGHT);
    let [clear, open] = [46.0, 54.0].map(|width| header.cut_right(width));
    Text::label(declared.name).paint(ui, header, Align::Min);
    ui.painter().rect_filled(rect, theme::RADIUS, theme::WELL);
    text.colour(if is_set { theme::TEXT } else { theme::MUTED }).show(
        ui,
        rect.shrink2(vec2(8.0, 0.0)),
        Align::Min,
    );
    let [opening, clearing] = ["Open", "Clear"].map(|verb| format!("{verb} {}", declared.name));
    if Button::new(&opening)
        .text(Text::label("Open…"))
        .show(ui, open)
        .on_hover_text(declared.help)
        .clicked()
    {
        desk.choose_file(Purpose::Attachment(index));
    }
    if Button::new(&clearing).text(Text::label("Clear")).enabled(is_set).show(ui, clear).clicked() {
        desk.library.choose(index, declared.default);
    }
}
