//! `backtrail model draw`: a picture of a protocol's roles, or of a net.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::flags::{ModelFlags, chosen_protocol};
use crate::cli::{Endings, Outcome, OutputFlags};
use crate::plot::graph;

/// Draw a protocol's roles, or a Petri net
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail model draw fipa-contract-net -o roles.svg
  backtrail model draw task.toml --net -o net.png")]
pub struct Draw {
    #[command(flatten)]
    model: ModelFlags,
    /// Draw a protocol's Petri net, and not its roles
    #[arg(long)]
    net: bool,
    /// The picture, as FILE.svg or FILE.png [default: SVG on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Draw {
    pub(super) fn run(&self) -> Result<Outcome> {
        let output = OutputFlags {
            format: None,
            output: self.output.clone(),
        };
        let model = self.model.load(&output, Endings::PICTURE)?;
        let picture = match chosen_protocol(&model) {
            Some(protocol) if !self.net => graph::of_roles(protocol)?,
            _ => graph::of_net(&self.model.net(&model)?)?,
        };
        let bytes = if output.ending() == "png" {
            picture.png()?
        } else {
            picture.svg()?.into_bytes()
        };
        output.write_bytes(&bytes)?;
        Ok(Outcome::Success)
    }
}
