//! Activity diagrams as Eclipse UML2 saves them. Guards are not evaluated: a decision may go any way.

use hashbrown::HashMap;
use roxmltree::{Document, Node};

use super::{Activity, Sort, at_element};
use crate::{Error, Result};

/// An attribute in XMI's or XML Schema's namespace, whichever version that is.
fn special<'a>(element: Node<'a, '_>, name: &str) -> Option<&'a str> {
    element
        .attributes()
        .find(|attribute| attribute.name() == name && attribute.namespace().is_some())
        .map(|attribute| attribute.value())
}

fn kind<'a>(element: Node<'a, '_>) -> &'a str {
    special(element, "type").map_or(element.tag_name().name(), |kind| {
        kind.rsplit(':').next().unwrap_or(kind)
    })
}

fn plain<'a>(element: Node<'a, '_>, name: &str) -> Option<&'a str> {
    element
        .attributes()
        .find(|attribute| attribute.name() == name && attribute.namespace().is_none())
        .map(|attribute| attribute.value())
}

/// Whether a `joinSpec` says only what any join does. Editors write `true` into each new one.
fn is_plain_join(spec: Node) -> bool {
    matches!(plain(spec, "value"), Some("true" | "and"))
}

/// The first activity that has nodes.
pub(in crate::model) fn read(file: &str, document: &Document) -> Result<Activity> {
    let is_node = |element: &Node| {
        ["node", "ownedNode", "structuredNode", "group", "ownedGroup"]
            .contains(&element.tag_name().name())
    };
    let mut activities = document.descendants().filter(|element| {
        kind(*element) == "Activity" && element.children().any(|child| is_node(&child))
    });
    let root = activities.next().ok_or_else(|| {
        Error::in_file(
            file,
            "neither PNML nor a UML model with an activity that has nodes",
        )
    })?;
    let refuse = |element: Node, why: &str| {
        at_element(
            file,
            element,
            format_args!(
                "{} `{}` {why}",
                kind(element),
                plain(element, "name").unwrap_or("")
            ),
        )
    };
    if let Some(second) = activities.next() {
        return Err(refuse(
            second,
            "is a second activity with nodes, which is not supported; give each a file of its own",
        ));
    }
    let (mut diagram, mut numbers) = (
        Activity::named(plain(root, "name").unwrap_or("activity")),
        HashMap::new(),
    );
    let edges: Vec<Node> = root
        .children()
        .filter(|child| child.has_tag_name("edge"))
        .collect();
    let is_at = |element: Node, end: &str| {
        edges
            .iter()
            .any(|edge| plain(*edge, end) == special(element, "id"))
    };
    let mut starts = Vec::new();
    for element in root
        .children()
        .filter(|child| is_node(child) && kind(*child) != "ActivityPartition")
    {
        let sort = match kind(element) {
            "InitialNode" => Sort::Initial,
            "ActivityFinalNode" => Sort::Final,
            "FlowFinalNode" => Sort::FlowFinal,
            "DecisionNode" => Sort::Decision,
            "MergeNode" => Sort::Merge,
            "ForkNode" => Sort::Fork,
            "JoinNode"
                if element
                    .children()
                    .filter(|child| child.has_tag_name("joinSpec"))
                    .all(is_plain_join) =>
            {
                Sort::Join
            }
            "JoinNode" => return Err(refuse(element, "has a joinSpec, which is not supported")),
            "CentralBufferNode" | "ActivityParameterNode" => Sort::Object,
            other
                if other.ends_with("Action")
                    && !element
                        .children()
                        .any(|child| child.has_tag_name("handler")) =>
            {
                Sort::Action
            }
            _ => return Err(refuse(element, "is not supported")),
        };
        let (name, is_fed) = (
            plain(element, "name").unwrap_or("").to_owned(),
            element
                .descendants()
                .any(|part| special(part, "id").is_some() && is_at(part, "target")),
        );
        // A parameter brings its value with it.
        let number = if kind(element) == "ActivityParameterNode" && !is_fed {
            diagram.add_holding(name, sort, 1, true)
        } else {
            diagram.add(name, sort)
        };
        // An edge to a pin is one to its action.
        numbers.extend(
            element
                .descendants()
                .filter_map(|part| special(part, "id"))
                .map(|id| (id, number)),
        );
        starts.extend(
            (matches!(sort, Sort::Action | Sort::Fork | Sort::Join) && !is_fed).then_some(number),
        );
    }
    for edge in edges {
        let weight = edge
            .children()
            .find(|child| child.has_tag_name("weight"))
            .and_then(|weight| plain(weight, "value"));
        if plain(edge, "interrupts").is_some()
            || weight.is_some_and(|weight| !["0", "1"].contains(&weight))
        {
            return Err(refuse(
                edge,
                "interrupts or has a weight, which is not supported",
            ));
        }
        let end = |name: &str| {
            plain(edge, name)
                .and_then(|id| numbers.get(id))
                .copied()
                .ok_or_else(|| refuse(edge, "does not join two nodes of the activity"))
        };
        diagram.connect([(end("source")?, end("target")?)]);
    }
    // An action with nothing before it starts once, with the activity.
    for action in starts {
        let start = diagram.add(String::new(), Sort::Initial);
        diagram.connect([(start, action)]);
    }
    Ok(diagram)
}
