//! The map as boxes and arrows.

use super::Drawing;
use crate::calls::Edge;
use crate::plot::layout::layers::{Arc, Layout, Reach};
use crate::plot::layout::wording::milliseconds;
use crate::plot::picture::colours::{ALERT, BLUE, GREY, GROUND, INK, PALE};
use crate::plot::picture::{LINE, Picture, Point, Rect, Stroke, Text};
use crate::series::Statistic;

const LONGEST_NAME: f64 = 220.0;
const LABEL_SIZE: f64 = 11.0;
const LABEL_LINE: f64 = 13.0;

impl Drawing<'_> {
    pub(super) fn draw_graph(&self, picture: &mut Picture, edges: &[&Edge]) {
        let nodes = self.nodes_of(edges);
        let mut reaches = Vec::new();
        for &node in &nodes {
            let lines = self.lines_of_node(node);
            let width = picture.widest(&lines).min(LONGEST_NAME);
            reaches.push(Reach::of_box(
                width + 16.0,
                LINE * lines.len() as f64 + 10.0,
            ));
        }
        let place_of = |node: usize| nodes.partition_point(|other| *other < node);
        let arc_of = |edge: &&Edge| Arc {
            from: place_of(edge.from),
            to: place_of(edge.to),
        };
        let whole_arcs: Vec<Arc> = edges.iter().map(arc_of).collect();
        let starts =
            || (0..nodes.len()).filter(|place| whole_arcs.iter().all(|arc| arc.to != *place));
        let points_up = Layout::points_up(nodes.len(), &whole_arcs, starts());
        // Each label is a node of the layout, with an arc from the upper end of its edge and one to the lower.
        let mut arcs = Vec::new();
        for (place, edge) in edges.iter().enumerate() {
            let lines = self.label(edge);
            let label = reaches.len();
            let width = picture.widest(&lines) * LABEL_SIZE / Text::SIZE;
            reaches.push(Reach::of_box(
                width - 6.0,
                LABEL_LINE * lines.len() as f64 + 2.0,
            ));
            let Arc { from, to } = whole_arcs[place];
            let (upper, lower) = if points_up[place] {
                (to, from)
            } else {
                (from, to)
            };
            arcs.extend([
                Arc {
                    from: upper,
                    to: label,
                },
                Arc {
                    from: label,
                    to: lower,
                },
            ]);
        }
        let mut layout = Layout::of(&reaches, &arcs, starts());
        picture.width = picture.width.max(layout.width + 2.0 * picture.margin());
        layout.move_by((picture.width - layout.width) / 2.0, picture.bottom + 12.0);
        picture.bottom += layout.height;

        let busiest = edges
            .iter()
            .map(|edge| edge.traffic.count)
            .max()
            .unwrap_or(1) as f64;
        for (place, (edge, halves)) in edges.iter().zip(layout.routes.chunks(2)).enumerate() {
            let stroke = Stroke::new(
                self.colour(edge),
                1.0 + 2.0 * (edge.traffic.count as f64 / busiest).sqrt(),
            );
            let mut route = halves.concat();
            if points_up[place] {
                route.reverse();
                // It keeps clear of an edge that goes the other way between the same nodes.
                for end in [0, route.len() - 1] {
                    route[end].x += 14.0;
                }
            }
            picture.arrow(smoothed(&route), stroke);
        }
        for (place, edge) in edges.iter().enumerate() {
            let label = nodes.len() + place;
            self.draw_label(
                picture,
                edge,
                rect_of(layout.centres[label], reaches[label]),
            );
        }
        for (place, node) in nodes.iter().enumerate() {
            self.draw_node(
                picture,
                *node,
                rect_of(layout.centres[place], reaches[place]),
            );
        }
    }

    fn draw_label(&self, picture: &mut Picture, edge: &Edge, rect: Rect) {
        picture.block(rect, GROUND);
        let colour = if self.is_failing(edge) { ALERT } else { INK };
        let mut at = Point::new(rect.centre().x, rect.top + 1.0 + LABEL_LINE / 2.0);
        for line in self.label(edge) {
            picture.text(
                Text::new(line, at)
                    .centred()
                    .sized(LABEL_SIZE)
                    .coloured(colour),
            );
            at.y += LABEL_LINE;
        }
        let [from, to] = [edge.from, edge.to].map(|node| &self.map.nodes[node].name);
        let traffic = &edge.traffic;
        let mut lines = vec![
            format!("{from} → {to}"),
            format!(
                "{} in all, of which {} failed",
                traffic.count, traffic.failed
            ),
        ];
        for statistic in [Statistic::P50, Statistic::P95, Statistic::P99] {
            lines.extend(
                traffic
                    .millis
                    .get(statistic)
                    .map(|millis| format!("{statistic}: {}", milliseconds(millis))),
            );
        }
        picture.hint(rect.inset(-4.0), lines);
    }

    fn draw_node(&self, picture: &mut Picture, node: usize, rect: Rect) {
        let is_suspect = self.suspicion(node).is_some();
        picture.block(rect, if is_suspect { ALERT } else { BLUE });
        picture.block(rect.inset(if is_suspect { 3.5 } else { 1.0 }), PALE);
        let lines = self.lines_of_node(node);
        let colour = if is_suspect { ALERT } else { GREY };
        let mut at = Point::new(rect.centre().x, rect.top + 5.0 + LINE / 2.0);
        for (place, line) in lines.iter().enumerate() {
            let text = Text::new(line, at).centred().within(LONGEST_NAME);
            picture.text(text.coloured(if place == 0 { INK } else { colour }));
            at.y += LINE;
        }
        picture.hint(rect, lines);
    }
}

fn rect_of(centre: Point, reach: Reach) -> Rect {
    Rect::around(centre, reach.left + reach.right, 2.0 * reach.up_and_down)
}

/// A route whose slanting parts leave and arrive upright, so that the eye can follow it through a bend.
fn smoothed(route: &[Point]) -> Vec<Point> {
    const STEPS: u8 = 10;
    let mut points = vec![route[0]];
    for ends in route.windows(2) {
        for step in 1..=STEPS {
            let share = f64::from(step) / f64::from(STEPS);
            let eased = share * share * (3.0 - 2.0 * share);
            points.push(Point::new(
                ends[0].towards(ends[1], eased).x,
                ends[0].towards(ends[1], share).y,
            ));
        }
    }
    points
}
