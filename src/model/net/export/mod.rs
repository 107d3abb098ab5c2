//! A net for other tools: PNML, PlantUML, or Maude's rewriting rules.

use std::fmt::Write;

use quick_xml::escape::escape;

use super::pnml::TOOL;
use super::{Arcs, Net};
use crate::model::protocol::Protocol;
use crate::trace::text::visible;

/// The net as PNML, which this program reads back the same.
pub fn pnml(net: &Net) -> String {
    let name = |name: &str| format!("<name><text>{}</text></name>", escape(visible(name)));
    let mut text = String::from(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<pnml xmlns=\"http://www.pnml.org/version-2009/grammar/pnml\">\n",
    );
    _ = writeln!(
        text,
        "<net id=\"net\" type=\"http://www.pnml.org/version-2009/grammar/ptnet\">{}\n<page id=\"page\">",
        name(&net.name)
    );
    for (at, place) in net.places.iter().enumerate() {
        let tokens = if place.tokens > 0 {
            format!(
                "<initialMarking><text>{}</text></initialMarking>",
                place.tokens
            )
        } else {
            String::new()
        };
        let end = if place.is_at_rest {
            format!(
                "<toolspecific tool=\"{TOOL}\" version=\"1\" end=\"{}\"/>",
                if place.ends_all { "all" } else { "rest" }
            )
        } else {
            String::new()
        };
        _ = writeln!(
            text,
            "  <place id=\"p{at}\">{}{tokens}{end}</place>",
            name(&place.name)
        );
    }
    for (at, transition) in net.transitions.iter().enumerate() {
        let silent = if transition.is_silent {
            "<toolspecific tool=\"ProM\" version=\"6.4\" activity=\"$invisible$\"/>"
        } else {
            ""
        };
        _ = writeln!(
            text,
            "  <transition id=\"t{at}\">{}{silent}</transition>",
            name(&transition.name)
        );
    }
    for (from, to, weight) in arcs(net) {
        _ = writeln!(
            text,
            "  <arc id=\"{from}-{to}\" source=\"{from}\" target=\"{to}\"><inscription><text>{weight}</text></inscription></arc>"
        );
    }
    let marking = |tokens: &Vec<u32>| {
        tokens
            .iter()
            .enumerate()
            .filter(|(_, count)| **count > 0)
            .map(|(at, count)| format!("<place idref=\"p{at}\"><text>{count}</text></place>"))
            .collect::<String>()
    };
    let finals: String = net
        .finals
        .iter()
        .map(|tokens| format!("<marking>{}</marking>", marking(tokens)))
        .collect();
    format!(
        "{text}</page>\n{}</net>\n</pnml>\n",
        if finals.is_empty() {
            finals
        } else {
            format!("<finalmarkings>{finals}</finalmarkings>\n")
        }
    )
}

fn arcs(net: &Net) -> impl Iterator<Item = (String, String, u32)> {
    net.transitions
        .iter()
        .enumerate()
        .flat_map(|(at, transition)| {
            let taken = transition
                .takes
                .iter()
                .map(move |(place, weight)| (format!("p{place}"), format!("t{at}"), *weight));
            taken.chain(
                transition
                    .gives
                    .iter()
                    .map(move |(place, weight)| (format!("t{at}"), format!("p{place}"), *weight)),
            )
        })
}

/// A name in which PlantUML finds no markup and no function to call.
fn plain(name: &str) -> String {
    visible(name)
        .chars()
        .map(|c| {
            if matches!(c, '"' | '%' | '\\' | '<' | '$' | '~') {
                format!("&#{};", c as u32)
            } else {
                c.into()
            }
        })
        .collect()
}

/// The net as a PlantUML diagram of circles and rectangles.
pub fn plantuml(net: &Net) -> String {
    let tokens = |count: u32| {
        if count > 0 {
            format!(" ({count})")
        } else {
            String::new()
        }
    };
    let places = net.places.iter().enumerate().map(|(at, place)| {
        format!(
            "circle \"{}{}\" as p{at}\n",
            plain(&place.name),
            tokens(place.tokens)
        )
    });
    let transitions =
        net.transitions.iter().enumerate().map(|(at, transition)| {
            format!("rectangle \"{}\" as t{at}\n", plain(&transition.name))
        });
    let arrows = arcs(net).map(|(from, to, weight)| {
        format!(
            "{from} --> {to}{}\n",
            if weight > 1 {
                format!(" : {weight}")
            } else {
                String::new()
            }
        )
    });
    format!(
        "@startuml\ntitle {}\n{}@enduml\n",
        plain(&net.name),
        places.chain(transitions).chain(arrows).collect::<String>()
    )
}

/// A protocol as a PlantUML state diagram, with a state machine for each role.
pub fn plantuml_of_roles(protocol: &Protocol) -> String {
    let mut text = format!(
        "@startuml\ntitle {}\nhide empty description\n",
        plain(&protocol.name)
    );
    for (own, role) in protocol.roles.iter().enumerate() {
        _ = writeln!(text, "state {} {{\n  [*] --> r{own}s0", role.name);
        for (at, (name, is_final, activities)) in role.states.iter().enumerate() {
            _ = writeln!(text, "  state \"{}\" as r{own}s{at}", plain(name));
            activities
                .iter()
                .for_each(|activity| _ = writeln!(text, "  r{own}s{at} : {}", plain(activity)));
            is_final.then(|| writeln!(text, "  r{own}s{at} --> [*]"));
        }
        role.rules.iter().for_each(|rule| {
            _ = writeln!(
                text,
                "  r{own}s{} --> r{own}s{}{}{}",
                rule.from,
                rule.to,
                if rule.label().is_empty() { "" } else { " : " },
                plain(&rule.label())
            )
        });
        text.push_str("}\n");
    }
    text + "@enduml\n"
}

/// The net as a Maude module with a rule for each transition, and a search that counts its states.
pub fn maude(net: &Net) -> String {
    let tokens = |arcs: &Arcs| {
        arcs.iter()
            .map(|(place, count)| format!("p{place} ").repeat((*count).min(1 << 16) as usize))
            .collect::<String>()
    };
    let comment = |name: &str| visible(name).replace(['(', ')'], " ");
    let mut text = format!(
        "--- {}\nmod NET is\n  sorts Marking State .\n  op none : -> Marking [ctor] .\n",
        comment(&net.name)
    );
    text += "  op __ : Marking Marking -> Marking [ctor assoc comm id: none] .\n  op {_} : Marking -> State [ctor] .\n  op initial : -> State .\n  var M : Marking .\n";
    net.places.iter().enumerate().for_each(|(at, place)| {
        _ = writeln!(
            text,
            "  op p{at} : -> Marking [ctor] . --- {}",
            comment(&place.name)
        )
    });
    _ = writeln!(
        text,
        "  eq initial = {{{}none}} .",
        tokens(&net.initial().into_iter().enumerate().collect())
    );
    for (at, transition) in net.transitions.iter().enumerate() {
        _ = writeln!(
            text,
            "  rl [t{at}] : {{{}M}} => {{{}M}} . --- {}",
            tokens(&transition.takes),
            tokens(&transition.gives),
            comment(&transition.name)
        );
    }
    text + "endm\n\n--- Visits every state, and prints those in which no rule applies.\nsearch initial =>! S:State .\n"
}
