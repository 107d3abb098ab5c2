//! Fields whose names say nothing, but whose values in the first records are times or levels.

use hashbrown::HashMap;

use super::role_of_name;
use crate::ingest::Options;
use crate::trace::Level;
use crate::trace::time::{Day, Stamp};

/// The names and values of one record.
pub(in crate::ingest) type Record<'a> = Vec<(&'a str, &'a str)>;

/// A count since 1970 below this, in nanoseconds, is before 1988, and so more likely something else.
const EARLIEST_EPOCH: i64 = 1 << 59;

/// The roles that a file's values suggest. They count only in a record with no better name for them.
#[derive(Clone, Debug, Default)]
pub(in crate::ingest) struct Guesses {
    /// The fields that hold a full time, in the order of the records.
    pub times: Vec<String>,
    /// A field that holds nothing but levels.
    pub level: Option<String>,
}

impl Guesses {
    pub fn of(records: &[Record], options: &Options) -> Self {
        let mut guesses = Self::default();
        let mut is_level: HashMap<&str, bool> = HashMap::new();
        for (name, value) in records
            .iter()
            .flatten()
            .filter(|(_, value)| !value.is_empty())
        {
            *is_level.entry(name).or_insert(true) &=
                value.len() > 2 && Level::parse(value).is_some();
            let is_new = !guesses.times.iter().any(|known| known == name);
            if is_new && holds_time(name, value) && role_of_name(name, options).is_none() {
                guesses.times.push((*name).to_owned());
            }
        }
        let mut names = records.iter().flatten().map(|(name, _)| *name);
        let level = names.find(|name| {
            is_level.get(name) == Some(&true) && role_of_name(name, options).is_none()
        });
        guesses.level = level.map(str::to_owned);
        guesses
    }
}

fn holds_time(name: &str, value: &str) -> bool {
    match Stamp::parse(value) {
        Some(Stamp::Wall {
            day: Day::Full(..) | Day::Unordered(..),
            ..
        }) => value.contains(':'),
        Some(Stamp::Epoch(nanos)) => {
            let last_part = name.rsplit('.').next().unwrap_or(name).to_lowercase();
            let is_called_time = last_part.contains("time")
                || ["t", "ts", "at", "created", "epoch"].contains(&&*last_part);
            nanos > EARLIEST_EPOCH && is_called_time
        }
        _ => false,
    }
}
