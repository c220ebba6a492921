//! The message at the foot of the page.

use egui::{Align, Area, Id, Order, Rect, Ui, vec2};

use crate::desk::Desk;
use crate::widgets::{Button, Text};
use crate::{Divide, theme};

const INFO_S: f64 = 5.0;
const MAX_ROWS: usize = 8;
/// An error may quote a line of a file, and that can be of any length.
const MAX_CHARS: usize = 2000;

/// How much a message matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// It goes away by itself.
    Info,
    /// Something was done, but not all as asked.
    Warning,
    /// Something wasn't done.
    Error,
}

pub struct Notice {
    severity: Severity,
    text: String,
    since_s: Option<f64>,
}

impl Notice {
    pub fn new(severity: Severity, text: String) -> Self {
        // TOML points at a mistake with a line of carets, which only lines up in a terminal.
        let lines: Vec<_> =
            text.lines().filter(|line| !line.trim_start().starts_with('|')).collect();
        Self { severity, text: lines.join("\n").chars().take(MAX_CHARS).collect(), since_s: None }
    }
}

pub fn show(ui: &Ui, desk: &mut Desk, page: Rect) {
    if let Some(index) = desk.learning() {
        let name = &desk.sound.patch().params()[index].name;
        if banner(ui, page, &format!("Move a MIDI controller for {name}."), theme::WARNING) {
            desk.learn(None);
        }
    } else if let Some(notice) = &mut desk.notice {
        let now_s = ui.input(|input| input.time);
        let left_s = *notice.since_s.get_or_insert(now_s) + INFO_S - now_s;
        let colour = match notice.severity {
            Severity::Info if left_s <= 0.0 => return desk.notice = None,
            Severity::Info => {
                ui.ctx().request_repaint_after_secs(left_s as f32);
                theme::RACK
            }
            Severity::Warning => theme::WARNING,
            Severity::Error => theme::BAD,
        };
        if banner(ui, page, &notice.text, colour) {
            desk.notice = None;
        }
    }
}

/// Returns whether it has been dismissed.
fn banner(ui: &Ui, page: Rect, text: &str, colour: egui::Color32) -> bool {
    let (text, margin) = (Text::new(text).rows(MAX_ROWS), vec2(12.0, 9.0));
    let size = text.lay_out(ui, page.width() - 120.0).size() + vec2(32.0, 0.0) + 2.0 * margin;
    let corner = page.center_bottom() - vec2(0.5 * size.x, size.y + 36.0);
    let area = Area::new(Id::unique("notice")).order(Order::Middle).fixed_pos(corner);
    let shown = area.show(ui.ctx(), |ui| {
        let (_, rect) = ui.allocate_space(size);
        ui.painter().add(ui.visuals().popup_shadow.as_shape(rect, theme::CARD_RADIUS));
        let fill = theme::tint(colour, 0.16);
        ui.painter().rect(rect, theme::CARD_RADIUS, fill, (1.0, colour), egui::StrokeKind::Inside);
        let mut inside = rect.shrink2(margin);
        let close = inside.cut_right(22.0).center() + vec2(4.0, 0.0);
        text.show(ui, inside, Align::Min);
        let close = Rect::from_center_size(close, vec2(22.0, 22.0));
        Button::new("Dismiss").symbol("×").quiet().show(ui, close).clicked()
    });
    shown.inner
}
