//! The spec that is being compiled, as each kind of check needs it: to parse selectors and
//! durations, and to report a problem with its line.

use std::fmt::Display;
use std::ops::Range;

use toml::Spanned;

use crate::query::Selector;
use crate::trace::time::{self, Zone};
use crate::{Error, Result};

/// A string of the spec, with the bytes where it is written.
pub(super) type Text = Spanned<String>;

pub(super) struct Context<'a> {
    pub file: &'a str,
    pub text: &'a str,
    /// The zone of times that name none.
    pub zone: Zone,
}

impl Context<'_> {
    /// An error at the line where some bytes of the spec start.
    pub fn error(&self, span: Range<usize>, problem: impl Display) -> Error {
        let before = self.text.bytes().take(span.start);
        let line = 1 + before.filter(|byte| *byte == b'\n').count();
        Error::at(self.file, line as u64, problem)
    }

    pub fn selector(&self, text: &Text) -> Result<Selector> {
        Selector::parse(text.get_ref(), self.zone).map_err(|error| self.error(text.span(), error))
    }

    /// The nanoseconds of a `within`, if there is one.
    pub fn deadline(&self, text: Option<&Text>) -> Result<Option<i64>> {
        let Some(text) = text else {
            return Ok(None);
        };
        match time::parse_duration(text.get_ref()) {
            Ok(nanos) if nanos < 0 => Err(self.error(text.span(), "a deadline cannot be negative")),
            Ok(nanos) => Ok(Some(nanos)),
            Err(error) => Err(self.error(text.span(), error)),
        }
    }
}
