//! The names of a trace's tags. A tag that is not built in is only a fingerprint, so whatever prints
//! it looks its name up here.

use hashbrown::HashMap;

use super::Tag;

/// The names of the tags of one trace.
#[derive(Clone, Debug, Default)]
pub struct TagNames {
    names: HashMap<Tag, String>,
}

impl TagNames {
    /// The most different tags that one trace may have, beside the built-in ones and those that a user names.
    pub const LIMIT: usize = 4000;

    /// Gives a tag a name, unless it has one.
    pub fn insert(&mut self, tag: Tag, name: &str) {
        if !tag.is_known() {
            self.names.entry(tag).or_insert_with(|| name.to_owned());
        }
    }

    /// Whether a tag is built in or has a name here. An alias that only a user typed has no name here.
    pub fn contains(&self, tag: Tag) -> bool {
        tag.is_known() || self.names.contains_key(&tag)
    }

    /// Whether a tag has a name already, or [`TagNames::LIMIT`] leaves room for one more.
    pub fn has_room_for(&self, tag: Tag) -> bool {
        self.contains(tag) || self.names.len() < Self::LIMIT
    }

    /// Adds the names of another trace.
    pub fn extend(&mut self, other: &TagNames) {
        for (tag, name) in &other.names {
            self.insert(*tag, name);
        }
    }

    /// The tags that are not built in, with their names, in the order of the names.
    pub fn sorted(&self) -> Vec<(Tag, &str)> {
        let mut all: Vec<(Tag, &str)> = self
            .names
            .iter()
            .map(|(tag, name)| (*tag, name.as_str()))
            .collect();
        all.sort_unstable_by_key(|(_, name)| *name);
        all
    }

    /// A tag's name. It is empty for a tag that the trace has not met.
    #[inline]
    pub fn name(&self, tag: Tag) -> &str {
        if tag.is_known() {
            return tag.built_in_name();
        }
        match self.names.get(&tag) {
            Some(name) => name,
            None => "",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_trace_does_not_use_up_the_tags_of_another() {
        let mut full = TagNames::default();
        for number in 0..TagNames::LIMIT {
            let name = format!("key{number}");
            full.insert(Tag::named(&name), &name);
        }
        assert_eq!(full.name(Tag::named("key7")), "key7");
        assert!(full.has_room_for(Tag::named("key7")));
        assert!(!full.has_room_for(Tag::named("device")));
        assert!(TagNames::default().has_room_for(Tag::named("device")));
    }
}
