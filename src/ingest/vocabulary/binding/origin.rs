//! The fields of a saved trace that say which file and line each event came from. A saved event is
//! left out if its original file is an input too, as `ingest::copies` describes.

use crate::ingest::emitter::Emitter;
use crate::ingest::vocabulary::claims::Claims;
use crate::ingest::vocabulary::condition::Values;
use crate::trace::Tag;

/// The fields by which an event's original is found.
#[derive(Debug)]
pub(super) struct Origin {
    file_field: usize,
    file_line_field: usize,
    message_field: Option<usize>,
}

impl Origin {
    pub fn of(claims: &Claims) -> Option<Self> {
        Some(Self {
            file_field: claims.field_of(Tag::FILE)?,
            file_line_field: claims.field_of(Tag::FILE_LINE)?,
            message_field: claims.field_of(Tag::MESSAGE),
        })
    }

    pub fn fields(&self) -> impl Iterator<Item = usize> {
        [self.file_field, self.file_line_field]
            .into_iter()
            .chain(self.message_field)
    }

    /// Whether `out.event` is a copy of one in another input.
    #[cold]
    pub fn is_copy(&self, value: Values, out: &mut Emitter) -> bool {
        let Ok(file_line) = value(self.file_line_field).parse() else {
            return false;
        };
        let message = self.message_field.map_or("", value);
        out.is_copy(value(self.file_field), file_line, message)
    }
}
