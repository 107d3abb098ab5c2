//! Recordings of RabbitMQ: the tracing plugin's JSON and text logs, rabtap's JSON, and our own.
//! A message keeps its routing key and its body, and counts once however often it was delivered.

use std::hash::BuildHasher;
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use bumpalo::Bump;
use hashbrown::HashMap;

use super::json::{self, scan};
use super::{Fit, Format, Sample, Standing, keys, lines, loose};
use crate::ingest::outlet::Outlet;
use crate::trace::{Event, Tag};

/// What stands above each message of the plugin's text log.
const RULE: &str =
    "================================================================================";

/// The exchange to which a broker copies every message, once tracing is on.
const FIREHOSE: &str = "amq.rabbitmq.trace";

#[derive(Clone, Copy, PartialEq)]
enum Tool {
    PluginText,
    PluginJson,
    Rabtap,
    Own,
}

#[derive(Default)]
struct Message<'a> {
    time: &'a str,
    exchange: &'a str,
    key: &'a str,
    body: &'a str,
    /// The body as Base64, where the recording has it so.
    encoded: &'a str,
    /// The queue, if this is a delivery and not the publishing.
    queue: Option<&'a str>,
}

#[derive(Clone)]
struct Broker {
    tool: Tool,
    /// By the hash of a message's content: how many events it has been, and how many of those were
    /// publishings. By the hash of that and a queue: how often it was delivered there.
    seen: HashMap<u64, (u32, u32)>,
}

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let (text, arena) = (sample.text.trim_ascii_start(), Bump::new());
    let tool = if text.starts_with(RULE) && text.contains("\nRouting keys:") {
        Tool::PluginText
    } else {
        let pairs = scan::pairs(text.trim_start_matches('['), &arena).ok()?;
        let has = |wanted: &[&str]| {
            wanted
                .iter()
                .all(|wanted| pairs.iter().any(|(name, _)| name == wanted))
        };
        let marks: [(&[&str], Tool); 4] = [
            (&["routing_keys", "payload", "type"], Tool::PluginJson),
            (&["RoutingKey", "Body"], Tool::Rabtap),
            (&["received", "routing_key", "body"], Tool::Own),
            (&["received", "routing_key", "body_base64"], Tool::Own),
        ];
        marks.into_iter().find(|(names, _)| has(names))?.1
    };
    Some(Fit::new(
        Broker {
            tool,
            seen: HashMap::new(),
        },
        Standing::Certain,
    ))
}

/// The first binary in a list as Erlang prints it: `[<<"a.b">>]`, or its bytes as numbers.
fn erlang_binary(list: &str) -> String {
    let inner = list.split_once("<<").map_or("", |(_, rest)| rest);
    if let Some(quoted) = inner
        .strip_prefix('"')
        .and_then(|_| scan::string(inner.as_bytes(), 1))
    {
        let text = inner[1..quoted.end]
            .replace("\\\"", "\"")
            .replace("\\\\", "\\");
        // Without `/utf8`, each character stands for one byte.
        let bytes: Option<Vec<u8>> = text.chars().map(|c| u8::try_from(c).ok()).collect();
        return bytes
            .filter(|_| !inner[quoted.end..].starts_with("\"/utf8"))
            .and_then(|bytes| String::from_utf8(bytes).ok())
            .unwrap_or(text);
    }
    let bytes: Vec<u8> = inner
        .split(">>")
        .next()
        .unwrap_or("")
        .split(',')
        .filter_map(|number| number.trim().parse().ok())
        .collect();
    String::from_utf8_lossy(&bytes).into()
}

fn next_text_record(bytes: &[u8]) -> Option<(Range<usize>, bool)> {
    let starts_record = |at: &usize| {
        (*at == 0 || bytes[at - 1] == b'\n') && {
            let title = bytes[at + RULE.len()..].trim_ascii_start();
            memchr::memmem::find(&title[..title.len().min(64)], b": Message ").is_some()
        }
    };
    let mut starts = memchr::memmem::find_iter(bytes, RULE).filter(starts_record);
    Some((starts.next()?..starts.next().unwrap_or(bytes.len()), true))
}

fn message_in_text<'a>(record: &'a str, out: &Outlet<'a, '_>) -> Option<Message<'a>> {
    let (head, body) = record.split_once("\nPayload: ")?;
    let (time, kind) = head.lines().nth(1)?.split_once(": Message ")?;
    let field = |name: &str| head.split_once(name).map(|(_, rest)| rest);
    let line = |name: &str| {
        field(name)
            .and_then(|rest| rest.lines().next())
            .unwrap_or("")
            .trim()
    };
    // The plugin ends a body with a line break, and starts the next record with another.
    let body = (0..2).fold(body.split_once('\n')?.1, |body, _| {
        body.strip_suffix('\n').map_or(body, lines::bare)
    });
    let (key, queue) = (
        out.keep(&erlang_binary(field("\nRouting keys:")?)),
        (kind != "published").then(|| line("\nQueue:")),
    );
    Some(Message {
        time,
        exchange: line("\nExchange:"),
        key,
        body,
        queue,
        ..Message::default()
    })
}

/// The first of a JSON array of routing keys. The others are copies for further recipients.
fn first_key<'a>(keys: &str, out: &Outlet<'a, '_>) -> Option<&'a str> {
    let keys: Vec<String> = serde_json::from_str(keys).ok()?;
    Some(out.keep(keys.first().map_or("", String::as_str)))
}

impl Broker {
    fn message_in_json<'a>(
        &self,
        pairs: &[(&'a str, &'a str)],
        out: &Outlet<'a, '_>,
    ) -> Option<Message<'a>> {
        let field = |wanted: &str| {
            pairs
                .iter()
                .find(|(name, _)| *name == wanted)
                .map(|(_, value)| *value)
        };
        let text = |wanted: &str| field(wanted).unwrap_or("");
        Some(match self.tool {
            Tool::Rabtap => {
                let time = [text("XRabtapReceivedTimestamp"), text("Timestamp")]
                    .into_iter()
                    .find(|time| !time.is_empty() && !time.starts_with("0001"));
                let mut message = Message {
                    time: time.unwrap_or(""),
                    exchange: text("Exchange"),
                    key: field("RoutingKey")?,
                    encoded: text("Body"),
                    queue: (text("Redelivered") == "true").then_some(""),
                    body: "",
                };
                // The firehose copies each message under `publish.EXCHANGE` and `deliver.QUEUE`.
                if message.exchange == FIREHOSE {
                    message.queue = message.key.strip_prefix("deliver.");
                    message.exchange = text("Headers.exchange_name");
                    message.key = first_key(field("Headers.routing_keys")?, out)?;
                }
                message
            }
            Tool::Own => Message {
                time: text("received"),
                exchange: text("exchange"),
                key: field("routing_key")?,
                body: text("body"),
                encoded: text("body_base64"),
                queue: None,
            },
            Tool::PluginJson | Tool::PluginText => Message {
                time: text("timestamp"),
                exchange: text("exchange"),
                key: first_key(field("routing_keys")?, out)?,
                encoded: text("payload"),
                queue: (text("type") != "published").then(|| text("queue")),
                body: "",
            },
        })
    }

    /// Whether a record is the first of its message. A delivery is, only if the publishing was not
    /// recorded and no other queue has had the message this often.
    fn is_new(&mut self, message: &Message) -> bool {
        let hasher = foldhash::quality::FixedState::default();
        let content =
            hasher.hash_one((message.exchange, message.key, message.body, message.encoded));
        let deliveries = message.queue.map(|queue| {
            let (count, _) = self
                .seen
                .entry(hasher.hash_one((content, queue)))
                .or_default();
            *count += 1;
            *count
        });
        let (events, published) = self.seen.entry(content).or_default();
        *published += u32::from(deliveries.is_none());
        let is_new = deliveries.map_or(*published > *events, |count| {
            *published == 0 && count > *events
        });
        *events += u32::from(is_new);
        is_new
    }

    fn emit<'a>(&mut self, message: Option<Message<'a>>, out: &mut Outlet<'a, '_>) {
        let Some(mut message) = message else {
            return out.skip("not a message of this recording");
        };
        if self.needs_order() && !self.is_new(&message) {
            return;
        }
        if !message.encoded.is_empty() {
            let Ok(bytes) = BASE64_STANDARD.decode(message.encoded) else {
                return out.skip("the body is not Base64");
            };
            match String::from_utf8(bytes) {
                Ok(text) => message.body = out.keep(&text),
                Err(_) => out.event.set(Tag::BODY_BASE64, message.encoded),
            }
        }
        if !keys::fill_from_key(message.body, out) {
            loose::read_inner(message.body, &[], out);
            keys::fill_from_key(message.key, out);
        }
        if out.event.time.is_none() && !message.time.is_empty() {
            out.set_time(message.time);
        }
        out.event.replace(Tag::BODY, message.body);
        out.event.replace(Tag::EXCHANGE, message.exchange);
        out.event.set(
            Tag::ROUTING_KEY,
            if message.key.is_empty() {
                Event::EMPTY_KEY
            } else {
                message.key
            },
        );
        out.emit();
    }
}

impl Format for Broker {
    fn name(&self) -> String {
        [
            "RabbitMQ trace (text)",
            "RabbitMQ trace (JSON)",
            "rabtap",
            "RabbitMQ recording",
        ][self.tool as usize]
            .into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        if self.tool == Tool::PluginText {
            return lines::each_record(text, out, &[], next_text_record, |record, out| {
                self.emit(message_in_text(record, out), out)
            });
        }
        lines::each_record(text, out, json::FILLER, scan::next_object, |object, out| {
            match scan::pairs(object, out.arena) {
                Ok(pairs) => self.emit(self.message_in_json(&pairs, out), out),
                Err(fault) => json::complain(&fault, out),
            }
        });
    }

    fn cut(&self, bytes: &[u8]) -> usize {
        match self.tool {
            // Only the next record shows where a body ends.
            Tool::PluginText => lines::cut_after_records(bytes, |rest| {
                next_text_record(rest).map(|(record, _)| (record, false))
            }),
            Tool::Own => lines::cut(bytes),
            _ => lines::cut_after_records(bytes, scan::next_object),
        }
    }

    fn needs_order(&self) -> bool {
        self.tool != Tool::Own
    }
}
