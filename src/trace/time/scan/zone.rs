//! Scans the zone after a time of day, and tells it from the first word of a message.

use super::cursor::Cursor;
use crate::trace::time::offset::Offset;

/// A text as long as `+0200` is a zone wherever it stands.
const UNMISTAKABLE_LENGTH: usize = "+0200".len();

/// The zone that follows a time of day, with or without spaces before it.
pub fn zone(cursor: &mut Cursor) -> Option<Offset> {
    let is_after_space = cursor.eat_spaces();
    let text = cursor.rest();
    let (offset, length) = Offset::scan(text)?;
    if is_after_space && may_start_message(text, length) {
        return None;
    }
    cursor.advance(length);

    // Go prints the offset and the name, as in `+0800 CST`, and then perhaps its monotonic clock.
    cursor.skip_if(|ahead| {
        ahead.eat_spaces() && ahead.peek().is_ascii_uppercase() && zone(ahead).is_some()
    });
    cursor.attempt(skip_monotonic_clock);
    Some(offset)
}

/// Whether the zone in the first `length` bytes of a text, such as `-12` or `Z`, is more likely the
/// start of a message.
fn may_start_message(text: &[u8], length: usize) -> bool {
    if length >= UNMISTAKABLE_LENGTH || length == text.len() {
        return false;
    }
    match text {
        // A name other than `Z`.
        [b'A'..=b'Y', ..] => false,
        // Hours with a zero in front, as in `-03`.
        [b'+' | b'-', b'0', b'0'..=b'9', b' ', ..] => false,
        // Hours before PostgreSQL's process number, as in `+11 [4711]`.
        [b'+' | b'-', b'1', _, b' ', b'[', ..] => false,
        _ => true,
    }
}

/// Moves past the reading of Go's monotonic clock, such as ` m=+0.25`.
fn skip_monotonic_clock(cursor: &mut Cursor) -> Option<()> {
    cursor.eat(b" ")?;
    cursor.eat(b"m")?;
    cursor.eat(b"=")?;
    cursor.eat(b"+-")?;
    cursor.digits()?;
    cursor.eat(b".")?;
    cursor.digits()?;
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_offset_after_a_space_may_be_the_message() {
        let scanned = |text| zone(&mut Cursor::new(text));
        assert_eq!(scanned(" -12 degrees"), None);
        assert_eq!(scanned(" Z axis moved"), None);
        assert_eq!(scanned(" -12"), Some(Offset::Seconds(-12 * 3600)));
        assert_eq!(scanned(" -03 LOG: ready"), Some(Offset::Seconds(-3 * 3600)));
    }

    #[test]
    fn all_that_go_prints_is_passed() {
        let mut cursor = Cursor::new(" +0800 CST m=+0.25 ready");
        assert_eq!(zone(&mut cursor), Some(Offset::Seconds(8 * 3600)));
        assert_eq!(cursor.rest(), b" ready");
    }
}
