//! Files to events. Nothing else in the library reads a trace. This module uses `trace` and `query`.
//!
//! A [`Trace`] is read either in any order, on all cores ([`Trace::scan`]), or as one
//! [`Timeline`]. A [`Request`] says what the caller needs, so that the reader can skip the rest.
//!
//! Reading has four layers, each written once: `containers`, `wrappers`, `formats` and `vocabulary`.

mod chunks;
mod clean;
mod containers;
mod copies;
mod driver;
mod formats;
mod inputs;
mod labels;
mod llm_agents;
mod neighbours;
mod options;
mod outlet;
pub mod parquet;
mod prefilter;
mod report;
mod request;
mod settling;
mod simd;
mod sorter;
mod source;
mod start;
pub mod templates;
mod timeline;
mod typos;
mod vocabulary;
mod wrappers;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

pub use formats::{FormatName, Layout, MAX_DEPTH};
pub use labels::{Failures, Label, Labels};
pub use options::{FieldMap, MAX_RECORD, Options, RunBy, Shift};
pub use report::{FileReport, Flawed};
pub use request::Request;
pub use timeline::Timeline;
pub use vocabulary::{Producer, ProducerSample, Scale, Vocabulary};

use crate::query::Extent;
use crate::query::hint::Examples;
use crate::trace::{AnnotationWriter, Event, Tag, TagNames};
use crate::{Error, Result};
use copies::Originals;
use formats::recognition::Unread;
use inputs::Input;
use llm_agents::LlmAgentsByInput;
use request::Plan;
use sorter::Sorter;
use start::Opened;
use templates::{Miner, Templates};

/// A run's name, with the times of its first and its last event.
pub type RunTimes = (String, Option<(i64, i64)>);

/// How far the reading of a trace has come, in bytes of its files.
#[derive(Debug, Default)]
pub struct Progress {
    /// Read so far, in the present pass.
    pub done: AtomicU64,
    /// The size of all files.
    pub total: AtomicU64,
}

/// Some files, and how to read them as events.
pub struct Trace {
    options: Options,
    inputs: Vec<Input>,
    names: Arc<[String]>,
    reports: Mutex<Vec<FileReport>>,
    templates: OnceLock<Result<Arc<Templates>, String>>,
    /// An instant near the trace's start, for files that name no year.
    anchor: OnceLock<i64>,
    llm_agents: LlmAgentsByInput,
    originals: Originals,
    /// The names of the sources' fields, from the passes that were asked to note them.
    field_names: Mutex<BTreeSet<String>>,
    tag_names: Mutex<TagNames>,
    progress: Arc<Progress>,
}

impl Trace {
    /// Lists the files under some paths, where `-` is the standard input. None is read yet.
    pub fn open(paths: &[PathBuf], options: Options) -> Result<Self> {
        let inputs = inputs::list(paths, &options)?;
        let mut tag_names = TagNames::default();
        for map in &options.maps {
            tag_names.insert(map.tag, &map.tag_name);
        }
        let progress = Arc::new(Progress::default());
        progress.total.store(
            inputs.iter().map(|input| input.size).sum(),
            Ordering::Relaxed,
        );
        Ok(Self {
            names: inputs.iter().map(|input| input.name.clone()).collect(),
            reports: Mutex::new(vec![FileReport::default(); inputs.len()]),
            llm_agents: LlmAgentsByInput::new(inputs.len()),
            originals: Originals::new(inputs.len()),
            field_names: Mutex::default(),
            tag_names: Mutex::new(tag_names),
            options,
            inputs,
            templates: OnceLock::new(),
            anchor: OnceLock::new(),
            progress,
        })
    }

    /// How the trace is read.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The names of the input files, by index.
    pub fn files(&self) -> &Arc<[String]> {
        &self.names
    }

    /// The progress of reading, for another thread to show.
    pub fn progress(&self) -> Arc<Progress> {
        self.progress.clone()
    }

    /// What reading has found out about each file so far, by index.
    pub fn reports(&self) -> Vec<FileReport> {
        self.reports.lock().expect("no holder panics").clone()
    }

    /// Whether the files are so small that a second thread or a search would cost more than it saves.
    fn is_small(&self) -> bool {
        self.progress.total.load(Ordering::Relaxed) < self.options.chunk as u64 / 2
    }

    /// Whether a saved trace among the inputs could name another of them. The parts of one data set do not.
    fn may_have_copies(&self) -> bool {
        self.inputs.len() > 1 && !self.names.iter().all(|name| name.ends_with(".parquet"))
    }

    /// The names of the tags that reading has met so far.
    pub fn tag_names(&self) -> TagNames {
        self.tag_names.lock().expect("no holder panics").clone()
    }

    /// The name of a tag of one of this trace's events.
    pub fn tag_name(&self, tag: Tag) -> String {
        self.tag_names
            .lock()
            .expect("no holder panics")
            .name(tag)
            .to_owned()
    }

    /// Names a tag that was asked for.
    fn name_tag(&self, tag: Tag, name: &str) {
        self.tag_names
            .lock()
            .expect("no holder panics")
            .insert(tag, name);
    }

    /// The tag of a source's field, unless the trace has too many.
    fn add_tag(&self, name: &str) -> Result<Tag> {
        let tag = Tag::named(name);
        let mut names = self.tag_names.lock().expect("no holder panics");
        if !names.has_room_for(tag) {
            return Err(Error::request(format!(
                "more than {} different tags (the last is `{name}`); name those that you need with --columns",
                TagNames::LIMIT
            )));
        }
        names.insert(tag, name);
        Ok(tag)
    }

    fn note_fields(&self, names: &[&str]) {
        let mut known = self.field_names.lock().expect("no holder panics");
        if known.len() < TagNames::LIMIT {
            known.extend(names.iter().map(|name| (*name).to_owned()));
        }
    }

    fn field_names(&self) -> BTreeSet<String> {
        self.field_names.lock().expect("no holder panics").clone()
    }

    /// Whether replacing a file would take anything from the trace. It would not if the file only lies
    /// in one of the trace's folders, and is an earlier result: a report, a chart, or a copy of other inputs.
    pub fn needs_file(&self, path: &Path) -> bool {
        let Ok(metadata) = std::fs::metadata(path) else {
            return false;
        };
        let is_needed = |(index, input): (usize, &Input)| {
            input.is_from(&metadata)
                && (input.is_named || input.is_in_archive() || !self.is_earlier_result(index))
        };
        self.inputs.iter().enumerate().any(is_needed)
    }

    fn is_earlier_result(&self, index: usize) -> bool {
        let count = |request: Request| {
            let counts = self.scan(
                &request.unfiltered().within(index),
                || 0u64,
                |count, _| {
                    *count += 1;
                    Ok(())
                },
            );
            counts.ok().map(|counts| counts.iter().sum::<u64>())
        };
        match start::look(self, index, true) {
            Ok(
                Opened::Unwanted(_)
                | Opened::Unread(Unread::Binary | Unread::Unknown | Unread::Empty),
            ) => !self.inputs[index].is_log,
            Ok(Opened::Text(_) | Opened::Parquet(_)) => {
                count(Request::default()) == Some(0)
                    && count(Request::default().with_copies()) > Some(0)
            }
            _ => false,
        }
    }

    /// Makes it possible to read the trace more than once, by saving what a pipe delivers.
    pub fn make_rewindable(&self) -> Result<()> {
        self.inputs.iter().try_for_each(Input::spool)
    }

    /// Fails if sibling folders repeat the same file names and nothing says whether each is a run.
    pub fn require_clear_runs(&self) -> Result<()> {
        match inputs::twins(&self.inputs).filter(|_| self.options.run_by == RunBy::Source) {
            None => Ok(()),
            Some([first, second]) => Err(Error::request(format!(
                "{first} and {second} look like two runs; say --run-by dir if each folder is a run, or --run-by none if all are one"
            ))),
        }
    }

    /// Uses saved templates, and mines none.
    pub fn use_templates(&self, templates: Arc<Templates>) {
        _ = self.templates.set(Ok(templates));
    }

    /// The templates, if they have been mined or given.
    pub fn mined_templates(&self) -> Option<Arc<Templates>> {
        self.templates.get()?.clone().ok()
    }

    /// The templates of the trace's messages, mined on first use from every event.
    pub fn templates(&self) -> Result<&Arc<Templates>> {
        let mine = || {
            self.shapes()
                .map(|miner| Arc::new(miner.finish()))
                .map_err(|error| error.to_string())
        };
        self.templates
            .get_or_init(mine)
            .as_ref()
            .map_err(Error::request)
    }

    fn shapes(&self) -> Result<Miner> {
        self.make_rewindable()?;
        self.fold(
            &Request::tags([Tag::MESSAGE]).unfiltered(),
            |miner: &mut Miner, event| miner.add(event.get(Tag::MESSAGE)),
            Miner::merge,
        )
    }

    /// Gives traces that are to be compared one set of templates, mined from them all, if they need any.
    pub fn share_templates(traces: &[&Trace]) -> Result<()> {
        traces
            .iter()
            .try_for_each(|trace| trace.make_rewindable())?;
        let request = Request::tags([Tag::ACTION]).sampled();
        let lacks_actions = |trace: &&Trace| {
            trace
                .fold(
                    &request,
                    |lacks: &mut bool, event| *lacks |= event.get(Tag::ACTION).is_empty(),
                    |a, b| a || b,
                )
                .unwrap_or(false)
        };
        if traces.len() > 1 && traces.iter().any(lacks_actions) {
            let miner = traces.iter().try_fold(Miner::default(), |all, trace| {
                trace.shapes().map(|miner| all.merge(miner))
            })?;
            let templates = Arc::new(miner.finish());
            traces
                .iter()
                .for_each(|trace| trace.use_templates(templates.clone()));
        }
        Ok(())
    }

    /// Calls `visit` with each event that passes the filter, in no order. Each thread has a state
    /// of its own, and all are returned.
    pub fn scan<S: Send>(
        &self,
        request: &Request,
        start: impl Fn() -> S + Sync,
        visit: impl Fn(&mut S, &Event) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        driver::scan(&Plan::new(self, request)?, &start, &visit)
    }

    /// Like [`Trace::scan`], for a state that cannot fail and whose parts can be merged.
    pub fn fold<S: Default + Send>(
        &self,
        request: &Request,
        add: impl Fn(&mut S, &Event) + Sync,
        merge: impl Fn(S, S) -> S,
    ) -> Result<S> {
        let parts = self.scan(request, S::default, |state, event| {
            add(state, event);
            Ok(())
        })?;
        Ok(parts.into_iter().reduce(merge).unwrap_or_default())
    }

    /// The events that pass the filter, in the order of time and then of the input.
    pub fn timeline(&self, request: &Request) -> Result<Timeline> {
        self.annotated_timeline(request, |_, _| true)
    }

    /// The same, of the events for which `annotate` returns true. It runs on the reader's threads, and
    /// what it writes becomes the event's [`Event::annotation`].
    pub fn annotated_timeline(
        &self,
        request: &Request,
        annotate: impl Fn(&Event, &mut AnnotationWriter) -> bool + Sync,
    ) -> Result<Timeline> {
        let memory = self
            .options
            .memory
            .min(request.memory.unwrap_or(usize::MAX));
        let sorter = Sorter::new(self.names.clone(), request, memory);
        let lanes = self.scan(
            request,
            || sorter.lane(),
            |lane, event| lane.add(event, &annotate),
        )?;
        Ok(sorter.finish(lanes, self.tag_names()))
    }

    /// Each run's name, with the first and the last time in it. A span lasts until its end.
    pub fn run_times(&self) -> Result<Vec<RunTimes>> {
        type Runs = hashbrown::HashMap<String, Extent>;
        let add = |runs: &mut Runs, event: &Event| {
            let times = event.time.map(|time| {
                (
                    time,
                    time.saturating_add(event.duration().unwrap_or(0).max(0)),
                )
            });
            runs.entry_ref(event.run())
                .or_default()
                .add(Extent { events: 1, times });
        };
        let merge = |mut all: Runs, part: Runs| {
            part.into_iter()
                .for_each(|(run, extent)| all.entry(run).or_default().add(extent));
            all
        };
        let mut runs: Vec<_> = self
            .fold(&Request::tags([Tag::DURATION]).in_runs(), add, merge)?
            .into_iter()
            .map(|(run, extent)| (run, extent.times))
            .collect();
        runs.sort();
        Ok(runs)
    }

    /// Why no event passed the filter, judged from the start of each file.
    pub fn explain_no_match(&self) -> Vec<String> {
        let request = Request::everything()
            .also(self.options.filter.tags())
            .unfiltered()
            .sampled();
        let examples = self.fold(&request, Examples::add, Examples::merge);
        examples
            .map(|examples| examples.explain(&self.options.filter, &self.tag_names()))
            .unwrap_or_default()
    }

    /// Why none of some selectors matched, judged from the start of each file.
    pub fn explain_idle(&self, selectors: &[crate::query::Selector]) -> Vec<String> {
        let filter = crate::query::Filter {
            keep: selectors.to_vec(),
            ..Default::default()
        };
        let request = Request::everything().also(filter.tags()).sampled();
        let examples = self.fold(&request, Examples::add, Examples::merge);
        examples
            .map(|examples| examples.explain_selectors(selectors, &self.tag_names()))
            .unwrap_or_default()
    }
}
