//! One series of a chart, and how it is drawn.

use hashbrown::HashSet;

use super::area::Area;
use super::axis::Axis;
use super::frame::{Key, LegendEntry};
use crate::plot::picture::colours::{ALERT, Colour, FAINT, GREY};
use crate::plot::picture::{Marker, Pattern, Picture, Point, Rect, Stroke};
use crate::plot::settings::Compared;

/// The width of a line that matters.
pub const LINE_WIDTH: f64 = 1.8;
/// A line with no more points than this shows them as dots, so that nobody takes it for more than it is.
const FEW_POINTS: usize = 30;
const DOT: Marker = Marker::Dot { radius: 2.5 };
/// A line over time breaks at a gap that is this many times its usual step,
const GAP_IN_STEPS: f64 = 2.5;
/// and wide enough to be seen, as a share of its axis.
const LEAST_GAP: f64 = 0.015;

#[derive(Clone, PartialEq)]
pub enum Form {
    /// A line, which breaks at gaps in time.
    Line,
    /// A line that is whole, and has no dots.
    Path,
    Dots,
    Crosses,
    /// Upright bars from zero, which are this wide on the horizontal axis.
    Bars(f64),
    /// The area between the points and these lower values.
    Band(Vec<f64>),
    /// A line across the panel at its point's height.
    Level,
    /// Signs at the top for the points that are far above it.
    Peaks,
    /// Crosses at the top, for things that have no value.
    Losses,
}

pub struct Curve {
    /// Its name under the pointer and in the legend, where it has no entry if that is empty.
    pub name: String,
    pub form: Form,
    pub stroke: Stroke,
    /// Values of the two axes, from left to right.
    pub points: Vec<Point>,
    /// Whether it is explained by the legend's entry for another.
    pub is_implied: bool,
}

impl Curve {
    pub fn new(name: impl Into<String>, form: Form, colour: Colour, points: Vec<Point>) -> Self {
        Self {
            name: name.into(),
            form,
            stroke: Stroke::new(colour, LINE_WIDTH),
            points,
            is_implied: false,
        }
    }

    /// A curve, and that of its baseline if it has one.
    pub fn compared(
        name: impl Into<String>,
        form: Form,
        colour: Colour,
        points: Compared<Vec<Point>>,
    ) -> Vec<Self> {
        let curve = Self::new(name, form, colour, points.current);
        let of_baseline = points.baseline.map(|points| curve.of_baseline(points));
        [curve].into_iter().chain(of_baseline).collect()
    }

    /// A dashed line across the panel.
    pub fn level(name: impl Into<String>, colour: Colour, y: f64) -> Self {
        Self {
            stroke: Stroke::new(colour, 1.25).with(Pattern::Dashed),
            ..Self::new(name, Form::Level, colour, vec![Point::new(0.0, y)])
        }
    }

    /// Crosses for the spans that never finished, at some values of the horizontal axis.
    pub fn unfinished(places: impl Iterator<Item = f64>) -> Self {
        let points = places.map(|x| Point::new(x, 0.0)).collect();
        Self::new("never finished", Form::Losses, ALERT, points)
    }

    /// The same curve of a baseline, which is thin and dashed.
    pub fn of_baseline(&self, points: Vec<Point>) -> Self {
        let colour = match self.form {
            Form::Dots => FAINT,
            Form::Bars(_) => GREY,
            _ => self.stroke.colour,
        };
        Self {
            name: format!("{}, baseline", self.name),
            form: if matches!(self.form, Form::Bars(_)) {
                Form::Line
            } else {
                self.form.clone()
            },
            stroke: Stroke::new(colour, 1.1).with(Pattern::Dashed),
            points,
            is_implied: true,
        }
    }

    pub fn legend_entry(&self, up: &Axis) -> Option<LegendEntry> {
        let colour = self.stroke.colour;
        let key = match self.form {
            Form::Line | Form::Path | Form::Level => Key::Line(self.stroke),
            Form::Dots => Key::Marker(DOT, colour),
            Form::Crosses | Form::Losses => Key::Marker(Marker::Cross, colour),
            Form::Bars(_) | Form::Band(_) => Key::Swatch(colour),
            Form::Peaks => Key::Marker(Marker::Peak, colour),
        };
        let is_seen = self.points.iter().any(|point| self.shows(point, up));
        (is_seen && !self.name.is_empty() && !self.is_implied)
            .then(|| LegendEntry::new(&self.name, key))
    }

    /// Whether one of its points is drawn.
    pub fn shows(&self, point: &Point, up: &Axis) -> bool {
        self.form != Form::Peaks || point.y > 2.0 * up.high
    }

    pub fn draw(&self, picture: &mut Picture, area: &Area, up: &Axis) {
        let Rect {
            left,
            right,
            top,
            bottom,
        } = area.rect;
        // The lowest value must lie within the area's last row of characters.
        let y = |value: f64| bottom - 0.01 - up.share(value) * (bottom - top - 0.02);
        let place = |point: &Point| Point::new(area.x(point.x), y(point.y));
        let places: Vec<Point> = self.points.iter().map(place).collect();
        let colour = self.stroke.colour;
        match &self.form {
            Form::Line => self.draw_line(picture, area, &places),
            Form::Path => picture.line(thinned(&places), self.stroke),
            Form::Dots => draw_markers(picture, places, DOT, colour),
            Form::Crosses => draw_markers(picture, places, Marker::Cross, colour),
            Form::Losses => {
                let at_top = places.iter().map(|at| Point::new(at.x, top + 8.0));
                draw_markers(picture, at_top, Marker::Cross, colour);
            }
            Form::Bars(width) => {
                let pixels = (0.8 * (area.x(*width) - left)).max(1.5);
                for at in thinned(&places) {
                    let ends = [
                        Point::new(at.x, y(0.0)),
                        Point::new(at.x, at.y.min(bottom - 2.0)),
                    ];
                    picture.line(ends, Stroke::new(colour, pixels.min(24.0)));
                }
            }
            Form::Band(lows) => {
                let floor = places.iter().zip(lows);
                let floor: Vec<Point> = floor.map(|(at, low)| Point::new(at.x, y(*low))).collect();
                for stretch in stretches(&places, area) {
                    let mut corners = thinned(&places[stretch.clone()]);
                    corners.extend(thinned(&floor[stretch]).into_iter().rev());
                    picture.polygon(corners, colour);
                }
            }
            Form::Level => picture.line(
                [left, right].map(|x| Point::new(x, places[0].y)),
                self.stroke,
            ),
            Form::Peaks => {}
        }
        let is_off_scale = |point: &&Point| point.y > up.high && self.shows(point, up);
        let peaks = self.points.iter().filter(is_off_scale).map(place);
        draw_markers(picture, peaks, Marker::Peak, colour);
    }

    fn draw_line(&self, picture: &mut Picture, area: &Area, places: &[Point]) {
        let has_dots = places.len() <= FEW_POINTS && self.stroke.width >= LINE_WIDTH;
        for stretch in stretches(places, area) {
            let stretch = &places[stretch];
            picture.line(thinned(stretch), self.stroke);
            if has_dots || stretch.len() == 1 {
                let radius = self.stroke.width + 0.6;
                draw_markers(
                    picture,
                    stretch.to_vec(),
                    Marker::Dot { radius },
                    self.stroke.colour,
                );
            }
        }
    }
}

/// Draws markers, but only one in each small square.
fn draw_markers(
    picture: &mut Picture,
    places: impl IntoIterator<Item = Point>,
    marker: Marker,
    colour: Colour,
) {
    const SQUARE: f64 = 2.0;
    let mut taken = HashSet::new();
    for at in places {
        if taken.insert([at.x, at.y].map(|pixels| (pixels / SQUARE) as i32)) {
            picture.marker(at, marker, colour);
        }
    }
}

/// The ranges of some places between the gaps in time.
fn stretches(places: &[Point], area: &Area) -> Vec<std::ops::Range<usize>> {
    let mut steps: Vec<f64> = places
        .windows(2)
        .map(|pair| pair[1].x - pair[0].x)
        .collect();
    steps.retain(|step| *step > 0.0);
    steps.sort_unstable_by(f64::total_cmp);
    let widest = match steps.get(steps.len().saturating_sub(1) / 2) {
        Some(usual) if area.across.is_time() => {
            (GAP_IN_STEPS * usual).max(LEAST_GAP * area.rect.width())
        }
        _ => f64::MAX,
    };
    let mut ranges = Vec::new();
    let mut start = 0;
    for stretch in places.chunk_by(|one, next| next.x - one.x <= widest) {
        ranges.push(start..start + stretch.len());
        start += stretch.len();
    }
    ranges
}

/// A line that looks the same, with at most four points in each column of pixels: the first, the highest,
/// the lowest and the last.
fn thinned(places: &[Point]) -> Vec<Point> {
    let mut kept = Vec::new();
    for column in places.chunk_by(|one, next| one.x.floor() == next.x.floor()) {
        let [first, middle @ .., last] = column else {
            kept.extend(column);
            continue;
        };
        let by_height = |one: &&Point, other: &&Point| one.y.total_cmp(&other.y);
        kept.push(*first);
        kept.extend(middle.iter().min_by(by_height));
        kept.extend(middle.iter().max_by(by_height));
        kept.push(*last);
    }
    kept.dedup();
    kept
}
