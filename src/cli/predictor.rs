//! The flags of `train`, `predict` and `evaluate`, and the way to the program that runs them.
//!
//! Loading libtorch takes longer than most queries, so only `backtrail-predict` links it. It gets the
//! same arguments, and parses them with the same definitions.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use super::{FailureFlags, Outcome, OutputFlags, TraceFlags};
use crate::plot::risk::Curve;
use crate::trace::time;

/// The variable in which the predictor finds the version of the program that started it.
const CALLER_VERSION_VARIABLE: &str = "BACKTRAIL_CALLER_VERSION";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What the predictor needs of a command that draws risk.
pub struct RiskInputs<'a> {
    /// The runs to score.
    pub traces: &'a TraceFlags,
    /// The model's file.
    pub model: &'a Path,
    /// What marks the failures.
    pub failures: &'a FailureFlags,
}

/// Learn to foresee failures from recorded runs, and save the model
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail train runs/ --run-by dir --target 'CLIENT.*.*.error.#' --model market.model
  backtrail train blocks.csv --run-by block --labels labels.csv --model blocks.model
  backtrail train month.log --horizon 30s --model month.model")]
pub struct Train {
    /// The file to write
    #[arg(long, value_name = "FILE")]
    pub model: PathBuf,
    /// What a failure is.
    #[command(flatten)]
    pub failures: FailureFlags,
    /// Foresee a failure within this time, not at any time in the run
    #[arg(long, value_name = "DURATION", value_parser = time::parse_duration)]
    pub horizon: Option<i64>,
    /// The largest share of passing runs that may raise an alarm
    #[arg(long, value_name = "PERCENT", default_value = "5%", value_parser = super::parse_share)]
    pub false_alarms: f64,
    /// The same seed gives the same model
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The runs to learn from.
    #[command(flatten)]
    pub traces: TraceFlags,
    /// Where the validation figures go.
    #[command(flatten)]
    pub output: OutputFlags,
}

/// Give each run's risk of failure, its first alarm, and the events that raised it
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail predict logs/ --model market.model
  backtrail predict runs/ --run-by dir --model market.model --events --format csv")]
pub struct Predict {
    /// A model that `train` wrote
    #[arg(long, value_name = "FILE")]
    pub model: PathBuf,
    /// Give the risk at every event
    #[arg(long)]
    pub events: bool,
    /// The runs to score.
    #[command(flatten)]
    pub traces: TraceFlags,
    /// Where the result goes.
    #[command(flatten)]
    pub output: OutputFlags,
}

/// Score a model on runs whose outcome is known, beside simple rules
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail evaluate test/ --run-by dir --model market.model
  backtrail evaluate test/ --run-by dir --model cloud.model --labels labels.csv --lead 10s")]
pub struct Evaluate {
    /// A model that `train` wrote
    #[arg(long, value_name = "FILE")]
    pub model: PathBuf,
    /// What a failure is, if not what it was in training.
    #[command(flatten)]
    pub failures: FailureFlags,
    /// Count an alarm only if it comes at least this long before the failure
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = time::parse_duration)]
    pub lead: i64,
    /// The runs to score.
    #[command(flatten)]
    pub traces: TraceFlags,
    /// Where the result goes.
    #[command(flatten)]
    pub output: OutputFlags,
}

/// The command that runs the predictor, from this program's folder and with this program's arguments.
fn command() -> Result<Command> {
    let path = std::env::current_exe()?.with_file_name("backtrail-predict");
    ensure!(
        path.exists(),
        "this build has no predictor; get one with `make install`, or with LIBTORCH set and `cargo install --features predict`"
    );
    let mut command = Command::new(path);
    command
        .args(std::env::args_os().skip(1))
        .env(CALLER_VERSION_VARIABLE, VERSION);
    Ok(command)
}

/// Replaces this process with the predictor. Returns only if the predictor cannot be started.
pub(super) fn hand_over() -> Result<Outcome> {
    let error = command()?.exec();
    bail!("cannot start backtrail-predict: {error}")
}

/// Asks the predictor for the risk in each run of this command's trace.
pub(super) fn risk_curves() -> Result<Vec<Curve>> {
    let output = command()?
        .stdin(Stdio::inherit())
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(
        output.status.success(),
        "the predictor gave no risks to draw"
    );
    serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter()
        .collect::<Result<_, _>>()
        .context("the predictor's answer cannot be read")
}

/// For the predictor: fails if a `backtrail` of another version started it.
pub fn require_same_version() -> Result<()> {
    if let Ok(caller) = std::env::var(CALLER_VERSION_VARIABLE) {
        ensure!(
            caller == VERSION,
            "backtrail is version {caller} and backtrail-predict is {VERSION}; install both again"
        );
    }
    Ok(())
}
