//! The choices that every way of checking a trace shares.

/// How a trace is checked.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Whether the trace may stop before the runs did, so that an unfinished instance is open.
    pub partial: bool,
    /// The most violations that are kept for each check. All are counted.
    pub max_violations: usize,
}

impl Default for Settings {
    /// The trace is complete, and every violation is kept.
    fn default() -> Self {
        Self {
            partial: false,
            max_violations: usize::MAX,
        }
    }
}
