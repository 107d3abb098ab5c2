//! Finds secrets by their shapes: passwords in URLs and commands, well-known kinds of keys, and
//! e-mail addresses.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::words::{compiled, without_closing};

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

/// One of these is in each of the [`SHAPES`], and in each e-mail address.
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

static SHAPED: LazyLock<Vec<Regex>> =
    LazyLock::new(|| SHAPES.iter().map(|shape| compiled(shape)).collect());

/// An e-mail address, whose `@` may be escaped as in a URL or in JSON.
static EMAIL: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"(?:\w+')?[\w.+-]+(?:@|%40|\\u0040)[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}(?-u:\b)")
});

/// Where the values with the shape of a secret are in a text.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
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
