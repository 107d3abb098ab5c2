//! Reads a text log whose style is known. A record is passed on when the next one starts, since
//! only then is it clear which lines belong to it.

use std::ops::{Range, RangeInclusive};

use super::common_log::{self, CommonLine, CommonLines};
use super::continuation::ParsedLine;
use super::java_logging::SecondLine;
use crate::ingest::emitter::Emitter;
use crate::ingest::formats::header::{self, Style};
use crate::ingest::formats::loose::{self, Keep, OpenRecord, access};
use crate::ingest::formats::{Format, json, lines};
use crate::query::LevelSpellings;
use crate::trace::{Level, Tag};

/// Texts by which a search finds the lines that have a level but do not spell its name: failed
/// requests in an access log, and the lines of macOS, which say `Fault` for fatal.
const LEVEL_CUES: &[(Level, &str)] = &[
    (Level::Warning, access::CUE),
    (Level::Error, access::CUE),
    (Level::Fatal, "Fault"),
];

#[derive(Clone)]
pub(super) struct TextLog {
    style: Style,
    /// The range of the first byte of a line with a header. It is set only if every header names
    /// its level.
    usual_start: Option<RangeInclusive<u8>>,
    /// The lines that continue the pending record though they have headers, with the headers
    /// removed.
    continued_lines: String,
}

/// A record whose end has not been reached.
struct PendingRecord<'a> {
    first: ParsedLine<'a>,
    /// The latest line that continues the record and has a header of its own.
    last: Option<ParsedLine<'a>>,
    line_number: u64,
}

/// The lines with no header that follow a record, or that start a chunk.
#[derive(Clone, Copy)]
struct Tail<'a> {
    text: &'a str,
    first_line_number: u64,
}

impl TextLog {
    pub fn new(style: Style, usual_start: Option<RangeInclusive<u8>>) -> Self {
        Self {
            style,
            usual_start,
            continued_lines: String::new(),
        }
    }

    fn lines_name_their_level(&self) -> bool {
        self.usual_start.is_some()
    }

    fn starts_record(&self, before: &str, line: &str) -> bool {
        let Some(line) = ParsedLine::parse(line, &self.style) else {
            return false;
        };
        match ParsedLine::parse(before, &self.style) {
            Some(before) => !line.continues(&before, &self.style),
            None => true,
        }
    }

    /// Takes the quick way through each line in the common log format that another such line follows. Any
    /// other line may go on with the one before it, so those two are left to [`Self::read_records`].
    fn read_access_log<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        let mut common_lines = CommonLines::default();
        let mut reader = lines::NumberedLines::new(text, out.line);
        let mut unread_from = 0;
        let mut line_start = 0;
        // The line at `unread_from`, if it is a common one and no other has come since.
        let mut held: Option<CommonLine> = None;
        while let Some(line) = reader.next_line() {
            let common = common_lines.parse(line.text);
            if common.is_some() {
                match &held {
                    Some(held) => held.emit(out),
                    None => self.read_records(&text[unread_from..line_start], out),
                }
                unread_from = line_start;
                out.line = line.number;
            }
            held = common;
            line_start = reader.position;
        }
        self.read_records(&text[unread_from..], out);
    }

    fn read_records<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        let mut pending: Option<PendingRecord> = None;
        let mut tail_range = 0..0;
        let mut tail_line_number = out.line;
        let tail_of = |range: Range<usize>, first_line_number| Tail {
            text: &text[range],
            first_line_number,
        };

        let mut reader = lines::NumberedLines::new(text, out.line);
        while let Some(line) = reader.next_line() {
            let Some(parsed) = ParsedLine::parse(line.text, &self.style) else {
                let is_cut_off = !line.has_break
                    && pending
                        .as_ref()
                        .is_some_and(|record| record.is_cut_off_header(line.text));
                if is_cut_off {
                    out.line = line.number;
                    out.skip_record("the line is cut short");
                } else {
                    tail_range.end = reader.position;
                }
                continue;
            };
            if let Some(record) = &mut pending
                && tail_range.is_empty()
                && parsed.continues(record.last_line(), &self.style)
            {
                self.continued_lines.push_str(parsed.body());
                self.continued_lines.push('\n');
                record.last = Some(parsed);
            } else {
                self.flush(pending.as_ref(), tail_of(tail_range, tail_line_number), out);
                pending = Some(PendingRecord {
                    first: parsed,
                    last: None,
                    line_number: line.number,
                });
            }
            tail_range = reader.position..reader.position;
            tail_line_number = reader.next_number;
        }
        self.flush(pending.as_ref(), tail_of(tail_range, tail_line_number), out);
        out.line = reader.next_number;
    }

    /// Emits the pending record. The lines of its tail that do not continue it, the strays, are
    /// then read as loose lines.
    #[inline]
    fn flush<'a>(
        &mut self,
        pending: Option<&PendingRecord<'a>>,
        tail: Tail<'a>,
        out: &mut Emitter<'a, '_>,
    ) {
        let mut strays = tail.text;
        let mut strays_to_keep = Keep::WithTimeLevelOrCrash;
        if let Some(record) = pending {
            out.line = record.line_number;
            strays = self.emit(record, tail, out);
            strays_to_keep = Keep::All;
        }
        if !tail.text.is_empty() {
            let continuation = lines::before(tail.text, strays);
            out.unmatched_lines += lines::count_non_blank(continuation) as u64;
            out.line = tail.first_line_number + lines::count_breaks(continuation);
            loose::read(strays, strays_to_keep, out);
        }
    }

    /// Emits a record with the lines of its tail that continue it. Returns the rest of the tail.
    fn emit<'a>(
        &mut self,
        record: &PendingRecord<'a>,
        mut tail: Tail<'a>,
        out: &mut Emitter<'a, '_>,
    ) -> &'a str {
        let line = record.first.text;
        let header = &record.first.header;
        if let Some(time) = &header.time {
            out.set_stamp(time.stamp, &line[time.place.clone()]);
        }
        header::set_tags(line, header, out);

        let mut message = header.message(line);
        if self.style.has_two_lines {
            let (next_line, rest) = lines::split_first(tail.text);
            if let Some(second) = SecondLine::parse(next_line) {
                second.set_tags(message, &mut out.event);
                message = second.message;
                tail.text = rest;
                tail.first_line_number += 1;
            }
        }
        out.event.set(Tag::MESSAGE, message);

        // Where lines name their level, the search for levels relies on that, so none may be inferred.
        if out.event.get(Tag::LEVEL).is_empty() && !self.lines_name_their_level() {
            loose::read_without_level(line, header, out);
        } else {
            access::raise_level_of_failed_request(message, &mut out.event);
        }

        if !self.continued_lines.is_empty() {
            loose::append_lines(&self.continued_lines, out);
            self.continued_lines.clear();
        }
        let mut strays = tail.text;
        if !strays.is_empty() {
            let last_line = record.last.as_ref().map_or(message, ParsedLine::body);
            let open = OpenRecord::in_layout(out.event.level(), last_line, out.line);
            strays = open.append_continuation(tail.text, tail.first_line_number, out);
        }
        out.emit();
        strays
    }
}

impl<'a> PendingRecord<'a> {
    fn last_line(&self) -> &ParsedLine<'a> {
        self.last.as_ref().unwrap_or(&self.first)
    }

    /// Whether a line is a header that was cut off before the end of its time. Such a line matches
    /// the start of this record, except that its digits may differ.
    fn is_cut_off_header(&self, line: &str) -> bool {
        let up_to_time = &self.first.text[..self.first.header.time_place().end];
        let are_alike = |(a, b): (u8, u8)| a == b || (a.is_ascii_digit() && b.is_ascii_digit());
        line.len() < up_to_time.len() && line.bytes().zip(up_to_time.bytes()).all(are_alike)
    }
}

impl Format for TextLog {
    fn name(&self) -> String {
        if self.style.has_two_lines {
            "java.util.logging".into()
        } else {
            "text".into()
        }
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        if common_log::suits(&self.style) && !self.lines_name_their_level() {
            self.read_access_log(text, out);
        } else {
            self.read_records(text, out);
        }
    }

    fn chunk_end(&self, bytes: &[u8]) -> usize {
        lines::cut_records(bytes, |before, line| self.starts_record(before, line))
    }

    fn records_at(&self, text: &str, hits: &[usize]) -> Option<Vec<Range<usize>>> {
        let starts_record = |before: &str, line: &str| self.starts_record(before, line);
        Some(lines::records_around(text, hits, starts_record))
    }

    fn escape(&self) -> Option<&'static str> {
        match self.usual_start {
            // The lines that do not start as usual are always read, and only they can be JSON.
            Some(_) => None,
            None => Some(json::ESCAPE),
        }
    }

    fn level_spellings(&self) -> Option<LevelSpellings> {
        if !self.lines_name_their_level() {
            return None;
        }
        Some(LevelSpellings {
            has_letters: self.style.has_letter_levels,
            cues: LEVEL_CUES,
            least: Level::Warning,
        })
    }

    fn usual_line_start(&self) -> Option<RangeInclusive<u8>> {
        self.usual_start.clone()
    }
}

#[cfg(test)]
mod tests {
    use crate::ingest::Options;
    use crate::ingest::formats::test_log::TestLog;
    use crate::trace::Tag;

    #[test]
    fn the_fields_of_a_header_become_tags() {
        let log = TestLog::read(&[
            "2026-03-24 10:15:07,250 [main] INFO shop.Cart - two items",
            "2026-03-24 10:15:08,000 [till] WARN shop.Till - no change",
        ]);
        assert_eq!(log.format, "text");
        assert_eq!(
            log.times(),
            ["2026-03-24T10:15:07.250Z", "2026-03-24T10:15:08.000Z"]
        );
        assert_eq!(log.values(Tag::CONTEXT), ["main", "till"]);
        assert_eq!(log.values(Tag::LEVEL), ["INFO", "WARNING"]);
        assert_eq!(log.values(Tag::CLASS), ["shop.Cart", "shop.Till"]);
        assert_eq!(log.values(Tag::MESSAGE), ["two items", "no change"]);
    }

    #[test]
    fn a_line_with_no_header_continues_a_record_unless_it_is_a_crash() {
        let log = TestLog::read(&[
            "Shop 2.1",
            "2026-03-24 10:15:07 INFO stock",
            "apples 3",
            "",
            "panic: no pears",
            "2026-03-24 10:15:09 INFO ready",
        ]);
        assert_eq!(
            log.values(Tag::MESSAGE),
            ["stock\napples 3", "panic: no pears", "ready"]
        );
        assert_eq!(log.line_numbers(), [2, 5, 6]);
        assert_eq!(log.first_skipped, "1: no record, and no part of one");
    }

    #[test]
    fn a_last_line_that_stops_inside_its_time_is_skipped() {
        let log = TestLog::read_text(
            "2026-03-24 10:15:07 INFO ready\n2026-03-24 1",
            Options::default(),
        );
        assert_eq!(log.values(Tag::MESSAGE), ["ready"]);
        assert_eq!(log.first_skipped, "2: the line is cut short");
    }
}
