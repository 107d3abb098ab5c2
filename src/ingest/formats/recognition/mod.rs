//! Finds the format of a text from its start. What the user has stated comes first, and then a
//! wrapper, which is known by its frames. Otherwise the syntaxes compete for the text.

mod syntax;
mod trial;
mod unread;

pub(in crate::ingest) use unread::Unread;

use super::{Confidence, Fit, Format, Sample, csv, json, keys, layout, lines, pattern, text};
use crate::ingest::clean::readable;
use crate::ingest::emitter::Emitter;
use crate::ingest::{Trace, wrappers};
use syntax::best_syntax;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// How many samples' worth of lines may stand above the first record. A dump of a program's
/// settings can have thousands.
const MAX_BANNER_PAGES: usize = 8;

/// The format of a text, and the position and line of its first record.
pub(in crate::ingest) struct Recognised {
    pub format: Box<dyn Format>,
    pub offset: usize,
    pub line: u64,
}

/// Finds the format of an input from its first bytes, or says why there is none.
pub(in crate::ingest) fn recognise(
    head: &[u8],
    is_whole: bool,
    trace: &Trace,
    input_index: usize,
) -> Result<Recognised, Unread> {
    unread::require_text(head)?;
    let mut text = readable(head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(head));
    if memchr::memchr(b'\0', head).is_some() {
        text = text.replace('\0', "").into();
    }
    if is_whole && text.trim_ascii().is_empty() {
        return Err(Unread::Empty);
    }

    let fit = fit_of_input(&Sample::new(&text, is_whole, trace, input_index))?;

    // The text may have lost colour codes and bad bytes, but it has the same lines as the head.
    let lines_above = lines::count_breaks(&text.as_bytes()[..fit.start]);
    let column = fit.start - lines::start(&text, fit.start);
    let offset = start_of_line(head, lines_above) + column;
    Ok(Recognised {
        format: fit.format,
        offset: offset.min(head.len()),
        line: lines_above + 1,
    })
}

/// The format of what one source wrote, once it is out of its wrapper. Such a text is always a log,
/// and starts with a record. `is_timed` says whether the wrapper gave its lines times.
pub(in crate::ingest) fn recognise_inner(
    text: &str,
    is_whole: bool,
    is_timed: bool,
    out: &Emitter,
) -> Box<dyn Format> {
    let sample = Sample {
        is_stated: false,
        is_log: true,
        is_timed,
        ..Sample::new(text, is_whole, out.plan.trace, out.index)
    };
    let wanted = None;
    match stated_fit(&sample).or_else(|| best_syntax(&sample, wanted)) {
        Some(fit) if fit.start == 0 => fit.format,
        _ => text::plain(&sample).format,
    }
}

fn fit_of_input(sample: &Sample) -> Result<Fit, Unread> {
    if !sample.is_stated && csv::is_labels(sample) {
        return Err(Unread::Labels);
    }
    match best_fit(sample) {
        Some(fit) if fit.confidence != Confidence::Fallback => Ok(fit),
        Some(fallback) => Ok(fit_below_banner(sample).unwrap_or(fallback)),
        None => fit_below_banner(sample).ok_or_else(|| reason_for_no_fit(sample)),
    }
}

fn reason_for_no_fit(sample: &Sample) -> Unread {
    if json::is_unfinished(sample) {
        Unread::Unfinished
    } else {
        Unread::Unknown
    }
}

fn best_fit(sample: &Sample) -> Option<Fit> {
    if let Some(fit) = stated_fit(sample) {
        return Some(fit);
    }
    let wanted = sample.options().format;
    // Dotted keys are never wrapped, and testing for them is quicker than trying the wrappers.
    let is_unwrapped = wanted.is_none() && keys::starts_with_key(sample);
    if !is_unwrapped && let Some(fit) = wrappers::recognise(sample) {
        return Some(fit);
    }
    best_syntax(sample, wanted)
}

/// The format that `--regex` or `--layout` describes.
fn stated_fit(sample: &Sample) -> Option<Fit> {
    pattern::recognise_stated(sample).or_else(|| layout::recognise(sample))
}

/// The format of the records below a banner that fills the sample's lines. The rest of the text is
/// tried a page at a time, where a page is as many lines as a sample has.
fn fit_below_banner(sample: &Sample) -> Option<Fit> {
    if json::is_document(sample) {
        return None;
    }
    let line_breaks = memchr::memchr_iter(b'\n', sample.text.as_bytes());
    let page_ends = line_breaks.skip(Sample::LINES - 1).step_by(Sample::LINES);
    for page_end in page_ends.take(MAX_BANNER_PAGES) {
        let below = &sample.text[page_end + 1..];
        let page = Sample::new(below, sample.is_whole, sample.trace, sample.input_index);
        if let Some(fit) = best_fit(&page)
            && fit.start == 0
            && fit.confidence != Confidence::Fallback
        {
            return Some(fit);
        }
    }
    None
}

/// The position in `head` at which a line starts, given the number of lines above it.
fn start_of_line(head: &[u8], lines_above: u64) -> usize {
    if lines_above == 0 {
        let has_mark = head.starts_with(BYTE_ORDER_MARK);
        return if has_mark { BYTE_ORDER_MARK.len() } else { 0 };
    }
    let mut line_breaks = memchr::memchr_iter(b'\n', head);
    match line_breaks.nth(lines_above as usize - 1) {
        Some(line_break) => line_break + 1,
        None => head.len(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::formats::test_log::TestLog;

    #[test]
    fn the_first_line_starts_after_a_byte_order_mark() {
        let head = "\u{feff}a\nb";
        let text_below = |lines_above| &head[start_of_line(head.as_bytes(), lines_above)..];
        assert_eq!(text_below(0), "a\nb");
        assert_eq!(text_below(1), "b");
        assert_eq!(text_below(2), "");
    }

    #[test]
    fn records_are_found_below_a_banner_that_fills_the_sample() {
        let mut lines = vec!["a line of the licence"; Sample::LINES];
        lines.push("2026-03-24 10:15:07 INFO ready");
        let log = TestLog::read(&lines);
        assert_eq!(log.format, "text");
        assert_eq!(log.line_numbers(), [Sample::LINES as u64 + 1]);
    }
}
