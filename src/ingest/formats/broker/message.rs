//! One message of a recording, whichever tool wrote it, and the event that it becomes.
//! The event keeps the routing key and the body, so that the message can be published again.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::ingest::emitter::Emitter;
use crate::ingest::formats::{keys, loose};
use crate::trace::{Event, Tag};

/// Where on its way a message was recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Stage<'a> {
    #[default]
    Published,
    Delivered {
        queue: &'a str,
    },
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Message<'a> {
    pub time: &'a str,
    pub exchange: &'a str,
    pub routing_key: &'a str,
    pub body: &'a str,
    /// The body in Base64, if the recording stores it that way. It then takes the place of `body`.
    pub body_base64: &'a str,
    pub stage: Stage<'a>,
}

impl<'a> Message<'a> {
    pub fn emit(&self, out: &mut Emitter<'a, '_>) {
        let mut body = self.body;
        if !self.body_base64.is_empty() {
            let Ok(bytes) = BASE64_STANDARD.decode(self.body_base64) else {
                return out.skip_record("the body is not Base64");
            };
            match String::from_utf8(bytes) {
                Ok(text) => body = out.alloc_str(&text),
                Err(_) => out.event.set(Tag::BODY_BASE64, self.body_base64),
            }
        }
        // A routing key has a limit on its length, so a dotted key in the body says more.
        let is_body_a_key = keys::fill_from_key(body, out);
        if !is_body_a_key {
            let fixed_tags = [];
            loose::read_inner(body, &fixed_tags, out);
            keys::fill_from_key(self.routing_key, out);
        }
        if out.event.time.is_none() && !self.time.is_empty() {
            out.set_time(self.time);
        }
        let routing_key = if self.routing_key.is_empty() {
            Event::EMPTY_KEY
        } else {
            self.routing_key
        };
        out.event.replace(Tag::BODY, body);
        out.event.replace(Tag::EXCHANGE, self.exchange);
        out.event.set(Tag::ROUTING_KEY, routing_key);
        out.emit();
    }
}
