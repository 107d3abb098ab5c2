//! `backtrail summary`: what is in a trace, and what each file was taken to be.

use anyhow::Result;
use clap::Args;

use super::{NO_OTHER_INPUTS, Outcome, OutputFlags, TraceFlags};
use crate::output::Form;
use crate::output::overview::Overview;

/// Say what is in a trace: files, span, agents, actions, levels, errors
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail summary logs/
  backtrail summary runs/ --run-by dir --format csv")]
pub struct Summary {
    #[command(flatten)]
    traces: TraceFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Summary {
    pub(super) fn run(&self) -> Result<Outcome> {
        let trace = self.traces.open()?;
        self.output.require_writable(&[&trace], NO_OTHER_INPUTS)?;
        let overview = Overview::of(&trace)?;

        let zone = self.traces.reading.zone;
        if self.output.form() == Form::Table {
            self.output.write(zone, |out, appearance| {
                Ok(overview.describe(appearance, out)?)
            })?;
        } else {
            self.output
                .rows(zone, &Overview::COLUMNS, overview.rows())?;
        }
        Ok(trace.found(overview.event_count()))
    }
}
