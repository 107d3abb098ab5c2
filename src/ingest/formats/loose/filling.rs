//! Fills an event from a loose line. The message of that line may be a log line in turn, as when
//! one program logs the output of another, so the functions here call each other.

use super::access::{self, HttpRequest};
use super::crash::Crash;
use super::message::{append_lines, lead_with_summary};
use super::opening::Opening;
use crate::ingest::emitter::Emitter;
use crate::ingest::formats::header::{self, Header};
use crate::ingest::formats::{keys, lines};
use crate::trace::{Event, Level, Tag};

/// How deep a line may lie inside other records, and still be read. This bounds the recursion.
const MAX_NESTING: usize = 4;

/// Fills the event from a line that opens a record. Returns false if the record is of no use.
///
/// The line's time may be written unlike those around it, so it is read by a clock of its own, and
/// is dropped if its date is uncertain. If a wrapper has timed the line, a time with no zone is
/// dropped too.
pub(super) fn fill_event<'a>(
    opening: &Opening<'a>,
    line: &'a str,
    out: &mut Emitter<'a, '_>,
) -> bool {
    let fresh_clock = out.clock.fresh();
    let file_clock = std::mem::replace(out.clock, fresh_clock);
    out.depth += 1;
    let is_useful = set_time_and_tags(opening, line, out);
    out.depth -= 1;
    let line_clock = std::mem::replace(out.clock, file_clock);

    let wrapper_has_time = out
        .wrapping
        .is_some_and(|wrapping| wrapping.time_of(out.line).is_some());
    let is_time_reliable = if wrapper_has_time {
        line_clock.doubts.are_exact()
    } else {
        line_clock.doubts.is_date_certain()
    };
    if !is_time_reliable {
        out.event.time = None;
    }
    is_useful
}

fn set_time_and_tags<'a>(opening: &Opening<'a>, line: &'a str, out: &mut Emitter<'a, '_>) -> bool {
    match opening {
        Opening::Fields { record, binding } => {
            let value_at = |index: usize| {
                let (_, value) = record[index];
                value
            };
            if !binding.fill_any_level(value_at, out) {
                return false;
            }
            if out.event.get(Tag::ACTION).is_empty() {
                out.event.set_default(Tag::MESSAGE, line);
            }
        }
        Opening::Key => {
            keys::fill_from_key(line, out);
        }
        Opening::Crash(_) => {
            out.event.set(Tag::LEVEL, Level::Error.name());
            out.event.set(Tag::MESSAGE, line.trim_ascii());
        }
        Opening::Header(header) => fill_from_header(line, header, out),
        Opening::Request(request) => {
            request.set_tags(&mut out.event);
            out.event.set(Tag::MESSAGE, line.trim_ascii());
        }
    }
    true
}

fn fill_from_header<'a>(line: &'a str, header: &Header<'a>, out: &mut Emitter<'a, '_>) {
    let stamp = header.time.as_ref().and_then(|time| time.stamp);
    out.event.time = stamp.and_then(|stamp| out.clock.resolve(stamp));
    header::set_tags(line, header, out);
    let message = header.message(line);
    out.event.set(Tag::MESSAGE, message);
    if header.level.is_empty() {
        read_without_level(line, header, out);
    } else {
        access::raise_level_of_failed_request(message, &mut out.event);
    }
}

/// Reads on in a line whose header has no level. What follows the time may be a request, a crash,
/// or another program's line.
pub(in crate::ingest) fn read_without_level<'a>(
    line: &'a str,
    header: &Header<'a>,
    out: &mut Emitter<'a, '_>,
) {
    // The header's parser may have taken parts of an HTTP request for its own fields, so the search
    // for a request starts right after the time.
    let start = header.time_place().end.min(header.end);
    let after_time = line[start..].trim_start_matches([']', ' ']);
    if let Some(request) = HttpRequest::find(after_time) {
        request.set_tags(&mut out.event);
        out.event.set(Tag::MESSAGE, after_time.trim_ascii());
    } else if header.end > 0 {
        let fixed_tags = &[];
        read_inner(out.event.get(Tag::MESSAGE), fixed_tags, out);
    }
}

/// Makes a text the event's message, and reads it as a log line of its own, if it is one. What that
/// line says wins over what the event has, but for the event's time and the tags in `fixed_tags`.
/// Gives the line's own time.
pub(in crate::ingest) fn read_inner<'a>(
    text: &'a str,
    fixed_tags: &[Tag],
    out: &mut Emitter<'a, '_>,
) -> Option<i64> {
    let text = text.trim_end_matches(['\r', '\n']);
    out.event.set(Tag::MESSAGE, text);
    if out.depth >= MAX_NESTING {
        return None;
    }
    // JSON may be laid out over several lines.
    let (line, further_lines) = if text.starts_with('{') {
        (text, "")
    } else {
        lines::split_first(text)
    };
    let opening = Opening::of(line, out)?;

    let outer = std::mem::take(&mut out.event);
    let outer_is_mapped = out.is_mapped;
    if !fill_event(&opening, line, out) {
        out.event.clear();
    }
    // With a level and nothing else before it, a text is still just a message.
    if let Opening::Header(header) = &opening
        && header.time.is_none()
        && header.logger.is_empty()
    {
        out.event.set(Tag::MESSAGE, line);
    }
    append_lines(further_lines, out);
    if matches!(opening, Opening::Crash(Crash::Traceback)) {
        lead_with_summary(out);
    }

    let inner_time = out.event.time;
    merge_outer(&mut out.event, &outer, fixed_tags);
    out.is_mapped |= outer_is_mapped;
    inner_time
}

/// Adds to the event of an inner line what the record around that line says.
fn merge_outer<'a>(inner: &mut Event<'a>, outer: &Event<'a>, fixed_tags: &[Tag]) {
    for (tag, value) in outer.tags() {
        if fixed_tags.contains(&tag) && tag != Tag::MESSAGE {
            inner.replace(tag, value);
        } else {
            inner.set_default(tag, value);
        }
    }
    inner.time = outer.time.or(inner.time);
    inner.file_line = outer.file_line;
}

#[cfg(test)]
mod tests {
    use crate::ingest::formats::test_log::TestLog;
    use crate::trace::Tag;

    #[test]
    fn an_inner_line_gives_its_level_but_not_its_time() {
        let log = TestLog::read(&[
            r#"{"time":"2026-03-24T10:15:07Z","message":"2020-01-01 00:00:00 ERROR a.B - no disk"}"#,
        ]);
        assert_eq!(log.times(), ["2026-03-24T10:15:07.000Z"]);
        assert_eq!(log.values(Tag::LEVEL), ["ERROR"]);
        assert_eq!(log.values(Tag::CLASS), ["a.B"]);
        assert_eq!(log.values(Tag::MESSAGE), ["no disk"]);
    }

    #[test]
    fn a_request_gives_the_level_of_its_status() {
        let log = TestLog::read(&[
            r#"192.0.2.4 - - [24/Mar/2026:10:15:07 +0000] "GET /a HTTP/1.1" 200 9"#,
            r#"192.0.2.4 - - [24/Mar/2026:10:15:08 +0000] "PUT /b HTTP/1.1" 404 9"#,
        ]);
        assert_eq!(log.values(Tag::LEVEL), ["INFO", "WARNING"]);
        assert_eq!(log.values(Tag::METHOD), ["GET", "PUT"]);
        assert_eq!(log.values(Tag::RESOURCE), ["/a", "/b"]);
    }
}
