//! Text logs of any common layout, read by one general reader. A line with a [`Header`] in the file's
//! style starts a record, unless it continues a stack trace. The other lines are [`loose`].

mod continuation;
mod header;
mod learning;
mod request_id;
mod style;
pub(in crate::ingest) mod times;
pub(in crate::ingest) mod tokens;

use std::ops::{Range, RangeInclusive};

pub(in crate::ingest) use header::Header;
pub(in crate::ingest) use style::{Clocking, REACH};

use super::loose::{self, Plain, Record, access};
use super::{Fit, Format, Sample, Standing, lines};
use crate::ingest::outlet::Outlet;
use crate::query::Spellings;
use crate::trace::{Level, Tag};
use continuation::Headed;
use style::Style;

#[derive(Clone)]
struct Text {
    style: Style,
    /// The bytes that start a line with a header, if all such lines spell their level out.
    usual_start: Option<RangeInclusive<u8>>,
    /// The further lines of the open record that had headers, without those.
    prefixed_lines: String,
}

/// Whether a line starts with a time.
pub(in crate::ingest) fn has_time(line: &str) -> bool {
    [Clocking::Dated, Clocking::TimeOfDay]
        .iter()
        .any(|clocking| times::in_words(line, 0, clocking, 0..=0).is_some())
}

/// The reader for output that has no layout.
pub(super) fn plain(sample: &Sample) -> Fit {
    Fit::new(Plain::of(sample), Standing::Fallback)
}

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let Some(starts) =
        learning::starts(sample).filter(|starts| !is_only_mentioned(&starts.style, sample))
    else {
        let is_log = sample.is_stated || sample.is_log || loose::is_log(sample);
        let has_lines = sample.filled().next().is_some();
        return if is_log && has_lines {
            Some(plain(sample))
        } else {
            None
        };
    };
    let style = learning::learn(starts.style, sample);
    let text = Text {
        usual_start: usual_start(&style, sample),
        style,
        prefixed_lines: String::new(),
    };
    Some(Fit::new(text, Standing::LaidOut))
}

/// Whether the times further into lines that a wrapper has timed are values in their messages. In a
/// header, a level would stand beside them.
fn is_only_mentioned(style: &Style, sample: &Sample) -> bool {
    if !sample.is_timed || style.starts_with_time() {
        return false;
    }
    let mut headers = sample.filled().filter_map(|line| {
        Header::of(
            line,
            &Style {
                level_reach: REACH,
                ..style.clone()
            },
        )
    });
    !headers.any(|header| !header.level.is_empty())
}

fn usual_start(style: &Style, sample: &Sample) -> Option<RangeInclusive<u8>> {
    if !style.starts_with_time() || style.usual_level.is_none() {
        return None;
    }
    match sample
        .filled()
        .find(|line| Header::of(line, style).is_some())?
        .as_bytes()
    {
        [b'0'..=b'9', ..] => Some(b'0'..=b'9'),
        [b'[', ..] => Some(b'['..=b'['),
        _ => None,
    }
}

/// Sets the tags that a header gives, but for the time.
pub(super) fn fill<'a>(line: &'a str, header: &Header<'a>, out: &mut Outlet<'a, '_>) {
    out.event.set(Tag::LEVEL, header.level);
    if !header.logger.is_empty() {
        set_logger(header.logger, out);
    }
    if out.wants(Tag::REQUEST_ID) {
        out.event
            .set(Tag::REQUEST_ID, request_id::find(line, header));
    }
    if out.wants(Tag::CONTEXT) {
        let context = if let [one] = header.context[..] {
            one
        } else {
            out.keep(&header.context.join(" "))
        };
        out.event.set(Tag::CONTEXT, context);
    }
}

/// `main.go:12`, `a.B#12` and `module:function:12` name the place in the code as well.
fn set_logger<'a>(logger: &'a str, out: &mut Outlet<'a, '_>) {
    // .NET ends a logger with the event's number in brackets.
    let without_event = logger
        .strip_suffix(']')
        .and_then(|rest| rest.rsplit_once('['));
    let logger = without_event
        .filter(|(_, number)| number.parse::<u32>().is_ok())
        .map_or(logger, |(name, _)| name);
    let place = logger.trim_end_matches(|c: char| c.is_ascii_digit());
    let Some(name) = place
        .strip_suffix([':', '#'])
        .filter(|_| place.len() < logger.len())
    else {
        return out.event.set(Tag::CLASS, logger);
    };
    let (class, method) = name
        .split_once(':')
        .filter(|(_, rest)| !rest.starts_with(':'))
        .unwrap_or((name, ""));
    out.event.set(Tag::CLASS, class);
    out.event.set(Tag::METHOD, method);
    out.event.set(Tag::LINE, &logger[place.len()..]);
}

/// A line with no level may be a request, a crash, or another program's line behind a time.
pub(super) fn read_unlevelled<'a>(line: &'a str, header: &Header<'a>, out: &mut Outlet<'a, '_>) {
    // What was taken for fields of the header may be those of the request.
    let after_time = line[header.time_place().end.min(header.end)..].trim_start_matches([']', ' ']);
    if access::fill(after_time, out) {
        out.event.set(Tag::MESSAGE, after_time.trim_ascii());
    } else if header.end > 0 {
        loose::read_inner(out.event.get(Tag::MESSAGE), &[], out);
    }
}

/// A record whose end has not been reached.
struct Open<'a> {
    first: Headed<'a>,
    /// The last of its further lines that had a header.
    last: Option<Headed<'a>>,
    line_number: u64,
}

impl Text {
    fn starts(&self, before: &str, line: &str) -> bool {
        let Some(headed) = Headed::of(line, &self.style) else {
            return false;
        };
        Headed::of(before, &self.style).is_none_or(|before| !headed.continues(&before, &self.style))
    }

    /// Passes on the open record, and whatever the lines with no header after it hold.
    #[inline]
    fn close<'a>(
        &mut self,
        open: Option<&Open<'a>>,
        tail: &'a str,
        tail_number: u64,
        out: &mut Outlet<'a, '_>,
    ) {
        let mut strays = tail;
        if let Some(open) = open {
            out.line = open.line_number;
            strays = self.emit(open, tail, tail_number, out);
        }
        if !tail.is_empty() {
            let taken = &tail[..tail.len() - strays.len()];
            out.stray_lines += lines::filled(taken) as u64;
            out.line = tail_number + lines::breaks(taken);
            loose::read(
                strays,
                if open.is_some() {
                    loose::Keep::All
                } else {
                    loose::Keep::Marked
                },
                out,
            );
        }
    }

    /// Passes on a record with those lines of its tail that continue it, and gives the others.
    fn emit<'a>(
        &mut self,
        open: &Open<'a>,
        mut tail: &'a str,
        mut tail_number: u64,
        out: &mut Outlet<'a, '_>,
    ) -> &'a str {
        let Headed { line, header } = &open.first;
        if let Some(time) = &header.time {
            out.set_stamp(time.stamp, &line[time.place.clone()]);
        }
        fill(line, header, out);
        let mut message = line[header.end..].trim_ascii();
        if self.style.has_two_lines
            && let (second, rest) = lines::split_first(tail)
            && let Some((level, text)) = learning::second_line(second)
        {
            let (class, method) = message.split_once(' ').unwrap_or((message, ""));
            out.event.set(Tag::CLASS, class);
            out.event.set(Tag::METHOD, method);
            out.event.set(
                Tag::LEVEL,
                tokens::dialect_level(level).map_or(level, |level| level.name()),
            );
            message = text;
            tail = rest;
            tail_number += 1;
        }
        out.event.set(Tag::MESSAGE, message);
        if out.event.get(Tag::LEVEL).is_empty() && self.usual_start.is_none() {
            read_unlevelled(line, header, out);
        } else {
            access::raise_failed(message, out);
        }
        if !self.prefixed_lines.is_empty() {
            loose::append(&self.prefixed_lines, out);
            self.prefixed_lines.clear();
        }
        if !tail.is_empty() {
            let last_line = open.last.as_ref().map_or(message, Headed::body);
            let record = Record::logged(out.event.level(), last_line, out.line);
            tail = loose::append_continuation(record, tail, tail_number, out);
        }
        out.emit();
        tail
    }
}

impl Format for Text {
    fn name(&self) -> String {
        if self.style.has_two_lines {
            "java.util.logging"
        } else {
            "text"
        }
        .into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        let mut open: Option<Open> = None;
        // The lines with no header since the last that had one, and the number of the first of them.
        let mut tail = 0..0;
        let mut tail_number = out.line;
        let mut number = out.line;
        while tail.end < text.len() {
            let end = lines::end(text, tail.end);
            let next = (end + 1).min(text.len());
            let line = lines::bare(&text[tail.end..end]);
            let next_number = number + u64::from(end < text.len());
            match (Headed::of(line, &self.style), &mut open) {
                (Some(headed), Some(open))
                    if tail.is_empty()
                        && headed
                            .continues(open.last.as_ref().unwrap_or(&open.first), &self.style) =>
                {
                    self.prefixed_lines.push_str(headed.body());
                    self.prefixed_lines.push('\n');
                    open.last = Some(headed);
                }
                (Some(first), _) => {
                    self.close(open.as_ref(), &text[tail.clone()], tail_number, out);
                    open = Some(Open {
                        first,
                        last: None,
                        line_number: number,
                    });
                }
                (None, Some(open)) if end == text.len() && is_cut_header(line, &open.first) => {
                    out.line = number;
                    out.skip("the line is cut short");
                    break;
                }
                (None, _) => {
                    tail.end = next;
                    number = next_number;
                    continue;
                }
            }
            tail = next..next;
            tail_number = next_number;
            number = next_number;
        }
        self.close(open.as_ref(), &text[tail], tail_number, out);
        out.line = number;
    }

    fn cut(&self, bytes: &[u8]) -> usize {
        lines::cut_records(bytes, |before, line| self.starts(before, line))
    }

    fn records_at(&self, text: &str, hits: &[usize]) -> Option<Vec<Range<usize>>> {
        Some(lines::records_around(text, hits, |before, line| {
            self.starts(before, line)
        }))
    }

    fn escape(&self) -> Option<&'static str> {
        // The lines that do not start as usual are always read, and only they can be JSON.
        self.usual_start.is_none().then_some(super::json::ESCAPE)
    }

    fn level_spellings(&self) -> Option<Spellings> {
        let spellings = Spellings {
            has_letters: self.style.has_letters,
            cues: &[
                (Level::Warning, access::CUE),
                (Level::Error, access::CUE),
                (Level::Fatal, "Fault"),
            ],
            least: Level::Warning,
        };
        self.usual_start.is_some().then_some(spellings)
    }

    fn usual_line_start(&self) -> Option<RangeInclusive<u8>> {
        self.usual_start.clone()
    }
}

/// Whether a last line stops inside its time: it is like the start of a header, but for its digits.
fn is_cut_header(line: &str, like: &Headed) -> bool {
    let header = &like.line[..like.header.time_place().end];
    let agree = |(a, b): (u8, u8)| a == b || a.is_ascii_digit() && b.is_ascii_digit();
    line.len() < header.len() && line.bytes().zip(header.bytes()).all(agree)
}
