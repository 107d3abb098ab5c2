//! The fields that a header has been parsed into. They borrow from the line.

use std::ops::Range;

use smallvec::SmallVec;

use super::style::LevelPlace;
use super::times::FoundTime;

/// What a line says before its message. A text that the line lacks is empty.
#[derive(Default)]
pub(in crate::ingest) struct Header<'a> {
    pub time: Option<FoundTime>,
    pub level: &'a str,
    pub level_place: Option<LevelPlace>,
    pub logger: &'a str,
    /// The other fields, such as a thread or a process number.
    pub context: SmallVec<[&'a str; 4]>,
    /// Whether brackets follow the logger, in which OpenStack gives the ids of a request.
    pub has_request: bool,
    /// Where the message starts.
    pub end: usize,
}

impl<'a> Header<'a> {
    /// The header of a line that has a level, but is a message from its first word on.
    pub(super) fn with_level_alone(level: &'a str) -> Self {
        Self {
            level,
            ..Self::default()
        }
    }

    /// Where the time stands. The range is empty if there is none.
    pub fn time_place(&self) -> Range<usize> {
        match &self.time {
            Some(time) => time.place.clone(),
            None => 0..0,
        }
    }

    /// The message of the line that this is the header of.
    #[inline]
    pub fn message(&self, line: &'a str) -> &'a str {
        line[self.end..].trim_ascii()
    }

    /// The level, logger, context and message, in one text that a test can compare. Empty parts
    /// are left out.
    #[cfg(test)]
    pub(super) fn describe(&self, line: &'a str) -> String {
        let context = self.context.join(",");
        let mut parts = Vec::new();
        for (name, value) in [
            ("level", self.level),
            ("logger", self.logger),
            ("context", context.as_str()),
            ("message", self.message(line)),
        ] {
            if !value.is_empty() {
                parts.push(format!("{name}=[{value}]"));
            }
        }
        parts.join(" ")
    }
}
