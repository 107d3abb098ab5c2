//! Which role each name of a record claims, and which claim wins.

use std::str::FromStr;
use std::sync::Arc;

use super::{Guesses, Hint, Producer, Vocabulary};
use crate::ingest::Options;
use crate::trace::quantity::Dimension;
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
    const OWN: [(&str, Self); 5] = [
        ("date", Self::Date),
        ("nanos", Self::Nanos),
        ("start", Self::Start),
        ("end", Self::End),
        ("duration", Self::Duration),
    ];

    /// The tag that the field goes into.
    pub fn tag(self) -> Tag {
        match self {
            Self::Tag(tag) => tag,
            Self::Date | Self::Nanos | Self::Start => Tag::TIME,
            Self::End | Self::Duration => Tag::DURATION,
        }
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let tags = Tag::known().map(|tag| (tag.built_in_name(), Self::Tag(tag)));
        let all: Vec<(&str, Self)> = Self::OWN.into_iter().chain(tags).collect();
        if let Some((_, role)) = all.iter().find(|(known, _)| *known == name) {
            return Ok(*role);
        }
        let nearest = closest(name, all.iter().map(|(known, _)| *known)).unwrap_or("message");
        Err(format!(
            "`{name}` is no role of a field; did you mean `{nearest}`?"
        ))
    }
}

/// Who says that a field has a role. An earlier one wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Authority {
    User,
    Producer,
    /// The tag's own name, or one of those that a selector may use for it.
    Standard,
    General,
    SpanName,
    /// It is the message of an object inside the record, or its values look the part.
    Guess,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    pub role: Role,
    pub authority: Authority,
    /// Its place among that authority's names for the role.
    pub place: usize,
}

/// How a format's fields are named.
#[derive(Clone, Debug, Default)]
pub(in crate::ingest) enum Naming {
    /// In any way: by a producer that its names show, or by general names.
    #[default]
    Open,
    /// The same, in a table. Its `pod` is whose row it is, where in a log's line it is what the line is about.
    Table,
    /// By this producer.
    Producer(Arc<Producer>),
    /// By the standard names alone. Only the LLM agent is worked out from the other fields.
    Verbatim,
    /// As `query` writes them. Their values are final.
    Saved,
}

/// The role that a name has by itself, whatever the record's other names are.
pub(in crate::ingest) fn role_of_name(name: &str, options: &Options) -> Option<Role> {
    let folded = fold_name(name);
    let claim = users_claim(&folded, options).or_else(|| standard_claim(&folded));
    claim
        .map(|claim| claim.role)
        .or_else(|| Some(options.vocabulary().general.fields.get(&folded)?.0))
}

fn users_claim(folded: &str, options: &Options) -> Option<Claim> {
    let map = options
        .maps
        .iter()
        .find(|map| fold_name(&map.field.name) == folded)?;
    Some(Claim {
        role: Role::Tag(map.tag),
        authority: Authority::User,
        place: 0,
    })
}

fn standard_claim(folded: &str) -> Option<Claim> {
    let (role, place) = match Tag::standard(folded) {
        Some((tag, place)) => (Role::Tag(tag), place),
        None if folded == "date" => (Role::Date, 0),
        None => return None,
    };
    Some(Claim {
        role,
        authority: Authority::Standard,
        place,
    })
}

/// The claims of one list of names.
pub(super) struct Claims {
    pub folded: Vec<String>,
    /// Each field's claim.
    pub list: Vec<Option<Claim>>,
    pub producer: Option<Arc<Producer>>,
    pub is_saved: bool,
    /// Whether only the standard names count.
    pub is_verbatim: bool,
    /// Whether the records are spans.
    pub is_span: bool,
    /// The fields that give hints, those of each hint with the likeliest first.
    hints: Vec<(Hint, usize, usize)>,
}

impl Claims {
    pub fn of(names: &[&str], naming: &Naming, guesses: &Guesses, options: &Options) -> Self {
        let folded: Vec<String> = names.iter().map(|name| fold_name(name)).collect();
        let list = folded
            .iter()
            .map(|name| users_claim(name, options).or_else(|| standard_claim(name)))
            .collect();
        let is_saved = matches!(naming, Naming::Saved) || is_saved_trace(names);
        let is_verbatim = is_saved || matches!(naming, Naming::Verbatim);
        let mut claims = Self {
            folded,
            list,
            producer: None,
            is_saved,
            is_verbatim,
            is_span: false,
            hints: Vec::new(),
        };
        // A record of standard tags alone needs no vocabulary, which then is not even parsed.
        if let Naming::Producer(producer) = naming {
            claims.add_vocabulary(Some(producer), naming, options.vocabulary());
        } else if !is_verbatim && (!claims.are_own_names() || options.vocabulary.is_some()) {
            let vocabulary = options.vocabulary();
            let producer = vocabulary
                .producers
                .iter()
                .find(|producer| producer.has_fields(&claims.folded));
            claims.add_vocabulary(producer, naming, vocabulary);
        }
        claims.add_guesses(guesses);
        claims
    }

    fn add_vocabulary(
        &mut self,
        producer: Option<&Arc<Producer>>,
        naming: &Naming,
        vocabulary: &Vocabulary,
    ) {
        let general = &vocabulary.general;
        if let Some(producer) = producer {
            self.add_names(&producer.roles, Authority::Producer);
            self.producer = Some(producer.clone());
        }
        self.add_names(&general.fields, Authority::General);
        let without_span_names = self.list.clone();
        self.add_names(&general.span_fields, Authority::SpanName);
        self.add_durations();
        self.is_span = producer.map_or_else(|| self.are_of_a_span(), |producer| producer.is_spans);
        if !self.is_span {
            self.list = without_span_names;
        }
        if self.is_span || matches!(naming, Naming::Table) {
            self.add_names(&general.table_fields, Authority::SpanName);
        }
        for (field, name) in self.folded.iter().enumerate() {
            // `attributes.http.status_code` and `body.level` say what their last parts say.
            let ends = name.match_indices('.').map(|(dot, _)| &name[dot + 1..]);
            let hints = general.hints.get(name).or_else(|| {
                let is_telling = |end: &&str| end.contains('.') || LEVEL_NAMES.contains(end);
                ends.filter(is_telling)
                    .find_map(|end| general.hints.get(end))
            });
            self.hints.extend(
                hints
                    .into_iter()
                    .flatten()
                    .map(|(hint, place)| (*hint, *place, field)),
            );
        }
        self.hints.sort_unstable();
        self.add_nested_message();
    }

    fn add_names(&mut self, roles: &super::producer::Roles, authority: Authority) {
        for (name, claim) in self.folded.iter().zip(&mut self.list) {
            if let Some(&(role, place)) = roles.get(name)
                && claim.is_none_or(|claim| authority < claim.authority)
            {
                *claim = Some(Claim {
                    role,
                    authority,
                    place,
                });
            }
        }
    }

    /// `duration_us`, `elapsedNanos` and the like, in any unit.
    fn add_durations(&mut self) {
        for (name, claim) in self.folded.iter().zip(&mut self.list) {
            if claim.is_none() && unit_of_duration(name).is_some() {
                *claim = Some(Claim {
                    role: Role::Duration,
                    authority: Authority::General,
                    place: 0,
                });
            }
        }
    }

    /// A span has ids and a length. So may a line that was logged in one, but that has no parent, and a message.
    fn are_of_a_span(&self) -> bool {
        let has = |role| self.winner(role).is_some();
        let has_tag = |tag| has(Role::Tag(tag));
        let has_length = has(Role::End) || has(Role::Duration) || has_tag(Tag::DURATION);
        let has_own_id = self
            .claim_to(Role::Tag(Tag::SPAN_ID))
            .is_some_and(|claim| claim.authority < Authority::SpanName);
        let has_ids = has_own_id
            || has_tag(Tag::TRACE_ID)
            || has_tag(Tag::SPAN_ID) && has_tag(Tag::PARENT_ID);
        has_length
            && has_ids
            && (has_tag(Tag::PARENT_ID) || has(Role::Start) || !has_tag(Tag::MESSAGE))
    }

    fn add_nested_message(&mut self) {
        if self.winner(Role::Tag(Tag::MESSAGE)).is_some() {
            return;
        }
        let is_message = |field: &usize| {
            let name = &self.folded[*field];
            let is_error = self.hinting(Hint::Error).any(|error| error == *field);
            (name.ends_with(".message") || name.ends_with(".msg"))
                && !is_error
                && self.list[*field].is_none()
        };
        if let Some(field) = (0..self.folded.len()).find(is_message) {
            self.list[field] = Some(Claim {
                role: Role::Tag(Tag::MESSAGE),
                authority: Authority::Guess,
                place: 0,
            });
        }
    }

    fn add_guesses(&mut self, guesses: &Guesses) {
        let place_of = |folded: &[String], name: &str| {
            folded.iter().position(|known| *known == fold_name(name))
        };
        let has_time = [Role::Tag(Tag::TIME), Role::Start]
            .into_iter()
            .any(|role| self.winner(role).is_some());
        if !has_time
            && let Some(field) = guesses
                .times
                .iter()
                .find_map(|name| place_of(&self.folded, name))
            && self.list[field].is_none()
        {
            self.list[field] = Some(Claim {
                role: Role::Tag(Tag::TIME),
                authority: Authority::Guess,
                place: 0,
            });
        }
        if let Some(field) = guesses
            .level
            .as_ref()
            .and_then(|name| place_of(&self.folded, name))
        {
            self.hints.push((Hint::Level, usize::MAX, field));
        }
    }

    /// Whether each field has a standard tag's own name.
    pub fn are_own_names(&self) -> bool {
        self.list.iter().all(|claim| {
            claim.is_some_and(|claim| claim.authority <= Authority::Standard && claim.place == 0)
        })
    }

    /// The field that plays a role.
    pub fn winner(&self, role: Role) -> Option<usize> {
        self.claimants(role).next()
    }

    pub fn claim_to(&self, role: Role) -> Option<Claim> {
        self.list[self.winner(role)?]
    }

    /// The fields that claim a role, the strongest first.
    pub fn claimants(&self, role: Role) -> impl Iterator<Item = usize> + use<> {
        let mut ranked = Vec::new();
        for (field, claim) in self.list.iter().enumerate() {
            if let Some(claim) = claim.filter(|claim| claim.role == role) {
                ranked.push((claim.authority, claim.place, field));
            }
        }
        ranked.sort_unstable();
        ranked.into_iter().map(|(.., field)| field)
    }

    /// The fields that give a hint, the likeliest first.
    pub fn hinting(&self, wanted: Hint) -> impl Iterator<Item = usize> {
        self.hints
            .iter()
            .filter(move |(hint, ..)| *hint == wanted)
            .map(|(.., field)| *field)
    }
}

/// The nanoseconds that a duration counts, if its folded name is like `durationus` or `elapsed(ms)`.
pub(super) fn unit_of_duration(folded: &str) -> Option<f64> {
    let unit = ["duration", "dur", "elapsed", "latency"]
        .iter()
        .find_map(|start| folded.strip_prefix(start))?;
    let unit = unit.trim_matches(['(', ')', '[', ']', '.']);
    if unit.is_empty() {
        return None;
    }
    Dimension::Duration
        .factor(unit)
        .or_else(|| Dimension::Duration.factor(&format!("{unit}s")))
}

/// The last parts of names that are a level's, however deep they are nested.
const LEVEL_NAMES: [&str; 5] = ["level", "severity", "loglevel", "levelname", "lvl"];

/// Whether these are the columns that `query` writes.
fn is_saved_trace(names: &[&str]) -> bool {
    [Tag::TIME, Tag::FILE, Tag::FILE_LINE]
        .iter()
        .all(|tag| names.contains(&tag.built_in_name()))
}
