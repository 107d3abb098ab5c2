//! Parquet as a trace: ours, which keeps its source lines, or anybody's, read as a table would be.
//! Row groups that cannot match are skipped, and of the others only the rows that can are decoded.

mod columns;
mod file;
mod pushdown;
mod reader;
mod rows;
mod table;
mod values;
mod version;

pub(super) use reader::ParquetReader;
pub use version::{VERSION, VERSION_KEY};
