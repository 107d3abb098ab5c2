//! Levels, in every spelling that loggers use. Numbers are on their producer's scale, which the
//! reader's vocabulary knows.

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

/// The length of the longest spelling, `informational`.
const LONGEST: usize = 13;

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
        if text.len() > LONGEST || !text.starts_with(|c: char| c.is_ascii_alphabetic()) {
            return None;
        }
        let is_spelled = |level: &Level| {
            level
                .spellings()
                .iter()
                .any(|spelling| spelling.eq_ignore_ascii_case(text))
        };
        Self::ALL.into_iter().find(is_spelled)
    }

    /// The one spelling that events carry.
    pub fn name(self) -> &'static str {
        ["TRACE", "DEBUG", "INFO", "WARNING", "ERROR", "FATAL"][self as usize]
    }

    /// The level that an HTTP status amounts to, if the text is one.
    pub fn of_status(status: &str) -> Option<Level> {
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
pub struct LevelSet(u8);

impl LevelSet {
    /// Every level.
    pub const ALL: Self = Self(0x7f);
    /// No level.
    pub const NONE: Self = Self(0);

    /// The levels that pass a test, and "missing or unknown", which no test of the six can rule out.
    pub fn of(test: impl Fn(Level) -> bool) -> Self {
        Self(
            Level::ALL
                .into_iter()
                .filter(|level| test(*level))
                .fold(0x40, |bits, level| bits | 1 << level as u8),
        )
    }

    /// Whether the set holds a level; `None` is "missing or unknown".
    #[inline]
    pub fn contains(self, level: Option<Level>) -> bool {
        self.0 >> level.map_or(6, |level| level as u8) & 1 == 1
    }

    /// The levels in both sets.
    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// The levels in either set.
    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
