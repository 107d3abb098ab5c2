//! `[[scenario]]`: steps that must follow each other, with deadlines, prohibitions and values.

use serde::Deserialize;
use serde::de::{self, MapAccess, Visitor};
use toml::Spanned;

use super::spec::{Context, Text};
use super::{Guard, Machine, State, Transition, Variables, values};
use crate::Result;

/// The most steps that may come in any order, since each subset of them is a state.
const MAX_UNORDERED: usize = 10;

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
    value: Vec<Spanned<values::Table>>,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Expect {
    #[default]
    All,
    Some,
}

/// A step: a selector alone, or a table.
struct Step(LongStep);

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct LongStep {
    #[serde(rename = "match")]
    selector: Option<String>,
    #[serde(default)]
    any_order: Vec<String>,
    within: Option<Text>,
}

// By hand, since an untagged enum would not say which key is unknown.
impl<'de> Deserialize<'de> for Step {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = Step;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a selector, or a table with `match` or `any_order`")
            }

            fn visit_str<E>(self, text: &str) -> Result<Step, E> {
                Ok(Step(LongStep {
                    selector: Some(text.into()),
                    ..LongStep::default()
                }))
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Step, A::Error> {
                LongStep::deserialize(de::value::MapAccessDeserializer::new(table)).map(Step)
            }
        }
        deserializer.deserialize_any(Either)
    }
}

/// Adds the states of one step, or of some that may come in any order, after the last state.
fn add_step(
    machine: &mut Machine,
    step: &Spanned<Step>,
    number: usize,
    context: &Context,
) -> Result<()> {
    let (Step(table), wrong) = (step.get_ref(), |problem: String| {
        context.at(step.span())(problem)
    });
    let (first, texts) = (
        machine.states.len() - 1,
        table
            .selector
            .iter()
            .chain(&table.any_order)
            .collect::<Vec<_>>(),
    );
    match (texts.len(), table.selector.is_some(), number) {
        (0, ..) | (2.., true, _) => {
            return Err(wrong("a step has either `match` or `any_order`".into()));
        }
        (2.., _, 1) => {
            return Err(wrong(
                "the first step starts an instance, so it cannot be `any_order`".into(),
            ));
        }
        (count, ..) if count > MAX_UNORDERED => {
            return Err(wrong(format!(
                "more than {MAX_UNORDERED} steps in any order"
            )));
        }
        (.., 1) if table.within.is_some() => {
            return Err(wrong(
                "the first step has no step before it to be `within`".into(),
            ));
        }
        _ => {}
    }
    let mut patterns = Vec::new();
    for text in texts {
        let pattern = machine
            .add_pattern(
                context.selector(&Spanned::new(step.span(), text.clone()))?,
                Some(number),
            )
            .map_err(wrong)?;
        if let Some((.., variable)) = machine.patterns[pattern]
            .guards
            .iter()
            .find(|(.., variable)| machine.states[first].bound >> variable & 1 == 0)
        {
            return Err(wrong(format!(
                "no earlier step captures `{{{}}}`",
                machine.variables[*variable]
            )));
        }
        machine.patterns[pattern].label = format!("step {number}: {text}");
        patterns.push(pattern);
    }
    let (within, all) = (
        context.duration(&table.within)?,
        (1usize << patterns.len()) - 1,
    );
    machine.states.resize(first + all + 1, State::default());
    for seen in 0..=all {
        let (done, left): (Vec<usize>, Vec<usize>) =
            (0..patterns.len()).partition(|place| seen >> place & 1 == 1);
        let bound: Variables = done
            .iter()
            .fold(machine.states[first].bound, |bound, place| {
                bound | machine.patterns[patterns[*place]].variables()
            });
        let onwards = |place: usize| Transition {
            pattern: patterns[place],
            to: first + (seen | 1 << place),
            keeps_clock: seen | 1 << place != all,
            ..Transition::default()
        };
        let name = format!(
            "before step {number}{}",
            if seen == 0 {
                String::new()
            } else {
                format!(" ({seen:b})")
            }
        );
        machine.states[first + seen] = State {
            name,
            bound,
            within: within.filter(|_| seen < all),
            transitions: left.into_iter().map(onwards).collect(),
            ..State::default()
        };
    }
    Ok(())
}

pub(super) fn compile(spanned: &Spanned<Table>, context: &Context) -> Result<Machine> {
    let table = spanned.get_ref();
    if table.steps.is_empty() && table.never.is_empty() {
        return Err(context.at(spanned.span())(
            "a scenario needs `steps`, `never`, or both",
        ));
    }
    let (name, within) = (table.name.clone(), context.duration(&table.within)?);
    let mut machine = Machine {
        name,
        within,
        exclusive: table.exclusive,
        expects_some: table.expect == Expect::Some,
        states: vec![State::default()],
        ..Machine::default()
    };
    table
        .steps
        .iter()
        .zip(1..)
        .try_for_each(|(step, number)| add_step(&mut machine, step, number, context))?;
    let (last, captured) = (machine.states.len() - 1, machine.variables.clone());
    (machine.states[last].is_final, machine.states[last].name) = (true, "done".into());
    for text in &table.never {
        let pattern = machine
            .add_pattern(context.selector(text)?, None)
            .map_err(context.at(text.span()))?;
        machine.states[last.min(1)..last.max(1)]
            .iter_mut()
            .for_each(|state| state.never.push(pattern));
    }
    for name in &table.distinct {
        let variable = captured.iter().position(|known| known == name.get_ref());
        machine.distinct.push(variable.ok_or_else(|| {
            context.at(name.span())(format_args!("no step captures `{{{name}}}`"))
        })?);
    }
    table.value.iter().try_for_each(|value| {
        values::add(&mut machine, value.get_ref()).map_err(context.at(value.span()))
    })?;
    let known: Vec<Option<&str>> = (0..machine.variables.len())
        .map(|variable| {
            (machine.states[last].bound >> variable & 1 == 1)
                .then_some(&*machine.variables[variable])
        })
        .collect();
    machine.guards = table
        .guards
        .iter()
        .map(|text| Guard::parse(text.get_ref(), &known).map_err(context.at(text.span())))
        .collect::<Result<_>>()?;
    Ok(machine)
}
