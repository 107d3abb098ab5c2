//! Any number over time.

use crate::Result;
use crate::cell::Cell;
use crate::plot::layout::curve::{Curve, Form};
use crate::plot::layout::figure::Panel;
use crate::plot::layout::frame::Heading;
use crate::plot::layout::groups::{GroupCurve, Overlay, Standing};
use crate::plot::layout::scale::{Headroom, Scale};
use crate::plot::layout::time_grid::{TimeGrid, cells_of_group};
use crate::plot::layout::wording::{amount, by_tags, count_of};
use crate::plot::picture::Point;
use crate::plot::picture::colours::{BAND, GREY};
use crate::plot::settings::{Compared, Settings};
use crate::plot::{Chart, Table};
use crate::series::{Bin, Group, Readings, Series, Slots, Sorted, Statistic, Unit};

/// If no group has more readings than this, each is drawn as it is.
const MOST_SINGLE_READINGS: usize = 2000;
const MOST_READINGS_OF_ALL_GROUPS: usize = 20_000;
/// Otherwise there are about this many slots.
const SLOTS: usize = 240;
/// Single readings lie in slots so narrow that the axis ends with them.
const SLOTS_OF_SINGLE_READINGS: usize = 2000;

/// What the values are.
pub struct Quantity {
    /// Its name.
    pub name: String,
    /// Its unit.
    pub unit: Unit,
    /// Its usual value, to be drawn as a line.
    pub usual: Option<f64>,
    /// Whether each value is of one event, and not a reading of a level that goes on between them.
    pub is_of_events: bool,
}

/// The readings of one slot, or a single reading.
struct Reading {
    time: i64,
    value: f64,
    /// What it sums up, if it is of a slot.
    all: Option<Spread>,
}

#[derive(Clone, Copy)]
struct Spread {
    count: usize,
    least: f64,
    greatest: f64,
}

type Groups = Vec<(Group, Compared<Vec<Reading>>)>;

/// Draws each group's readings, or if there are many a statistic of those in each slot.
pub fn chart(
    values: &Compared<&Readings<f64>>,
    quantity: &Quantity,
    settings: &Settings,
) -> Result<Chart> {
    let mut all_series = values.sides().flat_map(|(_, readings)| &readings.series);
    let most_in_all = if quantity.is_of_events {
        MOST_SINGLE_READINGS
    } else {
        MOST_READINGS_OF_ALL_GROUPS
    };
    let is_few = all_series.all(|series| series.count() <= MOST_SINGLE_READINGS)
        && values.current.count() <= most_in_all;
    let is_single = is_few && settings.every.is_none() && settings.statistic.is_none();
    let usual_statistic = if quantity.is_of_events {
        Statistic::P50
    } else {
        Statistic::Mean
    };
    let statistic = if is_single {
        None
    } else {
        settings.statistic.or(Some(usual_statistic))
    };
    let grid = TimeGrid::new(
        values,
        if is_single {
            SLOTS_OF_SINGLE_READINGS
        } else {
            SLOTS
        },
        settings,
    )?
    .squeezing_baseline(settings);
    let groups = TimeGrid::each_group(values, |_, series| match statistic {
        Some(statistic) => in_slots(series, &grid.slots, statistic),
        None => singly(series),
    });

    let has_dots = is_single && (quantity.is_of_events || has_simultaneous_readings(&groups));
    let form = if has_dots { Form::Dots } else { Form::Line };
    let curve = |(group, readings): &(Group, _)| {
        let points = points_of(readings, &grid, |reading| reading.value);
        GroupCurve {
            name: group.name(),
            standing: Standing::of(&points, 0),
            points,
        }
    };
    let what = statistic.map_or(quantity.name.clone(), |statistic| statistic.to_string());
    let mut overlay = Overlay::of(groups.iter().map(curve).collect(), &what, &form, settings);
    if let [(_, only)] = &groups[..]
        && !is_single
        && settings.statistic.is_none()
    {
        overlay.curves.push(band(only, &grid));
    }
    if let Some(usual) = quantity.usual {
        let name = format!("usually {}", amount(usual, &quantity.unit));
        overlay.curves.insert(0, Curve::level(name, GREY, usual));
    }

    let scale = Scale::new(quantity.unit.clone(), settings.is_log, Headroom::SPIKES);
    let panel = Panel::new(
        scale.axis(&overlay.curves, axis_title(quantity)),
        overlay.curves,
    );
    let mut subtitle = count_of(values.current.count(), "value");
    if let Some(statistic) = statistic {
        subtitle += &format!("; their {statistic} in slots of {}", grid.width());
    }
    let title = by_tags(&quantity.name, &values.current.tags);
    let mut figure = grid.figure(Heading { title, subtitle }, vec![panel], settings);
    figure.notes.extend(overlay.note);
    Ok(Chart {
        picture: figure.draw(settings),
        table: table(&groups, &values.current.tags, &grid, is_single),
    })
}

fn singly(series: &Series<f64>) -> Vec<Reading> {
    let reading = |(time, value)| Reading {
        time,
        value,
        all: None,
    };
    let mut readings: Vec<Reading> = series.iter().map(reading).collect();
    readings.sort_by(|one, other| {
        one.time
            .cmp(&other.time)
            .then(one.value.total_cmp(&other.value))
    });
    readings
}

fn in_slots(series: &Series<f64>, slots: &Slots, statistic: Statistic) -> Vec<Reading> {
    let reading = |bin: Bin<Sorted>| {
        Some(Reading {
            time: slots.start(bin.slot),
            value: bin.total.get(statistic)?,
            all: Some(Spread {
                count: bin.total.values().len(),
                least: bin.total.get(Statistic::Min)?,
                greatest: bin.total.get(Statistic::Max)?,
            }),
        })
    };
    let bins = Bin::map_all(slots.bins(series, Vec::push), Sorted::new);
    bins.into_iter().filter_map(reading).collect()
}

/// Readings of one time are of different things, which no line should join.
fn has_simultaneous_readings(groups: &Groups) -> bool {
    groups.iter().any(|(_, readings)| {
        let pairs = readings.current.windows(2);
        let simultaneous = pairs.filter(|pair| pair[0].time == pair[1].time).count();
        4 * simultaneous > readings.current.len()
    })
}

fn points_of(
    readings: &Compared<Vec<Reading>>,
    grid: &TimeGrid,
    y: impl Fn(&Reading) -> f64,
) -> Compared<Vec<Point>> {
    readings.map_sides(|side, readings| {
        let point = |reading: &Reading| {
            let to_middle = reading.all.map_or(0, |_| grid.slots.width / 2);
            Some(Point::new(
                grid.x(side, reading.time.saturating_add(to_middle))?,
                y(reading),
            ))
        };
        readings.iter().filter_map(point).collect()
    })
}

/// The range of each slot, so that a mean hides no spike.
fn band(readings: &Compared<Vec<Reading>>, grid: &TimeGrid) -> Curve {
    let edge = |end: fn(Spread) -> f64| {
        points_of(readings, grid, |reading| {
            reading.all.map_or(reading.value, end)
        })
        .current
    };
    let lows = edge(|spread| spread.least)
        .iter()
        .map(|point| point.y)
        .collect();
    Curve::new(
        "lowest to highest",
        Form::Band(lows),
        BAND,
        edge(|spread| spread.greatest),
    )
}

fn axis_title(quantity: &Quantity) -> String {
    match &quantity.unit {
        Unit::Named(unit) if quantity.unit != Unit::percent() => {
            format!("{} ({unit})", quantity.name)
        }
        _ => quantity.name.clone(),
    }
}

fn table(groups: &Groups, tags: &[String], grid: &TimeGrid, is_single: bool) -> Table {
    let mut columns = vec![grid.time_column()];
    columns.extend(tags.iter().map(String::as_str));
    columns.push("value");
    if !is_single {
        columns.extend(["count", "min", "max"]);
    }

    let mut table = Table::new(columns).with_sides_of(&grid.windows);
    for (group, both) in groups {
        for (side, readings) in both.sides() {
            for reading in readings {
                let mut row = vec![grid.time_cell(reading.time)];
                row.extend(cells_of_group(group));
                row.push(reading.value.into());
                if let Some(all) = reading.all {
                    row.extend([Cell::from(all.count), all.least.into(), all.greatest.into()]);
                }
                table.push(row, side);
            }
        }
    }
    table
}
