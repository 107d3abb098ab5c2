//! The names that many programs use, from the `[general]` entry of `producers.toml`. They count where
//! neither the user nor a record's producer names a field for a role.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use serde::Deserialize;

use super::role::{RoleEntry, RoleTable};
use crate::trace::fold_name;

/// The last parts of names that are a level's, however deep they are nested.
const LEVEL_NAMES: [&str; 5] = ["level", "severity", "loglevel", "levelname", "lvl"];

/// The entry as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GeneralEntry {
    fields: RoleEntry,
    table_fields: RoleEntry,
    span_fields: RoleEntry,
    hints: BTreeMap<Hint, Vec<String>>,
}

/// What a field tells about its record, beside being a tag of its own.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
pub(super) enum Hint {
    /// The field is the level, if it holds a level's name.
    Level,
    /// What went wrong, in words.
    Error,
    /// An HTTP status for certain.
    HttpStatus,
    /// An HTTP status, if the record also has a request.
    Status,
    /// The method of an HTTP request.
    Method,
    /// The path or the URL of an HTTP request.
    Target,
    /// `false` in a sample that failed.
    Success,
    /// The outcome of a span.
    SpanStatus,
}

/// A hint that a name gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RankedHint {
    pub hint: Hint,
    /// The name's place among those that give this hint, where the likeliest is first.
    pub rank: usize,
}

/// The general names, folded.
#[derive(Debug, Default)]
pub(super) struct GeneralNames {
    /// The roles of fields in any record.
    pub fields: RoleTable,
    /// The roles of fields that count only in a table, a span, or a line that names its span.
    pub table_fields: RoleTable,
    /// The roles of fields that count only in a span.
    pub span_fields: RoleTable,
    hints: HashMap<String, Vec<RankedHint>>,
}

impl GeneralNames {
    pub fn of(entry: GeneralEntry) -> Result<Self, String> {
        let mut hints: HashMap<String, Vec<RankedHint>> = HashMap::new();
        for (hint, names) in entry.hints {
            for (rank, name) in names.iter().enumerate() {
                let of_name = hints.entry(fold_name(name)).or_default();
                of_name.push(RankedHint { hint, rank });
            }
        }
        Ok(Self {
            fields: RoleTable::of(entry.fields)?,
            table_fields: RoleTable::of(entry.table_fields)?,
            span_fields: RoleTable::of(entry.span_fields)?,
            hints,
        })
    }

    /// The hints that a name gives. A dotted name gives the hints of its end, if that end has
    /// several parts, as in `attributes.http.status_code`, or names a level, as in `body.level`.
    /// Any other single part, such as `status`, is too vague.
    pub fn hints_of(&self, folded_name: &str) -> &[RankedHint] {
        if let Some(hints) = self.hints.get(folded_name) {
            return hints;
        }
        for (dot, _) in folded_name.match_indices('.') {
            let end = &folded_name[dot + 1..];
            let says_enough = end.contains('.') || LEVEL_NAMES.contains(&end);
            if says_enough && let Some(hints) = self.hints.get(end) {
                return hints;
            }
        }
        &[]
    }
}
