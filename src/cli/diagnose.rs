//! `backtrail diagnose`: why each failure happened.

use std::ops::Deref;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::{
    FailureFlags, NO_OTHER_INPUTS, NO_TRACES, OpenTrace, Outcome, OutputFlags, TraceFlags, console,
    require_not_input,
};
use crate::diagnose::{Authority, Confidence, Investigation};
use crate::ingest::{Failures, Trace};
use crate::output::{Form, causes};
use crate::trace::text::counted;

/// How many causes are described by default, and how many if all are weak.
const MOST_CAUSES_SHOWN: usize = 10;
const WEAK_CAUSES_SHOWN: usize = 3;

/// What a diagnosis starts from. The report, the map and the chart of a chain take these flags too.
#[derive(Args, Debug)]
pub(super) struct DiagnosisFlags {
    #[command(flatten)]
    pub failures: FailureFlags,
    /// A trace of runs that passed, to compare with; may be repeated
    #[arg(long, value_name = "TRACE")]
    pub baseline: Vec<PathBuf>,
}

impl DiagnosisFlags {
    /// Diagnoses a trace, after making sure that `output` would replace none of the inputs. Tells the
    /// user what counted as a failure.
    pub fn investigate(
        &self,
        trace: &OpenTrace,
        traces: &TraceFlags,
        output: &OutputFlags,
    ) -> Result<Investigation> {
        self.investigate_opened(trace, &traces.open_baselines(&self.baseline)?, output)
    }

    /// The same, with baselines that are open already.
    pub fn investigate_opened(
        &self,
        trace: &OpenTrace,
        opened: &[OpenTrace],
        output: &OutputFlags,
    ) -> Result<Investigation> {
        let baselines: Vec<&Trace> = opened.iter().map(OpenTrace::deref).collect();
        if let Some(path) = output.path() {
            let mut inputs: Vec<&Trace> = vec![trace];
            inputs.extend(&baselines);
            require_not_input(path, &inputs, &self.failures.labels)?;
        }

        let failures = self.failures.resolve(trace, FailureFlags::DEFAULT_TARGET)?;
        let authority = if self.failures.is_given() {
            Authority::User
        } else {
            Authority::Default
        };
        let investigation = Investigation::of(trace, &baselines, &failures, authority)?;
        if let Some(sentence) = investigation.describe_failures() {
            console::note(sentence);
        }
        if investigation.diagnosis.causes.is_empty() {
            let errors = investigation.error_count();
            if errors > 0 {
                let errors = counted(errors, "error");
                console::note(format_args!(
                    "the trace has {errors}, but passing runs have the like"
                ));
            }
            self.hint_at_no_cause(trace, &failures);
        }
        Ok(investigation)
    }

    fn hint_at_no_cause(&self, trace: &OpenTrace, failures: &Failures) {
        if self.failures.target.is_some()
            && let Some(target) = failures.target()
        {
            trace.hint_at_unmatched(std::slice::from_ref(target));
        } else if !self.failures.is_given() {
            console::hint("--target or --labels says what a failure is, if it is not an error");
        }
    }
}

/// Say what is wrong, since when, who is to blame, why, and how sure that is
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail diagnose logs/
  backtrail diagnose today/ --baseline yesterday/
  backtrail diagnose logs/ --target 'CLIENT.*.*.error.#' --baseline good-runs/
  backtrail diagnose runs/ --run-by dir --labels labels.csv --format csv")]
pub struct Diagnose {
    #[command(flatten)]
    flags: DiagnosisFlags,
    /// How many causes to describe [default: up to 10 that are more than weak, or else 3]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    traces: TraceFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Diagnose {
    pub(super) fn run(&self) -> Result<Outcome> {
        let trace = self.traces.open_runs()?;
        // This checks only the file's ending. `investigate` checks the inputs once the baselines are open.
        self.output.require_writable(NO_TRACES, NO_OTHER_INPUTS)?;
        let investigation = self.flags.investigate(&trace, &self.traces, &self.output)?;

        if self.output.form() == Form::Table {
            self.describe_causes(&investigation)?;
        } else {
            let rows = causes::rows(&investigation.diagnosis);
            self.output
                .rows(self.traces.reading.zone, &causes::COLUMNS, rows)?;
        }
        if investigation.needs_baseline() {
            console::hint(
                "a --baseline from a healthy time would show what is new, missing or slow",
            );
        }
        let has_cause = !investigation.diagnosis.causes.is_empty();
        // Freeing millions of events one buffer at a time would only delay the prompt.
        std::mem::forget(investigation);
        Ok(Outcome::of(has_cause))
    }

    fn describe_causes(&self, investigation: &Investigation) -> Result<()> {
        let all = &investigation.diagnosis.causes;
        let last_sure = all
            .iter()
            .rposition(|cause| cause.confidence > Confidence::Weak);
        let by_default =
            last_sure.map_or(WEAK_CAUSES_SHOWN, |last| MOST_CAUSES_SHOWN.min(last + 1));
        let (shown, hidden) = all.split_at(self.top.unwrap_or(by_default).min(all.len()));
        self.output
            .write(self.traces.reading.zone, |out, appearance| {
                causes::describe(&investigation.diagnosis, shown, appearance, out)?;
                Ok(())
            })?;
        if !hidden.is_empty() {
            let count = counted(hidden.len(), "cause");
            console::note(format_args!("{count} more; --top shows them"));
        }
        Ok(())
    }
}
