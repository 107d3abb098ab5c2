//! What the layouts of JSON share in judging a sample: whether it is JSON at all, and whether its
//! objects are the records of a log.

use bumpalo::Bump;
use serde::de::IgnoredAny;

use super::scan::{self, ScanError};
use crate::ingest::formats::Sample;
use crate::ingest::vocabulary::{BindingCache, Guesses, Naming, Record, role_of_name};

/// How many records are enough to show what the fields hold.
pub(super) const SAMPLE_RECORDS: usize = 24;
/// A line of JSON that is cut short may be the first of a text log. So a file that ends inside a
/// value is a document only if it ends on a later line than this.
const LAST_DOUBTFUL_LINE: usize = 2;

/// Whether a text starts as an object or an array of objects does, and not as a line with a time in brackets.
pub(super) fn opens_json(text: &str) -> bool {
    let inside_arrays = text.trim_start_matches(|c: char| c == '[' || c.is_ascii_whitespace());
    match inside_arrays.strip_prefix('{') {
        Some(members) => members.trim_ascii_start().starts_with(['"', '}']),
        None => false,
    }
}

/// Whether the sample is valid JSON as far as it goes.
pub(in crate::ingest) fn is_document(sample: &Sample) -> bool {
    if !opens_json(sample.text) {
        return false;
    }
    let mut values = serde_json::Deserializer::from_str(sample.text).into_iter::<IgnoredAny>();
    match values.find_map(Result::err) {
        None => true,
        Some(error) if error.is_eof() => !sample.is_whole || error.line() > LAST_DOUBTFUL_LINE,
        Some(_) => false,
    }
}

/// Whether the sample ends inside its first object.
pub(in crate::ingest) fn is_unfinished(sample: &Sample) -> bool {
    opens_json(sample.text)
        && scan::next_object(sample.text.as_bytes()).is_some_and(|object| !object.is_whole)
}

/// The members of an object. An object that is nested too deep gives a stand-in record, so that its
/// file is still taken for JSON, and reading it reports the depth.
pub(super) fn record_of<'a>(object: &'a str, arena: &'a Bump) -> Option<Record<'a>> {
    match scan::pairs(object, arena) {
        Ok(record) => Some(record),
        Err(ScanError::TooDeep) => Some(vec![("message", "")]),
        Err(ScanError::Malformed) => None,
    }
}

/// The records of the first objects in a text. A broken object ends the list.
pub(super) fn first_records<'a>(mut text: &'a str, arena: &'a Bump) -> Vec<Record<'a>> {
    let mut records = Vec::new();
    while records.len() < SAMPLE_RECORDS
        && let Some(object) = scan::next_object(text.as_bytes())
        && object.is_whole
        && let Some(record) = record_of(&text[object.place.clone()], arena)
    {
        records.push(record);
        text = &text[object.place.end..];
    }
    records
}

/// Whether a record has a field with a well-known name, such as `level`, or a field that holds a
/// time.
pub(super) fn looks_like_event(record: &Record, sample: &Sample) -> bool {
    let options = sample.options();
    let has_known_name = record
        .iter()
        .any(|(name, _)| role_of_name(name, options).is_some());
    if has_known_name {
        return true;
    }
    let guesses = Guesses::of(std::slice::from_ref(record), options);
    !guesses.times.is_empty()
}

/// The bindings for some records, if they are a log. A lone object with no field of an event is
/// some other kind of file.
pub(super) fn bindings_of_log(records: &[Record], sample: &Sample) -> Option<BindingCache> {
    let is_log = match records {
        [] => false,
        [only] => sample.is_stated || looks_like_event(only, sample),
        _ => true,
    };
    if !is_log {
        return None;
    }
    let guesses = Guesses::of(records, sample.options());
    Some(BindingCache::new(Naming::Open, guesses))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_and_braces_alone_do_not_open_json() {
        assert!(opens_json(" [\n {\"a\": 1}"));
        assert!(opens_json("{ }"));
        assert!(!opens_json("[2024-05-01 10:00:00] started"));
        assert!(!opens_json("{main} started"));
    }

    #[test]
    fn the_first_records_end_at_a_broken_one() {
        let arena = Bump::new();
        let records = first_records(r#"[{"a": 1}, {"a": oops}, {"a": 3}]"#, &arena);
        assert_eq!(records, [[("a", "1")]]);
    }
}
