//! Runs one machine: starts, advances and fails its instances as events come and deadlines pass.
//! In a strict machine, an event that does none of these is itself a failure.

use std::ops::ControlFlow;

use smallvec::SmallVec;

use super::deadlines::{Deadline, DeadlineQueue, deadline_of};
use super::effect::{Effect, Situation};
use super::event_ref::EventRef;
use super::failure::{Failure, FailureKind};
use super::instances::{InstanceId, Instances, START_STATE, Slot};
use super::matching::Match;
use super::outcomes::Outcomes;
use super::settings::Settings;
use crate::model::Machine;
use crate::model::dialogue::Symbol;
use crate::model::variables::{contains, without};
use crate::trace::time::Zone;

/// An instance that an event concerns. Only in a strict machine can the event have no effect on it.
#[derive(Clone, Copy)]
struct Concerned {
    id: InstanceId,
    effect: Option<Effect>,
}

pub(super) struct Checker<'m> {
    pub machine: &'m Machine,
    pub outcomes: Outcomes<'m>,
    instances: Instances<'m>,
    deadlines: DeadlineQueue,
    settings: Settings,
    zone: Zone,
}

impl<'m> Checker<'m> {
    pub fn new(machine: &'m Machine, settings: Settings, zone: Zone) -> Self {
        Self {
            machine,
            outcomes: Outcomes::new(machine, settings.max_violations),
            instances: Instances::new(machine),
            deadlines: DeadlineQueue::default(),
            settings,
            zone,
        }
    }

    /// Whether the machine is strict: an event that matches one of its patterns is a failure unless
    /// the current state has a transition for it.
    #[inline]
    pub fn is_strict(&self) -> bool {
        self.machine.scope.is_some()
    }

    /// Checks one event. `matches` are its matches on this machine, and must not be empty.
    #[inline]
    pub fn take(&mut self, event: &EventRef, matches: &[Match]) {
        match event.time {
            Some(time) => self.expire(event.run, time),
            None => self.outcomes.record_untimed(matches),
        }
        if !self.outcomes.groups.should_check(event.run, &matches[0]) {
            return;
        }
        // All effects are decided before any is applied, so that the event sees the instances as they were.
        let concerned = self.concerned(event.run, matches);
        let start = self.start_effect(event.run, matches);

        let had_effect = self.apply_effects(&concerned, event, matches);
        match start {
            Some(Effect::Step {
                transition,
                match_index,
            }) => {
                let slot = self.instances.open(event.run, event.time);
                self.step(slot, transition, event, &matches[match_index]);
            }
            Some(Effect::Forbidden { match_index }) => {
                self.outcomes.fail_run(event, &matches[match_index])
            }
            None if self.is_strict() && !had_effect => self.reject(&concerned, event, &matches[0]),
            None => {}
        }
    }

    /// Whether an event would be a violation if a strict machine took it next.
    pub fn would_fail(&self, run: u32, matches: &[Match]) -> bool {
        let mut has_step = false;
        for concerned in self.concerned(run, matches) {
            match concerned.effect {
                Some(Effect::Forbidden { .. }) => return true,
                Some(Effect::Step { .. }) => has_step = true,
                None => {}
            }
        }
        !has_step && self.start_effect(run, matches).is_none()
    }

    /// The instances that an event concerns, the oldest first, with what it does to each.
    #[inline]
    fn concerned(&self, run: u32, matches: &[Match]) -> SmallVec<[Concerned; 4]> {
        let mut concerned = SmallVec::<[Concerned; 4]>::new();
        for found in matches {
            let is_step = self.machine.patterns[found.pattern].step.is_some();
            let oldest_is_enough = self.machine.exclusive && is_step;
            self.instances.visit_waiting(found, run, |id| {
                let effect = self.effect_on(id.slot, run, matches);
                if effect.is_some() || self.is_strict() {
                    concerned.push(Concerned { id, effect });
                }
                match effect {
                    Some(Effect::Step { .. }) if oldest_is_enough => ControlFlow::Break(()),
                    _ => ControlFlow::Continue(()),
                }
            });
        }
        if concerned.len() > 1 {
            concerned.sort_by_key(|one| one.id);
            concerned.dedup_by_key(|one| one.id);
        }
        concerned
    }

    #[inline]
    fn effect_on(&self, slot: Slot, run: u32, matches: &[Match]) -> Option<Effect> {
        let instance = &self.instances[slot];
        // The index goes by hashes, so it may offer an instance of another run.
        if instance.run != run {
            return None;
        }
        let situation = Situation {
            machine: self.machine,
            state: &self.machine.states[instance.state],
            run,
            values: &instance.values,
        };
        situation.effect(matches, &self.outcomes.groups)
    }

    /// What an event does in the start state: it may start an instance, or fail its whole run.
    #[inline]
    fn start_effect(&self, run: u32, matches: &[Match]) -> Option<Effect> {
        let situation = Situation {
            machine: self.machine,
            state: &self.machine.states[START_STATE],
            run,
            values: &[],
        };
        let effect = situation.effect(matches, &self.outcomes.groups)?;
        if self.is_strict()
            && let Effect::Step { match_index, .. } = effect
            && !self.may_start_strict_instance(run, &matches[match_index])
        {
            return None;
        }
        Some(effect)
    }

    /// A strict machine has one open instance of each identity, which must agree with its group.
    fn may_start_strict_instance(&self, run: u32, found: &Match) -> bool {
        let same_identity = self.concerned(run, std::slice::from_ref(found));
        same_identity.is_empty() && self.outcomes.groups.admits(run, found)
    }

    /// Fails and advances the instances that an event concerns. Returns whether any instance changed.
    #[inline]
    fn apply_effects(
        &mut self,
        concerned: &[Concerned],
        event: &EventRef,
        matches: &[Match],
    ) -> bool {
        let mut has_stepped = false;
        let mut has_failed = false;
        for Concerned { id, effect } in concerned {
            let is_event_consumed = self.machine.exclusive && has_stepped;
            match *effect {
                Some(Effect::Forbidden { match_index }) => {
                    let pattern = matches[match_index].pattern;
                    self.fail(id.slot, FailureKind::Forbidden { pattern }, Some(event));
                    has_failed = true;
                }
                Some(Effect::Step {
                    transition,
                    match_index,
                }) if !is_event_consumed => {
                    self.step(id.slot, transition, event, &matches[match_index]);
                    has_stepped = true;
                }
                _ => {}
            }
        }
        has_stepped || has_failed
    }

    /// Counts an event for which a strict machine has no transition as a failure.
    fn reject(&mut self, concerned: &[Concerned], event: &EventRef, found: &Match) {
        match concerned.first() {
            Some(oldest) => self.fail(oldest.id.slot, FailureKind::Unexpected, Some(event)),
            None => self
                .outcomes
                .fail_without_instance(FailureKind::Stray, event, found),
        }
    }

    /// Moves an instance along one of its state's transitions.
    #[inline]
    fn step(&mut self, slot: Slot, transition_index: usize, event: &EventRef, found: &Match) {
        self.instances.remove_from_index(slot);
        let machine = self.machine;
        let instance = &mut self.instances[slot];
        let from = instance.state;
        let transition = &machine.states[from].transitions[transition_index];

        let unchanged = without(machine.states[from].bound, transition.rebound);
        for (variable, value) in found.captures(machine) {
            if !contains(unchanged, variable) {
                value.clone_into(&mut instance.values[variable]);
            }
        }
        for (variable, value) in found.fields(machine) {
            value.clone_into(&mut instance.values[variable]);
        }
        if let Some(copy) = transition.copy {
            instance.values[copy.target] = instance.values[copy.source].clone();
        }

        instance.remember(event);
        if machine.dialogue.is_some() {
            instance
                .dialogue_so_far
                .push(Symbol::Message(found.pattern));
        }
        if !transition.keeps_clock {
            instance.waiting_since = event.time;
        }
        instance.state = transition.to;

        match self.outcomes.record_step(instance, from, transition_index) {
            Some(kind) => {
                let culprit = None;
                self.fail(slot, kind, culprit);
            }
            None => self.enter_state(slot),
        }
    }

    /// Lets an instance wait in the state that it has reached, or pass if that state is final and has
    /// no transition.
    #[inline]
    fn enter_state(&mut self, slot: Slot) {
        let id = self.instances.id(slot);
        let instance = &mut self.instances[slot];
        let state = &self.machine.states[instance.state];
        if state.is_final && state.transitions.is_empty() {
            self.outcomes.pass(instance);
            self.instances.close(slot);
            return;
        }
        let deadline = deadline_of(self.machine, instance, self.zone);
        let is_queued = deadline == instance.deadline;
        if !is_queued && let Some(time) = deadline {
            self.deadlines
                .push(instance.run, Deadline { time, instance: id });
        }
        instance.deadline = deadline;
        self.instances.add_to_index(slot);
    }

    /// Fails or times out each instance of a run whose deadline lies before `now`.
    #[inline]
    pub fn expire(&mut self, run: u32, now: i64) {
        while let Some(Deadline { time, instance: id }) = self.deadlines.pop_passed(run, now) {
            let instance = &self.instances[id.slot];
            let is_current_deadline = self.instances.is_open(id) && instance.deadline == Some(time);
            if !is_current_deadline {
                continue;
            }
            match self.machine.states[instance.state].timeout {
                Some(next_state) => self.time_out(id.slot, next_state),
                None => {
                    let culprit = None;
                    self.fail(id.slot, FailureKind::Late { deadline: time }, culprit);
                }
            }
        }
    }

    /// Moves an instance on from a state in which a missed deadline is no failure.
    fn time_out(&mut self, slot: Slot, next_state: usize) {
        self.instances.remove_from_index(slot);
        let instance = &mut self.instances[slot];
        instance.state = next_state;
        instance.waiting_since = None;
        instance.dialogue_so_far.push(Symbol::Timeout);
        self.enter_state(slot);
    }

    /// Ends an instance as failed. `culprit` is the event that failed it without advancing it.
    #[cold]
    fn fail(&mut self, slot: Slot, kind: FailureKind, culprit: Option<&EventRef>) {
        let instance = &self.instances[slot];
        self.outcomes.fail(Failure {
            kind,
            run: instance.run,
            state: instance.state,
            values: instance.values.clone(),
            started: instance.started,
            events: instance.events.iter().chain(culprit).copied().collect(),
        });
        self.instances.close(slot);
    }

    /// Ends the trace. `run_ends` has the last time of each run, as far as it is known.
    pub fn finish(&mut self, run_ends: &[Option<i64>]) {
        for (run, end) in (0..).zip(run_ends) {
            if !self.settings.partial {
                // Nothing more will come, so every deadline passes.
                self.expire(run, i64::MAX);
            } else if let Some(end) = end {
                self.expire(run, *end);
            }
        }
        for slot in self.instances.open_slots() {
            let instance = &self.instances[slot];
            if self.machine.states[instance.state].is_final {
                self.outcomes.pass(instance);
            } else if self.settings.partial {
                self.outcomes.leave_open(instance);
            } else {
                let culprit = None;
                self.fail(slot, FailureKind::Unfinished, culprit);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::check::Settings;
    use crate::check::fixtures::{ANSWERED, counts, event, verdict, verdict_with};

    #[test]
    fn exactly_the_limit_is_in_time() {
        let answered_at = |second| {
            let events = [event(0, "ann", "ask"), event(second, "ann", "answer")];
            counts(&verdict(ANSWERED, &events))
        };
        assert_eq!(answered_at(2), "1 passed");
        assert_eq!(answered_at(3), "1 failed");
    }

    #[test]
    fn an_exclusive_step_advances_only_the_oldest_instance() {
        let events = [
            event(0, "ann", "ask"),
            event(1, "ann", "ask"),
            event(2, "ann", "answer"),
        ];
        assert_eq!(counts(&verdict(ANSWERED, &events)), "2 passed");

        let exclusive = verdict(&format!("{ANSWERED}\nexclusive = true"), &events);
        assert_eq!(counts(&exclusive), "1 passed, 1 failed");
        assert_eq!(exclusive.violations[0].events[0].time, events[1].time);
    }

    #[test]
    fn in_a_partial_trace_an_instance_is_open_until_its_deadline() {
        let partial = Settings {
            partial: true,
            ..Settings::default()
        };
        let ending_at = |second| {
            let events = [event(0, "ann", "ask"), event(second, "bob", "sleep")];
            counts(&verdict_with(ANSWERED, &events, partial))
        };
        assert_eq!(ending_at(2), "1 open");
        assert_eq!(ending_at(3), "1 failed");
    }
}
