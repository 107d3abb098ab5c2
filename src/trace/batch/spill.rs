//! A batch as bytes, for a timeline that outgrows memory. Only the process that wrote the bytes
//! reads them, so they are the buffers as they lie in memory.

use std::io::{self, Write};

use bytemuck::{Pod, Zeroable};

use super::{Batch, Row};

/// The start of a saved batch: the lengths of its first two buffers. The text takes the remaining bytes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Lengths {
    rows: usize,
    header_words: usize,
}

impl Batch {
    /// Writes the events for [`Batch::restore`] in this same process.
    pub fn save(&self, out: &mut impl Write) -> io::Result<()> {
        let lengths = Lengths {
            rows: self.rows.len(),
            header_words: self.headers.len(),
        };
        out.write_all(bytemuck::bytes_of(&lengths))?;
        out.write_all(bytemuck::cast_slice(&self.rows))?;
        out.write_all(bytemuck::cast_slice(&self.headers))?;
        out.write_all(self.text.as_bytes())
    }

    /// Replaces the events by those that [`Batch::save`] wrote.
    pub fn restore(&mut self, bytes: &[u8]) -> io::Result<()> {
        let (lengths, rest) = bytes.split_at(size_of::<Lengths>());
        let lengths: Lengths = bytemuck::pod_read_unaligned(lengths);
        let (rows, rest) = rest.split_at(lengths.rows * size_of::<Row>());
        let (headers, text) = rest.split_at(lengths.header_words * size_of::<u32>());
        let text = simdutf8::basic::from_utf8(text).map_err(io::Error::other)?;

        self.clear();
        self.rows.extend(read_unaligned::<Row>(rows));
        self.headers.extend(read_unaligned::<u32>(headers));
        self.text.push_str(text);
        Ok(())
    }
}

fn read_unaligned<T: Pod>(bytes: &[u8]) -> impl Iterator<Item = T> {
    bytes
        .chunks_exact(size_of::<T>())
        .map(bytemuck::pod_read_unaligned)
}

#[cfg(test)]
mod tests {
    use crate::trace::{AnnotationWriter, Batch, Event, Tag};

    #[test]
    fn a_restored_event_has_its_tags_and_its_annotation() {
        let device = Tag::named("device");
        let mut event = Event::default().with(Tag::AGENT, "oven").with(device, "é");
        event.time = Some(7);
        let mut annotation = AnnotationWriter::default();
        annotation.text("hot");
        let mut batch = Batch::default();
        batch.push_annotated(&event, event.tags(), annotation.reader());

        let mut bytes = Vec::new();
        batch.save(&mut bytes).unwrap();
        let mut restored = batch.empty_like();
        restored.restore(&bytes).unwrap();

        let mut event = restored.event(0);
        let tags: Vec<_> = event.tags().collect();
        assert_eq!(tags, [(Tag::AGENT, "oven"), (device, "é")]);
        assert_eq!(event.time, Some(7));
        assert_eq!(event.annotation.text(), "hot");
    }
}
