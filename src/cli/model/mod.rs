//! `backtrail model`: what follows from a design before any trace exists, and a spec learnt from traces.

mod analyze;
mod cases;
mod export;
mod learn;
mod sequences;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};

use super::check::SpecFlags;
use super::{Endings, Outcome, Sink};
use crate::model::net::Net;
use crate::model::{self, Machine, Spec};
use crate::trace::text::listed;
use crate::trace::time::Zone;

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
    Draw(export::Draw),
    Print(export::Print),
    Learn(learn::Learn),
}

/// A model, and how many agents play the role that is `many`.
#[derive(Args, Debug)]
struct Subject {
    #[command(flatten)]
    spec: SpecFlags,
    /// How many agents play a protocol's role that several may
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..=64))]
    participants: u8,
}

impl Subject {
    /// Loads the model, after making sure that `sink` can take a result that has these endings.
    fn load(&self, sink: &Sink, endings: Endings) -> Result<model::Model> {
        sink.check_as(endings, &[], [&self.spec.spec])?;
        self.spec.load(Zone::UTC)
    }

    /// The one net that a model stands for.
    fn net(&self, model: &model::Model) -> Result<Net> {
        match model {
            model::Model::Net(net) => Ok(net.clone()),
            model::Model::Spec(spec) => Ok(Net::of(one_of(spec)?, self.participants.into())),
        }
    }
}

/// A spec's only check, or else its only protocol.
fn one_of(spec: &Spec) -> Result<&Machine> {
    let protocols: Vec<&Machine> = spec
        .machines
        .iter()
        .filter(|machine| machine.dialogue.is_some())
        .collect();
    match (&spec.machines[..], &protocols[..]) {
        ([only], _) | (_, &[only]) => Ok(only),
        (all, _) => bail!(
            "choose one check with --only: {}",
            listed(all.iter().map(|machine| format!("`{}`", machine.name)), 12)
        ),
    }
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
