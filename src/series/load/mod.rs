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
use crate::trace::Field;
use crate::trace::time::SECOND;

/// The spans that started under one load.
pub struct LoadLevel {
    /// How many agents, users or threads were active.
    pub load: u64,
    /// How long they took.
    pub spans: Durations,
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

/// A span that may say itself under which load it ran.
#[derive(Clone, Copy)]
struct LoadedSpan {
    millis: f64,
    load: Option<u32>,
}

impl Load {
    /// Puts each span at the load that there was when it started.
    pub fn of(spans: &Readings<Latency>, population: &Population) -> Self {
        Self::of_readings(spans, population, |latency| (latency, None))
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
        let request = request.with(grouping.tags()).in_runs();
        let start = <(super::Collector<LoadedSpan>, population::Changes)>::default;
        let parts = trace.scan(&request, start, |(spans, changes), event| {
            let load = reader.value(event).map(|value| value.round() as u32);
            if let Some(load) = load {
                changes.add(event, load.into());
            }
            if let Some(millis) = timing.millis(event) {
                spans.add_event(grouping, event, LoadedSpan { millis, load });
            }
            Ok(())
        })?;
        let (spans, changes): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let population = Population::of_changes(changes);
        if population.is_empty() {
            return Ok(None);
        }
        let spans = Readings::of_collectors(grouping.names(), spans);
        Ok(Some(Self::of_readings(&spans, &population, |span| {
            (Some(span.millis), span.load.map(u64::from))
        })))
    }

    fn of_readings<V: Copy + Send>(
        spans: &Readings<V>,
        population: &Population,
        latency_and_load: impl Fn(V) -> (Latency, Option<u64>),
    ) -> Self {
        let durations = population.durations(spans);
        let mut curves = Vec::new();
        for series in &spans.series {
            let by_load = gather(series, population, &latency_and_load);
            let level = |(load, spans): (u64, Unsorted)| {
                LoadLevel::new(load, spans.sorted(), durations.get(&load).copied())
            };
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
    latency_and_load: impl Fn(V) -> (Latency, Option<u64>),
) -> BTreeMap<u64, Unsorted> {
    let mut by_load: HashMap<u64, Unsorted> = HashMap::new();
    for (run, spans) in series.by_run() {
        let load_at = population.of_run(run);
        for (start, span) in spans {
            let (latency, own_load) = latency_and_load(span);
            let Some(load) = own_load.or_else(|| load_at(start)) else {
                continue;
            };
            by_load.entry(load).or_default().add(latency);
        }
    }
    by_load.into_iter().collect()
}

impl LoadLevel {
    fn new(load: u64, spans: Durations, lasted: Option<i64>) -> Self {
        let seconds = lasted.filter(|nanos| *nanos > 0);
        let seconds = seconds.map(|nanos| nanos as f64 / SECOND as f64);
        Self {
            load,
            per_second: seconds.map(|seconds| spans.count() as f64 / seconds),
            spans,
        }
    }
}
