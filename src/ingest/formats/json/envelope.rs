//! Records in an array inside an object that is no record itself, as an API answers:
//! `{"total": 2, "events": [{…}, {…}]}`. A file may hold several such envelopes.

use bumpalo::Bump;
use regex::Regex;

use super::objects::read_objects;
use super::recognition::{bindings_of_log, first_records, looks_like_event, opens_json, record_of};
use super::scan;
use crate::ingest::emitter::Emitter;
use crate::ingest::formats::{Confidence, Fit, Format, Sample, lines, records};
use crate::ingest::vocabulary::BindingCache;

/// How many arrays are tried. Each costs a scan of all that stands before it.
const MAX_ARRAYS: usize = 4;

#[derive(Clone)]
struct JsonEnvelope {
    bindings: BindingCache,
    /// Matches the key and the bracket that open the array of records.
    array_opening: Regex,
    is_inside_array: bool,
}

/// A member whose value is an array of objects.
#[derive(Debug, PartialEq)]
struct ArrayMember<'a> {
    key: &'a str,
    /// The position after its `[`.
    items_start: usize,
}

pub(in crate::ingest) fn recognise(sample: &Sample) -> Option<Fit> {
    if !sample.text.trim_ascii_start().starts_with('{') {
        return None;
    }
    let first_object = scan::next_object(sample.text.as_bytes())?;
    let envelope = &sample.text[..first_object.place.end];
    if is_event(envelope, sample) {
        return None;
    }
    let arena = Bump::new();
    let arrays = memchr::memchr_iter(b'[', envelope.as_bytes())
        .filter_map(|bracket| array_member_at(envelope, bracket));
    for array in arrays.take(MAX_ARRAYS) {
        let (before, items) = sample.text.split_at(array.items_start);
        // What comes before the array may already be a record, with the array as one field.
        let object_with_empty_array = [before, "]}"].concat();
        if is_event(&object_with_empty_array, sample) {
            return None;
        }
        let records = first_records(items, &arena);
        if let Some(first) = records.first()
            && looks_like_event(first, sample)
        {
            let opening = format!(r#""{}"\s*:\s*\["#, regex::escape(array.key));
            let format = JsonEnvelope {
                array_opening: Regex::new(&opening).ok()?,
                bindings: bindings_of_log(&records, sample)?,
                is_inside_array: true,
            };
            return Some(Fit {
                start: array.items_start,
                ..Fit::new(format, Confidence::Certain)
            });
        }
    }
    None
}

fn is_event(object: &str, sample: &Sample) -> bool {
    let arena = Bump::new();
    record_of(object, &arena).is_some_and(|record| looks_like_event(&record, sample))
}

/// The member whose value starts at the position `bracket`, if the value is an array of objects.
fn array_member_at(text: &str, bracket: usize) -> Option<ArrayMember<'_>> {
    let before_colon = text[..bracket].trim_ascii_end().strip_suffix(':')?;
    let before_quote = before_colon.trim_ascii_end().strip_suffix('"')?;
    let items_start = bracket + 1;
    if !opens_json(&text[items_start..]) {
        return None;
    }
    let key = before_quote.rsplit('"').next()?;
    Some(ArrayMember { key, items_start })
}

impl JsonEnvelope {
    /// Moves into the next array of records, and gives how many bytes were passed over.
    fn enter_array(&mut self, text: &str) -> usize {
        let Some(opening) = self.array_opening.find(text) else {
            return text.len();
        };
        self.is_inside_array = true;
        opening.end()
    }

    /// Reads the separator or the record at the start of a text, and gives its length. Anything else
    /// ends the array.
    fn read_array_item<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) -> usize {
        let after_separator = text.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
        if after_separator.len() < text.len() {
            return text.len() - after_separator.len();
        }
        if text.starts_with('{')
            && let Some(object) = scan::next_object(text.as_bytes())
        {
            if object.is_whole {
                // Only JSON Lines has shapes to learn.
                let shapes = None;
                read_objects(&text[..object.place.end], &mut self.bindings, shapes, out);
            } else {
                out.skip_record("the record is cut short");
            }
            return object.place.end;
        }
        self.is_inside_array = false;
        0
    }
}

impl Format for JsonEnvelope {
    fn name(&self) -> String {
        "JSON".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        let mut rest = text;
        while !rest.is_empty() {
            let first_line = out.line;
            let length = if self.is_inside_array {
                self.read_array_item(rest, out)
            } else {
                self.enter_array(rest)
            };
            out.line = first_line + lines::count_breaks(&rest[..length]);
            rest = &rest[length..];
        }
    }

    fn chunk_end(&self, bytes: &[u8]) -> usize {
        records::cut_after_records(bytes, scan::next_object)
    }

    fn needs_order(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::formats::test_log::read;

    #[test]
    fn only_a_keyed_array_of_objects_may_hold_records() {
        let bracket = r#"{"hits" : "#.len();
        let wanted = ArrayMember {
            key: "hits",
            items_start: bracket + 1,
        };
        assert_eq!(
            array_member_at(r#"{"hits" : [{"a":1}]}"#, bracket),
            Some(wanted)
        );
        assert_eq!(array_member_at(r#"{"hits" : [1, 2]}"#, bracket), None);
    }

    #[test]
    fn the_records_of_every_page_are_read() {
        let text = r#"{"total": 3, "hits": [{"msg": "one"},
{"msg": "two"}], "next": {"page": 2}}
{"total": 3, "hits": [{"msg": "three"}]}
"#;
        let reading = read(text, "file_line message");
        assert_eq!(reading.format, "JSON");
        assert_eq!(reading.rows, ["1|one", "2|two", "3|three"]);
    }

    #[test]
    fn an_event_with_an_array_is_no_envelope() {
        let text = r#"{"msg": "outer", "causes": [{"msg": "inner"}]}"#;
        assert_eq!(read(text, "message").rows, ["outer"]);
    }
}
