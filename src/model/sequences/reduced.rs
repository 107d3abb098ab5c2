//! Reduced testing sequences (RTS): the runs of rules that one role goes through without waiting
//! for anything.

use super::limit::MAX_SEQUENCES;
use crate::model::protocol::{INITIAL_STATE, Protocol, Role};

/// Rules of one role that follow each other. Only the first rule may have a trigger.
#[derive(Clone, Debug, PartialEq)]
pub struct Reduced {
    /// Its name, such as `RTS-participant-2`.
    pub name: String,
    /// The index of the role.
    pub role: usize,
    /// The indices of the rules in that role.
    pub rules: Vec<usize>,
}

/// The reduced sequences of every role.
pub(super) fn of_protocol(protocol: &Protocol) -> Vec<Reduced> {
    let mut sequences = Vec::new();
    for (index, role) in protocol.roles.iter().enumerate() {
        for (rules, number) in runs_of_rules(role).into_iter().zip(1..) {
            sequences.push(Reduced {
                name: format!("RTS-{}-{number}", role.name),
                role: index,
                rules,
            });
        }
    }
    sequences
}

/// Whether a role goes on from a state by itself, so that no sequence starts or ends there.
pub(super) fn passes_through(role: &Role, state: usize) -> bool {
    if state == INITIAL_STATE || role.states[state].is_final {
        return false;
    }
    let leaving = || role.rules.iter().filter(|rule| rule.from == state);
    leaving().next().is_some() && leaving().all(|rule| rule.trigger.is_none())
}

/// The rule indices of each reduced sequence of a role. The search is depth first. Rules go on the
/// stack backwards, and so come off it in order.
fn runs_of_rules(role: &Role) -> Vec<Vec<usize>> {
    let mut stack = Vec::new();
    for (index, rule) in role.rules.iter().enumerate().rev() {
        if !passes_through(role, rule.from) {
            stack.push(vec![index]);
        }
    }
    let mut finished = Vec::new();
    while finished.len() < MAX_SEQUENCES
        && let Some(run) = stack.pop()
    {
        let last_rule = run[run.len() - 1];
        let state = role.rules[last_rule].to;
        if !passes_through(role, state) {
            finished.push(run);
            continue;
        }
        for (index, rule) in role.rules.iter().enumerate().rev() {
            if rule.from == state && !run.contains(&index) {
                let mut longer = run.clone();
                longer.push(index);
                stack.push(longer);
            }
        }
    }
    finished
}
