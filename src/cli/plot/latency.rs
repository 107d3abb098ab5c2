//! `backtrail plot latency` and `heatmap`: how long spans took.

use anyhow::Result;
use clap::Args;

use super::canvas::{BaselineFlag, Canvas};
use super::time_flags::TimeFlags;
use crate::cli::Outcome;
use crate::cli::spans::SpanFlags;
use crate::plot::{Compared, Settings, heatmap, latency};
use crate::series::{Grouping, Latency, Readings, Statistic};

#[derive(Args, Debug)]
struct SpansOverTime {
    #[command(flatten)]
    spans: SpanFlags,
    #[command(flatten)]
    time: TimeFlags,
    #[command(flatten)]
    baseline: BaselineFlag,
    #[command(flatten)]
    canvas: Canvas,
}

impl SpansOverTime {
    /// The spans and the settings of their chart; `None`, with a note, if there are no spans.
    fn read(&self) -> Result<Option<(Compared<Readings<Latency>>, Settings)>> {
        let traces = self.canvas.open_with(&self.baseline)?;
        let by = self.time.fields(self.spans.by());
        let reading = &self.canvas.traces.reading;
        let Some(spans) = self
            .time
            .read(&traces, |trace| self.spans.latencies(trace, reading, &by))?
        else {
            return Ok(None);
        };
        let settings =
            self.time
                .settings(&self.canvas, &traces, &Grouping::by(&by), &spans.current)?;
        Ok(Some((spans, settings)))
    }
}

#[derive(Args, Debug)]
pub(super) struct LatencyFlags {
    /// Draw one figure, such as mean, max or p99, with all groups in one panel
    #[arg(long, value_name = "STAT")]
    stat: Option<Statistic>,
    /// Draw the share of spans within each latency
    #[arg(long, conflicts_with_all = ["align", "every", "mark", "stat"])]
    distribution: bool,
    /// Give latency a logarithmic scale
    #[arg(long)]
    log: bool,
    #[command(flatten)]
    common: SpansOverTime,
}

impl LatencyFlags {
    pub fn draw(&self) -> Result<Outcome> {
        let Some((spans, mut settings)) = self.common.read()? else {
            return Ok(Outcome::Negative);
        };
        settings.statistic = self.stat;
        settings.is_log = self.log;
        let chart = if self.distribution {
            latency::distribution(&spans.as_ref(), &settings)
        } else {
            latency::over_time(&spans.as_ref(), &settings)?
        };
        self.common.canvas.write(&chart)
    }
}

#[derive(Args, Debug)]
pub(super) struct HeatmapFlags {
    /// A heat map's scale is always logarithmic
    #[arg(long, hide = true)]
    log: bool,
    #[command(flatten)]
    common: SpansOverTime,
}

impl HeatmapFlags {
    pub fn draw(&self) -> Result<Outcome> {
        let Some((spans, settings)) = self.common.read()? else {
            return Ok(Outcome::Negative);
        };
        self.common
            .canvas
            .write(&heatmap::chart(&spans.as_ref(), &settings)?)
    }
}
