//! Events in Chrome's trace event format, which Perfetto opens. Each agent is a process, each span a slice,
//! each other event an instant, and each call from one track to another an arrow.
//!
//! The slices of one thread must nest, so an agent gets as many threads as it has spans side by side.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{BufWriter, Write};
use std::ops::Range;

use hashbrown::HashMap;
use serde_json::{Map, Value, json};

use crate::search::Batches;
use crate::trace::text::{Interner, shorten};
use crate::trace::time::MICROSECOND;
use crate::trace::{Batch, Event, Field, Tag};
use crate::{Error, Result};

/// The thread of an agent's events that lie in none of its spans.
const THREAD_OF_LINES: usize = 0;
const LONGEST_NAME: usize = 120;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Track {
    process: u32,
    thread: usize,
}

/// Where an open span is.
#[derive(Clone, Copy)]
struct Place {
    track: Track,
    /// How many slices are open there, with this one as the innermost.
    depth: usize,
}

/// The threads of one agent.
#[derive(Default)]
struct Process {
    /// For each thread after [`THREAD_OF_LINES`], the ends of its open slices, the outermost first.
    open: Vec<Vec<i64>>,
    /// The threads with no open slice.
    idle: BinaryHeap<Reverse<usize>>,
}

/// A slice that has not ended. Times are in whole microseconds, which JSON's numbers hold exactly.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct OpenSlice {
    end: i64,
    track: Track,
    id: Option<String>,
}

struct Writer<'w> {
    out: BufWriter<&'w mut (dyn Write + Send)>,
    fields: &'w [Field],
    written: u64,
    agents: Interner,
    processes: Vec<Process>,
    by_end: BinaryHeap<Reverse<OpenSlice>>,
    /// The open spans, by their trace's id and their own.
    places: HashMap<String, Place>,
}

/// Writes a timeline, with some fields as each event's arguments.
pub(super) fn write(events: Batches, fields: &[Field], out: &mut (dyn Write + Send)) -> Result<()> {
    let mut writer = Writer {
        out: BufWriter::new(out),
        fields,
        written: 0,
        agents: Interner::default(),
        processes: Vec::new(),
        by_end: BinaryHeap::new(),
        places: HashMap::new(),
    };
    writer.out.write_all(b"{\"traceEvents\":[")?;
    let mut held = Batch::default();
    let mut outcome = Ok(());
    for batch in events {
        batch?.instants(&mut held, |batch, rows| {
            if outcome.is_ok() {
                outcome = writer.add_instant(batch, rows);
            }
        });
    }
    outcome?;
    writer.add_instant(&held, 0..held.len())?;
    writer.out.write_all(b"\n]}\n")?;
    Ok(writer.out.flush()?)
}

fn id_of(event: &Event, tag: Tag) -> Option<String> {
    let id = event.get(tag);
    (!id.is_empty()).then(|| [event.get(Tag::TRACE_ID), id].join(" "))
}

impl Writer<'_> {
    /// Of the events of one time, the longest comes first, since the others may lie in it.
    fn add_instant(&mut self, batch: &Batch, rows: Range<usize>) -> Result<()> {
        let mut events: Vec<Event> = rows.map(|row| batch.event(row)).collect();
        events.sort_by_cached_key(|event| Reverse(event.duration()));
        events.iter().try_for_each(|event| self.add(event))
    }

    fn add(&mut self, event: &Event) -> Result<()> {
        let Some(time) = event.time else {
            return Err(Error::request(format!(
                "{}:{} has no time, which Chrome's format needs; -k 'time>=1970-01-01' leaves such events out",
                event.get(Tag::FILE),
                event.file_line
            )));
        };
        let start = time.div_euclid(MICROSECOND);
        self.close_until(start);
        let process = self.process_of(event.get(Tag::AGENT))?;
        let name = match event.get(Tag::ACTION) {
            "" => shorten(event.get(Tag::MESSAGE), LONGEST_NAME),
            action => action.into(),
        };
        let mut entry = json!({"name": name, "ts": start, "pid": process});
        if let Some(nanos) = event.duration() {
            let end = time.saturating_add(nanos.max(0)).div_euclid(MICROSECOND);
            entry["tid"] = self.open_slice(event, process, start, end)?.into();
            entry["ph"] = "X".into();
            entry["dur"] = (end - start).into();
        } else {
            let span = self
                .place_of(event, Tag::SPAN_ID)
                .filter(|span| span.track.process == process);
            entry["tid"] = span
                .map_or(THREAD_OF_LINES, |span| span.track.thread)
                .into();
            entry["ph"] = "i".into();
            entry["s"] = "t".into();
        }
        entry["args"] = self.arguments(event).into();
        self.push(&entry)
    }

    fn arguments(&self, event: &Event) -> Map<String, Value> {
        let mut arguments = Map::new();
        for field in self.fields {
            let is_elsewhere = matches!(
                field.tag,
                Tag::TIME | Tag::AGENT | Tag::ACTION | Tag::DURATION
            );
            let value = field.value(event);
            if !is_elsewhere && !value.is_empty() {
                arguments.insert(field.name.clone(), value.into());
            }
        }
        arguments
    }

    fn process_of(&mut self, agent: &str) -> Result<u32> {
        let index = self.agents.id(agent);
        // Perfetto takes the process 0 for the kernel's.
        let process = index + 1;
        if index as usize == self.processes.len() {
            self.processes.push(Process::default());
            self.push(&json!({"ph": "M", "name": "process_name", "pid": process, "args": {"name": agent}}))?;
        }
        Ok(process)
    }

    fn place_of(&self, event: &Event, tag: Tag) -> Option<Place> {
        self.places.get(&id_of(event, tag)?).copied()
    }

    fn close_until(&mut self, now: i64) {
        while self.by_end.peek().is_some_and(|slice| slice.0.end <= now) {
            let Some(Reverse(OpenSlice { track, id, .. })) = self.by_end.pop() else {
                break;
            };
            let process = &mut self.processes[track.process as usize - 1];
            let open = &mut process.open[track.thread - 1];
            open.pop();
            if open.is_empty() {
                process.idle.push(Reverse(track.thread));
            }
            if let Some(id) = id {
                self.places.remove(&id);
            }
        }
    }

    /// Puts a span under its parent if it fits there, and otherwise in an idle thread. Returns the thread.
    fn open_slice(&mut self, event: &Event, process: u32, start: i64, end: i64) -> Result<usize> {
        let parent = self.place_of(event, Tag::PARENT_ID);

        let threads = &mut self.processes[process as usize - 1];

        // Under a sibling that is still open, it would pass for that one's child.
        let fits = |parent: &Place| {
            if parent.track.process != process {
                return false;
            }
            let open = &threads.open[parent.track.thread - 1];
            open.len() == parent.depth && open.last() >= Some(&end)
        };
        let thread = match parent.filter(fits).map(|parent| parent.track.thread) {
            Some(thread) => thread,
            None => threads.idle_thread(),
        };
        threads.open[thread - 1].push(end);
        let depth = threads.open[thread - 1].len();

        let track = Track { process, thread };
        let id = id_of(event, Tag::SPAN_ID);
        self.places
            .extend(id.clone().map(|id| (id, Place { track, depth })));
        self.by_end.push(Reverse(OpenSlice { end, track, id }));
        if let Some(parent) = parent.filter(|parent| parent.track != track) {
            self.add_arrow(parent.track, track, start)?;
        }
        Ok(thread)
    }

    /// An arrow starts in the slice that is open, and ends at the next slice of its track.
    fn add_arrow(&mut self, from: Track, to: Track, time: i64) -> Result<()> {
        let id = self.written;
        for (phase, Track { process, thread }) in [("s", from), ("f", to)] {
            self.push(&json!({"ph": phase, "name": "call", "cat": "call", "id": id, "ts": time, "pid": process, "tid": thread}))?;
        }
        Ok(())
    }

    fn push(&mut self, entry: &Value) -> Result<()> {
        self.out
            .write_all(if self.written == 0 { b"\n" } else { b",\n" })?;
        self.written += 1;
        serde_json::to_writer(&mut self.out, entry).map_err(std::io::Error::from)?;
        Ok(())
    }
}

impl Process {
    fn idle_thread(&mut self) -> usize {
        if let Some(Reverse(thread)) = self.idle.pop() {
            return thread;
        }
        self.open.push(Vec::new());
        self.open.len()
    }
}
