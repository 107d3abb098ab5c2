//! What a user can name in a condition or a column: a tag, or a `name: value` pair in the message.

use std::borrow::Cow;

use super::{Event, Tag, TagNames, time};
use crate::{Error, Result};

/// A value of an event, by the name that a user typed.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// The name as it was typed, which heads its column.
    pub name: String,
    /// The tag of that name.
    pub tag: Tag,
    /// The `NAME` of `msg.NAME`.
    pair: Option<String>,
}

impl Field {
    /// Reads a tag's name, or `msg.NAME`.
    pub fn parse(name: &str) -> Result<Self> {
        let name = name.trim();
        if name.is_empty() {
            return Err(Error::request("a tag's name is empty"));
        }
        let tag = Tag::named(name);
        let tag = if tag.alias_of() == Some(Tag::TIME) {
            Tag::TIME
        } else {
            tag
        };
        let pair = name
            .strip_prefix("msg.")
            .filter(|pair| !pair.is_empty())
            .map(str::to_owned);
        Ok(Self {
            name: name.to_owned(),
            tag,
            pair,
        })
    }

    /// The field of one of a trace's tags.
    pub fn of_tag(tag: Tag, names: &TagNames) -> Self {
        Self {
            name: names.name(tag).to_owned(),
            tag,
            pair: None,
        }
    }

    /// The name of the field's column in a saved trace: `agent` for `agentName`.
    pub fn column_name(&self) -> &str {
        let tag = self.tag.alias_of().unwrap_or(self.tag);
        if tag.is_known() {
            tag.built_in_name()
        } else {
            &self.name
        }
    }

    /// The `NAME` of `msg.NAME`.
    pub fn pair(&self) -> Option<&str> {
        self.pair.as_deref()
    }

    /// The value of `msg.NAME` in a message; empty if it has none.
    pub fn pair_in<'a>(message: &'a str, name: &str) -> &'a str {
        pair_value(message, name)
    }

    /// The names of the `name: value` and `name=value` pairs in a message's first line.
    pub fn pair_names(message: &str) -> impl Iterator<Item = &str> {
        let words = message
            .lines()
            .take(1)
            .flat_map(|line| line.split([' ', ',', ';', '{']));
        let names =
            words.filter_map(|word| Some(word.split_once([':', '='])?.0.trim_matches(['"', '\''])));
        names.filter(|name| {
            name.starts_with(char::is_alphabetic)
                && name.chars().all(|c| c.is_alphanumeric() || c == '_')
        })
    }

    /// The tags that a reader must supply for this field.
    pub fn tags(&self) -> impl Iterator<Item = Tag> + use<> {
        [self.tag]
            .into_iter()
            .chain(self.pair.is_some().then_some(Tag::MESSAGE))
    }

    /// Whether the field is the level, under any of its names.
    pub fn is_level(&self) -> bool {
        self.tag == Tag::LEVEL || self.tag.alias_of() == Some(Tag::LEVEL)
    }

    /// The value as text; empty if the event has none.
    #[inline(always)]
    pub fn value<'a>(&self, event: &Event<'a>) -> Cow<'a, str> {
        if self.tag <= Tag::MESSAGE {
            event.get(self.tag).into()
        } else {
            self.rarer_value(event)
        }
    }

    fn rarer_value<'a>(&self, event: &Event<'a>) -> Cow<'a, str> {
        match (self.tag, &self.pair) {
            (Tag::TIME, _) => event.time.map(time::rfc3339).unwrap_or_default().into(),
            (Tag::FILE_LINE, _) => event.file_line.to_string().into(),
            (Tag::ROUTING_KEY, _) => event.own_key().unwrap_or("").into(),
            (tag, Some(name)) if event.get(tag).is_empty() => {
                pair_value(event.get(Tag::MESSAGE), name).into()
            }
            (tag, _) => event.get(tag).into(),
        }
    }
}

/// The field of a built-in tag. For any other, see [`Field::of_tag`].
impl From<Tag> for Field {
    fn from(tag: Tag) -> Self {
        Self {
            name: tag.built_in_name().to_owned(),
            tag,
            pair: None,
        }
    }
}

impl std::str::FromStr for Field {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::parse(name)
    }
}

/// The value of the first `name: value` or `name=value` in a message, ignoring the name's case.
fn pair_value<'a>(message: &'a str, name: &str) -> &'a str {
    let (bytes, first) = (message.as_bytes(), name.as_bytes()[0]);
    let starts = memchr::memchr2_iter(
        first.to_ascii_lowercase(),
        first.to_ascii_uppercase(),
        bytes,
    );
    for start in starts {
        let end = start + name.len();
        let inside_word = start > 0
            && (bytes[start - 1].is_ascii_alphanumeric()
                || matches!(bytes[start - 1], b'_' | 0x80..));
        if inside_word
            || !bytes
                .get(start..end)
                .is_some_and(|found| found.eq_ignore_ascii_case(name.as_bytes()))
        {
            continue;
        }
        let rest = message[end..]
            .strip_prefix(['"', '\''])
            .unwrap_or(&message[end..])
            .trim_ascii_start();
        let Some(rest) = rest.strip_prefix([':', '=']) else {
            continue;
        };
        let value = rest.trim_ascii_start();
        if let Some(quote @ (b'"' | b'\'')) = value.bytes().next()
            && let Some(length) = memchr::memchr(quote, &value.as_bytes()[1..])
        {
            return &value[1..=length];
        }
        let length = value
            .bytes()
            .position(|b| b.is_ascii_whitespace() || matches!(b, b',' | b';'));
        let word = &value[..length.unwrap_or(value.len())];
        // In `user= host=a` and `user: host: a`, the next pair is not the value of an empty one.
        let is_next_pair = value.len() < rest.len()
            && (word.ends_with(':') || bytes[end] == b'=' && word.contains('='));
        return if is_next_pair {
            ""
        } else if word.contains('{') {
            word
        } else {
            word.trim_end_matches('}')
        };
    }
    ""
}

#[cfg(test)]
mod tests {
    use super::pair_value;

    #[test]
    fn pairs_in_a_message() {
        let message = r#"reseller: x Seller: s2, title="War and Peace";n=3 user= host=h {"id": 7}"#;
        for (name, value) in [
            ("seller", "s2"),
            ("title", "War and Peace"),
            ("n", "3"),
            ("user", ""),
            ("id", "7"),
            ("price", ""),
        ] {
            assert_eq!(pair_value(message, name), value, "{name}");
        }
    }
}
