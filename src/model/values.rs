//! `[[scenario.value]]`: the classes that a value may fall in, each valid or invalid.

use chrono::NaiveDate;
use serde::Deserialize;

use super::Machine;
use crate::trace::{Field, number};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Table {
    name: String,
    /// The field that holds it, unless a step captures it.
    from: Option<String>,
    step: Option<usize>,
    valid: Vec<toml::Value>,
    #[serde(default)]
    invalid: Vec<toml::Value>,
}

#[derive(Clone, Debug)]
enum Domain {
    Absent,
    /// The numbers between two, both included.
    Interval(f64, f64),
    Date(String),
    One(String),
}

/// Values that a system should treat alike.
#[derive(Clone, Debug)]
pub struct Class {
    /// How the spec writes it.
    pub text: String,
    /// Whether its values are allowed.
    pub is_valid: bool,
    domain: Domain,
}

/// A variable with its classes, the valid ones first.
#[derive(Clone, Debug)]
pub struct Value {
    /// The variable.
    pub variable: usize,
    /// Its classes.
    pub classes: Vec<Class>,
}

impl Class {
    fn parse(written: &toml::Value, is_valid: bool) -> Result<Self, String> {
        let text = written
            .as_str()
            .map_or_else(|| written.to_string(), str::to_owned);
        let end = |text: &str, open: f64| {
            if text.trim().is_empty() {
                Some(open)
            } else {
                number::parse(text.trim())
            }
        };
        let interval = text.split_once("..").and_then(|(low, high)| {
            Some((end(low, f64::NEG_INFINITY)?, end(high, f64::INFINITY)?))
        });
        let domain = match (text.strip_prefix("date "), interval) {
            (Some(format), _)
                if chrono::format::StrftimeItems::new(format).parse().is_ok()
                    && format.contains('%') =>
            {
                Domain::Date(format.into())
            }
            (Some(format), _) => return Err(format!("`{format}` is no strftime pattern")),
            (_, Some((low, high))) if low > high => {
                return Err(format!("`{text}` ends before it starts"));
            }
            (_, Some((low, high))) => Domain::Interval(low, high),
            _ if text == "absent" => Domain::Absent,
            _ => Domain::One(text.clone()),
        };
        Ok(Self {
            text,
            is_valid,
            domain,
        })
    }

    fn contains(&self, value: &str) -> bool {
        match &self.domain {
            Domain::Absent => is_absent(value),
            Domain::Interval(low, high) => {
                number::parse(value).is_some_and(|value| (*low..=*high).contains(&value))
            }
            Domain::Date(format) => NaiveDate::parse_from_str(value, format).is_ok(),
            Domain::One(one) => number::compare(one, value)
                .map_or(one.eq_ignore_ascii_case(value), |order| order.is_eq()),
        }
    }

    /// The values at the class's edges.
    pub fn boundaries(&self) -> Vec<String> {
        let Domain::Interval(low, high) = self.domain else {
            return Vec::new();
        };
        [low]
            .into_iter()
            .chain((high > low).then_some(high))
            .filter(|end| end.is_finite())
            .map(|end| end.to_string())
            .collect()
    }

    /// A value from its middle; the empty text if it is `absent`.
    pub fn sample(&self) -> String {
        match &self.domain {
            Domain::Absent => String::new(),
            Domain::One(one) => one.clone(),
            Domain::Date(format) => {
                // The day is past the twelfth, so no other order of day and month reads the date.
                let (mut text, date) = (
                    String::new(),
                    NaiveDate::from_ymd_opt(2040, 10, 23).unwrap_or_default(),
                );
                _ = date
                    .and_time(chrono::NaiveTime::MIN)
                    .and_utc()
                    .format(format)
                    .write_to(&mut text);
                text
            }
            Domain::Interval(low, high) => {
                let middle = [(low + high) / 2.0, low + 2.0, high - 2.0]
                    .into_iter()
                    .find(|value| value.is_finite())
                    .unwrap_or(0.0);
                if middle.floor() >= *low {
                    middle.floor()
                } else {
                    middle
                }
                .to_string()
            }
        }
    }
}

/// Whether a value is missing, or is a word that logs write for that.
pub(super) fn is_absent(value: &str) -> bool {
    ["", "null", "none", "nil"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(value))
}

impl Value {
    /// The first class that holds a value.
    pub fn class_of(&self, value: &str) -> Option<usize> {
        self.classes.iter().position(|class| class.contains(value))
    }
}

/// Adds a value to a scenario whose steps are compiled.
pub(super) fn add(machine: &mut Machine, table: &Table) -> Result<(), String> {
    let (is_captured, step) = (
        machine.variables.contains(&table.name),
        table.step.unwrap_or(1),
    );
    let variable = machine.variable(&table.name)?;
    if is_captured && (table.from.is_some() || table.step.is_some()) {
        return Err(format!(
            "`{}` has a value already, so it takes no `from` or `step`",
            table.name
        ));
    }
    if !is_captured {
        let field = Field::parse(
            &table
                .from
                .clone()
                .unwrap_or_else(|| format!("msg.{}", table.name)),
        )
        .map_err(|error| error.to_string())?;
        let pattern = machine
            .patterns
            .iter()
            .position(|pattern| pattern.step == Some(step))
            .ok_or(format!("there is no step {step}"))?;
        machine.patterns[pattern].fields.push((field, variable));
        // States come in the order of the steps, so one pass reaches all that follow.
        for state in 0..machine.states.len() {
            for transition in machine.states[state].transitions.clone() {
                let is_known = transition.pattern == pattern
                    || machine.states[state].bound >> variable & 1 == 1;
                machine.states[transition.to].bound |= u64::from(is_known) << variable;
            }
        }
    }
    let classes = table
        .valid
        .iter()
        .map(|class| Class::parse(class, true))
        .chain(table.invalid.iter().map(|class| Class::parse(class, false)));
    machine.values.push(Value {
        variable,
        classes: classes.collect::<Result<_, _>>()?,
    });
    Ok(())
}
