//! The properties of a net, each with a firing sequence that shows its failure. `docs/models.md`
//! defines them. What the explored part cannot settle is unknown, and never guessed.

use super::Net;
use super::components::{cycle, each_component, on_cycle_without};
use super::explore::{Ending, Graph, Limits};
use crate::query::Operator;
use crate::trace::text::{closest, listed};
use crate::{Error, Result};

/// A firing sequence that shows something.
#[derive(Clone, Debug, Default)]
pub struct Witness {
    /// What it shows, in a sentence.
    pub claim: String,
    /// The transitions from the start.
    pub path: Vec<usize>,
    /// Those that can then be repeated for ever, if that is the point.
    pub repeated: Vec<usize>,
}

/// The answer to a question about a net: yes, no or unknown; and what shows it.
pub type Answer = (Option<bool>, Option<Witness>);

/// Conditions on the tokens of some places, such as `a>=1, b=0`.
pub struct Goal(Vec<(usize, Operator, u32)>);

impl Goal {
    /// Parses conditions. A name alone asks for a token in that place.
    pub fn parse(text: &str, net: &Net) -> Result<Self> {
        let condition = |text: &str| {
            let (head, digits) =
                text.split_at(text.trim_end_matches(|c: char| c.is_ascii_digit()).len());
            let name = head.trim_end().trim_end_matches(['=', '<', '>', '!']);
            let (name, operator, count) =
                match Operator::strip(head[name.len()..].trim()).zip(digits.parse().ok()) {
                    Some(((operator, _), count)) => (name.trim(), operator, count),
                    None => (text, Operator::AtLeast, 1),
                };
            let names = || net.places.iter().map(|place| place.name.as_str());
            let advice = || {
                closest(name, names()).map_or_else(
                    || format!("the places are {}", listed(names(), 12)),
                    |near| format!("did you mean `{near}`?"),
                )
            };
            Ok((
                names().position(|known| known == name).ok_or_else(|| {
                    Error::request(format!("no place is named `{name}`; {}", advice()))
                })?,
                operator,
                count,
            ))
        };
        text.split(',')
            .map(str::trim)
            .map(condition)
            .collect::<Result<_>>()
            .map(Self)
    }
}

/// What exploring a net showed.
pub struct Analysis {
    /// The numbers of markings and edges, and the most tokens in one place, if all were seen.
    pub size: Option<(usize, usize, u32)>,
    /// How many markings were seen.
    pub seen: usize,
    /// The answers, in the order of [`Analysis::QUESTIONS`]; the last only if there was a goal.
    pub answers: Vec<Answer>,
}

struct Analyst<'a> {
    net: &'a Net,
    graph: Graph,
}

impl Analyst<'_> {
    fn witness(&self, state: usize, claim: String) -> Witness {
        Witness {
            claim,
            path: self.graph.path(state),
            repeated: Vec::new(),
        }
    }

    /// The answer `if_found` with its witness; with none, the opposite if everything was seen.
    fn answer(&self, found: Option<Witness>, if_found: bool) -> Answer {
        (
            if found.is_some() {
                Some(if_found)
            } else {
                self.graph.is_complete().then_some(!if_found)
            },
            found,
        )
    }

    fn name(&self, transition: usize) -> &str {
        &self.net.transitions[transition].name
    }

    fn bounded(&self) -> Answer {
        let Ending::Unbounded(earlier, later) = self.graph.ending else {
            return self.answer(None, false);
        };
        let (before, after) = (self.graph.marking(earlier), self.graph.marking(later));
        let growing = listed(
            self.net
                .places
                .iter()
                .enumerate()
                .filter(|(at, _)| after[*at] > before[*at])
                .map(|(_, place)| &place.name),
            4,
        );
        let start = self.witness(earlier, format!("tokens pile up without end in {growing}"));
        self.answer(
            Some(Witness {
                repeated: self.graph.path(later).split_off(start.path.len()),
                ..start
            }),
            false,
        )
    }

    fn deadlock(&self) -> Answer {
        let stuck = (0..self.graph.expanded()).find(|state| {
            self.graph.successors(*state).is_empty()
                && !self.net.is_end(&self.graph.marking(*state))
        });
        let describe = |state: usize| {
            let marking = self.graph.marking(state);
            let held = self
                .net
                .places
                .iter()
                .zip(marking)
                .filter(|(place, tokens)| *tokens > 0 && !place.is_at_rest)
                .map(|(place, _)| &place.name);
            self.witness(
                state,
                format!("nothing can fire, with tokens in {}", listed(held, 8))
                    .trim_end_matches(", with tokens in ")
                    .into(),
            )
        };
        self.answer(stuck.map(describe), true)
    }

    fn quasi_live(&self) -> Answer {
        let (mut unfired, mut left) = (
            vec![true; self.net.transitions.len()],
            self.net.transitions.len(),
        );
        for state in 0..self.graph.states() {
            self.graph
                .packing
                .each_enabled(self.graph.words(state), |transition| {
                    left -= usize::from(std::mem::take(&mut unfired[transition]))
                });
            if left == 0 {
                return (Some(true), None);
            }
        }
        let names = (0..unfired.len())
            .filter(|transition| unfired[*transition])
            .map(|transition| self.name(transition));
        let witness = self
            .graph
            .is_complete()
            .then(|| self.witness(0, format!("never enabled: {}", listed(names, 6))));
        self.answer(witness, false)
    }

    /// Follows from which components each transition can still fire, a bit for each.
    fn live(&self, deadlock: &Answer, quasi_live: &Answer) -> Answer {
        if quasi_live.0 == Some(false) || !self.graph.is_complete() {
            let shown = [
                quasi_live.1.clone(),
                deadlock
                    .1
                    .clone()
                    .filter(|_| !self.net.transitions.is_empty()),
            ]
            .into_iter()
            .flatten()
            .next();
            return self.answer(shown, false);
        }
        let (blocks, mut first) = (
            self.net.transitions.len().div_ceil(64),
            None::<(usize, usize)>,
        );
        let every =
            |block: usize| u64::MAX >> (64 - (self.net.transitions.len() - 64 * block).min(64));
        let (all, mut bits, mut can_fire) = (
            Vec::from_iter((0..blocks).map(every)),
            vec![0; blocks],
            Vec::new(),
        );
        each_component(&self.graph, |members| {
            if members.len() == self.graph.states() {
                return;
            }
            can_fire.resize(self.graph.states() * blocks, 0);
            bits.fill(0);
            for state in members.iter().map(|state| *state as usize) {
                for next in self.graph.successors(state) {
                    bits.iter_mut()
                        .zip(&can_fire[*next as usize * blocks..])
                        .for_each(|(bits, more)| *bits |= more);
                }
                if bits == all {
                    break;
                }
                self.graph
                    .packing
                    .each_enabled(self.graph.words(state), |transition| {
                        bits[transition / 64] |= 1 << (transition % 64)
                    });
            }
            members.iter().for_each(|state| {
                can_fire[*state as usize * blocks..][..blocks].copy_from_slice(&bits)
            });
            let dead = (0..blocks)
                .find(|block| bits[*block] != all[*block])
                .map(|block| 64 * block + bits[block].trailing_ones() as usize);
            first = first
                .into_iter()
                .chain(members.iter().min().map(|state| *state as usize).zip(dead))
                .min();
        });
        self.answer(
            first.map(|(state, transition)| {
                self.witness(
                    state,
                    format!("`{}` can never fire again", self.name(transition)),
                )
            }),
            false,
        )
    }

    fn persistent(&self) -> Answer {
        let packing = &self.graph.packing;
        let conflict = |state: usize| {
            let mut enabled = smallvec::SmallVec::<[usize; 16]>::new();
            packing.each_enabled(self.graph.words(state), |transition| {
                enabled.push(transition)
            });
            let after = enabled
                .iter()
                .zip(self.graph.successors(state))
                .map(|(fired, next)| (*fired, self.graph.words(*next as usize)));
            after
                .flat_map(|(fired, next)| {
                    enabled
                        .iter()
                        .filter(move |other| **other != fired && !packing.is_enabled(next, **other))
                        .map(move |other| (state, fired, *other))
                })
                .next()
        };
        // Transitions that share no place that they take from can never disable each other.
        let mut takers = vec![0; self.net.places.len()];
        self.net
            .transitions
            .iter()
            .flat_map(|transition| &transition.takes)
            .for_each(|(place, _)| takers[*place] += 1);
        if takers.iter().all(|count| *count < 2) {
            return (Some(true), None);
        }
        let found = (0..self.graph.expanded()).find_map(conflict);
        self.answer(
            found.map(|(state, fired, other)| {
                self.witness(
                    state,
                    format!(
                        "firing `{}` disables `{}`",
                        self.name(fired),
                        self.name(other)
                    ),
                )
            }),
            false,
        )
    }

    fn fair(&self) -> Answer {
        let all = 0..self.net.transitions.len();
        if !self.graph.is_complete() {
            let pump = self.bounded().1.and_then(|pump| {
                Some((
                    all.clone()
                        .find(|transition| !pump.repeated.contains(transition))?,
                    pump,
                ))
            });
            return self.answer(
                pump.map(|(starved, pump)| Witness {
                    claim: format!("`{}` can be left out for ever", self.name(starved)),
                    ..pump
                }),
                false,
            );
        }
        let has_cycles = (0..self.graph.states()).any(|state| {
            self.graph
                .successors(state)
                .iter()
                .any(|next| *next as usize <= state)
        }) && on_cycle_without(&self.graph, usize::MAX).is_some();
        let starving = all
            .filter(|_| has_cycles)
            .find_map(|starved| Some((starved, on_cycle_without(&self.graph, starved)?)));
        let witness = |(starved, state)| Witness {
            repeated: cycle(&self.graph, state, starved),
            ..self.witness(
                state,
                format!("`{}` can be left out for ever", self.name(starved)),
            )
        };
        self.answer(starving.map(witness), false)
    }

    fn reachable(&self, Goal(conditions): &Goal) -> Answer {
        let meets = |marking: Vec<u32>| {
            conditions
                .iter()
                .all(|(place, operator, count)| operator.holds(marking[*place].cmp(count)))
        };
        self.answer(
            (0..self.graph.states())
                .find(|state| meets(self.graph.marking(*state)))
                .map(|state| self.witness(state, "the goal is reached".into())),
            true,
        )
    }
}

impl Analysis {
    /// The names of the answers.
    pub const QUESTIONS: [&str; 7] = [
        "bounded",
        "deadlock",
        "live",
        "quasi_live",
        "persistent",
        "fair",
        "reachable",
    ];

    /// Explores a net and answers each question.
    pub fn of(net: &Net, limits: Limits, goal: Option<&Goal>) -> Self {
        let analyst = Analyst {
            net,
            graph: Graph::explore(net, limits),
        };
        let (graph, deadlock, quasi_live) =
            (&analyst.graph, analyst.deadlock(), analyst.quasi_live());
        let (live, [persistent, fair]) = std::thread::scope(|scope| {
            let others = scope.spawn(|| [analyst.persistent(), analyst.fair()]);
            (
                analyst.live(&deadlock, &quasi_live),
                others
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        });
        let answers = [
            analyst.bounded(),
            deadlock,
            live,
            quasi_live,
            persistent,
            fair,
        ]
        .into_iter()
        .chain(goal.map(|goal| analyst.reachable(goal)));
        Self {
            size: graph
                .is_complete()
                .then(|| (graph.states(), graph.edge_count(), graph.max_tokens)),
            seen: graph.states(),
            answers: answers.collect(),
        }
    }
}
