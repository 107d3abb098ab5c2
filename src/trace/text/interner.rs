//! Numbers for texts that repeat, such as the names of agents. All texts share one buffer, so a
//! new one costs no allocation of its own.

use std::hash::BuildHasher;

use hashbrown::HashTable;

use super::equality::same;

/// Numbers texts from 0 in the order in which they are first seen.
#[derive(Clone, Default)]
pub struct Interner {
    texts: PackedTexts,
    /// The numbers, by the hashes of their texts.
    table: HashTable<u32>,
    hasher: foldhash::fast::FixedState,
}

impl Interner {
    /// The number of a text, which is the next one if the text is new.
    #[inline]
    pub fn id(&mut self, name: &str) -> u32 {
        match self.find(name) {
            Some(id) => id,
            None => self.insert(name),
        }
    }

    fn insert(&mut self, name: &str) -> u32 {
        let id = self.count() as u32;
        self.texts.push(name);
        let hash = self.hasher.hash_one(name);
        let rehash = |id: &u32| self.hasher.hash_one(self.texts.get(*id));
        self.table.insert_unique(hash, id, rehash);
        id
    }

    /// The number of a text that has one.
    #[inline]
    pub fn find(&self, name: &str) -> Option<u32> {
        let hash = self.hasher.hash_one(name);
        let found = self.table.find(hash, |id| same(self.name(*id), name));
        found.copied()
    }

    /// The text of a number.
    #[inline]
    pub fn name(&self, id: u32) -> &str {
        self.texts.get(id)
    }

    /// All texts, in the order of their numbers.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.count() as u32).map(|id| self.name(id))
    }

    /// How many texts there are.
    pub fn count(&self) -> usize {
        self.texts.ends.len()
    }
}

/// Texts, one after the other in one buffer.
#[derive(Clone, Default)]
struct PackedTexts {
    buffer: String,
    /// Where each text ends, and so where the next one starts.
    ends: Vec<usize>,
}

impl PackedTexts {
    fn push(&mut self, text: &str) {
        self.buffer.push_str(text);
        self.ends.push(self.buffer.len());
    }

    #[inline]
    fn get(&self, id: u32) -> &str {
        let index = id as usize;
        let start = if index == 0 { 0 } else { self.ends[index - 1] };
        &self.buffer[start..self.ends[index]]
    }
}

#[cfg(test)]
mod tests {
    use super::Interner;

    #[test]
    fn a_text_keeps_its_first_number() {
        let mut interner = Interner::default();
        let ids = ["oven", "", "shop", "oven"].map(|name| interner.id(name));
        assert_eq!(ids, [0, 1, 2, 0]);
        assert_eq!(interner.names().collect::<Vec<_>>(), ["oven", "", "shop"]);
        assert_eq!(interner.find("mill"), None);
    }
}
