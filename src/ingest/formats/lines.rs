//! Finding the borders of records in formats that are made of lines.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};

use super::loose::{self, Keep};
use crate::ingest::clean::readable;
use crate::ingest::outlet::Outlet;

/// How many line breaks a text has.
pub(in crate::ingest) fn breaks(text: impl AsRef<[u8]>) -> u64 {
    memchr_iter(b'\n', text.as_ref()).count() as u64
}

/// How many of a text's lines are not blank.
pub(in crate::ingest) fn filled(text: &str) -> usize {
    text.lines()
        .filter(|line| !line.trim_ascii().is_empty())
        .count()
}

/// A text's first line without its line end, and the lines after it.
pub(in crate::ingest) fn split_first(text: &str) -> (&str, &str) {
    let end = end(text, 0);
    (bare(&text[..end]), text.get(end + 1..).unwrap_or(""))
}

/// Reads the lines from `start` up to the next one that `is_own` accepts as loose ones. Gives where that starts.
#[cold]
pub(super) fn read_strays<'a>(
    text: &'a str,
    start: usize,
    keep: Keep,
    is_own: impl Fn(&str) -> bool,
    out: &mut Outlet<'a, '_>,
) -> usize {
    let (_, mut rest) = split_first(&text[start..]);
    while !rest.is_empty() && !is_own(split_first(rest).0) {
        rest = split_first(rest).1;
    }
    let end = text.len() - rest.len();
    loose::read(&text[start..end], keep, out);
    end
}

/// Where the lines begin that stand just before the line at `start`, and that `is_own` does not accept.
#[cold]
pub(super) fn first_stray(text: &str, mut start: usize, is_own: impl Fn(&str) -> bool) -> usize {
    while start > 0 {
        let before = cut(&text.as_bytes()[..start - 1]);
        if is_own(bare(&text[before..start - 1])) {
            break;
        }
        start = before;
    }
    start
}

/// The length of the whole lines at the start of `bytes`.
pub(in crate::ingest) fn cut(bytes: &[u8]) -> usize {
    memrchr(b'\n', bytes).map_or(0, |at| at + 1)
}

/// Where the line that holds a position ends, before its line break.
#[inline]
pub(in crate::ingest) fn end(text: &str, at: usize) -> usize {
    memchr(b'\n', &text.as_bytes()[at..]).map_or(text.len(), |length| at + length)
}

/// A line without its carriage return.
#[inline]
pub(in crate::ingest) fn bare(line: &str) -> &str {
    // `strip_suffix` would call `memcmp` for each line.
    if line.as_bytes().last() == Some(&b'\r') {
        &line[..line.len() - 1]
    } else {
        line
    }
}

/// Calls `read` with each line that is not blank, and keeps up the outlet's line.
#[inline]
pub(in crate::ingest) fn each<'a, 's>(
    text: &'a str,
    out: &mut Outlet<'a, 's>,
    mut read: impl FnMut(&'a str, &mut Outlet<'a, 's>),
) {
    let mut start = 0;
    while start < text.len() {
        let end = end(text, start);
        let line = bare(&text[start..end]);
        if !line.trim_ascii_start().is_empty() {
            read(line, out);
        }
        out.line += u64::from(end < text.len());
        start = end + 1;
    }
}

/// The lines that hold some positions, with neighbours joined.
pub(in crate::ingest) fn around(text: &str, hits: &[usize]) -> Vec<Range<usize>> {
    stretches(text, hits, |_| true)
}

/// The same for records, where `starts(line before, line)` says whether a line starts one.
pub(in crate::ingest) fn records_around(
    text: &str,
    hits: &[usize],
    starts: impl Fn(&str, &str) -> bool,
) -> Vec<Range<usize>> {
    stretches(text, hits, |at| {
        let before = &text[cut(&text.as_bytes()[..at - 1])..at - 1];
        starts(bare(before), bare(&text[at..end(text, at)]))
    })
}

/// The same in a format of one line to a record, where the other lines between two records stay together.
pub(in crate::ingest) fn own_lines_around(
    text: &str,
    hits: &[usize],
    is_own: impl Fn(&str) -> bool,
) -> Vec<Range<usize>> {
    let mut stretches: Vec<Range<usize>> = Vec::new();
    for &hit in hits {
        if stretches.last().is_some_and(|last| hit < last.end) {
            continue;
        }
        let start = cut(&text.as_bytes()[..hit]);
        let end = end(text, hit);
        if is_own(&text[start..end]) {
            stretches.push(start..text.len().min(end + 1));
        } else {
            stretches.extend(records_around(text, &[hit], |before, line| {
                is_own(before) || is_own(line)
            }));
        }
    }
    stretches
}

/// The stretches around some positions, each between two starts of lines that `is_border` accepts.
fn stretches(text: &str, hits: &[usize], is_border: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut stretches = Vec::<Range<usize>>::new();
    for &hit in hits {
        let reached = stretches.last().map_or(0, |last| last.end);
        if hit < reached {
            continue;
        }
        let mut from = cut(&bytes[..hit]);
        while from > reached && !is_border(from) {
            from = cut(&bytes[..from - 1]);
        }
        let mut to = end(text, hit) + 1;
        while to < text.len() && !is_border(to) {
            to = end(text, to) + 1;
        }
        match stretches.last_mut() {
            Some(last) if last.end == from => last.end = to.min(text.len()),
            _ => stretches.push(from..to.min(text.len())),
        }
    }
    stretches
}

/// The length of the whole lines at the start of `bytes`, in a format of one line to a record. Other lines
/// after the last record may be a crash that goes on, so they wait, unless they have times of their own.
pub(in crate::ingest) fn cut_own_lines(bytes: &[u8], is_own: impl Fn(&str) -> bool) -> usize {
    let whole = cut(bytes);
    let last_line = &bytes[cut(&bytes[..whole.saturating_sub(1)])..whole];
    if is_own(readable(last_line).trim_ascii_end()) {
        return whole;
    }
    cut_records(bytes, |before, line| {
        is_own(before) || super::text::has_time(line)
    })
}

/// The position of the last whole line that starts a record, by `starts(line before, line)`.
pub(in crate::ingest) fn cut_records(bytes: &[u8], starts: impl Fn(&str, &str) -> bool) -> usize {
    let line_before = |end: usize| {
        let start = cut(&bytes[..end.saturating_sub(1)]);
        (start, readable(&bytes[start..end.saturating_sub(1)]))
    };
    let (mut start, mut line) = line_before(cut(bytes));
    while start > 0 {
        let (earlier, before) = line_before(start);
        if starts(bare(&before), bare(&line)) {
            break;
        }
        (start, line) = (earlier, before);
    }
    start
}

/// Reads records of any shape. `next` gives the place of the first record in a text, and whether
/// it is whole. What stands between records is loose, unless it is only `filler`.
pub(in crate::ingest) fn each_record<'a, 's>(
    text: &'a str,
    out: &mut Outlet<'a, 's>,
    filler: &[char],
    next: impl Fn(&[u8]) -> Option<(Range<usize>, bool)>,
    mut read: impl FnMut(&'a str, &mut Outlet<'a, 's>),
) {
    let mut rest = text;
    while !rest.is_empty() {
        let (record, is_whole) = next(rest.as_bytes()).unwrap_or((rest.len()..rest.len(), true));
        read_between(&rest[..record.start], filler, out);
        let line = out.line;
        if !is_whole {
            out.skip("the record is cut short");
        } else if !record.is_empty() {
            read(&rest[record.clone()], out);
        }
        out.line = line + breaks(&rest[record.clone()]);
        rest = &rest[record.end..];
    }
}

fn read_between<'a>(between: &'a str, filler: &[char], out: &mut Outlet<'a, '_>) {
    let line = out.line;
    let is_filler = |c: char| c.is_whitespace() || filler.contains(&c);
    if let Some(first) = between.find(|c| !is_filler(c)) {
        let start = cut(&between.as_bytes()[..first]);
        let end = end(between, between.trim_end_matches(is_filler).len());
        out.line += breaks(&between[..start]);
        loose::read(&between[start..end], Keep::Marked, out);
    }
    out.line = line + breaks(between);
}

/// The end of the last record that `next` finds, but for one that runs to the end unfinished.
pub(in crate::ingest) fn cut_after_records(
    bytes: &[u8],
    next: impl Fn(&[u8]) -> Option<(Range<usize>, bool)>,
) -> usize {
    let mut reached = 0;
    while let Some((record, _)) = next(&bytes[reached..])
        .filter(|(record, is_whole)| *is_whole || reached + record.end < bytes.len())
    {
        reached += record.end;
    }
    reached
}
