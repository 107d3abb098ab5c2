//! Builds the reachability graph of a net. It goes breadth first, so that the path to each marking
//! is a shortest one. Everything here runs once for each state or edge, and is tuned.

use super::graph::{Ending, Graph, INITIAL, Pump};
use super::marking_table::{MarkingTable, hash};
use super::petri::Net;
use super::unbounded;
use crate::size::GIB;

/// How many states are expanded before their successors are looked up. The look-ups miss the
/// cache, and doing many together lets their waits for memory overlap.
const BLOCK_STATES: usize = 32;

/// The most states or edges. Their numbers are `u32`s. The limit is half of that range, since it is
/// only tested between blocks, and a block may add many.
const MAX_STATES_OR_EDGES: usize = 2_usize.pow(31);

/// The states after which random walks are first tried. A smaller graph is done in a moment.
const STATES_BEFORE_WALKS: usize = 262_144;

/// By what factor the graph grows between rounds of walks, so that a bounded net gets few of them.
const GROWTH_BETWEEN_WALKS: usize = 8;

/// Where an exploration gives up.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most markings.
    pub states: usize,
    /// The most bytes for them and their edges.
    pub bytes: usize,
}

impl Default for Limits {
    /// About what the memory of a laptop allows.
    fn default() -> Self {
        Self {
            states: 50_000_000,
            bytes: 4 * GIB,
        }
    }
}

/// A place got more tokens than its field holds.
struct Overflow;

/// Explores a net. It packs markings into the narrowest fields first, and starts again with wider
/// fields whenever a place overflows.
pub(in crate::model) fn explore(net: &Net, limits: Limits) -> Graph {
    let mut least_capacity = 1;
    loop {
        let mut explorer = Explorer::new(Graph::new(net, least_capacity));
        let outcome = explorer.run(limits);
        let mut graph = explorer.graph;
        graph.ending = match outcome {
            Ok(ending) => ending,
            Err(Overflow) if graph.packing.is_widest() => Ending::Limit,
            Err(Overflow) => {
                least_capacity = graph.packing.capacity() + 1;
                continue;
            }
        };
        return graph;
    }
}

/// The successors of some states, before they are looked up.
#[derive(Default)]
struct Block {
    successors: Vec<Successor>,
    /// The packed marking of each successor, one after the other.
    markings: Vec<u64>,
    /// For each state of the block, the graph's count of edges once the state's edges are added.
    edge_ends: Vec<u32>,
}

struct Successor {
    parent: usize,
    hash: u64,
}

impl Block {
    /// Fills the block by firing each enabled transition of the next states that are not yet
    /// expanded.
    #[inline(always)]
    fn fill(&mut self, graph: &Graph) -> Result<(), Overflow> {
        self.successors.clear();
        self.markings.clear();
        self.edge_ends.clear();

        let first = graph.expanded();
        let end = graph.states().min(first + BLOCK_STATES);
        let mut all_fit = true;
        for parent in first..end {
            let marking = graph.packed_marking(parent);
            graph.packing.each_enabled(marking, |transition| {
                let successor = append(&mut self.markings, marking);
                all_fit &= graph.packing.fire(successor, transition);
                let hash = hash(successor);
                self.successors.push(Successor { parent, hash });
            });
            let edge_count = graph.edge_count() + self.successors.len();
            self.edge_ends.push(edge_count as u32);
        }
        if all_fit { Ok(()) } else { Err(Overflow) }
    }
}

/// Appends a copy of `marking` to `markings`, and gives the copy.
#[inline(always)]
fn append<'a>(markings: &'a mut Vec<u64>, marking: &[u64]) -> &'a mut [u64] {
    let start = markings.len();
    // Many nets fit in one word, which is too little for a call of `memcpy`.
    if let [word] = marking {
        markings.push(*word);
    } else {
        markings.extend_from_slice(marking);
    }
    &mut markings[start..]
}

struct Explorer {
    graph: Graph,
    table: MarkingTable,
    /// The graph's `max_tokens` in every field, to test a whole word against the record at once.
    packed_record: u64,
}

impl Explorer {
    fn new(graph: Graph) -> Self {
        let mut table = MarkingTable::new();
        // The table is empty, so no known marking is the same.
        let is_same = |_| false;
        table.find_or_insert(hash(graph.packed_marking(INITIAL)), INITIAL, is_same);
        Self {
            table,
            packed_record: graph.packing.in_every_field(graph.max_tokens),
            graph,
        }
    }

    fn run(&mut self, limits: Limits) -> Result<Ending, Overflow> {
        let mut block = Block::default();
        let mut states_at_next_walks = STATES_BEFORE_WALKS;
        while self.graph.expanded() < self.graph.states() {
            if self.is_past(limits) {
                return Ok(Ending::Limit);
            }
            if self.graph.states() > states_at_next_walks {
                states_at_next_walks *= GROWTH_BETWEEN_WALKS;
                if let Some(pump) = unbounded::pump_on_random_walks(&mut self.graph) {
                    return Ok(Ending::Unbounded(pump));
                }
            }
            block.fill(&self.graph)?;
            if let Some(pump) = self.add_block(&block) {
                return Ok(Ending::Unbounded(pump));
            }
        }
        Ok(Ending::Complete)
    }

    fn is_past(&self, limits: Limits) -> bool {
        let states = self.graph.states();
        let bytes = self.graph.bytes() + self.table.bytes();
        let is_too_many_to_number = states.max(self.graph.edge_count()) > MAX_STATES_OR_EDGES;
        states > limits.states || bytes > limits.bytes || is_too_many_to_number
    }

    /// Adds a block's edges to the graph, with the states that are new. Stops if it finds a pump.
    #[inline(always)]
    fn add_block(&mut self, block: &Block) -> Option<Pump> {
        let most_states = self.graph.states() + block.successors.len();
        self.table.grow_to_hold(most_states);
        let hashes = block.successors.iter().map(|successor| successor.hash);
        self.table.prefetch(hashes);

        let markings = block.markings.chunks_exact(self.graph.packing.words());
        for (marking, successor) in markings.zip(&block.successors) {
            // For a few words, a loop is faster than the `memcmp` that `==` calls.
            let is_same = |known| self.graph.packed_marking(known).iter().eq(marking);
            let new_state = self.graph.states();
            let state = self
                .table
                .find_or_insert(successor.hash, new_state, is_same);
            if state == new_state {
                self.graph.push_state(marking, successor.parent);
                if self.beats_record(marking) {
                    self.raise_record(state);
                    if let Some(pump) = unbounded::pump_before_record(&self.graph, state) {
                        return Some(pump);
                    }
                }
            }
            self.graph.push_edge(state);
        }
        self.graph.mark_expanded(&block.edge_ends);
        None
    }

    /// Whether a marking has more tokens in some place than any place has had.
    #[inline(always)]
    fn beats_record(&self, marking: &[u64]) -> bool {
        let is_within_record = |word: &u64| self.graph.packing.covers(self.packed_record, *word);
        !marking.iter().all(is_within_record)
    }

    fn raise_record(&mut self, state: usize) {
        let max_tokens = self.graph.marking(state).into_iter().max().unwrap_or(0);
        self.graph.max_tokens = max_tokens;
        self.packed_record = self.graph.packing.in_every_field(max_tokens);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::net::{Place, Transition};

    /// A net of 32 places, which leaves room for one token in each field. Its one transition
    /// takes the token of the first place, and gives one to each of some places.
    fn net_giving_to(places: &[usize]) -> Net {
        let mut net = Net {
            places: vec![Place::default(); 32],
            ..Net::default()
        };
        net.places[0].tokens = 1;
        net.places[1].tokens = 1;
        net.add_transition(Transition {
            takes: vec![(0, 1)],
            gives: places.iter().map(|place| (*place, 1)).collect(),
            ..Transition::default()
        });
        net
    }

    #[test]
    fn an_overflow_starts_again_with_wider_fields() {
        let graph = explore(&net_giving_to(&[1]), Limits::default());
        assert_eq!(graph.ending, Ending::Complete);
        assert_eq!(graph.states(), 2);
        assert_eq!(graph.max_tokens, 2);
        let after_firing = 1;
        let tokens_in_first_places = &graph.marking(after_firing)[..3];
        assert_eq!(tokens_in_first_places, [0, 2, 0]);
        let only_transition = 0;
        assert_eq!(graph.path(after_firing), [only_transition]);
    }

    #[test]
    fn a_transition_that_only_adds_tokens_is_a_pump() {
        let graph = explore(&net_giving_to(&[0, 1]), Limits::default());
        let pump = Pump {
            earlier: 0,
            later: 1,
        };
        assert_eq!(graph.ending, Ending::Unbounded(pump));
    }

    #[test]
    fn a_limit_is_passed_only_by_more_states_than_it_allows() {
        let ending_with = |states| {
            let limits = Limits {
                states,
                ..Limits::default()
            };
            explore(&net_giving_to(&[2]), limits).ending
        };
        assert_eq!(ending_with(1), Ending::Limit);
        assert_eq!(ending_with(2), Ending::Complete);
    }
}
