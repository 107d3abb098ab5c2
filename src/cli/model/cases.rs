//! `backtrail model cases`: combinations of value classes to test.

use anyhow::{Result, bail};
use clap::Args;

use crate::cli::check::SpecFlags;
use crate::cli::{NO_TRACES, Outcome, OutputFlags};
use crate::model::cases::{Combinations, cases};
use crate::model::{Machine, Model};
use crate::output::cases::{COLUMNS, row};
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
    output: OutputFlags,
}

impl Cases {
    pub(super) fn run(&self) -> Result<Outcome> {
        self.output.require_writable(NO_TRACES, [&self.spec.path])?;
        let model = self.spec.load(Zone::UTC)?;
        let scenarios = scenarios_with_values(&model);
        if scenarios.is_empty() {
            let file = self.spec.path.display();
            bail!("{file}: no scenario has a [[scenario.value]]");
        }
        let combinations = if self.pairwise {
            Combinations::Pairwise
        } else {
            Combinations::All
        };
        self.output.stream(Zone::UTC, &COLUMNS, |rows| {
            for scenario in scenarios {
                for (number, case) in (1..).zip(cases(scenario, combinations)?) {
                    rows.push(&row(scenario, number, &case))?;
                }
            }
            Ok(Outcome::Success)
        })
    }
}

fn scenarios_with_values(model: &Model) -> Vec<&Machine> {
    let Model::Spec(spec) = model else {
        return Vec::new();
    };
    spec.machines
        .iter()
        .filter(|machine| !machine.values.is_empty())
        .collect()
}
