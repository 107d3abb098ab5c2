//! `backtrail plot latency`: the percentiles of spans over time, or their distribution.

use anyhow::Result;
use clap::Args;

use super::canvas::{Align, Canvas};
use crate::cli::Outcome;
use crate::cli::spans::SpanFlags;
use crate::plot::{Clocking, latency};

#[derive(Args, Debug)]
pub(super) struct LatencyFlags {
    #[command(flatten)]
    spans: SpanFlags,
    /// Draw the share of spans within each latency
    #[arg(long, conflicts_with = "align")]
    distribution: bool,
    /// Lay runs over each other
    #[arg(long, value_name = "start")]
    align: Option<Align>,
    #[command(flatten)]
    canvas: Canvas,
}

impl LatencyFlags {
    pub fn draw(&self) -> Result<Outcome> {
        let trace = self.canvas.open()?;
        let Some(spans) = self.canvas.find_spans(&trace, &self.spans)? else {
            return Ok(Outcome::Negative);
        };
        let grouping = self.spans.grouping();
        let chart = if self.distribution {
            latency::distribution(&spans, grouping.as_deref())
        } else {
            let is_aligned = self.align.is_some();
            let clocking = if is_aligned {
                Clocking::of(&trace, is_aligned)?
            } else {
                Clocking::between(spans.starts(), self.canvas.zone())
            };
            latency::over_time(&spans, &clocking, grouping.as_deref())?
        };
        self.canvas.write(&chart)?;
        Ok(Outcome::Success)
    }
}
