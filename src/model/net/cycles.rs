//! Cycles in a complete reachability graph. A net is unfair if it can go round one for ever while
//! some transition never fires, which is said to starve that transition.

use std::cmp::Reverse;
use std::collections::VecDeque;

use hashbrown::HashMap;

use super::graph::{Edge, Graph};

/// Whether the graph has any cycle.
pub(super) fn has_cycle(graph: &Graph) -> bool {
    // A cycle needs an edge that does not lead to a higher number, and looking for one is quick.
    let has_edge_back = |state: usize| {
        let mut successors = graph.successors(state).iter();
        successors.any(|next| *next as usize <= state)
    };
    let starved = None;
    (0..graph.states()).any(has_edge_back) && state_on_cycle(graph, starved).is_some()
}

/// How far the depth-first search has come with a state.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Unseen,
    OnPath,
    Done,
}

/// A state on the path of the depth-first search.
struct Visit {
    state: usize,
    /// The successors that are still to be followed, the next one last.
    pending: Vec<usize>,
}

impl Visit {
    fn new(graph: &Graph, state: usize, starved: Option<usize>) -> Self {
        let mut pending: Vec<usize> = graph
            .edges(state)
            .filter(|edge| Some(edge.transition) != starved)
            .map(|edge| edge.to)
            .collect();
        // Going first to the states nearest the start finds a cycle soon.
        pending.sort_unstable_by_key(|state| Reverse(*state));
        Self { state, pending }
    }
}

/// A state on a cycle in which the `starved` transition, if there is one, does not fire. Of the
/// states on that cycle, it is the nearest to the start.
pub(super) fn state_on_cycle(graph: &Graph, starved: Option<usize>) -> Option<usize> {
    let mut progress = vec![Progress::Unseen; graph.states()];
    let mut path = Vec::new();
    for root in 0..graph.states() {
        if progress[root] == Progress::Unseen {
            progress[root] = Progress::OnPath;
            path.push(Visit::new(graph, root, starved));
        }
        while let Some(visit) = path.last_mut() {
            let Some(next) = visit.pending.pop() else {
                progress[visit.state] = Progress::Done;
                path.pop();
                continue;
            };
            match progress[next] {
                Progress::Unseen => {
                    progress[next] = Progress::OnPath;
                    path.push(Visit::new(graph, next, starved));
                }
                Progress::OnPath => {
                    let states = path.iter().map(|visit| visit.state);
                    let cycle = states.skip_while(|state| *state != next);
                    return cycle.min();
                }
                Progress::Done => {}
            }
        }
    }
    None
}

/// The edge by which a breadth-first search first reached a state.
struct Arrival {
    from: usize,
    transition: usize,
}

/// The transitions of a shortest way from a state back to itself without the `starved` one.
pub(super) fn shortest_cycle(graph: &Graph, start: usize, starved: usize) -> Vec<usize> {
    let mut arrivals: HashMap<usize, Arrival> = HashMap::new();
    let mut queue = VecDeque::from([start]);
    while !arrivals.contains_key(&start)
        && let Some(from) = queue.pop_front()
    {
        for Edge { transition, to } in graph.edges(from) {
            if transition != starved && !arrivals.contains_key(&to) {
                arrivals.insert(to, Arrival { from, transition });
                queue.push_back(to);
            }
        }
    }

    let mut cycle = Vec::new();
    let mut state = start;
    while let Some(arrival) = arrivals.get(&state) {
        cycle.push(arrival.transition);
        state = arrival.from;
        if state == start {
            break;
        }
    }
    cycle.reverse();
    cycle
}
