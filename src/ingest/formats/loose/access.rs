//! Lines that report an HTTP request, in any server's layout. Such a line seldom names a level, so
//! its status gives it one.

use crate::trace::{Event, Level, Tag};

/// Each line that [`raise_level_of_failed_request`] makes an error contains this text.
pub(in crate::ingest) const CUE: &str = "HTTP/";

const METHODS: [&str; 9] = [
    "GET", "POST", "PUT", "DELETE", "HEAD", "PATCH", "OPTIONS", "CONNECT", "TRACE",
];
/// A request stands among the first words of its line, even after a load balancer's many fields.
const MAX_WORDS: usize = 48;

/// A request, and the status of its response.
#[derive(Debug, PartialEq)]
pub(in crate::ingest) struct HttpRequest<'a> {
    method: &'a str,
    target: &'a str,
    status: &'a str,
}

impl<'a> HttpRequest<'a> {
    /// A method with a target, and a status somewhere around them.
    pub fn find(text: &'a str) -> Option<Self> {
        let first_words = || text.split_ascii_whitespace().take(MAX_WORDS);
        // Most lines have no method, and are spared the list of words.
        let method_index = first_words().position(is_method)?;
        let words: Vec<&str> = first_words().collect();

        let method = value_of(words[method_index], &["method="]);
        let target_index = method_index + 1;
        let target = value_of(words.get(target_index)?, &["path=", "uri=", "url="]);
        // The target of `CONNECT` is a host.
        let is_target =
            target.starts_with(['/', '*']) || target.starts_with("http") || method == "CONNECT";
        if !is_target {
            return None;
        }
        let before = &words[..method_index];
        let after = &words[target_index + 1..];
        let status = status_after(after).or_else(|| status_before(before))?;
        Some(Self {
            method,
            target,
            status,
        })
    }

    /// The request at the start of a text such as `"GET /menu HTTP/1.1" 200 9`. This is much quicker than
    /// [`Self::find`], and gives the same where it gives any.
    #[inline]
    pub fn in_common_form(text: &'a str) -> Option<Self> {
        let first_word = |text: &'a str| {
            let length = text.bytes().position(|byte| byte.is_ascii_whitespace())?;
            Some((&text[..length], text[length..].strip_prefix(' ')?))
        };
        let (method, rest) = first_word(text.strip_prefix('"')?)?;
        let (target, rest) = first_word(rest)?;
        let (protocol, rest) = first_word(rest)?;
        let (status, _) = first_word(rest)?;
        let is_common =
            METHODS.contains(&method) && target.starts_with('/') && protocol.starts_with(CUE);
        Level::of_status(status).filter(|_| is_common)?;
        let target = unquoted(target);
        Some(Self {
            method,
            target,
            status,
        })
    }

    /// Gives an event with no level the tags of the request, and the level of its status.
    pub fn set_tags(&self, event: &mut Event<'a>) {
        event.set_default(Tag::METHOD, self.method);
        event.set_default(Tag::RESOURCE, self.target);
        event.set_default(Tag::STATUS, self.status);
        event.set(
            Tag::LEVEL,
            Level::of_status(self.status).map_or("", Level::name),
        );
    }
}

fn is_method(word: &str) -> bool {
    let may_be_method = word.ends_with(|c: char| c.is_ascii_uppercase() || c == '"');
    may_be_method && METHODS.contains(&value_of(word, &["method="]))
}

/// A word without its label, if it starts with one of `labels`, and without quotes and brackets.
fn value_of<'a>(word: &'a str, labels: &[&str]) -> &'a str {
    let unlabelled = labels.iter().find_map(|label| word.strip_prefix(label));
    unquoted(unlabelled.unwrap_or(word))
}

fn unquoted(word: &str) -> &str {
    word.trim_matches(['"', '\'', '[', ']', '(', ')', ',', '|'])
}

fn as_status(word: &str) -> Option<&str> {
    let status = unquoted(word);
    Level::of_status(status)?;
    Some(status)
}

/// The status among the words after the target. It follows the protocol, a label or an arrow, or
/// else comes right after the target.
fn status_after<'a>(words: &[&'a str]) -> Option<&'a str> {
    for (word, next_word) in words.iter().zip(words.iter().skip(1)) {
        let leads_to_status =
            word.contains(CUE) || matches!(*word, "status:" | "status" | "=>" | "->");
        if leads_to_status && let Some(status) = as_status(next_word) {
            return Some(status);
        }
    }
    let labelled = words
        .iter()
        .filter_map(|word| word.strip_prefix("status="))
        .find_map(as_status);
    if labelled.is_some() {
        return labelled;
    }
    let first_value = words.iter().find(|word| **word != "-")?;
    as_status(first_value)
}

/// The status among the words before the method, where proxies put it.
fn status_before<'a>(words: &[&'a str]) -> Option<&'a str> {
    if let Some(status) = words.iter().find_map(|word| squid_status(word)) {
        return Some(status);
    }
    words
        .iter()
        .copied()
        .find(|word| Level::of_status(word).is_some())
}

/// The status in Squid's `TCP_MISS/503`.
fn squid_status(word: &str) -> Option<&str> {
    let (result, status) = word.split_once('/')?;
    let is_of_result_code = |byte: u8| byte.is_ascii_uppercase() || byte == b'_';
    if !result.bytes().all(is_of_result_code) {
        return None;
    }
    as_status(status)
}

/// Some servers log every request at one level. A request with a 5xx status in the common log
/// format is an error all the same.
#[inline]
pub(in crate::ingest) fn raise_level_of_failed_request(message: &str, event: &mut Event) {
    let mut quotes = memchr::memchr_iter(b'"', message.as_bytes());
    let has_failed = quotes.any(|quote| closes_failed_request(message, quote));
    if has_failed && event.level() < Some(Level::Error) {
        event.set(Tag::LEVEL, Level::Error.name());
    }
}

/// Whether the quote at a position is the one in `HTTP/1.1" 503`.
fn closes_failed_request(message: &str, quote: usize) -> bool {
    let (before, from_quote) = message.split_at(quote);
    let Some(after) = from_quote.strip_prefix("\" ") else {
        return false;
    };
    if !after.starts_with('5') {
        return false;
    }
    let protocol = before.rsplit(' ').next().unwrap_or("");
    let status = after.split(' ').next().unwrap_or("");
    protocol.starts_with(CUE) && as_status(status).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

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
                HttpRequest::find(line),
                Some(HttpRequest {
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
        assert_eq!(HttpRequest::find("retrying GET /a after 500 ms"), None);
        assert_eq!(HttpRequest::find("500 POST offices"), None);
    }

    #[test]
    fn only_a_server_error_raises_the_level() {
        let level_after = |message: &str| {
            let mut event = Event::default().with(Tag::LEVEL, "INFO");
            raise_level_of_failed_request(message, &mut event);
            event.level()
        };
        assert_eq!(
            level_after(r#""GET /a HTTP/1.1" 503 9"#),
            Some(Level::Error)
        );
        assert_eq!(
            level_after(r#""GET /a HTTP/1.1" 404 503"#),
            Some(Level::Info)
        );
        assert_eq!(level_after(r#"sold "pears" 503 times"#), Some(Level::Info));
    }
}
