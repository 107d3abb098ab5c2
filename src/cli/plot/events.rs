//! `backtrail plot throughput`, `errors` and `timeline`, which draw the events themselves over time.

use anyhow::Result;
use clap::Args;

use super::canvas::{BaselineFlag, Canvas};
use super::time_flags::TimeFlags;
use crate::cli::{FailureFlags, OpenTrace, Outcome, console};
use crate::plot::{Compared, Settings, errors, throughput, timeline};
use crate::series::{Grouping, Readings, Source, Timing};
use crate::trace::{Field, Tag};

#[derive(Args, Debug)]
struct EventFlags {
    /// A line or a lane for each value of some tags
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    by: Vec<Field>,
    #[command(flatten)]
    time: TimeFlags,
}

/// The events of a chart.
struct Events<V> {
    readings: Compared<Readings<V>>,
    settings: Settings,
}

impl EventFlags {
    /// Reads a value of each event, or of each reading of one metric. `None`, with a hint, if there are none.
    fn read<V: Copy + Send>(
        &self,
        canvas: &Canvas,
        traces: &Compared<OpenTrace>,
        by: &[Field],
        metric: Option<&str>,
        read: impl Fn(Source) -> crate::Result<Readings<V>>,
    ) -> Result<Option<Events<V>>> {
        let grouping = &Grouping::by(by);
        traces
            .current
            .require_fields("--by", grouping.required_fields())?;
        let readings = self.time.read(traces, |trace| {
            Ok(read(Source {
                trace,
                grouping,
                metric,
            })?)
        })?;
        let Some(readings) = readings else {
            traces.current.hint_at_no_match();
            return Ok(None);
        };
        let settings = self
            .time
            .settings(canvas, traces, grouping, &readings.current)?;
        Ok(Some(Events { readings, settings }))
    }
}

/// A load test logs many metrics for each request. Gives the one that stands for the requests.
fn metric_of_requests(trace: &OpenTrace) -> Result<Option<String>> {
    let Timing::Metric(name) = Timing::of(trace)? else {
        return Ok(None);
    };
    console::note(format_args!(
        "each reading of `{name}` counts as a request; -k action=NAME chooses another"
    ));
    Ok(Some(name))
}

fn noun(metric: Option<&str>) -> &'static str {
    if metric.is_some() { "request" } else { "event" }
}

#[derive(Args, Debug)]
pub(super) struct ThroughputFlags {
    #[command(flatten)]
    events: EventFlags,
    /// Give the rates a logarithmic scale
    #[arg(long)]
    log: bool,
    #[command(flatten)]
    baseline: BaselineFlag,
    #[command(flatten)]
    canvas: Canvas,
}

impl ThroughputFlags {
    pub fn draw(&self) -> Result<Outcome> {
        let traces = self.canvas.open_with(&self.baseline)?;
        let by = self.events.time.fields(&self.events.by);
        // Whoever groups by the action wants to see every metric.
        let is_by_action = by
            .iter()
            .any(|field| field.tag.resolve_alias() == Tag::ACTION);
        let metric = if is_by_action {
            None
        } else {
            metric_of_requests(&traces.current)?
        };
        let metric = metric.as_deref();
        let Some(mut events) = self
            .events
            .read(&self.canvas, &traces, &by, metric, |source| {
                source.severities()
            })?
        else {
            return Ok(Outcome::Negative);
        };
        events.settings.is_log = self.log;
        let chart = throughput::chart(&events.readings.as_ref(), noun(metric), &events.settings)?;
        self.canvas.write(&chart)
    }
}

#[derive(Args, Debug)]
pub(super) struct ErrorsFlags {
    /// The events that are failures
    #[arg(long, value_name = "SELECTOR", default_value = FailureFlags::DEFAULT_TARGET)]
    target: String,
    #[command(flatten)]
    events: EventFlags,
    /// Give the shares a logarithmic scale
    #[arg(long)]
    log: bool,
    #[command(flatten)]
    baseline: BaselineFlag,
    #[command(flatten)]
    canvas: Canvas,
}

impl ErrorsFlags {
    pub fn draw(&self) -> Result<Outcome> {
        let traces = self.canvas.open_with(&self.baseline)?;
        let target = self.canvas.traces.reading.selector(&self.target)?;
        let by = self.events.time.fields(&self.events.by);
        let metric = metric_of_requests(&traces.current)?;
        let metric = metric.as_deref();
        let Some(mut events) = self
            .events
            .read(&self.canvas, &traces, &by, metric, |source| {
                source.failures(&target)
            })?
        else {
            return Ok(Outcome::Negative);
        };
        let mut outcomes = events
            .readings
            .current
            .series
            .iter()
            .flat_map(|series| series.values());
        if self.target != FailureFlags::DEFAULT_TARGET && !outcomes.any(|has_failed| has_failed) {
            traces.current.hint_at_unmatched(&[target]);
        }
        events.settings.is_log = self.log;
        let wording = errors::Wording {
            noun: noun(metric),
            rule: &format!("match {}", self.target),
        };
        let chart = errors::chart(&events.readings.as_ref(), &wording, &events.settings)?;
        self.canvas.write(&chart)
    }
}

#[derive(Args, Debug)]
pub(super) struct TimelineFlags {
    #[command(flatten)]
    events: EventFlags,
    #[command(flatten)]
    canvas: Canvas,
}

impl TimelineFlags {
    pub fn draw(&self) -> Result<Outcome> {
        let traces = Compared::alone(self.canvas.open()?);
        let mut by = self.events.by.clone();
        if by.is_empty() {
            by.push(Tag::AGENT.into());
        }
        let metric = None;
        let Some(events) = self
            .events
            .read(&self.canvas, &traces, &by, metric, |source| {
                source.activities()
            })?
        else {
            return Ok(Outcome::Negative);
        };
        self.canvas.write(&timeline::chart(
            &events.readings.current,
            &events.settings,
        )?)
    }
}
