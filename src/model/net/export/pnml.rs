//! A net as PNML. Silent transitions and final markings are written as ProM writes them. The
//! places where a net may end are marked with an extension of our own.

use quick_xml::escape::escape;

use super::arcs::{Arc, arcs};
use crate::model::net::{Net, Place, Transition};
use crate::trace::text::visible;

const GRAMMAR: &str = "http://www.pnml.org/version-2009/grammar";

/// The net as PNML, which this program reads back the same.
pub fn pnml(net: &Net) -> String {
    let name = name_element(&net.name);
    let mut lines = vec![
        r#"<?xml version="1.0" encoding="UTF-8"?>"#.to_owned(),
        format!(r#"<pnml xmlns="{GRAMMAR}/pnml">"#),
        format!(r#"<net id="net" type="{GRAMMAR}/ptnet">{name}"#),
        r#"<page id="page">"#.to_owned(),
    ];
    for (index, place) in net.places.iter().enumerate() {
        lines.push(place_element(index, place));
    }
    for (index, transition) in net.transitions.iter().enumerate() {
        lines.push(transition_element(index, transition));
    }
    for arc in arcs(net) {
        lines.push(arc_element(arc));
    }
    lines.push("</page>".into());
    if !net.finals.is_empty() {
        let markings: String = net.finals.iter().map(|end| marking_element(end)).collect();
        lines.push(format!("<finalmarkings>{markings}</finalmarkings>"));
    }
    lines.join("\n") + "\n</net>\n</pnml>\n"
}

fn name_element(name: &str) -> String {
    format!("<name><text>{}</text></name>", escape(visible(name)))
}

fn place_element(index: usize, place: &Place) -> String {
    let mut content = name_element(&place.name);
    let tokens = place.tokens;
    if tokens > 0 {
        content += &format!("<initialMarking><text>{tokens}</text></initialMarking>");
    }
    if place.is_at_rest {
        let end = if place.ends_all { "all" } else { "rest" };
        content += &format!(r#"<toolspecific tool="backtrail" version="1" end="{end}"/>"#);
    }
    format!(r#"  <place id="p{index}">{content}</place>"#)
}

fn transition_element(index: usize, transition: &Transition) -> String {
    let mut content = name_element(&transition.name);
    if transition.is_silent {
        content += r#"<toolspecific tool="ProM" version="6.4" activity="$invisible$"/>"#;
    }
    format!(r#"  <transition id="t{index}">{content}</transition>"#)
}

fn arc_element(Arc { from, to, weight }: Arc) -> String {
    let content = format!("<inscription><text>{weight}</text></inscription>");
    format!(r#"  <arc id="{from}-{to}" source="{from}" target="{to}">{content}</arc>"#)
}

fn marking_element(marking: &[u32]) -> String {
    let mut content = String::new();
    for (place, &tokens) in marking.iter().enumerate() {
        if tokens > 0 {
            content += &format!(r#"<place idref="p{place}"><text>{tokens}</text></place>"#);
        }
    }
    format!("<marking>{content}</marking>")
}
