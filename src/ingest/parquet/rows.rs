//! From some rows of a row group to events. Only the columns that the pass needs are decoded, and the
//! events' tags borrow from them.

use bumpalo::Bump;
use polars::error::PolarsResult;
use polars_arrow::array::{Array, PrimitiveArray, StaticArray, Utf8ViewArray};

use super::columns::Column;
use super::file::Rows;
use super::table::Table;
use crate::Result;
use crate::ingest::ambiguous_times;
use crate::ingest::emitter::{Emitter, Sink};
use crate::ingest::report::FileReport;
use crate::ingest::request::Plan;
use crate::trace::time::Clock;
use crate::trace::{Event, Tag};

/// The decoded columns of some rows.
pub(super) struct DecodedRows<'t> {
    table: &'t Table,
    /// The texts of each column, by its index. A column that the pass does not use has `None`.
    texts: Vec<Option<Utf8ViewArray>>,
    times: Option<PrimitiveArray<i64>>,
    /// Whether `times` holds local times, which need a zone to become instants.
    has_wall_times: bool,
    files: Option<Utf8ViewArray>,
    file_lines: Option<PrimitiveArray<i64>>,
    routing_keys: Option<Utf8ViewArray>,
}

impl<'t> DecodedRows<'t> {
    pub fn decode(table: &'t Table, rows: Rows) -> PolarsResult<Self> {
        let file = &table.file;
        let mut texts = vec![None; table.columns.len()];
        for field in text_fields(table) {
            // A field beyond the columns is a partition.
            if let Some(column) = table.columns.get(field)
                && texts[field].is_none()
            {
                texts[field] = Some(file.texts(rows, column)?);
            }
        }
        let texts_of = |column: Option<&Column>| column.map(|column| file.texts(rows, column));
        let numbers_of = |column: Option<&Column>| column.map(|column| file.numbers(rows, column));
        Ok(Self {
            table,
            texts,
            times: numbers_of(table.time_column()).transpose()?,
            has_wall_times: table.time_column().is_some_and(Column::is_wall_time),
            files: texts_of(table.saved.file.as_ref()).transpose()?,
            file_lines: numbers_of(table.saved.file_line.as_ref()).transpose()?,
            routing_keys: texts_of(table.saved.routing_key.as_ref()).transpose()?,
        })
    }

    /// Emits an event for each row, and returns the report on them. `lines` has each row's line
    /// number.
    pub fn emit(&self, plan: &Plan, lines: &[u64], sink: Sink) -> Result<FileReport> {
        let options = &plan.trace.options;
        let arena = Bump::new();
        let mut clock = Clock::new(options.zone, options.time_format.clone());
        let mut out = Emitter::new(plan, self.table.index, &arena, &mut clock, sink);
        let own_file = out.file();
        for (row, &line) in lines.iter().enumerate() {
            out.line = line;
            out.order = Event::place(self.table.index, line);
            let is_of_use = self.table.binding.fill(
                #[inline(always)]
                |field| self.value(row, field),
                &mut out,
            );
            if is_of_use {
                self.set_time_and_key(row, &mut out);
                self.emit_unless_copy(row, own_file, &mut out);
            }
        }
        if let Some(problem) = ambiguous_times::zone_or_date_problem(out.clock) {
            out.fail(problem);
        }
        out.into_report()
    }

    /// The text of a field, which is a column or else a part of the file's path.
    #[inline(always)]
    fn value(&self, row: usize, field: usize) -> &str {
        let Some(column) = self.texts.get(field) else {
            let partition_index = field - self.texts.len();
            return &self.table.partitions[partition_index].value;
        };
        let Some(texts) = column else {
            return "";
        };
        let is_present = texts.validity().is_none_or(|present| present.get_bit(row));
        if is_present { texts.value(row) } else { "" }
    }

    /// Sets the event's time and routing key, where they have columns that bypass the binding.
    #[inline(always)]
    fn set_time_and_key<'a>(&'a self, row: usize, out: &mut Emitter<'a, '_>) {
        if let Some(times) = &self.times
            && let Some(mut time) = times.get(row)
        {
            if self.has_wall_times {
                time = out.clock.in_zone(time);
            }
            out.event.time = Some(time);
        }
        if let Some(keys) = &self.routing_keys
            && let Some(mut key) = keys.get(row)
        {
            if key.is_empty() {
                key = Event::EMPTY_KEY;
            }
            out.event.set(Tag::ROUTING_KEY, key);
        }
    }

    /// Emits the event, unless it is a saved copy of an event of another input. A saved event keeps
    /// the file and the line that it came from.
    #[inline(always)]
    fn emit_unless_copy<'a>(&'a self, row: usize, own_file: &'a str, out: &mut Emitter<'a, '_>) {
        let saved_file = self.files.as_ref().and_then(|files| files.get(row));
        let saved_line = self.file_lines.as_ref().and_then(|lines| lines.get(row));
        let file_line = saved_line.map_or(out.line, |line| line as u64);
        if let Some(file) = saved_file
            && let Some(message_field) = self.table.message_field_for_finding_copies
            && out.is_copy(file, file_line, self.value(row, message_field))
        {
            out.event.clear();
            return;
        }
        out.event.file_line = file_line;
        out.emit_from(saved_file.unwrap_or(own_file));
    }
}

/// The fields that are needed as text.
fn text_fields(table: &Table) -> Vec<usize> {
    let mut fields = table.binding.fields();
    // A field is listed once for each use. A time that is decoded as a number needs no text, so
    // that one use is removed.
    if table.time_column().is_some()
        && let Some(time_field) = table.binding.time
        && let Some(place) = fields.iter().rposition(|field| *field == time_field)
    {
        fields.remove(place);
    }
    if let Some(field) = table.message_field_for_finding_copies {
        fields.push(field);
    }
    fields
}
