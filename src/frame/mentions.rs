//! The second pass of loading, on all cores: the agents and ids that each event mentions, its
//! request, and the ids of its span. An id is kept only as a hash.

use std::hash::BuildHasher;

use polars_arrow::array::UInt32Array;
use polars_arrow::bitmap::MutableBitmap;

use super::column::ColumnBuilder;
use super::content::{Place, Value, each_value};
use super::spans::SpanIds;
use super::{Frame, Row, numbering};
use crate::trace::text::Interner;
use crate::trace::{Event, Tag, TagNames, fold_name};
use crate::{Result, threads};

/// The tags that name a request, the best first.
pub const REQUEST_TAGS: [Tag; 3] = [Tag::TRACE_ID, Tag::REQUEST_ID, Tag::CONVERSATION];

/// Other names of such tags, in lower case and without separators. A name may also end with one, as
/// `http.req.id` and `x-correlation-id` do.
const REQUEST_NAMES: [&str; 4] = ["requestid", "reqid", "correlationid", "conversationid"];

/// An agent or an id in an event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mention {
    /// The event.
    pub row: Row,
    /// The number of the agent or of the id. The same id has different numbers in different runs.
    pub value: u32,
    /// The field that holds it, as a number of [`Mentions::fields`], if a selector can name one.
    pub field: Option<u16>,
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
    /// The names of the fields, as a selector spells them.
    pub fields: Interner,
}

impl Mentions {
    /// The agents that an event names.
    pub fn agents_of(&self, row: Row) -> &[Mention] {
        of_row(&self.agents, row)
    }

    /// The ids in an event.
    pub fn ids_of(&self, row: Row) -> &[Mention] {
        of_row(&self.ids, row)
    }
}

fn of_row(mentions: &[Mention], row: Row) -> &[Mention] {
    let start = mentions.partition_point(|mention| mention.row < row);
    take_row(&mut &mentions[start..], row)
}

/// What the second pass finds.
pub(super) struct Found {
    pub mentions: Mentions,
    pub requests: UInt32Array,
    pub request_count: u32,
    pub span_ids: SpanIds,
}

/// What the second pass finds in one page of events. Its fields are numbered within the page.
#[derive(Default)]
struct Page {
    mentions: Mentions,
    /// The hash of each id in `mentions.ids`.
    id_hashes: Vec<u64>,
    /// The hash of each row's request, if it has one.
    request_hashes: Vec<Option<u64>>,
    span_ids: SpanIds,
    /// A buffer for the name of a field.
    field_name: String,
}

/// Lists get room for this many mentions in each event, which costs nothing until it is used. A list
/// that grows is copied, and for a while takes twice its size.
const ROOM_PER_EVENT: usize = 4;

/// The pages so far.
#[derive(Default)]
struct Gathered {
    mentions: Mentions,
    id_hashes: Vec<u64>,
    /// By row.
    has_request: MutableBitmap,
    /// The hash of the request of each row that has a request.
    request_hashes: Vec<u64>,
    span_ids: SpanIds,
}

pub(super) fn read(frame: &Frame) -> Result<Found> {
    let mut gathered = Gathered::with_room(frame.row_count() as usize);
    let request_tags = request_tags(&frame.tag_names);
    let pages = (0..frame.store.page_count()).map(Ok);
    threads::map_in_order(
        pages,
        |page| Page::read(frame, &request_tags, page),
        |page| {
            gathered.add(page);
            Ok(())
        },
    )?;

    let mut mentions = gathered.mentions;
    let ids = numbering::number(&gathered.id_hashes, |index, id| {
        mentions.ids[index].value = id
    });
    mentions.shared_ids = ids.shared;
    drop(gathered.id_hashes);

    let mut numbers = vec![0; gathered.request_hashes.len()];
    let numbered = numbering::number(&gathered.request_hashes, |index, request| {
        numbers[index] = request
    });
    drop(gathered.request_hashes);
    let mut numbers = numbers.into_iter();
    let mut requests = ColumnBuilder::with_room(gathered.has_request.len());
    for has_request in gathered.has_request.iter() {
        requests.push(if has_request { numbers.next() } else { None });
    }
    Ok(Found {
        mentions,
        requests: requests.finish(),
        request_count: numbered.all,
        span_ids: gathered.span_ids,
    })
}

/// The id of an event's request, in the first of some tags that it has.
#[inline]
pub fn request_id<'a>(event: &Event<'a>, tags: &[Tag]) -> Option<&'a str> {
    let mut ids = tags.iter().map(|tag| event.get(*tag));
    ids.find(|id| !id.is_empty())
}

/// The tags that may name a request, the best first.
pub fn request_tags(names: &TagNames) -> Vec<Tag> {
    let mut tags = REQUEST_TAGS.to_vec();
    for (tag, name) in names.sorted() {
        let folded = fold_name(name).replace('.', "");
        if REQUEST_NAMES.iter().any(|known| folded.ends_with(known)) {
            tags.push(tag);
        }
    }
    tags
}

/// A hash that stands for an id within one run. 64 bits are enough: among traces of a billion ids
/// each, only about one in forty has a collision.
pub(super) fn hash_in_run(run: u32, id: impl std::hash::Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one((run, id))
}

/// A hash that is the same in every execution, for a value that belongs to no particular run.
pub(super) fn fixed_hash(value: impl std::hash::Hash) -> u64 {
    const ANY_RUN: u32 = 0;
    hash_in_run(ANY_RUN, value)
}

impl Page {
    fn read(frame: &Frame, request_tags: &[Tag], number: usize) -> Result<Self> {
        let mut page = Self::default();
        frame.store.each_event(number, |row, event| {
            page.add(frame, request_tags, row, event)
        })?;
        Ok(page)
    }

    #[inline]
    fn add(&mut self, frame: &Frame, request_tags: &[Tag], row: Row, event: &Event) {
        let run = frame.run(row);
        let request = request_id(event, request_tags);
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
                        // The ids are numbered once all pages have been read.
                        value: 0,
                        field,
                    });
                    self.id_hashes.push(hash_in_run(run, id));
                }
                Value::Number(_) | Value::Milliseconds(_) => {}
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
    fn with_room(rows: usize) -> Self {
        let mut gathered = Self::default();
        gathered.mentions.agents.reserve(ROOM_PER_EVENT * rows);
        gathered.mentions.ids.reserve(ROOM_PER_EVENT * rows);

        gathered.id_hashes.reserve(ROOM_PER_EVENT * rows);
        gathered.request_hashes.reserve(rows);
        gathered.span_ids.reserve(rows);
        gathered
    }

    fn add(&mut self, page: Page) {
        let all = &mut self.mentions;
        // The page's numbers for its fields are translated to the frame's.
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

        for hash in page.request_hashes {
            self.has_request.push(hash.is_some());
            if let Some(hash) = hash {
                self.request_hashes.push(hash);
            }
        }
        self.span_ids.append(page.span_ids);
    }
}

/// Removes a row's mentions from the front of a list, and returns them. The mentions of earlier rows
/// must have been taken already.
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
        let [loaf7, tray9] = [0, 1];
        assert_eq!(
            ids,
            [
                (0, loaf7, Some("msg.item")),
                (1, loaf7, Some("resource")),
                (1, tray9, None)
            ]
        );
        assert_eq!(mentions.shared_ids, 1);
        let agents: Vec<_> = mentions
            .agents
            .iter()
            .map(|agent| (agent.row, agent.value, agent.field))
            .collect();
        let oven = frame.agent(1);
        assert_eq!(agents, [(0, oven, None)]);
    }
}
