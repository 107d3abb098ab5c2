//! Petri nets: reading and writing them, exploring their markings, and deciding their properties.

pub mod analysis;
mod components;
pub mod explore;
pub mod export;
mod packing;
pub mod pnml;

use super::Machine;

/// A place.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// Its name.
    pub name: String,
    /// Its tokens at the start.
    pub tokens: u32,
    /// Whether the net may have ended while it holds tokens.
    pub is_at_rest: bool,
    /// Whether a token here ends the net, whatever else is going on.
    pub ends_all: bool,
}

/// Places with a number of tokens each.
pub type Arcs = Vec<(usize, u32)>;

/// A transition.
#[derive(Clone, Debug, Default)]
pub struct Transition {
    /// Its name, which is the action that it logs.
    pub name: String,
    /// Whether it logs nothing.
    pub is_silent: bool,
    /// The tokens that it takes.
    pub takes: Arcs,
    /// The tokens that it gives.
    pub gives: Arcs,
}

impl Transition {
    pub(super) fn add_arc(arcs: &mut Arcs, place: usize, weight: u32) {
        match arcs.iter_mut().find(|(known, _)| *known == place) {
            Some((_, known)) => *known = known.saturating_add(weight),
            None => arcs.push((place, weight)),
        }
    }

    /// The marking after it has fired, if it is enabled.
    pub fn fire(&self, marking: &[u32]) -> Option<Vec<u32>> {
        let mut next = self
            .takes
            .iter()
            .all(|(place, weight)| marking[*place] >= *weight)
            .then(|| marking.to_vec())?;
        self.takes
            .iter()
            .for_each(|(place, weight)| next[*place] -= weight);
        self.gives
            .iter()
            .for_each(|(place, weight)| next[*place] = next[*place].saturating_add(*weight));
        Some(next)
    }
}

/// A place/transition net.
#[derive(Clone, Debug, Default)]
pub struct Net {
    /// Its name.
    pub name: String,
    /// Its places.
    pub places: Vec<Place>,
    /// Its transitions.
    pub transitions: Vec<Transition>,
    /// The markings in which it has ended, where its file names any.
    pub finals: Vec<Vec<u32>>,
}

impl Net {
    /// The marking at the start.
    pub fn initial(&self) -> Vec<u32> {
        self.places.iter().map(|place| place.tokens).collect()
    }

    /// Whether the net says where it ends.
    pub fn has_end(&self) -> bool {
        !self.finals.is_empty() || self.places.iter().any(|place| place.is_at_rest)
    }

    /// Whether a marking is an end of the net, and so no deadlock.
    pub fn is_end(&self, marking: &[u32]) -> bool {
        let mut marked = self
            .places
            .iter()
            .zip(marking)
            .filter(|(_, tokens)| **tokens > 0)
            .map(|(place, _)| place);
        match self.finals.is_empty() {
            true => {
                self.has_end()
                    && (marked.clone().any(|place| place.ends_all)
                        || marked.all(|place| place.is_at_rest))
            }
            false => self.finals.iter().any(|end| end == marking),
        }
    }

    /// The net of a check: a protocol's with so many participants, or else a place for each state.
    pub fn of(machine: &Machine, participants: usize) -> Self {
        if let Some(dialogue) = &machine.dialogue {
            return dialogue.protocol.society(participants).0;
        }
        let places = machine.states.iter().enumerate().map(|(at, state)| Place {
            name: state.name.clone(),
            tokens: u32::from(at == 0),
            is_at_rest: state.is_final,
            ends_all: false,
        });
        let ways = machine
            .states
            .iter()
            .enumerate()
            .flat_map(|(from, state)| state.transitions.iter().map(move |way| (from, way)));
        let transitions = ways.map(|(from, way)| Transition {
            name: machine.patterns[way.pattern].label.clone(),
            is_silent: false,
            takes: vec![(from, 1)],
            gives: vec![(way.to, 1)],
        });
        Self {
            name: machine.name.clone(),
            places: places.collect(),
            transitions: transitions.collect(),
            finals: Vec::new(),
        }
    }
}
