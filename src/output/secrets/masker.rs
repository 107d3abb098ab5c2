//! Replaces the secrets in a text by placeholders such as `[secret-1]` and `[email-2]`.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use super::known::Secrets;
use super::recognition::find;
use super::shapes::is_email;

/// A secret in a text.
struct Occurrence {
    place: Range<usize>,
    /// The whole secret, of which the text may show only a part.
    value: String,
}

/// Replaces secrets by numbered placeholders, so that equal values stay equal, and none can be
/// guessed from its mask.
pub struct Masker {
    secrets: Secrets,
    /// The number in the placeholder of each value that has been masked.
    numbers: HashMap<String, usize>,
    /// How many placeholders there are of each kind, `secret` and `email`.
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

    /// Masks a text from now on, if what it was made from has a secret. It may hold most of that.
    pub fn add_derived(&mut self, derived: &str, source: &str) {
        let has_secret =
            !self.known_in(source).is_empty() || find(source).into_iter().next().is_some();
        if has_secret && derived != source {
            self.secrets.add_value(derived);
        }
    }

    /// A text without its secrets.
    pub fn mask(&mut self, text: &str) -> String {
        let mut found = self.known_in(text);
        for place in find(text) {
            let value = text[place.clone()].to_owned();
            found.push(Occurrence { place, value });
        }
        // Secrets that overlap get one placeholder: that of the secret which starts first, or of
        // the longest if several start together.
        found.sort_by_key(|secret| (secret.place.start, Reverse(secret.place.end)));

        let mut masked = String::with_capacity(text.len());
        let mut done_until = 0;
        for Occurrence { place, value } in found {
            if place.start >= done_until {
                masked.push_str(&text[done_until..place.start]);
                masked.push_str(&self.placeholder(value));
            }
            done_until = done_until.max(place.end);
        }
        masked.push_str(&text[done_until..]);
        masked
    }

    /// The known secrets that stand at the start of a word in a text.
    fn known_in(&self, text: &str) -> Vec<Occurrence> {
        let mut found = Vec::new();
        if self.secrets.is_empty() {
            return found;
        }
        for (start, _) in text.char_indices() {
            let is_inside_word = text[..start].ends_with(char::is_alphanumeric);
            if !is_inside_word && let Some(secret) = self.known_at(text, start) {
                found.push(secret);
            }
        }
        found
    }

    /// The known secret that starts at a place, whole or shortened with `…`.
    fn known_at(&self, text: &str, start: usize) -> Option<Occurrence> {
        let rest = &text[start..];
        if let Some(value) = self.secrets.at_start_of(rest) {
            return Some(Occurrence {
                place: start..start + value.len(),
                value: value.to_owned(),
            });
        }
        let word = rest.split(' ').next()?;
        let (shown, _) = word.split_once('…')?;
        let value = self.secrets.starting_with(shown)?;
        Some(Occurrence {
            place: start..start + word.len(),
            value: value.to_owned(),
        })
    }

    fn placeholder(&mut self, value: String) -> String {
        let kind = if is_email(&value) { "email" } else { "secret" };
        let count = self.counts.entry(kind).or_default();
        let number = self.numbers.entry(value).or_insert_with(|| {
            *count += 1;
            *count
        });
        format!("[{kind}-{number}]")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::{Event, Tag};

    fn masked(text: &str) -> String {
        Masker::new(Secrets::default()).mask(text)
    }

    fn masked_after(earlier_message: &str, text: &str) -> String {
        let event = Event::default().with(Tag::MESSAGE, earlier_message);
        let no_tag_name = |_| String::new();
        let mut secrets = Secrets::default();
        secrets.add(&event, no_tag_name);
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
            assert_eq!(masked(text), wanted);
            assert_eq!(masked(wanted), wanted, "what is masked stays as it is");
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
            assert_eq!(masked(text), text);
        }
    }

    #[test]
    fn a_known_secret_is_masked_bare_and_cut_short() {
        assert_eq!(
            masked_after("password=swordfish", "tried swordfish, then sword…sh"),
            "tried [secret-1], then [secret-1]"
        );
    }
}
