//! A [`Trace`]: its files, its options, and what the passes over it have found out so far.
//! The methods that read its events are in `scan`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use super::copies::Originals;
use super::inputs::{self, Input};
use super::llm_agents::LlmAgentsByInput;
use super::options::{Options, RunBy};
use super::progress::Progress;
use super::report::FileReport;
use super::templates::Templates;
use crate::trace::{Tag, TagNames};
use crate::{Error, Result};

/// Some files, and how to read them as events.
pub struct Trace {
    pub(super) options: Options,
    pub(super) inputs: Vec<Input>,
    /// The templates, or the message of the error that mining them ended in.
    pub(super) templates: OnceLock<Result<Arc<Templates>, String>>,
    /// An instant near the trace's start, for files that name no year.
    pub(super) approximate_start: OnceLock<i64>,
    pub(super) llm_agents: LlmAgentsByInput,
    pub(super) originals: Originals,
    pub(super) progress: Arc<Progress>,
    file_names: Arc<[String]>,
    reports: Mutex<Vec<FileReport>>,
    /// The names of the sources' fields, from the passes that were asked to note them.
    field_names: Mutex<BTreeSet<String>>,
    tag_names: Mutex<TagNames>,
}

impl Trace {
    /// Lists the files under some paths, where `-` is the standard input. None is read yet.
    pub fn open(paths: &[PathBuf], options: Options) -> Result<Self> {
        let inputs = inputs::list(paths, &options)?;
        let total_bytes = inputs.iter().map(|input| input.size).sum();
        let mut tag_names = TagNames::default();
        for map in &options.maps {
            tag_names.insert(map.tag, &map.tag_name);
        }
        Ok(Self {
            templates: OnceLock::new(),
            approximate_start: OnceLock::new(),
            llm_agents: LlmAgentsByInput::new(inputs.len()),
            originals: Originals::new(inputs.len()),
            progress: Arc::new(Progress::new(total_bytes)),
            file_names: inputs.iter().map(|input| input.name.clone()).collect(),
            reports: Mutex::new(vec![FileReport::default(); inputs.len()]),
            field_names: Mutex::default(),
            tag_names: Mutex::new(tag_names),
            options,
            inputs,
        })
    }

    /// How the trace is read.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The names of the input files, by index.
    #[inline]
    pub fn files(&self) -> &Arc<[String]> {
        &self.file_names
    }

    /// The progress of reading, for another thread to show.
    pub fn progress(&self) -> Arc<Progress> {
        self.progress.clone()
    }

    /// What reading has found out about each file so far, by index.
    pub fn reports(&self) -> Vec<FileReport> {
        lock(&self.reports).clone()
    }

    /// Takes in the reports of a pass over all files.
    pub(super) fn update_reports(&self, reports: Vec<FileReport>) {
        for (known, report) in lock(&self.reports).iter_mut().zip(reports) {
            known.update(report);
        }
    }

    /// Whether the files are so small that a second thread or a search would cost more than it saves.
    pub(super) fn is_small(&self) -> bool {
        let total_bytes = self.progress.total.load(Ordering::Relaxed);
        total_bytes < self.options.chunk_bytes as u64 / 2
    }

    /// Whether one input could be a saved trace with copies of another input's events. Inputs that
    /// are all Parquet are taken to be the parts of one data set, which has no copies.
    pub(super) fn may_have_copies(&self) -> bool {
        self.inputs.len() > 1 && !self.inputs.iter().all(Input::has_parquet_name)
    }

    /// Makes it possible to read the trace more than once, by saving what a pipe delivers.
    pub fn make_rewindable(&self) -> Result<()> {
        for input in &self.inputs {
            input.save_pipe()?;
        }
        Ok(())
    }

    /// Fails if sibling folders repeat the same file names and nothing says whether each is a run.
    pub fn require_clear_runs(&self) -> Result<()> {
        if self.options.run_by == RunBy::Source
            && let Some([first, second]) = inputs::same_name_in_sibling_folders(&self.inputs)
        {
            return Err(Error::request(format!(
                "{first} and {second} look like two runs; \
                 say --run-by dir if each folder is a run, or --run-by none if all are one"
            )));
        }
        Ok(())
    }

    /// The names of the tags that reading has met so far.
    pub fn tag_names(&self) -> TagNames {
        lock(&self.tag_names).clone()
    }

    /// The name of a tag of one of this trace's events.
    pub fn tag_name(&self, tag: Tag) -> String {
        lock(&self.tag_names).name(tag).to_owned()
    }

    /// Names a tag that was asked for.
    pub(super) fn name_tag(&self, tag: Tag, name: &str) {
        lock(&self.tag_names).insert(tag, name);
    }

    /// The tag of a source's field, unless the trace has too many.
    pub(super) fn add_tag(&self, name: &str) -> Result<Tag> {
        let tag = Tag::named(name);
        let mut names = lock(&self.tag_names);
        if !names.has_room_for(tag) {
            return Err(Error::request(format!(
                "more than {} different tags (the last is `{name}`); \
                 name those that you need with --columns",
                TagNames::LIMIT
            )));
        }
        names.insert(tag, name);
        Ok(tag)
    }

    /// Remembers the names of a record's fields, for finding typos in flags.
    pub(super) fn note_field_names(&self, names: &[&str]) {
        let mut known = lock(&self.field_names);
        if known.len() < TagNames::LIMIT {
            known.extend(names.iter().map(|name| (*name).to_owned()));
        }
    }

    pub(super) fn field_names(&self) -> BTreeSet<String> {
        lock(&self.field_names).clone()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}
