//! The syntax of FIPA ACL: nested lists of words and strings, as in
//! `(inform :sender (agent-identifier :name a) :content "text")`.

use bumpalo::Bump;

use crate::ingest::formats::FoundRecord;
use crate::ingest::formats::json::MAX_DEPTH;

/// The kinds of message. Each message starts with one.
const PERFORMATIVES: [&str; 22] = [
    "accept-proposal",
    "agree",
    "cancel",
    "cfp",
    "confirm",
    "disconfirm",
    "failure",
    "inform",
    "inform-if",
    "inform-ref",
    "not-understood",
    "propagate",
    "propose",
    "proxy",
    "query-if",
    "query-ref",
    "refuse",
    "reject-proposal",
    "request",
    "request-when",
    "request-whenever",
    "subscribe",
];
/// More letters than any performative has, so a longer word need not be read to its end.
const MAX_PERFORMATIVE_LENGTH: usize = 20;

/// The starts of the names of the parameters that may follow a message's content.
const PARAMETERS_AFTER_CONTENT: [&str; 8] = [
    "reply-",
    "in-reply-to",
    "encoding",
    "language",
    "ontology",
    "protocol",
    "conversation-id",
    "x-",
];

/// The most digits in the length of a counted string. Nine digits cover the longest record.
const MAX_LENGTH_DIGITS: usize = 9;

/// The performative of the message that a text starts with.
pub(super) fn performative(bytes: &[u8]) -> Option<&'static str> {
    let inside = bytes.strip_prefix(b"(")?.trim_ascii_start();
    let length = inside
        .iter()
        .take(MAX_PERFORMATIVE_LENGTH)
        .take_while(|byte| byte.is_ascii_alphabetic() || matches!(byte, b'-' | b'_'))
        .count();
    let (word, rest) = inside.split_at(length);
    let next_byte = rest.trim_ascii_start().first();
    if !matches!(next_byte, Some(b':') | None) {
        return None;
    }
    PERFORMATIVES
        .into_iter()
        .find(|name| is_spelling_of(name, word))
}

/// Whether a word is a name in any case, with `-` or `_`.
fn is_spelling_of(name: &str, word: &[u8]) -> bool {
    let normalised = word.iter().map(|byte| match byte {
        b'_' => b'-',
        other => other.to_ascii_lowercase(),
    });
    name.len() == word.len() && name.bytes().eq(normalised)
}

/// The position of the quote that ends a string, or else the end of the bytes.
fn closing_quote(bytes: &[u8], opening_quote: usize) -> usize {
    let start = opening_quote + 1;
    for distance in memchr::memchr_iter(b'"', &bytes[start..]) {
        let quote = start + distance;
        let is_escaped = bytes[quote - 1] == b'\\';
        if !is_escaped || can_only_follow_string(&bytes[quote + 1..]) {
            return quote;
        }
    }
    bytes.len()
}

/// JADE puts a backslash before a quote, but not before a backslash. So a string whose text ends in a
/// backslash ends in `\"`. Such a quote closes the string if the message's next parameter or its end follows.
fn can_only_follow_string(after_quote: &[u8]) -> bool {
    let next = after_quote.trim_ascii_start();
    match next {
        [] => true,
        [b':', name @ ..] => {
            let has_space = next.len() < after_quote.len();
            has_space && starts_with_parameter(name)
        }
        [b')', after_message @ ..] => {
            let after_message = after_message.trim_ascii_start();
            after_message.is_empty() || performative(after_message).is_some()
        }
        _ => false,
    }
}

fn starts_with_parameter(bytes: &[u8]) -> bool {
    PARAMETERS_AFTER_CONTENT.iter().any(|name| {
        let start = bytes.get(..name.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(name.as_bytes()))
    })
}

/// The end of the counted string at a position, such as `#5"hello`. It may lie beyond the bytes.
fn counted_string_end(bytes: &[u8], hash_sign: usize) -> Option<usize> {
    let digits = bytes[hash_sign + 1..]
        .iter()
        .take(MAX_LENGTH_DIGITS)
        .take_while(|byte| byte.is_ascii_digit());
    let mut length = 0;
    let mut quote = hash_sign + 1;
    for digit in digits {
        length = length * 10 + usize::from(digit - b'0');
        quote += 1;
    }
    let has_digits = quote > hash_sign + 1;
    if !has_digits || bytes.get(quote) != Some(&b'"') {
        return None;
    }
    Some(quote + 1 + length)
}

fn word_end(bytes: &[u8], start: usize) -> usize {
    let length = bytes[start..]
        .iter()
        .take_while(|byte| !byte.is_ascii_whitespace() && !matches!(byte, b'(' | b')'))
        .count();
    start + length
}

/// The end of the string, word, parenthesis or space at a position. The end of an unfinished string
/// lies beyond the bytes.
fn token_end(bytes: &[u8], start: usize) -> usize {
    match bytes[start] {
        b'(' | b')' => start + 1,
        b'"' => closing_quote(bytes, start) + 1,
        b'#' => counted_string_end(bytes, start).unwrap_or_else(|| word_end(bytes, start)),
        byte if byte.is_ascii_whitespace() => start + 1,
        _ => word_end(bytes, start),
    }
}

/// Moves a position that is inside a UTF-8 character to the end of that character. A counted string
/// with a wrong length may end inside one.
fn ceil_char_boundary(bytes: &[u8], at: usize) -> usize {
    // In UTF-8, every byte of a character after its first is in this range.
    let is_continuation = |byte: &&u8| (0x80..0xc0).contains(*byte);
    at + bytes[at..].iter().take_while(is_continuation).count()
}

/// How far a word, a string or a list reaches.
struct Expression {
    end: usize,
    is_whole: bool,
}

impl Expression {
    fn at(bytes: &[u8], start: usize) -> Self {
        let cut_short = |end| Self {
            end,
            is_whole: false,
        };
        let mut at = start;
        let mut depth = 0;
        while let Some(byte) = bytes.get(at) {
            match byte {
                b'(' if depth > MAX_DEPTH => return cut_short(at),
                b'(' if depth > 0 && starts_line_with_message(bytes, at) => return cut_short(at),
                b'(' => depth += 1,
                b')' => depth = depth.saturating_sub(1),
                _ => {}
            }
            at = token_end(bytes, at);
            if depth == 0 && at <= bytes.len() {
                return Self {
                    end: ceil_char_boundary(bytes, at),
                    is_whole: true,
                };
            }
        }
        cut_short(bytes.len())
    }
}

fn starts_line_with_message(bytes: &[u8], at: usize) -> bool {
    bytes[at - 1] == b'\n' && performative(&bytes[at..]).is_some()
}

/// The first message in some bytes.
pub(super) fn next_message(bytes: &[u8]) -> Option<FoundRecord> {
    let mut parentheses = memchr::memchr_iter(b'(', bytes);
    let start = parentheses.find(|at| performative(&bytes[*at..]).is_some())?;
    let message = Expression::at(bytes, start);
    Some(FoundRecord {
        place: start..message.end,
        is_whole: message.is_whole,
    })
}

fn between(text: &str, open: char, close: char) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

/// The items of a list; none if the text is no list.
pub(super) fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut rest = between(list, '(', ')').unwrap_or("");
    std::iter::from_fn(move || {
        rest = rest.trim_ascii_start();
        if rest.is_empty() {
            return None;
        }
        let start = 0;
        let first = Expression::at(rest.as_bytes(), start);
        let (item, others) = rest.split_at(first.end);
        rest = others;
        Some(item)
    })
}

/// The text of a quoted or a counted string. Any other value is its own text.
pub(super) fn text_of<'a>(value: &'a str, arena: &'a Bump) -> &'a str {
    if let Some(escaped) = between(value, '"', '"') {
        return arena.alloc_str(&escaped.replace("\\\"", "\""));
    }
    if let Some(counted) = value.strip_prefix('#')
        && let Some((_length, text)) = counted.split_once('"')
    {
        return text;
    }
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    fn items_of(list: &str) -> Vec<&str> {
        items(list).collect()
    }

    #[test]
    fn a_performative_has_any_case_and_is_followed_by_a_parameter() {
        assert_eq!(performative(b"( QUERY_IF\n :sender"), Some("query-if"));
        assert_eq!(performative(b"(request timed out)"), None);
        assert_eq!(performative(b"(set :a"), None);
    }

    #[test]
    fn items_are_words_lists_and_strings() {
        assert_eq!(
            items_of(r#"(a (b (c)) "d \") e" #4"f) g #h)"#),
            ["a", "(b (c))", r#""d \") e""#, r#"#4"f) g"#, "#h"]
        );
    }

    #[test]
    fn a_string_may_end_in_a_backslash() {
        assert_eq!(
            items_of(r#"(:content "C:\" :language sl)"#),
            [":content", r#""C:\""#, ":language", "sl"]
        );
    }

    #[test]
    fn a_wrong_count_splits_no_character() {
        assert_eq!(items_of("(#1\"é a)"), ["#1\"é", "a"]);
    }

    #[test]
    fn a_message_that_is_cut_short_ends_before_the_next() {
        let text = b"x (inform :sender a\n(agree :sender b)";
        assert_eq!(next_message(text), Some(FoundRecord::unfinished(2..20)));
        assert_eq!(next_message(&text[20..]), Some(FoundRecord::whole(0..17)));
    }
}
