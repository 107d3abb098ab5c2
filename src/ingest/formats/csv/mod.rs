//! Tables with a header, as programs write them and spreadsheets save them: any of four separators,
//! title rows, quoted line breaks, spaces after the separators, decimal commas.

mod dialect;
mod header;
mod numbers;

use std::ops::Range;
use std::sync::Arc;

use bumpalo::Bump;
use memchr::{memchr, memrchr};

pub(super) use header::is_labels;

use super::loose::{self, Keep};
use super::{Fit, Format, Sample, Standing, lines};
use crate::ingest::outlet::Outlet;
use crate::ingest::simd;
use crate::ingest::vocabulary::{self, Binding, Fields, Naming, Role, role_of_name};
use crate::query::Spellings;
use crate::trace::{Level, Tag};
use dialect::{Cell, Dialect, Split};
use header::Header;
use numbers::Notation;

#[derive(Clone)]
struct Csv {
    dialect: Dialect,
    names: Vec<String>,
    /// The header as it is written, which files that were joined have again further down.
    header: String,
    fields: Fields,
    binding: Lazy,
    /// The column of the message, whose spaces count.
    message: Option<usize>,
    /// Each column's notation, or none if all are plain.
    notations: Vec<Notation>,
    spells_levels_out: bool,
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

pub(super) fn recognise(sample: &Sample) -> Option<Fit> {
    let header = Header::find(sample)?;
    let options = sample.options();
    let role_of = |column: usize| role_of_name(header.names[column], options);
    let notation_of = |column: usize| match role_of(column) {
        None | Some(Role::Duration | Role::Tag(Tag::DURATION)) => Notation::of(
            header.body.iter().map(|row| row[column].1),
            header.dialect.separator,
        ),
        Some(_) => Notation::Plain,
    };
    let mut notations: Vec<Notation> = (0..header.names.len()).map(notation_of).collect();
    if notations
        .iter()
        .all(|notation| *notation == Notation::Plain)
    {
        notations.clear();
    }
    let message =
        (0..header.names.len()).find(|column| role_of(*column) == Some(Role::Tag(Tag::MESSAGE)));
    let one_line = |name: &str| {
        without_guard(name)
            .lines()
            .map(str::trim)
            .collect::<Vec<_>>()
            .join(" ")
    };
    let csv = Csv {
        dialect: header.dialect,
        names: header.names.iter().map(|name| one_line(name)).collect(),
        header: header.text.to_owned(),
        binding: Lazy::default(),
        message: message.filter(|_| !header.dialect.is_padded),
        notations,
        spells_levels_out: vocabulary::spells_levels_out(&header.names, &header.body, options),
        cells: vec![Cell::default(); header.names.len()],
        marks: Vec::new(),
        fields: Fields::new(Naming::Table, header.guesses.clone()),
    };
    let header_start = sample.position_of(header.text);
    let after_header = lines::end(sample.text, header_start + header.text.len()) + 1;
    let is_title = |line: &&str| {
        line.bytes()
            .any(|byte| byte > b' ' && byte != header.dialect.separator)
    };
    Some(Fit {
        start: after_header.min(sample.text.len()),
        title_lines: sample.text[..header_start].lines().filter(is_title).count(),
        ..Fit::new(csv, Standing::Named)
    })
}

/// A cell without the `'` that kept a spreadsheet from taking it for a formula.
fn without_guard(value: &str) -> &str {
    let is_formula = |rest: &&str| {
        rest.trim_start_matches('\'')
            .starts_with(['=', '+', '-', '@'])
    };
    value.strip_prefix('\'').filter(is_formula).unwrap_or(value)
}

impl Csv {
    #[inline(always)]
    fn value<'a>(&self, text: &'a str, cell: Cell, column: usize, arena: &'a Bump) -> &'a str {
        let value = &text[cell.start as usize..cell.end as usize];
        match value.as_bytes() {
            [b'('..=255, .., b'!'..=255] | [] if !cell.is_quoted => value,
            _ => self.tidy(value, cell, column, arena),
        }
    }

    fn tidy<'a>(&self, value: &'a str, cell: Cell, column: usize, arena: &'a Bump) -> &'a str {
        let value = if !cell.is_quoted {
            if Some(column) == self.message {
                lines::bare(value)
            } else {
                value.trim_ascii()
            }
        } else if memchr::memchr2(b'"', b'\r', value.as_bytes()).is_some() {
            arena.alloc_str(&value.replace("\"\"", "\"").replace("\r\n", "\n"))
        } else {
            value
        };
        without_guard(value)
    }

    /// Whether the next marks are those of a row with as many separators as the header, no quotes, and
    /// some text, as nearly every row is.
    #[inline(always)]
    fn is_simple(&self, bytes: &[u8], start: usize, row_marks: &[u32]) -> bool {
        let separator = self.dialect.separator;
        let [inner @ .., end] = row_marks else {
            return false;
        };
        let is_ended = bytes.get(*end as usize) == Some(&b'\n');
        inner.iter().fold(is_ended, |all, mark| {
            all & (bytes[*mark as usize] == separator)
        }) && bytes[start..*end as usize]
            .iter()
            .any(|byte| *byte > b' ' && *byte != separator)
    }

    /// Reads a row of any kind, and gives where it ends.
    fn read_row<'a>(
        &mut self,
        text: &'a str,
        start: usize,
        marks: &mut &[u32],
        binding: &Binding,
        out: &mut Outlet<'a, '_>,
    ) -> usize {
        let split = self.dialect.split(text, start, marks, &mut self.cells);
        let row = &text[start..split.end];
        let columns = self.cells.len();
        let is_blank = row
            .bytes()
            .all(|byte| byte == self.dialect.separator || byte <= b' ' || byte == b'"');
        let is_empty = is_blank && (split.count != 1 || row.trim().is_empty() || columns > 1);
        let has_time = binding.time.is_some_and(|time| time < split.count);
        if is_empty || self.is_header(row) {
            // Neither says anything.
        } else if split.count == 0 {
            out.skip("a quote is never closed");
        } else if split.count < columns && split.breaks == 0 && loose::is_crash(row) {
            loose::read(lines::bare(row), Keep::Errors, out);
        } else if split.count != columns
            && !self.is_tolerable(row, &split, split.end < text.len(), has_time)
        {
            out.skip(format_args!(
                "the row has {} fields, and the header {columns}",
                split.count
            ));
        } else {
            let arena = out.arena;
            let value = |column: usize| {
                let value = self.value(text, self.cells[column], column, arena);
                let plain = self
                    .notations
                    .get(column)
                    .and_then(|notation| notation.plain(value));
                plain.map_or(value, |plain| arena.alloc_str(&plain))
            };
            if binding.fill(value, out) {
                out.emit();
            }
        }
        out.line += split.breaks + u64::from(split.end < text.len());
        split.end
    }

    #[inline(always)]
    fn is_header(&self, row: &str) -> bool {
        row.len() == self.header.len() && self.cells.len() > 1 && row == self.header
    }

    /// Whether a row with too few or too many fields is still to be read.
    #[cold]
    fn is_tolerable(&mut self, row: &str, split: &Split, is_ended: bool, has_time: bool) -> bool {
        let columns = self.cells.len();
        if split.count > columns {
            // Some programs add empty cells at the end of a row.
            let rows = self.dialect.rows(row, 1);
            return rows
                .iter()
                .flat_map(|row| row.cells.iter().skip(columns))
                .all(|value| value.is_empty());
        }
        // Others leave them off.
        self.cells[split.count..].fill(Cell::default());
        is_ended && split.count * 2 > columns && (has_time || split.count + 1 == columns)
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
        let names = self.names.iter().map(String::as_str);
        let Some(binding) = self
            .binding
            .0
            .take()
            .or_else(|| self.fields.binding(names, out))
        else {
            return;
        };
        let arena = out.arena;
        let mut room = std::mem::take(&mut self.marks);
        let count = simd::positions(text, [self.dialect.separator, b'\n', b'"'], &mut room);
        let mut marks = &room[..count];
        let mut start = 0;
        let has_notations = !self.notations.is_empty();
        while start < text.len() {
            if let Some((row @ [.., end], rest)) = marks.split_at_checked(self.cells.len())
                && !has_notations
                && self.is_simple(text.as_bytes(), start, row)
                && !self.is_header(&text[start..*end as usize])
            {
                let cell = |column: usize| Cell {
                    start: column
                        .checked_sub(1)
                        .map_or(start as u32, |before| row[before] + 1),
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
                out.line += 1;
                marks = rest;
                start = *end as usize + 1;
            } else {
                start = self.read_row(text, start, &mut marks, &binding, out) + 1;
            }
        }
        self.binding.0 = Some(binding);
        self.marks = room;
    }

    fn cut(&self, bytes: &[u8]) -> usize {
        let mut cut = 0;
        let mut look_outside = |range: Range<usize>| {
            if let Some(at) = memrchr(b'\n', &bytes[range.clone()]) {
                cut = range.start + at + 1;
            }
        };
        let mut from = 0;
        self.dialect.quoted_fields(bytes, |field| {
            look_outside(from..field.start);
            from = field.end;
        });
        look_outside(from..bytes.len());
        cut
    }

    fn records_at(&self, text: &str, hits: &[usize]) -> Option<Vec<Range<usize>>> {
        let bytes = text.as_bytes();
        let mut rows_are_lines = true;
        self.dialect.quoted_fields(bytes, |field| {
            rows_are_lines &= memchr(b'\n', &bytes[field]).is_none()
        });
        rows_are_lines.then(|| lines::around(text, hits))
    }

    fn escape(&self) -> Option<&'static str> {
        // Only in a table with no levels may a cell be a line of JSON.
        (!self.spells_levels_out).then_some(super::json::ESCAPE)
    }

    fn level_spellings(&self) -> Option<Spellings> {
        self.spells_levels_out.then_some(Spellings {
            has_letters: true,
            cues: loose::ERROR_CUES,
            least: Level::Trace,
        })
    }
}
