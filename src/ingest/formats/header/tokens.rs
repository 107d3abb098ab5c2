//! Splits the header of a log line into tokens, and says what each could be: a level, a number or
//! the name of a logger. This runs several times for each line of a text log.

use crate::trace::Level;

/// What separates fields, beside white space, unless a file's style says otherwise.
pub(super) const DEFAULT_SEPARATOR: u8 = b'|';

/// How a token is delimited.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::ingest) enum Shape {
    /// A word.
    Word,
    /// A word with a colon after it, which is left off its text.
    Label,
    /// What stands inside brackets of any kind.
    Bracket,
    /// A `-`, `|` or `:` between fields.
    Separator,
}

/// One piece of a line.
#[derive(Clone, Copy, Debug)]
pub(in crate::ingest) struct Token<'a> {
    pub text: &'a str,
    pub shape: Shape,
    /// The position after it.
    pub end: usize,
}

/// The token at or after a position.
#[inline]
pub(in crate::ingest) fn at(line: &str, start: usize) -> Option<Token<'_>> {
    at_with_separator(line, start, DEFAULT_SEPARATOR)
}

/// The token at or after a position, in a line whose fields are parted by `separator` or white
/// space.
#[inline]
pub(super) fn at_with_separator(line: &str, mut start: usize, separator: u8) -> Option<Token<'_>> {
    let bytes = line.as_bytes();
    loop {
        let byte = *bytes.get(start)?;
        if byte == separator {
            return Some(Token {
                text: "|",
                shape: Shape::Separator,
                end: start + 1,
            });
        }
        // A bracket or a comma may close what held the time.
        if !matches!(byte, b' ' | b'\t' | b',' | b']' | b'>') {
            break;
        }
        start += 1;
    }
    // Angle brackets make a token only if there is no space between them, as in `<main>`.
    if bytes[start] == b'<'
        && let Some(length) = memchr::memchr2(b'>', b' ', &bytes[start..])
        && bytes[start + length] == b'>'
    {
        return Some(bracket(line, start, start + length));
    }
    Some(word_or_bracket(line, start, separator))
}

/// The token that starts exactly at a position. White space inside brackets does not end it.
#[inline]
fn word_or_bracket(line: &str, start: usize, separator: u8) -> Token<'_> {
    let bytes = line.as_bytes();
    let mut end = start;
    let mut depth = 0usize;
    while let Some(&byte) = bytes.get(end) {
        match byte {
            // Most bytes are small letters, and a test for them is cheaper than the jump to an arm
            // below.
            b'a'..=b'z' => {}
            // Tomcat's loggers go on in brackets, which do not pair up once they are abbreviated.
            b'[' if depth == 0 && end > start && bytes[end - 1] == b'.' => {
                end += length_to_white_space(&bytes[end..]);
                break;
            }
            b'[' | b'{' | b'(' => depth += 1,
            b' ' | b'\t' | b']' if depth == 0 => break,
            b']' if depth == 1 && bytes[start] == b'[' => return bracket(line, start, end),
            // With a letter right after them, parentheses start a message:
            // `(111)Connection refused`.
            b')' if depth == 1 && bytes[start] == b'(' && !is_letter_at(bytes, end + 1) => {
                return bracket(line, start, end);
            }
            b']' | b'}' | b')' => depth = depth.saturating_sub(1),
            _ if byte == separator && depth == 0 => break,
            _ => {}
        }
        end += 1;
    }
    word(line, start, end)
}

fn length_to_white_space(bytes: &[u8]) -> usize {
    bytes
        .iter()
        .position(u8::is_ascii_whitespace)
        .unwrap_or(bytes.len())
}

fn is_letter_at(bytes: &[u8], position: usize) -> bool {
    bytes.get(position).is_some_and(u8::is_ascii_alphabetic)
}

#[inline]
fn word(line: &str, start: usize, end: usize) -> Token<'_> {
    let text = &line[start..end];
    let token = |text, shape| Token { text, shape, end };
    if matches!(text, "-" | "--" | "---" | ":" | "::") {
        token(text, Shape::Separator)
    } else if let Some(label) = text.strip_suffix(':') {
        token(label, Shape::Label)
    } else {
        token(text, Shape::Word)
    }
}

fn bracket(line: &str, open: usize, close: usize) -> Token<'_> {
    let has_colon = line.as_bytes().get(close + 1) == Some(&b':');
    // A colon after the closing bracket is passed over with it.
    let end = if has_colon { close + 2 } else { close + 1 };
    Token {
        text: line[open + 1..close].trim_ascii(),
        shape: Shape::Bracket,
        end,
    }
}

/// Whether a text has no small letter.
pub(in crate::ingest) fn is_in_capitals(text: &str) -> bool {
    !text.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// The level that some programs mean by an everyday word. It counts only in the level's own place.
pub(in crate::ingest) fn everyday_level(text: &str) -> Option<Level> {
    match text {
        "LOG" | "Log" | "Note" | "System" | "Default" | "SUCCESS" | "CONFIG" => Some(Level::Info),
        "Fault" => Some(Level::Fatal),
        _ => None,
    }
}

/// Which texts count as a level.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LevelForms {
    /// Names, such as `ERROR` and `wrn`.
    Names,
    /// Single capitals as well, such as `E`.
    NamesAndLetters,
}

impl LevelForms {
    fn include(self, text: &str) -> bool {
        let may_be_level = match text.as_bytes() {
            [letter] => self == Self::NamesAndLetters && letter.is_ascii_uppercase(),
            [first, ..] => first.is_ascii_alphabetic(),
            [] => false,
        };
        may_be_level && Level::parse(text).is_some()
    }
}

impl<'a> Token<'a> {
    /// The level that the token names, whole or as a part, as in `core:error`, `INFO/Worker` and
    /// `level=warn`.
    #[inline]
    pub(super) fn level(&self, forms: LevelForms) -> Option<&'a str> {
        if forms.include(self.text) {
            return Some(self.text);
        }
        let has_one_part = self.text.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if has_one_part {
            return None;
        }
        self.level_in_part(forms)
    }

    fn level_in_part(&self, forms: LevelForms) -> Option<&'a str> {
        let first = self.text.split([':', '/', '!', ',']).next()?;
        let last = self.text.rsplit([':', '.', '=']).next()?;
        // A part in small letters counts in `[core:error]`, but not in the logger `[app.error]`.
        let allows_any_case = self.shape == Shape::Bracket && !self.text.contains('.');
        for part in [first, last] {
            let is_marked = allows_any_case || part.bytes().all(|byte| byte.is_ascii_uppercase());
            if is_marked && forms.include(part) {
                return Some(part);
            }
        }
        self.labelled_level().filter(|value| forms.include(value))
    }

    /// The value of `level=…`, or what stands between the stars of `*ERROR*`.
    fn labelled_level(&self) -> Option<&'a str> {
        let labels = ["level=", "severity=", "lvl=", "*"];
        let value = labels
            .iter()
            .find_map(|label| self.text.strip_prefix(label))?;
        Some(value.trim_matches(['"', '*', ',']))
    }

    /// Whether the token sets its level apart from the words of a sentence: by brackets, capitals
    /// or a label.
    pub(super) fn marks_level(&self, level: &str) -> bool {
        self.shape == Shape::Bracket || is_in_capitals(level) || self.labelled_level().is_some()
    }

    /// Whether the token is a process or thread number, such as `4711` or `12#0`.
    pub(super) fn is_number(&self) -> bool {
        let is_of_number = |byte: u8| byte.is_ascii_digit() || byte == b'#';
        !self.text.is_empty() && self.text.bytes().all(is_of_number)
    }

    /// Whether the token could name a logger, a class or a source file.
    pub(super) fn is_name(&self) -> bool {
        let name = self.without_trailing_brackets();
        // Spring cuts a long name at the front, which may leave a dot there.
        let first_word = name.strip_prefix('.').unwrap_or(name);
        first_word.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.bytes().all(is_byte_of_name)
            && !name.contains("//")
    }

    /// The text before the brackets in Tomcat's `a.b.[localhost].[/]` and .NET's `A.B[14]`.
    fn without_trailing_brackets(&self) -> &'a str {
        let Some(open) = self.text.bytes().position(|byte| byte == b'[') else {
            return self.text;
        };
        let name = &self.text[..open];
        let ends_in_brackets = self.shape == Shape::Word && self.text.ends_with(']');
        if name.ends_with('.') || ends_in_brackets {
            name
        } else {
            self.text
        }
    }

    /// Whether the token is a name of several parts, such as `a.b.C` or `a::b`.
    pub(super) fn is_qualified(&self) -> bool {
        let has_parts = self.text.trim_end_matches('.').contains('.') || self.text.contains("::");
        has_parts && self.is_name()
    }
}

fn is_byte_of_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.$:-/<>@#".contains(&byte) || !byte.is_ascii()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(line: &str) -> Token<'_> {
        at(line, 0).unwrap()
    }

    #[test]
    fn tokens_of_every_shape() {
        let line = "[pool 1] <x> INFO|a.B: - run(a, b)";
        let mut found = Vec::new();
        let mut position = 0;
        while let Some(token) = at(line, position) {
            found.push((token.text, token.shape));
            position = token.end;
        }
        let expected = [
            ("pool 1", Shape::Bracket),
            ("x", Shape::Bracket),
            ("INFO", Shape::Word),
            ("|", Shape::Separator),
            ("a.B", Shape::Label),
            ("-", Shape::Separator),
            ("run(a, b)", Shape::Word),
        ];
        assert_eq!(found, expected);
    }

    #[test]
    fn a_level_may_be_part_of_a_token() {
        let level = |line| first(line).level(LevelForms::Names);
        assert_eq!(level("[core:error]"), Some("error"));
        assert_eq!(level("INFO/Worker"), Some("INFO"));
        assert_eq!(level("level=\"warn\""), Some("warn"));
        assert_eq!(level("[app.error]"), None);
        assert_eq!(level("E/Camera"), None);
        assert_eq!(
            first("E/Camera").level(LevelForms::NamesAndLetters),
            Some("E")
        );
    }

    #[test]
    fn qualified_names() {
        for line in [
            "a.b.C",
            "a::b",
            ".w.s.Handler",
            "a.b.[localhost].[/]",
            "A.B[14]",
        ] {
            assert!(first(line).is_qualified(), "{line}");
        }
        for line in ["done.", "1.5", "https://example.org"] {
            assert!(!first(line).is_qualified(), "{line}");
        }
    }
}
