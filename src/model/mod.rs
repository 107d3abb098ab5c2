//! What a system should do: specs, and the designs and nets that go with them.
//! This module uses `trace`, `query` and `ingest`.
//!
//! Every kind of check in a [`Spec`] compiles to a [`Machine`], which `check` runs. A protocol's
//! roles become an activity diagram, and that a Petri net; its machine, its test sequences and its
//! proofs all come from that one net.

pub mod cases;
pub mod design;
pub mod dialogue;
mod guard;
mod machine;
mod mobility;
pub mod net;
pub mod protocol;
mod scenario;
pub mod sequences;
mod society;
mod spec;
pub mod values;

use std::path::Path;

pub use guard::Guard;
pub use machine::{Machine, Pattern, State, Transition, Variables};
pub use spec::{BUILT_IN, Spec};

use crate::trace::text::{closest, listed};
use crate::trace::time::Zone;
use crate::{Error, Result};
use net::Net;

/// The largest file that is read as a model.
const MAX_BYTES: u64 = 64 << 20;

/// What a `SPEC` or `MODEL` argument names.
pub enum Model {
    /// Checks: a TOML file, or a built-in protocol.
    Spec(Spec),
    /// A net: PNML, or an activity diagram.
    Net(Net),
}

impl Model {
    /// The text of a file, or of the built-in spec of that name.
    pub fn text(path: &Path) -> Result<String> {
        let name = path.display().to_string();
        if !path.exists() && path.extension().is_none() {
            let names = || BUILT_IN.iter().map(|(name, _)| *name);
            let advice = closest(&name, names()).map_or_else(
                || format!("the built-in ones are {}", listed(names(), 9)),
                |near| format!("did you mean `{near}`?"),
            );
            let built_in = BUILT_IN
                .iter()
                .find(|(own, _)| *own == name)
                .map(|(_, text)| text.to_string());
            return built_in.ok_or_else(|| {
                Error::in_file(
                    &name,
                    format_args!("no such file or built-in spec; {advice}"),
                )
            });
        }
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| {
                std::io::Read::read_to_end(
                    &mut std::io::Read::take(file, MAX_BYTES + 1),
                    &mut bytes,
                )
            })
            .map_err(Error::io(path))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Error::in_file(
                &name,
                format_args!(
                    "larger than the limit of {} MB for a model",
                    MAX_BYTES >> 20
                ),
            ));
        }
        Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    }

    /// Reads a model of any kind. `zone` is that of its selectors' times.
    pub fn load(path: &Path, zone: Zone) -> Result<Self> {
        let (file, text) = (path.display().to_string(), Self::text(path)?);
        if text.trim_start().starts_with('<') {
            let document = design::parse_xml(&file, &text)?;
            let is_pnml = document.root_element().has_tag_name("pnml");
            return Ok(Self::Net(if is_pnml {
                net::pnml::read(&file, &document)?
            } else {
                design::xmi::read(&file, &document)?.to_net()
            }));
        }
        if text
            .lines()
            .any(|line| line.trim_start().starts_with("@startuml"))
        {
            return Ok(Self::Net(design::plantuml::read(&file, &text)?.to_net()));
        }
        Spec::parse(&file, &text, zone).map(Self::Spec)
    }
}
