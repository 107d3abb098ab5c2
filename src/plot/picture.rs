//! A picture as a list of shapes, and the look that all charts share.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef};
use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

use crate::trace::text::{shorten, visible};

/// A place, in pixels from the top left.
pub(super) type Point = (f64, f64);

pub(super) const WIDTH: f64 = 960.0;
pub(super) const MARGIN: f64 = 16.0;
pub(super) const TEXT: f64 = 12.0;

pub(super) const INK: RGBColor = RGBColor(34, 34, 34);
pub(super) const GREY: RGBColor = RGBColor(112, 112, 112);
pub(super) const GRID: RGBColor = RGBColor(228, 228, 228);
pub(super) const PALE: RGBColor = RGBColor(246, 246, 246);
// The colours of Okabe and Ito, which readers with any common colour blindness can tell apart.
pub(super) const BLUE: RGBColor = RGBColor(0, 114, 178);
pub(super) const AMBER: RGBColor = RGBColor(230, 159, 0);
/// Kept for errors, limits and failures.
pub(super) const ALERT: RGBColor = RGBColor(213, 94, 0);
pub(super) const SERIES: [RGBColor; 6] = [
    BLUE,
    AMBER,
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    INK,
];

pub(super) static FONT: LazyLock<FontRef> = LazyLock::new(|| {
    FontRef::try_from_slice(dejavu::sans::regular()).expect("the built-in font is valid")
});

pub(super) enum Shape {
    Line(Vec<Point>, RGBColor, f64),
    /// A filled rectangle between two corners.
    Block(Point, Point, RGBColor),
    Dot(Point, f64, RGBColor),
    Polygon(Vec<Point>, RGBColor),
    /// Text of some size, centred on the height of its point.
    Text(String, Point, HPos, f64, RGBColor),
}

/// Shapes on a white ground.
pub struct Picture {
    pub(super) size: Point,
    pub(super) shapes: Vec<Shape>,
}

/// How wide a text is drawn. A character that the font lacks is taken to be a square.
pub(super) fn text_width(text: &str, size: f64) -> f64 {
    let em = FONT.units_per_em().unwrap_or(2048.0);
    let advance = |c: char| {
        Some(FONT.glyph_id(c))
            .filter(|glyph| glyph.0 != 0)
            .map_or(em, |glyph| FONT.h_advance_unscaled(glyph))
    };
    f64::from(text.chars().map(advance).sum::<f32>() / em) * size
}

/// Log text as a label no wider than `room`. A long one loses its middle, since names often
/// differ only at their end.
pub(super) fn label(text: &str, room: f64) -> String {
    let mut chars: Vec<char> = visible(&shorten(text, 400)).chars().collect();
    let whole = |chars: &[char]| chars.iter().collect::<String>();
    let mut text = whole(&chars);
    while text_width(&text, TEXT) > room && chars.len() > 2 {
        let cut = chars.len() * 2 / 3;
        chars.remove(cut);
        text = format!("{}…{}", whole(&chars[..cut]), whole(&chars[cut..]));
    }
    text
}

impl Picture {
    /// An empty picture with a title. Its height is set once the rest has been laid out.
    pub(super) fn titled(title: &str, width: f64) -> Self {
        let title = Shape::Text(
            label(title, (width - 2.0 * MARGIN) * TEXT / 15.0),
            (MARGIN, 22.0),
            HPos::Left,
            15.0,
            INK,
        );
        Self {
            size: (width, 44.0),
            shapes: vec![title],
        }
    }

    /// Replaces each text by what `change` makes of it.
    pub fn change_texts(&mut self, mut change: impl FnMut(&str) -> String) {
        for shape in &mut self.shapes {
            if let Shape::Text(text, ..) = shape {
                *text = change(text);
            }
        }
    }

    pub(super) fn text(
        &mut self,
        text: impl Into<String>,
        at: Point,
        align: HPos,
        colour: RGBColor,
    ) {
        self.shapes
            .push(Shape::Text(text.into(), at, align, TEXT, colour));
    }

    pub(super) fn line(&mut self, from: Point, to: Point, colour: RGBColor, width: f64) {
        self.shapes.push(Shape::Line(vec![from, to], colour, width));
    }

    pub(super) fn dashes(&mut self, from: Point, to: Point, colour: RGBColor) {
        let length = (to.0 - from.0).hypot(to.1 - from.1);
        let at = |distance: f64| {
            (
                from.0 + (to.0 - from.0) * distance / length,
                from.1 + (to.1 - from.1) * distance / length,
            )
        };
        (0..(length / 10.0).ceil() as u32)
            .map(|dash| f64::from(dash) * 10.0)
            .for_each(|start| self.line(at(start), at((start + 6.0).min(length)), colour, 1.0));
    }

    /// The head of an arrow that comes from one point to another.
    pub(super) fn arrowhead(&mut self, from: Point, to: Point, colour: RGBColor) {
        let angle = (to.1 - from.1).atan2(to.0 - from.0);
        let barb = |turn: f64| {
            (
                to.0 - 9.0 * (angle + turn).cos(),
                to.1 - 9.0 * (angle + turn).sin(),
            )
        };
        self.shapes
            .push(Shape::Polygon(vec![to, barb(0.4), barb(-0.4)], colour));
    }

    /// The mark of an error, which has a shape of its own as well as a colour.
    pub(super) fn cross(&mut self, (x, y): Point, colour: RGBColor) {
        self.line((x - 4.0, y - 4.0), (x + 4.0, y + 4.0), colour, 2.0);
        self.line((x - 4.0, y + 4.0), (x + 4.0, y - 4.0), colour, 2.0);
    }

    /// Adds a legend below what is there, so that it covers no data. `key` draws each entry's sample.
    pub(super) fn legend<K>(
        &mut self,
        entries: impl IntoIterator<Item = (String, K)>,
        key: impl Fn(&mut Self, K, Point),
    ) {
        let mut x = f64::MAX;
        for (name, sample) in entries {
            let name = label(&name, 260.0);
            let width = 46.0 + text_width(&name, TEXT);
            if x > self.size.0 - width {
                (x, self.size.1) = (MARGIN, self.size.1 + 18.0);
            }
            let y = self.size.1 - 14.0;
            key(self, sample, (x + 10.0, y));
            self.text(name, (x + 26.0, y), HPos::Left, INK);
            x += width;
        }
    }
}
