//! What a format answers when it is shown a sample that it may be able to read: a reader, and how
//! confident it is that the text is its own.

use super::format::Format;

/// How sure a format is that a text is its own, before it has read any record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::ingest) enum Confidence {
    /// The text has marks that nothing else has, or the user has said so.
    Certain,
    /// Its records name their fields.
    Named,
    /// Its fields are found by their looks.
    LaidOut,
    /// It takes any lines.
    Fallback,
}

/// A format that may fit a sample.
pub(in crate::ingest) struct Fit {
    pub format: Box<dyn Format>,
    pub confidence: Confidence,
    /// Where its first record starts in the sample, below a header or inside an envelope.
    pub start: usize,
    /// How many lines above the first record it does not explain.
    pub title_lines: usize,
}

impl Fit {
    /// A format whose records start at the top of the sample.
    pub fn new(format: impl Format + 'static, confidence: Confidence) -> Self {
        Self {
            format: Box::new(format),
            confidence,
            start: 0,
            title_lines: 0,
        }
    }
}
