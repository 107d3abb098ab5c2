//! Levels as numbers. 30 is information to pino and a warning to Python, so a number
//! is read on a scale. The scales are entries of the vocabulary.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use super::condition::Condition;
use crate::trace::Level;
use crate::trace::text::{closest, listed};

/// One way to number the levels.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Entry")]
pub struct Scale {
    name: String,
    /// In the order of their numbers.
    starts: Vec<LevelStart>,
    /// What shows that a record's number is on this scale.
    pub(super) shown_by: Condition,
}

/// The lowest number of a level.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct LevelStart {
    number: i64,
    level: Level,
}

/// A scale as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: String,
    starts: BTreeMap<String, i64>,
    #[serde(default)]
    shown_by: Condition,
}

impl TryFrom<Entry> for Scale {
    type Error = String;

    fn try_from(entry: Entry) -> Result<Self, String> {
        let mut starts = Vec::new();
        for (name, number) in entry.starts {
            let level = level_named(&name)?;
            starts.push(LevelStart { number, level });
        }
        starts.sort_unstable();
        Ok(Self {
            name: entry.name,
            starts,
            shown_by: entry.shown_by,
        })
    }
}

impl Scale {
    /// The level of a number. A number between the starts of two levels belongs to the lower start.
    pub fn level(&self, number: i64) -> Option<Level> {
        let start = self.starts.iter().rfind(|start| start.number <= number)?;
        Some(start.level)
    }
}

/// Reads a level's name in an entry.
pub(super) fn level_named(name: &str) -> Result<Level, String> {
    Level::parse(name).ok_or_else(|| {
        format!("`{name}` is no level; write trace, debug, info, warning, error or fatal")
    })
}

/// The scales of a vocabulary, in the order in which they are tried.
#[derive(Clone, Debug, Default)]
pub(super) struct Scales {
    pub list: Vec<Arc<Scale>>,
}

impl Scales {
    pub fn preceded_by(&self, others: Vec<Scale>) -> Self {
        let mut list: Vec<_> = others.into_iter().map(Arc::new).collect();
        list.extend_from_slice(&self.list);
        Self { list }
    }

    pub fn named(&self, name: &str) -> Result<Arc<Scale>, String> {
        for scale in &self.list {
            if scale.name.eq_ignore_ascii_case(name) {
                return Ok(scale.clone());
            }
        }
        let advice = match closest(name, self.names()) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => format!("the scales are {}", self.listed_names()),
        };
        Err(format!("`{name}` is no scale of levels; {advice}"))
    }

    /// All names, for a message.
    pub fn listed_names(&self) -> String {
        listed(self.names(), self.list.len())
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.list.iter().map(|scale| scale.name.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_reaches_up_to_the_next() {
        let scale: Scale = toml::from_str("name = 'a'\nstarts = { info = 1, error = 6 }").unwrap();
        assert_eq!(scale.level(0), None);
        assert_eq!(scale.level(5), Some(Level::Info));
        assert_eq!(scale.level(6), Some(Level::Error));
    }
}
