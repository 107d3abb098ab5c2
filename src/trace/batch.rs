//! Many events, packed row by row into three buffers. This is the form in which events are sorted,
//! spilled and merged: moving one is two copies, whatever tags it has.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::{AnnotationReader, Event, Tag};

const NO_TIME: i64 = i64::MAX;
const LENGTH_BITS: u32 = 20;
/// A length this large stands in a second number.
const LONG: u32 = (1 << LENGTH_BITS) - 1;
/// Stands for a tag that is not built in, whose fingerprint follows.
const FINGERPRINT_FOLLOWS: u32 = u32::MAX >> LENGTH_BITS;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Row {
    time: i64,
    order: u64,
    file_line: u64,
    values: [u32; 2],
    text: [u32; 2],
}

/// Events that own their text. One batch holds less than 4 GB of it.
#[derive(Clone, Default)]
pub struct Batch {
    rows: Vec<Row>,
    /// For each value, its tag above its length.
    values: Vec<u32>,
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
    pub fn sibling(&self) -> Self {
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
        let (values, text) = (self.values.len() as u32, self.text.len() as u32);
        let input = self.files.get(event.input());
        tags.for_each(|(tag, value)| {
            if value.is_empty()
                || tag == Tag::FILE && input.is_some_and(|name| std::ptr::eq(name.as_str(), value))
            {
                return;
            }
            let length = value.len() as u32;
            if tag.is_known() {
                self.values
                    .push((tag.index() as u32) << LENGTH_BITS | length.min(LONG));
            } else {
                self.values
                    .push(FINGERPRINT_FOLLOWS << LENGTH_BITS | length.min(LONG));
                self.values.extend_from_slice(&tag.to_halves());
            }
            if length >= LONG {
                self.values.push(length);
            }
            self.text.push_str(value);
        });
        if !annotation.is_empty() {
            self.text.push_str(annotation.as_key());
        }
        self.rows.push(Row {
            time: event.time.unwrap_or(NO_TIME),
            order: event.order,
            file_line: event.file_line,
            values: [values, self.values.len() as u32],
            text: [text, self.text.len() as u32],
        });
    }

    /// Adds a copy of one event of another batch.
    #[inline]
    pub fn copy(&mut self, from: &Batch, index: usize) {
        let row = from.rows[index];
        let (values, text) = (self.values.len() as u32, self.text.len() as u32);
        self.values
            .extend_from_slice(&from.values[row.values[0] as usize..row.values[1] as usize]);
        self.text
            .push_str(&from.text[row.text[0] as usize..row.text[1] as usize]);
        self.rows.push(Row {
            values: [values, self.values.len() as u32],
            text: [text, self.text.len() as u32],
            ..row
        });
    }

    /// Fills `event` with the event at an index.
    #[inline]
    pub fn load<'a>(&'a self, index: usize, event: &mut Event<'a>) {
        let row = &self.rows[index];
        event.clear();
        event.time = Some(row.time).filter(|&time| time != NO_TIME);
        (event.order, event.file_line) = (row.order, row.file_line);
        event.set(
            Tag::FILE,
            self.files.get(event.input()).map_or("", String::as_str),
        );
        let mut text = &self.text[row.text[0] as usize..row.text[1] as usize];
        let mut values = self.values[row.values[0] as usize..row.values[1] as usize].iter();
        while let Some(&packed) = values.next() {
            let tag = if packed >> LENGTH_BITS == FINGERPRINT_FOLLOWS {
                let first_half = values.next().copied().unwrap_or(0);
                let second_half = values.next().copied().unwrap_or(0);
                Tag::from_halves([first_half, second_half])
            } else {
                Tag::from_index((packed >> LENGTH_BITS) as usize)
            };
            let length = if packed & LONG == LONG {
                values.next().copied().unwrap_or(0)
            } else {
                packed & LONG
            };
            let (value, rest) = text.split_at(length as usize);
            event.set(tag, value);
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
        (0..self.len()).try_for_each(|index| {
            self.load(index, &mut event);
            visit(&event)
        })
    }

    /// Calls `visit` with every event, in order.
    #[inline]
    pub fn each<'a>(&'a self, mut visit: impl FnMut(&Event<'a>)) {
        let Ok(()) = self.try_each::<std::convert::Infallible>(|event| {
            visit(event);
            Ok(())
        });
    }

    /// What orders the timeline: the time, then the place in the input. Events with no time are last.
    #[inline]
    pub fn rank(&self, index: usize) -> (i64, u64) {
        (self.rows[index].time, self.rows[index].order)
    }

    /// Calls `visit` with each stretch of a timeline's events that share their time. The last one may
    /// go on in the next batch, so it waits in `tail`, where the caller finds it at the end. An
    /// event with no time is a stretch of its own.
    #[inline]
    pub fn instants(&self, tail: &mut Batch, mut visit: impl FnMut(&Batch, Range<usize>)) {
        tail.files = self.files.clone();
        let mut start = 0;
        for rows in self
            .rows
            .chunk_by(|a, b| a.time == b.time && a.time != NO_TIME)
        {
            let range = start..start + rows.len();
            start = range.end;
            if tail
                .rows
                .first()
                .is_some_and(|held| held.time != rows[0].time || held.time == NO_TIME)
            {
                visit(tail, 0..tail.len());
                tail.clear();
            }
            if tail.is_empty() && range.end < self.len() {
                visit(self, range);
            } else {
                range.for_each(|row| tail.copy(self, row));
            }
        }
    }

    /// Whether some events of one time all come from the same input file.
    #[inline]
    pub fn is_one_input(&self, rows: Range<usize>) -> bool {
        rows.is_empty()
            || Event::input_of(self.rows[rows.start].order)
                == Event::input_of(self.rows[rows.end - 1].order)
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
        size_of_val(&*self.rows) + size_of_val(&*self.values) + self.text.len()
    }

    /// Drops the events and keeps the buffers.
    pub fn clear(&mut self) {
        self.rows.clear();
        self.values.clear();
        self.text.clear();
    }

    /// Writes the events for [`Batch::restore`] in this same process.
    pub fn save(&self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(bytemuck::bytes_of(&[self.rows.len(), self.values.len()]))?;
        out.write_all(bytemuck::cast_slice(&self.rows))?;
        out.write_all(bytemuck::cast_slice(&self.values))?;
        out.write_all(self.text.as_bytes())
    }

    /// Replaces the events by those that [`Batch::save`] wrote.
    pub fn restore(&mut self, bytes: &[u8]) -> io::Result<()> {
        let (counts, bytes) = bytes.split_at(size_of::<[usize; 2]>());
        let [rows, values]: [usize; 2] = bytemuck::pod_read_unaligned(counts);
        let (rows, bytes) = bytes.split_at(rows * size_of::<Row>());
        let (values, text) = bytes.split_at(values * size_of::<u32>());
        self.clear();
        self.rows.extend(
            rows.chunks_exact(size_of::<Row>())
                .map(bytemuck::pod_read_unaligned::<Row>),
        );
        self.values.extend(
            values
                .chunks_exact(size_of::<u32>())
                .map(bytemuck::pod_read_unaligned::<u32>),
        );
        self.text
            .push_str(simdutf8::basic::from_utf8(text).map_err(io::Error::other)?);
        Ok(())
    }
}
