//! `[[protocol]]` and its `[[protocol.role]]`s. This module checks the tables and builds a
//! [`Protocol`] from them, which `protocol_machine` compiles.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::context::{Context, Text};
use super::{protocol_machine, rule};
use crate::Result;
use crate::model::machine::Machine;
use crate::model::protocol::{Protocol, Role};

const DEFAULT_MESSAGE: &str =
    "action={name} agent={sender} receiver={receiver} conversation={conversation}";

/// What the selector of a message must have.
const PLACEHOLDERS: [&str; 4] = ["{name}", "{sender}", "{receiver}", "{conversation}"];

/// FIPA's name for the time by which a message must be answered.
const DEFAULT_DEADLINE_TAG: &str = "reply_by";

/// The longest queue between two roles. Each slot multiplies the number of markings.
const MAX_CAPACITY: usize = 8;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Table {
    name: String,
    message: Option<String>,
    deadline: Option<String>,
    capacity: Option<usize>,
    role: Vec<Spanned<RoleTable>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RoleTable {
    name: String,
    #[serde(default)]
    many: bool,
    #[serde(rename = "final", default)]
    finals: Vec<String>,
    /// What the role does on entering a state, by the state's name.
    #[serde(default)]
    activities: BTreeMap<String, Vec<String>>,
    transitions: Vec<Text>,
}

pub(super) fn compile(spanned: &Spanned<Table>, context: &Context) -> Result<Machine> {
    let table = spanned.get_ref();
    let error = |problem: String| context.error(spanned.span(), problem);

    let role_tables = table.role.iter().map(Spanned::get_ref);
    let role_names: Vec<&str> = role_tables.map(|role| role.name.as_str()).collect();
    let mut roles = Vec::new();
    for (index, role_table) in table.role.iter().enumerate() {
        roles.push(build_role(role_table, index, &role_names, context)?);
    }
    let protocol = build_protocol(table, roles).map_err(error)?;
    protocol_machine::compile(protocol, context.zone).map_err(error)
}

fn build_role(
    spanned: &Spanned<RoleTable>,
    index: usize,
    role_names: &[&str],
    context: &Context,
) -> Result<Role> {
    let table = spanned.get_ref();
    let is_name_taken = role_names[..index].contains(&table.name.as_str());
    if table.transitions.is_empty() || !is_identifier(&table.name) || is_name_taken {
        let problem =
            "a role needs transitions, and a name of its own made of letters, digits and `_`";
        return Err(context.error(spanned.span(), problem));
    }

    let mut role = Role {
        name: table.name.clone(),
        ..Role::default()
    };
    for line in &table.transitions {
        rule::add_rules(&mut role, line.get_ref(), role_names)
            .map_err(|problem| context.error(line.span(), problem))?;
    }
    for state in table.finals.iter().chain(table.activities.keys()) {
        if role.find_state(state).is_none() {
            let problem = format!("no transition of `{}` has the state `{state}`", role.name);
            return Err(context.error(spanned.span(), problem));
        }
    }
    for state in &mut role.states {
        state.is_final = table.finals.contains(&state.name);
        if let Some(activities) = table.activities.get(&state.name) {
            state.activities = activities.clone();
        }
    }
    Ok(role)
}

/// Whether a name is valid for a capture. A role's name must be, since it is used as a capture.
fn is_identifier(name: &str) -> bool {
    name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn build_protocol(table: &Table, roles: Vec<Role>) -> Result<Protocol, String> {
    let marked_many: Vec<usize> = (0..roles.len())
        .filter(|role| table.role[*role].get_ref().many)
        .collect();
    let many = match marked_many[..] {
        [] if !roles.is_empty() => None,
        [many] if is_in_every_message(many, &roles) => Some(many),
        _ => {
            let problem = "a protocol needs roles, of which one may be `many`; \
                           then every message is from or to that one";
            return Err(problem.into());
        }
    };

    let message = table.message.as_deref().unwrap_or(DEFAULT_MESSAGE);
    if !PLACEHOLDERS.iter().all(|part| message.contains(part)) {
        return Err("`message` must have {name}, {sender}, {receiver} and {conversation}".into());
    }
    let capacity = table.capacity.unwrap_or(1);
    if !(1..=MAX_CAPACITY).contains(&capacity) {
        return Err(format!("`capacity` is from 1 to {MAX_CAPACITY}"));
    }
    let deadline_tag = table.deadline.as_deref().unwrap_or(DEFAULT_DEADLINE_TAG);
    Ok(Protocol {
        name: table.name.clone(),
        roles,
        many,
        message: message.into(),
        deadline_tag: deadline_tag.into(),
        capacity,
    })
}

/// Whether a role sends or receives every message. Only then is each message in one dialogue.
fn is_in_every_message(many: usize, roles: &[Role]) -> bool {
    roles.iter().enumerate().all(|(sender, role)| {
        sender == many || role.messages().all(|message| message.to == Some(many))
    })
}
