//! Events as lines of CSV or JSON Lines.
//!
//! A trace may have thousands of tags, of which each event has a few. The work for an event then
//! grows only with the tags that it has, and the memory does not grow with the number of columns.

use std::io::Write;

use hashbrown::HashMap;

use crate::cell::Cell;
use crate::output::encoder::{Encoder, Line};
use crate::search::Batches;
use crate::size::MIB;
use crate::trace::time::Zone;
use crate::trace::{Batch, Event, Field, Tag, key};
use crate::{Result, threads};

/// The usual number of events in a batch: enough that threads seldom wait for each other.
pub(super) const BATCH_ROWS: usize = 4096;

/// The most bytes that one batch may spend on names, commas and missing values. Each thread holds
/// the text of one batch, and this part of it grows with the columns, however few values there are.
const MAX_BLANK_BYTES: usize = 4 * MIB;

/// Up to this many columns, asking an event for each column's value is quicker than finding the
/// column of each of its tags in a hash table.
const MAX_NARROW_COLUMNS: usize = 64;

/// Writes the header, and a line for each event.
pub(super) fn write(
    mut events: Batches,
    fields: &[Field],
    encoder: Encoder,
    zone: Zone,
    out: &mut (dyn Write + Send),
) -> Result<()> {
    out.write_all(encoder.header())?;
    let max_rows = (MAX_BLANK_BYTES / encoder.blank_line_bytes()).max(1);
    if max_rows < BATCH_ROWS {
        events = Box::new(events.flat_map(move |batch| split(batch, max_rows)));
    }
    let encoder = EventEncoder::new(fields, encoder, zone);
    threads::map_in_order(
        events,
        |batch| Ok(encoder.encode(&batch)),
        |bytes| Ok(out.write_all(&bytes)?),
    )
}

/// Cuts a batch into batches of at most `max_rows`. An error is passed on.
fn split(batch: Result<Batch>, max_rows: usize) -> Vec<Result<Batch>> {
    let batch = match batch {
        Ok(batch) => batch,
        Err(error) => return vec![Err(error)],
    };
    let mut parts = Vec::new();
    for start in (0..batch.len()).step_by(max_rows) {
        let end = batch.len().min(start + max_rows);
        let mut part = batch.empty_like();
        for row in start..end {
            part.copy(&batch, row);
        }
        parts.push(Ok(part));
    }
    parts
}

/// The columns of a wide result, by how their values are found.
struct ColumnIndex {
    /// The column of each tag that is among an event's [`Event::other_tags`] if it has a value.
    by_tag: HashMap<Tag, usize>,
    /// The columns that every event is asked for: standard tags, pairs in the message, and repeats.
    always_asked: Vec<usize>,
}

impl ColumnIndex {
    fn new(fields: &[Field]) -> Self {
        let mut by_tag = HashMap::new();
        let mut always_asked = Vec::new();
        for (column, field) in fields.iter().enumerate() {
            let is_other_tag = !field.tag.is_standard() && field.pair().is_none();
            if is_other_tag && !by_tag.contains_key(&field.tag) {
                by_tag.insert(field.tag, column);
            } else {
                always_asked.push(column);
            }
        }
        Self {
            by_tag,
            always_asked,
        }
    }
}

struct PlacedCell<'a> {
    column: usize,
    cell: Cell<'a>,
}

struct EventEncoder<'f> {
    fields: &'f [Field],
    encoder: Encoder,
    zone: Zone,
    /// The routing key's column, if an event with no key of its own gets a key built from its tags.
    built_key_column: Option<usize>,
    /// `None` unless there are more than [`MAX_NARROW_COLUMNS`] columns.
    index: Option<ColumnIndex>,
}

impl<'f> EventEncoder<'f> {
    fn new(fields: &'f [Field], encoder: Encoder, zone: Zone) -> Self {
        // CSV cannot tell an empty key from none, so there every event gets its key.
        let built_key_column = if encoder.is_csv() {
            fields
                .iter()
                .position(|field| field.tag == Tag::ROUTING_KEY)
        } else {
            None
        };
        let index = if fields.len() > MAX_NARROW_COLUMNS {
            Some(ColumnIndex::new(fields))
        } else {
            None
        };
        Self {
            fields,
            encoder,
            zone,
            built_key_column,
            index,
        }
    }

    fn encode(&self, batch: &Batch) -> Vec<u8> {
        // Quotes and times as text make the values longer than they are in the batch.
        let value_bytes = batch.bytes() * 2;
        let blank_bytes = batch.len() * self.encoder.blank_line_bytes();
        let mut bytes = Vec::with_capacity(value_bytes + blank_bytes);
        let mut cells = Vec::new();
        batch.each(|event| {
            let mut line = self.encoder.start_line(&mut bytes);
            match &self.index {
                None => self.put_every_column(event, &mut line),
                Some(index) => self.put_present_columns(event, index, &mut cells, &mut line),
            }
            line.finish();
        });
        bytes
    }

    #[inline]
    fn put_every_column(&self, event: &Event, line: &mut Line) {
        for (column, field) in self.fields.iter().enumerate() {
            line.put(column, &self.cell(column, field, event));
        }
    }

    /// `cells` is only a buffer, which is kept from one event to the next.
    fn put_present_columns<'a>(
        &self,
        event: &Event<'a>,
        index: &ColumnIndex,
        cells: &mut Vec<PlacedCell<'a>>,
        line: &mut Line,
    ) {
        cells.clear();
        for &column in &index.always_asked {
            let cell = self.cell(column, &self.fields[column], event);
            cells.push(PlacedCell { column, cell });
        }
        for &(tag, value) in event.other_tags() {
            if let Some(&column) = index.by_tag.get(&tag) {
                let cell = value.into();
                cells.push(PlacedCell { column, cell });
            }
        }
        // The sort is stable, so a tag that an event has twice keeps its first value.
        cells.sort_by_key(|placed| placed.column);
        cells.dedup_by_key(|placed| placed.column);
        for placed in cells {
            line.put(placed.column, &placed.cell);
        }
    }

    #[inline]
    fn cell<'a>(&self, column: usize, field: &Field, event: &Event<'a>) -> Cell<'a> {
        if self.built_key_column == Some(column) && event.own_key().is_none() {
            key::routing_key(event, self.zone).into()
        } else {
            Cell::of(field, event)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Keeps each write apart.
    #[derive(Default)]
    struct Writes(Vec<Vec<u8>>);

    impl Write for Writes {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.push(bytes.to_vec());
            Ok(bytes.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }

    fn writes_of(batch: Batch, names: &[String], make: fn(&[&str]) -> Encoder) -> Vec<Vec<u8>> {
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        let fields: Vec<Field> = names.iter().map(|name| name.parse().unwrap()).collect();
        let events = Box::new(std::iter::once(Ok(batch)));
        let mut out = Writes::default();
        write(events, &fields, make(&names), Zone::UTC, &mut out).unwrap();
        out.0
    }

    fn numbered_keys(count: usize) -> Vec<String> {
        (0..count).map(|number| format!("key{number}")).collect()
    }

    #[test]
    fn a_wide_row_has_each_value_in_its_column() {
        let tags = [
            (Tag::named("key99"), "last"),
            (Tag::named("key1"), "first"),
            (Tag::named("key1"), "again"),
            (Tag::named("unwanted"), "x"),
            (Tag::MESSAGE, "price=7"),
        ];
        let mut batch = Batch::default();
        batch.push(&Event::default(), tags.into_iter());
        let mut names = numbered_keys(100);
        names.extend(["msg.price", "key1", "message"].map(String::from));

        let writes = writes_of(batch, &names, Encoder::csv);
        let mut numbered_cells = [""; 100];
        numbered_cells[1] = "first";
        numbered_cells[99] = "last";
        let wanted = format!("{},7,first,price=7\n", numbered_cells.join(","));
        let after_header = &writes[1];
        assert_eq!(after_header, wanted.as_bytes());
    }

    #[test]
    fn wide_rows_are_encoded_a_few_at_a_time_and_in_order() {
        let mut batch = Batch::default();
        for number in 0..300 {
            let value = number.to_string();
            let tags = [(Tag::named("key0"), value.as_str())];
            batch.push(&Event::default(), tags.into_iter());
        }
        let writes = writes_of(batch, &numbered_keys(3000), Encoder::jsonl);
        assert!(writes.iter().all(|bytes| bytes.len() < 5 * MIB));

        let text = String::from_utf8(writes.concat()).unwrap();
        assert_eq!(text.lines().count(), 300);
        for (number, line) in text.lines().enumerate() {
            assert!(line.starts_with(&format!(r#"{{"key0":"{number}","key1":null,"#)));
            assert!(line.ends_with(r#""key2999":null}"#));
        }
    }

    #[test]
    fn only_csv_builds_the_key_of_an_event_that_has_none() {
        let mut batch = Batch::default();
        batch.push(&Event::default(), [(Tag::AGENT, "buyer")].into_iter());
        let names = ["routing_key".to_owned()];
        let csv = writes_of(batch.clone(), &names, Encoder::csv).concat();
        // The agent is the second word of the key, and all other words are empty.
        assert_eq!(csv, b"routing_key\n.buyer..............\n");
        let json = writes_of(batch, &names, Encoder::jsonl).concat();
        assert_eq!(json, b"{\"routing_key\":null}\n");
    }
}
