//! Reads the file or built-in spec that a `SPEC` or `MODEL` argument names. Its content, and not
//! its name, says whether it is a spec, a net or an activity diagram.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::design::{plantuml, xmi};
use super::net::{Net, pnml};
use super::spec::{BUILT_IN, Spec};
use super::xml;
use crate::size::MIB;
use crate::trace::text::closest;
use crate::trace::time::Zone;
use crate::{Error, Result};

/// The largest file that is read as a model. A larger one is most likely a trace named by mistake.
const MAX_MEGABYTES: u64 = 64;
const MAX_BYTES: u64 = MAX_MEGABYTES * MIB as u64;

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
        if !path.exists() && path.extension().is_none() {
            built_in_text(&path.display().to_string())
        } else {
            file_text(path)
        }
    }

    /// Reads a model of any kind. `zone` is that of its selectors' times.
    pub fn load(path: &Path, zone: Zone) -> Result<Self> {
        let file = path.display().to_string();
        let text = Self::text(path)?;
        if text.trim_start().starts_with('<') {
            Ok(Self::Net(net_from_xml(&file, &text)?))
        } else if plantuml::has_diagram(&text) {
            Ok(Self::Net(plantuml::read(&file, &text)?.to_net()))
        } else {
            Ok(Self::Spec(Spec::parse(&file, &text, zone)?))
        }
    }
}

fn built_in_text(name: &str) -> Result<String> {
    if let Some(spec) = BUILT_IN.iter().find(|spec| spec.name == name) {
        return Ok(spec.text.to_owned());
    }
    let names = BUILT_IN.map(|spec| spec.name);
    let advice = match closest(name, names) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("the built-in ones are {}", names.join(", ")),
    };
    let problem = format!("no such file or built-in spec; {advice}");
    Err(Error::in_file(name, problem))
}

fn file_text(path: &Path) -> Result<String> {
    let file = File::open(path).map_err(Error::io(path))?;
    let mut bytes = Vec::new();
    file.take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(Error::io(path))?;
    if bytes.len() as u64 > MAX_BYTES {
        let problem = format!("larger than the limit of {MAX_MEGABYTES} MB for a model");
        return Err(Error::in_file(path.display(), problem));
    }
    // This drops a byte order mark, and reads UTF-16 if the mark says so.
    let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.into_owned())
}

fn net_from_xml(file: &str, text: &str) -> Result<Net> {
    let document = xml::parse(file, text)?;
    if document.root_element().has_tag_name("pnml") {
        pnml::read(file, &document)
    } else {
        Ok(xmi::read(file, &document)?.to_net())
    }
}
