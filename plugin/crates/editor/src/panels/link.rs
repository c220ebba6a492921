//! The Link layer's room: where it is, and who is there.

use consort_link::{Member, Quality, ROOM_SEATS, Status};
use egui::{Align, Key, Rect, Role, Ui};

use crate::call::Address;
use crate::desk::Desk;
use crate::widgets::{Button, Text, card, field, secret_field};
use crate::{Divide, theme, words};

pub const HEIGHT: f32 = 250.0;
const LABEL_WIDTH: f32 = 66.0;

pub fn show(ui: &mut Ui, desk: &mut Desk, rect: Rect) {
    let [form, members] = rect.columns([1.0, 1.25]);
    let form = card(ui, form, "Room", desk.accent).body;
    show_form(ui, desk, form);
    show_members(ui, desk, card(ui, members, "Members", desk.accent).body);
}

fn show_form(ui: &mut Ui, desk: &mut Desk, mut rect: Rect) {
    let is_free = desk.call.report.is_none() && !desk.call.is_dialling();
    let [relay, room, passphrase, qualities, sources] =
        ["Relay", "Room", "Passphrase", "Quality", "Send"].map(|label| {
            let mut row = rect.cut_top(26.0);
            Text::label(label).paint(ui, row.cut_left(LABEL_WIDTH), Align::Min);
            row
        });
    let (address, accent) = (&mut desk.preferences.now.link, desk.accent);
    let mut is_entered = false;
    if is_free {
        let fields = [
            field(ui, relay, "HOST:PORT", &mut address.relay),
            field(ui, room, "The room's name", &mut address.room),
            secret_field(ui, passphrase, "The room's passphrase", &mut desk.call.passphrase),
        ];
        is_entered = fields.iter().any(|field| field.lost_focus())
            && ui.input(|input| input.key_pressed(Key::Enter));
    } else {
        for (text, row) in
            [(&*address.relay, relay), (&address.room, room), ("••••••••", passphrase)]
        {
            Text::new(text).show(ui, row, Align::Min);
        }
    }
    let choose = |name: &str, cell: Rect, is_chosen: bool| {
        let button = Button::new(name)
            .role(Role::RadioButton)
            .lit(is_chosen, accent)
            .enabled(is_free || is_chosen);
        button.show(ui, cell).clicked()
    };
    for (quality, cell) in Quality::ALL.into_iter().zip(qualities.columns([1.0; 3])) {
        if choose(
            &quality.to_string(),
            cell,
            address.quality.parse().unwrap_or(Quality::default()) == quality,
        ) {
            address.quality = quality.to_string();
        }
    }
    for ((name, sends_input), cell) in [("The rack's output", false), ("Its input", true)]
        .into_iter()
        .zip(sources.columns([1.0; 2]))
    {
        if choose(name, cell, address.sends_input == sends_input) {
            address.sends_input = sends_input;
        }
    }

    let button = Button::new(if is_free { "Join" } else { "Leave" })
        .primary()
        .enabled(!desk.call.is_dialling());
    let is_clicked = button.show(ui, rect.cut_right(80.0).band(26.0)).clicked();
    if is_free && (is_clicked || is_entered) {
        let address = Address::clone(address);
        desk.call.dial(&desk.sound, &address);
        desk.preferences.change(move |preferences| preferences.link.clone_from(&address));
    } else if is_clicked {
        desk.sound.remote(|remote| remote.disconnect());
    }
    let (text, colour) = match (&desk.call.report, &desk.call.complaint) {
        _ if desk.call.is_dialling() => ("making the key".to_owned(), theme::WARNING),
        (Some(report), _) => (
            report.status.to_string(),
            match report.status {
                Status::Linked => theme::GOOD,
                Status::Connecting | Status::Alone => theme::WARNING,
                _ => theme::BAD,
            },
        ),
        (None, Some(why)) => (why.clone(), theme::BAD),
        (None, None) => ("nothing connects until you join".to_owned(), theme::FAINT),
    };
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    Text::label(first.to_uppercase() + rest).colour(colour).rows(3).show(ui, rect, Align::Min);
}

fn show_members(ui: &Ui, desk: &Desk, rect: Rect) {
    ui.painter().rect_filled(rect, theme::RADIUS, theme::WELL);
    let heading = ["Member", "Quality", "Latency", "Lost", "Late"].map(String::from);
    let members =
        desk.call.report.iter().flat_map(|report| &report.members).map(|member: &Member| {
            [
                member.number.to_string(),
                member.quality.map_or("–".to_owned(), |quality| quality.to_string()),
                format!("{} ms", words::number(member.latency_ms().round())),
                format!("{}%", words::number(member.figures.lost_percent())),
                member.figures.late.to_string(),
            ]
        });
    for (place, (texts, row)) in
        [heading].into_iter().chain(members).zip(rect.grid(1, ROOM_SEATS)).enumerate()
    {
        for (text, cell) in texts.into_iter().zip(row.grid(5, 1)) {
            if place == 0 { Text::label(text) } else { Text::new(text) }.show(
                ui,
                cell,
                Align::Center,
            );
        }
    }
}
