//! What a record says without a field for it: that it is an error, how long it took, what the log
//! line inside it holds, and which LLM agent it is from. This runs after its fields have become tags.

mod duration;
mod http;
mod level;
mod llm_agent;
mod span;

use std::sync::Arc;

use super::claims::Claims;
use super::condition::{BoundCondition, Values};
use super::producer::Producer;
use super::role::Role;
use super::time_fields::TimeFields;
use crate::ingest::emitter::Emitter;
use crate::ingest::formats::{loose, spans};
use crate::trace::Tag;
use crate::trace::time::{Offset, Stamp};
use duration::DurationFields;
use level::LevelEvidence;
use llm_agent::LlmAgentFields;

/// The fields from which something is worked out.
#[derive(Debug, Default)]
pub(super) struct Inference {
    producer: Option<Arc<Producer>>,
    is_span: bool,
    /// Which records are no events.
    ignore_if: BoundCondition,
    /// The field with nanoseconds to add to the time.
    nanos_field: Option<usize>,
    duration: Option<DurationFields>,
    /// The field of a message that may be a whole line of a log.
    inner_line_field: Option<usize>,
    /// The tags that the user has chosen a field for, which an inner line does not replace.
    mapped_tags: Vec<Tag>,
    level: LevelEvidence,
    llm_agent: LlmAgentFields,
}

impl Inference {
    /// The tags that an inference reads from the event, whether or not the caller wants them.
    pub const INPUT_TAGS: [Tag; 5] = [
        Tag::LEVEL,
        Tag::MESSAGE,
        Tag::ACTION,
        Tag::AGENT,
        Tag::SPAN_EVENTS,
    ];

    /// What can be worked out from records with these names, if anything can.
    pub fn of(names: &[&str], claims: &Claims, time_field: Option<usize>) -> Option<Self> {
        let mut inference = if claims.is_verbatim {
            Self::default()
        } else {
            Self::from_vocabulary(names, claims, time_field)
        };
        inference.llm_agent = LlmAgentFields::of(claims);
        let has_work =
            inference.producer.is_some() || inference.is_span || !inference.fields().is_empty();
        if has_work { Some(inference) } else { None }
    }

    fn from_vocabulary(names: &[&str], claims: &Claims, time_field: Option<usize>) -> Self {
        let ignore_if = match &claims.producer {
            Some(producer) => producer.ignore_if.bind(&claims.folded_names),
            None => BoundCondition::default(),
        };
        Self {
            producer: claims.producer.clone(),
            is_span: claims.is_span,
            ignore_if,
            nanos_field: claims.winner(Role::Nanos),
            duration: DurationFields::of(names, claims, time_field),
            inner_line_field: inner_line_field(claims),
            mapped_tags: claims.mapped_tags(),
            level: LevelEvidence::of(claims),
            llm_agent: LlmAgentFields::default(),
        }
    }

    /// The fields whose values it reads.
    pub fn fields(&self) -> Vec<usize> {
        let mut fields: Vec<usize> = [self.nanos_field, self.inner_line_field]
            .into_iter()
            .flatten()
            .collect();
        fields.extend(self.llm_agent.fields());
        fields.extend(self.level.fields());
        fields.extend(self.ignore_if.fields());
        if let Some(duration) = &self.duration {
            fields.extend(duration.fields());
        }
        fields
    }

    /// Whether a record may end up with another level than the one that it names.
    pub fn may_change_level(&self) -> bool {
        self.producer.is_some() || self.is_span || self.level.has_http_request()
    }

    /// Whether a field says what went wrong, which makes an error of a record whose level is empty.
    pub fn has_error_fields(&self) -> bool {
        self.level.has_error_fields()
    }

    /// Whether the tag `duration_ms` fully replaces a field, so that the field needs no tag of its
    /// own.
    pub fn consumes_duration(&self, field: usize) -> bool {
        let duration = self.duration.as_ref();
        duration.is_some_and(|duration| duration.consumes(field))
    }

    /// Whether a record is no event.
    pub fn ignores(&self, value: Values) -> bool {
        self.ignore_if.holds(value)
    }

    pub fn set_time<'a>(
        &self,
        time_fields: &TimeFields,
        value: Values<'_, 'a>,
        out: &mut Emitter<'a, '_>,
    ) {
        if let Some(producer) = &self.producer
            && (producer.is_utc || producer.time_format.is_some())
        {
            let text = time_fields.text(value);
            if !text.is_empty() {
                out.set_stamp(producers_stamp(producer, &text), &text);
            }
        } else {
            time_fields.set_time(&value, out);
        }
        if let Some(field) = self.nanos_field
            && let Ok(nanos) = value(field).parse()
            && let Some(time) = &mut out.event.time
        {
            *time = time.saturating_add(nanos);
        }
    }

    /// Adds what can be worked out to an event that has its time and its tags.
    pub fn complete<'a>(&self, value: Values<'_, 'a>, out: &mut Emitter<'a, '_>) {
        if let Some(producer) = &self.producer
            && let Some(level) = producer.level_words.get(out.event.get(Tag::LEVEL))
        {
            out.event.set(Tag::LEVEL, level.name());
        }
        if let Some(duration) = &self.duration {
            duration.set_duration(value, out);
        }
        for tag in [Tag::TRACE_ID, Tag::SPAN_ID, Tag::PARENT_ID] {
            let id = out.event.get(tag);
            if self.is_span || id.starts_with("0x") {
                out.event.replace(tag, spans::plain_id(id));
            }
        }
        if self.inner_line_field.is_some() {
            loose::read_inner(out.event.get(Tag::MESSAGE), &self.mapped_tags, out);
        }
        self.level.set_level(value, out);
        if self.is_span {
            span::complete(self.producer.as_deref(), out);
        }
        self.llm_agent.set_agent(value, &mut out.event);
    }
}

/// The message's field, if it may hold a line that another program wrote. A record of no known
/// producer may be a shipper's envelope if it has no level of its own.
fn inner_line_field(claims: &Claims) -> Option<usize> {
    let wraps_lines = match &claims.producer {
        Some(producer) => producer.wraps_lines,
        None => !claims.has_tag(Tag::LEVEL) && !claims.is_span,
    };
    if !wraps_lines {
        return None;
    }
    claims.field_of(Tag::MESSAGE)
}

/// Parses a time in its producer's format if all of it fits that, and in any known format otherwise.
fn producers_stamp(producer: &Producer, text: &str) -> Option<Stamp> {
    let mut stamp = if let Some(format) = &producer.time_format
        && let Some((stamp, length)) = format.scan(text)
        && length == text.len()
    {
        stamp
    } else {
        Stamp::parse(text)?
    };
    if producer.is_utc
        && let Stamp::Wall { offset, .. } = &mut stamp
        && offset.is_none()
    {
        *offset = Some(Offset::UTC);
    }
    Some(stamp)
}
