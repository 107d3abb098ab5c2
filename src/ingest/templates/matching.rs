//! Finds the template of a message. Its shape is looked up as it is, and then with more and more of
//! its words masked, at the places where some template of its length has variables.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::mask::{MAX_WORDS, VARIABLE, mask};

/// A set of templates, which applies to any message.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct Templates {
    list: Vec<String>,
    index_by_text: HashMap<String, usize>,
    /// For each number of words, the places at which templates of that length have their variables.
    /// Each list starts with the fewest variables.
    variables_by_length: HashMap<usize, Vec<VariablePlaces>>,
}

/// Which words of a shape are variables, with a bit for each word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct VariablePlaces {
    bits: u64,
}

impl VariablePlaces {
    fn of(shape: &str) -> Self {
        let mut bits = 0;
        for (place, word) in shape.split(' ').take(MAX_WORDS).enumerate() {
            if word == VARIABLE {
                bits |= 1 << place;
            }
        }
        Self { bits }
    }

    fn count(self) -> u32 {
        self.bits.count_ones()
    }

    fn contains(self, place: usize) -> bool {
        self.bits & (1 << place) != 0
    }

    fn contains_all(self, other: Self) -> bool {
        self.bits & other.bits == other.bits
    }
}

impl From<Vec<String>> for Templates {
    fn from(list: Vec<String>) -> Self {
        let mut index_by_text = HashMap::new();
        let mut variables_by_length: HashMap<usize, Vec<VariablePlaces>> = HashMap::new();
        for (index, template) in list.iter().enumerate() {
            index_by_text.insert(template.clone(), index);
            let length = template.split(' ').count();
            let of_length = variables_by_length.entry(length).or_default();
            of_length.push(VariablePlaces::of(template));
        }
        for of_length in variables_by_length.values_mut() {
            of_length.sort_unstable_by_key(|places| (places.count(), *places));
            of_length.dedup();
        }
        Self {
            list,
            index_by_text,
            variables_by_length,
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
        let index = match self.index_by_text.get(shape) {
            Some(index) => *index,
            None => self.find_more_general(shape)?,
        };
        Some(&self.list[index])
    }

    /// The index of a template that differs from a shape only where the template has variables.
    /// If several do, the template with the fewest variables wins.
    fn find_more_general(&self, shape: &str) -> Option<usize> {
        let words: Vec<&str> = shape.split(' ').collect();
        let own_variables = VariablePlaces::of(shape);
        let mut candidate = String::with_capacity(shape.len());
        for variables in self.variables_by_length.get(&words.len())? {
            if !variables.contains_all(own_variables) {
                continue;
            }
            candidate.clear();
            for (place, word) in words.iter().enumerate() {
                if variables.contains(place) {
                    candidate.push_str(VARIABLE);
                } else {
                    candidate.push_str(word);
                }
                candidate.push(' ');
            }
            if let Some(index) = self.index_by_text.get(candidate.trim_end_matches(' ')) {
                return Some(*index);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_template_with_the_fewest_variables_wins() {
        let list = vec!["<*> left <*> today".into(), "ann left <*> today".into()];
        let templates = Templates::from(list);
        let mut shape = String::new();
        let of_ann = templates.find("ann left home today", &mut shape);
        assert_eq!(of_ann, Some("ann left <*> today"));
        let of_bob = templates.find("bob left home today", &mut shape);
        assert_eq!(of_bob, Some("<*> left <*> today"));
    }
}
