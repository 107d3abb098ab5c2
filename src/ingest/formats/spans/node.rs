//! Objects as Node's `console.dir` prints them, which is how OpenTelemetry's console exporters for
//! JavaScript write spans and logs. Each object is rewritten as JSON, and then read as JSON.

use serde_json::Value;

use crate::ingest::emitter::Emitter;
use crate::ingest::formats::{Confidence, Fit, Format, FoundRecord, Sample, json, records};
use crate::ingest::vocabulary::BindingCache;

/// An object ends at the first brace that is not indented.
const OBJECT_END: &[u8] = b"\n}";

#[derive(Clone)]
struct NodeConsole {
    bindings: BindingCache,
}

pub(in crate::ingest) fn recognise(sample: &Sample) -> Option<Fit> {
    let is_trace_id = |line: &&str| line.starts_with("  traceId: ");
    let has_span = sample.lines.contains(&"{") && sample.lines.iter().any(is_trace_id);
    if !has_span {
        return None;
    }
    let bindings = BindingCache::default();
    Some(Fit::new(NodeConsole { bindings }, Confidence::Certain))
}

/// The first object in some bytes.
fn next_object(bytes: &[u8]) -> Option<FoundRecord> {
    let start = memchr::memchr_iter(b'{', bytes).find(|brace| is_alone_on_line(bytes, *brace))?;
    match memchr::memmem::find(&bytes[start..], OBJECT_END) {
        Some(distance) => Some(FoundRecord::whole(
            start..start + distance + OBJECT_END.len(),
        )),
        None => Some(FoundRecord::unfinished(start..bytes.len())),
    }
}

fn is_alone_on_line(bytes: &[u8], at: usize) -> bool {
    let starts_line = at == 0 || bytes[at - 1] == b'\n';
    starts_line && matches!(bytes.get(at + 1), Some(b'\r' | b'\n'))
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

/// Appends the string at the start of a text, and any strings that `+` joins to it, as one JSON
/// string. Gives how many bytes of the text they took.
fn push_string(text: &str, json: &mut String) -> usize {
    let mut value = String::new();
    let mut rest = unquote(text, &mut value);
    while let Some(next_part) = rest.trim_start().strip_prefix('+') {
        rest = unquote(next_part.trim_start(), &mut value);
    }
    json.push_str(&Value::from(value).to_string());
    text.len() - rest.len()
}

/// Appends the content of the quotes at the start of a text to `value`, and gives what follows them.
fn unquote<'t>(text: &'t str, value: &mut String) -> &'t str {
    let mut chars = text.chars();
    let quote = chars.next();
    while let Some(c) = chars.next() {
        if Some(c) == quote {
            break;
        }
        if c != '\\' {
            value.push(c);
            continue;
        }
        value.push(match chars.next() {
            Some('n') => '\n',
            Some('t') => '\t',
            Some(escaped) => escaped,
            None => '\\',
        });
    }
    chars.as_str()
}

/// Appends a key or a bare value, and gives its length.
fn push_word(text: &str, json: &mut String) -> usize {
    let length = text
        .find([':', ',', '{', '}', '[', ']', '\n'])
        .unwrap_or(text.len());
    let word = text[..length].trim_end();
    match text.as_bytes().get(length) {
        Some(b':') => json.push_str(&Value::from(word).to_string()),
        // The word is the class of the object or array that follows, and is left out.
        Some(b'{' | b'[') => {}
        _ if is_json_scalar(word) => json.push_str(word),
        _ => json.push_str("null"),
    }
    length
}

fn is_json_scalar(word: &str) -> bool {
    matches!(word, "true" | "false") || word.parse::<f64>().is_ok_and(f64::is_finite)
}

impl Format for NodeConsole {
    fn name(&self) -> String {
        "JavaScript objects".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        let no_filler = &[];
        records::each_record(text, out, no_filler, next_object, |literal, out| {
            let object = out.alloc_str(&as_json(literal));
            // Only JSON Lines has shapes to learn.
            let shapes = None;
            json::read_objects(object, &mut self.bindings, shapes, out);
        });
    }

    fn chunk_end(&self, bytes: &[u8]) -> usize {
        records::cut_after_records(bytes, next_object)
    }

    fn is_export_of_spans(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::as_json;
    use crate::ingest::formats::test_log::read;

    #[test]
    fn a_literal_becomes_json() {
        let literal = "{ a: undefined, 'b.c': 'it\\'s\\n' +\n 'so', d: Resource { e: [ 1.5, true ] }, f: [Object] }";
        assert_eq!(
            as_json(literal),
            r#"{"a":null,"b.c":"it's\nso","d":{"e":[1.5,true]},"f":null}"#
        );
    }

    #[test]
    fn an_object_is_a_span_unless_it_is_cut_short() {
        let text = "{\n  traceId: 't1',\n  parentId: undefined,\n  name: 'buy',\n  \
                    id: 'a',\n  kind: 1,\n  timestamp: 1714557600000000,\n  duration: 2500,\n  \
                    status: { code: 0 }\n}\n{\n  traceId: 't2',\n";
        let reading = read(text, "file_line action trace_id duration_ms");
        assert_eq!(reading.format, "JavaScript objects");
        assert_eq!(reading.rows, ["1|buy|t1|2.5"]);
        assert_eq!(reading.first_skipped, "11: the record is cut short");
    }
}
