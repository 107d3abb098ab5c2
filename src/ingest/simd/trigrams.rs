//! Searches a chunk for several trigrams at once, whatever their case. This is the prefilter's inner
//! loop, and sees every byte of a trace.
//!
//! Four blocks make a stripe, which is compared with each trigram in turn. Many stripes make a piece,
//! whose hits are noted first and visited afterwards.

use std::ops::RangeInclusive;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::blocks::{BLOCK, OVERLAP, each_window, without_lowest_bit};

/// Several blocks share the cost of the loop over the trigrams.
const BLOCKS_IN_STRIPE: usize = 4;
const STRIPE: usize = BLOCKS_IN_STRIPE * BLOCK;
/// The hits of this many stripes are small enough to be noted on the stack.
const STRIPES_IN_PIECE: usize = 64;
const PIECE: usize = STRIPES_IN_PIECE * STRIPE;
/// The bit that makes a capital letter small. Digits have it already.
const LOWERCASE_BIT: u8 = 0x20;
const LETTER_COUNT: u8 = 26;
const DIGIT_COUNT: u8 = 10;

/// Three [`folded`] bytes.
pub(in crate::ingest) type Trigram = [u8; 3];

/// What a byte is to the search: a small letter, a digit, or else a space.
pub(in crate::ingest) fn folded(byte: u8) -> u8 {
    if byte.is_ascii_alphanumeric() {
        byte | LOWERCASE_BIT
    } else {
        b' '
    }
}

/// How much of the work of [`folded`] a search has to do.
#[derive(Clone, Copy, PartialEq)]
enum Folding {
    /// Letters become small. Where no trigram has a space, it does not matter what other bytes become.
    Case,
    Full,
}

/// A search for the places at which three [`folded`] bytes are one of some trigrams.
pub(in crate::ingest) struct TrigramSearch {
    wanted: Vec<TrigramVectors>,
    folding: Folding,
    /// If this is set, the search also finds each line break whose next byte is outside this range.
    pub usual_line_start: Option<RangeInclusive<u8>>,
}

/// A trigram with each byte repeated to fill a vector, so that the search only has to load it.
#[repr(align(64))]
struct TrigramVectors([[u8; BLOCK]; 3]);

impl TrigramSearch {
    pub fn new(trigrams: &[Trigram]) -> Self {
        let mut wanted = Vec::new();
        let mut folding = Folding::Case;
        for trigram in trigrams {
            wanted.push(TrigramVectors(trigram.map(|byte| [byte; BLOCK])));
            if trigram.contains(&b' ') {
                folding = Folding::Full;
            }
        }
        Self {
            wanted,
            folding,
            usual_line_start: None,
        }
    }

    /// Calls `visit` with each place, in order.
    pub fn find(&self, text: &[u8], mut visit: impl FnMut(usize)) {
        // A piece's places are noted first, since a call inside the search would spill its registers.
        // The overlap at the end of a piece makes one more stripe.
        let mut hits = [StripeHits::default(); STRIPES_IN_PIECE + 1];
        for start in (0..text.len()).step_by(PIECE) {
            let end = text.len().min(start + PIECE);
            let end_of_overlap = text.len().min(end + OVERLAP);
            let count = self.search_piece(&text[start..end_of_overlap], &mut hits);
            for stripe in &hits[..count] {
                stripe.each_place(|place| {
                    if start + place < end {
                        visit(start + place);
                    }
                });
            }
        }
    }

    /// Notes the stripes of one piece that have hits, and returns how many they are. Each arm
    /// passes constants to `search`, so that it is compiled to a loop that does not test those
    /// arguments.
    #[inline(never)]
    fn search_piece(&self, text: &[u8], hits: &mut [StripeHits]) -> usize {
        let level = Level::new();
        let wanted = &self.wanted[..];
        match (self.folding, &self.usual_line_start) {
            (Folding::Case, None) => {
                dispatch!(level, simd => search(simd, text, wanted, Folding::Case, None, hits))
            }
            (Folding::Full, None) => {
                dispatch!(level, simd => search(simd, text, wanted, Folding::Full, None, hits))
            }
            (_, Some(usual)) => {
                dispatch!(level, simd => search(simd, text, wanted, Folding::Full, Some(usual), hits))
            }
        }
    }
}

/// A stripe in which something was found.
#[derive(Clone, Copy, Default)]
struct StripeHits {
    start: usize,
    /// For each block, a bit for each place.
    blocks: [u64; BLOCKS_IN_STRIPE],
}

impl StripeHits {
    fn each_place(&self, mut visit: impl FnMut(usize)) {
        for (block, mut bits) in self.blocks.into_iter().enumerate() {
            while bits != 0 {
                visit(self.start + block * BLOCK + bits.trailing_zeros() as usize);
                bits = without_lowest_bit(bits);
            }
        }
    }
}

/// Notes the stripes in which something is found, and returns how many they are.
#[inline(always)]
fn search<S: Simd>(
    simd: S,
    text: &[u8],
    wanted: &[TrigramVectors],
    folding: Folding,
    usual_line_start: Option<&RangeInclusive<u8>>,
    hits: &mut [StripeHits],
) -> usize {
    let mut count = 0;
    each_window(
        text,
        #[inline(always)]
        |start, stripe: &[u8; STRIPE + OVERLAP]| {
            let mut blocks = trigram_bits(simd, stripe, wanted, folding);
            let mut any_bits = 0;
            for (block, bits) in blocks.iter_mut().enumerate() {
                if let Some(usual) = usual_line_start {
                    *bits |= unusual_line_bits(simd, &stripe[block * BLOCK..], usual);
                }
                any_bits |= *bits;
            }
            if any_bits != 0 {
                hits[count] = StripeHits { start, blocks };
                count += 1;
            }
        },
    );
    count
}

/// For each block of a stripe, a bit for each place at which one of the trigrams stands.
#[inline(always)]
fn trigram_bits<S: Simd>(
    simd: S,
    stripe: &[u8; STRIPE + OVERLAP],
    wanted: &[TrigramVectors],
    folding: Folding,
) -> [u64; BLOCKS_IN_STRIPE] {
    // Each block is loaded three times, one byte further on each time. A lane of the three vectors
    // then holds the trigram that starts there.
    let mut blocks = [[u8x64::splat(simd, 0); 3]; BLOCKS_IN_STRIPE];
    for (block, vectors) in blocks.iter_mut().enumerate() {
        for (shift, vector) in vectors.iter_mut().enumerate() {
            let start = block * BLOCK + shift;
            *vector = fold_block(simd, &stripe[start..start + BLOCK], folding);
        }
    }
    // A lane's difference from a trigram is zero only if all three bytes are equal.
    let mut least_differences = [u8x64::splat(simd, u8::MAX); BLOCKS_IN_STRIPE];
    for TrigramVectors([wanted_first, wanted_second, wanted_third]) in wanted {
        for (least, [first, second, third]) in least_differences.iter_mut().zip(&blocks) {
            let difference = (*first ^ u8x64::from_slice(simd, wanted_first))
                | (*second ^ u8x64::from_slice(simd, wanted_second))
                | (*third ^ u8x64::from_slice(simd, wanted_third));
            *least = least.min(difference);
        }
    }
    let mut bits = [0; BLOCKS_IN_STRIPE];
    for (block_bits, least) in bits.iter_mut().zip(least_differences) {
        *block_bits = least.simd_eq(0).to_bitmask();
    }
    bits
}

/// A bit for each line break in a text's first block whose next byte is outside `usual_start`.
#[inline(always)]
fn unusual_line_bits<S: Simd>(simd: S, text: &[u8], usual_start: &RangeInclusive<u8>) -> u64 {
    let is_break = u8x64::from_slice(simd, &text[..BLOCK]).simd_eq(b'\n');
    let next_bytes = u8x64::from_slice(simd, &text[1..BLOCK + 1]);
    // A byte below the range wraps round to a large number, so one comparison tests both ends.
    let above_start = next_bytes - *usual_start.start();
    let is_unusual = above_start.simd_gt(usual_start.end() - usual_start.start());
    (is_break & is_unusual).to_bitmask()
}

/// [`folded`] for a block.
#[inline(always)]
fn fold_block<S: Simd>(simd: S, block: &[u8], folding: Folding) -> u8x64<S> {
    let bytes = u8x64::from_slice(simd, block);
    let lowercase = bytes | LOWERCASE_BIT;
    if folding == Folding::Case {
        return lowercase;
    }
    // A byte below `a` or `0` wraps round to a large number, so one comparison tests both ends.
    let is_letter = (lowercase - b'a').simd_lt(LETTER_COUNT);
    let is_digit = (bytes - b'0').simd_lt(DIGIT_COUNT);
    (is_letter | is_digit).select(lowercase, u8x64::splat(simd, b' '))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::simd::blocks::random_text;

    #[test]
    fn trigrams_are_found_where_a_plain_search_finds_them() {
        let text = random_text();
        let folded_at = |at: usize| text.get(at).map_or(b' ', |byte| folded(*byte));
        let trigram_at = |at: usize| [folded_at(at), folded_at(at + 1), folded_at(at + 2)];
        for wanted in [[*b"aab", *b"1ab"], [*b" ab", *b"b1 "]] {
            let expected: Vec<usize> = (0..text.len())
                .filter(|at| wanted.contains(&trigram_at(*at)))
                .collect();
            let mut found = Vec::new();
            TrigramSearch::new(&wanted).find(&text, |at| found.push(at));
            assert_eq!(found, expected);
        }
    }
}
