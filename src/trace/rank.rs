//! The order of the timeline: by time, and then by the place in the input. Sorting, merging and
//! everything that asks which event came first agree on it.

/// The time of an event that has none. As the largest, it puts such events last.
pub(super) const NO_TIME: i64 = i64::MAX;

/// Where an event stands in the timeline. The derived order compares the fields from first to last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub(super) time: i64,
    pub(super) order: u64,
}

impl Rank {
    /// No event ranks after this.
    pub const LAST: Self = Self {
        time: NO_TIME,
        order: u64::MAX,
    };

    /// The rank of an event with this time and `order`. An event with no time ranks after all
    /// events that have a time.
    #[inline]
    pub fn new(time: Option<i64>, order: u64) -> Self {
        Self {
            time: time.unwrap_or(NO_TIME),
            order,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Rank;

    #[test]
    fn time_counts_before_the_place_in_the_input() {
        assert!(Rank::new(Some(1), 9) < Rank::new(Some(2), 0));
        assert!(Rank::new(Some(2), 0) < Rank::new(Some(2), 1));
        assert!(Rank::new(Some(2), 1) < Rank::new(None, 0));
        assert!(Rank::new(None, 0) < Rank::LAST);
    }
}
