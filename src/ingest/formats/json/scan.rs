//! Finds the members of a JSON object in its text, without building it. The members of a nested
//! object get dotted names; an array is one value, as it is written.

use bumpalo::Bump;
use memchr::{memchr, memchr3};

use crate::ingest::emitter::Emitter;
use crate::ingest::formats::FoundRecord;
use crate::ingest::simd;
use crate::ingest::vocabulary::Record;

/// How deep objects and arrays may nest.
pub const MAX_DEPTH: usize = 128;
/// An object's name is copied for each member below it, so only this many bytes of it are kept.
const MAX_PREFIX_BYTES: usize = 512;
/// How many bytes of a string are searched in one step.
const BLOCK_BYTES: usize = 16;

/// Where a value lies in its text: inside its quotes, if it is a string.
#[derive(Clone, Copy, Default)]
pub struct Value {
    pub start: usize,
    pub end: usize,
    pub is_string: bool,
    pub has_escapes: bool,
}

impl Value {
    /// A value that is no string.
    #[inline(always)]
    fn unquoted(start: usize, end: usize) -> Self {
        Self {
            start,
            end,
            is_string: false,
            has_escapes: false,
        }
    }

    /// The value as a tag's text. `null` has none, and a string with a bad escape stays as written.
    #[inline(always)]
    pub fn text<'a>(self, source: &'a str, arena: &'a Bump) -> &'a str {
        let raw = &source[self.start..self.end];
        if self.has_escapes {
            let with_quotes = &source[self.start - 1..=self.end];
            unescape(with_quotes, arena).unwrap_or(raw)
        } else if raw == "null" && !self.is_string {
            ""
        } else {
            raw
        }
    }
}

/// A member of an object, or of an object nested in it.
pub struct Member<'a> {
    pub name: &'a str,
    pub value: Value,
}

/// Why a text is no object.
#[derive(Debug, PartialEq)]
pub enum ScanError {
    Malformed,
    TooDeep,
}

impl ScanError {
    /// Skips the present record if it is malformed, and ends the reading if it is too deep.
    pub(in crate::ingest) fn report(&self, out: &mut Emitter) {
        match self {
            Self::Malformed => out.skip_record("not a JSON object"),
            Self::TooDeep => out.fail(format_args!(
                "the JSON is nested deeper than the limit of {MAX_DEPTH}"
            )),
        }
    }
}

/// The text of a string with its quotes, if its escapes are JSON's.
#[cold]
fn unescape<'a>(with_quotes: &str, arena: &'a Bump) -> Option<&'a str> {
    let text: String = serde_json::from_str(with_quotes).ok()?;
    Some(arena.alloc_str(&text))
}

/// The string whose text starts at a position, just after its quote. It may not hold a line break.
#[inline(always)]
pub fn string(bytes: &[u8], start: usize) -> Option<Value> {
    let mut at = start;
    let mut has_escapes = false;
    loop {
        let rest = bytes.get(at..)?;
        at += match rest.first_chunk::<BLOCK_BYTES>() {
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
            // The byte after a backslash is passed over with it, since it may be a quote.
            b'\\' if bytes.get(at + 1) != Some(&b'\n') => {
                has_escapes = true;
                at += 2;
            }
            b'\\' | b'\n' => return None,
            // The whole block was ordinary text.
            _ => {}
        }
    }
}

/// The number, `true`, `false` or `null` at a position. Python also writes `NaN` and `Infinity`.
#[inline(always)]
pub fn scalar(bytes: &[u8], start: usize) -> Option<Value> {
    let length = bytes[start..]
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'+'))
        .count();
    let end = start + length;
    match &bytes[start..end] {
        [b'0'..=b'9' | b'-', ..] | b"true" | b"false" | b"null" | b"NaN" | b"Infinity" => {
            Some(Value::unquoted(start, end))
        }
        _ => None,
    }
}

/// The array whose bracket is at a position. Only its nesting is checked.
fn array(bytes: &[u8], start: usize, outer_depth: usize) -> Result<Value, ScanError> {
    let mut at = start;
    let mut depth = outer_depth;
    loop {
        match bytes.get(at).ok_or(ScanError::Malformed)? {
            b'"' => at = string(bytes, at + 1).ok_or(ScanError::Malformed)?.end,
            b'[' | b'{' if depth == MAX_DEPTH => return Err(ScanError::TooDeep),
            b'[' | b'{' => depth += 1,
            b']' | b'}' if depth == outer_depth + 1 => return Ok(Value::unquoted(start, at + 1)),
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}

/// Walks through one object, and collects its members.
struct Scanner<'a, 'm> {
    text: &'a str,
    at: usize,
    arena: &'a Bump,
    members: &'m mut Vec<Member<'a>>,
}

impl<'a> Scanner<'a, '_> {
    /// Takes the next byte that is not white space.
    fn next_byte(&mut self) -> Result<u8, ScanError> {
        let rest = self.text.as_bytes()[self.at..].trim_ascii_start();
        let byte = *rest.first().ok_or(ScanError::Malformed)?;
        self.at = self.text.len() - rest.len() + 1;
        Ok(byte)
    }

    /// Takes the rest of a string, after its opening quote.
    fn string(&mut self) -> Result<Value, ScanError> {
        let value = string(self.text.as_bytes(), self.at).ok_or(ScanError::Malformed)?;
        self.at = value.end + 1;
        Ok(value)
    }

    /// Takes the rest of a value that is no object, after its first byte.
    fn value(&mut self, first_byte: u8, depth: usize) -> Result<Value, ScanError> {
        let bytes = self.text.as_bytes();
        let start = self.at - 1;
        let value = match first_byte {
            b'"' => return self.string(),
            b'[' => array(bytes, start, depth)?,
            _ => scalar(bytes, start).ok_or(ScanError::Malformed)?,
        };
        self.at = value.end;
        Ok(value)
    }

    /// Takes the rest of an object, after its opening brace. `prefix` is the object's own name.
    fn object(&mut self, prefix: &str, depth: usize) -> Result<(), ScanError> {
        if depth > MAX_DEPTH {
            return Err(ScanError::TooDeep);
        }
        loop {
            let mut name = match self.next_byte()? {
                b'}' => return Ok(()),
                b'"' => self.string()?.text(self.text, self.arena),
                _ => return Err(ScanError::Malformed),
            };
            if !prefix.is_empty() {
                let prefix = &prefix[..prefix.floor_char_boundary(MAX_PREFIX_BYTES)];
                name = self.arena.alloc_str(&[prefix, name].join("."));
            }
            if self.next_byte()? != b':' {
                return Err(ScanError::Malformed);
            }
            match self.next_byte()? {
                b'{' => self.object(name, depth + 1)?,
                first_byte => {
                    let value = self.value(first_byte, depth)?;
                    self.members.push(Member { name, value });
                }
            }
            match self.next_byte()? {
                b',' => {}
                b'}' => return Ok(()),
                _ => return Err(ScanError::Malformed),
            }
        }
    }
}

/// Puts the members of the object at the start of a text in `members`, and gives the object's end.
pub fn object<'a>(
    text: &'a str,
    arena: &'a Bump,
    members: &mut Vec<Member<'a>>,
) -> Result<usize, ScanError> {
    members.clear();
    let mut scanner = Scanner {
        text,
        at: 0,
        arena,
        members,
    };
    if scanner.next_byte()? != b'{' {
        return Err(ScanError::Malformed);
    }
    let prefix = "";
    let depth = 1;
    scanner.object(prefix, depth)?;
    Ok(scanner.at)
}

/// The names and texts of the members of the object at the start of a text.
pub fn pairs<'a>(text: &'a str, arena: &'a Bump) -> Result<Record<'a>, ScanError> {
    let mut members = Vec::new();
    object(text, arena, &mut members)?;
    let as_pair = |member: Member<'a>| (member.name, member.value.text(text, arena));
    Ok(members.into_iter().map(as_pair).collect())
}

/// The first object in a stream of them.
pub fn next_object(bytes: &[u8]) -> Option<FoundRecord> {
    let start = memchr(b'{', bytes)?;
    let mut at = start;
    let mut depth = 0usize;
    while let Some(distance) = memchr3(b'"', b'{', b'}', &bytes[at..]) {
        at += distance;
        match bytes[at] {
            b'"' => at = last_byte_of_string(bytes, at),
            b'{' if depth > 0 && starts_another_object(bytes, at) => {
                return Some(FoundRecord::unfinished(start..at));
            }
            b'{' => depth += 1,
            // What is left is a closing brace.
            _ if depth == 1 => return Some(FoundRecord::whole(start..at + 1)),
            _ => depth -= 1,
        }
        at += 1;
    }
    Some(FoundRecord::unfinished(start..bytes.len()))
}

/// The position of a string's closing quote. A string that is never closed ends with its line.
#[inline]
fn last_byte_of_string(bytes: &[u8], opening_quote: usize) -> usize {
    if let Some(value) = string(bytes, opening_quote + 1) {
        return value.end;
    }
    match memchr(b'\n', &bytes[opening_quote..]) {
        Some(distance) => opening_quote + distance,
        None => bytes.len() - 1,
    }
}

/// Whether a brace starts a line where no value is due. The object before it was then cut short,
/// and must not take the following ones with it.
#[inline]
fn starts_another_object(bytes: &[u8], brace: usize) -> bool {
    if bytes[brace - 1] != b'\n' {
        return false;
    }
    let byte_before = bytes[..brace].trim_ascii_end().last();
    !matches!(byte_before, Some(b':' | b'[' | b','))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_members_get_dotted_names_and_arrays_stay_whole() {
        let text = r#"{"a": {"b": -1.5, "c": null}, "d": [1, "]"], "e": "x\ty", "f": "null"}"#;
        assert_eq!(
            pairs(text, &Bump::new()).unwrap(),
            [
                ("a.b", "-1.5"),
                ("a.c", ""),
                ("d", r#"[1, "]"]"#),
                ("e", "x\ty"),
                ("f", "null")
            ]
        );
    }

    #[test]
    fn a_bad_escape_stays_as_written() {
        let arena = Bump::new();
        let record = pairs(r#"{"path": "C:\work"}"#, &arena).unwrap();
        assert_eq!(record, [("path", r"C:\work")]);
    }

    #[test]
    fn broken_objects_are_malformed() {
        for text in [
            "[1]",
            r#"{"a" 1}"#,
            r#"{"a": yes}"#,
            r#"{"a": 1"#,
            "{\"a\": \"b\n\"}",
        ] {
            assert_eq!(
                pairs(text, &Bump::new()),
                Err(ScanError::Malformed),
                "{text}"
            );
        }
    }

    #[test]
    fn nesting_has_a_limit() {
        let nested = |depth: usize| r#"{"a":"#.repeat(depth) + "1" + &"}".repeat(depth);
        let arena = Bump::new();
        assert!(pairs(&nested(MAX_DEPTH), &arena).is_ok());
        assert_eq!(
            pairs(&nested(MAX_DEPTH + 1), &arena),
            Err(ScanError::TooDeep)
        );
    }

    #[test]
    fn an_object_that_is_cut_short_ends_before_the_next() {
        let object = r#"{"a": "}"}"#;
        let start = ", ".len();
        assert_eq!(
            next_object(br#", {"a": "}"} {}"#),
            Some(FoundRecord::whole(start..start + object.len()))
        );
        let cut_short = "{\"a\": \"b\n";
        assert_eq!(
            next_object(b"{\"a\": \"b\n{\"c\": 1}"),
            Some(FoundRecord::unfinished(0..cut_short.len()))
        );
        let nested = b"{\"a\":\n{}}";
        assert_eq!(
            next_object(nested),
            Some(FoundRecord::whole(0..nested.len()))
        );
        assert_eq!(next_object(b"[]"), None);
    }
}
