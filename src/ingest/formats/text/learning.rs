//! The second step in learning the style of a text log: where its level and its logger stand. The
//! first lines are read in a lenient style, and what most of them agree on becomes the rule.

use super::java_logging;
use super::tally::commonest;
use crate::ingest::formats::Sample;
use crate::ingest::formats::header::{
    Header, LevelPlace, Loggers, MAX_HEADER_FIELDS, Style, TimePlace, tokens,
};

/// A level is deep if more tokens than this stand between the time and it.
const MAX_SHALLOW_LEVEL_INDEX: usize = 1;
/// A deep level may be a word of the message, so this many lines must have it in the same place.
const MIN_LINES_FOR_DEEP_LEVEL: usize = 3;
/// A single word such as `Note` in the level's place could be an accident.
const MIN_LINES_FOR_EVERYDAY_LEVELS: usize = 2;

/// The share of records, in percent, that must have a logger if most loggers are qualified names.
const MIN_PERCENT_WITH_QUALIFIED_LOGGERS: usize = 50;
/// The share that must have a logger if most loggers are simple names. It is higher, because such a
/// name may also be the first word of a message.
const MIN_PERCENT_WITH_SIMPLE_LOGGERS: usize = 80;
/// Much is logged outside any request, so few records need to name one.
const MIN_PERCENT_WITH_REQUESTS: usize = 10;

/// The ways in which a file may write its levels, in the order in which they are tried.
#[derive(Clone, Copy, PartialEq)]
enum LevelNotation {
    Names,
    Letters,
    /// Words such as `Note` and `System`, which some programs use as levels.
    EverydayWords,
}

/// Completes a style of which only the time is known.
pub(super) fn learn(mut style: Style, sample: &Sample) -> Style {
    if matches!(style.time_place, TimePlace::Anywhere) {
        return style;
    }
    let records = Records::of(sample, &style);
    style.has_two_lines = records.have_two_lines(&style);
    if !style.has_two_lines {
        records.learn_level_place(&mut style);
        style.has_everyday_levels = records.have_everyday_levels(&style);
        records.learn_loggers(&mut style);
    }
    style
}

/// The first lines of one record.
struct RecordStart<'a> {
    line: &'a str,
    /// Empty at the end of the sample.
    next_line: &'a str,
}

/// The records of a sample.
struct Records<'a> {
    starts: Vec<RecordStart<'a>>,
}

impl<'a> Records<'a> {
    fn of(sample: &Sample<'a>, style: &Style) -> Self {
        let mut starts = Vec::new();
        for (index, line) in sample.lines.iter().enumerate() {
            if Header::in_style(line, style).is_some() {
                let next_line = sample.lines.get(index + 1).copied().unwrap_or("");
                starts.push(RecordStart { line, next_line });
            }
        }
        Self { starts }
    }

    /// The header of each record, as it is read in a style.
    fn headers(&self, style: &Style) -> Vec<Header<'a>> {
        self.starts
            .iter()
            .filter_map(|start| Header::in_style(start.line, style))
            .collect()
    }

    fn is_at_least_percent(&self, count: usize, percent: usize) -> bool {
        count * 100 >= self.starts.len() * percent
    }

    /// Whether this many records are at least half of all.
    fn is_at_least_half(&self, count: usize) -> bool {
        count > 0 && count * 2 >= self.starts.len()
    }

    fn have_two_lines(&self, style: &Style) -> bool {
        let mut count = 0;
        for (start, header) in self.starts.iter().zip(self.headers(style)) {
            if java_logging::is_record(start.line, &header, start.next_line) {
                count += 1;
            }
        }
        self.is_at_least_half(count)
    }

    fn learn_level_place(&self, style: &mut Style) {
        for notation in [
            LevelNotation::Names,
            LevelNotation::Letters,
            LevelNotation::EverydayWords,
        ] {
            if let Some(found) = self.measure_levels(style, notation) {
                style.level_reach = found.reach;
                style.usual_level = found.usual;
                style.has_letter_levels = notation == LevelNotation::Letters;
                return;
            }
        }
    }

    /// Where the levels stand, if the records have levels in this notation.
    fn measure_levels(&self, style: &Style, notation: LevelNotation) -> Option<LevelPlaces> {
        let lenient = Style {
            level_reach: MAX_HEADER_FIELDS,
            has_letter_levels: notation == LevelNotation::Letters,
            has_everyday_levels: notation == LevelNotation::EverydayWords,
            is_measuring: true,
            ..style.clone()
        };
        let mut places = Vec::new();
        let mut indexes_in_capitals = Vec::new();
        for header in self.headers(&lenient) {
            if let Some(place) = header.level_place {
                places.push(place);
                if tokens::is_in_capitals(header.level) {
                    indexes_in_capitals.push(place.index);
                }
            }
        }

        let usual = commonest(places.iter().map(|place| place.index));
        let most_share_a_place = self.is_at_least_half(usual.count);
        let is_proven =
            usual.index <= MAX_SHALLOW_LEVEL_INDEX || usual.count >= MIN_LINES_FOR_DEEP_LEVEL;
        let most_are_in_capitals = self.is_at_least_half(indexes_in_capitals.len());
        let has_levels = if most_share_a_place {
            is_proven || most_are_in_capitals
        } else {
            // A name in capitals is a level wherever it stands, but a single letter is not.
            most_are_in_capitals && notation != LevelNotation::Letters
        };
        if !has_levels {
            return None;
        }

        let farthest = indexes_in_capitals
            .into_iter()
            .fold(usual.index, usize::max);
        let mut reach = farthest + 1;
        if usual.index > 0 {
            // A field before the level may hold a space.
            reach += 1;
        }
        Some(LevelPlaces {
            usual: places.into_iter().find(|place| place.index == usual.index),
            reach,
        })
    }

    /// Whether words such as `Note` give a level to enough records.
    fn have_everyday_levels(&self, style: &Style) -> bool {
        let with_everyday_words = Style {
            has_everyday_levels: true,
            ..style.clone()
        };
        self.count_levels(&with_everyday_words)
            >= self.count_levels(style) + MIN_LINES_FOR_EVERYDAY_LEVELS
    }

    fn count_levels(&self, style: &Style) -> usize {
        count(&self.headers(style), |header| !header.level.is_empty())
    }

    fn learn_loggers(&self, style: &mut Style) {
        let headers = self.headers(&Style {
            loggers: Loggers::Any,
            ..style.clone()
        });
        let with_logger = count(&headers, |header| !header.logger.is_empty());
        let min_percent = if self.is_at_least_half(count(&headers, has_compound_logger)) {
            MIN_PERCENT_WITH_QUALIFIED_LOGGERS
        } else {
            MIN_PERCENT_WITH_SIMPLE_LOGGERS
        };
        if !self.is_at_least_percent(with_logger, min_percent) {
            return;
        }
        style.loggers = Loggers::Any;
        style.has_label_loggers = !self.have_simple_loggers_without_colon(style);

        let with_request = count(&headers, |header| {
            has_compound_logger(header) && header.has_request
        });
        style.has_requests =
            with_request > 0 && self.is_at_least_percent(with_request, MIN_PERCENT_WITH_REQUESTS);
    }

    /// Whether most records have a logger with no dot in it and no colon after it. If so, a word
    /// with a colon in the logger's place starts a message.
    fn have_simple_loggers_without_colon(&self, style: &Style) -> bool {
        let headers = self.headers(&Style {
            has_label_loggers: false,
            ..style.clone()
        });
        let has_simple_logger =
            |header: &Header| !header.logger.is_empty() && !header.logger.contains('.');
        self.is_at_least_half(count(&headers, has_simple_logger))
    }
}

/// Where the levels of a file stand.
struct LevelPlaces {
    usual: Option<LevelPlace>,
    /// How many tokens after the time must be searched to find all the levels.
    reach: usize,
}

fn count(headers: &[Header], test: impl Fn(&Header) -> bool) -> usize {
    headers.iter().filter(|header| test(header)).count()
}

/// Whether the logger is a name of several parts, which no word of a sentence is.
fn has_compound_logger(header: &Header) -> bool {
    header.logger.contains(['.', '_']) || header.logger.contains("::")
}

#[cfg(test)]
mod tests {
    use crate::ingest::formats::test_log::TestLog;
    use crate::trace::Tag;

    #[test]
    fn a_letter_is_a_level_where_most_lines_have_one() {
        let log = TestLog::read(&[
            "2026-03-24 10:15:07 I ready",
            "2026-03-24 10:15:08 E no disk",
        ]);
        assert_eq!(log.values(Tag::LEVEL), ["INFO", "ERROR"]);

        let log = TestLog::read(&[
            "2026-03-24 10:15:07 I am ready",
            "2026-03-24 10:15:08 port open",
            "2026-03-24 10:15:09 port shut",
        ]);
        assert_eq!(log.values(Tag::LEVEL), ["", "", ""]);
    }

    #[test]
    fn a_simple_name_is_a_logger_where_nearly_all_lines_have_one() {
        let log = TestLog::read(&[
            "2026-03-24 10:15:07 INFO db: ready",
            "2026-03-24 10:15:08 INFO web: open",
        ]);
        assert_eq!(log.values(Tag::CLASS), ["db", "web"]);

        let log = TestLog::read(&[
            "2026-03-24 10:15:07 INFO port: 80",
            "2026-03-24 10:15:08 INFO all is well",
        ]);
        assert_eq!(log.values(Tag::MESSAGE), ["port: 80", "all is well"]);
    }

    #[test]
    fn everyday_words_may_be_levels() {
        let log = TestLog::read(&[
            "2026-03-24 10:15:07 0 [Note] ready",
            "2026-03-24 10:15:08 0 [System] open",
            "2026-03-24 10:15:09 0 [Warning] slow",
        ]);
        assert_eq!(log.values(Tag::LEVEL), ["INFO", "INFO", "WARNING"]);
    }
}
