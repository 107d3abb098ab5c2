//! Searches of a whole chunk, 64 bytes at a time, with the widest vectors that the processor has.
//! Fields are a few bytes long: a call of `memchr` for each would cost more than the search, and so
//! would a branch that depends on each one's length.

use std::ops::RangeInclusive;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16, u8x64};

const BLOCK: usize = 64;
/// Trigrams are looked for in several blocks at once, which share the cost of the loop over them.
const BLOCKS_IN_STRIPE: usize = 4;
const STRIPE: usize = BLOCKS_IN_STRIPE * BLOCK;
/// A block comes with the two bytes after it, since a trigram may start at its last byte.
const OVERLAP: usize = 2;
const ESCAPE: u8 = 0x1b;
/// The bit that makes a capital letter small. Digits have it already.
const SMALL: u8 = 0x20;

/// Calls `visit` with the position and the bytes of each block or stripe, which has the [`OVERLAP`]
/// at its end. The last is padded with spaces.
#[inline(always)]
fn each_window<const SIZE: usize>(text: &[u8], mut visit: impl FnMut(usize, &[u8; SIZE])) {
    let mut at = 0;
    while let Some(window) = text[at..].first_chunk() {
        visit(at, window);
        at += SIZE - OVERLAP;
    }
    for at in (at..text.len()).step_by(SIZE - OVERLAP) {
        let mut window = [b' '; SIZE];
        window[..text.len() - at].copy_from_slice(&text[at..]);
        visit(at, &window);
    }
}

/// Writes the positions of every one of three bytes into `room`, and then the text's length.
/// Returns how many numbers that makes.
pub(super) fn positions(text: &str, wanted: [u8; 3], room: &mut Vec<u32>) -> usize {
    let count =
        dispatch!(Level::new(), simd => write_positions(simd, text.as_bytes(), wanted, room));
    room.resize(room.len().max(count + 1), 0);
    room[count] = text.len() as u32;
    count + 1
}

#[inline(always)]
fn write_positions<S: Simd>(
    simd: S,
    text: &[u8],
    [a, b, c]: [u8; 3],
    room: &mut Vec<u32>,
) -> usize {
    /// So many positions are written at a time, found or not. The next block overwrites the surplus.
    const AT_ONCE: usize = 12;
    let mut count = 0;
    each_window(
        text,
        #[inline(always)]
        |at, block: &[u8; BLOCK + OVERLAP]| {
            let bytes = u8x64::from_slice(simd, &block[..BLOCK]);
            let mut bits = (bytes.simd_eq(a) | bytes.simd_eq(b) | bytes.simd_eq(c)).to_bitmask();
            let needed = count + BLOCK + AT_ONCE;
            if room.len() < needed {
                room.resize(2 * needed, 0);
            }
            let (groups, _) = room[count..].as_chunks_mut::<AT_ONCE>();
            count += bits.count_ones() as usize;
            for group in groups {
                if bits == 0 {
                    break;
                }
                for slot in group {
                    *slot = at as u32 + bits.trailing_zeros();
                    bits = without_lowest(bits);
                }
            }
        },
    );
    count
}

#[inline(always)]
fn without_lowest(bits: u64) -> u64 {
    bits & bits.wrapping_sub(1)
}

/// Where a text's line breaks are, and whether it needs cleaning.
#[derive(Default)]
pub(super) struct Breaks {
    blocks: Vec<BlockBreaks>,
    pub count: u64,
    /// Whether every byte is ASCII, and none a NUL or an escape.
    pub is_plain: bool,
}

#[derive(Clone, Copy, Default)]
struct BlockBreaks {
    /// A bit for each byte that is a line break.
    bits: u64,
    /// How many line breaks the earlier blocks have.
    before: u64,
}

impl Breaks {
    pub fn survey(&mut self, text: &[u8]) {
        self.blocks
            .resize(text.len().div_ceil(BLOCK), BlockBreaks::default());
        dispatch!(Level::new(), simd => self.survey_with(simd, text));
    }

    #[inline(always)]
    fn survey_with<S: Simd>(&mut self, simd: S, text: &[u8]) {
        let blocks = &mut self.blocks[..];
        let mut count = 0;
        let mut odd_bits = 0;
        each_window(
            text,
            #[inline(always)]
            |at, block: &[u8; BLOCK + OVERLAP]| {
                let bytes = u8x64::from_slice(simd, &block[..BLOCK]);
                let bits = bytes.simd_eq(b'\n').to_bitmask();
                // Taking one away turns NUL into 255.
                let is_nul_or_beyond_ascii = (bytes - 1).simd_gt(126);
                odd_bits |= (is_nul_or_beyond_ascii | bytes.simd_eq(ESCAPE)).to_bitmask();
                blocks[at / BLOCK] = BlockBreaks {
                    bits,
                    before: count,
                };
                count += u64::from(bits.count_ones());
            },
        );
        self.count = count;
        self.is_plain = odd_bits == 0;
    }

    /// How many line breaks are before a position.
    #[inline]
    pub fn before(&self, at: usize) -> u64 {
        let Some(block) = self.blocks.get(at / BLOCK) else {
            return self.count;
        };
        let earlier_bytes = !(u64::MAX << (at % BLOCK));
        block.before + u64::from((block.bits & earlier_bytes).count_ones())
    }
}

/// What a byte is to [`Trigrams`]: a small letter, a digit, or else a space.
pub(super) fn folded(byte: u8) -> u8 {
    if byte.is_ascii_alphanumeric() {
        byte | SMALL
    } else {
        b' '
    }
}

/// A search for the places at which three [`folded`] bytes are one of some triples.
pub(super) struct Trigrams {
    wanted: Vec<Repeated>,
    has_spaces: bool,
    /// If there is one, the search also finds each line break that no byte of this range follows.
    pub usual_line_start: Option<RangeInclusive<u8>>,
}

/// A trigram with each byte repeated to fill a vector, so that the search only has to load it.
#[repr(align(64))]
struct Repeated([[u8; BLOCK]; 3]);

impl Trigrams {
    pub fn new(wanted: &[[u8; 3]]) -> Self {
        Self {
            wanted: wanted
                .iter()
                .map(|trigram| Repeated(trigram.map(|byte| [byte; BLOCK])))
                .collect(),
            has_spaces: wanted.as_flattened().contains(&b' '),
            usual_line_start: None,
        }
    }

    /// Calls `visit` with each place, in order.
    pub fn find(&self, text: &[u8], mut visit: impl FnMut(usize)) {
        // A piece's places are noted first, since a call inside the search would spill its registers.
        const PIECE: usize = 64 * STRIPE;
        let mut found = [Found::default(); PIECE / STRIPE + 1];
        for start in (0..text.len()).step_by(PIECE) {
            let end = text.len().min(start + PIECE);
            let piece = &text[start..text.len().min(end + OVERLAP)];
            let count = self.find_stripes(piece, &mut found);
            for stripe in &found[..count] {
                stripe.each_place(|place| {
                    if start + place < end {
                        visit(start + place);
                    }
                });
            }
        }
    }

    /// Each case has a call of its own, and so gets a loop with no test of the case in it.
    #[inline(never)]
    fn find_stripes(&self, text: &[u8], found: &mut [Found]) -> usize {
        let level = Level::new();
        let wanted = &self.wanted[..];
        match (self.has_spaces, &self.usual_line_start) {
            (false, None) => {
                dispatch!(level, simd => search(simd, text, wanted, false, None, found))
            }
            (true, None) => dispatch!(level, simd => search(simd, text, wanted, true, None, found)),
            (_, Some(usual)) => {
                dispatch!(level, simd => search(simd, text, wanted, true, Some(usual), found))
            }
        }
    }
}

/// A stripe in which something was found, with a bit for each place.
#[derive(Clone, Copy, Default)]
struct Found {
    at: usize,
    blocks: [u64; BLOCKS_IN_STRIPE],
}

impl Found {
    fn each_place(&self, mut visit: impl FnMut(usize)) {
        for (block, mut bits) in self.blocks.into_iter().enumerate() {
            while bits != 0 {
                visit(self.at + block * BLOCK + bits.trailing_zeros() as usize);
                bits = without_lowest(bits);
            }
        }
    }
}

/// Notes the stripes in which something is found, and returns how many they are.
#[inline(always)]
fn search<S: Simd>(
    simd: S,
    text: &[u8],
    wanted: &[Repeated],
    folds_to_spaces: bool,
    usual_line_start: Option<&RangeInclusive<u8>>,
    found: &mut [Found],
) -> usize {
    let mut count = 0;
    each_window(
        text,
        #[inline(always)]
        |at, stripe: &[u8; STRIPE + OVERLAP]| {
            let mut blocks = trigram_bits(simd, stripe, wanted, folds_to_spaces);
            let mut any_bits = 0;
            for (block, bits) in blocks.iter_mut().enumerate() {
                if let Some(usual) = usual_line_start {
                    *bits |= odd_line_bits(simd, &stripe[block * BLOCK..], usual);
                }
                any_bits |= *bits;
            }
            if any_bits != 0 {
                found[count] = Found { at, blocks };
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
    wanted: &[Repeated],
    folds_to_spaces: bool,
) -> [u64; BLOCKS_IN_STRIPE] {
    let mut blocks = [[u8x64::splat(simd, 0); 3]; BLOCKS_IN_STRIPE];
    for (block, shifted) in blocks.iter_mut().enumerate() {
        for (shift, bytes) in shifted.iter_mut().enumerate() {
            *bytes = fold(
                simd,
                &stripe[block * BLOCK + shift..][..BLOCK],
                folds_to_spaces,
            );
        }
    }
    let mut least_differences = [u8x64::splat(simd, u8::MAX); BLOCKS_IN_STRIPE];
    for Repeated([a, b, c]) in wanted {
        for (least, [first, second, third]) in least_differences.iter_mut().zip(&blocks) {
            let difference = (*first ^ u8x64::from_slice(simd, a))
                | (*second ^ u8x64::from_slice(simd, b))
                | (*third ^ u8x64::from_slice(simd, c));
            *least = least.min(difference);
        }
    }
    let mut bits = [0; BLOCKS_IN_STRIPE];
    for (bits, least) in bits.iter_mut().zip(least_differences) {
        *bits = least.simd_eq(0).to_bitmask();
    }
    bits
}

/// A bit for each line break in a text's first block that no byte of a range follows.
#[inline(always)]
fn odd_line_bits<S: Simd>(simd: S, text: &[u8], usual_start: &RangeInclusive<u8>) -> u64 {
    let is_break = u8x64::from_slice(simd, &text[..BLOCK]).simd_eq(b'\n');
    let above_start = u8x64::from_slice(simd, &text[1..BLOCK + 1]) - *usual_start.start();
    let is_unusual = above_start.simd_gt(usual_start.end() - usual_start.start());
    (is_break & is_unusual).to_bitmask()
}

/// [`folded`] for a block. Where no trigram has a space, it does not matter what other bytes become.
#[inline(always)]
fn fold<S: Simd>(simd: S, block: &[u8], to_spaces: bool) -> u8x64<S> {
    let bytes = u8x64::from_slice(simd, block);
    let small = bytes | SMALL;
    if !to_spaces {
        return small;
    }
    let is_alphanumeric = (small - b'a').simd_lt(26) | (bytes - b'0').simd_lt(10);
    is_alphanumeric.select(small, u8x64::splat(simd, b' '))
}

/// How many of 16 bytes come before the first quote, backslash or line break.
#[inline(always)]
pub(super) fn before_string_end(block: &[u8; 16]) -> usize {
    #[inline(always)]
    fn ends<S: Simd>(simd: S, block: &[u8; 16]) -> u64 {
        let bytes = u8x16::from_slice(simd, block);
        (bytes.simd_eq(b'"') | bytes.simd_eq(b'\\') | bytes.simd_eq(b'\n')).to_bitmask()
    }
    // Every processor has vectors this wide, so nothing is left to decide when the program runs.
    let bits = dispatch!(Level::baseline(), simd => ends(simd, block));
    let after_block = 1 << block.len();
    (bits | after_block).trailing_zeros() as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Long enough to have several pieces, and of few letters, so that every border has a hit near it.
    fn random_text() -> Vec<u8> {
        let mut random = fastrand::Rng::with_seed(1);
        (0..40_001)
            .map(|_| *random.choice(b"aAb1.\n").unwrap())
            .collect()
    }

    #[test]
    fn trigrams_are_found_where_a_plain_search_finds_them() {
        let text = random_text();
        let folded_at = |at: usize| text.get(at).map_or(b' ', |byte| folded(*byte));
        for wanted in [[*b"aab", *b"1ab"], [*b" ab", *b"b1 "]] {
            let is_wanted = |at: &usize| {
                wanted.contains(&[folded_at(*at), folded_at(at + 1), folded_at(at + 2)])
            };
            let expected: Vec<usize> = (0..text.len()).filter(is_wanted).collect();
            let mut found = Vec::new();
            Trigrams::new(&wanted).find(&text, |at| found.push(at));
            assert_eq!(found, expected);
        }
    }

    #[test]
    fn positions_and_line_breaks_agree_with_a_plain_search() {
        let text = String::from_utf8(random_text()).unwrap();
        let mut room = Vec::new();
        let count = positions(&text, *b"\n\n\n", &mut room);
        let expected: Vec<u32> = text.match_indices('\n').map(|(at, _)| at as u32).collect();
        assert_eq!(room[..count - 1], expected);
        let mut breaks = Breaks::default();
        breaks.survey(text.as_bytes());
        assert_eq!(breaks.before(expected[1000] as usize), 1000);
        assert!(breaks.is_plain);
    }
}
