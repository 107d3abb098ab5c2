//! What an observer can see of one dialogue of a protocol: the orders in which its messages may be
//! sent. A trace shows sends, but not when each message was received, so one *word* of observed
//! symbols may stand for many paths through the markings of the protocol's net.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use hashbrown::{HashMap, HashSet};

use super::net::graph::{Graph, INITIAL};
use super::protocol::{Protocol, RuleId};
use super::protocol_net::{Move, ProtocolNet};

/// One thing that an observer sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Symbol {
    /// A deadline passes.
    Timeout,
    /// A message is sent that matches the pattern with this index.
    Message(usize),
}

/// A set of markings, by their numbers.
pub(super) type Markings = BTreeSet<usize>;

/// One participant's part of a conversation, as the graph of its markings.
#[derive(Clone, Debug)]
pub struct Dialogue {
    /// The protocol.
    pub protocol: Protocol,
    /// The edges that leave each marking.
    edges: Vec<Vec<Edge>>,
    /// Whether each marking is an end of the protocol.
    is_final: Vec<bool>,
}

/// The firing of one transition of the net.
#[derive(Clone, Debug)]
struct Edge {
    to: usize,
    /// The move of a role that the transition stands for, if any.
    rule_move: Option<Move>,
    /// What an observer sees of it, if anything.
    symbol: Option<Symbol>,
}

/// How far a dialogue has come in showing a word.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
struct Position {
    marking: usize,
    /// How many symbols of the word it has shown.
    shown: usize,
}

const START: Position = Position {
    marking: INITIAL,
    shown: 0,
};

/// An edge that fits a word.
#[derive(Clone, Copy)]
struct Step {
    from: Position,
    to: Position,
    rule_move: Option<Move>,
}

impl Dialogue {
    /// The dialogue with the complete `graph` of a net. `symbols` says for each of the net's
    /// transitions what an observer sees of it.
    pub(super) fn new(
        protocol: Protocol,
        net: &ProtocolNet,
        graph: &Graph,
        symbols: &[Option<Symbol>],
    ) -> Self {
        let mut dialogue = Self {
            protocol,
            edges: Vec::new(),
            is_final: Vec::new(),
        };
        for marking in 0..graph.states() {
            let edges = graph.edges(marking).map(|edge| Edge {
                to: edge.to,
                rule_move: net.moves[edge.transition],
                symbol: symbols[edge.transition],
            });
            dialogue.edges.push(edges.collect());
            let is_final = net.net.is_end(&graph.marking(marking));
            dialogue.is_final.push(is_final);
        }
        dialogue.drop_dead_ends();
        dialogue
    }

    /// Drops the edges into markings from which no end can be reached. A protocol that has no end
    /// at all keeps every edge.
    fn drop_dead_ends(&mut self) {
        let mut can_end = self.is_final.clone();
        let mut has_changed = true;
        while has_changed {
            has_changed = false;
            // Most edges lead to higher numbers, so going backwards takes the fewest passes.
            for (marking, edges) in self.edges.iter().enumerate().rev() {
                if !can_end[marking] && edges.iter().any(|edge| can_end[edge.to]) {
                    can_end[marking] = true;
                    has_changed = true;
                }
            }
        }
        if can_end[INITIAL] {
            for edges in &mut self.edges {
                edges.retain(|edge| can_end[edge.to]);
            }
        }
    }

    /// The markings that it may be in before anything is seen.
    pub(super) fn initial_markings(&self) -> Markings {
        let mut markings = Markings::from([INITIAL]);
        self.add_unseen_successors(&mut markings);
        markings
    }

    /// Each symbol that may be seen next, with the markings that the dialogue may be in after it.
    pub(super) fn next_symbols(&self, markings: &Markings) -> BTreeMap<Symbol, Markings> {
        let mut next: BTreeMap<Symbol, Markings> = BTreeMap::new();
        for edge in markings.iter().flat_map(|marking| &self.edges[*marking]) {
            if let Some(symbol) = edge.symbol {
                next.entry(symbol).or_default().insert(edge.to);
            }
        }
        for markings in next.values_mut() {
            self.add_unseen_successors(markings);
        }
        next
    }

    /// Whether any of the markings is an end of the protocol.
    pub(super) fn may_have_ended(&self, markings: &Markings) -> bool {
        markings.iter().any(|marking| self.is_final[*marking])
    }

    /// Adds to a set every marking that can be reached from it by steps that an observer does not
    /// see.
    fn add_unseen_successors(&self, markings: &mut Markings) {
        let mut stack: Vec<usize> = markings.iter().copied().collect();
        while let Some(marking) = stack.pop() {
            for edge in &self.edges[marking] {
                if edge.symbol.is_none() && markings.insert(edge.to) {
                    stack.push(edge.to);
                }
            }
        }
    }

    /// The rules that can have been taken in a dialogue that showed a word and ended.
    pub fn rules_explaining(&self, word: &[Symbol]) -> BTreeSet<RuleId> {
        let steps = self.steps_showing(word);
        let mut can_end: HashSet<Position> = steps
            .iter()
            .map(|step| step.to)
            .filter(|position| self.is_end(*position, word))
            .collect();
        let mut has_changed = true;
        while has_changed {
            has_changed = false;
            for step in steps.iter().rev() {
                if can_end.contains(&step.to) && can_end.insert(step.from) {
                    has_changed = true;
                }
            }
        }
        steps
            .iter()
            .filter(|step| can_end.contains(&step.to))
            .filter_map(|step| step.rule_move)
            .map(|rule_move| RuleId {
                role: rule_move.role,
                rule: rule_move.rule,
            })
            .collect()
    }

    /// Every step that a dialogue can take while it shows a word or the start of it.
    fn steps_showing(&self, word: &[Symbol]) -> Vec<Step> {
        let mut steps = Vec::new();
        let mut queue = VecDeque::from([START]);
        let mut reached: HashSet<Position> = HashSet::from([START]);
        while let Some(position) = queue.pop_front() {
            for step in self.steps_from(position, word) {
                if reached.insert(step.to) {
                    queue.push_back(step.to);
                }
                steps.push(step);
            }
        }
        steps
    }

    /// The moves of a shortest dialogue that shows a word and ends, with each message received as
    /// soon as it can be.
    pub(super) fn moves_explaining(&self, word: &[Symbol]) -> Vec<Move> {
        let mut reached_by: HashMap<Position, Step> = HashMap::new();
        let mut queue = VecDeque::from([START]);
        while let Some(position) = queue.pop_front() {
            if self.is_end(position, word) {
                return moves_leading_to(position, &reached_by);
            }
            let mut steps = self.steps_from(position, word);
            // An observer sees nothing of a receipt, so this order tries receipts before sends.
            steps.sort_by_key(|step| step.to.shown);
            for step in steps {
                if step.to == START {
                    continue;
                }
                let is_new_position = reached_by.try_insert(step.to, step).is_ok();
                if is_new_position {
                    queue.push_back(step.to);
                }
            }
        }
        Vec::new()
    }

    /// The steps from a position that show nothing, or the next symbol of a word.
    fn steps_from(&self, from: Position, word: &[Symbol]) -> Vec<Step> {
        let mut steps = Vec::new();
        for edge in &self.edges[from.marking] {
            let shown = match &edge.symbol {
                None => from.shown,
                Some(symbol) if word.get(from.shown) == Some(symbol) => from.shown + 1,
                Some(_) => continue,
            };
            let marking = edge.to;
            steps.push(Step {
                from,
                to: Position { marking, shown },
                rule_move: edge.rule_move,
            });
        }
        steps
    }

    fn is_end(&self, position: Position, word: &[Symbol]) -> bool {
        position.shown == word.len() && self.is_final[position.marking]
    }
}

/// The moves from the start to a position, given the step by which each position was first reached.
fn moves_leading_to(mut position: Position, reached_by: &HashMap<Position, Step>) -> Vec<Move> {
    let mut moves = Vec::new();
    while let Some(step) = reached_by.get(&position) {
        if let Some(rule_move) = step.rule_move {
            moves.push(rule_move);
        }
        position = step.from;
    }
    moves.reverse();
    moves
}
