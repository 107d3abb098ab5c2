//! What an event is: its tags, level, time and routing key, and the two ways to hold many events,
//! as a batch and as a polars frame. This module uses no other part of the library.

mod annotation;
mod batch;
mod event;
mod field;
pub mod frame;
pub mod ids;
pub mod key;
mod level;
mod message_pairs;
pub mod number;
pub mod quantity;
mod rank;
mod sighting;
mod tag;
mod tag_names;
pub mod text;
pub mod time;

pub use annotation::{AnnotationReader, AnnotationWriter, TextList};
pub use batch::Batch;
pub use event::Event;
pub use field::Field;
pub use level::{Level, LevelSet};
pub use rank::Rank;
pub use sighting::Sighting;
pub use tag::{StandardName, Tag, fold_name};
pub use tag_names::TagNames;
