//! What a field is to its record, and the tables that say so for each name. Most roles are tags.
//! The others are parts from which a time or a duration is made.

use std::collections::BTreeMap;
use std::str::FromStr;

use hashbrown::HashMap;
use serde::Deserialize;

use crate::trace::text::closest;
use crate::trace::{Tag, fold_name};

/// What a field is to its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::ingest) enum Role {
    /// It becomes this tag.
    Tag(Tag),
    /// The day of a time that has none.
    Date,
    /// Nanoseconds to add to the time.
    Nanos,
    Start,
    End,
    /// A duration in any unit.
    Duration,
}

impl Role {
    /// The tag that the field goes into.
    pub fn tag(self) -> Tag {
        match self {
            Self::Tag(tag) => tag,
            Self::Date | Self::Nanos | Self::Start => Tag::TIME,
            Self::End | Self::Duration => Tag::DURATION,
        }
    }

    /// The role's name in an entry of the vocabulary.
    fn name(self) -> &'static str {
        match self {
            Self::Tag(tag) => tag.built_in_name(),
            Self::Date => "date",
            Self::Nanos => "nanos",
            Self::Start => "start",
            Self::End => "end",
            Self::Duration => "duration",
        }
    }

    fn all() -> impl Iterator<Item = Self> {
        let parts = [
            Self::Date,
            Self::Nanos,
            Self::Start,
            Self::End,
            Self::Duration,
        ];
        parts.into_iter().chain(Tag::known().map(Self::Tag))
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if let Some(role) = Self::all().find(|role| role.name() == name) {
            return Ok(role);
        }
        let nearest = closest(name, Self::all().map(Self::name)).unwrap_or("message");
        Err(format!(
            "`{name}` is no role of a field; did you mean `{nearest}`?"
        ))
    }
}

/// A table as it is written: for each role, by its name, the fields that play it.
pub(super) type RoleEntry = BTreeMap<String, Names>;

/// The field names for one role. If a record has several of them, the first in the list is used.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Names {
    One(String),
    Several(Vec<String>),
}

/// The role of a name.
#[derive(Clone, Copy, Debug)]
pub(super) struct RankedRole {
    pub role: Role,
    /// The name's position in the role's list of names. The lowest rank is preferred.
    pub rank: usize,
}

/// The roles of field names, for look-up by name.
#[derive(Debug, Default)]
pub(super) struct RoleTable {
    by_folded_name: HashMap<String, RankedRole>,
}

impl RoleTable {
    pub fn of(entry: RoleEntry) -> Result<Self, String> {
        let mut by_folded_name = HashMap::new();
        for (role, names) in entry {
            let role = role.parse()?;
            let names = match names {
                Names::One(name) => vec![name],
                Names::Several(names) => names,
            };
            for (rank, name) in names.iter().enumerate() {
                by_folded_name.insert(fold_name(name), RankedRole { role, rank });
            }
        }
        Ok(Self { by_folded_name })
    }

    pub fn get(&self, folded_name: &str) -> Option<RankedRole> {
        self.by_folded_name.get(folded_name).copied()
    }
}
