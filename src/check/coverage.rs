//! What a trace has exercised of a model, and what it has not.

use std::collections::{BTreeMap, BTreeSet};

use super::Verdict;
use crate::Result;
use crate::model::sequences::Sequences;
use crate::model::{Machine, Model};

/// One criterion of one check.
pub struct Coverage {
    /// The check's name.
    pub check: String,
    /// `transition`, `class`, `rts` or `cts`.
    pub criterion: &'static str,
    /// Each thing to cover, and whether it was.
    pub items: Vec<(String, bool)>,
}

impl Coverage {
    /// How many items were covered.
    pub fn covered(&self) -> usize {
        self.items
            .iter()
            .filter(|(_, is_covered)| *is_covered)
            .count()
    }

    /// The items that were not.
    pub fn missing(&self) -> impl Iterator<Item = &str> {
        self.items
            .iter()
            .filter(|(_, is_covered)| !is_covered)
            .map(|(name, _)| name.as_str())
    }
}

type Criteria = Vec<(&'static str, Vec<(String, bool)>)>;

fn of_steps(machine: &Machine, verdict: &Verdict) -> Criteria {
    let mut steps: BTreeMap<usize, bool> = BTreeMap::new();
    let taken = machine
        .states
        .iter()
        .zip(&verdict.seen.transitions)
        .flat_map(|(state, counts)| state.transitions.iter().zip(counts));
    taken.for_each(|(transition, count)| {
        *steps.entry(transition.pattern).or_default() |= *count > 0
    });
    let classes = machine
        .values
        .iter()
        .zip(&verdict.seen.classes)
        .flat_map(|(value, counts)| {
            let name = |class: &crate::model::values::Class| {
                format!(
                    "{} in {}{}",
                    machine.variables[value.variable],
                    class.text,
                    if class.is_valid { "" } else { " (invalid)" }
                )
            };
            value
                .classes
                .iter()
                .zip(counts)
                .map(move |(class, count)| (name(class), *count > 0))
        });
    vec![
        (
            "transition",
            steps
                .into_iter()
                .map(|(pattern, is_taken)| (machine.patterns[pattern].label.clone(), is_taken))
                .collect(),
        ),
        ("class", classes.collect()),
    ]
}

/// A trace does not show when a message was received, so a rule counts if it can explain a
/// conversation that passed.
fn of_protocol(sequences: &Sequences, verdict: &Verdict) -> Criteria {
    let words: BTreeSet<_> = verdict.seen.conversations.keys().flatten().collect();
    let behind: Vec<BTreeSet<(usize, usize)>> = words
        .into_iter()
        .map(|word| sequences.dialogue.rules_behind(word))
        .collect();
    let reduced: BTreeSet<usize> = behind
        .iter()
        .flat_map(|rules| sequences.reduced_within(rules))
        .collect();
    let roles = sequences.protocol().roles.iter().enumerate();
    let rules = roles.flat_map(|(at, role)| {
        role.rules.iter().enumerate().map(move |(number, rule)| {
            (
                (at, number),
                format!("{}: {}", role.name, role.describe(rule)),
            )
        })
    });
    let complete = sequences.complete.iter().zip(1..).map(|(chosen, number)| {
        let mut words: Vec<_> = chosen
            .iter()
            .map(|course| sequences.courses[*course].word.clone())
            .collect();
        words.sort();
        (
            format!("CTS{number}"),
            verdict.seen.conversations.contains_key(&words),
        )
    });
    vec![
        (
            "transition",
            rules
                .map(|(rule, name)| (name, behind.iter().any(|rules| rules.contains(&rule))))
                .collect(),
        ),
        (
            "rts",
            sequences
                .reduced
                .iter()
                .enumerate()
                .map(|(at, sequence)| (sequence.name.clone(), reduced.contains(&at)))
                .collect(),
        ),
        ("cts", complete.collect()),
    ]
}

/// The coverage of each check. Complete sequences are those of so many `participants`, or else of as
/// many as the conversations most often had.
pub fn of(
    model: &Model,
    verdicts: &[Verdict],
    participants: Option<usize>,
    loops: usize,
) -> Result<Vec<Coverage>> {
    let mut all = Vec::new();
    for (at, verdict) in verdicts.iter().enumerate() {
        let criteria = match model {
            Model::Net(net) => {
                let visible = net
                    .transitions
                    .iter()
                    .enumerate()
                    .filter(|(_, transition)| !transition.is_silent);
                vec![(
                    "transition",
                    visible
                        .map(|(at, transition)| {
                            (transition.name.clone(), verdict.seen.fired.contains(&at))
                        })
                        .collect(),
                )]
            }
            Model::Spec(spec) => {
                let mut sizes: BTreeMap<usize, u64> = BTreeMap::new();
                verdict
                    .seen
                    .conversations
                    .iter()
                    .for_each(|(words, count)| *sizes.entry(words.len()).or_default() += count);
                let usual = sizes
                    .into_iter()
                    .max_by_key(|(_, count)| *count)
                    .map_or(2, |(size, _)| size.clamp(1, 3));
                Sequences::of(&spec.machines[at], participants.unwrap_or(usual), loops)?
                    .map_or_else(
                        || of_steps(&spec.machines[at], verdict),
                        |sequences| of_protocol(&sequences, verdict),
                    )
            }
        };
        all.extend(
            criteria
                .into_iter()
                .filter(|(_, items)| !items.is_empty())
                .map(|(criterion, items)| Coverage {
                    check: verdict.name.clone(),
                    criterion,
                    items,
                }),
        );
    }
    Ok(all)
}
