//! JSON objects that may each take several lines: one after another, or in an array.
//! Their braces show where they end.

use bumpalo::Bump;

use super::objects::{FILLER, read_objects};
use super::recognition::{bindings_of_log, first_records, opens_json};
use super::scan;
use crate::ingest::emitter::Emitter;
use crate::ingest::formats::{Confidence, Fit, Format, Sample, records};
use crate::ingest::vocabulary::BindingCache;

#[derive(Clone)]
struct JsonStream {
    bindings: BindingCache,
}

pub(in crate::ingest) fn recognise(sample: &Sample) -> Option<Fit> {
    let json = from_first_json(sample)?;
    // Objects that each have a line of their own are read faster as lines.
    let is_json_lines = json.starts_with('{')
        && !sample.lines.is_empty()
        && !sample.non_blank_lines().any(starts_multiline_object);
    if is_json_lines {
        return None;
    }
    let arena = Bump::new();
    let bindings = bindings_of_log(&first_records(json, &arena), sample)?;
    Some(Fit::new(JsonStream { bindings }, Confidence::Named))
}

/// The sample from where its JSON starts, since other output may stand above that. Indented JSON counts
/// only at the very start.
fn from_first_json<'a>(sample: &Sample<'a>) -> Option<&'a str> {
    let line_starts = sample
        .non_blank_lines()
        .map(|line| sample.position_of(line));
    for start in std::iter::once(0).chain(line_starts) {
        let text = &sample.text[start..];
        let first_line = text.trim_start_matches(['\r', '\n']);
        if first_line.starts_with(['{', '[']) && opens_json(text) {
            return Some(text);
        }
    }
    if opens_json(sample.text) {
        Some(sample.text)
    } else {
        None
    }
}

fn starts_multiline_object(line: &str) -> bool {
    line.starts_with('{') && !line.trim_ascii_end().ends_with('}')
}

impl Format for JsonStream {
    fn name(&self) -> String {
        "JSON".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        records::each_record(text, out, FILLER, scan::next_object, |object, out| {
            // Only JSON Lines has shapes to learn.
            let shapes = None;
            read_objects(object, &mut self.bindings, shapes, out)
        });
    }

    fn chunk_end(&self, bytes: &[u8]) -> usize {
        records::cut_after_records(bytes, scan::next_object)
    }
}

#[cfg(test)]
mod tests {
    use crate::ingest::formats::test_log::read;

    #[test]
    fn each_object_of_an_array_has_the_line_of_its_brace() {
        let text = "[\n  {\n    \"msg\": \"one\"\n  },\n  {\n    \"msg\": \"two\"\n  }\n]\n";
        let reading = read(text, "file_line message");
        assert_eq!(reading.format, "JSON");
        assert_eq!(reading.rows, ["2|one", "5|two"]);
    }

    #[test]
    fn an_object_that_is_cut_short_is_skipped() {
        let text = "{\n \"msg\": \"one\"\n}\n{\n \"msg\": \"two\"\n{\n \"msg\": \"three\"\n}\n";
        let reading = read(text, "message");
        assert_eq!(reading.rows, ["one", "three"]);
        assert_eq!(reading.first_skipped, "4: the record is cut short");
    }
}
