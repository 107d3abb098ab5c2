//! Aligned columns for people. The widths come from the first rows, so a long result still streams.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::{Cell, Look};
use crate::trace::text::visible;
use crate::trace::{Level, number};

/// How many rows decide the widths.
const MEASURED: usize = 2000;
/// A longer cell pushes the rest of its own row to the right, and no other.
const MAX_WIDTH: usize = 64;

/// The colour of a level.
pub fn level_style(level: &str) -> Style {
    match Level::parse(level) {
        Some(Level::Fatal) => AnsiColor::Red.on_default().bold(),
        Some(Level::Error) => AnsiColor::Red.on_default(),
        Some(Level::Warning) => AnsiColor::Yellow.on_default(),
        Some(Level::Debug | Level::Trace) => Style::new().dimmed(),
        _ => Style::new(),
    }
}

struct Row {
    cells: Vec<String>,
    /// The further lines of its cells, such as a stack trace, which go below it.
    below: Vec<String>,
    style: Style,
}

pub(super) struct Table {
    look: Look,
    level: Option<usize>,
    widths: Vec<usize>,
    is_numeric: Vec<bool>,
    /// The rows that wait until the widths are known, the header first.
    held: Option<Vec<Row>>,
}

impl Table {
    pub fn new(columns: &[&str], look: Look) -> Self {
        let header = Row {
            cells: columns.iter().map(|name| visible(name).into()).collect(),
            below: Vec::new(),
            style: Style::new().bold(),
        };
        let level = columns.iter().position(|name| *name == "level");
        Self {
            look,
            level,
            widths: vec![0; columns.len()],
            is_numeric: vec![false; columns.len()],
            held: Some(vec![header]),
        }
    }

    pub fn row(&mut self, cells: &[Cell], out: &mut Vec<u8>) {
        let mut below = Vec::new();
        let text = |cell: &Cell| match cell {
            Cell::Missing => String::new(),
            Cell::Text(text) => {
                let mut lines = text.lines().map(|line| visible(line).into_owned());
                lines
                    .next()
                    .inspect(|_| below.extend(lines))
                    .unwrap_or_default()
            }
            Cell::Whole(value) => value.to_string(),
            Cell::Real(value) if value.abs() < 0.001 => value.to_string(),
            Cell::Real(value) => number::canonical(&format!("{value:.3}")).into(),
            Cell::Flag(value) => value.to_string(),
            Cell::Time(time) => self.look.zone.spell(*time),
        };
        let texts: Vec<String> = cells.iter().map(text).collect();
        let row = Row {
            style: self
                .level
                .map_or(Style::new(), |at| level_style(&texts[at])),
            cells: texts,
            below,
        };
        let Some(held) = &mut self.held else {
            return self.write(&row, out);
        };
        self.is_numeric
            .iter_mut()
            .zip(cells)
            .for_each(|(is_numeric, cell)| {
                *is_numeric |= matches!(cell, Cell::Whole(_) | Cell::Real(_))
            });
        held.push(row);
        if held.len() > MEASURED {
            self.flush(out);
        }
    }

    pub fn flush(&mut self, out: &mut Vec<u8>) {
        let held = self.held.take().unwrap_or_default();
        for row in &held {
            self.widths
                .iter_mut()
                .zip(&row.cells)
                .for_each(|(width, cell)| *width = cell.width().min(MAX_WIDTH).max(*width));
        }
        held.iter().for_each(|row| self.write(row, out));
    }

    fn write(&self, row: &Row, out: &mut Vec<u8>) {
        let style = if self.look.colour {
            row.style
        } else {
            Style::new()
        };
        _ = write!(out, "{style}");
        let start = out.len();
        for ((cell, width), is_numeric) in row.cells.iter().zip(&self.widths).zip(&self.is_numeric)
        {
            let padding = width.saturating_sub(if cell.is_ascii() {
                cell.len()
            } else {
                cell.width()
            });
            out.resize(out.len() + if *is_numeric { padding } else { 0 }, b' ');
            out.extend_from_slice(cell.as_bytes());
            out.resize(out.len() + 2 + if *is_numeric { 0 } else { padding }, b' ');
        }
        out.truncate(start + out[start..].trim_ascii_end().len());
        row.below
            .iter()
            .for_each(|line| _ = write!(out, "\n    {line}"));
        _ = writeln!(out, "{style:#}");
    }
}
