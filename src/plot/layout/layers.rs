//! Lays a graph out from the top down. Nodes are put in layers along the flow, and each layer is ordered so
//! that few edges cross.

use crate::plot::picture::Point;

/// How many times each layer is ordered. In the first rounds only the layer that was ordered last pulls at
/// it, which untangles the edges; then both sides do, which straightens them.
const ROUNDS: usize = 60;
const ONE_SIDED_ROUNDS: usize = 20;
const GAP_BETWEEN_NODES: f64 = 16.0;
const GAP_BETWEEN_LAYERS: f64 = 30.0;
/// An edge that points up runs this far to the side, so that it does not hide one that points down.
const ASIDE: f64 = 7.0;

/// How far a node reaches from its centre.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    pub left: f64,
    pub right: f64,
    pub up_and_down: f64,
}

impl Reach {
    pub fn of_box(width: f64, height: f64) -> Self {
        Self {
            left: width / 2.0,
            right: width / 2.0,
            up_and_down: height / 2.0,
        }
    }
}

/// An edge, by the indices of its nodes.
#[derive(Clone, Copy)]
pub struct Arc {
    pub from: usize,
    pub to: usize,
}

/// Where the nodes and edges of a graph are.
pub struct Layout {
    pub centres: Vec<Point>,
    /// Each edge's way from the rim of its first node to that of its second.
    pub routes: Vec<Vec<Point>>,
    pub width: f64,
    pub height: f64,
}

struct Node {
    reach: Reach,
    layer: usize,
    x: f64,
    neighbours: Vec<usize>,
}

impl Layout {
    /// Lays out a graph whose flow begins at `starts`.
    pub fn of(reaches: &[Reach], arcs: &[Arc], starts: impl Iterator<Item = usize>) -> Self {
        let layers = layers_of(reaches.len(), arcs, starts);
        let node = |(reach, layer): (&Reach, usize)| Node::new(*reach, layer);
        let mut nodes: Vec<Node> = reaches.iter().zip(layers).map(node).collect();
        let paths: Vec<Vec<usize>> = arcs.iter().map(|arc| add_path(&mut nodes, *arc)).collect();
        let layer_count = nodes.iter().map(|node| node.layer + 1).max().unwrap_or(0);
        let mut layers = vec![Vec::new(); layer_count];
        for (index, node) in nodes.iter().enumerate() {
            layers[node.layer].push(index);
        }
        for round in 0..ROUNDS {
            order_layers(&mut nodes, &mut layers, round);
        }

        let mut height = 0.0;
        let mut middles = Vec::new();
        let mut halves = Vec::new();
        for layer in &layers {
            let half = layer
                .iter()
                .map(|node| nodes[*node].reach.up_and_down)
                .fold(0.0, f64::max);
            middles.push(height + half);
            halves.push(half);
            height += 2.0 * half + GAP_BETWEEN_LAYERS;
        }
        // A bend is as high as its layer, so that its edge passes the others there straight.
        for bend in &mut nodes[reaches.len()..] {
            bend.reach.up_and_down = halves[bend.layer];
        }
        let left = nodes
            .iter()
            .map(|node| node.x - node.reach.left)
            .fold(f64::MAX, f64::min);
        let right = nodes
            .iter()
            .map(|node| node.x + node.reach.right)
            .fold(left, f64::max);
        let centre = |node: &Node| Point::new(node.x - left, middles[node.layer]);
        let mut centres: Vec<Point> = nodes.iter().map(centre).collect();
        let routes = paths
            .iter()
            .map(|path| route(path, &nodes, &centres))
            .collect();
        centres.truncate(reaches.len());
        Self {
            centres,
            routes,
            width: right - left,
            height,
        }
    }

    /// For each edge of a graph, whether it closes a cycle, and so points up.
    pub fn points_up(
        node_count: usize,
        arcs: &[Arc],
        starts: impl Iterator<Item = usize>,
    ) -> Vec<bool> {
        let layers = layers_of(node_count, arcs, starts);
        arcs.iter()
            .map(|arc| layers[arc.from] > layers[arc.to])
            .collect()
    }

    pub fn move_by(&mut self, right: f64, down: f64) {
        for point in self
            .centres
            .iter_mut()
            .chain(self.routes.iter_mut().flatten())
        {
            *point = point.moved(right, down);
        }
    }
}

impl Node {
    fn new(reach: Reach, layer: usize) -> Self {
        Self {
            reach,
            layer,
            x: 0.0,
            neighbours: Vec::new(),
        }
    }
}

/// The layer of each node, which is below those that lead to it. An edge that closes a cycle points up.
fn layers_of(count: usize, arcs: &[Arc], starts: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut successors = vec![Vec::new(); count];
    for arc in arcs {
        successors[arc.from].push(arc.to);
    }
    let mut is_placed = vec![false; count];
    let mut layers = vec![0; count];
    for node in finishing_order(&successors, starts).into_iter().rev() {
        is_placed[node] = true;
        for &next in &successors[node] {
            if !is_placed[next] {
                layers[next] = layers[next].max(layers[node] + 1);
            }
        }
    }
    layers
}

/// The nodes in the order in which a depth-first search is done with them.
fn finishing_order(successors: &[Vec<usize>], starts: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut is_seen = vec![false; successors.len()];
    let mut finished = Vec::new();
    for start in starts.chain(0..successors.len()) {
        if is_seen[start] {
            continue;
        }
        is_seen[start] = true;
        let mut path = vec![(start, successors[start].iter())];
        while let Some((node, onwards)) = path.last_mut() {
            if let Some(&next) = onwards.find(|next| !is_seen[**next]) {
                is_seen[next] = true;
                path.push((next, successors[next].iter()));
            } else {
                finished.push(*node);
                path.pop();
            }
        }
    }
    finished
}

/// Adds a bend in each layer that an edge passes through, and gives all the nodes along the edge.
fn add_path(nodes: &mut Vec<Node>, arc: Arc) -> Vec<usize> {
    let from = nodes[arc.from].layer;
    let to = nodes[arc.to].layer;
    let mut path = vec![arc.from];
    for step in 1..from.abs_diff(to) {
        path.push(nodes.len());
        let layer = if from < to { from + step } else { from - step };
        nodes.push(Node::new(Reach::default(), layer));
    }
    path.push(arc.to);
    for pair in path.windows(2) {
        nodes[pair[0]].neighbours.push(pair[1]);
        nodes[pair[1]].neighbours.push(pair[0]);
    }
    path
}

/// Moves each node towards the mean of its neighbours, keeping the nodes of a layer apart.
fn order_layers(nodes: &mut [Node], layers: &mut [Vec<usize>], round: usize) {
    let is_downwards = round.is_multiple_of(2);
    for step in 0..layers.len() {
        let layer = if is_downwards {
            step
        } else {
            layers.len() - 1 - step
        };
        let pulls =
            |other: &&Node| round >= ONE_SIDED_ROUNDS || (other.layer < layer) == is_downwards;
        let wish = |node: usize| {
            let neighbours = nodes[node].neighbours.iter().map(|other| &nodes[*other]);
            let places: Vec<f64> = neighbours.filter(pulls).map(|other| other.x).collect();
            if places.is_empty() {
                nodes[node].x
            } else {
                places.iter().sum::<f64>() / places.len() as f64
            }
        };
        let members = &mut layers[layer];
        members.sort_by(|one, other| wish(*one).total_cmp(&wish(*other)));
        let wishes: Vec<f64> = members.iter().map(|node| wish(*node)).collect();
        pack(nodes, members, wishes);
    }
}

/// Puts some nodes as near as they can be to their wishes. They are packed once to the right and once to the
/// left, and the mean of the two leans to neither side.
fn pack(nodes: &mut [Node], members: &[usize], wishes: Vec<f64>) {
    let distance = |place: usize| {
        nodes[members[place - 1]].reach.right + GAP_BETWEEN_NODES + nodes[members[place]].reach.left
    };
    let mut rightwards = wishes.clone();
    for place in 1..members.len() {
        rightwards[place] = rightwards[place].max(rightwards[place - 1] + distance(place));
    }
    let mut leftwards = wishes;
    for place in (1..members.len()).rev() {
        leftwards[place - 1] = leftwards[place - 1].min(leftwards[place] - distance(place));
    }
    for (place, node) in members.iter().enumerate() {
        nodes[*node].x = (leftwards[place] + rightwards[place]) / 2.0;
    }
}

fn route(path: &[usize], nodes: &[Node], centres: &[Point]) -> Vec<Point> {
    let is_downwards = nodes[path[0]].layer < nodes[path[path.len() - 1]].layer;
    let (onwards, aside) = if is_downwards {
        (1.0, 0.0)
    } else {
        (-1.0, ASIDE)
    };
    let mut points = Vec::new();
    for &node in path {
        for side in [-onwards, onwards] {
            points.push(centres[node].moved(aside, side * nodes[node].reach.up_and_down));
        }
    }
    points[1..points.len() - 1].to_vec()
}
