//! One event, borrowed from wherever its text lies. Readers fill one and reuse it for the next.

use super::{AnnotationReader, Level, Tag};

/// One logged event. A tag with no value reads as the empty string.
#[derive(Clone, Debug, Default)]
pub struct Event<'a> {
    /// Nanoseconds since 1970 in UTC, if the source gives a time.
    pub time: Option<i64>,
    /// The line of its file at which the event starts, from 1.
    pub file_line: u64,
    /// Its place in the input, which orders events of equal time. See [`Event::place`].
    pub order: u64,
    /// What was worked out about it while reading, if it comes from an annotated timeline.
    pub annotation: AnnotationReader<'a>,
    slots: [&'a str; Tag::SLOTS],
    others: Vec<(Tag, &'a str)>,
}

impl<'a> Event<'a> {
    /// The value of `routing_key` for a source's own key that is empty, which is not the same as none.
    pub const EMPTY_KEY: &'static str = "\0";

    const POSITION_BITS: u32 = 40;

    /// The `order` of an event at some position within the input file of this index.
    pub fn place(input: usize, position: u64) -> u64 {
        (input as u64) << Self::POSITION_BITS | position
    }

    /// The index of the input file that the event was read from.
    #[inline]
    pub fn input(&self) -> usize {
        Self::input_of(self.order)
    }

    /// The index of the input file of an event with this `order`.
    #[inline]
    pub fn input_of(order: u64) -> usize {
        (order >> Self::POSITION_BITS) as usize
    }

    /// The event with another value for one tag.
    pub fn with(mut self, tag: Tag, value: &'a str) -> Self {
        self.replace(tag, value);
        self
    }

    /// Gives a tag a value in the place of any that it has.
    pub fn replace(&mut self, tag: Tag, value: &'a str) {
        self.others.retain(|(other, _)| *other != tag);
        self.set(tag, value);
    }

    /// The value of a tag.
    #[inline]
    pub fn get(&self, tag: Tag) -> &'a str {
        match self.slots.get(tag.index()) {
            Some(value) => value,
            None => self
                .others
                .iter()
                .find(|(other, _)| *other == tag)
                .map_or("", |(_, value)| value),
        }
    }

    /// The values of [`Tag::KEY_WORDS`], which have the first slots.
    #[inline]
    pub fn key_words(&self) -> &[&'a str] {
        &self.slots[..Tag::KEY_WORDS.len()]
    }

    /// Gives a tag its value. A tag that is not standard keeps the first value that it is given.
    #[inline]
    pub fn set(&mut self, tag: Tag, value: &'a str) {
        match self.slots.get_mut(tag.index()) {
            Some(slot) => *slot = value,
            None if value.is_empty() => {}
            None => self.others.push((tag, value)),
        }
    }

    /// Gives a tag a value unless it has one.
    #[inline]
    pub fn set_default(&mut self, tag: Tag, value: &'a str) {
        if self.get(tag).is_empty() {
            self.set(tag, value);
        }
    }

    /// Forgets the time and every tag.
    #[inline]
    pub fn clear(&mut self) {
        self.time = None;
        self.slots = [""; Tag::SLOTS];
        self.others.clear();
    }

    /// Every tag that has a value.
    pub fn tags(&self) -> impl Iterator<Item = (Tag, &'a str)> {
        let slots = self
            .slots
            .iter()
            .enumerate()
            .map(|(index, value)| (Tag::from_index(index), *value));
        slots
            .filter(|(_, value)| !value.is_empty())
            .chain(self.others.iter().copied())
    }

    /// The tags that are not standard.
    pub fn other_tags(&self) -> &[(Tag, &'a str)] {
        &self.others
    }

    /// The level, if it is one of the six.
    pub fn level(&self) -> Option<Level> {
        Level::parse(self.get(Tag::LEVEL))
    }

    /// What kind of event this is: its action, or its template where it has none.
    pub fn kind(&self) -> &'a str {
        Some(self.get(Tag::ACTION))
            .filter(|action| !action.is_empty())
            .unwrap_or(self.get(Tag::TEMPLATE))
    }

    /// The name of the event's run. Input that is not cut into runs is the run `all`.
    pub fn run(&self) -> &'a str {
        Some(self.get(Tag::RUN))
            .filter(|run| !run.is_empty())
            .unwrap_or("all")
    }

    /// The routing key that the source gave, if it gave one.
    #[inline]
    pub fn own_key(&self) -> Option<&'a str> {
        match self.get(Tag::ROUTING_KEY) {
            "" => None,
            Self::EMPTY_KEY => Some(""),
            key => Some(key),
        }
    }

    /// Whether it is a span that its parent only started, as the sender of a message starts its consumer.
    pub fn is_detached_span(&self) -> bool {
        self.get(Tag::PARENT_LINK) == Tag::FOLLOWS_FROM || self.get(Tag::SPAN_KIND) == "consumer"
    }

    /// The event's own duration in nanoseconds, if it is a span.
    pub fn duration(&self) -> Option<i64> {
        super::number::parse(self.get(Tag::DURATION)).map(|ms| (ms * 1e6).round() as i64)
    }
}

/// An owned copy of what a person needs to recognise an event and find its source line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sighting {
    /// When it happened.
    pub time: Option<i64>,
    /// Who logged it.
    pub agent: String,
    /// Its action, or its template.
    pub action: String,
    /// Whether it has no action of its own.
    pub is_templated: bool,
    /// Its level.
    pub level: String,
    /// Its message.
    pub message: String,
    /// The file that holds it.
    pub file: String,
    /// Its line there.
    pub file_line: u64,
}

impl Sighting {
    /// The tags that a sighting copies.
    pub const TAGS: [Tag; 5] = [Tag::AGENT, Tag::ACTION, Tag::LEVEL, Tag::MESSAGE, Tag::FILE];

    /// Copies from an event.
    pub fn of(event: &Event) -> Self {
        Self {
            time: event.time,
            agent: event.get(Tag::AGENT).into(),
            action: event.kind().into(),
            is_templated: event.get(Tag::ACTION).is_empty(),
            level: event.get(Tag::LEVEL).into(),
            message: event.get(Tag::MESSAGE).into(),
            file: event.get(Tag::FILE).into(),
            file_line: event.file_line,
        }
    }

    /// What happened, in the log's words: the action and the message, but no template beside its message.
    pub fn gist(&self) -> String {
        match (self.action.as_str(), self.message.as_str()) {
            (action, "") => action.into(),
            (_, message) if self.is_templated => message.into(),
            (action, message) => format!("{action} ({message})"),
        }
    }

    /// `file:line`.
    pub fn source(&self) -> String {
        format!("{}:{}", self.file, self.file_line)
    }
}
