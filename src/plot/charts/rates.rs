//! Counts in slots as rates, which do not depend on how wide a slot is or how much of it was recorded.

use std::collections::BTreeMap;

use crate::plot::layout::curve::{Curve, Form};
use crate::plot::layout::figure::Panel;
use crate::plot::layout::scale::{Headroom, Scale};
use crate::plot::layout::time_grid::{Binned, TimeGrid};
use crate::plot::picture::Point;
use crate::plot::settings::{Compared, Side};
use crate::series::{Bin, Clock, Unit};
use crate::trace::time::{DAY, HOUR, MINUTE, SECOND};

const UNITS: [(i64, &str); 4] = [
    (SECOND, "second"),
    (MINUTE, "minute"),
    (HOUR, "hour"),
    (DAY, "day"),
];

/// A count in a slot, per second of the time that was recorded there.
pub fn per_second(grid: &TimeGrid, side: Side, slot: i64, count: u64) -> f64 {
    count as f64 * SECOND as f64 / grid.slots.recorded(slot, grid.window(side)) as f64
}

/// The rate per second in each slot. One with no events has the rate zero, unless its run is over.
pub fn points<T>(
    grid: &TimeGrid,
    bins: &Compared<Vec<Bin<T>>>,
    count: impl Fn(&T) -> u64,
) -> Compared<Vec<Point>> {
    bins.map_sides(|side, bins| {
        let has_whole_slot = grid.inner_slots(side).is_some();
        let last_of_run = bins.last().map(|bin| bin.slot);
        let mut points = Vec::new();
        for slot in grid.slots_of(side) {
            // A run's last slot is cut short by its end, at a time that the grid does not know.
            let is_over = grid.clock == Clock::Run && has_whole_slot && Some(slot) >= last_of_run;
            if (is_over && !points.is_empty()) || grid.is_sliver(side, slot) {
                continue;
            }
            let found = bins.binary_search_by_key(&slot, |bin| bin.slot);
            let count = found.map_or(0, |place| count(&bins[place].total));
            let rate = per_second(grid, side, slot, count);
            points.extend(grid.middle(side, slot).map(|x| Point::new(x, rate)));
        }
        points
    })
}

/// Some count of all groups together.
pub fn sum<T>(groups: &[Binned<T>], count: impl Fn(&T) -> u64) -> Compared<Vec<Bin<u64>>> {
    let of_side = |side: Side| {
        let mut sums: BTreeMap<i64, u64> = BTreeMap::new();
        for (_, bins) in groups
            .iter()
            .flat_map(|group| group.bins.sides())
            .filter(|(own, _)| *own == side)
        {
            for bin in bins {
                *sums.entry(bin.slot).or_default() += count(&bin.total);
            }
        }
        sums.into_iter()
            .map(|(slot, total)| Bin { slot, total })
            .collect()
    };
    let has_baseline = groups.iter().any(|group| group.bins.baseline.is_some());
    Compared {
        current: of_side(Side::Current),
        baseline: has_baseline.then(|| of_side(Side::Baseline)),
    }
}

/// A panel of rates per second, which it gives per minute, hour or day if they are too small to read.
pub fn panel(mut curves: Vec<Curve>, what: &str, is_log: bool) -> Panel {
    let rates = curves
        .iter()
        .flat_map(|curve| &curve.points)
        .map(|point| point.y);
    let highest = rates.fold(0.0, f64::max);
    let factor_of = |nanos: i64| (nanos / SECOND) as f64;
    let is_readable =
        |(nanos, _): &(i64, &str)| highest == 0.0 || highest * factor_of(*nanos) >= 1.0;
    let (nanos, name) = UNITS
        .into_iter()
        .find(is_readable)
        .unwrap_or(UNITS[UNITS.len() - 1]);
    for curve in &mut curves {
        if matches!(curve.form, Form::Bars(_)) {
            curve.points.retain(|point| point.y > 0.0);
        }
        for point in &mut curve.points {
            point.y *= factor_of(nanos);
        }
    }
    let scale = Scale::new(Unit::Plain, is_log, Headroom::ALL);
    Panel::new(scale.axis(&curves, format!("{what} per {name}")), curves)
}
