//! Fields whose names say nothing, but whose values in the first records are times or levels.
//! A guess is the weakest claim to a role.

use hashbrown::HashMap;

use super::claim::role_of_name;
use crate::ingest::options::Options;
use crate::trace::Level;
use crate::trace::time::{Day, Stamp};

/// The names and values of one record.
pub(in crate::ingest) type Record<'a> = Vec<(&'a str, &'a str)>;

/// A count since 1970 below this, in nanoseconds, is before 1988, and so more likely something else.
const MIN_NANOS_SINCE_1970: i64 = 2_i64.pow(59);
/// Names under which a large number is a time, beside those with `time` in them.
const EPOCH_NAMES: [&str; 5] = ["t", "ts", "at", "created", "epoch"];
/// A shorter value that could be a level, such as `E`, is more likely a grade or a code.
const MIN_LEVEL_LENGTH: usize = 3;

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
        Self {
            times: time_fields(records, options),
            level: level_field(records, options),
        }
    }
}

fn time_fields(records: &[Record], options: &Options) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for &(name, value) in records.iter().flatten() {
        if value.is_empty() || names.iter().any(|known| known == name) {
            continue;
        }
        if holds_time(name, value) && role_of_name(name, options).is_none() {
            names.push(name.to_owned());
        }
    }
    names
}

fn holds_time(name: &str, value: &str) -> bool {
    match Stamp::parse(value) {
        Some(Stamp::Wall { day, .. }) => {
            let has_full_date = matches!(day, Day::Full { .. } | Day::Unordered(..));
            has_full_date && value.contains(':')
        }
        Some(Stamp::Epoch(nanos)) => nanos > MIN_NANOS_SINCE_1970 && is_named_like_time(name),
        _ => false,
    }
}

fn is_named_like_time(name: &str) -> bool {
    let last_part = name.rsplit('.').next().unwrap_or(name).to_lowercase();
    last_part.contains("time") || EPOCH_NAMES.contains(&last_part.as_str())
}

fn level_field(records: &[Record], options: &Options) -> Option<String> {
    let mut has_only_levels: HashMap<&str, bool> = HashMap::new();
    for &(name, value) in records.iter().flatten() {
        if value.is_empty() {
            continue;
        }
        let is_level = value.len() >= MIN_LEVEL_LENGTH && Level::parse(value).is_some();
        let only_levels_so_far = has_only_levels.entry(name).or_insert(true);
        if !is_level {
            *only_levels_so_far = false;
        }
    }
    for &(name, _) in records.iter().flatten() {
        if has_only_levels.get(name) == Some(&true) && role_of_name(name, options).is_none() {
            return Some(name.to_owned());
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_show_a_time_and_a_level() {
        let records = [
            vec![("grade", "E"), ("mood", "info"), ("born", "2026-03-04")],
            vec![
                ("grade", "I"),
                ("mood", "error"),
                ("seen", "2026-03-04 10:00:01"),
            ],
        ];
        let guesses = Guesses::of(&records, &Options::default());
        assert_eq!(guesses.times, ["seen"]);
        assert_eq!(guesses.level.as_deref(), Some("mood"));
    }
}
