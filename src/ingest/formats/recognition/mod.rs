//! Finds the format of a text from its start. A wrapper is known by its frames. Of the syntaxes, each
//! that may fit reads the sample, and the one that explains the most of it wins.

use std::fmt;

use bumpalo::Bump;

use super::spans::{chrome, dotnet, jaeger, node, otlp};
use super::{Fit, Format, FormatName, Sample, Standing};
use super::{acl, broker, csv, json, keys, layout, lines, logfmt, pattern, text, w3c, xes};
use crate::ingest::clean::readable;
use crate::ingest::outlet::Outlet;
use crate::ingest::request::Plan;
use crate::ingest::{Trace, wrappers};
use crate::trace::time::Clock;
use crate::trace::{Event, Tag};

/// Why a text has no format.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::ingest) enum Unread {
    Empty,
    Labels,
    Binary,
    Utf16,
    CarriageReturns,
    /// Its first record goes on beyond what has been looked at.
    Unfinished,
    Unknown,
}

impl fmt::Display for Unread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Empty => "empty",
            Self::Labels => "labels of runs",
            Self::Binary => "not text",
            Self::Utf16 => "UTF-16 with no byte order mark; say --encoding utf-16le or utf-16be",
            Self::CarriageReturns => "its lines end in a carriage return alone",
            Self::Unfinished => "the JSON is cut short before its first record ends",
            Self::Unknown => "no known format",
        })
    }
}

/// The format of a text, and the position and line of its first record.
pub(in crate::ingest) struct Recognised {
    pub format: Box<dyn Format>,
    pub offset: usize,
    pub line: u64,
}

type Recogniser = fn(&Sample) -> Option<Fit>;

/// The syntaxes. Of two that explain a sample equally well, the earlier wins.
const SYNTAXES: [(FormatName, Recogniser); 17] = [
    (FormatName::Rabbitmq, broker::recognise),
    (FormatName::Keys, keys::recognise),
    (FormatName::Xes, xes::recognise),
    (FormatName::Acl, acl::recognise),
    (FormatName::Otlp, otlp::recognise),
    (FormatName::Jaeger, jaeger::recognise),
    (FormatName::Chrome, chrome::recognise),
    (FormatName::Json, json::recognise_envelope),
    (FormatName::Json, json::recognise_lines),
    (FormatName::Json, json::recognise_stream),
    (FormatName::Otlp, node::recognise),
    (FormatName::Otlp, dotnet::recognise),
    (FormatName::Csv, w3c::recognise),
    (FormatName::Csv, csv::recognise),
    (FormatName::Logfmt, logfmt::recognise),
    (FormatName::Text, pattern::recognise_producer),
    (FormatName::Text, text::recognise),
];

/// A format that explains this many lines completely is not tried on more.
const FIRST_LINES: usize = 24;
/// How many samples' worth of lines may stand above the first record.
const BANNER_PAGES: usize = 8;

/// Finds the format of an input from its start, or says why there is none.
pub(in crate::ingest) fn recognise(
    head: &[u8],
    is_whole: bool,
    trace: &Trace,
    index: usize,
) -> Result<Recognised, Unread> {
    require_text(head)?;
    let after_mark = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head);
    let mut text = readable(after_mark);
    if memchr::memchr(0, head).is_some() {
        text = text.replace('\0', "").into();
    }
    if is_whole && text.trim_ascii().is_empty() {
        return Err(Unread::Empty);
    }
    let sample = Sample::new(&text, is_whole, trace, index);
    if !sample.is_stated && csv::is_labels(&sample) {
        return Err(Unread::Labels);
    }
    let mut fit = with_wrappers(&sample);
    if fit
        .as_ref()
        .is_none_or(|fit| fit.standing == Standing::Fallback)
    {
        fit = below_banner(&sample).or(fit);
    }
    let Some(fit) = fit else {
        return Err(if json::is_unfinished(&sample) {
            Unread::Unfinished
        } else {
            Unread::Unknown
        });
    };
    // The sample may have lost colour codes and bad bytes, but it has the same lines.
    let before = &text.as_bytes()[..fit.start];
    let lines_before = lines::breaks(before);
    let line_start = match lines_before.checked_sub(1) {
        Some(last) => memchr::memchr_iter(b'\n', head)
            .nth(last as usize)
            .map_or(head.len(), |at| at + 1),
        None => head.len() - after_mark.len(),
    };
    let offset = (line_start + before.len() - lines::cut(before)).min(head.len());
    Ok(Recognised {
        format: fit.format,
        offset,
        line: 1 + lines_before,
    })
}

fn require_text(head: &[u8]) -> Result<(), Unread> {
    let start = &head[..head.len().min(4096)];
    let mut lone_nuls = 0;
    if memchr::memchr(0, start).is_some() {
        lone_nuls = start
            .windows(3)
            .filter(|bytes| bytes[1] == 0 && bytes[0] != 0 && bytes[2] != 0)
            .count();
    }
    if lone_nuls > start.len() / 4 {
        return Err(Unread::Utf16);
    }
    let controls: u32 = start
        .iter()
        .map(|byte| u32::from(matches!(byte, 1..=8 | 14..=26 | 28..=31)))
        .sum();
    if lone_nuls + controls as usize > start.len() / 32 + 1 {
        return Err(Unread::Binary);
    }
    if memchr::memchr(b'\n', head).is_none() && memchr::memchr_iter(b'\r', head).nth(1).is_some() {
        return Err(Unread::CarriageReturns);
    }
    Ok(())
}

/// The records may start below a banner that fills the sample.
fn below_banner(sample: &Sample) -> Option<Fit> {
    let page_starts = sample
        .text
        .match_indices('\n')
        .map(|(at, _)| at + 1)
        .skip(Sample::LINES - 1);
    if json::is_document(sample) {
        return None;
    }
    page_starts
        .step_by(Sample::LINES)
        .take(BANNER_PAGES)
        .find_map(|start| {
            let page = Sample::new(
                &sample.text[start..],
                sample.is_whole,
                sample.trace,
                sample.index,
            );
            with_wrappers(&page).filter(|fit| fit.start == 0 && fit.standing != Standing::Fallback)
        })
}

fn with_wrappers(sample: &Sample) -> Option<Fit> {
    let wanted = sample.options().format;
    // A key is quicker to see than a frame, and has none around it.
    let is_bare = wanted.is_none() && keys::starts_with_key(sample);
    let wrapper = || {
        if is_bare {
            None
        } else {
            wrappers::recognise(sample)
        }
    };
    stated(sample)
        .or_else(wrapper)
        .or_else(|| best_syntax(sample, wanted))
}

/// The format of what one source wrote, out of its wrapper. That is a log for certain, and has no header.
pub(in crate::ingest) fn recognise_inner(
    text: &str,
    is_whole: bool,
    is_timed: bool,
    out: &Outlet,
) -> Box<dyn Format> {
    let sample = Sample {
        is_stated: false,
        is_log: true,
        is_timed,
        ..Sample::new(text, is_whole, out.plan.trace, out.index)
    };
    let fit = stated(&sample)
        .or_else(|| best_syntax(&sample, None))
        .filter(|fit| fit.start == 0);
    fit.unwrap_or_else(|| text::plain(&sample)).format
}

/// The format that `--regex` or `--layout` describes.
fn stated(sample: &Sample) -> Option<Fit> {
    pattern::recognise_stated(sample).or_else(|| layout::recognise(sample))
}

fn best_syntax(sample: &Sample, wanted: Option<FormatName>) -> Option<Fit> {
    let mut best: Option<(f64, Fit)> = None;
    for (name, recognise) in SYNTAXES {
        if wanted.is_some_and(|wanted| wanted != name) {
            continue;
        }
        // Whatever dates its strings hold, JSON is no table and no text.
        let is_beyond_json = matches!(
            name,
            FormatName::Csv | FormatName::Logfmt | FormatName::Text
        );
        if wanted.is_none() && is_beyond_json && json::is_document(sample) {
            break;
        }
        let Some(fit) = recognise(sample) else {
            continue;
        };
        let score = match fit.standing {
            Standing::Certain => return Some(fit),
            Standing::Named if Trial::of(&fit, sample, FIRST_LINES).is_complete() => {
                return Some(fit);
            }
            Standing::Named => Trial::of(&fit, sample, Sample::LINES).score(NAMED_FIELDS),
            Standing::LaidOut if best.is_none() => return Some(fit),
            Standing::LaidOut => Trial::of(&fit, sample, Sample::LINES).score(LAYOUT),
            Standing::Fallback => ANY_LINES,
        };
        if best.as_ref().is_none_or(|(highest, _)| score > *highest) {
            best = Some((score, fit));
        }
    }
    best.map(|(_, fit)| fit)
}

/// What a line is worth as part of a record, before a point each for a time and for a level. Named
/// fields with a time beat a layout with both, and named fields with neither do not.
const NAMED_FIELDS: f64 = 2.5;
const LAYOUT: f64 = 1.0;
/// Another format wins if it explains about one line in ten.
const ANY_LINES: f64 = 0.4;

/// What a format made of the first lines of a sample.
#[derive(Default)]
struct Trial {
    lines: usize,
    unexplained_lines: usize,
    events: usize,
    with_time: usize,
    with_level: usize,
}

impl Trial {
    fn of(fit: &Fit, sample: &Sample, line_count: usize) -> Self {
        let text = whole_records(fit, sample, line_count);
        let mut trial = Self::default();
        let mut count = |event: &Event| {
            trial.events += 1;
            trial.with_time += usize::from(event.time.is_some());
            trial.with_level += usize::from(event.level().is_some());
            Ok(())
        };
        let options = sample.options();
        let plan = Plan::probe(sample.trace, vec![Tag::LEVEL]);
        let arena = Bump::new();
        let mut clock = Clock::new(options.zone, options.time_format.clone());
        let mut out = Outlet::new(&plan, sample.index, &arena, &mut clock, &mut count);
        let mut format = fit.format.fork();
        format.read(text, &mut out);
        format.finish(&mut out);
        let unexplained = out.report.skipped.count + out.stray_lines;
        // The line just above the first record is a header or the opening of an envelope.
        let header_lines = usize::from(fit.start > 0);
        trial.lines = lines::filled(text) + header_lines + fit.title_lines;
        trial.unexplained_lines = unexplained as usize + fit.title_lines;
        trial
    }

    /// Whether every line is part of a record with a time.
    fn is_complete(&self) -> bool {
        self.events > 0 && self.unexplained_lines == 0 && self.with_time == self.events
    }

    fn score(&self, worth: f64) -> f64 {
        let explained =
            self.lines.saturating_sub(self.unexplained_lines) as f64 / self.lines.max(1) as f64;
        explained * (worth + (self.with_time + self.with_level) as f64 / self.events.max(1) as f64)
    }
}

/// The whole records among a sample's first lines or, where one record is longer, in all of it.
fn whole_records<'a>(fit: &Fit, sample: &Sample<'a>, line_count: usize) -> &'a str {
    let body = &sample.text[fit.start..];
    if let Some(end) = memchr::memchr_iter(b'\n', body.as_bytes()).nth(line_count)
        && let length @ 1.. = fit.format.cut(&body.as_bytes()[..=end])
    {
        return &body[..length];
    }
    match fit.format.cut(body.as_bytes()) {
        _ if sample.is_whole => body,
        // A live log has given one record so far, which may go on.
        0 => &body[..lines::cut(body.as_bytes())],
        length => &body[..length],
    }
}
