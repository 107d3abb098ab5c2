//! Which role each name of a record claims, and which claim wins. Claims come from `--map`, the
//! standard tags, the record's producer and the general names, and last from guesses.

use std::sync::Arc;

use super::claim::{Authority, Claim, unit_in_duration_name};
use super::general::{GeneralNames, Hint, RankedHint};
use super::guesses::Guesses;
use super::naming::Naming;
use super::producer::Producer;
use super::role::{RankedRole, Role, RoleTable};
use crate::ingest::options::Options;
use crate::trace::{Tag, fold_name};

/// The claims of one list of names.
pub(super) struct Claims {
    pub folded_names: Vec<String>,
    pub by_field: Vec<Option<Claim>>,
    pub producer: Option<Arc<Producer>>,
    /// Whether the records are events that `query` wrote.
    pub is_saved: bool,
    /// Whether only the standard names count.
    pub is_verbatim: bool,
    /// Whether the records are spans.
    pub is_span: bool,
    /// The fields that give hints. Among the fields of one hint, the likeliest comes first.
    hints: Vec<HintingField>,
}

struct HintingField {
    hint: Hint,
    field: usize,
}

impl Claims {
    pub fn of(names: &[&str], naming: &Naming, guesses: &Guesses, options: &Options) -> Self {
        let folded_names: Vec<String> = names.iter().map(|name| fold_name(name)).collect();
        let by_field = folded_names
            .iter()
            .map(|name| Claim::of_name(name, options))
            .collect();
        let is_saved = matches!(naming, Naming::Saved) || are_of_saved_trace(names);
        let mut claims = Self {
            folded_names,
            by_field,
            producer: None,
            is_saved,
            is_verbatim: is_saved || matches!(naming, Naming::Verbatim),
            is_span: false,
            hints: Vec::new(),
        };
        if let Naming::Producer(producer) = naming {
            claims.producer = Some(producer.clone());
            claims.add_vocabulary(naming, &options.vocabulary().general);
        } else if claims.need_vocabulary(options) {
            let vocabulary = options.vocabulary();
            claims.producer = vocabulary.producer_of(&claims.folded_names).cloned();
            claims.add_vocabulary(naming, &vocabulary.general);
        }
        claims.add_guessed_time(guesses);
        claims.add_guessed_level(guesses);
        claims
    }

    /// A record of standard tags alone needs no built-in vocabulary, which then is not even parsed.
    fn need_vocabulary(&self, options: &Options) -> bool {
        if self.is_verbatim {
            return false;
        }
        let has_users_entries = options.vocabulary.is_some();
        has_users_entries || !self.are_all_own_names()
    }

    fn add_vocabulary(&mut self, naming: &Naming, general: &GeneralNames) {
        if let Some(producer) = self.producer.clone() {
            self.add_names(&producer.roles, Authority::Producer);
        }
        self.add_names(&general.fields, Authority::General);

        // The names that count only in a span are tried out, to see whether the record is a span.
        let without_span_names = self.by_field.clone();
        self.add_names(&general.span_fields, Authority::Contextual);
        self.add_durations();
        self.is_span = match &self.producer {
            Some(producer) => producer.is_spans,
            None => self.look_like_span(),
        };
        if !self.is_span {
            self.by_field = without_span_names;
        }

        if self.is_span || self.has_tag(Tag::SPAN_ID) || matches!(naming, Naming::Table) {
            self.add_names(&general.table_fields, Authority::Contextual);
        }
        self.add_hints(general);
        self.add_nested_message();
    }

    /// Gives each field the role that a table has for its name, unless it has a stronger claim.
    fn add_names(&mut self, roles: &RoleTable, authority: Authority) {
        for (name, claim) in self.folded_names.iter().zip(&mut self.by_field) {
            if let Some(RankedRole { role, rank }) = roles.get(name)
                && claim.is_none_or(|claim| authority.outranks(claim.authority))
            {
                *claim = Some(Claim {
                    role,
                    authority,
                    rank,
                });
            }
        }
    }

    /// Gives the role of a duration to unclaimed fields such as `duration_us` and `elapsedNanos`.
    fn add_durations(&mut self) {
        for (name, claim) in self.folded_names.iter().zip(&mut self.by_field) {
            if claim.is_none() && unit_in_duration_name(name).is_some() {
                *claim = Some(Claim::new(Role::Duration, Authority::General));
            }
        }
    }

    /// A span has ids and a duration. A line that was logged in a span may have both too, but such
    /// a line has a message, and neither a parent nor a start.
    fn look_like_span(&self) -> bool {
        let has_duration =
            self.has(Role::End) || self.has(Role::Duration) || self.has_tag(Tag::DURATION);
        let has_parent = self.has_tag(Tag::PARENT_ID);
        // A name such as `id` is a span's only beside a parent or a trace.
        let has_span_id = match self.winning_claim(Role::Tag(Tag::SPAN_ID)) {
            Some(claim) => claim.authority.outranks(Authority::Contextual) || has_parent,
            None => false,
        };
        let has_ids = has_span_id || self.has_tag(Tag::TRACE_ID);
        let is_log_line = self.has_tag(Tag::MESSAGE) && !has_parent && !self.has(Role::Start);
        has_duration && has_ids && !is_log_line
    }

    fn add_hints(&mut self, general: &GeneralNames) {
        let mut ranked: Vec<(RankedHint, usize)> = Vec::new();
        for (field, name) in self.folded_names.iter().enumerate() {
            for hint in general.hints_of(name) {
                ranked.push((*hint, field));
            }
        }
        ranked.sort_unstable();
        for (RankedHint { hint, .. }, field) in ranked {
            self.hints.push(HintingField { hint, field });
        }
    }

    /// A record with no message of its own takes the message of an object inside it, unless that
    /// object describes an error.
    fn add_nested_message(&mut self) {
        if self.has_tag(Tag::MESSAGE) {
            return;
        }
        for (field, name) in self.folded_names.iter().enumerate() {
            let is_nested_message = name.ends_with(".message") || name.ends_with(".msg");
            let is_error = self.fields_hinting(Hint::Error).any(|error| error == field);
            if is_nested_message && !is_error && self.by_field[field].is_none() {
                self.by_field[field] = Some(Claim::new(Role::Tag(Tag::MESSAGE), Authority::Guess));
                return;
            }
        }
    }

    fn add_guessed_time(&mut self, guesses: &Guesses) {
        if self.has_tag(Tag::TIME) || self.has(Role::Start) {
            return;
        }
        let guessed = guesses.times.iter().find_map(|name| self.field_named(name));
        if let Some(field) = guessed
            && self.by_field[field].is_none()
        {
            self.by_field[field] = Some(Claim::new(Role::Tag(Tag::TIME), Authority::Guess));
        }
    }

    /// A guessed level is the least likely one, so it comes after all other hints.
    fn add_guessed_level(&mut self, guesses: &Guesses) {
        if let Some(name) = &guesses.level
            && let Some(field) = self.field_named(name)
        {
            let hint = Hint::Level;
            self.hints.push(HintingField { hint, field });
        }
    }

    fn field_named(&self, name: &str) -> Option<usize> {
        let folded_name = fold_name(name);
        self.folded_names
            .iter()
            .position(|known| *known == folded_name)
    }

    /// Whether each field has a standard tag's own name.
    pub fn are_all_own_names(&self) -> bool {
        self.by_field
            .iter()
            .all(|claim| claim.is_some_and(Claim::is_by_own_name))
    }

    /// The tags that `--map` has chosen a field for.
    pub fn mapped_tags(&self) -> Vec<Tag> {
        let claims = self.by_field.iter().flatten();
        let users_claims = claims.filter(|claim| claim.authority == Authority::User);
        users_claims.map(|claim| claim.role.tag()).collect()
    }

    fn has(&self, role: Role) -> bool {
        self.winner(role).is_some()
    }

    pub fn has_tag(&self, tag: Tag) -> bool {
        self.has(Role::Tag(tag))
    }

    /// The field that plays a role.
    pub fn winner(&self, role: Role) -> Option<usize> {
        self.claimants(role).first().copied()
    }

    /// The field that becomes a tag.
    pub fn field_of(&self, tag: Tag) -> Option<usize> {
        self.winner(Role::Tag(tag))
    }

    pub fn winning_claim(&self, role: Role) -> Option<Claim> {
        self.by_field[self.winner(role)?]
    }

    /// The fields that claim a role, the strongest first. Equals stay in the record's order.
    pub fn claimants(&self, role: Role) -> Vec<usize> {
        let mut ranked = Vec::new();
        for (field, claim) in self.by_field.iter().enumerate() {
            if let Some(claim) = claim
                && claim.role == role
            {
                ranked.push((field, claim));
            }
        }
        ranked.sort_by_key(|(_, claim)| (claim.authority, claim.rank));
        ranked.into_iter().map(|(field, _)| field).collect()
    }

    /// The fields that give a hint, the likeliest first.
    pub fn fields_hinting(&self, hint: Hint) -> impl Iterator<Item = usize> {
        let of_hint = self.hints.iter().filter(move |known| known.hint == hint);
        of_hint.map(|known| known.field)
    }
}

/// Whether these are the columns that `query` writes.
fn are_of_saved_trace(names: &[&str]) -> bool {
    [Tag::TIME, Tag::FILE, Tag::FILE_LINE]
        .iter()
        .all(|tag| names.contains(&tag.built_in_name()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claims_of(names: &[&str], options: &Options) -> Claims {
        Claims::of(names, &Naming::Open, &Guesses::default(), options)
    }

    #[test]
    fn a_map_beats_a_standard_name_which_beats_an_alias() {
        let options = Options {
            maps: vec!["agent=box".parse().unwrap()],
            ..Options::default()
        };
        let names = ["service", "agent", "box"];
        let claims = claims_of(&names, &options);
        let fields = claims.claimants(Role::Tag(Tag::AGENT));
        let strongest_first: Vec<&str> = fields.iter().map(|&field| names[field]).collect();
        assert_eq!(strongest_first, ["box", "agent", "service"]);
        assert_eq!(claims.mapped_tags(), [Tag::AGENT]);
    }

    #[test]
    fn a_line_that_was_logged_in_a_span_is_no_span() {
        let options = Options::default();
        let line = ["time", "trace_id", "span_id", "duration_us", "message"];
        assert!(!claims_of(&line, &options).is_span);
        let span = ["time", "trace_id", "span_id", "duration_us", "parent_id"];
        assert!(claims_of(&span, &options).is_span);
    }
}
