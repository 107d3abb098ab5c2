//! Finds secrets by the names before them, as in `password=x`, `"token": "x"` and `the password is x`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::words::{SHORTEST_UNLABELLED_SECRET, compiled, without_closing_punctuation};

/// A regex for the ending of a name whose value is secret, such as `db_password`. The names
/// `max_tokens` and `token_count` have no such ending.
const SECRET_NAME_ENDING: &str = concat!(
    "(?:(?i:",
    "pass(?:word|wd|phrase)|pwd|secret|token|credentials?|authorization|cookie|signature",
    // `key` alone is too common, so it counts only after a word that says what it opens.
    "|(?:api|access|secret|private|auth|license|licence|account|signing|encryption|master|subscription)",
    "[-_. ]?key(?:[-_]?id)?",
    "|j?session[-_]?(?:id|key)",
    // Short forms count only as words of their own, so that `bypass` does not.
    r"|[-_.](?:pass|pw|sig|auth)|(?-u:\b)(?:pass|pw|sig|auth)",
    ")",
    // A variable of the environment, or a parameter of a URL.
    "|[A-Z]_KEY|[?&]key)",
    // Any name may go on, as in `password2` and `SECRET_KEY_BASE`.
    "(?i:[-_.]?(?:[0-9]|confirm(?:ation)?|again|base|hash|value|plain))?",
);

/// Every name that [`SECRET_NAME_ENDING`] matches contains one of these words.
pub(super) const CUES: &[&str] = &[
    "pass",
    "pw",
    "secret",
    "token",
    "credential",
    "auth",
    "cookie",
    "sig",
    "key",
    "session",
];

/// A secret's name, and all that stands between it and its value. The group `element` matches
/// after an XML tag, and `unassigned` where no sign assigns the value.
static NAME_BEFORE_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    // Quotes may be escaped, where JSON stands inside JSON.
    let quote = r#"\\?["']"#;
    // As in `user[password]=x` and `"token": x`. In a URL, `%5D` is `]` and `%3D` is `=`.
    let assigned = format!(r"(?:\]|%5[dD])?(?:{quote})?\]? ?(?:=>|->|:=|[:=]|%3[dD]) ?");
    // As in `key="password" value="x"`.
    let beside_its_name = format!(r"{quote},? ?(?:{quote})?(?i:value)(?:{quote})? ?[:=] ?");
    // As in `the password is x` and `["password", "x"]`.
    let in_a_sentence = format!(r"(?:{quote},)?[ \t]+(?:(?:is|was|to) +)?");
    compiled(&format!(
        r"{SECRET_NAME_ENDING}(?:{assigned}|{beside_its_name}|(?<element>>)|(?<unassigned>{in_a_sentence}))"
    ))
});

/// What a language or a header puts before a value, as in `Some("x")`, `b'x'`, `['x']` and `Bearer x`.
static VALUE_PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r#"^(?:[A-Z][A-Za-z]*\(|\[)*(?:[bu]["']|(?i:bearer|basic|token|digest|api-?key|negotiate|ntlm) +)?"#,
    )
});

/// What ends an unquoted value: a space, a quote, a `<`, an escaped line break, the end of the
/// text, or the start of the next pair, as in `&name=`.
static END_OF_UNQUOTED_VALUE: LazyLock<Regex> =
    LazyLock::new(|| compiled(r#"[,;&]?(?:[\s"'<]|\\[nr"]|$)|[,;&][\w.%\[\]-]+[=:]"#));

/// Whether a tag of this name holds a secret.
pub(super) fn is_secret_name(name: &str) -> bool {
    static AT_END_OF_NAME: LazyLock<Regex> =
        LazyLock::new(|| compiled(&format!(r"{SECRET_NAME_ENDING}\]?$")));
    AT_END_OF_NAME.is_match(name)
}

/// Where the values of the secret names in a text are.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for name in NAME_BEFORE_VALUE.captures_iter(text) {
        let start = name.get_match().end();
        let is_inside_last_value = found.last().is_some_and(|last| start < last.end);
        if is_inside_last_value {
            continue;
        }
        if name.name("element").is_some() {
            if let Some(place) = element_text(text, start) {
                found.push(place);
            }
            continue;
        }
        let value = Value::at(text, start);
        let is_assigned = name.name("unassigned").is_none();
        if is_assigned || value.is_quoted || looks_random(&text[value.place.clone()]) {
            found.push(value.place);
        }
    }
    found
}

/// The text of an XML element, from `start` on, if the next tag closes it.
fn element_text(text: &str, start: usize) -> Option<Range<usize>> {
    let end = start + text[start..].find('<')?;
    if text[end..].starts_with("</") {
        Some(start..end)
    } else {
        None
    }
}

/// What follows a name.
struct Value {
    place: Range<usize>,
    is_quoted: bool,
}

impl Value {
    fn at(text: &str, after_name: usize) -> Self {
        /// A double quote, a single quote, and a double quote that a backslash escapes.
        const QUOTES: [&str; 3] = ["\"", "'", "\\\""];

        let start = after_name + value_prefix_length(&text[after_name..]);
        let rest = &text[start..];
        for quote in QUOTES {
            if let Some(quoted) = rest.strip_prefix(quote) {
                let start = start + quote.len();
                return Self {
                    place: start..start + length_before_quote(quoted, quote),
                    is_quoted: true,
                };
            }
        }
        let unquoted = match END_OF_UNQUOTED_VALUE.find(rest) {
            Some(end) => &rest[..end.start()],
            None => rest,
        };
        Self {
            place: start..start + without_closing_punctuation(unquoted).len(),
            is_quoted: false,
        }
    }
}

/// The length of the [`VALUE_PREFIX`] at the start of a text, without the quote that opens the value.
fn value_prefix_length(text: &str) -> usize {
    match VALUE_PREFIX.find(text) {
        Some(prefix) => prefix.as_str().trim_end_matches(['"', '\'']).len(),
        None => 0,
    }
}

/// How much of a line comes before a closing quote that no backslash escapes.
fn length_before_quote(text: &str, quote: &str) -> usize {
    let mut is_escaped = false;
    for (at, character) in text.char_indices() {
        let is_closing_quote = !is_escaped && text[at..].starts_with(quote);
        if is_closing_quote || character == '\n' {
            return at;
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    text.len()
}

/// Whether a word mixes letters and digits as a generated secret does, unlike prose or a quantity.
fn looks_random(word: &str) -> bool {
    /// A number may have a unit, as `1250ms` has.
    const MAX_UNIT_LETTERS: usize = 2;

    let has_digit = word.contains(|c: char| c.is_ascii_digit());
    let letters = word.chars().filter(|c| c.is_alphabetic()).count();
    let is_assignment = word.trim_end_matches('=').contains('=');
    word.len() >= SHORTEST_UNLABELLED_SECRET
        && has_digit
        && letters > MAX_UNIT_LETTERS
        && !is_assignment
}
