//! The hash table in which an exploration finds the markings that it has seen. It holds only
//! their numbers, one word each, and probes linearly, so most look-ups touch one cache line.

/// The table's first size. It is a power of two, and stays one because the table grows by doubling.
const INITIAL_SLOTS: usize = 1024;

/// How many eighths of the slots may be taken. Linear probing slows sharply in a fuller table.
const MAX_LOAD_EIGHTHS: usize = 5;

// A slot that is taken has the upper half of a hash, and below it the marking's number plus one.
const FREE_SLOT: u64 = 0;
const HASH_MASK: u64 = 0xffff_ffff_0000_0000;

// Odd numbers with well-mixed bits.
const HASH_SEED: u64 = 0x9e37_79b9_7f4a_7c15;
const HASH_MULTIPLIER: u128 = 0xd6e8_feb8_6659_fd93;

/// Hashes a packed marking, with one wide multiplication for each word.
#[inline(always)]
pub(super) fn hash(marking: &[u64]) -> u64 {
    let mut hash = HASH_SEED;
    for word in marking {
        let product = u128::from(hash ^ word) * HASH_MULTIPLIER;
        let upper_half = (product >> u64::BITS) as u64;
        let lower_half = product as u64;
        hash = upper_half ^ lower_half;
    }
    hash
}

#[inline(always)]
fn make_entry(hash: u64, state: usize) -> u64 {
    (hash & HASH_MASK) | (state as u64 + 1)
}

#[inline(always)]
fn state_of(entry: u64) -> usize {
    (entry & !HASH_MASK) as usize - 1
}

pub(super) struct MarkingTable {
    slots: Vec<u64>,
}

impl MarkingTable {
    pub fn new() -> Self {
        let slots = vec![FREE_SLOT; INITIAL_SLOTS];
        Self { slots }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.slots.as_slice())
    }

    /// The slot where the search for a hash starts. Only the top bits decide, so an entry has
    /// enough of its hash to be moved to a larger table.
    #[inline(always)]
    fn first_slot(&self, hash: u64) -> usize {
        // The length is a power of two, so its trailing zeros count the bits of an index.
        let index_bits = self.slots.len().trailing_zeros();
        (hash >> (u64::BITS - index_bits)) as usize
    }

    #[inline(always)]
    fn next_slot(&self, slot: usize) -> usize {
        // The length is a power of two, so the mask wraps around as `%` would, without a division.
        (slot + 1) & (self.slots.len() - 1)
    }

    /// The number of the marking with this hash for which `is_same` holds. If there is none,
    /// enters the hash with the number `new_state`, and returns that.
    #[inline(always)]
    pub fn find_or_insert(
        &mut self,
        hash: u64,
        new_state: usize,
        is_same: impl Fn(usize) -> bool,
    ) -> usize {
        let mut slot = self.first_slot(hash);
        loop {
            let entry = self.slots[slot];
            if entry == FREE_SLOT {
                self.slots[slot] = make_entry(hash, new_state);
                return new_state;
            }
            let has_same_hash = (entry & HASH_MASK) == (hash & HASH_MASK);
            if has_same_hash && is_same(state_of(entry)) {
                return state_of(entry);
            }
            slot = self.next_slot(slot);
        }
    }

    /// Brings the first slots of some hashes into the cache. The reads do not depend on each
    /// other, so they wait for memory together.
    #[inline(always)]
    pub fn prefetch(&self, hashes: impl Iterator<Item = u64>) {
        let mut combined = 0;
        for hash in hashes {
            combined |= self.slots[self.first_slot(hash)];
        }
        // This keeps the compiler from removing the reads, whose values are not needed.
        std::hint::black_box(combined);
    }

    /// Makes room for this many entries in all.
    pub fn grow_to_hold(&mut self, entries: usize) {
        while entries * 8 > self.slots.len() * MAX_LOAD_EIGHTHS {
            self.double();
        }
    }

    fn double(&mut self) {
        let larger = vec![FREE_SLOT; self.slots.len() * 2];
        for entry in std::mem::replace(&mut self.slots, larger) {
            if entry == FREE_SLOT {
                continue;
            }
            let mut slot = self.first_slot(entry);
            while self.slots[slot] != FREE_SLOT {
                slot = self.next_slot(slot);
            }
            self.slots[slot] = entry;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_are_found_after_the_table_has_grown() {
        let mut table = MarkingTable::new();
        // Two markings share each hash.
        let hash_of = |state: usize| hash(&[state as u64 / 2]);
        for state in 0..5000 {
            table.grow_to_hold(state + 1);
            let found = table.find_or_insert(hash_of(state), state, |known| known == state);
            assert_eq!(found, state);
        }
        for state in 0..5000 {
            let found = table.find_or_insert(hash_of(state), 5000, |known| known == state);
            assert_eq!(found, state);
        }
    }
}
