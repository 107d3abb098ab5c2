//! Finds the members of a JSON object in its text, without building it. The members of a nested
//! object get dotted names; an array is one value, as it is written.

use std::ops::Range;

use crate::ingest::simd;
use bumpalo::Bump;

/// How deep objects and arrays may nest.
pub const MAX_DEPTH: usize = 128;

/// Where a value lies: inside its quotes, if it is a string.
#[derive(Clone, Copy, Default)]
pub struct Value {
    pub start: usize,
    pub end: usize,
    pub is_string: bool,
    pub has_escapes: bool,
}

/// Why a text is no object.
#[derive(PartialEq)]
pub enum Fault {
    Malformed,
    TooDeep,
}

impl Value {
    /// The value as a tag's text. `null` has none.
    #[inline(always)]
    pub fn text<'a>(self, text: &'a str, arena: &'a Bump) -> &'a str {
        match &text[self.start..self.end] {
            raw if self.has_escapes => {
                unescape(&text[self.start - 1..=self.end], arena).unwrap_or(raw)
            }
            "null" if !self.is_string => "",
            raw => raw,
        }
    }
}

/// The text of a string with its quotes, if its escapes are JSON's.
#[cold]
pub fn unescape<'a>(quoted: &str, arena: &'a Bump) -> Option<&'a str> {
    serde_json::from_str::<String>(quoted)
        .ok()
        .map(|text| &*arena.alloc_str(&text))
}

/// The string whose text starts at a position, just after its quote. It may not hold a line break.
#[inline(always)]
pub fn string(bytes: &[u8], start: usize) -> Option<Value> {
    let (mut at, mut has_escapes) = (start, false);
    loop {
        let rest = bytes.get(at..)?;
        at += match rest.first_chunk::<16>() {
            Some(block) => simd::before_string_end(block),
            None => rest
                .iter()
                .position(|byte| matches!(byte, b'"' | b'\\' | b'\n'))?,
        };
        match bytes.get(at)? {
            b'"' => {
                return Some(Value {
                    start,
                    end: at,
                    is_string: true,
                    has_escapes,
                });
            }
            b'\\' if bytes.get(at + 1) != Some(&b'\n') => (at, has_escapes) = (at + 2, true),
            b'\\' | b'\n' => return None,
            _ => {}
        }
    }
}

/// The number, `true`, `false` or `null` at a position.
#[inline(always)]
pub fn scalar(bytes: &[u8], start: usize) -> Option<Value> {
    let length = bytes[start..]
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'+'))
        .count();
    let is_valid = matches!(
        &bytes[start..start + length],
        [b'0'..=b'9' | b'-', ..] | b"true" | b"false" | b"null" | b"NaN" | b"Infinity"
    );
    is_valid.then_some(Value {
        start,
        end: start + length,
        ..Value::default()
    })
}

fn array(bytes: &[u8], start: usize, outer: usize) -> Result<Value, Fault> {
    let (mut at, mut depth) = (start, outer);
    loop {
        match bytes.get(at).ok_or(Fault::Malformed)? {
            b'"' => at = string(bytes, at + 1).ok_or(Fault::Malformed)?.end,
            b'[' | b'{' if depth == MAX_DEPTH => return Err(Fault::TooDeep),
            b'[' | b'{' => depth += 1,
            b']' | b'}' if depth == outer + 1 => {
                return Ok(Value {
                    start,
                    end: at + 1,
                    ..Value::default()
                });
            }
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}

struct Scanner<'a, 'm> {
    text: &'a str,
    at: usize,
    arena: &'a Bump,
    members: &'m mut Vec<(&'a str, Value)>,
}

impl<'a> Scanner<'a, '_> {
    /// The next byte that is not white space, which is passed.
    fn next(&mut self) -> Result<u8, Fault> {
        let rest = self.text.as_bytes()[self.at..].trim_ascii_start();
        let byte = *rest.first().ok_or(Fault::Malformed)?;
        self.at = self.text.len() - rest.len() + 1;
        Ok(byte)
    }

    fn string(&mut self) -> Result<Value, Fault> {
        string(self.text.as_bytes(), self.at)
            .inspect(|value| self.at = value.end + 1)
            .ok_or(Fault::Malformed)
    }

    /// The members after an opening brace.
    fn object(&mut self, prefix: &str, depth: usize) -> Result<(), Fault> {
        if depth > MAX_DEPTH {
            return Err(Fault::TooDeep);
        }
        loop {
            let mut name = match self.next()? {
                b'}' => return Ok(()),
                b'"' => self.string()?.text(self.text, self.arena),
                _ => return Err(Fault::Malformed),
            };
            if !prefix.is_empty() {
                // A long name would be copied for each member below it.
                name = self
                    .arena
                    .alloc_str(&[&prefix[..prefix.floor_char_boundary(512)], name].join("."));
            }
            let value = match (self.next()?, self.next()?) {
                (b':', b'{') => self.object(name, depth + 1).map(|()| None)?,
                (b':', b'"') => Some(self.string()?),
                (b':', b'[') => Some(array(self.text.as_bytes(), self.at - 1, depth)?),
                (b':', _) => {
                    Some(scalar(self.text.as_bytes(), self.at - 1).ok_or(Fault::Malformed)?)
                }
                _ => return Err(Fault::Malformed),
            };
            if let Some(value) = value {
                self.at = self.at.max(value.end);
                self.members.push((name, value));
            }
            match self.next()? {
                b',' => {}
                b'}' => return Ok(()),
                _ => return Err(Fault::Malformed),
            }
        }
    }
}

/// Puts the members of the object at the start of a text in `members`, and gives the object's end.
pub fn object<'a>(
    text: &'a str,
    arena: &'a Bump,
    members: &mut Vec<(&'a str, Value)>,
) -> Result<usize, Fault> {
    members.clear();
    let mut scanner = Scanner {
        text,
        at: 0,
        arena,
        members,
    };
    if scanner.next()? != b'{' {
        return Err(Fault::Malformed);
    }
    scanner.object("", 1).map(|()| scanner.at)
}

/// The names and texts of the members of the object at the start of a text.
pub fn pairs<'a>(text: &'a str, arena: &'a Bump) -> Result<Vec<(&'a str, &'a str)>, Fault> {
    let mut members = Vec::new();
    object(text, arena, &mut members)?;
    Ok(members
        .into_iter()
        .map(|(name, value)| (name, value.text(text, arena)))
        .collect())
}

/// The place of the first object in a stream of them, and whether it is whole. A brace that starts
/// a line after a value starts the next object, so that one that was cut short takes no others with it.
pub fn next_object(bytes: &[u8]) -> Option<(Range<usize>, bool)> {
    let start = memchr::memchr(b'{', bytes)?;
    let (mut at, mut depth) = (start, 0usize);
    while let Some(length) = memchr::memchr3(b'"', b'{', b'}', &bytes[at..]) {
        at += length;
        let may_open = || {
            matches!(
                bytes[..at].trim_ascii_end().last(),
                Some(b':' | b'[' | b',')
            )
        };
        match bytes[at] {
            b'"' => {
                at = string(bytes, at + 1).map_or_else(
                    || {
                        memchr::memchr(b'\n', &bytes[at..])
                            .map_or(bytes.len() - 1, |length| at + length)
                    },
                    |value| value.end,
                )
            }
            b'{' if depth > 0 && bytes[at - 1] == b'\n' && !may_open() => {
                return Some((start..at, false));
            }
            b'{' => depth += 1,
            _ if depth == 1 => return Some((start..at + 1, true)),
            _ => depth -= 1,
        }
        at += 1;
    }
    Some((start..bytes.len(), false))
}
