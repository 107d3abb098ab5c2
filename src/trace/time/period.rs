//! A stretch of time, such as the one that the events of a file or of a run cover.

/// The time from one instant to another, both included. Periods are ordered by their start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Period {
    /// Its first instant.
    pub first: i64,
    /// Its last instant.
    pub last: i64,
}

impl Period {
    /// The period of a single instant.
    #[inline]
    pub fn at(time: i64) -> Self {
        Self {
            first: time,
            last: time,
        }
    }

    /// The shortest period that covers both.
    #[inline]
    pub fn covering(self, other: Self) -> Self {
        Self {
            first: self.first.min(other.first),
            last: self.last.max(other.last),
        }
    }

    /// Whether an instant lies in it.
    #[inline]
    pub fn contains(self, time: i64) -> bool {
        self.first <= time && time <= self.last
    }

    /// How long it is, in nanoseconds.
    pub fn length(self) -> i64 {
        self.last.saturating_sub(self.first)
    }
}

#[cfg(test)]
mod tests {
    use super::Period;

    #[test]
    fn a_period_covers_the_gap_between_two_others() {
        let both = Period::at(7).covering(Period { first: 2, last: 3 });
        assert_eq!(both, Period { first: 2, last: 7 });
        assert_eq!(both.length(), 5);
    }
}
