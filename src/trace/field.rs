//! What a user can name in a condition or a column: a tag, or a `name: value` pair in the message.

use std::borrow::Cow;

use super::{Event, Tag, TagNames, message_pairs, time};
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
        let mut tag = Tag::named(name);
        // A source's `timestamp` or `ts` is not kept as a tag of its own, so such a name means `time`.
        if tag.alias_of() == Some(Tag::TIME) {
            tag = Tag::TIME;
        }
        let pair = match name.strip_prefix("msg.") {
            None | Some("") => None,
            Some(pair) => Some(pair.to_owned()),
        };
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
        let tag = self.tag.resolve_alias();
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

    /// The names of the `name: value` and `name=value` pairs in a message's first line.
    pub fn pair_names(message: &str) -> impl Iterator<Item = &str> {
        message_pairs::names(message)
    }

    /// The tags that a reader must supply for this field.
    pub fn tags(&self) -> impl Iterator<Item = Tag> + use<> {
        let message = if self.pair.is_some() {
            Some(Tag::MESSAGE)
        } else {
            None
        };
        std::iter::once(self.tag).chain(message)
    }

    /// Whether the field is the level, under any of its names.
    pub fn is_level(&self) -> bool {
        self.tag == Tag::LEVEL || self.tag.alias_of() == Some(Tag::LEVEL)
    }

    /// The value as text; empty if the event has none.
    #[inline(always)]
    pub fn value<'a>(&self, event: &Event<'a>) -> Cow<'a, str> {
        // The tags up to the message are the most used, and need only a look at their slot.
        if self.tag <= Tag::MESSAGE {
            event.get(self.tag).into()
        } else {
            self.rarer_value(event)
        }
    }

    fn rarer_value<'a>(&self, event: &Event<'a>) -> Cow<'a, str> {
        match self.tag {
            Tag::TIME => event.time.map(time::rfc3339).unwrap_or_default().into(),
            Tag::FILE_LINE => event.file_line.to_string().into(),
            Tag::ROUTING_KEY => event.own_key().unwrap_or("").into(),
            _ => self.tag_or_pair(event).into(),
        }
    }

    /// A tag that is itself called `msg.NAME`, as a nested JSON field may be, wins over the pair.
    #[inline]
    fn tag_or_pair<'a>(&self, event: &Event<'a>) -> &'a str {
        let value = event.get(self.tag);
        match &self.pair {
            Some(name) if value.is_empty() => message_pairs::value(event.get(Tag::MESSAGE), name),
            _ => value,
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_wins_over_a_pair_of_its_name() {
        let field = Field::parse("msg.price").unwrap();
        let event = Event::default().with(Tag::MESSAGE, "price: 5");
        assert_eq!(field.value(&event), "5");
        assert_eq!(field.value(&event.with(field.tag, "7")), "7");
    }
}
