//! What one word of a binding key, or one value of a condition, may be: text, a glob or a capture.

use super::capture::Slots;
use super::syntax::strip_capture;
use crate::trace::text::same;

/// A test of one word or value.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Pattern {
    /// `*`.
    Any,
    /// This text.
    Text(String),
    /// These pieces in order, with anything between them. There are at least two.
    Glob(Vec<String>),
    /// `before{name}after`.
    Capture(Capture),
}

/// A pattern that takes what stands between two texts.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Capture {
    pub before: String,
    pub slot: usize,
    pub after: String,
}

impl Capture {
    /// The part of a text that this takes, if the text fits. That part is never empty.
    #[inline]
    pub fn take<'a>(&self, text: &'a str) -> Option<&'a str> {
        // Most captures are a whole word, which needs no comparison.
        let value = if self.before.is_empty() && self.after.is_empty() {
            text
        } else {
            text.strip_prefix(&self.before)?.strip_suffix(&self.after)?
        };
        if value.is_empty() { None } else { Some(value) }
    }
}

impl Pattern {
    /// Parses a word or a value. A backslash makes plain those characters that `is_escapable` accepts.
    pub fn parse(
        text: &str,
        slots: &mut Slots,
        is_escapable: impl Fn(char) -> bool,
    ) -> Result<Self, String> {
        if text == "*" {
            return Ok(Self::Any);
        }
        // Each `*` and each capture ends one piece of plain text and starts the next.
        let mut pieces = Vec::new();
        let mut piece = String::new();
        let mut capture_slots = Vec::new();
        let mut rest = text;
        while let Some((character, after_character)) = split_first(rest) {
            if let Some((name, after_capture)) = strip_capture(rest) {
                capture_slots.push(slots.add_named(name));
                pieces.push(std::mem::take(&mut piece));
                rest = after_capture;
            } else if character == '\\'
                && let Some((escaped, after_escaped)) = split_first(after_character)
                && is_escapable(escaped)
            {
                piece.push(escaped);
                rest = after_escaped;
            } else if character == '*' {
                pieces.push(std::mem::take(&mut piece));
                rest = after_character;
            } else {
                piece.push(character);
                rest = after_character;
            }
        }
        pieces.push(piece);

        match (pieces.as_slice(), capture_slots.as_slice()) {
            ([whole], []) => Ok(Self::Text(whole.clone())),
            (_, []) => Ok(Self::Glob(pieces)),
            ([before, after], [slot]) => Ok(Self::Capture(Capture {
                before: before.clone(),
                slot: *slot,
                after: after.clone(),
            })),
            _ => Err(format!(
                "`{text}` has a capture beside another capture or a `*`; a word or value takes one"
            )),
        }
    }

    /// Whether a text fits, whatever has been captured so far.
    #[inline]
    pub fn fits(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Text(wanted) => same(wanted, text),
            Self::Glob(pieces) => fits_glob(pieces, text),
            Self::Capture(capture) => capture.take(text).is_some(),
        }
    }

    /// The pattern in upper case. Matching it against upper-case text ignores case, as levels need.
    pub fn upper_case(&self) -> Self {
        match self {
            Self::Any => Self::Any,
            Self::Text(text) => Self::Text(text.to_ascii_uppercase()),
            Self::Glob(pieces) => {
                let pieces = pieces.iter().map(|piece| piece.to_ascii_uppercase());
                Self::Glob(pieces.collect())
            }
            Self::Capture(capture) => Self::Capture(Capture {
                before: capture.before.to_ascii_uppercase(),
                slot: capture.slot,
                after: capture.after.to_ascii_uppercase(),
            }),
        }
    }

    pub fn is_capture(&self) -> bool {
        matches!(self, Self::Capture(_))
    }

    /// The plain texts that every match contains, in order. A gap stands between each two.
    pub fn pieces(&self) -> Vec<&str> {
        match self {
            // A lone `*` is one gap, with no text before or after it.
            Self::Any => vec!["", ""],
            Self::Text(text) => vec![text],
            Self::Glob(pieces) => pieces.iter().map(String::as_str).collect(),
            Self::Capture(capture) => vec![&capture.before, &capture.after],
        }
    }
}

/// The first character of a text, and the rest.
fn split_first(text: &str) -> Option<(char, &str)> {
    let mut characters = text.chars();
    let first = characters.next()?;
    Some((first, characters.as_str()))
}

fn fits_glob(pieces: &[String], text: &str) -> bool {
    let [first, middle @ .., last] = pieces else {
        return false;
    };
    let Some(after_first) = text.strip_prefix(first) else {
        return false;
    };
    let Some(mut rest) = after_first.strip_suffix(last) else {
        return false;
    };
    for piece in middle {
        let Some((_, after_piece)) = rest.split_once(piece) else {
            return false;
        };
        rest = after_piece;
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Pattern, String> {
        Pattern::parse(text, &mut Slots::default(), |character| character == '*')
    }

    #[test]
    fn the_pieces_of_a_glob_do_not_overlap() {
        let glob = parse("ab*b*ba").unwrap();
        assert!(glob.fits("abbba"));
        assert!(glob.fits("ab-b-ba"));
        assert!(!glob.fits("abba"));
    }

    #[test]
    fn a_backslash_stays_before_a_character_that_it_cannot_escape() {
        assert_eq!(parse(r"a\*\d{1}"), Ok(Pattern::Text(r"a*\d{1}".into())));
    }

    #[test]
    fn a_capture_stands_alone_and_takes_something() {
        let capture = parse("shop-{n}!").unwrap();
        assert!(capture.fits("shop-1!"));
        assert!(!capture.fits("shop-!"));
        assert!(parse("{a}{b}").is_err());
        assert!(parse("{a}*").is_err());
    }
}
