//! Tables with a header, as programs write them and spreadsheets save them: any of four separators,
//! title rows, quoted line breaks, spaces after the separators.
//!
//! Rows are split here and not by the `csv` crate, which copies every field and cannot say where a
//! row starts in the middle of a file.

use std::ops::Range;
use std::sync::Arc;

use memchr::{memchr, memrchr};

use super::{Fit, Format, Sample, lines};
use crate::ingest::fields::{Binding, Fields, claim, guess_time};
use crate::ingest::marks;
use crate::ingest::outlet::Outlet;
use crate::trace::time::Stamp;
use crate::trace::{Tag, fold_name};

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How far down a header may stand.
const TITLE_ROWS: usize = 40;

/// How a table's fields are delimited.
#[derive(Clone, Copy)]
struct Dialect {
    separator: u8,
    /// Whether spaces follow the separators, and are no part of the values.
    is_padded: bool,
}

#[derive(Clone)]
struct Csv {
    dialect: Dialect,
    names: Vec<String>,
    fields: Fields,
    binding: Lazy,
    /// The column of the message, whose spaces count.
    message: Option<usize>,
    cells: Vec<Cell>,
    marks: Vec<u32>,
}

/// A binding belongs to one plan, so a copy of the format starts without it.
#[derive(Default)]
struct Lazy(Option<Arc<Binding>>);

impl Clone for Lazy {
    fn clone(&self) -> Self {
        Self(None)
    }
}

/// Where a field's text lies, without its quotes.
#[derive(Clone, Copy, Default)]
struct Cell {
    start: u32,
    end: u32,
    is_quoted: bool,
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
        let before = bytes[..open].iter().rev().find(|byte| !self.is_padded || **byte != b' ');
        if before.is_some_and(|byte| *byte != self.separator && *byte != b'\n') {
            return Quoted::Stray;
        }
        let mut at = open + 1;
        while let Some(length) = memchr(b'"', &bytes[at..]) {
            at += length + 1;
            match bytes[at..].iter().find(|byte| !self.is_padded || **byte != b' ') {
                Some(b'"') if bytes[at] == b'"' => at += 1,
                Some(byte) if *byte != self.separator && !matches!(byte, b'\n' | b'\r') => return Quoted::Stray,
                _ => return Quoted::Until(at - 1),
            }
        }
        Quoted::Unclosed
    }

    /// Calls `visit` with each quoted field, the last of which may run to the end.
    fn quoted_fields(self, bytes: &[u8], mut visit: impl FnMut(Range<usize>)) {
        let mut at = 0;
        while let Some(open) = bytes.get(at..).and_then(|rest| memchr(b'"', rest)).map(|length| at + length) {
            at = match self.quoted(bytes, open) {
                Quoted::Stray => open + 1,
                Quoted::Until(close) => close + 1,
                Quoted::Unclosed => bytes.len(),
            };
            visit(open..at);
        }
    }

    /// Splits the row at `start` into `cells`, as far as they reach. Gives the number of fields, the
    /// row's end and the line breaks inside it; no fields if a quote is never closed.
    /// `marks` are the positions of the separators, quotes and line breaks from there on.
    fn split(self, text: &str, start: usize, marks: &mut &[u32], cells: &mut [Cell]) -> (usize, usize, u64) {
        let pass = |marks: &mut &[u32], until: usize| {
            *marks = &marks[marks.iter().take_while(|mark| **mark as usize <= until).count()..]
        };
        let (bytes, mut count, mut breaks) = (text.as_bytes(), 0, 0);
        let mut cell = Cell { start: start as u32, ..Cell::default() };
        loop {
            let mark = marks.split_off_first().map_or(text.len(), |mark| *mark as usize);
            let byte = bytes.get(mark).copied().unwrap_or(b'\n');
            if byte == b'"' {
                match self.quoted(bytes, mark) {
                    Quoted::Stray => {}
                    Quoted::Until(close) => {
                        cell = Cell { start: mark as u32 + 1, end: close as u32, is_quoted: true };
                        breaks += lines::breaks(&bytes[mark..close]);
                        pass(marks, close);
                    }
                    Quoted::Unclosed => {
                        let end = lines::end(text, mark);
                        pass(marks, end);
                        return (0, end, breaks);
                    }
                }
                continue;
            }
            if let Some(slot) = cells.get_mut(count) {
                *slot = if cell.is_quoted { cell } else { Cell { end: mark as u32, ..cell } };
            }
            count += 1;
            if byte == b'\n' {
                return (count, mark, breaks);
            }
            cell = Cell { start: mark as u32 + 1, ..Cell::default() };
        }
    }

    /// The fields of one line.
    fn row(self, line: &str) -> Vec<&str> {
        let mut cells = vec![Cell::default(); 1 + line.bytes().filter(|byte| *byte == self.separator).count()];
        let mut marks = Vec::new();
        let found = marks::find(line, [self.separator, b'\n', b'"'], &mut marks);
        let (count, ..) = self.split(line, 0, &mut &marks[..found], &mut cells);
        cells[..count].iter().map(|cell| line[cell.start as usize..cell.end as usize].trim()).collect()
    }

    fn all() -> impl Iterator<Item = Self> {
        SEPARATORS.into_iter().map(|separator| Self { separator, is_padded: true })
    }
}

/// Whether a sample is a file of labels, which names runs and is none.
pub(super) fn is_labels(sample: &Sample) -> bool {
    let is_header = |names: Vec<&str>| {
        let has = |wanted| names.iter().any(|name| fold_name(name) == wanted);
        has("run") && has("failed") && names.iter().all(|name| claim(name, &[]).is_none_or(|(tag, _)| tag == Tag::RUN))
    };
    let mut headers =
        sample.lines.iter().take(5).filter(|line| line.len() < 200 && line.to_ascii_lowercase().contains("failed"));
    headers.any(|line| Dialect::all().any(|dialect| is_header(dialect.row(line))))
}

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let maps = &sample.options.maps;
    let candidate = |at: usize, dialect: Dialect| {
        let names = dialect.row(sample.lines[at]);
        let is_name = |name: &&str| {
            name.len() < 100 && !name.starts_with(['{', '[']) && !name.contains('=') && Stamp::scan(name).is_none()
        };
        let filled = |row: &Vec<&str>| row.iter().any(|value| !value.is_empty());
        let rows: Vec<Vec<&str>> =
            sample.lines[at + 1..].iter().take(8).map(|line| dialect.row(line)).filter(filled).collect();
        if !names.iter().all(is_name) || !filled(&names) {
            return None;
        }
        let full = rows.iter().find(|row| row.len() == names.len());
        let time = full.and_then(|row| guess_time(names.iter().copied().zip(row.iter().copied()), maps));
        let says_something =
            |name: &&&str| claim(name, maps).is_some_and(|(tag, _)| !matches!(tag, Tag::RUN | Tag::FILE | Tag::LINE));
        let known = names.iter().filter(says_something).count();
        // One known word on a line of its own is a title, unless it is all that the table holds.
        let is_table = if names.len() == 1 {
            at == 0 && known == 1
        } else {
            known >= 2 || (known == 1 || time.is_some()) && full.is_some()
        };
        (is_table || sample.is_stated).then_some((
            (known, full.is_some(), names.len(), std::cmp::Reverse(at)),
            dialect,
            names,
            time,
        ))
    };
    let rows = (0..sample.lines.len().min(TITLE_ROWS))
        .take_while(|at| *at < 8 || Stamp::scan(sample.lines[*at - 1]).is_none());
    let candidates = rows.flat_map(|at| Dialect::all().filter_map(move |dialect| candidate(at, dialect)));
    let ((.., std::cmp::Reverse(at)), mut dialect, names, time) = candidates.max_by_key(|(score, ..)| *score)?;
    dialect.is_padded = sample.lines[at].as_bytes().windows(2).any(|pair| pair == [dialect.separator, b' ']);
    let csv = Csv {
        message: names
            .iter()
            .position(|name| claim(name, maps).is_some_and(|(tag, _)| tag == Tag::MESSAGE))
            .filter(|_| !dialect.is_padded),
        cells: vec![Cell::default(); names.len()],
        names: names.into_iter().map(|name| without_guard(name).to_owned()).collect(),
        fields: Fields::new(time.into_iter().collect()),
        marks: Vec::new(),
        binding: Lazy::default(),
        dialect,
    };
    Some(Fit { lines: at + 1, ..csv.into() })
}

/// A cell without the `'` that kept a spreadsheet from taking it for a formula.
fn without_guard(value: &str) -> &str {
    value
        .strip_prefix('\'')
        .filter(|rest| rest.trim_start_matches('\'').starts_with(['=', '+', '-', '@']))
        .unwrap_or(value)
}

impl Csv {
    #[inline(always)]
    fn value<'a>(&self, text: &'a str, cell: Cell, column: usize, arena: &'a bumpalo::Bump) -> &'a str {
        let value = &text[cell.start as usize..cell.end as usize];
        match value.as_bytes() {
            [b'('..=255, .., b'!'..=255] | [] if !cell.is_quoted => value,
            _ => self.tidy(value, cell, column, arena),
        }
    }

    fn tidy<'a>(&self, value: &'a str, cell: Cell, column: usize, arena: &'a bumpalo::Bump) -> &'a str {
        without_guard(match cell.is_quoted {
            true if memchr::memchr2(b'"', b'\r', value.as_bytes()).is_some() => {
                arena.alloc_str(&value.replace("\"\"", "\"").replace("\r\n", "\n"))
            }
            true => value,
            false if Some(column) == self.message => lines::bare(value),
            false => value.trim_ascii(),
        })
    }

    /// Whether a row with too few or too many fields is still to be read.
    #[cold]
    fn is_tolerable(&mut self, row: &str, count: usize, is_ended: bool, has_time: bool) -> bool {
        let columns = self.cells.len();
        self.cells.iter_mut().skip(count).for_each(|cell| *cell = Cell::default());
        // Some programs leave off the empty cells at the end of a row, and some add more.
        match count > columns {
            true => self.dialect.row(row).iter().skip(columns).all(|value| value.is_empty()),
            false => is_ended && count * 2 > columns && (has_time || count + 1 == columns),
        }
    }
}

impl Format for Csv {
    fn name(&self) -> String {
        match self.dialect.separator {
            b',' => "CSV".into(),
            b'\t' => "TSV".into(),
            other => format!("CSV with `{}`", other as char),
        }
    }

    fn read<'a>(&mut self, text: &'a str, out: &mut Outlet<'a, '_>) {
        let Some(binding) =
            self.binding.0.take().or_else(|| self.fields.binding(self.names.iter().map(String::as_str), out))
        else {
            return;
        };
        let (separator, arena) = (self.dialect.separator, out.arena);
        let (mut room, bytes, columns) = (std::mem::take(&mut self.marks), text.as_bytes(), self.cells.len());
        let found = marks::find(text, [separator, b'\n', b'"'], &mut room);
        let (mut start, mut marks) = (0, &room[..found]);
        while start < text.len() {
            // Nearly every row has as many separators as the header, no quotes, and some text.
            if let Some((row @ [inner @ .., end], rest)) = marks.split_at_checked(columns)
                && inner.iter().fold(bytes.get(*end as usize) == Some(&b'\n'), |all, mark| {
                    all & (bytes[*mark as usize] == separator)
                })
                && bytes[start..*end as usize].iter().any(|byte| *byte > b' ' && *byte != separator)
            {
                let cell = |column: usize| Cell {
                    start: column.checked_sub(1).map_or(start as u32, |before| row[before] + 1),
                    end: row[column],
                    is_quoted: false,
                };
                if binding.fill(
                    #[inline(always)]
                    |column| self.value(text, cell(column), column, arena),
                    out,
                ) {
                    out.emit();
                }
                (start, marks, out.line) = (*end as usize + 1, rest, out.line + 1);
                continue;
            }
            let (count, end, breaks) = self.dialect.split(text, start, &mut marks, &mut self.cells);
            let row = &text[start..end];
            if row.bytes().all(|byte| byte == separator || byte <= b' ' || byte == b'"')
                && (count != 1 || row.trim().is_empty() || self.cells.len() > 1)
            {
                // An empty row.
            } else if count != self.cells.len()
                && !self.is_tolerable(row, count, end < text.len(), binding.time.is_some_and(|time| time < count))
            {
                out.skip(if count == 0 {
                    "a quote is never closed".into()
                } else {
                    format!("the row has {count} fields, and the header {}", self.cells.len())
                });
            } else if binding.fill(|column| self.value(text, self.cells[column], column, arena), out) {
                out.emit();
            }
            out.line += breaks + u64::from(end < text.len());
            start = end + 1;
        }
        (self.binding.0, self.marks) = (Some(binding), room);
    }

    fn cut(&self, bytes: &[u8]) -> usize {
        let (mut cut, mut from) = (0, 0);
        let mut outside =
            |range: Range<usize>| cut = memrchr(b'\n', &bytes[range.clone()]).map_or(cut, |at| range.start + at + 1);
        self.dialect.quoted_fields(bytes, |field| outside(std::mem::replace(&mut from, field.end)..field.start));
        outside(from..bytes.len());
        cut
    }

    fn records_at(&self, text: &str, hits: &[usize]) -> Option<Vec<Range<usize>>> {
        let mut rows_are_lines = true;
        self.dialect
            .quoted_fields(text.as_bytes(), |field| rows_are_lines &= memchr(b'\n', &text.as_bytes()[field]).is_none());
        rows_are_lines.then(|| lines::around(text, hits))
    }
}
