//! Who calls whom, with the rate, the latency and the errors of each edge, and the suspect marked.

mod graph;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::calls::{CallMap, Edge, Medium, Node, Traffic};
use crate::cell::Cell;
use crate::diagnose::{Confidence, Diagnosis};
use crate::plot::layout::frame::{Heading, Key, LegendEntry};
use crate::plot::layout::wording::{count_of, milliseconds, note_on_sample, percent, roughly};
use crate::plot::picture::colours::{ALERT, AMBER, Colour, GREY, INK};
use crate::plot::picture::{Picture, Point, Stroke, Text};
use crate::plot::settings::{Compared, Settings};
use crate::plot::{Chart, Table};
use crate::series::Statistic;
use crate::trace::time::format_duration;

/// How many edges are drawn, unless the user says.
const USUAL_EDGES: usize = 50;
/// An edge has changed if its latency or its share of failures is this many times that of the baseline.
const FACTOR_OF_CHANGE: f64 = 2.0;
/// But a latency must also have grown by this many milliseconds.
const MILLIS_OF_SLOWING: f64 = 5.0;

/// A node that a diagnosis blames.
pub struct Suspect {
    /// Its role and its agents, any of which a node may be named after.
    names: Vec<String>,
    confidence: String,
}

impl Suspect {
    /// The causes that are more than weak, or else the first.
    pub fn all_of(diagnosis: &Diagnosis) -> Vec<Self> {
        let mut suspects = Vec::new();
        for cause in &diagnosis.causes {
            if cause.confidence > Confidence::Weak || suspects.is_empty() {
                suspects.push(Self {
                    names: [&cause.role]
                        .into_iter()
                        .chain(&cause.agents)
                        .cloned()
                        .collect(),
                    confidence: cause.confidence.to_string(),
                });
            }
        }
        suspects
    }
}

/// A map, with what is known of it.
pub struct Subject<'a> {
    /// The calls.
    pub maps: &'a Compared<CallMap>,
    /// Who is to blame.
    pub suspects: &'a [Suspect],
    /// Small print.
    pub notes: Vec<String>,
}

struct Drawing<'a> {
    map: &'a CallMap,
    baseline: Option<&'a CallMap>,
    suspects: &'a [Suspect],
    statistic: Statistic,
}

/// Draws the callers above those that they call. A terminal gets a list.
pub fn chart(subject: Subject, settings: &Settings) -> Chart {
    let drawing = Drawing {
        map: &subject.maps.current,
        baseline: subject.maps.baseline.as_ref(),
        suspects: subject.suspects,
        statistic: settings.statistic.unwrap_or(Statistic::P95),
    };
    let edges = drawing.chosen_edges(settings.top.unwrap_or(USUAL_EDGES));
    let mut picture = Picture::headed(&drawing.heading(), settings);
    if picture.is_terminal() {
        drawing.draw_list(&mut picture, &edges);
    } else {
        picture.legend(&drawing.legend(&edges));
        drawing.draw_graph(&mut picture, &edges);
    }
    let mut notes = subject.notes;
    notes.extend(note_on_sample(drawing.map.one_in));
    let left_out = drawing.map.edges.len() - edges.len();
    if left_out > 0 {
        notes.push(format!(
            "Not drawn: the {} with the fewest calls and failures; --top shows more.",
            count_of(left_out, "edge")
        ));
    }
    Chart {
        picture: picture.finish(notes),
        table: drawing.table(),
    }
}

impl<'a> Drawing<'a> {
    fn heading(&self) -> Heading {
        let (title, noun) = match self.map.medium {
            Medium::Calls => ("Who calls whom", "call"),
            Medium::Messages => ("Who hears from whom", "message"),
        };
        let count: u64 = self.map.edges.iter().map(|edge| edge.traffic.count).sum();
        let time = self.map.period.map_or(String::new(), |period| {
            format!(" in {}", format_duration(period.length()))
        });
        Heading {
            title: title.to_owned(),
            subtitle: format!(
                "{}{time}; each edge has their rate, their {} latency and the share that failed",
                count_of(count, noun),
                self.statistic
            ),
        }
    }

    fn suspicion(&self, node: usize) -> Option<&str> {
        let name = &self.map.nodes[node].name;
        let suspect = self
            .suspects
            .iter()
            .find(|suspect| suspect.names.contains(name))?;
        Some(&suspect.confidence)
    }

    fn usual(&self, edge: &Edge) -> Option<&Traffic> {
        self.baseline?.between(
            &self.map.nodes[edge.from].name,
            &self.map.nodes[edge.to].name,
        )
    }

    /// An edge's latency in the baseline, if it has slowed since.
    fn slowed_from(&self, edge: &Edge) -> Option<f64> {
        let usual = self.usual(edge)?.millis.get(self.statistic)?;
        let now = edge.traffic.millis.get(self.statistic)?;
        (now >= FACTOR_OF_CHANGE * usual && now >= usual + MILLIS_OF_SLOWING).then_some(usual)
    }

    /// Whether an edge has failures, and not just as many as in the baseline.
    fn is_failing(&self, edge: &Edge) -> bool {
        let usual_share = self.usual(edge).map_or(0.0, Traffic::failed_share);
        edge.traffic.failed_share() > FACTOR_OF_CHANGE * usual_share
    }

    fn colour(&self, edge: &Edge) -> Colour {
        if self.is_failing(edge) {
            ALERT
        } else if self.slowed_from(edge).is_some() {
            AMBER
        } else {
            GREY
        }
    }

    fn chosen_edges(&self, most: usize) -> Vec<&'a Edge> {
        let mut edges: Vec<&Edge> = self.map.edges.iter().collect();
        edges.sort_by_cached_key(|edge| {
            let is_suspects = self
                .suspicion(edge.from)
                .or(self.suspicion(edge.to))
                .is_some();
            Reverse((is_suspects, self.colour(edge) != GREY, edge.traffic.count))
        });
        edges.truncate(most);
        edges.sort_by_key(|edge| (edge.from, edge.to));
        edges
    }

    fn legend(&self, edges: &[&Edge]) -> Vec<LegendEntry> {
        let mut entries = Vec::new();
        let failing = if self.baseline.is_some() {
            "fails at least twice as often as in the baseline"
        } else {
            "some failed"
        };
        for (colour, name) in [
            (ALERT, failing),
            (AMBER, "at least twice as slow as in the baseline"),
        ] {
            if edges.iter().any(|edge| self.colour(edge) == colour) {
                entries.push(LegendEntry::new(name, Key::Line(Stroke::new(colour, 2.0))));
            }
        }
        entries
    }

    /// The rate, the latency and the failures of an edge.
    fn label(&self, edge: &Edge) -> Vec<String> {
        let traffic = &edge.traffic;
        let mut lines = vec![match self.map.per_second(traffic) {
            Some(rate) if rate >= 1.0 => format!("{}/s", roughly(rate)),
            Some(rate) => format!("{}/min", roughly(60.0 * rate)),
            None => format!("{}×", traffic.count),
        }];
        lines.extend(traffic.millis.get(self.statistic).map(milliseconds));
        lines.extend(
            self.slowed_from(edge)
                .map(|usual| format!("was {}", milliseconds(usual))),
        );
        if traffic.failed > 0 {
            lines.push(format!("{} failed", percent(traffic.failed_share())));
            let usual = self.usual(edge).filter(|usual| usual.failed > 0);
            lines.extend(usual.map(|usual| format!("was {}", percent(usual.failed_share()))));
        }
        lines
    }

    fn lines_of_node(&self, place: usize) -> Vec<String> {
        let Node {
            name,
            count,
            failed,
        } = &self.map.nodes[place];
        let mut lines = vec![name.clone()];
        lines.extend(
            self.suspicion(place)
                .map(|confidence| format!("suspect ({confidence})")),
        );
        if *failed > 0 {
            let what = if self.map.medium == Medium::Calls {
                "failed"
            } else {
                "events are errors"
            };
            lines.push(format!("{failed} of {count} {what}"));
        }
        lines
    }

    /// The nodes of some edges, and the suspects.
    fn nodes_of(&self, edges: &[&Edge]) -> Vec<usize> {
        let mut nodes: BTreeSet<usize> =
            edges.iter().flat_map(|edge| [edge.from, edge.to]).collect();
        nodes.extend((0..self.map.nodes.len()).filter(|node| self.suspicion(*node).is_some()));
        nodes.into_iter().collect()
    }

    fn draw_list(&self, picture: &mut Picture, edges: &[&Edge]) {
        let names: Vec<String> = edges
            .iter()
            .map(|edge| self.map.nodes[edge.to].name.clone())
            .collect();
        let room = picture.widest(&names).min(picture.width / 2.5);
        for node in self.nodes_of(edges) {
            let is_suspect = self.suspicion(node).is_some();
            if is_suspect || edges.iter().any(|edge| edge.from == node) {
                let text = picture.next_text(&self.lines_of_node(node).join(", "), 0.0);
                picture.text(text.coloured(if is_suspect { ALERT } else { INK }));
            }
            for (edge, name) in edges
                .iter()
                .zip(&names)
                .filter(|(edge, _)| edge.from == node)
            {
                let at = Point::new(16.0, picture.next_line(0.0));
                picture.text(Text::new(format!("→ {name}"), at).within(room + 16.0));
                let label = Text::new(self.label(edge).join(", "), at.moved(room + 32.0, 0.0));
                picture.text(
                    label
                        .coloured(self.colour(edge))
                        .within(picture.width - room - 48.0),
                );
            }
        }
    }

    fn table(&self) -> Table {
        let figures = [Statistic::P50, Statistic::P95, Statistic::P99];
        let mut columns = vec![
            "from", "to", "count", "per_s", "failed", "p50_ms", "p95_ms", "p99_ms", "suspect",
        ];
        if self.baseline.is_some() {
            columns.extend(["baseline_count", "baseline_failed", "baseline_p95_ms"]);
        }
        let mut table = Table::new(columns);
        for edge in &self.map.edges {
            let traffic = &edge.traffic;
            let mut row: Vec<Cell> = [edge.from, edge.to]
                .map(|node| self.map.nodes[node].name.clone().into())
                .into();
            row.extend([
                traffic.count.into(),
                self.map.per_second(traffic).map(Cell::rounded).into(),
                traffic.failed.into(),
            ]);
            row.extend(
                figures.map(|statistic| traffic.millis.get(statistic).map(Cell::rounded).into()),
            );
            let suspect = [edge.to, edge.from]
                .into_iter()
                .find(|node| self.suspicion(*node).is_some());
            row.push(suspect.map(|node| self.map.nodes[node].name.clone()).into());
            if self.baseline.is_some() {
                let usual = self.usual(edge);
                row.extend([
                    usual.map(|usual| usual.count).into(),
                    usual.map(|usual| usual.failed).into(),
                ]);
                row.push(
                    usual
                        .and_then(|usual| usual.millis.get(Statistic::P95))
                        .map(Cell::rounded)
                        .into(),
                );
            }
            table.rows.push(row);
        }
        table
    }
}
