//! The hash by which an event finds the instances that wait for it. An event and an instance get
//! the same hash if they have the same values for a chosen set of the machine's variables.

use std::hash::{BuildHasher, Hasher};

use crate::model::variables::{Variables, contains};

/// The bits that are left to a pattern's index when it is hashed together with a set of variables.
const PATTERN_BITS: u32 = 20;

/// The variables by whose values events of one pattern are looked up.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Lookup {
    pattern: usize,
    variables: Variables,
}

impl Lookup {
    pub fn for_pattern(pattern: usize, variables: Variables) -> Self {
        Self { pattern, variables }
    }

    /// A lookup that all of a machine's patterns share.
    #[inline]
    pub fn for_any_pattern(variables: Variables) -> Self {
        Self {
            pattern: 0,
            variables,
        }
    }

    /// The hash of a run and the values of this lookup's variables. Other variables are left out.
    /// The values' hashes are added up, so their order does not count.
    #[inline]
    pub fn hash<'v>(self, run: u32, values: impl Iterator<Item = (usize, &'v str)>) -> u64 {
        let state = foldhash::fast::FixedState::default();
        // The pattern and the bit set of variables are packed into one word, to be hashed in one step.
        let lookup = (self.pattern as u64) ^ (self.variables << PATTERN_BITS);
        let mut sum = state.hash_one((lookup, run));
        for (variable, value) in values {
            if contains(self.variables, variable) {
                let mut hasher = state.build_hasher();
                hasher.write_usize(variable);
                hasher.write(value.as_bytes());
                sum = sum.wrapping_add(hasher.finish());
            }
        }
        sum
    }
}

#[cfg(test)]
mod tests {
    use super::Lookup;
    use crate::model::variables::only;

    #[test]
    fn a_hash_depends_on_the_run_and_the_chosen_values_alone() {
        let pattern = 1;
        let first = 0;
        let ignored = 1;
        let third = 2;
        let lookup = Lookup::for_pattern(pattern, only(first) | only(third));
        let hash = |run, values: &[(usize, &str)]| lookup.hash(run, values.iter().copied());
        let run = 0;
        let other_run = 1;
        let plain = hash(run, &[(first, "a"), (third, "b")]);
        assert_eq!(
            plain,
            hash(run, &[(third, "b"), (ignored, "other"), (first, "a")])
        );
        assert_ne!(plain, hash(run, &[(first, "b"), (third, "a")]));
        assert_ne!(plain, hash(other_run, &[(first, "a"), (third, "b")]));
    }
}
