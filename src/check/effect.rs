//! What an event would do to an instance: take one of its state's transitions, fail it, or nothing.
//! Nothing here changes an instance.

use super::groups::Groups;
use super::matching::Match;
use crate::model::variables::{self, contains};
use crate::model::{Machine, State, Transition, Variables};
use crate::trace::text::same;

/// What an event does to an instance. `match_index` says which of the event's matches does it.
#[derive(Clone, Copy)]
pub(super) enum Effect {
    /// The instance takes the transition of this index in its state.
    Step {
        transition: usize,
        match_index: usize,
    },
    /// The instance fails, since its state forbids the event.
    Forbidden { match_index: usize },
}

/// The parts of an instance that decide what an event does to it. The instance may be yet to start.
pub(super) struct Situation<'a> {
    pub machine: &'a Machine,
    pub state: &'a State,
    pub run: u32,
    /// The values of its variables. There are none before it starts.
    pub values: &'a [String],
}

impl Situation<'_> {
    /// The effect of an event with these matches. What is forbidden counts before any step, and the
    /// first transition that fits is taken.
    #[inline]
    pub fn effect(&self, matches: &[Match], groups: &Groups) -> Option<Effect> {
        if !self.state.never.is_empty()
            && let Some(match_index) = matches.iter().position(|found| self.forbids(found))
        {
            return Some(Effect::Forbidden { match_index });
        }
        for (index, transition) in self.state.transitions.iter().enumerate() {
            for (match_index, found) in matches.iter().enumerate() {
                if self.allows(transition, found)
                    && groups.is_below_limit(self.run, transition, found)
                {
                    return Some(Effect::Step {
                        transition: index,
                        match_index,
                    });
                }
            }
        }
        None
    }

    #[inline]
    fn forbids(&self, found: &Match) -> bool {
        self.state.never.contains(&found.pattern)
            && self.captures_agree(found, variables::NONE)
            && self.comparisons_hold(found)
    }

    #[inline]
    fn allows(&self, transition: &Transition, found: &Match) -> bool {
        found.pattern == transition.pattern
            && self.captures_agree(found, transition.rebound)
            && self.comparisons_hold(found)
            && self.keeps_values_distinct(found)
    }

    /// The value of a variable; empty if it has none yet.
    #[inline]
    fn value(&self, variable: usize) -> &str {
        match self.values.get(variable) {
            Some(value) => value,
            None => "",
        }
    }

    /// Whether a match captures the values that the instance has. `rebound` variables may differ.
    #[inline]
    fn captures_agree(&self, found: &Match, rebound: Variables) -> bool {
        found.captures(self.machine).all(|(variable, captured)| {
            let known = self.value(variable);
            known.is_empty() || contains(rebound, variable) || same(known, captured)
        })
    }

    /// Whether a match satisfies its comparisons with earlier captures, such as `agent!={holder}`.
    #[inline]
    fn comparisons_hold(&self, found: &Match) -> bool {
        let comparisons = &self.machine.patterns[found.pattern].comparisons;
        let compared_values = found.compared_values(self.machine);
        for (comparison, compared) in comparisons.iter().zip(compared_values) {
            let known = self.value(comparison.variable);
            if !known.is_empty() && !comparison.operator.compare(compared, known) {
                return false;
            }
        }
        true
    }

    /// Whether the machine's `distinct` variables would all differ after a step by a match.
    #[inline]
    fn keeps_values_distinct(&self, found: &Match) -> bool {
        let value_after = |variable: usize| match self.value(variable) {
            "" => found.value(self.machine, variable),
            known => known,
        };
        let distinct = &self.machine.distinct;
        for (index, variable) in distinct.iter().enumerate() {
            let value = value_after(*variable);
            let earlier = &distinct[..index];
            if !value.is_empty() && earlier.iter().any(|other| value_after(*other) == value) {
                return false;
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use crate::check::fixtures::{counts, event, verdict};

    #[test]
    fn a_comparison_reads_an_earlier_capture() {
        let spec = "
            [[scenario]]
            name = 'held alone'
            steps = ['action=take agent={holder}', 'action=give agent={holder}']
            never = ['action=use agent!={holder}']";
        let used_by = |user| {
            let events = [
                event(0, "ann", "take"),
                event(1, user, "use"),
                event(2, "ann", "give"),
            ];
            counts(&verdict(spec, &events))
        };
        assert_eq!(used_by("ann"), "1 passed");
        assert_eq!(used_by("bob"), "1 failed");
    }

    #[test]
    fn distinct_captures_must_differ() {
        let spec = "
            [[scenario]]
            name = 'four eyes'
            steps = ['action=write agent={author}', 'action=review agent={reviewer}']
            distinct = ['author', 'reviewer']";
        let reviewed_by = |reviewer| {
            let events = [event(0, "ann", "write"), event(1, reviewer, "review")];
            counts(&verdict(spec, &events))
        };
        assert_eq!(reviewed_by("bob"), "1 passed");
        assert_eq!(reviewed_by("ann"), "1 failed");
    }
}
