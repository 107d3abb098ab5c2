//! The words of a protocol's machine: each order of messages and timeouts that takes one dialogue
//! from its start to an end.

use std::collections::VecDeque;

use super::limit::{MAX_SEQUENCES, too_many};
use crate::Result;
use crate::model::dialogue::Symbol;
use crate::model::machine::{Machine, START};

#[derive(Clone, Copy, PartialEq)]
struct Step {
    from: usize,
    symbol: Symbol,
    to: usize,
}

/// The words in which no step is taken more than `loops` times, the shortest first.
pub(super) fn of_machine(machine: &Machine, loops: usize) -> Result<Vec<Vec<Symbol>>> {
    let mut words = Vec::new();
    let mut paths: VecDeque<Vec<Step>> = VecDeque::from([Vec::new()]);
    while let Some(path) = paths.pop_front() {
        let state = path.last().map_or(START, |step| step.to);
        if state != START && machine.states[state].is_final {
            words.push(path.iter().map(|step| step.symbol).collect());
        }
        for step in steps_from(machine, state) {
            let times_taken = path.iter().filter(|taken| **taken == step).count();
            if times_taken < loops {
                let longer = [path.as_slice(), &[step]].concat();
                paths.push_back(longer);
            }
        }
        if words.len() + paths.len() > MAX_SEQUENCES {
            return Err(too_many(machine, "--loops"));
        }
    }
    Ok(words)
}

fn steps_from(machine: &Machine, from: usize) -> Vec<Step> {
    let state = &machine.states[from];
    let mut steps = Vec::new();
    for transition in &state.transitions {
        steps.push(Step {
            from,
            symbol: Symbol::Message(transition.pattern),
            to: transition.to,
        });
    }
    // In a final state, a trace cannot tell a timeout from the dialogue's end.
    let is_under_way = from != START && !state.is_final;
    if is_under_way && let Some(to) = state.timeout {
        let symbol = Symbol::Timeout;
        steps.push(Step { from, symbol, to });
    }
    steps
}
