//! Notes: what the reader's threads work out about an event, such as its captures, for the one
//! thread that then follows the timeline. A note is records of values, as text.

const VALUE: u8 = 0x1f;
const RECORD: u8 = 0x1e;

/// Adds a value to the last record of a note.
#[inline]
pub fn push(note: &mut String, value: &str) {
    if value.bytes().any(|b| b == VALUE || b == RECORD) {
        note.push_str(&value.replace([VALUE as char, RECORD as char], "\u{fffd}"));
    } else {
        note.push_str(value);
    }
    note.push(VALUE as char);
}

/// Ends a record.
#[inline]
pub fn end(note: &mut String) {
    note.push(RECORD as char);
}

/// Notes are a few bytes long, where a plain loop is quicker than a vectorised search.
#[inline]
fn pieces(mut text: &str, end: u8) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let length = text.bytes().position(|b| b == end)?;
        let piece = &text[..length];
        text = &text[length + 1..];
        Some(piece)
    })
}

/// The records of a note.
#[inline]
pub fn records(note: &str) -> impl Iterator<Item = &str> {
    pieces(note, RECORD)
}

/// The values of a record.
#[inline]
pub fn values(record: &str) -> impl Iterator<Item = &str> {
    pieces(record, VALUE)
}
