//! Changes of the measures that are counted: kinds that are new, missing, or more or less frequent, and
//! steps that more or fewer of an operation's spans have.

use hashbrown::HashSet;

use super::{
    Change, Departure, ENOUGH_RUNS, LEAST_CHANGE, LEAST_SURPRISE, MAX_EVENTS_OF_KIND_IN_JOB, Unit,
};
use crate::diagnose::surprise;
use crate::frame::usual::{Count, Counts, Reference, Sides, Spread, Window};
use crate::frame::{Form, Frame, Measure};
use crate::trace::Level;
use crate::trace::time::SECOND;

const MINUTE: f64 = 60.0 * SECOND as f64;
/// Added to both counts of a ratio, so that it is finite where one is zero.
const HALF_EVENT: f64 = 0.5;
/// The threshold for a step. Few steps vary at all, so chance has fewer tries, and the threshold can
/// be lower than [`LEAST_SURPRISE`].
const LEAST_SURPRISE_OF_STEP: f64 = 7.5;
/// The threshold for a step that is a warning or an error. Such steps are rarer still, so it is lower again.
const LEAST_SURPRISE_OF_ERROR: f64 = 6.0;

pub(super) fn changes(frame: &Frame, reference: &Reference, counts: &Counts) -> Vec<Change> {
    let runs = reference.run_counts().map(|count| *count as f64);
    let judge = Judge {
        frame,
        counts,
        runs,
        novelty: Novelty::of(counts, runs),
    };
    let mut changes = Vec::new();
    for (measure, sides) in &counts.measures {
        let change = match *measure {
            Measure::Step { operation, kind } => judge.change_of_step(operation, kind, sides),
            Measure::Rate { kind } => Some(judge.change_of_rate(kind, sides)),
            _ => None,
        };
        if let Some(change) = change
            && judge.is_worth_reporting(&change, sides)
        {
            changes.push(change);
        }
    }
    changes
}

/// Whether it is usual, within the reference, for a request or a run to have a kind that no other has.
struct Novelty {
    /// Whether some kind is in just one of the reference's requests.
    is_usual_in_requests: bool,
    /// Whether enough of the reference's runs have a kind of their own that the trace may well have a
    /// new kind by chance.
    is_usual_in_runs: bool,
}

impl Novelty {
    /// A new kind is reported if the chance of finding one in the trace is below this.
    const CHANCE: f64 = 0.05;

    fn of(counts: &Counts, runs: Sides<f64>) -> Self {
        let usual = || counts.measures.iter().map(|(_, sides)| &sides.usual);
        let runs_with_own_kind: HashSet<u32> = usual()
            .filter(|count| count.runs == 1)
            .map(|count| count.last_run)
            .collect();
        let chance = runs_with_own_kind.len() as f64 / runs.usual * runs.found;
        Self {
            is_usual_in_requests: usual().any(|count| count.requests == 1),
            is_usual_in_runs: runs.usual > 1.0 && chance > Self::CHANCE,
        }
    }
}

struct Judge<'c> {
    frame: &'c Frame,
    counts: &'c Counts,
    runs: Sides<f64>,
    novelty: Novelty,
}

impl Judge<'_> {
    fn is_worth_reporting(&self, change: &Change, sides: &Sides<Count>) -> bool {
        // More or fewer readings of a metric only show that its collector's interval has changed.
        if self.frame.form(change.evidence) == Form::Metric
            && change.departure == Departure::Shifted
        {
            return false;
        }
        let is_large = change
            .ratio()
            .is_none_or(|ratio| ratio.abs() > LEAST_CHANGE);
        let least_surprise =
            self.least_surprise(change) + super::surprise_of_many_kinds(self.frame);
        if is_large && change.surprise >= least_surprise {
            return true;
        }
        // Requests are a sample of many, so a kind may come or go by chance. A job does the same
        // things in each run.
        let is_in_requests = sides.usual.requests + sides.found.requests > 0;
        let is_sampled = is_in_requests && self.novelty.is_usual_in_requests;
        if is_sampled {
            return false;
        }
        let is_same_job = change.unit != Unit::EventsPerMinute;
        match change.departure {
            Departure::New => {
                self.is_warning_or_worse(change) || (is_same_job && !self.novelty.is_usual_in_runs)
            }
            Departure::Missing => {
                let is_in_every_usual_run = f64::from(sides.usual.runs) == self.runs.usual;
                is_same_job && is_in_every_usual_run
            }
            Departure::Shifted => false,
        }
    }

    fn least_surprise(&self, change: &Change) -> f64 {
        let has_risen = change.values.found > change.values.usual;
        match change.measure {
            Measure::Step { .. } if has_risen && self.is_warning_or_worse(change) => {
                LEAST_SURPRISE_OF_ERROR
            }
            Measure::Step { .. } => LEAST_SURPRISE_OF_STEP,
            _ => LEAST_SURPRISE,
        }
    }

    fn is_warning_or_worse(&self, change: &Change) -> bool {
        self.frame.level(change.evidence) >= Some(Level::Warning)
    }

    fn change_of_step(&self, operation: u32, kind: u32, sides: &Sides<Count>) -> Option<Change> {
        let spans = self.counts.events_of_kind[operation as usize].map(|count| f64::from(*count));
        // If the operation itself is new or missing, changes of its steps add no information.
        if spans.usual == 0.0 || spans.found == 0.0 {
            return None;
        }
        let cases = Sides {
            usual: f64::from(sides.usual.spans).min(spans.usual),
            found: f64::from(sides.found.spans).min(spans.found),
        };

        let odds = |cases: f64, spans: f64| (cases + HALF_EVENT) / (spans - cases + HALF_EVENT);
        let shares = Sides {
            usual: cases.usual / spans.usual,
            found: cases.found / spans.found,
        };
        // The spans of one request are not independent, so each request counts as one trial.
        let requests = self.counts.requests_of_kind[operation as usize];
        let trials = if requests.usual > 0 && requests.found > 0 {
            requests.map(|count| f64::from(*count))
        } else {
            spans
        };
        let trials_with_step = Sides {
            usual: shares.usual * trials.usual,
            found: shares.found * trials.found,
        };
        let found_odds = odds(cases.found, spans.found);
        let usual_odds = odds(shares.usual * spans.found, spans.found);
        let effect = (found_odds / usual_odds).ln().abs();
        let by_chance = surprise::of_share(trials_with_step, trials);
        Some(Change {
            measure: Measure::Step { operation, kind },
            departure: departure(sides),
            values: shares.map(|share| 100.0 * share),
            unit: Unit::Percent,
            surprise: by_chance.min(surprise::of_ratio_by_drift(effect)),
            effect,
            tail: None,
            place_in_subject: 1,
            evidence: evidence(sides),
        })
    }

    fn change_of_rate(&self, kind: u32, sides: &Sides<Count>) -> Change {
        let windows = self.counts.windows[self.frame.form(evidence(sides))];
        let is_by_time = self.differ_in_length(windows);
        let exposure = if is_by_time {
            windows.map(|window| window.nanos / MINUTE)
        } else {
            self.runs
        };
        let events = sides.map(|count| f64::from(count.events));
        let values = Sides {
            usual: events.usual / exposure.usual,
            found: events.found / exposure.found,
        };
        let expected = values.usual * exposure.found;
        let effect = ((events.found + HALF_EVENT) / (expected + HALF_EVENT))
            .ln()
            .abs();

        let per_request = events_per_request(sides);
        let by_chance = surprise::of_count(events.map(|count| count / per_request), exposure);
        // A job's counts are the same in each run, so any change is news. The counts of traffic vary,
        // and must also be surprising as mere counts of events.
        let usual_runs = Spread::of_sums(self.runs.usual, events.usual, sides.usual.squares);
        let is_traffic = is_by_time
            || (usual_runs.variance > 0.0 && usual_runs.mean > MAX_EVENTS_OF_KIND_IN_JOB as f64);
        let surprise = match self.surprise_among_runs(sides, is_by_time) {
            Some(among_runs) if is_traffic => among_runs.min(by_chance),
            Some(among_runs) => among_runs,
            None => by_chance,
        };
        Change {
            measure: Measure::Rate { kind },
            departure: departure(sides),
            values,
            unit: if is_by_time {
                Unit::EventsPerMinute
            } else {
                Unit::Events
            },
            surprise: surprise.min(surprise::of_ratio_by_drift(effect)),
            effect,
            tail: None,
            place_in_subject: 1,
            evidence: evidence(sides),
        }
    }

    /// Whether the runs of the two sides are windows of different lengths, so that rates must be
    /// compared and not counts. A job that does the same work in more time is no such case, and is
    /// known by its counts agreeing better than its rates.
    fn differ_in_length(&self, windows: Sides<Window>) -> bool {
        if windows.usual.nanos == 0.0 || windows.found.nanos == 0.0 {
            return false;
        }
        let log_ratio_per_run = |usual: f64, found: f64| {
            let usual_per_run = usual / self.runs.usual;
            let found_per_run = found / self.runs.found;
            (found_per_run / usual_per_run).ln()
        };
        let length_change = log_ratio_per_run(windows.usual.nanos, windows.found.nanos);
        let count_change = log_ratio_per_run(windows.usual.events, windows.found.events);
        // A rate is a count divided by a length, so their logarithms subtract.
        let rate_change = count_change - length_change;
        let is_longer = length_change > 0.0;
        let may_be_job = is_longer || self.runs.usual >= ENOUGH_RUNS as f64;
        let is_job = may_be_job && count_change.abs() < rate_change.abs();
        length_change.abs() > LEAST_CHANGE && !is_job
    }

    /// The surprise of a kind's count or rate, judged by how the reference's runs differ among themselves.
    fn surprise_among_runs(&self, sides: &Sides<Count>, is_by_time: bool) -> Option<f64> {
        if self.runs.usual < ENOUGH_RUNS as f64 || sides.usual.runs == 0 {
            return None;
        }
        let spread = |count: &Count, runs: f64| {
            if is_by_time {
                Spread::of_sums(runs, count.rates, count.squared_rates)
            } else {
                Spread::of_sums(runs, f64::from(count.events), count.squares)
            }
        };
        let runs = Sides {
            usual: spread(&sides.usual, self.runs.usual),
            found: spread(&sides.found, self.runs.found),
        };
        // The variance is a divisor, so it must not be zero.
        let variance = surprise::variance_among_runs(runs).max(f64::MIN_POSITIVE);
        Some(surprise::of_difference(
            runs.found.mean - runs.usual.mean,
            variance,
        ))
    }
}

/// How many events of a kind each request has. The events of one request are not independent.
fn events_per_request(sides: &Sides<Count>) -> f64 {
    let requests = sides.usual.requests + sides.found.requests;
    if requests == 0 {
        return 1.0;
    }
    let events = sides.usual.events + sides.found.events;
    (f64::from(events) / f64::from(requests)).max(1.0)
}

fn departure(sides: &Sides<Count>) -> Departure {
    match (sides.usual.events, sides.found.events) {
        (0, _) => Departure::New,
        (_, 0) => Departure::Missing,
        _ => Departure::Shifted,
    }
}

fn evidence(sides: &Sides<Count>) -> crate::frame::Row {
    if sides.found.events > 0 {
        sides.found.first_row
    } else {
        sides.usual.first_row
    }
}
