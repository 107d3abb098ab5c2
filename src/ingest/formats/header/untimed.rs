//! Reads the header of a line that has a level and no time. With no time to show where the fields
//! are, a level counts only among the first words, and only if it is marked as one.

use smallvec::SmallVec;

use super::fields::Header;
use super::level::take_level;
use super::logger::read_logger;
use super::style::STANDALONE;
use super::tokens::{self, LevelForms, Shape, Token};
use crate::trace::Level;

/// The level may follow two other fields, such as a program and a process number.
const LEVEL_REACH: usize = 3;

impl<'a> Header<'a> {
    /// The header of a line whose first word is a level, whether or not it is marked as one.
    pub fn of_first_word(line: &'a str) -> Option<Self> {
        if line.starts_with([' ', '\t']) {
            return None;
        }
        let token = tokens::at(line, 0)?;
        let level = token.level(LevelForms::Names)?;
        let tokens_before = &[];
        Some(header_around_level(line, token, level, tokens_before))
    }
}

/// The header of a line whose level is among its first words and is marked as one.
pub(super) fn header_with_marked_level(line: &str) -> Option<Header<'_>> {
    if let Some(header) = ci_annotation(line) {
        return Some(header);
    }
    if starts_with_error_code(line) {
        return Some(Header::with_level_alone(Level::Error.name()));
    }
    let mut tokens_before = SmallVec::<[Token; LEVEL_REACH]>::new();
    let mut position = 0;
    while tokens_before.len() < LEVEL_REACH {
        let token = tokens::at(line, position)?;
        if let Some(header) = header_with_level_in(token, &tokens_before, line) {
            return Some(header);
        }
        if is_python_warning(token) && are_fields(&tokens_before) {
            return Some(Header::with_level_alone(Level::Warning.name()));
        }
        tokens_before.push(token);
        position = token.end;
    }
    None
}

/// The header of a line, if its level is in this token.
fn header_with_level_in<'a>(
    token: Token<'a>,
    before: &[Token<'a>],
    line: &'a str,
) -> Option<Header<'a>> {
    // Android starts a line with `E/Tag`.
    let may_be_letter = before.is_empty() && token.text.as_bytes().get(1) == Some(&b'/');
    let forms = if may_be_letter {
        LevelForms::NamesAndLetters
    } else {
        LevelForms::Names
    };
    let level = token.level(forms)?;
    let is_marked = token.marks_level(level);
    let is_label = token.shape == Shape::Label && token.text == level;
    let header_with_level_alone = Header::with_level_alone(level);

    if !are_fields(before) {
        // One word may come first, as in `npm WARN …` and `Build Error: …`.
        let is_title = is_label && level.starts_with(|c: char| c.is_ascii_uppercase());
        let is_level = before.len() == 1 && (is_marked || is_title);
        if is_level {
            return Some(header_with_level_alone);
        }
        return None;
    }
    if is_marked {
        // In `nginx: [emerg] …` the label says who speaks, which the message should keep.
        if before.iter().any(|field| field.shape == Shape::Label) {
            return Some(header_with_level_alone);
        }
        return Some(header_around_level(line, token, level, before));
    }
    if !is_label {
        return None;
    }
    // `Warning: the disk is full` is one sentence, but `warn: App.Disk[0]` is a header.
    if before.is_empty() {
        let header = header_around_level(line, token, level, before);
        if !header.logger.is_empty() {
            return Some(header);
        }
    }
    Some(header_with_level_alone)
}

fn header_around_level<'a>(
    line: &'a str,
    token: Token<'a>,
    level: &'a str,
    before: &[Token<'a>],
) -> Header<'a> {
    let mut header = Header::default();
    take_level(&mut header, line, token, level, before);
    read_logger(&mut header, line, &STANDALONE);
    header
}

/// Whether the tokens are all brackets, labels or separators, and so no words of a sentence.
fn are_fields(tokens: &[Token]) -> bool {
    tokens.iter().all(|token| token.shape != Shape::Word)
}

/// Whether a token is the class in Python's `a.py:3: UserWarning: …`.
fn is_python_warning(token: Token) -> bool {
    token.shape == Shape::Label && token.text.ends_with("Warning")
}

/// The header that a CI runner marks with `##[error]`, `::warning::` or `::error file=a::`.
fn ci_annotation(line: &str) -> Option<Header<'_>> {
    let (mark, message) = match line.strip_prefix("##[") {
        Some(rest) => rest.split_once(']')?,
        None => line.strip_prefix("::")?.split_once("::")?,
    };
    let level = mark.split(' ').next()?;
    Level::parse(level)?;
    Some(Header {
        end: line.len() - message.len(),
        ..Header::with_level_alone(level)
    })
}

/// Whether a line starts as `Error R14 (out of memory)` or `Error 1045: denied` does.
fn starts_with_error_code(line: &str) -> bool {
    let Some(rest) = line.strip_prefix("Error ") else {
        return false;
    };
    let Some(code) = tokens::at(rest, 0) else {
        return false;
    };
    code.text.ends_with(|c: char| c.is_ascii_digit()) && tokens::is_in_capitals(code.text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Option<String> {
        header_with_marked_level(line).map(|header| header.describe(line))
    }

    #[test]
    fn fields_are_parted_from_the_message() {
        assert_eq!(
            read("[main] ERROR a.B - no disk").unwrap(),
            "level=[ERROR] logger=[a.B] context=[main] message=[no disk]"
        );
        assert_eq!(
            read("E/Camera(12): no lens").unwrap(),
            "level=[E] logger=[Camera] message=[no lens]"
        );
        assert_eq!(
            read("warn: App.Disk[0]").unwrap(),
            "level=[warn] logger=[App.Disk[0]]"
        );
        assert_eq!(
            read("::error file=a.c::no type").unwrap(),
            "level=[error] message=[no type]"
        );
    }

    #[test]
    fn a_sentence_with_a_level_stays_whole() {
        for (line, level) in [
            ("Warning: the disk is full", "Warning"),
            ("nginx: [emerg] no port", "emerg"),
            ("npm WARN old package", "WARN"),
            ("a.py:3: UserWarning: slow", "WARNING"),
            ("Error 1045: denied", "ERROR"),
        ] {
            assert_eq!(
                read(line).unwrap(),
                format!("level=[{level}] message=[{line}]")
            );
        }
    }

    #[test]
    fn a_word_of_a_sentence_is_no_level() {
        assert_eq!(read("error rates are low"), None);
        assert_eq!(read("there was no ERROR"), None);
    }
}
