//! The whole text of a frame's events. An analysis needs the text of only a few events, as its evidence,
//! so all but the first few megabytes wait in a temporary file.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use super::Row;
use crate::size::MIB;
use crate::trace::{Batch, Event};
use crate::{Error, Result};

/// How many bytes of events stay in memory, so that a small trace needs no file.
const MOST_BYTES_IN_MEMORY: usize = 4 * MIB;

/// Batches of events, in the order of their rows.
#[derive(Default)]
pub(super) struct Store {
    pages: Vec<Page>,
    rows: Row,
    bytes_in_memory: usize,
    file: Option<File>,
    file_length: u64,
    buffer: Vec<u8>,
}

struct Page {
    first_row: Row,
    /// The events; or, if they are in the file, an empty batch for events of the same inputs.
    batch: Batch,
    place_in_file: Option<Range<u64>>,
}

impl Store {
    pub fn push(&mut self, batch: Batch) -> Result<()> {
        let first_row = self.rows;
        self.rows += batch.len() as Row;
        if self.bytes_in_memory < MOST_BYTES_IN_MEMORY {
            self.bytes_in_memory += batch.bytes();
            self.pages.push(Page {
                first_row,
                batch,
                place_in_file: None,
            });
            return Ok(());
        }
        let place = self.write(&batch).map_err(Error::in_temporary_file)?;
        self.pages.push(Page {
            first_row,
            batch: batch.empty_like(),
            place_in_file: Some(place),
        });
        Ok(())
    }

    fn write(&mut self, batch: &Batch) -> io::Result<Range<u64>> {
        let file = match &self.file {
            Some(file) => file,
            None => self.file.insert(tempfile::tempfile()?),
        };
        self.buffer.clear();
        batch.save(&mut self.buffer)?;
        let start = self.file_length;
        file.write_all_at(&self.buffer, start)?;
        self.file_length += self.buffer.len() as u64;
        Ok(start..self.file_length)
    }

    pub fn page_count(&self) -> usize {
        self.pages.len()
    }

    pub fn page_of(&self, row: Row) -> usize {
        self.pages.partition_point(|page| page.first_row <= row) - 1
    }

    pub fn first_row(&self, page: usize) -> Row {
        self.pages[page].first_row
    }

    pub fn each_event(&self, page: usize, mut visit: impl FnMut(Row, &Event)) -> Result<()> {
        let mut row = self.first_row(page);
        self.read(page)?.each(|event| {
            visit(row, event);
            row += 1;
        });
        Ok(())
    }

    pub fn read(&self, page: usize) -> Result<Cow<'_, Batch>> {
        let page = &self.pages[page];
        let (Some(place), Some(file)) = (&page.place_in_file, &self.file) else {
            return Ok(Cow::Borrowed(&page.batch));
        };
        let mut bytes = vec![0; (place.end - place.start) as usize];
        file.read_exact_at(&mut bytes, place.start)
            .map_err(Error::in_temporary_file)?;
        let mut batch = page.batch.empty_like();
        batch.restore(&bytes).map_err(Error::in_temporary_file)?;
        Ok(Cow::Owned(batch))
    }
}
