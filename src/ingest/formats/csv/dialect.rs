//! How a table's text falls into rows and cells.
//!
//! Rows are split here and not by the `csv` crate, which copies every field and cannot say where a
//! row starts in the middle of a file.

use std::ops::Range;

use memchr::memchr;

use crate::ingest::formats::lines;
use crate::ingest::simd;

/// How a table's fields are delimited.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub separator: u8,
    /// Whether spaces follow the separators, and are no part of the values.
    pub is_padded: bool,
}

/// What [`Dialect::split`] found.
pub(super) struct Split {
    /// How many cells the row has; none if a quote is never closed.
    pub count: usize,
    pub end: usize,
    /// The line breaks inside its cells.
    pub breaks: u64,
}

/// One row of a table's start.
pub(super) struct Row<'a> {
    pub cells: Vec<&'a str>,
    pub text: &'a str,
}

/// Where a field's text lies, without its quotes.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub start: u32,
    pub end: u32,
    pub is_quoted: bool,
}

enum Quoted {
    /// The position of the closing quote.
    Until(usize),
    /// The quote does not enclose the field, and is just a character.
    Stray,
    Unclosed,
}

impl Dialect {
    /// What the quote at a position does.
    fn quoted(self, bytes: &[u8], open: usize) -> Quoted {
        let before = bytes[..open]
            .iter()
            .rev()
            .find(|byte| !self.is_padded || **byte != b' ');
        if before.is_some_and(|byte| *byte != self.separator && *byte != b'\n') {
            return Quoted::Stray;
        }
        let mut at = open + 1;
        while let Some(length) = memchr(b'"', &bytes[at..]) {
            at += length + 1;
            match bytes[at..]
                .iter()
                .find(|byte| !self.is_padded || **byte != b' ')
            {
                Some(b'"') if bytes[at] == b'"' => at += 1,
                Some(byte) if *byte != self.separator && !matches!(byte, b'\n' | b'\r') => {
                    return Quoted::Stray;
                }
                _ => return Quoted::Until(at - 1),
            }
        }
        Quoted::Unclosed
    }

    /// Calls `visit` with each quoted field, the last of which may run to the end.
    pub fn quoted_fields(self, bytes: &[u8], mut visit: impl FnMut(Range<usize>)) {
        let mut at = 0;
        while let Some(open) = bytes
            .get(at..)
            .and_then(|rest| memchr(b'"', rest))
            .map(|length| at + length)
        {
            at = match self.quoted(bytes, open) {
                Quoted::Stray => open + 1,
                Quoted::Until(close) => close + 1,
                Quoted::Unclosed => bytes.len(),
            };
            visit(open..at);
        }
    }

    /// Splits the row at `start` into `cells`, as far as they reach. `marks` are the positions of the
    /// separators, quotes and line breaks from there on.
    pub fn split(self, text: &str, start: usize, marks: &mut &[u32], cells: &mut [Cell]) -> Split {
        let pass = |marks: &mut &[u32], until: usize| {
            *marks = &marks[marks
                .iter()
                .take_while(|mark| **mark as usize <= until)
                .count()..]
        };
        let bytes = text.as_bytes();
        let mut count = 0;
        let mut breaks = 0;
        let mut cell = Cell {
            start: start as u32,
            ..Cell::default()
        };
        loop {
            let mark = marks
                .split_off_first()
                .map_or(text.len(), |mark| *mark as usize);
            let byte = bytes.get(mark).copied().unwrap_or(b'\n');
            if byte == b'"' {
                match self.quoted(bytes, mark) {
                    Quoted::Stray => {}
                    Quoted::Until(close) => {
                        cell = Cell {
                            start: mark as u32 + 1,
                            end: close as u32,
                            is_quoted: true,
                        };
                        breaks += lines::breaks(&bytes[mark..close]);
                        pass(marks, close);
                    }
                    Quoted::Unclosed => {
                        let end = lines::end(text, mark);
                        pass(marks, end);
                        return Split {
                            count: 0,
                            end,
                            breaks,
                        };
                    }
                }
                continue;
            }
            if let Some(slot) = cells.get_mut(count) {
                *slot = if cell.is_quoted {
                    cell
                } else {
                    Cell {
                        end: mark as u32,
                        ..cell
                    }
                };
            }
            count += 1;
            if byte == b'\n' {
                return Split {
                    count,
                    end: mark,
                    breaks,
                };
            }
            cell = Cell {
                start: mark as u32 + 1,
                ..Cell::default()
            };
        }
    }

    /// The first rows of a text, with their cells trimmed.
    pub fn rows(self, text: &str, most: usize) -> Vec<Row<'_>> {
        let mut room = Vec::new();
        let count = simd::positions(text, [self.separator, b'\n', b'"'], &mut room);
        let mut marks = &room[..count];
        let mut cells = vec![Cell::default(); count];
        let mut rows = Vec::new();
        let mut start = 0;
        while start < text.len() && rows.len() < most {
            let split = self.split(text, start, &mut marks, &mut cells);
            let texts = cells[..split.count]
                .iter()
                .map(|cell| text[cell.start as usize..cell.end as usize].trim());
            rows.push(Row {
                cells: texts.collect(),
                text: &text[start..split.end],
            });
            start = split.end + 1;
        }
        rows
    }

    /// One dialect for each separator that a text has. The comma's stands for a table of one column.
    pub fn possible_in(text: &str) -> impl Iterator<Item = Self> {
        let separators = [b',', b';', b'\t', b'|'].into_iter();
        let present = separators
            .filter(|separator| *separator == b',' || text.as_bytes().contains(separator));
        present.map(|separator| Self {
            separator,
            is_padded: true,
        })
    }
}
