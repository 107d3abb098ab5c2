//! The strongly connected components of a complete reachability graph: the largest sets of states
//! in which each can be reached from every other.

use super::bit_set;
use super::graph::{Graph, INITIAL};

/// The most sweeps that try to show a graph reversible, before the general search takes over.
const MAX_SWEEPS: usize = 60;

// Two special values of a state's `low_link`. No state has either as its number.
const UNSEEN: u32 = 0;
const IN_FINISHED_COMPONENT: u32 = u32::MAX;

/// Whether a few sweeps show that every state leads back to the start, which makes the graph one
/// component. A sweep reads the states in their order in memory, and so is much faster than a
/// search that jumps about.
pub(super) fn is_known_reversible(graph: &Graph) -> bool {
    let mut leads_back = bit_set::empty(graph.states());
    bit_set::insert(&mut leads_back, INITIAL);
    let mut undecided: Vec<u32> = (1..graph.states() as u32).collect();
    for _ in 0..MAX_SWEEPS {
        let count_before = undecided.len();
        undecided.retain(|&state| {
            let mut successors = graph.successors(state as usize).iter();
            let is_decided = successors.any(|next| bit_set::contains(&leads_back, *next as usize));
            if is_decided {
                bit_set::insert(&mut leads_back, state as usize);
            }
            !is_decided
        });
        if undecided.is_empty() || undecided.len() == count_before {
            break;
        }
        // A path to the start may lead to higher or to lower states, so the sweeps alternate in
        // direction.
        undecided.reverse();
    }
    undecided.is_empty()
}

/// A state on the path of the depth-first search.
struct Visit {
    state: u32,
    /// Its position in the order in which states were reached, from 1.
    number: u32,
    /// How many of its edges have been followed.
    followed: u32,
}

/// Calls `visit` with the states of each component, after all the components that it leads to.
/// This is Pearce's form of Tarjan's algorithm, with one number for each state and no recursion.
pub(super) fn each_component(graph: &Graph, mut visit: impl FnMut(&[u32])) {
    // For each state, the lowest number of an unfinished state that it is known to lead to.
    let mut low_link = vec![UNSEEN; graph.states()];
    // The states that the search has left, and whose components are not yet finished.
    let mut waiting: Vec<u32> = Vec::new();
    let mut reached_count = 1;
    low_link[INITIAL] = reached_count;
    let mut path = vec![Visit {
        state: INITIAL as u32,
        number: reached_count,
        followed: 0,
    }];

    while let Some(current) = path.last_mut() {
        if let Some(next) = follow_to_unseen(graph, current, &mut low_link) {
            reached_count += 1;
            low_link[next as usize] = reached_count;
            path.push(Visit {
                state: next,
                number: reached_count,
                followed: 0,
            });
            continue;
        }
        waiting.push(current.state);
        let is_first_of_component = low_link[current.state as usize] == current.number;
        if is_first_of_component {
            let is_member = |state: &&u32| low_link[**state as usize] >= current.number;
            let size = waiting.iter().rev().take_while(is_member).count();
            let start = waiting.len() - size;
            for &member in &waiting[start..] {
                low_link[member as usize] = IN_FINISHED_COMPONENT;
            }
            visit(&waiting[start..]);
            waiting.truncate(start);
        }
        path.pop();
    }
}

/// Follows a state's remaining edges until one leads to an unseen state, and gives that state. The
/// last edge does not count as followed, so its target's `low_link` is read when the search comes
/// back.
#[inline]
fn follow_to_unseen(graph: &Graph, visit: &mut Visit, low_link: &mut [u32]) -> Option<u32> {
    let state = visit.state as usize;
    for &next in &graph.successors(state)[visit.followed as usize..] {
        if low_link[next as usize] == UNSEEN {
            return Some(next);
        }
        low_link[state] = low_link[state].min(low_link[next as usize]);
        visit.followed += 1;
    }
    None
}
