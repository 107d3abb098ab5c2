//! `backtrail model export`: a model's net as the text of another tool.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::flags::{ModelFlags, chosen_protocol};
use crate::cli::{Endings, Outcome, OutputFlags};
use crate::model::net::export;
use crate::output::Form;

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Language {
    #[value(alias = "xml")]
    Pnml,
    #[value(alias = "puml")]
    Plantuml,
    Maude,
}

/// Write a model's Petri net as PNML, PlantUML or Maude
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail model export fipa-contract-net -o contract-net.maude
  backtrail model export order.puml --format pnml")]
pub struct Export {
    #[command(flatten)]
    model: ModelFlags,
    /// The language [default: by the file's ending, or else pnml]
    #[arg(long, value_name = "LANGUAGE", alias = "to")]
    format: Option<Language>,
    /// Write to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Export {
    pub(super) fn run(&self) -> Result<Outcome> {
        let mut output = OutputFlags {
            format: None,
            output: self.output.clone(),
        };
        if self.format.is_some() {
            // With `--format`, the file may have any ending. Setting a form, whichever it is, turns
            // off the check of the ending.
            output.format = Some(Form::Table);
        }
        let model = self.model.load(&output, Endings::NET)?;
        let net = self.model.net(&model)?;
        let text = match self.language(&output) {
            Language::Pnml => export::pnml(&net),
            Language::Maude => export::maude(&net),
            Language::Plantuml => match chosen_protocol(&model) {
                Some(protocol) => export::plantuml_of_roles(protocol),
                None => export::plantuml(&net),
            },
        };
        output.write_bytes(text.as_bytes())?;
        Ok(Outcome::Success)
    }

    fn language(&self, output: &OutputFlags) -> Language {
        if let Some(named) = self.format {
            return named;
        }
        let ignore_case = true;
        Language::from_str(&output.ending(), ignore_case).unwrap_or(Language::Pnml)
    }
}
