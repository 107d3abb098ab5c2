//! The reachability graph of a net. A *state* is a marking that was reached, by its number.
//! There may be tens of millions, so markings are packed and an edge is only its target.

use super::packing::Packing;
use super::petri::Net;

/// The state of the initial marking.
pub const INITIAL: usize = 0;

/// Why an exploration ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// Every state has been expanded.
    Complete,
    /// The net has infinitely many markings.
    Unbounded(Pump),
    /// A limit was reached.
    Limit,
}

/// Two states that show a net to be unbounded. The later state is reached from the earlier one. It
/// has at least as many tokens in every place, and more in some. So the firings between the two can
/// be repeated for ever.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pump {
    pub earlier: usize,
    pub later: usize,
}

/// The firing of a transition in some state.
#[derive(Clone, Copy)]
pub struct Edge {
    pub transition: usize,
    pub to: usize,
}

/// The states that were reached, and the edges of those that were expanded.
pub struct Graph {
    pub(super) packing: Packing,
    /// The packed marking of each state, one after the other.
    markings: Vec<u64>,
    /// The state from which each was first reached.
    parents: Vec<u32>,
    /// The target of each edge, in the order of their sources and then of their transitions.
    targets: Vec<u32>,
    /// For each expanded state, where its edges end in `targets`.
    edge_ends: Vec<u32>,
    /// The most tokens that any place has had.
    pub max_tokens: u32,
    pub ending: Ending,
}

impl Graph {
    /// A graph with only the initial marking, in fields that hold at least `tokens`.
    pub(super) fn new(net: &Net, tokens: u32) -> Self {
        let packing = Packing::new(net, tokens);
        let initial = net.initial();
        Self {
            markings: packing.pack(initial.iter().copied().enumerate()),
            packing,
            parents: vec![INITIAL as u32],
            targets: Vec::new(),
            edge_ends: Vec::new(),
            max_tokens: initial.into_iter().max().unwrap_or(0),
            ending: Ending::Limit,
        }
    }

    /// Adds a state, whose number is the next one.
    #[inline(always)]
    pub(super) fn push_state(&mut self, marking: &[u64], parent: usize) {
        // A marking is a few words, for which a loop is faster than a call of `memcpy`.
        self.markings.extend(marking.iter().copied());
        self.parents.push(parent as u32);
    }

    /// Drops all states but the first `states`. No edge may lead to a dropped state.
    pub(super) fn truncate(&mut self, states: usize) {
        self.markings.truncate(states * self.packing.words());
        self.parents.truncate(states);
    }

    #[inline(always)]
    pub(super) fn push_edge(&mut self, to: usize) {
        self.targets.push(to as u32);
    }

    /// Records the next states as expanded. `edge_ends` says where each state's edges end in
    /// `targets`.
    pub(super) fn mark_expanded(&mut self, edge_ends: &[u32]) {
        self.edge_ends.extend_from_slice(edge_ends);
    }

    /// How many states were reached.
    #[inline]
    pub fn states(&self) -> usize {
        self.parents.len()
    }

    /// How many states were expanded. They are the first ones.
    #[inline]
    pub fn expanded(&self) -> usize {
        self.edge_ends.len()
    }

    #[inline]
    pub fn edge_count(&self) -> usize {
        self.targets.len()
    }

    /// The memory that the graph takes, plus the memory that its analysis will need.
    pub(super) fn bytes(&self) -> usize {
        // A state takes 8 bytes for its parent and the end of its edges, and the analysis adds
        // about 16.
        const BYTES_PER_STATE: usize = 24;
        let markings = size_of_val(&self.markings[..]);
        let edges = size_of_val(&self.targets[..]);
        markings + edges + BYTES_PER_STATE * self.states()
    }

    /// Whether it holds every marking and edge of the net.
    pub fn is_complete(&self) -> bool {
        self.ending == Ending::Complete
    }

    #[inline(always)]
    pub(super) fn packed_marking(&self, state: usize) -> &[u64] {
        let words = self.packing.words();
        let start = state * words;
        &self.markings[start..start + words]
    }

    /// The tokens in each place.
    pub fn marking(&self, state: usize) -> Vec<u32> {
        self.packing.unpack(self.packed_marking(state))
    }

    /// Calls `visit` with each transition that is enabled in a state, in order.
    #[inline(always)]
    pub(super) fn each_enabled(&self, state: usize, visit: impl FnMut(usize)) {
        self.packing.each_enabled(self.packed_marking(state), visit);
    }

    #[inline(always)]
    pub(super) fn is_enabled(&self, state: usize, transition: usize) -> bool {
        let marking = self.packed_marking(state);
        self.packing.is_enabled(marking, transition)
    }

    /// The successors of an expanded state, in the order of their transitions.
    #[inline]
    pub(super) fn successors(&self, state: usize) -> &[u32] {
        let start = match state {
            INITIAL => 0,
            _ => self.edge_ends[state - 1],
        };
        let end = self.edge_ends[state];
        &self.targets[start as usize..end as usize]
    }

    /// The edges of a state that was expanded. Their transitions are not stored, but found again.
    pub fn edges(&self, state: usize) -> impl Iterator<Item = Edge> {
        let transitions = 0..self.packing.transition_count();
        transitions
            .filter(move |transition| self.is_enabled(state, *transition))
            .zip(self.successors(state))
            .map(|(transition, to)| Edge {
                transition,
                to: *to as usize,
            })
    }

    fn parent(&self, state: usize) -> Option<usize> {
        match state {
            INITIAL => None,
            _ => Some(self.parents[state] as usize),
        }
    }

    /// A state, its parent, and so on back to the initial one.
    pub(super) fn ancestors(&self, state: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(state), |state| self.parent(*state))
    }

    /// The firing sequence by which a state was first reached.
    pub fn path(&self, mut state: usize) -> Vec<usize> {
        let mut path = Vec::new();
        while let Some(parent) = self.parent(state) {
            let mut transitions = 0..self.packing.transition_count();
            if let Some(fired) =
                transitions.find(|fired| self.firing_leads_to(parent, *fired, state))
            {
                path.push(fired);
            }
            state = parent;
        }
        path.reverse();
        path
    }

    /// Whether firing a transition in one state leads to another.
    fn firing_leads_to(&self, from: usize, transition: usize, to: usize) -> bool {
        if !self.is_enabled(from, transition) {
            return false;
        }
        let mut marking = self.packed_marking(from).to_vec();
        let fits = self.packing.fire(&mut marking, transition);
        fits && marking == self.packed_marking(to)
    }
}
