//! Events as one Parquet file, written by polars a row group at a time.

use std::io::{BufWriter, Write};

use polars::prelude::Schema;
use polars_io::parquet::write::{
    BatchedWriter, KeyValueMetadata, ParquetCompression, ParquetWriter,
};

use crate::ingest::parquet::{VERSION, VERSION_KEY};
use crate::search::Batches;
use crate::trace::{Batch, Field, frame};
use crate::{Result, threads};

/// The events in a row group: enough to compress well, few enough to skip by time.
pub const GROUP_ROWS: usize = 1 << 17;
/// The most cells in a row group. Until it is written each takes 16 bytes, even if it is empty.
const GROUP_CELLS: usize = 4 << 20;
/// So many bytes are written at a time.
const BUFFER: usize = 1 << 18;

/// Writes events as one Parquet file.
pub(in crate::output) fn write(
    events: Batches,
    fields: &[Field],
    out: &mut (dyn Write + Send),
) -> Result<()> {
    let no_events = frame::of(&Batch::default(), fields)?;
    let mut file = start(out, no_events.schema())?;
    threads::map_in_order(
        row_groups(events, fields.len()),
        |group| frame::of(&group, fields),
        |table| Ok(file.write_batch(&table)?),
    )?;
    finish(&file)
}

/// Starts a file, which says which version of the format it has.
pub(super) fn start<W: Write>(out: W, schema: &Schema) -> Result<BatchedWriter<BufWriter<W>>> {
    let version = (VERSION_KEY.to_owned(), VERSION.to_string());
    let writer = ParquetWriter::new(BufWriter::with_capacity(BUFFER, out))
        .with_compression(ParquetCompression::Snappy)
        .with_key_value_metadata(Some(KeyValueMetadata::from_static(vec![version])));
    Ok(writer.batched(schema)?)
}

/// Writes a file's footer, which also flushes it.
pub(super) fn finish<W: Write>(file: &BatchedWriter<W>) -> Result<()> {
    file.finish()?;
    Ok(())
}

/// Cuts batches that would have too many cells.
pub(super) fn row_groups(events: Batches, columns: usize) -> Batches {
    let most_rows = (GROUP_CELLS / columns.max(1)).max(1);
    if most_rows >= GROUP_ROWS {
        return events;
    }
    Box::new(events.flat_map(move |batch| match batch {
        Ok(batch) => cut(&batch, most_rows).into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    }))
}

fn cut(batch: &Batch, most_rows: usize) -> Vec<Batch> {
    let mut parts = Vec::new();
    for start in (0..batch.len()).step_by(most_rows) {
        let mut part = batch.empty_like();
        for row in start..batch.len().min(start + most_rows) {
            part.copy(batch, row);
        }
        parts.push(part);
    }
    parts
}
