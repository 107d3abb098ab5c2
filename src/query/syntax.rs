//! Cuts the text of a selector into its parts: terms, the words of a binding key, and the name
//! that starts a condition. Quotes and backslashes decide where the cuts are.

use super::operator::Operator;

const QUOTES: [char; 2] = ['"', '\''];
const OPERATOR_CHARACTERS: [char; 5] = ['=', '!', '<', '>', '~'];
/// What a field's name may have beside letters and digits, as in `@t`, `org:resource` and `cpu(%)`.
const NAME_PUNCTUATION: &str = "_.-:@/$%()[]";

/// A condition as it was typed.
#[derive(Debug, PartialEq)]
pub(super) struct ConditionText<'t> {
    pub field_name: &'t str,
    /// The operator and the value.
    pub test: &'t str,
}

/// The terms of a selector as they were typed.
pub(super) fn split_terms(selector: &str) -> Result<Vec<&str>, String> {
    let mut terms = Vec::new();
    let mut rest = selector.trim_start();
    while !rest.is_empty() {
        let (term, after_term) = rest.split_at(first_term_length(rest)?);
        terms.push(term);
        rest = after_term.trim_start();
    }
    Ok(terms)
}

/// The length of a text's first term, which ends at a space unless its key or its value is quoted.
fn first_term_length(text: &str) -> Result<usize, String> {
    let value = match split_condition(text) {
        Some(condition) => condition.test.trim_start_matches(OPERATOR_CHARACTERS),
        None => text,
    };
    let value_start = text.len() - value.len();
    let value_length = match value.chars().next() {
        Some(quote) if QUOTES.contains(&quote) => quoted_length(value, quote)?,
        _ => unquoted_length(value),
    };
    Ok(value_start + value_length)
}

/// The length of a value with both its quotes. Only a quote before a space or the end closes it.
fn quoted_length(text: &str, quote: char) -> Result<usize, String> {
    let after_opening_quote = unescaped_characters(text).skip(1);
    for (index, character) in after_opening_quote {
        let end = index + character.len_utf8();
        let ends_term = text[end..].chars().next().is_none_or(char::is_whitespace);
        if character == quote && ends_term {
            return Ok(end);
        }
    }
    Err(format!("the {quote} is never closed"))
}

fn unquoted_length(text: &str) -> usize {
    for (index, character) in unescaped_characters(text) {
        if character.is_whitespace() {
            return index;
        }
    }
    text.len()
}

/// The characters of a text with their indices, without each backslash and the character after it.
fn unescaped_characters(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut characters = text.char_indices();
    std::iter::from_fn(move || {
        loop {
            let (index, character) = characters.next()?;
            if character != '\\' {
                return Some((index, character));
            }
            characters.next();
        }
    })
}

/// The two parts of a term that starts with a field's name and an operator.
pub(super) fn split_condition(term: &str) -> Option<ConditionText<'_>> {
    let starts_name = |c: char| c.is_alphabetic() || matches!(c, '_' | '@' | '%' | '$');
    let ends_name = |c: char| !c.is_alphanumeric() && !NAME_PUNCTUATION.contains(c);
    let (field_name, test) = term.split_at(term.find(ends_name)?);
    let has_operator =
        Operator::strip(test).is_some() || test.starts_with('~') || test.starts_with("!~");
    if has_operator && field_name.starts_with(starts_name) {
        Some(ConditionText { field_name, test })
    } else {
        None
    }
}

/// Whether a term is nothing but an operator, as the middle one of `level >= error` is.
pub(super) fn is_lone_operator(term: &str) -> bool {
    term == "~" || Operator::strip(term).is_some_and(|(_, value)| value.is_empty())
}

/// The words of a binding key as they were typed. The empty key has none.
pub(super) fn split_words(key: &str) -> Vec<&str> {
    if key.is_empty() {
        return Vec::new();
    }
    let mut words = Vec::new();
    let mut start = 0;
    for (index, character) in unescaped_characters(key) {
        if character == '.' {
            words.push(&key[start..index]);
            start = index + 1;
        }
    }
    words.push(&key[start..]);
    words
}

/// A text without the quotes around it.
pub(super) fn unquote(text: &str) -> &str {
    for quote in QUOTES {
        if let Some(opened) = text.strip_prefix(quote)
            && let Some(inside) = opened.strip_suffix(quote)
        {
            return inside;
        }
    }
    text
}

/// The name in a leading `{name}`, and the text after the closing brace.
pub(super) fn strip_capture(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.strip_prefix('{')?.split_once('}')?;
    let is_identifier = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_identifier {
        Some((name, rest))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_backslashes_keep_spaces_in_a_term() {
        let terms = split_terms(r#" a.#  message~'it's late' user=a\ b "x y.#""#).unwrap();
        assert_eq!(
            terms,
            ["a.#", "message~'it's late'", r"user=a\ b", r#""x y.#""#]
        );
    }

    #[test]
    fn a_condition_needs_a_name_and_an_operator() {
        let wanted = ConditionText {
            field_name: "cpu(%)",
            test: ">=90",
        };
        assert_eq!(split_condition("cpu(%)>=90"), Some(wanted));
        for key in ["shop.*.sell", "=5", "7=7", "hey!"] {
            assert_eq!(split_condition(key), None, "{key}");
        }
    }

    #[test]
    fn an_escaped_dot_does_not_end_a_word() {
        assert_eq!(split_words(r"a\.b..c\\.d"), [r"a\.b", "", r"c\\", "d"]);
        assert_eq!(split_words("."), ["", ""]);
        assert!(split_words("").is_empty());
    }
}
