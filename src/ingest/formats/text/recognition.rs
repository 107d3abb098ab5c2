//! Decides whether a sample is a text log, and makes the reader for it: one that knows the style
//! of its headers or, if it has no times, one that reads each line by itself.

use std::ops::RangeInclusive;

use super::reader::TextLog;
use super::{learning, plain, record_starts};
use crate::ingest::formats::header::{Header, MAX_HEADER_FIELDS, Style};
use crate::ingest::formats::{Confidence, Fit, Sample};

pub(in crate::ingest::formats) fn recognise(sample: &Sample) -> Option<Fit> {
    if let Some(style) = record_starts::find(sample)
        && !times_are_values(&style, sample)
    {
        let style = learning::learn(style, sample);
        let usual_start = usual_line_start(&style, sample);
        return Some(Fit::new(
            TextLog::new(style, usual_start),
            Confidence::LaidOut,
        ));
    }
    let is_log = sample.is_stated || sample.is_log || plain::looks_like_log(sample);
    let has_lines = sample.non_blank_lines().next().is_some();
    if is_log && has_lines {
        Some(plain::plain(sample))
    } else {
        None
    }
}

/// Whether the times in the lines are only values in their messages, and not parts of headers. That
/// is so if a wrapper already gives each line a time, the inner times do not start their lines, and
/// no level stands beside any of them.
fn times_are_values(style: &Style, sample: &Sample) -> bool {
    if !sample.is_timed || style.starts_with_time() {
        return false;
    }
    let lenient = Style {
        level_reach: MAX_HEADER_FIELDS,
        ..style.clone()
    };
    let mut headers = sample
        .non_blank_lines()
        .filter_map(|line| Header::in_style(line, &lenient));
    headers.all(|header| header.level.is_empty())
}

/// The range of the first byte of a line with a header: any digit, or `[`. Gives `None` unless the
/// headers start with their time and name their level.
fn usual_line_start(style: &Style, sample: &Sample) -> Option<RangeInclusive<u8>> {
    if !style.starts_with_time() || style.usual_level.is_none() {
        return None;
    }
    let first_record = sample
        .non_blank_lines()
        .find(|line| Header::in_style(line, style).is_some())?;
    match first_record.as_bytes() {
        [b'0'..=b'9', ..] => Some(b'0'..=b'9'),
        [b'[', ..] => Some(b'['..=b'['),
        _ => None,
    }
}
