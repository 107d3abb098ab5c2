//! Changes of the measures that have values: times, numbers and repeats.

use hashbrown::HashMap;

use super::{
    Change, Departure, ENOUGH_RUNS, LEAST_CHANGE, LEAST_SURPRISE, MAX_EVENTS_OF_KIND_IN_JOB, Tail,
    Unit,
};
use crate::Result;
use crate::diagnose::surprise;
use crate::frame::usual::{
    self, Counts, Distribution, Distributions, Reference, Selection, Sides, Spread,
};
use crate::frame::{Form, Frame, Measure, Numbers, Row};
use crate::trace::time::MILLISECOND;

/// In an estimate of variance, the guess from a [`Noise`] weighs as much as this many observed values.
const PRIOR_WEIGHT: f64 = 3.0;
/// With this many requests a run is traffic, in which any request may be slow by chance. With fewer
/// requests it is a job.
const LEAST_REQUESTS_OF_TRAFFIC: u32 = 10;
/// A run with more events is traffic too, even if it names no requests.
const MOST_EVENTS_OF_JOB: usize = 10_000;
/// Between arrivals at random, the 95th percentile of the gaps is over four times their median.
const LEAST_SPREAD_OF_IDLING: f64 = 3.0;
/// The longest silence grows with the window by chance, so it must be three times the usual.
const LEAST_CHANGE_OF_SILENCE: f64 = 2.0;
/// An agent that is usually silent for a larger share of a run comes and goes, and is not missed.
const MOST_USUAL_SILENCE: f64 = 0.25;
/// The median is the steadier figure, so the tail is reported only if its effect is this many times larger.
const LEAST_TAIL_FACTOR: f64 = 2.0;

pub(super) fn changes(
    frame: &Frame,
    reference: &Reference,
    counts: &Counts,
    selection: &Selection,
) -> Result<Vec<Change>> {
    let judge = Judge {
        frame,
        counts,
        numbers: &selection.numbers,
        usual_runs: reference.run_counts().usual,
        high_readings: usual::high_readings(frame, reference, &selection.numbers)?,
    };
    let mut changes = Vec::new();
    usual::each_distribution(frame, reference, selection, |distributions| {
        if let Some(change) = judge.change(distributions) {
            changes.push(change);
        }
    })?;
    Ok(changes)
}

struct Judge<'c> {
    frame: &'c Frame,
    counts: &'c Counts,
    numbers: &'c Numbers,
    usual_runs: usize,
    /// For the label of each metric, a high reading in the reference.
    high_readings: HashMap<u32, f64>,
}

impl Judge<'_> {
    fn change(&self, distributions: &Distributions) -> Option<Change> {
        let sides = &distributions.sides;
        let has_risen = sides.found.occasions.mean > sides.usual.occasions.mean;
        if let Measure::Silence { form, .. } = distributions.measure
            && !(has_risen && self.is_rarely_silent(form, &sides.usual))
        {
            return None;
        }
        let evidence = if has_risen {
            sides.found.highest_row
        } else {
            sides.found.lowest_row
        };
        if self.is_idle_time(distributions, evidence) {
            return None;
        }
        let noise = self.noise(distributions.measure, evidence);
        let surprise = surprise(sides, noise);
        let tail = tail_to_report(distributions, has_risen);
        let values = values_at(distributions, tail);
        let difference = if has_risen {
            values.found - values.usual
        } else {
            values.usual - values.found
        };
        let least_change = match distributions.measure {
            Measure::Silence { .. } => LEAST_CHANGE_OF_SILENCE,
            _ => LEAST_CHANGE,
        };
        let least_difference = distributions.floor.max(least_change * values.usual.abs());
        let least_surprise = noise.least_surprise() + super::surprise_of_many_kinds(self.frame);
        if surprise < least_surprise || difference < least_difference {
            return None;
        }
        Some(Change {
            measure: distributions.measure,
            departure: Departure::Shifted,
            values,
            unit: self.unit(distributions.measure, evidence),
            tail,
            surprise,
            effect: effect(&self.on_scale_of_peers(distributions), values),
            place_in_subject: 1,
            evidence,
        })
    }

    fn unit(&self, measure: Measure, evidence: Row) -> Unit {
        match measure {
            Measure::Number { label, .. } => {
                let numbers = self.numbers.of_row(evidence);
                let is_duration = numbers
                    .iter()
                    .any(|number| number.label == label && number.is_duration);
                if is_duration {
                    Unit::Milliseconds
                } else {
                    Unit::Own
                }
            }
            Measure::Repeats { .. } | Measure::Restarts { .. } => Unit::Events,
            _ => Unit::Milliseconds,
        }
    }

    /// Whether a delay is a service's wait for its next job, which no id links to the last one. Such a
    /// wait varies widely, and follows the traffic, not the service's speed.
    fn is_idle_time(&self, distributions: &Distributions, evidence: Row) -> bool {
        let usual = &distributions.sides.usual;
        let varies_widely =
            usual.high_tail > LEAST_SPREAD_OF_IDLING * usual.median + distributions.floor;
        matches!(distributions.measure, Measure::Delay { .. })
            && self.frame.request(evidence).is_none()
            && self.is_traffic(evidence)
            && varies_widely
    }

    fn noise(&self, measure: Measure, evidence: Row) -> Noise {
        match measure {
            Measure::Silence { .. } => Noise::OF_SILENCE,
            Measure::Restarts { .. } => Noise::OF_RESTARTS,
            Measure::Repeats { .. } => Noise::OF_REPEATS,
            _ if self.is_traffic(evidence) => Noise::OF_TRAFFIC,
            _ => Noise::OF_JOB,
        }
    }

    /// Whether an event is one of many that a service handles, and not a step of a job.
    fn is_traffic(&self, row: Row) -> bool {
        let frame = self.frame;
        let is_one_of_many_requests =
            frame.request(row).is_some() && frame.request_count() >= LEAST_REQUESTS_OF_TRAFFIC;
        let events_per_run = frame.row_count() as usize / frame.runs().len();
        let of_kind = self.counts.events_of_kind[frame.kind(row) as usize];
        let of_kind_per_run = (of_kind.usual + of_kind.found) as usize / frame.runs().len();
        is_one_of_many_requests
            || of_kind_per_run > MAX_EVENTS_OF_KIND_IN_JOB
            || events_per_run > MOST_EVENTS_OF_JOB
            || frame.form(row) == Form::Metric
    }

    fn is_rarely_silent(&self, form: Form, silences: &Distribution) -> bool {
        let nanos_of_run = self.counts.windows[form].usual.nanos / self.usual_runs as f64;
        silences.median * (MILLISECOND as f64) < MOST_USUAL_SILENCE * nanos_of_run
    }

    /// Raises a metric's floor to a high reading of its peers, the metrics with the same label. A large
    /// ratio between two readings that are both small for such a metric then has little effect.
    fn on_scale_of_peers(&self, distributions: &Distributions) -> Distributions {
        let mut rescaled = *distributions;
        if let Measure::Number { label, .. } = distributions.measure
            && let Some(high_reading) = self.high_readings.get(&label)
        {
            rescaled.floor = rescaled.floor.max(*high_reading);
        }
        rescaled
    }
}

/// How a measure's values are taken to vary, before any is seen.
#[derive(Clone, Copy)]
struct Noise {
    /// By about how much the values differ, as a logarithm.
    deviation: f64,
    /// Whether a value is now and then far from the others.
    has_heavy_tail: bool,
}

/// The least surprise of a change in a measure with a heavy tail. Slow requests come in bursts, as after a
/// start, so a few of them can fall on one side more often than independent values would.
const LEAST_SURPRISE_WITH_HEAVY_TAIL: f64 = 14.0;

impl Noise {
    /// The longest of many gaps varies less than one gap does.
    const OF_SILENCE: Self = Self {
        deviation: 0.25,
        has_heavy_tail: false,
    };
    const OF_JOB: Self = Self {
        deviation: 0.35,
        has_heavy_tail: false,
    };
    const OF_TRAFFIC: Self = Self {
        deviation: 0.35,
        has_heavy_tail: true,
    };
    /// The deviation is small, so that a single restart is reported where there is usually none.
    const OF_RESTARTS: Self = Self {
        deviation: 0.1,
        has_heavy_tail: false,
    };
    /// Most steps are taken a fixed number of times.
    const OF_REPEATS: Self = Self {
        deviation: 0.2,
        has_heavy_tail: true,
    };

    fn least_surprise(self) -> f64 {
        if self.has_heavy_tail {
            LEAST_SURPRISE_WITH_HEAVY_TAIL
        } else {
            LEAST_SURPRISE
        }
    }
}

/// The tail to report, if it shows the change much better than the median does. The median
/// shows a change that is everywhere. The tail shows a change in a few agents, or in a part of the time.
fn tail_to_report(distributions: &Distributions, has_risen: bool) -> Option<Tail> {
    let tail = if has_risen { Tail::High } else { Tail::Low };
    let in_median = effect(distributions, values_at(distributions, None));
    let in_tail = effect(distributions, values_at(distributions, Some(tail)));
    if in_tail > LEAST_TAIL_FACTOR * in_median {
        Some(tail)
    } else {
        None
    }
}

/// Both sides' values in a tail, or their medians if no tail is given.
fn values_at(distributions: &Distributions, tail: Option<Tail>) -> Sides<f64> {
    distributions.sides.map(|side| match tail {
        Some(Tail::Low) => side.low_tail,
        Some(Tail::High) => side.high_tail,
        None => side.median,
    })
}

fn effect(distributions: &Distributions, values: Sides<f64>) -> f64 {
    (distributions.scaled(values.found) - distributions.scaled(values.usual)).abs()
}

fn surprise(sides: &Sides<Distribution>, noise: Noise) -> f64 {
    let Sides { usual, found } = sides;
    let of_reference = Variance::guessed(noise).with(usual.occasions);
    if usual.runs.count >= ENOUGH_RUNS as f64 {
        return surprise_among_runs(sides, of_reference.value());
    }
    let shift = shift_without_outliers(usual, found);
    // The variance of a difference of two means is this factor times the variance of one value.
    let variance_factor = 1.0 / usual.occasions.count + 1.0 / found.occasions.count;
    if !noise.has_heavy_tail {
        return surprise::of_ratio(shift, of_reference.value() * variance_factor);
    }
    let judged_by = |variance: Variance| {
        let degrees_of_freedom = variance.weight - 1.0;
        let variance_of_shift = variance.value() * variance_factor;
        surprise::of_ratio_with_heavy_tail(shift, variance_of_shift, degrees_of_freedom)
    };
    // One usual value may itself be the outlier.
    if usual.occasions.count < 2.0 {
        return judged_by(of_reference);
    }
    // Where the reference is small, the trace's own values show how little the measure varies. Where
    // a fault comes and goes, the trace's values vary more than usual, so the reference alone is the
    // better guide.
    let of_both = of_reference.with(found.occasions);
    judged_by(of_reference).max(judged_by(of_both))
}

fn surprise_among_runs(sides: &Sides<Distribution>, variance: f64) -> f64 {
    let Sides { usual, found } = sides;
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

/// A variance, as the weighted mean of a guess and of what was seen.
#[derive(Clone, Copy)]
struct Variance {
    weighted_sum: f64,
    /// How many values it rests on.
    weight: f64,
}

impl Variance {
    fn guessed(noise: Noise) -> Self {
        Self {
            weighted_sum: PRIOR_WEIGHT * noise.deviation.powi(2),
            weight: PRIOR_WEIGHT,
        }
    }

    fn with(self, seen: Spread) -> Self {
        Self {
            weighted_sum: self.weighted_sum + seen.count * seen.variance,
            weight: self.weight + seen.count,
        }
    }

    fn value(self) -> f64 {
        self.weighted_sum / self.weight
    }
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
