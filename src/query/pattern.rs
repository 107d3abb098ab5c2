//! What one word of a binding key, or one value of a condition, may be: text, a glob or a capture.

use crate::trace::text;

/// A test of one word or value.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Pattern {
    /// `*`.
    Any,
    /// This text.
    Text(String),
    /// These pieces in order, with anything between them.
    Glob(Vec<String>),
    /// `before{name}after`.
    Capture {
        before: String,
        slot: usize,
        after: String,
    },
}

/// The slot of a capture's name, which gets one if it is new.
pub(super) fn slot_of(name: &str, names: &mut Vec<String>) -> usize {
    names
        .iter()
        .position(|known| known == name)
        .unwrap_or_else(|| {
            names.push(name.to_owned());
            names.len() - 1
        })
}

/// The name in a leading `{name}`.
pub(super) fn capture_name(text: &str) -> Option<&str> {
    let (name, _) = text.strip_prefix('{')?.split_once('}')?;
    let is_name = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    is_name.then_some(name)
}

impl Pattern {
    /// Parses a word. A backslash makes plain those characters that `escapes` accepts.
    pub fn parse(
        text: &str,
        names: &mut Vec<String>,
        escapes: impl Fn(char) -> bool,
    ) -> Result<Self, String> {
        if text == "*" {
            return Ok(Self::Any);
        }
        let (mut pieces, mut piece, mut slots, mut rest) =
            (Vec::new(), String::new(), Vec::new(), text);
        while let Some(c) = rest.chars().next() {
            let name = capture_name(rest);
            rest = &rest[c.len_utf8()..];
            match (c, name, rest.chars().next()) {
                ('\\', _, Some(next)) if escapes(next) => {
                    piece.push(next);
                    rest = &rest[next.len_utf8()..];
                }
                ('*', ..) => pieces.push(std::mem::take(&mut piece)),
                (_, Some(name), _) => {
                    slots.push(slot_of(name, names));
                    pieces.push(std::mem::take(&mut piece));
                    rest = &rest[name.len() + 1..];
                }
                _ => piece.push(c),
            }
        }
        match (&slots[..], pieces.len()) {
            ([], 0) => Ok(Self::Text(piece)),
            ([], _) => Ok(Self::Glob(pieces.into_iter().chain([piece]).collect())),
            (&[slot], 1) => Ok(Self::Capture {
                before: pieces.remove(0),
                slot,
                after: piece,
            }),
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
            Self::Text(wanted) => text::same(wanted, text),
            Self::Glob(pieces) => glob(pieces, text),
            Self::Capture { .. } => self.captured(text).is_some(),
        }
    }

    /// The same test with no regard to case, for levels.
    pub fn upper_case(&self) -> Self {
        match self {
            Self::Any => Self::Any,
            Self::Text(text) => Self::Text(text.to_ascii_uppercase()),
            Self::Glob(pieces) => Self::Glob(
                pieces
                    .iter()
                    .map(|piece| piece.to_ascii_uppercase())
                    .collect(),
            ),
            Self::Capture {
                before,
                slot,
                after,
            } => Self::Capture {
                before: before.to_ascii_uppercase(),
                slot: *slot,
                after: after.to_ascii_uppercase(),
            },
        }
    }

    /// The slot that this pattern fills, and the part of a text that it takes. That is never empty.
    #[inline]
    pub fn captured<'a>(&self, text: &'a str) -> Option<(usize, &'a str)> {
        let Self::Capture {
            before,
            slot,
            after,
        } = self
        else {
            return None;
        };
        let value = if before.is_empty() && after.is_empty() {
            text
        } else {
            text.strip_prefix(before)?.strip_suffix(after)?
        };
        (!value.is_empty()).then_some((*slot, value))
    }

    /// Whether this is a capture.
    pub fn captures(&self) -> bool {
        matches!(self, Self::Capture { .. })
    }

    /// The texts that every match contains, in order.
    pub fn pieces(&self) -> Vec<&str> {
        match self {
            Self::Any => vec!["", ""],
            Self::Text(text) => vec![text],
            Self::Glob(pieces) => pieces.iter().map(String::as_str).collect(),
            Self::Capture { before, after, .. } => vec![before, after],
        }
    }
}

fn glob(pieces: &[String], text: &str) -> bool {
    let [first, middle @ .., last] = pieces else {
        return false;
    };
    let inner = text
        .strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(last));
    inner.is_some_and(|inner| {
        middle
            .iter()
            .try_fold(inner, |rest, piece| Some(rest.split_once(piece)?.1))
            .is_some()
    })
}
