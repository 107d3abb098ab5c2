//! `[[scenario.value]]`: a value of a scenario, with its valid and invalid classes. It is either a
//! capture of some step, or a field that is read from a step's event.

use serde::Deserialize;

use crate::model::machine::{FieldVariable, Machine};
use crate::model::values::{Class, Value};
use crate::model::variables;
use crate::trace::Field;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Table {
    name: String,
    /// The field that holds the value, unless a step captures the value. The default is `msg.NAME`.
    from: Option<String>,
    /// The number of the step whose event has the `from` field. The default is the first step.
    step: Option<usize>,
    valid: Vec<toml::Value>,
    #[serde(default)]
    invalid: Vec<toml::Value>,
}

/// Adds a value to a scenario whose steps are compiled.
pub(super) fn add(machine: &mut Machine, table: &Table) -> Result<(), String> {
    let is_captured = machine.variables.contains(&table.name);
    let variable = machine.variable(&table.name)?;
    if !is_captured {
        read_from_field(machine, table, variable)?;
    } else if table.from.is_some() || table.step.is_some() {
        return Err(format!(
            "`{}` has a value already, so it takes no `from` or `step`",
            table.name
        ));
    }

    let mut classes = Vec::new();
    for class in &table.valid {
        classes.push(Class::valid(text_of(class))?);
    }
    for class in &table.invalid {
        classes.push(Class::invalid(text_of(class))?);
    }
    machine.values.push(Value { variable, classes });
    Ok(())
}

/// A class may be written as a bare number or boolean, as well as a string.
fn text_of(class: &toml::Value) -> String {
    match class.as_str() {
        Some(text) => text.to_owned(),
        None => class.to_string(),
    }
}

/// Makes the table's step read its field into a variable.
fn read_from_field(machine: &mut Machine, table: &Table, variable: usize) -> Result<(), String> {
    let path = match &table.from {
        Some(path) => path.clone(),
        None => format!("msg.{}", table.name),
    };
    let field = Field::parse(&path).map_err(|error| error.to_string())?;
    let step = table.step.unwrap_or(1);
    let mut patterns = machine.patterns.iter();
    let Some(pattern_index) = patterns.position(|pattern| pattern.step == Some(step)) else {
        return Err(format!("there is no step {step}"));
    };
    let fields = &mut machine.patterns[pattern_index].fields;
    fields.push(FieldVariable { field, variable });
    bind_after(machine, pattern_index, variable);
    Ok(())
}

/// Marks a variable as bound in every state that follows a pattern. States come in the order of
/// the steps, so one pass reaches them all.
fn bind_after(machine: &mut Machine, pattern: usize, variable: usize) {
    for state in 0..machine.states.len() {
        let is_bound = variables::contains(machine.states[state].bound, variable);
        for transition in machine.states[state].transitions.clone() {
            if is_bound || transition.pattern == pattern {
                machine.states[transition.to].bound |= variables::only(variable);
            }
        }
    }
}
