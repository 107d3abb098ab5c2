//! A whole diagnosis, from traces to causes: it loads the events, decides which runs failed, and
//! falls back on a comparison with the baselines where no run shows a failure.

use super::causes::{Cause, Diagnosis};
use super::history::History;
use crate::Result;
use crate::ingest::{Failures, Trace};
use crate::trace::Batch;

/// What to do if no run failed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fallback {
    /// Find no causes. This suits a caller who has said exactly what a failure is.
    Nothing,
    /// If there are baselines, take every run to have failed without logging it, and look for what
    /// departs from the baselines.
    CompareWithBaselines,
}

/// The causes of a trace's failures, with the events that they were found in.
pub struct Investigation {
    /// The events of the trace and its baselines.
    pub history: History,
    /// The causes.
    pub diagnosis: Diagnosis,
    /// Whether no run failed, so that the causes are departures from the baselines.
    pub has_fallen_back: bool,
    /// How many runs failed and by what rule, before any fallback.
    failed_runs: String,
}

impl Investigation {
    /// Diagnoses a trace. Every run of a baseline is taken to have passed.
    pub fn of(
        trace: &Trace,
        baselines: &[&Trace],
        failures: &Failures,
        fallback: Fallback,
    ) -> Result<Self> {
        let mut history = History::load(trace, baselines, failures)?;
        let failed_runs = failures.describe(history.labels())?;
        let has_failed_run = history
            .labels()
            .any(|(_, label)| label.is_some_and(|label| label.failed));
        let may_fall_back = fallback == Fallback::CompareWithBaselines && !baselines.is_empty();
        let has_fallen_back = may_fall_back && !has_failed_run;
        if has_fallen_back {
            history.assume_failed();
        }
        let diagnosis = Diagnosis::of(&history);
        Ok(Self {
            history,
            diagnosis,
            has_fallen_back,
            failed_runs,
        })
    }

    /// Copies of the events on the way from a cause to its failure.
    pub fn chain_events(&self, cause: &Cause) -> Result<Batch> {
        self.history.copy(cause.chain.iter().map(|step| step.place))
    }

    /// Whether some cause is doubtful, and there was no passing run that could have shown more.
    pub fn needs_baseline(&self) -> bool {
        let causes = &self.diagnosis.causes;
        self.diagnosis.passing_runs == 0 && causes.iter().any(|cause| cause.suspect.is_weak)
    }

    /// The sentence that says what counted as a failure.
    pub fn describe_failures(&self) -> String {
        let mut sentence = self.failed_runs.clone();
        if self.has_fallen_back {
            sentence.push_str("; looking instead for what departs from the baselines");
        }
        sentence
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::Options;
    use crate::query::Selector;
    use crate::trace::time::Zone;

    /// Whether a trace of one event of this level falls back on a baseline that is like it.
    fn falls_back(level: &str, fallback: Fallback) -> bool {
        let folder = tempfile::tempdir().unwrap();
        let open = |name: &str| {
            let path = folder.path().join(name);
            let events = format!("time,agent,action,level\n2026-01-01T00:00:00Z,a,ask,{level}\n");
            std::fs::write(&path, events).unwrap();
            Trace::open(&[path], Options::default()).unwrap()
        };
        let trace = open("today.csv");
        let baseline = open("yesterday.csv");
        let failures = Failures::Target(Selector::parse_closed("level>=error", Zone::UTC).unwrap());
        let investigation = Investigation::of(&trace, &[&baseline], &failures, fallback).unwrap();
        investigation.has_fallen_back
    }

    #[test]
    fn only_a_trace_with_no_failure_falls_back_and_only_if_it_may() {
        assert!(falls_back("INFO", Fallback::CompareWithBaselines));
        assert!(!falls_back("ERROR", Fallback::CompareWithBaselines));
        assert!(!falls_back("INFO", Fallback::Nothing));
    }
}
