//! The names of an event's values. Names are interned, so that a tag is a small number.

use std::fmt;
use std::sync::{LazyLock, RwLock};

use hashbrown::HashMap;

use crate::{Error, Result};

/// The name of one value of an event, and of one column of a frame.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Tag(u16);

macro_rules! known_tags {
    ($($index:literal $constant:ident $name:literal,)*) => {
        impl Tag {
            $(#[doc = concat!("The tag `", $name, "`.")] pub const $constant: Tag = Tag($index);)*
        }
        const KNOWN: &[&str] = &[$($name),*];
    };
}

known_tags! {
    0 AGENT_TYPE "agent_type",
    1 AGENT "agent",
    2 ACTION "action",
    3 LEVEL "level",
    4 CLASS "class",
    5 METHOD "method",
    6 LINE "line",
    7 RESOURCE "resource",
    8 MESSAGE "message",
    9 DURATION "duration_ms",
    10 ROUTING_KEY "routing_key",
    11 TEMPLATE "template",
    12 RUN "run",
    13 FILE "file",
    14 NOTE "\0note",
    15 TIME "time",
    16 FILE_LINE "file_line",
    17 REQUEST_ID "request_id",
    18 TRACE_ID "trace_id",
    19 SPAN_ID "span_id",
    20 PARENT_ID "parent_id",
    21 RECEIVER "receiver",
    22 CONVERSATION "conversation",
    23 PROTOCOL "protocol",
    24 BODY "body",
    25 BODY_BASE64 "body_base64",
    26 SERVICE "service",
    27 HOST "host",
    28 CONTEXT "context",
    29 STATUS "status",
    30 EXCHANGE "exchange",
    31 STREAM "stream",
    32 POD "pod",
    33 CONTAINER "container",
    34 NAMESPACE "namespace",
    35 SPAN_KIND "span_kind",
    36 SPAN_EVENTS "span_events",
    37 SPAN_LINKS "span_links",
    38 PARENT_LINK "parent_link",
    39 LLM_AGENT "llm_agent",
}

/// Other names of the standard tags, folded. Where a record has several, the first one wins.
const ALIASES: &[(Tag, &[&str])] = &[
    (
        Tag::TIME,
        &[
            "timestamp",
            "ts",
            "@timestamp",
            "datetime",
            "time:timestamp",
            "asctime",
            "@t",
            "eventtime",
            "realtimetimestamp",
            "t.$date",
        ],
    ),
    (
        Tag::AGENT,
        &[
            "agentname",
            "service",
            "component",
            "service.name",
            "servicename",
            "org:resource",
            "syslogidentifier",
        ],
    ),
    (
        Tag::ACTION,
        &["event", "activity", "operation", "concept:name"],
    ),
    (
        Tag::LEVEL,
        &[
            "typelog",
            "severity",
            "levelname",
            "loglevel",
            "log.level",
            "lvl",
            "severitytext",
            "@l",
        ],
    ),
    (
        Tag::CLASS,
        &["classname", "logger", "module", "loggername", "log.logger"],
    ),
    (Tag::METHOD, &["methodname", "funcname"]),
    (Tag::LINE, &["codeline", "lineno"]),
    (
        Tag::MESSAGE,
        &["msg", "fields.message", "@m", "@mt", "shortmessage"],
    ),
    (Tag::RUN, &["case:concept:name"]),
];

struct Names {
    by_index: Vec<&'static str>,
    by_name: HashMap<&'static str, Tag>,
}

static NAMES: LazyLock<RwLock<Names>> = LazyLock::new(|| {
    let by_name = KNOWN
        .iter()
        .zip(0..)
        .map(|(name, index)| (*name, Tag(index)))
        .collect();
    RwLock::new(Names {
        by_index: KNOWN.to_vec(),
        by_name,
    })
});

/// A name without its case, `_`, `-` and spaces: the form in which names are compared.
pub fn fold_name(name: &str) -> String {
    name.chars()
        .filter(|c| !matches!(c, '_' | '-' | ' '))
        .flat_map(char::to_lowercase)
        .collect()
}

impl Tag {
    /// How many tags have a slot of their own in an event.
    pub(super) const SLOTS: usize = 15;

    /// The most different tags that one trace may have.
    pub const LIMIT: usize = 4000;

    /// The tags of a dotted key's first eight words, in order.
    pub const KEY_WORDS: [Tag; 8] = [
        Tag(0),
        Tag(1),
        Tag(2),
        Tag(3),
        Tag(4),
        Tag(5),
        Tag(6),
        Tag(7),
    ];

    /// Tags that tie events together. Like the standard ones, they have one spelling.
    pub const LINKS: [Tag; 7] = [
        Tag::REQUEST_ID,
        Tag::TRACE_ID,
        Tag::SPAN_ID,
        Tag::PARENT_ID,
        Tag::RECEIVER,
        Tag::CONVERSATION,
        Tag::PROTOCOL,
    ];

    /// The value of `parent_link` for a span that its parent started and did not wait for.
    pub const FOLLOWS_FROM: &str = "follows_from";

    /// The tag of this name. The standard names may be spelled in any case, with or without `_`.
    pub fn named(name: &str) -> Result<Tag> {
        if let Some(tag) = NAMES.read().expect("no holder panics").by_name.get(name) {
            return Ok(*tag);
        }
        if let Some((tag, 0)) = Self::standard(&fold_name(name)) {
            return Ok(tag);
        }
        let mut names = NAMES.write().expect("no holder panics");
        if let Some(tag) = names.by_name.get(name) {
            return Ok(*tag);
        }
        if names.by_index.len() >= Self::LIMIT {
            return Err(Error::request(format!(
                "more than {} different tags (the last is `{name}`); name those that you need with --columns",
                Self::LIMIT
            )));
        }
        let (tag, name) = (Tag(names.by_index.len() as u16), &*name.to_owned().leak());
        names.by_index.push(name);
        names.by_name.insert(name, tag);
        Ok(tag)
    }

    /// The same, unless the name is new and few more tags can be made. Those are kept for names that a user types.
    pub fn named_if_room(name: &str) -> Option<Tag> {
        const RESERVED: usize = 500;
        let names = NAMES.read().expect("no holder panics");
        if names.by_index.len() + RESERVED >= Self::LIMIT {
            return names.by_name.get(name).copied();
        }
        drop(names);
        Self::named(name).ok()
    }

    /// The standard tag that a folded name stands for, and the name's rank: 0 for the tag's own.
    pub fn standard(folded: &str) -> Option<(Tag, usize)> {
        let is_own = |name: &&str| name.bytes().filter(|&b| b != b'_').eq(folded.bytes());
        if let Some(index) = KNOWN[..=Self::FILE_LINE.index()].iter().position(is_own) {
            return Some((Tag(index as u16), 0));
        }
        ALIASES.iter().find_map(|(tag, names)| {
            Some((*tag, 1 + names.iter().position(|name| *name == folded)?))
        })
    }

    /// The standard tag that this one is another name for, as `service` is for `agent`.
    pub fn alias_of(self) -> Option<Tag> {
        Self::standard(&fold_name(self.name()))
            .filter(|(_, rank)| *rank > 0)
            .map(|(tag, _)| tag)
    }

    /// The tag's name.
    pub fn name(self) -> &'static str {
        KNOWN
            .get(self.index())
            .copied()
            .unwrap_or_else(|| NAMES.read().expect("no holder panics").by_index[self.index()])
    }

    /// The tags that the reader itself gives.
    pub fn known() -> impl Iterator<Item = Tag> {
        (0..KNOWN.len())
            .map(Self::from_index)
            .filter(|tag| *tag != Self::NOTE)
    }

    /// Whether the reader itself gives this tag, to events of some formats.
    pub fn is_known(self) -> bool {
        self.index() < KNOWN.len()
    }

    /// Whether every trace has this column, unlike a tag such as `device`.
    pub fn is_standard(self) -> bool {
        self <= Self::FILE_LINE
    }

    /// A small number that is this tag's alone, within one process.
    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.0)
    }

    pub(super) fn from_index(index: usize) -> Self {
        Tag(index as u16)
    }
}

impl fmt::Debug for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn standard_names_ignore_case_and_separators() {
        assert_eq!(Tag::named("Agent Type").unwrap(), Tag::AGENT_TYPE);
        assert_eq!(
            Tag::named("agentName").unwrap().alias_of(),
            Some(Tag::AGENT)
        );
        assert_eq!(Tag::named("Device").unwrap().name(), "Device");
    }
}
