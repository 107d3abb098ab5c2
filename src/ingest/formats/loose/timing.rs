//! What a wrapper's times say of two lines: whether they may have been written together, as the
//! lines of one record are.

use crate::ingest::emitter::Emitter;
use crate::trace::time::{MILLISECOND, SECOND};

/// Lines that a wrapper timed further apart than this were not written at once.
const MAX_GAP_IN_ONE_WRITE: i64 = 500 * MILLISECOND;
/// Messages are often timed in whole seconds, which may tick over between two of them.
const MAX_GAP_BETWEEN_MESSAGES: i64 = SECOND;

/// When a line was written, compared with the line before it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Timing {
    /// There is no wrapper, or it has no times.
    Untimed,
    /// The wrapper left this line without a frame, as part of the one before.
    Unframed,
    /// So close in time that both may be of one write.
    AtOnce,
    /// Close in time, but sent as a message of its own, as in syslog.
    SameSecond,
    /// Too long after the line before to be part of its record.
    Apart,
}

impl Timing {
    /// Compares two lines, which are given by their numbers.
    pub fn between(earlier_line: u64, line: u64, out: &Emitter) -> Self {
        let Some(wrapping) = out.wrapping else {
            return Self::Untimed;
        };
        let gap = match (wrapping.time_of(earlier_line), wrapping.time_of(line)) {
            (None, None) => return Self::Untimed,
            (Some(_), None) => return Self::Unframed,
            (None, Some(_)) => return Self::AtOnce,
            (Some(earlier), Some(time)) => time.saturating_sub(earlier),
        };
        let are_messages = wrapping.frames_messages();
        if are_messages && gap <= MAX_GAP_BETWEEN_MESSAGES {
            Self::SameSecond
        } else if !are_messages && gap <= MAX_GAP_IN_ONE_WRITE {
            Self::AtOnce
        } else {
            Self::Apart
        }
    }
}
