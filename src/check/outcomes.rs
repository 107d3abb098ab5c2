//! The outcomes of one machine's instances: how many passed and failed, the failures themselves,
//! and which transitions and value classes were seen.

use hashbrown::HashSet;

use super::event_ref::EventRef;
use super::failure::{Failure, FailureKind};
use super::groups::Groups;
use super::instances::{Instance, START_STATE};
use super::matching::Match;
use super::verdict::{Seen, Verdict};
use crate::model::variables::{self, contains, without};
use crate::model::{Machine, Variables};

pub(super) struct Outcomes<'m> {
    machine: &'m Machine,
    /// In a strict machine it is groups that pass or fail, and they are counted at the end.
    pub groups: Groups<'m>,
    verdict: Verdict,
    /// A group refers to its failure by an index into this list, so a removed failure leaves a `None`.
    failures: Vec<Option<Failure>>,
    max_failures: usize,
    /// The index of the first failure that [`Outcomes::take_new_failures`] has not given.
    first_new_failure: usize,
    /// The runs that had an event which the machine forbids throughout.
    failed_runs: HashSet<u32>,
}

impl<'m> Outcomes<'m> {
    /// Starts with no outcomes. Failures after the first `max_failures` will only be counted.
    pub fn new(machine: &'m Machine, max_failures: usize) -> Self {
        Self {
            machine,
            groups: Groups::new(machine),
            verdict: Verdict {
                name: machine.name.clone(),
                expects_some: machine.expects_some,
                seen: Seen::with_zero_counts(machine),
                ..Verdict::default()
            },
            failures: Vec::new(),
            max_failures,
            first_new_failure: 0,
            failed_runs: HashSet::new(),
        }
    }

    /// Notes an event with no time, which cannot be held to a deadline.
    pub fn record_untimed(&mut self, matches: &[Match]) {
        if self.verdict.has_unchecked_deadlines {
            return;
        }
        self.verdict.has_unchecked_deadlines =
            self.machine.has_deadlines() || self.states_a_deadline(matches);
    }

    fn states_a_deadline(&self, matches: &[Match]) -> bool {
        let scope = self.machine.scope.as_ref();
        let Some(deadline) = scope.and_then(|scope| scope.deadline) else {
            return false;
        };
        matches
            .iter()
            .any(|found| !found.value(self.machine, deadline).is_empty())
    }

    /// Counts a step that an instance has taken by a transition of the state `from`. Returns what
    /// is wrong with the values that the step gave it, if anything.
    #[inline]
    pub fn record_step(
        &mut self,
        instance: &Instance,
        from: usize,
        transition: usize,
    ) -> Option<FailureKind> {
        let left_state = &self.machine.states[from];
        self.verdict.seen.transitions[from][transition] += 1;
        self.groups
            .record_step(instance, from, &left_state.transitions[transition]);

        let bound = self.machine.states[instance.state].bound;
        let newly_bound = without(bound, left_state.bound);
        let invalid_value = self.classify_values(instance, newly_bound);
        invalid_value.or_else(|| self.broken_guard(instance, from, newly_bound))
    }

    /// Counts the class of each value that has just been bound, and returns the first that is invalid.
    #[inline]
    fn classify_values(
        &mut self,
        instance: &Instance,
        newly_bound: Variables,
    ) -> Option<FailureKind> {
        let mut first_invalid = None;
        for (index, value) in self.machine.values.iter().enumerate() {
            if !contains(newly_bound, value.variable) {
                continue;
            }
            let class = value.class_of(&instance.values[value.variable]);
            if let Some(class) = class {
                self.verdict.seen.classes[index][class] += 1;
            }
            let is_valid = class.is_some_and(|class| value.classes[class].is_valid);
            if !is_valid && first_invalid.is_none() {
                first_invalid = Some(FailureKind::InvalidValue {
                    value: index,
                    class,
                });
            }
        }
        first_invalid
    }

    /// Tests each guard once, at the step that binds the last of its variables.
    #[inline]
    fn broken_guard(
        &self,
        instance: &Instance,
        from: usize,
        newly_bound: Variables,
    ) -> Option<FailureKind> {
        let bound = self.machine.states[instance.state].bound;
        for (index, guard) in self.machine.guards.iter().enumerate() {
            let has_all_values = without(guard.variables, bound) == variables::NONE;
            let reads_new_value = (guard.variables & newly_bound) != variables::NONE;
            let is_due = has_all_values && (reads_new_value || from == START_STATE);
            if is_due && !guard.holds(&instance.values) {
                return Some(FailureKind::BrokenGuard { guard: index });
            }
        }
        None
    }

    #[inline]
    pub fn pass(&mut self, instance: &Instance) {
        match self.groups.of_values(instance.run, &instance.values) {
            Some(group) => group.dialogues.push(instance.dialogue_so_far.clone()),
            None => self.verdict.passed += 1,
        }
    }

    pub fn leave_open(&mut self, instance: &Instance) {
        match self.groups.of_values(instance.run, &instance.values) {
            Some(group) => group.is_open = true,
            None => self.verdict.open += 1,
        }
    }

    /// Counts a failure, and keeps it if there is room. A group fails once.
    pub fn fail(&mut self, failure: Failure) {
        let has_room = self.failures.len() < self.max_failures;
        match self.groups.of_values(failure.run, &failure.values) {
            Some(group) if group.has_failed => return,
            Some(group) => {
                group.has_failed = true;
                if has_room {
                    group.kept_failure = Some(self.failures.len());
                }
            }
            None => self.verdict.failed += 1,
        }
        if has_room {
            self.failures.push(Some(failure));
        }
    }

    /// Counts a failure by an event that belongs to no instance.
    pub fn fail_without_instance(&mut self, kind: FailureKind, event: &EventRef, found: &Match) {
        let mut values = vec![String::new(); self.machine.variables.len()];
        for (variable, value) in found.captures(self.machine) {
            values[variable] = value.to_owned();
        }
        self.fail(Failure {
            kind,
            run: event.run,
            state: START_STATE,
            values,
            started: None,
            events: vec![*event],
        });
    }

    /// Fails a run for an event that no run may have. A run fails once.
    pub fn fail_run(&mut self, event: &EventRef, found: &Match) {
        let is_first_failure = self.failed_runs.insert(event.run);
        if is_first_failure {
            let pattern = found.pattern;
            self.fail_without_instance(FailureKind::Forbidden { pattern }, event, found);
        }
    }

    /// Takes out the failures since the last call.
    pub fn take_new_failures(&mut self) -> impl Iterator<Item = Failure> {
        let first = self.first_new_failure;
        self.first_new_failure = self.failures.len();
        self.failures[first..].iter_mut().filter_map(Option::take)
    }

    /// Returns the verdict on a trace of `runs` runs, and the failures that were kept. The verdict
    /// has no violations yet: the caller makes them from the failures.
    pub fn finish(self, runs: usize) -> (Verdict, Vec<Failure>) {
        let mut verdict = self.verdict;
        let mut failures = self.failures;
        if self.machine.is_prohibition() {
            verdict.passed += (runs - self.failed_runs.len()) as u64;
        }
        for mut group in self.groups.into_groups() {
            if group.is_foreign {
                verdict.passed_over += 1;
                // The group may have failed before one of its events named the other protocol.
                if let Some(index) = group.kept_failure {
                    failures[index] = None;
                }
            } else if group.has_failed {
                verdict.failed += 1;
            } else if group.is_open {
                verdict.open += 1;
            } else {
                verdict.passed += 1;
                group.dialogues.sort();
                let conversations = &mut verdict.seen.conversations;
                *conversations.entry(group.dialogues).or_default() += 1;
            }
        }
        (verdict, failures.into_iter().flatten().collect())
    }
}

#[cfg(test)]
mod tests {
    use crate::check::Settings;
    use crate::check::fixtures::{ANSWERED, counts, event, verdict, verdict_with};
    use crate::trace::Tag;

    #[test]
    fn failures_past_the_limit_are_counted_and_not_kept() {
        let events = ["ann", "bob", "cat"].map(|agent| event(0, agent, "ask"));
        let settings = Settings {
            partial: false,
            max_violations: 2,
        };
        let verdict = verdict_with(ANSWERED, &events, settings);
        assert_eq!(counts(&verdict), "3 failed");
        assert_eq!(verdict.violations.len(), 2);
    }

    #[test]
    fn a_prohibition_counts_each_run_once() {
        let spec = "[[scenario]]\nname = 'no crash'\nnever = ['action=crash']";
        let events = [
            event(0, "ann", "crash").with(Tag::RUN, "bad"),
            event(1, "bob", "crash").with(Tag::RUN, "bad"),
            event(2, "ann", "work").with(Tag::RUN, "good"),
        ];
        assert_eq!(counts(&verdict(spec, &events)), "1 passed, 1 failed");
    }

    #[test]
    fn events_with_no_time_leave_deadlines_unchecked() {
        let mut events = [event(0, "ann", "ask"), event(9, "ann", "answer")];
        for event in &mut events {
            event.time = None;
        }
        let verdict = verdict(ANSWERED, &events);
        assert_eq!(counts(&verdict), "1 passed");
        assert!(verdict.has_unchecked_deadlines);
    }
}
