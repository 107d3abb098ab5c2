//! The groups of a strict machine. A group's instances share one verdict, as the dialogues of one
//! conversation do. A machine that is not strict has no groups.

use hashbrown::HashMap;

use super::instances::{Instance, START_STATE};
use super::matching::Match;
use crate::model::dialogue::Symbol;
use crate::model::variables::contains;
use crate::model::{Machine, Transition};

/// What is known of one group.
#[derive(Default)]
pub(super) struct Group {
    pub has_failed: bool,
    /// The index of the group's failure in the list that `Outcomes` keeps, if there was room for it.
    pub kept_failure: Option<usize>,
    /// Whether one of its instances was unfinished when a partial trace ended.
    pub is_open: bool,
    /// Whether it names another protocol, and so is passed over.
    pub is_foreign: bool,
    /// For each of its instances that passed, the sequence of messages and timeouts.
    pub dialogues: Vec<Vec<Symbol>>,
    /// The variables in which its instances must agree, with their values.
    shared_values: Vec<(usize, String)>,
    /// The pattern of each step that it took by a transition with an `at_most`.
    limited_steps: Vec<usize>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct GroupKey {
    run: u32,
    /// The value of the scope's `group` variable.
    name: String,
}

pub(super) struct Groups<'m> {
    machine: &'m Machine,
    groups: HashMap<GroupKey, Group>,
}

impl<'m> Groups<'m> {
    pub fn new(machine: &'m Machine) -> Self {
        Self {
            machine,
            groups: HashMap::new(),
        }
    }

    #[inline]
    fn key_of_match(&self, run: u32, found: &Match) -> Option<GroupKey> {
        let scope = self.machine.scope.as_ref()?;
        let name = found.value(self.machine, scope.group).to_owned();
        Some(GroupKey { run, name })
    }

    fn of_match(&self, run: u32, found: &Match) -> Option<&Group> {
        let key = self.key_of_match(run, found)?;
        self.groups.get(&key)
    }

    /// The group of an instance with these values, if the machine has groups.
    #[inline]
    pub fn of_values(&mut self, run: u32, values: &[String]) -> Option<&mut Group> {
        let scope = self.machine.scope.as_ref()?;
        let name = values[scope.group].clone();
        Some(self.groups.entry(GroupKey { run, name }).or_default())
    }

    /// Whether an event is to be checked: its group has not failed, and names no other protocol.
    /// An event that names another protocol marks its group as foreign, unless the group has
    /// already started an instance of this machine.
    #[inline]
    pub fn should_check(&mut self, run: u32, found: &Match) -> bool {
        let Some(key) = self.key_of_match(run, found) else {
            return true;
        };
        if self.names_another_protocol(found) {
            let group = self.groups.entry(key.clone()).or_default();
            let has_started = !group.shared_values.is_empty();
            if !has_started {
                group.is_foreign = true;
            }
        }
        match self.groups.get(&key) {
            Some(group) => !group.has_failed && !group.is_foreign,
            None => true,
        }
    }

    fn names_another_protocol(&self, found: &Match) -> bool {
        let scope = self.machine.scope.as_ref();
        let Some(own_protocol) = scope.and_then(|scope| scope.own.as_ref()) else {
            return false;
        };
        let named = found.value(self.machine, own_protocol.variable);
        !named.is_empty() && !named.eq_ignore_ascii_case(&own_protocol.name)
    }

    /// Whether a match's group may take a transition once more.
    #[inline]
    pub fn is_below_limit(&self, run: u32, transition: &Transition, found: &Match) -> bool {
        let Some(limit) = transition.at_most else {
            return true;
        };
        let steps = match self.of_match(run, found) {
            Some(group) => group.limited_steps.as_slice(),
            None => &[],
        };
        let taken = steps.iter().filter(|pattern| **pattern == found.pattern);
        taken.count() < limit
    }

    /// Whether the instance that a match would start agrees with the others of its group.
    pub fn admits(&self, run: u32, found: &Match) -> bool {
        let Some(group) = self.of_match(run, found) else {
            return true;
        };
        group
            .shared_values
            .iter()
            .all(|(variable, value)| found.is_compatible_with(self.machine, *variable, value))
    }

    /// Records an instance's step in its group: the step itself if the transition has a limit, and
    /// the shared values if the group has none yet.
    #[inline]
    pub fn record_step(&mut self, instance: &Instance, from: usize, transition: &Transition) {
        let Some(scope) = &self.machine.scope else {
            return;
        };
        let is_limited = transition.at_most.is_some();
        if from != START_STATE && !is_limited {
            return;
        }
        let Some(group) = self.of_values(instance.run, &instance.values) else {
            return;
        };
        if is_limited {
            group.limited_steps.push(transition.pattern);
        }
        if group.shared_values.is_empty() {
            for (variable, value) in instance.values.iter().enumerate() {
                if contains(scope.shared, variable) && !value.is_empty() {
                    group.shared_values.push((variable, value.clone()));
                }
            }
        }
    }

    pub fn into_groups(self) -> impl Iterator<Item = Group> {
        self.groups.into_values()
    }
}

#[cfg(test)]
mod tests {
    use crate::check::fixtures::{QUOTE, counts, message, verdict};
    use crate::trace::Tag;

    #[test]
    fn the_dialogues_of_a_conversation_share_one_verdict() {
        let events = [
            message(0, "buyer -> ann: ask in good"),
            message(1, "buyer -> bob: ask in good"),
            message(2, "ann -> buyer: price in good"),
            message(3, "bob -> buyer: price in good"),
            message(4, "buyer -> ann: ask in unanswered"),
            message(5, "buyer -> bob: ask in unanswered"),
        ];
        let verdict = verdict(QUOTE, &events);
        assert_eq!(counts(&verdict), "1 passed, 1 failed");
        assert_eq!(verdict.violations.len(), 1);
    }

    #[test]
    fn a_conversation_of_another_protocol_is_passed_over() {
        let events = [
            message(0, "ann -> buyer: price in other"),
            message(1, "buyer -> ann: ask in other").with(Tag::PROTOCOL, "auction"),
            message(2, "buyer -> ann: ask in own").with(Tag::PROTOCOL, "QUOTE"),
            message(3, "ann -> buyer: price in own"),
        ];
        let verdict = verdict(QUOTE, &events);
        assert_eq!(counts(&verdict), "1 passed");
        assert_eq!(verdict.passed_over, 1);
    }
}
