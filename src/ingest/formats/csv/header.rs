//! Finds a table's header among the first rows of a text, which may have titles above it.
//! Each row is tried with each separator, and the one that makes the best table wins.

use std::cmp::Reverse;

use super::dialect::{Dialect, Row};
use crate::ingest::Options;
use crate::ingest::formats::Sample;
use crate::ingest::vocabulary::{Guesses, Record, Role, role_of_name};
use crate::trace::Tag;
use crate::trace::time::Stamp;

/// How far down a header may stand.
const TITLE_ROWS: usize = 40;
/// How many rows below it show what the columns hold.
const BODY_ROWS: usize = 24;
const SAMPLE_ROWS: usize = TITLE_ROWS + BODY_ROWS;
/// A row may hold line breaks, so more lines are taken than rows are needed.
const SAMPLE_LINES: usize = 2 * SAMPLE_ROWS;
/// A title may be a date, but a text log has times all the way down. So past this many rows, the
/// search for a header stops at the first row that starts with a time.
const DATED_TITLE_ROWS: usize = 8;
/// A cell this long is a sentence, and no name.
const TOO_LONG_FOR_NAME: usize = 100;

/// A row that names the columns of those below it.
pub(super) struct Header<'a> {
    pub dialect: Dialect,
    pub names: Vec<&'a str>,
    pub text: &'a str,
    /// The first rows below it that have as many cells.
    pub body: Vec<Record<'a>>,
    pub guesses: Guesses,
    merit: Merit,
}

/// How good a header is. An earlier field counts for more than all the later ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    /// How many of its names say something of an event.
    known_names: usize,
    has_body: bool,
    columns: usize,
    /// Higher up is better.
    row: Reverse<usize>,
}

impl<'a> Header<'a> {
    /// The row, and the separator, that make the best table of a sample.
    pub fn find(sample: &Sample<'a>) -> Option<Self> {
        let last_line = sample.lines.iter().take(SAMPLE_LINES).next_back()?;
        let text = &sample.text[..sample.position_of(last_line) + last_line.len()];
        let mut candidates = Vec::new();
        for dialect in Dialect::possible_in(text) {
            let rows = dialect.first_rows(text, SAMPLE_ROWS);
            for index in 0..rows.len().min(TITLE_ROWS) {
                let starts_with_time = |row: &Row| Stamp::scan(row.text).is_some();
                if index >= DATED_TITLE_ROWS && starts_with_time(&rows[index - 1]) {
                    break;
                }
                if let Some(header) = Self::at(index, &rows, dialect, sample) {
                    candidates.push(header);
                }
            }
        }
        let mut best = candidates.into_iter().max_by_key(|header| header.merit)?;
        let padded_separator = [best.dialect.separator, b' '];
        let mut byte_pairs = best.text.as_bytes().windows(2);
        best.dialect.is_padded = byte_pairs.any(|pair| pair == padded_separator);
        Some(best)
    }

    /// One of the rows as a header, if it can be one.
    fn at(index: usize, rows: &[Row<'a>], dialect: Dialect, sample: &Sample) -> Option<Self> {
        let row = &rows[index];
        let names = &row.cells;
        let is_lone_cell_below_top = names.len() == 1 && index > 0;
        if is_blank(row) || !names.iter().all(|name| is_name(name)) || is_lone_cell_below_top {
            return None;
        }
        let options = sample.options();
        let body = body_records(names, &rows[index + 1..]);
        let guesses = Guesses::of(&body, options);
        let known_names = names
            .iter()
            .filter(|name| says_something_of_event(name, options))
            .count();
        // One known word on a line of its own is a title, unless it is all that the table holds.
        let is_table = match known_names {
            0 => names.len() > 1 && !guesses.times.is_empty(),
            1 => names.len() == 1 || !body.is_empty(),
            _ => true,
        };
        if !is_table && !sample.is_stated {
            return None;
        }
        let merit = Merit {
            known_names,
            has_body: !body.is_empty(),
            columns: names.len(),
            row: Reverse(index),
        };
        Some(Self {
            dialect,
            names: names.clone(),
            text: row.text,
            body,
            guesses,
            merit,
        })
    }
}

fn is_blank(row: &Row) -> bool {
    row.cells.iter().all(|cell| cell.is_empty())
}

/// Whether a cell can name a column. JSON, pairs and times are the values of some log.
fn is_name(cell: &str) -> bool {
    cell.len() < TOO_LONG_FOR_NAME
        && !cell.starts_with(['{', '['])
        && !cell.contains('=')
        && Stamp::scan(cell).is_none()
}

/// Whether a column's name suggests a table of events. A run, a file or a line does not, since tables
/// of all kinds have such columns.
fn says_something_of_event(name: &str, options: &Options) -> bool {
    match role_of_name(name, options) {
        None | Some(Role::Tag(Tag::RUN | Tag::FILE | Tag::LINE)) => false,
        Some(_) => true,
    }
}

/// The first rows below a header as records, leaving out the rows that do not fit its names.
fn body_records<'a>(names: &[&'a str], rows_below: &[Row<'a>]) -> Vec<Record<'a>> {
    let mut records = Vec::new();
    for row in rows_below.iter().take(BODY_ROWS) {
        if row.cells.len() == names.len() && !is_blank(row) && !is_split_inside_time(row) {
            let values = row.cells.iter().copied();
            records.push(names.iter().copied().zip(values).collect());
        }
    }
    records
}

/// Whether a row's first comma is the one before the milliseconds of a text log's time.
fn is_split_inside_time(row: &Row) -> bool {
    let text = row.text.trim_start_matches('[');
    let Some((_, time_length)) = Stamp::scan(text) else {
        return false;
    };
    time_length > row.cells[0].len() && text[time_length..].starts_with([' ', ']'])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::formats::test_log::read;

    #[test]
    fn values_of_logs_are_no_names() {
        assert!(is_name("Start time"));
        for cell in ["2024-05-01 10:00:00", "{\"a\":1}", "level=info"] {
            assert!(!is_name(cell), "{cell}");
        }
    }

    #[test]
    fn the_comma_in_a_text_logs_time_is_no_separator() {
        let row_of = |text| Row {
            cells: str::split(text, ',').collect(),
            text,
        };
        assert!(is_split_inside_time(&row_of("2024-05-01 10:00:00,123 up")));
        assert!(!is_split_inside_time(&row_of("2024-05-01 10:00:00,up")));
    }

    #[test]
    fn the_header_is_found_below_titles() {
        let text = "Export, second try\n\ntime;level;message\n\
                    2024-05-01 10:00:00;info;a, b\n2024-05-01 10:00:01;error;c\n";
        let reading = read(text, "file_line level message");
        assert_eq!(reading.format, "CSV with `;`");
        assert_eq!(reading.rows, ["4|INFO|a, b", "5|ERROR|c"]);
    }
}
