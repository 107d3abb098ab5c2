//! How a table's text falls into rows and cells.
//!
//! Rows are split here and not by the `csv` crate, which copies every field and cannot say where a
//! row starts in the middle of a file.

use std::ops::Range;

use memchr::memchr;

use crate::ingest::formats::lines;
use crate::ingest::simd;

const SEPARATORS: [u8; 4] = *b",;\t|";

/// How a table's fields are delimited.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub separator: u8,
    /// Whether spaces follow the separators, and are no part of the values.
    pub is_padded: bool,
}

/// What [`Dialect::split_row`] found.
pub(super) struct SplitRow {
    /// `None` if a quote is never closed.
    pub cell_count: Option<usize>,
    pub end: usize,
    /// How many line breaks its cells hold.
    pub inner_breaks: u64,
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

impl Cell {
    #[inline(always)]
    pub fn text(self, table: &str) -> &str {
        &table[self.start as usize..self.end as usize]
    }
}

/// What a quote does.
enum Quote {
    /// It opens a field, whose closing quote is at this position.
    ClosedAt(usize),
    /// It does not enclose a field, and is just a character.
    Literal,
    Unclosed,
}

impl Dialect {
    /// One dialect for each separator that a text has. The comma is always tried, since a table of one
    /// column has no separator.
    pub fn possible_in(text: &str) -> impl Iterator<Item = Self> {
        SEPARATORS
            .into_iter()
            .filter(|separator| *separator == b',' || text.as_bytes().contains(separator))
            .map(|separator| Self {
                separator,
                is_padded: true,
            })
    }

    /// The positions of a text's separators, line breaks and quotes, and then its length.
    pub fn delimiters<'r>(self, text: &str, room: &'r mut Vec<u32>) -> &'r [u32] {
        let count = simd::positions(text, [self.separator, b'\n', b'"'], room);
        &room[..count]
    }

    fn is_padding(self, byte: u8) -> bool {
        self.is_padded && byte == b' '
    }

    /// What the quote at a position does. It encloses a field only if it starts one, and if its
    /// partner ends one.
    fn quote_at(self, bytes: &[u8], open: usize) -> Quote {
        let before = bytes[..open].iter().rfind(|byte| !self.is_padding(**byte));
        let starts_field = before.is_none_or(|byte| *byte == self.separator || *byte == b'\n');
        if !starts_field {
            return Quote::Literal;
        }
        let mut at = open + 1;
        while let Some(distance) = memchr(b'"', &bytes[at..]) {
            let quote = at + distance;
            let rest = &bytes[quote + 1..];
            let is_doubled = rest.first() == Some(&b'"');
            if is_doubled {
                at = quote + 2;
                continue;
            }
            return match rest.iter().find(|byte| !self.is_padding(**byte)) {
                None | Some(b'\n' | b'\r') => Quote::ClosedAt(quote),
                Some(byte) if *byte == self.separator => Quote::ClosedAt(quote),
                Some(_) => Quote::Literal,
            };
        }
        Quote::Unclosed
    }

    /// The place of each quoted field, the last of which may run to the end. A quote that is just a
    /// character has a place of its own.
    pub fn quoted_fields(self, bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let mut at = 0;
        std::iter::from_fn(move || {
            let open = at + memchr(b'"', &bytes[at..])?;
            at = match self.quote_at(bytes, open) {
                Quote::Literal => open + 1,
                Quote::ClosedAt(close) => close + 1,
                Quote::Unclosed => bytes.len(),
            };
            Some(open..at)
        })
    }

    /// Splits the row at `start` into `cells`. Cells for which there is no room are only counted. Removes
    /// the row's delimiters from the front of [`delimiters`](Self::delimiters).
    pub fn split_row(
        self,
        text: &str,
        start: usize,
        delimiters: &mut &[u32],
        cells: &mut [Cell],
    ) -> SplitRow {
        let bytes = text.as_bytes();
        let mut cell_count = 0;
        let mut inner_breaks = 0;
        let mut cell = Cell {
            start: start as u32,
            ..Cell::default()
        };
        loop {
            let at = delimiters
                .split_off_first()
                .map_or(text.len(), |at| *at as usize);
            let delimiter = bytes.get(at).copied().unwrap_or(b'\n');
            if delimiter == b'"' {
                match self.quote_at(bytes, at) {
                    Quote::Literal => {}
                    Quote::ClosedAt(close) => {
                        cell.start = at as u32 + 1;
                        cell.end = close as u32;
                        cell.is_quoted = true;
                        inner_breaks += lines::count_breaks(&bytes[at..close]);
                        skip_through(delimiters, close);
                    }
                    Quote::Unclosed => {
                        let end = lines::end(text, at);
                        skip_through(delimiters, end);
                        return SplitRow {
                            cell_count: None,
                            end,
                            inner_breaks,
                        };
                    }
                }
                continue;
            }
            if !cell.is_quoted {
                cell.end = at as u32;
            }
            if let Some(slot) = cells.get_mut(cell_count) {
                *slot = cell;
            }
            cell_count += 1;
            if delimiter == b'\n' {
                return SplitRow {
                    cell_count: Some(cell_count),
                    end: at,
                    inner_breaks,
                };
            }
            cell.start = at as u32 + 1;
            cell.is_quoted = false;
        }
    }

    /// The first rows of a text, with their cells trimmed.
    pub fn first_rows(self, text: &str, max_rows: usize) -> Vec<Row<'_>> {
        let mut room = Vec::new();
        let mut delimiters = self.delimiters(text, &mut room);
        let mut cells = vec![Cell::default(); delimiters.len()];
        let mut rows = Vec::new();
        let mut start = 0;
        while start < text.len() && rows.len() < max_rows {
            let row = self.split_row(text, start, &mut delimiters, &mut cells);
            let filled = &cells[..row.cell_count.unwrap_or(0)];
            rows.push(Row {
                cells: filled.iter().map(|cell| cell.text(text).trim()).collect(),
                text: &text[start..row.end],
            });
            start = row.end + 1;
        }
        rows
    }
}

/// Drops the delimiters up to a position, and the one at it.
#[inline]
fn skip_through(delimiters: &mut &[u32], position: usize) {
    let passed = delimiters
        .iter()
        .take_while(|at| **at as usize <= position)
        .count();
    *delimiters = &delimiters[passed..];
}

#[cfg(test)]
mod tests {
    use super::*;

    const COMMAS: Dialect = Dialect {
        separator: b',',
        is_padded: false,
    };

    fn cells(dialect: Dialect, text: &str) -> Vec<Vec<&str>> {
        let rows = dialect.first_rows(text, usize::MAX);
        rows.into_iter().map(|row| row.cells).collect()
    }

    #[test]
    fn quotes_hold_separators_line_breaks_and_doubled_quotes() {
        assert_eq!(
            cells(COMMAS, "\"a,b\",\"c\nd\"\r\n\"e\"\"f\",\n"),
            [["a,b", "c\nd"], ["e\"\"f", ""]]
        );
    }

    #[test]
    fn a_quote_that_encloses_no_field_is_a_character() {
        assert_eq!(cells(COMMAS, "5\" disk,\"a\" b"), [["5\" disk", "\"a\" b"]]);
    }

    #[test]
    fn only_a_padded_table_may_have_spaces_around_its_quotes() {
        let padded = Dialect {
            is_padded: true,
            ..COMMAS
        };
        assert_eq!(cells(padded, "a, \"b,c\" "), [["a", "b,c"]]);
        assert_eq!(cells(COMMAS, "a, \"b,c\" "), [["a", "\"b", "c\""]]);
    }

    #[test]
    fn an_unclosed_quote_costs_only_its_line() {
        assert_eq!(cells(COMMAS, "a,\"b\nc,d\n"), [vec![], vec!["c", "d"]]);
    }
}
