//! Tags: the names of an event's values, in a form that is quick to copy and to compare.
//!
//! A built-in tag is a small number. Any other is a fingerprint of its name, so a selector and a trace
//! agree on it without a table in common. The names themselves are in each trace's `TagNames`.

use std::fmt;
use std::hash::BuildHasher;

/// The name of one value of an event, and of one column of a frame.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Tag(u64);

/// The bits of a fingerprint that come from the name's exact spelling. The rest come from its folded form.
const SPELLING_BITS: u64 = (1 << 23) - 1;
/// Every fingerprint has this bit, so that none is the number of a built-in tag.
const FINGERPRINT_BIT: u64 = 1 << 63;

/// Declares a constant for each built-in tag, and `BUILT_IN_NAMES`, their names in the order of their numbers.
macro_rules! known_tags {
    ($($index:literal $constant:ident $name:literal,)*) => {
        impl Tag {
            $(#[doc = concat!("The tag `", $name, "`.")] pub const $constant: Tag = Tag($index);)*
        }
        const BUILT_IN_NAMES: &[&str] = &[$($name),*];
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
    14 TIME "time",
    15 FILE_LINE "file_line",
    16 REQUEST_ID "request_id",
    17 TRACE_ID "trace_id",
    18 SPAN_ID "span_id",
    19 PARENT_ID "parent_id",
    20 RECEIVER "receiver",
    21 CONVERSATION "conversation",
    22 PROTOCOL "protocol",
    23 BODY "body",
    24 BODY_BASE64 "body_base64",
    25 SERVICE "service",
    26 HOST "host",
    27 CONTEXT "context",
    28 STATUS "status",
    29 EXCHANGE "exchange",
    30 STREAM "stream",
    31 POD "pod",
    32 CONTAINER "container",
    33 NAMESPACE "namespace",
    34 SPAN_KIND "span_kind",
    35 SPAN_EVENTS "span_events",
    36 SPAN_LINKS "span_links",
    37 PARENT_LINK "parent_link",
    38 LLM_AGENT "llm_agent",
}

/// Other names of the standard tags, folded. If a record has several, the first listed wins.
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

/// What a name of a standard tag stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StandardName {
    /// The tag.
    pub tag: Tag,
    /// The name's place among the tag's names: 0 for its own, and then its aliases, the best first.
    pub rank: usize,
}

/// A name without its case, `_`, `-` and spaces: the form in which names are compared.
pub fn fold_name(name: &str) -> String {
    name.chars()
        .filter(|c| !matches!(c, '_' | '-' | ' '))
        .flat_map(char::to_lowercase)
        .collect()
}

impl Tag {
    /// How many tags have a slot of their own in an event: all standard tags except `time` and
    /// `file_line`, which an event keeps as numbers.
    pub(super) const SLOTS: usize = 14;

    /// The tags of a dotted key's first eight words, in order.
    pub const KEY_WORDS: [Tag; 8] = [
        Tag::AGENT_TYPE,
        Tag::AGENT,
        Tag::ACTION,
        Tag::LEVEL,
        Tag::CLASS,
        Tag::METHOD,
        Tag::LINE,
        Tag::RESOURCE,
    ];

    /// Tags that link events to each other. Like the standard ones, they have one spelling.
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
    pub fn named(name: &str) -> Tag {
        if let Some(index) = BUILT_IN_NAMES.iter().position(|known| *known == name) {
            return Self::from_index(index);
        }
        let folded = fold_name(name);
        if let Some(tag) = Self::with_own_name(&folded) {
            return tag;
        }
        let spelling = hash(name) & SPELLING_BITS;
        Tag(folded_fingerprint(&folded) | spelling)
    }

    /// The standard tag that a folded name stands for.
    pub fn standard(folded: &str) -> Option<StandardName> {
        if let Some(tag) = Self::with_own_name(folded) {
            return Some(StandardName { tag, rank: 0 });
        }
        for (tag, aliases) in ALIASES {
            if let Some(place) = aliases.iter().position(|alias| *alias == folded) {
                return Some(StandardName {
                    tag: *tag,
                    rank: place + 1,
                });
            }
        }
        None
    }

    /// The standard tag whose own name, and not an alias, folds to this.
    fn with_own_name(folded: &str) -> Option<Tag> {
        let mut standard_tags = Self::known().take_while(|tag| tag.is_standard());
        standard_tags.find(|tag| {
            let letters = tag.built_in_name().bytes().filter(|&byte| byte != b'_');
            letters.eq(folded.bytes())
        })
    }

    /// The standard tag that this one is another name for, as `service` is for `agent`.
    pub fn alias_of(self) -> Option<Tag> {
        if self.is_standard() {
            return None;
        }
        let own = self.fingerprint_of_folded_name();
        for (tag, aliases) in ALIASES {
            if aliases.iter().any(|alias| folded_fingerprint(alias) == own) {
                return Some(*tag);
            }
        }
        None
    }

    /// The standard tag that this tag is an alias of, or the tag itself if it is no alias.
    pub fn resolve_alias(self) -> Tag {
        self.alias_of().unwrap_or(self)
    }

    /// Whether two tags' names are the same but for case, `_`, `-` and spaces.
    pub fn is_named_like(self, other: Tag) -> bool {
        self.fingerprint_of_folded_name() == other.fingerprint_of_folded_name()
    }

    fn fingerprint_of_folded_name(self) -> u64 {
        if self.is_known() {
            folded_fingerprint(&fold_name(self.built_in_name()))
        } else {
            self.0 & !SPELLING_BITS
        }
    }

    /// The name of a built-in tag. It is empty for any other tag, whose name is in the trace's `TagNames`.
    pub fn built_in_name(self) -> &'static str {
        BUILT_IN_NAMES.get(self.index()).copied().unwrap_or("")
    }

    /// The built-in tags.
    pub fn known() -> impl Iterator<Item = Tag> {
        (0..BUILT_IN_NAMES.len()).map(Self::from_index)
    }

    /// Whether this is a built-in tag, which the reader itself gives to the events of some formats.
    #[inline]
    pub fn is_known(self) -> bool {
        self.0 < BUILT_IN_NAMES.len() as u64
    }

    /// Whether every trace has this column, unlike a tag such as `device`.
    pub fn is_standard(self) -> bool {
        self <= Self::FILE_LINE
    }

    /// A built-in tag's index among the built-in tags. For any other tag it is past the end of
    /// every list.
    #[inline]
    pub fn index(self) -> usize {
        usize::try_from(self.0).unwrap_or(usize::MAX)
    }

    #[inline]
    pub(super) fn from_index(index: usize) -> Self {
        Tag(index as u64)
    }

    /// The tag as a batch stores it.
    #[inline]
    pub(super) fn to_halves(self) -> [u32; 2] {
        bytemuck::cast(self.0)
    }

    #[inline]
    pub(super) fn from_halves(halves: [u32; 2]) -> Self {
        Tag(bytemuck::cast(halves))
    }
}

fn hash(name: &str) -> u64 {
    foldhash::quality::FixedState::default().hash_one(name)
}

/// The fingerprint of a folded name, with the bits for the exact spelling left at zero.
fn folded_fingerprint(folded: &str) -> u64 {
    FINGERPRINT_BIT | (hash(folded) & !SPELLING_BITS)
}

impl fmt::Debug for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_known() {
            f.write_str(self.built_in_name())
        } else {
            write!(f, "Tag({:x})", self.0)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn standard_names_ignore_case_and_separators() {
        assert_eq!(Tag::named("Agent Type"), Tag::AGENT_TYPE);
        assert_eq!(Tag::named("agentName").alias_of(), Some(Tag::AGENT));
        assert_eq!(Tag::SERVICE.alias_of(), Some(Tag::AGENT));
        assert_eq!(Tag::AGENT.alias_of(), None);
    }

    #[test]
    fn other_names_keep_their_spelling() {
        assert_ne!(Tag::named("userId"), Tag::named("user_id"));
        assert!(Tag::named("userId").is_named_like(Tag::named("user_id")));
        assert!(Tag::named("traceId").is_named_like(Tag::TRACE_ID));
        assert!(!Tag::named("user").is_named_like(Tag::named("user_id")));
    }
}
