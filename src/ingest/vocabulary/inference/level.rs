//! Gives a level to a record that names none, and raises the level of a record that has failed.
//! The evidence is in fields such as `error`, `success` and a status.

use super::http::HttpRequest;
use super::span;
use crate::ingest::emitter::Emitter;
use crate::ingest::formats::loose;
use crate::ingest::vocabulary::claims::Claims;
use crate::ingest::vocabulary::condition::{BoundCondition, Values};
use crate::ingest::vocabulary::general::Hint;
use crate::trace::{Level, Tag, number};

/// The values by which an error field says that there was none.
const NO_ERROR_VALUES: [&str; 12] = [
    "", "-", "null", "nil", "<nil>", "none", "false", "no", "ok", "n/a", "{}", "[]",
];

/// The fields that say something about a record's level.
#[derive(Debug, Default)]
pub(super) struct LevelEvidence {
    /// Fields that are the level if they hold a level's name, the likeliest first.
    level_hints: Vec<usize>,
    /// Fields that say what went wrong.
    errors: Vec<usize>,
    /// A field that is `false` in a record that failed.
    success: Option<usize>,
    span_statuses: Vec<usize>,
    http_request: Option<HttpRequest>,
    /// The producer's own condition for an error.
    error_if: BoundCondition,
    /// The producer's level for a record that states none.
    default_level: Option<Level>,
    is_span: bool,
}

impl LevelEvidence {
    pub fn of(claims: &Claims) -> Self {
        let mut evidence = Self {
            errors: claims.fields_hinting(Hint::Error).collect(),
            http_request: HttpRequest::of(claims),
            is_span: claims.is_span,
            ..Self::default()
        };
        if let Some(producer) = &claims.producer {
            evidence.error_if = producer.error_if.bind(&claims.folded_names);
            evidence.default_level = producer.default_level;
        }
        if !claims.has_tag(Tag::LEVEL) {
            evidence.level_hints = claims.fields_hinting(Hint::Level).collect();
            evidence.success = claims.fields_hinting(Hint::Success).next();
        }
        if claims.is_span {
            evidence.span_statuses = claims.fields_hinting(Hint::SpanStatus).collect();
        }
        evidence
    }

    pub fn fields(&self) -> Vec<usize> {
        let mut fields = self.level_hints.clone();
        fields.extend(&self.errors);
        fields.extend(&self.span_statuses);
        fields.extend(self.error_if.fields());
        if let Some(field) = self.success {
            fields.push(field);
        }
        if let Some(request) = &self.http_request {
            fields.extend(request.fields());
        }
        fields
    }

    pub fn has_http_request(&self) -> bool {
        self.http_request.is_some()
    }

    pub fn has_error_fields(&self) -> bool {
        !self.errors.is_empty()
    }

    /// Sets the event's level. What its error fields and its request say goes into its message.
    pub fn set_level<'a>(&self, value: Values<'_, 'a>, out: &mut Emitter<'a, '_>) {
        let error_level = self.read_errors(value, out);
        let status_level = match &self.http_request {
            Some(request) => request.read(value, out),
            None => None,
        };
        if out.event.get(Tag::LEVEL).is_empty() {
            let last_resort = if self.is_span {
                Some(Level::Info)
            } else {
                status_level.or(self.default_level)
            };
            let level = self.hinted_level(value).or(error_level).or(last_resort);
            out.event.set(Tag::LEVEL, level.map_or("", Level::name));
        }
        let has_failed = status_level == Some(Level::Error) || self.says_it_failed(value);
        if has_failed && out.event.level() < Some(Level::Error) {
            out.event.set(Tag::LEVEL, Level::Error.name());
        }
    }

    /// Makes what the error fields say part of the message. Gives the level that they amount to.
    fn read_errors<'a>(&self, value: Values<'_, 'a>, out: &mut Emitter<'a, '_>) -> Option<Level> {
        let mut level = None;
        for &field in &self.errors {
            let error = value(field).trim_ascii();
            if is_no_error(error) {
                continue;
            }
            level = Some(Level::Error);
            let is_only_a_flag = error.eq_ignore_ascii_case("true");
            if !is_only_a_flag {
                loose::add_error(error, out);
            }
        }
        level
    }

    fn hinted_level(&self, value: Values) -> Option<Level> {
        let hints = self.level_hints.iter().map(|&field| value(field));
        // One letter in such a field is more likely a grade or a code.
        hints.filter(|hint| hint.len() > 1).find_map(Level::parse)
    }

    fn says_it_failed(&self, value: Values) -> bool {
        let is_false = |field| value(field).eq_ignore_ascii_case("false");
        let is_error_status = |field: &usize| span::is_error_status(value(*field));
        self.error_if.holds(value)
            || self.success.is_some_and(is_false)
            || self.span_statuses.iter().any(is_error_status)
    }
}

/// Whether the value of an error field says that there was no error. A number is no error either,
/// since it may be a count, a code or a measure.
fn is_no_error(value: &str) -> bool {
    let says_none = NO_ERROR_VALUES
        .iter()
        .any(|word| word.eq_ignore_ascii_case(value));
    says_none || number::parse(value).is_some()
}

#[cfg(test)]
mod tests {
    use super::is_no_error;

    #[test]
    fn a_placeholder_or_a_number_is_no_error() {
        assert!(is_no_error("None"));
        assert!(is_no_error("0.03"));
        assert!(!is_no_error("timed out"));
    }
}
