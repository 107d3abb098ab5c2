//! Events and errors over time.

use super::axis::Axis;
use super::curves::{Panel, Series, Style, lay_out};
use super::picture::{ALERT, BLUE};
use super::{Chart, Clocking};
use crate::Result;
use crate::ingest::Trace;
use crate::trace::time::format_duration;
use crate::trace::{Field, Tag};

/// The most series that are drawn.
pub(super) const MAX_SERIES: usize = 60;

/// Draws the events in each slot of time, a series for each value of `by`, with the errors below.
pub fn chart(trace: &Trace, clocking: &Clocking, by: Option<&Field>) -> Result<Chart> {
    let (slots, run) = (clocking.slots(160)?, Field::from(Tag::RUN));
    let by = by.or(clocking.is_aligned.then_some(&run));
    let groups = slots.count_events(trace, by)?;
    let in_slot = |group: usize, slot: u32, what: usize| {
        groups[group]
            .1
            .get(&slot)
            .map_or(0.0, |count| count[what] as f64)
    };
    let curve = |group: usize| {
        (0..slots.count)
            .map(|slot| (slots.middle(slot), in_slot(group, slot, 0)))
            .collect::<Vec<_>>()
    };
    let series = |group: usize| match by {
        Some(_) => Series::of_group(
            group,
            groups.len(),
            &groups[group].0,
            Style::Line,
            curve(group),
        ),
        None => Series::new("events", Style::Line, BLUE, curve(group)),
    };
    // The rest are drawn as one line of their highest counts, so that no spike is lost.
    let rest = (0..slots.count).map(|slot| {
        (
            slots.middle(slot),
            (MAX_SERIES..groups.len())
                .map(|group| in_slot(group, slot, 0))
                .fold(0.0, f64::max),
        )
    });
    let rest = (groups.len() > MAX_SERIES)
        .then(|| Series::of_group(MAX_SERIES, groups.len(), "", Style::Line, rest));
    let events: Vec<Series> = (0..groups.len().min(MAX_SERIES))
        .map(series)
        .chain(rest)
        .collect();
    let errors = (0..slots.count).map(|slot| {
        (
            slots.middle(slot),
            (0..groups.len())
                .map(|group| in_slot(group, slot, 2))
                .sum::<f64>(),
        )
    });
    let errors = vec![Series::new(
        "errors",
        Style::Bars,
        ALERT,
        errors.filter(|(_, count)| *count > 0.0),
    )];
    let panel = |series: Vec<Series>, what: &str, height: f64| {
        let highest = series
            .iter()
            .flat_map(|series| &series.points)
            .map(|(_, count)| *count)
            .fold(0.0, f64::max);
        Panel {
            axis: Axis::linear(
                0.0,
                highest,
                true,
                &format!("{what} per {}", format_duration(slots.width)),
            ),
            height,
            series,
        }
    };
    let title = by.map_or("Throughput".into(), |by| {
        format!("Throughput by {}", by.name)
    });
    let picture = lay_out(
        &title,
        &slots.axis(),
        &[
            panel(events, "events", 280.0),
            panel(errors, "errors", 100.0),
        ],
    );
    Ok(Chart::new(
        picture,
        &slots.columns(by),
        slots.rows(&groups, by.is_some()),
    ))
}
