//! Markings packed into words. Each place has a field with one spare bit on top, so that one
//! subtraction tests all of a word's places at once, and an overflow shows in the spare bits.

use super::petri::{Net, Transition};

const WORD_BITS: u32 = u64::BITS;

/// The widest field, with its spare bit. Its tokens still fit in a `u32`.
const MAX_FIELD_BITS: u32 = 32;

/// How many transitions are tested together, with a bit of one word for each.
const TESTS_AT_ONCE: usize = WORD_BITS as usize;

/// What a transition does to one word of a marking.
#[derive(Clone, Copy)]
struct Effect {
    word: usize,
    takes: u64,
    gives: u64,
}

/// A test of only the word from which a transition takes the most. Most transitions that are not
/// enabled fail this test, which spares testing their other words.
#[derive(Clone, Copy, Default)]
struct QuickTest {
    word: usize,
    takes: u64,
}

/// Where the tokens of a place are in a packed marking.
struct Field {
    word: usize,
    shift: u32,
}

/// The layout of a net's packed markings, and its transitions in that layout.
pub(super) struct Packing {
    /// The bits of a field, with the spare one.
    field_bits: u32,
    places: usize,
    /// The words of one marking.
    words: usize,
    /// The spare bits of a word.
    spare_mask: u64,
    /// For each transition, its effects on the words that it changes.
    effects: Vec<Vec<Effect>>,
    quick_tests: Vec<QuickTest>,
}

impl Packing {
    /// A layout whose fields hold at least `tokens`. It takes the fewest words that allow that,
    /// and makes the fields as wide as those words have room for.
    pub fn new(net: &Net, tokens: u32) -> Self {
        let largest = largest_count(net).max(tokens).max(1);
        let count_bits = largest.ilog2() + 1;
        let spare_bits = 1;
        let needed_bits = (count_bits + spare_bits).min(MAX_FIELD_BITS);

        let places = net.places.len();
        let most_fields_per_word = (WORD_BITS / needed_bits) as usize;
        let words = places.div_ceil(most_fields_per_word).max(1);
        let fields_per_word = places.div_ceil(words).max(1) as u32;
        let field_bits = (WORD_BITS / fields_per_word).clamp(needed_bits, MAX_FIELD_BITS);

        let mut packing = Self {
            field_bits,
            places,
            words,
            spare_mask: 0,
            effects: Vec::new(),
            quick_tests: Vec::new(),
        };
        let top_bit_of_field = 1 << (field_bits - 1);
        packing.spare_mask = packing.in_every_field(top_bit_of_field);
        for transition in &net.transitions {
            packing.add_transition(transition);
        }
        packing
    }

    fn add_transition(&mut self, transition: &Transition) {
        let takes = self.pack(transition.takes.iter().copied());
        let gives = self.pack(transition.gives.iter().copied());
        let mut effects = Vec::new();
        for (word, (takes, gives)) in takes.into_iter().zip(gives).enumerate() {
            if takes != 0 || gives != 0 {
                effects.push(Effect { word, takes, gives });
            }
        }
        let takes_most = effects
            .iter()
            .max_by_key(|effect| effect.takes.count_ones());
        self.quick_tests.push(match takes_most {
            Some(&Effect { word, takes, .. }) => QuickTest { word, takes },
            None => QuickTest::default(),
        });
        self.effects.push(effects);
    }

    /// The words of one marking.
    #[inline(always)]
    pub fn words(&self) -> usize {
        self.words
    }

    pub fn transition_count(&self) -> usize {
        self.effects.len()
    }

    /// The most tokens that a field holds, which is all its bits set but the spare one.
    pub fn capacity(&self) -> u32 {
        (1 << (self.field_bits - 1)) - 1
    }

    /// Whether no layout has wider fields.
    pub fn is_widest(&self) -> bool {
        self.field_bits == MAX_FIELD_BITS
    }

    fn fields_per_word(&self) -> u32 {
        WORD_BITS / self.field_bits
    }

    /// The word with the same value in each field.
    pub fn in_every_field(&self, value: u32) -> u64 {
        let mut word = 0;
        for field in 0..self.fields_per_word() {
            word |= u64::from(value) << (field * self.field_bits);
        }
        word
    }

    fn field(&self, place: usize) -> Field {
        let fields_per_word = self.fields_per_word() as usize;
        Field {
            word: place / fields_per_word,
            shift: (place % fields_per_word) as u32 * self.field_bits,
        }
    }

    /// Packs some places, each with its tokens. The others get none.
    pub fn pack(&self, tokens: impl Iterator<Item = (usize, u32)>) -> Vec<u64> {
        let mut words = vec![0; self.words];
        for (place, count) in tokens {
            let field = self.field(place);
            words[field.word] |= u64::from(count) << field.shift;
        }
        words
    }

    /// The tokens in each place.
    pub fn unpack(&self, words: &[u64]) -> Vec<u32> {
        let mask = (1 << self.field_bits) - 1;
        (0..self.places)
            .map(|place| self.field(place))
            .map(|field| ((words[field.word] >> field.shift) & mask) as u32)
            .collect()
    }

    /// Whether each field of one word is at least that of another. A field that is smaller has to
    /// borrow its spare bit in the subtraction.
    #[inline(always)]
    pub fn covers(&self, word: u64, other: u64) -> bool {
        let difference = (word | self.spare_mask) - other;
        difference & self.spare_mask == self.spare_mask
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
        for (chunk, tests) in self.quick_tests.chunks(TESTS_AT_ONCE).enumerate() {
            let mut passed = self.run_quick_tests(marking, tests);
            while passed != 0 {
                let transition = chunk * TESTS_AT_ONCE + passed.trailing_zeros() as usize;
                // This clears the lowest bit.
                passed &= passed - 1;
                // With one word, the quick test is the whole test.
                if self.words == 1 || self.is_enabled(marking, transition) {
                    visit(transition);
                }
            }
        }
    }

    /// A bit for each test that passes. The first test has the lowest bit. The loop has no branch,
    /// since the processor cannot predict which tests pass.
    #[inline(always)]
    fn run_quick_tests(&self, marking: &[u64], tests: &[QuickTest]) -> u64 {
        let mut passed = 0;
        for test in tests.iter().rev() {
            let passes = self.covers(marking[test.word], test.takes);
            passed = (passed << 1) | u64::from(passes);
        }
        passed
    }

    /// Fires a transition that is enabled. Returns false if a field overflows.
    #[inline(always)]
    pub fn fire(&self, marking: &mut [u64], transition: usize) -> bool {
        let mut overflow = 0;
        for effect in &self.effects[transition] {
            let word = &mut marking[effect.word];
            *word = *word - effect.takes + effect.gives;
            overflow |= *word & self.spare_mask;
        }
        overflow == 0
    }
}

/// The largest number in a net: the tokens of a place at the start, or the weight of an arc.
fn largest_count(net: &Net) -> u32 {
    let mut largest = 0;
    for place in &net.places {
        largest = largest.max(place.tokens);
    }
    for transition in &net.transitions {
        for &(_place, weight) in transition.takes.iter().chain(&transition.gives) {
            largest = largest.max(weight);
        }
    }
    largest
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::net::Place;

    /// A net of 40 places, whose one transition moves a token from the first to the last.
    fn wide_net() -> Net {
        let transition = Transition {
            takes: vec![(0, 1)],
            gives: vec![(39, 1)],
            ..Transition::default()
        };
        Net {
            places: vec![Place::default(); 40],
            transitions: vec![transition],
            ..Net::default()
        }
    }

    #[test]
    fn fields_widen_to_fill_their_words() {
        let packing = Packing::new(&wide_net(), 1);
        assert_eq!(packing.words(), 2);
        assert_eq!(packing.capacity(), 3);
    }

    #[test]
    fn firing_moves_tokens_and_reports_an_overflow() {
        let packing = Packing::new(&wide_net(), 1);
        let mut marking = packing.pack([(0, 2), (39, 2)].into_iter());
        assert!(packing.fire(&mut marking, 0));
        assert_eq!(marking, packing.pack([(0, 1), (39, 3)].into_iter()));
        assert!(!packing.fire(&mut marking, 0));
        assert!(!packing.is_enabled(&marking, 0));
    }
}
