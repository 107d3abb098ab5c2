//! One of the `steps` of a scenario: a selector, or several that may match in any order. Each step
//! adds states after those of the step before it.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, MapAccess, Visitor};
use toml::Spanned;

use super::context::{Context, Text};
use crate::Result;
use crate::model::machine::{Machine, State, Transition};
use crate::model::variables::{self, Variables};

/// The most selectors that may match in any order, since each subset of them is a state.
const MAX_UNORDERED_STEPS: usize = 10;

/// A step as it is written: a selector alone, or a table.
pub(super) struct Step(Table);

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    #[serde(rename = "match")]
    selector: Option<String>,
    #[serde(default)]
    any_order: Vec<String>,
    within: Option<Text>,
}

// This is not derived, since an untagged enum would not say which key is unknown.
impl<'de> Deserialize<'de> for Step {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(StepVisitor)
    }
}

struct StepVisitor;

impl<'de> Visitor<'de> for StepVisitor {
    type Value = Step;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a selector, or a table with `match` or `any_order`")
    }

    fn visit_str<E>(self, text: &str) -> Result<Step, E> {
        Ok(Step(Table {
            selector: Some(text.into()),
            ..Table::default()
        }))
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Step, A::Error> {
        Table::deserialize(de::value::MapAccessDeserializer::new(table)).map(Step)
    }
}

impl Table {
    /// The selectors of the step with this number, if it is well formed.
    fn selectors(&self, number: usize) -> Result<&[String], String> {
        let selectors = match (&self.selector, self.any_order.is_empty()) {
            (Some(selector), true) => std::slice::from_ref(selector),
            (None, false) => &self.any_order[..],
            _ => return Err("a step has either `match` or `any_order`".into()),
        };
        let is_first_step = number == 1;
        if is_first_step && selectors.len() > 1 {
            return Err("the first step starts an instance, so it cannot be `any_order`".into());
        }
        if selectors.len() > MAX_UNORDERED_STEPS {
            return Err(format!(
                "more than {MAX_UNORDERED_STEPS} steps in any order"
            ));
        }
        if is_first_step && self.within.is_some() {
            return Err("the first step has no step before it to be `within`".into());
        }
        Ok(selectors)
    }
}

/// Adds the patterns and states of a step after the machine's last state. Steps count from 1.
pub(super) fn add(
    machine: &mut Machine,
    step: &Spanned<Step>,
    number: usize,
    context: &Context,
) -> Result<()> {
    let Step(table) = step.get_ref();
    let error = |problem: String| context.error(step.span(), problem);
    let last_state = &machine.states[machine.states.len() - 1];
    let bound_variables = last_state.bound;

    let mut patterns = Vec::new();
    for text in table.selectors(number).map_err(error)? {
        let selector = context.selector(&Text::new(step.span(), text.clone()))?;
        let pattern = machine.add_pattern(selector, Some(number)).map_err(error)?;
        check_comparisons(machine, pattern, bound_variables).map_err(error)?;
        machine.patterns[pattern].label = format!("step {number}: {text}");
        patterns.push(pattern);
    }
    let within = context.deadline(table.within.as_ref())?;
    add_states(machine, &patterns, number, within);
    Ok(())
}

/// Makes sure that a pattern compares only with the `bound` variables, which earlier steps capture.
fn check_comparisons(machine: &Machine, pattern: usize, bound: Variables) -> Result<(), String> {
    for comparison in &machine.patterns[pattern].comparisons {
        if !variables::contains(bound, comparison.variable) {
            let name = &machine.variables[comparison.variable];
            return Err(format!("no earlier step captures `{{{name}}}`"));
        }
    }
    Ok(())
}

/// Replaces the machine's last state by one state for each subset of the patterns that may have
/// matched. A subset has a bit for each pattern, and as a number it is the offset of its state.
/// So the full subset comes last, and the next step starts from it.
fn add_states(machine: &mut Machine, patterns: &[usize], number: usize, within: Option<i64>) {
    let first = machine.states.len() - 1;
    let bound_before = machine.states[first].bound;
    machine.states.truncate(first);

    let subset_count: usize = 1 << patterns.len();
    let full_subset = subset_count - 1;
    for matched in 0..=full_subset {
        let mut state = State {
            name: format!("before step {number}"),
            bound: bound_before,
            ..State::default()
        };
        if matched != 0 {
            state.name += &format!(" ({matched:b})");
        }
        if matched != full_subset {
            state.within = within;
        }
        for (index, &pattern) in patterns.iter().enumerate() {
            let pattern_bit = 1 << index;
            let has_matched = matched & pattern_bit != 0;
            if has_matched {
                state.bound |= machine.patterns[pattern].variables();
            } else {
                let next_subset = matched | pattern_bit;
                state.transitions.push(Transition {
                    keeps_clock: next_subset != full_subset,
                    ..Transition::new(pattern, first + next_subset)
                });
            }
        }
        machine.states.push(state);
    }
}
