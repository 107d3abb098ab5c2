//! FIPA ACL messages as JADE prints them, with other output between them.
//! A message is one event for each of its receivers.

mod syntax;

use hashbrown::HashMap;

use super::{Confidence, Fit, Format, Sample, records};
use crate::ingest::emitter::Emitter;
use crate::ingest::vocabulary::{BindingCache, Record};
use crate::trace::time::{self, Stamp};
use syntax::{items, next_message, performative, text_of};

#[derive(Clone)]
struct Acl {
    bindings: BindingCache,
    /// JADE's sniffer prints a message once for each receiver. These are how many more copies of each
    /// message are to come.
    copies_due: HashMap<String, usize>,
}

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let starts_message = |line: &str| performative(line.trim_ascii_start().as_bytes()).is_some();
    let has_message =
        sample.non_blank_lines().any(starts_message) && sample.text.contains(":sender");
    if !has_message && !sample.is_stated {
        return None;
    }
    let acl = Acl {
        bindings: BindingCache::verbatim(),
        copies_due: HashMap::new(),
    };
    Some(Fit::new(acl, Confidence::Named))
}

struct Message<'a> {
    receivers: Vec<&'a str>,
    /// The fields that the events of all receivers share.
    fields: Record<'a>,
}

impl<'a> Message<'a> {
    fn parse(text: &'a str, out: &Emitter<'a, '_>) -> Self {
        let action = performative(text.as_bytes()).unwrap_or_default();
        let level = if action == "failure" { "ERROR" } else { "INFO" };
        let mut message = Self {
            receivers: Vec::new(),
            fields: vec![("action", action), ("level", level)],
        };
        let mut after_performative = items(text).skip(1);
        while let Some(parameter) = after_performative.next()
            && let Some(value) = after_performative.next()
        {
            let name = parameter.trim_start_matches(':').to_ascii_lowercase();
            if name == "receiver" {
                message.add_receivers(value);
            } else {
                message.fields.push(field_of(&name, value, out));
            }
        }
        message
    }

    /// Adds one agent, or a `(set ...)` of them.
    fn add_receivers(&mut self, value: &'a str) {
        let mut list = items(value);
        let head = list.next().unwrap_or("");
        if head.eq_ignore_ascii_case("set") {
            self.receivers.extend(list.map(agent_name));
        } else {
            self.receivers.push(agent_name(value));
        }
    }
}

/// The name and the value of the field that a parameter becomes.
fn field_of<'a>(parameter: &str, value: &'a str, out: &Emitter<'a, '_>) -> (&'a str, &'a str) {
    let text = text_of(value, out.arena);
    match parameter {
        "sender" => ("agent", agent_name(value)),
        "content" => ("message", text),
        "conversation-id" => ("conversation", text),
        "reply-by" => ("reply_by", as_rfc3339(text, out).unwrap_or(text)),
        other => {
            let name = other.trim_start_matches("x-").replace('-', "_");
            (out.alloc_str(&name), text)
        }
    }
}

/// A deadline in the usual form. A copy of the clock reads it, since it is not the event's own time.
fn as_rfc3339<'a>(deadline: &str, out: &Emitter<'a, '_>) -> Option<&'a str> {
    let stamp = Stamp::parse(deadline)?;
    let time = out.clock.clone().resolve(stamp)?;
    Some(out.alloc_str(&time::rfc3339(time)))
}

/// The name in an `(agent-identifier :name ...)`, or the bare name that older platforms give in its place.
fn agent_name(identifier: &str) -> &str {
    let mut from_name = items(identifier).skip_while(|item| !item.eq_ignore_ascii_case(":name"));
    let _keyword = from_name.next();
    let name = from_name.next().unwrap_or(identifier);
    name.trim_matches('"')
}

impl Acl {
    fn read_message<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        let Message {
            mut receivers,
            fields: mut record,
        } = Message::parse(text, out);
        if self.is_copy(text, receivers.len()) {
            return;
        }
        // A message to no one is still an event.
        if receivers.is_empty() {
            receivers.push("");
        }
        // The first field is the receiver, which is filled in anew for each event.
        record.insert(0, ("receiver", ""));
        for receiver in receivers {
            record[0] = ("receiver", receiver);
            self.bindings.emit(&record, out);
        }
    }

    /// Counts a message, and says whether it is the sniffer's copy of an earlier one.
    fn is_copy(&mut self, text: &str, receiver_count: usize) -> bool {
        if receiver_count <= 1 {
            return false;
        }
        let copies_due = self.copies_due.entry_ref(text).or_insert(0);
        if *copies_due > 0 {
            *copies_due -= 1;
            return true;
        }
        *copies_due = receiver_count - 1;
        false
    }
}

impl Format for Acl {
    fn name(&self) -> String {
        "FIPA ACL".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        let filler = [];
        records::each_record(text, out, &filler, next_message, |message, out| {
            self.read_message(message, out)
        });
        self.copies_due.retain(|_, count| *count > 0);
    }

    fn chunk_end(&self, bytes: &[u8]) -> usize {
        records::cut_after_records(bytes, next_message)
    }

    fn needs_order(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use crate::ingest::formats::test_log::read;

    #[test]
    fn parameters_become_tags() {
        let text = r#"(FAILURE
 :sender (agent-identifier :name "seller@host")
 :receiver buyer
 :content "no \"book\""
 :conversation-id c1
 :reply-by 20240501T100000000Z
 :X-retry-count 2)
"#;
        let columns = "agent receiver action level message conversation reply_by retry_count";
        let reading = read(text, columns);
        assert_eq!(reading.format, "FIPA ACL");
        assert_eq!(
            reading.rows,
            ["seller@host|buyer|failure|ERROR|no \"book\"|c1|2024-05-01T10:00:00.000Z|2"]
        );
    }

    #[test]
    fn the_sniffers_copies_count_once() {
        let message = "(cfp :sender a :receiver (set b c))\n";
        assert_eq!(
            read(&message.repeat(3), "file_line receiver").rows,
            ["1|b", "1|c", "3|b", "3|c"]
        );
    }
}
