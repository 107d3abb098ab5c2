//! The fourth layer of reading: which field of a record is its time, level, agent, duration or parent,
//! and on which scale. What is known of each producer is data, in `producers.toml`; a user's file of
//! the same shape adds to it. `docs/vocabulary.md` describes the entries.

mod binding;
mod claims;
mod condition;
mod fields;
mod guesses;
mod inference;
mod producer;
mod scale;
mod span;

use std::path::Path;
use std::sync::{Arc, LazyLock};

use hashbrown::HashMap;
use serde::Deserialize;

pub(super) use binding::{Binding, spells_levels_out};
pub(super) use claims::{Naming, Role, role_of_name};
pub(super) use fields::Fields;
pub(super) use guesses::{Guesses, Record};
pub use producer::{Producer, Sample as ProducerSample};
pub use scale::Scale;

use crate::trace::text::{closest, listed};
use crate::trace::{Level, fold_name};
use crate::{Error, Result};

/// What is known of the names and the scales that programs use.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    /// The first that fits a record is its producer.
    producers: Vec<Arc<Producer>>,
    scales: Vec<Arc<Scale>>,
    general: Arc<General>,
}

/// A file of entries.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entries {
    #[serde(default, rename = "producer")]
    producers: Vec<producer::Entry>,
    #[serde(default, rename = "scale")]
    scales: Vec<Scale>,
    general: Option<GeneralEntry>,
}

/// The names that many programs use.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GeneralEntry {
    fields: producer::RoleNames,
    table_fields: producer::RoleNames,
    span_fields: producer::RoleNames,
    hints: std::collections::BTreeMap<Hint, Vec<String>>,
}

/// What a field tells about its record, beside being a tag of its own.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
enum Hint {
    /// It is the level, if it holds a level's name.
    Level,
    /// What went wrong, in words.
    Error,
    /// An HTTP status for certain.
    HttpStatus,
    /// An HTTP status, if the record also has a request.
    Status,
    Method,
    Target,
    /// `false` in a sample that failed.
    Success,
    /// The outcome of a span.
    SpanStatus,
}

/// The general names, folded.
#[derive(Debug, Default)]
struct General {
    fields: producer::Roles,
    table_fields: producer::Roles,
    span_fields: producer::Roles,
    /// Each name's hints, with its place among the names of that hint.
    hints: HashMap<String, Vec<(Hint, usize)>>,
}

impl General {
    fn of(entry: GeneralEntry) -> Result<Self, String> {
        let mut hints: HashMap<String, Vec<_>> = HashMap::new();
        for (hint, names) in entry.hints {
            for (place, name) in names.iter().enumerate() {
                hints
                    .entry(fold_name(name))
                    .or_default()
                    .push((hint, place));
            }
        }
        Ok(Self {
            fields: producer::roles(entry.fields)?,
            table_fields: producer::roles(entry.table_fields)?,
            span_fields: producer::roles(entry.span_fields)?,
            hints,
        })
    }
}

impl Vocabulary {
    /// What `backtrail` knows by itself.
    pub fn built_in() -> &'static Self {
        static BUILT_IN: LazyLock<Vocabulary> = LazyLock::new(|| {
            Vocabulary::default()
                .with(include_str!("producers.toml"))
                .expect("the built-in entries are valid")
        });
        &BUILT_IN
    }

    /// The built-in vocabulary, with the entries of a user's file before its own.
    pub fn load(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).map_err(Error::io(path))?;
        let invalid = |problem| Error::in_file(path.display(), problem);
        let vocabulary = Self::built_in().with(&text).map_err(invalid)?;
        let own_count = vocabulary.producers.len() - Self::built_in().producers.len();
        for producer in &vocabulary.producers[..own_count] {
            producer.check_pattern().map_err(invalid)?;
        }
        Ok(vocabulary)
    }

    fn with(&self, text: &str) -> Result<Self, String> {
        let entries: Entries =
            toml::from_str(text).map_err(|error| error.to_string().trim_end().to_owned())?;
        let mut more = self.clone();
        more.scales
            .splice(..0, entries.scales.into_iter().map(Arc::new));
        if let Some(general) = entries.general {
            if !self.producers.is_empty() {
                return Err("only [[producer]] and [[scale]] entries can be added".into());
            }
            more.general = Arc::new(General::of(general)?);
        }
        let mut producers = Vec::new();
        for entry in entries.producers {
            let name = entry.name.clone();
            let producer = Producer::of(entry, &more)
                .map_err(|problem| format!("producer `{name}`: {problem}"))?;
            producers.push(Arc::new(producer));
        }
        more.producers.splice(..0, producers);
        Ok(more)
    }

    /// The producers, in the order in which they are tried.
    pub fn producers(&self) -> &[Arc<Producer>] {
        &self.producers
    }

    /// The scale of levels that has this name.
    pub fn scale(&self, name: &str) -> Result<Arc<Scale>, String> {
        if let Some(scale) = self
            .scales
            .iter()
            .find(|scale| scale.name.eq_ignore_ascii_case(name))
        {
            return Ok(scale.clone());
        }
        let advice = match closest(name, self.scales.iter().map(|scale| scale.name.as_str())) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => format!("the scales are {}", self.scale_names()),
        };
        Err(format!("`{name}` is no scale of levels; {advice}"))
    }

    fn scale_names(&self) -> String {
        listed(self.scales.iter().map(|scale| &scale.name), usize::MAX)
    }
}

/// Reads a level's name in an entry.
fn level_named(name: &str) -> Result<Level, String> {
    Level::parse(name).ok_or_else(|| {
        format!("`{name}` is no level; write trace, debug, info, warning, error or fatal")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_pattern_is_valid() {
        for producer in Vocabulary::built_in().producers() {
            assert_eq!(producer.check_pattern(), Ok(()));
        }
    }

    #[test]
    fn a_mistake_in_an_entry_is_named() {
        let problem = |text| Vocabulary::built_in().with(text).unwrap_err();
        assert!(
            problem("[[producer]]\nname = 'a'\nhas = ['x']\nlevels = 'syslgo'")
                .contains("did you mean `syslog`")
        );
        assert!(
            problem("[[producer]]\nname = 'a'\nhas = ['x']\nfields = { agnet = 'x' }")
                .contains("`agent`")
        );
        assert!(problem("[[producer]]\nname = 'a'").contains("`has`"));
    }
}
