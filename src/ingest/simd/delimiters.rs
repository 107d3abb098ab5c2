//! Finds the bytes that end fields, for the formats: all the separators of a chunk at once, or the
//! end of one JSON string.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16, u8x64};

use super::blocks::{BLOCK, OVERLAP, each_window, without_lowest_bit};

/// This many positions are written at a time, found or not, which spares a branch for each. Most blocks
/// have fewer, and the next block overwrites the surplus.
const POSITIONS_AT_ONCE: usize = 12;

/// Writes the positions of every one of three bytes into `buffer`, and then the text's length.
/// Returns how many numbers that makes. The buffer may be longer than that.
pub(in crate::ingest) fn positions(text: &str, wanted: [u8; 3], buffer: &mut Vec<u32>) -> usize {
    let bytes = text.as_bytes();
    let count = dispatch!(Level::new(), simd => write_positions(simd, bytes, wanted, buffer));
    if buffer.len() <= count {
        buffer.resize(count + 1, 0);
    }
    buffer[count] = text.len() as u32;
    count + 1
}

#[inline(always)]
fn write_positions<S: Simd>(simd: S, text: &[u8], wanted: [u8; 3], buffer: &mut Vec<u32>) -> usize {
    let [first, second, third] = wanted;
    let mut count = 0;
    each_window(
        text,
        #[inline(always)]
        |at, block: &[u8; BLOCK + OVERLAP]| {
            let bytes = u8x64::from_slice(simd, &block[..BLOCK]);
            let is_wanted = bytes.simd_eq(first) | bytes.simd_eq(second) | bytes.simd_eq(third);
            let bits = is_wanted.to_bitmask();
            let needed = count + BLOCK + POSITIONS_AT_ONCE;
            if buffer.len() < needed {
                buffer.resize(2 * needed, 0);
            }
            write_bit_positions(bits, at as u32, &mut buffer[count..]);
            count += bits.count_ones() as usize;
        },
    );
    count
}

/// Writes `block_start` plus the index of each set bit. The rest of the last group gets junk.
#[inline(always)]
fn write_bit_positions(mut bits: u64, block_start: u32, buffer: &mut [u32]) {
    let (groups, _) = buffer.as_chunks_mut::<POSITIONS_AT_ONCE>();
    for group in groups {
        if bits == 0 {
            break;
        }
        for slot in group {
            *slot = block_start + bits.trailing_zeros();
            bits = without_lowest_bit(bits);
        }
    }
}

/// How many of 16 bytes come before the first quote, backslash or line break.
#[inline(always)]
pub(in crate::ingest) fn before_string_end(block: &[u8; 16]) -> usize {
    // Every processor has vectors this wide, so nothing is left to decide when the program runs.
    let bits = dispatch!(Level::baseline(), simd => string_end_bits(simd, block));
    // This extra bit makes the answer 16 if the block has none of the three bytes.
    let bit_after_block = 1 << block.len();
    (bits | bit_after_block).trailing_zeros() as usize
}

#[inline(always)]
fn string_end_bits<S: Simd>(simd: S, block: &[u8; 16]) -> u64 {
    let bytes = u8x16::from_slice(simd, block);
    (bytes.simd_eq(b'"') | bytes.simd_eq(b'\\') | bytes.simd_eq(b'\n')).to_bitmask()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::simd::blocks::random_text;

    #[test]
    fn positions_agree_with_a_plain_search() {
        let text = String::from_utf8(random_text()).unwrap();
        let mut buffer = Vec::new();
        let only_line_breaks = [b'\n'; 3];
        let count = positions(&text, only_line_breaks, &mut buffer);
        let expected: Vec<u32> = text.match_indices('\n').map(|(at, _)| at as u32).collect();
        let (last, found) = buffer[..count].split_last().unwrap();
        assert_eq!(found, expected);
        assert_eq!(*last as usize, text.len());
    }

    #[test]
    fn a_string_ends_at_its_quote_or_goes_on_after_the_block() {
        assert_eq!(before_string_end(b"abc\", \"defghijk\""), 3);
        assert_eq!(before_string_end(b"abcdefghijklmnop"), 16);
    }
}
