//! Objects as Node's `console.dir` prints them, which is how OpenTelemetry's console exporters for
//! JavaScript write spans and logs. Each is rewritten as JSON, and then read as that.

use std::ops::Range;

use crate::ingest::formats::json::Json;
use crate::ingest::formats::{Fit, Format, Sample, Standing, lines};
use crate::ingest::outlet::Outlet;

#[derive(Clone)]
struct Inspected(Json);

pub(in crate::ingest) fn recognise(sample: &Sample) -> Option<Fit> {
    let has_span = sample.lines.contains(&"{")
        && sample
            .lines
            .iter()
            .any(|line| line.starts_with("  traceId: "));
    has_span.then(|| Fit::new(Inspected(Json::of_objects()), Standing::Certain))
}

/// An object starts with a `{` on a line of its own, and ends at the first `}` that is not indented.
fn next_object(bytes: &[u8]) -> Option<(Range<usize>, bool)> {
    let is_alone = |at: &usize| {
        (*at == 0 || bytes[at - 1] == b'\n') && matches!(bytes.get(at + 1), Some(b'\r' | b'\n'))
    };
    let start = memchr::memchr_iter(b'{', bytes).find(is_alone)?;
    Some(match memchr::memmem::find(&bytes[start..], b"\n}") {
        Some(length) => (start..start + length + 2, true),
        None => (start..bytes.len(), false),
    })
}

/// A JavaScript literal as JSON: keys get quotes, and what JSON lacks, such as `undefined`, is `null`.
fn as_json(literal: &str) -> String {
    let mut json = String::with_capacity(literal.len());
    let mut rest = literal.trim_start();
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '\'' | '"' | '`' => push_string(rest, &mut json),
            // What lies too deep is shown as `[Object]`.
            '[' if rest[1..].starts_with(char::is_uppercase) => {
                json.push_str("null");
                rest.find(']').map_or(rest.len(), |end| end + 1)
            }
            '{' | '}' | '[' | ']' | ':' | ',' => {
                json.push(first);
                1
            }
            _ => push_word(rest, &mut json),
        };
        rest = rest[length..].trim_start();
    }
    json
}

/// Appends the string at the start of a text, with those that `+` joins to it, and gives their length.
fn push_string(text: &str, json: &mut String) -> usize {
    let mut value = String::new();
    let mut rest = text;
    loop {
        let mut chars = rest.chars();
        let quote = chars.next();
        while let Some(c) = chars.next().filter(|c| Some(*c) != quote) {
            value.push(match (c, chars.clone().next()) {
                ('\\', Some('n')) => '\n',
                ('\\', Some('t')) => '\t',
                ('\\', Some(escaped)) => escaped,
                _ => c,
            });
            if c == '\\' {
                chars.next();
            }
        }
        rest = chars.as_str();
        match rest.trim_start().strip_prefix('+') {
            Some(more) => rest = more.trim_start(),
            None => break,
        }
    }
    json.push_str(&serde_json::Value::from(value).to_string());
    text.len() - rest.len()
}

/// Appends a key or a bare value, and gives its length. The class before an object is left out.
fn push_word(text: &str, json: &mut String) -> usize {
    let length = text
        .find([':', ',', '{', '}', '[', ']', '\n'])
        .unwrap_or(text.len());
    let word = text[..length].trim_end();
    match text.as_bytes().get(length) {
        Some(b':') => json.push_str(&serde_json::Value::from(word).to_string()),
        Some(b'{' | b'[') => {}
        _ if matches!(word, "true" | "false") || word.parse::<f64>().is_ok_and(f64::is_finite) => {
            json.push_str(word)
        }
        _ => json.push_str("null"),
    }
    length
}

impl Format for Inspected {
    fn name(&self) -> String {
        "JavaScript objects".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        lines::each_record(text, out, &[], next_object, |object, out| {
            self.0.read_objects(out.keep(&as_json(object)), out)
        });
    }

    fn cut(&self, bytes: &[u8]) -> usize {
        lines::cut_after_records(bytes, next_object)
    }

    fn is_export_of_spans(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::as_json;

    #[test]
    fn a_literal_becomes_json() {
        let literal = "{ a: undefined, 'b.c': 'it\\'s\\n' +\n 'so', d: Resource { e: [ 1.5, true ] }, f: [Object] }";
        assert_eq!(
            as_json(literal),
            r#"{"a":null,"b.c":"it's\nso","d":{"e":[1.5,true]},"f":null}"#
        );
    }
}
