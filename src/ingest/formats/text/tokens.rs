//! The pieces that the header of a log line is made of.

use crate::trace::Level;

/// What sort of piece a token is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Sort {
    /// A word.
    Word,
    /// A word with a colon after it, which is left off its text.
    Label,
    /// What stands inside square brackets or parentheses.
    Bracket,
    /// A `-`, `|` or `:` between fields.
    Separator,
}

/// One piece of a line.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub sort: Sort,
    /// The position after it.
    pub end: usize,
}

/// The level that some programs mean by an everyday word or a sign. It counts only in the level's own place.
pub(super) fn dialect_level(text: &str) -> Option<&'static str> {
    let level = match text {
        "LOG" | "Note" | "System" | "Default" | "*" => Level::Info,
        "#" => Level::Warning,
        "Fault" => Level::Fatal,
        _ => return None,
    };
    Some(level.name())
}

/// The token at or after a position.
#[inline]
pub(super) fn at(line: &str, mut start: usize) -> Option<Token<'_>> {
    let bytes = line.as_bytes();
    // A bracket or a comma may close what held the time.
    while matches!(bytes.get(start)?, b' ' | b'\t' | b',' | b']') {
        start += 1;
    }
    if bytes[start] == b'|' {
        return Some(Token { text: "|", sort: Sort::Separator, end: start + 1 });
    }
    let (mut end, mut depth) = (start, 0usize);
    while let Some(byte) = bytes.get(end) {
        match byte {
            b'[' | b'{' | b'(' => depth += 1,
            b' ' | b'\t' | b'|' | b']' if depth == 0 => break,
            b']' | b')' if depth == 1 && matches!(bytes[start], b'[' | b'(') => {
                let colon = usize::from(bytes.get(end + 1) == Some(&b':'));
                return Some(Token {
                    text: line[start + 1..end].trim_ascii(),
                    sort: Sort::Bracket,
                    end: end + 1 + colon,
                });
            }
            b']' | b'}' | b')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        end += 1;
    }
    Some(match &line[start..end] {
        text @ ("-" | "--" | "---" | ":" | "::") => Token { text, sort: Sort::Separator, end },
        text => text.strip_suffix(':').map_or(Token { text, sort: Sort::Word, end }, |text| Token {
            text,
            sort: Sort::Label,
            end,
        }),
    })
}

impl<'a> Token<'a> {
    /// The level that the token names, whole or as a part, as in `core:error` and `INFO/Worker`.
    /// A single letter counts only if `letters` allows it.
    #[inline]
    pub fn level(&self, letters: bool) -> Option<&'a str> {
        let is_level = |text: &&str| match text.as_bytes() {
            [letter] => letters && letter.is_ascii_uppercase() && Level::parse(text).is_some(),
            [first, ..] => first.is_ascii_alphabetic() && Level::parse(text).is_some(),
            [] => false,
        };
        let in_part = || {
            let (first, last) = (self.text.split([':', '/']).next()?, self.text.rsplit([':', '.', '=']).next()?);
            let is_marked = |part: &&str| {
                self.sort == Sort::Bracket && !self.text.contains('.') || part.bytes().all(|b| b.is_ascii_uppercase())
            };
            [first, last].into_iter().filter(is_marked).find(is_level)
        };
        Some(self.text.trim_matches(['<', '>']))
            .filter(is_level)
            .or_else(|| self.text.bytes().any(|b| matches!(b, b':' | b'/' | b'.' | b'=')).then(in_part)?)
    }

    /// Whether it is a process or thread number, such as `4711` or `12#0`.
    pub fn is_number(&self) -> bool {
        self.text.bytes().all(|b| b.is_ascii_digit() || b == b'#') && !self.text.is_empty()
    }

    /// Whether it could name a logger, a class or a source file.
    pub fn is_name(&self) -> bool {
        let is_allowed = |b: u8| {
            b.is_ascii_alphanumeric()
                || matches!(b, b'_' | b'.' | b'$' | b':' | b'-' | b'/' | b'<' | b'>' | b'@' | 0x80..)
        };
        self.text.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && self.text.bytes().all(is_allowed)
            && !self.text.contains("//")
    }

    /// Whether it is a name of several parts, such as `a.b.C` or `a::b`.
    pub fn is_qualified(&self) -> bool {
        self.is_name() && (self.text.trim_end_matches('.').contains('.') || self.text.contains("::"))
    }
}
