//! Where a format puts the events that it reads. What is common to all formats happens here: the
//! level's one name, the wrapper's time and source, the agent and run from the file, the template,
//! and the filter.
//!
//! A format fills [`Emitter::event`] from a record, and then calls [`Emitter::emit`] or [`Emitter::skip_record`].

use std::fmt::Display;

use bumpalo::Bump;

use super::copies::SavedEvent;
use super::inputs::Input;
use super::llm_agents::LlmAgents;
use super::options::RunBy;
use super::report::FileReport;
use super::request::Plan;
use super::vocabulary::BindingCache;
use super::wrappers::Wrapping;
use crate::trace::text::shorten;
use crate::trace::time::{Clock, Stamp};
use crate::trace::{Event, Level, LevelSet, Tag};
use crate::{Error, Result};

/// How much of a bad time a message quotes. Any real time fits.
const QUOTED_TIME_LENGTH: usize = 40;

/// What takes the events that pass the filter.
pub(super) type Sink<'s> = &'s mut dyn FnMut(&Event) -> Result<()>;

/// Gives the time of the last record before some line, or else of the first one after it.
pub(super) type TimeNear<'s> = &'s dyn Fn(u64) -> Option<i64>;

/// Receives the records of one chunk. The text of its events lives for `'a`.
pub(super) struct Emitter<'a, 's> {
    /// The event under construction, which [`Emitter::emit`] clears.
    pub event: Event<'a>,
    /// The line at which the present record starts. The format keeps it up to date.
    pub line: u64,
    /// Holds text that is not in the chunk as it stands, such as an unescaped value.
    pub arena: &'a Bump,
    pub clock: &'s mut Clock,
    pub plan: &'a Plan<'a>,
    /// The wrapper that the present lines were taken out of.
    pub wrapping: Option<Wrapping<'a>>,
    pub time_near: Option<TimeNear<'s>>,
    /// How many records enclose the present one, as a table's row does the log line in one of its cells.
    pub depth: usize,
    /// Binds the fields of records that are not of the file's own format.
    pub fallback_bindings: BindingCache,
    /// Whether the present event came from named fields, to which `--map` has been applied.
    pub is_mapped: bool,
    /// How many lines did not fit the format, and were kept all the same.
    pub unmatched_lines: u64,
    pub report: FileReport,
    /// What ended the reading, if anything has.
    pub failure: Option<Error>,
    /// The `order` of the next event.
    pub order: u64,
    /// The index of the input among those of the trace.
    pub index: usize,
    pub input: &'a Input,
    llm_agents: Option<&'a LlmAgents>,
    /// Whether a flag or the request calls for more than the tags that the format gives.
    has_derived_tags: bool,
    /// A buffer for the shape of the present message.
    shape: String,
    sink: Sink<'s>,
}

impl<'a, 's> Emitter<'a, 's> {
    pub fn new(
        plan: &'a Plan<'a>,
        index: usize,
        arena: &'a Bump,
        clock: &'s mut Clock,
        sink: Sink<'s>,
    ) -> Self {
        let options = &plan.trace.options;
        let input = &plan.trace.inputs[index];
        let llm_agents = if plan.wants(Tag::AGENT) {
            plan.trace.llm_agents.known_in(index)
        } else {
            None
        };
        let request_needs_derived_tags =
            !plan.aliases.is_empty() || plan.wants_templates || plan.wants_kinds;
        let flags_need_derived_tags =
            options.run_by != RunBy::Source || !options.maps.is_empty() || input.shift != 0;
        let start_of_input = 0;
        Self {
            event: Event::default(),
            line: 1,
            arena,
            clock,
            plan,
            wrapping: None,
            time_near: None,
            depth: 0,
            fallback_bindings: BindingCache::default(),
            is_mapped: false,
            unmatched_lines: 0,
            report: FileReport::default(),
            failure: None,
            order: Event::place(index, start_of_input),
            index,
            input,
            llm_agents,
            has_derived_tags: request_needs_derived_tags
                || flags_need_derived_tags
                || llm_agents.is_some(),
            shape: String::new(),
            sink,
        }
    }

    /// What the records showed, or the error that ended the reading.
    pub fn into_report(self) -> Result<FileReport> {
        match self.failure {
            Some(error) => Err(error),
            None => Ok(self.report),
        }
    }

    /// The name of the file: the very text that batches share, so that no row holds a copy of it.
    pub fn file(&self) -> &'a str {
        &self.plan.trace.files()[self.index]
    }

    /// Copies a text to where it lives as long as the chunk.
    pub fn alloc_str(&self, text: &str) -> &'a str {
        self.arena.alloc_str(text)
    }

    /// Whether the events must have a tag.
    pub fn wants(&self, tag: Tag) -> bool {
        if self.plan.wants(tag) {
            return true;
        }
        self.llm_agents.is_some() && LlmAgents::LOOKUP_TAGS.contains(&tag)
    }

    /// Whether events of some levels are of no use to the caller.
    #[inline]
    pub fn can_reject_levels(&self) -> bool {
        self.plan.levels != LevelSet::ALL && self.wrapping.is_none()
    }

    /// Whether an event of this level, with no routing key of its own, is of no use to the caller.
    #[inline]
    pub fn rejects_level(&self, level: &str) -> bool {
        self.can_reject_levels() && !self.plan.levels.contains(Level::parse(level))
    }

    /// Sets the event's time from a field.
    #[inline]
    pub fn set_time(&mut self, text: &str) {
        self.event.time = self.clock.read(text);
        if self.event.time.is_none() {
            self.replace_bad_time(text);
        }
    }

    /// Sets the event's time from a stamp that was parsed from `text`.
    #[inline]
    pub fn set_stamp(&mut self, stamp: Option<Stamp>, text: &str) {
        self.event.time = stamp.and_then(|stamp| self.clock.resolve(stamp));
        if self.event.time.is_none() {
            self.replace_bad_time(text);
        }
    }

    #[cold]
    fn replace_bad_time(&mut self, text: &str) {
        // An enclosing record or a wrapper gives the time, so nothing is lost.
        if self.depth > 0 || self.wrapper_has_time() {
            return;
        }
        let flaw = format!(
            "`{}` is not a time; if it is, give its --time-format",
            shorten(text, QUOTED_TIME_LENGTH)
        );
        self.report.bad_times.note(self.file_line(), &flaw);
        if self.plan.trace.options.strict {
            self.fail(flaw);
        }
        self.event.time = self.neighbours_time();
    }

    fn wrapper_has_time(&self) -> bool {
        self.wrapping
            .is_some_and(|wrapping| wrapping.time_of(self.line).is_some())
    }

    /// The time that keeps the present record in its place among the others. Inside a wrapper there is
    /// none, since the wrapper gives the time.
    pub fn neighbours_time(&self) -> Option<i64> {
        if self.wrapping.is_some() {
            return None;
        }
        let time_near = self.time_near?;
        time_near(self.line)
    }

    /// The present line in the file itself. Inside a wrapper, `line` counts the unwrapped lines.
    fn file_line(&self) -> u64 {
        match self.wrapping {
            Some(wrapping) => wrapping.file_line(self.line),
            None => self.line,
        }
    }

    /// Counts the present record as one that cannot be read.
    #[cold]
    pub fn skip_record(&mut self, reason: impl Display) {
        self.event.clear();
        self.report.skipped.note(self.file_line(), &reason);
        if self.plan.trace.options.strict {
            self.fail(reason);
        }
    }

    /// Ends the reading with an error at the present line.
    #[cold]
    pub fn fail(&mut self, problem: impl Display) {
        let error = Error::at(self.file(), self.file_line(), problem);
        self.failure.get_or_insert(error);
    }

    /// Whether the event, which was saved from a line of some file, is also read from that file.
    pub fn is_copy(&mut self, file: &str, file_line: u64, message: &str) -> bool {
        let trace = self.plan.trace;
        let event = SavedEvent {
            file,
            file_line,
            time: self.event.time,
            message,
        };
        match trace.originals.contains(trace, self.index, &event) {
            Ok(false) => false,
            Ok(true) => {
                self.report.copies += 1;
                true
            }
            Err(error) => {
                self.failure.get_or_insert(error);
                true
            }
        }
    }

    /// Completes the event and passes it on.
    #[inline]
    pub fn emit(&mut self) {
        self.event.file_line = self.line;
        self.emit_from(self.file());
    }

    /// Completes and passes on an event that names its own source `file`. The caller has set its `file_line`.
    #[inline]
    pub fn emit_from(&mut self, file: &'a str) {
        self.event.order = self.order;
        self.order += 1;
        self.event.set(Tag::FILE, file);
        if let Some(wrapping) = &self.wrapping {
            wrapping.complete(&mut self.event, self.line, &self.clock.doubts);
        }
        if let Some(level) = self.event.level() {
            self.event.set(Tag::LEVEL, level.name());
        }
        self.event.set_default(Tag::AGENT, &self.input.agent);

        let mut is_wanted = true;
        if self.has_derived_tags {
            self.add_derived_tags();
            if self.plan.is_only_for_runs && self.is_in_no_run() {
                is_wanted = false;
            }
        }
        if is_wanted && self.failure.is_none() && self.plan.filter.passes(&self.event) {
            let outcome = (self.sink)(&self.event);
            if let Err(error) = outcome {
                self.failure = Some(error);
            }
        }
        self.event.clear();
    }

    /// Shifts the time, and adds the tags that flags or the request call for.
    fn add_derived_tags(&mut self) {
        if let Some(time) = &mut self.event.time {
            *time = time.saturating_add(self.input.shift);
        }
        if let Some(llm_agents) = self.llm_agents {
            llm_agents.assign(&mut self.event);
        }
        if !self.is_mapped {
            self.apply_maps();
        }
        self.is_mapped = false;
        for alias in &self.plan.aliases {
            let value = self.event.get(alias.standard);
            self.event.set_default(alias.tag, value);
        }
        if self.lacks_template() {
            self.set_template();
        }
        self.set_run();
    }

    /// Applies `--map` for a format that has no named fields. The event's tags take the place of the fields.
    fn apply_maps(&mut self) {
        for map in &self.plan.trace.options.maps {
            let value = self.alloc_str(&map.field.value(&self.event));
            if value.is_empty() {
                continue;
            }
            if map.tag == Tag::TIME {
                self.set_time(value);
            } else if map.tag == Tag::LEVEL
                && let Some(level) = Level::parse(value)
            {
                self.event.set(Tag::LEVEL, level.name());
            } else {
                self.event.set(map.tag, value);
            }
        }
    }

    fn lacks_template(&self) -> bool {
        let lacks_kind = self.plan.wants_kinds && self.event.get(Tag::ACTION).is_empty();
        let needs_template = self.plan.wants_templates || lacks_kind;
        needs_template && self.event.get(Tag::TEMPLATE).is_empty()
    }

    fn set_template(&mut self) {
        let templates = match self.plan.trace.templates() {
            Ok(templates) => templates,
            Err(error) => {
                self.failure = Some(error);
                return;
            }
        };
        let template = match templates.find(self.event.get(Tag::MESSAGE), &mut self.shape) {
            Some(template) => template,
            None => self.alloc_str(&self.shape),
        };
        self.event.set(Tag::TEMPLATE, template);
    }

    fn set_run(&mut self) {
        match &self.plan.trace.options.run_by {
            RunBy::Source => {}
            RunBy::None | RunBy::Dir | RunBy::File => self.event.set(Tag::RUN, &self.input.run),
            RunBy::Field(field) => {
                let run = self.alloc_str(&field.value(&self.event));
                self.event.set(Tag::RUN, run);
                if run.is_empty() && self.plan.filter.passes(&self.event) {
                    self.report.events_without_run += 1;
                }
            }
        }
    }

    /// Whether the event lacks the field that `--run-by` names.
    fn is_in_no_run(&self) -> bool {
        let is_by_field = matches!(self.plan.trace.options.run_by, RunBy::Field(_));
        is_by_field && self.event.get(Tag::RUN).is_empty()
    }
}
