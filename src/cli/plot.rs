//! `backtrail plot`: a chart, or the numbers behind it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, Subcommand, ValueEnum};

use super::diagnose::DiagnosisFlags;
use super::spans::SpanFlags;
use super::{Endings, FailureFlags, Opened, Outcome, Sink, Source, console, predictor};
use crate::ingest::{Request, Trace};
use crate::output::destination::NewFile;
use crate::plot::load::{Load, Population};
use crate::plot::{Chart, Clocking, latency, risk, sequence, throughput, timeline};
use crate::query::spans::{Spans, Statistic};
use crate::trace::text::visible;
use crate::trace::{Field, time};

/// Draw a chart as SVG or PNG; --format csv gives the numbers behind it
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail plot timeline logs/ -o timeline.svg
  backtrail plot latency logs/ --from 'CLIENT.{c}.askBuy.#' --to 'CLIENT.{c}.receivedBook.#' -o latency.png")]
pub struct Plot {
    #[command(subcommand)]
    kind: Kind,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Align {
    /// Each run's first event is at zero.
    Start,
}

#[derive(Args, Debug)]
struct Canvas {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    sink: Sink,
}

#[derive(Args, Debug)]
struct OverTime {
    /// A series or a lane for each value of this tag
    #[arg(long, value_name = "TAG")]
    by: Option<Field>,
    /// Lay runs over each other
    #[arg(long, value_name = "start")]
    align: Option<Align>,
    #[command(flatten)]
    canvas: Canvas,
}

#[derive(Debug, Subcommand)]
enum Kind {
    /// The percentiles of spans over time, or their distribution
    #[command(after_help = "Examples:
  backtrail plot latency logs/ --from 'CLIENT.{c}.askBuy.#' --to 'CLIENT.{c}.receivedBook.#' -o latency.svg
  backtrail plot latency jaeger.json --by agent --distribution -o latency.png")]
    Latency {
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
    },
    /// Events and errors over time
    #[command(after_help = "Examples:
  backtrail plot throughput logs/ --by agent_type -o throughput.svg
  backtrail plot throughput runs/ --run-by dir --align start -o runs.png")]
    Throughput(OverTime),
    /// Response time against live agents, and the largest load within a limit
    #[command(after_help = "Examples:
  backtrail plot load logs/ --from 'CLIENT.{c}.searchBook.#' --to 'CLIENT.{c}.receivedSaleConfirmation.#' \\
    --up 'SELLER.*.connectToSystem.#' --down 'SELLER.*.isDestroyed.#' --limit 540ms -o load.svg")]
    Load {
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
    },
    /// A lane for each agent, with its errors marked
    #[command(after_help = "Examples:
  backtrail plot timeline logs/ -o timeline.svg
  backtrail plot timeline runs/ --run-by dir --by run --align start -o runs.svg")]
    Timeline(OverTime),
    /// A message sequence chart of the chosen events, or of the chain of a failure's cause
    #[command(after_help = "Examples:
  backtrail plot sequence messages.acl -k 'conversation=C17' -o conversation.svg
  backtrail plot sequence logs/ --chain --by site -o chain.svg")]
    Sequence {
        /// A lane for each value of this tag [default: agent]
        #[arg(long, value_name = "TAG")]
        by: Option<Field>,
        /// Draw the chain of the first cause that `diagnose` finds
        #[arg(long)]
        chain: bool,
        /// The most events to draw
        #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u16).range(1..=2000))]
        limit: u16,
        #[command(flatten)]
        diagnosis: DiagnosisFlags,
        #[command(flatten)]
        canvas: Canvas,
    },
    /// A model's risk over time, with the alarm and the failure marked
    #[command(after_help = "Examples:
  backtrail plot risk logs/ --model market.model -o risk.svg")]
    Risk {
        /// A model that `train` wrote
        #[arg(long, value_name = "FILE")]
        model: PathBuf,
        #[command(flatten)]
        failures: FailureFlags,
        #[command(flatten)]
        canvas: Canvas,
    },
}

impl Canvas {
    /// The picture's file, if one is named.
    fn picture(&self) -> Option<&Path> {
        self.sink
            .path()
            .filter(|_| matches!(&*self.sink.ending(), "svg" | "png"))
    }

    /// Fails if the chart has nowhere to go, or would replace one of the inputs.
    fn check<'p>(
        &self,
        traces: &[&Trace],
        others: impl IntoIterator<Item = &'p PathBuf>,
    ) -> Result<()> {
        if self.sink.ending().is_empty() && self.sink.format.is_none() {
            bail!(
                "name the picture with -o FILE.svg or -o FILE.png, or ask for its numbers with --format csv"
            );
        }
        self.sink.check_as(Endings::CHART, traces, others)
    }

    fn open(&self) -> Result<Opened> {
        let trace = self.source.open()?;
        self.check(&[&trace], [])?;
        trace.make_rewindable()?;
        Ok(trace)
    }

    /// Writes the picture, the numbers, or both.
    fn finish(&self, chart: &Chart) -> Result<Outcome> {
        let mut numbers = self.sink.clone();
        if let Some(path) = self.picture() {
            NewFile::save(
                path,
                &if self.sink.ending() == "png" {
                    chart.picture.png()?
                } else {
                    chart.picture.svg()?.into()
                },
            )?;
            numbers.output = None;
        }
        if numbers.format.is_some() || numbers.output.is_some() {
            numbers.rows(
                self.source.reading.zone,
                &chart.columns.iter().map(String::as_str).collect::<Vec<_>>(),
                &chart.rows,
            )?;
        }
        Ok(Outcome::Success)
    }

    /// The spans to draw; none, with a note, if there are none.
    fn spans(&self, trace: &Opened, flags: &SpanFlags) -> Result<Option<Spans>> {
        let spans = Some(flags.find(trace, &self.source.reading, false)?)
            .filter(|spans| !spans.list.is_empty());
        spans
            .is_none()
            .then(|| console::note("there is no span to draw"));
        Ok(spans)
    }
}

impl OverTime {
    fn draw(
        &self,
        chart: impl Fn(&crate::ingest::Trace, &Clocking, Option<&Field>) -> crate::Result<Chart>,
    ) -> Result<Outcome> {
        let trace = self.canvas.open()?;
        trace.require_fields("--by", &self.by)?;
        let clocking = Clocking::of(&trace, self.align.is_some())?;
        if clocking.is_empty() && !trace.options().filter.is_open() {
            return Ok(trace.found(0));
        }
        self.canvas
            .finish(&chart(&trace, &clocking, self.by.as_ref())?)
    }
}

impl Plot {
    pub(super) fn risk_inputs(&self) -> Option<(&Source, &Path, &FailureFlags)> {
        if let Kind::Risk {
            model,
            failures,
            canvas,
        } = &self.kind
        {
            Some((&canvas.source, model, failures))
        } else {
            None
        }
    }

    pub(super) fn run(&self) -> Result<Outcome> {
        match &self.kind {
            Kind::Throughput(flags) => flags.draw(throughput::chart),
            Kind::Timeline(flags) => flags.draw(timeline::chart),
            Kind::Latency {
                spans: flags,
                distribution,
                align,
                canvas,
            } => {
                let trace = canvas.open()?;
                let by = flags.grouping();
                let by = by.as_deref();
                let Some(spans) = canvas.spans(&trace, flags)? else {
                    return Ok(Outcome::Negative);
                };
                let clocking = if align.is_some() {
                    Clocking::of(&trace, true)?
                } else {
                    Clocking::between(spans.starts(), canvas.source.reading.zone)
                };
                canvas.finish(&if *distribution {
                    latency::distribution(&spans, by)
                } else {
                    latency::over_time(&spans, &clocking, by)?
                })
            }
            Kind::Load {
                spans: flags,
                up,
                down,
                limit,
                statistic,
                canvas,
            } => {
                let (trace, reading) = (canvas.open()?, &canvas.source.reading);
                trace.require_clear_runs()?;
                let selectors: Vec<_> = [up]
                    .into_iter()
                    .chain(down)
                    .map(|text| reading.selector(text))
                    .collect::<Result<_>>()?;
                let population = Population::of(&trace, &selectors)?;
                if population.is_empty() {
                    trace
                        .explain_idle(&selectors[..1])
                        .into_iter()
                        .for_each(console::hint);
                }
                let Some(spans) = canvas
                    .spans(&trace, flags)?
                    .filter(|_| !population.is_empty())
                else {
                    return Ok(Outcome::Negative);
                };
                let by = flags.grouping();
                let load = Load::of(&spans, &population, by.as_deref(), *statistic, *limit);
                canvas.finish(&load.chart())?;
                let has_stdout = canvas.sink.format.is_none()
                    || canvas.picture().is_none() && canvas.sink.path().is_some();
                let say = |answer: &String| {
                    if has_stdout {
                        Sink::default().write(reading.zone, |out, _| {
                            Ok(writeln!(out, "{}", visible(answer))?)
                        })
                    } else {
                        Ok(()).inspect(|()| console::note(answer))
                    }
                };
                load.answers()
                    .iter()
                    .try_for_each(say)
                    .map(|()| Outcome::Success)
            }
            Kind::Sequence {
                by,
                chain,
                limit,
                diagnosis,
                canvas,
            } => {
                let (trace, limit) = (canvas.open()?, usize::from(*limit));
                trace.require_fields("--by", by)?;
                let events = if *chain {
                    trace.require_clear_runs()?;
                    let (history, diagnosis, _) =
                        diagnosis.diagnose(&trace, &canvas.source, &canvas.sink)?;
                    let Some(cause) = diagnosis.causes.first() else {
                        return Ok(Outcome::Negative);
                    };
                    history.copy(cause.chain.iter().map(|step| step.place))?
                } else {
                    let mut timeline = trace
                        .timeline(
                            &Request::everything()
                                .with(by.iter().flat_map(Field::tags))
                                .limit(Some(limit + 1)),
                        )?
                        .in_batches_of(limit);
                    if timeline.events() > limit as u64 {
                        console::note(format_args!(
                            "only the first {limit} events are drawn; choose others with -k or --since, or more with --limit"
                        ));
                    }
                    let Some(first) = timeline.next() else {
                        return Ok(trace.found(0));
                    };
                    first?
                };
                canvas.finish(&sequence::chart(
                    &events,
                    trace.tag_names(),
                    by.as_ref(),
                    canvas.source.reading.zone,
                )?)
            }
            Kind::Risk {
                model,
                failures,
                canvas,
            } => {
                let traces = canvas.source.traces.iter().filter(|path| path.is_file());
                canvas.check(&[], traces.chain([model]).chain(&failures.labels))?;
                canvas.finish(
                    &risk::chart(&predictor::risk_curves()?, canvas.source.reading.zone)
                        .context("the trace has no times to draw risk over")?,
                )
            }
        }
    }
}
