//! The spec file: TOML with a table for each check. Each kind of table has a module here that
//! compiles it to a [`Machine`].

mod context;
mod mobility;
mod protocol;
mod protocol_machine;
mod rule;
mod scenario;
mod step;
mod value;

use std::ops::Range;

use serde::Deserialize;
use toml::Spanned;

use super::machine::Machine;
use crate::trace::text::{closest, listed};
use crate::trace::time::Zone;
use crate::{Error, Result};
use context::Context;

/// The version of the format. Every earlier one is read.
const VERSION: u32 = 1;

/// The most names that an error lists.
const MAX_LISTED_NAMES: usize = 12;

/// A spec that needs no file.
pub struct BuiltInSpec {
    /// What a user writes in place of a path.
    pub name: &'static str,
    /// Its TOML.
    pub text: &'static str,
}

/// A protocol in `specs/fipa`.
macro_rules! fipa {
    ($name:literal) => {
        BuiltInSpec {
            name: concat!("fipa-", $name),
            text: include_str!(concat!("../../../specs/fipa/", $name, ".toml")),
        }
    };
}

/// The specs that come with the program.
pub const BUILT_IN: [BuiltInSpec; 7] = [
    fipa!("request"),
    fipa!("query"),
    fipa!("request-when"),
    fipa!("propose"),
    fipa!("subscribe"),
    fipa!("contract-net"),
    fipa!("iterated-contract-net"),
];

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

/// The table of one check.
enum Check<'a> {
    Scenario(&'a Spanned<scenario::Table>),
    Protocol(&'a Spanned<protocol::Table>),
    Mobility(&'a Spanned<mobility::Table>),
}

impl File {
    fn parse(context: &Context) -> Result<Self> {
        let file: Self = toml::from_str(context.text).map_err(|error| {
            let span = error.span().unwrap_or_default();
            context.error(span, reword_serde_error(error.message()))
        })?;
        if let Some(version) = &file.version
            && *version.get_ref() > VERSION
        {
            let problem = format!(
                "a spec in format {version}, for a newer backtrail; this one reads up to {VERSION}"
            );
            return Err(context.error(version.span(), problem));
        }
        Ok(file)
    }

    /// Its checks, in the order in which they are written.
    fn checks(&self) -> Vec<Check<'_>> {
        let mut checks = Vec::new();
        checks.extend(self.scenario.iter().map(Check::Scenario));
        checks.extend(self.protocol.iter().map(Check::Protocol));
        checks.extend(self.mobility.iter().map(Check::Mobility));
        checks.sort_by_key(|check| check.span().start);
        checks
    }
}

impl Check<'_> {
    fn span(&self) -> Range<usize> {
        match self {
            Self::Scenario(table) => table.span(),
            Self::Protocol(table) => table.span(),
            Self::Mobility(table) => table.span(),
        }
    }

    fn compile(&self, context: &Context) -> Result<Machine> {
        match self {
            Self::Scenario(table) => scenario::compile(table, context),
            Self::Protocol(table) => protocol::compile(table, context),
            Self::Mobility(table) => mobility::compile(table, context),
        }
    }
}

/// Rewords an error of serde's to say "key" in place of "field". For "unknown field `a`, expected
/// one of `b`, `c`", it suggests the expected key that is closest to the unknown one.
fn reword_serde_error(message: &str) -> String {
    // Every second part lies between two backticks.
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    if message.starts_with("unknown field")
        && let Some((key, expected)) = quoted.split_first()
    {
        let advice = match closest(key, expected.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("the keys here are {}", listed(expected, MAX_LISTED_NAMES)),
        };
        return format!("unknown key `{key}`; {advice}");
    }
    message.replace("missing field", "missing key")
}

/// The compiled checks of one spec.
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
        let mut spec = Self {
            machines: Vec::new(),
            zone,
        };
        for check in File::parse(&context)?.checks() {
            let machine = check.compile(&context)?;
            if spec.has_check(&machine.name) {
                let problem = format!("two checks are named `{}`", machine.name);
                return Err(context.error(check.span(), problem));
            }
            spec.machines.push(machine);
        }
        if spec.machines.is_empty() {
            let problem = "has no [[scenario]], [[protocol]] or [[mobility]]";
            return Err(Error::in_file(file, problem));
        }
        Ok(spec)
    }

    /// Keeps only the checks of these names. With no names, it keeps all.
    pub fn only(mut self, names: &[String]) -> Result<Self> {
        if let Some(unknown) = names.iter().find(|name| !self.has_check(name)) {
            let machines = self.machines.iter();
            let known = machines.map(|machine| format!("`{}`", machine.name));
            return Err(Error::request(format!(
                "no check is named `{unknown}`; there are: {}",
                listed(known, MAX_LISTED_NAMES)
            )));
        }
        if !names.is_empty() {
            self.machines
                .retain(|machine| names.contains(&machine.name));
        }
        Ok(self)
    }

    fn has_check(&self, name: &str) -> bool {
        self.machines.iter().any(|machine| machine.name == name)
    }
}

#[cfg(test)]
mod tests {
    use super::reword_serde_error;

    #[test]
    fn serde_errors_speak_of_keys() {
        assert_eq!(
            reword_serde_error("unknown field `witin`, expected `name` or `within`"),
            "unknown key `witin`; did you mean `within`?"
        );
        assert_eq!(
            reword_serde_error("unknown field `colour`, expected `name` or `within`"),
            "unknown key `colour`; the keys here are name, within"
        );
        assert_eq!(
            reword_serde_error("missing field `name`"),
            "missing key `name`"
        );
    }
}
