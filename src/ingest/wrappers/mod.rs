//! The second layer of reading: what a container runtime, a CI runner or syslog puts around each line.
//! A wrapper gives the line's exact time, its stream and its source. What each source wrote to each
//! stream is then read as a log of its own, in whatever format it has.

mod docker;
mod frame;
mod kubernetes;
mod reader;
mod recognition;
mod stream;
mod syslog;
mod timestamp;
mod wrapper;
mod wrapping;

pub(super) use recognition::recognise;
pub(super) use wrapping::Wrapping;
