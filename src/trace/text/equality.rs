//! Equality of short texts, for the loops that run for every event. Most tags are so short that a
//! call of `memcmp` costs more than the comparison itself.

/// Whether two texts are equal.
#[inline(always)]
pub fn same(left: &str, right: &str) -> bool {
    if left.len() != right.len() {
        return false;
    }
    let left = left.as_bytes();
    let right = right.as_bytes();
    match left.len() {
        0..4 => left.iter().eq(right),
        4..8 => same_ends::<4>(left, right),
        8..=16 => same_ends::<8>(left, right),
        17..=32 => same_ends::<16>(left, right),
        _ => left == right,
    }
}

/// Compares the first and the last `N` bytes, which together cover a text of `N` to `2 * N` bytes.
#[inline]
fn same_ends<const N: usize>(left: &[u8], right: &[u8]) -> bool {
    let same_start = left.first_chunk::<N>() == right.first_chunk();
    let same_end = left.last_chunk::<N>() == right.last_chunk();
    // Unlike `&&`, this needs no branch.
    same_start & same_end
}

#[cfg(test)]
mod tests {
    use super::same;

    #[test]
    fn a_difference_shows_at_every_place_of_every_length() {
        for length in 0..40 {
            let text = "a".repeat(length);
            assert!(same(&text, &"a".repeat(length)));
            assert!(!same(&text, &"a".repeat(length + 1)));
            for place in 0..length {
                let mut other = text.clone();
                other.replace_range(place..=place, "b");
                assert!(!same(&text, &other), "{other}");
            }
        }
    }
}
