//! The id of a request or a trace in a line of text.

use std::sync::LazyLock;

use regex::Regex;

use super::Header;

static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    let pair =
        r#"\b(?:request|req|trace|correlation)[-_. ]?id["']? ?[=:] ?["']?([0-9a-z][0-9a-z_-]*)"#;
    Regex::new(&format!(r"(?i-u){pair}|\b(req-[0-9a-z][0-9a-z-]{{3,}})"))
        .expect("the pattern is valid")
});

/// The id among a header's fields, or else the one that the line names; empty if there is none.
pub(super) fn find<'a>(line: &'a str, header: &Header<'a>) -> &'a str {
    let in_header = header
        .context
        .iter()
        .find_map(|field| field.split([' ', ',']).take(2).find(|word| is_id(word)));
    in_header.or_else(|| named_in(line)).unwrap_or("")
}

fn is_id(word: &str) -> bool {
    word.starts_with("req-")
        || word.len() >= 32 && word.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-')
}

fn named_in(line: &str) -> Option<&str> {
    // The regex is slow to build and to run, and few lines can match it.
    let bytes = line.as_bytes();
    let has_id = memchr::memchr2_iter(b'd', b'D', bytes)
        .any(|at| at > 3 && bytes[at - 1].eq_ignore_ascii_case(&b'i'));
    if !has_id && !line.contains("req-") {
        return None;
    }
    Some(
        NAMED
            .captures(line)?
            .iter()
            .skip(1)
            .flatten()
            .next()?
            .as_str(),
    )
}
