//! `[[mobility]]`: agents that are created, cloned and disposed of, that move between sites, and
//! that act only where they are. Its machine follows the life of each agent.

use serde::Deserialize;
use toml::Spanned;

use super::context::{Context, Text};
use crate::Result;
use crate::model::machine::{
    Machine, Pattern, Scope, State, Transition, UNNUMBERED_STEP, VariableCopy,
};
use crate::model::variables::{self, Variables};

/// The machine's variables, in the order of their numbers.
const VARIABLE_NAMES: [&str; 3] = ["agent", "site", "to"];
const AGENT: usize = 0;
const SITE: usize = 1;
const DESTINATION: usize = 2;

/// The variables that have a value once an agent exists.
const AGENT_AND_SITE: Variables = variables::only(AGENT) | variables::only(SITE);

// The numbers of the states after the start.
const AT_SITE: usize = 1;
const MOVING: usize = 2;
const DISPOSED: usize = 3;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Table {
    name: String,
    acts: Text,
    created: Text,
    cloned: Option<Text>,
    departs: Option<Text>,
    arrives: Option<Text>,
    disposed: Option<Text>,
    /// How long a move may take.
    within: Option<Text>,
    #[serde(default)]
    must_end: bool,
}

/// The index of the pattern for each key that the table has.
struct Patterns {
    acts: Option<usize>,
    created: Option<usize>,
    cloned: Option<usize>,
    disposed: Option<usize>,
    departs: Option<usize>,
    arrives: Option<usize>,
}

pub(super) fn compile(spanned: &Spanned<Table>, context: &Context) -> Result<Machine> {
    let table = spanned.get_ref();
    let has_half_a_move = table.departs.is_some() != table.arrives.is_some();
    let lacks_its_end = table.must_end && table.disposed.is_none();
    if has_half_a_move || lacks_its_end {
        let problem = "`departs` goes with `arrives`, and `must_end` with `disposed`";
        return Err(context.error(spanned.span(), problem));
    }
    let mut machine = Machine {
        name: table.name.clone(),
        variables: VARIABLE_NAMES.map(String::from).into(),
        scope: Some(Scope {
            identity: variables::only(AGENT),
            group: AGENT,
            ..Scope::default()
        }),
        ..Machine::default()
    };
    let patterns = add_patterns(&mut machine, table, context)?;
    if let Some(arrives) = patterns.arrives {
        expect_at_destination(&mut machine.patterns[arrives]);
    }
    machine.states = vec![
        not_created(&patterns),
        State {
            is_final: !table.must_end,
            ..at_site(&patterns)
        },
        State {
            within: context.deadline(table.within.as_ref())?,
            ..moving(&patterns)
        },
        disposed(),
    ];
    Ok(machine)
}

fn add_patterns(machine: &mut Machine, table: &Table, context: &Context) -> Result<Patterns> {
    let mut add = |key: &str, text: Option<&Text>, required: &[&str]| match text {
        Some(text) => add_pattern(machine, key, text, required, context).map(Some),
        None => Ok(None),
    };
    Ok(Patterns {
        acts: add("acts", Some(&table.acts), &["agent", "site"])?,
        created: add("created", Some(&table.created), &["agent", "site"])?,
        cloned: add("cloned", table.cloned.as_ref(), &["agent", "site"])?,
        disposed: add("disposed", table.disposed.as_ref(), &["agent"])?,
        departs: add("departs", table.departs.as_ref(), &["agent", "to"])?,
        arrives: add("arrives", table.arrives.as_ref(), &["agent", "site"])?,
    })
}

/// Adds the pattern of one key, whose selector must capture the `required` names.
fn add_pattern(
    machine: &mut Machine,
    key: &str,
    text: &Text,
    required: &[&str],
    context: &Context,
) -> Result<usize> {
    let selector = context.selector(text)?;
    let lacks_a_name = required.iter().any(|name| selector.slot(name).is_none());
    let has_another_name = selector
        .names()
        .any(|(_slot, name)| !VARIABLE_NAMES.contains(&name));
    if lacks_a_name || has_another_name {
        let captures: Vec<String> = required.iter().map(|name| format!("{{{name}}}")).collect();
        let captures = captures.join(", ");
        let problem =
            format!("`{key}` must capture {captures}, and no name but agent, site and to");
        return Err(context.error(text.span(), problem));
    }
    let pattern = machine
        .add_pattern(selector, UNNUMBERED_STEP)
        .map_err(|problem| context.error(text.span(), problem))?;
    machine.patterns[pattern].label = format!("{key}: {text}");
    Ok(pattern)
}

/// Makes the site of an arrival agree with where the agent set out for, and not with where it was.
fn expect_at_destination(arrival: &mut Pattern) {
    for capture in &mut arrival.captures {
        if capture.variable == SITE {
            capture.variable = DESTINATION;
        }
    }
}

fn not_created(patterns: &Patterns) -> State {
    let creations = [patterns.created, patterns.cloned].into_iter().flatten();
    State {
        name: "not created".into(),
        transitions: creations
            .map(|pattern| Transition::new(pattern, AT_SITE))
            .collect(),
        ..State::default()
    }
}

fn at_site(patterns: &Patterns) -> State {
    let mut transitions = Vec::new();
    if let Some(departs) = patterns.departs {
        transitions.push(Transition {
            rebound: variables::only(DESTINATION),
            ..Transition::new(departs, MOVING)
        });
    }
    if let Some(disposed) = patterns.disposed {
        transitions.push(Transition::new(disposed, DISPOSED));
    }
    if let Some(acts) = patterns.acts {
        transitions.push(Transition::new(acts, AT_SITE));
    }
    let forbidden = [patterns.created, patterns.cloned, patterns.arrives];
    State {
        name: "at its site".into(),
        bound: AGENT_AND_SITE,
        transitions,
        never: forbidden.into_iter().flatten().collect(),
        ..State::default()
    }
}

fn moving(patterns: &Patterns) -> State {
    let mut transitions = Vec::new();
    if let Some(arrives) = patterns.arrives {
        transitions.push(Transition {
            copy: Some(VariableCopy {
                source: DESTINATION,
                target: SITE,
            }),
            ..Transition::new(arrives, AT_SITE)
        });
    }
    State {
        name: "on its way".into(),
        bound: AGENT_AND_SITE | variables::only(DESTINATION),
        transitions,
        ..State::default()
    }
}

fn disposed() -> State {
    State {
        name: "disposed of".into(),
        bound: AGENT_AND_SITE,
        is_final: true,
        ..State::default()
    }
}
