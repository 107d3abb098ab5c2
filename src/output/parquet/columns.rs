//! The columns of a Parquet file, and how a batch of events becomes one row group of them.

use std::io::Write;
use std::sync::Arc;

use polars::error::{PolarsError, PolarsResult};
use polars::prelude::{Column, DataFrame, DataType, SchemaRef, TimeUnit, TimeZone};
use polars_io::parquet::write::BatchedWriter;
use polars_parquet::write::{DynIter, RowGroupIterColumns};

use super::file;
use crate::Result;
use crate::query::predicate::{KEY_COLUMN, TIME_COLUMN, match_key};
use crate::trace::time::Zone;
use crate::trace::{Batch, Field, Tag, frame};

/// The most cells that are held at a time. Until it is written each takes 16 bytes, even if it is empty.
const MAX_CELLS: usize = 4 * 1024 * 1024;

/// The columns of a file.
#[derive(Clone)]
pub(super) struct Columns {
    fields: Arc<[Field]>,
    /// In a partitioned folder, the zone of the keys that `--to-sql` matches.
    zone_of_keys: Option<Zone>,
}

/// The events of a row group.
pub(super) enum RowGroup {
    Table(DataFrame),
    /// Events with too many columns for one table. They are written a few columns at a time.
    Wide(Batch),
}

impl Columns {
    pub fn of_file(fields: &[Field]) -> Self {
        Self {
            fields: fields.into(),
            zone_of_keys: None,
        }
    }

    /// Spark has no timestamp of nanoseconds, so `time` has microseconds here. Two more columns have
    /// the exact time and the key.
    pub fn of_partition(fields: &[Field], zone: Zone) -> Self {
        Self {
            fields: fields.into(),
            zone_of_keys: Some(zone),
        }
    }

    pub fn schema(&self) -> Result<SchemaRef> {
        let no_events = self.whole_table(&Batch::default())?;
        Ok(no_events.schema().clone())
    }

    /// Makes a row group from a batch. This does not touch the file, so any thread can do it.
    pub fn prepare(&self, batch: Batch) -> Result<RowGroup> {
        if batch.len() * self.fields.len() > MAX_CELLS {
            return Ok(RowGroup::Wide(batch));
        }
        Ok(RowGroup::Table(self.whole_table(&batch)?))
    }

    pub fn write(&self, group: RowGroup, file: &mut BatchedWriter<impl Write>) -> Result<()> {
        match group {
            RowGroup::Table(table) => file.write_batch(&table)?,
            RowGroup::Wide(batch) => file.write_row_groups(vec![self.encode_lazily(batch)])?,
        }
        Ok(())
    }

    fn whole_table(&self, batch: &Batch) -> Result<DataFrame> {
        let first_field = 0;
        self.table(batch, first_field, self.fields.len())
    }

    /// A table of at most `count` fields, starting at the field with the index `first`.
    fn table(&self, batch: &Batch, first: usize, count: usize) -> Result<DataFrame> {
        let end = self.fields.len().min(first + count);
        let mut table = frame::of(batch, &self.fields[first..end])?;
        let Some(zone) = self.zone_of_keys else {
            return Ok(table);
        };
        if let Ok(time) = table.column(Tag::TIME.built_in_name()) {
            let microseconds = DataType::Datetime(TimeUnit::Microseconds, Some(TimeZone::UTC));
            table.with_column(time.cast(&microseconds)?)?;
        }
        // A partition's two extra columns follow the last field.
        if end == self.fields.len() {
            let mut times = Vec::new();
            let mut keys = Vec::new();
            batch.each(|event| {
                times.push(event.time);
                keys.push(match_key(event, zone));
            });
            table.with_column(Column::new(TIME_COLUMN.into(), times))?;
            table.with_column(Column::new(KEY_COLUMN.into(), keys))?;
        }
        Ok(table)
    }

    /// Encodes the columns a few at a time, and only when the writer asks for them.
    fn encode_lazily(&self, batch: Batch) -> RowGroupIterColumns<'static, PolarsError> {
        let columns = self.clone();
        let fields_per_table = (MAX_CELLS / batch.len()).max(1);
        let first_fields = (0..self.fields.len()).step_by(fields_per_table);
        DynIter::new(first_fields.flat_map(move |first_field| {
            let table = columns.table(&batch, first_field, fields_per_table);
            let table = table.map_err(|error| PolarsError::ComputeError(error.to_string().into()));
            match table.and_then(|table| encode(&table)) {
                Ok(encoded) => encoded,
                Err(error) => DynIter::new(std::iter::once(Err(error))),
            }
        }))
    }
}

/// Polars encodes only whole tables, so these columns get a writer of their own, whose file is thrown away.
fn encode(table: &DataFrame) -> PolarsResult<RowGroupIterColumns<'static, PolarsError>> {
    let encoder = file::start(std::io::sink(), table.schema())?;
    let mut groups = encoder.encode_and_compress(table);
    groups.next().expect("a wide row group has events")
}
