//! Runs one pass over a trace on all cores. Each thread takes a file of its own while there are
//! any, so that compressed files unpack side by side, and then helps with those that others read.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex};

use super::chunks::Scratch;
use super::report::FileReport;
use super::request::Plan;
use super::source::{self, Source};
use crate::trace::Event;
use crate::trace::text::listed;
use crate::{Error, Result};

#[derive(Default)]
struct Queue {
    next: usize,
    /// How many threads are opening a file, which others may then help with.
    opening: usize,
    reading: Vec<Reading>,
}

/// A source, with the index of its input.
type Reading = (usize, Arc<Source>);

struct Pass<'p> {
    plan: &'p Plan<'p>,
    queue: Mutex<Queue>,
    opened: Condvar,
    has_failed: AtomicBool,
    reports: Mutex<Vec<FileReport>>,
}

impl Pass<'_> {
    /// The next source to work on. An error comes with the index of its input.
    fn next_source(&self) -> Result<Option<Reading>, (usize, Error)> {
        let mut queue = self.queue.lock().expect("no holder panics");
        while queue.next < self.plan.trace.inputs.len() && !self.has_failed.load(Ordering::Relaxed) {
            let index = queue.next;
            (queue.next, queue.opening) = (index + 1, queue.opening + 1);
            drop(queue);
            let opened = source::open(self.plan, index);
            queue = self.queue.lock().expect("no holder panics");
            queue.opening -= 1;
            self.opened.notify_all();
            let (source, report) = opened.map_err(|error| (index, error))?;
            self.reports.lock().expect("no holder panics")[index] = report;
            if let Some(source) = source {
                queue.reading.push((index, Arc::new(source)));
                return Ok(queue.reading.last().cloned());
            }
        }
        let queue = self
            .opened
            .wait_while(queue, |queue| queue.reading.is_empty() && queue.opening > 0)
            .expect("no holder panics");
        Ok(queue.reading.last().cloned().filter(|_| !self.has_failed.load(Ordering::Relaxed)))
    }

    fn work(&self, sink: &mut dyn FnMut(&Event) -> Result<()>) -> Result<(), (usize, Error)> {
        let mut scratch = Scratch::default();
        while let Some((index, source)) = self.next_source()? {
            let mut found = FileReport::default();
            while let Some(part) = source.step(self.plan, &mut scratch, sink).map_err(|error| (index, error))? {
                found.add(part);
                if self.has_failed.load(Ordering::Relaxed) {
                    break;
                }
            }
            self.reports.lock().expect("no holder panics")[index].add(found);
            self.queue.lock().expect("no holder panics").reading.retain(|(other, _)| *other != index);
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
    let reports = Mutex::new(vec![FileReport::default(); trace.inputs.len()]);
    let pass =
        Pass { plan, queue: Mutex::default(), opened: Condvar::new(), has_failed: AtomicBool::new(false), reports };
    let work = || {
        let mut state = start();
        let outcome = pass.work(&mut |event| visit(&mut state, event));
        outcome.inspect_err(|_| pass.has_failed.store(true, Ordering::Relaxed)).map(|()| state)
    };
    trace.progress.done.store(0, Ordering::Relaxed);
    let threads = if trace.is_small() || trace.options.live { 1 } else { crate::threads::count() };
    let mut outcomes = crate::threads::run(threads, work);
    outcomes.sort_by_key(|outcome| {
        outcome.as_ref().err().map(|(index, error)| (*index, error.to_string().len(), error.to_string()))
    });
    let states = outcomes.into_iter().collect::<Result<Vec<S>, _>>().map_err(|(_, error)| error)?;
    let reports = pass.reports.into_inner().expect("no holder panics");
    if reports.iter().all(|report| report.passed_over.is_some()) {
        let files = trace
            .names
            .iter()
            .zip(&reports)
            .map(|(name, report)| format!("{name} ({})", report.passed_over.as_deref().unwrap_or("")));
        return Err(Error::request(format!(
            "none of the files is a trace: {}; --input or --regex says how to read one",
            listed(files, 3)
        )));
    }
    if plan.sample.is_none() {
        trace
            .reports
            .lock()
            .expect("no holder panics")
            .iter_mut()
            .zip(reports)
            .for_each(|(known, report)| known.update(report));
    }
    Ok(states)
}
