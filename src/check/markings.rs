//! The sets of markings that runs of a Petri net can be in. With silent or duplicate transitions a
//! run can be in many markings at once, so all are followed. Each set and each move is worked out once.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use crate::model::net::Net;
use crate::trace::text::Interner;

/// The most markings that a run can be in at once. Silent transitions of an unbounded net would
/// otherwise fill the memory.
pub(super) const MAX_MARKINGS: usize = 500_000;

/// The tokens in each place.
type Marking = Vec<u32>;

/// The number of a set of markings.
pub(super) type SetId = usize;

/// The set in which every run starts.
pub(super) const INITIAL_SET: SetId = 0;

/// The number of a name that visible transitions have.
pub(super) type Label = u32;

/// One step of a replay: an event with `label` comes while its run is in the set of markings `from`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Move {
    pub from: SetId,
    pub label: Label,
}

/// A transition that can fire, and the marking that it leads to.
struct Firing {
    transition: usize,
    after: Marking,
}

pub(super) struct MarkingSets<'n> {
    net: &'n Net,
    labels: Interner,
    transitions_by_label: Vec<Vec<usize>>,
    sets: Vec<BTreeSet<Marking>>,
    ids: HashMap<BTreeSet<Marking>, SetId>,
    /// Where each move that was tried leads, if anywhere.
    targets: HashMap<Move, Option<SetId>>,
    has_overflowed: bool,
}

impl<'n> MarkingSets<'n> {
    pub fn new(net: &'n Net) -> Self {
        let mut labels = Interner::default();
        let mut transitions_by_label = Vec::new();
        for (index, transition) in net.transitions.iter().enumerate() {
            if !transition.is_silent {
                let label = labels.id(&transition.name) as usize;
                transitions_by_label.resize(labels.count(), Vec::new());
                transitions_by_label[label].push(index);
            }
        }
        let mut sets = Self {
            net,
            labels,
            transitions_by_label,
            sets: Vec::new(),
            ids: HashMap::new(),
            targets: HashMap::new(),
            has_overflowed: false,
        };
        let initial = sets.silent_closure(vec![net.initial()]);
        sets.id_of(initial);
        sets
    }

    /// Whether a set grew past [`MAX_MARKINGS`], after which no answer can be trusted.
    pub fn has_overflowed(&self) -> bool {
        self.has_overflowed
    }

    #[inline]
    pub fn label(&self, name: &str) -> Option<Label> {
        self.labels.find(name)
    }

    /// The set that a move leads to; `None` if no transition with its label can fire.
    #[inline]
    pub fn target(&mut self, step: Move) -> Option<SetId> {
        if let Some(known) = self.targets.get(&step) {
            return *known;
        }
        let reached: Vec<Marking> = self.firings(step).map(|firing| firing.after).collect();
        let target = if reached.is_empty() {
            None
        } else {
            let set = self.silent_closure(reached);
            Some(self.id_of(set))
        };
        self.targets.insert(step, target);
        target
    }

    /// The transitions that a move can have fired. A transition may be listed more than once.
    pub fn transitions_of(&self, step: Move) -> impl Iterator<Item = usize> {
        self.firings(step).map(|firing| firing.transition)
    }

    /// The names of the visible transitions that can fire in a set.
    pub fn enabled_names(&self, from: SetId) -> Vec<String> {
        let mut enabled = Vec::new();
        for (label, name) in (0..).zip(self.labels.names()) {
            if self.firings(Move { from, label }).next().is_some() {
                enabled.push(name.to_owned());
            }
        }
        enabled
    }

    /// Whether a run may end in a set of markings. If the net names no final marking, a run may end
    /// where all tokens are in sinks, the places that nothing takes from. If it has no sink either,
    /// a run may end anywhere.
    pub fn can_end(&self, set: SetId) -> bool {
        let markings = &self.sets[set];
        if self.net.has_end() {
            return markings.iter().any(|marking| self.net.is_end(marking));
        }
        let mut is_sink = vec![true; self.net.places.len()];
        for transition in &self.net.transitions {
            for (place, _) in &transition.takes {
                is_sink[*place] = false;
            }
        }
        if !is_sink.contains(&true) {
            return true;
        }
        markings.iter().any(|marking| {
            let mut places = marking.iter().zip(&is_sink);
            places.all(|(tokens, is_sink)| *tokens == 0 || *is_sink)
        })
    }

    fn firings(&self, step: Move) -> impl Iterator<Item = Firing> {
        let labelled = &self.transitions_by_label[step.label as usize];
        self.sets[step.from].iter().flat_map(move |marking| {
            labelled.iter().filter_map(move |&transition| {
                let fired = self.net.transitions[transition].fire(marking);
                fired.map(|after| Firing { transition, after })
            })
        })
    }

    /// The given markings, and every marking that silent transitions can reach from them.
    fn silent_closure(&mut self, mut unexplored: Vec<Marking>) -> BTreeSet<Marking> {
        let mut set: BTreeSet<Marking> = unexplored.iter().cloned().collect();
        while let Some(marking) = unexplored.pop() {
            for transition in &self.net.transitions {
                if transition.is_silent
                    && let Some(next) = transition.fire(&marking)
                    && set.insert(next.clone())
                {
                    unexplored.push(next);
                }
            }
            if set.len() > MAX_MARKINGS {
                self.has_overflowed = true;
                break;
            }
        }
        set
    }

    fn id_of(&mut self, set: BTreeSet<Marking>) -> SetId {
        if let Some(id) = self.ids.get(&set) {
            return *id;
        }
        let id = self.sets.len();
        self.ids.insert(set.clone(), id);
        self.sets.push(set);
        id
    }
}
