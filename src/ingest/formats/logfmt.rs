//! logfmt: lines of `name=value` pairs, with quotes around values that hold spaces.
//! Other output may stand between them.

use std::ops::Range;

use bumpalo::Bump;

use super::json::scan;
use super::loose::Keep;
use super::{Confidence, Fit, Format, Sample, lines, strays};
use crate::ingest::emitter::Emitter;
use crate::ingest::vocabulary::{BindingCache, Guesses, Naming, Record};
use crate::trace::Tag;

/// How many records are enough to show what the fields hold.
const SAMPLE_RECORDS: usize = 24;
/// A line with a single pair is as likely to be from a configuration or a message as from logfmt.
const MIN_PAIRS: usize = 2;

#[derive(Clone)]
struct Logfmt {
    bindings: BindingCache,
}

/// The name and the start of the value, if a word is a pair.
fn as_pair(word: &str) -> Option<(&str, &str)> {
    let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | '@' | '/');
    let name_length = word.find(|c| !is_in_name(c))?;
    if name_length == 0 {
        return None;
    }
    let (name, rest) = word.split_at(name_length);
    Some((name, rest.strip_prefix('=')?))
}

/// The place of the first word from a position on.
#[inline]
fn next_word(bytes: &[u8], from: usize) -> Option<Range<usize>> {
    let rest = bytes[from..].trim_ascii_start();
    if rest.is_empty() {
        return None;
    }
    let start = bytes.len() - rest.len();
    let length = rest
        .iter()
        .take_while(|byte| !byte.is_ascii_whitespace())
        .count();
    Some(start..start + length)
}

/// Whether the words after a pair belong to its value. People who type such lines leave the quotes off
/// a message or a time.
#[inline]
fn takes_following_words(name: &str) -> bool {
    matches!(name, "msg" | "message" | "time" | "ts")
}

/// Puts the pairs of a line in `pairs`, and returns whether the line is logfmt: it starts with a pair,
/// has more, and closes its quotes. A word that is part of no value becomes a name with an empty
/// value.
#[must_use]
pub(super) fn split<'a>(line: &'a str, arena: &'a Bump, pairs: &mut Record<'a>) -> bool {
    pairs.clear();
    let bytes = line.as_bytes();
    let mut at = 0;
    // Where the last value starts, if more words may belong to it.
    let mut open_value_start = None;
    while let Some(place) = next_word(bytes, at) {
        let word = &line[place.clone()];
        at = place.end;
        let Some((name, value)) = as_pair(word) else {
            let Some((_, last_value)) = pairs.last_mut() else {
                return false;
            };
            match open_value_start {
                Some(start) => *last_value = &line[start..place.end],
                None => pairs.push((word, "")),
            }
            continue;
        };
        let value_start = place.end - value.len();
        if value.starts_with('"') {
            let Some(quoted) = scan::string(bytes, value_start + 1) else {
                return false;
            };
            pairs.push((name, quoted.text(line, arena)));
            open_value_start = None;
            at = quoted.end + 1;
        } else {
            pairs.push((name, value));
            open_value_start = if takes_following_words(name) {
                Some(value_start)
            } else {
                None
            };
        }
    }
    pairs.len() >= MIN_PAIRS
}

fn is_logfmt_line(line: &str) -> bool {
    let starts_with_pair = as_pair(line.trim_ascii_start()).is_some();
    starts_with_pair && split(line, &Bump::new(), &mut Vec::new())
}

/// Whether at least half of a line's names have values. A text log's line may start with a pair, but
/// is mostly words.
fn is_mostly_pairs(line: &str, pairs: &Record) -> bool {
    let with_value = pairs
        .iter()
        .filter(|(name, _)| line.contains(&format!("{name}=")))
        .count();
    with_value * 2 >= pairs.len()
}

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let arena = Bump::new();
    let mut records = Vec::new();
    for line in sample.non_blank_lines() {
        let mut pairs = Vec::new();
        if !split(line, &arena, &mut pairs) {
            continue;
        }
        if sample.is_stated || is_mostly_pairs(line, &pairs) {
            records.push(pairs);
        }
        if records.len() == SAMPLE_RECORDS {
            break;
        }
    }
    if records.is_empty() {
        return None;
    }
    let bindings = BindingCache::new(Naming::Open, Guesses::of(&records, sample.options()));
    Some(Fit::new(Logfmt { bindings }, Confidence::Named))
}

impl Format for Logfmt {
    fn name(&self) -> String {
        "logfmt".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        let mut pairs = Vec::new();
        let mut start = 0;
        while start < text.len() {
            let end = lines::end(text, start);
            let line = lines::without_cr(&text[start..end]);
            if !split(line, out.arena, &mut pairs) {
                start = strays::read_strays(
                    text,
                    start,
                    Keep::WithTimeLevelOrCrash,
                    is_logfmt_line,
                    out,
                );
                continue;
            }
            if self.bindings.fill(&pairs, out) {
                // A wrapper mixes in other programs' lines, among which an event with no message
                // would look blank. So the whole line stands in for a missing message.
                if out.wrapping.is_some() {
                    out.event.set_default(Tag::MESSAGE, line);
                }
                out.emit();
            }
            if end < text.len() {
                out.line += 1;
            }
            start = end + 1;
        }
    }

    fn chunk_end(&self, bytes: &[u8]) -> usize {
        strays::cut_own_lines(bytes, is_logfmt_line)
    }

    fn records_at(&self, text: &str, hits: &[usize]) -> Option<Vec<Range<usize>>> {
        Some(strays::own_lines_around(text, hits, is_logfmt_line))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::formats::test_log::read;

    #[track_caller]
    fn assert_splits(line: &str, wanted: &[(&str, &str)]) {
        let arena = Bump::new();
        let mut pairs = Vec::new();
        assert!(split(line, &arena, &mut pairs));
        assert_eq!(pairs, wanted);
    }

    #[test]
    fn quotes_hold_spaces_and_escapes() {
        assert_splits(
            r#"a="x \"y\" z=1" b= c=2"#,
            &[("a", r#"x "y" z=1"#), ("b", ""), ("c", "2")],
        );
    }

    #[test]
    fn only_a_message_or_a_time_takes_the_following_words() {
        assert_splits(
            "msg=disk is  full code=7 retry",
            &[("msg", "disk is  full"), ("code", "7"), ("retry", "")],
        );
    }

    #[test]
    fn other_lines_are_not_logfmt() {
        for line in ["", "a=1", "started a=1 b=2", "=1 b=2", "a=1 b=\"open"] {
            assert!(!is_logfmt_line(line), "{line}");
        }
    }

    #[test]
    fn a_crash_between_records_is_an_event() {
        let text = "time=2024-05-01T10:00:00Z level=info msg=up\n\
                    panic: out of range\n\
                    time=2024-05-01T10:00:02Z level=warn msg=\"up again\"\n";
        let reading = read(text, "file_line level message");
        assert_eq!(reading.format, "logfmt");
        assert_eq!(
            reading.rows,
            [
                "1|INFO|up",
                "2|ERROR|panic: out of range",
                "3|WARNING|up again"
            ]
        );
    }
}
