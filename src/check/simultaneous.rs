//! Events of one time in different files may have happened in either order. This picks the order
//! that suits a machine best, from the events' content alone, so that no file's name decides a
//! verdict. The events of one file keep their order.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::checker::Checker;
use super::event_ref::EventRef;
use super::lookup::Lookup;
use super::matching::{Match, by_machine};
use crate::model::Machine;

/// To decide whether an event must wait, at most this many other files are looked at, and this many
/// events in each. The limit bounds the work where a coarse clock gives thousands of events the same
/// time.
const LOOKAHEAD: usize = 32;

/// The number of a scenario's first step.
const FIRST_STEP: usize = 1;

/// An event with some of its matches.
#[derive(Clone, Copy)]
pub(super) struct MatchedEvent<'m, 'a> {
    pub event: EventRef,
    pub matches: &'m [Match<'a>],
}

/// Tells apart events that can never meet in an instance, and so need no order among them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Partition {
    machine: usize,
    /// The hash of the run, and of the values that all of the machine's patterns capture.
    hash: u64,
}

/// Gives the checkers some events of one time, which are sorted by their file and their place in it.
#[inline]
pub(super) fn take_in_best_order<'m, 'a: 'm>(
    checkers: &mut [Checker],
    events: impl Iterator<Item = MatchedEvent<'m, 'a>>,
) {
    let mut partitioned = SmallVec::<[(Partition, MatchedEvent); 8]>::new();
    for MatchedEvent { event, matches } in events {
        for (index, matches) in by_machine(matches) {
            let machine = checkers[index].machine;
            let lookup = Lookup::for_any_pattern(machine.common_variables());
            let partition = Partition {
                machine: index,
                hash: lookup.hash(event.run, matches[0].captures(machine)),
            };
            partitioned.push((partition, MatchedEvent { event, matches }));
        }
    }
    partitioned.sort_by_key(|(partition, _)| *partition);

    for related in partitioned.chunk_by(|(left, _), (right, _)| left == right) {
        let (partition, first) = &related[0];
        let checker = &mut checkers[partition.machine];
        if related.len() == 1 {
            checker.take(&first.event, first.matches);
        } else {
            let events: SmallVec<[MatchedEvent; 8]> =
                related.iter().map(|(_, event)| *event).collect();
            interleave_files(checker, &events);
        }
    }
}

/// Gives a checker the events of one partition, choosing again and again which file goes next.
fn interleave_files(checker: &mut Checker, events: &[MatchedEvent]) {
    let machine = checker.machine;
    let steps = machine.patterns.iter().filter_map(|pattern| pattern.step);
    let mut queues = FileQueues {
        machine,
        last_step: steps.max(),
        files: events
            .chunk_by(|left, right| left.event.input() == right.event.input())
            .collect(),
    };
    while queues.files.len() > 1 {
        let file = queues.best_file(checker);
        let next = queues.pop(file);
        checker.take(&next.event, next.matches);
    }
    for next in queues.files.into_iter().flatten() {
        checker.take(&next.event, next.matches);
    }
}

/// The events that a machine has yet to take, by their file.
struct FileQueues<'q, 'a> {
    machine: &'q Machine,
    last_step: Option<usize>,
    /// None of these is empty.
    files: SmallVec<[&'q [MatchedEvent<'q, 'a>]; 4]>,
}

impl<'q, 'a> FileQueues<'q, 'a> {
    fn pop(&mut self, file: usize) -> MatchedEvent<'q, 'a> {
        let events = self.files[file];
        if events.len() == 1 {
            self.files.remove(file);
        } else {
            self.files[file] = &events[1..];
        }
        events[0]
    }

    /// The file to take the next event from. A file whose first event need not wait is preferred,
    /// and a tie is broken by the content of the events.
    fn best_file(&self, checker: &Checker) -> usize {
        let mut best = 0;
        let mut best_must_wait = self.must_wait(best, checker);
        for file in 1..self.files.len() {
            let must_wait = self.must_wait(file, checker);
            let is_better = if must_wait == best_must_wait {
                self.compare_content(file, best).is_lt()
            } else {
                !must_wait
            };
            if is_better {
                best = file;
                best_must_wait = must_wait;
            }
        }
        best
    }

    /// The matches of a file's next events.
    fn upcoming(&self, file: usize) -> impl Iterator<Item = &'q Match<'a>> + use<'q, 'a> {
        let events = self.files[file].iter().take(LOOKAHEAD);
        events.flat_map(|event| event.matches)
    }

    fn compare_content(&self, left: usize, right: usize) -> Ordering {
        let content = |file| {
            self.upcoming(file)
                .map(|found| (found.pattern, &found.values))
        };
        content(left).cmp(content(right))
    }

    /// Whether the machine would fare better if a file's first event came after an event of another file.
    fn must_wait(&self, file: usize, checker: &Checker) -> bool {
        let first = &self.files[file][0];
        if checker.is_strict() {
            return checker.would_fail(first.event.run, first.matches);
        }
        let other_files = (0..self.files.len()).filter(|other| *other != file);
        for other_file in other_files.take(LOOKAHEAD) {
            for other in self.upcoming(other_file) {
                let mut own_matches = first.matches.iter();
                if own_matches.any(|own| self.should_precede(other, own)) {
                    return true;
                }
            }
        }
        false
    }

    /// Whether a scenario fares better if `first` goes before `second`: an earlier step before a
    /// later one. A forbidden event goes where it does no harm: after the last step if that is
    /// still to come, and otherwise before the first step.
    fn should_precede(&self, first: &Match, second: &Match) -> bool {
        if !self.may_share_instance(first, second) {
            return false;
        }
        // A match with no step number is a forbidden event, from the scenario's `never` list.
        match (self.step_of(first), self.step_of(second)) {
            (Some(first_step), Some(second_step)) => first_step < second_step,
            (Some(_), None) => self.is_last_step_upcoming(second),
            (None, Some(step)) => step == FIRST_STEP && !self.is_last_step_upcoming(first),
            (None, None) => false,
        }
    }

    fn step_of(&self, found: &Match) -> Option<usize> {
        self.machine.patterns[found.pattern].step
    }

    /// Whether the instance that a forbidden event would fail can still finish at this time.
    fn is_last_step_upcoming(&self, forbidden: &Match) -> bool {
        let mut upcoming = (0..self.files.len()).flat_map(|file| self.upcoming(file));
        upcoming.any(|found| {
            self.step_of(found) == self.last_step && self.may_share_instance(forbidden, found)
        })
    }

    fn may_share_instance(&self, one: &Match, other: &Match) -> bool {
        one.captures(self.machine)
            .all(|(variable, value)| other.is_compatible_with(self.machine, variable, value))
    }
}

#[cfg(test)]
mod tests {
    use crate::check::fixtures::{ANSWERED, QUOTE, counts, event, message, verdict};
    use crate::trace::Event;

    fn in_separate_files<const N: usize>(mut events: [Event; N]) -> [Event; N] {
        for (file, event) in events.iter_mut().enumerate() {
            event.order = Event::place(file, 0);
        }
        events
    }

    #[test]
    fn steps_in_different_files_are_put_in_order_and_those_of_one_file_are_not() {
        let events = [event(0, "ann", "answer"), event(0, "ann", "ask")];
        assert_eq!(counts(&verdict(ANSWERED, &events)), "1 failed");
        let events = in_separate_files(events);
        assert_eq!(counts(&verdict(ANSWERED, &events)), "1 passed");
    }

    #[test]
    fn what_is_forbidden_goes_after_the_last_step() {
        let events = in_separate_files([
            event(0, "ann", "ask"),
            event(1, "ann", "quit"),
            event(1, "ann", "answer"),
        ]);
        assert_eq!(counts(&verdict(ANSWERED, &events)), "1 passed");
    }

    #[test]
    fn what_is_forbidden_goes_before_the_first_step() {
        let events = in_separate_files([
            event(0, "ann", "ask"),
            event(0, "ann", "quit"),
            event(1, "ann", "answer"),
        ]);
        assert_eq!(counts(&verdict(ANSWERED, &events)), "1 passed");
    }

    #[test]
    fn a_message_waits_until_its_protocol_allows_it() {
        let events = in_separate_files([
            message(0, "ann -> buyer: price in one"),
            message(0, "buyer -> ann: ask in one"),
        ]);
        assert_eq!(counts(&verdict(QUOTE, &events)), "1 passed");
    }
}
