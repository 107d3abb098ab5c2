//! Response time against the number of live agents, and the largest load within a limit.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::Chart;
use super::axis::Axis;
use super::curves::{Panel, Series, Style, lay_out};
use super::picture::{ALERT, AMBER, BLUE, GREY};
use super::throughput::MAX_SERIES;
use crate::Result;
use crate::cell::Cell;
use crate::ingest::{Request, Trace};
use crate::query::Selector;
use crate::query::spans::{Span, Spans, Statistic, Stats};
use crate::trace::Tag;
use crate::trace::text::counted;
use crate::trace::time::{format_duration, millis};

/// For each run, the instants at which the number of live agents changed, and what it became.
pub struct Population(HashMap<String, Vec<(i64, u64)>>);

impl Population {
    /// Follows the set of live agents. `selectors` are the event that adds one, and if there is a
    /// second, the one that removes it. An agent is what they both capture, or else the event's agent.
    pub fn of(trace: &Trace, selectors: &[Selector]) -> Result<Self> {
        let shared: Vec<&str> = selectors[0]
            .names()
            .map(|(_, name)| name)
            .filter(|name| {
                selectors
                    .iter()
                    .all(|selector| selector.slot(name).is_some())
            })
            .collect();
        let noted = trace.annotated_timeline(
            &Request::tags([])
                .with_unstored_tags([Tag::AGENT])
                .in_runs()
                .only_for(selectors),
            |event, annotation| {
                for (index, selector) in selectors.iter().enumerate().rev() {
                    let Some(captures) = selector.capture(event) else {
                        continue;
                    };
                    let is_arrival = index == 0;
                    annotation.flag(is_arrival);
                    for slot in shared.iter().filter_map(|name| selector.slot(name)) {
                        annotation.text(&captures[slot]);
                    }
                    if shared.is_empty() {
                        annotation.text(event.get(Tag::AGENT));
                    }
                    annotation.end_list();
                    return event.time.is_some();
                }
                false
            },
        )?;
        let (mut live, mut changes) = (
            HashMap::<String, HashSet<String>>::new(),
            HashMap::<String, Vec<_>>::new(),
        );
        noted.each(|event| {
            let mut annotation = event.annotation;
            let is_arrival = annotation.flag();
            let agent = annotation.list().packed();
            let agents = live.entry_ref(event.run()).or_default();
            if is_arrival {
                agents.insert(agent.into());
            } else {
                agents.remove(agent);
            }
            changes
                .entry_ref(event.run())
                .or_default()
                .push((event.time.unwrap_or(0), agents.len() as u64));
        })?;
        Ok(Self(changes))
    }

    /// Whether no agent ever came or went.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn at(&self, run: &str, time: i64) -> u64 {
        self.0
            .get(run)
            .and_then(|changes| changes[..changes.partition_point(|(at, _)| *at <= time)].last())
            .map_or(0, |(_, live)| *live)
    }
}

/// The response times at each load.
pub struct Load<'s> {
    groups: Vec<(&'s str, Vec<(u64, Stats)>)>,
    by: Option<&'s str>,
    statistic: Statistic,
    limit: Option<i64>,
}

impl<'s> Load<'s> {
    /// Puts each span at the load that there was when it started.
    pub fn of(
        spans: &'s Spans,
        population: &Population,
        by: Option<&'s str>,
        statistic: Statistic,
        limit: Option<i64>,
    ) -> Self {
        let mut groups: BTreeMap<&str, BTreeMap<u64, Vec<&Span>>> = BTreeMap::new();
        for (span, start) in spans
            .list
            .iter()
            .filter_map(|span| Some((span, span.start?)))
        {
            groups
                .entry(spans.groups.name(span.group))
                .or_default()
                .entry(population.at(spans.runs.name(span.run), start))
                .or_default()
                .push(span);
        }
        let figures = |loads: BTreeMap<u64, Vec<&Span>>| {
            loads
                .into_iter()
                .map(|(load, spans)| (load, Stats::of_spans(spans)))
                .collect()
        };
        Self {
            groups: groups
                .into_iter()
                .map(|(name, loads)| (name, figures(loads)))
                .collect(),
            by,
            statistic,
            limit,
        }
    }

    fn is_breach(&self, stats: &Stats) -> Option<bool> {
        self.limit.map(|limit| {
            stats.unfinished > 0
                || stats
                    .get(self.statistic)
                    .is_some_and(|ms| ms > millis(limit))
        })
    }

    /// The largest load below the first breach, and that breach.
    fn capacity<'l>(&self, loads: &'l [(u64, Stats)]) -> (Option<u64>, Option<&'l (u64, Stats)>) {
        let within = loads
            .iter()
            .take_while(|(_, stats)| self.is_breach(stats) == Some(false))
            .count();
        (
            loads[..within].last().map(|(load, _)| *load),
            loads.get(within),
        )
    }

    /// For each group, a sentence on how much load stays within the limit; none without a limit.
    pub fn answers(&self) -> Vec<String> {
        let Some(limit) = self.limit.map(format_duration) else {
            return Vec::new();
        };
        let answer = |(name, loads): &(&str, Vec<(u64, Stats)>)| {
            let ((largest, breach), statistic) = (self.capacity(loads), self.statistic.name());
            let within = largest.map_or_else(
                || format!("no load stays within {limit} at {statistic}"),
                |load| {
                    format!(
                        "{} within {limit} at {statistic}",
                        counted(load, "live agent")
                    )
                },
            );
            let why =
                |stats: &Stats| match stats.get(self.statistic).filter(|_| stats.unfinished == 0) {
                    Some(ms) => format_duration((ms * 1e6) as i64),
                    None => format!("{} never finished", counted(stats.unfinished, "span")),
                };
            let beyond = breach.map_or("no higher load was measured".into(), |(load, stats)| {
                format!("the first breach is at {load} ({})", why(stats))
            });
            format!(
                "{}{within}; {beyond}",
                self.by.map_or(String::new(), |by| format!("{by} {name}: "))
            )
        };
        self.groups.iter().map(answer).collect()
    }

    /// Draws the curve, with the limit marked.
    pub fn chart(&self) -> Chart {
        // Where there are more loads than pixels, the highest point of each stretch stands for it.
        let curve = |loads: &[(u64, Stats)], statistic| {
            let points: Vec<(f64, f64)> = loads
                .iter()
                .filter_map(|(load, stats)| Some((*load as f64, stats.get(statistic)?)))
                .collect();
            points
                .chunks(points.len().div_ceil(800).max(1))
                .filter_map(|some| some.iter().copied().max_by(|a, b| a.1.total_cmp(&b.1)))
                .collect::<Vec<_>>()
        };
        let mut series = Vec::new();
        for (place, (name, loads)) in self.groups.iter().enumerate().take(MAX_SERIES) {
            match self.by {
                Some(_) => series.push(Series::of_group(
                    place,
                    self.groups.len(),
                    name,
                    Style::Line,
                    curve(loads, self.statistic),
                )),
                None => {
                    series.push(Series::new(
                        self.statistic.name(),
                        Style::Line,
                        BLUE,
                        curve(loads, self.statistic),
                    ));
                    series.extend((self.statistic != Statistic::P50).then(|| {
                        Series::new("median", Style::Line, AMBER, curve(loads, Statistic::P50))
                    }));
                    series.extend(self.capacity(loads).0.map(|load| {
                        Series::new(
                            format!("largest load within it: {load}"),
                            Style::Moment,
                            GREY,
                            [(load as f64, 0.0)],
                        )
                    }));
                }
            }
        }
        let all = || {
            self.groups.iter().flat_map(|(name, loads)| {
                loads.iter().map(move |(load, stats)| (*name, *load, stats))
            })
        };
        let axis = Axis::millis(
            all()
                .filter_map(|(.., stats)| stats.get(self.statistic))
                .chain(self.limit.map(millis)),
            "response time",
        );
        let place = series
            .iter()
            .position(|series| series.style == Style::Moment)
            .unwrap_or(series.len());
        series.splice(
            place..place,
            self.limit.map(|limit| {
                Series::new(
                    format!("limit of {}", format_duration(limit)),
                    Style::Level,
                    ALERT,
                    [(0.0, millis(limit))],
                )
            }),
        );
        series.push(Series::new(
            "never finished",
            Style::Crosses,
            ALERT,
            all()
                .filter(|(.., stats)| stats.unfinished > 0)
                .take(800)
                .map(|(_, load, _)| (load as f64, f64::MAX)),
        ));
        let across = Axis::linear(
            0.0,
            all().map(|(_, load, _)| load as f64).fold(0.0, f64::max),
            true,
            "live agents",
        );
        let row = |(name, load, stats): (&str, u64, &Stats)| {
            self.by
                .map(|_| name.to_owned().into())
                .into_iter()
                .chain([load.into()])
                .chain(Cell::of_stats(stats))
                .chain([self.is_breach(stats).into()])
                .collect()
        };
        let columns: Vec<&str> = self
            .by
            .into_iter()
            .chain(["load"])
            .chain(Stats::COLUMNS)
            .chain(["breach"])
            .collect();
        Chart::new(
            lay_out(
                "Response time against load",
                &across,
                &[Panel {
                    axis,
                    height: 360.0,
                    series,
                }],
            ),
            &columns,
            all().map(row).collect(),
        )
    }
}
