//! `backtrail model`: what follows from a design before any trace exists, and a spec learnt from traces.

mod analyze;
mod cases;
mod draw;
mod export;
mod flags;
mod learn;
mod print;
mod sequences;

use anyhow::Result;
use clap::{Args, Subcommand};

use super::Outcome;

/// Test sequences, value cases, Petri net analysis, exports, pictures and learnt specs
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail model sequences fipa-contract-net --participants 2
  backtrail model analyze workflow.pnml
  backtrail model learn good-runs/ --run-by dir -o learnt.toml")]
pub struct Model {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, Subcommand)]
#[allow(clippy::large_enum_variant)]
enum Action {
    Sequences(sequences::Sequences),
    Cases(cases::Cases),
    Analyze(analyze::Analyze),
    Export(export::Export),
    Draw(draw::Draw),
    Print(print::Print),
    Learn(learn::Learn),
}

impl Model {
    pub(super) fn run(&self) -> Result<Outcome> {
        match &self.action {
            Action::Sequences(action) => action.run(),
            Action::Cases(action) => action.run(),
            Action::Analyze(action) => action.run(),
            Action::Export(action) => action.run(),
            Action::Draw(action) => action.run(),
            Action::Print(action) => action.run(),
            Action::Learn(action) => action.run(),
        }
    }
}
