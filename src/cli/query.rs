//! `backtrail query`: the matching events as one timeline, or their counts.

use std::collections::VecDeque;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;

use super::{Endings, Opened, Outcome, Reading, Sink, console};
use crate::ingest::{Request, Timeline};
use crate::output::events::{self, Batches};
use crate::output::parquet::{GROUP_ROWS, Partition};
use crate::output::{Cell, Form};
use crate::query::Counts;
use crate::query::predicate::Dialect;
use crate::query::sort::Sort;
use crate::trace::{Batch, Field, Tag};

/// Show the matching events as one timeline, or count them
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail query logs/ -k '*.*.*.error.#' -C 3
  backtrail query logs/ -k 'agent=client* level>=warning' --count-by agent,action
  backtrail query logs/ -o trace.parquet")]
pub struct Query {
    /// Files, folders, archives, or - for standard input
    #[arg(value_name = "TRACE", required_unless_present = "to_sql")]
    traces: Vec<PathBuf>,
    /// The tags to show
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        conflicts_with = "counting"
    )]
    columns: Vec<Field>,
    /// Sort by a tag, or by -TAG for the largest first
    #[arg(long, value_name = "TAG", allow_hyphen_values = true, conflicts_with_all = ["counting", "context", "partition"])]
    sort: Option<Sort>,
    /// Stop after this many rows
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// Also show this many events before and after each match
    #[arg(short = 'C', long, value_name = "N", conflicts_with = "counting")]
    context: Option<usize>,
    /// Print the number of events
    #[arg(long, group = "counting")]
    count: bool,
    /// Count the events for each combination of values
    #[arg(long, value_name = "A,B", value_delimiter = ',', group = "counting")]
    count_by: Vec<Field>,
    /// Write a folder of Parquet files, one for each day, hour or month
    #[arg(
        long,
        value_name = "PERIOD",
        requires = "output",
        conflicts_with = "counting"
    )]
    partition: Option<Partition>,
    /// Print the selectors as an engine's predicate on such a folder
    #[arg(long, value_name = "ENGINE")]
    to_sql: Option<Dialect>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    sink: Sink,
}

impl Query {
    pub(super) fn run(&self) -> Result<Outcome> {
        let options = self.reading.options()?;
        if let Some(dialect) = self.to_sql {
            let predicate = dialect.predicate(&options.filter)?;
            self.sink.check_as(Endings::SQL, &[], &self.traces)?;
            return self.sink.write(options.zone, |out, _| {
                Ok(writeln!(out, "{predicate}").map(|()| Outcome::Success)?)
            });
        }
        let trace = Opened::new(&self.traces, options)?;
        self.check(&trace)?;
        let found = if self.count {
            self.count(&trace)
        } else if self.count_by.is_empty() {
            self.events(&trace)
        } else {
            self.count_by(&trace)
        };
        Ok(trace.found(found?))
    }

    /// Fails if a flag names what the trace does not have, or the result cannot go where it should.
    fn check(&self, trace: &Opened) -> Result<()> {
        trace.require_fields("--columns", &self.columns)?;
        trace.require_fields("--count-by", &self.count_by)?;
        trace.require_fields("--sort", self.sort.iter().map(|sort| &sort.field))?;
        if self.partition.is_some() {
            let folder = Sink {
                format: Some(Form::Parquet),
                ..self.sink.clone()
            };
            return folder.check(&[trace], []);
        }
        let is_count = self.count || !self.count_by.is_empty();
        self.sink.check_as(
            if is_count {
                Endings::ROWS
            } else {
                Endings::EVENTS
            },
            &[trace],
            [],
        )
    }

    fn count(&self, trace: &Opened) -> Result<u64> {
        let count = trace.fold(
            &Request::tags([]),
            |count: &mut u64, _| *count += 1,
            |a, b| a + b,
        )?;
        self.sink.write(self.reading.zone, |out, _| {
            Ok(writeln!(
                out,
                "{}",
                count.min(self.limit.map_or(count, |limit| limit as u64))
            )?)
        })?;
        Ok(count)
    }

    fn count_by(&self, trace: &Opened) -> Result<u64> {
        let fields = &self.count_by[..];
        let counts = trace.fold(
            &Request::fields(fields),
            |counts: &mut Counts, event| counts.add_event(event, fields),
            Counts::merge,
        )?;
        let groups = counts.sorted();
        let columns: Vec<&str> = fields
            .iter()
            .map(|field| field.name.as_str())
            .chain(["count"])
            .collect();
        let rows = groups.iter().map(|(values, count)| {
            values
                .iter()
                .map(|value| Cell::from(&**value))
                .chain([(*count).into()])
                .collect::<Vec<_>>()
        });
        self.sink.rows(
            self.reading.zone,
            &columns,
            rows.take(self.limit.unwrap_or(usize::MAX)),
        )?;
        for (_, field) in fields.iter().enumerate().filter(|(at, _)| {
            !groups.is_empty() && groups.iter().all(|(values, _)| values[*at].is_empty())
        }) {
            let advice = if field.tag == Tag::ACTION {
                "a text log has --count-by template"
            } else {
                "`backtrail summary` lists the tags"
            };
            console::hint(format_args!("no event has `{}`; {advice}", field.name));
        }
        Ok(groups.len() as u64)
    }

    fn events(&self, trace: &Opened) -> Result<u64> {
        let form = if self.partition.is_some() {
            Form::Parquet
        } else {
            self.sink.form()
        };
        let chosen = !self.columns.is_empty() && self.partition.is_none();
        if !self.columns.is_empty() && form == Form::Keys {
            bail!("a key has all its words, so --columns does not go with it");
        }
        let request = match form {
            _ if chosen => Request::default(),
            Form::Table | Form::Keys => Request::everything(),
            Form::Csv | Form::Jsonl | Form::Parquet => Request::lossless(),
        };
        let request = request.with(
            self.columns
                .iter()
                .chain(self.sort.iter().map(|sort| &sort.field))
                .flat_map(Field::tags),
        );
        let filter = &trace.options().filter;
        let timeline = match self.context {
            Some(_) => trace.annotated_timeline(
                &request.also(filter.tags()).unfiltered(),
                |event, annotation| {
                    annotation.flag(filter.passes(event));
                    true
                },
            )?,
            None => trace.timeline(
                &request.limit(
                    self.limit
                        .map(|limit| limit.max(1))
                        .filter(|_| self.sort.is_none()),
                ),
            )?,
        };
        let is_for_people = form == Form::Table && self.columns.is_empty();
        let mut fields = if is_for_people {
            events::readable_columns(timeline.tags(), timeline.tag_names())
        } else if self.columns.is_empty() {
            timeline.columns()
        } else {
            self.columns.clone()
        };
        if is_for_people
            && let Some(sort) = self
                .sort
                .as_ref()
                .filter(|sort| !fields.iter().any(|field| field.tag == sort.field.tag))
        {
            fields.insert(1, sort.field.clone());
        }
        let rows = if form == Form::Parquet {
            GROUP_ROWS
        } else {
            4096
        };
        let mut batches = self.arrange(timeline.in_batches_of(rows), rows)?.peekable();
        let has_any = batches.peek().is_some();
        let batches: Batches = if self.limit == Some(0) {
            Box::new(std::iter::empty())
        } else {
            Box::new(batches)
        };
        match self.partition {
            Some(partition) => partition.write(
                batches,
                &fields,
                self.reading.zone,
                self.sink.path().context("--partition needs -o FOLDER")?,
            )?,
            None if is_for_people && !has_any && self.sink.path().is_none() => {}
            None => self.sink.write(self.reading.zone, |out, look| {
                Ok(events::write(
                    batches,
                    &fields,
                    is_for_people,
                    form,
                    look,
                    out,
                )?)
            })?,
        }
        Ok(has_any.into())
    }

    fn arrange(&self, mut timeline: Timeline, rows: usize) -> Result<Batches<'static>> {
        let limit = self.limit.map_or(usize::MAX, |limit| limit.max(1));
        Ok(match (&self.sort, self.context) {
            (Some(sort), _) => Box::new(sort.apply(&mut timeline, limit, rows)?.map(Ok)),
            (_, Some(context)) => Box::new(with_context(timeline, context, limit)),
            _ => Box::new(timeline),
        })
    }
}

/// The events that have a note, up to a limit, with their neighbours in the timeline.
fn with_context(
    timeline: Timeline,
    context: usize,
    mut limit: usize,
) -> impl Iterator<Item = crate::Result<Batch>> {
    let (mut before, mut after) = (VecDeque::<(std::sync::Arc<Batch>, usize)>::new(), 0);
    let pick = move |batch: crate::Result<Batch>| {
        let batch = std::sync::Arc::new(batch?);
        let mut kept = batch.sibling();
        for row in 0..batch.len() {
            if limit > 0 && batch.event(row).annotation.flag() {
                before
                    .drain(..)
                    .for_each(|(batch, row)| kept.copy(&batch, row));
                (after, limit) = (context.saturating_add(1), limit - 1);
            }
            if after > 0 {
                kept.copy(&batch, row);
                after -= 1;
            } else {
                before.push_back((batch.clone(), row));
                before.drain(..before.len().saturating_sub(context));
            }
        }
        Ok(kept)
    };
    timeline
        .map(pick)
        .filter(|batch| !batch.as_ref().is_ok_and(Batch::is_empty))
}
