//! Turns rows into lines of CSV or JSON Lines.
//!
//! Every line has every column, and in a trace with thousands of tags nearly all are missing. So the
//! line of a row with no values is made once, and each row is that line with its values put in. Any
//! number of missing columns then costs one copy.

use std::ops::Range;

use super::form::Form;
use super::{csv, jsonl};
use crate::cell::Cell;

const QUOTED_EMPTY_TEXT: &str = "\"\"";

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    Csv,
    Jsonl,
}

/// Writes rows that have the same columns, in one form.
pub(super) struct Encoder {
    syntax: Syntax,
    header: Vec<u8>,
    /// The line of a row whose values are all missing.
    blank_line: Vec<u8>,
    /// For each column, the part of the blank line that a value replaces.
    placeholders: Vec<Range<usize>>,
}

impl Encoder {
    /// The encoder for CSV or JSON Lines. The other forms have none.
    pub fn new(form: Form, columns: &[&str]) -> Option<Self> {
        match form {
            Form::Csv => Some(Self::csv(columns)),
            Form::Jsonl => Some(Self::jsonl(columns)),
            Form::Table | Form::Keys | Form::Parquet | Form::Chrome => None,
        }
    }

    pub fn csv(columns: &[&str]) -> Self {
        // CSV readers skip an empty line, so with only one column a missing value is written as an
        // empty text in quotes.
        let missing = if columns.len() == 1 {
            QUOTED_EMPTY_TEXT
        } else {
            ""
        };
        let mut encoder = Self::empty(Syntax::Csv);
        for index in 0..columns.len() {
            if index > 0 {
                encoder.blank_line.push(b',');
            }
            encoder.add_placeholder(missing);
        }
        encoder.blank_line.push(b'\n');

        let names: Vec<Cell> = columns.iter().copied().map(Cell::from).collect();
        let mut header = Vec::new();
        encoder.write_row(&names, &mut header);
        Self { header, ..encoder }
    }

    pub fn jsonl(columns: &[&str]) -> Self {
        let mut encoder = Self::empty(Syntax::Jsonl);
        encoder.blank_line.push(b'{');
        for (index, name) in columns.iter().enumerate() {
            if index > 0 {
                encoder.blank_line.push(b',');
            }
            jsonl::write_string(name, &mut encoder.blank_line);
            encoder.blank_line.push(b':');
            encoder.add_placeholder("null");
        }
        encoder.blank_line.extend_from_slice(b"}\n");
        encoder
    }

    fn empty(syntax: Syntax) -> Self {
        Self {
            syntax,
            header: Vec::new(),
            blank_line: Vec::new(),
            placeholders: Vec::new(),
        }
    }

    fn add_placeholder(&mut self, missing: &str) {
        let start = self.blank_line.len();
        self.blank_line.extend_from_slice(missing.as_bytes());
        self.placeholders.push(start..self.blank_line.len());
    }

    /// What comes before the first row.
    pub fn header(&self) -> &[u8] {
        &self.header
    }

    /// The bytes of a line that has no values.
    pub fn blank_line_bytes(&self) -> usize {
        self.blank_line.len()
    }

    /// Whether this encoder writes CSV.
    pub fn is_csv(&self) -> bool {
        self.syntax == Syntax::Csv
    }

    /// Appends a row that has a cell for each column.
    pub fn write_row(&self, cells: &[Cell], out: &mut Vec<u8>) {
        let mut line = self.start_line(out);
        for (column, cell) in cells.iter().enumerate() {
            line.put(column, cell);
        }
        line.finish();
    }

    /// Starts a row, for a caller that gives only some of its cells.
    #[inline]
    pub fn start_line<'e>(&'e self, out: &'e mut Vec<u8>) -> Line<'e> {
        Line {
            encoder: self,
            out,
            blank_bytes_done: 0,
        }
    }
}

/// A row that is being written. A column that gets no cell is written as missing.
pub(super) struct Line<'e> {
    encoder: &'e Encoder,
    out: &'e mut Vec<u8>,
    /// How much of the blank line has been copied or replaced.
    blank_bytes_done: usize,
}

impl Line<'_> {
    /// Writes the cell of a column. Columns must be given from left to right.
    #[inline]
    pub fn put(&mut self, column: usize, cell: &Cell) {
        let encoder = self.encoder;
        match cell {
            Cell::Missing => return,
            Cell::Text(text) if text.is_empty() && encoder.is_csv() => return,
            _ => {}
        }
        let placeholder = &encoder.placeholders[column];
        match &encoder.blank_line[self.blank_bytes_done..placeholder.start] {
            // Most often this is the comma of CSV, for which a call of `memcpy` would be slow.
            [byte] => self.out.push(*byte),
            bytes => self.out.extend_from_slice(bytes),
        }
        self.blank_bytes_done = placeholder.end;
        match encoder.syntax {
            Syntax::Csv => csv::write_cell(cell, self.out),
            Syntax::Jsonl => jsonl::write_cell(cell, self.out),
        }
    }

    /// Writes the rest of the line.
    #[inline]
    pub fn finish(self) {
        let rest = &self.encoder.blank_line[self.blank_bytes_done..];
        self.out.extend_from_slice(rest);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(encoder: &Encoder, cells: &[Cell]) -> String {
        let mut out = encoder.header().to_vec();
        encoder.write_row(cells, &mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn each_type_of_cell_is_written_in_both_forms() {
        let columns = ["a", "b\"", "c", "d", "e", "f", "g"];
        let cells = [
            Cell::Missing,
            "x\ny".into(),
            Cell::Whole(-3),
            Cell::Real(0.5),
            Cell::Flag(true),
            Cell::Missing,
            Cell::Missing,
        ];
        assert_eq!(
            written(&Encoder::csv(&columns), &cells),
            "a,\"b\"\"\",c,d,e,f,g\n,\"x\ny\",-3,0.5,true,,\n"
        );
        assert_eq!(
            written(&Encoder::jsonl(&columns), &cells).trim_end(),
            r#"{"a":null,"b\"":"x\ny","c":-3,"d":0.5,"e":true,"f":null,"g":null}"#
        );
    }

    #[test]
    fn a_row_of_one_empty_cell_is_no_empty_line() {
        let encoder = Encoder::csv(&["key"]);
        assert_eq!(written(&encoder, &[Cell::Missing]), "key\n\"\"\n");
        assert_eq!(written(&encoder, &[Cell::Text("".into())]), "key\n\"\"\n");
    }

    #[test]
    fn json_tells_empty_text_from_none() {
        let encoder = Encoder::jsonl(&["key"]);
        assert_eq!(
            written(&encoder, &[Cell::Text("".into())]),
            "{\"key\":\"\"}\n"
        );
    }
}
