//! Reads PNML: place/transition nets, with the silent transitions and final markings of ProM and
//! pm4py. Whatever would give the net another meaning, such as an inhibitor arc, is refused.

use std::fmt::Display;

use hashbrown::HashMap;
use roxmltree::{Document, Node};

use super::petri::{Net, NetNode, Place, Transition};
use crate::model::xml;
use crate::{Error, Result};

/// The most tokens in a place at the start, and the largest weight of an arc. The analysis
/// keeps a place's tokens in at most 31 bits, so this leaves room for transitions to add more.
const MAX_TOKENS: u32 = 2_u32.pow(28);

/// The weight of an arc that has no inscription.
const DEFAULT_WEIGHT: u32 = 1;

/// The elements that only coloured nets have.
const COLOURED_ELEMENTS: [&str; 3] = ["hlinscription", "hlinitialMarking", "declaration"];

/// The one net of a document.
pub(in crate::model) fn read(file: &str, document: &Document) -> Result<Net> {
    let top_level = document.root_element().children();
    let mut nets = top_level.filter(|element| element.has_tag_name("net"));
    let Some(root) = nets.next() else {
        return Err(Error::in_file(file, "has no <net>"));
    };
    let mut reader = Reader {
        file,
        net: Net::named(name_of(root)),
        nodes: HashMap::new(),
        references: references_in(root),
    };
    if let Some(second) = nets.next() {
        return Err(reader.unsupported(second, "a second <net> in one file"));
    }
    for element in root.descendants() {
        let tag = element.tag_name().name();
        if COLOURED_ELEMENTS.contains(&tag) {
            return Err(reader.unsupported(element, format!("<{tag}>, of a coloured net,")));
        }
    }

    for element in net_elements(root, "place") {
        reader.add_place(element)?;
    }
    for element in net_elements(root, "transition") {
        reader.add_transition(element)?;
    }
    for element in net_elements(root, "arc") {
        reader.add_arc(element)?;
    }
    for element in root.descendants().filter(is_final_marking) {
        reader.add_final_marking(element)?;
    }
    Ok(reader.net)
}

struct Reader<'a> {
    file: &'a str,
    net: Net,
    /// The places and transitions, by id.
    nodes: HashMap<&'a str, NetNode>,
    /// For the id of each reference node, the id that it stands for.
    references: HashMap<&'a str, &'a str>,
}

impl<'a> Reader<'a> {
    fn add_place(&mut self, element: Node<'a, '_>) -> Result<()> {
        let capacity = self.count_in_child(element, "capacity")?;
        if capacity.unwrap_or(0) > 0 {
            return Err(self.unsupported(element, "a place with a <capacity>"));
        }
        let tokens = self.count_in_child(element, "initialMarking")?;
        // This extension is our own; `export` writes it.
        let ends_all = has_extension(element, "end", "all");
        let place = self.net.add_place(Place {
            name: name_of(element).into(),
            tokens: tokens.unwrap_or(0),
            is_at_rest: ends_all || has_extension(element, "end", "rest"),
            ends_all,
        });
        self.register(element, NetNode::Place(place))
    }

    fn add_transition(&mut self, element: Node<'a, '_>) -> Result<()> {
        let transition = self.net.add_transition(Transition {
            name: name_of(element).into(),
            is_silent: has_extension(element, "activity", "$invisible$"),
            ..Transition::default()
        });
        self.register(element, NetNode::Transition(transition))
    }

    fn register(&mut self, element: Node<'a, '_>, node: NetNode) -> Result<()> {
        let id = element.attribute("id").unwrap_or("");
        if self.nodes.insert(id, node).is_some() {
            return Err(self.error(element, format!("two nodes have the id `{id}`")));
        }
        Ok(())
    }

    fn add_arc(&mut self, arc: Node) -> Result<()> {
        if let Some(kind) = arc_type(arc)
            && !matches!(kind, "normal" | "regular")
        {
            return Err(self.unsupported(arc, format!("an arc of the type `{kind}`")));
        }
        let source = self.node_named_by(arc, "source")?;
        let target = self.node_named_by(arc, "target")?;
        let weight = self
            .count_in_child(arc, "inscription")?
            .unwrap_or(DEFAULT_WEIGHT);
        match (source, target) {
            (NetNode::Place(place), NetNode::Transition(transition)) => {
                self.net.transitions[transition].add_input(place, weight);
            }
            (NetNode::Transition(transition), NetNode::Place(place)) => {
                self.net.transitions[transition].add_output(place, weight);
            }
            _ => return Err(self.error(arc, "an arc must join a place and a transition")),
        }
        Ok(())
    }

    fn add_final_marking(&mut self, marking: Node) -> Result<()> {
        let mut tokens = vec![0; self.net.places.len()];
        for entry in marking.children().filter(Node::is_element) {
            let count = self.count(entry)?.unwrap_or(0);
            let NetNode::Place(place) = self.node_named_by(entry, "idref")? else {
                return Err(self.error(entry, "a transition holds no tokens"));
            };
            tokens[place] = count;
        }
        // A final marking with no tokens is ignored, as if the file had given none.
        if tokens.iter().any(|count| *count > 0) {
            self.net.finals.push(tokens);
        }
        Ok(())
    }

    /// The place or transition whose id is in an attribute, by way of any reference nodes.
    fn node_named_by(&self, element: Node, attribute: &str) -> Result<NetNode> {
        let written = element.attribute(attribute);
        let ids = std::iter::successors(written, |id| self.references.get(id).copied());
        // References may go round in a circle, so no more are followed than there are.
        for id in ids.take(self.references.len() + 1) {
            if let Some(node) = self.nodes.get(id) {
                return Ok(*node);
            }
        }
        let id = written.unwrap_or("");
        let problem = format!("its {attribute} `{id}` is no place or transition");
        Err(self.error(element, problem))
    }

    fn count_in_child(&self, element: Node, name: &str) -> Result<Option<u32>> {
        match child(element, name) {
            Some(label) => self.count(label),
            None => Ok(None),
        }
    }

    /// The number of tokens in a label, unless it is empty.
    fn count(&self, label: Node) -> Result<Option<u32>> {
        let Some(text) = label_text(label) else {
            return Ok(None);
        };
        // The PIPE editor writes the tokens' colour before their number.
        match text.trim_start_matches("Default,").parse() {
            Ok(count) if count <= MAX_TOKENS => Ok(Some(count)),
            _ => {
                let problem = format!("`{text}` is no number of tokens up to {MAX_TOKENS}");
                Err(self.error(label, problem))
            }
        }
    }

    fn error(&self, element: Node, problem: impl Display) -> Error {
        xml::error_at(self.file, element, problem)
    }

    fn unsupported(&self, element: Node, what: impl Display) -> Error {
        self.error(element, format!("{what} is not supported"))
    }
}

/// The elements with some tag that are directly in a net or its pages. Extensions use the same
/// tags for other things.
fn net_elements<'a, 'i>(net: Node<'a, 'i>, tag: &str) -> impl Iterator<Item = Node<'a, 'i>> {
    let is_only_in_pages = move |element: &Node| {
        let outer = element.ancestors().skip(1);
        let mut between = outer.take_while(|outer| *outer != net);
        between.all(|outer| outer.has_tag_name("page"))
    };
    net.descendants()
        .filter(move |element| element.has_tag_name(tag))
        .filter(is_only_in_pages)
}

fn references_in<'a>(net: Node<'a, '_>) -> HashMap<&'a str, &'a str> {
    let mut references = HashMap::new();
    for tag in ["referencePlace", "referenceTransition"] {
        for element in net_elements(net, tag) {
            if let Some(id) = element.attribute("id")
                && let Some(target) = element.attribute("ref")
            {
                references.insert(id, target);
            }
        }
    }
    references
}

fn is_final_marking(element: &Node) -> bool {
    let is_list = |outer: Node| outer.has_tag_name("finalmarkings");
    element.has_tag_name("marking") && element.parent().is_some_and(is_list)
}

fn child<'a, 'i>(element: Node<'a, 'i>, tag: &str) -> Option<Node<'a, 'i>> {
    let mut children = element.children();
    children.find(|child| child.tag_name().name() == tag)
}

/// The text of a label. Older tools call it `value`, or write it directly into the label.
fn label_text<'a>(label: Node<'a, '_>) -> Option<&'a str> {
    let inner = child(label, "text").or(child(label, "value"));
    let holder = inner.unwrap_or(label);
    match holder.text().unwrap_or("").trim() {
        "" => label.attribute("value"),
        text => Some(text),
    }
}

/// An element's name, or else its id.
fn name_of<'a>(element: Node<'a, '_>) -> &'a str {
    let name = child(element, "name").and_then(label_text);
    name.or(element.attribute("id")).unwrap_or("")
}

fn arc_type<'a>(arc: Node<'a, '_>) -> Option<&'a str> {
    if let Some(kind) = arc.attribute("type") {
        return Some(kind);
    }
    let label = child(arc, "arctype").or(child(arc, "type"))?;
    label_text(label)
}

/// Whether an element has a `<toolspecific>` with some attribute and value.
fn has_extension(element: Node, attribute: &str, value: &str) -> bool {
    element
        .children()
        .filter(|child| child.has_tag_name("toolspecific"))
        .any(|extension| extension.attribute(attribute) == Some(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn net(content: &str) -> Result<Net> {
        let text = format!("<pnml><net id='n'>{content}</net></pnml>");
        read("n.pnml", &Document::parse(&text).unwrap())
    }

    #[test]
    fn an_arc_reaches_a_place_on_another_page() {
        let net = net("<page><place id='p'/></page>\
             <page><referencePlace id='r' ref='p'/><transition id='t'/>\
             <arc source='r' target='t'><inscription><value>Default,2</value></inscription></arc>\
             </page>");
        let place = 0;
        let weight = 2;
        assert_eq!(net.unwrap().transitions[0].takes, [(place, weight)]);
    }

    #[test]
    fn a_circle_of_references_is_refused() {
        let net = net("<referencePlace id='r' ref='r'/><arc source='r' target='r'/>");
        let problem = "n.pnml:1: its source `r` is no place or transition";
        assert_eq!(net.unwrap_err().to_string(), problem);
    }
}
