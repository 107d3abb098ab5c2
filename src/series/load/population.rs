//! How many agents, users or threads were active at each time.

use hashbrown::{HashMap, HashSet};
use rayon::slice::ParallelSliceMut;

use crate::Result;
use crate::ingest::{Request, Trace};
use crate::query::Selector;
use crate::series::Readings;
use crate::series::amount::AmountReader;
use crate::trace::{AnnotationWriter, Event, Field, Tag};

/// What load tests call the number of their threads or users: JMeter, k6 and Locust.
const NAMES_OF_LOAD: [&str; 3] = ["allThreads", "vus", "User Count"];

/// The load from some time on.
#[derive(Clone, Copy)]
struct Change {
    time: i64,
    /// Its event's place in the input, which orders changes of equal time.
    order: u64,
    load: u64,
}

/// The readings of a load that one thread has seen, by run.
#[derive(Default)]
pub(super) struct Changes(HashMap<String, Vec<Change>>);

impl Changes {
    pub fn add(&mut self, event: &Event, load: u64) {
        let Some(time) = event.time else {
            return;
        };
        let order = event.order;
        let change = Change { time, order, load };
        let of_run = self.0.entry_ref(event.run()).or_default();
        of_run.push(change);
    }
}

/// A number as a load, which is whole.
pub(super) fn load_of(value: f64) -> u32 {
    value.round() as u32
}

/// The load over time, in each run.
pub struct Population {
    by_run: HashMap<String, Vec<Change>>,
    /// The load before a run's first change, if that is known.
    initial: Option<u64>,
}

impl Population {
    /// Follows the set of live agents. `up` adds one, and `down` removes it. An agent is what they both
    /// capture, or else the event's agent.
    pub fn of_live_agents(trace: &Trace, up: &Selector, down: Option<&Selector>) -> Result<Self> {
        let mut names: Vec<&str> = up.names().map(|(_, name)| name).collect();
        names.retain(|name| down.is_none_or(|down| down.slot(name).is_some()));
        let selectors: Vec<Selector> = [up].into_iter().chain(down).cloned().collect();
        let request = Request::default()
            .with_unstored_tags([Tag::AGENT])
            .in_runs()
            .only_for(&selectors);
        let timeline = trace.annotated_timeline(&request, |event, annotation| {
            let is_departure = down.is_some_and(|down| down.matches(event));
            let selector = down.filter(|_| is_departure).unwrap_or(up);
            annotation.flag(is_departure);
            event.time.is_some() && write_agent(selector, &names, event, annotation)
        })?;

        let mut live_by_run: HashMap<String, HashSet<String>> = HashMap::new();
        let mut changes = Changes::default();
        timeline.each(|event| {
            let mut annotation = event.annotation;
            let is_departure = annotation.flag();
            let agent = annotation.list().packed();
            let live = live_by_run.entry_ref(event.run()).or_default();
            if is_departure {
                live.remove(agent);
            } else {
                live.insert(agent.to_owned());
            }
            changes.add(event, live.len() as u64);
        })?;
        Ok(Self {
            by_run: changes.0,
            initial: Some(0),
        })
    }

    /// Follows a number that some events have.
    pub fn of_number(trace: &Trace, field: &Field) -> Result<Self> {
        let reader = AmountReader::new(field);
        let request = Request::tags(reader.tags()).unfiltered().in_runs();
        let parts = trace.scan(&request, Changes::default, |changes, event| {
            if let Some(load) = reader.value(event) {
                changes.add(event, load_of(load).into());
            }
            Ok(())
        })?;
        Ok(Self::of_changes(parts))
    }

    /// The number in which a load test gives its load, if the start of a trace has one.
    pub fn field_of_load_test(trace: &Trace) -> Result<Option<Field>> {
        for name in NAMES_OF_LOAD {
            let field = Field::parse(name)?;
            let reader = AmountReader::new(&field);
            let request = Request::tags(reader.tags()).unfiltered().sampled();
            let look = |is_there: &mut bool, event: &Event| {
                *is_there = *is_there || reader.value(event).is_some()
            };
            if trace.fold(&request, look, |one, other| one || other)? {
                return Ok(Some(field));
            }
        }
        Ok(None)
    }

    pub(super) fn of_changes(parts: Vec<Changes>) -> Self {
        let mut by_run: HashMap<String, Vec<Change>> = HashMap::new();
        for (run, changes) in parts.into_iter().flat_map(|part| part.0) {
            by_run.entry(run).or_default().extend(changes);
        }
        for changes in by_run.values_mut() {
            changes.par_sort_unstable_by_key(|change| (change.time, change.order));
            changes.dedup_by_key(|change| change.load);
        }
        Self {
            by_run,
            initial: None,
        }
    }

    /// Whether the load is never known.
    pub fn is_empty(&self) -> bool {
        self.by_run.is_empty()
    }

    /// Gives the load at any time of a run.
    pub(super) fn of_run(&self, run: &str) -> impl Fn(i64) -> Option<u64> {
        let changes = self.by_run.get(run).map_or(&[][..], Vec::as_slice);
        move |time| {
            let earlier = &changes[..changes.partition_point(|change| change.time <= time)];
            earlier.last().map(|change| change.load).or(self.initial)
        }
    }

    /// For how many nanoseconds each load lasted. A run's last load lasts until its last span starts.
    pub(super) fn durations<V: Copy>(&self, spans: &Readings<V>) -> HashMap<u64, i64> {
        let mut ends: HashMap<&str, i64> = HashMap::new();
        for (run, readings) in spans.series.iter().flat_map(|series| series.by_run()) {
            let last_start = readings.map(|(time, _)| time).max().unwrap_or(i64::MIN);
            let end = ends.entry(run).or_insert(last_start);
            *end = last_start.max(*end);
        }
        let mut durations: HashMap<u64, i64> = HashMap::new();
        for (run, changes) in &self.by_run {
            let later_times = changes[1..].iter().map(|change| change.time);
            let untils = later_times.chain(ends.get(run.as_str()).copied());
            for (change, until) in changes.iter().zip(untils) {
                let lasted = durations.entry(change.load).or_default();
                *lasted = lasted.saturating_add(until.saturating_sub(change.time).max(0));
            }
        }
        durations
    }
}

/// Writes what identifies the agent of an event, if the event matches the selector.
fn write_agent(
    selector: &Selector,
    names: &[&str],
    event: &Event,
    annotation: &mut AnnotationWriter,
) -> bool {
    let Some(captures) = selector.capture(event) else {
        return false;
    };
    if names.is_empty() {
        annotation.list([event.get(Tag::AGENT)]);
    } else {
        let slots = names.iter().filter_map(|name| selector.slot(name));
        annotation.list(slots.map(|slot| &captures[slot]));
    }
    true
}
