//! Chrome's trace events, which Perfetto, PyTorch, clang and others write too. A process is an agent,
//! and a slice is the child of the one that encloses it in its thread.

mod slices;
mod trace_event;

use hashbrown::HashMap;

use crate::ingest::emitter::Emitter;
use crate::ingest::formats::json::scan;
use crate::ingest::formats::{Confidence, Fit, Format, MAX_DOCUMENT, Sample, lines};
use crate::ingest::vocabulary::{BindingCache, Record};
use crate::trace::time;
use trace_event::{ARRAY_KEY, Phase, Thread, TraceEvent};

/// The members that become standard tags, and so are not kept under their own names.
const RENAMED_MEMBERS: [&str; 4] = ["name", "cat", "ts", "dur"];

#[derive(Clone)]
struct Chrome {
    bindings: BindingCache,
}

pub(in crate::ingest) fn recognise(sample: &Sample) -> Option<Fit> {
    if !is_trace(sample.text.trim_ascii_start()) && !sample.is_stated {
        return None;
    }
    let bindings = BindingCache::verbatim();
    Some(Fit::new(Chrome { bindings }, Confidence::Certain))
}

/// Whether a text is an object with an array of trace events, or such an array alone.
fn is_trace(text: &str) -> bool {
    if text.starts_with('{') {
        return text.contains(ARRAY_KEY) && text.contains("\"ph\"");
    }
    if text.starts_with('[')
        && let Some(object) = scan::next_object(text.as_bytes())
    {
        let first_event = &text[object.place];
        return first_event.contains("\"ph\"") && first_event.contains("\"pid\"");
    }
    false
}

/// What the metadata calls the processes and the threads.
#[derive(Default)]
struct Names<'a> {
    processes: HashMap<&'a str, &'a str>,
    threads: HashMap<Thread<'a>, &'a str>,
}

impl<'a> Names<'a> {
    fn of(events: &[TraceEvent<'a>]) -> Self {
        let mut names = Self::default();
        for event in events.iter().filter(|event| event.phase == Phase::Metadata) {
            let thread = event.thread();
            let name = event.get("args.name");
            if event.get("name") == "process_name" {
                names.processes.insert(thread.process_id, name);
            } else if event.get("name") == "thread_name" {
                names.threads.insert(thread, name);
            }
        }
        names
    }

    fn of_process(&self, thread: Thread<'a>) -> &'a str {
        self.processes.get(thread.process_id).unwrap_or(&"")
    }

    fn of_thread(&self, thread: Thread<'a>) -> &'a str {
        self.threads.get(&thread).unwrap_or(&"")
    }
}

/// Slices have no ids, so this makes an id of the file's number and the event's, counted from 1.
fn span_id<'a>(index: usize, out: &Emitter<'a, '_>) -> &'a str {
    let file_number = out.index + 1;
    let event_number = index + 1;
    out.alloc_str(&format!("{file_number}-{event_number}"))
}

fn record_of<'a>(
    event: &TraceEvent<'a>,
    index: usize,
    names: &Names<'a>,
    out: &Emitter<'a, '_>,
) -> Record<'a> {
    let time = match event.start {
        Some(start) => out.alloc_str(&time::rfc3339(start)),
        None => "",
    };
    let mut duration = "";
    let mut id = "";
    if let Some(nanos) = event.duration_nanos {
        duration = out.alloc_str(&time::millis(nanos).to_string());
        id = span_id(index, out);
    }
    let parent_id = event
        .parent_index
        .map_or("", |parent_index| span_id(parent_index, out));
    let error = event.get("args.error");
    let level = if error.is_empty() { "INFO" } else { "ERROR" };
    let thread = event.thread();
    let mut record = vec![
        ("time", time),
        ("agent", names.of_process(thread)),
        ("action", event.get("name")),
        ("level", level),
        ("message", error),
        ("class", event.get("cat")),
        ("duration_ms", duration),
        ("span_id", id),
        ("parent_id", parent_id),
        ("thread", names.of_thread(thread)),
    ];
    for &(name, value) in &event.members {
        if !RENAMED_MEMBERS.contains(&name) {
            record.push((name, value));
        }
    }
    record
}

impl Format for Chrome {
    fn name(&self) -> String {
        "Chrome trace events".into()
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        let last_line = out.line + lines::count_breaks(text);
        let mut events = trace_event::parse_all(text, out);
        let names = Names::of(&events);
        slices::assemble(&mut events);
        for (index, event) in events.iter().enumerate() {
            let record = record_of(event, index, &names, out);
            out.line = event.line;
            self.bindings.emit(&record, out);
        }
        out.line = last_line;
    }

    /// A process may be named, and a slice ended, anywhere further on, so a file is read whole.
    fn chunk_end(&self, _: &[u8]) -> usize {
        0
    }

    fn max_record_size(&self) -> usize {
        MAX_DOCUMENT
    }
}

#[cfg(test)]
mod tests {
    use crate::ingest::formats::test_log::read;

    #[test]
    fn slices_nest_within_their_thread() {
        let text = r#"{"traceEvents": [
{"ph": "X", "name": "inner", "pid": 1, "tid": 1, "ts": 1000, "dur": 500},
{"ph": "B", "name": "outer", "pid": 1, "tid": 1, "ts": 1000},
{"ph": "X", "name": "aside", "pid": 1, "tid": 2, "ts": 1100, "dur": 100},
{"ph": "E", "pid": 1, "tid": 1, "ts": 3000, "args": {"error": "late"}},
{"ph": "M", "name": "process_name", "pid": 1, "tid": 9, "args": {"name": "app"}},
{"ph": "M", "name": "thread_name", "pid": 1, "tid": 2, "args": {"name": "io"}}
], "other": {"ph": "X"}}"#;
        let reading = read(
            text,
            "agent thread action duration_ms span_id parent_id message",
        );
        assert_eq!(reading.format, "Chrome trace events");
        assert_eq!(
            reading.rows,
            [
                "app||outer|2|1-1||late",
                "app||inner|0.5|1-2|1-1|",
                "app|io|aside|0.1|1-3||"
            ]
        );
    }

    #[test]
    fn work_across_threads_is_paired_by_its_id_in_an_unfinished_file() {
        let text = r#"[
{"ph": "b", "name": "load", "id": 7, "pid": 1, "tid": 1, "ts": 1000},
{"ph": "b", "name": "load", "id": 8, "pid": 1, "tid": 1, "ts": 2000},
{"ph": "e", "name": "load", "id": 7, "pid": 1, "tid": 2, "ts": 4000},
"#;
        assert_eq!(read(text, "file_line duration_ms").rows, ["2|3", "3|"]);
    }
}
