//! `backtrail diff`: what a trace has, lacks or does more slowly than its baselines.

use std::ops::Deref;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::{NO_OTHER_INPUTS, Outcome, OutputFlags, TraceFlags, console};
use crate::diagnose::changes::ENOUGH_RUNS;
use crate::diagnose::diff;
use crate::ingest::Trace;
use crate::output::{Form, differences};

/// Compare a trace with baselines: what is new, missing, more frequent, slower or larger, the largest change first
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail diff after/ --baseline before/
  backtrail diff tonight/ --baseline monday/ tuesday/ wednesday/ --fail-over 20%")]
pub struct Diff {
    /// The traces to compare with; each is a run, or several under --run-by
    #[arg(long, value_name = "TRACE", required = true, num_args = 1..)]
    baseline: Vec<PathBuf>,
    /// Exit with 1 if something is new or missing, a count or share changed by more than this, or a time grew by more
    #[arg(long, value_name = "PERCENT", value_parser = super::parse_share)]
    fail_over: Option<f64>,
    #[command(flatten)]
    traces: TraceFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Diff {
    pub(super) fn run(&self) -> Result<Outcome> {
        let trace = self.traces.open_runs()?;
        let opened = self.traces.open_baselines(&self.baseline)?;
        let baselines: Vec<&Trace> = opened.iter().map(Deref::deref).collect();
        let mut inputs: Vec<&Trace> = vec![&trace];
        inputs.extend(&baselines);
        self.output.require_writable(&inputs, NO_OTHER_INPUTS)?;
        let diff = diff::Diff::of(&trace, &baselines)?;

        let is_for_people = self.output.form() == Form::Table;
        let zone = self.traces.reading.zone;
        if !is_for_people {
            self.output.rows(
                zone,
                &differences::COLUMNS,
                diff.differences.iter().map(differences::row),
            )?;
        } else if !diff.differences.is_empty() || self.output.path().is_some() {
            let rows = diff.differences.iter().map(differences::readable_row);
            self.output
                .rows(zone, &differences::READABLE_COLUMNS, rows)?;
        }
        if diff.differences.is_empty() {
            console::note("nothing differs by more than the baselines do among themselves");
        }
        if diff.baseline_runs < ENOUGH_RUNS {
            console::hint(
                "three or more baseline runs show how much passing runs vary, and make smaller changes visible",
            );
        }
        let has_regression = self
            .fail_over
            .is_some_and(|limit| diff.has_regression(limit));
        Ok(Outcome::of(!has_regression))
    }
}
