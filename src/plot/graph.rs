//! Pictures of models: a Petri net, or a protocol's roles.

use std::collections::BTreeMap;

use super::layout::frame::Heading;
use super::layout::layers::{Arc, Layout, Reach};
use super::picture::colours::{BLUE, GREY, GROUND, INK, PALE};
use super::picture::{LINE, Marker, Picture, Point, Rect, Size, Stroke, Text};
use super::settings::Settings;
use crate::model::net::Net;
use crate::model::protocol::{Protocol, Role};
use crate::{Error, Result};

/// The most nodes that one picture has.
const MAX_NODES: usize = 1500;
const LEAST_WIDTH: f64 = 480.0;
const LONGEST_LABEL: f64 = 230.0;
const PLACE_RADIUS: f64 = 12.0;

#[derive(Clone, Copy, PartialEq)]
enum Look {
    /// A circle with its tokens; a double one if the net may end there.
    Place { tokens: u32, is_final: bool },
    /// A box; with a heavy edge if the role may end there.
    State { is_final: bool },
    /// A silent transition.
    Bar,
    /// Text alone.
    Label,
}

struct Node {
    lines: Vec<String>,
    look: Look,
}

struct Edge {
    arc: Arc,
    weight: u32,
}

#[derive(Default)]
struct Diagram {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

impl Node {
    fn reach(&self, picture: &Picture) -> Reach {
        let widths = self.lines.iter().map(|line| picture.text_width(line));
        let width = widths.fold(0.0, f64::max).min(LONGEST_LABEL);
        let height = LINE * self.lines.len() as f64;
        match self.look {
            Look::Place { .. } => Reach {
                left: PLACE_RADIUS,
                right: PLACE_RADIUS + 6.0 + width,
                up_and_down: PLACE_RADIUS,
            },
            Look::State { .. } => Reach::of_box(width + 20.0, height + 12.0),
            Look::Label => Reach::of_box(width + 4.0, height + 4.0),
            Look::Bar => Reach::of_box(24.0, 6.0),
        }
    }

    fn draw(&self, centre: Point, picture: &mut Picture) {
        let reach = self.reach(picture);
        let outline = Rect::around(centre, 2.0 * reach.left, 2.0 * reach.up_and_down);
        match self.look {
            Look::Place { tokens, is_final } => {
                draw_place(centre, tokens, is_final, picture);
                let name = Text::new(&self.lines[0], centre.moved(PLACE_RADIUS + 4.0, 0.0));
                picture.text(name.grey().within(LONGEST_LABEL));
                return;
            }
            Look::State { is_final } => {
                picture.block(outline, if is_final { INK } else { BLUE });
                picture.block(outline.inset(if is_final { 3.0 } else { 1.0 }), PALE);
            }
            Look::Bar => picture.block(outline, INK),
            Look::Label => {}
        }
        let mut at = centre.moved(0.0, -LINE * (self.lines.len() as f64 - 1.0) / 2.0);
        for (place, line) in self.lines.iter().enumerate() {
            let is_detail = place > 0 && self.look != Look::Label;
            let text = Text::new(line, at).centred().within(LONGEST_LABEL);
            picture.text(if is_detail { text.grey() } else { text });
            at.y += LINE;
        }
    }
}

fn draw_place(centre: Point, tokens: u32, is_final: bool, picture: &mut Picture) {
    let mut rings = vec![(PLACE_RADIUS, BLUE), (10.5, GROUND)];
    if is_final {
        rings.extend([(9.0, BLUE), (8.0, GROUND)]);
    }
    for (radius, colour) in rings {
        picture.marker(centre, Marker::Dot { radius }, colour);
    }
    match tokens {
        0 => {}
        1 => picture.marker(centre, Marker::Dot { radius: 3.5 }, INK),
        _ => picture.text(Text::new(tokens.to_string(), centre).centred()),
    }
}

impl Diagram {
    fn add_node(&mut self, lines: Vec<String>, look: Look) -> usize {
        self.nodes.push(Node { lines, look });
        self.nodes.len() - 1
    }

    fn add_edge(&mut self, from: usize, to: usize, weight: u32) {
        let arc = Arc { from, to };
        self.edges.push(Edge { arc, weight });
    }

    /// Lays the diagram out below what a picture has so far.
    fn draw(&self, starts: impl Iterator<Item = usize>, picture: &mut Picture) -> Result<()> {
        if self.nodes.len() > MAX_NODES {
            return Err(Error::request(format!(
                "a picture of more than {MAX_NODES} nodes cannot be read; `model export` writes PNML for an editor"
            )));
        }
        let reaches: Vec<Reach> = self.nodes.iter().map(|node| node.reach(picture)).collect();
        let arcs: Vec<Arc> = self.edges.iter().map(|edge| edge.arc).collect();
        let mut layout = Layout::of(&reaches, &arcs, starts);
        layout.move_by(picture.margin(), picture.bottom);
        picture.bottom += layout.height;
        picture.width = picture.width.max(layout.width + 2.0 * picture.margin());

        for (edge, route) in self.edges.iter().zip(layout.routes) {
            if let [.., before, tip] = route[..]
                && edge.weight > 1
            {
                let at = before.towards(tip, 0.5).moved(4.0, 0.0);
                picture.text(Text::new(edge.weight.to_string(), at).coloured(BLUE));
            }
            if self.nodes[edge.arc.to].look == Look::Label {
                picture.line(route, Stroke::thin(GREY));
            } else {
                picture.arrow(route, Stroke::thin(GREY));
            }
        }
        for (node, centre) in self.nodes.iter().zip(layout.centres) {
            node.draw(centre, picture);
        }
        Ok(())
    }
}

/// A narrow picture, which grows with what is drawn in it.
fn titled(title: &str) -> Picture {
    let heading = Heading {
        title: title.to_owned(),
        subtitle: String::new(),
    };
    let settings = Settings {
        size: Some(Size {
            width: LEAST_WIDTH,
            height: 0.0,
        }),
        ..Settings::default()
    };
    let mut picture = Picture::headed(&heading, &settings);
    picture.chosen_size = None;
    picture
}

/// A net: circles for places, boxes for transitions, and bars for the silent ones.
pub fn of_net(net: &Net) -> Result<Picture> {
    let mut diagram = Diagram::default();
    for (index, place) in net.places.iter().enumerate() {
        let look = Look::Place {
            tokens: place.tokens,
            is_final: place.is_at_rest || net.finals.iter().any(|marking| marking[index] > 0),
        };
        diagram.add_node(vec![place.name.clone()], look);
    }
    for transition in &net.transitions {
        let node = if transition.is_silent {
            diagram.add_node(Vec::new(), Look::Bar)
        } else {
            diagram.add_node(
                vec![transition.name.clone()],
                Look::State { is_final: false },
            )
        };
        for &(place, weight) in &transition.takes {
            diagram.add_edge(place, node, weight);
        }
        for &(place, weight) in &transition.gives {
            diagram.add_edge(node, place, weight);
        }
    }
    let mut picture = titled(&net.name);
    let marked = (0..net.places.len()).filter(|place| net.places[*place].tokens > 0);
    diagram.draw(marked, &mut picture)?;
    Ok(picture)
}

fn of_role(role: &Role) -> Diagram {
    let mut diagram = Diagram::default();
    for state in &role.states {
        let lines = [&state.name].into_iter().chain(&state.activities);
        let is_final = state.is_final;
        diagram.add_node(lines.cloned().collect(), Look::State { is_final });
    }
    let mut labels_by_ends: BTreeMap<(usize, usize), Vec<String>> = BTreeMap::new();
    for rule in &role.rules {
        let labels = labels_by_ends.entry((rule.from, rule.to)).or_default();
        labels.extend(Some(rule.label()).filter(|label| !label.is_empty()));
    }
    for ((from, to), labels) in labels_by_ends {
        let label = diagram.add_node(labels, Look::Label);
        diagram.add_edge(from, label, 1);
        diagram.add_edge(label, to, 1);
    }
    diagram
}

/// A protocol: each role's state machine, which starts at its top and may end in a state with a heavy edge.
pub fn of_roles(protocol: &Protocol) -> Result<Picture> {
    let mut picture = titled(&protocol.name);
    for role in &protocol.roles {
        let name = picture.next_text(&format!("role {}", role.name), 12.0);
        picture.text(name.coloured(BLUE));
        let first_state = 0;
        of_role(role).draw([first_state].into_iter(), &mut picture)?;
    }
    Ok(picture)
}
