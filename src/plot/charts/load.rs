//! Response time and throughput against load, and the verdict on how much load stays within a limit.

use super::span_columns::SpanColumns;
use crate::cell::Cell;
use crate::plot::layout::area::Rule;
use crate::plot::layout::axis::Axis;
use crate::plot::layout::curve::{Curve, Form};
use crate::plot::layout::figure::{Figure, Panel};
use crate::plot::layout::frame::Heading;
use crate::plot::layout::groups::{GroupCurve, Overlay, Standing};
use crate::plot::layout::scale::{Headroom, Scale};
use crate::plot::layout::time_grid::cells_of_group;
use crate::plot::layout::wording::{by_tags, count_of, milliseconds, percent};
use crate::plot::picture::Point;
use crate::plot::picture::colours::{ALERT, AMBER, BLUE, GREEN};
use crate::plot::settings::{Compared, Settings, Side};
use crate::plot::{Chart, Table};
use crate::series::load::{Capacity, Limit, Load, LoadCurve, LoadLevel};
use crate::series::{Statistic, Unit};
use crate::trace::text::{counted, listed};

/// A load with fewer spans than this lasted too briefly for their rate to be drawn, if others have more.
const LEAST_SPANS_OF_RATE: u64 = 5;
/// How many loads the verdict names that it passed over.
const MOST_NAMED: usize = 5;

/// The spans at each load, with what is asked of them.
pub struct LoadTest {
    /// The spans.
    pub load: Compared<Load>,
    /// The number that is the load; `None` if that is the live agents.
    pub name: Option<String>,
    /// The figure of response time.
    pub statistic: Statistic,
    /// The most milliseconds that it may be.
    pub limit: Option<f64>,
}

impl LoadTest {
    fn limit(&self) -> Option<Limit> {
        Some(Limit {
            millis: self.limit?,
            statistic: self.statistic,
        })
    }

    /// For each group, a sentence on how much load stays within the limit; none without a limit.
    pub fn verdicts(&self) -> Vec<String> {
        let Some(limit) = self.limit() else {
            return Vec::new();
        };
        let mut verdicts = Vec::new();
        for (side, load) in self.load.sides() {
            for curve in &load.curves {
                let mut verdict = String::new();
                if side == Side::Baseline {
                    verdict += "baseline: ";
                }
                if !load.tags.is_empty() {
                    verdict += &format!("{} {}: ", load.tags.join(" and "), curve.group.name());
                }
                let capacity = limit.capacity(&curve.levels);
                verdicts
                    .push(verdict + &self.verdict(&capacity, limit) + &doubts(&capacity, limit));
            }
        }
        verdicts
    }

    fn verdict(&self, capacity: &Capacity, limit: Limit) -> String {
        let load = match (capacity.largest, &self.name) {
            (None, _) => "no load stays".to_owned(),
            (Some(level), None) => counted(level.load, "live agent"),
            (Some(level), Some(name)) => format!("{} {name}", level.load),
        };
        let within = format!(
            "{load} within {} at {}",
            milliseconds(limit.millis),
            limit.statistic
        );
        let Some(breach) = capacity.breach else {
            return format!("{within}; no higher load was measured");
        };
        let why = match breach.spans.millis.get(limit.statistic) {
            _ if Limit::fails_often(breach) => format!("{} failed", percent(breach.failed_share())),
            Some(millis) if breach.spans.unfinished == 0 => milliseconds(millis),
            _ => format!(
                "{} never finished",
                counted(breach.spans.unfinished, "span")
            ),
        };
        format!("{within}; the first breach is at {} ({why})", breach.load)
    }

    /// Draws response time, with the limit marked, and throughput below it.
    pub fn chart(&self, settings: &Settings) -> Chart {
        let current = &self.load.current;
        let levels = || current.curves.iter().flat_map(|curve| &curve.levels);
        let all_loads = self
            .load
            .sides()
            .flat_map(|(_, load)| &load.curves)
            .flat_map(|curve| &curve.levels);
        let highest = all_loads.map(|level| level.load).max().unwrap_or(0);
        let across = Axis::counts(
            highest as f64,
            self.name.as_deref().unwrap_or("live agents"),
        );
        let (response_times, note) = self.response_times(settings);
        let heading = Heading {
            title: by_tags("Response time and throughput against load", &current.tags),
            subtitle: count_of(
                levels().map(|level| level.spans.count()).sum::<u64>(),
                "span",
            ),
        };
        let mut figure = Figure::new(
            heading,
            across,
            vec![response_times, self.throughput(settings)],
        );
        figure.notes.extend(note);
        if levels().any(|level| level.failed > 0) {
            figure.panels.push(self.failures(settings));
        }
        if let (Some(limit), [only]) = (self.limit(), &current.curves[..]) {
            let capacity = limit.capacity(&only.levels);
            figure.rules.extend(capacity.largest.map(|level| Rule {
                x: level.load as f64,
                label: format!("{} within the limit", level.load),
            }));
            figure.heading.subtitle = self.verdict(&capacity, limit) + &doubts(&capacity, limit);
        }
        Chart {
            picture: figure.draw(settings),
            table: self.table(),
        }
    }

    fn points(
        &self,
        curve: &LoadCurve,
        y: impl Fn(&LoadLevel) -> Option<f64>,
    ) -> Compared<Vec<Point>> {
        self.load.map(|load| {
            let own = load.curves.iter().find(|other| other.group == curve.group);
            let levels = own.into_iter().flat_map(|own| &own.levels);
            levels
                .filter_map(|level| Some(Point::new(level.load as f64, y(level)?)))
                .collect()
        })
    }

    /// A curve for each group. They stand as their response times do, so that both panels show the same.
    fn overlay(
        &self,
        what: &str,
        y: impl Fn(&LoadLevel) -> Option<f64>,
        settings: &Settings,
    ) -> Overlay {
        let group = |curve: &LoadCurve| {
            let unfinished = curve
                .levels
                .iter()
                .map(|level| level.spans.unfinished)
                .sum();
            GroupCurve {
                name: curve.group.name(),
                points: self.points(curve, &y),
                standing: Standing::of(
                    &self.points(curve, |level| level.spans.millis.get(self.statistic)),
                    unfinished,
                ),
            }
        };
        Overlay::of(
            self.load.current.curves.iter().map(group).collect(),
            what,
            &Form::Line,
            settings,
        )
    }

    fn response_times(&self, settings: &Settings) -> (Panel, Option<String>) {
        let figure_of = |statistic| move |level: &LoadLevel| level.spans.millis.get(statistic);
        let overlay = self.overlay(
            &self.statistic.to_string(),
            figure_of(self.statistic),
            settings,
        );
        let Overlay {
            mut curves, note, ..
        } = overlay.with_lone_colour(AMBER);
        let mut title = format!("{} response time", self.statistic);
        if let [only] = &self.load.current.curves[..]
            && only.group.0.is_empty()
            && self.statistic != Statistic::P50
        {
            curves.extend(Curve::compared(
                "p50",
                Form::Line,
                BLUE,
                self.points(only, figure_of(Statistic::P50)),
            ));
            title = "response time".to_owned();
        }
        let levels = self
            .load
            .current
            .curves
            .iter()
            .flat_map(|curve| &curve.levels);
        let unfinished = levels.filter(|level| level.spans.unfinished > 0);
        curves.insert(
            0,
            Curve::unfinished(unfinished.map(|level| level.load as f64)),
        );
        if let Some(millis) = self.limit {
            curves.push(Curve::level(
                format!("limit of {}", milliseconds(millis)),
                ALERT,
                millis,
            ));
        }
        let scale = Scale::new(Unit::Milliseconds, settings.is_log, Headroom::SPANS);
        (Panel::new(scale.axis(&curves, title), curves), note)
    }

    fn throughput(&self, settings: &Settings) -> Panel {
        let mut levels = self
            .load
            .current
            .curves
            .iter()
            .flat_map(|curve| &curve.levels);
        let has_enough = |level: &LoadLevel| level.spans.count() >= LEAST_SPANS_OF_RATE;
        let needs_enough = levels.any(has_enough);
        let rate = |level: &LoadLevel| {
            level
                .per_second
                .filter(|_| has_enough(level) || !needs_enough)
        };
        let curves = self
            .overlay("throughput", rate, settings)
            .with_lone_colour(GREEN)
            .curves;
        let is_log = false;
        let up = Scale::new(Unit::Plain, is_log, Headroom::TAIL).axis(&curves, "spans per second");
        Panel {
            weight: 0.6,
            ..Panel::new(up, curves)
        }
    }

    fn failures(&self, settings: &Settings) -> Panel {
        let curves = self
            .overlay(
                "failed",
                |level| Some(100.0 * level.failed_share()),
                settings,
            )
            .with_lone_colour(ALERT)
            .curves;
        let is_log = false;
        let up =
            Scale::new(Unit::percent(), is_log, Headroom::ALL).axis(&curves, "share that failed");
        Panel {
            weight: 0.35,
            ..Panel::new(up, curves)
        }
    }

    fn table(&self) -> Table {
        let of_spans = SpanColumns::with(Some(self.statistic));
        let mut columns: Vec<&str> = self.load.current.tags.iter().map(String::as_str).collect();
        columns.push("load");
        columns.extend(of_spans.names());
        columns.extend(["breach", "spans_per_s", "failed"]);
        let mut table = Table::new(columns).with_sides_of(&self.load);
        for (side, load) in self.load.sides() {
            for curve in &load.curves {
                for level in &curve.levels {
                    let mut row = cells_of_group(&curve.group);
                    row.push(level.load.into());
                    row.extend(of_spans.cells(&level.spans));
                    row.push(self.limit().map(|limit| limit.is_breached(level)).into());
                    row.push(level.per_second.map(Cell::rounded).into());
                    row.push(level.failed.into());
                    table.push(row, side);
                }
            }
        }
        table
    }
}

/// What a verdict passed over, and whether it rests on too few spans.
fn doubts(capacity: &Capacity, limit: Limit) -> String {
    let mut doubts = String::new();
    if !capacity.passed_over.is_empty() {
        let loads = listed(&capacity.passed_over, MOST_NAMED);
        doubts += &format!(
            "; slow spans at {loads} are too few to count, since higher loads are within it"
        );
    }
    let deciding = capacity
        .largest
        .into_iter()
        .chain(capacity.breach.filter(|level| level.spans.unfinished == 0));
    let thinnest = deciding
        .filter(|level| limit.has_too_few(level))
        .min_by_key(|level| level.spans.count());
    if let Some(level) = thinnest {
        let spans = counted(level.spans.count(), "span");
        let enough = limit.statistic.enough_values();
        doubts += &format!(
            "; too few samples to be sure: {spans} at {}, where {} needs {enough}",
            level.load, limit.statistic
        );
    } else if capacity
        .breach
        .is_some_and(|level| level.spans.millis.count_above(limit.millis) == 1)
    {
        doubts += "; too few samples to be sure: one slow span makes the breach";
    }
    doubts
}
