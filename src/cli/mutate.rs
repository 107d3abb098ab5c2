//! `backtrail mutate`: how many faults a spec would notice.

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::check::SpecFlags;
use super::{Outcome, OutputFlags, TraceFlags};
use crate::check::mutate::{Operator, PassingTrace};
use crate::output::mutants::{write_scores, write_survivors};
use crate::trace::Field;

/// Change a passing trace as faults would, and list the changes that a spec misses
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail mutate purchase.toml logs/
  backtrail mutate fipa-request sniffer.acl --operator drop,reorder --survivors --format csv")]
pub struct Mutate {
    #[command(flatten)]
    spec: SpecFlags,
    /// The operators to use [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    operator: Vec<Operator>,
    /// The most mutants of each operator
    #[arg(long, value_name = "N", default_value_t = 300)]
    max: usize,
    /// The tag that says where an agent is
    #[arg(long, value_name = "TAG", default_value = "site")]
    site: Field,
    /// List every mutant that survives, and not the counts
    #[arg(long)]
    survivors: bool,
    #[command(flatten)]
    traces: TraceFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Mutate {
    pub(super) fn run(&self) -> Result<Outcome> {
        let zone = self.traces.reading.zone;
        let trace = self.traces.open_runs()?;
        self.output.require_writable(&[&trace], [&self.spec.path])?;
        let model = self.spec.load(zone)?;

        let passing_trace = PassingTrace::read(&model, &trace, self.site.tag)?;
        let mut scores = Vec::new();
        for operator in self.operators() {
            scores.push(passing_trace.score(*operator, self.max)?);
        }

        let form = self.output.form();
        self.output.write(zone, |out, appearance| {
            if self.survivors {
                write_survivors(&scores, form, appearance, out)?;
            } else {
                write_scores(&scores, form, appearance, out)?;
            }
            Ok(Outcome::Success)
        })
    }

    fn operators(&self) -> &[Operator] {
        if self.operator.is_empty() {
            Operator::value_variants()
        } else {
            &self.operator
        }
    }
}
