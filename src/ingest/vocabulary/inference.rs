//! What a record says without a field for it: that it is an error, what went wrong, what the log
//! line inside it holds, and which LLM agent it is from.

use std::sync::Arc;

use super::claims::{Authority, Claims};
use super::condition::BoundCondition;
use super::span::{self, Length};
use super::{Binding, Hint, Producer, Role, Scale};
use crate::ingest::formats::{loose, spans};
use crate::ingest::llm_agents::set_llm_agent;
use crate::ingest::outlet::Outlet;
use crate::trace::time::{Offset, Stamp};
use crate::trace::{Level, Tag, number};

/// Gives the value of a record's field.
pub(super) type Values<'v, 'a> = &'v dyn Fn(usize) -> &'a str;

/// The fields from which something is worked out.
#[derive(Debug, Default)]
pub(super) struct Inference {
    producer: Option<Arc<Producer>>,
    ignore_if: BoundCondition,
    error_if: BoundCondition,
    nanos: Option<usize>,
    length: Option<Length>,
    is_span: bool,
    /// A message that may be a whole line of a log.
    inner_line: Option<usize>,
    /// The tags that the user has chosen a field for, which an inner line does not replace.
    mapped: Vec<Tag>,
    level_hints: Vec<usize>,
    errors: Vec<usize>,
    request: Option<Request>,
    success: Option<usize>,
    span_statuses: Vec<usize>,
    llm_agent: Option<usize>,
    /// OpenInference's kind of span. One of the kind `AGENT` that names no agent is named after it.
    openinference_kind: Option<usize>,
}

/// The fields of a record of an access log.
#[derive(Debug)]
struct Request {
    status: usize,
    method: Option<usize>,
    target: Option<usize>,
}

impl Request {
    fn of(claims: &Claims, has_level: bool) -> Option<Self> {
        let first = |hint| claims.hinting(hint).next();
        let method = first(Hint::Method);
        let target = first(Hint::Target);
        let sure_status = first(Hint::HttpStatus);
        // A line with a level of its own may just mention a status, unless it is plainly about one request.
        let is_access = if has_level {
            method.is_some() && target.is_some() && !claims.is_span
        } else {
            sure_status.is_some() || method.is_some() || target.is_some()
        };
        Some(Self {
            status: sure_status
                .or_else(|| first(Hint::Status))
                .filter(|_| is_access)?,
            method,
            target,
        })
    }
}

impl Inference {
    /// The tags that it reads from the event, whether or not the caller wants them.
    pub const NEEDS: [Tag; 5] = [
        Tag::LEVEL,
        Tag::MESSAGE,
        Tag::ACTION,
        Tag::AGENT,
        Tag::SPAN_EVENTS,
    ];

    /// What can be worked out from records with these names, if anything can.
    pub fn of(names: &[&str], claims: &Claims, time: Option<usize>) -> Option<Self> {
        let mut inference = Self::of_llm_agents(claims);
        if !claims.is_verbatim {
            inference.add_general(names, claims, time);
        }
        (inference.producer.is_some() || inference.is_span || inference.fields().next().is_some())
            .then_some(inference)
    }

    fn of_llm_agents(claims: &Claims) -> Self {
        let is_chosen = claims
            .claim_to(Role::Tag(Tag::AGENT))
            .is_some_and(|claim| claim.authority == Authority::User);
        if is_chosen || claims.is_saved {
            return Self::default();
        }
        let ending_in = |end: &str| claims.folded.iter().position(|name| name.ends_with(end));
        let openinference_kind = ending_in("openinference.span.kind");
        let llm_agent = ending_in("genai.agent.name")
            .or_else(|| openinference_kind.and(ending_in("agent.name")));
        Self {
            llm_agent,
            openinference_kind,
            ..Self::default()
        }
    }

    fn add_general(&mut self, names: &[&str], claims: &Claims, time: Option<usize>) {
        let has_level = claims.winner(Role::Tag(Tag::LEVEL)).is_some();
        let mut wraps_lines = !has_level && !claims.is_span;
        if let Some(producer) = &claims.producer {
            self.ignore_if = producer.ignore_if.bind(&claims.folded);
            self.error_if = producer.error_if.bind(&claims.folded);
            self.producer = Some(producer.clone());
            wraps_lines = producer.wraps_lines;
        }
        self.is_span = claims.is_span;
        self.nanos = claims.winner(Role::Nanos);
        self.length = Length::of(names, claims, time);
        self.inner_line = claims
            .winner(Role::Tag(Tag::MESSAGE))
            .filter(|_| wraps_lines);
        let mapped = claims
            .list
            .iter()
            .flatten()
            .filter(|claim| claim.authority == Authority::User);
        self.mapped = mapped.map(|claim| claim.role.tag()).collect();
        self.errors = claims.hinting(Hint::Error).collect();
        self.request = Request::of(claims, has_level);
        if !has_level {
            self.level_hints = claims.hinting(Hint::Level).collect();
            self.success = claims.hinting(Hint::Success).next();
        }
        if claims.is_span {
            self.span_statuses = claims.hinting(Hint::SpanStatus).collect();
        }
    }

    pub fn fields(&self) -> impl Iterator<Item = usize> {
        let single = [
            self.nanos,
            self.inner_line,
            self.success,
            self.llm_agent,
            self.openinference_kind,
        ];
        let request = self
            .request
            .iter()
            .flat_map(|request| [Some(request.status), request.method, request.target]);
        let lists = [&self.level_hints, &self.errors, &self.span_statuses]
            .into_iter()
            .flatten()
            .copied();
        let conditions = self.ignore_if.fields().chain(self.error_if.fields());
        let length = self.length.iter().flat_map(Length::fields);
        single
            .into_iter()
            .chain(request)
            .flatten()
            .chain(lists)
            .chain(conditions)
            .chain(length)
    }

    /// Whether a level that a record names stays its level.
    pub fn keeps_level(&self) -> bool {
        self.producer.is_none() && self.request.is_none() && !self.is_span
    }

    /// Whether a field says what went wrong, which makes an error of a record whose level is empty.
    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    pub fn takes_duration(&self, field: usize) -> bool {
        self.length
            .as_ref()
            .is_some_and(|length| length.is_taken_from(field))
    }

    pub fn scale(&self) -> Option<&Arc<Scale>> {
        self.producer.as_ref()?.scale.as_ref()
    }

    /// Does the work of [`Binding::fill`].
    #[inline(never)]
    pub fn fill<'a>(
        &self,
        binding: &Binding,
        value: Values<'_, 'a>,
        out: &mut Outlet<'a, '_>,
    ) -> bool {
        if self.ignore_if.holds(value) {
            return false;
        }
        self.set_time(binding, value, out);
        binding.set_tags(&value, out);
        if let Some(level) = self
            .producer
            .as_ref()
            .and_then(|producer| producer.words.get(out.event.get(Tag::LEVEL)))
        {
            out.event.set(Tag::LEVEL, level.name());
        }
        if let Some(length) = &self.length {
            length.fill(value, out);
        }
        for tag in [Tag::TRACE_ID, Tag::SPAN_ID, Tag::PARENT_ID] {
            if self.is_span || out.event.get(tag).starts_with("0x") {
                out.event.replace(tag, spans::plain_id(out.event.get(tag)));
            }
        }
        if self.inner_line.is_some() {
            loose::read_inner(out.event.get(Tag::MESSAGE), &self.mapped, out);
        }
        let has_error = self.add_errors(value, out);
        self.set_level(value, has_error, out);
        if self.is_span {
            let first_kind = self
                .producer
                .as_ref()
                .and_then(|producer| producer.first_span_kind);
            span::complete(first_kind.unwrap_or(spans::OTLP_FIRST_KIND), out);
        }
        self.set_llm_agent(value, out);
        true
    }

    fn set_time<'a>(&self, binding: &Binding, value: Values<'_, 'a>, out: &mut Outlet<'a, '_>) {
        match &self.producer {
            Some(producer) if producer.is_utc || producer.time_format.is_some() => {
                let text = binding.time_text(value);
                let stated = producer
                    .time_format
                    .as_ref()
                    .and_then(|format| format.scan(&text));
                let stated = stated
                    .filter(|(_, length)| *length == text.len())
                    .map(|(stamp, _)| stamp);
                let mut stamp = stated.or_else(|| Stamp::parse(&text));
                if let Some(Stamp::Wall { offset, .. }) = &mut stamp
                    && producer.is_utc
                {
                    offset.get_or_insert(Offset::UTC);
                }
                if !text.is_empty() {
                    out.set_stamp(stamp, &text);
                }
            }
            _ => binding.set_time(&value, out),
        }
        if let Some(nanos) = self.nanos.and_then(|field| value(field).parse().ok()) {
            out.event.time = out.event.time.map(|time| time.saturating_add(nanos));
        }
    }

    /// Makes what the error fields say part of the message. Returns whether any says anything.
    fn add_errors<'a>(&self, value: Values<'_, 'a>, out: &mut Outlet<'a, '_>) -> bool {
        let mut has_error = false;
        for field in &self.errors {
            let error = value(*field).trim_ascii();
            if is_no_error(error) {
                continue;
            }
            has_error = true;
            if !error.eq_ignore_ascii_case("true") {
                loose::add_error(error, out);
            }
        }
        has_error
    }

    fn set_level<'a>(&self, value: Values<'_, 'a>, has_error: bool, out: &mut Outlet<'a, '_>) {
        let by_status = self
            .request
            .as_ref()
            .and_then(|request| read_request(request, value, out));
        let has_failed = self.error_if.holds(value)
            || self
                .success
                .is_some_and(|field| value(field).eq_ignore_ascii_case("false"))
            || self
                .span_statuses
                .iter()
                .any(|field| span::is_error_status(value(*field)))
            || by_status == Some(Level::Error);
        if out.event.get(Tag::LEVEL).is_empty() {
            // One letter in such a field is more likely a grade or a code.
            let mut hints = self
                .level_hints
                .iter()
                .map(|field| value(*field))
                .filter(|hint| hint.len() > 1);
            let default = self
                .producer
                .as_ref()
                .and_then(|producer| producer.default_level);
            let level = hints
                .find_map(Level::parse)
                .or(has_error.then_some(Level::Error));
            let level = if self.is_span {
                level.or(Some(Level::Info))
            } else {
                level.or(by_status).or(default)
            };
            out.event.set(Tag::LEVEL, level.map_or("", Level::name));
        }
        if has_failed && out.event.level() < Some(Level::Error) {
            out.event.set(Tag::LEVEL, Level::Error.name());
        }
    }

    fn set_llm_agent<'a>(&self, value: Values<'_, 'a>, out: &mut Outlet<'a, '_>) {
        let mut agent = self.llm_agent.map_or("", value);
        if agent.is_empty()
            && self
                .openinference_kind
                .is_some_and(|field| value(field).eq_ignore_ascii_case("agent"))
        {
            agent = out.event.get(Tag::ACTION);
        }
        if !agent.is_empty() {
            set_llm_agent(&mut out.event, agent);
        }
    }
}

/// Gives the level that a request's status amounts to. A record with nothing else to say says its request.
fn read_request<'a>(
    request: &Request,
    value: Values<'_, 'a>,
    out: &mut Outlet<'a, '_>,
) -> Option<Level> {
    let status = value(request.status);
    let level = Level::of_status(status)?;
    if out.event.get(Tag::MESSAGE).is_empty()
        && out.event.get(Tag::ACTION).is_empty()
        && out.wants(Tag::MESSAGE)
    {
        let mut words = vec![
            request.method.map_or("", value),
            request.target.map_or("", value),
            status,
        ];
        words.retain(|word| !word.is_empty());
        out.event.set(Tag::MESSAGE, out.keep(&words.join(" ")));
    }
    Some(level)
}

/// Whether the value of an error field says that there was none. A number is a count, a code or a measure.
fn is_no_error(value: &str) -> bool {
    const NOTHING: [&str; 12] = [
        "", "-", "null", "nil", "<nil>", "none", "false", "no", "ok", "n/a", "{}", "[]",
    ];
    NOTHING
        .iter()
        .any(|nothing| nothing.eq_ignore_ascii_case(value))
        || number::parse(value).is_some()
}
