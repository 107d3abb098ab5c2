//! Lines that report an HTTP request, in any server's layout. The status gives their level.

use crate::ingest::outlet::Outlet;
use crate::trace::{Level, Tag};

/// What stands in each line that [`raise_failed`] makes an error.
pub(in crate::ingest) const CUE: &str = "HTTP/";

const METHODS: [&str; 9] = [
    "GET", "POST", "PUT", "DELETE", "HEAD", "PATCH", "OPTIONS", "CONNECT", "TRACE",
];
/// A request stands among the first words of its line.
const MAX_WORDS: usize = 48;

#[derive(Debug, PartialEq)]
pub(super) struct Request<'a> {
    method: &'a str,
    target: &'a str,
    status: &'a str,
}

/// A word without the quotes and brackets around it, and without a `name=` before it.
fn bare<'a>(word: &'a str, names: &[&str]) -> &'a str {
    let word = names
        .iter()
        .find_map(|name| word.strip_prefix(name))
        .unwrap_or(word);
    word.trim_matches(['"', '\'', '[', ']', '(', ')', ',', '|'])
}

fn as_status(word: &str) -> Option<&str> {
    Some(bare(word, &[])).filter(|status| Level::of_status(status).is_some())
}

impl<'a> Request<'a> {
    /// A method with a target, and a status somewhere around them.
    pub fn find(text: &'a str) -> Option<Self> {
        let is_method = |word: &str| METHODS.contains(&bare(word, &["method="]));
        let mut words = text.split_ascii_whitespace().take(MAX_WORDS);
        let place = words.position(|word| {
            word.ends_with(|c: char| c.is_ascii_uppercase() || c == '"') && is_method(word)
        })?;
        let words: Vec<&str> = text.split_ascii_whitespace().take(MAX_WORDS).collect();
        let (before, [method, target, after @ ..]) = words.split_at(place) else {
            return None;
        };
        let method = bare(method, &["method="]);
        let target = bare(target, &["path=", "uri=", "url="]);
        if !(target.starts_with(['/', '*']) || target.starts_with("http") || method == "CONNECT") {
            return None;
        }
        Some(Self {
            method,
            target,
            status: status_after(after).or_else(|| status_before(before))?,
        })
    }
}

/// A status that follows the protocol, a label or an arrow, or else the target itself.
fn status_after<'a>(words: &[&'a str]) -> Option<&'a str> {
    let leads_to_status =
        |word: &str| word.contains(CUE) || matches!(word, "status:" | "status" | "=>" | "->");
    let led = words
        .windows(2)
        .filter(|pair| leads_to_status(pair[0]))
        .find_map(|pair| as_status(pair[1]));
    let named = || {
        words
            .iter()
            .find_map(|word| as_status(word.strip_prefix("status=")?))
    };
    led.or_else(named)
        .or_else(|| as_status(words.iter().find(|word| **word != "-")?))
}

/// Proxies put the status first: Squid after a word and a slash, the others as the first bare number.
fn status_before<'a>(words: &[&'a str]) -> Option<&'a str> {
    let in_result = |word: &&'a str| {
        let (result, status) = word.split_once('/')?;
        as_status(status).filter(|_| {
            result
                .bytes()
                .all(|byte| byte.is_ascii_uppercase() || byte == b'_')
        })
    };
    let mut bare_words = words.iter().filter(|word| word.len() == 3);
    words
        .iter()
        .find_map(in_result)
        .or_else(|| bare_words.find_map(|word| as_status(word)))
}

/// Gives an event with no level the tags and the level of the request in a text, if there is one.
pub(in crate::ingest) fn fill<'a>(text: &'a str, out: &mut Outlet<'a, '_>) -> bool {
    let Some(request) = Request::find(text) else {
        return false;
    };
    out.event.set_default(Tag::METHOD, request.method);
    out.event.set_default(Tag::RESOURCE, request.target);
    out.event.set_default(Tag::STATUS, request.status);
    out.event.set(
        Tag::LEVEL,
        Level::of_status(request.status).map_or("", Level::name),
    );
    true
}

/// Some servers log every request at one level. One with a 5xx in the common log format is an error all the same.
#[inline]
pub(in crate::ingest) fn raise_failed(message: &str, out: &mut Outlet) {
    let is_failure = |quote: usize| {
        let (before, after) = message.split_at(quote);
        let protocol = before.rsplit(' ').next().unwrap_or("");
        after.starts_with("\" 5")
            && protocol.starts_with(CUE)
            && after[2..].split(' ').next().and_then(as_status).is_some()
    };
    if memchr::memchr_iter(b'"', message.as_bytes()).any(is_failure)
        && out.event.level() < Some(Level::Error)
    {
        out.event.set(Tag::LEVEL, Level::Error.name());
    }
}

#[cfg(test)]
mod tests {
    use super::Request;

    #[test]
    fn the_status_is_found_on_either_side() {
        for line in [
            r#""GET /a HTTP/1.1" 503 200 "-""#,
            r#"web app/n1 0/0/1/4/200 503 217 - - SC-- "GET /a HTTP/1.1""#,
            "180 192.0.2.4 TCP_MISS/503 411 GET /a - DIRECT/-",
            r#"| 503 | 1.2ms | 192.0.2.4 | GET      "/a""#,
            "GET /a 503 200 ms",
            "GET /a => generated 200 bytes (HTTP/1.1 503)",
        ] {
            assert_eq!(
                Request::find(line),
                Some(Request {
                    method: "GET",
                    target: "/a",
                    status: "503"
                }),
                "{line}"
            );
        }
    }

    #[test]
    fn a_sentence_is_no_request() {
        assert_eq!(Request::find("retrying GET /a after 500 ms"), None);
        assert_eq!(Request::find("500 POST offices"), None);
    }
}
