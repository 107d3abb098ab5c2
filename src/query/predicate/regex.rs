//! Texts and patterns as regexes that DuckDB's RE2 and Spark's Java read alike.

use crate::query::pattern::Pattern;

/// A regex for exactly this text.
pub(super) fn literal(text: &str) -> String {
    let mut regex = String::new();
    for character in text.chars() {
        if character.is_ascii() && !character.is_ascii_alphanumeric() {
            regex.push_str(&format!(r"\x{:02x}", character as u8));
        } else {
            regex.push(character);
        }
    }
    regex
}

/// A regex for a pattern, whose `*` or capture takes the characters that `character_class` matches.
pub(super) fn of_pattern(pattern: &Pattern, character_class: &str) -> String {
    // A capture is never empty.
    let repetition = if pattern.is_capture() { '+' } else { '*' };
    let gap = format!("{character_class}{repetition}");
    let pieces: Vec<String> = pattern.pieces().into_iter().map(literal).collect();
    pieces.join(&gap)
}

/// A regex that must match the whole of a text, even one of several lines.
pub(super) fn anchored(regex: &str) -> String {
    format!(r"(?s)^{regex}\z")
}
