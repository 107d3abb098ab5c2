//! `backtrail plot throughput` and `backtrail plot timeline`, which draw the events themselves over time.

use anyhow::Result;
use clap::Args;

use super::canvas::{Align, Canvas};
use crate::cli::Outcome;
use crate::ingest::Trace;
use crate::plot::{Chart, Clocking};
use crate::trace::Field;

/// Makes a chart of a trace, with a series for each value of a field if one is given.
type MakeChart = fn(&Trace, &Clocking, Option<&Field>) -> crate::Result<Chart>;

#[derive(Args, Debug)]
pub(super) struct OverTimeFlags {
    /// A series or a lane for each value of this tag
    #[arg(long, value_name = "TAG")]
    by: Option<Field>,
    /// Lay runs over each other
    #[arg(long, value_name = "start")]
    align: Option<Align>,
    #[command(flatten)]
    canvas: Canvas,
}

impl OverTimeFlags {
    pub fn draw(&self, make_chart: MakeChart) -> Result<Outcome> {
        let trace = self.canvas.open()?;
        trace.require_fields("--by", &self.by)?;
        let is_aligned = self.align.is_some();
        let clocking = Clocking::of(&trace, is_aligned)?;
        let is_filtered = !trace.options().filter.passes_everything();
        if clocking.is_empty() && is_filtered {
            return Ok(trace.found_nothing());
        }
        let chart = make_chart(&trace, &clocking, self.by.as_ref())?;
        self.canvas.write(&chart)?;
        Ok(Outcome::Success)
    }
}
