//! Levels, in every spelling that loggers use. Numeric levels are not read here: each logger has
//! its own scale for them, which the reader's vocabulary knows.

/// How serious an event is. A level that is none of these is kept as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// The finest detail.
    Trace,
    /// Detail for developers.
    Debug,
    /// Normal work.
    Info,
    /// Something odd that the program survived.
    Warning,
    /// An operation failed.
    Error,
    /// The program cannot go on.
    Fatal,
}

const MAX_SPELLING_LENGTH: usize = "informational".len();

impl Level {
    /// All levels, the least serious first.
    pub const ALL: [Level; 6] = [
        Self::Trace,
        Self::Debug,
        Self::Info,
        Self::Warning,
        Self::Error,
        Self::Fatal,
    ];

    /// The level's spellings, in lower case.
    pub fn spellings(self) -> &'static [&'static str] {
        match self {
            Self::Trace => &[
                "trace", "verbose", "finest", "finer", "silly", "trc", "vrb", "trce", "trac", "v",
                "t",
            ],
            Self::Debug => &[
                "debug", "fine", "dbg", "dbug", "debu", "debug1", "debug2", "debug3", "d",
            ],
            Self::Info => &[
                "info",
                "information",
                "informational",
                "notice",
                "noti",
                "inf",
                "i",
            ],
            Self::Warning => &["warning", "warn", "wrn", "w"],
            Self::Error => &["error", "err", "erro", "eror", "severe", "fail", "e"],
            Self::Fatal => &[
                "fatal",
                "critical",
                "crit",
                "panic",
                "dpanic",
                "emerg",
                "emergency",
                "alert",
                "ftl",
                "fata",
                "crt",
                "pnc",
                "f",
            ],
        }
    }

    /// Reads any spelling, also one that is padded to a column's width.
    #[inline]
    pub fn parse(text: &str) -> Option<Level> {
        // Nearly every event has one of these spellings, so they are tried before the full search.
        match text {
            "INFO" | "info" => Some(Self::Info),
            "DEBUG" | "debug" => Some(Self::Debug),
            "ERROR" | "error" => Some(Self::Error),
            "WARNING" | "WARN" | "warn" => Some(Self::Warning),
            "" => None,
            _ => Self::parse_rare(text.trim_ascii()),
        }
    }

    fn parse_rare(text: &str) -> Option<Level> {
        if text.len() > MAX_SPELLING_LENGTH || !text.starts_with(|c: char| c.is_ascii_alphabetic())
        {
            return None;
        }
        Self::ALL.into_iter().find(|level| level.has_spelling(text))
    }

    fn has_spelling(self, text: &str) -> bool {
        self.spellings()
            .iter()
            .any(|spelling| spelling.eq_ignore_ascii_case(text))
    }

    /// The one spelling that events carry.
    pub fn name(self) -> &'static str {
        match self {
            Self::Trace => "TRACE",
            Self::Debug => "DEBUG",
            Self::Info => "INFO",
            Self::Warning => "WARNING",
            Self::Error => "ERROR",
            Self::Fatal => "FATAL",
        }
    }

    /// The level that an HTTP status amounts to, if the text is one.
    pub fn of_status(status: &str) -> Option<Level> {
        // The patterns are the statuses 5xx, 4xx, and 1xx to 3xx.
        match status.as_bytes() {
            [b'5', b'0'..=b'9', b'0'..=b'9'] => Some(Self::Error),
            [b'4', b'0'..=b'9', b'0'..=b'9'] => Some(Self::Warning),
            [b'1'..=b'3', b'0'..=b'9', b'0'..=b'9'] => Some(Self::Info),
            _ => None,
        }
    }
}

/// A set of levels, with one more member for "missing or unknown".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LevelSet {
    bits: u8,
}

impl LevelSet {
    /// Each level has the bit of its rank, and "missing or unknown" has the one above them.
    const UNKNOWN_BIT: u8 = 1 << Level::ALL.len();
    const LEVEL_BITS: u8 = Self::UNKNOWN_BIT - 1;

    /// Every level.
    pub const ALL: Self = Self {
        bits: Self::LEVEL_BITS | Self::UNKNOWN_BIT,
    };
    /// No level.
    pub const NONE: Self = Self { bits: 0 };

    #[inline]
    fn bit(level: Option<Level>) -> u8 {
        match level {
            Some(level) => 1 << level as u8,
            None => Self::UNKNOWN_BIT,
        }
    }

    /// The levels that pass a test. "Missing or unknown" is always included, since it cannot be tested.
    pub fn of(test: impl Fn(Level) -> bool) -> Self {
        let mut bits = Self::UNKNOWN_BIT;
        for level in Level::ALL {
            if test(level) {
                bits |= Self::bit(Some(level));
            }
        }
        Self { bits }
    }

    /// Whether the set holds a level; `None` is "missing or unknown".
    #[inline]
    pub fn contains(self, level: Option<Level>) -> bool {
        self.bits & Self::bit(level) != 0
    }

    /// The levels in both sets.
    pub fn and(self, other: Self) -> Self {
        let bits = self.bits & other.bits;
        Self { bits }
    }

    /// The levels in either set.
    pub fn or(self, other: Self) -> Self {
        let bits = self.bits | other.bits;
        Self { bits }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_read_in_any_case_and_with_padding() {
        for level in Level::ALL {
            assert_eq!(Level::parse(level.name()), Some(level));
            for spelling in level.spellings() {
                let padded = format!("{} ", spelling.to_uppercase());
                assert_eq!(Level::parse(&padded), Some(level), "{spelling}");
            }
        }
        assert_eq!(Level::parse("30"), None);
    }

    #[test]
    fn no_test_rules_out_an_unknown_level() {
        let serious = LevelSet::of(|level| level >= Level::Error);
        assert!(serious.contains(Some(Level::Fatal)));
        assert!(serious.contains(None));
        assert!(!serious.contains(Some(Level::Warning)));
        let harmless = LevelSet::of(|level| level < Level::Error);
        assert_eq!(serious.or(harmless), LevelSet::ALL);
        assert_eq!(serious.and(harmless), LevelSet::of(|_| false));
    }
}
