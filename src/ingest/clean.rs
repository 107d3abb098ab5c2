//! Raw bytes as the text that formats see.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

const ESCAPE: u8 = 0x1b;
const NO_BREAK_SPACE: &str = "\u{a0}";

/// Whether [`cleaned`] could change some bytes.
pub(super) fn may_need_cleaning(bytes: &[u8]) -> bool {
    memchr::memchr(ESCAPE, bytes).is_some()
        || memchr::memmem::find(bytes, NO_BREAK_SPACE.as_bytes()).is_some()
}

/// A text without its colour codes. A line that was copied from a web page, and has a no-break space
/// after the date that it starts with, gets plain spaces.
pub(super) fn cleaned(text: &str) -> Cow<'_, str> {
    static COLOUR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("\x1b\\[[0-9;:]*[mK]").expect("the pattern is valid"));
    static COPIED_LINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^\[?[0-9][0-9/.:,TZ+\]-]{7,}\u{a0}.*").expect("the pattern is valid")
    });
    if !may_need_cleaning(text.as_bytes()) {
        return text.into();
    }
    let uncoloured = COLOUR.replace_all(text, "");
    let with_spaces = |line: &Captures| line[0].replace(NO_BREAK_SPACE, " ");
    COPIED_LINE
        .replace_all(&uncoloured, with_spaces)
        .into_owned()
        .into()
}

/// Raw bytes as [`cleaned`] text, for looking at a few lines.
pub(super) fn readable(bytes: &[u8]) -> Cow<'_, str> {
    match simdutf8::basic::from_utf8(bytes) {
        Ok(text) => cleaned(text),
        Err(_) => cleaned(&String::from_utf8_lossy(bytes)).into_owned().into(),
    }
}
