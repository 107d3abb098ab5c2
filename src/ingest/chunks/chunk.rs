//! One chunk of whole records, and what it hands over to the chunk after it.
//! The two are usually read by different threads.

use super::parser::Parser;
use crate::ingest::formats::lines;
use crate::size::KIB;

/// About how much of a chunk's end the next one gets. It has to hold a record with a time.
const LAST_LINES_BYTES: usize = 4 * KIB;
/// Above this size the end is one very long line, which is not worth copying for each chunk.
const MAX_LAST_LINES_BYTES: usize = 16 * LAST_LINES_BYTES;

/// Whole records, and their place in the text.
pub(super) struct Chunk<'c> {
    pub records: &'c [u8],
    /// The last whole lines before the chunk.
    pub preceding_lines: &'c [u8],
    pub first_line: u64,
    /// How many bytes of records come before it.
    pub position: u64,
    pub is_last: bool,
    /// Whether the text breaks off here, before its true end.
    pub is_cut: bool,
}

/// What a chunk passes to the next.
#[derive(Default)]
pub(super) struct Handover {
    /// The last whole lines, in which a record with no time of its own may find one.
    pub last_lines: Vec<u8>,
    /// The start of a record that is not whole yet.
    pub partial_record: Vec<u8>,
    /// The line at which the partial record starts.
    pub line: u64,
    /// How many bytes of records come before the partial record.
    pub position: u64,
    /// The size that the partial record must reach before its end is looked for again. The size doubles,
    /// so that a long record is not searched once for each chunk.
    pub retry_at: usize,
    /// The one parser of a text that is read in order.
    pub parser: Option<Parser>,
}

impl Chunk<'_> {
    /// What the next chunk needs, given the number of line breaks in this one, the bytes after its
    /// last whole record, and the size of the largest record.
    pub fn handover(&self, line_breaks: u64, partial_record: &[u8], max_record: usize) -> Handover {
        Handover {
            last_lines: self.last_lines(),
            partial_record: partial_record.to_vec(),
            line: self.first_line + line_breaks,
            position: self.position + self.records.len() as u64,
            retry_at: (partial_record.len() * 2).min(max_record + 1),
            parser: None,
        }
    }

    fn last_lines(&self) -> Vec<u8> {
        if self.is_last {
            return Vec::new();
        }
        // A live stream delivers a few lines at a time, so those of several chunks are joined.
        let is_short = self.records.len() < LAST_LINES_BYTES;
        if is_short && self.preceding_lines.len() < 2 * LAST_LINES_BYTES {
            return [self.preceding_lines, self.records].concat();
        }
        let latest_start = self.records.len().saturating_sub(LAST_LINES_BYTES);
        let start = lines::end_of_whole_lines(&self.records[..latest_start]);
        let last_lines = &self.records[start..];
        if last_lines.len() > MAX_LAST_LINES_BYTES {
            return Vec::new();
        }
        last_lines.to_vec()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chunk(records: &[u8]) -> Chunk<'_> {
        Chunk {
            records,
            preceding_lines: b"zero\n",
            first_line: 2,
            position: 5,
            is_last: false,
            is_cut: false,
        }
    }

    #[test]
    fn the_next_chunk_starts_where_the_whole_records_end() {
        let line_breaks = 2;
        let max_record = 100;
        let handover = chunk(b"one\ntwo\n").handover(line_breaks, b"thr", max_record);
        assert_eq!(handover.last_lines, b"zero\none\ntwo\n");
        assert_eq!(handover.partial_record, b"thr");
        assert_eq!(handover.line, 4);
        assert_eq!(handover.position, 13);
        assert_eq!(handover.retry_at, 6);
    }

    #[test]
    fn a_very_long_last_line_is_not_handed_over() {
        let mut records = vec![b'x'; MAX_LAST_LINES_BYTES];
        records.push(b'\n');
        assert_eq!(chunk(&records).last_lines(), b"");
    }
}
