//! `backtrail plot load`: response time against live agents, and the largest load within a limit.

use anyhow::Result;
use clap::Args;

use super::canvas::Canvas;
use crate::cli::spans::SpanFlags;
use crate::cli::{OpenTrace, Outcome, OutputFlags, console};
use crate::plot::load::{Load, Population};
use crate::query::spans::Statistic;
use crate::trace::text::visible;
use crate::trace::time;

#[derive(Args, Debug)]
pub(super) struct LoadFlags {
    #[command(flatten)]
    spans: SpanFlags,
    /// The event with which an agent comes to life
    #[arg(long, value_name = "SELECTOR")]
    up: String,
    /// The event with which it ends
    #[arg(long, value_name = "SELECTOR")]
    down: Option<String>,
    /// The longest response time that is acceptable, such as 540ms
    #[arg(long, value_name = "DURATION", value_parser = time::parse_duration)]
    limit: Option<i64>,
    /// The figure that must stay within the limit
    #[arg(long, default_value = "p95")]
    statistic: Statistic,
    #[command(flatten)]
    canvas: Canvas,
}

impl LoadFlags {
    pub fn draw(&self) -> Result<Outcome> {
        let trace = self.canvas.open()?;
        trace.require_clear_runs()?;
        let population = self.find_population(&trace)?;
        let Some(spans) = self.canvas.find_spans(&trace, &self.spans)? else {
            return Ok(Outcome::Negative);
        };
        if population.is_empty() {
            return Ok(Outcome::Negative);
        }

        let grouping = self.spans.grouping();
        let load = Load::of(
            &spans,
            &population,
            grouping.as_deref(),
            self.statistic,
            self.limit,
        );
        self.canvas.write(&load.chart())?;
        for answer in load.answers() {
            if self.canvas.prints_numbers() {
                console::note(answer);
            } else {
                OutputFlags::default().line(visible(&answer))?;
            }
        }
        Ok(Outcome::Success)
    }

    /// The live agents over time. If there never are any, says why.
    fn find_population(&self, trace: &OpenTrace) -> Result<Population> {
        let reading = &self.canvas.traces.reading;
        let up = reading.selector(&self.up)?;
        let mut selectors = vec![up.clone()];
        if let Some(down) = &self.down {
            selectors.push(reading.selector(down)?);
        }
        let population = Population::of(trace, &selectors)?;
        if population.is_empty() {
            trace.hint_at_unmatched(&[up]);
        }
        Ok(population)
    }
}
