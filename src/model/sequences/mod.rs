//! What to test: a protocol's transitions, its reduced testing sequences (RTS), which a role goes
//! through without waiting, and its complete ones (CTS), which take a whole conversation to its end.

use std::collections::BTreeSet;

use super::Machine;
use super::dialogue::{Dialogue, Symbol};
use super::protocol::{Protocol, Role};
use crate::trace::time::{self, MILLISECOND};
use crate::trace::{Batch, Event, Tag};
use crate::{Error, Result};

/// The most sequences that are listed.
const MAX_SEQUENCES: usize = 200_000;

/// Rules of one role that follow each other with no trigger but the first's.
#[derive(Clone, Debug, PartialEq)]
pub struct Reduced {
    /// Its name, such as `RTS-participant-2`.
    pub name: String,
    /// The role.
    pub role: usize,
    /// The rules.
    pub rules: Vec<usize>,
}

/// One way for a dialogue to go.
pub struct Course {
    /// What an observer sees.
    pub word: Vec<Symbol>,
    /// The indices of its reduced sequences, in order.
    pub reduced: Vec<usize>,
}

/// The testing sequences of a protocol.
pub struct Sequences<'m> {
    machine: &'m Machine,
    /// The protocol's dialogue.
    pub dialogue: &'m Dialogue,
    /// Every role's reduced sequences.
    pub reduced: Vec<Reduced>,
    /// The ways for one dialogue to go.
    pub courses: Vec<Course>,
    /// The complete sequences: the index of each participant's course. Participants are alike, so
    /// sequences that only swap them, or interleave them differently, are one.
    pub complete: Vec<Vec<usize>>,
}

impl Role {
    /// Whether the role goes on from a state by itself.
    fn passes_through(&self, state: usize) -> bool {
        let mut onwards = self
            .rules
            .iter()
            .filter(|rule| rule.from == state)
            .peekable();
        state != 0
            && !self.states[state].1
            && onwards.peek().is_some()
            && onwards.all(|rule| rule.trigger.is_none())
    }

    fn reduced(&self) -> Vec<Vec<usize>> {
        let mut open: Vec<Vec<usize>> = (0..self.rules.len())
            .rev()
            .filter(|rule| !self.passes_through(self.rules[*rule].from))
            .map(|rule| vec![rule])
            .collect();
        let mut done = Vec::new();
        while let Some(rules) = open.pop().filter(|_| done.len() < MAX_SEQUENCES) {
            let state = self.rules[rules[rules.len() - 1]].to;
            let next = (0..self.rules.len())
                .rev()
                .filter(|next| self.rules[*next].from == state && !rules.contains(next));
            if self.passes_through(state) {
                open.extend(next.map(|next| [&rules[..], &[next]].concat()))
            } else {
                done.push(rules)
            }
        }
        done
    }
}

/// The words that lead from the start to an end, with no transition taken more than `loops` times.
fn words(machine: &Machine, loops: usize) -> Result<Vec<Vec<Symbol>>> {
    let (mut words, mut open) = (
        Vec::new(),
        std::collections::VecDeque::from([(0, Vec::<(usize, Symbol)>::new())]),
    );
    while let Some((at, path)) = open.pop_front() {
        let state = &machine.states[at];
        words.extend(
            (state.is_final && at != 0).then(|| path.iter().map(|(_, symbol)| *symbol).collect()),
        );
        let onwards = state
            .transitions
            .iter()
            .map(|transition| (Some(transition.pattern), transition.to))
            // Once a dialogue may have ended, no trace shows whether a deadline still passed.
            .chain(
                state
                    .timeout
                    .filter(|_| at != 0 && !state.is_final)
                    .map(|to| (None, to)),
            );
        let is_allowed = |(symbol, _): &(Symbol, usize)| {
            path.iter().filter(|step| **step == (at, *symbol)).count() < loops
        };
        open.extend(
            onwards
                .filter(is_allowed)
                .map(|(symbol, to)| (to, [&path[..], &[(at, symbol)]].concat())),
        );
        if words.len() + open.len() > MAX_SEQUENCES {
            return Err(Error::request(format!(
                "`{}` has more than {MAX_SEQUENCES} sequences; lower --loops",
                machine.name
            )));
        }
    }
    Ok(words)
}

impl<'m> Sequences<'m> {
    /// The sequences of a check, if it is a protocol.
    pub fn of(machine: &'m Machine, participants: usize, loops: usize) -> Result<Option<Self>> {
        let Some(dialogue) = &machine.dialogue else {
            return Ok(None);
        };
        let of_role = |(role, own): (usize, &'m Role)| {
            own.reduced()
                .into_iter()
                .zip(1..)
                .map(move |(rules, number)| Reduced {
                    name: format!("RTS-{}-{number}", own.name),
                    role,
                    rules,
                })
        };
        let mut all = Self {
            machine,
            dialogue,
            reduced: dialogue
                .protocol
                .roles
                .iter()
                .enumerate()
                .flat_map(of_role)
                .collect(),
            courses: Vec::new(),
            complete: vec![Vec::new()],
        };
        all.courses = words(machine, loops)?
            .into_iter()
            .map(|word| Course {
                reduced: all.reduced_behind(&word),
                word,
            })
            .collect();
        for _ in 0..if dialogue.protocol.many.is_some() {
            participants
        } else {
            1
        } {
            let longer = |chosen: &Vec<usize>| {
                (chosen.last().copied().unwrap_or(0)..all.courses.len())
                    .map(|next| [&chosen[..], &[next]].concat())
                    .collect::<Vec<_>>()
            };
            let complete: Vec<Vec<usize>> = all
                .complete
                .iter()
                .flat_map(longer)
                .filter(|chosen| all.is_within_limits(chosen))
                .take(MAX_SEQUENCES + 1)
                .collect();
            if complete.len() > MAX_SEQUENCES {
                return Err(Error::request(format!(
                    "`{}` has more than {MAX_SEQUENCES} sequences; lower --participants",
                    machine.name
                )));
            }
            all.complete = complete;
        }
        Ok(Some(all))
    }

    /// The protocol.
    pub fn protocol(&self) -> &'m Protocol {
        &self.dialogue.protocol
    }

    /// Whether courses can go together: no message is sent more often than its guard allows.
    fn is_within_limits(&self, chosen: &[usize]) -> bool {
        let sent = |pattern: usize| {
            chosen
                .iter()
                .flat_map(|course| &self.courses[*course].word)
                .filter(|symbol| **symbol == Some(pattern))
                .count()
        };
        self.machine
            .states
            .iter()
            .flat_map(|state| &state.transitions)
            .all(|transition| {
                transition
                    .at_most
                    .is_none_or(|limit| sent(transition.pattern) <= limit)
            })
    }

    /// The reduced sequences of a dialogue, in the order in which they end.
    fn reduced_behind(&self, word: &[Symbol]) -> Vec<usize> {
        let (mut open, mut found) = (vec![Vec::new(); self.protocol().roles.len()], Vec::new());
        for step in self
            .dialogue
            .moves_behind(word)
            .into_iter()
            .filter(|step| step.is_first)
        {
            let (role, rules) = (&self.protocol().roles[step.role], &mut open[step.role]);
            rules.push(step.rule);
            if !role.passes_through(role.rules[step.rule].to) {
                found.extend(
                    self.reduced
                        .iter()
                        .position(|reduced| reduced.role == step.role && reduced.rules == *rules),
                );
                rules.clear();
            }
        }
        found
    }

    /// The reduced sequences whose rules are all among some.
    pub fn reduced_within(&self, rules: &BTreeSet<(usize, usize)>) -> impl Iterator<Item = usize> {
        (0..self.reduced.len()).filter(|at| {
            self.reduced[*at]
                .rules
                .iter()
                .all(|rule| rules.contains(&(self.reduced[*at].role, *rule)))
        })
    }

    /// What is seen of a course.
    pub fn spell(&self, course: usize) -> String {
        let name = |symbol: &Symbol| {
            symbol.map_or(super::protocol::TIMEOUT, |pattern| {
                self.machine.patterns[pattern]
                    .label
                    .split(" from ")
                    .next()
                    .unwrap_or("")
            })
        };
        self.courses[course]
            .word
            .iter()
            .map(name)
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// Each complete sequence as a conversation named after it, with the participants taking turns.
    pub fn as_trace(&self, start: i64) -> Result<Batch> {
        let (protocol, mut batch, mut now) = (self.protocol(), Batch::default(), start);
        let deadline = Tag::named(&protocol.deadline)?;
        for (chosen, number) in self.complete.iter().zip(1..) {
            let rounds = chosen
                .iter()
                .map(|course| self.courses[*course].word.len())
                .max()
                .unwrap_or(0);
            for (round, (course, participant)) in
                (0..rounds).flat_map(|round| chosen.iter().zip(1..).map(move |one| (round, one)))
            {
                let word = &self.courses[*course].word;
                let Some(Some(pattern)) = word.get(round) else {
                    continue;
                };
                let value_of = |name: &str| match name {
                    "conversation" => format!("{}-CTS{number}", protocol.name),
                    _ if protocol
                        .many
                        .is_some_and(|many| protocol.roles[many].name == name) =>
                    {
                        format!("{name}{participant}")
                    }
                    _ => name.to_owned(),
                };
                let (mut tags, mut event) = (
                    self.machine.patterns[*pattern].selector.witness(&value_of),
                    Event::default(),
                );
                now += MILLISECOND;
                tags.push((Tag::PROTOCOL, protocol.name.clone()));
                tags.extend(
                    (word.get(round + 1) == Some(&None)).then(|| (deadline, time::rfc3339(now))),
                );
                event.time = Some(now);
                batch.push(
                    &event,
                    tags.iter().map(|(tag, value)| (*tag, value.as_str())),
                );
            }
        }
        Ok(batch)
    }
}
