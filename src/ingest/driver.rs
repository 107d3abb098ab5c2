//! Runs one pass over a trace on all cores. Each thread takes a file of its own while there are
//! any, so that compressed files unpack side by side, and then helps with the files of other threads.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use super::chunks::Scratch;
use super::emitter::Sink;
use super::report::FileReport;
use super::request::Plan;
use super::source::Source;
use crate::trace::Event;
use crate::trace::text::listed;
use crate::{Error, Result, threads};

/// How many files the error names when none is a trace. More would bury the advice after them.
const FILES_IN_ERROR: usize = 3;

/// Calls `visit` with each event of a plan. Each thread has a state from `start`, and all are returned.
pub(super) fn scan<S: Send>(
    plan: &Plan,
    start: &(impl Fn() -> S + Sync),
    visit: &(impl Fn(&mut S, &Event) -> Result<()> + Sync),
) -> Result<Vec<S>> {
    let trace = plan.trace;
    if !plan.is_side_pass {
        trace.progress.restart();
    }
    let thread_count = if trace.is_small() || trace.options.live {
        1
    } else {
        threads::count()
    };
    let pass = Pass::new(plan);
    let work = || {
        let mut state = start();
        if let Err(failure) = pass.work(&mut |event| visit(&mut state, event)) {
            pass.has_failed.store(true, Ordering::Relaxed);
            return Err(failure);
        }
        Ok(state)
    };
    let states = states_or_first_error(threads::run(thread_count, work))?;
    if !plan.is_side_pass {
        let reports = pass.reports.into_inner().expect("no holder panics");
        require_a_trace(trace.files(), &reports)?;
        if plan.sample_bytes.is_none() {
            trace.update_reports(reports);
        }
    }
    Ok(states)
}

/// What the threads of one pass share.
struct Pass<'p> {
    plan: &'p Plan<'p>,
    queue: Mutex<Queue>,
    /// Signalled whenever a thread has finished opening a file.
    opened: Condvar,
    has_failed: AtomicBool,
    /// The reports of the plan's inputs, in their order.
    reports: Mutex<Vec<FileReport>>,
}

struct Queue {
    /// The indices of the inputs that no thread has taken.
    waiting: Range<usize>,
    /// How many threads are opening a file, which others may then help with.
    opening: usize,
    open: Vec<OpenInput>,
}

/// An input that is being read.
#[derive(Clone)]
struct OpenInput {
    index: usize,
    source: Arc<Source>,
}

/// What went wrong, and in which input.
struct Failure {
    index: usize,
    error: Error,
}

/// An input that a thread has taken to open. Dropping the guard wakes the threads that wait for the
/// input, even if opening it failed or panicked.
struct OpeningGuard<'p> {
    pass: &'p Pass<'p>,
    index: usize,
}

impl Drop for OpeningGuard<'_> {
    fn drop(&mut self) {
        self.pass.queue().opening -= 1;
        self.pass.opened.notify_all();
    }
}

impl<'p> Pass<'p> {
    fn new(plan: &'p Plan<'p>) -> Self {
        let queue = Queue {
            waiting: plan.inputs.clone(),
            opening: 0,
            open: Vec::new(),
        };
        Self {
            plan,
            queue: Mutex::new(queue),
            opened: Condvar::new(),
            has_failed: AtomicBool::new(false),
            reports: Mutex::new(vec![FileReport::default(); plan.inputs.len()]),
        }
    }

    /// One thread's share of the pass.
    fn work(&self, sink: Sink) -> Result<(), Failure> {
        let mut scratch = Scratch::default();
        while let Some(OpenInput { index, source }) = self.next_input()? {
            let mut findings = FileReport::default();
            while !self.has_failed() {
                match source.read_next(self.plan, &mut scratch, sink) {
                    Ok(Some(part)) => findings.add(part),
                    Ok(None) => break,
                    Err(error) => return Err(Failure { index, error }),
                }
            }
            self.change_report(index, |report| report.add(findings));
            self.queue().open.retain(|input| input.index != index);
        }
        Ok(())
    }

    /// The next input to work on: a new one, or else one that another thread has opened.
    fn next_input(&self) -> Result<Option<OpenInput>, Failure> {
        while !self.has_failed()
            && let Some(guard) = self.take_waiting_input()
        {
            let index = guard.index;
            let mut first_report = FileReport::default();
            let source = Source::open(self.plan, index, &mut first_report)
                .map_err(|error| Failure { index, error })?;
            self.change_report(index, |report| *report = first_report);
            if let Some(source) = source {
                let source = Arc::new(source);
                let input = OpenInput { index, source };
                self.queue().open.push(input.clone());
                return Ok(Some(input));
            }
        }
        Ok(self.input_to_help_with())
    }

    fn take_waiting_input(&self) -> Option<OpeningGuard<'_>> {
        let mut queue = self.queue();
        let index = queue.waiting.next()?;
        queue.opening += 1;
        Some(OpeningGuard { pass: self, index })
    }

    fn input_to_help_with(&self) -> Option<OpenInput> {
        let must_wait = |queue: &mut Queue| queue.open.is_empty() && queue.opening > 0;
        let queue = self
            .opened
            .wait_while(self.queue(), must_wait)
            .unwrap_or_else(PoisonError::into_inner);
        if self.has_failed() {
            return None;
        }
        queue.open.last().cloned()
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }

    fn change_report(&self, index: usize, change: impl FnOnce(&mut FileReport)) {
        let mut reports = self.reports.lock().expect("no holder panics");
        change(&mut reports[index - self.plan.inputs.start]);
    }
}

/// The states of all threads, unless some failed. Then it gives the error that comes first in the input,
/// so that the error does not depend on the threads.
fn states_or_first_error<S>(outcomes: Vec<Result<S, Failure>>) -> Result<Vec<S>> {
    let mut states = Vec::new();
    let mut failures = Vec::new();
    for outcome in outcomes {
        match outcome {
            Ok(state) => states.push(state),
            Err(failure) => failures.push(failure),
        }
    }
    // The failure at the earliest line is reported. A message starts with its file and line, so
    // sorting by length and then by text puts line 9 before line 10.
    let first = failures.into_iter().min_by_key(|failure| {
        let message = failure.error.to_string();
        (failure.index, message.len(), message)
    });
    match first {
        Some(failure) => Err(failure.error),
        None => Ok(states),
    }
}

/// Fails if every file was passed over.
fn require_a_trace(file_names: &[String], reports: &[FileReport]) -> Result<()> {
    let mut passed_over = Vec::new();
    for (name, report) in file_names.iter().zip(reports) {
        let Some(reason) = &report.passed_over else {
            return Ok(());
        };
        passed_over.push(format!("{name} ({reason})"));
    }
    Err(Error::request(format!(
        "none of the files is a trace: {}; --input or --regex says how to read one",
        listed(passed_over, FILES_IN_ERROR)
    )))
}
