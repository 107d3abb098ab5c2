//! A picture as a list of shapes. A chart is laid out once, and the same shapes then become SVG or PNG
//! in `paint`, or characters in `terminal`.

pub(super) mod colours;
mod geometry;
mod paint;
mod shape;
mod terminal;
mod text;

pub use geometry::Size;
pub(super) use geometry::{Point, Rect};
pub(super) use shape::{Marker, Pattern, Shape, Stroke};
pub use text::Medium;
pub(super) use text::{CELL, LINE, Text};

use crate::trace::time::Period;
use colours::Colour;

/// What a reader learns by pointing at a part of a picture.
struct Hint {
    area: Rect,
    lines: Vec<String>,
}

/// A part of a picture over which time runs from left to right.
struct TimeStrip {
    area: Rect,
    period: Period,
}

/// Shapes on a white ground, which grows downwards as they are laid out.
pub struct Picture {
    pub(super) medium: Medium,
    pub(super) width: f64,
    /// How far down it is filled.
    pub(super) bottom: f64,
    /// The size of its file, if the user has chosen one. A larger picture is scaled down to that.
    pub(super) chosen_size: Option<Size>,
    shapes: Vec<Shape>,
    hints: Vec<Hint>,
    time_strips: Vec<TimeStrip>,
    /// What the picture says in its small print, for whoever gets only its numbers.
    pub notes: Vec<String>,
}

impl Picture {
    pub(super) fn new(medium: Medium, width: f64) -> Self {
        Self {
            medium,
            width,
            bottom: 0.0,
            chosen_size: None,
            shapes: Vec::new(),
            hints: Vec::new(),
            time_strips: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// Replaces each text by what `change` makes of it. Texts are still whole, since they are cut to
    /// their room only when they are painted.
    pub fn change_texts(&mut self, mut change: impl FnMut(&str) -> String) {
        for shape in &mut self.shapes {
            if let Shape::Text(text) = shape {
                text.content = change(&text.content);
            }
        }
        for line in self.hints.iter_mut().flat_map(|hint| &mut hint.lines) {
            *line = change(line);
        }
    }

    pub(super) fn is_terminal(&self) -> bool {
        self.medium == Medium::Terminal
    }

    /// The free space at the left and the right.
    pub(super) fn margin(&self) -> f64 {
        self.gap(16.0)
    }

    /// Some pixels of white space, which a terminal cannot spare.
    pub(super) fn gap(&self, pixels: f64) -> f64 {
        if self.is_terminal() { 0.0 } else { pixels }
    }

    /// Takes the next line of text, with some white space, and gives the height of its middle.
    pub(super) fn next_line(&mut self, white_space: f64) -> f64 {
        let height = LINE + self.gap(white_space);
        self.bottom += height;
        self.bottom - height / 2.0
    }

    pub(super) fn text_width(&self, text: &str) -> f64 {
        self.medium.text_width(text, Text::SIZE)
    }

    pub(super) fn widest(&self, texts: &[String]) -> f64 {
        let widths = texts.iter().map(|text| self.text_width(text));
        widths.fold(0.0, f64::max)
    }

    pub(super) fn text(&mut self, text: Text) {
        self.shapes.push(Shape::Text(text));
    }

    pub(super) fn line(&mut self, points: impl Into<Vec<Point>>, stroke: Stroke) {
        let points = points.into();
        self.shapes.push(Shape::Line { points, stroke });
    }

    pub(super) fn block(&mut self, area: Rect, colour: Colour) {
        self.shapes.push(Shape::Block { area, colour });
    }

    pub(super) fn polygon(&mut self, corners: Vec<Point>, colour: Colour) {
        self.shapes.push(Shape::Polygon { corners, colour });
    }

    pub(super) fn marker(&mut self, at: Point, marker: Marker, colour: Colour) {
        self.shapes.push(Shape::Marker { at, marker, colour });
    }

    /// A line with an arrow's head at its end.
    pub(super) fn arrow(&mut self, points: Vec<Point>, stroke: Stroke) {
        if let [.., before, tip] = points[..] {
            let angle = (tip.y - before.y).atan2(tip.x - before.x);
            self.marker(tip, Marker::Arrowhead { angle }, stroke.colour);
        }
        self.line(points, stroke);
    }

    pub(super) fn hint(&mut self, area: Rect, lines: Vec<String>) {
        self.hints.push(Hint { area, lines });
    }

    pub(super) fn time_strip(&mut self, area: Rect, period: Period) {
        self.time_strips.push(TimeStrip { area, period });
    }
}
