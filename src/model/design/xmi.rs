//! Reads activity diagrams as Eclipse UML2 saves them, in XMI. Guards are not evaluated: a decision
//! may go any way. An element that a Petri net cannot express is refused.

use hashbrown::{HashMap, HashSet};
use roxmltree::{Document, Node as Element};

use super::activity::{ActivityDiagram, Node, NodeKind, UNNAMED};
use crate::model::xml;
use crate::{Error, Result};

/// The tags under which an activity holds its nodes.
const NODE_TAGS: [&str; 5] = ["node", "ownedNode", "structuredNode", "group", "ownedGroup"];

/// The one activity of a document that has nodes.
pub fn read(file: &str, document: &Document) -> Result<ActivityDiagram> {
    let activity = only_activity(file, document)?;
    let edges: Vec<Element> = children(activity, "edge").collect();
    let targets = edges.iter().filter_map(|edge| attribute(*edge, "target"));
    let mut reader = Reader {
        file,
        diagram: ActivityDiagram::named(attribute(activity, "name").unwrap_or("activity")),
        targets: targets.collect(),
        nodes: HashMap::new(),
        without_input: Vec::new(),
    };
    for element in activity.children().filter(is_node) {
        // A partition is a swimlane, which changes nothing in the flow.
        if uml_type(element) != "ActivityPartition" {
            reader.add_node(element)?;
        }
    }
    for edge in edges {
        reader.add_edge(edge)?;
    }

    // An action with nothing before it starts once, with the activity.
    let mut diagram = reader.diagram;
    for node in reader.without_input {
        let start = diagram.add(UNNAMED, NodeKind::Initial);
        diagram.connect(start, node);
    }
    Ok(diagram)
}

fn only_activity<'a, 'i>(file: &str, document: &'a Document<'i>) -> Result<Element<'a, 'i>> {
    let mut activities = document
        .descendants()
        .filter(|element| uml_type(*element) == "Activity")
        .filter(|activity| activity.children().any(|child| is_node(&child)));
    let Some(first) = activities.next() else {
        let problem = "neither PNML nor a UML model with an activity that has nodes";
        return Err(Error::in_file(file, problem));
    };
    if let Some(second) = activities.next() {
        let why =
            "is a second activity with nodes, which is not supported; give each a file of its own";
        return Err(refusal(file, second, why));
    }
    Ok(first)
}

struct Reader<'a> {
    file: &'a str,
    diagram: ActivityDiagram,
    /// The ids that some edge leads to.
    targets: HashSet<&'a str>,
    /// The diagram's node for each id.
    nodes: HashMap<&'a str, usize>,
    /// The actions, forks and joins that no edge leads to.
    without_input: Vec<usize>,
}

impl<'a> Reader<'a> {
    fn add_node(&mut self, element: Element<'a, '_>) -> Result<()> {
        let kind = node_kind(element).map_err(|why| refusal(self.file, element, why))?;
        // An action has its pins inside it, and an edge to a pin counts as an edge to the action.
        let parts = element.descendants();
        let ids: Vec<&str> = parts.filter_map(|part| xmi_attribute(part, "id")).collect();
        let has_input = ids.iter().any(|id| self.targets.contains(id));

        let mut node = Node::new(attribute(element, "name").unwrap_or(UNNAMED), kind);
        // An input parameter brings its value with it.
        if uml_type(element) == "ActivityParameterNode" && !has_input {
            node.tokens = 1;
        }
        let number = self.diagram.add_node(node);
        for id in ids {
            self.nodes.insert(id, number);
        }
        if kind.is_transition() && !has_input {
            self.without_input.push(number);
        }
        Ok(())
    }

    fn add_edge(&mut self, edge: Element) -> Result<()> {
        if attribute(edge, "interrupts").is_some() || has_weight(edge) {
            let why = "interrupts or has a weight, which is not supported";
            return Err(refusal(self.file, edge, why));
        }
        let source = self.end_of(edge, "source")?;
        let target = self.end_of(edge, "target")?;
        self.diagram.connect(source, target);
        Ok(())
    }

    fn end_of(&self, edge: Element, end: &str) -> Result<usize> {
        if let Some(id) = attribute(edge, end)
            && let Some(&node) = self.nodes.get(id)
        {
            return Ok(node);
        }
        let why = "does not join two nodes of the activity";
        Err(refusal(self.file, edge, why))
    }
}

/// The kind of a node, or why it is refused.
fn node_kind(element: Element) -> Result<NodeKind, &'static str> {
    let has_handler = children(element, "handler").next().is_some();
    match uml_type(element) {
        "InitialNode" => Ok(NodeKind::Initial),
        "ActivityFinalNode" => Ok(NodeKind::Final),
        "FlowFinalNode" => Ok(NodeKind::FlowFinal),
        "DecisionNode" => Ok(NodeKind::Decision),
        "MergeNode" => Ok(NodeKind::Merge),
        "ForkNode" => Ok(NodeKind::Fork),
        "JoinNode" if children(element, "joinSpec").all(is_plain_join) => Ok(NodeKind::Join),
        "JoinNode" => Err("has a joinSpec, which is not supported"),
        "CentralBufferNode" | "ActivityParameterNode" => Ok(NodeKind::Object),
        other if other.ends_with("Action") && !has_handler => Ok(NodeKind::Action),
        _ => Err("is not supported"),
    }
}

/// Whether a `joinSpec` says only what any join does. Editors write `true` into each new one.
fn is_plain_join(spec: Element) -> bool {
    matches!(attribute(spec, "value"), Some("true" | "and"))
}

/// Whether an edge carries more than one token at a time.
fn has_weight(edge: Element) -> bool {
    let Some(weight) = children(edge, "weight").next() else {
        return false;
    };
    !matches!(attribute(weight, "value"), None | Some("0" | "1"))
}

/// An error that names an element by its type and name, followed by `why` it is refused.
fn refusal(file: &str, element: Element, why: &str) -> Error {
    let name = attribute(element, "name").unwrap_or("");
    let problem = format!("{} `{name}` {why}", uml_type(element));
    xml::error_at(file, element, problem)
}

fn is_node(element: &Element) -> bool {
    NODE_TAGS.contains(&element.tag_name().name())
}

fn children<'a, 'i>(element: Element<'a, 'i>, tag: &str) -> impl Iterator<Item = Element<'a, 'i>> {
    let children = element.children();
    children.filter(move |child| child.has_tag_name(tag))
}

/// An element's `xmi:type` without the prefix `uml:`, or else its tag.
fn uml_type<'a>(element: Element<'a, '_>) -> &'a str {
    match xmi_attribute(element, "type") {
        Some(name) => name.rsplit(':').next().unwrap_or(name),
        None => element.tag_name().name(),
    }
}

/// An attribute in XMI's or XML Schema's namespace, whichever version that is.
fn xmi_attribute<'a>(element: Element<'a, '_>, name: &str) -> Option<&'a str> {
    let mut attributes = element.attributes();
    let found = attributes.find(|found| found.name() == name && found.namespace().is_some())?;
    Some(found.value())
}

/// An attribute in no namespace.
fn attribute<'a>(element: Element<'a, '_>, name: &str) -> Option<&'a str> {
    let mut attributes = element.attributes();
    let found = attributes.find(|found| found.name() == name && found.namespace().is_none())?;
    Some(found.value())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edge_to_a_pin_leads_to_its_action() {
        let text = r#"<Activity xmlns:xmi="http://www.omg.org/XMI">
            <node xmi:type="uml:OpaqueAction" xmi:id="a" name="pay"/>
            <node xmi:type="uml:OpaqueAction" xmi:id="b" name="ship"><input xmi:id="pin"/></node>
            <edge source="a" target="pin"/>
        </Activity>"#;
        let diagram = read("a.uml", &Document::parse(text).unwrap()).unwrap();
        let net = diagram.to_net();
        // Only `pay` has nothing before it, and so gets a start.
        assert_eq!(net.initial(), [1, 0]);
        let start = 0;
        let between_actions = 1;
        let weight = 1;
        let pay = &net.transitions[0];
        let ship = &net.transitions[1];
        assert_eq!(pay.takes, [(start, weight)]);
        assert_eq!(ship.takes, [(between_actions, weight)]);
    }
}
