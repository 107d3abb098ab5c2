//! The share of events that failed, over time.

use super::rates;
use crate::Result;
use crate::cell::Cell;
use crate::plot::Chart;
use crate::plot::layout::curve::{Curve, Form};
use crate::plot::layout::figure::Panel;
use crate::plot::layout::frame::Heading;
use crate::plot::layout::groups::{GroupCurve, Overlay, Standing};
use crate::plot::layout::scale::{Headroom, Scale};
use crate::plot::layout::time_grid::{Binned, TimeGrid};
use crate::plot::layout::wording::{by_tags, count_of, percent};
use crate::plot::picture::colours::{ALERT, GREY};
use crate::plot::settings::{Compared, Settings, Side};
use crate::series::{Bin, Readings, Unit};

/// A slot has about this many events of a group, so that one failure is a small share.
const EVENTS_IN_SLOT: usize = 60;

/// The words of a chart of failures.
pub struct Wording<'w> {
    /// What an event is called.
    pub noun: &'w str,
    /// What those that failed do, as in `match level>=error`.
    pub rule: &'w str,
}

#[derive(Clone, Copy, Default)]
struct Outcomes {
    events: u64,
    failed: u64,
}

impl Outcomes {
    #[inline]
    fn add(&mut self, has_failed: bool) {
        self.events += 1;
        self.failed += u64::from(has_failed);
    }

    fn of_all<'b>(bins: impl IntoIterator<Item = &'b Bin<Self>>) -> Self {
        let mut all = Self::default();
        for bin in bins {
            all.events += bin.total.events;
            all.failed += bin.total.failed;
        }
        all
    }

    fn share(&self) -> f64 {
        self.failed as f64 / self.events.max(1) as f64
    }
}

/// Draws the share of each group that has failures, with the rate of all events below.
pub fn chart(
    events: &Compared<&Readings<bool>>,
    wording: &Wording,
    settings: &Settings,
) -> Result<Chart> {
    let grid = TimeGrid::filled(events, EVENTS_IN_SLOT, settings)?;
    let groups = grid.bin(events, |slots, series| slots.bins(series, Outcomes::add));

    let has_failures = |group: &&Binned<Outcomes>| {
        group
            .bins
            .sides()
            .any(|(_, bins)| Outcomes::of_all(bins).failed > 0)
    };
    let mut drawn: Vec<&Binned<Outcomes>> = groups.iter().filter(has_failures).collect();
    if drawn.is_empty() {
        drawn.extend(&groups);
    }
    let curves = drawn.iter().map(|group| curve(group, &grid)).collect();
    let overlay = Overlay::of(curves, "failed", &Form::Line, settings).with_lone_colour(ALERT);
    let scale = Scale::new(Unit::percent(), settings.is_log, Headroom::ALL);
    let shares = Panel::new(
        scale.axis(&overlay.curves, "share that failed"),
        overlay.curves,
    );

    let heading = Heading {
        title: by_tags("Failures", &events.current.tags),
        subtitle: subtitle(&groups, &grid, wording),
    };
    let panels = vec![shares, panel_of_all(&groups, &grid, wording.noun)];
    let mut figure = grid.figure(heading, panels, settings);
    figure.notes.extend(overlay.note);
    if drawn.len() < groups.len() {
        figure.notes.push(format!(
            "Not drawn: {} with no failure.",
            count_of(groups.len() - drawn.len(), "group")
        ));
    }
    let row = |_, bin: &Bin<Outcomes>| {
        let Outcomes { events, failed } = bin.total;
        [vec![
            events.into(),
            failed.into(),
            Cell::rounded(bin.total.share()),
        ]]
    };
    Ok(Chart {
        picture: figure.draw(settings),
        table: grid.table(&groups, &["events", "failed", "share"], settings, row),
    })
}

fn curve(group: &Binned<Outcomes>, grid: &TimeGrid) -> GroupCurve {
    let bins = group
        .bins
        .map_sides(|side, bins| without_slivers(bins, side, grid));
    let points = grid.points(&bins, |outcomes| Some(100.0 * outcomes.share()));
    GroupCurve {
        name: group.group.name(),
        standing: Standing::of(&points, Outcomes::of_all(&group.bins.current).failed),
        points,
    }
}

/// One failure in a sliver of a slot would look like an outage, so a sliver counts with its neighbour.
fn without_slivers(bins: &[Bin<Outcomes>], side: Side, grid: &TimeGrid) -> Vec<Bin<Outcomes>> {
    let home = |bin: &Bin<Outcomes>| match grid.inner_slots(side) {
        Some(inner) if grid.is_sliver(side, bin.slot) => {
            bin.slot.clamp(*inner.start(), *inner.end())
        }
        _ => bin.slot,
    };
    let joined = |near: &[Bin<Outcomes>]| Bin {
        slot: home(&near[0]),
        total: Outcomes::of_all(near),
    };
    bins.chunk_by(|one, next| home(one) == home(next))
        .map(joined)
        .collect()
}

/// A share says little without what it is a share of.
fn panel_of_all(groups: &[Binned<Outcomes>], grid: &TimeGrid, noun: &str) -> Panel {
    let what = format!("all {noun}s");
    let points = rates::points(
        grid,
        &rates::sum(groups, |outcomes| outcomes.events),
        |count| *count,
    );
    let is_log = false;
    Panel {
        weight: 0.3,
        ..rates::panel(
            Curve::compared(&what, Form::Line, GREY, points),
            &what,
            is_log,
        )
    }
}

fn subtitle(groups: &[Binned<Outcomes>], grid: &TimeGrid, wording: &Wording) -> String {
    let all = Outcomes::of_all(groups.iter().flat_map(|group| &group.bins.current));
    let mut share = percent(all.share());
    if grid.windows.baseline.is_some() {
        let before = Outcomes::of_all(
            groups
                .iter()
                .flat_map(|group| &group.bins.baseline)
                .flatten(),
        );
        share += &format!(", against {} in the baseline", percent(before.share()));
    }
    let events = count_of(all.events, wording.noun);
    format!(
        "{} of {events} {} ({share}), in slots of {}",
        all.failed,
        wording.rule,
        grid.width()
    )
}
