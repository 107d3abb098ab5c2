//! The command line: one file for each command, which turns flags into a library call and writes the
//! result. Only this module prints, and only [`exit_code`] decides how the program ends.

mod check;
pub mod console;
mod diagnose;
mod diff;
mod failures;
mod manual;
mod model;
mod mutate;
mod notes;
mod plot;
pub mod predictor;
mod query;
mod record;
mod replay;
mod report;
mod sink;
mod skew;
mod source;
mod spans;
mod sql;
mod summary;

use std::borrow::Cow;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::output::secrets::without_url_passwords;
pub use failures::FailureFlags;
pub use sink::{Endings, Sink, require_not_input};
pub use source::{Opened, Reading, Source};

/// Find out why a multi-agent or distributed system failed, from its logs
#[derive(Debug, Parser)]
#[command(
    name = "backtrail",
    version,
    max_term_width = 110,
    after_help = "Examples:
  backtrail summary logs/
  backtrail diagnose logs/
  backtrail query logs/ -k 'level>=error' -C 5

The exit code is 0 for success, 1 for no match or a failed check, and 2 for an error."
)]
pub struct Cli {
    /// What to do.
    #[command(subcommand)]
    pub command: Command,
}

impl Cli {
    /// Reads the program's arguments. A complaint about one repeats it, but not the password of a URL in it.
    pub fn parse_or_exit() -> Self {
        Self::try_parse().unwrap_or_else(|error| {
            if let Cow::Owned(masked) = without_url_passwords(&error.render().to_string())
                && error.use_stderr()
            {
                eprint!("{masked}");
                std::process::exit(error.exit_code());
            }
            error.exit()
        })
    }
}

/// The commands. Each one's description stands with its flags.
#[derive(Debug, Subcommand)]
#[allow(missing_docs, clippy::large_enum_variant)]
pub enum Command {
    Summary(summary::Summary),
    Query(query::Query),
    Spans(spans::Spans),
    Sql(sql::Sql),
    Skew(skew::Skew),
    Diagnose(diagnose::Diagnose),
    Diff(diff::Diff),
    Plot(plot::Plot),
    Report(report::Report),
    Train(predictor::Train),
    Predict(predictor::Predict),
    Evaluate(predictor::Evaluate),
    Check(check::Check),
    Mutate(mutate::Mutate),
    Model(model::Model),
    Replay(replay::Replay),
    Record(record::Record),
    Completions(manual::Completions),
    Man(manual::Man),
}

impl Command {
    /// For a command that draws risk: the trace, the model, and what marks the failures.
    pub fn risk_inputs(&self) -> Option<(&Source, &std::path::Path, &FailureFlags)> {
        match self {
            Self::Plot(command) => command.risk_inputs(),
            Self::Report(command) => command.risk_inputs(),
            _ => None,
        }
    }
}

/// How a command that ran to its end came out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// All is well.
    Success = 0,
    /// Nothing matched, or a check failed.
    Negative = 1,
}

impl Outcome {
    /// Success if something holds.
    pub fn of(holds: bool) -> Self {
        if holds { Self::Success } else { Self::Negative }
    }
}

/// Reads `20%`, or `0.2`.
fn share(text: &str) -> Result<f64> {
    let (number, scale) = text
        .trim()
        .strip_suffix('%')
        .map_or((text, 1.0), |number| (number, 100.0));
    let value = number
        .trim()
        .parse::<f64>()
        .ok()
        .filter(|value| *value >= 0.0 && (scale > 1.0 || *value <= 1.0));
    value
        .map(|value| value / scale)
        .ok_or_else(|| anyhow::anyhow!("write a share such as 20% or 0.2"))
}

/// Runs the command that the program's arguments name.
pub fn run() -> Result<Outcome> {
    match Cli::parse_or_exit().command {
        Command::Summary(command) => command.run(),
        Command::Query(command) => command.run(),
        Command::Spans(command) => command.run(),
        Command::Sql(command) => command.run(),
        Command::Skew(command) => command.run(),
        Command::Diagnose(command) => command.run(),
        Command::Diff(command) => command.run(),
        Command::Plot(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Mutate(command) => command.run(),
        Command::Model(command) => command.run(),
        Command::Report(command) => command.run(),
        Command::Replay(command) => command.run(),
        Command::Record(command) => command.run(),
        Command::Completions(command) => command.run(),
        Command::Man(command) => command.run(),
        Command::Train(_) | Command::Predict(_) | Command::Evaluate(_) => predictor::hand_over(),
    }
}

/// Says what went wrong, if anything did, and gives the exit code. A closed pipe is success.
pub fn exit_code(result: Result<Outcome>) -> ExitCode {
    console::hide_progress();
    let is_closed_pipe = |cause: &(dyn std::error::Error + 'static)| {
        cause
            .downcast_ref::<std::io::Error>()
            .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
    };
    match result {
        Ok(outcome) => ExitCode::from(outcome as u8),
        Err(error) if error.chain().any(is_closed_pipe) => ExitCode::SUCCESS,
        Err(error) => {
            console::error(error);
            ExitCode::from(2)
        }
    }
}
