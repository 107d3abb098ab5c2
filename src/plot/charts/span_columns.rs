//! The columns that describe some spans: those of `spans --stats`, and the user's statistic if it is another.

use crate::cell::Cell;
use crate::query::spans::Stats;
use crate::series::{Durations, Statistic};

pub struct SpanColumns {
    extra: Option<(Statistic, String)>,
}

impl SpanColumns {
    pub fn with(statistic: Option<Statistic>) -> Self {
        let named = statistic.map(|statistic| (statistic, format!("{statistic}_ms")));
        Self {
            extra: named.filter(|(_, name)| !Stats::COLUMNS.contains(&name.as_str())),
        }
    }

    pub fn names(&self) -> Vec<&str> {
        let extra = self.extra.iter().map(|(_, name)| name.as_str());
        Stats::COLUMNS.into_iter().chain(extra).collect()
    }

    pub fn cells(&self, spans: &Durations) -> Vec<Cell<'static>> {
        let figure = |(statistic, _): &(Statistic, _)| {
            spans.millis.get(*statistic).map(Cell::rounded).into()
        };
        Cell::of_stats(&spans.stats())
            .chain(self.extra.iter().map(figure))
            .collect()
    }
}
