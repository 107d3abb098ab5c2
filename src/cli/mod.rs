//! The command line: one file for each command, which turns flags into a library call and writes the
//! result. Only this module prints, and only [`exit_code`] decides how the program ends.

// The commands.
mod check;
mod diagnose;
mod diff;
mod manual;
mod model;
mod mutate;
mod plot;
pub mod predictor;
mod query;
mod record;
mod replay;
mod report;
mod skew;
mod spans;
mod sql;
mod summary;

// What they share.
pub mod console;
mod endings;
mod failures;
mod open_trace;
mod outcome;
mod output_flags;
mod overwriting;
mod percent;
mod reading_flags;
mod trace_flags;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

pub use endings::Endings;
pub use failures::FailureFlags;
pub use open_trace::OpenTrace;
pub use outcome::{Outcome, exit_code};
pub use output_flags::OutputFlags;
pub use overwriting::require_not_input;
pub use reading_flags::ReadingFlags;
pub use trace_flags::TraceFlags;

use crate::output::secrets::without_url_passwords;
use overwriting::{NO_OTHER_INPUTS, NO_TRACES};
use percent::parse_share;
use predictor::RiskInputs;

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
    /// Reads the program's arguments. An error message quotes the bad argument, so the password of any
    /// URL in the message is masked.
    pub fn parse_or_exit() -> Self {
        let error = match Self::try_parse() {
            Ok(cli) => return cli,
            Err(error) => error,
        };
        let complaint = error.render().to_string();
        let masked = without_url_passwords(&complaint);
        if error.use_stderr() && masked != complaint {
            eprint!("{masked}");
            std::process::exit(error.exit_code());
        }
        error.exit()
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
    /// What the predictor needs of this command, if it draws risk.
    pub fn risk_inputs(&self) -> Option<RiskInputs<'_>> {
        match self {
            Self::Plot(command) => command.risk_inputs(),
            Self::Report(command) => command.risk_inputs(),
            _ => None,
        }
    }
}

/// Runs the command that the program's arguments name.
pub fn run() -> Result<Outcome> {
    let command = Cli::parse_or_exit().command;
    if matches!(
        command,
        Command::Diagnose(_) | Command::Diff(_) | Command::Report(_)
    ) {
        return_freed_memory_at_once();
    }
    match command {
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
        Command::Completions(command) => command.run(Cli::command()),
        Command::Man(command) => command.run(Cli::command()),
        Command::Train(_) | Command::Predict(_) | Command::Evaluate(_) => predictor::hand_over(),
    }
}

/// The allocator keeps freed memory for a second, which suits a stream that soon needs it again. A
/// command that loads a frame frees one stage's tables as it builds the next, and would hold both.
fn return_freed_memory_at_once() {
    let delay_millis = 0;
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, delay_millis);
}
