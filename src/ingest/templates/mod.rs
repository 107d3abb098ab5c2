//! Templates: messages with their variable parts masked, so that a text log has kinds of event.
//!
//! [`mask`] turns a message into its shape by looking at that message alone. The [`Miner`] then joins
//! shapes that differ in a word that varies. The result does not depend on the order of the messages.

mod mask;
mod miner;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

pub use mask::{VARIABLE, mask};
pub use miner::Miner;

/// A set of templates, which applies to any message.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct Templates {
    list: Vec<String>,
    /// The templates by their text.
    exact: HashMap<String, usize>,
    /// For each number of words, the sets of places at which templates have a variable, fewest first.
    holes: HashMap<usize, Vec<u64>>,
}

/// The places of a shape's words that are variables, as bits.
fn holes_of(shape: &str) -> u64 {
    shape
        .split(' ')
        .zip(0..)
        .filter(|(word, _)| *word == VARIABLE)
        .fold(0, |holes, (_, place)| {
            holes | 1u64.checked_shl(place).unwrap_or(0)
        })
}

impl From<Vec<String>> for Templates {
    fn from(list: Vec<String>) -> Self {
        let mut holes: HashMap<usize, Vec<u64>> = HashMap::new();
        for template in &list {
            holes
                .entry(template.split(' ').count())
                .or_default()
                .push(holes_of(template));
        }
        for sets in holes.values_mut() {
            sets.sort_unstable_by_key(|set| (set.count_ones(), *set));
            sets.dedup();
        }
        Self {
            exact: list.iter().cloned().zip(0..).collect(),
            list,
            holes,
        }
    }
}

impl From<Templates> for Vec<String> {
    fn from(templates: Templates) -> Self {
        templates.list
    }
}

impl Templates {
    /// The template of a message. If none fits, the message's own shape is left in `shape`.
    pub fn find(&self, message: &str, shape: &mut String) -> Option<&str> {
        mask(message, shape);
        let index = self.exact.get(shape).or_else(|| {
            let (words, own): (Vec<&str>, _) = (shape.split(' ').collect(), holes_of(shape));
            let mut general = String::with_capacity(shape.len());
            self.holes
                .get(&words.len())?
                .iter()
                .filter(|holes| **holes & own == own)
                .find_map(|holes| {
                    general.clear();
                    words.iter().enumerate().for_each(|(place, word)| {
                        general.extend([
                            if holes >> place & 1 == 1 {
                                VARIABLE
                            } else {
                                word
                            },
                            " ",
                        ])
                    });
                    self.exact.get(general.trim_end_matches(' '))
                })
        });
        index.map(|index| self.list[*index].as_str())
    }
}
