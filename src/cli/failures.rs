//! The flags that say what a failure is.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::ingest::{Failures, Labels, Trace};
use crate::query::Selector;

/// What a failure is.
#[derive(Args, Clone, Debug, Default)]
pub struct FailureFlags {
    /// The events that are failures [default: level>=error]
    #[arg(long, value_name = "SELECTOR")]
    pub target: Option<String>,
    /// A CSV of run,failed[,failed_at], for failures that the log does not show; overrides --target
    #[arg(long, value_name = "FILE")]
    pub labels: Option<PathBuf>,
}

impl FailureFlags {
    /// The selector of failures that applies if neither flag is given.
    pub const DEFAULT_TARGET: &str = "level>=error";

    /// Whether either flag is given.
    pub(super) fn is_given(&self) -> bool {
        self.target.is_some() || self.labels.is_some()
    }

    /// What counts as a failure: the `--labels`, or else the `--target`, or else the selector `default`.
    pub fn resolve(&self, trace: &Trace, default: &str) -> Result<Failures> {
        if let Some(path) = &self.labels {
            return Ok(Failures::Labels(Labels::read(path, trace.options())?));
        }
        let target = self.target.as_deref().unwrap_or(default);
        let selector = Selector::parse_closed(target, trace.options().zone)?;
        Ok(Failures::Target(selector))
    }
}
