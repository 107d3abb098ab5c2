//! Searches for a [`Pump`], which shows that a net is unbounded and so ends an exploration that
//! would otherwise only stop at a limit.

use fastrand::Rng;

use super::graph::{Graph, Pump};

/// How many of a state's ancestors are searched. Trying all pairs of them is quadratic.
const MAX_ANCESTORS: usize = 400;

/// Below this many tokens, each new record makes the search try all pairs of ancestors. A counter
/// that fills slowly sets very many records, so a larger record does so only if it is a power of
/// two.
const SMALL_RECORD_TOKENS: u32 = 64;

/// There is one random walk for this many states, which keeps the walks a small part of the work.
const STATES_PER_WALK: usize = 2048;

/// The steps of one walk, and how far it looks back after each.
const WALK_LENGTH: usize = 200;

/// Looks for a pump on the path to a state that has set a record of tokens. In an unbounded net,
/// the paths to new records grow without end, so by Dickson's lemma one of them has a pump.
pub(super) fn pump_before_record(graph: &Graph, record: usize) -> Option<Pump> {
    let mut path: Vec<usize> = graph.ancestors(record).take(MAX_ANCESTORS).collect();
    path.reverse();

    let tries_all_pairs =
        graph.max_tokens < SMALL_RECORD_TOKENS || graph.max_tokens.is_power_of_two();
    // Unless all pairs are tried, the later state of each pair is the record, which ends the path.
    let first_tried = if tries_all_pairs { 1 } else { path.len() - 1 };
    for (position, &later) in path.iter().enumerate().skip(first_tried) {
        for &earlier in path[..position].iter().rev() {
            if covers(graph, later, earlier) {
                return Some(Pump { earlier, later });
            }
        }
    }
    None
}

/// Looks for a pump on random walks, since a wide net may have its first pump far deeper than a
/// breadth-first search gets. The walk that finds one stays in the graph, as its witness.
pub(super) fn pump_on_random_walks(graph: &mut Graph) -> Option<Pump> {
    let known_states = graph.states();
    // The seed is fixed, so that a net always gets the same answer.
    let seed = 0;
    let mut random = Rng::with_seed(seed);
    for _ in 0..known_states / STATES_PER_WALK {
        let start = random.usize(..known_states);
        if let Some(pump) = walk(graph, start, &mut random) {
            return Some(pump);
        }
        graph.truncate(known_states);
    }
    None
}

/// Fires random transitions, and adds each marking on the way to the graph.
fn walk(graph: &mut Graph, mut state: usize, random: &mut Rng) -> Option<Pump> {
    let mut enabled = Vec::new();
    for _ in 0..WALK_LENGTH {
        enabled.clear();
        graph.each_enabled(state, |transition| enabled.push(transition));
        let transition = *random.choice(&enabled)?;
        let mut marking = graph.packed_marking(state).to_vec();
        let fits = graph.packing.fire(&mut marking, transition);
        if !fits {
            return None;
        }
        let later = graph.states();
        graph.push_state(&marking, state);

        let mut looked_at = graph.ancestors(state).take(WALK_LENGTH);
        state = match looked_at.find(|earlier| covers(graph, later, *earlier)) {
            // The walk has gone round a cycle, which its witness can do without.
            Some(earlier) if graph.packed_marking(earlier) == marking => earlier,
            Some(earlier) => return Some(Pump { earlier, later }),
            None => later,
        };
    }
    None
}

/// Whether one state has at least the tokens of another in every place.
fn covers(graph: &Graph, later: usize, earlier: usize) -> bool {
    let later = graph.packed_marking(later);
    let earlier = graph.packed_marking(earlier);
    let mut words = later.iter().zip(earlier);
    words.all(|(word, other)| graph.packing.covers(*word, *other))
}
