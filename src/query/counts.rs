//! Counts of events by the values of some fields. Memory grows with the groups, not the events.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::hash::{BuildHasher, Hasher};

use hashbrown::HashTable;
use smallvec::SmallVec;

use crate::trace::text::same;
use crate::trace::{Event, Field};

/// The events that have one combination of values.
struct Group {
    /// The hash of the values, which the table needs again when it grows.
    hash: u64,
    values: SmallVec<[Box<str>; 2]>,
    count: u64,
}

impl Group {
    #[inline(always)]
    fn has_values<S: AsRef<str>>(&self, values: &[S]) -> bool {
        for (known, value) in self.values.iter().zip(values) {
            if !same(known, value.as_ref()) {
                return false;
            }
        }
        true
    }
}

/// How many events have each combination of values.
#[derive(Default)]
pub struct Counts {
    groups: HashTable<Group>,
}

impl Counts {
    /// Counts one event by its values of these fields.
    #[inline]
    pub fn add_event(&mut self, event: &Event, fields: &[Field]) {
        // The usual one or two fields get an array, for which the loops of `add` are unrolled.
        match fields {
            [one] => self.add(&[one.value(event)], 1),
            [first, second] => self.add(&[first.value(event), second.value(event)], 1),
            _ => {
                let values: SmallVec<[Cow<str>; 8]> =
                    fields.iter().map(|field| field.value(event)).collect();
                self.add(&values, 1);
            }
        }
    }

    /// Adds `count` events to the group that has these values.
    #[inline(always)]
    pub fn add<S: AsRef<str>>(&mut self, values: &[S], count: u64) {
        let mut hasher = foldhash::fast::FixedState::default().build_hasher();
        for value in values {
            hasher.write(value.as_ref().as_bytes());
        }
        let hash = hasher.finish();
        // `find_mut` would call a closure for each event, which is not inlined.
        for group in self.groups.iter_hash_mut(hash) {
            if group.hash == hash && group.has_values(values) {
                group.count += count;
                return;
            }
        }
        self.insert(hash, values, count);
    }

    #[cold]
    fn insert<S: AsRef<str>>(&mut self, hash: u64, values: &[S], count: u64) {
        let group = Group {
            hash,
            values: values.iter().map(|value| value.as_ref().into()).collect(),
            count,
        };
        self.groups.insert_unique(hash, group, |group| group.hash);
    }

    /// Adds up the counts of two parts of a trace.
    pub fn merge(mut self, other: Self) -> Self {
        for group in other.groups {
            self.add(&group.values, group.count);
        }
        self
    }

    /// The values and count of each group, the largest count first. Ties are ordered by their values.
    pub fn sorted(&self) -> Vec<(&[Box<str>], u64)> {
        let mut groups: Vec<_> = self
            .groups
            .iter()
            .map(|group| (group.values.as_slice(), group.count))
            .collect();
        groups.sort_unstable_by_key(|&(values, count)| (Reverse(count), values));
        groups
    }
}

#[cfg(test)]
mod tests {
    use super::Counts;

    #[test]
    fn merged_groups_come_by_count_and_then_by_value() {
        let mut first = Counts::default();
        first.add(&["b", "c"], 2);
        first.add(&["z", "z"], 1);
        let mut second = Counts::default();
        second.add(&["bc", ""], 2);
        second.add(&["z", "z"], 2);

        let merged = first.merge(second);
        let mut groups = Vec::new();
        for (values, count) in merged.sorted() {
            let values: Vec<&str> = values.iter().map(Box::as_ref).collect();
            groups.push((values, count));
        }
        assert_eq!(
            groups,
            [
                (vec!["z", "z"], 3),
                (vec!["b", "c"], 2),
                (vec!["bc", ""], 2)
            ]
        );
    }
}
