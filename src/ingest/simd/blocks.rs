//! Walks over a text in blocks of one vector each. Comparing a block gives a `u64` with a bit for
//! each of its bytes, the lowest for the first.

/// The bytes of one vector.
pub(super) const BLOCK: usize = 64;
/// A block comes with the two bytes after it, since a trigram may start at its last byte.
pub(super) const OVERLAP: usize = 2;

/// Calls `visit` with the position and the bytes of each window: one or more blocks, and then the
/// [`OVERLAP`]. The last window is padded with spaces.
#[inline(always)]
pub(super) fn each_window<const SIZE: usize>(
    text: &[u8],
    mut visit: impl FnMut(usize, &[u8; SIZE]),
) {
    let step = SIZE - OVERLAP;
    let mut at = 0;
    while let Some(window) = text[at..].first_chunk() {
        visit(at, window);
        at += step;
    }
    while at < text.len() {
        let rest = &text[at..];
        let mut padded = [b' '; SIZE];
        padded[..rest.len()].copy_from_slice(rest);
        visit(at, &padded);
        at += step;
    }
}

/// Clears the lowest set bit. Subtracting 1 flips that bit and the zeros below it, and no others.
#[inline(always)]
pub(super) fn without_lowest_bit(bits: u64) -> u64 {
    bits & bits.wrapping_sub(1)
}

/// A text for testing searches. It is long enough for the trigram search to take it in several
/// pieces, and has few different letters, so that there are hits near every border between blocks.
#[cfg(test)]
pub(super) fn random_text() -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..40_001)
        .map(|_| *random.choice(b"aAb1.\n").unwrap())
        .collect()
}
