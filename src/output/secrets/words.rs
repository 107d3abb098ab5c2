//! What the searches by name and by shape share: where a value ends, and whether it is worth masking.

use regex::Regex;

/// The shortest secret that is masked with no name before it. Shorter words occur in innocent text
/// too, so they are masked only in an assignment such as `pwd=abc`.
pub(super) const SHORTEST_UNLABELLED_SECRET: usize = 6;

/// Words that stand after a secret's name in a sentence, or for a value that is not given.
const HARMLESS_WORDS: &[&str] = &[
    "true",
    "false",
    "null",
    "none",
    "nil",
    "yes",
    "no",
    "ok",
    "is",
    "not",
    "was",
    "has",
    "the",
    "expired",
    "invalid",
    "missing",
    "required",
    "failed",
    "refused",
    "denied",
    "error",
    "unknown",
    "empty",
    "undefined",
    "bearer",
    "basic",
];

/// Compiles one of this module's own patterns.
pub(super) fn compiled(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Trims closing brackets and full stops from a value, since they belong to the sentence around it.
pub(super) fn without_closing_punctuation(value: &str) -> &str {
    value.trim_end_matches([')', ']', '}', '>', '.'])
}

/// Whether a value is worth masking: it is not masked yet, and is not one of the [`HARMLESS_WORDS`].
pub(super) fn may_be_secret(value: &str) -> bool {
    let unbracketed = value.trim_start_matches('[');
    let is_placeholder = unbracketed.starts_with("secret-") || unbracketed.starts_with("email-");
    let is_starred_out = value.bytes().all(|byte| byte == b'*');
    if is_placeholder || is_starred_out {
        return false;
    }
    !HARMLESS_WORDS
        .iter()
        .any(|word| word.eq_ignore_ascii_case(value))
}
