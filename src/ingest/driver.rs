//! Runs one pass over a trace on all cores. Each thread takes a file of its own while there are
//! any, so that compressed files unpack side by side, and then helps with those that others read.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use super::chunks::Scratch;
use super::outlet::Sink;
use super::report::FileReport;
use super::request::Plan;
use super::source::{self, Source};
use crate::trace::Event;
use crate::trace::text::listed;
use crate::{Error, Result, threads};

struct Queue {
    /// The inputs that no thread has taken.
    waiting: Range<usize>,
    /// How many threads are opening a file, which others may then help with.
    opening: usize,
    reading: Vec<Reading>,
}

/// An input that is being read.
#[derive(Clone)]
struct Reading {
    index: usize,
    source: Arc<Source>,
}

/// What went wrong, and in which input.
struct Failure {
    index: usize,
    error: Error,
}

struct Pass<'p> {
    plan: &'p Plan<'p>,
    queue: Mutex<Queue>,
    opened: Condvar,
    has_failed: AtomicBool,
    /// The reports of the plan's inputs, in their order.
    reports: Mutex<Vec<FileReport>>,
}

/// A thread's work of opening a file. However that ends, even in a panic, those who wait for it wake.
struct Opening<'p>(&'p Pass<'p>);

impl Drop for Opening<'_> {
    fn drop(&mut self) {
        self.0.queue().opening -= 1;
        self.0.opened.notify_all();
    }
}

impl Pass<'_> {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }

    fn with_report(&self, index: usize, change: impl FnOnce(&mut FileReport)) {
        change(&mut self.reports.lock().expect("no holder panics")[index - self.plan.inputs.start]);
    }

    /// The next source to work on: a new one, or else one that another thread has opened.
    fn next_source(&self) -> Result<Option<Reading>, Failure> {
        while !self.has_failed() {
            let mut queue = self.queue();
            let Some(index) = queue.waiting.next() else {
                break;
            };
            queue.opening += 1;
            drop(queue);
            let _opening = Opening(self);
            let (source, report) =
                source::open(self.plan, index).map_err(|error| Failure { index, error })?;
            self.with_report(index, |known| *known = report);
            if let Some(source) = source {
                let reading = Reading {
                    index,
                    source: Arc::new(source),
                };
                self.queue().reading.push(reading.clone());
                return Ok(Some(reading));
            }
        }
        let is_early = |queue: &mut Queue| queue.reading.is_empty() && queue.opening > 0;
        let queue = self
            .opened
            .wait_while(self.queue(), is_early)
            .unwrap_or_else(PoisonError::into_inner);
        Ok(queue.reading.last().cloned().filter(|_| !self.has_failed()))
    }

    fn work(&self, sink: Sink) -> Result<(), Failure> {
        let mut scratch = Scratch::default();
        while let Some(Reading { index, source }) = self.next_source()? {
            let mut found = FileReport::default();
            while !self.has_failed()
                && let Some(part) = source
                    .step(self.plan, &mut scratch, sink)
                    .map_err(|error| Failure { index, error })?
            {
                found.add(part);
            }
            self.with_report(index, |known| known.add(found));
            self.queue()
                .reading
                .retain(|reading| reading.index != index);
        }
        Ok(())
    }
}

pub(super) fn scan<S: Send>(
    plan: &Plan,
    start: &(impl Fn() -> S + Sync),
    visit: &(impl Fn(&mut S, &Event) -> Result<()> + Sync),
) -> Result<Vec<S>> {
    let trace = plan.trace;
    let pass = Pass {
        plan,
        queue: Mutex::new(Queue {
            waiting: plan.inputs.clone(),
            opening: 0,
            reading: Vec::new(),
        }),
        opened: Condvar::new(),
        has_failed: AtomicBool::new(false),
        reports: Mutex::new(vec![FileReport::default(); plan.inputs.len()]),
    };
    let work = || {
        let mut state = start();
        let outcome = pass.work(&mut |event| visit(&mut state, event));
        if outcome.is_err() {
            pass.has_failed.store(true, Ordering::Relaxed);
        }
        outcome.map(|()| state)
    };
    if !plan.is_within_pass {
        trace.progress.done.store(0, Ordering::Relaxed);
    }
    let thread_count = if trace.is_small() || trace.options.live {
        1
    } else {
        threads::count()
    };
    let states = states_or_first_error(threads::run(thread_count, work))?;
    if !plan.is_within_pass {
        keep_reports(plan, pass.reports.into_inner().expect("no holder panics"))?;
    }
    Ok(states)
}

/// Of several errors, the one that comes first in the input, so that it does not depend on the threads.
fn states_or_first_error<S>(outcomes: Vec<Result<S, Failure>>) -> Result<Vec<S>> {
    let mut states = Vec::new();
    let mut failures = Vec::new();
    for outcome in outcomes {
        match outcome {
            Ok(state) => states.push(state),
            Err(failure) => failures.push(failure),
        }
    }
    // A message starts with its file and line, and a shorter line number is a smaller one.
    let place = |failure: &Failure| {
        (
            failure.index,
            failure.error.to_string().len(),
            failure.error.to_string(),
        )
    };
    match failures.into_iter().min_by_key(place) {
        Some(failure) => Err(failure.error),
        None => Ok(states),
    }
}

fn keep_reports(plan: &Plan, reports: Vec<FileReport>) -> Result<()> {
    let trace = plan.trace;
    if reports.iter().all(|report| report.passed_over.is_some()) {
        let describe = |(name, report): (&String, &FileReport)| {
            format!("{name} ({})", report.passed_over.as_deref().unwrap_or(""))
        };
        return Err(Error::request(format!(
            "none of the files is a trace: {}; --input or --regex says how to read one",
            listed(trace.names.iter().zip(&reports).map(describe), 3)
        )));
    }
    if plan.sample.is_none() {
        for (known, report) in trace
            .reports
            .lock()
            .expect("no holder panics")
            .iter_mut()
            .zip(reports)
        {
            known.update(report);
        }
    }
    Ok(())
}
