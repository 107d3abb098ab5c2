//! Writes the rows of a result as they come, as a table, CSV or JSON Lines.

use std::io::{self, Write};

use super::encoder::Encoder;
use super::form::{Appearance, Form};
use super::table::Table;
use crate::cell::Cell;
use crate::size::KIB;

/// How many bytes are gathered for one write: enough to make system calls rare, and few enough
/// that a pipe's reader soon has something to show.
const BUFFER_BYTES: usize = 32 * KIB;

enum Layout {
    Encoded(Encoder),
    Table(Table),
}

/// Writes the rows of a result as they come.
pub struct Rows<'w> {
    out: &'w mut dyn Write,
    layout: Layout,
    buffer: Vec<u8>,
}

impl<'w> Rows<'w> {
    /// Starts a result with these columns.
    pub fn new(
        out: &'w mut dyn Write,
        form: Form,
        appearance: Appearance,
        columns: &[&str],
    ) -> Self {
        let mut rows = Self::continued(out, form, appearance, columns);
        if let Layout::Encoded(encoder) = &rows.layout {
            rows.buffer.extend_from_slice(encoder.header());
        }
        rows
    }

    /// Goes on with a result whose header has been written. A table repeats its header, since its
    /// widths may differ.
    pub fn continued(
        out: &'w mut dyn Write,
        form: Form,
        appearance: Appearance,
        columns: &[&str],
    ) -> Self {
        let layout = match Encoder::new(form, columns) {
            Some(encoder) => Layout::Encoded(encoder),
            None => Layout::Table(Table::new(columns, appearance)),
        };
        Self {
            out,
            layout,
            buffer: Vec::new(),
        }
    }

    /// Adds a line of text below the rows so far, for people.
    pub fn remark(&mut self, line: &str) -> io::Result<()> {
        self.flush()?;
        writeln!(self.out, "{line}")
    }

    /// Adds a row, which has a cell for each column.
    pub fn push(&mut self, cells: &[Cell]) -> io::Result<()> {
        match &mut self.layout {
            Layout::Encoded(encoder) => encoder.write_row(cells, &mut self.buffer),
            Layout::Table(table) => table.push(cells, &mut self.buffer),
        }
        if self.buffer.len() >= BUFFER_BYTES {
            self.write_buffer()?;
        }
        Ok(())
    }

    /// Writes what is still held back.
    pub fn flush(&mut self) -> io::Result<()> {
        if let Layout::Table(table) = &mut self.layout {
            table.flush(&mut self.buffer);
        }
        self.write_buffer()?;
        self.out.flush()
    }

    fn write_buffer(&mut self) -> io::Result<()> {
        self.out.write_all(&self.buffer)?;
        self.buffer.clear();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_continued_result_has_one_header() {
        let mut out = Vec::new();
        let mut rows = Rows::new(&mut out, Form::Csv, Appearance::default(), &["n"]);
        rows.push(&[Cell::Whole(1)]).unwrap();
        rows.flush().unwrap();
        let mut rows = Rows::continued(&mut out, Form::Csv, Appearance::default(), &["n"]);
        rows.push(&[Cell::Whole(2)]).unwrap();
        rows.flush().unwrap();
        assert_eq!(out, b"n\n1\n2\n");
    }

    #[test]
    fn a_remark_follows_the_rows_that_a_table_held_back() {
        let mut out = Vec::new();
        let mut rows = Rows::new(&mut out, Form::Table, Appearance::default(), &["agent"]);
        rows.push(&["buyer".into()]).unwrap();
        rows.remark("that is all").unwrap();
        assert_eq!(out, b"agent\nbuyer\nthat is all\n");
    }
}
