//! The header of a line of text: its time, level and logger, and where its message starts.
//!
//! No layout is built in. The time is found by its form, the level by its name, and the logger by
//! its place next to them. `styled` reads a line in the [`Style`] of its file, and `standalone`
//! reads one with no file around it to learn from.

mod fields;
mod level;
mod logger;
mod request_id;
mod standalone;
mod style;
mod styled;
mod tags;
pub(in crate::ingest) mod times;
pub(in crate::ingest) mod tokens;
mod untimed;

pub(in crate::ingest) use fields::Header;
pub(super) use level::SUPPLEMENT_LABELS;
pub(super) use style::{LevelPlace, Loggers, Style, TimePlace};
pub(in crate::ingest) use style::{MAX_HEADER_FIELDS, TimeSyntax};
pub(super) use tags::set_tags;
pub(in crate::ingest) use times::FoundTime;
