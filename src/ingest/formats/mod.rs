//! The third layer of reading: the syntaxes of records, one to a file or folder. Each implements
//! [`Format`], and [`recognition`] chooses among them.
//!
//! They share `lines`, `records` and `strays`, which find the borders of records, and `header` and
//! `loose`, which read a line that has no named fields.

mod acl;
mod broker;
mod csv;
mod fit;
mod format;
mod format_name;
mod found_record;
pub(super) mod header;
pub(super) mod json;
pub(super) mod keys;
mod layout;
pub(super) mod lines;
mod logfmt;
pub(super) mod loose;
mod pattern;
pub(super) mod recognition;
mod records;
mod sample;
pub(super) mod spans;
mod strays;
#[cfg(test)]
pub(super) mod test_log;
pub(super) mod text;
mod w3c;
mod xes;

pub(super) use fit::{Confidence, Fit};
use format::MAX_DOCUMENT;
pub(super) use format::{Format, too_long};
pub use format_name::FormatName;
use found_record::FoundRecord;
pub use json::MAX_DEPTH;
pub use layout::Layout;
pub(super) use sample::Sample;
