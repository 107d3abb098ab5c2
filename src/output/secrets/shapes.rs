//! Finds secrets by their shapes: passwords in URLs and commands, well-known kinds of keys, and
//! e-mail addresses.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::words::{compiled, without_closing_punctuation};

/// Regexes for text that is secret wherever it stands. The secret is the group `secret` if the regex
/// has one, and otherwise the whole match. `\x22` is a double quote.
const SHAPES: &[&str] = &[
    // scheme://user:SECRET@host
    r"://[^\s/:@]*:(?<secret>[^\s/]+|[0-9]*[^\s0-9/@][^\s@]*)@[^\s@/]",
    // https://SECRET@host
    r"https?://(?<secret>[^\s/:@]{8,})@",
    // user:SECRET@tcp(host), as Go's MySQL driver has it.
    r"[A-Za-z0-9_]:(?<secret>[^\s@]+)@(?:tcp|unix)\(",
    // jdbc:oracle:thin:user/SECRET@host
    r"jdbc:oracle:[a-z]+:[^\s/@]+/(?<secret>[^\s@]+)@",
    // The address of a Slack webhook.
    r"hooks\.slack\.com/services/(?<secret>[A-Za-z0-9/]+)",
    // Bearer SECRET, where the secret has a digit or a mark, or is long, or ends in `=`.
    r"(?i-u:bearer|basic) +(?<secret>[A-Za-z0-9+/_.~-]*[0-9+/_.~-][A-Za-z0-9+/_.~-]*=*|[A-Za-z]{16,}=*|[A-Za-z]+=+)",
    // --password SECRET, and SQL's IDENTIFIED BY 'SECRET'.
    r"(?i-u:--(?:password|passwd|token|secret|api-key)|identified by) +['\x22]?(?<secret>[^\s'\x22]+)",
    // curl -u user:SECRET
    r" (?:-u|--user) +['\x22]?[^\s:]+:(?<secret>[^\s'\x22]+)",
    // mysql -pSECRET
    r"(?:mysql|mariadb)[^\n]* -p['\x22]?(?<secret>[^\s'\x22]+)",
    // sshpass -p SECRET, and redis-cli -a SECRET.
    r"(?:(?:sshpass|login|mongo)[^\n]*? -p|redis-cli[^\n]*? -a) +['\x22]?(?<secret>[^\s'\x22]+)",
    // A JSON Web Token.
    r"eyJ[A-Za-z0-9_-]{6,}\.[A-Za-z0-9_-]{6,}\.[A-Za-z0-9_-]*",
    // A private key in PEM.
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:(?<secret>.+?))(?:-----END|$)",
    // An AWS access key.
    r"(?:AKIA|ASIA)[0-9A-Z]{16}",
    // A token with the prefix of a well-known service, such as GitHub, Slack or Stripe.
    r"(?-u:\b)(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|[srp]k_live_|[srp]k_test_|AIza|hf_|npm_|pypi-|ya29\.)[A-Za-z0-9_.-]{16,}",
];

/// Every match of the [`SHAPES`], and every e-mail address, contains one of these texts.
pub(super) const CUES: &[&str] = &[
    "@",
    "%40",
    "u0040",
    "bearer",
    "basic",
    "identified",
    "--pass",
    "--token",
    "--secret",
    "--api-key",
    " -u ",
    "--user",
    "mysql",
    "mariadb",
    "sshpass",
    "login",
    "mongo",
    "redis-cli",
    "-----BEGIN",
    "eyJ",
    "AKIA",
    "ASIA",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat",
    "glpat-",
    "xox",
    "sk-",
    "k_live_",
    "k_test_",
    "AIza",
    "hf_",
    "npm_",
    "pypi-",
    "ya29",
    "hooks.",
];

static SHAPE_REGEXES: LazyLock<Vec<Regex>> =
    LazyLock::new(|| SHAPES.iter().map(|shape| compiled(shape)).collect());

/// An e-mail address, whose `@` may be escaped as in a URL or in JSON.
static EMAIL: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"(?:\w+')?[\w.+-]+(?:@|%40|\\u0040)[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}(?-u:\b)")
});

/// Where the values with the shape of a secret are in a text.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for shape in SHAPE_REGEXES
        .iter()
        .flat_map(|regex| regex.captures_iter(text))
    {
        let secret = shape.name("secret").unwrap_or(shape.get_match());
        let is_quoted = text[..secret.start()].ends_with(['"', '\'']);
        let value = if is_quoted {
            secret.as_str()
        } else {
            without_closing_punctuation(secret.as_str())
        };
        found.push(secret.start()..secret.start() + value.len());
    }
    for address in EMAIL.find_iter(text) {
        if !ends_before_path_of_url(&text[..address.start()]) {
            found.push(address.range());
        }
    }
    found
}

/// Whether a text ends between a URL's `://` and its path. There, as in `ssh://git@host.example`,
/// what follows an `@` is a host and no e-mail address.
fn ends_before_path_of_url(text: &str) -> bool {
    let last_word = text.rsplit([' ', '?', '&', '=']).next().unwrap_or("");
    match last_word.split_once("://") {
        Some((_, after_scheme)) => !after_scheme.contains('/'),
        None => false,
    }
}

/// Whether a whole value is an e-mail address.
pub(super) fn is_email(value: &str) -> bool {
    EMAIL
        .find(value)
        .is_some_and(|address| address.len() == value.len())
}
