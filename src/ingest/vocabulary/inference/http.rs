//! Records of an access log, which are about one HTTP request each. The status gives such a record
//! its level, and the request stands in for a message.

use crate::ingest::emitter::Emitter;
use crate::ingest::vocabulary::claims::Claims;
use crate::ingest::vocabulary::condition::Values;
use crate::ingest::vocabulary::general::Hint;
use crate::trace::{Level, Tag};

/// The fields of a request.
#[derive(Debug)]
pub(super) struct HttpRequest {
    status_field: usize,
    method_field: Option<usize>,
    target_field: Option<usize>,
}

impl HttpRequest {
    pub fn of(claims: &Claims) -> Option<Self> {
        let likeliest = |hint| claims.fields_hinting(hint).next();
        let method = likeliest(Hint::Method);
        let target = likeliest(Hint::Target);
        let http_status = likeliest(Hint::HttpStatus);
        // A line with a level of its own may just mention a status, unless it is plainly about one request.
        let is_about_request = if claims.has_tag(Tag::LEVEL) {
            method.is_some() && target.is_some() && !claims.is_span
        } else {
            http_status.is_some() || method.is_some() || target.is_some()
        };
        if !is_about_request {
            return None;
        }
        let status = http_status.or(likeliest(Hint::Status))?;
        Some(Self {
            status_field: status,
            method_field: method,
            target_field: target,
        })
    }

    pub fn fields(&self) -> impl Iterator<Item = usize> {
        let fields = [
            Some(self.status_field),
            self.method_field,
            self.target_field,
        ];
        fields.into_iter().flatten()
    }

    /// Gives the level that the status amounts to. A record with no message and no action gets its
    /// request as its message.
    pub fn read<'a>(&self, value: Values<'_, 'a>, out: &mut Emitter<'a, '_>) -> Option<Level> {
        let status = value(self.status_field);
        let level = Level::of_status(status)?;
        let says_nothing =
            out.event.get(Tag::MESSAGE).is_empty() && out.event.get(Tag::ACTION).is_empty();
        if says_nothing && out.wants(Tag::MESSAGE) {
            let method = self.method_field.map_or("", value);
            let target = self.target_field.map_or("", value);
            let mut words = vec![method, target, status];
            words.retain(|word| !word.is_empty());
            out.event.set(Tag::MESSAGE, out.alloc_str(&words.join(" ")));
        }
        Some(level)
    }
}
