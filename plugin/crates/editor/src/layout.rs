//! Dividing rectangles. Views place every control themselves, so that all line up at any size.

use egui::{Rect, Vec2, pos2, vec2};

use crate::theme::GAP;

/// Ways to divide a rectangle. All but [`grid`](Self::grid) leave a gap between the parts.
pub trait Divide {
    /// Takes a strip off the top.
    fn cut_top(&mut self, height: f32) -> Rect;
    /// Takes a strip off the bottom.
    fn cut_bottom(&mut self, height: f32) -> Rect;
    /// Takes a strip off the left.
    fn cut_left(&mut self, width: f32) -> Rect;
    /// Takes a strip off the right.
    fn cut_right(&mut self, width: f32) -> Rect;
    /// Columns with widths in these proportions.
    fn columns<const N: usize>(self, weights: [f32; N]) -> [Rect; N];
    /// Rows with heights in these proportions.
    fn rows<const N: usize>(self, weights: [f32; N]) -> [Rect; N];
    /// Equal cells, row by row.
    fn grid(self, columns: usize, rows: usize) -> impl Iterator<Item = Rect>;
    /// The middle, no higher than this.
    fn band(self, height: f32) -> Rect;
    /// The point at shares of the way from the left and from the bottom.
    fn at(self, x: f32, y: f32) -> egui::Pos2;
}

fn shares<const N: usize>(length: f32, weights: [f32; N]) -> [f32; N] {
    let unit = (length - GAP * (N - 1) as f32) / weights.iter().sum::<f32>();
    weights.map(|weight| weight * unit)
}

impl Divide for Rect {
    fn cut_top(&mut self, height: f32) -> Rect {
        let strip = self.with_max_y(self.top() + height);
        self.min.y += height + GAP;
        strip
    }

    fn cut_bottom(&mut self, height: f32) -> Rect {
        let strip = self.with_min_y(self.bottom() - height);
        self.max.y -= height + GAP;
        strip
    }

    fn cut_left(&mut self, width: f32) -> Rect {
        let strip = self.with_max_x(self.left() + width);
        self.min.x += width + GAP;
        strip
    }

    fn cut_right(&mut self, width: f32) -> Rect {
        let strip = self.with_min_x(self.right() - width);
        self.max.x -= width + GAP;
        strip
    }

    fn columns<const N: usize>(mut self, weights: [f32; N]) -> [Rect; N] {
        shares(self.width(), weights).map(|width| self.cut_left(width))
    }

    fn rows<const N: usize>(mut self, weights: [f32; N]) -> [Rect; N] {
        shares(self.height(), weights).map(|height| self.cut_top(height))
    }

    fn grid(self, columns: usize, rows: usize) -> impl Iterator<Item = Rect> {
        let size = self.size() / vec2(columns as f32, rows as f32);
        (0..columns * rows).map(move |cell| {
            let place = Vec2::new((cell % columns) as f32, (cell / columns) as f32);
            Rect::from_min_size(self.min + size * place, size)
        })
    }

    fn band(self, height: f32) -> Rect {
        Rect::from_center_size(self.center(), vec2(self.width(), height.min(self.height())))
    }

    fn at(self, x: f32, y: f32) -> egui::Pos2 {
        pos2(self.left() + x * self.width(), self.bottom() - y * self.height())
    }
}
