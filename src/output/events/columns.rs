//! Chooses the few columns of events that a person wants to see, out of all the tags that they have.

use crate::trace::{Field, Tag, TagNames};

/// The most columns of a source's own tags. More would not fit on a screen.
const MAX_OWN_TAGS: usize = 8;

/// The columns of a table for people, given the tags that the events have.
pub fn readable_columns(tags: &[Tag], names: &TagNames) -> Vec<Field> {
    let has = |tag: Tag| tags.contains(&tag);
    let what_happened = if has(Tag::ACTION) {
        Tag::ACTION
    } else {
        Tag::CLASS
    };
    let usual = [
        Tag::RUN,
        Tag::AGENT_TYPE,
        Tag::AGENT,
        Tag::LEVEL,
        what_happened,
        Tag::RECEIVER,
        Tag::RESOURCE,
        Tag::DURATION,
    ];

    let mut chosen = vec![Tag::TIME];
    chosen.extend(usual.into_iter().filter(|tag| has(*tag)));
    if has(Tag::ROUTING_KEY) && !has(Tag::ACTION) {
        chosen.push(Tag::ROUTING_KEY);
    }
    if has(Tag::MESSAGE) {
        chosen.push(Tag::MESSAGE);
    } else if !has(Tag::DURATION) {
        // With no message to show, the source's own tags are shown to say what happened.
        let own_tags = tags.iter().filter(|tag| is_own_tag(**tag, names));
        chosen.extend(own_tags.take(MAX_OWN_TAGS));
    }
    chosen
        .into_iter()
        .map(|tag| Field::of_tag(tag, names))
        .collect()
}

fn is_own_tag(tag: Tag, names: &TagNames) -> bool {
    !tag.is_standard() && names.contains(tag) && !Tag::LINKS.contains(&tag)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn columns_for(tag_names: &[&str]) -> Vec<String> {
        let mut names = TagNames::default();
        let mut tags = Vec::new();
        for name in tag_names {
            names.insert(Tag::named(name), name);
            tags.push(Tag::named(name));
        }
        let fields = readable_columns(&tags, &names);
        fields.into_iter().map(|field| field.name).collect()
    }

    #[test]
    fn an_action_stands_for_the_class_and_the_key() {
        assert_eq!(
            columns_for(&["message", "routing_key", "class", "action", "agent"]),
            ["time", "agent", "action", "message"]
        );
        assert_eq!(
            columns_for(&["message", "routing_key", "class"]),
            ["time", "class", "routing_key", "message"]
        );
    }

    #[test]
    fn own_tags_show_only_where_there_is_no_message() {
        assert_eq!(columns_for(&["device", "trace_id"]), ["time", "device"]);
        assert_eq!(columns_for(&["device", "message"]), ["time", "message"]);
    }
}
