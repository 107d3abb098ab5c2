//! The colours of groups. A group's colour follows from its name, and not from its rank in a chart.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use crate::plot::picture::colours::{AMBER, BLUE, Colour, GREEN, PINK, PURPLE};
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

/// The colours of a trace's groups.
#[derive(Clone, Default)]
pub struct Palette {
    /// For each group that is known, an index of `COLOURS`.
    places: HashMap<String, usize>,
}

impl Palette {
    /// Gives each of a trace's groups the colour of its name, or the next one if that is taken. Each
    /// colour is used once before any is used again.
    pub fn of(names: BTreeSet<String>) -> Self {
        let mut places = HashMap::new();
        let mut is_taken = [false; COLOURS.len()];
        for name in names {
            if !is_taken.contains(&false) {
                is_taken.fill(false);
            }
            let mut place = place_of_name(&name);
            while is_taken[place] {
                place = (place + 1) % COLOURS.len();
            }
            is_taken[place] = true;
            places.insert(name, place);
        }
        Self { places }
    }

    /// This palette, or if it knows none of some groups, one for them.
    pub(in crate::plot) fn or_of<'n>(&self, names: impl Iterator<Item = &'n str>) -> Self {
        let names: BTreeSet<String> = names.map(str::to_owned).collect();
        if names.iter().any(|name| self.places.contains_key(name)) {
            self.clone()
        } else {
            Self::of(names)
        }
    }

    pub(in crate::plot) fn colour(&self, name: &str) -> Colour {
        let place = self.places.get(name).copied();
        COLOURS[place.unwrap_or_else(|| place_of_name(name))]
    }

    /// The line of a group, which differs from the lines that a chart has already.
    pub(in crate::plot) fn stroke(&self, name: &str, width: f64, taken: &[Stroke]) -> Stroke {
        let colour = self.colour(name);
        let alike = taken.iter().filter(|other| other.colour == colour).count();
        Stroke::new(colour, width).with(PATTERNS[alike % PATTERNS.len()])
    }
}

/// Unlike a library's hash, this one is the same in every release. Names that differ only in their last
/// digit get different colours.
fn place_of_name(name: &str) -> usize {
    let add = |hash: u32, byte: u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    name.bytes().fold(0, add) as usize % COLOURS.len()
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
