//! The style of a text log: which fields the headers of its lines have, and where. It is learned
//! from the first lines of the file, and keeps words of a message from being taken for fields.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::tokens::{DEFAULT_SEPARATOR, Shape};
use crate::trace::time::TimeFormat;

/// How many tokens may stand before the time, and between the time and the level, as fields of a
/// header. Beyond that, a time or a level is more likely a word of the message.
pub(in crate::ingest) const MAX_HEADER_FIELDS: usize = 8;

/// With no other lines to confirm where the level stands, it is looked for in fewer tokens.
const STANDALONE_LEVEL_REACH: usize = 5;

/// The style for a line that is read by itself, with no file around it to learn from.
pub(super) static STANDALONE: LazyLock<Style> = LazyLock::new(|| Style {
    level_reach: STANDALONE_LEVEL_REACH,
    loggers: Loggers::Unmistakable,
    ..Style::timed(TimeSyntax::Dated, TimePlace::Anywhere)
});

/// How the time that starts a record is written.
#[derive(Clone, Debug)]
pub(in crate::ingest) enum TimeSyntax {
    /// In the user's `--time-format`.
    Stated(TimeFormat),
    /// As a date and a time.
    Dated,
    /// As a time of day alone.
    TimeOfDay,
    /// As a count since 1970.
    Epoch,
}

/// Where in its line the time is.
#[derive(Clone, Debug)]
pub(in crate::ingest) enum TimePlace {
    /// At the start of one of these words, which are counted from 0.
    Words(RangeInclusive<usize>),
    /// Anywhere, also inside a word. All of the line is then the message.
    Anywhere,
}

/// Where a level stands in its line.
#[derive(Clone, Copy, Debug)]
pub(in crate::ingest) struct LevelPlace {
    /// How many tokens stand between the time and the level.
    pub index: usize,
    pub shape: Shape,
}

/// Which names after the level are loggers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::ingest) enum Loggers {
    None,
    /// Only names that can be nothing else, such as `a.b.C`.
    Unmistakable,
    Any,
}

/// What the headers of a file have.
#[derive(Clone, Debug)]
pub(in crate::ingest) struct Style {
    pub time_syntax: TimeSyntax,
    pub time_place: TimePlace,
    /// How far a record's first line may be indented.
    pub max_indent: usize,
    /// What stands between the fields, beside white space.
    pub separator: u8,
    /// How many tokens after the time are searched for the level.
    pub level_reach: usize,
    /// Where the level stands in most lines.
    pub usual_level: Option<LevelPlace>,
    /// Whether levels are single letters.
    pub has_letter_levels: bool,
    /// Whether the level's place may hold an everyday word that is no level elsewhere, like `Note`.
    pub has_everyday_levels: bool,
    pub loggers: Loggers,
    /// Whether a plain word with a colon after it may be a logger, and not the start of a message.
    pub has_label_loggers: bool,
    /// Whether brackets with a request's ids follow the logger.
    pub has_requests: bool,
    /// Whether the level and the message are on a second line, as `java.util.logging` has them.
    pub has_two_lines: bool,
    /// Whether any word that names a level counts as one, to measure where levels stand.
    pub is_measuring: bool,
}

impl Style {
    /// A style of which only the time is known.
    pub fn timed(time_syntax: TimeSyntax, time_place: TimePlace) -> Self {
        Self {
            time_syntax,
            time_place,
            max_indent: 0,
            separator: DEFAULT_SEPARATOR,
            level_reach: 0,
            usual_level: None,
            has_letter_levels: false,
            has_everyday_levels: false,
            loggers: Loggers::None,
            has_label_loggers: true,
            has_requests: false,
            has_two_lines: false,
            is_measuring: false,
        }
    }

    pub fn starts_with_time(&self) -> bool {
        matches!(&self.time_place, TimePlace::Words(words) if *words.end() == 0)
    }

    /// Whether a level is expected in the token that has `index` others between the time and it.
    pub fn expects_level_at(&self, index: usize) -> bool {
        self.is_measuring || self.usual_level.is_some_and(|place| place.index == index)
    }
}
