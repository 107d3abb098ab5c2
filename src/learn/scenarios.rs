//! Chains of rules, written as the scenarios of a spec.

use hashbrown::HashSet;

use super::rules::{Delay, Rule};
use super::steps::Steps;
use crate::trace::time::MILLISECOND;

/// A delay is steady if its longest is at most this many times its median, plus [`STEADY_JITTER`].
const STEADY_FACTOR: i64 = 4;
/// Scheduling alone can make a very short delay many times longer.
const STEADY_JITTER: i64 = 30 * MILLISECOND;
/// A deadline is this many times the longest delay, so that a slower run still passes.
const DEADLINE_FACTOR: i64 = 3;
/// This is added, so that a very short delay gets no deadline that a brief pause would miss.
const DEADLINE_SLACK_MS: i64 = 100;
/// A deadline is rounded down to a multiple of this, since people read the spec.
const DEADLINE_STEP_MS: i64 = 10;

/// A name that a step gives to the value of one of its fields.
#[derive(Clone)]
struct Capture {
    field: u32,
    name: String,
}

/// The texts of the scenarios. The first forbids errors of any new kind, and then each chain has
/// one.
pub(super) fn of(chains: &[Vec<Rule>], steps: &Steps) -> Vec<String> {
    let mut scenarios = vec![no_new_errors(steps)];
    let mut names = HashSet::new();
    for chain in chains {
        let first = steps.get(chain[0].first.step);
        let last = steps.get(chain[chain.len() - 1].then.step);
        let mut name = format!("from {} to {}", first.name, last.name);
        if !names.insert(name.clone()) {
            name = format!("({}) {name}", scenarios.len() + 1);
        }
        scenarios.push(scenario(&name, chain, steps));
    }
    scenarios
}

fn no_new_errors(steps: &Steps) -> String {
    let mut terms = vec!["level>=error"];
    terms.extend(
        steps
            .list
            .iter()
            .filter_map(|step| step.error_exclusion.as_deref()),
    );
    format!(
        "[[scenario]]\nname = \"no new errors\"\nnever = [{}]\n",
        toml::Value::from(terms.join(" "))
    )
}

fn scenario(name: &str, chain: &[Rule], steps: &Steps) -> String {
    let captures = captures(chain, steps);
    let selector = |step: u32, captures: &[Capture]| {
        let mut text = steps.get(step).selector.clone();
        for Capture { field, name } in captures {
            text += &format!(" {}={{{name}}}", steps.fields.name(*field));
        }
        toml::Value::from(text)
    };
    let mut text = format!("[[scenario]]\n# Seen {} times.\n", chain[0].cases);
    text += &format!("name = {}\nsteps = [\n", toml::Value::from(name));
    text += &format!("  {},\n", selector(chain[0].first.step, &captures[0]));
    for (rule, captures) in chain.iter().zip(&captures[1..]) {
        let selector = selector(rule.then.step, captures);
        let line = match rule.delay.and_then(deadline_in_ms) {
            Some(deadline) => format!("  {{ match = {selector}, within = \"{deadline}ms\" }},\n"),
            None => format!("  {selector},\n"),
        };
        text += &line;
    }
    text + "]\n"
}

/// For each step of a chain, the captures that tie it to its neighbours.
fn captures(chain: &[Rule], steps: &Steps) -> Vec<Vec<Capture>> {
    let mut captures: Vec<Vec<Capture>> = vec![Vec::new(); chain.len() + 1];
    for (position, rule) in chain.iter().enumerate() {
        let known = captures[position]
            .iter()
            .find(|capture| capture.field == rule.first.field);
        let name = match known {
            Some(capture) => capture.name.clone(),
            None => {
                let word = capture_name_for(steps.fields.name(rule.first.field));
                let step_number = position + 1;
                let name = format!("{word}{step_number}");
                captures[position].push(Capture {
                    field: rule.first.field,
                    name: name.clone(),
                });
                name
            }
        };
        captures[position + 1].push(Capture {
            field: rule.then.field,
            name,
        });
    }
    captures
}

/// The word that names a field's capture: `msg.client` gives `client`.
fn capture_name_for(field: &str) -> String {
    let last_part = field.rsplit('.').next().unwrap_or(field);
    last_part.replace(|character: char| !character.is_alphabetic(), "_")
}

/// A deadline well past the longest delay that was seen. A delay that varies widely is a wait for
/// something else, and gets none.
fn deadline_in_ms(delay: Delay) -> Option<i64> {
    let longest_if_steady = delay
        .median
        .saturating_mul(STEADY_FACTOR)
        .saturating_add(STEADY_JITTER);
    if delay.longest > longest_if_steady {
        return None;
    }
    let deadline = delay.longest / MILLISECOND * DEADLINE_FACTOR + DEADLINE_SLACK_MS;
    Some(deadline - deadline % DEADLINE_STEP_MS)
}
