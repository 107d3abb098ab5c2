//! The fields of a saved trace that say which file and line each event came from. With them, an event
//! that is also read from there is left out, as `ingest::copies` describes.

use crate::ingest::emitter::Emitter;
use crate::ingest::vocabulary::claims::Claims;
use crate::ingest::vocabulary::condition::Values;
use crate::trace::Tag;

/// The fields by which an event's original is found.
#[derive(Debug)]
pub(super) struct Origin {
    file: usize,
    file_line: usize,
    message: Option<usize>,
}

impl Origin {
    pub fn of(claims: &Claims) -> Option<Self> {
        Some(Self {
            file: claims.field_of(Tag::FILE)?,
            file_line: claims.field_of(Tag::FILE_LINE)?,
            message: claims.field_of(Tag::MESSAGE),
        })
    }

    pub fn fields(&self) -> impl Iterator<Item = usize> {
        [self.file, self.file_line].into_iter().chain(self.message)
    }

    /// Whether `out.event` is a copy of one in another input.
    #[cold]
    pub fn is_copy(&self, value: Values, out: &mut Emitter) -> bool {
        let Ok(file_line) = value(self.file_line).parse() else {
            return false;
        };
        let message = self.message.map_or("", value);
        out.is_copy(value(self.file), file_line, message)
    }
}
