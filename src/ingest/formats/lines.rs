//! Finding the borders of records in formats that are made of lines.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};

use crate::ingest::outlet::Outlet;
use crate::ingest::stream::readable;

/// How many line breaks a text has.
pub(super) fn breaks(text: impl AsRef<[u8]>) -> u64 {
    memchr_iter(b'\n', text.as_ref()).count() as u64
}

/// The length of the whole lines at the start of `bytes`.
pub(super) fn cut(bytes: &[u8]) -> usize {
    memrchr(b'\n', bytes).map_or(0, |at| at + 1)
}

/// Where the line that holds a position ends, before its line break.
#[inline]
pub(super) fn end(text: &str, at: usize) -> usize {
    memchr(b'\n', &text.as_bytes()[at..]).map_or(text.len(), |length| at + length)
}

/// A line without its carriage return.
#[inline]
pub(super) fn bare(line: &str) -> &str {
    // `strip_suffix` would call `memcmp` for each line.
    if line.as_bytes().last() == Some(&b'\r') { &line[..line.len() - 1] } else { line }
}

/// Calls `read` with each line that is not blank, and keeps up the outlet's line.
#[inline]
pub(super) fn each<'a, 's>(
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
pub(super) fn around(text: &str, hits: &[usize]) -> Vec<Range<usize>> {
    records_around(text, hits, None::<fn(&str, &str) -> bool>)
}

/// The same for records, where `starts(line before, line)` says whether a line starts one.
pub(super) fn records_around(
    text: &str,
    hits: &[usize],
    starts: Option<impl Fn(&str, &str) -> bool>,
) -> Vec<Range<usize>> {
    let (bytes, mut stretches) = (text.as_bytes(), Vec::<Range<usize>>::new());
    let is_border = |at: usize| {
        let before = || bare(&text[cut(&bytes[..at - 1])..at - 1]);
        starts
            .as_ref()
            .is_none_or(|starts| at == 0 || at >= text.len() || starts(before(), bare(&text[at..end(text, at)])))
    };
    for &hit in hits {
        let reached = stretches.last().map_or(0, |last| last.end);
        if hit < reached {
            continue;
        }
        let (mut from, mut to) = (cut(&bytes[..hit]), end(text, hit) + 1);
        while from > reached && !is_border(from) {
            from = cut(&bytes[..from - 1]);
        }
        while !is_border(to) {
            to = end(text, to) + 1;
        }
        match stretches.last_mut() {
            Some(last) if last.end == from => last.end = to.min(text.len()),
            _ => stretches.push(from..to.min(text.len())),
        }
    }
    stretches
}

/// The position of the last whole line that starts a record, by `starts(line before, line)`.
pub(super) fn cut_records(bytes: &[u8], starts: impl Fn(&str, &str) -> bool) -> usize {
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
/// it is whole. Lines between records that hold more than `filler` are skipped.
pub(super) fn each_record<'a, 's>(
    text: &'a str,
    out: &mut Outlet<'a, 's>,
    filler: &[char],
    next: impl Fn(&[u8]) -> Option<(Range<usize>, bool)>,
    mut read: impl FnMut(&'a str, &mut Outlet<'a, 's>),
) {
    let mut rest = text;
    while !rest.is_empty() {
        let (record, is_whole) = next(rest.as_bytes()).unwrap_or((rest.len()..rest.len(), true));
        each(&rest[..record.start], out, |line, out| {
            if line.contains(|c: char| !c.is_whitespace() && !filler.contains(&c)) {
                out.skip("not part of a record");
            }
        });
        let line = out.line;
        match (record.is_empty(), is_whole) {
            (true, _) => {}
            (_, true) => read(&rest[record.clone()], out),
            (_, false) => out.skip("the record is cut short"),
        }
        out.line = line + breaks(&rest[record.clone()]);
        rest = &rest[record.end..];
    }
}

/// The end of the last record that `next` finds, but for one that runs to the end unfinished.
pub(super) fn cut_after_records(bytes: &[u8], next: impl Fn(&[u8]) -> Option<(Range<usize>, bool)>) -> usize {
    let mut reached = 0;
    while let Some((record, _)) =
        next(&bytes[reached..]).filter(|(record, is_whole)| *is_whole || reached + record.end < bytes.len())
    {
        reached += record.end;
    }
    reached
}
