//! When an instance's next event is due, and the queue in which such deadlines wait for their run's
//! time to pass them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::instances::{Instance, InstanceId};
use crate::model::Machine;
use crate::trace::time::{self, Zone};

/// The earliest of an instance's limits: its state's, its machine's, and one that a message stated.
#[inline]
pub(super) fn deadline_of(machine: &Machine, instance: &Instance, zone: Zone) -> Option<i64> {
    let state = &machine.states[instance.state];
    let of_state = after(instance.waiting_since, state.within);
    let of_machine = after(instance.started, machine.within);
    let stated = stated_deadline(machine, instance, zone);
    [of_state, of_machine, stated].into_iter().flatten().min()
}

#[inline]
fn after(start: Option<i64>, limit: Option<i64>) -> Option<i64> {
    Some(start?.saturating_add(limit?))
}

/// The time by which a protocol's last message asked to be answered, if an answer is still owed.
#[inline]
fn stated_deadline(machine: &Machine, instance: &Instance, zone: Zone) -> Option<i64> {
    let variable = machine.scope.as_ref()?.deadline?;
    let text = &instance.values[variable];
    let may_end = machine.states[instance.state].is_final;
    if text.is_empty() || may_end || instance.waiting_since.is_none() {
        return None;
    }
    time::parse(text, zone).ok()
}

/// A deadline that was set. It stays in the queue when its instance moves on, so it may be stale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Deadline {
    pub time: i64,
    pub instance: InstanceId,
}

/// The deadlines of each run, the earliest first. They are kept apart because each run has its own clock.
#[derive(Default)]
pub(super) struct DeadlineQueue {
    by_run: Vec<BinaryHeap<Reverse<Deadline>>>,
}

impl DeadlineQueue {
    #[inline]
    pub fn push(&mut self, run: u32, deadline: Deadline) {
        let run = run as usize;
        if run >= self.by_run.len() {
            self.by_run.resize_with(run + 1, BinaryHeap::new);
        }
        self.by_run[run].push(Reverse(deadline));
    }

    /// Takes a run's earliest deadline, if it lies before `now`. An event exactly at a deadline is in time.
    #[inline]
    pub fn pop_passed(&mut self, run: u32, now: i64) -> Option<Deadline> {
        let queue = self.by_run.get_mut(run as usize)?;
        let Reverse(earliest) = *queue.peek()?;
        if earliest.time >= now {
            return None;
        }
        queue.pop();
        Some(earliest)
    }
}
