//! `backtrail plot load`: response time and throughput against load, and the largest load within a limit.

use anyhow::{Result, bail};
use clap::Args;

use super::canvas::{BaselineFlag, Canvas, Top};
use crate::cli::spans::SpanFlags;
use crate::cli::{OpenTrace, Outcome, OutputFlags, console};
use crate::plot::load::LoadTest;
use crate::plot::{Compared, Settings};
use crate::series::load::{Load, Population};
use crate::series::{Grouping, Statistic};
use crate::trace::Field;
use crate::trace::text::visible;
use crate::trace::time::{self, millis};

#[derive(Args, Debug)]
pub(super) struct LoadFlags {
    #[command(flatten)]
    spans: SpanFlags,
    /// The field or the metric that is the load, which is rounded to a whole number [default: a load test's threads or users]
    #[arg(long, value_name = "TAG", conflicts_with = "up")]
    load: Option<Field>,
    /// Take the live agents as the load: the event with which one comes to life
    #[arg(long, value_name = "SELECTOR")]
    up: Option<String>,
    /// The event with which it ends
    #[arg(long, value_name = "SELECTOR", requires = "up")]
    down: Option<String>,
    /// The longest response time that is acceptable, such as 540ms
    #[arg(long, value_name = "DURATION", value_parser = time::parse_duration)]
    limit: Option<i64>,
    /// The figure that must stay within the limit: mean, max, or a percentile
    #[arg(long, alias = "statistic", default_value = "p95")]
    stat: Statistic,
    /// Give response time a logarithmic scale
    #[arg(long)]
    log: bool,
    #[command(flatten)]
    top: Top,
    #[command(flatten)]
    baseline: BaselineFlag,
    #[command(flatten)]
    canvas: Canvas,
}

impl LoadFlags {
    pub fn draw(&self) -> Result<Outcome> {
        let traces = self.canvas.open_with(&self.baseline)?;
        traces.current.require_clear_runs()?;
        let field = self.field_of_load(&traces.current)?;
        let loads = traces.try_map(|trace| self.read(trace, field.as_ref()))?;
        let Some(current) = loads.current else {
            return Ok(Outcome::Negative);
        };
        let baseline = match loads.baseline {
            Some(None) => bail!("the baseline has no spans under a known load"),
            baseline => baseline.flatten(),
        };
        let test = LoadTest {
            load: Compared { current, baseline },
            name: field.map(|field| field.name),
            statistic: self.stat,
            limit: self.limit.map(millis),
        };
        let settings = Settings {
            is_log: self.log,
            top: self.top.get(),
            palette: self
                .canvas
                .palette(&traces.current, &Grouping::by(self.spans.by()))?,
            ..self.canvas.settings()
        };
        self.canvas.write(&test.chart(&settings))?;
        for verdict in test.verdicts() {
            if self.canvas.prints_numbers() {
                console::note(verdict);
            } else {
                OutputFlags::default().line(visible(&verdict))?;
            }
        }
        Ok(Outcome::Success)
    }

    /// The number that is the load; `None` if the live agents are.
    fn field_of_load(&self, trace: &OpenTrace) -> Result<Option<Field>> {
        if self.up.is_some() || self.load.is_some() {
            return Ok(self.load.clone());
        }
        match Population::field_of_load_test(trace)? {
            Some(field) => Ok(Some(field)),
            None => bail!(
                "say what the load is: a number with --load, or the live agents with --up and --down"
            ),
        }
    }

    /// The spans at each load. If there are none, says why.
    fn read(&self, trace: &OpenTrace, field: Option<&Field>) -> Result<Option<Load>> {
        let reading = &self.canvas.traces.reading;
        let by = self.spans.by();
        if let Some(field) = field
            && let Some(timing) = self.spans.timing(trace)?
        {
            let grouping = Grouping::by(by);
            trace.require_fields("--by", grouping.required_fields())?;
            let load = Load::of_trace(trace, &timing, field, &grouping)?;
            if let Some(load) = load.filter(|load| !load.curves.is_empty()) {
                return Ok(Some(load));
            }
        }
        let population = self.population(trace, field)?;
        let spans = self.spans.latencies(trace, reading, by)?;
        let load = Load::of(&spans, &population);
        Ok((!population.is_empty() && !load.curves.is_empty()).then_some(load))
    }

    fn population(&self, trace: &OpenTrace, field: Option<&Field>) -> Result<Population> {
        if let Some(field) = field {
            let population = Population::of_number(trace, field)?;
            if population.is_empty() {
                trace.require_fields("--load", [field])?;
                console::note(format_args!("no event has a number in `{}`", field.name));
            }
            return Ok(population);
        }
        let reading = &self.canvas.traces.reading;
        let up = reading.selector(self.up.as_deref().unwrap_or_default())?;
        let down = self
            .down
            .as_deref()
            .map(|down| reading.selector(down))
            .transpose()?;
        let population = Population::of_live_agents(trace, &up, down.as_ref())?;
        if population.is_empty() {
            trace.hint_at_unmatched(&[up]);
        }
        Ok(population)
    }
}
