//! `backtrail completions` and `backtrail man`, both made from the definitions of the commands.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Command};

use super::Outcome;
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
    pub(super) fn run(&self, mut program: Command) -> Result<Outcome> {
        // The generator panics if it cannot write, as to a closed pipe, so it is given a buffer.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program, "backtrail", &mut script);
        std::io::stdout().write_all(&script)?;
        Ok(Outcome::Success)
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
    pub(super) fn run(&self, program: Command) -> Result<Outcome> {
        std::fs::create_dir_all(&self.folder).map_err(Error::io(&self.folder))?;
        clap_mangen::generate_to(program, &self.folder).map_err(Error::io(&self.folder))?;
        Ok(Outcome::Success)
    }
}
