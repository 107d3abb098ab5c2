//! Reads the header of a line by itself, in any layout. This decides whether a line that does not
//! fit its file starts a record of its own, or belongs to the record before it.

use super::fields::Header;
use super::level::take_level;
use super::style::{STANDALONE, TimeSyntax};
use super::styled::header_around_time;
use super::times::{self, FIRST_WORD};
use super::tokens::{self, LevelForms};
use super::untimed::header_with_marked_level;
use crate::ingest::formats::lines;
use crate::trace::Level;

/// A level may be aligned to the right, as `  INFO` is under `NOTICE`. What is indented further
/// belongs to the line before.
const MAX_INDENT_OF_ALIGNED_LEVEL: usize = 2;
/// The time may follow a level, a host and a program.
const MAX_WORDS_BEFORE_TIME: usize = 3;

impl<'a> Header<'a> {
    /// The header of a line that has a time or a level of its own.
    pub fn standalone(line: &'a str) -> Option<Self> {
        let indent = line.len() - line.trim_start_matches(' ').len();
        if indent > MAX_INDENT_OF_ALIGNED_LEVEL || line[indent..].starts_with('\t') {
            return indented_failure(line);
        }
        if let Some(header) = header_with_time(line, indent) {
            return Some(header);
        }
        let header = header_with_marked_level(line)?;
        let is_aligned_level = tokens::is_in_capitals(header.level) && header.end > 0;
        if indent == 0 || is_aligned_level {
            Some(header)
        } else {
            None
        }
    }
}

fn header_with_time(line: &str, indent: usize) -> Option<Header<'_>> {
    let time = times::in_words(line, indent, &TimeSyntax::Dated, 0..=MAX_WORDS_BEFORE_TIME)
        .or_else(|| times::in_words(line, indent, &TimeSyntax::TimeOfDay, FIRST_WORD))
        .or_else(|| times::time_shaped_text(line))?;
    let starts_as_data = line.starts_with(['"', '\'', '{', '(']);
    let is_at_start = time.words_before == 0 && indent == 0 && !starts_as_data;
    let is_in_brackets = line[..time.place.start].ends_with(" [");
    let header = header_around_time(time, line, &STANDALONE);
    // Further in, a time with no level is more likely a value that the line mentions.
    let is_header = is_at_start || is_in_brackets || !header.level.is_empty();
    if is_header { Some(header) } else { None }
}

/// The header of an indented line that starts as a warning or an error does, which must not be lost
/// in the record before it.
fn indented_failure(line: &str) -> Option<Header<'_>> {
    let indent = lines::indent_length(line);
    let header = match times::in_words(line, indent, &TimeSyntax::Dated, FIRST_WORD) {
        Some(time) => header_around_time(time, line, &STANDALONE),
        None => header_of_level_at(line, indent)?,
    };
    let is_failure =
        tokens::is_in_capitals(header.level) && Level::parse(header.level) >= Some(Level::Warning);
    // `ERROR = 40` and `ERROR: 0` are lines of code or of a table.
    let message = header.message(line);
    let has_words = !message.starts_with('=') && message.contains(char::is_alphabetic);
    if is_failure && has_words {
        Some(header)
    } else {
        None
    }
}

/// The header that ends after the token at a position, if that token is a level and nothing else.
fn header_of_level_at(line: &str, position: usize) -> Option<Header<'_>> {
    let token = tokens::at(line, position)?;
    let level = token.level(LevelForms::Names)?;
    if level != token.text {
        return None;
    }
    let mut header = Header::default();
    let tokens_before = &[];
    take_level(&mut header, line, token, level, tokens_before);
    Some(header)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Option<String> {
        Header::standalone(line).map(|header| header.describe(line))
    }

    #[test]
    fn a_time_further_in_needs_a_level_or_brackets() {
        assert_eq!(read("10:15:07 ready").unwrap(), "message=[ready]");
        assert_eq!(
            read("web 2026-03-24 10:15:07 INFO ready").unwrap(),
            "level=[INFO] context=[web] message=[ready]"
        );
        assert_eq!(
            read("web [2026-03-24 10:15:07] ready").unwrap(),
            "context=[web] message=[ready]"
        );
        assert_eq!(read("expires 2026-03-24 10:15:07"), None);
    }

    #[test]
    fn an_indented_line_has_a_header_only_if_it_is_a_failure() {
        assert_eq!(
            read("    ERROR no disk").unwrap(),
            "level=[ERROR] message=[no disk]"
        );
        assert_eq!(read("    INFO ready"), None);
        assert_eq!(read("    ERROR = LEVELS.error"), None);
        assert_eq!(read("    ERROR: 0"), None);
    }
}
