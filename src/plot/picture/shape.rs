//! What a picture is made of.

use super::colours::Colour;
use super::geometry::{Point, Rect};
use super::text::Text;

pub enum Shape {
    Line {
        points: Vec<Point>,
        stroke: Stroke,
    },
    Block {
        area: Rect,
        colour: Colour,
    },
    Polygon {
        corners: Vec<Point>,
        colour: Colour,
    },
    Marker {
        at: Point,
        marker: Marker,
        colour: Colour,
    },
    Text(Text),
}

/// A sign at one place. Each meaning has a shape of its own, so that none rests on colour alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Marker {
    Dot {
        radius: f64,
    },
    /// An error.
    Cross,
    /// A log line.
    Diamond,
    /// A value above the top of its chart.
    Peak,
    /// Its tip is at the place, and it points along an angle, in radians from the right.
    Arrowhead {
        angle: f64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pattern {
    Solid,
    Dashed,
    Dotted,
    LongDashed,
}

/// How a line is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stroke {
    pub colour: Colour,
    pub width: f64,
    pub pattern: Pattern,
}

impl Stroke {
    pub fn thin(colour: Colour) -> Self {
        Self::new(colour, 1.0)
    }

    pub fn new(colour: Colour, width: f64) -> Self {
        Self {
            colour,
            width,
            pattern: Pattern::Solid,
        }
    }

    pub fn with(self, pattern: Pattern) -> Self {
        Self { pattern, ..self }
    }
}

impl Pattern {
    /// The pieces of a line that are drawn. `scale` stretches the pattern.
    pub fn pieces(self, points: &[Point], scale: f64) -> Vec<Vec<Point>> {
        let (dash, gap) = match self {
            Self::Solid => return vec![points.to_vec()],
            Self::Dashed => (5.0 * scale, 4.0 * scale),
            Self::Dotted => (2.0 * scale, 2.5 * scale),
            Self::LongDashed => (11.0 * scale, 3.0 * scale),
        };
        let mut pieces = Vec::new();
        let mut piece: Vec<Point> = points.first().copied().into_iter().collect();
        let mut is_in_dash = true;
        let mut left_of_stretch = dash;
        for ends in points.windows(2) {
            let mut from = ends[0];
            while from.distance(ends[1]) > left_of_stretch {
                from = from.towards(ends[1], left_of_stretch / from.distance(ends[1]));
                piece.push(from);
                if is_in_dash {
                    pieces.push(std::mem::take(&mut piece));
                }
                is_in_dash = !is_in_dash;
                left_of_stretch = if is_in_dash { dash } else { gap };
            }
            left_of_stretch -= from.distance(ends[1]);
            if is_in_dash {
                piece.push(ends[1]);
            }
        }
        pieces.push(piece);
        pieces.retain(|piece| piece.len() > 1);
        pieces
    }
}
