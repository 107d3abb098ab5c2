//! What a trace has exercised of a model, and what it has not: transitions, value classes, and a
//! protocol's testing sequences.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use super::verdict::{Seen, Verdict};
use crate::Result;
use crate::model::net::Net;
use crate::model::protocol::RuleId;
use crate::model::sequences::Sequences;
use crate::model::{Machine, Model};

/// How many participants a complete sequence has if no conversation passed. Two are the fewest that
/// can behave differently from each other.
const DEFAULT_PARTICIPANTS: usize = 2;
/// The most participants that are taken from a trace. Each further participant multiplies the number
/// of complete sequences.
const MAX_INFERRED_PARTICIPANTS: usize = 3;

/// A kind of thing that a trace can cover.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Criterion {
    /// The steps of a scenario, the rules of a protocol's roles, or the visible transitions of a net.
    Transition,
    /// The classes of a scenario's values.
    Class,
    /// A protocol's reduced testing sequences.
    ReducedSequence,
    /// A protocol's complete testing sequences.
    CompleteSequence,
}

impl Display for Criterion {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Transition => "transition",
            Self::Class => "class",
            Self::ReducedSequence => "rts",
            Self::CompleteSequence => "cts",
        })
    }
}

/// One thing to cover.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    /// What people call it.
    pub name: String,
    /// Whether the trace covered it.
    pub is_covered: bool,
}

/// One criterion of one check.
pub struct Coverage {
    /// The check's name.
    pub check: String,
    /// What kind of thing its items are.
    pub criterion: Criterion,
    /// Each thing to cover. There is at least one.
    pub items: Vec<Item>,
}

impl Coverage {
    /// How many items were covered.
    pub fn covered(&self) -> usize {
        self.items.iter().filter(|item| item.is_covered).count()
    }

    /// The names of the items that were not covered.
    pub fn missing(&self) -> impl Iterator<Item = &str> {
        let missing = self.items.iter().filter(|item| !item.is_covered);
        missing.map(|item| item.name.as_str())
    }
}

/// The coverage of each check. Complete sequences have `participants` participants or, by default,
/// the number that the conversations most often had. They take each step of a loop at most `loops`
/// times.
pub fn of(
    model: &Model,
    verdicts: &[Verdict],
    participants: Option<usize>,
    loops: usize,
) -> Result<Vec<Coverage>> {
    let mut coverage = Vec::new();
    for (index, verdict) in verdicts.iter().enumerate() {
        let seen = &verdict.seen;
        let criteria = match model {
            Model::Net(net) => vec![(Criterion::Transition, net_transitions(net, seen))],
            Model::Spec(spec) => of_machine(&spec.machines[index], seen, participants, loops)?,
        };
        for (criterion, items) in criteria {
            if !items.is_empty() {
                coverage.push(Coverage {
                    check: verdict.name.clone(),
                    criterion,
                    items,
                });
            }
        }
    }
    Ok(coverage)
}

fn net_transitions(net: &Net, seen: &Seen) -> Vec<Item> {
    let mut items = Vec::new();
    for (index, transition) in net.transitions.iter().enumerate() {
        if !transition.is_silent {
            items.push(Item {
                name: transition.name.clone(),
                is_covered: seen.fired.contains(&index),
            });
        }
    }
    items
}

fn of_machine(
    machine: &Machine,
    seen: &Seen,
    participants: Option<usize>,
    loops: usize,
) -> Result<Vec<(Criterion, Vec<Item>)>> {
    let participants = participants.unwrap_or_else(|| usual_participants(seen));
    let Some(sequences) = Sequences::of(machine, participants, loops)? else {
        return Ok(vec![
            (Criterion::Transition, steps(machine, seen)),
            (Criterion::Class, classes(machine, seen)),
        ]);
    };
    let explanations = explanations(&sequences, seen);
    let rules = rules(&sequences, &explanations);
    let reduced = reduced_sequences(&sequences, &explanations);
    let complete = complete_sequences(&sequences, seen);
    Ok(vec![
        (Criterion::Transition, rules),
        (Criterion::ReducedSequence, reduced),
        (Criterion::CompleteSequence, complete),
    ])
}

/// How many participants the conversations that passed most often had.
fn usual_participants(seen: &Seen) -> usize {
    let mut count_by_size: BTreeMap<usize, u64> = BTreeMap::new();
    for (dialogues, count) in &seen.conversations {
        *count_by_size.entry(dialogues.len()).or_default() += count;
    }
    let most_frequent = count_by_size.into_iter().max_by_key(|(_, count)| *count);
    match most_frequent {
        Some((size, _)) => size.clamp(1, MAX_INFERRED_PARTICIPANTS),
        None => DEFAULT_PARTICIPANTS,
    }
}

/// A step is covered if any transition with its pattern was taken.
fn steps(machine: &Machine, seen: &Seen) -> Vec<Item> {
    let mut taken_by_pattern: BTreeMap<usize, u64> = BTreeMap::new();
    for (state, counts) in machine.states.iter().zip(&seen.transitions) {
        for (transition, count) in state.transitions.iter().zip(counts) {
            *taken_by_pattern.entry(transition.pattern).or_default() += count;
        }
    }
    let mut items = Vec::new();
    for (pattern, taken) in taken_by_pattern {
        items.push(Item {
            name: machine.patterns[pattern].label.clone(),
            is_covered: taken > 0,
        });
    }
    items
}

fn classes(machine: &Machine, seen: &Seen) -> Vec<Item> {
    let mut items = Vec::new();
    for (value, counts) in machine.values.iter().zip(&seen.classes) {
        let variable = &machine.variables[value.variable];
        for (class, count) in value.classes.iter().zip(counts) {
            let remark = if class.is_valid { "" } else { " (invalid)" };
            items.push(Item {
                name: format!("{variable} in {}{remark}", class.text),
                is_covered: *count > 0,
            });
        }
    }
    items
}

/// The rules that can have made one dialogue.
type Explanation = BTreeSet<RuleId>;

/// A trace does not show when a message was received, so a rule counts as covered if it can explain
/// a dialogue of a conversation that passed.
fn explanations(sequences: &Sequences, seen: &Seen) -> Vec<Explanation> {
    let dialogues: BTreeSet<_> = seen.conversations.keys().flatten().collect();
    dialogues
        .into_iter()
        .map(|symbols| sequences.dialogue.rules_explaining(symbols))
        .collect()
}

fn rules(sequences: &Sequences, explanations: &[Explanation]) -> Vec<Item> {
    let covered: Explanation = explanations.iter().flatten().copied().collect();
    let mut items = Vec::new();
    for (role_index, role) in sequences.protocol().roles.iter().enumerate() {
        for (rule_index, rule) in role.rules.iter().enumerate() {
            let id = RuleId {
                role: role_index,
                rule: rule_index,
            };
            items.push(Item {
                name: format!("{}: {}", role.name, role.describe(rule)),
                is_covered: covered.contains(&id),
            });
        }
    }
    items
}

fn reduced_sequences(sequences: &Sequences, explanations: &[Explanation]) -> Vec<Item> {
    let covered: BTreeSet<usize> = explanations
        .iter()
        .flat_map(|rules| sequences.reduced_within(rules))
        .collect();
    let mut items = Vec::new();
    for (index, sequence) in sequences.reduced.iter().enumerate() {
        items.push(Item {
            name: sequence.name.clone(),
            is_covered: covered.contains(&index),
        });
    }
    items
}

fn complete_sequences(sequences: &Sequences, seen: &Seen) -> Vec<Item> {
    let mut items = Vec::new();
    for (number, paths) in (1..).zip(&sequences.complete) {
        let mut dialogues: Vec<_> = paths
            .iter()
            .map(|path| sequences.paths[*path].word.clone())
            .collect();
        dialogues.sort();
        items.push(Item {
            name: format!("CTS{number}"),
            is_covered: seen.conversations.contains_key(&dialogues),
        });
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::fixtures::{ANSWERED, QUOTE, event, message, spec, verdict};
    use crate::trace::Event;

    /// Each criterion as `name covered/total`.
    fn summary(toml: &str, events: &[Event], participants: Option<usize>) -> Vec<String> {
        let model = Model::Spec(spec(toml));
        let loops = 1;
        let coverage = of(&model, &[verdict(toml, events)], participants, loops).unwrap();
        coverage
            .iter()
            .map(|one| format!("{} {}/{}", one.criterion, one.covered(), one.items.len()))
            .collect()
    }

    #[test]
    fn a_step_that_never_came_is_not_covered() {
        let events = [event(0, "ann", "ask")];
        assert_eq!(summary(ANSWERED, &events, None), ["transition 1/2"]);
    }

    #[test]
    fn complete_sequences_have_as_many_participants_as_the_trace_unless_told() {
        let events = [
            message(0, "buyer -> ann: ask in one"),
            message(1, "ann -> buyer: price in one"),
        ];
        assert_eq!(
            summary(QUOTE, &events, None),
            ["transition 3/3", "rts 3/3", "cts 1/1"]
        );
        assert_eq!(summary(QUOTE, &events, Some(2))[2], "cts 0/1");
    }
}
