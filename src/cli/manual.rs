//! `backtrail completions` and `backtrail man`, both made from the definitions of the commands.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, CommandFactory};

use super::{Cli, Outcome};
use crate::Error;

/// Print the completion script for a shell
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail completions bash > ~/.local/share/bash-completion/completions/backtrail")]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub(super) fn run(&self) -> Result<Outcome> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "backtrail", &mut script);
        Ok(std::io::stdout()
            .write_all(&script)
            .map(|()| Outcome::Success)?)
    }
}

/// Write a man page for each command
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail man ~/.local/share/man/man1")]
pub struct Man {
    /// The folder for the pages
    folder: PathBuf,
}

impl Man {
    pub(super) fn run(&self) -> Result<Outcome> {
        std::fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &self.folder))
            .map_err(Error::io(&self.folder))?;
        Ok(Outcome::Success)
    }
}
