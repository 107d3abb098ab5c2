//! A kind of event is a role, a level, and an action or template with its ids masked.

use std::borrow::Cow;

use crate::ingest::templates::VARIABLE;
use crate::trace::ids::is_generated;
use crate::trace::{Event, Level, Tag};

/// The same action at the same level, by any agent of one role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    /// The role, as a number of [`Frame::roles`](super::Frame::roles).
    pub role: u32,
    /// The level, if it is one of the six.
    pub level: Option<Level>,
    /// The action, as a number of [`Frame::actions`](super::Frame::actions).
    pub action: u32,
}

/// A kind at any level, so that the spans that failed are among the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Operation {
    /// As in [`Kind`].
    pub role: u32,
    /// As in [`Kind`].
    pub action: u32,
}

impl super::Frame {
    /// The operation of a span.
    pub fn operation(&self, span: super::Row) -> Operation {
        let Kind { role, action, .. } = self.kinds[self.kind(span) as usize];
        Operation { role, action }
    }
}

/// What an event does, whatever it does it to: its action with the ids masked, or else its template.
pub fn action_of<'a>(event: &Event<'a>) -> Cow<'a, str> {
    match event.get(Tag::ACTION) {
        "" => event.get(Tag::TEMPLATE).into(),
        action => mask_ids(action),
    }
}

/// Appends the method and the path of an event's HTTP request, without the host, the query and the ids.
/// If it is about no request, its [action](action_of) is appended.
pub fn write_endpoint(event: &Event, endpoint: &mut String) {
    let Some(path) = path_of(event.get(Tag::RESOURCE)) else {
        endpoint.push_str(&action_of(event));
        return;
    };
    let method = event.get(Tag::METHOD);
    // The tag may also hold the name of a function.
    if !method.is_empty() && method.bytes().all(|byte| byte.is_ascii_uppercase()) {
        endpoint.push_str(method);
        endpoint.push(' ');
    }
    if has_digit(path) {
        push_with_ids_masked(path, endpoint);
    } else {
        endpoint.push_str(path);
    }
}

fn path_of(url: &str) -> Option<&str> {
    let from_path = if url.starts_with('/') {
        url
    } else {
        let (_, from_host) = url.split_once("://")?;
        from_host.find('/').map_or("/", |start| &from_host[start..])
    };
    let length = from_path
        .bytes()
        .take_while(|byte| !matches!(byte, b'?' | b'#'))
        .count();
    Some(&from_path[..length])
}

fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

fn push_with_ids_masked(text: &str, masked: &mut String) {
    for piece in text.split_inclusive(ends_word) {
        let word = piece.trim_end_matches(ends_word);
        if has_digit(word) {
            push_masked(word, masked);
            masked.push_str(&piece[word.len()..]);
        } else {
            masked.push_str(piece);
        }
    }
}

/// `GET /tasks/8f3a91` becomes `GET /tasks/<*>`, and `step2` stays.
fn mask_ids(action: &str) -> Cow<'_, str> {
    if !has_digit(action) {
        return action.into();
    }
    let mut masked = String::with_capacity(action.len());
    push_with_ids_masked(action, &mut masked);
    // An action that is only a number, such as the code of an event, is no id.
    let is_one_word = || action.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if masked == VARIABLE && is_one_word() && action.len() < SHORTEST_BARE_ID {
        return action.into();
    }
    masked.into()
}

/// An action of one word that is shorter than this is a code, such as `4625` or `E1017`, and not an id.
const SHORTEST_BARE_ID: usize = 8;

/// The parts of a word are joined by `-`, as those of a UUID are.
fn ends_word(character: char) -> bool {
    !character.is_alphanumeric() && character != '-'
}

/// Appends a word with its id masked: `order-17` becomes `order-<*>`, and a UUID becomes `<*>`.
fn push_masked(word: &str, masked: &mut String) {
    if !word.split('-').any(is_generated) {
        masked.push_str(word);
        return;
    }
    let is_name =
        |part: &&str| !is_generated(part) && part.chars().any(|letter| !letter.is_ascii_hexdigit());
    for name in word.split('-').take_while(is_name) {
        masked.push_str(name);
        masked.push('-');
    }
    masked.push_str(VARIABLE);
}

#[cfg(test)]
mod tests {
    use super::mask_ids;

    #[test]
    fn ids_are_masked() {
        for (action, masked) in [
            ("GET /tasks/8f3a91", "GET /tasks/<*>"),
            (
                "GET /v2/users/7/orders?page=3",
                "GET /v2/users/<*>/orders?page=<*>",
            ),
            ("load abcdefab-70a7-4238-a1f3-95c7552af019", "load <*>"),
            ("ship order-17", "ship order-<*>"),
            ("job_20260102", "job_<*>"),
        ] {
            assert_eq!(mask_ids(action), masked);
        }
    }

    #[test]
    fn names_and_codes_stay() {
        for action in ["step2", "oauth2.login", "4625", "E1017", "sha256-check"] {
            assert_eq!(mask_ids(action), action);
        }
    }
}
