//! Activity diagrams, and their Petri nets by the two tables of Houhamdi and Athamena (2012).
//!
//! Actions, forks and joins become transitions, and the other nodes places. An edge between a place
//! and a transition is an arc; between two of a sort it gets a dummy of the other sort.

pub mod plantuml;
pub mod xmi;

use super::net::{Net, Place, Transition};
use crate::ingest::MAX_DEPTH;
use crate::{Error, Result};

/// What a node is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Sort {
    Initial,
    /// Ends the whole activity.
    Final,
    /// Ends one flow.
    FlowFinal,
    Decision,
    Merge,
    Object,
    Action,
    Fork,
    Join,
}

#[derive(Clone, Debug)]
struct Node {
    name: String,
    sort: Sort,
    tokens: u32,
    /// Whether the activity may have ended while a token lies here.
    is_at_rest: bool,
}

/// An activity diagram.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    name: String,
    nodes: Vec<Node>,
    edges: Vec<(usize, usize)>,
}

impl Activity {
    /// A diagram with no nodes yet.
    pub fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    /// Adds a node, and gives its number.
    pub fn add(&mut self, name: String, sort: Sort) -> usize {
        self.add_holding(
            name,
            sort,
            u32::from(sort == Sort::Initial),
            matches!(sort, Sort::Final | Sort::FlowFinal | Sort::Object),
        )
    }

    /// Adds a node that starts with some tokens, and in which tokens may lie at the end if `is_at_rest`.
    pub fn add_holding(
        &mut self,
        name: String,
        sort: Sort,
        tokens: u32,
        is_at_rest: bool,
    ) -> usize {
        self.nodes.push(Node {
            name,
            sort,
            tokens,
            is_at_rest,
        });
        self.nodes.len() - 1
    }

    /// Adds edges.
    pub fn connect(&mut self, edges: impl IntoIterator<Item = (usize, usize)>) {
        self.edges.extend(edges);
    }

    /// The diagram's net.
    pub fn to_net(&self) -> Net {
        self.to_net_with_origins().0
    }

    /// The net, and for each of its transitions the node that it is, unless it is a dummy.
    pub fn to_net_with_origins(&self) -> (Net, Vec<Option<usize>>) {
        let (mut net, mut origins) = (
            Net {
                name: self.name.clone(),
                ..Net::default()
            },
            Vec::new(),
        );
        let mut add = |net: &mut Net, origin: Option<usize>, node: &Node| {
            if matches!(node.sort, Sort::Action | Sort::Fork | Sort::Join) {
                let name = if node.name.is_empty() {
                    format!("t{}", origins.len() + 1)
                } else {
                    node.name.clone()
                };
                net.transitions.push(Transition {
                    name,
                    is_silent: node.sort != Sort::Action,
                    ..Transition::default()
                });
                origins.push(origin);
                return Err(origins.len() - 1);
            }
            let name = if node.name.is_empty() {
                format!("p{}", net.places.len() + 1)
            } else {
                node.name.clone()
            };
            net.places.push(Place {
                name,
                tokens: node.tokens,
                is_at_rest: node.is_at_rest,
                ends_all: node.sort == Sort::Final,
            });
            Ok(net.places.len() - 1)
        };
        let elements: Vec<Result<usize, usize>> = self
            .nodes
            .iter()
            .enumerate()
            .map(|(number, node)| add(&mut net, Some(number), node))
            .collect();
        for (from, to) in &self.edges {
            let dummy = |sort| Node {
                name: String::new(),
                sort,
                tokens: 0,
                is_at_rest: false,
            };
            let between = match (elements[*from], elements[*to]) {
                (Ok(_), Ok(_)) => Some(add(&mut net, None, &dummy(Sort::Join))),
                (Err(_), Err(_)) => Some(add(&mut net, None, &dummy(Sort::Merge))),
                _ => None,
            };
            let path: Vec<_> = [elements[*from]]
                .into_iter()
                .chain(between)
                .chain([elements[*to]])
                .collect();
            for pair in path.windows(2) {
                match (pair[0], pair[1]) {
                    (Ok(place), Err(transition)) => {
                        Transition::add_arc(&mut net.transitions[transition].takes, place, 1)
                    }
                    (Err(transition), Ok(place)) => {
                        Transition::add_arc(&mut net.transitions[transition].gives, place, 1)
                    }
                    _ => {}
                }
            }
        }
        (net, origins)
    }
}

/// Parses XML that is nested no deeper than the limit.
pub(super) fn parse_xml<'t>(file: &str, text: &'t str) -> Result<roxmltree::Document<'t>> {
    let (mut reader, mut depth) = (quick_xml::Reader::from_str(text), 0);
    while let Some(event) = reader
        .read_event()
        .ok()
        .filter(|event| *event != quick_xml::events::Event::Eof)
    {
        depth += i64::from(matches!(event, quick_xml::events::Event::Start(_)))
            - i64::from(matches!(event, quick_xml::events::Event::End(_)));
        if depth > MAX_DEPTH as i64 {
            return Err(Error::in_file(
                file,
                format_args!("the XML is nested deeper than the limit of {MAX_DEPTH}"),
            ));
        }
    }
    roxmltree::Document::parse(text.trim_end())
        .map_err(|error| Error::at(file, error.pos().row.into(), error))
}

/// An error at an element of an XML file.
pub(super) fn at_element(
    file: &str,
    element: roxmltree::Node,
    problem: impl std::fmt::Display,
) -> Error {
    Error::at(
        file,
        element
            .document()
            .text_pos_at(element.range().start)
            .row
            .into(),
        problem,
    )
}
