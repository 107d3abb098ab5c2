//! From the bytes of a chunk to its records. The bytes are made valid, clean text, and the format
//! reads all of that, or only the stretches in which a prefilter has found something.

use std::ops::Range;

use crate::ingest::clean::{cleaned, may_need_cleaning};
use crate::ingest::emitter::Emitter;
use crate::ingest::formats::Format;
use crate::ingest::prefilter::Prefilter;
use crate::ingest::simd::LineBreaks;

/// Reads the records in some bytes, whose line breaks have been indexed.
pub(super) fn read_records<'a>(
    bytes: &'a [u8],
    format: &mut dyn Format,
    prefilter: Option<&Prefilter>,
    line_breaks: &mut LineBreaks,
    out: &mut Emitter<'a, '_>,
) {
    let mut text = match simdutf8::compat::from_utf8(bytes) {
        Ok(text) => text,
        Err(error) => {
            out.report.not_utf8 = Some(out.line + line_breaks.before(error.valid_up_to()));
            out.alloc_str(&String::from_utf8_lossy(bytes))
        }
    };
    if !line_breaks.is_plain_ascii && (has_nul(bytes) || may_need_cleaning(bytes)) {
        let clean_text = out.alloc_str(&cleaned(text));
        text = read_up_to_last_nuls(clean_text, format, out);
    }
    if let Some(prefilter) = prefilter
        && let Some(stretches) = format.records_at(text, &prefilter.hits(text.as_bytes()))
    {
        // Mending or cleaning makes a copy, in which the line breaks may have moved.
        let is_copy = text.as_ptr() != bytes.as_ptr();
        if is_copy {
            line_breaks.index(text.as_bytes());
        }
        read_stretches(text, stretches, format, line_breaks, out);
    } else {
        format.read(text, out);
    }
}

fn has_nul(bytes: &[u8]) -> bool {
    memchr::memchr(b'\0', bytes).is_some()
}

fn read_stretches<'a>(
    text: &'a str,
    stretches: Vec<Range<usize>>,
    format: &mut dyn Format,
    line_breaks: &LineBreaks,
    out: &mut Emitter<'a, '_>,
) {
    let first_line = out.line;
    // A record may go on beyond its stretch, and so into the next one.
    let mut read_up_to = 0;
    for stretch in stretches {
        let start = stretch.start.max(read_up_to);
        if start < stretch.end {
            out.line = first_line + line_breaks.before(start);
            read_up_to = format.read_stretch(text, start..stretch.end, out);
        }
    }
}

/// After a crash, NULs may stand between half a line and the next record. Reads what comes before
/// each such gap, and gives what follows the last.
fn read_up_to_last_nuls<'a>(
    mut text: &'a str,
    format: &mut dyn Format,
    out: &mut Emitter<'a, '_>,
) -> &'a str {
    while let Some(gap) = find_gap_of_nuls(text) {
        let skipped_before = out.report.skipped.count;
        format.read(&text[..gap], out);
        // If the half line was unreadable, the damage has been counted already.
        if out.report.skipped.count == skipped_before {
            out.skip_record("NUL bytes");
        }
        text = text[gap..].trim_start_matches('\0');
    }
    text
}

/// A single NUL inside the text may be part of a message. One at either end may be part of a gap
/// that goes on in another chunk.
fn find_gap_of_nuls(text: &str) -> Option<usize> {
    if let Some(gap) = memchr::memmem::find(text.as_bytes(), b"\0\0") {
        return Some(gap);
    }
    let nul = text.find('\0')?;
    let is_at_either_end = nul == 0 || nul + 1 == text.len();
    if is_at_either_end { Some(nul) } else { None }
}

#[cfg(test)]
mod tests {
    use super::find_gap_of_nuls;

    #[test]
    fn a_single_nul_is_a_gap_only_at_either_end() {
        assert_eq!(find_gap_of_nuls("a\0b\0\0c"), Some(3));
        assert_eq!(find_gap_of_nuls("\0ab"), Some(0));
        assert_eq!(find_gap_of_nuls("ab\0"), Some(2));
        assert_eq!(find_gap_of_nuls("a\0b"), None);
    }
}
