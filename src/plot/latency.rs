//! How long spans took: their percentiles over time, or their distribution.

use std::collections::BTreeMap;

use super::axis::Axis;
use super::curves::{Panel, Series, Style, lay_out};
use super::picture::{ALERT, AMBER, BLUE, GREY};
use super::throughput::MAX_SERIES;
use super::{Chart, Clocking};
use crate::Result;
use crate::cell::Cell;
use crate::query::spans::{Span, Spans, Statistic, Stats};
use crate::trace::number::quantile;
use crate::trace::text::counted;
use crate::trace::time::{format_duration, millis};

/// The spans in groups with their names, those with the slowest span first.
fn groups(spans: &Spans, by_run: bool) -> Vec<(&str, Vec<&Span>)> {
    let names: Vec<&str> = if by_run {
        spans.runs.names().collect()
    } else {
        spans.groups.names().collect()
    };
    let mut groups: Vec<(&str, Vec<&Span>)> =
        names.into_iter().map(|name| (name, Vec::new())).collect();
    spans.list.iter().for_each(|span| {
        groups[if by_run { span.run } else { span.group } as usize]
            .1
            .push(span)
    });
    groups.retain(|(_, spans)| !spans.is_empty());
    groups.sort_by_cached_key(|(name, spans)| {
        (
            std::cmp::Reverse(spans.iter().filter_map(|span| span.nanos).max()),
            *name,
        )
    });
    groups
}

fn title(what: &str, spans: &Spans, by: Option<&str>) -> String {
    format!(
        "{what} of {}{}",
        counted(spans.list.len(), "span"),
        by.map_or(String::new(), |by| format!(", by {by}"))
    )
}

/// Draws the percentiles of the spans that start in each slot of time. With `by`, each group has a
/// line for its 95th percentile. The slowest span of each slot is always shown.
pub fn over_time(spans: &Spans, clocking: &Clocking, by: Option<&str>) -> Result<Chart> {
    let by_run = by.is_none() && clocking.is_aligned;
    let (by, groups) = (by.or(by_run.then_some("run")), groups(spans, by_run));
    // With few spans, each is a point of its own.
    let is_sparse = spans.list.len() <= 300 * groups.len() && spans.list.len() <= 2000;
    let slots = clocking.slots(if is_sparse {
        800
    } else {
        (spans.list.len() / groups.len().max(1) / 20).clamp(20, 160) as i64
    })?;
    let in_slots = |group: &[&Span]| {
        let mut by_slot: BTreeMap<u32, Vec<&Span>> = BTreeMap::new();
        group.iter().for_each(|span| {
            span.start.into_iter().for_each(|start| {
                by_slot
                    .entry(slots.slot(spans.runs.name(span.run), start))
                    .or_default()
                    .push(span)
            })
        });
        by_slot
            .into_iter()
            .map(|(slot, spans)| (slot, Stats::of_spans(spans)))
            .collect::<Vec<_>>()
    };
    let stats: Vec<Vec<(u32, Stats)>> = groups.iter().map(|(_, spans)| in_slots(spans)).collect();
    let curve = |group: usize, statistic: Statistic| {
        stats[group]
            .iter()
            .filter_map(|(slot, stats)| Some((slots.middle(*slot), stats.get(statistic)?)))
            .collect::<Vec<_>>()
    };
    let each = |group: usize| {
        groups[group]
            .1
            .iter()
            .filter_map(|span| {
                Some((
                    slots.place(spans.runs.name(span.run), span.start?) as f64,
                    millis(span.nanos?),
                ))
            })
            .collect::<Vec<_>>()
    };
    let mut series = Vec::new();
    for (group, (name, _)) in
        groups
            .iter()
            .enumerate()
            .take(if is_sparse { usize::MAX } else { MAX_SERIES })
    {
        match (by, is_sparse) {
            (None, true) => series.push(Series::new("span", Style::Dots, BLUE, each(group))),
            (None, false) => series.extend(
                [
                    ("median", BLUE, Statistic::P50),
                    ("p95", AMBER, Statistic::P95),
                ]
                .map(|(name, colour, statistic)| {
                    Series::new(name, Style::Line, colour, curve(group, statistic))
                }),
            ),
            (_, true) => series.push(Series::of_group(
                group,
                groups.len(),
                name,
                Style::Dots,
                each(group),
            )),
            (_, false) => series.push(Series::of_group(
                group,
                groups.len(),
                name,
                Style::Line,
                curve(group, Statistic::P95),
            )),
        }
    }
    let mut overall: BTreeMap<u32, (Option<f64>, u64)> = BTreeMap::new();
    for (slot, stats) in stats.iter().flatten() {
        let (slowest, unfinished) = overall.entry(*slot).or_default();
        (*slowest, *unfinished) = (
            slowest
                .iter()
                .copied()
                .chain(stats.get(Statistic::Max))
                .reduce(f64::max),
            *unfinished + stats.unfinished,
        );
    }
    series.extend((!is_sparse).then(|| {
        Series::new(
            "slowest",
            Style::Dots,
            GREY,
            overall
                .iter()
                .filter_map(|(slot, (slowest, _))| Some((slots.middle(*slot), (*slowest)?))),
        )
    }));
    let what = if is_sparse {
        "latency".into()
    } else {
        format!(
            "{} per {}",
            if by.is_some() {
                "p95 latency"
            } else {
                "latency"
            },
            format_duration(slots.width)
        )
    };
    let axis = Axis::millis(
        series
            .iter()
            .flat_map(|series| &series.points)
            .map(|(_, ms)| *ms),
        &what,
    );
    series.insert(
        0,
        Series::new(
            "never finished",
            Style::Crosses,
            ALERT,
            overall
                .iter()
                .filter(|(_, (_, unfinished))| *unfinished > 0)
                .map(|(slot, _)| (slots.middle(*slot), f64::MAX)),
        ),
    );
    let row = |name: &str, (slot, stats): &(u32, Stats)| {
        by.map(|_| name.to_owned().into())
            .into_iter()
            .chain([slots.cell(*slot)])
            .chain(Cell::of_stats(stats))
            .collect()
    };
    let rows = groups
        .iter()
        .zip(&stats)
        .flat_map(|((name, _), stats)| stats.iter().map(|slot| row(name, slot)))
        .collect();
    let columns: Vec<&str> = by
        .into_iter()
        .chain([slots.column()])
        .chain(Stats::COLUMNS)
        .collect();
    Ok(Chart::new(
        lay_out(
            &title("Latency", spans, by),
            &slots.axis(),
            &[Panel {
                axis,
                height: 360.0,
                series,
            }],
        ),
        &columns,
        rows,
    ))
}

/// Draws, for each latency, the share of spans that were no slower.
pub fn distribution(spans: &Spans, by: Option<&str>) -> Chart {
    let (groups, mut series, mut rows) = (groups(spans, false), Vec::new(), Vec::new());
    for (place, (name, group)) in groups.iter().enumerate() {
        let mut sorted: Vec<f64> = group
            .iter()
            .filter_map(|span| span.nanos.map(millis))
            .collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let percents = (0..=99).map(f64::from).chain([99.5, 99.9, 99.99, 100.0]);
        let points: Vec<(f64, f64)> = percents
            .filter_map(|percent| Some((quantile(&sorted, percent / 100.0)?, percent)))
            .collect();
        rows.extend(points.iter().map(|(ms, percent)| {
            by.map(|_| name.to_string().into())
                .into_iter()
                .chain([(*percent).into(), Cell::rounded(*ms)])
                .collect::<Vec<_>>()
        }));
        series.extend((place < MAX_SERIES).then(|| {
            if by.is_some() {
                Series::of_group(place, groups.len(), name, Style::Line, points)
            } else {
                Series::new("", Style::Line, BLUE, points)
            }
        }));
    }
    let across = Axis::millis(
        series
            .iter()
            .flat_map(|series| &series.points)
            .map(|(ms, _)| *ms),
        "latency",
    );
    let panel = Panel {
        axis: Axis::linear(0.0, 100.0, true, "finished spans that were no slower (%)"),
        height: 360.0,
        series,
    };
    Chart::new(
        lay_out(&title("Distribution", spans, by), &across, &[panel]),
        &by.into_iter()
            .chain(["percentile", "ms"])
            .collect::<Vec<_>>(),
        rows,
    )
}
