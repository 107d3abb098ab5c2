//! Chrome's trace events, which Perfetto, PyTorch, clang and others write too. A process is an agent,
//! and a slice is the child of the one that encloses it in its thread.

use hashbrown::HashMap;

use crate::ingest::formats::json::{self, scan};
use crate::ingest::formats::{Fit, Format, MAX_DOCUMENT, Sample, Standing, lines};
use crate::ingest::outlet::Outlet;
use crate::ingest::vocabulary::{Fields, Record};
use crate::trace::number;
use crate::trace::time::{self, Stamp};

const ARRAY_KEY: &str = "\"traceEvents\"";

#[derive(Clone)]
struct Chrome(Fields);

pub(in crate::ingest) fn recognise(sample: &Sample) -> Option<Fit> {
    let text = sample.text.trim_ascii_start();
    let is_bare_array = || {
        let first = &text[scan::next_object(text.as_bytes())?.0];
        Some(text.starts_with('[') && first.contains("\"ph\"") && first.contains("\"pid\""))
    };
    let is_trace = text.starts_with('{') && text.contains(ARRAY_KEY) && text.contains("\"ph\"")
        || is_bare_array() == Some(true);
    (is_trace || sample.is_stated).then(|| Fit::new(Chrome(Fields::verbatim()), Standing::Certain))
}

/// One trace event, or a pair that begins and ends a slice.
struct Item<'a> {
    line: u64,
    members: Record<'a>,
    start: Option<i64>,
    nanos: Option<i64>,
    parent: Option<usize>,
}

impl<'a> Item<'a> {
    fn get(&self, wanted: &str) -> &'a str {
        self.members
            .iter()
            .find(|(name, _)| *name == wanted)
            .map_or("", |(_, value)| value)
    }

    fn thread(&self) -> [&'a str; 2] {
        [self.get("pid"), self.get("tid")]
    }

    /// What a beginning shares with its end: the thread or, for work across threads, an id.
    fn track(&self) -> [&'a str; 3] {
        if matches!(self.get("ph"), "B" | "E") {
            return [self.get("pid"), self.get("tid"), ""];
        }
        let id = [
            self.get("id"),
            self.get("id2.local"),
            self.get("id2.global"),
        ]
        .into_iter()
        .find(|id| !id.is_empty());
        [self.get("cat"), id.unwrap_or(""), self.get("name")]
    }

    fn end(&self) -> Option<i64> {
        self.start?.checked_add(self.nanos?)
    }
}

/// Microseconds as nanoseconds. Since 1970 they have more digits than a float keeps.
fn nanos(micros: &str) -> Option<i64> {
    match Stamp::epoch(micros, Some(1000)) {
        Some(Stamp::Epoch(nanos)) => Some(nanos),
        _ => number::parse(micros).map(|micros| (micros * 1e3) as i64),
    }
}

/// The events of the array. A program that crashed leaves it with no closing bracket.
fn items<'a>(text: &'a str, out: &mut Outlet<'a, '_>) -> Vec<Item<'a>> {
    let key = if text.trim_ascii_start().starts_with('[') {
        0
    } else {
        text.find(ARRAY_KEY).unwrap_or(0)
    };
    let mut at = text[key..]
        .find('[')
        .map_or(text.len(), |bracket| key + bracket + 1);
    out.line += lines::breaks(&text[..at]);
    let mut items = Vec::new();
    while let Some((object, _)) = scan::next_object(&text.as_bytes()[at..])
        && !text[at..at + object.start].contains(']')
    {
        let rest = &text[at..];
        out.line += lines::breaks(&rest[..object.start]);
        match scan::pairs(&rest[object.clone()], out.arena) {
            Ok(members) => {
                let item = Item {
                    line: out.line,
                    members,
                    start: None,
                    nanos: None,
                    parent: None,
                };
                items.push(Item {
                    start: nanos(item.get("ts")),
                    nanos: nanos(item.get("dur")),
                    ..item
                });
            }
            Err(fault) => json::complain(&fault, out),
        }
        out.line += lines::breaks(&rest[object.clone()]);
        at += object.end;
    }
    items
}

/// Gives each beginning the duration and the arguments of its end. The items are in the order of time.
fn pair_ends(items: &mut [Item]) {
    let mut open: HashMap<[&str; 3], Vec<usize>> = HashMap::new();
    for index in 0..items.len() {
        match items[index].get("ph") {
            "B" | "b" | "S" => open.entry(items[index].track()).or_default().push(index),
            "E" | "e" | "F" => {
                let Some(begin) = open.get_mut(&items[index].track()).and_then(Vec::pop) else {
                    continue;
                };
                let (before, [end, ..]) = items.split_at_mut(index) else {
                    continue;
                };
                let begin = &mut before[begin];
                begin.nanos = end
                    .start
                    .zip(begin.start)
                    .map(|(end, start)| end.saturating_sub(start));
                begin.members.extend(
                    end.members
                        .iter()
                        .filter(|(name, _)| name.starts_with("args.")),
                );
            }
            _ => {}
        }
    }
}

/// Gives each slice the one that encloses it. The items are in the order of time, the longer first.
fn nest(items: &mut [Item]) {
    let mut enclosing: HashMap<[&str; 2], Vec<usize>> = HashMap::new();
    for index in 0..items.len() {
        let Some(end) = items[index]
            .end()
            .filter(|_| matches!(items[index].get("ph"), "X" | "B"))
        else {
            continue;
        };
        let stack = enclosing.entry(items[index].thread()).or_default();
        while stack
            .last()
            .is_some_and(|outer| items[*outer].end() < Some(end))
        {
            stack.pop();
        }
        items[index].parent = stack.last().copied();
        stack.push(index);
    }
}

impl Format for Chrome {
    fn name(&self) -> String {
        "Chrome trace events".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        let last_line = out.line + lines::breaks(text);
        let mut items = items(text, out);
        let mut names: HashMap<(&str, [&str; 2]), &str> = HashMap::new();
        for item in items.iter().filter(|item| item.get("ph") == "M") {
            let [process, thread] = item.thread();
            let thread = if item.get("name") == "process_name" {
                ""
            } else {
                thread
            };
            names.insert((item.get("name"), [process, thread]), item.get("args.name"));
        }
        items.sort_by_key(|item| item.start);
        pair_ends(&mut items);
        // Metadata, ends and the arrows of flows are no events of their own.
        items.retain(|item| !matches!(item.get("ph"), "M" | "E" | "e" | "F" | "s" | "t" | "f"));
        items.sort_by_key(|item| (item.start, std::cmp::Reverse(item.nanos)));
        nest(&mut items);

        for (index, item) in items.iter().enumerate() {
            let id = |index: usize| out.keep(&format!("{}-{}", out.index + 1, index + 1));
            let mut record = vec![
                (
                    "time",
                    item.start
                        .map_or("", |start| out.keep(&time::rfc3339(start))),
                ),
                (
                    "agent",
                    names
                        .get(&("process_name", [item.get("pid"), ""]))
                        .copied()
                        .unwrap_or(""),
                ),
                ("action", item.get("name")),
                (
                    "level",
                    if item.get("args.error").is_empty() {
                        "INFO"
                    } else {
                        "ERROR"
                    },
                ),
                ("message", item.get("args.error")),
                ("class", item.get("cat")),
                (
                    "duration_ms",
                    item.nanos
                        .map_or("", |nanos| out.keep(&time::millis(nanos).to_string())),
                ),
                ("span_id", if item.nanos.is_some() { id(index) } else { "" }),
                ("parent_id", item.parent.map_or("", id)),
                (
                    "thread",
                    names
                        .get(&("thread_name", item.thread()))
                        .copied()
                        .unwrap_or(""),
                ),
            ];
            record.extend(
                item.members
                    .iter()
                    .filter(|(name, _)| !matches!(*name, "name" | "cat" | "ts" | "dur")),
            );
            out.line = item.line;
            self.0.emit(&record, out);
        }
        out.line = last_line;
    }

    /// A process may be named, and a slice ended, anywhere further on.
    fn cut(&self, _: &[u8]) -> usize {
        0
    }

    fn limit(&self) -> usize {
        MAX_DOCUMENT
    }
}
