//! Deals out the row groups of one Parquet file to the threads. A row's number in the file stands in
//! for its line.

use std::sync::atomic::{AtomicUsize, Ordering};

use polars_arrow::bitmap::Bitmap;

use super::file::Rows;
use super::pushdown;
use super::rows::DecodedRows;
use super::table::Table;
use crate::ingest::containers::OpenInput;
use crate::ingest::emitter::Sink;
use crate::ingest::report::FileReport;
use crate::ingest::request::Plan;
use crate::{Error, Result};

/// How many row groups a sample has. The first alone may be very small.
const SAMPLED_ROW_GROUPS: usize = 2;

/// One Parquet file that is being read, by any number of threads.
pub(in crate::ingest) struct ParquetReader {
    table: Table,
    next_group: AtomicUsize,
}

impl ParquetReader {
    pub fn open(
        plan: &Plan,
        index: usize,
        open_input: OpenInput,
        report: &mut FileReport,
    ) -> Result<Self> {
        Ok(Self {
            table: Table::open(plan, index, open_input, report)?,
            next_group: AtomicUsize::new(0),
        })
    }

    /// Reads one more row group, and gives its report; `None` once all have been taken.
    pub fn read_next(&self, plan: &Plan, sink: Sink) -> Result<Option<FileReport>> {
        let table = &self.table;
        let group_index = self.next_group.fetch_add(1, Ordering::Relaxed);
        if plan.sample_bytes.is_some() && group_index >= SAMPLED_ROW_GROUPS {
            return Ok(None);
        }
        let Some(group) = table.file.row_groups().get(group_index) else {
            return Ok(None);
        };
        plan.trace.progress.advance(group.compressed_size());

        let file_name = &plan.trace.files()[table.index];
        let damaged =
            |error| Error::in_file(file_name, format!("the Parquet data is damaged ({error})"));
        let mask = pushdown::rows_that_can_match(table, plan, group).map_err(damaged)?;
        let mask = mask.as_ref();
        let none_can_match = mask.is_some_and(|mask| mask.set_bits() == 0);
        if none_can_match || group.num_rows() == 0 {
            return Ok(Some(FileReport::default()));
        }
        let decoded = DecodedRows::decode(table, Rows { group, mask }).map_err(damaged)?;
        let lines = self.line_numbers(group_index, mask);
        Ok(Some(decoded.emit(plan, &lines, sink)?))
    }

    /// The line numbers of a group's rows that are in the mask. The file's first row is line 1.
    fn line_numbers(&self, group_index: usize, mask: Option<&Bitmap>) -> Vec<u64> {
        let groups = self.table.file.row_groups();
        let earlier_groups = groups[..group_index].iter();
        let earlier_rows: usize = earlier_groups.map(|group| group.num_rows()).sum();
        let line_of = |row: usize| (earlier_rows + row + 1) as u64;
        match mask {
            Some(mask) => mask.true_idx_iter().map(line_of).collect(),
            None => (0..groups[group_index].num_rows()).map(line_of).collect(),
        }
    }
}
