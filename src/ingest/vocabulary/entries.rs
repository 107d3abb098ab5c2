//! The [`Vocabulary`]: the entries of `producers.toml`, and those of a user's file before them.
//! Reading a file checks every entry, so that a mistake is named before any trace is read.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use super::general::{GeneralEntry, GeneralNames};
use super::producer::{self, Producer};
use super::scale::{Scale, Scales};
use crate::{Error, Result};

/// What is known of the names and the scales that programs use.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    /// The first that fits a record is its producer.
    producers: Vec<Arc<Producer>>,
    pub(super) scales: Scales,
    pub(super) general: Arc<GeneralNames>,
}

/// A file of entries, as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EntryFile {
    #[serde(default, rename = "producer")]
    producers: Vec<producer::Entry>,
    #[serde(default, rename = "scale")]
    scales: Vec<Scale>,
    general: Option<GeneralEntry>,
}

impl Vocabulary {
    /// What `backtrail` knows by itself.
    pub fn built_in() -> &'static Self {
        static BUILT_IN: LazyLock<Vocabulary> = LazyLock::new(|| {
            Vocabulary::default()
                .with_entries(include_str!("producers.toml"))
                .expect("the built-in entries are valid")
        });
        &BUILT_IN
    }

    /// The built-in vocabulary, with the entries of a user's file before its own.
    pub fn load(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).map_err(Error::io(path))?;
        let invalid = |problem| Error::in_file(path.display(), problem);
        let built_in = Self::built_in();
        let vocabulary = built_in.with_entries(&text).map_err(invalid)?;
        // Compiling a pattern is slow, so the built-in ones are checked by a test.
        let added_count = vocabulary.producers.len() - built_in.producers.len();
        for producer in &vocabulary.producers[..added_count] {
            producer.check_pattern().map_err(invalid)?;
        }
        Ok(vocabulary)
    }

    /// This vocabulary, with the entries of a TOML text before its own.
    fn with_entries(&self, text: &str) -> Result<Self, String> {
        let file: EntryFile =
            toml::from_str(text).map_err(|error| error.to_string().trim_end().to_owned())?;
        let is_built_in_file = self.producers.is_empty();
        let general = match file.general {
            None => self.general.clone(),
            Some(entry) if is_built_in_file => Arc::new(GeneralNames::of(entry)?),
            Some(_) => return Err("only [[producer]] and [[scale]] entries can be added".into()),
        };
        let scales = self.scales.preceded_by(file.scales);
        let mut producers = Vec::new();
        for entry in file.producers {
            let name = entry.name.clone();
            let producer = Producer::of(entry, &scales)
                .map_err(|problem| format!("producer `{name}`: {problem}"))?;
            producers.push(Arc::new(producer));
        }
        producers.extend_from_slice(&self.producers);
        Ok(Self {
            producers,
            scales,
            general,
        })
    }

    /// The producers, in the order in which they are tried.
    pub fn producers(&self) -> &[Arc<Producer>] {
        &self.producers
    }

    /// The producer of records with these names.
    pub(super) fn producer_of(&self, folded_names: &[String]) -> Option<&Arc<Producer>> {
        self.producers
            .iter()
            .find(|producer| producer.has_fields(folded_names))
    }

    /// The scale of levels that has this name.
    pub fn scale(&self, name: &str) -> Result<Arc<Scale>, String> {
        self.scales.named(name)
    }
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
        let problem = |text| Vocabulary::built_in().with_entries(text).unwrap_err();
        let wrong_scale = "[[producer]]\nname = 'a'\nhas = ['x']\nlevels = 'syslgo'";
        assert!(problem(wrong_scale).contains("did you mean `syslog`"));
        let wrong_role = "[[producer]]\nname = 'a'\nhas = ['x']\nfields = { agnet = 'x' }";
        assert!(problem(wrong_role).contains("`agent`"));
        assert!(problem("[[producer]]\nname = 'a'").contains("`has`"));
    }
}
