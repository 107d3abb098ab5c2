//! Changes of the measures that have values: times, numbers and repeats.

use super::{Change, Departure, ENOUGH_RUNS, LEAST_CHANGE, LEAST_SURPRISE, Unit, surprise};
use crate::frame::Measure;
use crate::frame::usual::{Distribution, Distributions, Sides};

/// Before anything is known of a measure, its values are taken to differ by about this, as a logarithm.
const PRIOR_DEVIATION: f64 = 0.35;
/// How many values that guess is worth.
const PRIOR_WEIGHT: f64 = 3.0;

pub(super) fn change(distributions: &Distributions) -> Option<Change> {
    let sides = &distributions.sides;
    let surprise = surprise(sides);
    let has_risen = sides.found.occasions.mean > sides.usual.occasions.mean;
    let values = telling_values(distributions, has_risen);
    let difference = if has_risen {
        values.found - values.usual
    } else {
        values.usual - values.found
    };
    let least_difference = distributions.floor.max(LEAST_CHANGE * values.usual.abs());
    if surprise < LEAST_SURPRISE || difference < least_difference {
        return None;
    }
    let unit = match distributions.measure {
        Measure::Number { .. } => Unit::Own,
        Measure::Repeats { .. } => Unit::Events,
        _ => Unit::Milliseconds,
    };
    Some(Change {
        measure: distributions.measure,
        departure: Departure::Shifted,
        values,
        unit,
        surprise,
        effect: effect(distributions, values),
        evidence: if has_risen {
            sides.found.highest_row
        } else {
            sides.found.lowest_row
        },
    })
}

/// The median shows a change everywhere, and the tail one for a few agents or for a part of the time.
fn telling_values(distributions: &Distributions, has_risen: bool) -> Sides<f64> {
    let medians = distributions.sides.map(|side| side.median);
    let tails = distributions.sides.map(|side| side.tail);
    let is_in_tail = effect(distributions, tails) > 2.0 * effect(distributions, medians);
    if has_risen && is_in_tail {
        tails
    } else {
        medians
    }
}

fn effect(distributions: &Distributions, values: Sides<f64>) -> f64 {
    (distributions.scaled(values.found) - distributions.scaled(values.usual)).abs()
}

fn surprise(sides: &Sides<Distribution>) -> f64 {
    let Sides { usual, found } = sides;
    let prior = PRIOR_WEIGHT * PRIOR_DEVIATION.powi(2);
    let variance = (usual.occasions.variance * usual.occasions.count + prior)
        / (usual.occasions.count + PRIOR_WEIGHT);
    if usual.runs.count < ENOUGH_RUNS as f64 {
        let of_means = variance * (1.0 / usual.occasions.count + 1.0 / found.occasions.count);
        return surprise::of_ratio(shift_without_outliers(usual, found), of_means);
    }
    // The mean of a short run varies more than those of the reference's runs do.
    let occasions_if_usual = found.runs.count * usual.occasions.count / usual.runs.count;
    let of_short_runs =
        variance * (1.0 / found.occasions.count - 1.0 / occasions_if_usual).max(0.0);
    let among_runs = surprise::variance_among_runs(sides.map(|side| side.runs));
    surprise::of_ratio(
        found.runs.mean - usual.runs.mean,
        among_runs + of_short_runs,
    )
}

/// How far apart two means are once the higher side has lost its greatest value, and the lower its least.
fn shift_without_outliers(usual: &Distribution, found: &Distribution) -> f64 {
    let has_risen = found.occasions.mean > usual.occasions.mean;
    let (lower, higher) = if has_risen {
        (usual, found)
    } else {
        (found, usual)
    };
    (mean_without(higher, higher.greatest) - mean_without(lower, lower.least)).max(0.0)
}

fn mean_without(side: &Distribution, outlier: f64) -> f64 {
    let count = side.occasions.count;
    if count < 2.0 {
        return side.occasions.mean;
    }
    (side.occasions.mean * count - outlier) / (count - 1.0)
}
