//! `backtrail model cases`: combinations of value classes to test.

use anyhow::{Result, bail};
use clap::Args;

use crate::cell::Cell;
use crate::cli::check::SpecFlags;
use crate::cli::{Outcome, Sink};
use crate::model::cases::{Case, cases};
use crate::model::{Machine, Model};
use crate::trace::time::Zone;

/// List combinations of value classes, with samples, boundaries and the expected verdict
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail model cases library.toml --only checkout
  backtrail model cases library.toml --only loan --pairwise --format csv")]
pub struct Cases {
    #[command(flatten)]
    spec: SpecFlags,
    /// Few cases that cover every pair of classes, and not all
    #[arg(long)]
    pairwise: bool,
    #[command(flatten)]
    sink: Sink,
}

impl Cases {
    pub(super) fn run(&self) -> Result<Outcome> {
        self.sink.check(&[], [&self.spec.spec])?;
        let model = self.spec.load(Zone::UTC)?;
        let machines: Vec<&Machine> = if let Model::Spec(spec) = &model {
            spec.machines
                .iter()
                .filter(|machine| !machine.values.is_empty())
                .collect()
        } else {
            Vec::new()
        };
        if machines.is_empty() {
            bail!(
                "{}: no scenario has a [[scenario.value]]",
                self.spec.spec.display()
            );
        }
        let row = |machine: &Machine, number: usize, case: Case| -> [Cell; 7] {
            let chosen = || {
                machine
                    .values
                    .iter()
                    .zip(&case.classes)
                    .map(|(value, class)| {
                        (&machine.variables[value.variable], &value.classes[*class])
                    })
            };
            let classes: Vec<String> = chosen()
                .map(|(name, class)| format!("{name}: {}", class.text))
                .collect();
            let samples: Vec<String> = chosen()
                .zip(&case.samples)
                .filter(|(_, sample)| !sample.is_empty())
                .map(|((name, _), sample)| format!("{name}={sample}"))
                .collect();
            let edges: Vec<String> = chosen()
                .flat_map(|(name, class)| {
                    class
                        .boundaries()
                        .into_iter()
                        .map(move |edge| format!("{name}={edge}"))
                })
                .collect();
            let expected = if case.fault.is_some() {
                "invalid"
            } else {
                "valid"
            };
            [
                machine.name.clone().into(),
                number.into(),
                expected.into(),
                samples.join(" ").into(),
                edges.join(" ").into(),
                classes.join("; ").into(),
                case.fault.clone().into(),
            ]
        };
        self.sink.stream(
            Zone::UTC,
            &[
                "name",
                "case",
                "expected",
                "samples",
                "boundaries",
                "classes",
                "reason",
            ],
            |rows| {
                machines.iter().try_for_each(|machine| {
                    Ok(cases(machine, self.pairwise)?
                        .into_iter()
                        .zip(1..)
                        .try_for_each(|(case, number)| rows.push(&row(machine, number, case)))?)
                })
            },
        )?;
        Ok(Outcome::Success)
    }
}
