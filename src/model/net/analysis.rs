//! The properties of a net, each with a firing sequence that shows its failure. `docs/models.md`
//! defines them. What the explored part cannot settle is unknown, and never guessed.

use std::{panic, thread};

use smallvec::SmallVec;

pub use super::answers::{Answer, Answers, Witness};
use super::explore::{Limits, explore};
pub use super::goal::Goal;
use super::graph::{Ending, Graph, INITIAL};
use super::petri::Net;
use super::{cycles, liveness};
use crate::trace::text::listed;

// The most names in each kind of claim, so that it stays about a line long.
const MAX_GROWING_PLACES: usize = 4;
const MAX_STUCK_PLACES: usize = 8;
const MAX_UNUSED_TRANSITIONS: usize = 6;

/// The size of a net's whole reachability graph.
#[derive(Clone, Copy, Debug)]
pub struct GraphSize {
    /// How many markings it has.
    pub states: usize,
    /// How many firings lead from one to another.
    pub edges: usize,
    /// The most tokens in one place.
    pub max_tokens: u32,
}

/// What exploring a net showed.
pub struct Analysis {
    /// The size of the graph, if all of it was seen.
    pub size: Option<GraphSize>,
    /// How many markings were seen.
    pub states_seen: usize,
    /// The net's properties.
    pub answers: Answers,
}

impl Analysis {
    /// Explores a net and answers each question.
    pub fn of(net: &Net, limits: Limits, goal: Option<&Goal>) -> Self {
        let graph = explore(net, limits);
        let analyzer = Analyzer { net, graph: &graph };
        let size = if graph.is_complete() {
            Some(GraphSize {
                states: graph.states(),
                edges: graph.edge_count(),
                max_tokens: graph.max_tokens,
            })
        } else {
            None
        };
        Self {
            size,
            states_seen: graph.states(),
            answers: analyzer.answers(goal),
        }
    }
}

struct Analyzer<'a> {
    net: &'a Net,
    graph: &'a Graph,
}

impl Analyzer<'_> {
    fn answers(&self, goal: Option<&Goal>) -> Answers {
        let deadlock = self.deadlock();
        let never_enabled = self.never_enabled();
        // Liveness, persistence and fairness may each go through the whole graph, so two threads
        // share the work.
        let (live, (persistent, fair)) = thread::scope(|scope| {
            let others = scope.spawn(|| (self.persistent(), self.fair()));
            let live = self.live(deadlock.as_ref(), &never_enabled);
            match others.join() {
                Ok(others) => (live, others),
                Err(payload) => panic::resume_unwind(payload),
            }
        });
        Answers {
            bounded: self.no_if_found(self.pump()),
            deadlock: self.yes_if_found(deadlock),
            live,
            quasi_live: self.quasi_live(&never_enabled),
            persistent,
            fair,
            reachable: goal.map(|goal| self.yes_if_found(self.reaching(goal))),
        }
    }

    /// The answer to a question that one example settles with yes.
    fn yes_if_found(&self, example: Option<Witness>) -> Answer {
        match example {
            Some(witness) => Answer::Yes(Some(witness)),
            None if self.graph.is_complete() => Answer::No(None),
            None => Answer::Unknown,
        }
    }

    /// The answer to a question that one counterexample settles with no.
    fn no_if_found(&self, counterexample: Option<Witness>) -> Answer {
        match counterexample {
            Some(witness) => Answer::No(Some(witness)),
            None if self.graph.is_complete() => Answer::Yes(None),
            None => Answer::Unknown,
        }
    }

    fn witness(&self, state: usize, claim: String) -> Witness {
        Witness {
            claim,
            path: self.graph.path(state),
            repeated: Vec::new(),
        }
    }

    fn transition_name(&self, transition: usize) -> &str {
        &self.net.transitions[transition].name
    }

    /// A sequence that piles up tokens when it is repeated, if the exploration found one.
    fn pump(&self) -> Option<Witness> {
        let Ending::Unbounded(pump) = self.graph.ending else {
            return None;
        };
        let before = self.graph.marking(pump.earlier);
        let after = self.graph.marking(pump.later);
        let growing = (0..self.net.places.len())
            .filter(|place| after[*place] > before[*place])
            .map(|place| &self.net.places[place].name);
        let names = listed(growing, MAX_GROWING_PLACES);

        let claim = format!("tokens pile up without end in {names}");
        let mut witness = self.witness(pump.earlier, claim);
        witness.repeated = self.graph.path(pump.later).split_off(witness.path.len());
        Some(witness)
    }

    /// The first state in which nothing can fire, and the net has not ended.
    fn deadlock(&self) -> Option<Witness> {
        let state = (0..self.graph.expanded())
            .filter(|state| self.graph.successors(*state).is_empty())
            .find(|state| !self.net.is_end(&self.graph.marking(*state)))?;
        let marking = self.graph.marking(state);
        let stuck = self
            .net
            .marked_places(&marking)
            .filter(|place| !place.is_at_rest)
            .map(|place| &place.name);
        let names = listed(stuck, MAX_STUCK_PLACES);
        let claim = if names.is_empty() {
            "nothing can fire".to_owned()
        } else {
            format!("nothing can fire, with tokens in {names}")
        };
        Some(self.witness(state, claim))
    }

    /// The transitions that are enabled in none of the states that were reached.
    fn never_enabled(&self) -> Vec<usize> {
        let count = self.net.transitions.len();
        let mut was_enabled = vec![false; count];
        let mut remaining = count;
        for state in 0..self.graph.states() {
            self.graph.each_enabled(state, |transition| {
                if !was_enabled[transition] {
                    was_enabled[transition] = true;
                    remaining -= 1;
                }
            });
            if remaining == 0 {
                break;
            }
        }
        (0..count)
            .filter(|transition| !was_enabled[*transition])
            .collect()
    }

    fn quasi_live(&self, never_enabled: &[usize]) -> Answer {
        if never_enabled.is_empty() {
            return Answer::Yes(None);
        }
        if !self.graph.is_complete() {
            return Answer::Unknown;
        }
        let transitions = never_enabled.iter();
        let names = transitions.map(|transition| self.transition_name(*transition));
        let claim = format!("never enabled: {}", listed(names, MAX_UNUSED_TRANSITIONS));
        self.no_if_found(Some(self.witness(INITIAL, claim)))
    }

    fn live(&self, deadlock: Option<&Witness>, never_enabled: &[usize]) -> Answer {
        if !self.graph.is_complete() {
            // In a part of the graph, only a deadlock shows that a transition is dead.
            if self.net.transitions.is_empty() {
                return Answer::Unknown;
            }
            return self.no_if_found(deadlock.cloned());
        }
        if !never_enabled.is_empty() {
            // What shows that the net is not quasi-live shows that it is not live.
            return self.quasi_live(never_enabled);
        }
        let Some(dead) = liveness::first_dead_transition(self.graph) else {
            return Answer::Yes(None);
        };
        let name = self.transition_name(dead.transition);
        let claim = format!("`{name}` can never fire again");
        self.no_if_found(Some(self.witness(dead.state, claim)))
    }

    fn persistent(&self) -> Answer {
        if !self.has_shared_input() {
            return Answer::Yes(None);
        }
        let conflict = (0..self.graph.expanded()).find_map(|state| self.conflict_in(state));
        self.no_if_found(conflict)
    }

    /// Whether two transitions take from one place. If none do, none can ever disable another.
    fn has_shared_input(&self) -> bool {
        let mut takers = vec![0; self.net.places.len()];
        for transition in &self.net.transitions {
            for &(place, _weight) in &transition.takes {
                takers[place] += 1;
            }
        }
        takers.iter().any(|count| *count > 1)
    }

    /// The first conflict in a state: two transitions are enabled, and firing one disables the
    /// other.
    fn conflict_in(&self, state: usize) -> Option<Witness> {
        let mut enabled = SmallVec::<[usize; 16]>::new();
        self.graph
            .each_enabled(state, |transition| enabled.push(transition));
        for (&fired, &next) in enabled.iter().zip(self.graph.successors(state)) {
            let marking = self.graph.packed_marking(next as usize);
            for &other in &enabled {
                if other != fired && !self.graph.packing.is_enabled(marking, other) {
                    let fired = self.transition_name(fired);
                    let other = self.transition_name(other);
                    let claim = format!("firing `{fired}` disables `{other}`");
                    return Some(self.witness(state, claim));
                }
            }
        }
        None
    }

    fn fair(&self) -> Answer {
        if self.graph.is_complete() {
            self.no_if_found(self.starving_cycle())
        } else {
            self.no_if_found(self.starving_pump())
        }
    }

    /// A cycle that leaves some transition out.
    fn starving_cycle(&self) -> Option<Witness> {
        if !cycles::has_cycle(self.graph) {
            return None;
        }
        for starved in 0..self.net.transitions.len() {
            if let Some(state) = cycles::state_on_cycle(self.graph, Some(starved)) {
                let mut witness = self.witness(state, self.starvation_claim(starved));
                witness.repeated = cycles::shortest_cycle(self.graph, state, starved);
                return Some(witness);
            }
        }
        None
    }

    /// The pump of an unbounded net, if it leaves some transition out.
    fn starving_pump(&self) -> Option<Witness> {
        let mut pump = self.pump()?;
        let mut transitions = 0..self.net.transitions.len();
        let starved = transitions.find(|transition| !pump.repeated.contains(transition))?;
        pump.claim = self.starvation_claim(starved);
        Some(pump)
    }

    fn starvation_claim(&self, starved: usize) -> String {
        let name = self.transition_name(starved);
        format!("`{name}` can be left out for ever")
    }

    /// The first state that meets a goal.
    fn reaching(&self, goal: &Goal) -> Option<Witness> {
        let mut states = 0..self.graph.states();
        let state = states.find(|state| goal.is_met_by(&self.graph.marking(*state)))?;
        Some(self.witness(state, "the goal is reached".into()))
    }
}
