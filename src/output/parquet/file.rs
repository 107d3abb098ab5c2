//! The settings with which polars writes each Parquet file.

use std::io::{BufWriter, Write};

use polars::error::PolarsResult;
use polars::prelude::Schema;
use polars_io::parquet::write::{
    BatchedWriter, KeyValueMetadata, ParquetCompression, ParquetWriter,
};

use crate::ingest::parquet::{VERSION, VERSION_KEY};
use crate::size::KIB;

/// This many bytes are written at a time. Finishing a file flushes them.
const BUFFER_BYTES: usize = 256 * KIB;

/// Starts a file, which says which version of the format it has.
pub(super) fn start<W: Write>(
    out: W,
    schema: &Schema,
) -> PolarsResult<BatchedWriter<BufWriter<W>>> {
    let version = (VERSION_KEY.to_owned(), VERSION.to_string());
    ParquetWriter::new(BufWriter::with_capacity(BUFFER_BYTES, out))
        .with_compression(ParquetCompression::Snappy)
        .with_key_value_metadata(Some(KeyValueMetadata::from_static(vec![version])))
        .batched(schema)
}
