//! The `name: value` and `name=value` pairs in the text of a message, which a user names as `msg.NAME`.

const QUOTES: [char; 2] = ['"', '\''];
const SEPARATORS: [char; 2] = [':', '='];

/// The names of the pairs in a message's first line.
pub(super) fn names(message: &str) -> impl Iterator<Item = &str> {
    let first_line = message.lines().next().unwrap_or("");
    first_line.split([' ', ',', ';', '{']).filter_map(name_in)
}

/// The name of the pair that starts in a word, if one does.
fn name_in(word: &str) -> Option<&str> {
    let (name, _) = word.split_once(SEPARATORS)?;
    let name = name.trim_matches(QUOTES);
    let is_identifier = name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_identifier { Some(name) } else { None }
}

/// The value of the first pair of this name, whose case does not count. It is empty if there is none.
pub(super) fn value<'a>(message: &'a str, name: &str) -> &'a str {
    let initial = name.as_bytes()[0];
    let lower = initial.to_ascii_lowercase();
    let upper = initial.to_ascii_uppercase();
    for start in memchr::memchr2_iter(lower, upper, message.as_bytes()) {
        if starts_word_at(message.as_bytes(), start, name)
            && let Some(value) = value_after_name(&message[start + name.len()..])
        {
            return value;
        }
    }
    ""
}

/// Whether the name stands at `start`, and is not the end of a longer word.
#[inline]
fn starts_word_at(message: &[u8], start: usize, name: &str) -> bool {
    if start > 0 && is_word_byte(message[start - 1]) {
        return false;
    }
    let found = message.get(start..start + name.len());
    found.is_some_and(|found| found.eq_ignore_ascii_case(name.as_bytes()))
}

#[inline]
fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The value in the text that follows a name, or `None` if no `:` or `=` follows the name.
#[inline]
fn value_after_name(after_name: &str) -> Option<&str> {
    let after_quote = after_name.strip_prefix(QUOTES).unwrap_or(after_name);
    let after_separator = after_quote.trim_ascii_start().strip_prefix(SEPARATORS)?;
    let rest = after_separator.trim_ascii_start();
    if let Some(quoted) = leading_quotation(rest) {
        return Some(quoted);
    }

    let word = leading_word(rest);
    // In `user= host=a` and `user: host: a`, `user` is empty, and `host` starts the next pair.
    let follows_space = rest.len() < after_separator.len();
    let looks_like_pair =
        || word.ends_with(':') || (after_name.starts_with('=') && word.contains('='));
    if follows_space && looks_like_pair() {
        let empty_value = "";
        return Some(empty_value);
    }
    // In `{"id": 7}` the brace closes the object around the pair, but in `ids={7}` it is part of
    // the value.
    if word.contains('{') {
        Some(word)
    } else {
        Some(word.trim_end_matches('}'))
    }
}

/// What stands between a quote at the start of a text and the next such quote.
#[inline]
fn leading_quotation(text: &str) -> Option<&str> {
    let inside = text.strip_prefix(QUOTES)?;
    let quote = text.as_bytes()[0];
    let length = memchr::memchr(quote, inside.as_bytes())?;
    Some(&inside[..length])
}

#[inline]
fn leading_word(text: &str) -> &str {
    let ends_word = |byte: u8| byte.is_ascii_whitespace() || matches!(byte, b',' | b';');
    let length = text.bytes().position(ends_word).unwrap_or(text.len());
    &text[..length]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_in_a_message() {
        let message = r#"reseller: x Seller: s2, title="War and Peace";n=3 user= host=h {"id": 7}"#;
        for (name, wanted) in [
            ("seller", "s2"),
            ("title", "War and Peace"),
            ("n", "3"),
            ("user", ""),
            ("id", "7"),
            ("price", ""),
        ] {
            assert_eq!(value(message, name), wanted, "{name}");
        }
    }

    #[test]
    fn names_come_from_the_first_line() {
        let message = "at 12:30 user=ann {\"id\": 7}\nnext: line";
        assert_eq!(names(message).collect::<Vec<_>>(), ["user", "id"]);
    }
}
