//! JSON objects: one to a line, one after another, in an array, or in an array inside an envelope.
//! Each of those layouts is a format of its own, and all find an object's members with [`scan`].

mod envelope;
mod json_lines;
mod objects;
mod recognition;
pub(in crate::ingest) mod scan;
mod shape;
mod stream;
pub(super) mod values;

pub(super) use envelope::recognise as recognise_envelope;
pub(super) use json_lines::recognise as recognise_lines;
pub(super) use objects::{FILLER, read_objects};
pub(super) use recognition::{is_document, is_unfinished};
pub use scan::MAX_DEPTH;
pub(super) use stream::recognise as recognise_stream;

/// The start of the escape with which JSON may write any letter.
pub(super) const ESCAPE: &str = "\\u00";
