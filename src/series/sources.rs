//! The events themselves as readings: how severe each is, how long it lasts, and whether it failed.

use super::grouping::Grouping;
use super::readings::{Collector, Readings};

use crate::Result;
use crate::frame::{Frame, Row};
use crate::ingest::{Request, Trace};
use crate::query::Selector;
use crate::trace::{Event, Level, Tag};

/// How much an event's level matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Less than a warning, or no level.
    Ordinary,
    /// A warning.
    Warning,
    /// An error, or worse.
    Error,
}

impl Severity {
    /// The severity of a level.
    #[inline]
    pub fn of(level: Option<Level>) -> Self {
        match level {
            Some(Level::Error | Level::Fatal) => Self::Error,
            Some(Level::Warning) => Self::Warning,
            _ => Self::Ordinary,
        }
    }
}

/// An event on a timeline.
#[derive(Clone, Copy, Debug)]
pub struct Activity {
    /// How severe it is.
    pub severity: Severity,
    /// How many nanoseconds it lasts, as exactly as a picture can show.
    pub nanos: f32,
}

impl Activity {
    #[inline]
    fn new(level: Option<Level>, duration: Option<i64>) -> Self {
        Self {
            severity: Severity::of(level),
            nanos: duration.unwrap_or(0).max(0) as f32,
        }
    }
}

/// The events of a trace, in groups.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// The trace.
    pub trace: &'a Trace,
    /// What makes the groups.
    pub grouping: &'a Grouping,
    /// The one metric whose readings stand for the requests, where a load test logs many for each.
    pub metric: Option<&'a str>,
}

impl Source<'_> {
    /// The severity of each event.
    pub fn severities(self) -> Result<Readings<Severity>> {
        self.read([Tag::LEVEL], |event| Severity::of(event.level()))
    }

    /// The severity and the length of each event.
    pub fn activities(self) -> Result<Readings<Activity>> {
        self.read([Tag::LEVEL, Tag::DURATION], |event| {
            Activity::new(event.level(), event.duration())
        })
    }

    /// Whether each event matches a target.
    pub fn failures(self, target: &Selector) -> Result<Readings<bool>> {
        self.read(target.tags(), |event| target.matches(event))
    }

    fn read<V: Copy + Send>(
        self,
        tags: impl IntoIterator<Item = Tag>,
        value: impl Fn(&Event) -> V + Sync,
    ) -> Result<Readings<V>> {
        let request = Request::tags(tags).with(self.metric.map(|_| Tag::ACTION));
        Readings::of_trace(self.trace, request, self.grouping, |event| {
            let is_counted = self
                .metric
                .is_none_or(|name| event.get(Tag::ACTION) == name);
            is_counted.then(|| value(event))
        })
    }
}

impl<V: Copy + Send> Readings<V> {
    /// Readings of a frame's events, by role.
    pub fn by_role(frame: &Frame, values: impl IntoIterator<Item = (Row, V)>) -> Self {
        Self::of_frame(frame, values, "role", |row| {
            frame.roles().name(frame.role(row))
        })
    }

    /// Readings of a frame's events, by agent.
    pub fn by_agent(frame: &Frame, values: impl IntoIterator<Item = (Row, V)>) -> Self {
        Self::of_frame(frame, values, "agent", |row| {
            frame.agents().name(frame.agent(row))
        })
    }

    fn of_frame<'f>(
        frame: &Frame,
        values: impl IntoIterator<Item = (Row, V)>,
        tag: &str,
        group_of: impl Fn(Row) -> &'f str,
    ) -> Self {
        let mut collector = Collector::default();
        for (row, value) in values {
            collector.add([group_of(row)], "", frame.time(row), value);
        }
        Self::of_collectors(vec![tag.to_owned()], [collector])
    }
}

impl Readings<Activity> {
    /// The severity and the length of some of a frame's events: by agent, or by role if there are more agents than some.
    pub fn activities(frame: &Frame, rows: &[Row], most_agents: usize) -> Self {
        let activity = |row: &Row| (*row, Activity::new(frame.level(*row), frame.duration(*row)));
        if frame.agents().count() <= most_agents {
            Self::by_agent(frame, rows.iter().map(activity))
        } else {
            Self::by_role(frame, rows.iter().map(activity))
        }
    }
}
