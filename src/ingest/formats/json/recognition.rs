//! Whether a text is JSON, and how its records lie in it.

use bumpalo::Bump;
use regex::Regex;
use serde::de::IgnoredAny;

use super::scan::{self, Fault};
use super::{Json, Layout};
use crate::ingest::formats::{Fit, Sample, Standing};
use crate::ingest::vocabulary::{Fields, Guesses, Naming, Record, role_of_name};

/// How many records show what the fields hold.
const RECORDS: usize = 24;

/// Whether a text starts as an object or an array of objects does, and not as a line with a time in brackets.
fn opens_json(text: &str) -> bool {
    let inner = text.trim_start_matches(|c: char| c == '[' || c.is_ascii_whitespace());
    inner
        .strip_prefix('{')
        .is_some_and(|rest| rest.trim_ascii_start().starts_with(['"', '}']))
}

/// Whether the sample is valid JSON as far as it goes.
pub(in crate::ingest) fn is_document(sample: &Sample) -> bool {
    let mut values = serde_json::Deserializer::from_str(sample.text).into_iter::<IgnoredAny>();
    // One line of JSON that is cut short may be the first of a text log.
    let is_fine =
        |error: serde_json::Error| error.is_eof() && (!sample.is_whole || error.line() > 2);
    opens_json(sample.text) && values.find_map(Result::err).is_none_or(is_fine)
}

/// Whether the sample ends inside its first object.
pub(in crate::ingest) fn is_unfinished(sample: &Sample) -> bool {
    opens_json(sample.text)
        && scan::next_object(sample.text.as_bytes()).is_some_and(|(_, is_whole)| !is_whole)
}

/// The members of an object. One that is nested too deep counts as a record, so that reading says so.
fn record<'a>(object: &'a str, arena: &'a Bump) -> Option<Record<'a>> {
    match scan::pairs(object, arena) {
        Ok(pairs) => Some(pairs),
        Err(Fault::TooDeep) => Some(vec![("message", "")]),
        Err(Fault::Malformed) => None,
    }
}

/// The first whole objects of a text.
fn first_records<'a>(mut text: &'a str, arena: &'a Bump) -> Vec<Record<'a>> {
    let mut records = Vec::new();
    while records.len() < RECORDS
        && let Some((object, true)) = scan::next_object(text.as_bytes())
        && let Some(record) = record(&text[object.clone()], arena)
    {
        records.push(record);
        text = &text[object.end..];
    }
    records
}

fn says_something(record: &Record, sample: &Sample) -> bool {
    record
        .iter()
        .any(|(name, _)| role_of_name(name, sample.options()).is_some())
        || !Guesses::of(std::slice::from_ref(record), sample.options())
            .times
            .is_empty()
}

/// A lone object with no field of an event is some other kind of file.
fn fit(layout: Layout, records: &[Record], sample: &Sample) -> Option<Fit> {
    let is_log = match records {
        [] => false,
        [only] => sample.is_stated || says_something(only, sample),
        _ => true,
    };
    let fields = Fields::new(Naming::Open, Guesses::of(records, sample.options()));
    is_log.then(|| Fit::new(Json::new(layout, fields), Standing::Named))
}

pub(in crate::ingest) fn recognise_lines(sample: &Sample) -> Option<Fit> {
    let arena = Bump::new();
    let is_whole_line = |line: &&str| {
        let object = line.trim_ascii().trim_end_matches(',');
        object.starts_with('{') && object.ends_with('}') && !line.starts_with("  ")
    };
    let lines = sample.filled().filter(is_whole_line);
    let records: Vec<Record> = lines
        .filter_map(|line| record(line, &arena))
        .take(RECORDS)
        .collect();
    fit(Layout::Lines, &records, sample)
}

pub(in crate::ingest) fn recognise_stream(sample: &Sample) -> Option<Fit> {
    let arena = Bump::new();
    let starts = [sample.text]
        .into_iter()
        .chain(sample.filled())
        .map(|line| &sample.text[sample.position_of(line)..]);
    let first = starts
        .filter(|text| {
            text.trim_start_matches(['\r', '\n'])
                .starts_with(['{', '['])
        })
        .find(|text| opens_json(text));
    let text = first.or_else(|| Some(sample.text).filter(|text| opens_json(text)))?;
    // Objects that each have a line of their own are read faster as lines.
    let starts_longer_object =
        |line: &str| line.starts_with('{') && !line.trim_ascii_end().ends_with('}');
    if text.starts_with('{')
        && !sample.lines.is_empty()
        && !sample.filled().any(starts_longer_object)
    {
        return None;
    }
    fit(Layout::Stream, &first_records(text, &arena), sample)
}

/// An API's answer has its records in an array, as in `{"total": 2, "events": [{…}, {…}]}`.
pub(in crate::ingest) fn recognise_envelope(sample: &Sample) -> Option<Fit> {
    if !sample.text.trim_ascii_start().starts_with('{') {
        return None;
    }
    let arena = Bump::new();
    let end = scan::next_object(sample.text.as_bytes())?.0.end;
    let whole = record(&sample.text[..end], &arena);
    if whole.is_some_and(|whole| says_something(&whole, sample)) {
        return None;
    }
    for (key, start) in arrays_of_objects(&sample.text[..end]) {
        // What comes before the array may already be a record, of which this is just one long field.
        let before = format!("{}]}}", &sample.text[..start]);
        if record(&before, &arena).is_some_and(|before| says_something(&before, sample)) {
            return None;
        }
        let records = first_records(&sample.text[start..], &arena);
        if records
            .first()
            .is_some_and(|first| says_something(first, sample))
        {
            let opening = Regex::new(&format!(r#""{}"\s*:\s*\["#, regex::escape(key))).ok()?;
            let fit = fit(
                Layout::Envelope {
                    opening,
                    is_inside: true,
                },
                &records,
                sample,
            )?;
            return Some(Fit {
                start,
                standing: Standing::Certain,
                ..fit
            });
        }
    }
    None
}

/// The first few keys whose values are arrays of objects, each with the position after its `[`.
fn arrays_of_objects(text: &str) -> impl Iterator<Item = (&str, usize)> {
    let array_at = |bracket: usize| {
        let key = text[..bracket]
            .trim_ascii_end()
            .strip_suffix(':')?
            .trim_ascii_end()
            .strip_suffix('"')?;
        opens_json(&text[bracket + 1..]).then_some((key.rsplit('"').next()?, bracket + 1))
    };
    memchr::memchr_iter(b'[', text.as_bytes())
        .filter_map(array_at)
        .take(4)
}
