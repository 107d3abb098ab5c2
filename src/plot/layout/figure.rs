//! A chart of curves: panels that share a horizontal axis, one above the other or in a grid.

use std::collections::BTreeMap;
use std::ops::Range;

use super::area::{Area, Rule};
use super::axis::{Axis, Tick};
use super::curve::{Curve, Form};
use super::frame::{Heading, Key, LegendEntry};
use crate::plot::picture::colours::{Colour, FAINT, GREY, GRID};
use crate::plot::picture::{LINE, Marker, Pattern, Picture, Point, Rect, Stroke, Text};
use crate::plot::settings::Settings;

/// The height of the only panel of a figure, and of each of several.
const HEIGHT_ALONE: f64 = 320.0;
const HEIGHT_OF_SEVERAL: f64 = 170.0;
const LEAST_HEIGHT: f64 = 5.0 * LINE;
/// A narrower panel has no room for its axis of time.
const LEAST_COLUMN_WIDTH: f64 = 420.0;
const PIXELS_PER_TICK: f64 = 34.0;
/// Points that are nearer to each other than this share a hint.
const HINT_WIDTH: f64 = 6.0;

/// A coloured rectangle between values of the two axes.
pub struct Tile {
    pub x: Range<f64>,
    pub y: Range<f64>,
    pub colour: Colour,
    pub hint: Vec<String>,
}

pub struct Panel {
    /// Its title is the panel's.
    pub up: Axis,
    /// A second line under the title.
    pub remark: String,
    /// The first is drawn on top.
    pub curves: Vec<Curve>,
    pub tiles: Vec<Tile>,
    /// Its height, as a share of that of a full panel.
    pub weight: f64,
}

impl Panel {
    pub fn new(up: Axis, curves: Vec<Curve>) -> Self {
        Self {
            up,
            remark: String::new(),
            curves,
            tiles: Vec::new(),
            weight: 1.0,
        }
    }

    fn has_values_below_log_scale(&self) -> bool {
        let with_values = self
            .curves
            .iter()
            .filter(|curve| curve.form != Form::Losses);
        self.up.is_log
            && with_values
                .flat_map(|curve| &curve.points)
                .any(|point| point.y <= 0.0)
    }

    /// The highest value that is above the scale.
    fn peak(&self) -> Option<f64> {
        let shown = self.curves.iter().flat_map(|curve| {
            curve
                .points
                .iter()
                .filter(|point| curve.shows(point, &self.up))
        });
        let highest = shown.map(|point| point.y).reduce(f64::max);
        highest.filter(|value| *value > self.up.high * 1.000_001)
    }
}

pub struct Figure {
    pub heading: Heading,
    pub across: Axis,
    pub panels: Vec<Panel>,
    /// Whether the panels may stand side by side, as panels of the same kind can.
    pub is_grid: bool,
    /// In order.
    pub rules: Vec<Rule>,
    /// Entries beside those of the curves.
    pub legend: Vec<LegendEntry>,
    pub notes: Vec<String>,
}

impl Figure {
    pub fn new(heading: Heading, across: Axis, panels: Vec<Panel>) -> Self {
        Self {
            heading,
            across,
            panels,
            is_grid: false,
            rules: Vec::new(),
            legend: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub fn draw(mut self, settings: &Settings) -> Picture {
        if self.panels.iter().any(Panel::has_values_below_log_scale) {
            self.notes.push(
                "Values of zero or less lie on the bottom of the logarithmic scale.".to_owned(),
            );
        }
        let mut picture = Picture::headed(&self.heading, settings);
        picture.legend(&self.legend_entries());
        let with_room = (picture.width / LEAST_COLUMN_WIDTH) as usize;
        let columns = if self.is_grid {
            with_room.clamp(1, self.panels.len().div_ceil(2))
        } else {
            1
        };
        let rows: Vec<&[Panel]> = self.panels.chunks(columns).collect();
        let full_height = self.full_height(&picture, &rows);
        let column_width = (picture.width - picture.margin()) / columns as f64;
        for (place, row) in rows.iter().enumerate() {
            let title_top = picture.bottom + picture.gap(10.0);
            let top = title_top + self.height_above(&picture, row, place);
            let height = (row[0].weight * full_height).max(LEAST_HEIGHT);
            let height = if picture.is_terminal() {
                (height / LINE).floor() * LINE
            } else {
                height
            };
            picture.bottom = top + height;
            let has_labels = self.is_grid || place + 1 == rows.len();
            let labels_y = if has_labels {
                Some(picture.next_line(10.0))
            } else {
                None
            };
            for (column, panel) in row.iter().enumerate() {
                let left = picture.margin() + column as f64 * column_width;
                let rect = Rect {
                    left: left + self.width_of_labels(&picture),
                    right: left + column_width - 24.0,
                    top,
                    bottom: top + height,
                };
                let area = Area {
                    rect,
                    across: &self.across,
                };
                draw_title(&mut picture, panel, Point::new(left, title_top), rect.right);
                self.draw_panel(&mut picture, panel, &area);
                if place == 0 {
                    area.draw_rule_labels(&mut picture, &self.rules);
                }
                if let Some(y) = labels_y {
                    area.draw_labels(&mut picture, y);
                }
            }
        }
        let at = Point::new(picture.width / 2.0, picture.next_line(4.0));
        picture.text(
            Text::new(&self.across.title, at)
                .centred()
                .grey()
                .within(picture.width),
        );
        picture.finish(self.notes)
    }

    fn legend_entries(&self) -> Vec<LegendEntry> {
        let mut entries = Vec::new();
        let mut of_baseline = None;
        for panel in &self.panels {
            for curve in &panel.curves {
                let entry = curve.legend_entry(&panel.up);
                entries.extend(entry.filter(|entry| !entries.contains(entry)));
                if curve.is_implied && !curve.points.is_empty() {
                    of_baseline = Some(match curve.form {
                        Form::Dots => Key::Marker(Marker::Dot { radius: 2.5 }, FAINT),
                        _ => Key::Line(Stroke::new(GREY, 1.1).with(Pattern::Dashed)),
                    });
                }
            }
        }
        entries.extend(of_baseline.map(|key| LegendEntry::new("baseline", key)));
        entries.extend(self.legend.iter().cloned());
        entries
    }

    /// The room above a row of panels for their titles, and above the first for the labels of the rules.
    fn height_above(&self, picture: &Picture, row: &[Panel], place: usize) -> f64 {
        let has_remark = row.iter().any(|panel| !panel.remark.is_empty());
        let has_rule_labels = place == 0 && !self.rules.is_empty();
        let lines = 1 + u8::from(has_remark) + u8::from(has_rule_labels);
        f64::from(lines) * LINE + picture.gap(if has_rule_labels { 2.0 } else { 10.0 })
    }

    /// The height of a full panel, with which the picture has the size that the user chose.
    fn full_height(&self, picture: &Picture, rows: &[&[Panel]]) -> f64 {
        let weights: f64 = rows.iter().map(|row| row[0].weight).sum();
        let Some(size) = picture.chosen_size else {
            return (HEIGHT_ALONE / weights.max(1.0).sqrt()).max(HEIGHT_OF_SEVERAL);
        };
        let rows_of_labels = if self.is_grid { rows.len() } else { 1 };
        let mut taken = picture.bottom + picture.height_of_notes(&self.notes);
        taken += rows_of_labels as f64 * (LINE + picture.gap(10.0)) + LINE + picture.gap(4.0);
        for (place, row) in rows.iter().enumerate() {
            taken += picture.gap(10.0) + self.height_above(picture, row, place);
        }
        (size.height * picture.width / size.width - taken) / weights
    }

    /// All panels leave the same room for their labels, so that equal times are above each other.
    fn width_of_labels(&self, picture: &Picture) -> f64 {
        let ticks = self.panels.iter().flat_map(|panel| panel.up.ticks(10));
        let widths = ticks.map(|tick| picture.text_width(&tick.label));
        widths.fold(24.0, f64::max) + 8.0
    }

    fn draw_panel(&self, picture: &mut Picture, panel: &Panel, area: &Area) {
        let Rect {
            left,
            right,
            bottom,
            ..
        } = area.rect;
        let y = |value: f64| bottom - panel.up.share(value) * area.rect.height();
        let pixels_per_tick = if picture.is_terminal() {
            1.5 * LINE
        } else {
            PIXELS_PER_TICK
        };
        for Tick { value, label } in panel
            .up
            .ticks((area.rect.height() / pixels_per_tick) as usize)
        {
            let y = y(value).min(bottom - 0.01);
            picture.line(
                [Point::new(left, y), Point::new(right, y)],
                Stroke::thin(GRID),
            );
            picture.text(
                Text::new(label, Point::new(left - 8.0, y))
                    .ending_there()
                    .grey(),
            );
        }
        area.draw_grid(picture);
        for tile in &panel.tiles {
            let rect = Rect {
                left: area.x(tile.x.start),
                right: area.x(tile.x.end),
                top: y(tile.y.end),
                bottom: y(tile.y.start),
            };
            picture.block(rect, tile.colour);
            picture.hint(rect, tile.hint.clone());
        }
        for curve in panel.curves.iter().rev() {
            curve.draw(picture, area, &panel.up);
        }
        if picture.is_terminal() {
            name_lines(picture, panel, area);
        }
        add_hints(picture, panel, area);
        area.draw_rules(picture, &self.rules);
    }
}

fn draw_title(picture: &mut Picture, panel: &Panel, corner: Point, right: f64) {
    let at = corner.moved(0.0, LINE / 2.0);
    let mut room = right - at.x;
    if let Some(peak) = panel.peak() {
        let text = format!("▲ up to {}", panel.up.describe(peak));
        room -= picture.text_width(&text) + 16.0;
        picture.text(
            Text::new(text, Point::new(right, at.y))
                .ending_there()
                .grey(),
        );
    }
    let scale = if panel.up.is_log { " (log scale)" } else { "" };
    picture.text(Text::new(format!("{}{scale}", panel.up.title), at).within(room));
    if !panel.remark.is_empty() {
        picture.text(
            Text::new(&panel.remark, at.moved(0.0, LINE))
                .grey()
                .within(right - at.x),
        );
    }
}

/// A terminal may have no colours, so each of several lines gets its name at its end, if that row is free.
fn name_lines(picture: &mut Picture, panel: &Panel, area: &Area) {
    let is_named_line = |curve: &&Curve| {
        curve.form == Form::Line && !curve.is_implied && curve.stroke.colour != FAINT
    };
    let lines: Vec<&Curve> = panel.curves.iter().filter(is_named_line).collect();
    let mut taken_rows = Vec::new();
    for curve in lines.iter().filter(|_| lines.len() > 1) {
        let Some(end) = curve.points.last() else {
            continue;
        };
        let y = area.rect.bottom - 0.01 - panel.up.share(end.y) * (area.rect.height() - 0.02);
        let row = (y / LINE).floor();
        if !taken_rows.contains(&row) {
            taken_rows.push(row);
            let text = Text::new(
                format!(" {}", curve.name),
                Point::new(area.rect.right + 24.0, y),
            );
            picture.text(
                text.ending_there()
                    .coloured(curve.stroke.colour)
                    .within(area.rect.width() / 6.0),
            );
        }
    }
}

/// Gives each upright strip of a panel the values of its curves. Where a curve has several, the highest.
fn add_hints(picture: &mut Picture, panel: &Panel, area: &Area) {
    let mut strips: BTreeMap<i64, BTreeMap<usize, Point>> = BTreeMap::new();
    for (place, curve) in panel.curves.iter().enumerate() {
        if curve.name.is_empty()
            || matches!(curve.form, Form::Level)
            || curve.stroke.colour == FAINT
        {
            continue;
        }
        for point in &curve.points {
            let strip = strips
                .entry((area.x(point.x) / HINT_WIDTH) as i64)
                .or_default();
            let highest = strip.entry(place).or_insert(*point);
            if point.y > highest.y {
                *highest = *point;
            }
        }
    }
    let mut hints = Vec::new();
    for values in strips.values() {
        let x = values.values().next().map_or(0.0, |point| point.x);
        let mut lines = vec![area.across.describe(x)];
        for (place, point) in values {
            let curve = &panel.curves[*place];
            lines.push(match &curve.form {
                Form::Losses => curve.name.clone(),
                Form::Band(_) => format!("highest: {}", panel.up.describe(point.y)),
                _ => format!("{}: {}", curve.name, panel.up.describe(point.y)),
            });
        }
        hints.push((area.x(x), lines));
    }
    // A strip reaches halfway to its neighbours, but not far into a gap.
    let reach = |x: f64, neighbour: Option<&(f64, _)>| {
        neighbour
            .map_or(f64::MAX, |(other, _)| (other - x).abs() / 2.0)
            .min(24.0)
    };
    for (place, (x, lines)) in hints.iter().enumerate() {
        let rect = Rect {
            left: (x - reach(*x, hints[..place].last())).max(area.rect.left),
            right: (x + reach(*x, hints.get(place + 1))).min(area.rect.right),
            ..area.rect
        };
        picture.hint(rect, lines.clone());
    }
}
