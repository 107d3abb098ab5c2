//! Masks passwords, tokens, keys and e-mail addresses in text that is meant to be shared.
//!
//! The analysis sees the real values, so masking changes no verdict. A secret is known by its shape or
//! by the name before it. Once known, it is masked wherever it stands, with or without that name.

mod recognition;

use std::collections::{BTreeSet, HashMap};
use std::ops::{Bound, Range};
use std::sync::LazyLock;

use regex::Regex;

use crate::trace::{Event, Tag};
use recognition::{SHORTEST_BARE, find, is_email, is_secret_name, may_be_secret};

/// The secrets of a trace.
#[derive(Default)]
pub struct Secrets {
    values: BTreeSet<String>,
    /// Whether each tag's name is that of a secret.
    secret_tags: HashMap<Tag, bool>,
}

impl Secrets {
    /// Takes note of the secrets in an event. `name_of` gives the name of a tag.
    pub fn add(&mut self, event: &Event, name_of: impl Fn(Tag) -> String) {
        for tag in [Tag::MESSAGE, Tag::AGENT, Tag::RESOURCE] {
            self.add_text(event.get(tag));
        }
        for (tag, value) in event.other_tags() {
            let is_named = *self
                .secret_tags
                .entry(*tag)
                .or_insert_with(|| is_secret_name(&name_of(*tag)));
            if is_named && may_be_secret(value) {
                // `Bearer abc` has its secret in the last word.
                self.add_value(value.rsplit(' ').next().unwrap_or(value));
                self.add_value(value);
            } else {
                self.add_text(value);
            }
        }
    }

    fn add_text(&mut self, text: &str) {
        for place in find(text) {
            self.add_value(&text[place]);
        }
    }

    fn add_value(&mut self, value: &str) {
        if value.len() >= SHORTEST_BARE && !self.values.contains(value) {
            self.values.insert(value.to_owned());
        }
    }

    /// Joins the secrets of two parts of a trace.
    pub fn merge(mut self, mut other: Self) -> Self {
        self.values.append(&mut other.values);
        self
    }

    /// The longest known secret that a text starts with.
    fn at_start_of<'s>(&'s self, mut text: &str) -> Option<&'s str> {
        loop {
            let nearest = self
                .values
                .range::<str, _>((Bound::Unbounded, Bound::Included(text)))
                .next_back()?;
            if text.starts_with(nearest) {
                return Some(nearest);
            }
            // Any secret that starts the text also starts what it has in common with the one before it.
            let common = nearest
                .bytes()
                .zip(text.bytes())
                .take_while(|(a, b)| a == b)
                .count();
            text = &text[..text.floor_char_boundary(common)];
        }
    }

    /// The known secret whose start is all that a shortened text still shows of it.
    fn cut_to(&self, start: &str) -> Option<&str> {
        /// So few letters give nothing away, and start many other words.
        const HARMLESS: usize = 3;
        let next = self
            .values
            .range::<str, _>((Bound::Included(start), Bound::Unbounded))
            .next()?;
        (start.len() > HARMLESS && next.starts_with(start)).then_some(next)
    }
}

/// Replaces secrets by numbered placeholders, so that equal values stay equal, and none can be guessed from its mask.
pub struct Masker {
    secrets: Secrets,
    numbers: HashMap<String, usize>,
    /// How many placeholders there are of each word.
    counts: HashMap<&'static str, usize>,
}

impl Masker {
    /// A masker of a trace's secrets, and of any others that it comes across.
    pub fn new(secrets: Secrets) -> Self {
        Self {
            secrets,
            numbers: HashMap::new(),
            counts: HashMap::new(),
        }
    }

    /// How many different values it has masked.
    pub fn count(&self) -> usize {
        self.numbers.len()
    }

    /// A text without its secrets.
    pub fn mask(&mut self, text: &str) -> String {
        let mut found = self.known_in(text);
        found.extend(
            find(text)
                .into_iter()
                .map(|place| (place.clone(), text[place].to_owned())),
        );
        found.sort_by_key(|(place, _)| (place.start, std::cmp::Reverse(place.end)));
        let mut masked = String::with_capacity(text.len());
        let mut reached = 0;
        for (place, value) in found {
            if place.start >= reached {
                masked.push_str(&text[reached..place.start]);
                masked.push_str(&self.placeholder(value));
            }
            reached = reached.max(place.end);
        }
        masked + &text[reached..]
    }

    /// The places of the known secrets in a text, each with its whole value.
    fn known_in(&self, text: &str) -> Vec<(Range<usize>, String)> {
        let mut found = Vec::new();
        if self.secrets.values.is_empty() {
            return found;
        }
        let starts_word = |(at, _): &(usize, char)| !text[..*at].ends_with(char::is_alphanumeric);
        for (start, _) in text.char_indices().filter(starts_word) {
            let rest = &text[start..];
            let word = rest.split(' ').next().unwrap_or(rest);
            if let Some(value) = self.secrets.at_start_of(rest) {
                found.push((start..start + value.len(), value.to_owned()));
            } else if let Some(value) = word
                .split_once('…')
                .and_then(|(shown, _)| self.secrets.cut_to(shown))
            {
                found.push((start..start + word.len(), value.to_owned()));
            }
        }
        found
    }

    fn placeholder(&mut self, value: String) -> String {
        let word = if is_email(&value) { "email" } else { "secret" };
        let count = self.counts.entry(word).or_default();
        let number = self.numbers.entry(value).or_insert_with(|| {
            *count += 1;
            *count
        });
        format!("[{word}-{number}]")
    }
}

/// A text without the password of any URL in it, for a message to the user.
pub fn without_url_passwords(text: &str) -> std::borrow::Cow<'_, str> {
    static PASSWORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"([A-Za-z]://?[^\s/:@]*:)\S*@").expect("the pattern is valid")
    });
    if text.contains('@') {
        PASSWORD.replace_all(text, "${1}***@")
    } else {
        text.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(known_from: &str, text: &str) -> String {
        let mut secrets = Secrets::default();
        secrets.add(&Event::default().with(Tag::MESSAGE, known_from), |_| {
            String::new()
        });
        Masker::new(secrets).mask(text)
    }

    #[test]
    fn secrets_are_known_by_their_names_and_shapes() {
        for (text, wanted) in [
            (
                "login password=ab1 user=ann",
                "login password=[secret-1] user=ann",
            ),
            (
                r#"{\"api_key\": \"a b c\"}"#,
                r#"{\"api_key\": \"[secret-1]\"}"#,
            ),
            ("{'db_pass': 'x'}", "{'db_pass': '[secret-1]'}"),
            (
                "Authorization: Bearer abc.def",
                "Authorization: Bearer [secret-1]",
            ),
            (
                "amqp://ann:p@ss@mq.example.org/v",
                "amqp://ann:[secret-1]@mq.example.org/v",
            ),
            (
                "GET /a?access_token=t0k&x=1",
                "GET /a?access_token=[secret-1]&x=1",
            ),
            (
                "ann@example.org, bo@example.org, ann@example.org",
                "[email-1], [email-2], [email-1]",
            ),
        ] {
            assert_eq!(masked("", text), wanted);
            assert_eq!(masked("", wanted), wanted, "what is masked stays as it is");
        }
    }

    #[test]
    fn other_text_stays() {
        for text in [
            "max_tokens=512 token: expired",
            "a.B@1f2e at seller@10.0.0.1:1099",
            "http://host:8080/a@b",
            "basic training",
        ] {
            assert_eq!(masked("", text), text);
        }
    }

    #[test]
    fn a_known_secret_is_masked_bare_and_cut_short() {
        assert_eq!(
            masked("password=swordfish", "tried swordfish, then sword…sh"),
            "tried [secret-1], then [secret-1]"
        );
    }

    #[test]
    fn a_message_shows_no_password_of_a_url() {
        assert_eq!(
            without_url_passwords("no file amqp://ann:p/@ss@mq/v"),
            "no file amqp://ann:***@mq/v"
        );
    }
}
