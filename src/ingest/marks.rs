//! Finds every one of a few bytes in a text, 64 bytes at a time. Fields are a few bytes long, and a
//! call of `memchr` for each would cost more than the search.

use wide::u8x32;

/// The positions of some bytes, in order.
pub(super) struct Marks<'a, const N: usize> {
    text: &'a [u8],
    wanted: [u8; N],
    block: usize,
    bits: u64,
}

impl<'a, const N: usize> Marks<'a, N> {
    #[inline(always)]
    pub fn new(text: &'a str, wanted: [u8; N]) -> Self {
        let mut marks = Self { text: text.as_bytes(), wanted, block: 0, bits: 0 };
        marks.seek(0);
        marks
    }

    /// Goes on from a position.
    #[inline(always)]
    pub fn seek(&mut self, position: usize) {
        self.block = position;
        let rest = self.text.get(position..).unwrap_or(&[]);
        self.bits = match rest.first_chunk::<64>() {
            Some(block) => self.search(block),
            None => self.search_end(rest),
        };
    }

    #[inline(always)]
    fn search(&self, block: &[u8; 64]) -> u64 {
        let [low, high]: [u8x32; 2] = bytemuck::cast(*block);
        let hits = |half: u8x32| {
            self.wanted.iter().fold(u8x32::splat(0), |hits, byte| hits | half.simd_eq(u8x32::splat(*byte))).to_bitmask()
        };
        u64::from(hits(low)) | u64::from(hits(high)) << 32
    }

    fn search_end(&self, rest: &[u8]) -> u64 {
        let mut block = [0; 64];
        block[..rest.len()].copy_from_slice(rest);
        self.search(&block)
    }

    /// The next position, or the text's length once there is none.
    #[inline(always)]
    pub fn next(&mut self) -> usize {
        while self.bits == 0 {
            if self.block + 64 >= self.text.len() {
                return self.text.len();
            }
            self.seek(self.block + 64);
        }
        let position = self.block + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        position
    }
}
