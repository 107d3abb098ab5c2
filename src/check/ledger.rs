//! The account of one machine: what passed, what failed and why, and what was seen. In a strict
//! machine the instances of one group, such as a conversation, share a verdict.

use hashbrown::{HashMap, HashSet};

use super::Settings;
use super::hits::Hit;
use super::instances::{Instance, Place};
use super::verdict::{Seen, Verdict};
use crate::model::dialogue::Symbol;
use crate::model::{Machine, Transition};

/// Why an instance failed.
#[derive(Clone, Debug)]
pub(super) enum Problem {
    /// An event matched this pattern of `never`.
    Forbidden(usize),
    /// An event in scope was not allowed in its state.
    Unexpected,
    /// An event in scope belonged to no instance.
    Stray,
    /// This deadline passed.
    Late(i64),
    Unfinished,
    /// This value is in this class, which is invalid, or in none.
    Class(usize, Option<usize>),
    Guard(usize),
}

/// A failed instance, before it is put into words.
pub(super) struct Failure {
    pub run: u32,
    pub state: usize,
    pub values: Vec<String>,
    pub started: Option<i64>,
    pub trail: Vec<Place>,
    pub problem: Problem,
}

#[derive(Default)]
struct Group {
    /// Its place among the kept failures, once it has failed.
    failure: Option<usize>,
    is_open: bool,
    is_foreign: bool,
    /// The values in which its instances must agree.
    shared: Vec<(usize, String)>,
    /// The patterns that it has taken, of those that are limited.
    limited: Vec<usize>,
    words: Vec<Vec<Symbol>>,
}

pub(super) struct Ledger<'m> {
    machine: &'m Machine,
    kept: usize,
    pub verdict: Verdict,
    pub failures: Vec<Option<Failure>>,
    groups: HashMap<(u32, String), Group>,
    failed_runs: HashSet<u32>,
}

impl<'m> Ledger<'m> {
    pub fn new(machine: &'m Machine, settings: Settings) -> Self {
        let seen = Seen {
            transitions: machine
                .states
                .iter()
                .map(|state| vec![0; state.transitions.len()])
                .collect(),
            classes: machine
                .values
                .iter()
                .map(|value| vec![0; value.classes.len()])
                .collect(),
            ..Seen::default()
        };
        let verdict = Verdict {
            name: machine.name.clone(),
            expects_some: machine.expects_some,
            seen,
            ..Verdict::default()
        };
        Self {
            machine,
            kept: settings.kept,
            verdict,
            failures: Vec::new(),
            groups: HashMap::new(),
            failed_runs: HashSet::new(),
        }
    }

    fn group_of(&self, run: u32, hit: &Hit) -> Option<&Group> {
        self.groups.get(&(
            run,
            hit.value(
                &self.machine.patterns[hit.pattern],
                self.machine.scope.as_ref()?.group,
            )
            .to_owned(),
        ))
    }

    /// The group of an instance with some values, in a strict machine.
    #[inline]
    fn group(&mut self, run: u32, values: &[String]) -> Option<&mut Group> {
        Some(
            self.groups
                .entry((run, values[self.machine.scope.as_ref()?.group].clone()))
                .or_default(),
        )
    }

    pub fn note_untimed(&mut self, hits: &[Hit]) {
        let stated = self.machine.scope.as_ref().and_then(|scope| scope.deadline);
        let has_one = |variable: usize| {
            hits.iter().any(|hit| {
                !hit.value(&self.machine.patterns[hit.pattern], variable)
                    .is_empty()
            })
        };
        self.verdict.has_unchecked_deadlines = self.verdict.has_unchecked_deadlines
            || self.machine.has_deadlines()
            || stated.is_some_and(has_one);
    }

    /// Whether an event's group is still being checked: it has not failed, and names no other protocol.
    pub fn concerns(&mut self, place: &Place, hits: &[Hit]) -> bool {
        let (Some(scope), hit) = (&self.machine.scope, &hits[0]) else {
            return true;
        };
        let pattern = &self.machine.patterns[hit.pattern];
        let named = scope
            .own
            .as_ref()
            .map(|(variable, own)| (hit.value(pattern, *variable), own))
            .filter(|(named, _)| !named.is_empty());
        let key = (place.run, hit.value(pattern, scope.group).to_owned());
        if named.is_some_and(|(named, own)| !named.eq_ignore_ascii_case(own))
            && self
                .groups
                .get(&key)
                .is_none_or(|group| group.shared.is_empty())
        {
            self.groups.entry(key.clone()).or_default().is_foreign = true;
        }
        self.groups
            .get(&key)
            .is_none_or(|group| group.failure.is_none() && !group.is_foreign)
    }

    /// Whether a transition may be taken once more in its group.
    #[inline]
    pub fn has_room(&self, run: u32, transition: &Transition, hit: &Hit) -> bool {
        transition.at_most.is_none_or(|limit| {
            self.group_of(run, hit).map_or(0, |group| {
                group
                    .limited
                    .iter()
                    .filter(|taken| **taken == hit.pattern)
                    .count()
            }) < limit
        })
    }

    /// Whether a new instance agrees with the others of its group.
    pub fn admits(&self, run: u32, hit: &Hit) -> bool {
        let agrees = |(variable, value): &(usize, String)| {
            [value, ""].contains(&hit.value(&self.machine.patterns[hit.pattern], *variable))
        };
        self.group_of(run, hit)
            .is_none_or(|group| group.shared.iter().all(agrees))
    }

    /// Counts a step that an instance has taken, and tests the values and guards that it completed.
    #[inline]
    pub fn record_step(
        &mut self,
        instance: &Instance,
        from: usize,
        index: usize,
        hit: &Hit,
    ) -> Option<Problem> {
        let machine = self.machine;
        self.verdict.seen.transitions[from][index] += 1;
        let is_limited = machine.states[from].transitions[index].at_most.is_some();
        if let Some(scope) = machine.scope.as_ref().filter(|_| from == 0 || is_limited) {
            let group = self.group(instance.run, &instance.values)?;
            group.limited.extend(is_limited.then_some(hit.pattern));
            if group.shared.is_empty() {
                group.shared = instance
                    .values
                    .iter()
                    .cloned()
                    .enumerate()
                    .filter(|(variable, value)| {
                        scope.shared >> variable & 1 == 1 && !value.is_empty()
                    })
                    .collect();
            }
        }
        let (known, mut problem) = (machine.states[instance.state].bound, None);
        let new = known & !machine.states[from].bound;
        for (at, value) in machine
            .values
            .iter()
            .enumerate()
            .filter(|(_, value)| new >> value.variable & 1 == 1)
        {
            let class = value.class_of(&instance.values[value.variable]);
            class
                .iter()
                .for_each(|class| self.verdict.seen.classes[at][*class] += 1);
            problem = problem.or(class
                .is_none_or(|class| !value.classes[class].is_valid)
                .then_some(Problem::Class(at, class)));
        }
        let is_broken = |guard: &crate::model::Guard| {
            guard.variables & !known == 0
                && (guard.variables & new != 0 || from == 0)
                && !guard.holds(&instance.values)
        };
        problem.or_else(|| {
            machine
                .guards
                .iter()
                .position(is_broken)
                .map(Problem::Guard)
        })
    }

    #[inline]
    pub fn pass(&mut self, instance: &Instance) {
        match self.group(instance.run, &instance.values) {
            Some(group) => group.words.push(instance.word.clone()),
            None => self.verdict.passed += 1,
        }
    }

    pub fn leave_open(&mut self, instance: &Instance) {
        match self.group(instance.run, &instance.values) {
            Some(group) => group.is_open = true,
            None => self.verdict.open += 1,
        }
    }

    pub fn fail(&mut self, failure: Failure) {
        let (place, kept) = (self.failures.len(), self.kept);
        match self.group(failure.run, &failure.values) {
            Some(Group {
                failure: Some(_), ..
            }) => return,
            Some(group) => group.failure = Some(if place < kept { place } else { usize::MAX }),
            None => self.verdict.failed += 1,
        }
        self.failures
            .extend((place < self.kept).then_some(Some(failure)));
    }

    fn fail_by(&mut self, place: &Place, hit: &Hit, problem: Problem) {
        let mut values = vec![String::new(); self.machine.variables.len()];
        hit.captures(&self.machine.patterns[hit.pattern])
            .for_each(|(variable, value)| values[variable] = value.into());
        self.fail(Failure {
            run: place.run,
            state: 0,
            values,
            started: None,
            trail: vec![*place],
            problem,
        });
    }

    /// An event that no run may have. A run fails once.
    pub fn fail_run(&mut self, place: &Place, hit: &Hit) {
        if self.failed_runs.insert(place.run) {
            self.fail_by(place, hit, Problem::Forbidden(hit.pattern));
        }
    }

    pub fn fail_stray(&mut self, place: &Place, hits: &[Hit]) {
        self.fail_by(place, &hits[0], Problem::Stray);
    }

    /// Counts the groups, and for a prohibition the runs.
    pub fn settle(&mut self, runs: usize) {
        let verdict = &mut self.verdict;
        verdict.passed += if self.machine.is_prohibition() {
            (runs - self.failed_runs.len()) as u64
        } else {
            0
        };
        for (_, mut group) in self.groups.drain() {
            match (group.is_foreign, group.failure, group.is_open) {
                (true, failure, _) => {
                    verdict.passed_over += 1;
                    failure
                        .and_then(|at| self.failures.get_mut(at))
                        .map(Option::take);
                }
                (_, Some(_), _) => verdict.failed += 1,
                (_, _, true) => verdict.open += 1,
                _ => {
                    group.words.sort();
                    verdict.passed += 1;
                    *verdict.seen.conversations.entry(group.words).or_default() += 1;
                }
            }
        }
    }
}
