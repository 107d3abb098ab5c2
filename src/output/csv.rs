//! The cells of CSV that a spreadsheet opens as it stands: none is taken for a formula.

use csv::{QuoteStyle, WriterBuilder};

use crate::cell::Cell;
use crate::trace::number;

/// Appends a cell, without the comma after it.
#[inline]
pub(super) fn write_cell(cell: &Cell, out: &mut Vec<u8>) {
    match cell {
        Cell::Text(text) if !is_plain(text) => write_escaped(text, out),
        _ => cell.write_unquoted(out),
    }
}

/// Whether a text needs no quotes and no escaping, which is true of nearly all texts.
#[inline]
fn is_plain(text: &str) -> bool {
    // With no branch and no early exit, this loop is compiled to vector instructions.
    let mut has_special_byte = false;
    for byte in text.bytes() {
        let is_control = byte < b' ';
        has_special_byte |= (byte == b'"') | (byte == b',') | (byte == b';') | is_control;
    }
    let has_special_start = matches!(
        text.as_bytes().first(),
        Some(b' ' | b'\'' | b'=' | b'+' | b'-' | b'@')
    );
    !has_special_byte && !has_special_start && !text.ends_with(' ')
}

/// Whether a text needs a leading `'` so as not to be a formula. A text such as `'=1` gains a
/// second `'`, because the CSV reader takes one off and must give back the original text.
fn needs_apostrophe(text: &str) -> bool {
    let after_apostrophes = text.trim_start_matches('\'');
    after_apostrophes.starts_with(['=', '+', '-', '@']) && number::parse(text).is_none()
}

#[cold]
fn write_escaped(text: &str, out: &mut Vec<u8>) {
    /// Room for two quotes, a few doubled ones and the end of the line.
    const SPARE_BYTES: usize = 16;

    let prefix = if needs_apostrophe(text) { "'" } else { "" };
    let cell_text = [prefix, text].concat();
    // A spreadsheet that splits at `;` or a tab must not find a formula after one.
    let has_other_separator = text.contains([';', '\t']);
    let has_outer_space = text.trim() != text;
    let style = if has_other_separator || has_outer_space {
        QuoteStyle::Always
    } else {
        QuoteStyle::Necessary
    };
    let mut writer = WriterBuilder::new()
        .buffer_capacity(cell_text.len() + SPARE_BYTES)
        .quote_style(style)
        .from_writer(&mut *out);
    writer
        .write_record([cell_text])
        .expect("a Vec takes any bytes");
    drop(writer);
    // The cell was written as a whole record, whose newline is not wanted.
    out.pop();
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(text: &str) -> String {
        let mut out = Vec::new();
        write_cell(&text.into(), &mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn text_is_quoted_only_where_it_must_be() {
        assert_eq!(written("out of stock"), "out of stock");
        assert_eq!(written("a,b"), r#""a,b""#);
        assert_eq!(written(r#"a "b""#), r#""a ""b""""#);
        assert_eq!(written("a\nb"), "\"a\nb\"");
        assert_eq!(written("a "), r#""a ""#);
    }

    #[test]
    fn no_cell_is_a_formula() {
        assert_eq!(written("=1+1"), "'=1+1");
        assert_eq!(written("'=1+1"), "''=1+1");
        assert_eq!(written("a;=1"), r#""a;=1""#);
        assert_eq!(written("-1.5"), "-1.5");
    }
}
