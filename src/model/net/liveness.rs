//! Finds a state from which some transition can never fire again. All states of one strongly
//! connected component have the same future, so this is worked out once for each component.

use std::ops::Range;

use super::bit_set;
use super::components::{each_component, is_known_reversible};
use super::graph::Graph;

/// A transition that can never fire again once a state is reached.
#[derive(Clone, Copy)]
pub(super) struct DeadTransition {
    pub state: usize,
    pub transition: usize,
}

/// The dead transition nearest the start. The graph must be complete, and each transition must be
/// enabled somewhere in it.
pub(super) fn first_dead_transition(graph: &Graph) -> Option<DeadTransition> {
    if is_known_reversible(graph) {
        return None;
    }
    let mut futures = Futures::new(graph);
    let mut first: Option<DeadTransition> = None;
    each_component(graph, |members| {
        if let Some(dead) = futures.add_component(members)
            && first.is_none_or(|first| dead.state < first.state)
        {
            first = Some(dead);
        }
    });
    first
}

/// The set of transitions that can still fire from each state.
struct Futures<'g> {
    graph: &'g Graph,
    /// The set of all transitions.
    all_transitions: Vec<u64>,
    /// The set of each state, one after the other. It is empty until the state's component is
    /// added.
    by_state: Vec<u64>,
    /// The set of the component that is being added.
    current: Vec<u64>,
}

impl<'g> Futures<'g> {
    fn new(graph: &'g Graph) -> Self {
        let transitions = graph.packing.transition_count();
        let all_transitions = bit_set::full(transitions);
        Self {
            graph,
            by_state: vec![0; graph.states() * all_transitions.len()],
            current: bit_set::empty(transitions),
            all_transitions,
        }
    }

    /// Where a state's set is in `by_state`.
    #[inline(always)]
    fn words_of(&self, state: u32) -> Range<usize> {
        let words = self.all_transitions.len();
        let start = state as usize * words;
        start..start + words
    }

    /// Works out the future of a component, and gives its first dead transition, if it has one. The
    /// components that it leads to must have been added before.
    fn add_component(&mut self, members: &[u32]) -> Option<DeadTransition> {
        let is_whole_graph = members.len() == self.graph.states();
        if is_whole_graph {
            return None;
        }
        self.gather_future(members);
        for &state in members {
            let words = self.words_of(state);
            self.by_state[words].copy_from_slice(&self.current);
        }
        Some(DeadTransition {
            transition: bit_set::first_missing(&self.current, &self.all_transitions)?,
            state: *members.iter().min()? as usize,
        })
    }

    /// Sets `current` to the transitions that are enabled in a component, or can fire after it.
    fn gather_future(&mut self, members: &[u32]) {
        self.current.fill(0);
        for &state in members {
            for &next in self.graph.successors(state as usize) {
                let future = &self.by_state[self.words_of(next)];
                bit_set::insert_all(&mut self.current, future);
            }
            if self.current == self.all_transitions {
                return;
            }
            self.graph.each_enabled(state as usize, |transition| {
                bit_set::insert(&mut self.current, transition);
            });
        }
    }
}
