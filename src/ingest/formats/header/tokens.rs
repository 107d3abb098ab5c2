//! The pieces that the header of a log line is made of.

use crate::trace::Level;

/// What sort of piece a token is.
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

/// The level that some programs mean by an everyday word. It counts only in the level's own place.
pub(super) fn dialect_level(text: &str) -> Option<Level> {
    match text {
        "LOG" | "Log" | "Note" | "System" | "Default" | "SUCCESS" | "CONFIG" => Some(Level::Info),
        "Fault" => Some(Level::Fatal),
        _ => None,
    }
}

/// The token at or after a position.
#[inline]
pub(in crate::ingest) fn at(line: &str, start: usize) -> Option<Token<'_>> {
    between(line, start, b'|')
}

/// The same in a line whose fields may have another separator, beside white space.
#[inline]
pub(super) fn between(line: &str, mut start: usize, separator: u8) -> Option<Token<'_>> {
    let bytes = line.as_bytes();
    // A bracket or a comma may close what held the time.
    while matches!(bytes.get(start)?, b' ' | b'\t' | b',' | b']' | b'>')
        && bytes[start] != separator
    {
        start += 1;
    }
    if bytes[start] == separator {
        return Some(Token {
            text: "|",
            shape: Shape::Separator,
            end: start + 1,
        });
    }
    if bytes[start] == b'<'
        && let Some(length) = memchr::memchr2(b'>', b' ', &bytes[start..])
        && bytes[start + length] == b'>'
    {
        return Some(bracket(line, start, start + length));
    }
    let mut end = start;
    let mut depth = 0usize;
    while let Some(&byte) = bytes.get(end) {
        match byte {
            // Most bytes are these, and a test for them is cheaper than the jump to an arm below.
            b'a'..=b'z' => {}
            // Tomcat's loggers go on in brackets, which do not pair up once they are abbreviated.
            b'[' if depth == 0 && end > start && bytes[end - 1] == b'.' => {
                end += bytes[end..]
                    .iter()
                    .take_while(|byte| !byte.is_ascii_whitespace())
                    .count();
                break;
            }
            b'[' | b'{' | b'(' => depth += 1,
            b' ' | b'\t' | b']' if depth == 0 => break,
            b']' if depth == 1 && bytes[start] == b'[' => return Some(bracket(line, start, end)),
            // `(111)Connection refused` is the start of a message.
            b')' if depth == 1
                && bytes[start] == b'('
                && !bytes.get(end + 1).is_some_and(u8::is_ascii_alphabetic) =>
            {
                return Some(bracket(line, start, end));
            }
            b']' | b'}' | b')' => depth = depth.saturating_sub(1),
            _ if byte == separator && depth == 0 => break,
            _ => {}
        }
        end += 1;
    }
    let text = &line[start..end];
    if matches!(text, "-" | "--" | "---" | ":" | "::") {
        return Some(Token {
            text,
            shape: Shape::Separator,
            end,
        });
    }
    Some(match text.strip_suffix(':') {
        Some(text) => Token {
            text,
            shape: Shape::Label,
            end,
        },
        None => Token {
            text,
            shape: Shape::Word,
            end,
        },
    })
}

fn bracket(line: &str, open: usize, close: usize) -> Token<'_> {
    let has_colon = line.as_bytes().get(close + 1) == Some(&b':');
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

fn is_level(text: &str, has_letters: bool) -> bool {
    match text.as_bytes() {
        [letter] => has_letters && letter.is_ascii_uppercase() && Level::parse(text).is_some(),
        [first, ..] => first.is_ascii_alphabetic() && Level::parse(text).is_some(),
        [] => false,
    }
}

impl<'a> Token<'a> {
    /// The level that the token names, whole or as a part, as in `core:error`, `INFO/Worker` and
    /// `level=warn`. A single letter counts only if `has_letters`.
    #[inline]
    pub fn level(&self, has_letters: bool) -> Option<&'a str> {
        if is_level(self.text, has_letters) {
            return Some(self.text);
        }
        if self.text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return None;
        }
        self.level_in_part(has_letters)
    }

    fn level_in_part(&self, has_letters: bool) -> Option<&'a str> {
        let first = self.text.split([':', '/', '!', ',']).next()?;
        let last = self.text.rsplit([':', '.', '=']).next()?;
        let is_marked = |part: &&str| {
            self.shape == Shape::Bracket && !self.text.contains('.')
                || part.bytes().all(|b| b.is_ascii_uppercase())
        };
        let mut parts = [first, last]
            .into_iter()
            .filter(is_marked)
            .chain(self.named_level());
        parts.find(|part| is_level(part, has_letters))
    }

    /// The value of `level=…`, or what stands between the stars of `*ERROR*`.
    fn named_level(&self) -> Option<&'a str> {
        let value = ["level=", "severity=", "lvl=", "*"]
            .iter()
            .find_map(|start| self.text.strip_prefix(start))?;
        Some(value.trim_matches(['"', '*', ',']))
    }

    /// Whether the token is set off as a level is, and a word of a sentence is not.
    pub fn marks(&self, level: &str) -> bool {
        self.shape == Shape::Bracket || is_in_capitals(level) || self.named_level().is_some()
    }

    /// Whether it is a process or thread number, such as `4711` or `12#0`.
    pub fn is_number(&self) -> bool {
        !self.text.is_empty() && self.text.bytes().all(|b| b.is_ascii_digit() || b == b'#')
    }

    /// Whether it could name a logger, a class or a source file.
    pub fn is_name(&self) -> bool {
        let is_allowed =
            |b: u8| b.is_ascii_alphanumeric() || b"_.$:-/<>@#".contains(&b) || b >= 0x80;
        // Tomcat's `a.b.[localhost].[/]` and .NET's `A.B[14]` go on in brackets.
        let start = match self.text.bytes().position(|byte| byte == b'[') {
            Some(open) if self.text[..open].ends_with('.') => &self.text[..open],
            Some(open) if self.text.ends_with(']') && self.shape == Shape::Word => {
                &self.text[..open]
            }
            _ => self.text,
        };
        // Spring cuts a long name at the front, which may leave a dot there.
        let first_word = start.strip_prefix('.').unwrap_or(start);
        first_word.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && start.bytes().all(is_allowed)
            && !start.contains("//")
    }

    /// Whether it is a name of several parts, such as `a.b.C` or `a::b`.
    pub fn is_qualified(&self) -> bool {
        (self.text.trim_end_matches('.').contains('.') || self.text.contains("::"))
            && self.is_name()
    }
}
