//! Lines that follow no layout of their file: a crash among JSON, a banner, another program's line, or
//! the log line inside a table's cell. Each is read for what it says by itself.

pub(super) mod access;
mod joining;
mod opening;
pub(super) mod stack;

pub(super) use joining::Record;

use super::text::{self, Header};
use super::{Format, Sample, lines};
use crate::ingest::outlet::Outlet;
use crate::trace::{Level, Tag};
use opening::Opening;
use stack::Crash;

/// How deep a line may lie inside the fields of other records, and still be read.
const MAX_DEPTH: usize = 4;

/// Which loose lines are events. The others are counted as skipped. In a wrapper, all are events.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keep {
    All,
    /// Those with a time, a level or a crash's opening.
    Marked,
    /// Crashes and errors that have one of [`ERROR_CUES`] or spell their level out.
    Errors,
}

/// One of these is in nearly every crash.
pub(super) const ERROR_CUES: &[(Level, &str)] = &[
    (Level::Error, "xception"),
    (Level::Error, "panic"),
    (Level::Error, "Traceback"),
    (Level::Error, "Segmentation"),
    (Level::Error, "terminate called"),
    (Level::Error, "core dumped"),
    (Level::Error, "Killed"),
];

/// Reads whole lines that are no records of their file's format, and keeps up the outlet's line.
pub(super) fn read<'a>(text: &'a str, keep: Keep, out: &mut Outlet<'a, '_>) {
    let keep = if out.wrapping.is_some() {
        Keep::All
    } else {
        keep
    };
    Reader {
        keep,
        has_layout: true,
        has_bare_levels: false,
        borrows_times: true,
    }
    .read(text, out);
}

#[derive(Clone, Copy)]
struct Reader {
    keep: Keep,
    /// Whether the file's records have a layout, so that a line which says nothing of itself is no record.
    has_layout: bool,
    /// Whether a line's first word is its level if it names one, though nothing marks it.
    has_bare_levels: bool,
    /// Whether the file has times, so that a record with none needs its neighbour's to keep its place.
    borrows_times: bool,
}

impl Reader {
    fn read<'a>(self, text: &'a str, out: &mut Outlet<'a, '_>) {
        let mut rest = text;
        while !rest.is_empty() {
            let (line, mut after) = lines::split_first(rest);
            if !line.trim_ascii().is_empty() {
                after = self.read_record(line, after, out);
            }
            out.line += lines::breaks(&rest[..rest.len() - after.len()]);
            rest = after;
        }
    }

    /// Reads the record that a line starts, and gives the lines after its end.
    fn read_record<'a>(
        self,
        line: &'a str,
        mut rest: &'a str,
        out: &mut Outlet<'a, '_>,
    ) -> &'a str {
        let bare_level = || {
            Header::of_first_word(line)
                .filter(|_| self.has_bare_levels)
                .map(Opening::Header)
        };
        let opening = Opening::of(line, out).or_else(bare_level);
        if !self.keeps(opening.as_ref(), line) {
            out.skip(reason_to_skip(line));
            return rest;
        }
        out.stray_lines += 1;
        match &opening {
            Some(opening) if !opening.fill(line, out) => return rest,
            Some(_) => {}
            None => out.event.set(Tag::MESSAGE, line.trim_ascii()),
        }
        let record = match &opening {
            Some(Opening::Crash(crash)) => Some(Record::crashed(*crash, line, out.line)),
            Some(Opening::Header(_)) => Some(Record::stray(
                out.event.level(),
                out.event.get(Tag::MESSAGE),
                out.line,
            )),
            Some(Opening::Fields(..) | Opening::Key | Opening::Request) => None,
            None => Some(Record::bare(line, out.line)),
        };
        if let Some(mut record) = record {
            record.takes_any_line = self.has_layout && opening.is_some();
            let after = append_continuation(record, rest, out.line + 1, out);
            out.stray_lines += lines::filled(&rest[..rest.len() - after.len()]) as u64;
            rest = after;
        }
        match &opening {
            Some(Opening::Crash(Crash::Traceback)) => lead_with_gist(out),
            Some(Opening::Header(Header {
                time: Some(time), ..
            })) if time.stamp.is_none() => {
                out.set_stamp(None, &line[time.place.clone()]);
            }
            _ => {}
        }
        if out.event.time.is_none() && self.borrows_times {
            out.event.time = out.neighbours_time();
        }
        out.emit();
        rest
    }

    fn keeps(self, opening: Option<&Opening>, line: &str) -> bool {
        match (self.keep, opening) {
            (Keep::All, _) | (Keep::Marked, Some(_)) => true,
            (Keep::Errors, Some(Opening::Crash(_))) => {
                line.contains("rror") || ERROR_CUES.iter().any(|(_, cue)| line.contains(cue))
            }
            (Keep::Errors, Some(Opening::Header(header))) => {
                header.level.len() > 1
                    && line.contains(header.level)
                    && Level::parse(header.level) >= Some(Level::Error)
            }
            _ => false,
        }
    }
}

fn reason_to_skip(line: &str) -> &'static str {
    if line.starts_with('{') {
        "not a whole JSON object"
    } else {
        "no record, and no part of one"
    }
}

/// Adds to the event's message those lines of `rest` that continue its record, and gives the others.
pub(super) fn append_continuation<'a>(
    record: Record<'a>,
    rest: &'a str,
    first_number: u64,
    out: &mut Outlet<'a, '_>,
) -> &'a str {
    let (taken, others) = rest.split_at(record.continuation(rest, first_number, out));
    append(taken, out);
    others
}

/// Adds lines to the event's message.
pub(super) fn append<'a>(more: &str, out: &mut Outlet<'a, '_>) {
    if more.is_empty() {
        return;
    }
    let mut message = out.event.get(Tag::MESSAGE).to_owned();
    for line in more.lines() {
        message.push('\n');
        message.push_str(line);
    }
    out.event.set(Tag::MESSAGE, out.keep(message.trim_ascii()));
}

/// A message's first line stands for it in tables and templates, and all tracebacks start alike.
fn lead_with_gist<'a>(out: &mut Outlet<'a, '_>) {
    let trace = out.event.get(Tag::MESSAGE);
    let gist = stack::gist(trace);
    if !trace.starts_with(gist) {
        out.event
            .set(Tag::MESSAGE, out.keep(&format!("{gist}\n{trace}")));
    }
}

/// Makes an error's text, which may be a whole stack trace, part of the event's message.
pub(in crate::ingest) fn add_error<'a>(error: &str, out: &mut Outlet<'a, '_>) {
    let mut message = out.event.get(Tag::MESSAGE).to_owned();
    if message.contains(error) {
        return;
    }
    let gist = stack::gist(error);
    let first_line_end = message.find('\n').unwrap_or(message.len());
    // A trace that starts with its frames has no line to speak for it.
    let is_bare_trace = error
        .lines()
        .nth(1)
        .is_some_and(|second| second.starts_with("\t/"))
        || stack::is_frame(gist);
    let has_gist = !is_bare_trace && !message.contains(gist);
    if has_gist && gist.contains(&message[..first_line_end]) {
        message.replace_range(..first_line_end, gist);
    } else if has_gist {
        message.insert_str(first_line_end, &format!(": {gist}"));
    }
    let rest = if has_gist {
        error.strip_prefix(gist).unwrap_or(error)
    } else {
        error
    };
    if !rest.is_empty() {
        message.push('\n');
        message.push_str(rest.trim_start_matches(['\r', '\n']));
    }
    out.event.set(Tag::MESSAGE, out.keep(message.trim_ascii()));
}

/// Reads the event's message as a log line of its own, if it is one. What that line says wins over what
/// the event has, but for the event's time and the tags in `fixed`. Gives the line's own time.
pub(in crate::ingest) fn read_inner<'a>(
    text: &'a str,
    fixed: &[Tag],
    out: &mut Outlet<'a, '_>,
) -> Option<i64> {
    let text = text.trim_end_matches(['\r', '\n']);
    out.event.set(Tag::MESSAGE, text);
    // JSON may be laid out over several lines.
    let (line, rest) = if text.starts_with('{') {
        (text, "")
    } else {
        lines::split_first(text)
    };
    if out.depth >= MAX_DEPTH {
        return None;
    }
    let opening = Opening::of(line, out)?;
    let outer = std::mem::take(&mut out.event);
    let is_mapped = out.is_mapped;
    if !opening.fill(line, out) {
        out.event.clear();
    }
    // With a level and nothing else before it, a text is still just a message.
    if matches!(&opening, Opening::Header(header) if header.time.is_none() && header.logger.is_empty())
    {
        out.event.set(Tag::MESSAGE, line);
    }
    append(rest, out);
    if matches!(opening, Opening::Crash(Crash::Traceback)) {
        lead_with_gist(out);
    }
    for (tag, value) in outer.tags() {
        let is_fixed = fixed.contains(&tag) && tag != Tag::MESSAGE;
        if is_fixed {
            out.event.replace(tag, value);
        } else {
            out.event.set_default(tag, value);
        }
    }
    let own_time = out.event.time;
    out.event.time = outer.time.or(own_time);
    out.event.file_line = outer.file_line;
    out.is_mapped |= is_mapped;
    own_time
}

/// Whether a line starts a crash, or an exception's stack trace.
pub(super) fn is_crash(line: &str) -> bool {
    Crash::of(line).is_some()
}

/// Whether a line has a time, a level or a crash's opening of its own.
pub(in crate::ingest) fn is_marked(line: &str) -> bool {
    Header::loose(line).is_some() || is_crash(line)
}

/// Whether enough of a sample's lines have a level or a crash for it to be a log, whatever its name.
pub(super) fn is_log(sample: &Sample) -> bool {
    let unindented = sample
        .filled()
        .filter(|line| !line.starts_with([' ', '\t']));
    let has_crash = sample
        .filled()
        .any(|line| matches!(Crash::of(line), Some(Crash::Uncaught | Crash::Traceback)));
    let marked = unindented
        .clone()
        .filter(|line| Header::of_first_word(line).is_some() || is_marked(line))
        .count();
    has_crash || marked > 0 && marked * 3 >= unindented.count()
}

/// A log with no layout: every line is loose.
#[derive(Clone)]
pub(super) struct Plain(Reader);

impl Plain {
    pub fn of(sample: &Sample) -> Self {
        let unindented = sample
            .filled()
            .filter(|line| !line.starts_with([' ', '\t']));
        let with_level = unindented
            .clone()
            .filter(|line| Header::of_first_word(line).is_some())
            .count();
        let may_have_time = |line: &str| text::has_time(line) || line.starts_with('{');
        Self(Reader {
            keep: Keep::All,
            has_layout: false,
            has_bare_levels: with_level * 2 >= unindented.count(),
            borrows_times: sample.filled().any(may_have_time),
        })
    }
}

impl Format for Plain {
    fn name(&self) -> String {
        "text with no times".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        if out.wrapping.is_none() && !self.0.borrows_times {
            out.report
                .remark("its lines have no times, and come last; if they have, --regex or --time-format finds them");
        }
        self.0.read(text, out);
    }

    fn cut(&self, bytes: &[u8]) -> usize {
        lines::cut_records(bytes, |before, line| !joining::may_continue(before, line))
    }
}
