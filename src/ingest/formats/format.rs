//! What the reader needs of each format: to read records, to say where a chunk may end, and to
//! help a search of the raw text skip the records that cannot match.

use std::ops::{Range, RangeInclusive};

use super::{json, lines};
use crate::ingest::MAX_RECORD;
use crate::ingest::emitter::Emitter;
use crate::query::LevelSpellings;
use crate::size::MIB;

/// The limit for a format in which a whole document is one record, and must be held in memory.
pub(super) const MAX_DOCUMENT: usize = 512 * MIB;

/// The error for a record that is longer than a limit in bytes.
pub(in crate::ingest) fn too_long(limit: usize) -> String {
    format!("a record is longer than the limit of {} MB", limit / MIB)
}

/// How to read the records of one format.
pub(in crate::ingest) trait Format: Fork + Send + Sync {
    /// What `summary` calls it.
    fn name(&self) -> String;

    /// Reads whole records, and adds the text's line breaks to [`Emitter::line`].
    fn read<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>);

    /// Called after the last chunk, to pass on any record that was held back for a further chunk.
    fn finish(&mut self, _out: &mut Emitter) {}

    /// Where a chunk may end: the length of the longest start of `bytes` that is sure to hold only
    /// whole records.
    fn chunk_end(&self, bytes: &[u8]) -> usize {
        lines::end_of_whole_lines(bytes)
    }

    /// The stretches of whole records around the positions at which a search found its words. Only
    /// a format whose values all stand in its raw text may give them.
    fn records_at(&self, _text: &str, _hits: &[usize]) -> Option<Vec<Range<usize>>> {
        None
    }

    /// Reads a stretch from [`Format::records_at`], and gives the position at which it stopped. That is
    /// past the stretch's end if the last record goes on beyond it.
    fn read_stretch<'a>(
        &mut self,
        text: &'a str,
        stretch: Range<usize>,
        out: &mut Emitter<'a, '_>,
    ) -> usize {
        self.read(&text[stretch.clone()], out);
        stretch.end
    }

    /// Text that the format may put in the place of any letter. A search must look for it too,
    /// since it may hide the word that is wanted.
    fn escape(&self) -> Option<&'static str> {
        Some(json::ESCAPE)
    }

    /// How the raw text shows every record's level, if it does.
    fn level_spellings(&self) -> Option<LevelSpellings> {
        None
    }

    /// The bytes that start a line of the format's own layout, if [`Format::level_spellings`] holds
    /// only for such lines.
    fn usual_line_start(&self) -> Option<RangeInclusive<u8>> {
        None
    }

    /// Whether a record can depend on those of earlier chunks.
    fn needs_order(&self) -> bool {
        false
    }

    /// The most bytes that a record may have.
    fn max_record_size(&self) -> usize {
        MAX_RECORD
    }

    /// Whether its records are spans for certain.
    fn is_export_of_spans(&self) -> bool {
        false
    }
}

/// Copies a boxed format for another thread. Every format that is `Clone` has this.
pub(in crate::ingest) trait Fork {
    fn fork(&self) -> Box<dyn Format>;
}

impl<F: Format + Clone + 'static> Fork for F {
    fn fork(&self) -> Box<dyn Format> {
        Box::new(self.clone())
    }
}
