//! Cycles in a reachability graph, which decide liveness and fairness.

use std::collections::VecDeque;

use hashbrown::HashMap;

use super::explore::Graph;

/// Whether every marking leads back to the start, which makes the graph one component. Sweeps in
/// the order of memory settle that much sooner than a search that jumps about, where they settle it.
fn is_reversible(graph: &Graph) -> bool {
    const SWEEPS: usize = 60;
    let (mut returns, mut open): (_, Vec<u32>) = (
        vec![0u64; graph.states().div_ceil(64)],
        (1..graph.states() as u32).collect(),
    );
    returns[0] = 1;
    for _ in 0..SWEEPS {
        let before = open.len();
        open.retain(|state| {
            let does = graph
                .successors(*state as usize)
                .iter()
                .any(|next| returns[*next as usize / 64] >> (next % 64) & 1 == 1);
            returns[*state as usize / 64] |= u64::from(does) << (state % 64);
            !does
        });
        if open.is_empty() || open.len() == before {
            break;
        }
        open.reverse();
    }
    open.is_empty()
}

/// Calls `visit` with each strongly connected component, after all those that it leads to.
/// This is Pearce's form of Tarjan's algorithm, with one number for each marking and no recursion.
pub(super) fn each_component(graph: &Graph, mut visit: impl FnMut(&[u32])) {
    if is_reversible(graph) {
        return visit(&(0..graph.states() as u32).collect::<Vec<_>>());
    }
    const DONE: u32 = u32::MAX;
    let (mut low, mut open, mut count) = (vec![0u32; graph.states()], Vec::<u32>::new(), 1);
    // A marking, how many of its edges have been followed, and its number on being reached.
    let mut path = vec![(0u32, 0u32, 1u32)];
    low[0] = 1;
    while let Some((state, followed, number)) = path.last_mut() {
        let (own, successors) = (*state as usize, graph.successors(*state as usize));
        while let Some(next) = successors
            .get(*followed as usize)
            .filter(|next| low[**next as usize] != 0)
        {
            (low[own], *followed) = (low[own].min(low[*next as usize]), *followed + 1);
        }
        if let Some(&next) = successors.get(*followed as usize) {
            count += 1;
            low[next as usize] = count;
            path.push((next, 0, count));
            continue;
        }
        open.push(*state);
        if low[own] == *number {
            let start = open
                .iter()
                .rposition(|other| low[*other as usize] < *number)
                .map_or(0, |at| at + 1);
            open[start..]
                .iter()
                .for_each(|member| low[*member as usize] = DONE);
            visit(&open[start..]);
            open.truncate(start);
        }
        path.pop();
    }
}

/// A marking on a cycle in which a transition does not fire, as near the start as any on that cycle.
pub(super) fn on_cycle_without(graph: &Graph, starved: usize) -> Option<usize> {
    // 0 is unseen, 1 on the path, 2 done. Going first to the markings nearest the start finds a cycle soon.
    let mut colours = vec![0u8; graph.states()];
    let onwards = |state: usize| {
        let mut next: Vec<usize> = graph
            .edges(state)
            .filter(|(transition, _)| *transition != starved)
            .map(|(_, to)| to)
            .collect();
        next.sort_unstable_by(|a, b| b.cmp(a));
        (state, next)
    };
    for root in 0..graph.states() {
        let mut path = if colours[root] == 0 {
            vec![onwards(root)]
        } else {
            Vec::new()
        };
        while let Some((state, next)) = path.last_mut() {
            colours[*state] = 1;
            match next.pop() {
                Some(to) if colours[to] == 1 => {
                    return path
                        .iter()
                        .map(|(state, _)| *state)
                        .skip_while(|state| *state != to)
                        .min();
                }
                Some(to) if colours[to] == 0 => path.push(onwards(to)),
                Some(_) => {}
                None => {
                    colours[*state] = 2;
                    path.pop();
                }
            }
        }
    }
    None
}

/// A shortest way from a marking back to itself without a transition.
pub(super) fn cycle(graph: &Graph, start: usize, starved: usize) -> Vec<usize> {
    let (mut came_by, mut queue) = (
        HashMap::<usize, (usize, usize)>::new(),
        VecDeque::from([start]),
    );
    while let Some(state) = queue.pop_front().filter(|_| !came_by.contains_key(&start)) {
        let edges = graph
            .edges(state)
            .filter(|(transition, _)| *transition != starved);
        queue.extend(
            edges
                .filter(|(transition, to)| came_by.try_insert(*to, (state, *transition)).is_ok())
                .map(|(_, to)| to),
        );
    }
    let steps: Vec<_> = std::iter::successors(came_by.get(&start), |(from, _)| {
        came_by.get(from).filter(|_| *from != start)
    })
    .collect();
    steps
        .into_iter()
        .rev()
        .map(|(_, transition)| *transition)
        .collect()
}
