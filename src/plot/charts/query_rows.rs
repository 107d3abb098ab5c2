//! The rows of an SQL query. Its columns of numbers are drawn over its column of times; with no times, over
//! its first column if that has numbers; and otherwise as a bar for each row. Columns of text make the groups.

use std::collections::BTreeMap;

use super::value::{self, Quantity};
use crate::cell::Cell;
use crate::plot::layout::area::Area;
use crate::plot::layout::axis::Axis;
use crate::plot::layout::curve::Form;
use crate::plot::layout::figure::{Figure, Panel};
use crate::plot::layout::frame::{Heading, Key, LegendEntry};
use crate::plot::layout::groups::{GroupCurve, Overlay, Standing};
use crate::plot::layout::scale::{Headroom, Scale};
use crate::plot::layout::wording::{amount, by_tags, count_of};
use crate::plot::picture::colours::BLUE;
use crate::plot::picture::{LINE, Picture, Point, Rect, Text};
use crate::plot::settings::{Compared, Settings};
use crate::plot::{Chart, Table};
use crate::series::{Collector, Group, Readings, Unit};
use crate::{Error, Result};

/// How many rows get bars, unless the user says.
const USUAL_ROWS: usize = 30;

/// The indices of a table's columns, by what they hold.
struct Columns<'t> {
    table: &'t Table,
    time: Option<usize>,
    numbers: Vec<usize>,
    texts: Vec<usize>,
}

fn number_of(cell: &Cell) -> Option<f64> {
    match cell {
        Cell::Whole(value) => Some(*value as f64),
        Cell::Real(value) => Some(*value),
        _ => None,
    }
}

impl<'t> Columns<'t> {
    fn of(table: &'t Table) -> Self {
        let mut columns = Self {
            table,
            time: None,
            numbers: Vec::new(),
            texts: Vec::new(),
        };
        for column in 0..table.columns.len() {
            let mut cells = table.rows.iter().map(|row| &row[column]);
            match cells.find(|cell| **cell != Cell::Missing) {
                Some(Cell::Time(_)) => columns.time = columns.time.or(Some(column)),
                Some(Cell::Whole(_) | Cell::Real(_)) => columns.numbers.push(column),
                Some(_) => columns.texts.push(column),
                None => {}
            }
        }
        columns
    }

    fn names(&self, columns: &[usize]) -> Vec<String> {
        columns
            .iter()
            .map(|column| self.table.columns[*column].clone())
            .collect()
    }

    fn what(&self) -> String {
        self.names(&self.numbers).join(", ")
    }

    fn title(&self) -> String {
        by_tags(&self.what(), &self.names(&self.texts))
    }

    fn group(&self, row: &[Cell]) -> Group {
        let text = |column: &usize| {
            let mut bytes = Vec::new();
            row[*column].write_unquoted(&mut bytes);
            String::from_utf8_lossy(&bytes).into_owned()
        };
        Group(self.texts.iter().map(text).collect())
    }

    /// Each number of a row, with its group. Where there are several, their columns' names tell them apart.
    fn values(&self, row: &[Cell]) -> Vec<(Group, f64)> {
        let mut values = Vec::new();
        for &column in &self.numbers {
            let mut group = self.group(row);
            if self.numbers.len() > 1 {
                group.0.push(self.table.columns[column].clone());
            }
            values.extend(number_of(&row[column]).map(|value| (group, value)));
        }
        values
    }
}

/// Draws a query's rows, which are the chart's numbers too.
pub fn chart(table: Table, settings: &Settings) -> Result<Chart> {
    let mut columns = Columns::of(&table);
    let picture = match (columns.time, &columns.numbers[..]) {
        (_, []) => {
            return Err(Error::request(
                "the query gives no column of numbers to draw",
            ));
        }
        (Some(time), _) => over_time(&columns, time, settings)?,
        (None, [0, _, ..]) => {
            columns.numbers.remove(0);
            over_first_column(&columns, settings)
        }
        (None, _) => bars(&columns, settings),
    };
    Ok(Chart { picture, table })
}

fn over_time(columns: &Columns, time_column: usize, settings: &Settings) -> Result<Picture> {
    let mut collector = Collector::default();
    for row in &columns.table.rows {
        let time = match row[time_column] {
            Cell::Time(time) => Some(time),
            _ => None,
        };
        for (group, value) in columns.values(row) {
            collector.add(group.0.iter().map(String::as_str), "", time, value);
        }
    }
    let mut tags = columns.names(&columns.texts);
    if columns.numbers.len() > 1 {
        // The name of a number's column is one more value of its group.
        tags.push(String::new());
    }
    let quantity = Quantity {
        name: columns.what(),
        unit: Unit::Plain,
        usual: None,
        is_of_events: false,
    };
    let mut settings = settings.clone();
    settings.title.get_or_insert(columns.title());
    let readings = Readings::of_collectors(tags, [collector]);
    Ok(value::chart(&Compared::alone(&readings), &quantity, &settings)?.picture)
}

fn heading(columns: &Columns) -> Heading {
    Heading {
        title: columns.title(),
        subtitle: count_of(columns.table.rows.len(), "row"),
    }
}

fn over_first_column(columns: &Columns, settings: &Settings) -> Picture {
    let mut by_name: BTreeMap<String, Vec<Point>> = BTreeMap::new();
    for row in &columns.table.rows {
        for (group, y) in columns.values(row) {
            let point = number_of(&row[0]).map(|x| Point::new(x, y));
            by_name.entry(group.name()).or_default().extend(point);
        }
    }
    let places = || by_name.values().flatten().map(|point| point.x);
    let name = &columns.table.columns[0];
    let across = Axis::linear(
        places().fold(0.0, f64::min),
        places().fold(0.0, f64::max),
        &Unit::Plain,
        name,
    );

    let mut form = Form::Line;
    let mut groups = Vec::new();
    for (name, mut points) in by_name {
        points.sort_by(|one, other| one.x.total_cmp(&other.x));
        if points.windows(2).any(|pair| pair[0].x == pair[1].x) {
            form = Form::Dots;
        }
        let points = Compared::alone(points);
        let standing = Standing::of(&points, 0);
        groups.push(GroupCurve {
            name,
            points,
            standing,
        });
    }
    let overlay = Overlay::of(groups, &columns.what(), &form, settings);
    let up = Scale::new(Unit::Plain, settings.is_log, Headroom::SPIKES)
        .axis(&overlay.curves, columns.what());
    let mut figure = Figure::new(
        heading(columns),
        across,
        vec![Panel::new(up, overlay.curves)],
    );
    figure.notes.extend(overlay.note);
    figure.draw(settings)
}

fn bars(columns: &Columns, settings: &Settings) -> Picture {
    let all = &columns.table.rows;
    let rows = &all[..all.len().min(settings.top.unwrap_or(USUAL_ROWS))];
    let names = columns.names(&columns.numbers);
    let palette = settings.palette.or_of(names.iter().map(String::as_str));
    let colour = |name: &str| {
        if names.len() > 1 {
            palette.colour(name)
        } else {
            BLUE
        }
    };
    let mut picture = Picture::headed(&heading(columns), settings);
    if names.len() > 1 {
        let entry = |name: &String| LegendEntry::new(name, Key::Swatch(colour(name)));
        picture.legend(&names.iter().map(entry).collect::<Vec<_>>());
    }

    let values = || {
        rows.iter()
            .flat_map(|row| columns.values(row))
            .map(|(_, value)| value)
    };
    let across = Axis::linear(
        values().fold(0.0, f64::min),
        values().fold(0.0, f64::max),
        &Unit::Plain,
        columns.what(),
    );
    let labels: Vec<String> = rows.iter().map(|row| columns.group(row).name()).collect();
    let room = picture.widest(&labels).min(picture.width / 3.0);
    let row_height = LINE * names.len() as f64 + picture.gap(8.0);
    let rect = Rect {
        left: picture.margin() + room + 8.0,
        right: picture.width - 64.0,
        top: picture.bottom,
        bottom: picture.bottom + row_height * rows.len() as f64,
    };
    let area = Area {
        rect,
        across: &across,
    };
    area.draw_grid(&mut picture);
    for (row, label) in rows.iter().zip(labels) {
        picture.bottom += picture.gap(4.0);
        let middle = picture.bottom + (LINE * names.len() as f64 - 0.1) / 2.0;
        picture.text(
            Text::new(label, Point::new(rect.left - 8.0, middle))
                .ending_there()
                .within(room),
        );
        for (column, name) in columns.numbers.iter().zip(&names) {
            let y = picture.next_line(0.0);
            let Some(value) = number_of(&row[*column]) else {
                continue;
            };
            let bar = Rect::in_row(
                area.x(value.min(0.0)),
                area.x(value.max(0.0)),
                y,
                LINE - 2.0,
            );
            picture.block(bar, colour(name));
            picture.text(
                Text::new(amount(value, &Unit::Plain), Point::new(bar.right + 6.0, y)).grey(),
            );
        }
        picture.bottom += picture.gap(4.0);
    }
    area.draw_axis_below(&mut picture);
    let left_out = all.len() - rows.len();
    let mut notes = Vec::new();
    if left_out > 0 {
        let rows = count_of(left_out, "row");
        notes.push(format!("Not drawn: the last {rows}; --top shows more."));
    }
    picture.finish(notes)
}
