//! Results on their way out: rows as a table, CSV or JSON Lines; events also as keys or Parquet;
//! JUnit; the HTML report. Log text stays text in each. The words and columns of a result are
//! chosen here, from the typed values that an analysis returns.

pub mod cases;
pub mod causes;
pub mod clocks;
mod csv;
pub mod destination;
pub mod differences;
mod encoder;
pub mod events;
mod form;
mod jsonl;
pub mod junit;
pub mod mutants;
pub mod net_analysis;
pub mod notes;
pub mod overview;
pub mod parquet;
pub mod report;
mod rows;
pub mod secrets;
pub mod sequences;
pub mod spans;
pub mod sql;
mod table;
pub mod verdicts;

pub use form::{Appearance, Form};
pub use rows::Rows;
