//! Finds the time in a line of text: at the start of one of its first words, or anywhere.

use std::ops::{Range, RangeInclusive};

use super::style::TimeSyntax;
use crate::trace::time::{Day, SECOND, Stamp};

/// How many bytes of a line are searched for a time that may be anywhere. This bounds the cost of a
/// long line that has none.
const MAX_SEARCH_LENGTH: usize = 600;
/// The counts since 1970 that are likelier a time than another number: 1995 to 2096.
const LIKELY_EPOCHS: Range<i64> = 800_000_000 * SECOND..4_000_000_000 * SECOND;

/// The range of words that makes [`in_words`] look only at the first.
pub(super) const FIRST_WORD: RangeInclusive<usize> = 0..=0;

/// The marks that may stand before a time in the same word.
const OPENING_MARKS: &[u8] = b"[(<{\"'#=*@";
/// A longer run of marks is a rule or a decoration.
const MAX_OPENING_MARKS: usize = 6;

/// A time in its line.
#[derive(Clone, Debug, Default)]
pub(in crate::ingest) struct FoundTime {
    /// `None` if the text has the shape of a time, but no such time exists.
    pub stamp: Option<Stamp>,
    pub place: Range<usize>,
    /// How many words of the line are before the time.
    pub words_before: usize,
}

/// Whether a line starts with a time.
pub(in crate::ingest) fn has_time(line: &str) -> bool {
    let line_start = 0;
    let starts_with = |time_syntax| in_words(line, line_start, &time_syntax, FIRST_WORD).is_some();
    starts_with(TimeSyntax::Dated) || starts_with(TimeSyntax::TimeOfDay)
}

/// The first time that starts a word whose index is in `words`. Word 0 is at the position `from`.
#[inline]
pub(in crate::ingest) fn in_words(
    line: &str,
    from: usize,
    time_syntax: &TimeSyntax,
    words: RangeInclusive<usize>,
) -> Option<FoundTime> {
    let bytes = line.as_bytes();
    let mut word_start = from;
    for word in 0..=*words.end() {
        if words.contains(&word) {
            let start = word_start + prefix_length(&bytes[word_start..]);
            if let Some((stamp, length)) = scan(&line[start..], time_syntax) {
                return Some(FoundTime {
                    stamp: Some(stamp),
                    place: start..start + length,
                    words_before: word,
                });
            }
        }
        word_start = next_word(bytes, word_start)?;
    }
    None
}

/// Where the word after the one at `start` begins.
#[inline]
fn next_word(line: &[u8], start: usize) -> Option<usize> {
    let is_gap = |byte: &u8| matches!(byte, b' ' | b'\t' | b'|');
    let length = line[start..]
        .iter()
        .position(|byte| is_gap(byte) || *byte == b']')?;
    let after_word = start + length + 1;
    let gap = line[after_word..]
        .iter()
        .take_while(|byte| is_gap(byte))
        .count();
    Some(after_word + gap)
}

/// The length of what a word has before its time: punctuation, or glog's letter for the level.
#[inline]
fn prefix_length(word: &[u8]) -> usize {
    match word {
        [b'0'..=b'9', ..] => 0,
        // The letter is followed by a month or a year, as in `I0324` and `E20260324`.
        [b'I' | b'W' | b'E' | b'F', b'0'..=b'2', ..] => 1,
        _ => word
            .iter()
            .take(MAX_OPENING_MARKS)
            .take_while(|byte| OPENING_MARKS.contains(byte))
            .count(),
    }
}

/// The first time that starts a word, or follows punctuation inside one.
pub(super) fn anywhere(line: &str, time_syntax: &TimeSyntax) -> Option<FoundTime> {
    let bytes = line.as_bytes();
    for start in 0..bytes.len().min(MAX_SEARCH_LENGTH) {
        if may_start_time(bytes, start)
            && let Some((stamp, length)) = scan(&line[start..], time_syntax)
        {
            return Some(FoundTime {
                stamp: Some(stamp),
                place: start..start + length,
                words_before: 0,
            });
        }
    }
    None
}

fn may_start_time(line: &[u8], position: usize) -> bool {
    if !line[position].is_ascii_alphanumeric() {
        return false;
    }
    const SPACE_AND_PUNCTUATION: &[u8] = b" \t[(<{\"'=:,;|";
    position == 0 || SPACE_AND_PUNCTUATION.contains(&line[position - 1])
}

/// The time at the start of a text, and its length.
#[inline]
fn scan(text: &str, time_syntax: &TimeSyntax) -> Option<(Stamp, usize)> {
    let is_dateless = |stamp: &Stamp| matches!(stamp.day(), Some(Day::Absent));
    match time_syntax {
        TimeSyntax::Stated(format) => format.scan(text),
        TimeSyntax::Dated => Stamp::scan(text).filter(|(stamp, _)| !is_dateless(stamp)),
        TimeSyntax::TimeOfDay => Stamp::scan(text).filter(|(stamp, _)| is_dateless(stamp)),
        TimeSyntax::Epoch => scan_epoch(text),
    }
}

fn scan_epoch(text: &str) -> Option<(Stamp, usize)> {
    let mut rest = skip_number(text);
    if let Some(exponent) = rest.strip_prefix("e+").or(rest.strip_prefix('E')) {
        rest = skip_number(exponent);
    }
    if rest.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let length = text.len() - rest.len();
    let unit = None;
    let stamp = Stamp::epoch(&text[..length], unit)?;
    let is_likely = matches!(stamp, Stamp::Epoch(nanos) if LIKELY_EPOCHS.contains(&nanos));
    if is_likely {
        Some((stamp, length))
    } else {
        None
    }
}

fn skip_number(text: &str) -> &str {
    let is_of_number = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
    let length = text.bytes().take_while(is_of_number).count();
    &text[length..]
}

/// Finds text at the start of a line that only looks like an ISO time, such as
/// `0001-01-01 00:00:00`. It is meant for a line in which no real time was found.
pub(super) fn time_shaped_text(line: &str) -> Option<FoundTime> {
    const SHAPE: &[u8] = b"0000-00-00 00:00:00";
    let start = prefix_length(line.as_bytes());
    let (candidate, rest) = line.as_bytes()[start..].split_at_checked(SHAPE.len())?;
    for (expected, byte) in SHAPE.iter().zip(candidate) {
        let fits = match expected {
            b'0' => byte.is_ascii_digit(),
            b'-' => matches!(byte, b'-' | b'/'),
            b' ' => matches!(byte, b' ' | b'T'),
            _ => byte == expected,
        };
        if !fits {
            return None;
        }
    }
    let is_of_fraction_or_zone = |byte: &&u8| byte.is_ascii_digit() || b".,:+-Z".contains(byte);
    let suffix_length = rest.iter().take_while(is_of_fraction_or_zone).count();
    Some(FoundTime {
        stamp: None,
        place: start..start + SHAPE.len() + suffix_length,
        words_before: 0,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_counts_only_in_the_given_words() {
        let line = "INFO | [2026-03-24 10:15:07] ready";
        assert!(in_words(line, 0, &TimeSyntax::Dated, 0..=0).is_none());

        let time = in_words(line, 0, &TimeSyntax::Dated, 0..=2).unwrap();
        assert_eq!(time.words_before, 1);
        assert_eq!(&line[time.place], "2026-03-24 10:15:07");
    }

    #[test]
    fn a_number_is_a_time_only_in_a_likely_year() {
        let line = "id=4711 size=1774347307kB at=1774347307.25";
        let time = anywhere(line, &TimeSyntax::Epoch).unwrap();
        assert_eq!(&line[time.place], "1774347307.25");
    }

    #[test]
    fn an_impossible_time_has_a_place_and_no_stamp() {
        let line = "[0001-01-01T00:00:00.000Z] ready";
        let time = time_shaped_text(line).unwrap();
        assert_eq!(time.stamp, None);
        assert_eq!(&line[time.place], "0001-01-01T00:00:00.000Z");
    }
}
