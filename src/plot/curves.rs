//! The layout of curves over one horizontal axis, in one panel or several.

use plotters::style::RGBColor;
use plotters::style::text_anchor::HPos;

use super::axis::Axis;
use super::picture::{GREY, GRID, MARGIN, Picture, Point, SERIES, Shape, TEXT, WIDTH, text_width};

/// How a series is drawn.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// A line, with a dot at each point if there are few.
    Line,
    /// A line with no dots.
    Steps,
    Dots,
    Crosses,
    /// Upright bars from zero.
    Bars,
    /// A dashed line across the panel, at each point's height or at each point's place.
    Level,
    Moment,
}

pub(super) struct Series {
    /// Its name in the legend, where it has no entry if that is empty.
    pub name: String,
    pub style: Style,
    pub colour: RGBColor,
    pub points: Vec<Point>,
}

impl Series {
    pub fn new(
        name: impl Into<String>,
        style: Style,
        colour: RGBColor,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        Self {
            name: name.into(),
            style,
            colour,
            points: points.into_iter().collect(),
        }
    }

    /// One of several groups, which come with the most important first. Those for which there is no
    /// colour left are grey, and share one entry in the legend.
    pub fn of_group(
        place: usize,
        groups: usize,
        name: &str,
        style: Style,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        match SERIES.get(place) {
            Some(colour) => Self::new(
                if name.is_empty() { "(none)" } else { name },
                style,
                *colour,
                points,
            ),
            None => Self::new(
                if place == SERIES.len() {
                    format!("{} more", groups - place)
                } else {
                    String::new()
                },
                style,
                RGBColor(190, 190, 190),
                points,
            ),
        }
    }
}

pub(super) struct Panel {
    pub axis: Axis,
    pub height: f64,
    pub series: Vec<Series>,
}

fn draw(
    picture: &mut Picture,
    style: Style,
    colour: RGBColor,
    points: &[Point],
    (corner, opposite): (Point, Point),
) {
    match style {
        Style::Line | Style::Steps => {
            picture
                .shapes
                .push(Shape::Line(points.to_vec(), colour, 1.5));
            picture.shapes.extend(
                points
                    .iter()
                    .filter(|_| points.len() <= 40 && style == Style::Line)
                    .map(|point| Shape::Dot(*point, 2.5, colour)),
            );
        }
        Style::Dots => picture
            .shapes
            .extend(points.iter().map(|point| Shape::Dot(*point, 2.5, colour))),
        Style::Crosses => points
            .iter()
            .for_each(|point| picture.cross(*point, colour)),
        Style::Bars => picture.shapes.extend(points.iter().map(|(x, y)| {
            Shape::Block(
                (x - 1.5, y.min(opposite.1 - 3.0)),
                (x + 1.5, opposite.1),
                colour,
            )
        })),
        Style::Level => points
            .iter()
            .for_each(|(_, y)| picture.dashes((corner.0, *y), (opposite.0, *y), colour)),
        Style::Moment => points
            .iter()
            .for_each(|(x, _)| picture.dashes((*x, corner.1), (*x, opposite.1), colour)),
    }
}

pub(super) fn lay_out(title: &str, across: &Axis, panels: &[Panel]) -> Picture {
    let mut picture = Picture::titled(title, WIDTH);
    let named = panels
        .iter()
        .flat_map(|panel| &panel.series)
        .filter(|series| !series.name.is_empty() && !series.points.is_empty());
    picture.legend(
        named.map(|series| (series.name.clone(), series)),
        |picture, series, (x, y)| match series.style {
            Style::Line | Style::Steps => {
                picture.line((x - 10.0, y), (x + 10.0, y), series.colour, 2.5)
            }
            style => draw(
                picture,
                style,
                series.colour,
                &[(x, if style == Style::Bars { y - 6.0 } else { y })],
                ((x - 10.0, y - 8.0), (x + 10.0, y + 8.0)),
            ),
        },
    );
    let labels = panels
        .iter()
        .flat_map(|panel| &panel.axis.ticks)
        .map(|(_, name)| text_width(name, TEXT))
        .fold(24.0, f64::max);
    let (left, right) = (MARGIN + labels + 8.0, WIDTH - 48.0);
    for (panel, place) in panels.iter().zip(1..) {
        let (top, bottom) = (picture.size.1 + 30.0, picture.size.1 + 30.0 + panel.height);
        picture.text(&panel.axis.title, (MARGIN, top - 19.0), HPos::Left, GREY);
        let height = |value: f64| bottom - panel.axis.share(value) * panel.height;
        for (value, name) in &panel.axis.ticks {
            picture.line((left, height(*value)), (right, height(*value)), GRID, 1.0);
            picture.text(name, (left - 8.0, height(*value)), HPos::Right, GREY);
        }
        across.draw_below(
            &mut picture,
            (left, right),
            (top, bottom),
            place == panels.len(),
        );
        for series in panel.series.iter().rev() {
            let points: Vec<Point> = series
                .points
                .iter()
                .map(|(x, y)| (left + across.share(*x) * (right - left), height(*y)))
                .collect();
            draw(
                &mut picture,
                series.style,
                series.colour,
                &points,
                ((left, top), (right, bottom)),
            );
        }
    }
    picture
}
