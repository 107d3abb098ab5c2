//! The colours of groups. A group's colour follows from its name, and not from its rank in a chart.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;

use crate::plot::picture::colours::{AMBER, BLUE, Colour, GREEN, GROUND, INK, PINK, PURPLE, mix};
use crate::plot::picture::{Pattern, Stroke};

/// They are far enough apart to be told in a thin line, on white and on black.
const COLOURS: [Colour; 10] = [
    BLUE,
    AMBER,
    GREEN,
    PINK,
    PURPLE,
    Colour(0x56, 0xC4, 0xE9),
    Colour(0x96, 0x5F, 0x35),
    Colour(0x9D, 0xB8, 0x1C),
    Colour(0xD0, 0x1F, 0x96),
    Colour(0x55, 0x6B, 0x7D),
];
/// Where groups in one chart share a colour, these tell them apart. Plain dashes are kept for a baseline.
const PATTERNS: [Pattern; 3] = [Pattern::Solid, Pattern::LongDashed, Pattern::Dotted];

/// A few groups get only the first of the colours, which are the clearest.
const CLEAREST: usize = 5;

/// A colour, in one of its shades.
#[derive(Clone, Copy)]
struct Tint {
    /// An index of `COLOURS`.
    hue: usize,
    /// How many times all colours have been used before.
    round: usize,
}

/// The colours of a trace's groups.
#[derive(Clone, Default)]
pub struct Palette {
    tints: HashMap<String, Tint>,
}

impl Palette {
    /// The palette of some groups with their sizes. Where there are more than colours, the largest get theirs first.
    pub fn of_sizes(sizes: BTreeMap<String, u64>) -> Self {
        let mut groups: Vec<(String, u64)> = sizes.into_iter().collect();
        if groups.len() > COLOURS.len() {
            groups.sort_by_key(|(_, size)| Reverse(*size));
        }
        Self::of(groups.into_iter().map(|(name, _)| name).collect())
    }

    /// Gives each of a trace's groups the colour of its name, or the next one if that is taken. Once all
    /// are taken, they come again in another shade.
    pub fn of(names: Vec<String>) -> Self {
        let hues = if names.len() <= CLEAREST {
            CLEAREST
        } else {
            COLOURS.len()
        };
        let mut tints = HashMap::new();
        let mut is_taken = vec![false; hues];
        for (place, name) in names.into_iter().enumerate() {
            if place % hues == 0 {
                is_taken.fill(false);
            }
            let mut hue = hash_of(&name) % hues;
            while is_taken[hue] {
                hue = (hue + 1) % hues;
            }
            is_taken[hue] = true;
            let round = place / hues;
            tints.insert(name, Tint { hue, round });
        }
        Self { tints }
    }

    /// This palette, or if it knows none of some groups, one for them.
    pub(in crate::plot) fn or_of<'n>(&self, names: impl Iterator<Item = &'n str>) -> Self {
        let names: BTreeSet<String> = names.map(str::to_owned).collect();
        if names.iter().any(|name| self.tints.contains_key(name)) {
            self.clone()
        } else {
            Self::of(names.into_iter().collect())
        }
    }

    fn tint(&self, name: &str) -> Tint {
        self.tints.get(name).copied().unwrap_or_else(|| Tint {
            hue: hash_of(name) % COLOURS.len(),
            round: 0,
        })
    }

    pub(in crate::plot) fn colour(&self, name: &str) -> Colour {
        let Tint { hue, round } = self.tint(name);
        match round % 3 {
            0 => COLOURS[hue],
            1 => mix(COLOURS[hue], GROUND, 0.3),
            _ => mix(COLOURS[hue], INK, 0.3),
        }
    }

    /// The line of a group, which differs from those of the groups that a chart has already.
    pub(in crate::plot) fn stroke(&self, name: &str, width: f64, earlier: &[&str]) -> Stroke {
        let hue = self.tint(name).hue;
        let alike = earlier
            .iter()
            .filter(|other| self.tint(other).hue == hue)
            .count();
        Stroke::new(self.colour(name), width).with(PATTERNS[alike % PATTERNS.len()])
    }
}

/// Unlike a library's hash, this one is the same in every release. Names that differ only in their last
/// digit get different colours.
fn hash_of(name: &str) -> usize {
    let add = |hash: u32, byte: u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    name.bytes().fold(0, add) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_groups_have_ten_colours() {
        let names = [
            "api", "db", "cache", "web", "mail", "auth", "cart", "pay", "ship", "log",
        ];
        let palette = Palette::of(names.map(str::to_owned).into());
        let colours = names.map(|name| palette.colour(name));
        assert!(COLOURS.iter().all(|colour| colours.contains(colour)));
    }
}
