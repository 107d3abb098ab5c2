//! `backtrail plot`: a chart, or the numbers behind it. `canvas` has the flags that all charts share,
//! `time_flags` those of the charts over time, and the other files those of one or a few kinds.

mod canvas;
mod events;
mod latency;
mod load;
mod map;
mod requests;
mod risk;
mod sequence;
mod time_flags;
mod value;

use anyhow::Result;
use clap::{Args, Subcommand};

use super::Outcome;
use super::predictor::RiskInputs;

/// Draw a chart in the terminal, or as SVG or PNG; --format csv gives the numbers behind it
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail plot latency access.log --by endpoint
  backtrail plot value heap_mb logs/ --mark 'action=deploy' -o heap.svg
  backtrail plot flame today/ --baseline yesterday/ -o flame.png")]
pub struct Plot {
    #[command(subcommand)]
    kind: Kind,
}

#[derive(Debug, Subcommand)]
enum Kind {
    /// The percentiles of spans over time, or their distribution
    #[command(after_help = "Examples:
  backtrail plot latency results.jtl --by endpoint -o latency.svg
  backtrail plot latency after/ --baseline before/ --distribution -o release.png
  backtrail plot latency logs/ --from 'CLIENT.{c}.askBuy.#' --to 'CLIENT.{c}.receivedBook.#'")]
    Latency(latency::LatencyFlags),
    /// The distribution of latency over time
    #[command(after_help = "Examples:
  backtrail plot heatmap access.log -o heatmap.png")]
    Heatmap(latency::HeatmapFlags),
    /// Any number over time, or the rows of an SQL query
    #[command(after_help = "Examples:
  backtrail plot value heap_mb logs/ --mark onset -o heap.svg
  backtrail plot value msg.depth logs/ --every 1m --stat max
  backtrail plot value 'SELECT agent, count(*) AS n FROM events GROUP BY agent ORDER BY n DESC' logs/")]
    Value(value::ValueFlags),
    /// The share of events that failed, over time
    #[command(after_help = "Examples:
  backtrail plot errors access.log --by endpoint -o errors.svg
  backtrail plot errors access.log --target 'status>=400'")]
    Errors(events::ErrorsFlags),
    /// The rates of events and errors over time
    #[command(after_help = "Examples:
  backtrail plot throughput logs/ --by role -o throughput.svg
  backtrail plot throughput runs/ --run-by dir --align start -o runs.png")]
    Throughput(events::ThroughputFlags),
    /// Response time and throughput against load, and the largest load within a limit
    #[command(after_help = "Examples:
  backtrail plot load results.jtl --limit 500ms -o load.svg
  backtrail plot load logs/ --from 'CLIENT.{c}.searchBook.#' --to 'CLIENT.{c}.receivedSaleConfirmation.#' \\
    --up 'SELLER.*.connectToSystem.#' --down 'SELLER.*.isDestroyed.#' --limit 540ms -o load.svg")]
    Load(load::LoadFlags),
    /// A lane for each agent, with its spans and errors
    #[command(after_help = "Examples:
  backtrail plot timeline logs/ -o timeline.svg
  backtrail plot timeline runs/ --run-by dir --by run --align start -o runs.svg")]
    Timeline(events::TimelineFlags),
    /// One request, with its critical path, errors and log lines
    #[command(after_help = "Examples:
  backtrail plot waterfall jaeger.json -o slowest.svg
  backtrail plot waterfall today/ --request 4bf92f3577b34da6 --baseline yesterday/ -o request.png")]
    Waterfall(requests::WaterfallFlags),
    /// Where all requests spent their time; with --baseline, coloured by change
    #[command(after_help = "Examples:
  backtrail plot flame today/ --baseline yesterday/ -o flame.svg")]
    Flame(requests::FlameFlags),
    /// Who calls whom, with rate, latency and errors, and the suspect marked
    #[command(after_help = "Examples:
  backtrail plot map today/ --baseline yesterday/ -o map.svg")]
    Map(map::MapFlags),
    /// A message sequence chart of the chosen events, or of the chain of a failure's cause
    #[command(after_help = "Examples:
  backtrail plot sequence messages.acl -k 'conversation=C17' -o conversation.svg
  backtrail plot sequence logs/ --chain --by site -o chain.svg")]
    Sequence(sequence::SequenceFlags),
    /// A model's risk over time, with the alarm and the failure marked
    #[command(after_help = "Examples:
  backtrail plot risk logs/ --model market.model -o risk.svg")]
    Risk(risk::RiskFlags),
}

impl Plot {
    pub(super) fn risk_inputs(&self) -> Option<RiskInputs<'_>> {
        match &self.kind {
            Kind::Risk(flags) => Some(flags.inputs()),
            _ => None,
        }
    }

    pub(super) fn run(&self) -> Result<Outcome> {
        match &self.kind {
            Kind::Latency(flags) => flags.draw(),
            Kind::Heatmap(flags) => flags.draw(),
            Kind::Value(flags) => flags.draw(),
            Kind::Errors(flags) => flags.draw(),
            Kind::Throughput(flags) => flags.draw(),
            Kind::Load(flags) => flags.draw(),
            Kind::Timeline(flags) => flags.draw(),
            Kind::Waterfall(flags) => flags.draw(),
            Kind::Flame(flags) => flags.draw(),
            Kind::Map(flags) => flags.draw(),
            Kind::Sequence(flags) => flags.draw(),
            Kind::Risk(flags) => flags.draw(),
        }
    }
}
