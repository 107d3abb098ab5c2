//! What `--by` means for a chart: the groups that some tags put events in.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::collections::BTreeMap;

use hashbrown::HashMap;

use crate::Result;
use crate::frame::{role_of, write_endpoint};
use crate::ingest::{Request, Trace};
use crate::trace::{AnnotationWriter, Event, Field, Tag, TextList, number};

/// With more groups than this, colours repeat so often that a list of them all is of no use.
const MOST_KNOWN_GROUPS: usize = 1000;

/// The values that some events share, one for each tag of a [`Grouping`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Group(pub Vec<String>);

impl Group {
    pub(super) fn of_list(values: TextList) -> Self {
        Self(values.texts().map(str::to_owned).collect())
    }

    /// The group for people.
    pub fn name(&self) -> String {
        let values = self.0.iter().map(|value| match value.as_str() {
            "" => "(none)",
            value => value,
        });
        values.collect::<Vec<_>>().join(" · ")
    }

    /// Orders two groups by the first value in which they differ.
    pub fn order(&self, other: &Self) -> Ordering {
        let pairs = self.0.iter().zip(&other.0);
        let mut orders = pairs.map(|(own, other)| number::order(own, other));
        let first_difference = orders.find(|order| order.is_ne());
        first_difference.unwrap_or_else(|| self.0.cmp(&other.0))
    }
}

/// A value that is worked out for an event which has no tag of that name.
#[derive(Clone, Copy, PartialEq)]
enum Derived {
    Endpoint,
    Role,
}

impl Derived {
    fn named(name: &str) -> Option<Self> {
        match name.to_lowercase().as_str() {
            "endpoint" => Some(Self::Endpoint),
            "role" => Some(Self::Role),
            _ => None,
        }
    }

    fn tags(self) -> &'static [Tag] {
        match self {
            Self::Endpoint => &[Tag::ACTION, Tag::METHOD, Tag::RESOURCE],
            Self::Role => &[Tag::AGENT],
        }
    }

    fn write(self, event: &Event, values: &mut AnnotationWriter) {
        match self {
            Self::Endpoint => ENDPOINT.with_borrow_mut(|endpoint| {
                endpoint.clear();
                write_endpoint(event, endpoint);
                values.text(endpoint);
            }),
            Self::Role => ROLES.with_borrow_mut(|roles| {
                let agent = event.get(Tag::AGENT);
                if roles.len() > MOST_REMEMBERED_ROLES {
                    roles.clear();
                }
                values.text(roles.entry_ref(agent).or_insert_with(|| role_of(agent)));
            }),
        }
    }
}

const MOST_REMEMBERED_ROLES: usize = 100_000;

thread_local! {
    /// The role of each agent that a thread has seen. Working it out takes as long as reading an event.
    static ROLES: RefCell<HashMap<String, String>> = RefCell::default();
    /// A buffer that serves event after event.
    static ENDPOINT: RefCell<String> = RefCell::default();
}

#[derive(Clone)]
struct Key {
    field: Field,
    derived: Option<Derived>,
}

/// The tags by which events are grouped. With none, all events are one group.
#[derive(Clone, Default)]
pub struct Grouping {
    keys: Vec<Key>,
}

impl Grouping {
    /// Groups by some fields. Where an event has no such tag, `endpoint` is its HTTP method and path or
    /// else its action, with the ids masked, and `role` is its agent without the instance.
    pub fn by(fields: &[Field]) -> Self {
        let key = |field: &Field| Key {
            field: field.clone(),
            derived: Derived::named(&field.name),
        };
        Self {
            keys: fields.iter().map(key).collect(),
        }
    }

    /// Groups by role.
    pub fn by_role() -> Self {
        Self::by(&Vec::from_iter(Field::parse("role").ok()))
    }

    /// Whether all events are one group.
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// The names of the tags, as the user typed them.
    pub fn names(&self) -> Vec<String> {
        self.keys.iter().map(|key| key.field.name.clone()).collect()
    }

    /// The fields that a trace must have.
    pub fn required_fields(&self) -> impl Iterator<Item = &Field> {
        let plain = self.keys.iter().filter(|key| key.derived.is_none());
        plain.map(|key| &key.field)
    }

    /// The tags that a reader must supply.
    pub fn tags(&self) -> Vec<Tag> {
        let mut tags = Vec::new();
        for key in &self.keys {
            tags.extend(key.field.tags());
            tags.extend(key.derived.map_or(&[][..], Derived::tags));
        }
        tags
    }

    /// Appends an event's values.
    #[inline]
    pub fn write(&self, event: &Event, values: &mut AnnotationWriter) {
        for key in &self.keys {
            let value = key.field.value(event);
            match key.derived {
                Some(derived) if value.is_empty() => derived.write(event, values),
                _ => values.text(&value),
            }
        }
    }

    /// An event's group.
    pub fn group_of(&self, event: &Event) -> Group {
        let mut values = AnnotationWriter::default();
        self.write(event, &mut values);
        Group::of_list(values.as_list())
    }

    /// The names of the groups at the start of a trace's files, with how many events each has there, whatever
    /// the trace's filter keeps. Every chart of the trace finds the same, so they can settle the colours.
    pub fn known_groups(&self, trace: &Trace) -> Result<BTreeMap<String, u64>> {
        let mut counts = BTreeMap::new();
        if self.is_empty() {
            return Ok(counts);
        }
        let request = Request::tags(self.tags()).unfiltered().sampled();
        let start = <(AnnotationWriter, HashMap<String, u64>)>::default;
        let parts = trace.scan(&request, start, |(values, seen), event| {
            values.clear();
            self.write(event, values);
            if seen.len() <= MOST_KNOWN_GROUPS {
                *seen.entry_ref(values.as_list().packed()).or_default() += 1;
            }
            Ok(())
        })?;
        for (packed, count) in parts.iter().flat_map(|(_, seen)| seen) {
            let name = Group::of_list(TextList::from_packed(packed)).name();
            *counts.entry(name).or_default() += count;
        }
        if counts.len() > MOST_KNOWN_GROUPS {
            counts.clear();
        }
        Ok(counts)
    }
}
