//! Events and errors over time.

use std::cmp::Reverse;

use super::rates;
use crate::Result;
use crate::cell::Cell;
use crate::plot::Chart;
use crate::plot::layout::curve::{Curve, Form};
use crate::plot::layout::figure::Panel;
use crate::plot::layout::frame::Heading;
use crate::plot::layout::groups::{self, GroupCurve, Overlay, Standing, USUAL_TOP};
use crate::plot::layout::time_grid::{Binned, TimeGrid};
use crate::plot::layout::wording::{by_tags, count_of};
use crate::plot::picture::Point;
use crate::plot::picture::colours::ALERT;
use crate::plot::settings::{Compared, Settings, Side};
use crate::series::{Readings, Severity};

/// A slot has about this many events of a group, so that its rate is not mostly chance.
const EVENTS_IN_SLOT: usize = 20;
/// Each group's curve has a point in every slot. Of very many, only the largest get one, up to this many points.
const MOST_POINTS: usize = 4_000_000;

/// The events of one slot.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub events: u64,
    pub warnings: u64,
    pub errors: u64,
}

impl Tally {
    pub const COLUMNS: [&str; 4] = ["events", "warnings", "errors", "events_per_s"];

    #[inline]
    pub fn add(&mut self, severity: Severity) {
        self.events += 1;
        self.warnings += u64::from(severity == Severity::Warning);
        self.errors += u64::from(severity == Severity::Error);
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            events: self.events + other.events,
            warnings: self.warnings + other.warnings,
            errors: self.errors + other.errors,
        }
    }

    pub fn cells(&self, grid: &TimeGrid, side: Side, slot: i64) -> Vec<Cell<'static>> {
        let rate = Cell::rounded(rates::per_second(grid, side, slot, self.events));
        vec![
            self.events.into(),
            self.warnings.into(),
            self.errors.into(),
            rate,
        ]
    }
}

fn total(group: &Binned<Tally>) -> Tally {
    group
        .bins
        .current
        .iter()
        .map(|bin| bin.total)
        .fold(Tally::default(), Tally::merge)
}

/// Draws the rate of each group's events, with that of all errors below. `noun` is what an event is called.
pub fn chart(
    events: &Compared<&Readings<Severity>>,
    noun: &str,
    settings: &Settings,
) -> Result<Chart> {
    let grid = TimeGrid::filled(events, EVENTS_IN_SLOT, settings)?;
    let groups = grid.bin(events, |slots, series| slots.bins(series, Tally::add));

    let what = format!("{noun}s");
    let overlay = Overlay::of(curves_of(&groups, &grid), &what, &Form::Line, settings);
    let mut panels = vec![rates::panel(overlay.curves, &what, settings.is_log)];
    panels.extend(panel_of_errors(&groups, &grid));
    let errors: u64 = groups.iter().map(|group| total(group).errors).sum();
    let heading = Heading {
        title: by_tags("Throughput", &events.current.tags),
        subtitle: format!(
            "{} and {}, in slots of {}",
            count_of(events.current.count(), noun),
            count_of(errors, "error"),
            grid.width()
        ),
    };
    let mut figure = grid.figure(heading, panels, settings);
    figure.notes.extend(groups::note_on_choice(
        settings.top.unwrap_or(USUAL_TOP),
        groups.len(),
    ));
    Ok(Chart {
        picture: figure.draw(settings),
        table: grid.table(&groups, &Tally::COLUMNS, settings, |side, bin| {
            [bin.total.cells(&grid, side, bin.slot)]
        }),
    })
}

fn curves_of(groups: &[Binned<Tally>], grid: &TimeGrid) -> Vec<GroupCurve> {
    let mut largest: Vec<&Binned<Tally>> = groups.iter().collect();
    largest.sort_by_cached_key(|group| Reverse((total(group).errors, total(group).events)));
    largest.truncate(MOST_POINTS / grid.slots_of(Side::Current).count());
    let curve = |group: &Binned<Tally>| {
        let points = rates::points(grid, &group.bins, |tally| tally.events);
        GroupCurve {
            name: group.group.name(),
            standing: Standing::of(&points, total(group).errors),
            points,
        }
    };
    largest.into_iter().map(curve).collect()
}

fn panel_of_errors(groups: &[Binned<Tally>], grid: &TimeGrid) -> Option<Panel> {
    let errors = rates::sum(groups, |tally| tally.errors);
    if errors
        .sides()
        .flat_map(|(_, bins)| bins)
        .all(|bin| bin.total == 0)
    {
        return None;
    }
    // An error in a sliver of a slot is drawn too, since it may be the last thing that was logged. But one
    // error in a very thin sliver must not tower over the rest.
    let bar = |slot: i64, count: u64| {
        let in_quarter_slot = 4.0 * count as f64 / grid.slots.seconds();
        let rate = rates::per_second(grid, Side::Current, slot, count);
        Some(Point::new(
            grid.middle(Side::Current, slot)?,
            rate.min(in_quarter_slot),
        ))
    };
    let bars = errors
        .current
        .iter()
        .filter_map(|bin| bar(bin.slot, bin.total));
    let mut curves = vec![Curve::new(
        "errors",
        Form::Bars(grid.slots.width as f64),
        ALERT,
        bars.collect(),
    )];
    if let Some(points) = rates::points(grid, &errors, |count| *count).baseline {
        curves.insert(0, curves[0].of_baseline(points));
    }
    let is_log = false;
    Some(Panel {
        weight: 0.3,
        ..rates::panel(curves, "errors", is_log)
    })
}
