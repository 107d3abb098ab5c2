//! The reasons for which a file is not read, and the test of whether its bytes are text at all.

use std::fmt;

/// This many bytes are enough to tell text from other data.
const CHECKED_BYTES: usize = 4096;
/// In UTF-16, every other byte of English text is zero. One zero in this many bytes is taken as
/// proof.
const BYTES_PER_ZERO_IN_UTF16: usize = 4;
/// Text has fewer than one control character in this many bytes. Random data has one in ten.
const BYTES_PER_CONTROL_IN_TEXT: usize = 32;

/// Why a text has no format.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::ingest) enum Unread {
    Empty,
    /// It is a table that says which runs passed, and holds no events.
    Labels,
    Binary,
    Utf16,
    CarriageReturns,
    /// Its first record goes on beyond what has been looked at.
    Unfinished,
    Unknown,
}

impl fmt::Display for Unread {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Empty => "empty",
            Self::Labels => "labels of runs",
            Self::Binary => "not text",
            Self::Utf16 => "UTF-16 with no byte order mark; say --encoding utf-16le or utf-16be",
            Self::CarriageReturns => "its lines end in a carriage return alone",
            Self::Unfinished => "the JSON is cut short before its first record ends",
            Self::Unknown => "no known format",
        })
    }
}

/// Fails unless the first bytes of a file are text in lines.
pub(super) fn require_text(head: &[u8]) -> Result<(), Unread> {
    let start = &head[..head.len().min(CHECKED_BYTES)];
    let lone_zeros = count_lone_zeros(start);
    if lone_zeros > start.len() / BYTES_PER_ZERO_IN_UTF16 {
        return Err(Unread::Utf16);
    }

    let controls = start
        .iter()
        .filter(|byte| is_foreign_to_text(**byte))
        .count();
    // Even the shortest text may have one control character.
    let max_controls = start.len() / BYTES_PER_CONTROL_IN_TEXT + 1;
    if lone_zeros + controls > max_controls {
        return Err(Unread::Binary);
    }

    let has_line_feed = memchr::memchr(b'\n', head).is_some();
    if !has_line_feed && memchr::memchr_iter(b'\r', head).count() > 1 {
        return Err(Unread::CarriageReturns);
    }
    Ok(())
}

/// Runs of zeros are not counted, because a log has them where it was truncated while open.
fn count_lone_zeros(bytes: &[u8]) -> usize {
    // Most files have no zero, which this finds much sooner than the loop below.
    if memchr::memchr(b'\0', bytes).is_none() {
        return 0;
    }
    let is_lone_zero =
        |window: &&[u8]| matches!(window, [before, 0, after] if *before != 0 && *after != 0);
    bytes.windows(3).filter(is_lone_zero).count()
}

/// Whether a byte is a control character, other than zero, white space and the escape that starts a
/// colour code.
fn is_foreign_to_text(byte: u8) -> bool {
    matches!(byte, 0x01..=0x08 | 0x0e..=0x1a | 0x1c..=0x1f)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_and_runs_of_zeros_are_text() {
        assert_eq!(
            require_text(b"\x1b[1mready\x1b[0m\n\0\0\0\0\0\0open\n"),
            Ok(())
        );
    }

    #[test]
    fn what_is_not_text_in_lines() {
        assert_eq!(require_text(b"r\0e\0a\0d\0y\0\n\0"), Err(Unread::Utf16));
        assert_eq!(require_text(b"\x7fELF\x02\x01\x01"), Err(Unread::Binary));
        assert_eq!(require_text(b"ready\ropen\r"), Err(Unread::CarriageReturns));
    }
}
