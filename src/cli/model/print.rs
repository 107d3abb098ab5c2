//! `backtrail model print`: the text of a built-in spec, or the names of all.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::cli::{Outcome, OutputFlags};
use crate::model::{BUILT_IN, Model};

/// Print a built-in spec, to read it or to change it; with no name, list them
#[derive(Args, Debug)]
#[command(
    alias = "show",
    after_help = "Examples:
  backtrail model print fipa-request > my-request.toml"
)]
pub struct Print {
    /// A built-in spec's name
    name: Option<PathBuf>,
}

impl Print {
    pub(super) fn run(&self) -> Result<Outcome> {
        let text = match &self.name {
            Some(name) => Model::text(name)?,
            None => BUILT_IN.map(|spec| format!("{}\n", spec.name)).concat(),
        };
        OutputFlags::default().write_bytes(text.as_bytes())?;
        Ok(Outcome::Success)
    }
}
