//! JSON Lines: one object to a line, perhaps with other output between them.
//! A line of a known shape is read without being scanned.

use std::ops::Range;

use bumpalo::Bump;

use super::objects::read_objects;
use super::recognition::{SAMPLE_RECORDS, bindings_of_log, record_of};
use super::shape::ShapeCache;
use crate::ingest::emitter::Emitter;
use crate::ingest::formats::loose::Keep;
use crate::ingest::formats::{Confidence, Fit, Format, Sample, lines, strays};
use crate::ingest::vocabulary::{BindingCache, Record};

#[derive(Clone)]
struct JsonLines {
    bindings: BindingCache,
    shapes: ShapeCache,
}

pub(in crate::ingest) fn recognise(sample: &Sample) -> Option<Fit> {
    let arena = Bump::new();
    let records: Vec<Record> = sample
        .non_blank_lines()
        .filter(|line| is_top_level_object(line))
        .filter_map(|line| record_of(line, &arena))
        .take(SAMPLE_RECORDS)
        .collect();
    let format = JsonLines {
        bindings: bindings_of_log(&records, sample)?,
        shapes: ShapeCache::default(),
    };
    Some(Fit::new(format, Confidence::Named))
}

/// Whether a line is a whole object. An indented object is part of a larger document.
fn is_top_level_object(line: &str) -> bool {
    let object = line.trim_ascii().trim_end_matches(',');
    object.starts_with('{') && object.ends_with('}') && !line.starts_with("  ")
}

/// Whether a line starts an object, whole or broken, or is only the brackets around a list of
/// objects.
fn is_json_line(line: &str) -> bool {
    let after_filler = line.trim_start_matches([' ', '\t', '[', ',']);
    after_filler.starts_with("{\"")
        || line.starts_with('{')
        || matches!(line.trim_ascii_end(), "[" | "]" | "]}")
}

impl JsonLines {
    /// Reads the line at `start`, which has no known shape. If it is not JSON, the stray lines
    /// after it are read too. Gives the start of the next unread line.
    fn read_unknown_line<'a>(
        &mut self,
        text: &'a str,
        start: usize,
        out: &mut Emitter<'a, '_>,
    ) -> usize {
        let end = lines::end(text, start);
        let line = &text[start..end];
        if !is_json_line(line) {
            return strays::read_strays(text, start, Keep::WithTimeLevelOrCrash, is_json_line, out);
        }
        read_objects(line, &mut self.bindings, Some(&mut self.shapes), out);
        if end < text.len() {
            out.line += 1;
        }
        end + 1
    }
}

impl Format for JsonLines {
    fn name(&self) -> String {
        "JSON Lines".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        let arena = out.arena;
        let mut start = 0;
        while start < text.len() {
            let Some(line) = self.shapes.match_line(text.as_bytes(), start) else {
                start = self.read_unknown_line(text, start, out);
                continue;
            };
            let value_of = |field: usize| line.values[field].text(text, arena);
            if line.binding.fill(value_of, out) {
                out.emit();
            }
            out.line += 1;
            start = line.end;
        }
    }

    fn chunk_end(&self, bytes: &[u8]) -> usize {
        strays::cut_own_lines(bytes, is_json_line)
    }

    fn records_at(&self, text: &str, hits: &[usize]) -> Option<Vec<Range<usize>>> {
        Some(strays::own_lines_around(text, hits, is_json_line))
    }
}

#[cfg(test)]
mod tests {
    use crate::ingest::formats::test_log::read;

    #[test]
    fn lines_of_known_and_new_shapes_are_read_alike() {
        let text = r#"{"time":"2024-05-01T10:00:00Z","level":"info","msg":"one"}
{"time":"2024-05-01T10:00:01Z","level":"warn","msg":"say \"two\""}
{"msg":"three","time":"2024-05-01T10:00:02Z","http":{"code":500}}
"#;
        let reading = read(text, "file_line level message http.code");
        assert_eq!(reading.format, "JSON Lines");
        assert_eq!(
            reading.rows,
            ["1|INFO|one|", "2|WARNING|say \"two\"|", "3||three|500"]
        );
    }

    #[test]
    fn a_broken_line_is_skipped_alone() {
        let text = "{\"msg\":\"one\"}\n{\"msg\":\"tw\n{\"msg\":\"three\"}";
        let reading = read(text, "file_line message");
        assert_eq!(reading.rows, ["1|one", "3|three"]);
        assert_eq!(reading.first_skipped, "2: not a JSON object");
    }
}
