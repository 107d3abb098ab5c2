//! The second pass of loading, on all cores: the agents, ids and numbers that each event mentions, its
//! request, and the ids of its span. An id is kept only as a hash.

use std::hash::BuildHasher;

use hashbrown::HashMap;
use polars_arrow::array::{MutablePrimitiveArray, UInt32Array};

use super::content::{Place, Value, each_value};
use super::spans::SpanIds;
use super::{Frame, Row};
use crate::trace::text::Interner;
use crate::trace::{Event, Tag};
use crate::{Result, threads};

/// The tags that name a request, the best first.
const REQUEST_TAGS: [Tag; 3] = [Tag::TRACE_ID, Tag::REQUEST_ID, Tag::CONVERSATION];

/// An agent or an id in an event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mention {
    /// The event.
    pub row: Row,
    /// The agent's number, or a number that is the id's alone. No two runs share an id.
    pub value: u32,
    /// The field that holds it, as a number of [`Mentions::fields`], if a selector can name one.
    pub field: Option<u16>,
}

/// A number in an event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    /// The event.
    pub row: Row,
    /// Its tag, or the word before it in the message, as a number of [`Mentions::labels`].
    pub label: u32,
    /// A duration is in milliseconds, and a size in bytes.
    pub value: f64,
}

/// What the events mention. Each list is in the order of the rows.
#[derive(Default)]
pub struct Mentions {
    /// The names of agents.
    pub agents: Vec<Mention>,
    /// The ids.
    pub ids: Vec<Mention>,
    /// How many ids stand in more than one place. These have the lowest numbers.
    pub shared_ids: u32,
    /// The numbers.
    pub numbers: Vec<Number>,
    /// The names of the fields, as a selector spells them.
    pub fields: Interner,
    /// The labels of the numbers.
    pub labels: Interner,
}

/// What the second pass finds.
pub(super) struct Found {
    pub mentions: Mentions,
    pub requests: UInt32Array,
    pub request_count: u32,
    pub span_ids: SpanIds,
}

/// The same for one page, with names that are numbered within it.
#[derive(Default)]
struct Page {
    mentions: Mentions,
    /// For each of `mentions.ids`.
    id_hashes: Vec<u64>,
    /// For each row.
    request_hashes: Vec<Option<u64>>,
    span_ids: SpanIds,
    field_name: String,
}

/// The pages so far.
#[derive(Default)]
struct Gathered {
    mentions: Mentions,
    id_hashes: Vec<u64>,
    requests: MutablePrimitiveArray<u32>,
    request_numbers: HashMap<u64, u32>,
    span_ids: SpanIds,
}

pub(super) fn read(frame: &Frame) -> Result<Found> {
    let mut gathered = Gathered::default();
    gathered.requests.reserve(frame.row_count() as usize);
    let pages = (0..frame.store.page_count()).map(Ok);
    threads::map_in_order(
        pages,
        |page| Page::read(frame, page),
        |page| {
            gathered.add(page);
            Ok(())
        },
    )?;
    let Gathered {
        mut mentions,
        id_hashes,
        requests,
        request_numbers,
        span_ids,
    } = gathered;
    let request_count = request_numbers.len() as u32;
    drop(request_numbers);
    mentions.shared_ids = number_ids(&mut mentions.ids, &id_hashes);
    Ok(Found {
        mentions,
        requests: requests.freeze(),
        request_count,
        span_ids,
    })
}

/// Two of a billion ids have the same hash once in forty traces.
pub(super) fn hash_in_run(run: u32, id: impl std::hash::Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one((run, id))
}

impl Page {
    fn read(frame: &Frame, number: usize) -> Result<Self> {
        let mut page = Self::default();
        frame
            .store
            .each_event(number, |row, event| page.add(frame, row, event))?;
        Ok(page)
    }

    #[inline]
    fn add(&mut self, frame: &Frame, row: Row, event: &Event) {
        let run = frame.run(row);
        let request = REQUEST_TAGS
            .into_iter()
            .map(|tag| event.get(tag))
            .find(|id| !id.is_empty());
        self.request_hashes
            .push(request.map(|id| hash_in_run(run, id)));
        self.span_ids.add(row, run, event);
        let agent_named = |name: &str| frame.agent_named(name);
        each_value(
            event,
            &frame.tag_names,
            agent_named,
            |place, value| match value {
                Value::Agent(agent) => {
                    let field = self.field(frame, place);
                    self.mentions.agents.push(Mention {
                        row,
                        value: agent,
                        field,
                    });
                }
                Value::Id(id) => {
                    let field = self.field(frame, place);
                    self.mentions.ids.push(Mention {
                        row,
                        value: 0,
                        field,
                    });
                    self.id_hashes.push(hash_in_run(run, id));
                }
                Value::Number(value) => {
                    let label = match place {
                        Place::Tag(tag) => frame.tag_names.name(tag),
                        Place::Pair(word) | Place::After(word) => word,
                    };
                    let label = self.mentions.labels.id(label);
                    self.mentions.numbers.push(Number { row, label, value });
                }
            },
        );
    }

    fn field(&mut self, frame: &Frame, place: Place) -> Option<u16> {
        let name = match place {
            Place::Tag(tag) => frame.tag_names.name(tag),
            Place::Pair(name) => {
                self.field_name.clear();
                self.field_name.extend(["msg.", name]);
                &self.field_name
            }
            Place::After(_) => return None,
        };
        self.mentions.fields.id(name).try_into().ok()
    }
}

impl Gathered {
    fn add(&mut self, page: Page) {
        let all = &mut self.mentions;
        let fields: Vec<Option<u16>> = page
            .mentions
            .fields
            .names()
            .map(|name| all.fields.id(name).try_into().ok())
            .collect();
        let renumbered = |mention: Mention| {
            let field = mention.field.and_then(|field| fields[usize::from(field)]);
            Mention { field, ..mention }
        };
        all.agents
            .extend(page.mentions.agents.into_iter().map(renumbered));
        all.ids
            .extend(page.mentions.ids.into_iter().map(renumbered));
        self.id_hashes.extend(page.id_hashes);

        let labels: Vec<u32> = page
            .mentions
            .labels
            .names()
            .map(|name| all.labels.id(name))
            .collect();
        for number in page.mentions.numbers {
            all.numbers.push(Number {
                label: labels[number.label as usize],
                ..number
            });
        }
        for hash in page.request_hashes {
            let next = self.request_numbers.len() as u32;
            self.requests
                .push(hash.map(|hash| *self.request_numbers.entry(hash).or_insert(next)));
        }
        self.span_ids.append(page.span_ids);
    }
}

/// Numbers the ids, and returns how many stand in more than one place. Only those need a table.
fn number_ids(mentions: &mut [Mention], hashes: &[u64]) -> u32 {
    let mut sorted = hashes.to_vec();
    sorted.sort_unstable();
    let shared = sorted.chunk_by(|a, b| a == b).filter(|same| same.len() > 1);
    let numbers: HashMap<u64, u32> = shared.map(|same| same[0]).zip(0..).collect();
    drop(sorted);
    let mut next = numbers.len() as u32;
    for (mention, hash) in mentions.iter_mut().zip(hashes) {
        if let Some(number) = numbers.get(hash) {
            mention.value = *number;
        } else {
            mention.value = next;
            next += 1;
        }
    }
    numbers.len() as u32
}

/// Splits the mentions of a row off a list that has none of an earlier row.
pub fn take_row<'m>(mentions: &mut &'m [Mention], row: Row) -> &'m [Mention] {
    let count = mentions
        .iter()
        .take_while(|mention| mention.row == row)
        .count();
    let (own, later) = mentions.split_at(count);
    *mentions = later;
    own
}

#[cfg(test)]
mod tests {
    use crate::frame::sample::frame;

    #[test]
    fn a_mention_has_its_value_and_its_field() {
        let frame = frame(
            "1 shop order message=item:~loaf7~for~oven
             2 oven bake resource=loaf7 message=tray9",
        );
        let mentions = frame.mentions();
        let field = |field: Option<u16>| field.map(|field| mentions.fields.name(field.into()));
        let ids: Vec<_> = mentions
            .ids
            .iter()
            .map(|id| (id.row, id.value, field(id.field)))
            .collect();
        assert_eq!(
            ids,
            [
                (0, 0, Some("msg.item")),
                (1, 0, Some("resource")),
                (1, 1, None)
            ]
        );
        assert_eq!(mentions.shared_ids, 1);
        let agents: Vec<_> = mentions
            .agents
            .iter()
            .map(|agent| (agent.row, agent.value, agent.field))
            .collect();
        assert_eq!(agents, [(0, frame.agent(1), None)]);
    }
}
