//! A trace as a command holds it: with a progress bar, hints where nothing matched, and at the end
//! the notes on what reading it found.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::console;
use super::outcome::Outcome;
use crate::ingest::{Options, RunBy, Trace};
use crate::output::notes;
use crate::query::Selector;

/// A trace that says what reading it found, once the command is done with it.
pub struct OpenTrace {
    trace: Arc<Trace>,
}

impl OpenTrace {
    /// Opens a trace, and shows the progress of reading it. Fails if an option names a field that
    /// the trace does not have.
    pub fn new(paths: &[PathBuf], options: Options) -> Result<Self> {
        let trace = Trace::open(paths, options)?;
        if !trace.options().live {
            console::show_progress(trace.progress());
        }
        trace.require_mapped_fields()?;
        if let RunBy::Field(field) = &trace.options().run_by {
            trace.require_fields("--run-by", [field])?;
        }
        Ok(Self::unchecked(trace))
    }

    /// Takes a trace that is open already, whatever fields it has.
    pub(super) fn unchecked(trace: Trace) -> Self {
        Self {
            trace: Arc::new(trace),
        }
    }

    /// The trace, for a thread that may outlive the command.
    pub fn shared(&self) -> Arc<Trace> {
        Arc::clone(&self.trace)
    }

    /// The outcome of a search that found this many events. If it found none, prints hints on why.
    pub fn found(&self, events: u64) -> Outcome {
        if events > 0 {
            Outcome::Success
        } else {
            self.found_nothing()
        }
    }

    /// The outcome of a search that found no event. Prints hints on why nothing matched.
    pub(super) fn found_nothing(&self) -> Outcome {
        self.hint_at_no_match();
        Outcome::Negative
    }

    /// Says why no event passed the filter.
    pub(super) fn hint_at_no_match(&self) {
        for hint in self.explain_no_match() {
            console::hint(hint);
        }
    }

    /// Says why some selectors matched no event.
    pub(super) fn hint_at_unmatched(&self, selectors: &[Selector]) {
        for hint in self.explain_unmatched(selectors) {
            console::hint(hint);
        }
    }
}

impl Deref for OpenTrace {
    type Target = Trace;

    fn deref(&self) -> &Trace {
        &self.trace
    }
}

impl Drop for OpenTrace {
    fn drop(&mut self) {
        for note in notes::on_reading(self) {
            console::note(note);
        }
    }
}
