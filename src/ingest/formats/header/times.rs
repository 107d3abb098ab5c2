//! Finds the time in a line of a text log.

use std::ops::{Range, RangeInclusive};

use super::style::Clocking;
use crate::trace::time::{Day, Stamp};

/// How far into a line a time is looked for, where it may be anywhere.
const FARTHEST: usize = 600;
/// The counts of nanoseconds since 1970 that are likelier a time than another number: 1995 to 2096.
const LIKELY_EPOCHS: Range<i64> = 800_000_000_000_000_000..4_000_000_000_000_000_000;

/// A time in its line.
#[derive(Clone, Debug, Default)]
pub(in crate::ingest) struct FoundTime {
    /// `None` if it has the shape of a time, and is none.
    pub stamp: Option<Stamp>,
    pub place: Range<usize>,
    /// How many words are before it.
    pub word: usize,
}

/// The first time that starts one of some words, which are counted from the position `from`.
#[inline]
pub(in crate::ingest) fn in_words(
    line: &str,
    from: usize,
    clocking: &Clocking,
    words: RangeInclusive<usize>,
) -> Option<FoundTime> {
    let bytes = line.as_bytes();
    let mut start = from;
    for word in 0..=*words.end() {
        if words.contains(&word) {
            let at = start + before_time(&bytes[start..]);
            if let Some((stamp, length)) = scan(&line[at..], clocking) {
                return Some(FoundTime {
                    stamp: Some(stamp),
                    place: at..at + length,
                    word,
                });
            }
        }
        start += 1 + bytes[start..]
            .iter()
            .position(|byte| matches!(byte, b' ' | b'\t' | b'|' | b']'))?;
        start += bytes[start..]
            .iter()
            .take_while(|byte| matches!(byte, b' ' | b'\t' | b'|'))
            .count();
    }
    None
}

/// The length of what a word has before its time: punctuation, or glog's letter for the level.
#[inline]
fn before_time(word: &[u8]) -> usize {
    match word {
        [b'0'..=b'9', ..] => 0,
        [b'I' | b'W' | b'E' | b'F', b'0'..=b'2', ..] => 1,
        _ => word
            .iter()
            .take(6)
            .take_while(|byte| b"[(<{\"'#=*@".contains(byte))
            .count(),
    }
}

/// The first time that starts a word, or follows punctuation inside one.
pub(super) fn anywhere(line: &str, clocking: &Clocking) -> Option<FoundTime> {
    let bytes = line.as_bytes();
    let may_start = |at: &usize| {
        bytes[*at].is_ascii_alphanumeric()
            && (*at == 0 || b" \t[(<{\"'=:,;|".contains(&bytes[at - 1]))
    };
    (0..bytes.len().min(FARTHEST))
        .filter(may_start)
        .find_map(|at| {
            let (stamp, length) = scan(&line[at..], clocking)?;
            Some(FoundTime {
                stamp: Some(stamp),
                place: at..at + length,
                word: 0,
            })
        })
}

#[inline]
fn scan(text: &str, clocking: &Clocking) -> Option<(Stamp, usize)> {
    let is_dateless = |stamp: &Stamp| {
        matches!(
            stamp,
            Stamp::Wall {
                day: Day::Absent,
                ..
            }
        )
    };
    match clocking {
        Clocking::Stated(format) => format.scan(text),
        Clocking::Dated => Stamp::scan(text).filter(|(stamp, _)| !is_dateless(stamp)),
        Clocking::TimeOfDay => Stamp::scan(text).filter(|(stamp, _)| is_dateless(stamp)),
        Clocking::Epoch => scan_epoch(text),
    }
}

fn scan_epoch(text: &str) -> Option<(Stamp, usize)> {
    let digits = |text: &str| {
        text.bytes()
            .take_while(|byte| byte.is_ascii_digit() || *byte == b'.')
            .count()
    };
    let mut length = digits(text);
    if let Some(exponent) = text[length..]
        .strip_prefix("e+")
        .or(text[length..].strip_prefix('E'))
    {
        length = text.len() - exponent.len() + digits(exponent);
    }
    let stamp = Stamp::epoch(&text[..length], None)?;
    let ends_word = !text[length..].starts_with(|c: char| c.is_ascii_alphabetic());
    matches!(stamp, Stamp::Epoch(nanos) if ends_word && LIKELY_EPOCHS.contains(&nanos))
        .then_some((stamp, length))
}

/// What starts a line as an ISO time would, but is no time that can be, such as `0001-01-01 00:00:00`.
pub(super) fn impossible(line: &str) -> Option<FoundTime> {
    const SHAPE: &[u8] = b"0000-00-00 00:00:00";
    let start = before_time(line.as_bytes());
    let fits = |(wanted, byte): (&u8, &u8)| match wanted {
        b'0' => byte.is_ascii_digit(),
        b'-' => matches!(byte, b'-' | b'/'),
        b' ' => matches!(byte, b' ' | b'T'),
        _ => byte == wanted,
    };
    let (candidate, rest) = line.as_bytes()[start..].split_at_checked(SHAPE.len())?;
    let ending = rest
        .iter()
        .take_while(|byte| byte.is_ascii_digit() || b".,:+-Z".contains(byte))
        .count();
    let place = start..start + SHAPE.len() + ending;
    SHAPE.iter().zip(candidate).all(fits).then_some(FoundTime {
        stamp: None,
        place,
        word: 0,
    })
}
