//! Markings packed into words. Each place has a field with one spare bit on top, so that one
//! subtraction tests all of a word's places at once, and an overflow shows in the spare bits.

use super::Net;

/// What a transition does to one word.
#[derive(Clone, Copy)]
pub(super) struct Effect {
    pub word: usize,
    pub takes: u64,
    pub gives: u64,
}

pub(super) struct Packing {
    /// The bits of a field, with the spare one.
    width: u32,
    places: usize,
    pub words: usize,
    /// The spare bits of a word.
    pub spare: u64,
    pub effects: Vec<Vec<Effect>>,
    /// For each transition, one of its words that it takes from: most that are not enabled fail there.
    pub first: Vec<(usize, u64)>,
}

impl Packing {
    /// The widest fields that take no more words than those for `most` tokens do.
    pub fn new(net: &Net, most: u32) -> Self {
        let weights = net
            .transitions
            .iter()
            .flat_map(|transition| transition.takes.iter().chain(&transition.gives))
            .map(|(_, weight)| *weight);
        let needed = (33
            - weights
                .chain(net.initial())
                .fold(most.max(1), u32::max)
                .leading_zeros())
        .min(32);
        let words = net.places.len().div_ceil((64 / needed) as usize).max(1);
        let width = (64 / net.places.len().div_ceil(words).max(2) as u32).max(needed);
        let mut packing = Self {
            width,
            places: net.places.len(),
            words,
            spare: 0,
            effects: Vec::new(),
            first: Vec::new(),
        };
        packing.spare = packing.in_every_field(1 << (width - 1));
        for transition in &net.transitions {
            let [takes, gives] = [&transition.takes, &transition.gives]
                .map(|arcs| packing.pack(arcs.iter().copied()));
            let effects: Vec<Effect> = (0..words)
                .filter(|word| takes[*word] | gives[*word] != 0)
                .map(|word| Effect {
                    word,
                    takes: takes[word],
                    gives: gives[word],
                })
                .collect();
            packing.first.push(
                effects
                    .iter()
                    .max_by_key(|effect| effect.takes.count_ones())
                    .map_or((0, 0), |effect| (effect.word, effect.takes)),
            );
            packing.effects.push(effects);
        }
        packing
    }

    /// The most tokens that a field holds.
    pub fn capacity(&self) -> u32 {
        (1 << (self.width - 1)) - 1
    }

    pub fn in_every_field(&self, value: u32) -> u64 {
        (0..64 / self.width).fold(0, |word, field| {
            word | u64::from(value) << (field * self.width)
        })
    }

    fn field(&self, place: usize) -> (usize, u32) {
        let fields = (64 / self.width) as usize;
        (place / fields, (place % fields) as u32 * self.width)
    }

    pub fn pack(&self, tokens: impl Iterator<Item = (usize, u32)>) -> Vec<u64> {
        let mut words = vec![0; self.words];
        tokens.for_each(|(place, count)| {
            words[self.field(place).0] |= u64::from(count) << self.field(place).1
        });
        words
    }

    pub fn unpack(&self, words: &[u64]) -> Vec<u32> {
        (0..self.places)
            .map(|place| self.field(place))
            .map(|(word, shift)| (words[word] >> shift & ((1 << self.width) - 1)) as u32)
            .collect()
    }

    /// Whether each field of one word is at least that of another.
    #[inline(always)]
    pub fn covers(&self, word: u64, other: u64) -> bool {
        ((word | self.spare) - other) & self.spare == self.spare
    }

    #[inline(always)]
    pub fn is_enabled(&self, marking: &[u64], transition: usize) -> bool {
        self.effects[transition]
            .iter()
            .all(|effect| self.covers(marking[effect.word], effect.takes))
    }

    /// Calls `visit` with each transition that is enabled, in order.
    #[inline(always)]
    pub fn each_enabled(&self, marking: &[u64], mut visit: impl FnMut(usize)) {
        for (block, firsts) in self.first.chunks(64).enumerate() {
            // First all the tests, with no branch, since which of them pass cannot be foreseen.
            let mut bits = firsts.iter().rev().fold(0u64, |bits, (word, takes)| {
                bits << 1 | u64::from(self.covers(marking[*word], *takes))
            });
            while bits != 0 {
                let transition = block * 64 + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                if self.words == 1 || self.is_enabled(marking, transition) {
                    visit(transition);
                }
            }
        }
    }

    /// Fires a transition that is enabled. Returns false if a field overflows.
    #[inline(always)]
    pub fn fire(&self, marking: &mut [u64], transition: usize) -> bool {
        self.effects[transition].iter().fold(true, |fits, effect| {
            marking[effect.word] = marking[effect.word] - effect.takes + effect.gives;
            fits & (marking[effect.word] & self.spare == 0)
        })
    }
}
