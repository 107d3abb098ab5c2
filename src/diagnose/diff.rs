//! How runs differ from their baselines. Two passing runs differ too, so a change counts only if it
//! is well beyond how much the baselines differ among themselves.

use super::history::{At, History, Run};
use crate::trace::time::{MILLISECOND, millis};
use crate::trace::{Level, Sighting, number};

/// The least change of a count or a latency that is reported, as a share of the baseline's.
const LEAST_CHANGE: f64 = 0.1;
/// The least change of a latency between two events: a busy machine's scheduler can cause as much.
const JITTER: f64 = 15.0;

/// In what way a kind of event differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// No baseline has it.
    New,
    /// Every baseline has it, and the trace does not.
    Missing,
    /// It is more or less frequent.
    Count,
    /// It comes sooner or later after what leads to it, or as a span takes more or less time.
    Latency,
}

impl Change {
    /// Its name in a result.
    pub fn name(self) -> &'static str {
        ["new", "missing", "count", "latency"][self as usize]
    }
}

/// One kind of event that differs.
#[derive(Clone, Debug)]
pub struct Difference {
    /// In what way.
    pub change: Change,
    /// The role of the agents that log it.
    pub role: String,
    /// An event of the kind: from the trace, or from a baseline if it is missing.
    pub example: Sighting,
    /// Its count in a run, or its latency in milliseconds, in the baselines and in the trace.
    pub values: [f64; 2],
}

impl Difference {
    /// The change as a share of the baseline's value, if that is not zero.
    pub fn ratio(&self) -> Option<f64> {
        Some(self.values[1] / self.values[0] - 1.0).filter(|ratio| ratio.is_finite())
    }
}

/// The events of one kind in one run: the latency of each in milliseconds, if it has one.
type Sample = Vec<(Option<f64>, At)>;

impl History {
    /// A span's duration; else the time since the last event that is linked to this one by what it is
    /// about, so that time spent idle between two jobs does not count.
    fn latency(&self, at: At) -> Option<f64> {
        let (node, values) = (self.node(at), self.links.values_of(at));
        if node.nanos > 0 || !node.is_timed {
            return (node.nanos > 0).then(|| millis(node.nanos));
        }
        let last_with = |value: u32| self.links.split(value, at).0.last().copied();
        let subjects = self
            .links
            .links_of(at)
            .skip(1)
            .filter(|value| self.links.value(*value).agent.is_some() || self.links.value(*value).share < 0.3);
        let before = subjects.filter_map(last_with).chain(last_with(values[0])).max()?;
        Some(millis(node.time - self.node(before).time))
    }

    /// By kind, the sample of each of some runs.
    fn samples(&self, runs: &[&Run]) -> Vec<Vec<(usize, Sample)>> {
        let mut samples: Vec<Vec<(usize, Sample)>> = vec![Vec::new(); self.kinds.len()];
        for (number, at) in
            runs.iter().enumerate().flat_map(|(number, run)| run.events.iter().map(move |at| (number, *at)))
        {
            let of_kind = &mut samples[self.node(at).kind as usize];
            if of_kind.last().is_none_or(|(run, _)| *run != number) {
                of_kind.push((number, Vec::new()));
            }
            of_kind.last_mut().into_iter().for_each(|(_, sample)| sample.push((self.latency(at), at)));
        }
        samples
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// How far beyond the values of some baselines another may lie by chance: fewer baselines, further.
fn tolerance(values: &[f64]) -> (f64, f64, f64) {
    let (low, high) =
        values.iter().fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(*value), high.max(*value)));
    (low, high, (high - low) * (0.5 + 8.0 / values.len() as f64))
}

fn count_change(baseline: &[f64], trace: &[f64]) -> Option<[f64; 2]> {
    let ((low, high, room), usual, found) = (tolerance(baseline), mean(baseline), mean(trace));
    // One or two baselines do not show how a count varies, so it is taken to vary as chance arrivals do.
    let room = if baseline.len() < 3 { room.max(2.0 * usual.sqrt()) } else { room };
    let by_run = found > high + room || found < low - room;
    let spread = |values: &[f64]| {
        values.iter().map(|value| (value - mean(values)).powi(2)).sum::<f64>()
            / (values.len() * (values.len() - 1)) as f64
    };
    let by_mean =
        baseline.len().min(trace.len()) >= 8 && (found - usual).abs() > 5.0 * (spread(baseline) + spread(trace)).sqrt();
    ((by_run || by_mean) && (found - usual).abs() > LEAST_CHANGE * usual).then_some([usual, found])
}

/// A quantile of each run's latencies.
fn quantiles(samples: &[(usize, Sample)], share: f64) -> Vec<f64> {
    let of_run = |sample: &Sample| {
        let mut latencies: Vec<f64> = sample.iter().filter_map(|(latency, _)| *latency).collect();
        latencies.sort_unstable_by(f64::total_cmp);
        number::quantile(&latencies, share)
    };
    samples.iter().filter_map(|(_, sample)| of_run(sample)).collect()
}

fn latency_change(baseline: &[(usize, Sample)], trace: &[(usize, Sample)], floor: f64) -> Option<[f64; 2]> {
    let events = baseline.iter().chain(trace).map(|(_, sample)| sample.len()).min()? as f64;
    let spread_within = mean(&quantiles(baseline, 0.9)) - mean(&quantiles(baseline, 0.1));
    // The median shows a step that is slower everywhere, and the tail one that is slower for one agent.
    [0.5, 0.95].into_iter().find_map(|share| {
        let (usual, mut found) = (quantiles(baseline, share), quantiles(trace, share));
        found.sort_unstable_by(f64::total_cmp);
        let (found, (low, high, room)) = (number::quantile(&found, 0.5)?, tolerance(&usual));
        let chance = if usual.len() < 5 { 4.0 * spread_within / events.sqrt() + high / events.sqrt() } else { 0.0 };
        let room = room.max(chance).max(floor).max(LEAST_CHANGE * high);
        (!usual.is_empty() && (found > high + room || found < low - room)).then(|| [mean(&usual), found])
    })
}

/// The kinds of event in which the runs of a history differ from its baselines.
pub fn differences(history: &History) -> Vec<Difference> {
    let (baselines, runs): (Vec<&Run>, Vec<&Run>) = history.runs.iter().partition(|run| run.is_baseline);
    let (usual, found) = (history.samples(&baselines), history.samples(&runs));
    let is_serious = |kind: usize| history.kinds[kind].level >= Some(Level::Warning);
    // If baselines often have a kind that no other has, one more such kind is no news.
    let loners: hashbrown::HashSet<usize> =
        usual.iter().filter(|samples| samples.len() == 1).map(|samples| samples[0].0).collect();
    let new_is_usual = baselines.len() > 1 && loners.len() * runs.len() * 20 > baselines.len();
    let mut differences = Vec::new();
    for (kind, (usual, found)) in usual.iter().zip(&found).enumerate() {
        let counts = |samples: &[(usize, Sample)], runs: usize| {
            samples
                .iter()
                .map(|(_, sample)| sample.len() as f64)
                .chain(std::iter::repeat(0.0))
                .take(runs)
                .collect::<Vec<_>>()
        };
        let (before, after) = (counts(usual, baselines.len()), counts(found, runs.len()));
        let events = || found.iter().chain(usual.iter().filter(|_| found.is_empty())).flat_map(|(_, sample)| sample);
        let mut report = |change, values, example: Option<&(Option<f64>, At)>| {
            let role = history.roles.name(history.kinds[kind].role).into();
            differences.extend(example.map(|(_, at)| Difference {
                change,
                role,
                example: history.sighting(*at),
                values,
            }));
        };
        if usual.is_empty() {
            let is_news = !new_is_usual || is_serious(kind) || found.len() > 2 || mean(&after) >= 5.0;
            report(Change::New, [0.0, mean(&after)], events().next().filter(|_| is_news));
        } else if found.is_empty() && usual.len() == baselines.len() {
            report(Change::Missing, [mean(&before), 0.0], events().next());
        } else if let Some(values) = count_change(&before, &after) {
            report(Change::Count, values, events().next());
        }
        let is_span = events().any(|(_, at)| history.node(*at).nanos > 0);
        if let Some(values) = latency_change(usual, found, if is_span { millis(MILLISECOND) } else { JITTER })
            .filter(|_| !found.is_empty())
        {
            report(Change::Latency, values, events().max_by(|a, b| a.0.unwrap_or(0.0).total_cmp(&b.0.unwrap_or(0.0))));
        }
    }
    differences.sort_by_key(|difference| (difference.change, difference.example.time));
    differences
}
