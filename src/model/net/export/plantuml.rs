//! PlantUML diagrams: a net as circles and rectangles, or a protocol as a state machine for each
//! of its roles.

use super::arcs::arcs;
use crate::model::net::Net;
use crate::model::protocol::{INITIAL_STATE, Protocol, Role};
use crate::trace::text::visible;

/// The characters with which PlantUML ends a name, or starts markup or the call of a function.
const SPECIAL_CHARACTERS: [char; 6] = ['"', '%', '\\', '<', '$', '~'];

/// The net as a PlantUML diagram of circles and rectangles.
pub fn plantuml(net: &Net) -> String {
    let mut text = format!("@startuml\ntitle {}\n", escape(&net.name));
    for (index, place) in net.places.iter().enumerate() {
        let mut label = escape(&place.name);
        if place.tokens > 0 {
            label += &format!(" ({})", place.tokens);
        }
        text += &format!("circle \"{label}\" as p{index}\n");
    }
    for (index, transition) in net.transitions.iter().enumerate() {
        let label = escape(&transition.name);
        text += &format!("rectangle \"{label}\" as t{index}\n");
    }
    for arc in arcs(net) {
        text += &format!("{} --> {}", arc.from, arc.to);
        if arc.weight > 1 {
            text += &format!(" : {}", arc.weight);
        }
        text += "\n";
    }
    text + "@enduml\n"
}

/// A protocol as a PlantUML state diagram, with a state machine for each role.
pub fn plantuml_of_roles(protocol: &Protocol) -> String {
    let title = escape(&protocol.name);
    let mut text = format!("@startuml\ntitle {title}\nhide empty description\n");
    for (index, role) in protocol.roles.iter().enumerate() {
        text += &state_machine(index, role);
    }
    text + "@enduml\n"
}

fn state_machine(role_index: usize, role: &Role) -> String {
    let id_of = |state: usize| format!("r{role_index}s{state}");
    let mut text = format!("state {} {{\n", role.name);
    text += &format!("  [*] --> {}\n", id_of(INITIAL_STATE));
    for state in 0..role.states.len() {
        let id = id_of(state);
        text += &format!("  state \"{}\" as {id}\n", escape(role.state_name(state)));
        for activity in &role.states[state].activities {
            text += &format!("  {id} : {}\n", escape(activity));
        }
        if role.states[state].is_final {
            text += &format!("  {id} --> [*]\n");
        }
    }
    for rule in &role.rules {
        text += &format!("  {} --> {}", id_of(rule.from), id_of(rule.to));
        let label = rule.label();
        if !label.is_empty() {
            text += &format!(" : {}", escape(&label));
        }
        text += "\n";
    }
    text + "}\n"
}

/// A name that PlantUML shows as it is.
fn escape(name: &str) -> String {
    let mut escaped = String::new();
    for character in visible(name).chars() {
        if SPECIAL_CHARACTERS.contains(&character) {
            escaped += &format!("&#{};", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    #[test]
    fn markup_and_calls_are_escaped() {
        assert_eq!(super::escape("<b>%date()"), "&#60;b>&#37;date()");
    }
}
