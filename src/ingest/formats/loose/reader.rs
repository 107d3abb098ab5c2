//! Reads a stretch of loose lines. Each line that is worth keeping starts an event, which takes the
//! lines that continue it.

use super::crash::{Crash, ERROR_CUES};
use super::filling::fill_event;
use super::joining::OpenRecord;
use super::message::lead_with_summary;
use super::opening::Opening;
use crate::ingest::emitter::Emitter;
use crate::ingest::formats::header::Header;
use crate::ingest::formats::lines;
use crate::trace::{Level, Tag};

/// Which loose lines are events. The others are counted as skipped. In a wrapper, all are events.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::ingest) enum Keep {
    All,
    /// Lines with a time, a level or a crash's opening.
    WithTimeLevelOrCrash,
    /// Crashes and errors that a search finds, by one of [`ERROR_CUES`] or by their level's name.
    Errors,
}

impl Keep {
    fn includes(self, opening: Option<&Opening>, line: &str) -> bool {
        match self {
            Self::All => true,
            Self::WithTimeLevelOrCrash => opening.is_some(),
            Self::Errors => opening.is_some_and(|opening| is_searchable_error(opening, line)),
        }
    }
}

fn is_searchable_error(opening: &Opening, line: &str) -> bool {
    match opening {
        Opening::Crash(_) => {
            // This matches both `Error` and `error`.
            let mentions_error = line.contains("rror");
            mentions_error || ERROR_CUES.iter().any(|(_, cue)| line.contains(cue))
        }
        Opening::Header(header) => {
            let is_single_letter = header.level.len() <= 1;
            let names_its_level = !is_single_letter && line.contains(header.level);
            names_its_level && Level::parse(header.level) >= Some(Level::Error)
        }
        _ => false,
    }
}

/// Reads whole lines that are no records of their file's format, and keeps `out.line` up to date.
pub(in crate::ingest) fn read<'a>(text: &'a str, keep: Keep, out: &mut Emitter<'a, '_>) {
    let is_wrapped = out.wrapping.is_some();
    let reader = Reader {
        keep: if is_wrapped { Keep::All } else { keep },
        has_layout: true,
        has_bare_levels: false,
        borrows_times: true,
    };
    reader.read(text, out);
}

/// How to read the loose lines of one file.
#[derive(Clone, Copy)]
pub(in crate::ingest) struct Reader {
    pub keep: Keep,
    /// Whether the file's records have a layout, so that a line with no mark continues one.
    pub has_layout: bool,
    /// Whether a line's first word is its level if it names one, though nothing marks it.
    pub has_bare_levels: bool,
    /// Whether a record with no time takes its neighbour's, which keeps it in place when the file's
    /// events are sorted by time.
    pub borrows_times: bool,
}

impl Reader {
    /// Reads whole lines, and keeps `out.line` up to date.
    pub fn read<'a>(self, text: &'a str, out: &mut Emitter<'a, '_>) {
        let mut unread = text;
        while !unread.is_empty() {
            let (line, mut rest) = lines::split_first(unread);
            if !lines::is_blank(line) {
                rest = self.read_record(line, rest, out);
            }
            out.line += lines::count_breaks(lines::before(unread, rest));
            unread = rest;
        }
    }

    /// Reads the record that a line starts, and gives the lines after that record.
    fn read_record<'a>(self, line: &'a str, below: &'a str, out: &mut Emitter<'a, '_>) -> &'a str {
        let mut opening = Opening::of(line, out);
        if opening.is_none() && self.has_bare_levels {
            opening = Header::of_first_word(line).map(Opening::Header);
        }
        if !self.keep.includes(opening.as_ref(), line) {
            out.skip_record(reason_to_skip(line));
            return below;
        }
        out.unmatched_lines += 1;

        let rest = match &opening {
            Some(opening) => {
                if !fill_event(opening, line, out) {
                    return below;
                }
                self.complete_event(opening, line, below, out)
            }
            None => {
                out.event.set(Tag::MESSAGE, line.trim_ascii());
                let record = OpenRecord::unmarked(line, out.line);
                record.append_continuation(below, out.line + 1, out)
            }
        };
        out.unmatched_lines += lines::count_non_blank(lines::before(below, rest)) as u64;

        if out.event.time.is_none() && self.borrows_times {
            out.event.time = out.neighbours_time();
        }
        out.emit();
        rest
    }

    /// Adds the lines that continue an opening to its event, and gives the lines after them.
    fn complete_event<'a>(
        self,
        opening: &Opening<'a>,
        line: &'a str,
        below: &'a str,
        out: &mut Emitter<'a, '_>,
    ) -> &'a str {
        let mut record = match opening {
            Opening::Crash(crash) => OpenRecord::with_crash(*crash, line, out.line),
            Opening::Header(_) => {
                OpenRecord::with_header(out.event.level(), out.event.get(Tag::MESSAGE), out.line)
            }
            Opening::Fields { .. } | Opening::Key | Opening::Request(_) => return below,
        };
        record.takes_any_line = self.has_layout;
        let rest = record.append_continuation(below, out.line + 1, out);

        match opening {
            Opening::Crash(Crash::Traceback) => lead_with_summary(out),
            Opening::Header(header) => report_impossible_time(line, header, out),
            _ => {}
        }
        rest
    }
}

/// Counts a time that cannot be, such as one in month 13, among the file's bad times.
fn report_impossible_time(line: &str, header: &Header, out: &mut Emitter) {
    if let Some(time) = &header.time
        && time.stamp.is_none()
    {
        let no_stamp = None;
        out.set_stamp(no_stamp, &line[time.place.clone()]);
    }
}

fn reason_to_skip(line: &str) -> &'static str {
    if line.starts_with('{') {
        "not a whole JSON object"
    } else {
        "no record, and no part of one"
    }
}

#[cfg(test)]
mod tests {
    use crate::ingest::formats::test_log::TestLog;
    use crate::trace::Tag;

    #[test]
    fn a_crash_among_json_is_an_error_at_the_time_of_its_neighbour() {
        let log = TestLog::read(&[
            r#"{"time":"2026-03-24T10:15:07Z","level":"info","message":"ready"}"#,
            r#"{"time":"2026-03-24T10:15:08Z","level":"info","message":"paying"}"#,
            "panic: no till",
            "",
            "goroutine 1 [running]:",
        ]);
        assert_eq!(log.values(Tag::LEVEL), ["INFO", "INFO", "ERROR"]);
        assert_eq!(
            log.values(Tag::MESSAGE)[2],
            "panic: no till\n\ngoroutine 1 [running]:"
        );
        assert_eq!(log.times()[2], "2026-03-24T10:15:08.000Z");
    }

    #[test]
    fn a_traceback_leads_with_its_exception() {
        let traceback = "Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 7";
        let log = TestLog::read(&[traceback]);
        assert_eq!(
            log.values(Tag::MESSAGE),
            [format!("KeyError: 7\n{traceback}")]
        );
    }
}
