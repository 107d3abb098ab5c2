//! The recordings that have one JSON object for each message: the tracing plugin's, rabtap's, and
//! backtrail's own. They differ in the names of their members.

use bumpalo::Bump;

use super::message::{Message, Stage};
use crate::ingest::formats::json::scan::{self, ScanError};
use crate::ingest::vocabulary::Record;

/// The exchange to which a broker copies every message, once tracing is on.
const FIREHOSE: &str = "amq.rabbitmq.trace";
/// How Go's zero time starts, which rabtap writes for a time that is not set.
const UNSET_YEAR: &str = "0001";

/// The tool that wrote a recording.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum JsonTool {
    Plugin,
    Rabtap,
    Backtrail,
}

pub(super) struct JsonRecord<'a> {
    members: Record<'a>,
    arena: &'a Bump,
}

impl<'a> JsonRecord<'a> {
    /// The object at the start of a text.
    pub fn scan(text: &'a str, arena: &'a Bump) -> Result<Self, ScanError> {
        let members = scan::pairs(text, arena)?;
        Ok(Self { members, arena })
    }

    /// The tool whose records have these members.
    pub fn tool(&self) -> Option<JsonTool> {
        let has = |name: &str| self.get(name).is_some();
        if has("routing_keys") && has("payload") && has("type") {
            return Some(JsonTool::Plugin);
        }
        if has("RoutingKey") && has("Body") {
            return Some(JsonTool::Rabtap);
        }
        let has_body = has("body") || has("body_base64");
        if has("received") && has("routing_key") && has_body {
            return Some(JsonTool::Backtrail);
        }
        None
    }

    /// The message, unless the record lacks a routing key.
    pub fn message(&self, tool: JsonTool) -> Option<Message<'a>> {
        match tool {
            JsonTool::Plugin => self.plugin_message(),
            JsonTool::Rabtap => self.rabtap_message(),
            JsonTool::Backtrail => self.backtrail_message(),
        }
    }

    fn plugin_message(&self) -> Option<Message<'a>> {
        let stage = if self.text("type") == "published" {
            Stage::Published
        } else {
            let queue = self.text("queue");
            Stage::Delivered { queue }
        };
        Some(Message {
            time: self.text("timestamp"),
            exchange: self.text("exchange"),
            routing_key: self.first_routing_key("routing_keys")?,
            body: "",
            body_base64: self.text("payload"),
            stage,
        })
    }

    fn rabtap_message(&self) -> Option<Message<'a>> {
        let times = [
            self.text("XRabtapReceivedTimestamp"),
            self.text("Timestamp"),
        ];
        let is_set = |time: &&str| !time.is_empty() && !time.starts_with(UNSET_YEAR);
        let mut message = Message {
            time: times.into_iter().find(is_set).unwrap_or(""),
            exchange: self.text("Exchange"),
            routing_key: self.get("RoutingKey")?,
            body: "",
            body_base64: self.text("Body"),
            stage: Stage::Published,
        };
        if message.exchange == FIREHOSE {
            // The firehose copies each message under `publish.EXCHANGE` and `deliver.QUEUE`.
            if let Some(queue) = message.routing_key.strip_prefix("deliver.") {
                message.stage = Stage::Delivered { queue };
            }
            message.exchange = self.text("Headers.exchange_name");
            message.routing_key = self.first_routing_key("Headers.routing_keys")?;
        } else if self.text("Redelivered") == "true" {
            let unknown_queue = "";
            message.stage = Stage::Delivered {
                queue: unknown_queue,
            };
        }
        Some(message)
    }

    fn backtrail_message(&self) -> Option<Message<'a>> {
        Some(Message {
            time: self.text("received"),
            exchange: self.text("exchange"),
            routing_key: self.get("routing_key")?,
            body: self.text("body"),
            body_base64: self.text("body_base64"),
            stage: Stage::Published,
        })
    }

    fn get(&self, wanted: &str) -> Option<&'a str> {
        let (_, value) = self.members.iter().find(|(name, _)| *name == wanted)?;
        Some(value)
    }

    /// A member's text; empty if it is missing.
    fn text(&self, name: &str) -> &'a str {
        self.get(name).unwrap_or("")
    }

    /// The first of an array of routing keys. The others are copies for further recipients.
    fn first_routing_key(&self, name: &str) -> Option<&'a str> {
        let keys: Vec<String> = serde_json::from_str(self.get(name)?).ok()?;
        let first = keys.first().map_or("", String::as_str);
        Some(self.arena.alloc_str(first))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_from_the_firehose_stands_for_its_original() {
        let text = r#"{"Exchange": "amq.rabbitmq.trace", "RoutingKey": "deliver.q", "Body": "aGk=",
            "Headers": {"exchange_name": "logs", "routing_keys": ["a.b", "c"]},
            "Timestamp": "0001-01-01T00:00:00Z"}"#;
        let arena = Bump::new();
        let record = JsonRecord::scan(text, &arena).unwrap();
        assert_eq!(record.tool(), Some(JsonTool::Rabtap));
        let wanted = Message {
            time: "",
            exchange: "logs",
            routing_key: "a.b",
            body: "",
            body_base64: "aGk=",
            stage: Stage::Delivered { queue: "q" },
        };
        assert_eq!(record.message(JsonTool::Rabtap), Some(wanted));
    }
}
