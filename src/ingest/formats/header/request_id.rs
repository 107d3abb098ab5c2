//! Finds the id of a request or a trace in a line of text, by which its events can be followed
//! across programs.

use std::sync::LazyLock;

use regex::Regex;

use super::fields::Header;

/// A UUID or a trace's id has this many hexadecimal digits.
const MIN_HEX_ID_LENGTH: usize = 32;
/// How many words of a field are searched. An id is the first, or follows the name of the service.
const SEARCHED_WORDS_PER_FIELD: usize = 2;

/// Matches `request_id=…` and its like, or a word that starts with `req-`. Group 1 holds the value
/// of the pair, and group 2 the word. They have no names, which would cost a look-up for each line.
static LABELLED_ID: LazyLock<Regex> = LazyLock::new(|| {
    let pair =
        r#"\b(?:request|req|trace|correlation)[-_. ]?id["']? ?[=:] ?["']?([0-9a-z][0-9a-z_-]*)"#;
    let prefixed = r"\b(req-[0-9a-z][0-9a-z-]{3,})";
    Regex::new(&format!("(?i-u){pair}|{prefixed}")).expect("the pattern is valid")
});

/// The id among a header's fields, or else the one that the line labels; empty if there is none.
pub(super) fn find<'a>(line: &'a str, header: &Header<'a>) -> &'a str {
    let in_header = header.context.iter().find_map(|field| id_in_field(field));
    in_header.or_else(|| labelled_id(line)).unwrap_or("")
}

fn id_in_field(field: &str) -> Option<&str> {
    field
        .split([' ', ','])
        .take(SEARCHED_WORDS_PER_FIELD)
        .find(|word| looks_like_request_id(word))
}

fn looks_like_request_id(word: &str) -> bool {
    if word.starts_with("req-") {
        return true;
    }
    let is_of_hex_id = |byte: u8| byte.is_ascii_hexdigit() || byte == b'-';
    word.len() >= MIN_HEX_ID_LENGTH && word.bytes().all(is_of_hex_id)
}

fn labelled_id(line: &str) -> Option<&str> {
    // The regex is slow to build and to run, and few lines can match it.
    if !may_have_label(line) {
        return None;
    }
    let groups = LABELLED_ID.captures(line)?;
    let in_pair = groups.get(1);
    let prefixed = groups.get(2);
    let id = in_pair.or(prefixed)?;
    Some(id.as_str())
}

/// Whether a line has `req-`, or has `id` in any case at a place where a label could end.
fn may_have_label(line: &str) -> bool {
    let bytes = line.as_bytes();
    // `at` is the position of a `d`. In the shortest label, `reqid`, it follows `reqi`.
    let ends_label = |at: usize| at >= "reqi".len() && bytes[at - 1].eq_ignore_ascii_case(&b'i');
    memchr::memchr2_iter(b'd', b'D', bytes).any(ends_label) || line.contains("req-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_in_the_message_needs_a_label() {
        let header = Header::default();
        assert_eq!(find("paid, traceId: \"ab-12\"", &header), "ab-12");
        assert_eq!(find("paid for req-ab12", &header), "req-ab12");
        assert_eq!(find("paid, user_id=7", &header), "");
    }

    #[test]
    fn an_id_in_the_header_comes_first() {
        let mut header = Header::default();
        header
            .context
            .push("shop,4bf92f3577b34da6a3ce929d0e0e4736,00f067aa");
        assert_eq!(
            find("request_id=7", &header),
            "4bf92f3577b34da6a3ce929d0e0e4736"
        );
    }
}
