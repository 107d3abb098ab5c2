//! Parquet as a trace: ours, which keeps its source lines, or anybody's, read as a table would be.
//! Row groups that cannot match are skipped, and of the others only the rows that can are decoded.

mod columns;
mod file;
mod pushdown;
mod values;

use std::sync::atomic::{AtomicUsize, Ordering};

use bumpalo::Bump;
use polars::error::{PolarsError, PolarsResult};
use polars_arrow::array::{Array, PrimitiveArray, StaticArray, Utf8ViewArray};
use polars_arrow::bitmap::Bitmap;

use super::containers::Stream;
use super::outlet::{Outlet, Sink};
use super::report::FileReport;
use super::request::Plan;
use super::vocabulary::{Binding, Guesses, Naming, Record, Role, role_of_name};
use super::{inputs, settling};
use crate::query::predicate::{KEY_COLUMN, TIME_COLUMN};
use crate::trace::time::Clock;
use crate::trace::{Event, Tag};
use crate::{Error, Result};
use columns::Column;
use file::{ParquetFile, Rows};

/// The key, in a file's metadata, of the version of our format.
pub const VERSION_KEY: &str = "backtrail.format";
/// The version that is written. Every earlier one is read.
pub const VERSION: u32 = 1;

/// How many rows show what the columns hold, where their names do not.
const FIRST_ROWS: usize = 16;

/// The columns of our own files that are no tags.
#[derive(Default)]
struct OwnColumns {
    exact_time: Option<Column>,
    file: Option<Column>,
    file_line: Option<Column>,
    routing_key: Option<Column>,
}

impl OwnColumns {
    fn take_from(columns: &mut Vec<Column>) -> Self {
        let mut take = |name: &str| {
            Some(columns.remove(columns.iter().position(|column| column.name == name)?))
        };
        take(KEY_COLUMN);
        Self {
            exact_time: take(TIME_COLUMN),
            file: take(Tag::FILE.built_in_name()),
            file_line: take(Tag::FILE_LINE.built_in_name()),
            routing_key: take(Tag::ROUTING_KEY.built_in_name()),
        }
    }
}

/// One Parquet file that is being read.
pub(super) struct RowGroups {
    index: usize,
    file: ParquetFile,
    /// The binding's first fields.
    columns: Vec<Column>,
    /// The values of its other fields, which the file's folders give.
    partition: Vec<String>,
    own: OwnColumns,
    binding: Binding,
    /// The field that holds the message, if it is needed to tell a copy from an event of its own.
    message: Option<usize>,
    next: AtomicUsize,
}

/// The decoded columns of some rows.
struct Decoded {
    /// By the binding's fields, those that are used.
    texts: Vec<Option<Utf8ViewArray>>,
    times: Option<PrimitiveArray<i64>>,
    files: Option<Utf8ViewArray>,
    file_lines: Option<PrimitiveArray<i64>>,
    routing_keys: Option<Utf8ViewArray>,
}

impl RowGroups {
    pub fn open(
        plan: &Plan,
        index: usize,
        stream: Stream,
        report: &mut FileReport,
    ) -> Result<Self> {
        let name = &plan.trace.names[index];
        let damaged = |error: PolarsError| {
            Error::in_file(
                name,
                format_args!(
                    "not a whole Parquet file, or one with a type that is not known ({error})"
                ),
            )
        };
        let file =
            ParquetFile::open(stream.into_region().map_err(Error::io(name))?).map_err(damaged)?;
        let mut columns = file.columns().map_err(damaged)?;
        let mut own = OwnColumns::default();
        let mut partition = Vec::new();
        let mut guesses = Guesses::default();
        let version = file.value_of(VERSION_KEY);
        match version {
            Some(version) if version.parse().is_ok_and(|version: u32| version <= VERSION) => {
                own = OwnColumns::take_from(&mut columns);
            }
            Some(version) => {
                let problem = format!(
                    "written in format {version} by a newer backtrail; this one reads up to {VERSION}"
                );
                return Err(Error::in_file(name, problem));
            }
            None => {
                partition = inputs::partition_values(name);
                partition.retain(|(name, _)| !columns.iter().any(|column| column.name == *name));
                guesses = guess(&file, &columns, plan).map_err(damaged)?;
            }
        }
        let names = columns
            .iter()
            .map(|column| &column.name)
            .chain(partition.iter().map(|(name, _)| name));
        let names: Vec<&str> = names.map(String::as_str).collect();
        if !plan.is_within_pass && version.is_none() && plan.wants(Tag::AGENT) {
            plan.trace
                .llm_agents
                .search(plan.trace, index, names.join(" ").as_bytes(), false)?;
        }
        let naming = if version.is_some() {
            Naming::Saved
        } else {
            Naming::Table
        };
        let mut binding = bind(&names, &naming, &guesses, plan, index, report)?;
        if own.routing_key.is_some() {
            binding.level = None;
        }
        let may_be_copy = plan.drops_copies && own.file.is_some();
        let message = names
            .iter()
            .position(|name| *name == Tag::MESSAGE.built_in_name())
            .filter(|_| may_be_copy);
        own.file.take_if(|_| !may_be_copy && !plan.wants(Tag::FILE));
        if own.file.is_none() && !plan.wants(Tag::FILE_LINE) {
            own.file_line = None;
        }
        let partition = partition.into_iter().map(|(_, value)| value).collect();
        Ok(Self {
            index,
            file,
            columns,
            partition,
            own,
            binding,
            message,
            next: AtomicUsize::new(0),
        })
    }

    /// The column of times, if they are taken as numbers and need not be spelled and parsed.
    fn time_column(&self) -> Option<&Column> {
        let named = self.binding.time.and_then(|field| self.columns.get(field));
        let typed =
            named.filter(|column| column.is_timestamp() && self.binding.takes_time_as_it_is());
        self.own.exact_time.as_ref().or(typed)
    }

    /// Reads one more row group, and gives what it showed; `None` once all have been taken.
    pub fn step(&self, plan: &Plan, sink: Sink) -> Result<Option<FileReport>> {
        let groups = &self.file.metadata.row_groups;
        let number = self.next.fetch_add(1, Ordering::Relaxed);
        let Some(group) = groups
            .get(number)
            .filter(|_| plan.sample.is_none() || number < 2)
        else {
            return Ok(None);
        };
        plan.trace
            .progress
            .done
            .fetch_add(group.compressed_size() as u64, Ordering::Relaxed);
        let name = &plan.trace.names[self.index];
        let damaged =
            |error| Error::in_file(name, format_args!("the Parquet data is damaged ({error})"));
        let mask = self.candidates(plan, group).map_err(damaged)?;
        if group.num_rows() == 0 || mask.as_ref().is_some_and(|mask| mask.set_bits() == 0) {
            return Ok(Some(FileReport::default()));
        }
        let decoded = self
            .decode(Rows {
                group,
                mask: mask.as_ref(),
            })
            .map_err(damaged)?;
        let first_line = 1 + groups[..number]
            .iter()
            .map(|group| group.num_rows() as u64)
            .sum::<u64>();
        let lines: Vec<u64> = match mask {
            Some(mask) => mask
                .true_idx_iter()
                .map(|row| first_line + row as u64)
                .collect(),
            None => (first_line..).take(group.num_rows()).collect(),
        };
        self.emit(plan, &decoded, &lines, sink).map(Some)
    }

    fn decode(&self, rows: Rows) -> PolarsResult<Decoded> {
        let time_column = self.time_column();
        let mut fields = self.binding.fields();
        if time_column.is_some()
            && let Some(place) = fields
                .iter()
                .rposition(|field| Some(*field) == self.binding.time)
        {
            fields.remove(place);
        }
        let mut texts = vec![None; self.columns.len()];
        for field in fields.into_iter().chain(self.message) {
            if let Some(column) = self.columns.get(field).filter(|_| texts[field].is_none()) {
                texts[field] = Some(self.file.texts(rows, column)?);
            }
        }
        let texts_of = |column: &Option<Column>| {
            column
                .as_ref()
                .map(|column| self.file.texts(rows, column))
                .transpose()
        };
        let numbers_of = |column: Option<&Column>| {
            column
                .map(|column| self.file.numbers(rows, column))
                .transpose()
        };
        Ok(Decoded {
            texts,
            times: numbers_of(time_column)?,
            files: texts_of(&self.own.file)?,
            file_lines: numbers_of(self.own.file_line.as_ref())?,
            routing_keys: texts_of(&self.own.routing_key)?,
        })
    }

    /// The text of a field, which is a column or else a part of the file's path.
    #[inline(always)]
    fn value<'a>(&'a self, decoded: &'a Decoded, row: usize, field: usize) -> &'a str {
        match decoded.texts.get(field) {
            Some(Some(texts)) if texts.validity().is_none_or(|present| present.get_bit(row)) => {
                texts.value(row)
            }
            Some(_) => "",
            None => &self.partition[field - self.columns.len()],
        }
    }

    /// Passes on the decoded rows, which have these numbers in the file.
    fn emit(
        &self,
        plan: &Plan,
        decoded: &Decoded,
        lines: &[u64],
        sink: Sink,
    ) -> Result<FileReport> {
        let options = &plan.trace.options;
        let is_wall_time = self.time_column().is_some_and(Column::is_wall_time);
        let arena = Bump::new();
        let mut clock = Clock::new(options.zone, options.time_format.clone());
        let mut out = Outlet::new(plan, self.index, &arena, &mut clock, sink);
        let own_name = out.file();
        for (row, &line) in lines.iter().enumerate() {
            out.line = line;
            out.order = Event::place(self.index, line);
            let is_of_use = self.binding.fill(
                #[inline(always)]
                |field| self.value(decoded, row, field),
                &mut out,
            );
            if !is_of_use {
                continue;
            }
            if let Some(time) = decoded.times.as_ref().and_then(|times| times.get(row)) {
                out.event.time = Some(if is_wall_time {
                    out.clock.in_zone(time)
                } else {
                    time
                });
            }
            if let Some(key) = decoded.routing_keys.as_ref().and_then(|keys| keys.get(row)) {
                out.event.set(
                    Tag::ROUTING_KEY,
                    if key.is_empty() {
                        Event::EMPTY_KEY
                    } else {
                        key
                    },
                );
            }
            let file = decoded.files.as_ref().and_then(|files| files.get(row));
            let file_line = decoded
                .file_lines
                .as_ref()
                .and_then(|lines| lines.get(row))
                .map_or(line, |line| line as u64);
            if let Some((file, message)) = file.zip(self.message)
                && out.is_copy(file, file_line, self.value(decoded, row, message))
            {
                out.event.clear();
                continue;
            }
            out.event.file_line = file_line;
            out.emit_from(file.unwrap_or(own_name));
        }
        if let Some(doubt) = settling::fatal_doubt(out.clock, true) {
            out.fail(doubt);
        }
        out.failure.map_or(Ok(out.report), Err)
    }
}

fn bind(
    names: &[&str],
    naming: &Naming,
    guesses: &Guesses,
    plan: &Plan,
    index: usize,
    report: &mut FileReport,
) -> Result<Binding> {
    let arena = Bump::new();
    let mut clock = Clock::default();
    let mut no_sink = |_: &Event| Ok(());
    let mut out = Outlet::new(plan, index, &arena, &mut clock, &mut no_sink);
    let binding = Binding::new(names, naming, guesses, &mut out)?;
    report.add(out.report);
    Ok(binding)
}

/// What the first rows hold, if no column is named as a time is.
fn guess(file: &ParquetFile, columns: &[Column], plan: &Plan) -> PolarsResult<Guesses> {
    let options = &plan.trace.options;
    let has_time = columns
        .iter()
        .any(|column| role_of_name(&column.name, options) == Some(Role::Tag(Tag::TIME)));
    let Some(group) = file
        .metadata
        .row_groups
        .iter()
        .find(|group| group.num_rows() > 0)
        .filter(|_| !has_time)
    else {
        return Ok(Guesses::default());
    };
    let mask: Bitmap = (0..group.num_rows()).map(|row| row < FIRST_ROWS).collect();
    let rows = Rows {
        group,
        mask: Some(&mask),
    };
    // A column's type says more than its text, so timestamps come first.
    let mut by_type: Vec<&Column> = columns.iter().collect();
    by_type.sort_by_key(|column| !column.is_timestamp());
    let texts = by_type
        .iter()
        .map(|column| file.texts(rows, column))
        .collect::<PolarsResult<Vec<_>>>()?;
    let record = |row: usize| -> Record {
        by_type
            .iter()
            .zip(&texts)
            .map(|(column, texts)| (column.name.as_str(), texts.get(row).unwrap_or("")))
            .collect()
    };
    Ok(Guesses::of(
        &(0..mask.set_bits()).map(record).collect::<Vec<_>>(),
        options,
    ))
}
