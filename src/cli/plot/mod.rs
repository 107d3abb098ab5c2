//! `backtrail plot`: a chart, or the numbers behind it. Each kind of chart has its flags in a file
//! of its own, and `canvas` has those that all share.

mod canvas;
mod latency;
mod load;
mod over_time;
mod risk;
mod sequence;

use anyhow::Result;
use clap::{Args, Subcommand};

use super::Outcome;
use super::predictor::RiskInputs;
use crate::plot::{throughput, timeline};
use latency::LatencyFlags;
use load::LoadFlags;
use over_time::OverTimeFlags;
use risk::RiskFlags;
use sequence::SequenceFlags;

/// Draw a chart as SVG or PNG; --format csv gives the numbers behind it
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail plot timeline logs/ -o timeline.svg
  backtrail plot latency logs/ --from 'CLIENT.{c}.askBuy.#' --to 'CLIENT.{c}.receivedBook.#' -o latency.png")]
pub struct Plot {
    #[command(subcommand)]
    kind: Kind,
}

#[derive(Debug, Subcommand)]
enum Kind {
    /// The percentiles of spans over time, or their distribution
    #[command(after_help = "Examples:
  backtrail plot latency logs/ --from 'CLIENT.{c}.askBuy.#' --to 'CLIENT.{c}.receivedBook.#' -o latency.svg
  backtrail plot latency jaeger.json --by agent --distribution -o latency.png")]
    Latency(LatencyFlags),
    /// Events and errors over time
    #[command(after_help = "Examples:
  backtrail plot throughput logs/ --by agent_type -o throughput.svg
  backtrail plot throughput runs/ --run-by dir --align start -o runs.png")]
    Throughput(OverTimeFlags),
    /// Response time against live agents, and the largest load within a limit
    #[command(after_help = "Examples:
  backtrail plot load logs/ --from 'CLIENT.{c}.searchBook.#' --to 'CLIENT.{c}.receivedSaleConfirmation.#' \\
    --up 'SELLER.*.connectToSystem.#' --down 'SELLER.*.isDestroyed.#' --limit 540ms -o load.svg")]
    Load(LoadFlags),
    /// A lane for each agent, with its errors marked
    #[command(after_help = "Examples:
  backtrail plot timeline logs/ -o timeline.svg
  backtrail plot timeline runs/ --run-by dir --by run --align start -o runs.svg")]
    Timeline(OverTimeFlags),
    /// A message sequence chart of the chosen events, or of the chain of a failure's cause
    #[command(after_help = "Examples:
  backtrail plot sequence messages.acl -k 'conversation=C17' -o conversation.svg
  backtrail plot sequence logs/ --chain --by site -o chain.svg")]
    Sequence(SequenceFlags),
    /// A model's risk over time, with the alarm and the failure marked
    #[command(after_help = "Examples:
  backtrail plot risk logs/ --model market.model -o risk.svg")]
    Risk(RiskFlags),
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
            Kind::Throughput(flags) => flags.draw(throughput::chart),
            Kind::Load(flags) => flags.draw(),
            Kind::Timeline(flags) => flags.draw(timeline::chart),
            Kind::Sequence(flags) => flags.draw(),
            Kind::Risk(flags) => flags.draw(),
        }
    }
}
