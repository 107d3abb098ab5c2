//! `backtrail model export`, `draw` and `print`: a model as another tool's text, a picture, or its own text.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::{Subject, one_of};
use crate::cli::{Endings, Outcome, Sink};
use crate::model::net::export;
use crate::model::protocol::Protocol;
use crate::model::{BUILT_IN, Model};
use crate::output::Form;
use crate::output::destination::NewFile;
use crate::plot::graph;
use crate::trace::time::Zone;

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
    subject: Subject,
    /// The language [default: by the file's ending, or else pnml]
    #[arg(long, value_name = "LANGUAGE", alias = "to")]
    format: Option<Language>,
    /// Write to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn protocol(model: &Model) -> Option<&Protocol> {
    let Model::Spec(spec) = model else {
        return None;
    };
    Some(&one_of(spec).ok()?.dialogue.as_ref()?.protocol)
}

fn write(sink: &Sink, text: &str) -> Result<Outcome> {
    sink.write(Zone::UTC, |out, _| {
        Ok(out.write_all(text.as_bytes()).map(|()| Outcome::Success)?)
    })
}

impl Export {
    pub(super) fn run(&self) -> Result<Outcome> {
        // A language that is named goes into a file with any ending.
        let sink = Sink {
            format: self.format.map(|_| Form::Table),
            output: self.output.clone(),
        };
        let model = self.subject.load(&sink, Endings::NET)?;
        let (net, language) = (
            self.subject.net(&model)?,
            self.format
                .or_else(|| Language::from_str(&sink.ending(), true).ok()),
        );
        write(
            &sink,
            &match language.unwrap_or(Language::Pnml) {
                Language::Pnml => export::pnml(&net),
                Language::Plantuml => protocol(&model)
                    .map_or_else(|| export::plantuml(&net), export::plantuml_of_roles),
                Language::Maude => export::maude(&net),
            },
        )
    }
}

/// Draw a protocol's roles, or a Petri net
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail model draw fipa-contract-net -o roles.svg
  backtrail model draw task.toml --net -o net.png")]
pub struct Draw {
    #[command(flatten)]
    subject: Subject,
    /// Draw a protocol's Petri net, and not its roles
    #[arg(long)]
    net: bool,
    /// The picture, as FILE.svg or FILE.png [default: SVG on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Draw {
    pub(super) fn run(&self) -> Result<Outcome> {
        let sink = Sink {
            format: None,
            output: self.output.clone(),
        };
        let model = self.subject.load(&sink, Endings::PICTURE)?;
        let picture = match protocol(&model).filter(|_| !self.net) {
            Some(protocol) => graph::of_roles(protocol)?,
            None => graph::of_net(&self.subject.net(&model)?)?,
        };
        match (sink.path(), &*sink.ending()) {
            (Some(path), "png") => {
                Ok(NewFile::save(path, &picture.png()?).map(|()| Outcome::Success)?)
            }
            _ => write(&sink, &picture.svg()?),
        }
    }
}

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
        write(
            &Sink::default(),
            &self.name.as_deref().map_or_else(
                || Ok(BUILT_IN.map(|(name, _)| format!("{name}\n")).concat()),
                Model::text,
            )?,
        )
    }
}
