//! `[[scenario]]`: steps that must follow each other, with deadlines, prohibitions, values and
//! guards. Its machine goes through the steps in a line, and its last state is the only final one.

use serde::Deserialize;
use toml::Spanned;

use super::context::{Context, Text};
use super::step::{self, Step};
use super::value;
use crate::Result;
use crate::model::guard::Guard;
use crate::model::machine::{Machine, START, State};
use crate::model::variables;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Table {
    name: String,
    #[serde(default)]
    steps: Vec<Spanned<Step>>,
    #[serde(default)]
    never: Vec<Text>,
    within: Option<Text>,
    #[serde(default)]
    exclusive: bool,
    #[serde(default)]
    expect: Expect,
    #[serde(default)]
    distinct: Vec<Text>,
    #[serde(default)]
    guards: Vec<Text>,
    #[serde(default)]
    value: Vec<Spanned<value::Table>>,
}

/// How many instances must pass.
#[derive(Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Expect {
    #[default]
    All,
    Some,
}

pub(super) fn compile(spanned: &Spanned<Table>, context: &Context) -> Result<Machine> {
    let table = spanned.get_ref();
    if table.steps.is_empty() && table.never.is_empty() {
        let problem = "a scenario needs `steps`, `never`, or both";
        return Err(context.error(spanned.span(), problem));
    }
    let mut machine = Machine {
        name: table.name.clone(),
        within: context.deadline(table.within.as_ref())?,
        exclusive: table.exclusive,
        expects_some: table.expect == Expect::Some,
        states: vec![State::default()],
        ..Machine::default()
    };
    for (step, number) in table.steps.iter().zip(1..) {
        step::add(&mut machine, step, number, context)?;
    }
    let last = machine.states.len() - 1;
    machine.states[last].name = "done".into();
    machine.states[last].is_final = true;
    let captured_by_steps = machine.variables.clone();

    for text in &table.never {
        add_prohibition(&mut machine, text, context)?;
    }
    for name in &table.distinct {
        let variable = captured_variable(&captured_by_steps, name, context)?;
        machine.distinct.push(variable);
    }
    for value in &table.value {
        value::add(&mut machine, value.get_ref())
            .map_err(|problem| context.error(value.span(), problem))?;
    }
    machine.guards = parse_guards(&machine, &table.guards, context)?;
    Ok(machine)
}

/// Forbids a selector between the first step and the last. A scenario with no steps forbids it in
/// the whole run.
fn add_prohibition(machine: &mut Machine, text: &Text, context: &Context) -> Result<()> {
    let step = None;
    let pattern = machine
        .add_pattern(context.selector(text)?, step)
        .map_err(|problem| context.error(text.span(), problem))?;
    if machine.is_prohibition() {
        machine.states[START].never.push(pattern);
        return Ok(());
    }
    let last = machine.states.len() - 1;
    for state in &mut machine.states[START + 1..last] {
        state.never.push(pattern);
    }
    Ok(())
}

fn captured_variable(captured: &[String], name: &Text, context: &Context) -> Result<usize> {
    match captured.iter().position(|known| known == name.get_ref()) {
        Some(variable) => Ok(variable),
        None => Err(context.error(name.span(), format!("no step captures `{{{name}}}`"))),
    }
}

/// A guard may use the variables that have a value once all steps are done.
fn parse_guards(machine: &Machine, texts: &[Text], context: &Context) -> Result<Vec<Guard>> {
    let bound_at_end = machine.states[machine.states.len() - 1].bound;
    let mut names = vec![None; machine.variables.len()];
    for (variable, name) in machine.variables.iter().enumerate() {
        if variables::contains(bound_at_end, variable) {
            names[variable] = Some(name.as_str());
        }
    }
    let parse = |text: &Text| {
        Guard::parse(text.get_ref(), &names).map_err(|problem| context.error(text.span(), problem))
    };
    texts.iter().map(parse).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::time::{SECOND, Zone};

    fn machine(text: &str) -> Machine {
        let context = Context {
            file: "test.toml",
            text,
            zone: Zone::UTC,
        };
        let table = Spanned::new(0..text.len(), toml::from_str(text).unwrap());
        compile(&table, &context).unwrap()
    }

    #[test]
    fn steps_in_any_order_have_a_state_for_each_subset() {
        let machine = machine(
            r#"
            name = "pack"
            steps = ["action=open", { any_order = ["action=a", "action=b"], within = "2s" }]
            never = ["action=drop"]
            "#,
        );
        let states = &machine.states;
        assert_eq!(states.len(), 5);
        let [opened, after_a, after_b, done] = [1, 2, 3, 4];
        let targets_of = |state: usize| -> Vec<usize> {
            let transitions = states[state].transitions.iter();
            transitions.map(|transition| transition.to).collect()
        };
        assert_eq!(targets_of(START), [opened]);
        assert_eq!(targets_of(opened), [after_a, after_b]);
        assert_eq!(targets_of(after_a), [done]);
        assert_eq!(targets_of(after_b), [done]);
        assert!(targets_of(done).is_empty());

        for state in [opened, after_a, after_b] {
            assert_eq!(states[state].within, Some(2 * SECOND));
            assert_eq!(states[state].never.len(), 1);
        }
        for state in [START, done] {
            assert_eq!(states[state].within, None);
            assert!(states[state].never.is_empty());
        }
    }
}
