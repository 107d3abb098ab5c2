//! Reads PNML: place/transition nets, with the silent transitions and final markings of ProM and pm4py.

use hashbrown::HashMap;
use roxmltree::{Document, Node};

use super::{Net, Place, Transition};
use crate::model::design::at_element;
use crate::{Error, Result};

/// The tool of the extension in which we say where a net may end.
pub(super) const TOOL: &str = "backtrail";
/// The most tokens in a place at the start, and the largest weight of an arc.
const MAX_TOKENS: u32 = 1 << 28;

fn child<'a, 'i>(element: Node<'a, 'i>, name: &str) -> Option<Node<'a, 'i>> {
    element
        .children()
        .find(|child| child.tag_name().name() == name)
}

/// The text of a label. Older tools call it `value`.
fn text<'a>(label: Node<'a, '_>) -> Option<&'a str> {
    child(label, "text")
        .or(child(label, "value"))
        .unwrap_or(label)
        .text()
        .map(str::trim)
        .filter(|text| !text.is_empty())
        .or(label.attribute("value"))
}

pub(in crate::model) fn read(file: &str, document: &Document) -> Result<Net> {
    let mut nets = document
        .root_element()
        .children()
        .filter(|element| element.has_tag_name("net"));
    let root = nets
        .next()
        .ok_or_else(|| Error::in_file(file, "has no <net>"))?;
    let refuse =
        |element: Node, what: &str| at_element(file, element, format_args!("{what} not supported"));
    nets.next().map_or(Ok(()), |second| {
        Err(refuse(second, "a second <net> in one file is"))
    })?;
    let is_structure = |element: &Node| {
        element
            .ancestors()
            .skip(1)
            .take_while(|outer| *outer != root)
            .all(|outer| outer.has_tag_name("page"))
    };
    if let Some(coloured) = root.descendants().find(|element| {
        ["hlinscription", "hlinitialMarking", "declaration"].contains(&element.tag_name().name())
    }) {
        return Err(refuse(
            coloured,
            &format!("<{}>, of a coloured net, is", coloured.tag_name().name()),
        ));
    }
    let elements = |name: &'static str| {
        root.descendants()
            .filter(move |element| element.has_tag_name(name) && is_structure(element))
    };
    let count = |label: Option<Node>, default: u32| match label
        .and_then(|label| Some((label, text(label)?)))
    {
        Some((label, text)) => text
            .trim_start_matches("Default,")
            .parse()
            .ok()
            .filter(|count| *count <= MAX_TOKENS)
            .ok_or_else(|| {
                at_element(
                    file,
                    label,
                    format_args!("`{text}` is no number of tokens up to {MAX_TOKENS}"),
                )
            }),
        None => Ok(default),
    };
    let name = |element: Node| {
        child(element, "name")
            .and_then(text)
            .or(element.attribute("id"))
            .unwrap_or("")
            .to_owned()
    };
    let (mut net, mut ids) = (
        Net {
            name: name(root),
            ..Net::default()
        },
        HashMap::<&str, Result<usize, usize>>::new(),
    );
    for element in elements("place").chain(elements("transition")) {
        let says = |attribute: &str, value: &str| {
            element.children().any(|tool| {
                tool.has_tag_name("toolspecific") && tool.attribute(attribute) == Some(value)
            })
        };
        let number = if element.has_tag_name("place") {
            if count(child(element, "capacity"), 0)? > 0 {
                return Err(refuse(element, "a place with a <capacity> is"));
            }
            net.places.push(Place {
                name: name(element),
                tokens: count(child(element, "initialMarking"), 0)?,
                is_at_rest: says("end", "rest") || says("end", "all"),
                ends_all: says("end", "all"),
            });
            Ok(net.places.len() - 1)
        } else {
            net.transitions.push(Transition {
                name: name(element),
                is_silent: says("activity", "$invisible$"),
                ..Transition::default()
            });
            Err(net.transitions.len() - 1)
        };
        if ids
            .insert(element.attribute("id").unwrap_or(""), number)
            .is_some()
        {
            return Err(at_element(
                file,
                element,
                format_args!(
                    "two nodes have the id `{}`",
                    element.attribute("id").unwrap_or("")
                ),
            ));
        }
    }
    let references: HashMap<&str, &str> = elements("referencePlace")
        .chain(elements("referenceTransition"))
        .filter_map(|element| element.attribute("id").zip(element.attribute("ref")))
        .collect();
    let node = |element: Node, attribute: &str| {
        let mut chain = std::iter::successors(element.attribute(attribute), |id| {
            references.get(id).copied()
        })
        .take(references.len() + 1);
        chain.find_map(|id| ids.get(id).copied()).ok_or_else(|| {
            at_element(
                file,
                element,
                format_args!(
                    "its {attribute} `{}` is no place or transition",
                    element.attribute(attribute).unwrap_or("")
                ),
            )
        })
    };
    for arc in elements("arc") {
        if let Some(kind) = arc
            .attribute("type")
            .or(child(arc, "arctype").or(child(arc, "type")).and_then(text))
            .filter(|kind| !["normal", "regular"].contains(kind))
        {
            return Err(refuse(arc, &format!("an arc of the type `{kind}` is")));
        }
        match (
            node(arc, "source")?,
            node(arc, "target")?,
            count(child(arc, "inscription"), 1)?,
        ) {
            (Ok(place), Err(transition), weight) => {
                Transition::add_arc(&mut net.transitions[transition].takes, place, weight)
            }
            (Err(transition), Ok(place), weight) => {
                Transition::add_arc(&mut net.transitions[transition].gives, place, weight)
            }
            _ => {
                return Err(at_element(
                    file,
                    arc,
                    "an arc must join a place and a transition",
                ));
            }
        }
    }
    for marking in root.descendants().filter(|element| {
        element.has_tag_name("marking")
            && element
                .parent()
                .is_some_and(|outer| outer.has_tag_name("finalmarkings"))
    }) {
        let mut tokens = vec![0; net.places.len()];
        for entry in marking.children().filter(Node::is_element) {
            tokens[node(entry, "idref")?
                .map_err(|_| at_element(file, entry, "a transition holds no tokens"))?] =
                count(Some(entry), 0)?;
        }
        net.finals
            .extend(tokens.iter().any(|count| *count > 0).then_some(tokens));
    }
    Ok(net)
}
