//! Finds the place, such as the third word, in which most lines of a sample have some field.

use crate::ingest::formats::header::MAX_HEADER_FIELDS;

/// A place in a line, and how many lines have the field there.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Commonest {
    pub index: usize,
    pub count: usize,
}

/// The most frequent of some places. In a tie, the place that comes first in the line wins.
pub(super) fn commonest(indexes: impl Iterator<Item = usize>) -> Commonest {
    let mut counts = [0; MAX_HEADER_FIELDS + 1];
    for index in indexes {
        counts[index.min(MAX_HEADER_FIELDS)] += 1;
    }
    let mut best = Commonest::default();
    for (index, count) in counts.into_iter().enumerate() {
        if count > best.count {
            best = Commonest { index, count };
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_equally_common_places_the_first_wins() {
        let best = commonest([3, 1, 3, 1, 0].into_iter());
        assert_eq!(best, Commonest { index: 1, count: 2 });
    }
}
