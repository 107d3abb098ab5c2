//! Pictures of models: a Petri net, or a protocol's roles. Nodes are put in layers along the flow,
//! and each layer is ordered so that few edges cross.

use plotters::style::WHITE;
use plotters::style::text_anchor::HPos;

use super::picture::{
    BLUE, GREY, INK, MARGIN, PALE, Picture, Point, Shape, TEXT, label, text_width,
};
use crate::model::net::Net;
use crate::model::protocol::{Protocol, Role, RoleState};
use crate::{Error, Result};

/// The most nodes that one picture has.
const MAX_NODES: usize = 1500;
const LINE: f64 = 15.0;

#[derive(Clone, Copy, PartialEq)]
enum Look {
    /// A circle with its tokens; a double one if the net may end there.
    Place(u32, bool),
    /// A box; with a heavy edge if the role may end there.
    State(bool),
    /// A silent transition.
    Bar,
    /// Text alone.
    Label,
    /// A bend of an edge that passes through a layer.
    Bend,
}

struct Node {
    lines: Vec<String>,
    look: Look,
    layer: usize,
    x: f64,
}

impl Node {
    fn new(lines: Vec<String>, look: Look) -> Self {
        Self {
            lines: lines.iter().map(|line| label(line, 230.0)).collect(),
            look,
            layer: 0,
            x: 0.0,
        }
    }

    /// How far it reaches to the left, to the right, and up or down.
    fn reach(&self) -> (f64, f64, f64) {
        let (width, height) = (
            self.lines
                .iter()
                .map(|line| text_width(line, TEXT))
                .fold(0.0, f64::max),
            LINE * self.lines.len() as f64,
        );
        match self.look {
            Look::Place(..) => (12.0, 18.0 + width, 12.0),
            Look::State(_) => (width / 2.0 + 10.0, width / 2.0 + 10.0, height / 2.0 + 6.0),
            Look::Label => (width / 2.0 + 2.0, width / 2.0 + 2.0, height / 2.0 + 2.0),
            Look::Bar => (12.0, 12.0, 3.0),
            Look::Bend => (0.0, 0.0, 0.0),
        }
    }
}

#[derive(Default)]
struct Diagram {
    nodes: Vec<Node>,
    /// Each edge's nodes from its start to its end, and its weight.
    edges: Vec<(Vec<usize>, u32)>,
}

impl Diagram {
    /// Puts each node below those that lead to it. An edge that closes a cycle points up.
    fn assign_layers(&mut self, starts: impl Iterator<Item = usize>) {
        let mut onwards = vec![Vec::new(); self.nodes.len()];
        self.edges
            .iter()
            .rev()
            .for_each(|(path, _)| onwards[path[0]].push(path[1]));
        let (mut seen, mut finished) = (vec![false; self.nodes.len()], Vec::new());
        for start in starts.chain(0..self.nodes.len()) {
            let mut path = if std::mem::replace(&mut seen[start], true) {
                Vec::new()
            } else {
                vec![(start, onwards[start].clone())]
            };
            while let Some((node, next)) = path.last_mut() {
                match next.pop() {
                    Some(to) if !std::mem::replace(&mut seen[to], true) => {
                        path.push((to, onwards[to].clone()))
                    }
                    Some(_) => {}
                    None => (_, _) = (finished.push(*node), path.pop()),
                }
            }
        }
        let mut rank = vec![0; self.nodes.len()];
        finished
            .iter()
            .enumerate()
            .for_each(|(at, node)| rank[*node] = at);
        for &node in finished.iter().rev() {
            onwards[node]
                .iter()
                .filter(|to| rank[**to] < rank[node])
                .for_each(|to| {
                    self.nodes[*to].layer = self.nodes[*to].layer.max(self.nodes[node].layer + 1)
                });
        }
        for (path, _) in &mut self.edges {
            let [from, to] = [path[0], path[1]].map(|node| self.nodes[node].layer);
            for step in 1..from.abs_diff(to) {
                path.insert(step, self.nodes.len());
                self.nodes.push(Node {
                    layer: if from < to { from + step } else { from - step },
                    ..Node::new(Vec::new(), Look::Bend)
                });
            }
        }
    }

    /// Moves each node towards the mean of its neighbours, again and again, keeping its layer's nodes apart.
    fn assign_places(&mut self) {
        let (mut layers, mut neighbours) = (
            vec![
                Vec::new();
                self.nodes
                    .iter()
                    .map(|node| node.layer + 1)
                    .max()
                    .unwrap_or(0)
            ],
            vec![Vec::new(); self.nodes.len()],
        );
        self.nodes
            .iter()
            .enumerate()
            .for_each(|(at, node)| layers[node.layer].push(at));
        self.edges
            .iter()
            .flat_map(|(path, _)| path.windows(2))
            .for_each(|pair| (0..2).for_each(|end| neighbours[pair[end]].push(pair[1 - end])));
        for round in 0..60 {
            for layer in (0..layers.len())
                .map(|at| {
                    if round % 2 == 0 {
                        at
                    } else {
                        layers.len() - 1 - at
                    }
                })
                .collect::<Vec<_>>()
            {
                let pulls = |other: &&usize| {
                    round >= 20 || (self.nodes[**other].layer < layer) == (round % 2 == 0)
                };
                let wish = |node: usize| {
                    Some(
                        neighbours[node]
                            .iter()
                            .filter(pulls)
                            .fold((0.0, 0.0), |(sum, count), other| {
                                (sum + self.nodes[*other].x, count + 1.0)
                            }),
                    )
                    .filter(|(_, count)| *count > 0.0)
                    .map_or(self.nodes[node].x, |(sum, count)| sum / count)
                };
                let mut wishes: Vec<(f64, usize)> = layers[layer]
                    .iter()
                    .map(|node| (wish(*node), *node))
                    .collect();
                wishes.sort_by(|a, b| a.0.total_cmp(&b.0));
                // Packed once to the right and once to the left; the mean of the two leans to neither side.
                let gap = |at: usize| {
                    self.nodes[wishes[at - 1].1].reach().1
                        + 16.0
                        + self.nodes[wishes[at].1].reach().0
                };
                let (mut right, mut left): (Vec<f64>, Vec<f64>) =
                    wishes.iter().map(|(x, _)| (*x, *x)).unzip();
                (1..wishes.len()).for_each(|at| right[at] = right[at].max(right[at - 1] + gap(at)));
                (1..wishes.len())
                    .rev()
                    .for_each(|at| left[at - 1] = left[at - 1].min(left[at] - gap(at)));
                layers[layer] = wishes.into_iter().map(|(_, node)| node).collect();
                layers[layer]
                    .iter()
                    .enumerate()
                    .for_each(|(at, node)| self.nodes[*node].x = (left[at] + right[at]) / 2.0);
            }
        }
    }

    /// Lays the diagram out below what a picture has so far.
    fn draw(mut self, starts: impl Iterator<Item = usize>, picture: &mut Picture) -> Result<()> {
        if self.nodes.len() > MAX_NODES {
            return Err(Error::request(format!(
                "a picture of more than {MAX_NODES} nodes cannot be read; `model export` writes PNML for an editor"
            )));
        }
        self.assign_layers(starts);
        self.assign_places();
        let (left, mut heights) = (
            self.nodes
                .iter()
                .map(|node| node.x - node.reach().0)
                .fold(f64::MAX, f64::min),
            Vec::new(),
        );
        for layer in 0..self
            .nodes
            .iter()
            .map(|node| node.layer + 1)
            .max()
            .unwrap_or(0)
        {
            let half = self
                .nodes
                .iter()
                .filter(|node| node.layer == layer)
                .map(|node| node.reach().2)
                .fold(0.0, f64::max);
            heights.push((picture.size.1 + half, half));
            picture.size.1 += 2.0 * half + 30.0;
        }
        let centre = |node: &Node| (node.x - left + MARGIN, heights[node.layer].0);
        for (path, weight) in &self.edges {
            let (first, last) = (&self.nodes[path[0]], &self.nodes[path[path.len() - 1]]);
            // An edge that points up leaves a little to the side, so that it does not hide one that points down.
            let (way, aside) = if first.layer < last.layer {
                (1.0, 0.0)
            } else {
                (-1.0, 7.0)
            };
            let edge = |node: &Node, side: f64| {
                (
                    centre(node).0 + aside,
                    centre(node).1
                        + side
                            * if node.look == Look::Bend {
                                heights[node.layer].1
                            } else {
                                node.reach().2
                            },
                )
            };
            let bends = path[1..path.len() - 1]
                .iter()
                .flat_map(|bend| [-way, way].map(|side| edge(&self.nodes[*bend], side)));
            let points: Vec<Point> = [edge(first, way)]
                .into_iter()
                .chain(bends)
                .chain([edge(last, -way)])
                .collect();
            let (before, tip) = (points[points.len() - 2], points[points.len() - 1]);
            (last.look != Look::Label).then(|| picture.arrowhead(before, tip, GREY));
            (*weight > 1).then(|| {
                picture.text(
                    weight.to_string(),
                    ((before.0 + tip.0) / 2.0 + 4.0, (before.1 + tip.1) / 2.0),
                    HPos::Left,
                    BLUE,
                )
            });
            picture.shapes.push(Shape::Line(points, GREY, 1.0));
        }
        for node in &self.nodes {
            draw_node(node, centre(node), picture);
            picture.size.0 = picture.size.0.max(centre(node).0 + node.reach().1 + MARGIN);
        }
        Ok(())
    }
}

fn draw_node(node: &Node, (x, y): Point, picture: &mut Picture) {
    let (wide, _, high) = node.reach();
    let block = |inset: f64, colour| {
        Shape::Block(
            (x - wide + inset, y - high + inset),
            (x + wide - inset, y + high - inset),
            colour,
        )
    };
    match node.look {
        Look::Place(tokens, is_final) => {
            let rings = [(12.0, BLUE), (10.5, WHITE), (9.0, BLUE), (8.0, WHITE)]
                .into_iter()
                .take(if is_final { 4 } else { 2 });
            picture.shapes.extend(
                rings
                    .map(|(radius, colour)| Shape::Dot((x, y), radius, colour))
                    .chain((tokens == 1).then_some(Shape::Dot((x, y), 3.5, INK))),
            );
            (tokens > 1).then(|| picture.text(tokens.to_string(), (x, y), HPos::Center, INK));
            return node
                .lines
                .iter()
                .for_each(|line| picture.text(line, (x + 16.0, y), HPos::Left, GREY));
        }
        Look::State(is_final) => picture.shapes.extend([
            block(0.0, if is_final { INK } else { BLUE }),
            block(if is_final { 3.0 } else { 1.0 }, PALE),
        ]),
        Look::Bar => picture.shapes.push(block(0.0, INK)),
        Look::Label | Look::Bend => {}
    }
    for (line, at) in node.lines.iter().zip(0..) {
        picture.text(
            line,
            (
                x,
                y + LINE * (f64::from(at) - (node.lines.len() - 1) as f64 / 2.0),
            ),
            HPos::Center,
            if at > 0 && node.look != Look::Label {
                GREY
            } else {
                INK
            },
        );
    }
}

/// A net: circles for places, boxes for transitions, and bars for the silent ones.
pub fn of_net(net: &Net) -> Result<Picture> {
    let (mut diagram, mut picture) = (Diagram::default(), Picture::titled(&net.name, 420.0));
    let is_final =
        |at: usize| net.places[at].is_at_rest || net.finals.iter().any(|marking| marking[at] > 0);
    diagram
        .nodes
        .extend(net.places.iter().enumerate().map(|(at, place)| {
            Node::new(
                vec![place.name.clone()],
                Look::Place(place.tokens, is_final(at)),
            )
        }));
    for transition in &net.transitions {
        let own = diagram.nodes.len();
        diagram.nodes.push(if transition.is_silent {
            Node::new(Vec::new(), Look::Bar)
        } else {
            Node::new(vec![transition.name.clone()], Look::State(false))
        });
        diagram.edges.extend(
            transition
                .takes
                .iter()
                .map(|(place, weight)| (vec![*place, own], *weight))
                .chain(
                    transition
                        .gives
                        .iter()
                        .map(|(place, weight)| (vec![own, *place], *weight)),
                ),
        );
    }
    diagram
        .draw(
            (0..net.places.len()).filter(|place| net.places[*place].tokens > 0),
            &mut picture,
        )
        .map(|()| picture)
}

fn of_role(role: &Role) -> Diagram {
    let state = |state: &RoleState| {
        let lines = [&state.name].into_iter().chain(&state.activities);
        Node::new(lines.cloned().collect(), Look::State(state.is_final))
    };
    let mut diagram = Diagram {
        nodes: role.states.iter().map(state).collect(),
        edges: Vec::new(),
    };
    let mut ends: Vec<(usize, usize)> =
        role.rules.iter().map(|rule| (rule.from, rule.to)).collect();
    ends.sort_unstable();
    ends.dedup();
    for (from, to) in ends {
        let labels = role
            .rules
            .iter()
            .filter(|rule| (rule.from, rule.to) == (from, to))
            .map(|rule| rule.label())
            .filter(|label| !label.is_empty());
        diagram.edges.extend([
            (vec![from, diagram.nodes.len()], 1),
            (vec![diagram.nodes.len(), to], 1),
        ]);
        diagram.nodes.push(Node::new(labels.collect(), Look::Label));
    }
    diagram
}

/// A protocol: each role's state machine, which starts at its top and may end in a state with a heavy edge.
pub fn of_roles(protocol: &Protocol) -> Result<Picture> {
    let mut picture = Picture::titled(&protocol.name, 420.0);
    for role in &protocol.roles {
        picture.text(
            format!("role {}", label(&role.name, 300.0)),
            (MARGIN, picture.size.1 + 6.0),
            HPos::Left,
            BLUE,
        );
        picture.size.1 += 24.0;
        of_role(role).draw([0].into_iter(), &mut picture)?;
    }
    Ok(picture)
}
