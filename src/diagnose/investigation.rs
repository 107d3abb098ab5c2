//! A whole diagnosis, from traces to causes.

use super::diagnosis::{Cause, Diagnosis};
use super::incidents::diagnose;
use super::ranking::Confidence;
use super::scope::{Authority, Part, Scope};
use crate::Result;
use crate::frame::Row;
use crate::ingest::{Failures, Trace};
use crate::trace::{Batch, Level, Sighting};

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

    /// The events of a run around one of them, each with its place: up to `before` earlier ones, and
    /// `after` later ones.
    pub fn around(&self, place: Row, before: usize, after: usize) -> Result<Vec<(Row, Sighting)>> {
        let frame = &self.scope.frame;
        let rows = &self.scope.run(frame.run(place)).rows;
        let own = rows.partition_point(|row| *row < place);
        let near = &rows[own.saturating_sub(before)..rows.len().min(own + after + 1)];
        Ok(near.iter().copied().zip(frame.sightings(near)?).collect())
    }
}
