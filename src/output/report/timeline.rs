//! The events that a report lists. Of a large trace it has a choice, which covers the whole time.

use std::collections::BTreeSet;

use super::lines::{Line, Sources};
use crate::Result;
use crate::diagnose::Investigation;
use crate::frame::Row;
use crate::trace::Level;

/// About the most events that are listed, which keeps the page small and quick.
const MOST_EVENTS: usize = 2500;
/// How many events are listed before the end of the first cause's chain, and after it.
const EVENTS_BEFORE: usize = 400;
const EVENTS_AFTER: usize = 100;
/// The most errors and warnings that are listed for their level.
const MOST_ERRORS: usize = 700;
const MOST_WARNINGS: usize = 300;

pub(super) struct Timeline {
    pub lines: Vec<Line>,
    /// The events that are in a cause's chain.
    pub chain: BTreeSet<Row>,
    /// How many events there were to choose from.
    pub total: usize,
    /// The name of their run, if the trace has others.
    pub run: Option<String>,
}

impl Timeline {
    /// Chooses among some rows, which are in order.
    pub fn of(investigation: &Investigation, rows: &[Row], sources: &Sources) -> Result<Self> {
        let frame = investigation.frame();
        let causes = &investigation.diagnosis.causes;
        let first_chain = causes.iter().take(1).flat_map(|cause| &cause.chain);
        let mut chain: BTreeSet<Row> = first_chain.map(|step| step.place).collect();
        chain.retain(|row| rows.binary_search(row).is_ok());

        let mut chosen = chain.clone();
        if let Some(last) = chain.last() {
            let own = rows.partition_point(|row| row < last);
            chosen.extend(
                &rows[own.saturating_sub(EVENTS_BEFORE)..rows.len().min(own + EVENTS_AFTER)],
            );
        }
        for (least, most) in [(Level::Error, MOST_ERRORS), (Level::Warning, MOST_WARNINGS)] {
            let severe: Vec<Row> = rows
                .iter()
                .copied()
                .filter(|row| frame.level(*row) >= Some(least))
                .collect();
            chosen.extend(spread(&severe, most));
        }
        let room = if rows.len() <= MOST_EVENTS {
            MOST_EVENTS
        } else {
            MOST_EVENTS - chosen.len()
        };
        chosen.extend(spread(rows, room));

        let has_other_runs = frame.runs().iter().filter(|run| !run.is_baseline).count() > 1;
        let run = causes.first().filter(|_| has_other_runs);
        Ok(Self {
            lines: Line::of_rows(frame, &Vec::from_iter(chosen), sources)?,
            chain,
            total: rows.len(),
            run: run.map(|cause| frame.runs()[cause.run as usize].name.clone()),
        })
    }
}

/// At most some rows, evenly spread among all.
fn spread(rows: &[Row], most: usize) -> impl Iterator<Item = Row> {
    rows.iter()
        .copied()
        .step_by(rows.len().div_ceil(most).max(1))
}
