//! An index of a chunk's line breaks, which gives the line of any position without counting again.
//! The same pass over the bytes finds out whether any of them needs cleaning.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::blocks::{BLOCK, OVERLAP, each_window};
use crate::ingest::clean::ESCAPE;

const LAST_ASCII: u8 = 0x7f;

/// Where a text's line breaks are, and whether it needs cleaning.
#[derive(Default)]
pub(in crate::ingest) struct LineBreaks {
    blocks: Vec<BlockBreaks>,
    pub count: u64,
    /// Whether every byte is ASCII, and none a NUL or an escape.
    pub is_plain_ascii: bool,
}

#[derive(Clone, Copy, Default)]
struct BlockBreaks {
    /// A bit for each byte that is a line break.
    bits: u64,
    /// How many line breaks the earlier blocks have.
    count_before: u64,
}

impl LineBreaks {
    /// Makes this the index of another text.
    pub fn index(&mut self, text: &[u8]) {
        let block_count = text.len().div_ceil(BLOCK);
        self.blocks.resize(block_count, BlockBreaks::default());
        dispatch!(Level::new(), simd => self.index_with(simd, text));
    }

    #[inline(always)]
    fn index_with<S: Simd>(&mut self, simd: S, text: &[u8]) {
        let blocks = &mut self.blocks[..];
        let mut count = 0;
        let mut unusual_bits = 0;
        each_window(
            text,
            #[inline(always)]
            |at, block: &[u8; BLOCK + OVERLAP]| {
                let bytes = u8x64::from_slice(simd, &block[..BLOCK]);
                let bits = bytes.simd_eq(b'\n').to_bitmask();
                // Subtracting 1 turns NUL into 255, so that one comparison finds NUL and bytes
                // beyond ASCII.
                let is_nul_or_beyond_ascii = (bytes - 1).simd_gt(LAST_ASCII - 1);
                unusual_bits |= (is_nul_or_beyond_ascii | bytes.simd_eq(ESCAPE)).to_bitmask();
                blocks[at / BLOCK] = BlockBreaks {
                    bits,
                    count_before: count,
                };
                count += u64::from(bits.count_ones());
            },
        );
        self.count = count;
        self.is_plain_ascii = unusual_bits == 0;
    }

    /// How many line breaks are before a position.
    #[inline]
    pub fn before(&self, at: usize) -> u64 {
        let Some(block) = self.blocks.get(at / BLOCK) else {
            return self.count;
        };
        // This mask has a bit for each byte of the block that comes before `at`.
        let earlier_bytes = !(u64::MAX << (at % BLOCK));
        block.count_before + u64::from((block.bits & earlier_bytes).count_ones())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::simd::blocks::random_text;

    #[test]
    fn line_breaks_agree_with_a_plain_search() {
        let text = random_text();
        let break_positions: Vec<usize> = memchr::memchr_iter(b'\n', &text).collect();
        let mut line_breaks = LineBreaks::default();
        line_breaks.index(&text);
        assert_eq!(line_breaks.before(break_positions[1000]), 1000);
        assert!(line_breaks.is_plain_ascii);
    }

    #[test]
    fn a_nul_an_escape_and_an_accent_are_not_plain() {
        let mut line_breaks = LineBreaks::default();
        for text in ["a\0", "a\x1b", "é"] {
            line_breaks.index(text.as_bytes());
            assert!(!line_breaks.is_plain_ascii, "{text:?}");
        }
    }
}
