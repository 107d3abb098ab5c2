//! A Parquet file as a table whose columns are bound to tags. The binding's fields are the file's
//! columns, and after them the partitions that its folders give.

use bumpalo::Bump;
use polars::error::{PolarsError, PolarsResult};
use polars_arrow::bitmap::Bitmap;

use super::columns::Column;
use super::file::{ParquetFile, Rows};
use super::version::{self, VERSION_KEY};
use crate::ingest::containers::OpenInput;
use crate::ingest::emitter::Emitter;
use crate::ingest::inputs::{self, Partition};
use crate::ingest::options::Options;
use crate::ingest::report::FileReport;
use crate::ingest::request::Plan;
use crate::ingest::vocabulary::{Binding, Guesses, Naming, Record, Role, role_of_name};
use crate::query::predicate::{KEY_COLUMN, TIME_COLUMN};
use crate::trace::time::Clock;
use crate::trace::{Event, Tag};
use crate::{Error, Result};

/// How many rows are examined to guess the columns' roles. They are few, since every column is
/// decoded.
const ROWS_FOR_GUESSING: usize = 16;

/// One open file, and what a pass needs of it.
pub(super) struct Table {
    /// The index of its input.
    pub index: usize,
    pub file: ParquetFile,
    pub columns: Vec<Column>,
    pub partitions: Vec<Partition>,
    pub saved: SavedColumns,
    pub binding: Binding,
    /// The message's field, if it is needed to tell a copy from an event of its own.
    pub message_field_for_finding_copies: Option<usize>,
}

/// The columns of our own files that do not go through the binding.
#[derive(Default)]
pub(super) struct SavedColumns {
    pub exact_time: Option<Column>,
    pub file: Option<Column>,
    pub file_line: Option<Column>,
    pub routing_key: Option<Column>,
}

impl SavedColumns {
    fn take_from(columns: &mut Vec<Column>) -> Self {
        // The key is made from the tags again, so its column is not read.
        _ = take_column(columns, KEY_COLUMN);
        Self {
            exact_time: take_column(columns, TIME_COLUMN),
            file: take_column(columns, Tag::FILE.built_in_name()),
            file_line: take_column(columns, Tag::FILE_LINE.built_in_name()),
            routing_key: take_column(columns, Tag::ROUTING_KEY.built_in_name()),
        }
    }

    fn drop_unwanted(&mut self, plan: &Plan) {
        if !plan.drops_copies && !plan.wants(Tag::FILE) {
            self.file = None;
        }
        if self.file.is_none() && !plan.wants(Tag::FILE_LINE) {
            self.file_line = None;
        }
    }
}

fn take_column(columns: &mut Vec<Column>, name: &str) -> Option<Column> {
    let index = columns.iter().position(|column| column.name == name)?;
    Some(columns.remove(index))
}

impl Table {
    /// Reads the file's metadata, and puts what became of its columns in the report.
    pub fn open(
        plan: &Plan,
        index: usize,
        open_input: OpenInput,
        report: &mut FileReport,
    ) -> Result<Self> {
        let file_name = &plan.trace.files()[index];
        let region = open_input.into_region().map_err(Error::io(file_name))?;
        let file = ParquetFile::open(region).map_err(unreadable(file_name))?;
        let columns = file.columns().map_err(unreadable(file_name))?;
        let Some(version) = file.metadata_value(VERSION_KEY) else {
            return Self::of_other_program(plan, index, file, columns, report);
        };
        version::check(version).map_err(|problem| Error::in_file(file_name, problem))?;
        Self::of_saved_trace(plan, index, file, columns, report)
    }

    fn of_saved_trace(
        plan: &Plan,
        index: usize,
        file: ParquetFile,
        mut columns: Vec<Column>,
        report: &mut FileReport,
    ) -> Result<Self> {
        let mut saved = SavedColumns::take_from(&mut columns);
        saved.drop_unwanted(plan);
        let partitions = Vec::new();
        let names = field_names(&columns, &partitions);
        let mut binding = bind(
            &names,
            &Naming::Saved,
            &Guesses::default(),
            plan,
            index,
            report,
        )?;
        // A selector may match a row by its routing key, whatever its level is.
        if saved.routing_key.is_some() {
            binding.level = None;
        }
        let message_field_for_finding_copies = if plan.drops_copies && saved.file.is_some() {
            let message = Tag::MESSAGE.built_in_name();
            names.iter().position(|name| *name == message)
        } else {
            None
        };
        Ok(Self {
            index,
            file,
            columns,
            partitions,
            saved,
            binding,
            message_field_for_finding_copies,
        })
    }

    fn of_other_program(
        plan: &Plan,
        index: usize,
        file: ParquetFile,
        columns: Vec<Column>,
        report: &mut FileReport,
    ) -> Result<Self> {
        let trace = plan.trace;
        let file_name = &trace.files()[index];
        let mut partitions = inputs::partitions_of(file_name);
        partitions.retain(|partition| columns.iter().all(|own| own.name != partition.column));
        let guesses =
            guess_roles(&file, &columns, &trace.options).map_err(unreadable(file_name))?;
        let names = field_names(&columns, &partitions);
        if !plan.is_side_pass && plan.wants(Tag::AGENT) {
            let header = names.join(" ");
            let llm_agents = &trace.llm_agents;
            llm_agents.find_if_named_in(trace, index, header.as_bytes())?;
        }
        let binding = bind(&names, &Naming::Table, &guesses, plan, index, report)?;
        Ok(Self {
            index,
            file,
            columns,
            partitions,
            saved: SavedColumns::default(),
            binding,
            message_field_for_finding_copies: None,
        })
    }

    /// The column of times, if they are taken as numbers and need not be formatted and parsed.
    pub fn time_column(&self) -> Option<&Column> {
        if let Some(column) = &self.saved.exact_time {
            return Some(column);
        }
        let column = self.columns.get(self.binding.time?)?;
        let is_typed = column.is_timestamp() && self.binding.takes_time_as_it_is();
        if is_typed { Some(column) } else { None }
    }
}

/// For `map_err`: says that a file cannot be opened as Parquet.
fn unreadable(file_name: &str) -> impl FnOnce(PolarsError) -> Error {
    move |error| {
        let problem =
            format!("not a whole Parquet file, or one with a type that is not known ({error})");
        Error::in_file(file_name, problem)
    }
}

fn field_names<'t>(columns: &'t [Column], partitions: &'t [Partition]) -> Vec<&'t str> {
    let mut names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
    names.extend(partitions.iter().map(|partition| partition.column.as_str()));
    names
}

/// Making a binding needs an [`Emitter`] to report to, so this makes one that gets no events.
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
    let mut discard = |_: &Event| Ok(());
    let mut out = Emitter::new(plan, index, &arena, &mut clock, &mut discard);
    let binding = Binding::new(names, naming, guesses, &mut out)?;
    report.add(out.report);
    Ok(binding)
}

/// Guesses the columns' roles from the first rows. Nothing is guessed if a column has a time's
/// name.
fn guess_roles(file: &ParquetFile, columns: &[Column], options: &Options) -> PolarsResult<Guesses> {
    let time_role = Some(Role::Tag(Tag::TIME));
    let is_named_time = |column: &Column| role_of_name(&column.name, options) == time_role;
    if columns.iter().any(is_named_time) {
        return Ok(Guesses::default());
    }
    let Some(group) = file.row_groups().iter().find(|group| group.num_rows() > 0) else {
        return Ok(Guesses::default());
    };
    let row_count = group.num_rows().min(ROWS_FOR_GUESSING);
    let mask: Bitmap = (0..group.num_rows()).map(|row| row < row_count).collect();
    let first_rows = Rows {
        group,
        mask: Some(&mask),
    };
    // A column's type says more than its text, so timestamps come first.
    let mut columns: Vec<&Column> = columns.iter().collect();
    columns.sort_by_key(|column| !column.is_timestamp());
    let mut texts_by_column = Vec::new();
    for column in &columns {
        texts_by_column.push(file.texts(first_rows, column)?);
    }
    let mut records = vec![Record::new(); row_count];
    for (column, texts) in columns.iter().zip(&texts_by_column) {
        for (row, record) in records.iter_mut().enumerate() {
            record.push((column.name.as_str(), texts.get(row).unwrap_or("")));
        }
    }
    Ok(Guesses::of(&records, options))
}
