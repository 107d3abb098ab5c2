//! What is in a trace, for `summary` and for the report. `contents` reads it; `facts` puts it into
//! words, `text` lays out the facts for a terminal, and `rows` lists everything for a program.

mod contents;
mod facts;
mod rows;
mod text;

pub use contents::{FileLine, Overview};
