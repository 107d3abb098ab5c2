//! Spans: stretches of time between two events, or carried by one, and their statistics.

mod pairing;
pub mod tree;

pub use pairing::{Ends, Mark, Pairer, Pairing, marks};

use std::str::FromStr;

use crate::trace::text::Interner;
use crate::trace::time::{self, MILLISECOND, SECOND};
use crate::trace::{AnnotationWriter, Event, Field, Tag, TextList, number};
use crate::{Error, Result};

/// One span. Its texts are in the [`Spans`] that holds it.
#[derive(Clone, Debug)]
pub struct Span {
    /// When it started.
    pub start: Option<i64>,
    /// How long it took, in nanoseconds; `None` if it never finished.
    pub nanos: Option<i64>,
    /// The number of its run in [`Spans::runs`].
    pub run: u32,
    /// The number of its group in [`Spans::groups`].
    pub group: u32,
    /// The number of its start's file in [`Spans::files`].
    pub file: u32,
    /// The line of its start.
    pub file_line: u64,
    labels: std::ops::Range<usize>,
}

impl Span {
    /// When it finished.
    pub fn end(&self) -> Option<i64> {
        self.start?.checked_add(self.nanos?)
    }
}

/// The spans of a trace, in the order of their starts.
#[derive(Default)]
pub struct Spans {
    /// The spans.
    pub list: Vec<Span>,
    /// What each span's labels are called: the captures, or `agent` and `action`.
    pub label_names: Vec<String>,
    /// The names of runs.
    pub runs: Interner,
    /// The groups that `--by` makes.
    pub groups: Groups,
    /// The names of files.
    pub files: Interner,
    /// How many ends had no start.
    pub stray_ends: u64,
    /// How many events were left out for having no time, or no duration that could be read.
    pub unusable: u64,
    labels: String,
}

/// The combinations of values that spans have for the tags of `--by`, numbered from 0.
#[derive(Default)]
pub struct Groups {
    /// Each group's values, as the key of a [`TextList`].
    records: Interner,
    names: Vec<String>,
}

impl Groups {
    fn id(&mut self, values: TextList) -> u32 {
        let id = self.records.id(values.as_key());
        if id as usize == self.names.len() {
            self.names
                .push(values.texts().collect::<Vec<_>>().join(" "));
        }
        id
    }

    /// A group's values, in the order of the tags.
    pub fn values(&self, id: u32) -> impl Iterator<Item = &str> {
        TextList::from_key(self.records.name(id)).texts()
    }

    /// A group's values as one text.
    pub fn name(&self, id: u32) -> &str {
        &self.names[id as usize]
    }

    /// Each group's values as one text, in the order of their numbers.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }
}

/// The figures of a group of spans, in milliseconds.
#[derive(Clone, Debug, PartialEq)]
pub struct Stats {
    /// How many finished.
    pub count: u64,
    /// How many did not.
    pub unfinished: u64,
    /// The mean, median, 95th and 99th percentile and maximum, if any finished.
    pub figures: Option<[f64; 5]>,
}

/// One of the figures of a group of spans.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
#[allow(missing_docs)]
pub enum Statistic {
    Mean,
    P50,
    P95,
    P99,
    Max,
}

impl Statistic {
    /// Its name.
    pub fn name(self) -> &'static str {
        Stats::COLUMNS[2 + self as usize].trim_end_matches("_ms")
    }
}

impl Stats {
    /// The names of the counts and figures in a result.
    pub const COLUMNS: [&str; 7] = [
        "count",
        "unfinished",
        "mean_ms",
        "p50_ms",
        "p95_ms",
        "p99_ms",
        "max_ms",
    ];

    /// One figure, if any span finished.
    pub fn get(&self, statistic: Statistic) -> Option<f64> {
        self.figures.map(|figures| figures[statistic as usize])
    }

    /// The figures of some spans.
    pub fn of_spans(spans: Vec<&Span>) -> Self {
        let finished: Vec<i64> = spans.iter().filter_map(|span| span.nanos).collect();
        let unfinished = spans.len() - finished.len();
        Self::of(finished, unfinished as u64)
    }

    /// The figures of some durations.
    pub fn of(mut nanos: Vec<i64>, unfinished: u64) -> Self {
        nanos.sort_unstable();
        let mean = nanos.iter().map(|&one| i128::from(one)).sum::<i128>() as f64
            / nanos.len() as f64
            / MILLISECOND as f64;
        let sorted: Vec<f64> = nanos.into_iter().map(time::millis).collect();
        let at = |share| number::quantile(&sorted, share).unwrap_or_default();
        let figures = (!sorted.is_empty()).then(|| [mean, at(0.5), at(0.95), at(0.99), at(1.0)]);
        Self {
            count: sorted.len() as u64,
            unfinished,
            figures,
        }
    }
}

impl Spans {
    /// Adds a span that starts at an event. `group` and `labels` are records of a note.
    fn open(&mut self, event: &Event, group: TextList, labels: TextList) -> usize {
        let from = self.labels.len();
        self.labels.push_str(labels.as_key());
        let last = self.list.last();
        let again = |names: &mut Interner, last: Option<u32>, name| {
            last.filter(|id| crate::trace::text::same(names.name(*id), name))
                .unwrap_or_else(|| names.id(name))
        };
        self.list.push(Span {
            start: event.time,
            nanos: None,
            run: again(&mut self.runs, last.map(|span| span.run), event.run()),
            group: match last {
                Some(last)
                    if crate::trace::text::same(
                        self.groups.records.name(last.group),
                        group.as_key(),
                    ) =>
                {
                    last.group
                }
                _ => self.groups.id(group),
            },
            file: again(
                &mut self.files,
                last.map(|span| span.file),
                event.get(Tag::FILE),
            ),
            file_line: event.file_line,
            labels: from..self.labels.len(),
        });
        self.list.len() - 1
    }

    /// Adds the span of an event that carries its own duration.
    pub fn add_timed(&mut self, event: &Event, duration: &Duration, by: &[Field]) {
        let Some(nanos) = duration.of(event) else {
            self.unusable += u64::from(!duration.field.value(event).is_empty());
            return;
        };
        let mut labels = AnnotationWriter::default();
        labels.text(event.get(Tag::AGENT));
        labels.text(event.get(Tag::ACTION));
        let mut group = AnnotationWriter::default();
        for field in by {
            group.text(&field.value(event));
        }
        let index = self.open(event, group.as_list(), labels.as_list());
        self.list[index].nanos = Some(nanos);
    }

    /// No spans yet, labelled as [`Spans::add_timed`] labels them.
    pub fn timed() -> Self {
        Self {
            label_names: vec!["agent".into(), "action".into()],
            ..Self::default()
        }
    }

    /// The first and the last start.
    pub fn starts(&self) -> Option<(i64, i64)> {
        self.list
            .first()?
            .start
            .zip(self.list.iter().rev().find_map(|span| span.start))
    }

    /// The values of a span's labels, in the order of [`Spans::label_names`].
    pub fn labels(&self, span: &Span) -> impl Iterator<Item = &str> {
        TextList::from_key(&self.labels[span.labels.clone()])
            .texts()
            .chain(std::iter::repeat(""))
            .take(self.label_names.len())
    }

    /// The values and the figures of each group, in the order of the values.
    pub fn stats(&self) -> Vec<(Vec<&str>, Stats)> {
        let mut finished = vec![Vec::new(); self.groups.names.len()];
        let mut unfinished = vec![0; finished.len()];
        for span in &self.list {
            match span.nanos {
                Some(nanos) => finished[span.group as usize].push(nanos),
                None => unfinished[span.group as usize] += 1,
            }
        }
        let mut stats = Vec::new();
        for ((nanos, unfinished), group) in finished.into_iter().zip(unfinished).zip(0..) {
            stats.push((
                self.groups.values(group).collect::<Vec<_>>(),
                Stats::of(nanos, unfinished),
            ));
        }
        stats.sort_by(|(one, _), (other, _)| {
            let mut orders = one.iter().zip(other).map(|(a, b)| number::order(a, b));
            orders
                .find(|order| order.is_ne())
                .unwrap_or(std::cmp::Ordering::Equal)
        });
        stats
    }
}

/// `TAG[:UNIT]`: where an event has its own duration.
#[derive(Clone, Debug)]
pub struct Duration {
    /// The field that holds it.
    pub field: Field,
    unit: i64,
}

impl Default for Duration {
    fn default() -> Self {
        Self {
            field: Tag::DURATION.into(),
            unit: MILLISECOND,
        }
    }
}

impl FromStr for Duration {
    type Err = Error;

    /// With no unit, the end of the name gives it (`elapsed_us`), and otherwise it is milliseconds.
    fn from_str(text: &str) -> Result<Self> {
        let unit_of = |name: &str| {
            time::parse_duration(&format!("1{name}"))
                .ok()
                .filter(|unit| {
                    *unit <= 3600 * SECOND && !name.starts_with(|c: char| c.is_ascii_digit())
                })
        };
        if let Some((name, unit)) = text
            .rsplit_once(':')
            .and_then(|(name, unit)| Some((name, unit_of(unit)?)))
        {
            return Ok(Self {
                field: Field::parse(name)?,
                unit,
            });
        }
        let unit = text
            .rsplit_once('_')
            .and_then(|(_, ending)| unit_of(ending))
            .unwrap_or(MILLISECOND);
        Ok(Self {
            field: Field::parse(text)?,
            unit,
        })
    }
}

impl Duration {
    /// An event's duration in nanoseconds. A value with a unit of its own, such as `1.5s`, keeps it.
    pub fn of(&self, event: &Event) -> Option<i64> {
        let value = self.field.value(event);
        let plain = number::parse(&value).map(|count| (count * self.unit as f64).round() as i64);
        plain.or_else(|| {
            Some(&value)
                .filter(|value| !value.is_empty())
                .and_then(|value| time::parse_duration(value).ok())
        })
    }
}
