//! The first step in learning the style of a text log: how its times are written, and where in the
//! line they stand. That decides which lines start a record.

use std::ops::RangeInclusive;

use super::tally::commonest;
use crate::ingest::formats::header::{
    Header, MAX_HEADER_FIELDS, Style, TimePlace, TimeSyntax, times,
};
use crate::ingest::formats::{Sample, lines};

/// A time at the start of a line is no accident, so it is enough that one line in this many has
/// such a time. That allows for long records.
const LINES_PER_CLEAR_TIME: usize = 20;
/// A count since 1970, or a time further into the line, may be there by chance, so one line in this
/// many must have such a time.
const LINES_PER_DOUBTFUL_TIME: usize = 3;

/// A style of which only the time is known, and how many of a sample's lines fit it.
struct Candidate {
    style: Style,
    record_count: usize,
}

/// Where one line has its time.
struct TimePosition {
    words_before: usize,
    indent: usize,
    byte_after: Option<u8>,
}

/// How the records of a sample start, if enough of its lines have a time.
pub(super) fn find(sample: &Sample) -> Option<Style> {
    let time_syntaxes = time_syntaxes_by_preference(sample);
    let Some(style) = best_style_with_time_at_word_start(sample, &time_syntaxes) else {
        return first_style_with_time_anywhere(sample, &time_syntaxes);
    };
    // A time of day inside a line may be a value, or the end of a date that starts inside a word.
    let is_doubtful =
        matches!(style.time_syntax, TimeSyntax::TimeOfDay) && !style.starts_with_time();
    if is_doubtful && let Some(dated) = first_style_with_time_anywhere(sample, &time_syntaxes) {
        return Some(dated);
    }
    Some(style)
}

fn time_syntaxes_by_preference(sample: &Sample) -> Vec<TimeSyntax> {
    let mut time_syntaxes = Vec::new();
    if let Some(format) = &sample.options().time_format {
        time_syntaxes.push(TimeSyntax::Stated(format.clone()));
    }
    time_syntaxes.extend([TimeSyntax::Dated, TimeSyntax::TimeOfDay, TimeSyntax::Epoch]);
    time_syntaxes
}

/// The best style in which the time starts a word. A preferred way of writing times wins if it
/// finds at least half as many records as any other.
fn best_style_with_time_at_word_start(
    sample: &Sample,
    time_syntaxes: &[TimeSyntax],
) -> Option<Style> {
    let mut candidates = Vec::new();
    for time_syntax in time_syntaxes {
        if let Some(candidate) = candidate_with_time_at_word_start(sample, time_syntax)
            && has_enough_records(&candidate, sample)
        {
            candidates.push(candidate);
        }
    }
    let most_records = candidates
        .iter()
        .map(|candidate| candidate.record_count)
        .max()?;
    let best = candidates
        .into_iter()
        .find(|candidate| candidate.record_count * 2 >= most_records)?;
    Some(best.style)
}

fn has_enough_records(candidate: &Candidate, sample: &Sample) -> bool {
    let style = &candidate.style;
    let is_clear = style.starts_with_time() && !matches!(style.time_syntax, TimeSyntax::Epoch);
    let lines_per_record = if is_clear {
        LINES_PER_CLEAR_TIME
    } else {
        LINES_PER_DOUBTFUL_TIME
    };
    if candidate.record_count * lines_per_record >= sample.unindented().count() {
        return true;
    }
    // Few records are enough if the file starts with one, since its records may be very long.
    let first_line = sample.non_blank_lines().next();
    first_line.is_some_and(|line| Header::in_style(line, style).is_some())
}

/// The style that expects the time in the word where most lines have it.
fn candidate_with_time_at_word_start(
    sample: &Sample,
    time_syntax: &TimeSyntax,
) -> Option<Candidate> {
    let mut positions: Vec<TimePosition> = sample
        .non_blank_lines()
        .filter_map(|line| time_position(line, time_syntax))
        .collect();
    let usual_word = commonest(positions.iter().map(|position| position.words_before));
    positions.retain(|position| position.words_before == usual_word.index);
    let least_indent = positions.iter().map(|position| position.indent).min()?;

    // A time after the second word, in only one of several lines, is there by chance.
    if usual_word.index > 1 && usual_word.count == 1 && sample.non_blank_lines().count() > 1 {
        return None;
    }

    let mut style = Style::timed(
        time_syntax.clone(),
        TimePlace::Words(words_around(usual_word.index)),
    );
    style.max_indent = least_indent;
    if usual_word.index > 0 {
        // A level before the time may be aligned to the right.
        style.max_indent += 1;
    }
    for separator in [b',', b';'] {
        if positions
            .iter()
            .all(|position| position.byte_after == Some(separator))
        {
            style.separator = separator;
        }
    }
    Some(Candidate {
        style,
        record_count: usual_word.count,
    })
}

fn time_position(line: &str, time_syntax: &TimeSyntax) -> Option<TimePosition> {
    let indent = lines::indent_length(line);
    let time = times::in_words(line, indent, time_syntax, 0..=MAX_HEADER_FIELDS)?;
    Some(TimePosition {
        words_before: time.words_before,
        indent,
        byte_after: line.as_bytes().get(time.place.end).copied(),
    })
}

/// The indices of the words in which a time is accepted. The time may come one word earlier than
/// usual, if a field before it is missing, or two words later, if such fields hold spaces. A time
/// that usually starts the line must always start it.
fn words_around(usual_word: usize) -> RangeInclusive<usize> {
    if usual_word == 0 {
        return 0..=0;
    }
    let first = (usual_word - 1).max(1);
    let last = (usual_word + 2).min(MAX_HEADER_FIELDS);
    first..=last
}

/// The first style in which two thirds of the lines have a time somewhere. A time of day without a
/// date does not count, since other values often look like one.
fn first_style_with_time_anywhere(sample: &Sample, time_syntaxes: &[TimeSyntax]) -> Option<Style> {
    let line_count = sample.unindented().count();
    for time_syntax in time_syntaxes {
        if matches!(time_syntax, TimeSyntax::TimeOfDay) {
            continue;
        }
        let style = Style::timed(time_syntax.clone(), TimePlace::Anywhere);
        let headers = sample
            .non_blank_lines()
            .filter_map(|line| Header::in_style(line, &style));
        let record_count = headers.count();
        let is_in_two_thirds = record_count * 3 >= line_count * 2;
        if record_count > 0 && is_in_two_thirds {
            return Some(style);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use crate::ingest::formats::test_log::TestLog;
    use crate::trace::Tag;

    #[test]
    fn a_field_before_the_time_may_hold_a_space() {
        let log = TestLog::read(&[
            "[main] 2026-03-24 10:15:07 INFO ready",
            "[main] 2026-03-24 10:15:08 INFO open",
            "[pool 1] 2026-03-24 10:15:09 INFO busy",
        ]);
        assert_eq!(log.values(Tag::CONTEXT), ["main", "main", "pool 1"]);
        assert_eq!(log.values(Tag::MESSAGE), ["ready", "open", "busy"]);
    }

    #[test]
    fn a_time_may_be_inside_a_word() {
        let log = TestLog::read(&[
            "job done at=2026-03-24T10:15:07Z",
            "job lost at=2026-03-24T10:15:08Z",
        ]);
        assert_eq!(
            log.times(),
            ["2026-03-24T10:15:07.000Z", "2026-03-24T10:15:08.000Z"]
        );
    }

    #[test]
    fn a_count_since_1970_may_start_the_records() {
        let log = TestLog::read(&["1774347307.25 INFO ready", "1774347308 INFO open"]);
        assert_eq!(
            log.times(),
            ["2026-03-24T10:15:07.250Z", "2026-03-24T10:15:08.000Z"]
        );
    }
}
