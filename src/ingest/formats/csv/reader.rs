//! Reads a table's rows. Nearly all have one unquoted cell for each column, and take a fast path.
//! The others are split with care, and may turn out to be no events.

use std::ops::Range;
use std::sync::Arc;

use memchr::memchr;

use super::columns::Columns;
use super::dialect::{Cell, Dialect, SplitRow};
use super::header::Header;
use crate::ingest::emitter::Emitter;
use crate::ingest::formats::loose::{self, Keep};
use crate::ingest::formats::{Confidence, Fit, Format, Sample, json, lines};
use crate::ingest::vocabulary::{self, Binding, BindingCache, Naming};
use crate::query::LevelSpellings;
use crate::trace::Level;

#[derive(Clone)]
struct Csv {
    dialect: Dialect,
    columns: Columns,
    /// The header as it is written. It comes again further down if several files were concatenated.
    header: String,
    bindings: BindingCache,
    header_binding: HeaderBinding,
    has_only_named_levels: bool,
    /// Room for one cell of each column.
    cells: Vec<Cell>,
    /// Room for the delimiters of a chunk.
    delimiters: Vec<u32>,
}

/// The binding of the header's names, kept from one chunk to the next.
#[derive(Default)]
struct HeaderBinding(Option<Arc<Binding>>);

impl Clone for HeaderBinding {
    /// A binding belongs to one plan, so a copy starts without it.
    fn clone(&self) -> Self {
        Self(None)
    }
}

pub(in crate::ingest) fn recognise(sample: &Sample) -> Option<Fit> {
    let header = Header::find(sample)?;
    let options = sample.options();
    let header_start = sample.position_of(header.text);
    let header_end = lines::end(sample.text, header_start + header.text.len());
    let title_lines = sample.text[..header_start]
        .lines()
        .filter(|line| has_text(line.as_bytes(), header.dialect.separator))
        .count();
    let csv = Csv {
        dialect: header.dialect,
        columns: Columns::of(&header, options),
        header: header.text.to_owned(),
        header_binding: HeaderBinding::default(),
        has_only_named_levels: vocabulary::has_only_named_levels(
            &header.names,
            &header.body,
            options,
        ),
        cells: vec![Cell::default(); header.names.len()],
        delimiters: Vec::new(),
        bindings: BindingCache::new(Naming::Table, header.guesses),
    };
    Some(Fit {
        start: sample.text.len().min(header_end + 1),
        title_lines,
        ..Fit::new(csv, Confidence::Named)
    })
}

/// Whether a byte is a space or one of the control characters, which come before it in ASCII.
#[inline(always)]
fn is_blank(byte: u8) -> bool {
    byte <= b' '
}

/// Whether a row has more than separators and white space.
#[inline(always)]
fn has_text(row: &[u8], separator: u8) -> bool {
    row.iter()
        .any(|byte| !is_blank(*byte) && *byte != separator)
}

/// A row with one unquoted cell for each column.
struct SimpleRow<'d> {
    start: usize,
    end: usize,
    cell_ends: &'d [u32],
}

impl SimpleRow<'_> {
    #[inline(always)]
    fn cell(&self, column: usize) -> Cell {
        let start = if column == 0 {
            self.start as u32
        } else {
            self.cell_ends[column - 1] + 1
        };
        Cell {
            start,
            end: self.cell_ends[column],
            is_quoted: false,
        }
    }
}

impl Csv {
    #[inline(always)]
    fn column_count(&self) -> usize {
        self.cells.len()
    }

    /// The row at `start`, if it is a simple one and an event. `delimiters` must start at this row.
    #[inline(always)]
    fn simple_row<'d>(
        &self,
        text: &str,
        start: usize,
        delimiters: &'d [u32],
    ) -> Option<SimpleRow<'d>> {
        let bytes = text.as_bytes();
        let separator = self.dialect.separator;
        let cell_ends = delimiters.get(..self.column_count())?;
        let (end, between_cells) = cell_ends.split_last()?;
        let end = *end as usize;
        // Nearly every row passes, so stopping early would only add branches.
        let mut is_simple = bytes.get(end) == Some(&b'\n');
        for at in between_cells {
            is_simple &= bytes[*at as usize] == separator;
        }
        if !is_simple || !has_text(&bytes[start..end], separator) {
            return None;
        }
        if self.is_header(&text[start..end]) {
            return None;
        }
        Some(SimpleRow {
            start,
            end,
            cell_ends,
        })
    }

    /// Whether a row repeats the header. In a table of one column, it may as well be a value.
    #[inline(always)]
    fn is_header(&self, row: &str) -> bool {
        row.len() == self.header.len() && self.column_count() > 1 && row == self.header
    }

    /// Whether a row holds nothing. A table of one column writes `""` for a row that is still an event.
    fn is_empty(&self, row: &str, split: &SplitRow) -> bool {
        let is_filler = |byte: u8| byte == self.dialect.separator || is_blank(byte) || byte == b'"';
        if !row.bytes().all(is_filler) {
            return false;
        }
        let is_lone_cell = self.column_count() == 1 && split.cell_count == Some(1);
        !is_lone_cell || row.trim().is_empty()
    }

    /// Reads a row of any kind, and gives where it ends.
    fn read_any_row<'a>(
        &mut self,
        text: &'a str,
        start: usize,
        delimiters: &mut &[u32],
        binding: &Binding,
        out: &mut Emitter<'a, '_>,
    ) -> usize {
        let split = self
            .dialect
            .split_row(text, start, delimiters, &mut self.cells);
        let row = &text[start..split.end];
        if !self.is_empty(row, &split) && !self.is_header(row) {
            self.read_cells(text, row, &split, binding, out);
        }
        out.line += split.inner_breaks;
        if split.end < text.len() {
            out.line += 1;
        }
        split.end
    }

    /// Makes an event of the row that has just been split, or says why it is none.
    #[inline]
    fn read_cells<'a>(
        &mut self,
        text: &'a str,
        row: &'a str,
        split: &SplitRow,
        binding: &Binding,
        out: &mut Emitter<'a, '_>,
    ) {
        let Some(cell_count) = split.cell_count else {
            return out.skip_record("a quote is never closed");
        };
        let column_count = self.column_count();
        let mut fits = true;
        if cell_count < column_count {
            if split.inner_breaks == 0 && loose::is_crash(row) {
                loose::read(lines::without_cr(row), Keep::Errors, out);
                return;
            }
            self.cells[cell_count..].fill(Cell::default());
            // With no line break after it, a short row may have been cut off.
            let has_line_break = split.end < text.len();
            fits = has_line_break && self.are_enough_cells(cell_count, binding);
        } else if cell_count > column_count {
            fits = self.are_extra_cells_empty(row);
        }
        if !fits {
            return out.skip_record(format_args!(
                "the row has {cell_count} fields, and the header {column_count}"
            ));
        }
        let arena = out.arena;
        let value_of = |column: usize| self.columns.value(text, self.cells[column], column, arena);
        if binding.fill(value_of, out) {
            out.emit();
        }
    }

    /// Some programs leave off the empty cells at the end of a row. Such a row must have more than
    /// half of its cells, and must either have its time or lack only one cell.
    #[cold]
    fn are_enough_cells(&self, cell_count: usize, binding: &Binding) -> bool {
        let has_most = cell_count * 2 > self.column_count();
        let has_time = binding.time.is_some_and(|column| column < cell_count);
        let lacks_only_one = cell_count + 1 == self.column_count();
        has_most && (has_time || lacks_only_one)
    }

    /// Some programs add empty cells at the end of a row.
    #[cold]
    fn are_extra_cells_empty(&self, row: &str) -> bool {
        let max_rows = 1;
        let rows = self.dialect.first_rows(row, max_rows);
        rows.iter()
            .flat_map(|row| row.cells.iter().skip(self.column_count()))
            .all(|cell| cell.is_empty())
    }

    /// The binding of the columns. If there can be none, the reading has failed.
    fn take_binding(&mut self, out: &mut Emitter) -> Option<Arc<Binding>> {
        let HeaderBinding(cached) = &mut self.header_binding;
        let names = self.columns.names.iter().map(String::as_str);
        cached.take().or_else(|| self.bindings.binding(names, out))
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

    fn read<'a>(&mut self, text: &'a str, out: &mut Emitter<'a, '_>) {
        let Some(binding) = self.take_binding(out) else {
            return;
        };
        let arena = out.arena;
        let mut room = std::mem::take(&mut self.delimiters);
        let mut delimiters = self.dialect.delimiters(text, &mut room);
        let has_fast_path = !self.columns.have_local_numbers();
        let mut start = 0;
        while start < text.len() {
            if has_fast_path && let Some(row) = self.simple_row(text, start, delimiters) {
                let is_wanted = binding.fill(
                    #[inline(always)]
                    |column| self.columns.text(text, row.cell(column), column, arena),
                    out,
                );
                if is_wanted {
                    out.emit();
                }
                out.line += 1;
                delimiters = &delimiters[row.cell_ends.len()..];
                start = row.end + 1;
            } else {
                let end = self.read_any_row(text, start, &mut delimiters, &binding, out);
                start = end + 1;
            }
        }
        self.header_binding = HeaderBinding(Some(binding));
        self.delimiters = room;
    }

    /// Cuts after the last line break that is not in quotes.
    fn chunk_end(&self, bytes: &[u8]) -> usize {
        let mut cut = 0;
        let mut unquoted_start = 0;
        let end_of_text = bytes.len()..bytes.len();
        for quoted in self.dialect.quoted_fields(bytes).chain([end_of_text]) {
            let whole_lines = lines::end_of_whole_lines(&bytes[unquoted_start..quoted.start]);
            if whole_lines > 0 {
                cut = unquoted_start + whole_lines;
            }
            unquoted_start = quoted.end;
        }
        cut
    }

    fn records_at(&self, text: &str, hits: &[usize]) -> Option<Vec<Range<usize>>> {
        let bytes = text.as_bytes();
        let mut quoted_fields = self.dialect.quoted_fields(bytes);
        let has_multiline_row = quoted_fields.any(|field| memchr(b'\n', &bytes[field]).is_some());
        if has_multiline_row {
            return None;
        }
        Some(lines::around(text, hits))
    }

    fn escape(&self) -> Option<&'static str> {
        // Only in a table with no levels may a cell be a line of JSON.
        if self.has_only_named_levels {
            None
        } else {
            Some(json::ESCAPE)
        }
    }

    fn level_spellings(&self) -> Option<LevelSpellings> {
        if !self.has_only_named_levels {
            return None;
        }
        Some(LevelSpellings {
            has_letters: true,
            cues: loose::ERROR_CUES,
            least: Level::Trace,
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::ingest::formats::test_log::read;

    #[test]
    fn quoted_blank_and_repeated_rows_keep_the_lines_in_step() {
        let text = "level,agent,message\ninfo, a , one \nwarn,b,\"say \"\"two\"\"\r\nagain\"\n\
                    ,,\nlevel,agent,message\nerror,c,three";
        let reading = read(text, "file_line agent message");
        assert_eq!(reading.format, "CSV");
        assert_eq!(
            reading.rows,
            ["2|a| one ", "3|b|say \"two\"\nagain", "7|c|three"]
        );
        assert_eq!(reading.first_skipped, "");
    }

    #[test]
    fn a_row_may_lack_or_add_only_empty_cells() {
        let text = "level\tagent\tmessage\ninfo\ta\tone\ninfo\tb\ninfo\tc\tthree\t\t\n\
                    info\td\tfour\tmore\n";
        let reading = read(text, "agent message");
        assert_eq!(reading.format, "TSV");
        assert_eq!(reading.rows, ["a|one", "b|", "c|three"]);
        assert_eq!(
            reading.first_skipped,
            "5: the row has 4 fields, and the header 3"
        );
    }

    #[test]
    fn decimal_commas_change_in_numbers_but_not_in_the_message() {
        let text = "agent;message;weight\na;1,5;1.234,5\n";
        assert_eq!(read(text, "message weight").rows, ["1,5|1234.5"]);
    }
}
