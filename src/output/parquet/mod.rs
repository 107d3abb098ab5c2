//! A timeline as Parquet: one file, or a folder that is partitioned the way Hive does it.
//! `docs/formats.md` describes the columns, which later releases must go on reading.

mod file;
mod partition;

pub use file::GROUP_ROWS;
pub(super) use file::write;
pub use partition::Partition;
