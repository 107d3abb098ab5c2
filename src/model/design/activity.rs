//! An activity diagram, and its Petri net by the two tables of Houhamdi and Athamena (2012).
//!
//! Actions, forks and joins become transitions, and the other nodes places. An edge between a place
//! and a transition is an arc. One between two places gets a silent transition in its middle, and
//! one between two transitions a place.

use crate::model::net::{Net, NetNode, Place, Transition};

/// The name of a node that has none of its own. The net numbers such a node.
pub(in crate::model) const UNNAMED: &str = "";

/// An edge of a diagram moves one token at a time.
const ARC_WEIGHT: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodeKind {
    Initial,
    /// Ends the whole activity.
    Final,
    /// Ends one flow.
    FlowFinal,
    Decision,
    Merge,
    /// Holds data or messages between actions.
    Object,
    Action,
    Fork,
    Join,
}

impl NodeKind {
    /// Whether such a node becomes a transition, and not a place.
    pub fn is_transition(self) -> bool {
        matches!(self, Self::Action | Self::Fork | Self::Join)
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    /// Its name. If that is empty, the net numbers it.
    pub name: String,
    pub kind: NodeKind,
    /// Its tokens at the start.
    pub tokens: u32,
    /// Whether the activity may have ended while a token lies here.
    pub is_at_rest: bool,
}

impl Node {
    /// A node that starts and ends as is usual for its kind.
    pub fn new(name: impl Into<String>, kind: NodeKind) -> Self {
        use NodeKind::{Final, FlowFinal, Initial, Object};
        Self {
            name: name.into(),
            kind,
            tokens: if kind == Initial { 1 } else { 0 },
            is_at_rest: matches!(kind, Final | FlowFinal | Object),
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Edge {
    from: usize,
    to: usize,
}

#[derive(Clone, Debug)]
pub struct ActivityDiagram {
    name: String,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

impl ActivityDiagram {
    /// A diagram with no nodes yet.
    pub fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            nodes: Vec::new(),
            edges: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Adds a node with the defaults of its kind, and gives its number.
    pub fn add(&mut self, name: impl Into<String>, kind: NodeKind) -> usize {
        self.add_node(Node::new(name, kind))
    }

    /// Adds a node, and gives its number.
    pub fn add_node(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn connect(&mut self, from: usize, to: usize) {
        self.edges.push(Edge { from, to });
    }

    /// Adds an edge from each of some nodes to the next.
    pub fn connect_path(&mut self, nodes: &[usize]) {
        for pair in nodes.windows(2) {
            self.connect(pair[0], pair[1]);
        }
    }

    pub fn to_net(&self) -> Net {
        self.translate().net
    }

    /// The diagram's net, with where its transitions come from.
    pub fn translate(&self) -> Translation {
        let mut translation = Translation {
            net: Net::named(&self.name),
            origins: Vec::new(),
        };
        let mut net_nodes = Vec::new();
        for (number, node) in self.nodes.iter().enumerate() {
            net_nodes.push(if node.kind.is_transition() {
                NetNode::Transition(translation.add_transition(node, Some(number)))
            } else {
                NetNode::Place(translation.add_place(node))
            });
        }
        for edge in &self.edges {
            translation.add_edge(net_nodes[edge.from], net_nodes[edge.to]);
        }
        translation
    }
}

/// The net of a diagram.
pub struct Translation {
    pub net: Net,
    /// For each transition, the node that it is; `None` if it is in the middle of an edge.
    pub origins: Vec<Option<usize>>,
}

impl Translation {
    fn add_place(&mut self, node: &Node) -> usize {
        let name = match node.name.as_str() {
            UNNAMED => format!("p{}", self.net.places.len() + 1),
            name => name.to_owned(),
        };
        self.net.add_place(Place {
            name,
            tokens: node.tokens,
            is_at_rest: node.is_at_rest,
            ends_all: node.kind == NodeKind::Final,
        })
    }

    fn add_transition(&mut self, node: &Node, origin: Option<usize>) -> usize {
        let name = match node.name.as_str() {
            UNNAMED => format!("t{}", self.net.transitions.len() + 1),
            name => name.to_owned(),
        };
        self.origins.push(origin);
        self.net.add_transition(Transition {
            name,
            is_silent: node.kind != NodeKind::Action,
            ..Transition::default()
        })
    }

    fn add_edge(&mut self, from: NetNode, to: NetNode) {
        match (from, to) {
            (NetNode::Place(place), NetNode::Transition(transition)) => {
                self.net.transitions[transition].add_input(place, ARC_WEIGHT);
            }
            (NetNode::Transition(transition), NetNode::Place(place)) => {
                self.net.transitions[transition].add_output(place, ARC_WEIGHT);
            }
            (NetNode::Place(from), NetNode::Place(to)) => {
                // A join becomes a silent transition.
                let origin = None;
                let middle = self.add_transition(&Node::new(UNNAMED, NodeKind::Join), origin);
                self.net.transitions[middle].add_input(from, ARC_WEIGHT);
                self.net.transitions[middle].add_output(to, ARC_WEIGHT);
            }
            (NetNode::Transition(from), NetNode::Transition(to)) => {
                // A merge becomes a place with no tokens.
                let middle = self.add_place(&Node::new(UNNAMED, NodeKind::Merge));
                self.net.transitions[from].add_output(middle, ARC_WEIGHT);
                self.net.transitions[to].add_input(middle, ARC_WEIGHT);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edge_between_like_nodes_gets_a_node_in_its_middle() {
        let mut diagram = ActivityDiagram::named("order");
        let path = [
            diagram.add("start", NodeKind::Initial),
            diagram.add("again", NodeKind::Merge),
            diagram.add("pay", NodeKind::Action),
            diagram.add("ship", NodeKind::Action),
        ];
        diagram.connect_path(&path);
        let Translation { net, origins } = diagram.translate();

        let places: Vec<&str> = net.places.iter().map(|place| &*place.name).collect();
        assert_eq!(places, ["start", "again", "p3"]);
        assert_eq!(net.initial(), [1, 0, 0]);
        let [_start, _again, pay, ship] = path;
        assert_eq!(origins, [Some(pay), Some(ship), None]);
        assert_eq!(net.transitions[2].name, "t3");
        assert!(net.transitions[2].is_silent);
    }
}
