//! How long spans took: their percentiles over time.

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

pub use super::distribution::chart as distribution;
use super::span_columns::SpanColumns;
use crate::Result;
use crate::plot::Chart;
use crate::plot::layout::curve::{Curve, Form};
use crate::plot::layout::figure::Panel;
use crate::plot::layout::frame::Heading;
use crate::plot::layout::groups::{self, GroupCurve, Overlay, Standing, USUAL_TOP};
use crate::plot::layout::scale::{Headroom, Scale};
use crate::plot::layout::time_grid::{Binned, TimeGrid};
use crate::plot::layout::wording::{by_tags, count_of, milliseconds};
use crate::plot::picture::Point;
use crate::plot::picture::colours::{AMBER, BLUE, Colour, GREY, PINK};
use crate::plot::settings::{Compared, Settings, Side};
use crate::series::{Bin, Clock, Durations, Latency, Readings, Sorted, Statistic, Unit};

/// The percentiles that a panel shows.
const PERCENTILES: [(f64, Colour); 3] = [(50.0, BLUE), (95.0, AMBER), (99.0, PINK)];
/// A slot has about this many spans of a group, so that its percentiles mean something.
const SPANS_IN_SLOT: usize = 60;
/// With fewer than this, a slot says little of how requests fared.
const LEAST_SPANS: u64 = 5;
/// If no group has more spans than this, each is drawn as a dot.
const MOST_DOTS: usize = 300;
/// Dots lie in slots so narrow that the numbers behind them keep them apart.
const SLOTS_OF_DOTS: usize = 800;

struct Drawing<'a> {
    spans: &'a Compared<&'a Readings<Latency>>,
    grid: &'a TimeGrid,
    settings: &'a Settings,
    has_dots: bool,
}

/// Draws p50, p95 and p99 in a panel for each group. With a statistic, or with runs that are laid over
/// each other, all groups are in one panel, with a line each.
pub fn over_time(spans: &Compared<&Readings<Latency>>, settings: &Settings) -> Result<Chart> {
    let readings = spans.current;
    let is_few = readings
        .series
        .iter()
        .all(|series| series.count() <= MOST_DOTS);
    let has_dots = is_few && settings.every.is_none() && settings.statistic.is_none();
    let grid = if has_dots {
        TimeGrid::new(spans, SLOTS_OF_DOTS, settings)?
    } else {
        TimeGrid::filled(spans, SPANS_IN_SLOT, settings)?
    };
    let groups = grid.bin(spans, Durations::in_slots);
    let drawing = Drawing {
        spans,
        grid: &grid,
        settings,
        has_dots,
    };
    let is_overlay = settings.statistic.is_some() || readings.clock == Clock::Run;
    let (panels, note) = if is_overlay {
        drawing.overlay(&groups)
    } else {
        drawing.panels(&groups)
    };

    let mut subtitle = count_of(readings.count(), "span");
    if !has_dots {
        subtitle += &format!(", in slots of {}", grid.width());
    }
    if panels.len() > 1 {
        subtitle += "; each panel has its own scale";
    }
    let title = by_tags("Latency", &readings.tags);
    let mut figure = grid.figure(Heading { title, subtitle }, panels, settings);
    figure.is_grid = true;
    figure.notes.extend(note);
    let columns = SpanColumns::with(settings.statistic);
    Ok(Chart {
        picture: figure.draw(settings),
        table: grid.table(&groups, &columns.names(), settings, |_, bin| {
            [columns.cells(&bin.total)]
        }),
    })
}

impl Drawing<'_> {
    fn points(&self, group: &Binned<Durations>, statistic: Statistic) -> Compared<Vec<Point>> {
        let has_full_slots = group
            .bins
            .current
            .iter()
            .any(|bin| bin.total.count() >= 4 * LEAST_SPANS);
        let may_leave_out = has_full_slots && statistic != Statistic::Max;
        self.points_where(group, statistic, |side, bin| {
            let is_of_stragglers =
                bin.total.count() < LEAST_SPANS && self.is_at_edge(side, bin.slot);
            !(is_of_stragglers && may_leave_out)
        })
    }

    /// The first and the last slot may have only the stragglers of a recording, such as its last timeout.
    fn is_at_edge(&self, side: Side, slot: i64) -> bool {
        let slots = self.grid.slots_of(side);
        slot == *slots.start() || slot == *slots.end()
    }

    fn points_where(
        &self,
        group: &Binned<Durations>,
        statistic: Statistic,
        is_drawn: impl Fn(Side, &Bin<Durations>) -> bool,
    ) -> Compared<Vec<Point>> {
        group.bins.map_sides(|side, bins| {
            let point = |bin: &Bin<Durations>| {
                Some(Point::new(
                    self.grid.middle(side, bin.slot)?,
                    bin.total.millis.get(statistic)?,
                ))
            };
            bins.iter()
                .filter(|bin| is_drawn(side, bin))
                .filter_map(point)
                .collect()
        })
    }

    fn dots(&self, group: &Binned<Durations>) -> Compared<Vec<Point>> {
        self.spans.map_sides(|side, readings| {
            let spans = readings
                .series_of(&group.group)
                .into_iter()
                .flat_map(|series| series.iter());
            let dot = |(start, latency): (i64, Latency)| {
                Some(Point::new(self.grid.x(side, start)?, latency?))
            };
            let mut dots: Vec<Point> = spans.filter_map(dot).collect();
            dots.sort_by(|one, other| one.x.total_cmp(&other.x));
            dots
        })
    }

    fn unfinished<'g>(&self, groups: impl IntoIterator<Item = &'g Binned<Durations>>) -> Curve {
        let has_any = |spans: &Durations| (spans.unfinished > 0).then_some(0.0);
        let points = groups
            .into_iter()
            .flat_map(|group| self.grid.points(&group.bins, has_any).current);
        Curve::unfinished(points.map(|point| point.x))
    }

    fn scale(&self) -> Scale {
        let headroom = if self.has_dots {
            Headroom::SPANS
        } else {
            Headroom::TAIL
        };
        Scale::new(Unit::Milliseconds, self.settings.is_log, headroom)
    }

    fn overlay(&self, groups: &[Binned<Durations>]) -> (Vec<Panel>, Option<String>) {
        let statistic = self.settings.statistic.unwrap_or(Statistic::P95);
        let curve = |group: &Binned<Durations>| GroupCurve {
            name: group.group.name(),
            points: if self.has_dots {
                self.dots(group)
            } else {
                self.points(group, statistic)
            },
            standing: Standing::of_spans(self.grid, group),
        };
        let (what, form) = if self.has_dots {
            ("latency".to_owned(), Form::Dots)
        } else {
            (format!("{statistic} latency"), Form::Line)
        };
        let mut overlay = Overlay::of(
            groups.par_iter().map(curve).collect(),
            &what,
            &form,
            self.settings,
        );
        overlay.curves.insert(0, self.unfinished(groups));
        let mut scale = self.scale();
        if statistic == Statistic::Max {
            scale.headroom = Headroom::ALL;
        }
        let panel = Panel::new(scale.axis(&overlay.curves, what), overlay.curves);
        (vec![panel], overlay.note)
    }

    fn panels(&self, groups: &[Binned<Durations>]) -> (Vec<Panel>, Option<String>) {
        let standings: Vec<Standing> = groups
            .par_iter()
            .map(|group| Standing::of_spans(self.grid, group))
            .collect();
        let mut shown = groups::by_prominence(&standings);
        shown.truncate(self.settings.top.unwrap_or(USUAL_TOP));
        let panels = shown.par_iter().map(|place| self.panel(&groups[*place]));
        (
            panels.collect(),
            groups::note_on_choice(shown.len(), groups.len()),
        )
    }

    fn panel(&self, group: &Binned<Durations>) -> Panel {
        let mut curves = vec![self.unfinished([group])];
        let mut scale = self.scale();
        if self.has_dots {
            curves.extend(Curve::compared("span", Form::Dots, BLUE, self.dots(group)));
        } else {
            for (percent, colour) in PERCENTILES {
                let statistic = Statistic::Percentile(percent);
                let points = self.points(group, statistic);
                curves.extend(Curve::compared(
                    statistic.to_string(),
                    Form::Line,
                    colour,
                    points,
                ));
            }
            // However short a time the median was high, most requests were slow then.
            let has_enough = |_, bin: &Bin<Durations>| bin.total.count() >= LEAST_SPANS;
            let medians = self.points_where(group, Statistic::P50, has_enough).current;
            scale.least_top = medians.iter().map(|point| point.y).fold(0.0, f64::max);
            let slowest = self.points(group, Statistic::Max).current;
            curves.push(Curve::new(
                "slowest span, off the scale",
                Form::Peaks,
                GREY,
                slowest,
            ));
        }
        let title = if group.group.0.is_empty() {
            "latency".to_owned()
        } else {
            group.group.name()
        };
        let up = scale.axis(&curves, title);
        Panel {
            remark: remark(&group.bins),
            ..Panel::new(up, curves)
        }
    }
}

/// The percentiles of the whole time.
fn remark(bins: &Compared<Vec<Bin<Durations>>>) -> String {
    let figures = bins.map(|bins| {
        let parts: Vec<&[f64]> = bins.iter().map(|bin| bin.total.millis.values()).collect();
        let mut millis = parts.concat();
        PERCENTILES.map(|(percent, _)| Sorted::percentile_of(&mut millis, percent))
    });
    let mut parts = Vec::new();
    for (place, (percent, _)) in PERCENTILES.iter().enumerate() {
        let before = figures.baseline.and_then(|figures| figures[place]);
        let before = before.map_or(String::new(), |millis| {
            format!("{} → ", milliseconds(millis))
        });
        parts.extend(
            figures.current[place]
                .map(|millis| format!("p{percent} {before}{}", milliseconds(millis))),
        );
    }
    if figures.baseline.is_none() {
        let count: u64 = bins.current.iter().map(|bin| bin.total.count()).sum();
        parts.push(count_of(count, "span"));
    }
    parts.join(" · ")
}
