//! Where a format puts the events that it reads. What is common to all formats happens here: the
//! level's one name, the agent and run from the file, the template, and the filter.

use std::fmt::Display;

use bumpalo::Bump;

use super::RunBy;
use super::inputs::Input;
use super::report::FileReport;
use super::request::Plan;
use crate::trace::text::shorten;
use crate::trace::time::Clock;
use crate::trace::{Event, Level, LevelSet, Tag};
use crate::{Error, Result};

/// The lines of one service, taken out of a wrapper such as Docker's.
#[derive(Clone, Copy)]
pub(super) struct Wrapping<'a> {
    pub service: &'a str,
    /// For each of the lines, its number in the file and the wrapper's time.
    pub lines: &'a [(u64, Option<i64>)],
}

/// Receives the records of one chunk.
pub(super) struct Outlet<'a, 's> {
    /// The event under construction, which [`Outlet::emit`] clears.
    pub event: Event<'a>,
    /// The line at which the present record starts. The format keeps it up.
    pub line: u64,
    /// Holds text that is not in the chunk as it stands, such as an unescaped value.
    pub arena: &'a Bump,
    pub clock: &'s mut Clock,
    pub plan: &'a Plan<'a>,
    pub wrapping: Option<Wrapping<'a>>,
    pub report: FileReport,
    /// What ended the reading, if anything has.
    pub failure: Option<Error>,
    /// The `order` of the next event.
    pub order: u64,
    input: &'a Input,
    name: &'a str,
    is_plain: bool,
    shape: String,
    sink: &'s mut dyn FnMut(&Event) -> Result<()>,
}

impl<'a, 's> Outlet<'a, 's> {
    pub fn new(
        plan: &'a Plan<'a>,
        index: usize,
        arena: &'a Bump,
        clock: &'s mut Clock,
        sink: &'s mut dyn FnMut(&Event) -> Result<()>,
    ) -> Self {
        let input = &plan.trace.inputs[index];
        let is_plain = plan.aliases.is_empty()
            && !plan.templates
            && !plan.kinds
            && plan.trace.options.run_by == RunBy::Source
            && input.shift == 0;
        Self {
            event: Event::default(),
            line: 1,
            wrapping: None,
            report: FileReport::default(),
            failure: None,
            order: Event::place(index, 0),
            name: &plan.trace.names[index],
            shape: String::new(),
            arena,
            clock,
            plan,
            input,
            is_plain,
            sink,
        }
    }

    /// The name of the file.
    pub fn file(&self) -> &'a str {
        self.name
    }

    /// Copies a text to where it lives as long as the chunk.
    pub fn keep(&self, text: &str) -> &'a str {
        self.arena.alloc_str(text)
    }

    /// Whether an event of this level, with no routing key of its own, is of no use to the caller.
    #[inline]
    pub fn rejects_level(&self, level: &str) -> bool {
        self.plan.levels != LevelSet::ALL && !self.plan.levels.contains(Level::parse(level))
    }

    /// Sets the event's time from a field. If that is no time, skips the record and returns false.
    #[inline]
    pub fn set_time(&mut self, text: &str) -> bool {
        self.event.time = self.clock.read(text);
        if self.event.time.is_none() {
            self.skip(format_args!("`{}` is not a time; if it is, give its --time-format", shorten(text, 40)));
            return false;
        }
        true
    }

    fn file_line(&self) -> u64 {
        self.wrapping.and_then(|wrapping| wrapping.lines.get(self.line as usize)).map_or(self.line, |(line, _)| *line)
    }

    /// Counts the present record as one that cannot be read.
    #[cold]
    pub fn skip(&mut self, reason: impl Display) {
        let line = self.file_line();
        self.event.clear();
        self.report.skipped.count += 1;
        if self.report.skipped.first.as_ref().is_none_or(|(first, _)| line < *first) {
            self.report.skipped.first = Some((line, reason.to_string()));
        }
        if self.plan.trace.options.strict {
            self.fail(reason);
        }
    }

    /// Ends the reading with an error at the present line.
    #[cold]
    pub fn fail(&mut self, problem: impl Display) {
        let error = Error::at(self.name, self.file_line(), problem);
        self.failure.get_or_insert(error);
    }

    /// Completes the event and passes it on.
    #[inline]
    pub fn emit(&mut self) {
        self.event.file_line = self.line;
        self.emit_from(self.name);
    }

    /// The same for an event that knows its own source: its line is set, and this is its file.
    #[inline]
    pub fn emit_from(&mut self, file: &'a str) {
        let event = &mut self.event;
        event.order = self.order;
        self.order += 1;
        event.set(Tag::FILE, file);
        if let Some(level) = event.level() {
            event.set(Tag::LEVEL, level.name());
        }
        if let Some(wrapping) = self.wrapping {
            self.unwrap(wrapping);
        }
        self.event.set_default(Tag::AGENT, &self.input.agent);
        let is_wanted = self.is_plain || self.derive();
        if is_wanted
            && self.failure.is_none()
            && self.plan.filter.passes(&self.event)
            && let Err(error) = (self.sink)(&self.event)
        {
            self.failure = Some(error);
        }
        self.event.clear();
    }

    fn unwrap(&mut self, wrapping: Wrapping<'a>) {
        let (line, time) = wrapping.lines.get(self.line as usize).copied().unwrap_or_default();
        let event = &mut self.event;
        (event.file_line, event.order) = (line, Event::place(event.input(), line));
        event.time = event.time.filter(|_| !self.clock.doubts.yearless || time.is_none()).or(time);
        if event.get(Tag::AGENT).is_empty() {
            event.set(Tag::AGENT, wrapping.service);
        }
        event.set_default(Tag::SERVICE, wrapping.service);
    }

    /// Adds the tags that flags or the request call for. Returns whether the event is still wanted.
    fn derive(&mut self) -> bool {
        let (plan, event) = (self.plan, &mut self.event);
        event.time = event.time.map(|time| time.saturating_add(self.input.shift));
        for (alias, standard) in &plan.aliases {
            event.set_default(*alias, event.get(*standard));
        }
        if (plan.templates || plan.kinds && event.get(Tag::ACTION).is_empty()) && event.get(Tag::TEMPLATE).is_empty() {
            match plan.trace.templates() {
                Ok(templates) => match templates.find(event.get(Tag::MESSAGE), &mut self.shape) {
                    Some(template) => event.set(Tag::TEMPLATE, template),
                    None => event.set(Tag::TEMPLATE, self.arena.alloc_str(&self.shape)),
                },
                Err(error) => self.failure = Some(error),
            }
        }
        match &plan.trace.options.run_by {
            RunBy::Source => {}
            RunBy::None | RunBy::Dir | RunBy::File => event.set(Tag::RUN, &self.input.run),
            RunBy::Field(field) => {
                let run = self.arena.alloc_str(&field.value(event));
                event.set(Tag::RUN, run);
                if run.is_empty() {
                    self.report.runless += u64::from(plan.filter.passes(event));
                    return !plan.in_runs;
                }
            }
        }
        true
    }
}
