//! Reads a Parquet file as a trace. In a file that this program saved, each event keeps its source
//! file and line. Any other file is read as a table. Only the rows that can match are decoded.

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
