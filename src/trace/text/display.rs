//! Log text on its way to a terminal or a page. A log may hold anything, so its text is made
//! harmless and cut to the room that there is.

use std::borrow::Cow;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Room for a short escape or two, so that most texts need only one allocation.
const ROOM_FOR_ESCAPES: usize = 8;

/// Text on one line, in which control characters and those that reorder text show as escapes.
pub fn visible(text: &str) -> Cow<'_, str> {
    // Nearly all text is printable ASCII, which shows without decoding any character.
    let is_printable_ascii = text.bytes().all(|byte| (b' '..=b'~').contains(&byte));
    if is_printable_ascii || !text.contains(needs_escape) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + ROOM_FOR_ESCAPES);
    for character in text.chars() {
        if character == '\t' {
            shown.push(' ');
        } else if needs_escape(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown.into()
}

fn needs_escape(character: char) -> bool {
    // These are Unicode's bidirectional embeddings, overrides and isolates.
    let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_illegal_in_xml = matches!(character, '\u{fffe}' | '\u{ffff}');
    character.is_control() || reorders_text || is_illegal_in_xml
}

/// The first line of a text, at most `width` columns wide, with `…` where it was cut.
pub fn shorten(text: &str, width: usize) -> Cow<'_, str> {
    let line = text.lines().next().unwrap_or("");
    let is_one_line = line.len() == text.len();
    // No text has more columns than bytes, and the bytes are quicker to count.
    if is_one_line && (line.len() <= width || line.width() <= width) {
        return text.into();
    }
    let mut shortened = String::new();
    let mut columns = 0;
    for character in line.chars() {
        columns += character.width().unwrap_or(1);
        // The last column is kept for the `…`.
        if columns >= width {
            break;
        }
        shortened.push(character);
    }
    shortened.push('…');
    shortened.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_show_as_escapes() {
        assert_eq!(visible("a\x1b[2Jb\n\u{9b}é"), r"a\u{1b}[2Jb\n\u{9b}é");
    }

    #[test]
    fn a_text_is_cut_by_columns_and_at_its_first_line() {
        assert_eq!(shorten("bread", 5), "bread");
        assert_eq!(shorten("breads", 5), "brea…");
        assert_eq!(shorten("日本語の本", 6), "日本…");
        assert_eq!(shorten("one\ntwo", 20), "one…");
    }
}
