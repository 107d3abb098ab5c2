//! Files to events. Nothing else in the library reads a trace. This module uses `trace` and `query`.
//!
//! A [`Trace`] is read either in any order, on all cores ([`Trace::scan`]), or as one
//! [`Timeline`]. A [`Request`] says what the caller needs, so that the reader can skip the rest.
//!
//! One reading of the files is a pass. The `driver` gives each file to `source`, which opens it as
//! `chunks` of text or as `parquet`. A text goes through four layers, each written once:
//! `containers`, `wrappers`, `formats` and `vocabulary`. For a timeline, the `sorter` comes last.

mod ambiguous_times;
mod chunks;
mod clean;
mod containers;
mod copies;
mod date_inference;
mod driver;
mod emitter;
mod explain;
mod first_look;
mod formats;
mod inputs;
mod labels;
mod llm_agents;
mod options;
mod overwrite;
pub mod parquet;
mod prefilter;
mod progress;
mod report;
mod request;
mod scan;
mod simd;
mod sorter;
mod source;
mod spill;
mod tag_order;
mod template_mining;
pub mod templates;
mod timeline;
mod trace;
mod typos;
mod vocabulary;
mod wrappers;

pub use formats::{FormatName, Layout, MAX_DEPTH};
pub use labels::{Failures, Label, Labels, TargetMatch};
pub use options::{FieldMap, MAX_RECORD, Options, RunBy, Shift};
pub use progress::Progress;
pub use report::{FileReport, Flaw, FlawedLines, RenamedField};
pub use request::Request;
pub use scan::RunTimes;
pub use timeline::Timeline;
pub use trace::Trace;
pub use vocabulary::{Producer, ProducerSample, Scale, Vocabulary};
