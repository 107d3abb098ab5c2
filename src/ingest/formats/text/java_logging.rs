//! The records of `java.util.logging`, which take two lines. The first has the time, the class and
//! the method, and the second has the level and the message.

use std::ops::RangeInclusive;

use crate::ingest::formats::header::{Header, tokens};
use crate::trace::{Event, Tag};

/// Java translates its levels, so any word in capitals counts, from `INFO` to `SCHWERWIEGEND`.
const LEVEL_LENGTHS: RangeInclusive<usize> = 4..=14;

/// The second line of a record.
pub(super) struct SecondLine<'a> {
    level: &'a str,
    pub message: &'a str,
}

impl<'a> SecondLine<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (level, message) = line.split_once(':')?;
        if !LEVEL_LENGTHS.contains(&level.len()) || !level.chars().all(char::is_uppercase) {
            return None;
        }
        Some(Self {
            level,
            message: message.trim_ascii_start(),
        })
    }

    /// Sets the level, the class and the method. `source` is what follows the first line's time.
    pub fn set_tags(&self, source: &'a str, event: &mut Event<'a>) {
        let (class, method) = source.split_once(' ').unwrap_or((source, ""));
        let level = match tokens::everyday_level(self.level) {
            Some(level) => level.name(),
            None => self.level,
        };
        event.set(Tag::CLASS, class);
        event.set(Tag::METHOD, method);
        event.set(Tag::LEVEL, level);
    }
}

/// Whether a line with this header, and the line after it, look like a record.
pub(super) fn is_record(line: &str, header: &Header, next_line: &str) -> bool {
    let after_time = &line[header.time_place().end..];
    let has_only_class_and_method = after_time.split_ascii_whitespace().count() <= 2;
    has_only_class_and_method && header.level.is_empty() && SecondLine::parse(next_line).is_some()
}

#[cfg(test)]
mod tests {
    use crate::ingest::formats::test_log::TestLog;
    use crate::trace::Tag;

    #[test]
    fn two_lines_are_one_event() {
        let log = TestLog::read(&[
            "Mar 24, 2026 10:15:07 AM shop.Cart add",
            "CONFIG: two items",
            "Mar 24, 2026 10:15:08 AM shop.Till pay",
            "SEVERE: no change",
        ]);
        assert_eq!(log.format, "java.util.logging");
        assert_eq!(log.values(Tag::LEVEL), ["INFO", "ERROR"]);
        assert_eq!(log.values(Tag::CLASS), ["shop.Cart", "shop.Till"]);
        assert_eq!(log.values(Tag::METHOD), ["add", "pay"]);
        assert_eq!(log.values(Tag::MESSAGE), ["two items", "no change"]);
    }
}
