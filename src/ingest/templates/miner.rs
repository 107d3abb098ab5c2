//! Joins the shapes of messages into templates.
//!
//! A word is a variable if enough shapes differ in it and in nothing else. That is a property of the
//! set of shapes, so neither the order of the messages nor the number of threads changes the result.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use hashbrown::{HashMap, HashSet};

use super::{Templates, VARIABLE, mask};

/// The most shapes that are kept. Past it, those with the lowest hashes stand for all.
const MAX_SHAPES: usize = 200_000;
/// How many plain words must stand in one place for it to be a variable.
const PLAIN_VALUES: usize = 4;

/// Gathers the shapes of messages.
#[derive(Default)]
pub struct Miner {
    shapes: HashSet<String>,
    /// How many leading bits of a shape's hash must be zero for it to be kept.
    thinning: u32,
    shape: String,
}

fn is_kept(shape: &str, thinning: u32) -> bool {
    thinning == 0
        || foldhash::quality::FixedState::default()
            .hash_one(shape)
            .leading_zeros()
            >= thinning
}

impl Miner {
    /// Takes in one message.
    pub fn add(&mut self, message: &str) {
        mask(message, &mut self.shape);
        if !self.shapes.contains(&self.shape) && is_kept(&self.shape, self.thinning) {
            self.shapes.insert(self.shape.clone());
            self.thin();
        }
    }

    fn thin(&mut self) {
        while self.shapes.len() > MAX_SHAPES {
            self.thinning += 1;
            self.shapes.retain(|shape| is_kept(shape, self.thinning));
        }
    }

    /// Joins the shapes of two parts of a trace.
    pub fn merge(mut self, other: Self) -> Self {
        self.thinning = self.thinning.max(other.thinning);
        self.shapes.extend(other.shapes);
        self.shapes.retain(|shape| is_kept(shape, self.thinning));
        self.thin();
        self
    }

    /// The templates of all messages so far.
    pub fn finish(self) -> Templates {
        let mut by_length: BTreeMap<usize, BTreeSet<Vec<&str>>> = BTreeMap::new();
        for shape in &self.shapes {
            let words: Vec<&str> = shape.split(' ').collect();
            by_length.entry(words.len()).or_default().insert(words);
        }
        let mut list = Vec::new();
        for (length, mut shapes) in by_length {
            while (0..length)
                .rev()
                .filter(|place| join_at(&mut shapes, *place))
                .count()
                > 0
            {}
            list.extend(shapes.iter().map(|words| words.join(" ")));
        }
        list.into()
    }
}

/// Joins the shapes that differ only at one place, where that looks like a variable.
fn join_at(shapes: &mut BTreeSet<Vec<&str>>, place: usize) -> bool {
    let mut groups: HashMap<(&[&str], &[&str]), Vec<&str>> = HashMap::new();
    for words in shapes.iter() {
        groups
            .entry((&words[..place], &words[place + 1..]))
            .or_default()
            .push(words[place]);
    }
    let varying = groups
        .into_iter()
        .filter(|((before, after), values)| varies(before, after, values));
    let joined: Vec<(Vec<&str>, Vec<&str>)> = varying
        .map(|((before, after), values)| ([before, &[VARIABLE], after].concat(), values))
        .collect();
    let has_changed = !joined.is_empty();
    for (mut words, values) in joined {
        for value in values {
            words[place] = value;
            shapes.remove(&words);
        }
        words[place] = VARIABLE;
        shapes.insert(words);
    }
    has_changed
}

fn varies(before: &[&str], after: &[&str], values: &[&str]) -> bool {
    let fixed = before
        .iter()
        .chain(after)
        .filter(|word| **word != VARIABLE)
        .count();
    if values.len() < 2 || fixed == 0 {
        return false;
    }
    // A value that is masked in one message is a value in its twins, whatever it looks like there.
    let has_masked = values.contains(&VARIABLE) && fixed >= 2;
    let is_plain = |word: &&str| {
        word.trim_end_matches([':', ',', '.'])
            .chars()
            .all(char::is_alphabetic)
    };
    // A message's first word is nearly always part of what it says, and so is the name of a pair.
    let needed = match (before.is_empty(), fixed) {
        _ if values.iter().any(|word| word.contains('=')) => 2 * PLAIN_VALUES,
        (true, _) if values.iter().any(is_plain) => 3 * PLAIN_VALUES,
        (_, 1) => 2 * PLAIN_VALUES,
        _ if values.iter().any(is_plain) => PLAIN_VALUES,
        _ => 3,
    };
    has_masked || values.len() >= needed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_varies_and_an_outcome_does_not() {
        let mut miner = Miner::default();
        ["ann", "bob", "cy", "di"]
            .iter()
            .for_each(|user| miner.add(&format!("session opened for {user} today")));
        ["job 1 succeeded", "job 2 failed"]
            .iter()
            .for_each(|message| miner.add(message));
        let (templates, mut shape) = (miner.finish(), String::new());
        assert_eq!(
            templates.find("session opened for eve today", &mut shape),
            Some("session opened for <*> today")
        );
        assert_eq!(
            templates.find("job 7 failed", &mut shape),
            Some("job <*> failed")
        );
        assert_eq!(
            (templates.find("disk 3 is full", &mut shape), shape.as_str()),
            (None, "disk <*> is full")
        );
    }
}
