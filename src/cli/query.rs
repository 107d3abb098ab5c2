//! `backtrail query`: the matching events as one timeline, or their counts.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;

use super::{
    Endings, NO_OTHER_INPUTS, NO_TRACES, OpenTrace, Outcome, OutputFlags, ReadingFlags, console,
};
use crate::cell::Cell;
use crate::ingest::{Request, Timeline};
use crate::output::Form;
use crate::output::events::{self, SourceColumn};
use crate::output::parquet::Partition;
use crate::query::Filter;
use crate::query::predicate::Dialect;
use crate::query::sort::Sort;
use crate::search::{self, Arrangement, Found, Matches};
use crate::trace::{Field, Tag};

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
    reading: ReadingFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Query {
    pub(super) fn run(&self) -> Result<Outcome> {
        let options = self.reading.options()?;
        if let Some(dialect) = self.to_sql {
            return self.show_predicate(dialect, &options.filter);
        }
        let trace = OpenTrace::new(&self.traces, options)?;
        trace.require_fields("--columns", &self.columns)?;
        trace.require_fields("--count-by", &self.count_by)?;
        trace.require_fields("--sort", self.sort.iter().map(|sort| &sort.field))?;
        if self.count {
            self.show_count(&trace)
        } else if !self.count_by.is_empty() {
            self.show_groups(&trace)
        } else {
            self.show_events(&trace)
        }
    }

    fn show_predicate(&self, dialect: Dialect, filter: &Filter) -> Result<Outcome> {
        let predicate = dialect.predicate(filter)?;
        self.output
            .require_writable_as(Endings::SQL, NO_TRACES, &self.traces)?;
        self.output.line(predicate)?;
        Ok(Outcome::Success)
    }

    fn show_count(&self, trace: &OpenTrace) -> Result<Outcome> {
        self.output.require_writable(&[trace], NO_OTHER_INPUTS)?;
        let count = search::count(trace)?;
        let limit = self.limit.unwrap_or(usize::MAX);
        self.output.line(count.min(limit as u64))?;
        Ok(trace.found(count))
    }

    fn show_groups(&self, trace: &OpenTrace) -> Result<Outcome> {
        self.output.require_writable(&[trace], NO_OTHER_INPUTS)?;
        let fields = &self.count_by;
        let counts = search::count_by(trace, fields)?;
        let groups = counts.sorted();

        let mut columns: Vec<&str> = fields.iter().map(|field| field.name.as_str()).collect();
        columns.push("count");
        let shown = groups.iter().take(self.limit.unwrap_or(usize::MAX));
        let rows = shown.map(|(values, count)| group_row(values, *count));
        self.output.rows(self.reading.zone, &columns, rows)?;

        if groups.is_empty() {
            return Ok(trace.found_nothing());
        }
        for (column, field) in fields.iter().enumerate() {
            if groups.iter().all(|(values, _)| values[column].is_empty()) {
                hint_at_absent(field);
            }
        }
        Ok(Outcome::Success)
    }

    fn show_events(&self, trace: &OpenTrace) -> Result<Outcome> {
        let output = self.output_for_events();
        output.require_writable_as(Endings::EVENTS, &[trace], NO_OTHER_INPUTS)?;
        if !self.columns.is_empty() && output.form() == Form::Keys {
            bail!("a key has all its words, so --columns does not go with it");
        }
        if self.sort.is_some() && output.form() == Form::Chrome {
            bail!(
                "Chrome's trace events are in the order of time, so --sort does not go with them"
            );
        }
        let matches = Matches::read(trace, self.request(), self.arrangement(), self.limit)?;
        let fields = self.fields(matches.timeline());
        let found = matches.arrange(events::rows_per_batch(output.form()))?;

        let has_match = found.has_match;
        self.write_events(found, &fields)?;
        if has_match {
            Ok(Outcome::Success)
        } else {
            Ok(trace.found_nothing())
        }
    }

    /// A partitioned folder is Parquet, whatever its name ends with.
    fn output_for_events(&self) -> OutputFlags {
        let mut output = self.output.clone();
        if self.partition.is_some() {
            output.format = Some(Form::Parquet);
        }
        output
    }

    /// Whether the events go into a table whose columns the program chooses.
    fn is_for_people(&self) -> bool {
        self.output_for_events().form() == Form::Table && self.columns.is_empty()
    }

    /// The tags that the result needs.
    fn request(&self) -> Request {
        // A partitioned folder stores each event's key, so it needs the key's tags even if `--columns`
        // leaves them out. Chrome's format needs an event's agent, action and ids.
        let needs_all_tags = self.partition.is_some() || self.output.form() == Form::Chrome;
        if !self.columns.is_empty() && !needs_all_tags {
            return Request::fields(&self.columns);
        }
        let request = match self.output_for_events().form() {
            Form::Table | Form::Keys => Request::everything(),
            Form::Csv | Form::Jsonl | Form::Parquet | Form::Chrome => Request::lossless(),
        };
        request.with(self.columns.iter().flat_map(Field::tags))
    }

    fn arrangement(&self) -> Arrangement<'_> {
        if let Some(sort) = &self.sort {
            Arrangement::Sorted(sort)
        } else if let Some(events) = self.context {
            Arrangement::WithContext(events)
        } else {
            Arrangement::Timeline
        }
    }

    /// The columns of the result.
    fn fields(&self, timeline: &Timeline) -> Vec<Field> {
        if !self.columns.is_empty() {
            return self.columns.clone();
        }
        if !self.is_for_people() {
            return timeline.columns();
        }
        let mut fields = events::readable_columns(timeline.tags(), timeline.tag_names());
        // The field that the rows are sorted by is always shown.
        if let Some(sort) = &self.sort
            && !fields.iter().any(|field| field.tag == sort.field.tag)
        {
            let index_after_time_column = 1;
            fields.insert(index_after_time_column, sort.field.clone());
        }
        fields
    }

    fn write_events(&self, found: Found, fields: &[Field]) -> Result<()> {
        let zone = self.reading.zone;
        if let Some(partition) = self.partition {
            let folder = self.output.path().context("--partition needs -o FOLDER")?;
            return Ok(partition.write(found.batches, fields, zone, folder)?);
        }
        // A header with no rows is of use to a program or in a file, but is noise on a screen.
        if self.is_for_people() && !found.has_match && self.output.path().is_none() {
            return Ok(());
        }
        let source_column = if self.is_for_people() {
            SourceColumn::Shown
        } else {
            SourceColumn::Hidden
        };
        let form = self.output.form();
        self.output.write(zone, |out, appearance| {
            events::write(found.batches, fields, source_column, form, appearance, out)?;
            Ok(())
        })
    }
}

fn group_row(values: &[Box<str>], count: u64) -> Vec<Cell<'_>> {
    let cells = values.iter().map(|value| Cell::from(value.as_ref()));
    cells.chain([count.into()]).collect()
}

fn hint_at_absent(field: &Field) {
    let advice = if field.tag == Tag::ACTION {
        "a text log has --count-by template"
    } else {
        "`backtrail summary` lists the tags"
    };
    console::hint(format_args!("no event has `{}`; {advice}", field.name));
}
