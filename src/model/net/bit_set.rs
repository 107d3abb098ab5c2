//! Sets of small numbers as slices of words, with a bit for each. They are this compact because
//! the analyses keep a bit, or a whole set, for each of millions of states.

const WORD_BITS: usize = u64::BITS as usize;

/// An empty set with room for the numbers below `size`.
pub(super) fn empty(size: usize) -> Vec<u64> {
    vec![0; size.div_ceil(WORD_BITS)]
}

/// The set of all numbers below `size`.
pub(super) fn full(size: usize) -> Vec<u64> {
    let mut set = empty(size);
    for number in 0..size {
        insert(&mut set, number);
    }
    set
}

#[inline(always)]
pub(super) fn insert(set: &mut [u64], number: usize) {
    set[number / WORD_BITS] |= 1 << (number % WORD_BITS);
}

#[inline(always)]
pub(super) fn contains(set: &[u64], number: usize) -> bool {
    set[number / WORD_BITS] & (1 << (number % WORD_BITS)) != 0
}

/// Adds the members of another set of the same size.
#[inline(always)]
pub(super) fn insert_all(set: &mut [u64], other: &[u64]) {
    for (word, more) in set.iter_mut().zip(other) {
        *word |= more;
    }
}

/// The lowest member of `all` that a set of the same size lacks.
#[inline]
pub(super) fn first_missing(set: &[u64], all: &[u64]) -> Option<usize> {
    for (index, (word, wanted)) in set.iter().zip(all).enumerate() {
        let missing = wanted & !word;
        if missing != 0 {
            return Some(index * WORD_BITS + missing.trailing_zeros() as usize);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_member_is_found_past_the_first_word() {
        let mut set = empty(70);
        insert_all(&mut set, &full(69));
        assert!(contains(&set, 68));
        assert_eq!(first_missing(&set, &full(70)), Some(69));
        insert(&mut set, 69);
        assert_eq!(first_missing(&set, &full(70)), None);
    }
}
