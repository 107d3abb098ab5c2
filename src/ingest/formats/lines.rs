//! Splits text into lines, and finds the borders of records in formats that are made of lines.
//! Most of this runs for every line, so it searches bytes with `memchr` and copies nothing.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};

use crate::ingest::clean::readable;
use crate::ingest::emitter::Emitter;

/// How many line breaks a text has.
pub(in crate::ingest) fn count_breaks(text: impl AsRef<[u8]>) -> u64 {
    memchr_iter(b'\n', text.as_ref()).count() as u64
}

/// Whether a line has nothing but white space.
#[inline]
pub(super) fn is_blank(line: &str) -> bool {
    line.trim_ascii_start().is_empty()
}

/// How many of a text's lines are not blank.
pub(in crate::ingest) fn count_non_blank(text: &str) -> usize {
    text.lines().filter(|line| !is_blank(line)).count()
}

/// How many bytes of white space a line starts with.
#[inline]
pub(super) fn indent_length(line: &str) -> usize {
    line.len() - line.trim_ascii_start().len()
}

/// The part of a text that comes before `rest`, which is the end of that text.
#[inline]
pub(super) fn before<'a>(text: &'a str, rest: &str) -> &'a str {
    &text[..text.len() - rest.len()]
}

/// The position after the last line break in `bytes`, or 0 if there is none.
pub(in crate::ingest) fn end_of_whole_lines(bytes: &[u8]) -> usize {
    memrchr(b'\n', bytes).map_or(0, |line_break| line_break + 1)
}

/// A text without its last line, if that has no line break.
pub(super) fn whole(text: &str) -> &str {
    &text[..end_of_whole_lines(text.as_bytes())]
}

/// Where the line that holds a position starts.
#[inline]
pub(super) fn start(text: &str, position: usize) -> usize {
    end_of_whole_lines(&text.as_bytes()[..position])
}

/// Where the line that holds a position ends, before its line break.
#[inline]
pub(in crate::ingest) fn end(text: &str, position: usize) -> usize {
    match memchr(b'\n', &text.as_bytes()[position..]) {
        Some(length) => position + length,
        None => text.len(),
    }
}

/// Where the line after the one that holds a position starts, or else where the text ends.
#[inline]
fn next_start(text: &str, position: usize) -> usize {
    (end(text, position) + 1).min(text.len())
}

/// A line without its carriage return.
#[inline]
pub(in crate::ingest) fn without_cr(line: &str) -> &str {
    // `strip_suffix` would call `memcmp` for each line.
    if line.as_bytes().last() == Some(&b'\r') {
        &line[..line.len() - 1]
    } else {
        line
    }
}

/// A text's first line without its line end, and the lines after it.
pub(in crate::ingest) fn split_first(text: &str) -> (&str, &str) {
    let line_end = end(text, 0);
    let line = without_cr(&text[..line_end]);
    let rest = text.get(line_end + 1..).unwrap_or("");
    (line, rest)
}

/// The rest of a text from the first line that passes a test. It is empty if none does.
pub(super) fn skip_until(text: &str, test: impl Fn(&str) -> bool) -> &str {
    let mut rest = text;
    while !rest.is_empty() {
        let (line, after_line) = split_first(rest);
        if test(line) {
            break;
        }
        rest = after_line;
    }
    rest
}

/// One line of a text.
pub(super) struct NumberedLine<'a> {
    /// The line without its line end.
    pub text: &'a str,
    pub number: u64,
    /// False for a last line that may have been cut short.
    pub has_break: bool,
}

/// Goes through the lines of a text, and shows how far it has come.
pub(super) struct NumberedLines<'a> {
    text: &'a str,
    /// Where the next line starts.
    pub position: usize,
    /// The number of the line that holds that position.
    pub next_number: u64,
}

impl<'a> NumberedLines<'a> {
    pub fn new(text: &'a str, first_number: u64) -> Self {
        Self {
            text,
            position: 0,
            next_number: first_number,
        }
    }

    #[inline]
    pub fn next_line(&mut self) -> Option<NumberedLine<'a>> {
        if self.position >= self.text.len() {
            return None;
        }
        let line_end = end(self.text, self.position);
        let line = NumberedLine {
            text: without_cr(&self.text[self.position..line_end]),
            number: self.next_number,
            has_break: line_end < self.text.len(),
        };
        self.position = line_end;
        if line.has_break {
            self.position += 1;
            self.next_number += 1;
        }
        Some(line)
    }
}

/// Calls `read` with each line that is not blank, and keeps `out.line` up to date.
#[inline]
pub(in crate::ingest) fn each<'a, 's>(
    text: &'a str,
    out: &mut Emitter<'a, 's>,
    mut read: impl FnMut(&'a str, &mut Emitter<'a, 's>),
) {
    let mut reader = NumberedLines::new(text, out.line);
    while let Some(line) = reader.next_line() {
        if !is_blank(line.text) {
            read(line.text, out);
        }
        if line.has_break {
            out.line += 1;
        }
    }
}

/// The lines that hold some positions, with neighbours joined.
pub(in crate::ingest) fn around(text: &str, hits: &[usize]) -> Vec<Range<usize>> {
    let every_line_is_border = |_: usize| true;
    stretches_around(text, hits, every_line_is_border)
}

/// The records that hold some positions, with neighbours joined. `starts_record(line before, line)`
/// says whether a line starts a record.
pub(in crate::ingest) fn records_around(
    text: &str,
    hits: &[usize],
    starts_record: impl Fn(&str, &str) -> bool,
) -> Vec<Range<usize>> {
    stretches_around(text, hits, |line_start| {
        let previous_line = &text[start(text, line_start - 1)..line_start - 1];
        let line = &text[line_start..end(text, line_start)];
        starts_record(without_cr(previous_line), without_cr(line))
    })
}

/// The stretches around some ascending positions. Each reaches out to the nearest starts of lines
/// that `is_border` accepts.
fn stretches_around(
    text: &str,
    hits: &[usize],
    is_border: impl Fn(usize) -> bool,
) -> Vec<Range<usize>> {
    let mut stretches: Vec<Range<usize>> = Vec::new();
    for &hit in hits {
        let covered = stretches.last().map_or(0, |last| last.end);
        if hit < covered {
            continue;
        }
        let mut from = start(text, hit);
        while from > covered && !is_border(from) {
            from = start(text, from - 1);
        }
        let mut to = next_start(text, hit);
        while to < text.len() && !is_border(to) {
            to = next_start(text, to);
        }
        match stretches.last_mut() {
            Some(last) if last.end == from => last.end = to,
            _ => stretches.push(from..to),
        }
    }
    stretches
}

/// The position of the last whole line that starts a record, by `starts_record(line before, line)`.
pub(in crate::ingest) fn cut_records(
    bytes: &[u8],
    starts_record: impl Fn(&str, &str) -> bool,
) -> usize {
    let mut place = line_before(bytes, end_of_whole_lines(bytes));
    let mut line = readable(&bytes[place.clone()]);
    while place.start > 0 {
        let previous_place = line_before(bytes, place.start);
        let previous_line = readable(&bytes[previous_place.clone()]);
        if starts_record(without_cr(&previous_line), without_cr(&line)) {
            break;
        }
        place = previous_place;
        line = previous_line;
    }
    place.start
}

/// The place of the line before the one that starts at a position, without its line break.
pub(super) fn line_before(bytes: &[u8], line_start: usize) -> Range<usize> {
    let line_break = line_start.saturating_sub(1);
    end_of_whole_lines(&bytes[..line_break])..line_break
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Records whose further lines are indented.
    const TEXT: &str = "a\n a2\nb\r\nc\n c2\n c3";

    fn is_unindented(_before: &str, line: &str) -> bool {
        !line.starts_with(' ')
    }

    fn texts(stretches: Vec<Range<usize>>) -> Vec<&'static str> {
        stretches
            .into_iter()
            .map(|stretch| &TEXT[stretch])
            .collect()
    }

    #[test]
    fn only_a_line_break_adds_to_the_line_number() {
        let mut reader = NumberedLines::new("a\r\nb", 7);
        assert_eq!(reader.next_line().unwrap().text, "a");
        assert_eq!(reader.next_line().unwrap().number, 8);
        assert!(reader.next_line().is_none());
        assert_eq!(reader.next_number, 8);
    }

    #[test]
    fn neighbouring_lines_are_one_stretch() {
        let hits = ["a", "a2", "c3"].map(|word| TEXT.find(word).unwrap());
        assert_eq!(texts(around(TEXT, &hits)), ["a\n a2\n", " c3"]);
    }

    #[test]
    fn a_hit_brings_its_whole_record() {
        let hits = ["a2", "c2"].map(|word| TEXT.find(word).unwrap());
        assert_eq!(
            texts(records_around(TEXT, &hits, is_unindented)),
            ["a\n a2\n", "c\n c2\n c3"]
        );
    }

    #[test]
    fn a_chunk_ends_before_the_record_that_may_go_on() {
        let length = cut_records(TEXT.as_bytes(), is_unindented);
        assert_eq!(&TEXT[..length], "a\n a2\nb\r\n");
        assert_eq!(cut_records(b"a\n a2\n", is_unindented), 0);
    }
}
