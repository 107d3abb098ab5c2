//! The ways to read a trace's events: in any order on all cores, or as one ordered timeline.
//! Each call is one pass over the files.

use hashbrown::HashMap;

use super::driver;
use super::request::{Plan, Request};
use super::sorter::Sorter;
use super::timeline::Timeline;
use super::trace::Trace;
use crate::Result;
use crate::query::Extent;
use crate::trace::time::Period;
use crate::trace::{AnnotationWriter, Event, Tag};

/// When a run took place.
#[derive(Clone, Debug)]
pub struct RunTimes {
    /// The run's name.
    pub name: String,
    /// The time that its events cover, if any has a time.
    pub times: Option<Period>,
}

impl Trace {
    /// Calls `visit` with each event that passes the filter, in no order. Each thread has a state
    /// of its own, and all are returned.
    pub fn scan<S: Send>(
        &self,
        request: &Request,
        start: impl Fn() -> S + Sync,
        visit: impl Fn(&mut S, &Event) -> Result<()> + Sync,
    ) -> Result<Vec<S>> {
        let plan = Plan::new(self, request)?;
        driver::scan(&plan, &start, &visit)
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
        self.annotated_timeline(request, |_event, _annotation| true)
    }

    /// A timeline of the events that pass the filter and for which `annotate` returns true.
    /// `annotate` runs on the reader's threads, and what it writes becomes the event's
    /// [`Event::annotation`].
    pub fn annotated_timeline(
        &self,
        request: &Request,
        annotate: impl Fn(&Event, &mut AnnotationWriter) -> bool + Sync,
    ) -> Result<Timeline> {
        let sorter = Sorter::new(self.files().clone(), request, self.options.memory);
        let buffers = self.scan(
            request,
            || sorter.new_buffer(),
            |buffer, event| buffer.add(event, &annotate),
        )?;
        Ok(sorter.finish(buffers, self.tag_names()))
    }

    /// Each run's name, with the first and the last time in it. A span lasts until its end.
    pub fn run_times(&self) -> Result<Vec<RunTimes>> {
        let request = Request::tags([Tag::DURATION]).in_runs();
        let extents = self.fold(&request, RunExtents::add, RunExtents::merge)?;
        let mut runs = Vec::new();
        for (name, Extent { times, .. }) in extents.by_run {
            runs.push(RunTimes { name, times });
        }
        runs.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(runs)
    }
}

/// The stretch of time that each run covers.
#[derive(Default)]
struct RunExtents {
    by_run: HashMap<String, Extent>,
}

impl RunExtents {
    fn add(&mut self, event: &Event) {
        let times = event.time.map(|start| {
            let duration = event.duration().unwrap_or(0).max(0);
            Period {
                first: start,
                last: start.saturating_add(duration),
            }
        });
        let extent = self.by_run.entry_ref(event.run()).or_default();
        extent.add(Extent { events: 1, times });
    }

    fn merge(mut self, other: Self) -> Self {
        for (run, extent) in other.by_run {
            self.by_run.entry(run).or_default().add(extent);
        }
        self
    }
}
