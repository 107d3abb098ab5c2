//! Aligned columns for people. The widths come from the first rows, so a long result still streams.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::form::Appearance;
use crate::cell::Cell;
use crate::trace::text::visible;
use crate::trace::{Level, number};

/// How many rows decide the widths: many screens of them, but too few for the wait to show.
const MEASURED_ROWS: usize = 2000;
/// The widest that a column gets. A longer cell pushes only the rest of its own row to the right.
const MAX_WIDTH: usize = 64;
/// The spaces between two columns.
const GAP: usize = 2;
/// Numbers are shown to three decimals, which would make zero of anything smaller than this.
const SMALLEST_ROUNDED_NUMBER: f64 = 0.001;

struct Row {
    cells: Vec<String>,
    /// The further lines of its cells, such as a stack trace, which go below it.
    lines_below: Vec<String>,
    style: Style,
}

#[derive(Clone, Default)]
struct Column {
    width: usize,
    has_numbers: bool,
}

/// A table that is being written.
pub(super) struct Table {
    appearance: Appearance,
    columns: Vec<Column>,
    /// The column whose value colours a row.
    level_column: Option<usize>,
    /// The rows that wait until the widths are known, the header first. `None` once they are known.
    waiting: Option<Vec<Row>>,
}

impl Table {
    pub fn new(names: &[&str], appearance: Appearance) -> Self {
        let header = Row {
            cells: names.iter().map(|name| visible(name).into()).collect(),
            lines_below: Vec::new(),
            style: Style::new().bold(),
        };
        Self {
            appearance,
            columns: vec![Column::default(); names.len()],
            level_column: names.iter().position(|name| *name == "level"),
            waiting: Some(vec![header]),
        }
    }

    /// Adds a row. It is written at once if the widths are known.
    pub fn push(&mut self, cells: &[Cell], out: &mut Vec<u8>) {
        let row = self.format_row(cells);
        let Some(waiting) = &mut self.waiting else {
            self.write(&row, out);
            return;
        };
        for (column, cell) in self.columns.iter_mut().zip(cells) {
            column.has_numbers |= cell.is_number();
        }
        waiting.push(row);
        if waiting.len() > MEASURED_ROWS {
            self.flush(out);
        }
    }

    /// Settles the widths, and writes the rows that waited for them.
    pub fn flush(&mut self, out: &mut Vec<u8>) {
        let Some(waiting) = self.waiting.take() else {
            return;
        };
        for row in &waiting {
            for (column, text) in self.columns.iter_mut().zip(&row.cells) {
                let cell_width = width_of(text).min(MAX_WIDTH);
                column.width = column.width.max(cell_width);
            }
        }
        for row in &waiting {
            self.write(row, out);
        }
    }

    fn format_row(&self, cells: &[Cell]) -> Row {
        let mut texts = Vec::with_capacity(cells.len());
        let mut lines_below = Vec::new();
        for cell in cells {
            texts.push(self.format_cell(cell, &mut lines_below));
        }
        let style = match self.level_column {
            Some(column) => level_style(&texts[column]),
            None => Style::new(),
        };
        Row {
            cells: texts,
            lines_below,
            style,
        }
    }

    /// The first line of a cell. Any others are added to `lines_below`.
    fn format_cell(&self, cell: &Cell, lines_below: &mut Vec<String>) -> String {
        match cell {
            Cell::Missing => String::new(),
            Cell::Text(text) => {
                let mut lines = text.lines().map(|line| visible(line).into_owned());
                let first = lines.next().unwrap_or_default();
                lines_below.extend(lines);
                first
            }
            Cell::Whole(value) => value.to_string(),
            Cell::Real(value) if value.abs() < SMALLEST_ROUNDED_NUMBER => value.to_string(),
            Cell::Real(value) => number::canonical(&format!("{value:.3}")).into(),
            Cell::Flag(value) => value.to_string(),
            Cell::Time(time) => self.appearance.zone.format(*time),
        }
    }

    fn write(&self, row: &Row, out: &mut Vec<u8>) {
        let style = self.appearance.style(row.style);
        write!(out, "{style}").expect("a Vec takes any bytes");
        let start = out.len();
        for (column, text) in self.columns.iter().zip(&row.cells) {
            column.write_padded(text, out);
        }
        let trimmed_length = out[start..].trim_ascii_end().len();
        out.truncate(start + trimmed_length);
        for line in &row.lines_below {
            out.extend_from_slice(b"\n    ");
            out.extend_from_slice(line.as_bytes());
        }
        writeln!(out, "{style:#}").expect("a Vec takes any bytes");
    }
}

impl Column {
    /// Appends a cell and the gap after it. Numbers are aligned to the right, and text to the left.
    fn write_padded(&self, text: &str, out: &mut Vec<u8>) {
        let padding = self.width.saturating_sub(width_of(text));
        if self.has_numbers {
            push_spaces(padding, out);
            out.extend_from_slice(text.as_bytes());
            push_spaces(GAP, out);
        } else {
            out.extend_from_slice(text.as_bytes());
            push_spaces(padding + GAP, out);
        }
    }
}

fn push_spaces(count: usize, out: &mut Vec<u8>) {
    out.resize(out.len() + count, b' ');
}

/// How many places a text takes on a terminal.
fn width_of(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.width()
    }
}

fn level_style(level: &str) -> Style {
    match Level::parse(level) {
        Some(Level::Fatal) => AnsiColor::Red.on_default().bold(),
        Some(Level::Error) => AnsiColor::Red.on_default(),
        Some(Level::Warning) => AnsiColor::Yellow.on_default(),
        Some(Level::Debug | Level::Trace) => Style::new().dimmed(),
        _ => Style::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(appearance: Appearance, names: &[&str], rows: &[Vec<Cell>]) -> String {
        let mut table = Table::new(names, appearance);
        let mut out = Vec::new();
        for row in rows {
            table.push(row, &mut out);
        }
        table.flush(&mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn text_is_aligned_to_the_left_and_numbers_to_the_right() {
        let rows = [
            vec!["日本".into(), Cell::Real(1.23456)],
            vec!["a".into(), Cell::Real(0.0002)],
        ];
        assert_eq!(
            written(Appearance::default(), &["who", "ms"], &rows),
            "who       ms\n日本   1.235\na     0.0002\n"
        );
    }

    #[test]
    fn further_lines_go_below_their_row_and_cannot_act_on_a_terminal() {
        let rows = [vec!["boom\nat \x1b[2J".into(), "x".into()]];
        assert_eq!(
            written(Appearance::default(), &["what", "who"], &rows),
            "what  who\nboom  x\n    at \\u{1b}[2J\n"
        );
    }

    #[test]
    fn a_late_row_does_not_change_the_widths() {
        let mut rows = vec![vec!["a".into(), "b".into()]; MEASURED_ROWS];
        rows.push(vec!["long".into(), "b".into()]);
        let text = written(Appearance::default(), &["x", "y"], &rows);
        assert!(text.ends_with("a  b\nlong  b\n"));
    }

    #[test]
    fn a_row_has_the_colour_of_its_level() {
        let appearance = Appearance {
            colour: true,
            ..Appearance::default()
        };
        let bold = "\x1b[1m";
        let red = "\x1b[31m";
        let reset = "\x1b[0m";
        assert_eq!(
            written(appearance, &["level"], &[vec!["ERROR".into()]]),
            format!("{bold}level{reset}\n{red}ERROR{reset}\n")
        );
    }
}
