//! The order of a timeline's columns: that in which the tags first have a value in the input.
//! Each thread notes the first uses that it sees, so the order does not depend on the threads.

use hashbrown::HashMap;

use crate::trace::{Event, Tag};

/// Where a tag first had a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct FirstUse {
    order: u64,
    place_in_event: usize,
    tag: Tag,
}

/// The first use of each tag that has had a value.
pub(super) struct FirstUses {
    /// The first uses of built-in tags, by the tag's index, so that the commonest tags need no
    /// hashing.
    built_in: Vec<Option<FirstUse>>,
    others: HashMap<Tag, Option<FirstUse>>,
}

impl FirstUses {
    pub fn new() -> Self {
        Self {
            built_in: vec![None; Tag::known().count()],
            others: HashMap::new(),
        }
    }

    #[inline]
    pub fn add(&mut self, event: &Event) {
        for (place_in_event, (tag, _)) in event.tags().enumerate() {
            let first = match self.built_in.get_mut(tag.index()) {
                Some(first) => first,
                None => self.others.entry(tag).or_default(),
            };
            if first.is_none_or(|first| event.order < first.order) {
                *first = Some(FirstUse {
                    order: event.order,
                    place_in_event,
                    tag,
                });
            }
        }
    }
}

/// The tags that any thread has seen, in the order of their first use.
pub(super) fn tags_in_order<'u>(threads: impl Iterator<Item = &'u FirstUses>) -> Vec<Tag> {
    let mut uses: Vec<&FirstUse> = Vec::new();
    for thread in threads {
        uses.extend(thread.built_in.iter().flatten());
        uses.extend(thread.others.values().flatten());
    }
    uses.sort_unstable();
    let mut tags = Vec::new();
    for first_use in uses {
        if !tags.contains(&first_use.tag) {
            tags.push(first_use.tag);
        }
    }
    tags
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(order: u64, tag: Tag) -> Event<'static> {
        let mut event = Event::default().with(tag, "value");
        event.order = order;
        event
    }

    #[test]
    fn tags_come_in_the_order_of_the_input_whichever_thread_saw_them() {
        let colour = Tag::named("colour");
        let size = Tag::named("size");
        let mut one = FirstUses::new();
        one.add(&event(3, colour));
        one.add(&event(4, size));
        let mut other = FirstUses::new();
        other.add(&event(2, Tag::AGENT));
        other.add(&event(1, size));
        let tags = tags_in_order([&one, &other].into_iter());
        assert_eq!(tags, [size, Tag::AGENT, colour]);
    }
}
