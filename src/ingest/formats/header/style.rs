//! What the lines of one text log have in their headers.

use std::ops::RangeInclusive;

use super::tokens::Shape;
use crate::trace::time::TimeFormat;

/// How many tokens may stand before the time, and between the time and the level, as fields of a header.
pub(in crate::ingest) const REACH: usize = 8;

/// How the time that starts a record is spelled.
#[derive(Clone, Debug)]
pub(in crate::ingest) enum Clocking {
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
pub(super) enum TimePlace {
    /// At the start of one of these words.
    Words(RangeInclusive<usize>),
    /// Anywhere, also inside a word. The line then has no header, and all of it is the message.
    Anywhere,
}

/// Where the level stands in most lines.
#[derive(Clone, Copy, Debug)]
pub(super) struct LevelPlace {
    /// How many tokens stand between the time and it.
    pub token: usize,
    pub shape: Shape,
}

/// Which names after the level are loggers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Loggers {
    None,
    /// Only those that can be nothing else, such as `a.b.C`.
    Plain,
    Any,
}

/// What the headers of a file have.
#[derive(Clone, Debug)]
pub(super) struct Style {
    pub clocking: Clocking,
    pub time_place: TimePlace,
    /// How far a record's first line may be indented.
    pub indent: usize,
    /// What stands between the fields, beside white space.
    pub separator: u8,
    /// Among how many tokens after the time the level may be.
    pub level_reach: usize,
    pub usual_level: Option<LevelPlace>,
    /// Whether levels are single letters.
    pub has_letters: bool,
    /// Whether the level's place may hold a bare word that is no level elsewhere.
    pub has_dialect: bool,
    pub loggers: Loggers,
    /// Whether a plain word with a colon after it may be a logger, and is not the start of a message.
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
    pub fn timed(clocking: Clocking, time_place: TimePlace) -> Self {
        Self {
            clocking,
            time_place,
            indent: 0,
            separator: b'|',
            level_reach: 0,
            usual_level: None,
            has_letters: false,
            has_dialect: false,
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

    pub fn is_usual_level_token(&self, token: usize) -> bool {
        self.is_measuring || self.usual_level.is_some_and(|place| place.token == token)
    }
}
