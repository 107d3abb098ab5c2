//! Log text on its way to a person: made harmless, shortened, counted and numbered.

use std::borrow::Cow;
use std::fmt::Display;

use hashbrown::HashTable;
use std::hash::BuildHasher;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Text on one line, in which control characters and those that reorder text show as escapes.
pub fn visible(text: &str) -> Cow<'_, str> {
    let is_hidden = |c: char| {
        c.is_control()
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if text.bytes().all(|b| (b' '..=b'~').contains(&b)) || !text.contains(is_hidden) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        match c {
            '\t' => shown.push(' '),
            c if is_hidden(c) => shown.extend(c.escape_default()),
            c => shown.push(c),
        }
    }
    shown.into()
}

/// The first line of a text, at most `width` columns wide, with `…` where it was cut.
pub fn shorten(text: &str, width: usize) -> Cow<'_, str> {
    let line = text.lines().next().unwrap_or("");
    if line.len() == text.len() && (line.len() <= width || line.width() <= width) {
        return text.into();
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(1);
        used < width
    };
    line.chars()
        .take_while(fits)
        .chain(['…'])
        .collect::<String>()
        .into()
}

/// Whether two texts are equal. Most tags are so short that a call of `memcmp` would cost more.
#[inline(always)]
pub fn same(left: &str, right: &str) -> bool {
    fn ends<const N: usize>(left: &[u8], right: &[u8]) -> bool {
        (left.first_chunk::<N>() == right.first_chunk())
            & (left.last_chunk::<N>() == right.last_chunk())
    }
    let (left, right) = (left.as_bytes(), right.as_bytes());
    left.len() == right.len()
        && match left.len() {
            0..4 => left.iter().eq(right),
            4..8 => ends::<4>(left, right),
            8..=16 => ends::<8>(left, right),
            17..=32 => ends::<16>(left, right),
            _ => left == right,
        }
}

/// `1 line`, `2 lines`.
pub fn counted<N: Display>(count: N, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// The first few names, and how many more there are.
pub fn listed<T: Display>(names: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut names = names.into_iter();
    let shown = names
        .by_ref()
        .take(most)
        .map(|name| name.to_string())
        .collect::<Vec<_>>()
        .join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// The candidate that a mistyped word most likely meant.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let distance = |candidate: &str| strsim::damerau_levenshtein(&word, &candidate.to_lowercase());
    let near = candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= 4);
    near.map(|candidate| (distance(candidate), candidate))
        .min()
        .filter(|(distance, _)| *distance <= 1 + word.len() / 5)
        .map(|(_, best)| best)
}

/// Numbers texts from 0 in the order in which they are first seen.
#[derive(Clone, Default)]
pub struct Interner {
    text: String,
    ends: Vec<usize>,
    table: HashTable<u32>,
    hasher: foldhash::fast::FixedState,
}

impl Interner {
    /// The number of a text, which is the next one if the text is new.
    #[inline]
    pub fn id(&mut self, name: &str) -> u32 {
        self.find(name).unwrap_or_else(|| self.insert(name))
    }

    fn insert(&mut self, name: &str) -> u32 {
        let id = self.ends.len() as u32;
        self.text.push_str(name);
        self.ends.push(self.text.len());
        let Self {
            text,
            ends,
            table,
            hasher,
        } = self;
        table.insert_unique(hasher.hash_one(name), id, |id| {
            hasher.hash_one(slice(text, ends, *id))
        });
        id
    }

    /// The number of a text that has one.
    #[inline]
    pub fn find(&self, name: &str) -> Option<u32> {
        self.table
            .find(self.hasher.hash_one(name), |id| same(self.name(*id), name))
            .copied()
    }

    /// The text of a number.
    #[inline]
    pub fn name(&self, id: u32) -> &str {
        slice(&self.text, &self.ends, id)
    }

    /// All texts, in the order of their numbers.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.ends.len() as u32).map(|id| self.name(id))
    }

    /// How many texts there are.
    pub fn count(&self) -> usize {
        self.ends.len()
    }
}

#[inline]
fn slice<'a>(text: &'a str, ends: &[usize], id: u32) -> &'a str {
    let start = id.checked_sub(1).map_or(0, |before| ends[before as usize]);
    &text[start..ends[id as usize]]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_show_as_escapes() {
        assert_eq!(visible("a\x1b[2Jb\n\u{9b}é"), r"a\u{1b}[2Jb\n\u{9b}é");
    }
}
