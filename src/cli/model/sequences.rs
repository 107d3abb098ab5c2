//! `backtrail model sequences`: a protocol's transitions and testing sequences.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;

use super::flags::{ModelFlags, chosen_check};
use crate::cli::{Endings, NO_TRACES, Outcome, OutputFlags};
use crate::model::Model;
use crate::model::sequences::Sequences as TestingSequences;
use crate::output::Form;
use crate::output::sequences::{COLUMNS, rows, write_trace};
use crate::trace::time::Zone;

/// List each role's transitions and reduced testing sequences (RTS), and the protocol's complete ones (CTS)
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail model sequences fipa-contract-net --participants 2
  backtrail model sequences fipa-request --trace all.jsonl && backtrail check fipa-request all.jsonl --coverage")]
pub struct Sequences {
    #[command(flatten)]
    model: ModelFlags,
    /// How often a sequence may take the same step of a loop
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    loops: u8,
    /// Also write every complete sequence as a conversation of this trace
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    output: OutputFlags,
}

impl Sequences {
    pub(super) fn run(&self) -> Result<Outcome> {
        let Model::Spec(spec) = self.model.load(&self.output, Endings::ROWS)? else {
            bail!("a net has no roles; sequences need a spec with a [[protocol]]")
        };
        let machine = chosen_check(&spec)?;
        let participants = usize::from(self.model.participants);
        let loops = usize::from(self.loops);
        let Some(sequences) = TestingSequences::of(machine, participants, loops)? else {
            bail!("sequences need a spec with a [[protocol]]")
        };
        self.output.rows(Zone::UTC, &COLUMNS, rows(&sequences))?;
        if let Some(path) = &self.trace {
            self.save_trace(&sequences, path)?;
        }
        Ok(Outcome::Success)
    }

    fn save_trace(&self, sequences: &TestingSequences, path: &Path) -> Result<()> {
        let output = OutputFlags {
            format: None,
            output: Some(path.to_owned()),
        };
        output.require_writable_as(Endings::TRACE, NO_TRACES, [&self.model.spec.path])?;
        let form = match output.form() {
            Form::Csv => Form::Csv,
            _ => Form::Jsonl,
        };
        output.write(Zone::UTC, |out, appearance| {
            Ok(write_trace(sequences, form, appearance, out)?)
        })
    }
}
