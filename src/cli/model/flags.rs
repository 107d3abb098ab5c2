//! The flags that name a model, and the choice of the one check that a `model` command works on.

use anyhow::{Result, bail};
use clap::Args;

use crate::cli::check::SpecFlags;
use crate::cli::{Endings, NO_TRACES, OutputFlags};
use crate::model::net::Net;
use crate::model::protocol::Protocol;
use crate::model::{Machine, Model, Spec};
use crate::trace::text::listed;
use crate::trace::time::Zone;

/// The most checks that an error offers to choose from, which keeps it to a few lines.
const MAX_OFFERED_CHECKS: usize = 12;

/// A model, and how many agents play the role that is `many`.
#[derive(Args, Debug)]
pub(super) struct ModelFlags {
    #[command(flatten)]
    pub spec: SpecFlags,
    /// How many agents play a protocol's role that several may
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..=64))]
    pub participants: u8,
}

impl ModelFlags {
    /// Loads the model, after making sure that `output` can take a result that has these endings.
    pub fn load(&self, output: &OutputFlags, endings: Endings) -> Result<Model> {
        output.require_writable_as(endings, NO_TRACES, [&self.spec.path])?;
        self.spec.load(Zone::UTC)
    }

    /// The one net that a model stands for.
    pub fn net(&self, model: &Model) -> Result<Net> {
        match model {
            Model::Net(net) => Ok(net.clone()),
            Model::Spec(spec) => Ok(Net::of(chosen_check(spec)?, self.participants.into())),
        }
    }
}

/// A spec's only check, or else its only protocol.
pub(super) fn chosen_check(spec: &Spec) -> Result<&Machine> {
    if let [only_check] = spec.machines.as_slice() {
        return Ok(only_check);
    }
    let protocols: Vec<&Machine> = spec
        .machines
        .iter()
        .filter(|machine| machine.dialogue.is_some())
        .collect();
    if let [only_protocol] = protocols.as_slice() {
        return Ok(only_protocol);
    }
    let names = spec
        .machines
        .iter()
        .map(|machine| format!("`{}`", machine.name));
    bail!(
        "choose one check with --only: {}",
        listed(names, MAX_OFFERED_CHECKS)
    )
}

/// The protocol of a model's chosen check, if that check is a protocol.
pub(super) fn chosen_protocol(model: &Model) -> Option<&Protocol> {
    let Model::Spec(spec) = model else {
        return None;
    };
    let machine = chosen_check(spec).ok()?;
    let dialogue = machine.dialogue.as_ref()?;
    Some(&dialogue.protocol)
}
