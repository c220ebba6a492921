//! Colours, type and spacing.

use std::sync::{Arc, LazyLock};

use egui::epaint::text::VariationCoords;
use egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, FontTweak,
    IconData, Margin, Pos2, Rect, Shadow, Stroke, TextStyle, Theme, Vec2, vec2,
};

use crate::Divide;

/// Behind everything.
pub const BACKDROP: Color32 = Color32::from_rgb(15, 17, 21);
/// Cards and bars.
pub const CARD: Color32 = Color32::from_rgb(28, 31, 38);
/// Sunk into a card: pictures and fields.
pub const WELL: Color32 = Color32::from_rgb(17, 19, 24);
/// Raised from a card: buttons and knobs.
pub const RAISED: Color32 = Color32::from_rgb(44, 49, 60);
/// The same under the pointer.
pub const HOVERED: Color32 = Color32::from_rgb(60, 66, 80);
/// Grids and borders.
pub const LINE: Color32 = Color32::from_rgb(38, 42, 52);
/// Values and titles.
pub const TEXT: Color32 = Color32::from_rgb(232, 235, 241);
/// Labels.
pub const MUTED: Color32 = Color32::from_rgb(160, 168, 183);
/// Scales, and what has no effect at present.
pub const FAINT: Color32 = Color32::from_rgb(122, 130, 146);
/// All is well.
pub const GOOD: Color32 = Color32::from_rgb(104, 214, 140);
/// Something needs a look.
pub const WARNING: Color32 = Color32::from_rgb(250, 204, 92);
/// Something has failed or clipped.
pub const BAD: Color32 = Color32::from_rgb(255, 112, 108);
/// What belongs to the whole rack.
pub const RACK: Color32 = Color32::from_rgb(122, 178, 255);
pub(crate) const LAYERS: [Color32; consort_rack::LAYERS] = [
    Color32::from_rgb(255, 172, 74),
    Color32::from_rgb(66, 212, 190),
    Color32::from_rgb(255, 128, 112),
    Color32::from_rgb(206, 214, 92),
];
pub(crate) const ENVELOPE: Color32 = Color32::from_rgb(134, 222, 118);
pub(crate) const LFO: Color32 = Color32::from_rgb(92, 202, 255);
pub(crate) const PLAYING: Color32 = Color32::from_rgb(255, 142, 196);
pub(crate) const MACRO: Color32 = Color32::from_rgb(184, 158, 255);

/// Between neighbours.
pub const GAP: f32 = 6.0;
/// Inside a card, and round the window.
pub const PADDING: f32 = 8.0;
/// Of a button or a menu.
pub const ROW_HEIGHT: f32 = 22.0;
pub(crate) const CARD_RADIUS: f32 = 7.0;
pub(crate) const RADIUS: f32 = 4.0;

static BOLD: LazyLock<FontFamily> = LazyLock::new(|| FontFamily::Name("bold".into()));

/// For labels and values.
pub const SMALL: FontId = FontId::proportional(10.5);
/// For all else.
pub const BODY: FontId = FontId::proportional(12.0);

/// For titles.
pub fn bold(size: f32) -> FontId {
    FontId::new(size, BOLD.clone())
}

/// A colour thinned by a card's own.
pub fn tint(colour: Color32, share: f32) -> Color32 {
    CARD.lerp_to_gamma(colour, share)
}

/// Gives a new context the fonts and the style. Call it before the first frame.
pub fn install(ctx: &Context) {
    let mut fonts = FontDefinitions::empty();
    let faces =
        [(FontFamily::Proportional, 450.0), (FontFamily::Monospace, 450.0), (BOLD.clone(), 640.0)];
    for (family, weight) in faces {
        let tweak =
            FontTweak { coords: VariationCoords::new([(b"wght", weight)]), ..Default::default() };
        let data = FontData::from_static(damascene_fonts_inter::INTER_VARIABLE).tweak(tweak);
        fonts.font_data.insert(weight.to_string(), Arc::new(data));
        fonts.families.insert(family, vec![weight.to_string()]);
    }
    ctx.set_fonts(fonts);
    // The editor has its own zoom, which is remembered.
    ctx.options_mut(|options| options.zoom_with_keyboard = false);
    ctx.set_theme(Theme::Dark);
    ctx.global_style_mut(|style| {
        style.text_styles.values_mut().for_each(|font| *font = BODY);
        style.text_styles.insert(TextStyle::Small, SMALL);
        style.text_styles.insert(TextStyle::Heading, bold(15.0));
        style.animation_time = 0.0;
        style.interaction.selectable_labels = false;
        style.spacing.button_padding = vec2(10.0, 4.0);
        style.spacing.menu_margin = Margin::same(6);
        style.spacing.interact_size.y = ROW_HEIGHT;
        style.spacing.tooltip_width = 300.0;
        style.spacing.scroll = egui::style::ScrollStyle::solid();

        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) =
            (BACKDROP, CARD, WELL);
        visuals.window_stroke = Stroke::new(1.0, HOVERED);
        visuals.menu_corner_radius = CornerRadius::from(CARD_RADIUS);
        visuals.popup_shadow =
            Shadow { offset: [0, 6], blur: 20, spread: 0, color: Color32::from_black_alpha(150) };
        (visuals.selection.bg_fill, visuals.selection.stroke) =
            (tint(RACK, 0.35), Stroke::new(1.0, TEXT));
        visuals.weak_text_color = Some(MUTED);
        visuals.text_cursor.blink = false;
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke = Stroke::new(1.0, RAISED);
        for (widget, fill) in [
            (&mut widgets.noninteractive, CARD),
            (&mut widgets.inactive, RAISED),
            (&mut widgets.hovered, HOVERED),
            (&mut widgets.active, HOVERED),
            (&mut widgets.open, HOVERED),
        ] {
            (widget.bg_fill, widget.weak_bg_fill, widget.fg_stroke.color) = (fill, fill, TEXT);
            (widget.corner_radius, widget.expansion) = (RADIUS.into(), 0.0);
        }
    });
}

/// The bars of Consort's mark, one for each layer, inside a square.
pub(crate) fn mark(square: Rect) -> impl Iterator<Item = (Rect, Color32)> {
    let bar = move |(cell, height): (Rect, f32)| {
        cell.shrink2(vec2(0.2 * cell.width(), 0.0)).band(height * square.height())
    };
    square.grid(LAYERS.len(), 1).zip([0.45, 0.9, 0.65, 0.3]).map(bar).zip(LAYERS)
}

/// The mark as a window's icon.
pub fn icon() -> IconData {
    const SIDE: u32 = 64;
    let square = Rect::from_min_size(Pos2::ZERO, Vec2::splat(SIDE as f32));
    let colour = |pixel: Rect| {
        mark(square.shrink(8.0))
            .find(|bar| bar.0.contains(pixel.center()))
            .map_or(CARD, |bar| bar.1)
    };
    let rgba = square
        .grid(SIDE as usize, SIDE as usize)
        .flat_map(|pixel| colour(pixel).to_array())
        .collect();
    IconData { rgba, width: SIDE, height: SIDE }
}
