//! One program's way to write a record: an entry of the vocabulary, checked and made ready.
//! `docs/vocabulary.md` says what each key of an entry means.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use regex::Regex;
use serde::Deserialize;

use super::condition::Condition;
use super::role::{RoleEntry, RoleTable};
use super::scale::{Scale, Scales, level_named};
use crate::trace::quantity::Dimension;
use crate::trace::time::TimeFormat;
use crate::trace::{Level, fold_name};

/// An entry as it is written.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Entry {
    pub name: String,
    has: Vec<String>,
    pattern: Option<String>,
    fields: RoleEntry,
    time_format: Option<String>,
    is_utc: bool,
    duration_unit: Option<String>,
    duration_if: Condition,
    levels: Option<String>,
    words: BTreeMap<String, String>,
    default_level: Option<String>,
    error_if: Condition,
    ignore_if: Condition,
    is_spans: bool,
    first_span_kind: Option<usize>,
    wraps_lines: bool,
    key_value_lists: Vec<String>,
    sample: Option<Sample>,
}

/// Some records of a producer, and what they must be read as.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sample {
    /// The records.
    pub text: String,
    /// Some tags, joined by commas.
    pub columns: String,
    /// For each event, its values of those tags, joined by commas.
    pub rows: Vec<String>,
}

/// What is known of one program's records.
#[derive(Debug)]
pub struct Producer {
    /// What `summary` calls it.
    pub name: String,
    /// Example records, with which the entry is tested.
    pub sample: Option<Sample>,
    recognition: Recognition,
    pub(super) roles: RoleTable,
    pub(super) time_format: Option<TimeFormat>,
    /// Whether its times are UTC, though they do not say so.
    pub(super) is_utc: bool,
    /// The unit, in nanoseconds, of a duration that is a bare number.
    pub(super) duration_unit: Option<f64>,
    /// Which records have a duration, if not all do.
    pub(super) duration_if: Condition,
    pub(super) scale: Option<Arc<Scale>>,
    /// Its own words for levels.
    pub(super) level_words: HashMap<String, Level>,
    pub(super) default_level: Option<Level>,
    pub(super) error_if: Condition,
    pub(super) ignore_if: Condition,
    pub(super) is_spans: bool,
    /// The number of the kind `internal`, which `server`, `client`, `producer` and `consumer` follow.
    pub(super) first_span_kind: Option<usize>,
    /// Whether its message is a line that another program wrote.
    pub(super) wraps_lines: bool,
    /// The names of the fields that hold lists of keys and values.
    pub(super) key_value_lists: Vec<String>,
}

/// How a producer's records are told from others.
#[derive(Debug)]
enum Recognition {
    /// Each record has fields of these folded names.
    Fields(Vec<String>),
    /// Each record of a text log starts with a pattern.
    Pattern {
        pattern: String,
        /// Texts that each of its files contains.
        markers: Vec<String>,
        /// Compiling takes longer than reading a small file, so it waits for a file with the markers.
        regex: OnceLock<Option<Regex>>,
    },
}

impl Recognition {
    fn new(has: Vec<String>, pattern: Option<String>) -> Self {
        match pattern {
            Some(pattern) => Self::Pattern {
                pattern,
                markers: has,
                regex: OnceLock::new(),
            },
            None => Self::Fields(has.iter().map(|name| fold_name(name)).collect()),
        }
    }
}

impl Producer {
    pub(super) fn of(entry: Entry, scales: &Scales) -> Result<Self, String> {
        let can_be_recognised = !entry.has.is_empty() || entry.pattern.is_some();
        if entry.name.is_empty() || !can_be_recognised {
            return Err("it needs a `name`, and `has` or `pattern` to be recognised by".into());
        }
        let mut level_words = HashMap::new();
        for (word, level) in entry.words {
            level_words.insert(word, level_named(&level)?);
        }
        Ok(Self {
            name: entry.name,
            sample: entry.sample,
            recognition: Recognition::new(entry.has, entry.pattern),
            roles: RoleTable::of(entry.fields)?,
            time_format: parse_optional(entry.time_format, parse_time_format)?,
            is_utc: entry.is_utc,
            duration_unit: parse_optional(entry.duration_unit, parse_duration_unit)?,
            duration_if: entry.duration_if,
            scale: parse_optional(entry.levels, |name| scales.named(name))?,
            level_words,
            default_level: parse_optional(entry.default_level, level_named)?,
            error_if: entry.error_if,
            ignore_if: entry.ignore_if,
            is_spans: entry.is_spans,
            first_span_kind: entry.first_span_kind,
            wraps_lines: entry.wraps_lines,
            key_value_lists: entry.key_value_lists,
        })
    }

    pub(super) fn check_pattern(&self) -> Result<(), String> {
        if let Recognition::Pattern { pattern, .. } = &self.recognition
            && let Err(error) = Regex::new(pattern)
        {
            return Err(format!("producer `{}`: {error}", self.name));
        }
        Ok(())
    }

    /// Whether a record with these names is this producer's.
    pub(super) fn has_fields(&self, folded_names: &[String]) -> bool {
        match &self.recognition {
            Recognition::Fields(needed) => needed.iter().all(|name| folded_names.contains(name)),
            Recognition::Pattern { .. } => false,
        }
    }

    /// The pattern of this producer's lines, if it has one and a text has its markers.
    pub(in crate::ingest) fn pattern_for(&self, text: &str) -> Option<&Regex> {
        let Recognition::Pattern {
            pattern,
            markers,
            regex,
        } = &self.recognition
        else {
            return None;
        };
        if !markers.iter().all(|marker| text.contains(marker)) {
            return None;
        }
        regex.get_or_init(|| Regex::new(pattern).ok()).as_ref()
    }
}

/// Parses the value of a key that an entry may leave out.
fn parse_optional<T>(
    text: Option<String>,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<Option<T>, String> {
    match text {
        Some(text) => Ok(Some(parse(&text)?)),
        None => Ok(None),
    }
}

fn parse_time_format(text: &str) -> Result<TimeFormat, String> {
    text.parse::<TimeFormat>()
        .map_err(|error| error.to_string())
}

fn parse_duration_unit(unit: &str) -> Result<f64, String> {
    let nanos = Dimension::Duration.factor(unit);
    nanos.ok_or_else(|| format!("`{unit}` is no unit; write ns, us, ms or s"))
}
