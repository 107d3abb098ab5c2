//! What is known of a table's columns, and how that turns the text of a cell into its value:
//! without quotes, padding, or the marks that a spreadsheet adds.

use bumpalo::Bump;

use super::dialect::Cell;
use super::header::Header;
use super::numbers::Notation;
use crate::ingest::Options;
use crate::ingest::formats::lines;
use crate::ingest::vocabulary::{Role, role_of_name};
use crate::trace::Tag;

#[derive(Clone)]
pub(super) struct Columns {
    pub names: Vec<String>,
    /// The column of the message, if its spaces count. In a padded table they do not.
    untrimmed_column: Option<usize>,
    /// Each column's notation. The list is empty if all are plain.
    notations: Vec<Notation>,
}

impl Columns {
    pub fn of(header: &Header, options: &Options) -> Self {
        let roles: Vec<Option<Role>> = header
            .names
            .iter()
            .map(|name| role_of_name(name, options))
            .collect();
        let mut notations = Vec::new();
        for (column, role) in roles.iter().enumerate() {
            let may_hold_numbers =
                matches!(role, None | Some(Role::Duration | Role::Tag(Tag::DURATION)));
            notations.push(if may_hold_numbers {
                notation_of(column, header)
            } else {
                Notation::Plain
            });
        }
        if notations.iter().all(|each| *each == Notation::Plain) {
            notations.clear();
        }
        let untrimmed_column = if header.dialect.is_padded {
            None
        } else {
            let message = Some(Role::Tag(Tag::MESSAGE));
            roles.iter().position(|role| *role == message)
        };
        Self {
            names: header.names.iter().map(|name| tidy_name(name)).collect(),
            untrimmed_column,
            notations,
        }
    }

    /// Whether some column writes its numbers otherwise than programs do.
    pub fn have_local_numbers(&self) -> bool {
        !self.notations.is_empty()
    }

    /// The value of a cell, with a number as it is written.
    #[inline(always)]
    pub fn text<'a>(&self, table: &'a str, cell: Cell, column: usize, arena: &'a Bump) -> &'a str {
        let raw = cell.text(table);
        if !cell.is_quoted && is_surely_tidy(raw) {
            raw
        } else {
            self.tidy(raw, cell, column, arena)
        }
    }

    /// The value of a cell, with a number as programs write it.
    #[inline]
    pub fn value<'a>(&self, table: &'a str, cell: Cell, column: usize, arena: &'a Bump) -> &'a str {
        let text = self.text(table, cell, column, arena);
        if let Some(notation) = self.notations.get(column)
            && let Some(number) = notation.to_plain(text)
        {
            return arena.alloc_str(&number);
        }
        text
    }

    fn tidy<'a>(&self, raw: &'a str, cell: Cell, column: usize, arena: &'a Bump) -> &'a str {
        let text = if cell.is_quoted {
            unescape(raw, arena)
        } else if Some(column) == self.untrimmed_column {
            lines::without_cr(raw)
        } else {
            raw.trim_ascii()
        };
        without_formula_guard(text)
    }
}

fn notation_of(column: usize, header: &Header) -> Notation {
    let values = header.body.iter().map(|record| {
        let (_name, value) = record[column];
        value
    });
    Notation::of(values, header.dialect.separator)
}

/// A column's name on one line, since a spreadsheet's header may wrap.
fn tidy_name(name: &str) -> String {
    let lines: Vec<&str> = without_formula_guard(name).lines().map(str::trim).collect();
    lines.join(" ")
}

/// Whether a text's ends show that it has no white space around it, and no `'` before it. White space
/// and `'` come before the letters and digits in ASCII, so one comparison is enough for each end.
#[inline(always)]
fn is_surely_tidy(text: &str) -> bool {
    match text.as_bytes() {
        [] => true,
        [first, .., last] => *first > b'\'' && *last > b' ',
        [_] => false,
    }
}

/// The text of a quoted cell, with `"` for each `""`, and `\n` for each `\r\n`.
#[inline]
fn unescape<'a>(raw: &'a str, arena: &'a Bump) -> &'a str {
    if memchr::memchr2(b'"', b'\r', raw.as_bytes()).is_none() {
        return raw;
    }
    arena.alloc_str(&raw.replace("\"\"", "\"").replace("\r\n", "\n"))
}

/// A cell without the `'` that kept a spreadsheet from taking it for a formula.
fn without_formula_guard(text: &str) -> &str {
    let Some(guarded) = text.strip_prefix('\'') else {
        return text;
    };
    let is_like_formula = guarded
        .trim_start_matches('\'')
        .starts_with(['=', '+', '-', '@']);
    if is_like_formula { guarded } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_guard_comes_off_a_formula_and_none_off_other_text() {
        assert_eq!(without_formula_guard("'=1+1"), "=1+1");
        assert_eq!(without_formula_guard("''-2"), "'-2");
        assert_eq!(without_formula_guard("'quoted'"), "'quoted'");
    }

    #[test]
    fn a_wrapped_name_is_put_on_one_line() {
        assert_eq!(tidy_name("Start \r\n time"), "Start time");
    }
}
