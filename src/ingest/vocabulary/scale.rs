//! Levels as numbers. 30 is information to pino and a warning to Python, so each needs its scale.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::condition::Condition;
use crate::trace::Level;

/// One way to number the levels.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Entry")]
pub struct Scale {
    pub(super) name: String,
    /// The lowest number of each level, in rising order.
    starts: Vec<(i64, Level)>,
    /// What shows that a record's number is on this scale.
    pub(super) shown_by: Condition,
}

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
        for (name, number) in &entry.starts {
            starts.push((*number, super::level_named(name)?));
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
    /// The level of a number. One between two levels' numbers has that of the lower number.
    pub fn level(&self, number: i64) -> Option<Level> {
        let (_, level) = self
            .starts
            .iter()
            .rev()
            .find(|(start, _)| *start <= number)?;
        Some(*level)
    }
}
