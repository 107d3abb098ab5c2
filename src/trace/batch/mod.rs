//! Many events, packed row by row into three buffers. This is the form in which events are sorted,
//! spilled and merged: moving an event copies just two slices, whatever tags it has.

mod header;
mod spill;

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use self::header::ValueHeader;
use super::rank::{NO_TIME, Rank};
use super::{AnnotationReader, Event, Tag};

/// One event, whose tags are in the batch's other two buffers.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Row {
    time: i64,
    order: u64,
    file_line: u64,
    headers: BufferRange,
    text: BufferRange,
}

impl Row {
    #[inline]
    fn time(&self) -> Option<i64> {
        if self.time == NO_TIME {
            None
        } else {
            Some(self.time)
        }
    }

    /// Whether both events have a time, and it is the same.
    #[inline]
    fn is_simultaneous(&self, other: &Row) -> bool {
        self.time == other.time && self.time != NO_TIME
    }
}

/// A row's part of a buffer, in half the room of a `Range<usize>`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct BufferRange {
    start: u32,
    end: u32,
}

impl BufferRange {
    #[inline]
    fn new(range: Range<usize>) -> Self {
        Self {
            start: range.start as u32,
            end: range.end as u32,
        }
    }

    #[inline]
    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Events that own their text. One batch holds less than 4 GB of text.
#[derive(Clone, Default)]
pub struct Batch {
    rows: Vec<Row>,
    /// A [`ValueHeader`] for each value in `text`.
    headers: Vec<u32>,
    /// For each event, the values of its tags and then its annotation.
    text: String,
    /// The input files' names, so that no row repeats one.
    files: Arc<[String]>,
}

impl Batch {
    /// An empty batch for events of these input files.
    pub fn new(files: Arc<[String]>) -> Self {
        Self {
            files,
            ..Self::default()
        }
    }

    /// An empty batch for events of the same input files.
    pub fn empty_like(&self) -> Self {
        Self::new(self.files.clone())
    }

    /// Adds an event with some of its tags, and with no annotation.
    #[inline]
    pub fn push<'v>(&mut self, event: &Event, tags: impl Iterator<Item = (Tag, &'v str)>) {
        self.push_annotated(event, tags, AnnotationReader::default());
    }

    /// Adds an event with some of its tags, and with an annotation, which follows their text.
    #[inline]
    pub fn push_annotated<'v>(
        &mut self,
        event: &Event,
        tags: impl Iterator<Item = (Tag, &'v str)>,
        annotation: AnnotationReader,
    ) {
        let headers_start = self.headers.len();
        let text_start = self.text.len();
        let input_name = self.files.get(event.input()).map(String::as_str);
        // `Event::tags` is a chain of two iterators. `for_each` runs each as a loop of its own, where
        // `for` would ask again for every value of every event which of the two it has reached.
        tags.for_each(|(tag, value)| {
            if needs_storing(tag, value, input_name) {
                let length = value.len() as u32;
                ValueHeader { tag, length }.write(&mut self.headers);
                self.text.push_str(value);
            }
        });
        if !annotation.is_empty() {
            self.text.push_str(annotation.packed());
        }
        self.rows.push(Row {
            time: event.time.unwrap_or(NO_TIME),
            order: event.order,
            file_line: event.file_line,
            headers: BufferRange::new(headers_start..self.headers.len()),
            text: BufferRange::new(text_start..self.text.len()),
        });
    }

    /// Adds a copy of one event of another batch.
    #[inline]
    pub fn copy(&mut self, from: &Batch, index: usize) {
        let row = from.rows[index];
        let headers_start = self.headers.len();
        let text_start = self.text.len();
        self.headers
            .extend_from_slice(&from.headers[row.headers.range()]);
        self.text.push_str(&from.text[row.text.range()]);
        self.rows.push(Row {
            headers: BufferRange::new(headers_start..self.headers.len()),
            text: BufferRange::new(text_start..self.text.len()),
            ..row
        });
    }

    /// Fills `event` with the event at an index.
    #[inline]
    pub fn load<'a>(&'a self, index: usize, event: &mut Event<'a>) {
        let row = &self.rows[index];
        event.clear();
        event.time = row.time();
        event.order = row.order;
        event.file_line = row.file_line;
        if let Some(input_name) = self.files.get(event.input()) {
            event.set(Tag::FILE, input_name);
        }

        let mut headers = self.headers[row.headers.range()].iter();
        let mut text = &self.text[row.text.range()];
        while let Some(header) = ValueHeader::read(&mut headers) {
            let (value, rest) = text.split_at(header.length as usize);
            event.set(header.tag, value);
            text = rest;
        }
        event.annotation = AnnotationReader::new(text);
    }

    /// The event at an index.
    pub fn event(&self, index: usize) -> Event<'_> {
        let mut event = Event::default();
        self.load(index, &mut event);
        event
    }

    /// Calls `visit` with every event, in order, until it fails.
    #[inline]
    pub fn try_each<'a, E>(
        &'a self,
        mut visit: impl FnMut(&Event<'a>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut event = Event::default();
        for index in 0..self.len() {
            self.load(index, &mut event);
            visit(&event)?;
        }
        Ok(())
    }

    /// Calls `visit` with every event, in order.
    #[inline]
    pub fn each<'a>(&'a self, mut visit: impl FnMut(&Event<'a>)) {
        let mut event = Event::default();
        for index in 0..self.len() {
            self.load(index, &mut event);
            visit(&event);
        }
    }

    /// Where the event at an index stands in the timeline.
    #[inline]
    pub fn rank(&self, index: usize) -> Rank {
        let Row { time, order, .. } = self.rows[index];
        Rank { time, order }
    }

    /// Calls `visit` with each stretch of a timeline's events that share their time. The last stretch
    /// may go on in the next batch, so it is kept in `tail`, which the caller must visit itself after
    /// the last batch. An event with no time is a stretch of its own.
    #[inline]
    pub fn instants(&self, tail: &mut Batch, mut visit: impl FnMut(&Batch, Range<usize>)) {
        tail.files = self.files.clone();
        let mut start = 0;
        for rows in self.rows.chunk_by(Row::is_simultaneous) {
            let instant = start..start + rows.len();
            start = instant.end;

            if let Some(waiting) = tail.rows.first()
                && !waiting.is_simultaneous(&rows[0])
            {
                visit(tail, 0..tail.len());
                tail.clear();
            }
            let is_complete = tail.is_empty() && instant.end < self.len();
            if is_complete {
                visit(self, instant);
            } else {
                for row in instant {
                    tail.copy(self, row);
                }
            }
        }
    }

    /// Whether some events of one time all come from the same input file.
    #[inline]
    pub fn is_one_input(&self, rows: Range<usize>) -> bool {
        // Events of one time are in the order of their inputs, so the first and the last decide.
        match &self.rows[rows] {
            [first, .., last] => Event::input_of(first.order) == Event::input_of(last.order),
            _ => true,
        }
    }

    /// Puts the events in the timeline's order.
    pub fn sort(&mut self) {
        // The stable sort merges the stretches that are in order already, as most of a log is.
        self.rows.sort_by_key(|row| (row.time, row.order));
    }

    /// How many events there are.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there is no event.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The memory that the events take.
    #[inline]
    pub fn bytes(&self) -> usize {
        size_of_val(self.rows.as_slice()) + size_of_val(self.headers.as_slice()) + self.text.len()
    }

    /// Drops the events and keeps the buffers.
    pub fn clear(&mut self) {
        self.rows.clear();
        self.headers.clear();
        self.text.clear();
    }
}

/// Whether a batch must store a value.
///
/// A missing value is not stored, and neither is the name of the event's input file, which
/// [`Batch::load`] supplies. Readers borrow that name, so comparing addresses is enough to
/// recognise it.
#[inline]
fn needs_storing(tag: Tag, value: &str, input_name: Option<&str>) -> bool {
    if value.is_empty() {
        return false;
    }
    let is_input_name =
        tag == Tag::FILE && input_name.is_some_and(|name| std::ptr::eq(name, value));
    !is_input_name
}

#[cfg(test)]
mod tests {
    use super::*;

    fn batch_of(times: &[Option<i64>]) -> Batch {
        let mut batch = Batch::default();
        for time in times {
            let mut event = Event::default();
            event.time = *time;
            batch.push(&event, event.tags());
        }
        batch
    }

    #[test]
    fn an_instant_goes_on_in_the_next_batch() {
        let first = batch_of(&[Some(1), Some(1), Some(2)]);
        let second = batch_of(&[Some(2), Some(2), None, None]);
        let mut tail = Batch::default();
        let mut instants = Vec::new();
        for batch in [first, second] {
            batch.instants(&mut tail, |events, rows| {
                let times: Vec<_> = rows.map(|row| events.event(row).time).collect();
                instants.push(times);
            });
        }
        let expected = [vec![Some(1); 2], vec![Some(2); 3], vec![None]];
        assert_eq!(instants, expected);
        assert_eq!(tail.len(), 1);
    }

    #[test]
    fn the_name_of_the_input_takes_no_room() {
        let files: Arc<[String]> = Arc::from(["a.log".to_owned()]);
        let mut batch = Batch::new(files.clone());
        for file in [files[0].as_str(), "b.log"] {
            let event = Event::default().with(Tag::FILE, file);
            batch.push(&event, event.tags());
        }
        assert_eq!(batch.text, "b.log");
        assert_eq!(batch.event(0).get(Tag::FILE), "a.log");
        assert_eq!(batch.event(1).get(Tag::FILE), "b.log");
    }
}
