//! The names and values of JSON Lines, which has one object for each row.

use crate::cell::Cell;

/// Appends a cell as a JSON value.
#[inline]
pub(super) fn write_cell(cell: &Cell, out: &mut Vec<u8>) {
    match cell {
        Cell::Missing => out.extend_from_slice(b"null"),
        Cell::Text(text) => write_string(text, out),
        Cell::Time(_) => {
            out.push(b'"');
            cell.write_unquoted(out);
            out.push(b'"');
        }
        Cell::Whole(_) | Cell::Real(_) | Cell::Flag(_) => cell.write_unquoted(out),
    }
}

/// Appends a text as a JSON string.
#[inline]
pub(super) fn write_string(text: &str, out: &mut Vec<u8>) {
    serde_json::to_writer(out, text).expect("a Vec takes any bytes");
}
