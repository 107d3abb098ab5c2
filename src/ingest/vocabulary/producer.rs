//! One program's way to write a record: an entry of the vocabulary, checked and made ready.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use regex::Regex;
use serde::Deserialize;

use super::condition::Condition;
use super::{Role, Scale, Vocabulary};
use crate::trace::quantity::Dimension;
use crate::trace::time::TimeFormat;
use crate::trace::{Level, fold_name};

/// One name, or several of which the first that a record has counts.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Names {
    One(String),
    Several(Vec<String>),
}

/// For each role, by its name, the fields that play it.
pub(super) type RoleNames = BTreeMap<String, Names>;

/// For each field, by its folded name, its role and its place among the names of that role.
pub(super) type Roles = HashMap<String, (Role, usize)>;

pub(super) fn roles(names: RoleNames) -> Result<Roles, String> {
    let mut roles = Roles::new();
    for (role, names) in names {
        let role = role.parse()?;
        let names = match names {
            Names::One(name) => vec![name],
            Names::Several(names) => names,
        };
        for (place, name) in names.iter().enumerate() {
            roles.insert(fold_name(name), (role, place));
        }
    }
    Ok(roles)
}

/// An entry as it is written.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Entry {
    pub name: String,
    has: Vec<String>,
    pattern: Option<String>,
    fields: RoleNames,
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
    /// Its test.
    pub sample: Option<Sample>,
    /// The folded names that its records have or, with a pattern, texts that its lines have.
    has: Vec<String>,
    pattern: Option<String>,
    /// Compiling takes longer than reading a small file, so it waits for a file that has the marks.
    regex: OnceLock<Option<Regex>>,
    pub(super) roles: Roles,
    pub(super) time_format: Option<TimeFormat>,
    pub(super) is_utc: bool,
    /// The nanoseconds that a duration's bare number counts.
    pub(super) duration_factor: Option<f64>,
    pub(super) duration_if: Condition,
    pub(super) scale: Option<Arc<Scale>>,
    pub(super) words: HashMap<String, Level>,
    pub(super) default_level: Option<Level>,
    pub(super) error_if: Condition,
    pub(super) ignore_if: Condition,
    pub(super) is_spans: bool,
    /// The number of the kind `internal`, which `server`, `client`, `producer` and `consumer` follow.
    pub(super) first_span_kind: Option<usize>,
    pub(super) wraps_lines: bool,
    pub(super) key_value_lists: Vec<String>,
}

impl Producer {
    pub(super) fn of(entry: Entry, vocabulary: &Vocabulary) -> Result<Self, String> {
        if entry.name.is_empty() || entry.has.is_empty() && entry.pattern.is_none() {
            return Err("it needs a `name`, and `has` or `pattern` to be recognised by".into());
        }
        let factor = |unit: &str| {
            Dimension::Duration
                .factor(unit)
                .ok_or_else(|| format!("`{unit}` is no unit; write ns, us, ms or s"))
        };
        let time_format = entry.time_format.map(|format| format.parse::<TimeFormat>());
        let mut words = HashMap::new();
        for (word, level) in entry.words {
            words.insert(word, super::level_named(&level)?);
        }
        let has = match entry.pattern {
            Some(_) => entry.has,
            None => entry.has.iter().map(|name| fold_name(name)).collect(),
        };
        Ok(Self {
            name: entry.name,
            sample: entry.sample,
            has,
            pattern: entry.pattern,
            regex: OnceLock::new(),
            roles: roles(entry.fields)?,
            time_format: time_format.transpose().map_err(|error| error.to_string())?,
            is_utc: entry.is_utc,
            duration_factor: entry.duration_unit.as_deref().map(factor).transpose()?,
            duration_if: entry.duration_if,
            scale: entry
                .levels
                .map(|name| vocabulary.scale(&name))
                .transpose()?,
            words,
            default_level: entry
                .default_level
                .as_deref()
                .map(super::level_named)
                .transpose()?,
            error_if: entry.error_if,
            ignore_if: entry.ignore_if,
            is_spans: entry.is_spans,
            first_span_kind: entry.first_span_kind,
            wraps_lines: entry.wraps_lines,
            key_value_lists: entry.key_value_lists,
        })
    }

    pub(super) fn check_pattern(&self) -> Result<(), String> {
        match self.pattern.as_deref().map(Regex::new) {
            Some(Err(error)) => Err(format!("producer `{}`: {error}", self.name)),
            _ => Ok(()),
        }
    }

    /// Whether a record with these names is this producer's.
    pub(super) fn has_fields(&self, folded_names: &[String]) -> bool {
        self.pattern.is_none() && self.has.iter().all(|name| folded_names.contains(name))
    }

    /// The pattern of this producer's lines, if it has one and a text has its marks.
    pub(in crate::ingest) fn pattern_for(&self, text: &str) -> Option<&Regex> {
        let pattern = self.pattern.as_ref()?;
        if !self.has.iter().all(|mark| text.contains(mark)) {
            return None;
        }
        self.regex.get_or_init(|| Regex::new(pattern).ok()).as_ref()
    }
}
