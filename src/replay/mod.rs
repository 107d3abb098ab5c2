//! Events at their recorded pace, and RabbitMQ in both directions: publishing a trace, and
//! recording one. This module uses `ingest` and what that uses.

mod address;
mod connection;
mod pace;
mod playback;
mod publisher;
mod recorder;
mod recording;

pub use address::Address;
pub use pace::{Pace, Speed};
pub use playback::Playback;
pub use publisher::Publisher;
pub use recorder::Recorder;
pub use recording::open_recording;
