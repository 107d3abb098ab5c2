//! For each latency, the share of spans that were no slower.

use rayon::slice::ParallelSliceMut;

use crate::cell::Cell;
use crate::plot::layout::axis::Axis;
use crate::plot::layout::curve::Form;
use crate::plot::layout::figure::{Figure, Panel};
use crate::plot::layout::frame::Heading;
use crate::plot::layout::groups::{GroupCurve, Overlay, Standing, relative_difference};
use crate::plot::layout::time_grid::{TimeGrid, cells_of_group};
use crate::plot::layout::wording::{by_tags, count_of};
use crate::plot::picture::Point;
use crate::plot::settings::{Compared, Settings};
use crate::plot::{Chart, Table};
use crate::series::{Group, Latency, Readings, Series, Unit};
use crate::trace::number::quantile;

/// Beside the whole percents, these are drawn.
const TAIL_PERCENTS: [f64; 4] = [99.5, 99.9, 99.99, 100.0];
const MEDIAN: usize = 50;
/// The scale is logarithmic if the slowest span took this many times the least median.
const RANGE_OF_LINEAR: f64 = 20.0;

/// A group's percentiles, as points of milliseconds and percent.
#[derive(Default)]
struct Percentiles {
    points: Vec<Point>,
    total_millis: f64,
}

impl Percentiles {
    fn of(spans: &Series<Latency>) -> Self {
        let mut millis: Vec<f64> = spans.values().flatten().collect();
        millis.par_sort_unstable_by(f64::total_cmp);
        let percents = (0..100).map(f64::from).chain(TAIL_PERCENTS);
        let point = |percent: f64| Some(Point::new(quantile(&millis, percent / 100.0)?, percent));
        Self {
            points: percents.filter_map(point).collect(),
            total_millis: millis.iter().sum(),
        }
    }

    fn median(&self) -> Option<f64> {
        Some(self.points.get(MEDIAN)?.x)
    }
}

/// Draws a curve for each group. It needs no times.
pub fn chart(spans: &Compared<&Readings<Latency>>, settings: &Settings) -> Chart {
    let groups = TimeGrid::each_group(spans, |_, series| Percentiles::of(series));
    let curves = groups
        .iter()
        .map(|(group, own)| curve(group, own))
        .collect();
    let overlay = Overlay::of(curves, "spans", &Form::Path, settings);

    let drawn: Vec<&Vec<Point>> = overlay.curves.iter().map(|curve| &curve.points).collect();
    let millis = || drawn.iter().copied().flatten().map(|point| point.x);
    let high = millis().fold(0.0, f64::max);
    let medians = drawn
        .iter()
        .filter_map(|points| Some(points.get(MEDIAN)?.x));
    let is_log = settings.is_log || high > RANGE_OF_LINEAR * medians.fold(high, f64::min);
    let across = match millis().filter(|millis| *millis > 0.0).reduce(f64::min) {
        Some(low) if is_log => Axis::log(low, high, &Unit::Milliseconds, "latency (log scale)"),
        _ => Axis::linear(
            millis().fold(0.0, f64::min),
            high,
            &Unit::Milliseconds,
            "latency",
        ),
    };
    let up = Axis::linear(
        0.0,
        100.0,
        &Unit::percent(),
        "finished spans that were no slower",
    );
    let heading = Heading {
        title: by_tags("Distribution of latency", &spans.current.tags),
        subtitle: count_of(spans.current.count() as u64 + spans.current.untimed, "span"),
    };
    let mut figure = Figure::new(heading, across, vec![Panel::new(up, overlay.curves)]);
    figure.notes.extend(overlay.note);
    Chart {
        picture: figure.draw(settings),
        table: table(&groups, spans),
    }
}

fn curve(group: &Group, percentiles: &Compared<Percentiles>) -> GroupCurve {
    let before = percentiles.baseline.as_ref().and_then(Percentiles::median);
    let medians = before.zip(percentiles.current.median());
    GroupCurve {
        name: group.name(),
        points: percentiles.map(|own| own.points.clone()),
        standing: Standing {
            failures: 0.0,
            change: medians.map_or(0.0, |(before, now)| relative_difference(before, now, 0.0)),
            size: percentiles.current.total_millis,
        },
    }
}

fn table(groups: &[(Group, Compared<Percentiles>)], spans: &Compared<&Readings<Latency>>) -> Table {
    let tags = spans.current.tags.iter().map(String::as_str);
    let mut table = Table::new(tags.chain(["percentile", "ms"])).with_sides_of(spans);
    for (group, both) in groups {
        for (side, percentiles) in both.sides() {
            for point in &percentiles.points {
                let mut row = cells_of_group(group);
                row.extend([point.y.into(), Cell::rounded(point.x)]);
                table.push(row, side);
            }
        }
    }
    table
}
