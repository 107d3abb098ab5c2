//! Response time and throughput at each load, and the largest load that stays within a limit.

mod capacity;
mod population;

use std::collections::BTreeMap;

use hashbrown::HashMap;
use rayon::iter::{IntoParallelIterator, ParallelIterator};

pub use capacity::{Capacity, Limit};
pub use population::Population;

use super::amount::AmountReader;
use super::durations::Unsorted;
use super::{Durations, Group, Grouping, Latency, Readings, Series, Timing};
use crate::Result;
use crate::ingest::{Request, Trace};
use crate::trace::time::SECOND;
use crate::trace::{Field, Level, Tag};

/// The spans that started under one load.
pub struct LoadLevel {
    /// How many agents, users or threads were active.
    pub load: u64,
    /// How long they took.
    pub spans: Durations,
    /// How many of them are errors.
    pub failed: u64,
    /// How many spans started each second, if it is known how long the load lasted.
    pub per_second: Option<f64>,
}

/// One group's spans at each load, the lowest first.
pub struct LoadCurve {
    /// The group.
    pub group: Group,
    /// The loads at which it has spans.
    pub levels: Vec<LoadLevel>,
}

/// The curves of all groups.
pub struct Load {
    /// The names of the tags that make the groups.
    pub tags: Vec<String>,
    /// The curves.
    pub curves: Vec<LoadCurve>,
}

#[derive(Clone, Copy)]
struct LoadedSpan {
    latency: Latency,
    /// The load under which it ran, if it says that itself.
    load: Option<u32>,
    has_failed: bool,
}

/// The spans of one load, while they are gathered.
#[derive(Default)]
struct SpansAtLoad {
    spans: Unsorted,
    failed: u64,
}

impl Load {
    /// Puts each span at the load that there was when it started.
    pub fn of(spans: &Readings<Latency>, population: &Population) -> Self {
        Self::of_readings(spans, population, |latency| LoadedSpan {
            latency,
            load: None,
            has_failed: false,
        })
    }

    /// Reads the spans of a trace and the number that is its load. That may be a field of each span, as
    /// a load test's count of threads is, or be logged apart from them. `None` if no event has it.
    pub fn of_trace(
        trace: &Trace,
        timing: &Timing,
        load: &Field,
        grouping: &Grouping,
    ) -> Result<Option<Self>> {
        let reader = AmountReader::new(load);
        let request = Request::tags(reader.tags()).with(timing.tags());
        let request = request.with([Tag::LEVEL]).with(grouping.tags()).in_runs();
        let start = <(super::Collector<LoadedSpan>, population::Changes)>::default;
        let parts = trace.scan(&request, start, |(spans, changes), event| {
            let load = reader.value(event).map(population::load_of);
            if let Some(load) = load {
                changes.add(event, load.into());
            }
            if let Some(millis) = timing.millis(event) {
                let span = LoadedSpan {
                    latency: Some(millis),
                    load,
                    has_failed: event.level() >= Some(Level::Error),
                };
                let start = event
                    .time
                    .map(|time| time.saturating_sub(timing.nanos_since_start(millis)));
                spans.add_event_at(grouping, event, start, span);
            }
            Ok(())
        })?;
        let (spans, changes): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let population = Population::of_changes(changes);
        if population.is_empty() {
            return Ok(None);
        }
        let spans = Readings::of_collectors(grouping.names(), spans);
        Ok(Some(Self::of_readings(&spans, &population, |span| span)))
    }

    fn of_readings<V: Copy + Send>(
        spans: &Readings<V>,
        population: &Population,
        span_of: impl Fn(V) -> LoadedSpan,
    ) -> Self {
        let durations = population.durations(spans);
        let mut curves = Vec::new();
        for series in &spans.series {
            let by_load = gather(series, population, &span_of);
            let level =
                |(load, gathered)| LoadLevel::new(load, gathered, durations.get(&load).copied());
            curves.push(LoadCurve {
                group: series.group.clone(),
                levels: by_load.into_par_iter().map(level).collect(),
            });
        }
        curves.retain(|curve| !curve.levels.is_empty());
        Self {
            tags: spans.tags.clone(),
            curves,
        }
    }
}

fn gather<V: Copy>(
    series: &Series<V>,
    population: &Population,
    span_of: impl Fn(V) -> LoadedSpan,
) -> BTreeMap<u64, SpansAtLoad> {
    let mut by_load: HashMap<u64, SpansAtLoad> = HashMap::new();
    for (run, spans) in series.by_run() {
        let load_at = population.of_run(run);
        for (start, span) in spans {
            let span = span_of(span);
            let Some(load) = span.load.map(u64::from).or_else(|| load_at(start)) else {
                continue;
            };
            let gathered = by_load.entry(load).or_default();
            gathered.spans.add(span.latency);
            gathered.failed += u64::from(span.has_failed);
        }
    }
    by_load.into_iter().collect()
}

impl LoadLevel {
    /// The share of its spans that are errors.
    pub fn failed_share(&self) -> f64 {
        self.failed as f64 / self.spans.count() as f64
    }

    fn new(load: u64, gathered: SpansAtLoad, lasted: Option<i64>) -> Self {
        let spans = gathered.spans.sorted();
        let seconds = lasted.filter(|nanos| *nanos > 0);
        let seconds = seconds.map(|nanos| nanos as f64 / SECOND as f64);
        Self {
            load,
            failed: gathered.failed,
            per_second: seconds.map(|seconds| spans.count() as f64 / seconds),
            spans,
        }
    }
}
