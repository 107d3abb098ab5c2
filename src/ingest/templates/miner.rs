//! Joins the shapes of messages into templates.
//!
//! A word is a variable if enough shapes differ in it and in nothing else. That is a property of the
//! set of shapes, so neither the order of the messages nor the number of threads changes the result.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use hashbrown::{HashMap, HashSet};

use super::mask::{VARIABLE, mask};
use super::matching::Templates;

/// The most shapes that are kept, which bounds the memory. If there are more, only a sample is
/// kept: the shapes with the lowest hashes.
const MAX_SHAPES: usize = 200_000;

// How many different words must stand in one place for it to be a variable. The likelier that a word
// there is part of what the message says, the more are needed.

/// Words with punctuation in them, such as paths, are nearly always values.
const MIN_PUNCTUATED_WORDS: usize = 3;
/// A few plain words may be outcomes, such as `started`, `failed` and `finished`.
const MIN_PLAIN_WORDS: usize = 4;
/// In a word such as `user=<*>`, the name before the `=` is nearly always part of what a message
/// says.
const MIN_KEY_VALUE_WORDS: usize = 8;
/// Messages that share a single word need not have anything to do with each other.
const MIN_WORDS_BESIDE_ONE_FIXED_WORD: usize = 8;
/// A plain first word is nearly always part of what a message says.
const MIN_PLAIN_FIRST_WORDS: usize = 12;

/// Gathers the shapes of messages.
#[derive(Default)]
pub struct Miner {
    shapes: HashSet<String>,
    /// How many leading bits of a shape's hash must be zero for the shape to be kept.
    /// Each further bit halves the sample.
    sampling_bits: u32,
    /// A buffer for the shape of the present message.
    shape: String,
}

impl Miner {
    /// Takes in one message.
    pub fn add(&mut self, message: &str) {
        mask(message, &mut self.shape);
        if !self.shapes.contains(&self.shape) && is_in_sample(&self.shape, self.sampling_bits) {
            self.shapes.insert(self.shape.clone());
            self.shrink_to_limit();
        }
    }

    /// Joins the shapes of two parts of a trace.
    pub fn merge(mut self, other: Self) -> Self {
        self.shapes.extend(other.shapes);
        self.resample(self.sampling_bits.max(other.sampling_bits));
        self.shrink_to_limit();
        self
    }

    fn shrink_to_limit(&mut self) {
        while self.shapes.len() > MAX_SHAPES {
            self.resample(self.sampling_bits + 1);
        }
    }

    fn resample(&mut self, bits: u32) {
        self.sampling_bits = bits;
        self.shapes.retain(|shape| is_in_sample(shape, bits));
    }

    /// The templates of all messages so far.
    pub fn finish(self) -> Templates {
        let mut by_length: BTreeMap<usize, Shapes> = BTreeMap::new();
        for shape in &self.shapes {
            let words: Vec<&str> = shape.split(' ').collect();
            by_length.entry(words.len()).or_default().insert(words);
        }
        let mut templates = Vec::new();
        for (length, mut shapes) in by_length {
            join_all(&mut shapes, length);
            templates.extend(shapes.iter().map(|words| words.join(" ")));
        }
        Templates::from(templates)
    }
}

fn is_in_sample(shape: &str, sampling_bits: u32) -> bool {
    if sampling_bits == 0 {
        return true;
    }
    let hash = foldhash::quality::FixedState::default().hash_one(shape);
    hash.leading_zeros() >= sampling_bits
}

/// Shapes that have the same number of words.
type Shapes<'w> = BTreeSet<Vec<&'w str>>;

/// A new variable at one place may make shapes alike at another, so this goes on until nothing changes.
fn join_all(shapes: &mut Shapes, length: usize) {
    let mut has_changed = true;
    while has_changed {
        has_changed = false;
        for place in (0..length).rev() {
            for variable in find_variables(shapes, place) {
                variable.replace_in(shapes, place);
                has_changed = true;
            }
        }
    }
}

/// Shapes that differ only at one place, which is a variable.
struct Variable<'w> {
    template: Vec<&'w str>,
    /// The words that the shapes have at that place.
    values: Vec<&'w str>,
}

impl<'w> Variable<'w> {
    /// Replaces the shapes by their template.
    fn replace_in(self, shapes: &mut Shapes<'w>, place: usize) {
        let mut shape = self.template.clone();
        for value in self.values {
            shape[place] = value;
            shapes.remove(&shape);
        }
        shapes.insert(self.template);
    }
}

fn find_variables<'w>(shapes: &Shapes<'w>, place: usize) -> Vec<Variable<'w>> {
    let mut words_by_context: HashMap<Context, Vec<&str>> = HashMap::new();
    for words in shapes {
        let context = Context {
            before: &words[..place],
            after: &words[place + 1..],
        };
        let words_at_place = words_by_context.entry(context).or_default();
        words_at_place.push(words[place]);
    }
    let mut variables = Vec::new();
    for (context, values) in words_by_context {
        if context.holds_variable(&values) {
            let template = [context.before, &[VARIABLE], context.after].concat();
            variables.push(Variable { template, values });
        }
    }
    variables
}

/// The words around one place of a shape.
#[derive(PartialEq, Eq, Hash)]
struct Context<'s, 'w> {
    before: &'s [&'w str],
    after: &'s [&'w str],
}

impl Context<'_, '_> {
    /// Whether the place is a variable, given the different words that stand in it.
    fn holds_variable(&self, values: &[&str]) -> bool {
        let other_words = self.before.iter().chain(self.after);
        let fixed_word_count = other_words.filter(|word| **word != VARIABLE).count();
        if values.len() < 2 || fixed_word_count == 0 {
            return false;
        }
        // If one of these messages has a masked value here, the others have a value here too.
        if fixed_word_count > 1 && values.contains(&VARIABLE) {
            return true;
        }
        let has_key_value_word = values.iter().any(|word| word.contains('='));
        let has_plain_word = values.iter().any(|word| is_plain_word(word));
        let needed = if has_key_value_word {
            MIN_KEY_VALUE_WORDS
        } else if has_plain_word && self.before.is_empty() {
            MIN_PLAIN_FIRST_WORDS
        } else if fixed_word_count == 1 {
            MIN_WORDS_BESIDE_ONE_FIXED_WORD
        } else if has_plain_word {
            MIN_PLAIN_WORDS
        } else {
            MIN_PUNCTUATED_WORDS
        };
        values.len() >= needed
    }
}

fn is_plain_word(word: &str) -> bool {
    let letters = word.trim_end_matches([':', ',', '.']);
    letters.chars().all(char::is_alphabetic)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_varies_and_an_outcome_does_not() {
        let mut miner = Miner::default();
        for user in ["ann", "bob", "cy", "di"] {
            miner.add(&format!("session opened for {user} today"));
        }
        miner.add("job 1 succeeded");
        miner.add("job 2 failed");
        let templates = miner.finish();
        let mut shape = String::new();
        assert_eq!(
            templates.find("session opened for eve today", &mut shape),
            Some("session opened for <*> today")
        );
        assert_eq!(
            templates.find("job 7 failed", &mut shape),
            Some("job <*> failed")
        );
        assert_eq!(templates.find("disk 3 is full", &mut shape), None);
        assert_eq!(shape, "disk <*> is full");
    }
}
