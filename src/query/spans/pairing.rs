//! Pairs the events that start spans with those that end them, by the captures that they share.

use std::collections::VecDeque;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::Spans;
use crate::query::{Captures, Selector};
use crate::trace::{AnnotationWriter, Batch, Event, Field, Tag, TextList};

/// What a second start with the same captures does.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Pairing {
    /// It leaves the first unfinished.
    #[default]
    Latest,
    /// It queues behind the first.
    Fifo,
}

/// Where the value of one tag of `--by` is.
#[derive(Clone, Debug)]
enum Group {
    Start(usize),
    End(usize),
    Field(Field),
}

/// The two ends of a span.
#[derive(Clone, Debug)]
pub struct Ends {
    /// The selector of the start, and that of the end.
    pub selectors: [Selector; 2],
    /// The slots, in each selector, of the captures that both have.
    shared: Vec<[usize; 2]>,
    groups: Vec<Group>,
    labelled: bool,
}

const START: usize = 0;
const END: usize = 1;

impl Ends {
    /// Spans from one selector to another. Each of `by` names a capture, or else a field of the start.
    /// Unless they are `labelled`, spans do not keep their captures.
    pub fn new(from: Selector, to: Selector, by: &[Field], labelled: bool) -> Self {
        let shared = from
            .names()
            .filter_map(|(slot, name)| Some([slot, to.slot(name)?]))
            .collect();
        let group = |field: &Field| {
            let capture = from
                .slot(&field.name)
                .map(Group::Start)
                .or(to.slot(&field.name).map(Group::End));
            capture.unwrap_or_else(|| Group::Field(field.clone()))
        };
        let groups = by.iter().map(group).collect();
        Self {
            selectors: [from, to],
            shared,
            groups,
            labelled,
        }
    }

    /// The fields that [`Ends::note`] reads, beside those of the selectors.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.groups.iter().filter_map(|group| {
            if let Group::Field(field) = group {
                Some(field)
            } else {
                None
            }
        })
    }

    /// The captures that an end shows: all of the start's, and those that only the end has.
    fn shown(&self, end: usize) -> impl Iterator<Item = (usize, &str)> {
        self.selectors[end]
            .names()
            .filter(move |(_, name)| end == START || self.selectors[START].slot(name).is_none())
    }

    /// Notes what an event is to a span. For each end that it matches, the end first, that is three
    /// records: the end with what pairs it, the group, and the labels. Returns whether it matches any.
    pub fn note(&self, event: &Event, note: &mut AnnotationWriter) -> bool {
        for end in [END, START] {
            self.selectors[end].search(event, |captures| {
                self.note_end(end, event, captures, note);
                true
            });
        }
        !note.is_empty()
    }

    fn note_end(
        &self,
        end: usize,
        event: &Event,
        captures: &Captures,
        note: &mut AnnotationWriter,
    ) {
        note.flag(end == START);
        note.text(event.get(Tag::RUN));
        for slots in &self.shared {
            note.text(&captures[slots[end]]);
        }
        note.end_list();
        // An end gives its part of the group only if it has one.
        if end == START
            || self
                .groups
                .iter()
                .any(|group| matches!(group, Group::End(_)))
        {
            for group in &self.groups {
                match (group, end) {
                    (Group::Start(slot), START) | (Group::End(slot), END) => {
                        note.text(&captures[*slot])
                    }
                    (Group::Field(field), START) => note.text(&field.value(event)),
                    _ => note.text(""),
                }
            }
        }
        note.end_list();
        if self.labelled {
            self.shown(end)
                .for_each(|(slot, _)| note.text(&captures[slot]));
        }
        note.end_list();
    }
}

/// One end of a span, as [`Ends::note`] wrote it.
#[derive(Clone, Copy)]
pub struct Mark<'a> {
    /// Whether it is the start.
    pub is_start: bool,
    /// The run and the captures that both ends share.
    pub key: TextList<'a>,
    group: TextList<'a>,
    labels: TextList<'a>,
}

/// The ends that a noted event is.
pub fn marks<'a>(event: &Event<'a>) -> impl Iterator<Item = Mark<'a>> + use<'a> {
    let mut annotation = event.annotation;
    std::iter::from_fn(move || {
        if annotation.is_empty() {
            return None;
        }
        Some(Mark {
            is_start: annotation.flag(),
            key: annotation.list(),
            group: annotation.list(),
            labels: annotation.list(),
        })
    })
}

/// Follows a timeline of noted events and makes their spans.
pub struct Pairer {
    pairing: Pairing,
    spans: Spans,
    /// The unfinished spans of each key: the oldest, and those that queue behind it.
    open: HashMap<SmallVec<[u8; 32]>, (usize, VecDeque<usize>)>,
    /// The events of the last instant so far, which the next batch may continue.
    tail: Batch,
}

impl Pairer {
    /// A pairer that has seen nothing.
    pub fn new(ends: &Ends, pairing: Pairing) -> Self {
        let label_names = ends
            .shown(START)
            .chain(ends.shown(END))
            .map(|(_, name)| name.to_owned())
            .collect();
        Self {
            pairing,
            spans: Spans {
                label_names,
                ..Spans::default()
            },
            open: HashMap::new(),
            tail: Batch::default(),
        }
    }

    /// Takes the next events of the timeline.
    pub fn add(&mut self, batch: &Batch) {
        let mut tail = std::mem::take(&mut self.tail);
        batch.instants(&mut tail, |batch, rows| self.instant(batch, rows));
        self.tail = tail;
    }

    /// The spans, once the timeline has ended.
    pub fn finish(mut self) -> Spans {
        let tail = std::mem::take(&mut self.tail);
        self.instant(&tail, 0..tail.len());
        self.spans
    }

    fn instant(&mut self, batch: &Batch, rows: std::ops::Range<usize>) {
        if batch.is_one_input(rows.clone()) {
            let mut event = Event::default();
            for row in rows {
                batch.load(row, &mut event);
                marks(&event).for_each(|mark| self.take(&event, mark));
            }
            return;
        }
        let events: Vec<Event> = rows.map(|row| batch.event(row)).collect();
        let mut all: Vec<(&Event, Mark)> = events
            .iter()
            .flat_map(|event| marks(event).map(move |mark| (event, mark)))
            .collect();
        all.sort_by_key(|(_, mark)| mark.key);
        all.chunk_by(|a, b| a.1.key == b.1.key)
            .for_each(|same_key| self.untie(same_key));
    }

    /// Marks of one key and one time. Each file keeps its order; between files, an end goes first
    /// if it finishes a span, and otherwise a start does.
    fn untie(&mut self, marks: &[(&Event, Mark)]) {
        let mut files: SmallVec<[_; 4]> =
            marks.chunk_by(|a, b| a.0.input() == b.0.input()).collect();
        while !files.is_empty() {
            let wants_start = !self.open.contains_key(marks[0].1.key.as_key().as_bytes());
            let choice = (0..files.len()).min_by_key(|&file| {
                let mark = files[file][0].1;
                (
                    mark.is_start != wants_start,
                    std::cmp::Reverse(files[file].len()),
                    mark.group,
                    mark.labels,
                )
            });
            let file = &mut files[choice.unwrap_or(0)];
            self.take(file[0].0, file[0].1);
            *file = &file[1..];
            files.retain(|file| !file.is_empty());
        }
    }

    fn take(&mut self, event: &Event, mark: Mark) {
        let Some(time) = event.time else {
            self.spans.unusable += 1;
            return;
        };
        let key = mark.key.as_key().as_bytes();
        if mark.is_start {
            let span = self.spans.open(event, mark.group, mark.labels);
            match self.open.get_mut(key) {
                Some((_, queue)) if self.pairing == Pairing::Fifo => queue.push_back(span),
                Some((oldest, _)) => *oldest = span,
                None => {
                    _ = self
                        .open
                        .insert(SmallVec::from_slice(key), (span, VecDeque::new()))
                }
            }
            return;
        }
        let Some((key, (index, mut queue))) = self.open.remove_entry(key) else {
            self.spans.stray_ends += 1;
            return;
        };
        if let Some(next) = queue.pop_front() {
            self.open.insert(key, (next, queue));
        }
        let Spans {
            list,
            labels,
            groups,
            ..
        } = &mut self.spans;
        let span = &mut list[index];
        span.nanos = span.start.map(|start| time.saturating_sub(start));
        if !mark.group.is_empty() {
            let mut whole = AnnotationWriter::default();
            for (of_start, of_end) in groups.values(span.group).zip(mark.group.texts()) {
                whole.text(if of_end.is_empty() { of_start } else { of_end });
            }
            span.group = groups.id(whole.as_list());
        }
        if !mark.labels.is_empty() {
            let from = labels.len();
            labels.extend_from_within(span.labels.clone());
            labels.push_str(mark.labels.as_key());
            span.labels = from..labels.len();
        }
    }
}
