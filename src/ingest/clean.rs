//! Raw bytes as the text that formats see. A terminal's colour codes and the no-break spaces of a
//! web page would hide a line's time and level, so they are taken out first.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// The byte that starts a colour code.
pub(super) const ESCAPE: u8 = 0x1b;
const NO_BREAK_SPACE: &str = "\u{a0}";

/// A terminal's code that sets a colour (`ESC[31m`) or erases the rest of the line (`ESC[K`).
static COLOUR_CODE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("\x1b\\[[0-9;:]*[mK]").expect("the pattern is valid"));

/// A line that starts with a date and a no-break space, which shows that it was copied from a web page.
/// The date is matched loosely: an optional `[`, a digit, and at least seven more digits or marks of a date.
static COPIED_LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^\[?[0-9][0-9/.:,TZ+\]-]{7,}\u{a0}.*").expect("the pattern is valid")
});

/// Whether [`cleaned`] could change some bytes.
pub(super) fn may_need_cleaning(bytes: &[u8]) -> bool {
    memchr::memchr(ESCAPE, bytes).is_some()
        || memchr::memmem::find(bytes, NO_BREAK_SPACE.as_bytes()).is_some()
}

/// A text without its colour codes, and with plain spaces in the lines that were copied from a web page.
pub(super) fn cleaned(text: &str) -> Cow<'_, str> {
    if !may_need_cleaning(text.as_bytes()) {
        return Cow::Borrowed(text);
    }
    let uncoloured = COLOUR_CODE.replace_all(text, "");
    let with_plain_spaces = |found: &Captures| {
        let whole_line = &found[0];
        whole_line.replace(NO_BREAK_SPACE, " ")
    };
    let clean = COPIED_LINE.replace_all(&uncoloured, with_plain_spaces);
    Cow::Owned(clean.into_owned())
}

/// Raw bytes as [`cleaned`] text, for looking at a few lines.
pub(super) fn readable(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = simdutf8::basic::from_utf8(bytes) {
        return cleaned(text);
    }
    let text = String::from_utf8_lossy(bytes);
    Cow::Owned(cleaned(&text).into_owned())
}

#[cfg(test)]
mod tests {
    use super::cleaned;

    #[test]
    fn colours_go_and_only_dated_lines_get_plain_spaces() {
        let text = "\x1b[31mERROR\x1b[0m 5\u{a0}kg\n2026-03-04\u{a0}INFO\u{a0}up";
        assert_eq!(cleaned(text), "ERROR 5\u{a0}kg\n2026-03-04 INFO up");
    }
}
