//! `backtrail-predict`: the commands that need libtorch. `backtrail` starts it with its own arguments.
//!
//! `runs` reads a trace as steps, `features` turns steps into tokens, and `network` tokens into
//! risks. `training` fits the networks and their thresholds, `scoring` applies them, and `model`
//! is the file that holds them.

#![forbid(unsafe_code)]

mod commands;
mod departures;
mod episodes;
mod explain;
mod features;
mod fitting;
mod model;
mod naming;
mod network;
mod runs;
mod scoring;
mod training;

use anyhow::{Context, Result};
use backtrail::cli::{self, Cli, Command, Outcome};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn run() -> Result<Outcome> {
    cli::predictor::require_same_version()?;
    // Each network has a thread of its own, so no result depends on the number of cores.
    tch::set_num_threads(1);
    match Cli::parse_or_exit().command {
        Command::Train(flags) => commands::train(&flags),
        Command::Predict(flags) => commands::predict(&flags),
        Command::Evaluate(flags) => commands::evaluate(&flags),
        other => other
            .risk_inputs()
            .map(commands::curves)
            .context("run `backtrail`; this program serves only its predictions")?,
    }
}

fn main() -> std::process::ExitCode {
    cli::exit_code(run())
}
