//! Finds a table's header among the first rows of a text, which may have titles above it.

use std::cmp::Reverse;

use super::dialect::{Dialect, Row};
use crate::ingest::formats::Sample;
use crate::ingest::vocabulary::{Guesses, Record, Role, role_of_name};
use crate::trace::time::Stamp;
use crate::trace::{Tag, fold_name};

/// How far down a header may stand.
const TITLE_ROWS: usize = 40;
/// How many rows below it show what the columns hold.
const BODY_ROWS: usize = 24;

/// A row that names the columns of those below it.
pub(super) struct Header<'a> {
    pub dialect: Dialect,
    pub names: Vec<&'a str>,
    pub text: &'a str,
    /// The first rows below it that have as many cells.
    pub body: Vec<Record<'a>>,
    pub guesses: Guesses,
    /// How many of its names say something of an event.
    known_names: usize,
    row: usize,
}

/// The sample's first whole lines.
fn start_of<'a>(sample: &Sample<'a>, lines: usize) -> &'a str {
    let last = sample.lines.iter().take(lines).next_back();
    last.map_or("", |line| {
        &sample.text[..sample.position_of(line) + line.len()]
    })
}

/// Whether a sample is a file of labels, which names runs and is none.
pub(in crate::ingest) fn is_labels(sample: &Sample) -> bool {
    let is_header = |row: &Row| {
        let names: Vec<String> = row.cells.iter().map(|name| fold_name(name)).collect();
        let has = |wanted| names.iter().any(|name| name == wanted);
        has("run")
            && has("failed")
            && names
                .iter()
                .all(|name| Tag::standard(name).is_none_or(|(tag, _)| tag == Tag::RUN))
    };
    let may_be_header =
        |line: &&&str| line.len() < 200 && line.to_ascii_lowercase().contains("failed");
    let mut candidates = sample.lines.iter().take(5).filter(may_be_header);
    candidates.any(|line| {
        Dialect::possible_in(line).any(|dialect| dialect.rows(line, 1).iter().any(is_header))
    })
}

impl<'a> Header<'a> {
    /// The row, and the separator, that make the best table of a sample.
    pub fn find(sample: &Sample<'a>) -> Option<Self> {
        let text = start_of(sample, 2 * (TITLE_ROWS + BODY_ROWS));
        let mut candidates = Vec::new();
        for dialect in Dialect::possible_in(text) {
            let rows = dialect.rows(text, TITLE_ROWS + BODY_ROWS);
            // A title may be a date, but a text log has times all the way down.
            let may_be_title = |row: &usize| *row < 8 || Stamp::scan(rows[row - 1].text).is_none();
            let places = (0..rows.len().min(TITLE_ROWS)).take_while(may_be_title);
            candidates.extend(places.filter_map(|row| Self::at(row, &rows, dialect, sample)));
        }
        let mut best = candidates.into_iter().max_by_key(Self::merit)?;
        let separator = best.dialect.separator;
        best.dialect.is_padded = best
            .text
            .as_bytes()
            .windows(2)
            .any(|pair| pair == [separator, b' ']);
        Some(best)
    }

    fn merit(&self) -> impl Ord + use<> {
        (
            self.known_names,
            !self.body.is_empty(),
            self.names.len(),
            Reverse(self.row),
        )
    }

    fn at(row: usize, rows: &[Row<'a>], dialect: Dialect, sample: &Sample) -> Option<Self> {
        let Row { cells: names, text } = &rows[row];
        let is_filled = |cells: &[&str]| cells.iter().any(|cell| !cell.is_empty());
        let is_name = |name: &&str| {
            name.len() < 100
                && !name.starts_with(['{', '['])
                && !name.contains('=')
                && Stamp::scan(name).is_none()
        };
        if !is_filled(names) || !names.iter().all(is_name) || names.len() == 1 && row > 0 {
            return None;
        }
        let fits = |row: &&Row| {
            row.cells.len() == names.len() && is_filled(&row.cells) && !is_split_in_time(row)
        };
        let body = rows[row + 1..].iter().take(BODY_ROWS).filter(fits);
        let body: Vec<Record> = body
            .map(|row| {
                names
                    .iter()
                    .copied()
                    .zip(row.cells.iter().copied())
                    .collect()
            })
            .collect();
        let says_something = |name: &&&str| {
            role_of_name(name, sample.options())
                .is_some_and(|role| !matches!(role, Role::Tag(Tag::RUN | Tag::FILE | Tag::LINE)))
        };
        let known_names = names.iter().filter(says_something).count();
        let guesses = Guesses::of(&body, sample.options());
        // One known word on a line of its own is a title, unless it is all that the table holds.
        let is_table = match known_names {
            0 => names.len() > 1 && !guesses.times.is_empty(),
            1 => names.len() == 1 || !body.is_empty(),
            _ => true,
        };
        let header = Self {
            dialect,
            names: names.clone(),
            text,
            body,
            guesses,
            known_names,
            row,
        };
        (is_table || sample.is_stated).then_some(header)
    }
}

/// Whether a row's first comma is the one before the milliseconds of a text log's time.
fn is_split_in_time(row: &Row) -> bool {
    let text = row.text.trim_start_matches('[');
    let is_inside =
        |length: usize| length > row.cells[0].len() && text[length..].starts_with([' ', ']']);
    Stamp::scan(text).is_some_and(|(_, length)| is_inside(length))
}
