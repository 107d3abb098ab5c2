//! Joins rules into chains, each of which becomes a scenario. A rule continues a chain if it starts
//! where the chain ends, and was seen as often.

use super::rules::Rule;

/// A longer scenario would be hard to read.
const MOST_RULES_IN_CHAIN: usize = 12;
/// Nobody would read a spec with more scenarios. The chains that were seen most often are kept.
const MOST_CHAINS: usize = 500;

/// Joins rules, which are in the order of their first steps.
pub(super) fn of(rules: Vec<Rule>) -> Vec<Vec<Rule>> {
    let mut is_taken = vec![false; rules.len()];
    let mut chains = Vec::new();
    for first in 0..rules.len() {
        if is_taken[first] {
            continue;
        }
        let mut chain = Vec::new();
        let mut next = Some(first);
        while let Some(index) = next
            && chain.len() < MOST_RULES_IN_CHAIN
        {
            is_taken[index] = true;
            chain.push(rules[index]);
            next = continuation(&chain, &rules, &is_taken);
        }
        chains.push(chain);
    }
    if chains.len() > MOST_CHAINS {
        chains.sort_by_key(|chain| std::cmp::Reverse(chain[0].cases));
        chains.truncate(MOST_CHAINS);
    }
    chains
}

/// The index of the rule that continues a chain. It is not yet taken, and leads from the chain's
/// last step to a new step. If several rules do, the one with the shortest delay is chosen.
fn continuation(chain: &[Rule], rules: &[Rule], is_taken: &[bool]) -> Option<usize> {
    let last = chain.last()?;
    // The rules in `start..end` are those that begin with the chain's last step.
    let start = rules.partition_point(|rule| rule.first.step < last.then.step);
    let end = rules.partition_point(|rule| rule.first.step <= last.then.step);
    let continues_chain = |index: &usize| {
        let next = &rules[*index];
        let is_loop = chain.iter().any(|rule| rule.first.step == next.then.step);
        !is_taken[*index] && next.cases == last.cases && !is_loop
    };
    (start..end)
        .filter(continues_chain)
        .min_by_key(|index| rules[*index].median())
}
