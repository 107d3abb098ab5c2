//! One event, borrowed from wherever its text lies. Readers fill one and reuse it for the next.

use super::time::MILLISECOND;
use super::{AnnotationReader, Level, Tag, number};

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
    /// The values of the standard tags, by [`Tag::index`].
    slots: [&'a str; Tag::SLOTS],
    /// The other tags, of which an event has so few that a search is quicker than a table.
    others: Vec<(Tag, &'a str)>,
}

impl<'a> Event<'a> {
    /// The value of `routing_key` when the source gave an empty key. The empty text cannot serve,
    /// since it means that the source gave no key.
    pub const EMPTY_KEY: &'static str = "\0";

    /// The low bits of `order` that hold the position in the input; they suffice for a terabyte.
    /// The bits above them hold the input's index.
    const POSITION_BITS: u32 = 40;

    /// The `order` of an event at some position within the input file of this index.
    pub fn place(input: usize, position: u64) -> u64 {
        ((input as u64) << Self::POSITION_BITS) | position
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

    /// Gives a tag a value, and drops any value that the tag had.
    pub fn replace(&mut self, tag: Tag, value: &'a str) {
        self.others.retain(|(other, _)| *other != tag);
        self.set(tag, value);
    }

    /// The value of a tag.
    #[inline]
    pub fn get(&self, tag: Tag) -> &'a str {
        if let Some(value) = self.slots.get(tag.index()) {
            return value;
        }
        for &(other, value) in &self.others {
            if other == tag {
                return value;
            }
        }
        ""
    }

    /// The values of [`Tag::KEY_WORDS`], which have the first slots.
    #[inline]
    pub fn key_words(&self) -> &[&'a str] {
        &self.slots[..Tag::KEY_WORDS.len()]
    }

    /// Gives a tag its value. A tag that is not standard keeps the first value that it is given.
    #[inline]
    pub fn set(&mut self, tag: Tag, value: &'a str) {
        if let Some(slot) = self.slots.get_mut(tag.index()) {
            *slot = value;
        } else if !value.is_empty() {
            self.others.push((tag, value));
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
        let standard_tags = self
            .slots
            .iter()
            .enumerate()
            .map(|(index, value)| (Tag::from_index(index), *value))
            .filter(|(_, value)| !value.is_empty());
        standard_tags.chain(self.others.iter().copied())
    }

    /// The tags that are not standard.
    pub fn other_tags(&self) -> &[(Tag, &'a str)] {
        &self.others
    }

    /// The level, if it is one of the six.
    pub fn level(&self) -> Option<Level> {
        Level::parse(self.get(Tag::LEVEL))
    }

    /// Its action, or its template where it has none.
    pub fn action_or_template(&self) -> &'a str {
        match self.get(Tag::ACTION) {
            "" => self.get(Tag::TEMPLATE),
            action => action,
        }
    }

    /// The name of the event's run. Input that is not cut into runs is the run `all`.
    pub fn run(&self) -> &'a str {
        match self.get(Tag::RUN) {
            "" => "all",
            run => run,
        }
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

    /// The event's own duration in nanoseconds, if it is a span.
    pub fn duration(&self) -> Option<i64> {
        let millis = number::parse(self.get(Tag::DURATION))?;
        Some((millis * MILLISECOND as f64).round() as i64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_that_is_not_standard_keeps_its_first_value_until_it_is_replaced() {
        let mut event = Event::default();
        event.set(Tag::HOST, "first");
        event.set(Tag::HOST, "second");
        assert_eq!(event.get(Tag::HOST), "first");
        event.replace(Tag::HOST, "third");
        assert_eq!(event.tags().collect::<Vec<_>>(), [(Tag::HOST, "third")]);
    }

    #[test]
    fn order_goes_by_input_and_then_by_position() {
        assert!(Event::place(0, 1_000_000) < Event::place(1, 0));
        assert_eq!(Event::input_of(Event::place(7, 1_000_000)), 7);
    }
}
