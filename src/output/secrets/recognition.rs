//! Finds the secrets in a text by the names before them and by their shapes.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use regex::Regex;

/// The ends of the names of values that are secret. `max_tokens` and `token_count` are not.
const NAMES: &str = "(?:(?i:pass(?:word|wd|phrase)|pwd|secret|token|credentials?|authorization|cookie|signature\
    |(?:api|access|secret|private|auth|license|licence|account|signing|encryption|master|subscription)[-_. ]?key(?:[-_]?id)?\
    |j?session[-_]?(?:id|key)|[-_.](?:pass|pw|sig|auth)|(?-u:\\b)(?:pass|pw|sig|auth))|[A-Z]_KEY|[?&]key)\
    (?i:[-_.]?(?:[0-9]|confirm(?:ation)?|again|base|hash|value|plain))?";

/// Shapes that are secret wherever they stand. Where one has a group, that is the secret.
const SHAPES: &[&str] = &[
    // In the address of a server or a database.
    r"://[^\s/:@]*:([^\s/]+|[0-9]*[^\s0-9/@][^\s@]*)@[^\s@/]",
    r"https?://([^\s/:@]{8,})@",
    r"[A-Za-z0-9_]:([^\s@]+)@(?:tcp|unix)\(",
    r"jdbc:oracle:[a-z]+:[^\s/@]+/([^\s@]+)@",
    r"hooks\.slack\.com/services/([A-Za-z0-9/]+)",
    // In a header or a command.
    r"(?i-u:bearer|basic) +([A-Za-z0-9+/_.~-]*[0-9+/_.~-][A-Za-z0-9+/_.~-]*=*|[A-Za-z]{16,}=*|[A-Za-z]+=+)",
    r"(?i-u:--(?:password|passwd|token|secret|api-key)|identified by) +['\x22]?([^\s'\x22]+)",
    r" (?:-u|--user) +['\x22]?[^\s:]+:([^\s'\x22]+)",
    r"(?:mysql|mariadb)[^\n]* -p['\x22]?([^\s'\x22]+)",
    r"(?:(?:sshpass|login|mongo)[^\n]*? -p|redis-cli[^\n]*? -a) +['\x22]?([^\s'\x22]+)",
    // By itself.
    r"eyJ[A-Za-z0-9_-]{6,}\.[A-Za-z0-9_-]{6,}\.[A-Za-z0-9_-]*",
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:(.+?))(?:-----END|$)",
    r"(?:AKIA|ASIA)[0-9A-Z]{16}",
    r"(?-u:\b)(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|[srp]k_live_|[srp]k_test_|AIza|hf_|npm_|pypi-|ya29\.)[A-Za-z0-9_.-]{16,}",
];

/// One of these is in each of the [`NAMES`].
const NAME_CUES: [&str; 10] = [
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
/// One of these is in each of the [`SHAPES`], and in each e-mail address.
const SHAPE_CUES: &str = "@|%40|u0040|bearer|basic|identified|--pass|--token|--secret|--api-key| -u |--user\
    |mysql|mariadb|sshpass|login|mongo|redis-cli|-----BEGIN|eyJ|AKIA|ASIA|ghp_|gho_|ghu_|ghs_|ghr_|github_pat|glpat-\
    |xox|sk-|k_live_|k_test_|AIza|hf_|npm_|pypi-|ya29|hooks.";

/// Words that stand after a secret's name in a sentence, or for a value that is not given.
const NO_SECRETS: &str = "true false null none nil yes no ok is not was has the expired invalid missing required \
    failed refused denied error unknown empty undefined bearer basic";

/// A shorter word is found in innocent text too, so it is a secret only where a name assigns it.
pub(super) const SHORTEST_BARE: usize = 6;

fn compiled(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// A secret's name, and all that stands between it and its value.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    // Quotes may be escaped, where JSON stands inside JSON.
    let quote = r#"\\?["']"#;
    let assigned = format!(r"(?:\]|%5[dD])?(?:{quote})?\]? ?(?:=>|->|:=|[:=]|%3[dD]) ?");
    let beside_its_name = format!(r"{quote},? ?(?:{quote})?(?i:value)(?:{quote})? ?[:=] ?");
    let in_a_sentence = format!(r"(?:{quote},)?[ \t]+(?:(?:is|was|to) +)?");
    compiled(&format!(
        r"{NAMES}(?:{assigned}|{beside_its_name}|(?<element>>)|(?<loose>{in_a_sentence}))"
    ))
});
/// What a language or a header puts before a value, as in `Some("x")`, `b'x'`, `['x']` and `Bearer x`.
static WRAPPING: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r#"^(?:[A-Z][A-Za-z]*\(|\[)*(?:[bu]["']|(?i:bearer|basic|token|digest|api-?key|negotiate|ntlm) +)?"#,
    )
});
/// In a list of values, what ends one that has no quotes.
static END_OF_BARE: LazyLock<Regex> =
    LazyLock::new(|| compiled(r#"[,;&]?(?:[\s"'<]|\\[nr"]|$)|[,;&][\w.%\[\]-]+[=:]"#));
static SHAPED: LazyLock<Vec<Regex>> =
    LazyLock::new(|| SHAPES.iter().map(|shape| compiled(shape)).collect());
static EMAIL: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"(?:\w+')?[\w.+-]+(?:@|%40|\\u0040)[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}(?-u:\b)")
});

/// Where the secrets in a text are.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let cues = Cues::of(text);
    if cues.has_name {
        found.extend(named_values(text));
    }
    if cues.has_shape {
        found.extend(shaped_values(text));
        found.extend(email_addresses(text));
    }
    found.retain(|place| may_be_secret(&text[place.clone()]));
    found
}

/// Which searches can find anything in a text. Nearly all messages need none.
#[derive(Default)]
struct Cues {
    has_name: bool,
    has_shape: bool,
}

impl Cues {
    fn of(text: &str) -> Self {
        static SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| {
            let cues = NAME_CUES.into_iter().chain(SHAPE_CUES.split('|'));
            AhoCorasick::builder()
                .ascii_case_insensitive(true)
                .build(cues)
                .expect("the cues are few")
        });
        /// The shortest secret that is known by letters and digits alone.
        const SHORTEST_KEY: usize = 20;
        let mut cues = Self::default();
        let is_short_word =
            text.len() < SHORTEST_KEY && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if is_short_word || !SEARCH.is_match(text) {
            return cues;
        }
        for cue in SEARCH.find_overlapping_iter(text) {
            if cue.pattern().as_usize() < NAME_CUES.len() {
                cues.has_name = true;
            } else {
                cues.has_shape = true;
            }
        }
        cues
    }
}

fn named_values(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for name in NAMED.captures_iter(text) {
        let start = name.get_match().end();
        if found
            .last()
            .is_some_and(|last: &Range<usize>| start < last.end)
        {
            continue;
        }
        if name.name("element").is_some() {
            let length = text[start..].find('<').unwrap_or(0);
            if text[start + length..].starts_with("</") {
                found.push(start..start + length);
            }
            continue;
        }
        let value = Value::at(text, start);
        let is_assigned = name.name("loose").is_none();
        if is_assigned || value.is_quoted || looks_random(&text[value.place.clone()]) {
            found.push(value.place);
        }
    }
    found
}

/// What follows a name.
struct Value {
    place: Range<usize>,
    is_quoted: bool,
}

impl Value {
    fn at(text: &str, start: usize) -> Self {
        let wrapping = WRAPPING
            .find(&text[start..])
            .map_or("", |wrapping| wrapping.as_str());
        let start = start + wrapping.trim_end_matches(['"', '\'']).len();
        let rest = &text[start..];
        if let Some(quote) = ["\"", "'", "\\\""]
            .into_iter()
            .find(|quote| rest.starts_with(quote))
        {
            let start = start + quote.len();
            return Self {
                place: start..start + length_before_quote(&text[start..], quote),
                is_quoted: true,
            };
        }
        let length = END_OF_BARE.find(rest).map_or(rest.len(), |end| end.start());
        Self {
            place: start..start + without_closing(&rest[..length]).len(),
            is_quoted: false,
        }
    }
}

/// How much of a line comes before a closing quote that no backslash makes plain.
fn length_before_quote(text: &str, quote: &str) -> usize {
    let mut is_escaped = false;
    for (at, character) in text.char_indices() {
        if character == '\n' || !is_escaped && text[at..].starts_with(quote) {
            return at;
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    text.len()
}

/// Brackets and a full stop after a value are those of the sentence around it.
fn without_closing(value: &str) -> &str {
    value.trim_end_matches([')', ']', '}', '>', '.'])
}

/// Whether a word is no word of a sentence, no count and no time.
fn looks_random(word: &str) -> bool {
    let has_digit = word.contains(|c: char| c.is_ascii_digit());
    let letters = word.chars().filter(|c| c.is_alphabetic()).count();
    let is_assignment = word.trim_end_matches('=').contains('=');
    word.len() >= SHORTEST_BARE && has_digit && letters > 2 && !is_assignment
}

fn shaped_values(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for shape in SHAPED.iter().flat_map(|regex| regex.captures_iter(text)) {
        let secret = shape.get(1).unwrap_or(shape.get_match());
        let is_quoted = text[..secret.start()].ends_with(['"', '\'']);
        let value = if is_quoted {
            secret.as_str()
        } else {
            without_closing(secret.as_str())
        };
        found.push(secret.start()..secret.start() + value.len());
    }
    found
}

fn email_addresses(text: &str) -> impl Iterator<Item = Range<usize>> {
    // In `user:password@host.example` and `ssh://git@host.example`, what follows the `@` is a host.
    let is_in_url = |start: usize| {
        let word_so_far = text[..start]
            .rsplit([' ', '?', '&', '='])
            .next()
            .unwrap_or("");
        word_so_far
            .split_once("://")
            .is_some_and(|(_, rest)| !rest.contains('/'))
    };
    EMAIL
        .find_iter(text)
        .map(|address| address.range())
        .filter(move |place| !is_in_url(place.start))
}

/// Whether a whole value is an e-mail address.
pub(super) fn is_email(value: &str) -> bool {
    EMAIL
        .find(value)
        .is_some_and(|address| address.len() == value.len())
}

/// Whether a tag of this name holds a secret.
pub(super) fn is_secret_name(name: &str) -> bool {
    static ENDING: LazyLock<Regex> = LazyLock::new(|| compiled(&format!(r"{NAMES}\]?$")));
    ENDING.is_match(name)
}

/// Whether a value is worth masking: it is not masked yet, and is no word that stands for a missing one.
pub(super) fn may_be_secret(value: &str) -> bool {
    let is_placeholder = ["secret-", "email-"]
        .iter()
        .any(|word| value.trim_start_matches('[').starts_with(word));
    let is_masked = is_placeholder || value.bytes().all(|byte| byte == b'*');
    !is_masked
        && !NO_SECRETS
            .split(' ')
            .any(|word| word.eq_ignore_ascii_case(value))
}

#[cfg(test)]
mod tests {
    use super::find;

    fn found(text: &str) -> Vec<&str> {
        let mut values: Vec<&str> = find(text).into_iter().map(|place| &text[place]).collect();
        values.dedup();
        values
    }

    #[test]
    fn a_value_is_found_whole_wherever_its_name_stands() {
        for text in [
            "Authorization: ApiKey V",
            "password=Some(\"V\")",
            "password=b'V'",
            "a password=V&b=2",
            "Password=V;Server=db",
            "(pwd=V), again",
            "user[password]=V",
            "user%5Bpassword%5D=V",
            "SECRET_KEY_BASE=V",
            "password_confirmation=V",
            "MAPS_KEY=V",
            "/a?key=V&x=1",
            "<password>V</password>",
            "<add key=\"password\" value=\"V\"/>",
            "{\"name\":\"DB_PASSWORD\",\"value\":\"V\"}",
            "[\"password\", \"V\"]",
            "ALTER USER bo WITH PASSWORD 'V'",
            "the password is V.",
            "token -> V",
            "bo:V@tcp(db:3306)/x",
            "jdbc:oracle:thin:bo/V@db",
            "https://V@git.example/x",
            "mysql -uroot -pV",
            "redis-cli -h db -a V",
        ] {
            assert_eq!(
                found(&text.replace('V', "Kx7mw20pq")),
                ["Kx7mw20pq"],
                "{text}"
            );
        }
    }

    #[test]
    fn a_value_may_have_marks_in_it() {
        assert_eq!(found("pwd=a&b,c;d e"), ["a&b,c;d"]);
        assert_eq!(found(r#"password="a\"b" c"#), [r#"a\"b"#]);
        assert_eq!(found("for o'hara@example.org"), ["o'hara@example.org"]);
    }

    #[test]
    fn a_sentence_about_a_secret_has_none() {
        for text in [
            "wrong password for ann",
            "token expired 3600s ago",
            "auth took 1250ms",
            "sort key=name",
        ] {
            assert!(found(text).is_empty(), "{text}");
        }
    }
}
