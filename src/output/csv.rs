//! CSV that a spreadsheet opens as it stands: no cell is a formula.

use csv::{ByteRecord, WriterBuilder};

use super::{Cell, Encoder};
use crate::trace::number;

pub(super) struct Csv {
    columns: Vec<String>,
}

impl Csv {
    pub fn new(columns: &[&str]) -> Self {
        Self {
            columns: columns.iter().map(|name| name.to_string()).collect(),
        }
    }
}

/// Whether a text gains a leading `'`. One that has some already gains another, so that the reader,
/// which takes one off, gives back the text as it was.
#[inline]
fn needs_guard(text: &str) -> bool {
    text.trim_start_matches('\'')
        .starts_with(['=', '+', '-', '@'])
        && number::parse(text).is_none()
}

/// Whether a text can stand in a row as it is, which nearly all can.
#[inline]
fn is_plain(text: &str) -> bool {
    let has_special = text.bytes().fold(false, |found, byte| {
        found | (byte == b'"') | (byte == b',') | (byte == b';') | (byte < b' ')
    });
    !has_special
        && !matches!(
            text.as_bytes(),
            [b' ' | b'\'' | b'=' | b'+' | b'-' | b'@', ..] | [.., b' ']
        )
}

#[cold]
fn write_special(text: &str, out: &mut Vec<u8>) {
    let guarded = [if needs_guard(text) { "'" } else { "" }, text].concat();
    // A spreadsheet that splits at `;` or a tab must not find a formula after one.
    let style = if text.contains([';', '\t']) || text.trim() != text {
        csv::QuoteStyle::Always
    } else {
        csv::QuoteStyle::Necessary
    };
    let mut writer = WriterBuilder::new()
        .buffer_capacity(guarded.len() + 16)
        .quote_style(style)
        .from_writer(&mut *out);
    _ = writer.write_byte_record(&ByteRecord::from(vec![guarded]));
    drop(writer);
    out.pop();
}

impl Encoder for Csv {
    fn start(&self, out: &mut Vec<u8>) {
        self.row(
            &self.columns.iter().map(Cell::from).collect::<Vec<_>>(),
            out,
        );
    }

    fn row(&self, cells: &[Cell], out: &mut Vec<u8>) {
        for cell in cells {
            match cell {
                Cell::Text(text) if is_plain(text) => out.extend_from_slice(text.as_bytes()),
                Cell::Text(text) if !text.is_empty() => write_special(text, out),
                // An empty line would be no row.
                Cell::Missing if cells.len() == 1 => out.extend_from_slice(b"\"\""),
                _ => cell.write_plain(out),
            }
            out.push(b',');
        }
        out.pop();
        out.push(b'\n');
    }
}
