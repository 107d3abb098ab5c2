//! Levels, in every spelling that loggers use.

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

impl Level {
    /// All levels, the least serious first.
    pub const ALL: [Level; 6] = [Self::Trace, Self::Debug, Self::Info, Self::Warning, Self::Error, Self::Fatal];

    /// Reads any spelling. The numbers are those of pino and bunyan.
    #[inline]
    pub fn parse(text: &str) -> Option<Level> {
        match text {
            "INFO" | "info" => Some(Self::Info),
            "" => None,
            _ => Self::parse_rare(text),
        }
    }

    fn parse_rare(text: &str) -> Option<Level> {
        let mut buffer = [0; 13];
        let lower = buffer.get_mut(..text.len())?;
        lower.copy_from_slice(text.as_bytes());
        lower.make_ascii_lowercase();
        Some(match &*lower {
            b"trace" | b"verbose" | b"finest" | b"finer" | b"trc" | b"vrb" | b"trce" | b"v" | b"t" | b"10" => {
                Self::Trace
            }
            b"debug" | b"fine" | b"dbg" | b"dbug" | b"debu" | b"d" | b"20" => Self::Debug,
            b"info" | b"information" | b"informational" | b"notice" | b"inf" | b"i" | b"30" => Self::Info,
            b"warning" | b"warn" | b"wrn" | b"w" | b"40" => Self::Warning,
            b"error" | b"err" | b"erro" | b"eror" | b"severe" | b"e" | b"50" => Self::Error,
            b"fatal" | b"critical" | b"crit" | b"panic" | b"emerg" | b"emergency" | b"alert" | b"ftl" | b"fata"
            | b"f" | b"60" => Self::Fatal,
            _ => return None,
        })
    }

    /// The one spelling that events carry.
    pub fn name(self) -> &'static str {
        ["TRACE", "DEBUG", "INFO", "WARNING", "ERROR", "FATAL"][self as usize]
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
        Self(Level::ALL.into_iter().filter(|level| test(*level)).fold(0x40, |bits, level| bits | 1 << level as u8))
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
