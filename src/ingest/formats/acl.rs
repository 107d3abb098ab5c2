//! FIPA ACL messages as JADE prints them. A message is one event for each of its receivers.

use std::ops::Range;

use hashbrown::HashMap;

use super::json::MAX_DEPTH;
use super::{Fit, Format, Sample, Standing, lines};
use crate::ingest::outlet::Outlet;
use crate::ingest::vocabulary::Fields;
use crate::trace::time::{self, Stamp};

const PERFORMATIVES: [&str; 22] = [
    "accept-proposal",
    "agree",
    "cancel",
    "cfp",
    "confirm",
    "disconfirm",
    "failure",
    "inform",
    "inform-if",
    "inform-ref",
    "not-understood",
    "propagate",
    "propose",
    "proxy",
    "query-if",
    "query-ref",
    "refuse",
    "reject-proposal",
    "request",
    "request-when",
    "request-whenever",
    "subscribe",
];

/// The starts of the names of the parameters that may follow a message's content.
const PARAMETERS: [&str; 8] = [
    "reply-",
    "in-reply-to",
    "encoding",
    "language",
    "ontology",
    "protocol",
    "conversation-id",
    "x-",
];

#[derive(Clone)]
struct Acl {
    fields: Fields,
    /// Messages to several receivers, with how many more times the sniffer will print each.
    repeats: HashMap<String, usize>,
}

/// The performative of the message that a text starts with.
fn performative(bytes: &[u8]) -> Option<&'static str> {
    let rest = bytes.strip_prefix(b"(")?.trim_ascii_start();
    let length = rest
        .iter()
        .take(20)
        .take_while(|byte| byte.is_ascii_alphabetic() || matches!(byte, b'-' | b'_'))
        .count();
    let is_same = |name: &&str| {
        name.len() == length
            && name
                .bytes()
                .zip(rest)
                .all(|(a, b)| a == b.to_ascii_lowercase() || a == b'-' && *b == b'_')
    };
    PERFORMATIVES
        .into_iter()
        .find(is_same)
        .filter(|_| matches!(rest[length..].trim_ascii_start().first(), Some(b':') | None))
}

/// The position of the quote that ends a string, or else the end of the bytes.
///
/// JADE puts a backslash before a quote, but not before a backslash. So `\"` also ends a string whose
/// text ends in one, and only what follows shows that: the message's next parameter, or its end.
fn closing_quote(bytes: &[u8], start: usize) -> usize {
    let is_closing = |quote: &usize| {
        let after = &bytes[quote + 1..];
        let next = after.trim_ascii_start();
        let is_parameter = || {
            let name = next.strip_prefix(b":")?;
            PARAMETERS.iter().find(|known| {
                name.get(..known.len())
                    .is_some_and(|start| start.eq_ignore_ascii_case(known.as_bytes()))
            })
        };
        let ends_message = || {
            let beyond = next.strip_prefix(b")")?.trim_ascii_start();
            (beyond.is_empty() || performative(beyond).is_some()).then_some(())
        };
        *quote == start
            || bytes[quote - 1] != b'\\'
            || next.is_empty()
            || is_parameter().is_some() && next.len() < after.len()
            || ends_message().is_some()
    };
    let rest = bytes.get(start..).unwrap_or(&[]);
    memchr::memchr_iter(b'"', rest)
        .map(|at| start + at)
        .find(is_closing)
        .unwrap_or(bytes.len())
}

/// The end of the word, string or list that starts at a position, and whether it is whole.
fn expression_end(bytes: &[u8], start: usize) -> (usize, bool) {
    let (mut at, mut depth) = (start, 0);
    while let Some(byte) = bytes.get(at) {
        let digits = bytes[at + 1..]
            .iter()
            .take(9)
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        match byte {
            // The next message starts, so this one was cut short.
            b'(' if depth > 0 && bytes[at - 1] == b'\n' && performative(&bytes[at..]).is_some()
                || depth > MAX_DEPTH =>
            {
                return (at, false);
            }
            b'(' => depth += 1,
            b')' => depth = depth.saturating_sub(1),
            b'#' if digits > 0 && bytes.get(at + 1 + digits) == Some(&b'"') => {
                at += 1
                    + digits
                    + bytes[at + 1..=at + digits]
                        .iter()
                        .fold(0, |length, digit| length * 10 + usize::from(digit - b'0'));
            }
            b'"' => at = closing_quote(bytes, at + 1),
            _ => {
                at += bytes[at + 1..]
                    .iter()
                    .take_while(|next| {
                        !byte.is_ascii_whitespace()
                            && !next.is_ascii_whitespace()
                            && !matches!(next, b'(' | b')')
                    })
                    .count()
            }
        }
        at += 1;
        if depth == 0 && at <= bytes.len() {
            return (
                at + bytes[at..]
                    .iter()
                    .take_while(|byte| **byte & 0xc0 == 0x80)
                    .count(),
                true,
            );
        }
    }
    (bytes.len(), false)
}

fn next_message(bytes: &[u8]) -> Option<(Range<usize>, bool)> {
    let start =
        memchr::memchr_iter(b'(', bytes).find(|at| performative(&bytes[*at..]).is_some())?;
    let (end, is_whole) = expression_end(bytes, start);
    Some((start..end, is_whole))
}

/// The items of a list; none if the text is no list.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut rest = list
        .strip_prefix('(')
        .and_then(|inner| inner.strip_suffix(')'))
        .unwrap_or("");
    std::iter::from_fn(move || {
        let (item, others) = rest
            .trim_ascii_start()
            .split_at(expression_end(rest.trim_ascii_start().as_bytes(), 0).0);
        rest = others;
        Some(item).filter(|item| !item.is_empty())
    })
}

/// The name in an `(agent-identifier :name ...)`, which older platforms give bare.
fn agent_name(identifier: &str) -> &str {
    items(identifier)
        .skip_while(|item| !item.eq_ignore_ascii_case(":name"))
        .nth(1)
        .unwrap_or(identifier)
        .trim_matches('"')
}

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let has_message = sample
        .filled()
        .any(|line| performative(line.trim_ascii_start().as_bytes()).is_some());
    let acl = Acl {
        fields: Fields::verbatim(),
        repeats: HashMap::new(),
    };
    (sample.is_stated || has_message && sample.text.contains(":sender"))
        .then(|| Fit::new(acl, Standing::Named))
}

impl Acl {
    fn read_message<'a>(&mut self, message: &'a str, out: &mut Outlet<'a, '_>) {
        let action = performative(message.as_bytes()).unwrap_or_default();
        let mut record = vec![
            ("receiver", ""),
            ("action", action),
            ("level", if action == "failure" { "ERROR" } else { "INFO" }),
        ];
        let (mut parts, mut receivers) = (items(message).skip(1), Vec::new());
        while let Some((parameter, value)) = parts.next().zip(parts.next()) {
            let text = match value
                .strip_prefix('"')
                .and_then(|inner| inner.strip_suffix('"'))
            {
                Some(inner) => out.keep(&inner.replace("\\\"", "\"")),
                None => value
                    .strip_prefix('#')
                    .and_then(|rest| rest.split_once('"'))
                    .map_or(value, |(_, counted)| counted),
            };
            match &*parameter.trim_start_matches(':').to_ascii_lowercase() {
                "sender" => record.push(("agent", agent_name(value))),
                "receiver"
                    if items(value)
                        .next()
                        .is_some_and(|head| head.eq_ignore_ascii_case("set")) =>
                {
                    receivers.extend(items(value).skip(1).map(agent_name))
                }
                "receiver" => receivers.push(agent_name(value)),
                "content" => record.push(("message", text)),
                "conversation-id" => record.push(("conversation", text)),
                "reply-by" => {
                    let time =
                        Stamp::parse(text).and_then(|stamp| out.clock.clone().resolve(stamp));
                    record.push((
                        "reply_by",
                        time.map_or(text, |time| out.keep(&time::rfc3339(time))),
                    ));
                }
                other => record.push((
                    out.keep(&other.trim_start_matches("x-").replace('-', "_")),
                    text,
                )),
            }
        }
        if receivers.len() > 1 {
            let left = self.repeats.entry_ref(message).or_insert(0);
            let is_repeat = *left > 0;
            *left = if is_repeat { *left } else { receivers.len() } - 1;
            if is_repeat {
                return;
            }
        }
        for receiver in if receivers.is_empty() {
            vec![""]
        } else {
            receivers
        } {
            record[0].1 = receiver;
            self.fields.emit(&record, out);
        }
    }
}

impl Format for Acl {
    fn name(&self) -> String {
        "FIPA ACL".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        lines::each_record(text, out, &[], next_message, |message, out| {
            self.read_message(message, out)
        });
        self.repeats.retain(|_, left| *left > 0);
    }

    fn cut(&self, bytes: &[u8]) -> usize {
        lines::cut_after_records(bytes, next_message)
    }

    fn needs_order(&self) -> bool {
        true
    }
}
