//! Text logs of any common layout, read by one general reader. A line with a [`Header`] starts a
//! record, unless it continues a stack trace; a line without one always continues.

mod continuation;
mod header;
mod style;
mod tokens;

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{Fit, Format, Sample, lines};
use crate::ingest::outlet::Outlet;
use crate::query::Spellings;
use crate::trace::Tag;
use continuation::continues;
use header::Header;
use style::{Clocking, Style};

#[derive(Clone, Default)]
struct Text {
    style: Style,
    /// The message of a record of several lines.
    message: String,
}

/// How many of a sample's lines start a record of a text log.
pub(super) fn count_records(sample: &Sample) -> usize {
    Style::of_starts(sample).1
}

/// Whether a line starts with a time.
pub(super) fn has_time(line: &str) -> bool {
    [Clocking::Dated, Clocking::TimeOfDay].iter().any(|clocking| header::find_time(line, 0, clocking, 0..=0).is_some())
}

/// The reader for output with no headers at all.
pub(super) fn bare() -> Fit {
    Text::default().into()
}

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let (style, records) = Style::of_starts(sample);
    let unindented = sample.filled().filter(|line| !line.starts_with([' ', '\t'])).count();
    let starts_with_one = || {
        sample.filled().next().is_some_and(|line| Header::of(line, &style).is_some_and(|header| header.stamp.is_some()))
    };
    let share = if matches!(style.clocking, Clocking::Untimed | Clocking::Epoch) { 3 } else { 20 };
    match records > 0 && (records * share >= unindented || starts_with_one()) {
        true => Some(Text { style: style.learn(sample), ..Text::default() }.into()),
        false => sample.is_stated.then(bare),
    }
}

/// The id of a request or a trace in a line.
fn request_id<'a>(line: &'a str, header: &Header<'a>) -> &'a str {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i-u)\b(?:request|req|trace|correlation)[-_. ]?id["']? ?[=:] ?["']?([0-9a-z][0-9a-z_-]*)|\b(req-[0-9a-z][0-9a-z-]{3,})"#).expect("the pattern is valid")
    });
    let is_id = |word: &&str| {
        word.starts_with("req-") || word.len() >= 32 && word.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-')
    };
    let in_header = header.context.iter().filter_map(|field| field.split([' ', ',']).take(2).find(is_id)).next();
    // The regex is slow to build and to run, and few lines can match it.
    let may_name = || {
        memchr::memchr2_iter(b'd', b'D', line.as_bytes()).any(|at| at > 3 && line.as_bytes()[at - 1] | 0x20 == b'i')
            || line.contains("req-")
    };
    in_header
        .or_else(|| {
            NAMED.captures(Some(line).filter(|_| may_name())?)?.iter().skip(1).flatten().next().map(|id| id.as_str())
        })
        .unwrap_or("")
}

impl Text {
    fn starts(&self, before: &str, line: &str) -> bool {
        Header::of(line, &self.style).is_some_and(|header| {
            !Header::of(before, &self.style)
                .is_some_and(|earlier| continues((before, &earlier), (line, &header), &self.style))
        })
    }

    /// Passes on a record. Its further lines, if any, are in `self.message`.
    fn emit<'a>(&mut self, line: &'a str, header: &Header<'a>, out: &mut Outlet<'a, '_>) {
        let (mut level, mut logger, mut method) = (header.level, header.logger, "");
        let mut message = line[header.end..].trim_ascii();
        let more = self.message.trim_ascii_end();
        if !more.is_empty() {
            message = out.keep(&[message, more].concat()).trim_ascii_start();
        }
        self.message.clear();
        if self.style.has_two_lines
            && let Some((source, Some(second))) =
                message.split_once('\n').map(|(source, rest)| (source, style::second_line(rest)))
        {
            ((logger, method), (level, message)) = (source.trim().split_once(' ').unwrap_or((source, "")), second);
        }
        if self.style.has_dialect {
            level = tokens::dialect_level(level).unwrap_or(level);
        }
        if self.style.is_access {
            message = message.trim_start_matches([']', ' ']);
            level = read_request(message, out);
        }
        if let Some(stamp) = header.stamp {
            out.event.time = out.clock.resolve(stamp);
            if out.event.time.is_none() {
                return out.skip("there is no such day");
            }
        }
        // `main.go:12` and `module:function:12` name the place in the code as well.
        if let Some((place, number)) =
            logger.rsplit_once(':').filter(|(_, number)| number.bytes().all(|b| b.is_ascii_digit()))
        {
            (logger, method) = place.split_once(':').filter(|(_, rest)| !rest.starts_with(':')).unwrap_or((place, ""));
            out.event.set(Tag::LINE, number);
        }
        let tags = [
            (Tag::LEVEL, level),
            (Tag::CLASS, logger),
            (Tag::METHOD, method),
            (Tag::MESSAGE, message),
            (Tag::AGENT, header.program),
            (Tag::HOST, header.host),
        ];
        tags.into_iter().for_each(|(tag, value)| out.event.set(tag, value));
        if out.plan.wants(Tag::REQUEST_ID) {
            out.event.set(Tag::REQUEST_ID, request_id(line, header));
        }
        if out.plan.wants(Tag::CONTEXT) {
            out.event.set(
                Tag::CONTEXT,
                if let [one] = header.context[..] { one } else { out.keep(&header.context.join(" ")) },
            );
        }
        out.emit();
    }
}

/// Reads `"GET /path HTTP/1.1" 200 ...`, and gives the level that the status amounts to.
fn read_request<'a>(message: &'a str, out: &mut Outlet<'a, '_>) -> &'static str {
    let Some((request, rest)) = message.trim_start_matches('"').split_once("\" ") else { return "" };
    let (mut words, status) = (request.split(' '), rest.split(' ').next().unwrap_or(""));
    [Tag::METHOD, Tag::RESOURCE]
        .into_iter()
        .zip(&mut words)
        .chain([(Tag::STATUS, status)])
        .for_each(|(tag, value)| out.event.set(tag, value));
    match status.as_bytes() {
        [b'5', _, _] => "ERROR",
        [b'4', _, _] => "WARNING",
        _ => "INFO",
    }
}

impl Format for Text {
    fn name(&self) -> String {
        let style = &self.style;
        let layouts = [
            (style.is_syslog, "syslog"),
            (style.is_access, "access log"),
            (style.has_two_lines, "java.util.logging"),
            (true, "text"),
        ];
        layouts.iter().find(|(fits, _)| *fits).map_or("", |(_, name)| name).into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        let (mut start, mut number) = (0, out.line);
        // The open record's first line, and the last line after it if that has a header.
        let mut first: Option<(&str, Header)> = None;
        let mut last: Option<Option<(&str, Header)>> = None;
        while start < text.len() {
            let end = lines::end(text, start);
            let line = lines::bare(&text[start..end]);
            let header = Header::of(line, &self.style);
            let before = last.as_ref().map_or(first.as_ref(), Option::as_ref);
            let joins = |header: &Header| {
                before.is_some_and(|(before, earlier)| continues((before, earlier), (line, header), &self.style))
            };
            // A last line that stops inside its time is no continuation.
            let is_stub = header.is_none()
                && end == text.len()
                && first.as_ref().is_some_and(|(first, header)| is_cut_header(line, &first[..header.time.end]));
            if first.is_some() && !is_stub && header.as_ref().is_none_or(joins) {
                let rest = header
                    .as_ref()
                    .map_or(line, |header| line[header.end..].strip_prefix(' ').unwrap_or(&line[header.end..]));
                self.message.extend(["\n", rest]);
                last = Some(header.map(|header| (line, header)));
            } else {
                first.take().inspect(|(line, header)| self.emit(line, header, out));
                (out.line, last) = (number, None);
                if header.is_none() && !line.trim_ascii().is_empty() {
                    out.skip(if is_stub { "the line is cut short" } else { "no record has started yet" });
                }
                first = header.map(|header| (line, header));
            }
            number += u64::from(end < text.len());
            start = end + 1;
        }
        first.inspect(|(line, header)| self.emit(line, header, out));
        out.line = number;
    }

    fn level_spellings(&self) -> Spellings {
        if self.style.is_access || self.style.has_coded_levels || self.style.has_dialect {
            Spellings::Implied
        } else {
            Spellings::Names
        }
    }

    fn cut(&self, bytes: &[u8]) -> usize {
        lines::cut_records(bytes, |before, line| self.starts(before, line))
    }

    fn records_at(&self, text: &str, hits: &[usize]) -> Option<Vec<Range<usize>>> {
        Some(lines::records_around(text, hits, Some(|before: &str, line: &str| self.starts(before, line))))
    }
}

/// Whether a line looks like the start of a header: the same, but for its digits.
fn is_cut_header(line: &str, header: &str) -> bool {
    line.len() < header.len()
        && line.bytes().zip(header.bytes()).all(|(a, b)| a == b || a.is_ascii_digit() && b.is_ascii_digit())
}
