//! The spans of a trace. There may be millions, so a span holds only numbers, and the list holds
//! the texts that they stand for.

use std::ops::Range;

use super::duration::DurationField;
use super::groups::Groups;
use crate::trace::text::{Interner, same};

use crate::trace::{AnnotationWriter, Event, Field, Tag, TextList};

/// One span. Its texts are in the [`Spans`] that holds it.
#[derive(Clone, Debug)]
pub struct Span {
    /// When it started.
    pub start: Option<i64>,
    /// How long it took, in nanoseconds; `None` if it never finished.
    pub nanos: Option<i64>,
    /// The number of its run in [`Spans::runs`].
    pub run: u32,
    /// The number of its group in [`Spans::groups`].
    pub group: u32,
    /// The number, in [`Spans::files`], of the file that holds its start event.
    pub file: u32,
    /// The line of its start event in that file.
    pub file_line: u64,
    /// Where its labels are in `Spans::labels`.
    labels: Range<usize>,
}

impl Span {
    /// When it finished.
    pub fn end(&self) -> Option<i64> {
        self.start?.checked_add(self.nanos?)
    }
}

/// The spans of a trace, in the order of their starts.
#[derive(Default)]
pub struct Spans {
    /// The spans.
    pub list: Vec<Span>,
    /// What each span's labels are called: the captures, or `agent` and `action`.
    pub label_names: Vec<String>,
    /// The names of runs.
    pub runs: Interner,
    /// The groups that `--by` makes.
    pub groups: Groups,
    /// The names of files.
    pub files: Interner,
    /// How many ends had no start.
    pub stray_ends: u64,
    /// How many events were left out for having no time, or no duration that could be read.
    pub unusable: u64,
    /// The labels of all spans in one buffer. Each span's part is a packed [`TextList`].
    labels: String,
}

impl Spans {
    /// An empty list for spans whose labels have these names.
    pub(super) fn new(label_names: Vec<String>) -> Self {
        Self {
            label_names,
            ..Self::default()
        }
    }

    /// An empty list for [`Spans::add_timed`], which labels each span with its agent and action.
    pub fn timed() -> Self {
        Self::new(vec!["agent".into(), "action".into()])
    }

    /// Adds the span of an event that carries its own duration.
    pub fn add_timed(&mut self, event: &Event, duration: &DurationField, by: &[Field]) {
        let Some(nanos) = duration.of(event) else {
            if !duration.field.value(event).is_empty() {
                self.unusable += 1;
            }
            return;
        };
        let mut labels = AnnotationWriter::default();
        labels.text(event.get(Tag::AGENT));
        labels.text(event.get(Tag::ACTION));
        let mut group = AnnotationWriter::default();
        for field in by {
            group.text(&field.value(event));
        }
        let index = self.open(event, group.as_list(), labels.as_list());
        self.list[index].nanos = Some(nanos);
    }

    /// Adds an unfinished span that starts at an event, and returns its index.
    pub(super) fn open(&mut self, event: &Event, group: TextList, labels: TextList) -> usize {
        // Most spans are in the run, file and group of the one before, which spares three look-ups.
        let previous = self.list.last();
        let previous_run = previous.map(|span| span.run);
        let previous_file = previous.map(|span| span.file);
        let run = intern(&mut self.runs, event.run(), previous_run);
        let file = intern(&mut self.files, event.get(Tag::FILE), previous_file);
        let group = match previous {
            Some(span) if self.groups.has_values(span.group, group) => span.group,
            _ => self.groups.id(group),
        };

        let labels_start = self.labels.len();
        self.labels.push_str(labels.packed());
        self.list.push(Span {
            start: event.time,
            nanos: None,
            run,
            group,
            file,
            file_line: event.file_line,
            labels: labels_start..self.labels.len(),
        });
        self.list.len() - 1
    }

    /// Finishes a span. `group` and `labels` hold the values that come from its end event, if any.
    #[inline]
    pub(super) fn close(&mut self, index: usize, end: i64, group: TextList, labels: TextList) {
        let span = &mut self.list[index];
        span.nanos = span.start.map(|start| end.saturating_sub(start));
        if !group.is_empty() {
            let mut whole_group = AnnotationWriter::default();
            for (of_start, of_end) in self.groups.values(span.group).zip(group.texts()) {
                whole_group.text(if of_end.is_empty() { of_start } else { of_end });
            }
            span.group = self.groups.id(whole_group.as_list());
        }
        if !labels.is_empty() {
            // A span's labels must lie together, so the start's labels are copied to the buffer's end.
            let labels_start = self.labels.len();
            self.labels.extend_from_within(span.labels.clone());
            self.labels.push_str(labels.packed());
            span.labels = labels_start..self.labels.len();
        }
    }

    /// The values of a span's labels, in the order of [`Spans::label_names`]. An unfinished span
    /// has an empty value for each label that its end event would have given.
    pub fn labels(&self, span: &Span) -> impl Iterator<Item = &str> {
        let labels = TextList::from_packed(&self.labels[span.labels.clone()]);
        let padded = labels.texts().chain(std::iter::repeat(""));
        padded.take(self.label_names.len())
    }
}

/// The number of a name. `guess` is tried first, which spares the look-up if it is right.
#[inline]
fn intern(names: &mut Interner, name: &str, guess: Option<u32>) -> u32 {
    match guess {
        Some(id) if same(names.name(id), name) => id,
        _ => names.id(name),
    }
}
