//! Makes spans of trace events: each beginning gets the duration up to its end, and each slice
//! becomes the child of the one that encloses it in its thread.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::trace_event::{Phase, Thread, TraceEvent};

/// What a beginning shares with its end.
#[derive(PartialEq, Eq, Hash)]
enum Track<'a> {
    Thread(Thread<'a>),
    Async {
        category: &'a str,
        id: &'a str,
        name: &'a str,
    },
}

impl<'a> Track<'a> {
    fn of(event: &TraceEvent<'a>) -> Self {
        if matches!(event.phase, Phase::Begin | Phase::End) {
            return Self::Thread(event.thread());
        }
        let mut ids = ["id", "id2.local", "id2.global"]
            .into_iter()
            .map(|name| event.get(name));
        Self::Async {
            category: event.get("cat"),
            id: ids.find(|id| !id.is_empty()).unwrap_or(""),
            name: event.get("name"),
        }
    }
}

/// Keeps only the events that stand alone, in the order of time, with their durations and parents.
pub(super) fn assemble(events: &mut Vec<TraceEvent>) {
    events.sort_by_key(|event| event.start);
    pair_ends(events);
    events.retain(|event| event.phase.stands_alone());
    events.sort_by_key(|event| (event.start, Reverse(event.duration_nanos)));
    find_parents(events);
}

/// Gives each beginning the duration and the arguments of its end. The events are in the order of time.
fn pair_ends(events: &mut [TraceEvent]) {
    let mut unfinished: HashMap<Track, Vec<&mut TraceEvent>> = HashMap::new();
    for event in events {
        match event.phase {
            Phase::Begin | Phase::AsyncBegin => {
                unfinished.entry(Track::of(event)).or_default().push(event);
            }
            Phase::End | Phase::AsyncEnd => {
                if let Some(stack) = unfinished.get_mut(&Track::of(event))
                    && let Some(beginning) = stack.pop()
                {
                    finish(beginning, event);
                }
            }
            _ => {}
        }
    }
}

fn finish<'a>(beginning: &mut TraceEvent<'a>, end: &TraceEvent<'a>) {
    beginning.duration_nanos = match (beginning.start, end.start) {
        (Some(from), Some(until)) => Some(until.saturating_sub(from)),
        _ => None,
    };
    for &(name, value) in &end.members {
        if name.starts_with("args.") {
            beginning.members.push((name, value));
        }
    }
}

/// A slice that may enclose later slices.
struct OpenSlice {
    index: usize,
    end: i64,
}

/// Makes each slice the child of the slice that encloses it. The events must be sorted by their
/// start, and the longer must come first where two start together.
fn find_parents(events: &mut [TraceEvent]) {
    let mut open_slices: HashMap<Thread, Vec<OpenSlice>> = HashMap::new();
    for (index, event) in events.iter_mut().enumerate() {
        if !matches!(event.phase, Phase::Complete | Phase::Begin) {
            continue;
        }
        let Some(end) = event.end() else {
            continue;
        };
        let stack = open_slices.entry(event.thread()).or_default();
        while stack.last().is_some_and(|outer| outer.end < end) {
            stack.pop();
        }
        event.parent_index = stack.last().map(|outer| outer.index);
        stack.push(OpenSlice { index, end });
    }
}
