//! The measures that are counted: the rate of a kind, and the share of spans that have a step.

use polars::prelude::{DataFrame, IntoColumn, IntoLazy, UInt32Chunked, col, len};

use super::{Reference, Sides};
use crate::Result;
use crate::frame::{ByForm, Form, Frame, Link, Measure, Row};
use crate::trace::time::Period;

/// This many events are grouped at a time, so that memory does not grow with the trace. A span or a
/// request that lies across the border of two parts counts in both.
const ROWS_IN_PART: usize = 50_000;

/// One measure on one side.
#[derive(Clone, Copy, Debug, Default)]
pub struct Count {
    /// How many events there are.
    pub events: u32,
    /// In how many spans they lie.
    pub spans: u32,
    /// In how many requests they lie.
    pub requests: u32,
    /// How many runs have any of the events.
    pub runs: u32,
    /// The sum of the squares of each run's number of events.
    pub squares: f64,
    /// The sum of each run's events per nanosecond.
    pub rates: f64,
    /// The sum of the squares of each run's events per nanosecond.
    pub squared_rates: f64,
    /// The first event.
    pub first_row: Row,
    /// The last run that has any of the events.
    pub last_run: u32,
}

/// For how long one side was watched.
#[derive(Clone, Copy, Debug, Default)]
pub struct Window {
    /// The nanoseconds of all its runs.
    pub nanos: f64,
    /// How many events its runs have.
    pub events: f64,
}

/// The counts of a frame.
pub struct Counts {
    /// Each [`Measure::Rate`] and [`Measure::Step`], in order.
    pub measures: Vec<(Measure, Sides<Count>)>,
    /// By kind, how many events there are.
    pub events_of_kind: Vec<Sides<u32>>,
    /// By kind, in how many requests the events lie. A request counts again for each kind of span that
    /// holds such events.
    pub requests_of_kind: Vec<Sides<u32>>,
    /// The windows in which events of each form could be seen.
    pub windows: ByForm<Sides<Window>>,
}

/// The first and the last time of some events.
#[derive(Clone, Copy, Default)]
struct Extent {
    period: Option<Period>,
}

impl Extent {
    fn add(&mut self, time: i64) {
        let instant = Period::at(time);
        let so_far = self.period.unwrap_or(instant);
        self.period = Some(so_far.covering(instant));
    }

    fn nanos(self) -> f64 {
        self.period.map_or(0.0, |period| period.length() as f64)
    }
}

/// One measure in one run, or in a part of it.
#[derive(Clone, Copy)]
struct Tally {
    measure: Measure,
    run: u32,
    events: u32,
    spans: u32,
    requests: u32,
    first_row: Row,
}

/// Counts the events of each kind on each side, by the kind of the span that they lie in.
pub fn counts(frame: &Frame, reference: &Reference) -> Result<Counts> {
    let mut counts = Counts {
        measures: Vec::new(),
        events_of_kind: vec![Sides::default(); frame.kinds().len()],
        requests_of_kind: vec![Sides::default(); frame.kinds().len()],
        windows: ByForm::default(),
    };
    let mut extents = vec![ByForm::<Extent>::default(); frame.runs().len()];
    for row in 0..frame.row_count() {
        let kind = frame.kind(row) as usize;
        let form = frame.form(row);
        let is_usual = reference.has(frame, row);
        *counts.events_of_kind[kind].side(is_usual) += 1;
        counts.windows[form].side(is_usual).events += 1.0;
        if let Some(time) = frame.time(row) {
            extents[frame.run(row) as usize][form].add(time);
        }
    }
    for (run, by_form) in extents.iter().enumerate() {
        let is_usual = reference.has_run(run as u32);
        for form in Form::ALL {
            counts.windows[form].side(is_usual).nanos += by_form[form].nanos();
        }
    }
    let mut tallies = tallies(frame)?;
    tallies.sort_unstable_by_key(|tally| (tally.measure, tally.run, tally.first_row));
    for of_measure in tallies.chunk_by(|a, b| a.measure == b.measure) {
        let measure = of_measure[0].measure;
        let form = frame.form(of_measure[0].first_row);
        let mut sides = Sides::<Count>::default();
        for of_run in of_measure.chunk_by(|a, b| a.run == b.run) {
            let run = of_run[0].run;
            let is_usual = reference.has_run(run);
            let nanos = extents[run as usize][form].nanos();
            sides.side(is_usual).add_run(of_run, nanos);
        }
        let kind = frame.kind(of_measure[0].first_row);
        let requests = &mut counts.requests_of_kind[kind as usize];
        requests.usual += sides.usual.requests;
        requests.found += sides.found.requests;
        counts.measures.push((measure, sides));
    }
    Ok(counts)
}

impl Count {
    fn add_run(&mut self, parts: &[Tally], nanos: f64) {
        if self.runs == 0 {
            self.first_row = parts[0].first_row;
        }
        let mut events = 0;
        for part in parts {
            events += part.events;
            self.spans += part.spans;
            self.requests += part.requests;
        }
        self.events += events;
        self.runs += 1;
        self.last_run = parts[0].run;
        self.squares += f64::from(events).powi(2);
        let rate = f64::from(events) / nanos.max(1.0);
        self.rates += rate;
        self.squared_rates += rate.powi(2);
    }
}

fn tallies(frame: &Frame) -> Result<Vec<Tally>> {
    let table = frame.table()?;
    // Reserved memory costs nothing until it is used, while a list that grows has to be copied.
    let mut tallies = Vec::with_capacity(table.height());
    for start in (0..table.height()).step_by(ROWS_IN_PART) {
        let mut part = table.slice(start as i64, ROWS_IN_PART);
        let rows = start as Row..(start + part.height()) as Row;
        let operation_of = |row| {
            frame
                .linked_from(row, Link::Parent)
                .map(|parent| frame.kind(parent))
        };
        let operations: UInt32Chunked = rows.clone().map(operation_of).collect();
        part.with_column(operations.with_name("operation".into()).into_column())?;
        part.with_column(UInt32Chunked::from_vec("row".into(), rows.collect()).into_column())?;
        let grouped = part
            .lazy()
            .group_by([col("kind"), col("operation"), col("run")])
            .agg([
                len().alias("events"),
                col("parent").drop_nulls().n_unique().alias("spans"),
                col("request").drop_nulls().n_unique().alias("requests"),
                col("row").min().alias("first_row"),
            ]);
        read_tallies(frame, &grouped.collect()?, &mut tallies)?;
    }
    Ok(tallies)
}

fn read_tallies(frame: &Frame, table: &DataFrame, tallies: &mut Vec<Tally>) -> Result<()> {
    let events = super::numbers(table, "events")?;
    let spans = super::numbers(table, "spans")?;
    let requests = super::numbers(table, "requests")?;
    for (index, first_row) in super::numbers(table, "first_row")?.into_iter().enumerate() {
        let first_row = first_row as Row;
        let kind = frame.kind(first_row);
        let measure = match frame.linked_from(first_row, Link::Parent) {
            Some(parent) => Measure::Step {
                operation: frame.kind(parent),
                kind,
            },
            None => Measure::Rate { kind },
        };
        tallies.push(Tally {
            measure,
            run: frame.run(first_row),
            events: events[index] as u32,
            spans: spans[index] as u32,
            requests: requests[index] as u32,
            first_row,
        });
    }
    Ok(())
}
