//! The spec file: TOML with a table for each check.

use std::ops::Range;

use serde::Deserialize;
use toml::Spanned;

use super::{Machine, mobility, protocol, scenario};
use crate::query::Selector;
use crate::trace::text::{closest, listed};
use crate::trace::time::{self, Zone};
use crate::{Error, Result};

/// The version of the format. Every earlier one is read.
const VERSION: u32 = 1;

macro_rules! built_in {
    ($($name:literal),*) => { [$((concat!("fipa-", $name), include_str!(concat!("../../specs/fipa/", $name, ".toml")))),*] };
}

/// The specs that need no file, with their texts.
pub const BUILT_IN: [(&str, &str); 7] = built_in!(
    "request",
    "query",
    "request-when",
    "propose",
    "subscribe",
    "contract-net",
    "iterated-contract-net"
);

/// A text of the spec, with its place.
pub(super) type Text = Spanned<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: Option<Spanned<u32>>,
    #[serde(default)]
    scenario: Vec<Spanned<scenario::Table>>,
    #[serde(default)]
    protocol: Vec<Spanned<protocol::Table>>,
    #[serde(default)]
    mobility: Vec<Spanned<mobility::Table>>,
}

/// A spec's text, for errors that name their line.
pub(super) struct Context<'a> {
    file: &'a str,
    text: &'a str,
    pub zone: Zone,
}

impl Context<'_> {
    /// For `map_err`: an error at a place in the spec.
    pub fn at<P: std::fmt::Display>(&self, place: Range<usize>) -> impl FnOnce(P) -> Error {
        move |problem| {
            Error::at(
                self.file,
                1 + self
                    .text
                    .bytes()
                    .take(place.start)
                    .filter(|byte| *byte == b'\n')
                    .count() as u64,
                problem,
            )
        }
    }

    pub fn selector(&self, text: &Text) -> Result<Selector> {
        Selector::parse(text.get_ref(), self.zone).map_err(self.at(text.span()))
    }

    pub fn duration(&self, text: &Option<Text>) -> Result<Option<i64>> {
        let positive = |text: &Text| {
            time::parse_duration(text.get_ref()).and_then(|nanos| {
                if nanos < 0 {
                    Err(Error::request("a deadline cannot be negative"))
                } else {
                    Ok(nanos)
                }
            })
        };
        text.as_ref()
            .map(|text| positive(text).map_err(self.at(text.span())))
            .transpose()
    }
}

/// Serde's "unknown field `a`, expected one of `b`, `c`", with the likeliest of those.
fn reworded(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    match (message.starts_with("unknown field"), names.next()) {
        (true, Some(key)) => match closest(key, names.clone()) {
            Some(near) => format!("unknown key `{key}`; did you mean `{near}`?"),
            None => format!(
                "unknown key `{key}`; the keys here are {}",
                listed(names, 12)
            ),
        },
        _ => message.replace("missing field", "missing key"),
    }
}

/// Some checks.
pub struct Spec {
    /// The checks, in the file's order.
    pub machines: Vec<Machine>,
    /// The zone of times that name none.
    pub zone: Zone,
}

impl Spec {
    /// Parses and compiles a spec.
    pub fn parse(file: &str, text: &str, zone: Zone) -> Result<Self> {
        let context = Context { file, text, zone };
        let tables: File = toml::from_str(text)
            .map_err(|error| context.at(error.span().unwrap_or(0..0))(reworded(error.message())))?;
        if let Some(version) = tables
            .version
            .filter(|version| *version.get_ref() > VERSION)
        {
            return Err(context.at(version.span())(format_args!(
                "a spec in format {version}, for a newer backtrail; this one reads up to {VERSION}"
            )));
        }
        let scenarios = tables
            .scenario
            .iter()
            .map(|table| (table.span(), scenario::compile(table, &context)));
        let protocols = tables
            .protocol
            .iter()
            .map(|table| (table.span(), protocol::compile(table, &context)));
        let mut compiled: Vec<_> = scenarios
            .chain(protocols)
            .chain(
                tables
                    .mobility
                    .iter()
                    .map(|table| (table.span(), mobility::compile(table, &context))),
            )
            .collect();
        compiled.sort_by_key(|(place, _)| place.start);
        let mut machines: Vec<Machine> = Vec::new();
        for (place, machine) in compiled {
            let machine = machine?;
            if machines.iter().any(|other| other.name == machine.name) {
                return Err(context.at(place)(format_args!(
                    "two checks are named `{}`",
                    machine.name
                )));
            }
            machines.push(machine);
        }
        if machines.is_empty() {
            return Err(Error::in_file(
                file,
                "has no [[scenario]], [[protocol]] or [[mobility]]",
            ));
        }
        Ok(Self { machines, zone })
    }

    /// Keeps only the checks of these names, if there are any.
    pub fn only(mut self, names: &[String]) -> Result<Self> {
        let known = || self.machines.iter().map(|machine| machine.name.as_str());
        if let Some(name) = names
            .iter()
            .find(|name| !known().any(|known| known == *name))
        {
            return Err(Error::request(format!(
                "no check is named `{name}`; there are: {}",
                listed(known().map(|name| format!("`{name}`")), 12)
            )));
        }
        self.machines
            .retain(|machine| names.is_empty() || names.contains(&machine.name));
        Ok(self)
    }
}
