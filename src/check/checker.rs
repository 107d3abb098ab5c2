//! Runs one machine: advances, starts and fails its instances as events come.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::Settings;
use super::hits::Hit;
use super::instances::{Handle, Instance, Instances, Place};
use super::ledger::{Failure, Ledger, Problem};
use crate::model::{Machine, Transition};
use crate::trace::text::same;
use crate::trace::time::{self, Zone};

/// The most events of one instance that are kept: its first half, and its latest.
const TRAIL: usize = 40;

/// What an event does to an instance.
#[derive(Clone, Copy)]
enum Effect {
    /// It takes this transition of its state, by this hit.
    Step(usize, usize),
    /// It fails, by this hit.
    Forbidden(usize),
}

pub(super) struct Checker<'m> {
    pub machine: &'m Machine,
    instances: Instances,
    pub ledger: Ledger<'m>,
    /// By run, the deadlines that were set. One whose instance has moved on is dropped when it comes up.
    deadlines: Vec<BinaryHeap<Reverse<(i64, Handle)>>>,
    zone: Zone,
}

impl<'m> Checker<'m> {
    pub fn new(machine: &'m Machine, settings: Settings, zone: Zone) -> Self {
        Self {
            machine,
            instances: Instances::new(machine),
            ledger: Ledger::new(machine, settings),
            deadlines: Vec::new(),
            zone,
        }
    }

    /// Whether a hit agrees with what an instance has captured, but for the `fresh` variables.
    #[inline]
    fn agrees(&self, values: &[String], hit: &Hit, fresh: u64) -> bool {
        let pattern = &self.machine.patterns[hit.pattern];
        let known = |variable: usize| values.get(variable).map_or("", String::as_str);
        let is_same = |(variable, value): (usize, &str)| {
            known(variable).is_empty() || fresh >> variable & 1 == 1 || same(known(variable), value)
        };
        let own = &hit.values[pattern.captures.len()..];
        hit.captures(pattern).all(is_same)
            && pattern
                .guards
                .iter()
                .zip(own)
                .all(|((_, operator, variable), value)| {
                    known(*variable).is_empty() || operator.compare(value, known(*variable))
                })
    }

    #[inline]
    fn allows(&self, values: &[String], transition: &Transition, hit: &Hit) -> bool {
        let (machine, pattern) = (self.machine, &self.machine.patterns[hit.pattern]);
        let value = |variable: &usize| {
            values
                .get(*variable)
                .map(String::as_str)
                .filter(|value| !value.is_empty())
                .unwrap_or_else(|| hit.value(pattern, *variable))
        };
        let differs = |(at, one): (usize, &usize)| {
            value(one).is_empty()
                || machine.distinct[..at]
                    .iter()
                    .all(|other| value(other) != value(one))
        };
        hit.pattern == transition.pattern
            && self.agrees(values, hit, transition.fresh)
            && machine.distinct.iter().enumerate().all(differs)
    }

    /// What an event does in a state, given the values so far. `never` is tested first.
    #[inline]
    fn effect(&self, state: usize, values: &[String], hits: &[Hit], run: u32) -> Option<Effect> {
        let state = &self.machine.states[state];
        let forbidden = || {
            hits.iter()
                .position(|hit| state.never.contains(&hit.pattern) && self.agrees(values, hit, 0))
        };
        let step = |(at, transition): (usize, &Transition)| {
            let by = hits.iter().position(|hit| {
                self.allows(values, transition, hit) && self.ledger.has_room(run, transition, hit)
            })?;
            Some(Effect::Step(at, by))
        };
        if state.never.is_empty() {
            None
        } else {
            forbidden().map(Effect::Forbidden)
        }
        .or_else(|| state.transitions.iter().enumerate().find_map(step))
    }

    /// The instances that an event concerns, the oldest first, with what it does to each.
    #[inline]
    fn concerned(&self, run: u32, hits: &[Hit]) -> SmallVec<[(Handle, Option<Effect>); 4]> {
        let mut found = SmallVec::<[(Handle, Option<Effect>); 4]>::new();
        for hit in hits {
            let pattern = &self.machine.patterns[hit.pattern];
            self.instances.waiting_for(hit, pattern, run, |handle| {
                let instance = &self.instances.slots[handle.1 as usize];
                let effect = self
                    .effect(instance.state, &instance.values, hits, run)
                    .filter(|_| instance.run == run);
                found.extend(
                    (effect.is_some() || self.machine.scope.is_some()).then_some((handle, effect)),
                );
                self.machine.exclusive
                    && pattern.step.is_some()
                    && matches!(effect, Some(Effect::Step(..)))
            });
        }
        if found.len() > 1 {
            found.sort_by_key(|(handle, _)| *handle);
            found.dedup_by_key(|(handle, _)| *handle);
        }
        found
    }

    /// The start that an event makes, if it makes one. In a strict machine, it cannot while an
    /// instance of that identity is open.
    #[inline]
    fn start(&self, run: u32, hits: &[Hit]) -> Option<Effect> {
        let is_possible = |effect: &Effect| match (effect, &self.machine.scope) {
            (Effect::Step(_, by), Some(_)) => {
                self.concerned(run, &hits[*by..=*by]).is_empty()
                    && self.ledger.admits(run, &hits[*by])
            }
            _ => true,
        };
        self.effect(0, &[], hits, run).filter(is_possible)
    }

    /// Whether an event would be a violation in a strict machine now.
    pub fn would_fail(&self, run: u32, hits: &[Hit]) -> bool {
        let concerned = self.concerned(run, hits);
        concerned
            .iter()
            .any(|(_, effect)| matches!(effect, Some(Effect::Forbidden(_))))
            || concerned.iter().all(|(_, effect)| effect.is_none())
                && self.start(run, hits).is_none()
    }

    /// Takes one event with its hits on this machine.
    #[inline]
    pub fn take(&mut self, place: &Place, hits: &[Hit]) {
        match place.time {
            Some(time) => self.expire(place.run, time),
            None => self.ledger.note_untimed(hits),
        }
        if self.machine.scope.is_some() && !self.ledger.concerns(place, hits) {
            return;
        }
        let (concerned, mut has_stepped, mut has_failed) =
            (self.concerned(place.run, hits), false, false);
        let start = self
            .machine
            .scope
            .as_ref()
            .map(|_| self.start(place.run, hits));
        for ((_, slot), effect) in concerned.iter().copied() {
            match effect {
                Some(Effect::Forbidden(by)) => {
                    (_, has_failed) = (
                        self.fail(slot, Problem::Forbidden(hits[by].pattern), Some(place)),
                        true,
                    )
                }
                Some(Effect::Step(transition, by)) if !(self.machine.exclusive && has_stepped) => {
                    (_, has_stepped) = (self.step(slot, transition, &hits[by], place), true)
                }
                _ => {}
            }
        }
        match start.unwrap_or_else(|| self.start(place.run, hits)) {
            Some(Effect::Step(transition, by)) => {
                let slot = self.instances.open(place.run, self.machine.variables.len());
                self.instances.slots[slot as usize].started = place.time;
                self.step(slot, transition, &hits[by], place);
            }
            Some(Effect::Forbidden(by)) => self.ledger.fail_run(place, &hits[by]),
            None if self.machine.scope.is_none() || has_stepped || has_failed => {}
            None => match concerned.first() {
                Some(((_, slot), _)) => self.fail(*slot, Problem::Unexpected, Some(place)),
                None => self.ledger.fail_stray(place, hits),
            },
        }
    }

    #[inline]
    fn step(&mut self, slot: u32, index: usize, hit: &Hit, place: &Place) {
        self.instances.unlist(slot);
        let (machine, instance) = (self.machine, &mut self.instances.slots[slot as usize]);
        let (transition, pattern, from) = (
            &machine.states[instance.state].transitions[index],
            &machine.patterns[hit.pattern],
            instance.state,
        );
        let captured = hit.captures(pattern).filter(|(variable, _)| {
            machine.states[from].bound & !transition.fresh & 1 << variable == 0
        });
        captured
            .chain(hit.fields(pattern))
            .for_each(|(variable, value)| value.clone_into(&mut instance.values[variable]));
        transition
            .copy
            .iter()
            .for_each(|(to, from)| instance.values[*to] = instance.values[*from].clone());
        if instance.trail.len() == TRAIL {
            instance.trail.remove(TRAIL / 2);
        }
        instance.trail.push(*place);
        instance
            .word
            .extend(machine.dialogue.as_ref().map(|_| Some(hit.pattern)));
        instance.since = if transition.keeps_clock {
            instance.since
        } else {
            place.time
        };
        instance.state = transition.to;
        match self.ledger.record_step(instance, from, index, hit) {
            Some(problem) => self.fail(slot, problem, None),
            None => self.enter(slot),
        }
    }

    /// Lets an instance wait in the state that it has entered, or pass if nothing can follow that.
    #[inline]
    fn enter(&mut self, slot: u32) {
        let (machine, instance) = (self.machine, &mut self.instances.slots[slot as usize]);
        let state = &machine.states[instance.state];
        if state.is_final && state.transitions.is_empty() {
            self.ledger.pass(instance);
            return self.instances.close(slot);
        }
        let after = |start: Option<i64>, within: Option<i64>| Some(start?.saturating_add(within?));
        let stated = machine
            .scope
            .as_ref()
            .and_then(|scope| scope.deadline)
            .map(|variable| &instance.values[variable])
            .filter(|text| !text.is_empty() && !state.is_final);
        let stated = stated
            .filter(|_| instance.since.is_some())
            .and_then(|text| time::parse(text, self.zone).ok());
        let deadline = [
            after(instance.since, state.within),
            after(instance.started, machine.within),
            stated,
        ]
        .into_iter()
        .flatten()
        .min();
        if let Some(time) = deadline.filter(|_| deadline != instance.deadline) {
            self.deadlines.resize_with(
                self.deadlines.len().max(instance.run as usize + 1),
                BinaryHeap::new,
            );
            self.deadlines[instance.run as usize].push(Reverse((time, (instance.serial, slot))));
        }
        instance.deadline = deadline;
        self.instances.list(slot);
    }

    /// Deals with a run's deadlines that lie before an instant. Exactly the limit still passes.
    #[inline]
    pub fn expire(&mut self, run: u32, now: i64) {
        while let Some(&Reverse((deadline, (serial, slot)))) = self
            .deadlines
            .get(run as usize)
            .and_then(BinaryHeap::peek)
            .filter(|Reverse((deadline, _))| *deadline < now)
        {
            self.deadlines[run as usize].pop();
            let instance = &mut self.instances.slots[slot as usize];
            match self.machine.states[instance.state].timeout {
                _ if instance.serial != serial || instance.deadline != Some(deadline) => {}
                Some(to) => {
                    (instance.state, instance.since) = (to, None);
                    instance.word.push(None);
                    self.instances.unlist(slot);
                    self.enter(slot);
                }
                None => self.fail(slot, Problem::Late(deadline), None),
            }
        }
    }

    #[cold]
    fn fail(&mut self, slot: u32, problem: Problem, by: Option<&Place>) {
        let instance: &Instance = &self.instances.slots[slot as usize];
        let trail = instance.trail.iter().chain(by).copied().collect();
        self.ledger.fail(Failure {
            run: instance.run,
            state: instance.state,
            values: instance.values.clone(),
            started: instance.started,
            trail,
            problem,
        });
        self.instances.close(slot);
    }

    /// Ends the trace. `ends` are the last times of the runs, as far as they are known.
    pub fn finish(&mut self, ends: &[Option<i64>], partial: bool) {
        ends.iter().zip(0..).for_each(|(end, run)| {
            self.expire(
                run,
                if partial {
                    end.unwrap_or(i64::MIN)
                } else {
                    i64::MAX
                },
            )
        });
        for (_, slot) in self.instances.all() {
            let instance = &self.instances.slots[slot as usize];
            match (self.machine.states[instance.state].is_final, partial) {
                (true, _) => self.ledger.pass(instance),
                (_, true) => self.ledger.leave_open(instance),
                _ => self.fail(slot, Problem::Unfinished, None),
            }
        }
    }
}
