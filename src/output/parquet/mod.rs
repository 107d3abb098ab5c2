//! A timeline as Parquet: one file, or a folder that is partitioned the way Hive does it.
//! `docs/formats.md` describes the columns, which later releases must go on reading.

mod columns;
mod file;
mod partition;

use std::io::Write;

use crate::search::Batches;
use crate::trace::Field;
use crate::{Result, threads};
use columns::Columns;
pub use partition::Partition;

/// The events in a row group: enough to compress well, few enough to skip by time.
pub const GROUP_ROWS: usize = 131_072;

/// Writes events as one Parquet file.
pub(super) fn write(events: Batches, fields: &[Field], out: &mut (dyn Write + Send)) -> Result<()> {
    let columns = Columns::of_file(fields);
    let schema = columns.schema()?;
    let mut file = file::start(out, &schema)?;
    threads::map_in_order(
        events,
        |batch| columns.prepare(batch),
        |group| columns.write(group, &mut file),
    )?;
    file.finish()?;
    Ok(())
}
