//! Numbers the ids of a trace by their hashes. A table of them all would take more memory than the
//! frame's columns, so they are sorted instead, a part at a time.

/// The parts are told apart by this many of a hash's first bits.
const BITS_OF_PART: u32 = 4;

const PART_COUNT: u64 = 1 << BITS_OF_PART;

fn part_of(hash: u64) -> u64 {
    hash >> (u64::BITS - BITS_OF_PART)
}

/// A hash, with its index in the list that is being numbered.
struct IndexedHash {
    hash: u64,
    index: usize,
}

/// How many numbers [`number`] gave.
pub(super) struct Numbered {
    /// How many numbers belong to hashes that occur more than once. These are the lowest numbers.
    pub shared: u32,
    pub all: u32,
}

/// Calls `assign` with the index of each hash and a number that only equal hashes have.
pub(super) fn number(hashes: &[u64], mut assign: impl FnMut(usize, u32)) -> Numbered {
    let mut is_shared = vec![false; hashes.len()];
    let mut next = 0;
    let mut of_part: Vec<IndexedHash> = Vec::new();
    for part in 0..PART_COUNT {
        of_part.clear();
        for (index, &hash) in hashes.iter().enumerate() {
            if part_of(hash) == part {
                of_part.push(IndexedHash { hash, index });
            }
        }
        of_part.sort_unstable_by_key(|entry| entry.hash);
        for same in of_part.chunk_by(|a, b| a.hash == b.hash) {
            if same.len() == 1 {
                continue;
            }
            for &IndexedHash { index, .. } in same {
                is_shared[index] = true;
                assign(index, next);
            }
            next += 1;
        }
    }
    let shared = next;
    for (index, is_shared) in is_shared.into_iter().enumerate() {
        if !is_shared {
            assign(index, next);
            next += 1;
        }
    }
    Numbered { shared, all: next }
}

#[cfg(test)]
mod tests {
    #[test]
    fn hashes_that_recur_get_the_lowest_numbers() {
        let [single, high_pair, low_pair] = [5, u64::MAX, 3];
        let hashes = [single, high_pair, low_pair, high_pair, low_pair];
        let mut numbers = [u32::MAX; 5];
        let numbered = super::number(&hashes, |index, number| numbers[index] = number);
        let [of_low_pair, of_high_pair, of_single] = [0, 1, 2];
        assert_eq!(
            numbers,
            [
                of_single,
                of_high_pair,
                of_low_pair,
                of_high_pair,
                of_low_pair
            ]
        );
        assert_eq!(numbered.shared, 2);
        assert_eq!(numbered.all, 3);
    }
}
