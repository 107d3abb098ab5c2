//! From named fields to tags, for every format that names its fields. The choice is made once for
//! each list of names, and then applied to each record that has that list.

mod level_numbers;
mod origin;
mod own_tags;
mod tag_fields;

use super::claims::Claims;
use super::condition::Values;
use super::general::Hint;
use super::guesses::{Guesses, Record};
use super::inference::Inference;
use super::naming::Naming;
use super::time_fields::TimeFields;
use crate::Result;
use crate::ingest::emitter::Emitter;
use crate::ingest::formats::keys;
use crate::ingest::options::Options;
use crate::ingest::report::add_new;
use crate::trace::{Event, Tag};
use level_numbers::LevelNumbers;
use origin::Origin;
use tag_fields::{TagFields, TagFieldsBuilder};

/// A log's record has at least this many of three parts: a time, a level and a message. One part is
/// not enough, since other data often has one.
const MIN_PARTS_OF_LOG_RECORD: usize = 2;

/// Which field becomes which tag.
#[derive(Debug)]
pub(in crate::ingest) struct Binding {
    /// The time's field.
    pub time: Option<usize>,
    /// The level's field, if a record can be rejected by it.
    pub level: Option<usize>,
    /// The fields that hold lists of keys and values, which are fields themselves.
    pub key_value_lists: Vec<usize>,
    time_fields: TimeFields,
    tag_fields: TagFields,
    level_numbers: LevelNumbers,
    /// In a saved trace that is read beside other inputs, where each event came from.
    origin: Option<Origin>,
    /// What must be worked out from the values. Most records need nothing, and are read faster.
    inference: Option<Box<Inference>>,
    /// Whether a field is a routing key.
    has_key: bool,
    /// Whether `--map` names one of the fields.
    is_mapped: bool,
    is_of_a_log: bool,
}

impl Binding {
    /// Binds a list of names, and puts what became of them in the file's report.
    pub fn new(
        names: &[&str],
        naming: &Naming,
        guesses: &Guesses,
        out: &mut Emitter,
    ) -> Result<Self> {
        let plan = out.plan;
        let options = &plan.trace.options;
        if plan.notes_field_names {
            plan.trace.note_field_names(names);
        }
        let claims = Claims::of(names, naming, guesses, options);
        let time_fields = TimeFields::of(&claims);
        let inference = Inference::of(names, &claims, time_fields.time);
        let builder = TagFieldsBuilder {
            names,
            naming,
            claims: &claims,
            time_fields: &time_fields,
            inference: inference.as_ref(),
        };
        let tag_fields = builder.build(out)?;
        if let Some(producer) = &claims.producer {
            add_new(&mut out.report.producers, [producer.name.clone()]);
        }
        let origin = if claims.is_saved && plan.drops_copies {
            Origin::of(&claims)
        } else {
            None
        };
        Ok(Self {
            time: time_fields.time,
            level: final_level_field(&claims, inference.as_ref()),
            key_value_lists: key_value_lists(names, &claims),
            level_numbers: LevelNumbers::of(&claims, tag_fields.fallbacks_of(Tag::LEVEL), options),
            origin,
            inference: inference.map(Box::new),
            has_key: claims.has_tag(Tag::ROUTING_KEY),
            is_mapped: !claims.mapped_tags().is_empty(),
            is_of_a_log: look_like_log_record(names, &claims, &time_fields),
            time_fields,
            tag_fields,
        })
    }

    /// The fields whose values are used. A field with several uses is listed once for each.
    pub fn fields(&self) -> Vec<usize> {
        let mut fields: Vec<usize> = self.tag_fields.fields().collect();
        let times = &self.time_fields;
        let single_fields = [times.time, times.fallback, times.date, self.level];
        fields.extend(single_fields.into_iter().flatten());
        fields.extend(self.level_numbers.fields());
        if let Some(inference) = &self.inference {
            fields.extend(inference.fields());
        }
        if let Some(origin) = &self.origin {
            fields.extend(origin.fields());
        }
        fields
    }

    /// The field whose text is a tag's value as it stands.
    pub fn field_of(&self, tag: Tag) -> Option<usize> {
        if self.inference.is_some() {
            return None;
        }
        self.tag_fields.field_of(tag)
    }

    /// Whether the records are plainly a log's, and not some data that a log quotes.
    pub fn is_of_a_log(&self) -> bool {
        self.is_of_a_log
    }

    pub fn has_key(&self) -> bool {
        self.has_key
    }

    /// Whether the time is the field's value, so that a source with typed times need not format them.
    pub fn takes_time_as_it_is(&self) -> bool {
        self.time_fields.date.is_none()
            && self.time_fields.fallback.is_none()
            && self.origin.is_none()
            && self.inference.is_none()
    }

    /// Fills `out.event` from a record's values. Returns false if the record is of no use.
    #[inline(always)]
    pub fn fill<'a>(&self, value: impl Fn(usize) -> &'a str, out: &mut Emitter<'a, '_>) -> bool {
        if let Some(field) = self.level
            && out.can_reject_levels()
            && out.rejects_level(value(field))
        {
            out.event.clear();
            return false;
        }
        self.fill_any_level(value, out)
    }

    /// Fills `out.event` from a record's values, without first rejecting the record by its level.
    /// Returns false if the record is no event, or is a saved copy of an event of another input.
    #[inline(always)]
    pub fn fill_any_level<'a>(
        &self,
        value: impl Fn(usize) -> &'a str,
        out: &mut Emitter<'a, '_>,
    ) -> bool {
        if let Some(inference) = &self.inference {
            return self.fill_with_inference(inference, &value, out);
        }
        self.time_fields.set_time(&value, out);
        self.set_tags(&value, out);
        if let Some(origin) = &self.origin
            && origin.is_copy(&value, out)
        {
            out.event.clear();
            return false;
        }
        true
    }

    /// This is kept out of the formats' loops, which stay small for the records that need none of it.
    #[inline(never)]
    fn fill_with_inference<'a>(
        &self,
        inference: &Inference,
        value: Values<'_, 'a>,
        out: &mut Emitter<'a, '_>,
    ) -> bool {
        if inference.ignores(value) {
            return false;
        }
        inference.set_time(&self.time_fields, value, out);
        self.set_tags(&value, out);
        inference.complete(value, out);
        true
    }

    #[inline(always)]
    fn set_tags<'a>(&self, value: &impl Fn(usize) -> &'a str, out: &mut Emitter<'a, '_>) {
        self.tag_fields.set_tags(value, &mut out.event);
        let level = out.event.get(Tag::LEVEL);
        // A number starts with a digit or a minus sign.
        let may_be_number = matches!(level.as_bytes(), [b'0'..=b'9' | b'-', ..]);
        if may_be_number {
            self.level_numbers.name_level(value, out);
        }
        if self.has_key {
            out.event.set_default(Tag::ROUTING_KEY, Event::EMPTY_KEY);
            keys::fill_from_key(out.event.get(Tag::ROUTING_KEY), out);
        }
        out.is_mapped = self.is_mapped;
    }
}

/// The level's field, unless a routing key or an inference may give a record another level.
fn final_level_field(claims: &Claims, inference: Option<&Inference>) -> Option<usize> {
    if claims.has_tag(Tag::ROUTING_KEY) || inference.is_some_and(Inference::may_change_level) {
        return None;
    }
    claims.field_of(Tag::LEVEL)
}

fn key_value_lists(names: &[&str], claims: &Claims) -> Vec<usize> {
    let Some(producer) = &claims.producer else {
        return Vec::new();
    };
    let mut fields = Vec::new();
    for (field, name) in names.iter().enumerate() {
        if producer.key_value_lists.iter().any(|list| list == name) {
            fields.push(field);
        }
    }
    fields
}

fn look_like_log_record(names: &[&str], claims: &Claims, time_fields: &TimeFields) -> bool {
    let mut level_hints = claims.fields_hinting(Hint::Level);
    let has_nested_level = level_hints.any(|field| names[field].contains('.'));
    let has_level = claims.has_tag(Tag::LEVEL) || has_nested_level;
    let has_time = time_fields.time.is_some();
    let has_message = claims.has_tag(Tag::MESSAGE);
    let parts = [has_time, has_level, has_message];
    let part_count = parts.into_iter().filter(|has_part| *has_part).count();
    claims.is_span || part_count >= MIN_PARTS_OF_LOG_RECORD
}

/// Whether the level of each row of a table is the name in its field, and nothing else gives one.
pub(in crate::ingest) fn has_only_named_levels(
    names: &[&str],
    rows: &[Record],
    options: &Options,
) -> bool {
    let claims = Claims::of(names, &Naming::Table, &Guesses::default(), options);
    let Some(level_field) = claims.field_of(Tag::LEVEL) else {
        return false;
    };
    let time_field = None;
    if let Some(inference) = Inference::of(names, &claims, time_field)
        && (inference.may_change_level() || inference.has_error_fields())
    {
        return false;
    }
    if options.levels.is_some() || level_numbers::may_show_scale(&claims, options) {
        return false;
    }
    let has_number = |row: &Record| {
        let (_name, level) = row[level_field];
        level.parse::<i64>().is_ok()
    };
    !rows.iter().any(has_number)
}
