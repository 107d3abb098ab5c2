//! Goes through records that are not tied to lines, such as JSON objects or XML elements.
//!
//! The format supplies `find_record`, which gives the first record in some bytes.

use super::found_record::FoundRecord;
use super::lines;
use super::loose::{self, Keep};
use crate::ingest::emitter::Emitter;

/// Calls `read` with each whole record, and keeps `out.line` up to date. What stands between
/// records is read as loose lines, unless it is only white space and `filler`.
pub(super) fn each_record<'a, 's>(
    text: &'a str,
    out: &mut Emitter<'a, 's>,
    filler: &[char],
    find_record: impl Fn(&[u8]) -> Option<FoundRecord>,
    mut read: impl FnMut(&'a str, &mut Emitter<'a, 's>),
) {
    let mut rest = text;
    while !rest.is_empty() {
        let Some(FoundRecord { place, is_whole }) = find_record(rest.as_bytes()) else {
            read_gap(rest, filler, out);
            return;
        };
        read_gap(&rest[..place.start], filler, out);

        let record = &rest[place.clone()];
        let first_line = out.line;
        if !is_whole {
            out.skip_record("the record is cut short");
        } else if !record.is_empty() {
            read(record, out);
        }
        out.line = first_line + lines::count_breaks(record);
        rest = &rest[place.end..];
    }
}

/// Reads the text between two records, from its first to its last line with more than filler.
fn read_gap<'a>(gap: &'a str, filler: &[char], out: &mut Emitter<'a, '_>) {
    let first_line = out.line;
    let is_filler = |c: char| c.is_whitespace() || filler.contains(&c);
    if let Some(content_start) = gap.find(|c| !is_filler(c)) {
        let content_end = gap.trim_end_matches(is_filler).len();
        let start = lines::start(gap, content_start);
        let end = lines::end(gap, content_end);
        out.line += lines::count_breaks(&gap[..start]);
        loose::read(&gap[start..end], Keep::WithTimeLevelOrCrash, out);
    }
    out.line = first_line + lines::count_breaks(gap);
}

/// Where a chunk may end: after its last record. An unfinished record that runs to the end of the
/// bytes may go on, so it is left for the next chunk.
pub(super) fn cut_after_records(
    bytes: &[u8],
    find_record: impl Fn(&[u8]) -> Option<FoundRecord>,
) -> usize {
    let mut length = 0;
    while let Some(FoundRecord { place, is_whole }) = find_record(&bytes[length..]) {
        let record_end = length + place.end;
        if !is_whole && record_end >= bytes.len() {
            break;
        }
        length = record_end;
    }
    length
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find_parentheses(bytes: &[u8]) -> Option<FoundRecord> {
        let start = memchr::memchr(b'(', bytes)?;
        match memchr::memchr(b')', bytes) {
            Some(close) => Some(FoundRecord::whole(start..close + 1)),
            None => Some(FoundRecord::unfinished(start..bytes.len())),
        }
    }

    #[test]
    fn a_chunk_ends_after_the_last_whole_record() {
        assert_eq!(
            cut_after_records(b"(a) (b\nc) (d", find_parentheses),
            "(a) (b\nc)".len()
        );
        assert_eq!(cut_after_records(b"(a", find_parentheses), 0);
    }
}
