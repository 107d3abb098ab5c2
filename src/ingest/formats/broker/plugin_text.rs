//! The text log of RabbitMQ's tracing plugin. A record is a rule of `=`, a title with the time,
//! lines of `Name: value`, and the payload.

use std::ops::Range;

use bumpalo::Bump;
use memchr::memmem;

use super::message::{Message, Stage};
use crate::ingest::formats::json::scan;
use crate::ingest::formats::lines;

/// What stands above each record.
const RULE: &str =
    "================================================================================";
/// What stands between a title's time and `published` or `received`.
const TITLE_MARK: &str = ": Message ";
/// How many bytes hold a title's time and its mark, with room to spare.
const MAX_TITLE_BYTES: usize = 64;
const ROUTING_KEYS: &str = "\nRouting keys:";

pub(super) fn is_plugin_text(text: &str) -> bool {
    text.starts_with(RULE) && text.contains(ROUTING_KEYS)
}

/// The place of the first record, which reaches to the next one or to the end.
pub(super) fn next_record(bytes: &[u8]) -> Option<Range<usize>> {
    let mut starts = memmem::find_iter(bytes, RULE).filter(|rule| starts_record(bytes, *rule));
    let start = starts.next()?;
    let end = starts.next().unwrap_or(bytes.len());
    Some(start..end)
}

/// Whether the rule at a position starts a line and has a title below it. A payload may hold rules too.
fn starts_record(bytes: &[u8], rule: usize) -> bool {
    let starts_line = rule == 0 || bytes[rule - 1] == b'\n';
    if !starts_line {
        return false;
    }
    let below = bytes[rule + RULE.len()..].trim_ascii_start();
    let title = &below[..below.len().min(MAX_TITLE_BYTES)];
    memmem::find(title, TITLE_MARK.as_bytes()).is_some()
}

pub(super) fn parse<'a>(record: &'a str, arena: &'a Bump) -> Option<Message<'a>> {
    let (head, after_head) = record.split_once("\nPayload: ")?;
    let title = head.lines().nth(1)?;
    let (time, verb) = title.split_once(TITLE_MARK)?;
    let (_, payload) = after_head.split_once('\n')?;
    let (_, routing_keys) = head.split_once(ROUTING_KEYS)?;
    let stage = if verb == "published" {
        Stage::Published
    } else {
        let queue = value_after("\nQueue:", head);
        Stage::Delivered { queue }
    };
    Some(Message {
        time,
        exchange: value_after("\nExchange:", head),
        routing_key: arena.alloc_str(&first_erlang_binary(routing_keys)),
        // The plugin ends a body with a line break, and starts the next record with another.
        body: without_line_break(without_line_break(payload)),
        body_base64: "",
        stage,
    })
}

/// The rest of the line that a label is on; empty if there is none.
fn value_after<'a>(label: &str, head: &'a str) -> &'a str {
    match head.split_once(label) {
        Some((_, rest)) => rest.lines().next().unwrap_or("").trim(),
        None => "",
    }
}

fn without_line_break(text: &str) -> &str {
    text.strip_suffix('\n').map_or(text, lines::without_cr)
}

/// The first binary in a list as Erlang prints it: `[<<"a.b">>]`, or its bytes as numbers.
fn first_erlang_binary(list: &str) -> String {
    let Some((_, binary)) = list.split_once("<<") else {
        return String::new();
    };
    let after_quote = 1;
    if binary.starts_with('"')
        && let Some(string) = scan::string(binary.as_bytes(), after_quote)
    {
        let escaped = &binary[string.start..string.end];
        let text = escaped.replace("\\\"", "\"").replace("\\\\", "\\");
        if binary[string.end..].starts_with("\"/utf8") {
            return text;
        }
        return decode_chars_as_bytes(&text).unwrap_or(text);
    }
    let numbers = binary.split(">>").next().unwrap_or("");
    let bytes: Vec<u8> = numbers
        .split(',')
        .filter_map(|number| number.trim().parse().ok())
        .collect();
    String::from_utf8_lossy(&bytes).into()
}

/// The UTF-8 in a string without `/utf8`, where each character stands for one byte.
fn decode_chars_as_bytes(text: &str) -> Option<String> {
    let bytes: Option<Vec<u8>> = text.chars().map(|c| u8::try_from(c).ok()).collect();
    String::from_utf8(bytes?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_binary_is_a_string_or_numbers() {
        assert_eq!(first_erlang_binary(r#"[<<"a.\"b">>,<<"c">>]"#), "a.\"b");
        assert_eq!(first_erlang_binary(r#"[<<"Ã©"/utf8>>]"#), "Ã©");
        assert_eq!(first_erlang_binary(r#"[<<"Ã©">>]"#), "é");
        assert_eq!(first_erlang_binary("[<<97,\n 46,98>>]"), "a.b");
        assert_eq!(first_erlang_binary("[]"), "");
    }

    #[test]
    fn a_rule_in_a_payload_starts_no_record() {
        let record = format!(
            "{RULE}\n2024-05-01 10:00:00:000: Message received\n\nExchange:     logs\n\
             Routing keys: [<<\"a.b\">>]\nQueue:        q\nPayload: \none\n{RULE}\ntwo\n\n"
        );
        assert_eq!(next_record(record.as_bytes()), Some(0..record.len()));

        let body = format!("one\n{RULE}\ntwo");
        let wanted = Message {
            time: "2024-05-01 10:00:00:000",
            exchange: "logs",
            routing_key: "a.b",
            body: &body,
            body_base64: "",
            stage: Stage::Delivered { queue: "q" },
        };
        assert_eq!(parse(&record, &Bump::new()), Some(wanted));
    }
}
