//! `[[protocol]]`: roles as state machines whose transitions read `trigger [guard] / send`, which
//! makes each a task diagram of MaSE.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use toml::Spanned;

use super::Machine;
use super::dialogue;
use super::spec::{Context, Text};
use crate::Result;

/// The trigger that fires when the deadline of the last message has passed.
pub const TIMEOUT: &str = "timeout";
const MESSAGE: &str =
    "action={name} agent={sender} receiver={receiver} conversation={conversation}";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Table {
    name: String,
    message: Option<Text>,
    deadline: Option<String>,
    capacity: Option<Spanned<usize>>,
    role: Vec<Spanned<RoleTable>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RoleTable {
    name: String,
    #[serde(default)]
    many: bool,
    #[serde(rename = "final", default)]
    finals: Vec<Text>,
    #[serde(default)]
    activities: BTreeMap<String, Vec<String>>,
    transitions: Vec<Text>,
}

/// A message that a transition sends.
#[derive(Clone, Debug, PartialEq)]
pub struct Send {
    /// Its name, such as a performative.
    pub name: String,
    /// The role that gets it; `None` if that is outside the protocol.
    pub to: Option<usize>,
}

/// One transition of a role.
#[derive(Clone, Debug)]
pub struct Rule {
    /// The state before it.
    pub from: usize,
    /// The state after it.
    pub to: usize,
    /// What sets it off: a message, or if no role sends one of that name, something from outside.
    pub trigger: Option<String>,
    /// What must hold: conditions on what it sends, `at most N`, or words for people.
    pub guard: Option<String>,
    /// What it sends.
    pub sends: Vec<Send>,
}

/// One role. Its first state is where it starts.
#[derive(Clone, Debug, Default)]
pub struct Role {
    /// Its name.
    pub name: String,
    /// Each state's name, whether the role may end there, and what it does on entering.
    pub states: Vec<(String, bool, Vec<String>)>,
    /// Its transitions.
    pub rules: Vec<Rule>,
}

/// Roles that talk to each other.
#[derive(Clone, Debug)]
pub struct Protocol {
    /// Its name.
    pub name: String,
    /// Its roles.
    pub roles: Vec<Role>,
    /// The role that several agents may play at once, each in a dialogue of its own with the others.
    pub many: Option<usize>,
    /// The selector of a message, with `{name}`, `{sender}`, `{receiver}` and `{conversation}`.
    pub message: String,
    /// The tag by whose time a message must be answered.
    pub deadline: String,
    /// How many messages can be on their way from one role to another.
    pub capacity: usize,
}

impl Rule {
    /// How often it may be taken in one conversation, if its guard says.
    pub fn at_most(&self) -> Option<usize> {
        self.guard
            .as_ref()?
            .strip_prefix("at most ")?
            .trim()
            .parse()
            .ok()
    }

    /// Its guard, if that is conditions on the message that it sends.
    pub fn conditions(&self) -> Option<&str> {
        self.guard
            .as_deref()
            .filter(|guard| !self.sends.is_empty() && crate::query::Selector::is_conditions(guard))
    }

    /// `trigger [guard] / send`.
    pub fn label(&self) -> String {
        let sends = (!self.sends.is_empty()).then(|| {
            format!(
                "/ {}",
                self.sends
                    .iter()
                    .map(|send| &*send.name)
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        });
        self.trigger
            .clone()
            .into_iter()
            .chain(self.guard.as_ref().map(|guard| format!("[{guard}]")))
            .chain(sends)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

impl Role {
    fn state(&mut self, name: &str) -> usize {
        self.states
            .iter()
            .position(|(known, ..)| known == name)
            .unwrap_or_else(|| {
                self.states.push((name.into(), false, Vec::new()));
                self.states.len() - 1
            })
    }

    /// A transition as the spec writes it.
    pub fn describe(&self, rule: &Rule) -> String {
        format!(
            "{} -> {}: {}",
            self.states[rule.from].0,
            self.states[rule.to].0,
            rule.label()
        )
        .trim_end_matches([':', ' '])
        .into()
    }

    /// Adds the rules of `a, b -> c: one | other [guard] / send to role`: one for each state and trigger.
    fn add_rules(&mut self, text: &str, own: usize, roles: &[&str]) -> Result<(), String> {
        static RULE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                r"^([\w ,-]+?)\s*->\s*([\w-]+)\s*(?::([\w |-]*)(?:\[(.*)\])?\s*(?:/([\w ,-]+))?)?$",
            )
            .expect("the pattern is valid")
        });
        let found = RULE.captures(text.trim()).ok_or(
            "write a transition as `from -> to: trigger [guard] / send`, where all after the colon is optional",
        )?;
        let part = |group: usize| found.get(group).map_or("", |part| part.as_str().trim());
        let send = |text: &str| match (text.trim().split_once(" to "), roles.len()) {
            (Some((name, role)), _) => Ok(Send {
                name: name.trim().into(),
                to: roles.iter().position(|known| *known == role.trim()),
            }),
            (None, 1 | 2) => Ok(Send {
                name: text.trim().into(),
                to: (roles.len() == 2).then(|| 1 - own),
            }),
            (None, _) => Err(format!("say who gets it: `{} to ROLE`", text.trim())),
        };
        let sends: Vec<Send> = part(5)
            .split(',')
            .filter(|text| !text.is_empty())
            .map(send)
            .collect::<Result<_, _>>()?;
        for (from, trigger) in part(1).split(',').flat_map(|from| {
            part(3)
                .split('|')
                .map(move |trigger| (from.trim(), trigger.trim()))
        }) {
            let (from, to, filled) = (self.state(from), self.state(part(2)), |text: &str| {
                (!text.is_empty()).then(|| text.to_owned())
            });
            self.rules.push(Rule {
                from,
                to,
                trigger: filled(trigger),
                guard: filled(part(4)),
                sends: sends.clone(),
            });
        }
        Ok(())
    }
}

impl Protocol {
    /// The roles that send a message of some name to a role.
    pub fn senders(&self, name: &str, to: usize) -> Vec<usize> {
        let sends = |role: &Role| {
            role.rules
                .iter()
                .flat_map(|rule| &rule.sends)
                .any(|send| send.name == name && send.to == Some(to))
        };
        (0..self.roles.len())
            .filter(|role| sends(&self.roles[*role]))
            .collect()
    }
}

fn role(
    spanned: &Spanned<RoleTable>,
    own: usize,
    names: &[&str],
    context: &Context,
) -> Result<Role> {
    let (table, wrong) = (spanned.get_ref(), |problem: String| {
        context.at(spanned.span())(problem)
    });
    let is_name = table.name.starts_with(char::is_alphabetic)
        && table.name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if table.transitions.is_empty() || !is_name || names[..own].contains(&names[own]) {
        return Err(wrong(
            "a role needs transitions, and a name of its own made of letters, digits and `_`"
                .into(),
        ));
    }
    let mut role = Role {
        name: table.name.clone(),
        ..Role::default()
    };
    table.transitions.iter().try_for_each(|text| {
        role.add_rules(text.get_ref(), own, names)
            .map_err(context.at(text.span()))
    })?;
    for (state, is_final, activities) in &mut role.states {
        (*is_final, *activities) = (
            table.finals.iter().any(|name| name.get_ref() == state),
            table.activities.get(state).cloned().unwrap_or_default(),
        );
    }
    let mut named = table
        .finals
        .iter()
        .map(Text::get_ref)
        .chain(table.activities.keys());
    match named.find(|name| role.states.iter().all(|(state, ..)| state != *name)) {
        Some(name) => Err(wrong(format!(
            "no transition of `{}` has the state `{name}`",
            role.name
        ))),
        None => Ok(role),
    }
}

pub(super) fn compile(spanned: &Spanned<Table>, context: &Context) -> Result<Machine> {
    let (table, wrong) = (spanned.get_ref(), |problem: &str| {
        context.at(spanned.span())(problem)
    });
    let names: Vec<&str> = table
        .role
        .iter()
        .map(|role| role.get_ref().name.as_str())
        .collect();
    let roles: Vec<Role> = table
        .role
        .iter()
        .enumerate()
        .map(|(own, table)| role(table, own, &names, context))
        .collect::<Result<_>>()?;
    let many: Vec<usize> = (0..roles.len())
        .filter(|role| table.role[*role].get_ref().many)
        .collect();
    let bypasses = |many: usize| {
        roles.iter().enumerate().any(|(own, role)| {
            own != many
                && role
                    .rules
                    .iter()
                    .flat_map(|rule| &rule.sends)
                    .any(|send| send.to != Some(many))
        })
    };
    if roles.is_empty() || many.len() > 1 || many.iter().any(|many| bypasses(*many)) {
        return Err(wrong(
            "a protocol needs roles, of which one may be `many`; then every message is from or to that one",
        ));
    }
    let message = table
        .message
        .as_ref()
        .map_or(MESSAGE, |message| message.get_ref());
    if ["{name}", "{sender}", "{receiver}", "{conversation}"]
        .iter()
        .any(|part| !message.contains(part))
    {
        return Err(wrong(
            "`message` must have {name}, {sender}, {receiver} and {conversation}",
        ));
    }
    let (deadline, capacity) = (
        table.deadline.clone().unwrap_or("reply_by".into()),
        table
            .capacity
            .as_ref()
            .map_or(1, |capacity| *capacity.get_ref()),
    );
    if !(1..=8).contains(&capacity) {
        return Err(wrong("`capacity` is from 1 to 8"));
    }
    let protocol = Protocol {
        name: table.name.clone(),
        roles,
        many: many.first().copied(),
        message: message.into(),
        deadline,
        capacity,
    };
    dialogue::compile(protocol, context.zone).map_err(context.at(spanned.span()))
}
