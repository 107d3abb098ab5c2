//! A trace that is loaded whole, as polars columns, with the one meaning of the words that analyses share.
//! This module uses `trace`, `query` and `ingest`.
//!
//! | word | meaning | defined in |
//! |---|---|---|
//! | id | a word that tells one thing from others of its sort | [`trace::ids`](crate::trace::ids) |
//! | role | an agent without its instance | [`role_of`] |
//! | kind | a role, a level, and an action or template with its ids masked | [`Kind`] |
//! | request | the events that share a trace, request or conversation id | [`Frame::request`] |
//! | link | what leads to an event | [`Link`], and [`Callee`] for an error |
//! | measure | numbers over time that belong to a role, or to the edge between two | [`Measure`] |
//! | usual | a measure's distribution in the reference | [`usual`] |
//!
//! Runs, agents, roles, kinds and requests are numbered from 0, and the columns hold those numbers.

mod column;
mod content;
mod copies;
mod files;
mod form;
mod kind;
mod links;
mod lives;
mod load;
mod measures;
mod mentions;
mod naming;
mod numbering;
mod numbers;

mod role;
mod silences;
mod spans;
mod statements;
mod store;
mod twins;
pub mod usual;
mod words;

use polars::prelude::{DataFrame, Int64Chunked, IntoColumn, UInt32Chunked};
use polars_arrow::array::{Int64Array, StaticArray, UInt32Array};
use rayon::iter::{IntoParallelIterator, ParallelIterator};

pub use content::{number_after, reported_millis};
pub use files::File;
pub use form::{ByForm, Form};
pub use kind::{Kind, Operation, action_of, write_endpoint};
pub use links::{Actor, Link};
pub use lives::Life;
pub use measures::{FLOOR_OF_DELAY, FLOOR_OF_NUMBER, Measure, Sample, Sampler};
pub use mentions::{Mention, Mentions, REQUEST_TAGS, request_id, request_tags, take_row};
pub use naming::{Callee, Directory};
pub use numbers::{Number, Numbers};
pub use role::{role_among, role_of};
pub use words::{Word, words_of};

use crate::Result;
use crate::query::Selector;

use crate::trace::text::Interner;
use crate::trace::{Batch, Event, Level, Sighting, Tag, TagNames};

use links::Links;
use store::Store;

/// An event's place in a frame. Within a run, that is the order of the timeline.
pub type Row = u32;

/// One execution or one case.
#[derive(Clone, Debug)]
pub struct Run {
    /// Its name.
    pub name: String,
    /// Whether it was given as a baseline.
    pub is_baseline: bool,
}

/// A role within one run.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RoleInRun {
    /// A number of [`Frame::runs`].
    pub run: u32,
    /// A number of [`Frame::roles`].
    pub role: u32,
}

impl RoleInRun {
    /// The role and the run of an event.
    #[inline]
    pub fn of(frame: &Frame, row: Row) -> Self {
        Self {
            run: frame.run(row),
            role: frame.role(row),
        }
    }
}

/// The events of a trace and of its baselines.
pub struct Frame {
    columns: Columns,
    links: Links,
    mentions: Mentions,
    request_count: u32,
    files: Vec<File>,
    file_moves: files::FileMoves,
    /// Each event of a [twin](Frame::twin), in order, with the number of its statement.
    twins: Vec<(Row, u32)>,
    runs: Vec<Run>,
    agents: Interner,
    /// The role of each agent.
    agent_roles: Vec<u32>,
    roles: Interner,
    actions: Interner,

    kinds: Vec<Kind>,
    /// The form of each kind.
    forms: Vec<Form>,
    /// By kind, whether any of its times has a part of a second.
    fine_kinds: Vec<bool>,
    tag_names: TagNames,
    store: Store,
}

struct Columns {
    time: Int64Array,
    duration: Int64Array,
    run: UInt32Array,
    agent: UInt32Array,
    kind: UInt32Array,
    request: UInt32Array,
}

impl Frame {
    /// The frame's columns, which it shares with the result: `time` and `duration` in nanoseconds,
    /// `run`, `agent`, `kind`, `request`, and for each [`Link`] the row that it comes from.
    pub fn table(&self) -> Result<DataFrame> {
        let nanos = |name: &str, array: &Int64Array| {
            Int64Chunked::with_chunk(name.into(), array.clone()).into_column()
        };
        let numbers = |name: &str, array: &UInt32Array| {
            UInt32Chunked::with_chunk(name.into(), array.clone()).into_column()
        };
        let mut columns = vec![
            nanos("time", &self.columns.time),
            nanos("duration", &self.columns.duration),
            numbers("run", &self.columns.run),
            numbers("agent", &self.columns.agent),
            numbers("kind", &self.columns.kind),
            numbers("request", &self.columns.request),
        ];
        for link in Link::ALL {
            columns.push(numbers(link.name(), self.links.column(link)));
        }
        Ok(DataFrame::new(self.row_count() as usize, columns)?)
    }

    /// How many events there are.
    pub fn row_count(&self) -> Row {
        self.columns.kind.len() as Row
    }

    /// When an event happened, in nanoseconds since 1970.
    #[inline]
    pub fn time(&self, row: Row) -> Option<i64> {
        self.columns.time.get(row as usize)
    }

    /// Whether an event is of a kind whose times are all in whole seconds.
    #[inline]
    pub fn has_coarse_time(&self, row: Row) -> bool {
        !self.fine_kinds[self.kind(row) as usize]
    }

    /// How many nanoseconds an event lasted, if it is a span.
    #[inline]
    pub fn duration(&self, row: Row) -> Option<i64> {
        self.columns.duration.get(row as usize)
    }

    /// When an event's outcome was known.
    #[inline]
    pub fn end(&self, row: Row) -> Option<i64> {
        let start = self.time(row)?;
        let duration = self.duration(row).unwrap_or(0);
        Some(start.saturating_add(duration))
    }

    /// The nanoseconds from one event to another, if both have times.
    #[inline]
    pub fn nanos_between(&self, first: Row, second: Row) -> Option<i64> {
        Some(self.time(second)?.saturating_sub(self.time(first)?))
    }

    /// An event's run, as a number of [`Frame::runs`].
    #[inline]
    pub fn run(&self, row: Row) -> u32 {
        self.columns.run.value(row as usize)
    }

    /// Whether an event is of a baseline.
    #[inline]
    pub fn is_baseline(&self, row: Row) -> bool {
        self.runs[self.run(row) as usize].is_baseline
    }

    /// An event's agent, as a number of [`Frame::agents`].
    #[inline]
    pub fn agent(&self, row: Row) -> u32 {
        self.columns.agent.value(row as usize)
    }

    /// An event's kind, as a number of [`Frame::kinds`].
    #[inline]
    pub fn kind(&self, row: Row) -> u32 {
        self.columns.kind.value(row as usize)
    }

    /// An event's level, if it is one of the six.
    #[inline]
    pub fn level(&self, row: Row) -> Option<Level> {
        self.kinds[self.kind(row) as usize].level
    }

    /// The role of an event's agent, as a number of [`Frame::roles`].
    #[inline]
    pub fn role(&self, row: Row) -> u32 {
        self.role_of_agent(self.agent(row))
    }

    /// An event's request: the events of its run that have the same `trace_id`, or else the same
    /// `request_id`, or else the same `conversation`, or else the same in a tag such as `correlation_id`.
    #[inline]
    pub fn request(&self, row: Row) -> Option<u32> {
        self.columns.request.get(row as usize)
    }

    /// How many requests there are.
    pub fn request_count(&self) -> u32 {
        self.request_count
    }

    /// The event from which a link leads to this one. No event has two links of one kind.
    #[inline]
    pub fn linked_from(&self, row: Row, link: Link) -> Option<Row> {
        self.links.column(link).get(row as usize)
    }

    /// The agents and ids that the events mention.
    pub fn mentions(&self) -> &Mentions {
        &self.mentions
    }

    /// The runs: those of the trace, and then those of each baseline.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The names of the agents.
    pub fn agents(&self) -> &Interner {
        &self.agents
    }

    /// An agent's role.
    #[inline]
    pub fn role_of_agent(&self, agent: u32) -> u32 {
        self.agent_roles[agent as usize]
    }

    /// The names of the roles.
    pub fn roles(&self) -> &Interner {
        &self.roles
    }

    /// The actions and templates, with their ids masked.
    pub fn actions(&self) -> &Interner {
        &self.actions
    }

    /// The kinds of event.
    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    /// The names of the tags.
    pub fn tag_names(&self) -> &TagNames {
        &self.tag_names
    }

    /// The name of a tag.
    pub fn tag_name(&self, tag: Tag) -> &str {
        self.tag_names.name(tag)
    }

    #[inline]
    fn agent_named(&self, name: &str) -> Option<u32> {
        if name.is_empty() {
            None
        } else {
            self.agents.find(name)
        }
    }

    /// The rows whose events match a selector, in order.
    pub fn matching(&self, selector: &Selector) -> Result<Vec<Row>> {
        let add = |rows: &mut Vec<Row>, row, event: &Event| {
            if selector.matches(event) {
                rows.push(row);
            }
        };
        self.fold(add, |mut earlier, later| {
            earlier.extend(later);
            earlier
        })
    }

    /// Calls `add` with every row and its whole event, on all cores, and merges what they have gathered.
    pub fn fold<S: Default + Send>(
        &self,
        add: impl Fn(&mut S, Row, &Event) + Sync,
        merge: impl Fn(S, S) -> S + Sync,
    ) -> Result<S> {
        let add_page = |mut state: S, page: usize| {
            self.store
                .each_event(page, |row, event| add(&mut state, row, event))?;
            Ok(state)
        };
        let pages = (0..self.store.page_count()).into_par_iter();
        let states = pages.try_fold(S::default, add_page);
        states.try_reduce(S::default, |one, other| Ok(merge(one, other)))
    }

    /// Calls `visit` with each of some rows and its whole event, in the order of the rows.
    pub fn each_event(&self, rows: &[Row], mut visit: impl FnMut(Row, &Event)) -> Result<()> {
        let mut rows = rows.to_vec();
        rows.sort_unstable();
        rows.dedup();
        for on_page in rows.chunk_by(|a, b| self.store.page_of(*a) == self.store.page_of(*b)) {
            let page = self.store.page_of(on_page[0]);
            let batch = self.store.read(page)?;
            for &row in on_page {
                let index_in_page = (row - self.store.first_row(page)) as usize;
                visit(row, &batch.event(index_in_page));
            }
        }
        Ok(())
    }

    /// What a person needs to recognise each of some events, in the order in which they are given.
    pub fn sightings(&self, rows: &[Row]) -> Result<Vec<Sighting>> {
        let mut by_row = hashbrown::HashMap::new();
        self.each_event(rows, |row, event| {
            by_row.insert(row, Sighting::of(event));
        })?;
        Ok(rows.iter().map(|row| by_row[row].clone()).collect())
    }

    /// Copies of some events, in the order of their rows.
    pub fn copy(&self, rows: &[Row]) -> Result<Batch> {
        let mut copies = Batch::default();
        self.each_event(rows, |_, event| copies.push(event, event.tags()))?;
        Ok(copies)
    }
}

#[cfg(test)]
pub(crate) mod sample {
    //! Small frames for tests.

    use super::Frame;
    use crate::trace::time::MILLISECOND;
    use crate::trace::{Batch, Event, Tag, TagNames};

    /// A frame of events, one on a line: milliseconds, agent, action, and then `tag=value` words.
    /// A `~` in a value stands for a space.
    pub fn frame(lines: &str) -> Frame {
        let mut batch = Batch::default();
        let mut tag_names = TagNames::default();
        for line in lines.lines().filter(|line| !line.trim().is_empty()) {
            let words: Vec<String> = line
                .split_whitespace()
                .map(|word| word.replace('~', " "))
                .collect();
            let [millis, agent, action, pairs @ ..] = &words[..] else {
                panic!("too few words in `{line}`");
            };
            let mut event = Event::default()
                .with(Tag::AGENT, agent)
                .with(Tag::ACTION, action);
            event.time = Some(millis.parse::<i64>().unwrap() * MILLISECOND);
            for pair in pairs {
                let (name, value) = pair.split_once('=').unwrap();
                tag_names.insert(Tag::named(name), name);
                event.set(Tag::named(name), value);
            }
            batch.push(&event, event.tags());
        }
        Frame::of_events(batch, tag_names).unwrap()
    }
}
