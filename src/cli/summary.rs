//! `backtrail summary`: what is in a trace, and what each file was taken to be.

use anyhow::Result;
use clap::Args;

use super::{Outcome, OutputFlags, TraceFlags};
use crate::output::Form;
use crate::output::overview::Overview;

/// Say what is in a trace: files, span, agents, actions, levels, errors
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail summary logs/
  backtrail summary runs/ --run-by dir --format csv")]
pub struct Summary {
    #[command(flatten)]
    source: TraceFlags,
    #[command(flatten)]
    sink: OutputFlags,
}

impl Summary {
    pub(super) fn run(&self) -> Result<Outcome> {
        let trace = self.source.open()?;
        self.sink.check(&[&trace], [])?;
        let overview = Overview::of(&trace)?;

        let zone = self.source.reading.zone;
        if self.sink.form() == Form::Table {
            self.sink.write(zone, |out, appearance| {
                Ok(overview.describe(appearance, out)?)
            })?;
        } else {
            self.sink.rows(zone, &Overview::COLUMNS, overview.rows())?;
        }
        Ok(trace.found(overview.event_count()))
    }
}
