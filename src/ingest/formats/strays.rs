//! Stray lines in a format of one line to a record, such as a crash among JSON lines. The strays
//! between two records stay together, since they may be one stack trace.
//!
//! In each function, `is_record` says whether a line is a record of the format.

use std::ops::Range;

use super::header::times;
use super::lines;
use super::loose::{self, Keep};
use crate::ingest::clean::readable;
use crate::ingest::emitter::Emitter;

/// Reads the line at `start` and the strays after it as loose lines, and gives where they end.
#[cold]
pub(super) fn read_strays<'a>(
    text: &'a str,
    start: usize,
    keep: Keep,
    is_record: impl Fn(&str) -> bool,
    out: &mut Emitter<'a, '_>,
) -> usize {
    let (_, after_first) = lines::split_first(&text[start..]);
    let rest = lines::skip_until(after_first, is_record);
    let end = text.len() - rest.len();
    loose::read(&text[start..end], keep, out);
    end
}

/// Where the strays begin that stand just before the line at `start`.
#[cold]
pub(super) fn first_stray(text: &str, mut start: usize, is_record: impl Fn(&str) -> bool) -> usize {
    while start > 0 {
        let previous = lines::line_before(text.as_bytes(), start);
        if is_record(lines::without_cr(&text[previous.clone()])) {
            break;
        }
        start = previous.start;
    }
    start
}

/// For each of some ascending positions, the record or the run of strays that holds it.
pub(super) fn own_lines_around(
    text: &str,
    hits: &[usize],
    is_record: impl Fn(&str) -> bool,
) -> Vec<Range<usize>> {
    let is_border = |before: &str, line: &str| is_record(before) || is_record(line);
    let mut stretches: Vec<Range<usize>> = Vec::new();
    for &hit in hits {
        if stretches.last().is_some_and(|last| hit < last.end) {
            continue;
        }
        let start = lines::start(text, hit);
        let end = lines::end(text, hit);
        if is_record(&text[start..end]) {
            let after_break = (end + 1).min(text.len());
            stretches.push(start..after_break);
        } else {
            stretches.extend(lines::records_around(text, &[hit], is_border));
        }
    }
    stretches
}

/// Where a chunk may end. Strays after the last record may be a crash that goes on, so they wait
/// for the next chunk, unless they have times of their own.
pub(super) fn cut_own_lines(bytes: &[u8], is_record: impl Fn(&str) -> bool) -> usize {
    let end_of_whole_lines = lines::end_of_whole_lines(bytes);
    let last_line = readable(&bytes[lines::line_before(bytes, end_of_whole_lines)]);
    if is_record(last_line.trim_ascii_end()) {
        return end_of_whole_lines;
    }
    lines::cut_records(bytes, |before, line| {
        is_record(before) || times::has_time(line)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "{1}\npanic\nframe\n{2}\n";

    fn is_record(line: &str) -> bool {
        line.starts_with('{')
    }

    #[test]
    fn strays_between_two_records_stay_together() {
        let hits = ["frame", "2"].map(|word| TEXT.find(word).unwrap());
        let strays_start = TEXT.find("panic").unwrap();
        let second_record = TEXT.find("{2}").unwrap();
        assert_eq!(
            own_lines_around(TEXT, &hits, is_record),
            [strays_start..second_record, second_record..TEXT.len()]
        );
        assert_eq!(first_stray(TEXT, second_record, is_record), strays_start);
    }

    #[test]
    fn strays_at_the_end_wait_for_the_next_chunk() {
        assert_eq!(cut_own_lines(TEXT.as_bytes(), is_record), TEXT.len());
        assert_eq!(
            cut_own_lines(b"{1}\npanic\nframe\n", is_record),
            "{1}\n".len()
        );
        assert_eq!(
            cut_own_lines(b"{1}\npanic\n10:15:07 up\n", is_record),
            "{1}\npanic\n".len()
        );
    }
}
