//! From timelines to a frame, in two passes. The first numbers the runs, agents and kinds. The second
//! reads what the events mention, since an agent may be named before it logs anything.

use hashbrown::HashMap;
use polars_arrow::array::UInt32Array;

use super::column::ColumnBuilder;
use super::copies::SpanCopies;
use super::files::FileMoves;
use super::kind::action_of;
use super::links::Links;
use super::mentions::{self, Mentions};
use super::role::role_among;
use super::statements::Statements;
use super::store::Store;
use super::twins::Twins;
use super::{Columns, File, Frame, Kind, Row, Run, form};
use crate::ingest::{Request, RunBy, Timeline, Trace};
use crate::query::Selector;
use crate::size::MIB;

use crate::trace::text::Interner;
use crate::trace::time::SECOND;
use crate::trace::{Batch, Event, Level, Tag, TagNames};
use crate::{Error, Result};

/// How many bytes of events the sort keeps in memory. The frame's own columns need the rest.
const MEMORY_OF_SORT: usize = 4 * MIB;
/// How many events are stored and read back together.
const ROWS_IN_PAGE: usize = 512;

impl Frame {
    /// Reads a trace and its baselines. Events that are in no run are left out, and so are the copies of
    /// a span. Pass the selectors that will be matched against the frame, since they may need tags that
    /// are derived only on demand.
    pub fn load(trace: &Trace, baselines: &[&Trace], selectors: &[&Selector]) -> Result<Self> {
        let mut traces = vec![trace];
        traces.extend(baselines);
        Trace::share_templates(&traces)?;
        let request = Request::everything()
            .with_unstored_tags(selectors.iter().flat_map(|selector| selector.tags()));
        let mut parts = vec![Part::read(trace, request)?];
        for baseline in baselines {
            parts.push(Part::read(baseline, Request::everything())?);
        }
        Loader::load(parts)
    }

    /// Reads the first events of a trace.
    pub fn load_first(trace: &Trace, most: usize) -> Result<Self> {
        let request = Request::everything().limit(Some(most));
        Loader::load(vec![Part::read(trace, request)?])
    }

    /// Reads the first events of a trace, whatever its filter keeps.
    pub fn load_first_unfiltered(trace: &Trace, most: usize) -> Result<Self> {
        let request = Request::everything().unfiltered().limit(Some(most));
        Loader::load(vec![Part::read(trace, request)?])
    }

    /// The frame of some events without the copies of spans. They are in the order of a timeline.
    pub fn of_originals(events: Batch, tag_names: TagNames) -> Result<Self> {
        Self::of_events(SpanCopies::default().remove_from(events), tag_names)
    }

    /// The frame of some events, which are in the order of a timeline.
    pub fn of_events(events: Batch, tag_names: TagNames) -> Result<Self> {
        let mut loader = Loader {
            tag_names,
            ..Loader::default()
        };
        loader.reserve(events.len());
        loader.add_batch(events)?;
        loader.finish()
    }
}

/// The trace or one of its baselines, sorted and ready to be loaded.
struct Part<'t> {
    trace: &'t Trace,
    timeline: Timeline,
}

impl<'t> Part<'t> {
    fn read(trace: &'t Trace, request: Request) -> Result<Self> {
        let request = request.with_kinds().in_runs().memory_limit(MEMORY_OF_SORT);
        Ok(Self {
            trace,
            timeline: trace.timeline(&request)?,
        })
    }
}

#[derive(Default)]
struct Loader {
    times: ColumnBuilder<i64>,
    durations: ColumnBuilder<i64>,
    file_moves: FileMoves,
    run_column: Vec<u32>,
    agent_column: Vec<u32>,
    /// Each event's action, which becomes its kind once the roles are known.
    action_column: Vec<u32>,
    levels: Vec<Option<Level>>,
    runs: Vec<Run>,
    /// The names of the present trace's runs.
    run_names: Interner,
    /// How many runs the earlier traces have.
    earlier_runs: u32,
    is_baseline: bool,
    files: Vec<File>,
    /// How many files the earlier traces have.
    earlier_files: usize,
    /// By file, whether it has had an event.
    has_started: Vec<bool>,
    /// Whether each run of the present trace is one file.
    has_file_per_run: bool,
    /// The agents that are named after the one file of their run. They share one role, since they are
    /// the same program although each run's log has another name.
    agents_named_after_files: Vec<u32>,
    agents: Interner,
    actions: Interner,
    statements: Statements,
    twins: Twins,
    tag_names: TagNames,
    store: Store,
}

impl Loader {
    /// The first part is the trace, and the others are its baselines.
    fn load(parts: Vec<Part>) -> Result<Frame> {
        let events: u64 = parts.iter().map(|part| part.timeline.events_left()).sum();
        if events >= u64::from(Row::MAX) {
            return Err(Error::request(format!(
                "more than {} events; choose some with -k or --since",
                Row::MAX
            )));
        }
        let mut loader = Self::default();
        loader.reserve(events as usize);
        for part in parts {
            loader.add_part(part)?;
            loader.start_baseline();
        }
        loader.finish()
    }

    fn start_baseline(&mut self) {
        self.is_baseline = true;
        self.earlier_files = self.files.len();
        self.run_names = Interner::default();
        self.earlier_runs = self.runs.len() as u32;
    }

    fn add_part(&mut self, Part { trace, timeline }: Part) -> Result<()> {
        self.tag_names.extend(timeline.tag_names());
        self.has_file_per_run = trace.files().len() == 1 || trace.options().run_by == RunBy::File;
        for name in trace.files().iter() {
            self.add_file(name);
        }
        let mut copies = SpanCopies::default();
        for batch in timeline.in_batches_of(ROWS_IN_PAGE) {
            self.add_batch(copies.remove_from(batch?))?;
        }
        // An agent counts even if its log is empty.
        let files = &mut self.files[self.earlier_files..];
        for (file, report) in files.iter_mut().zip(trace.reports()) {
            file.agent_if_empty = report.agent.map(|agent| self.agents.id(&agent));
        }
        Ok(())
    }

    fn add_file(&mut self, name: &str) {
        self.files.push(File {
            name: name.to_owned(),
            is_baseline: self.is_baseline,
            agent_if_empty: None,
        });
        self.has_started.push(false);
    }

    fn reserve(&mut self, events: usize) {
        self.times = ColumnBuilder::with_room(events);
        self.durations = ColumnBuilder::with_room(events);

        self.run_column.reserve(events);
        self.agent_column.reserve(events);
        self.action_column.reserve(events);
        self.levels.reserve(events);
    }

    fn add_batch(&mut self, batch: Batch) -> Result<()> {
        batch.each(|event| self.add_event(event));
        self.store.push(batch)
    }

    #[inline]
    fn add_event(&mut self, event: &Event) {
        let run = self.earlier_runs + self.run_names.id(event.run());
        let is_new_run = run as usize == self.runs.len();
        if is_new_run {
            self.runs.push(Run {
                name: event.run().to_owned(),
                is_baseline: self.is_baseline,
            });
        }
        let agent = self.agents.id(event.get(Tag::AGENT));
        self.note_file(event, agent);
        self.times.push(event.time);
        self.durations
            .push(event.duration().map(|nanos| nanos.max(0)));
        self.run_column.push(run);
        self.agent_column.push(agent);
        let action = self.actions.id(&action_of(event));
        self.action_column.push(action);
        self.statements.add(event, action);
        let row = self.levels.len() as Row;
        self.twins.add(row, event, action, self.is_baseline);
        self.levels.push(event.level());
    }

    #[inline]
    fn note_file(&mut self, event: &Event, agent: u32) {
        let file = self.earlier_files + event.input();
        // Events that come with no trace have no list of files.
        while self.files.len() <= file {
            self.add_file("");
        }
        let row = self.levels.len() as Row;
        self.file_moves.add(row, agent, file as u32);
        if self.has_started[file] {
            return;
        }
        self.has_started[file] = true;
        if self.has_file_per_run && is_named_after_file(event) {
            self.agents_named_after_files.push(agent);
        }
    }

    fn finish(mut self) -> Result<Frame> {
        let mut roles = Interner::default();
        let is_agent = |name: &str| self.agents.find(name).is_some();
        let mut agent_roles: Vec<u32> = self
            .agents
            .names()
            .map(|agent| roles.id(&role_among(agent, is_agent)))
            .collect();

        if let [first, others @ ..] = &self.agents_named_after_files[..] {
            for other in others {
                agent_roles[*other as usize] = agent_roles[*first as usize];
            }
        }

        let merged_actions = self.statements.merge_variants(&mut self.actions);
        let mut kinds = Vec::new();
        let mut kind_numbers = HashMap::new();
        let mut kind_column = self.action_column;
        // The column of actions is overwritten with kinds, so that no second column is needed.
        for (row, cell) in kind_column.iter_mut().enumerate() {
            let action = *cell;
            let role = agent_roles[self.agent_column[row] as usize];
            let kind = Kind {
                role,
                level: self.levels[row],
                action: merged_actions[action as usize],
            };
            *cell = *kind_numbers.entry(kind).or_insert_with(|| {
                kinds.push(kind);
                kinds.len() as u32 - 1
            });
        }

        let columns = Columns {
            time: self.times.finish(),
            duration: self.durations.finish(),
            run: UInt32Array::from_vec(self.run_column),
            agent: UInt32Array::from_vec(self.agent_column),
            kind: UInt32Array::from_vec(kind_column),
            request: UInt32Array::default(),
        };
        let mut frame = Frame {
            columns,
            links: Links::default(),
            mentions: Mentions::default(),
            request_count: 0,
            files: self.files,
            file_moves: self.file_moves,
            twins: self.twins.finish(),
            runs: self.runs,
            agents: self.agents,
            agent_roles,
            roles,
            actions: self.actions,

            kinds,
            forms: Vec::new(),
            fine_kinds: Vec::new(),
            tag_names: self.tag_names,
            store: self.store,
        };
        frame.forms = form::of_kinds(&frame);
        frame.fine_kinds = fine_kinds(&frame);
        let found = mentions::read(&frame)?;
        frame.mentions = found.mentions;
        frame.columns.request = found.requests;
        frame.request_count = found.request_count;
        frame.links = Links::of(&frame, found.span_ids);
        Ok(frame)
    }
}

fn fine_kinds(frame: &Frame) -> Vec<bool> {
    let mut is_fine = vec![false; frame.kinds.len()];
    for row in 0..frame.row_count() {
        if frame.time(row).is_some_and(|time| time % SECOND != 0) {
            is_fine[frame.kind(row) as usize] = true;
        }
    }
    is_fine
}

fn is_named_after_file(event: &Event) -> bool {
    let agent = event.get(Tag::AGENT);
    let file_name = event.get(Tag::FILE).rsplit('/').next().unwrap_or("");
    let ending = file_name.strip_prefix(agent);
    ending.is_some_and(|ending| !ending.starts_with(char::is_alphanumeric))
}

#[cfg(test)]
mod tests {
    use crate::frame::sample::frame;

    #[test]
    fn events_of_one_role_and_masked_action_are_of_one_kind() {
        let frame = frame(
            "1 api-1 GET~/tasks/17
             2 api-2 GET~/tasks/8f3a91
             3 api-2 GET~/tasks/8f3a91 level=ERROR
             4 web GET~/tasks/17",
        );
        let [api_info, api_error, web_info] = [0, 1, 2];
        let kinds = [0, 1, 2, 3].map(|row| frame.kind(row));
        assert_eq!(kinds, [api_info, api_info, api_error, web_info]);
        assert_eq!(
            frame.actions().name(frame.kinds()[0].action),
            "GET /tasks/<*>"
        );
        let table = frame.table().unwrap();
        assert_eq!(table.height(), 4);
        assert_eq!(table.width(), 9);
    }

    #[test]
    fn a_request_does_not_cross_runs() {
        let frame = frame(
            "1 a x trace_id=t run=one
             2 b y request_id=t run=one
             3 a x trace_id=t run=two
             4 a x run=two",
        );
        assert_eq!(frame.request(0), frame.request(1));
        assert_ne!(frame.request(0), frame.request(2));
        assert_eq!(frame.request(3), None);
        assert_eq!(frame.request_count(), 2);
    }
}
