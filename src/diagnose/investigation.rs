//! A whole diagnosis, from traces to causes.

use super::diagnosis::{Cause, Diagnosis, Reason};
use super::exhibits::{Exhibit, Exhibitor};
use super::incidents::diagnose;
use super::ranking::Confidence;
use super::scope::{Authority, Part, Scope};
use crate::Result;
use crate::frame::{Frame, Row};
use crate::ingest::{Failures, Trace};
use crate::trace::{Batch, Level};

/// The causes of a trace's failures, with the events that they were found in.
pub struct Investigation {
    scope: Scope,
    /// The answer.
    pub diagnosis: Diagnosis,
}

impl Investigation {
    /// Diagnoses a trace. Every run of a baseline is taken to have passed.
    pub fn of(
        trace: &Trace,
        baselines: &[&Trace],
        failures: &Failures,
        authority: Authority,
    ) -> Result<Self> {
        let scope = Scope::load(trace, baselines, failures, authority)?;
        let diagnosis = diagnose(&scope)?;
        Ok(Self { scope, diagnosis })
    }

    /// The sentence that says which runs failed and by what rule, if the user gave one or there are
    /// several runs to tell apart.
    pub fn describe_failures(&self) -> Option<&str> {
        let runs = self
            .scope
            .frame
            .runs()
            .iter()
            .filter(|run| !run.is_baseline);
        let is_news = self.scope.authority == Authority::User || runs.count() > 1;
        is_news.then_some(&self.scope.verdict)
    }

    /// How many errors the runs that were examined have.
    pub fn error_count(&self) -> usize {
        let frame = &self.scope.frame;
        let is_error = |row: &Row| frame.level(*row) >= Some(Level::Error);
        let errors = (0..frame.row_count()).filter(is_error);
        errors
            .filter(|row| self.scope.part(*row) == Part::Incident)
            .count()
    }

    /// Whether the first cause is doubtful, and there was no passing run that could have shown more.
    pub fn needs_baseline(&self) -> bool {
        let first = self.diagnosis.causes.first();
        let is_doubtful = first.is_none_or(|cause| cause.confidence == Confidence::Weak);
        is_doubtful && self.scope.runs_in(Part::Reference).next().is_none()
    }

    /// Copies of the events on the way from a cause to what users saw.
    pub fn chain_events(&self, cause: &Cause) -> Result<Batch> {
        let rows: Vec<Row> = cause.chain.iter().map(|step| step.place).collect();
        self.scope.frame.copy(&rows)
    }

    /// The events of the trace and of its baselines.
    pub fn frame(&self) -> &Frame {
        &self.scope.frame
    }

    /// The events of one run of the frame, in order.
    pub fn rows_of_run(&self, run: u32) -> &[Row] {
        &self.scope.run(run).rows
    }

    /// The events of the runs that show what is usual, in order.
    pub fn reference_rows(&self) -> Vec<Row> {
        let all = 0..self.scope.frame.row_count();
        all.filter(|row| self.scope.part(*row) == Part::Reference)
            .collect()
    }

    /// For each of a cause's reasons that has any, the numbers over time that show it.
    pub fn exhibits<'c>(&self, cause: &'c Cause) -> Result<Vec<(&'c Reason, Exhibit)>> {
        let exhibitor = Exhibitor::new(&self.scope.frame, self.rows_of_run(cause.run));
        let mut exhibits = Vec::new();
        for reason in &cause.reasons {
            if let Some(measured) = &reason.measured {
                exhibits.push((reason, exhibitor.exhibit(measured)?));
            }
        }
        Ok(exhibits)
    }
}
