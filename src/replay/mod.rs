//! Events at their recorded pace, and RabbitMQ in both directions. This module uses `ingest` and what that uses.

mod broker;
mod pace;
mod playback;
mod publisher;
mod recorder;

pub use broker::Address;
pub use pace::{Pace, Speed};
pub use playback::Playback;
pub use publisher::Publisher;
pub use recorder::{Recorder, open_recording};
