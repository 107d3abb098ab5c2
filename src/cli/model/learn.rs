//! `backtrail model learn`: a spec to start from.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::cli::{Endings, NO_OTHER_INPUTS, Outcome, OutputFlags, TraceFlags, console};
use crate::learn::Learnt;
use crate::trace::text::counted;

/// Write a spec from passing traces: the usual order of steps, what links them, and deadlines
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail model learn good-runs/ --run-by dir -o learnt.toml
  backtrail check learnt.toml tonight/")]
pub struct Learn {
    /// Write the spec to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    traces: TraceFlags,
}

impl Learn {
    pub(super) fn run(&self) -> Result<Outcome> {
        let trace = self.traces.open_runs()?;
        let output = OutputFlags {
            format: None,
            output: self.output.clone(),
        };
        output.require_writable_as(Endings::SPEC, &[&trace], NO_OTHER_INPUTS)?;
        let learnt = Learnt::from(&trace)?;
        if !learnt.is_from_all_events {
            console::note(
                "the spec is learnt from the start of the trace, and checked against all of it",
            );
        }
        if learnt.scenarios.is_empty() {
            return Ok(trace.found_nothing());
        }
        output.write(self.traces.reading.zone, |out, _appearance| {
            Ok(out.write_all(learnt.spec().as_bytes())?)
        })?;
        console::note(format_args!(
            "learnt {}",
            counted(learnt.scenarios.len(), "scenario")
        ));
        Ok(Outcome::Success)
    }
}
