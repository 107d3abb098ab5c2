//! What a diagnosis looks at: which runs are incidents, which show what is usual, and which events the
//! user has called failures.

use super::thresholds::SHARE_OF_END;
use crate::Result;
use crate::frame::{Frame, Row};
use crate::ingest::{Failures, Label, TargetMatch, Trace};

/// Who says what a failure is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Authority {
    /// The user. A run that fails by that rule has failed, and no other is examined.
    User,
    /// The default rule, which only tells runs apart. An error may be an everyday one, and a run with
    /// no error may still be slow.
    Default,
}

/// The part that a run plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    /// It shows what is usual.
    Reference,
    /// It is examined.
    Incident,
    /// It has no label.
    LeftOut,
}

pub(super) struct Run {
    pub part: Part,
    /// When it failed, if its label says so.
    pub failed_at: Option<i64>,
    pub rows: Vec<Row>,
}

/// A frame, with the part that each run plays.
pub(super) struct Scope {
    pub frame: Frame,
    pub runs: Vec<Run>,
    pub authority: Authority,
    /// The events that match the user's target, in order.
    pub targets: Vec<Row>,
    /// How many runs failed, and by what rule.
    pub verdict: String,
}

impl Scope {
    pub fn load(
        trace: &Trace,
        baselines: &[&Trace],
        failures: &Failures,
        authority: Authority,
    ) -> Result<Self> {
        let frame = Frame::load(trace, baselines, failures.target().as_slice())?;
        Self::of(frame, failures, authority)
    }

    pub fn of(frame: Frame, failures: &Failures, authority: Authority) -> Result<Self> {
        let mut targets = match failures.target() {
            Some(target) => frame.matching(target)?,
            None => Vec::new(),
        };
        targets.retain(|row| !frame.is_baseline(*row));
        let labels = labels_of(&frame, failures, &targets);
        let of_trace = frame.runs().iter().filter(|run| !run.is_baseline);
        let names = of_trace.map(|run| run.name.as_str());
        let verdict = failures.describe(names.zip(labels.iter().copied()))?;

        let has_failed_run = labels.iter().flatten().any(|label| label.failed);
        let examines_all = authority == Authority::Default && !has_failed_run;
        let mut runs = Vec::new();
        for (run, label) in frame.runs().iter().zip(labels) {
            let part = match label {
                _ if run.is_baseline => Part::Reference,
                Some(label) if label.failed || examines_all => Part::Incident,
                Some(_) => Part::Reference,
                None => Part::LeftOut,
            };
            // A target fails a run at its first match, but later matches are failures too.
            let is_labelled = failures.target().is_none();
            let failed_at = label.and_then(|label| label.failed_at);
            runs.push(Run {
                part,
                failed_at: failed_at.filter(|_| is_labelled),
                rows: Vec::new(),
            });
        }
        let rows_by_run = rows_by(&frame, runs.len(), Frame::run);
        for (run, rows) in runs.iter_mut().zip(rows_by_run) {
            run.rows = rows;
        }
        if authority == Authority::Default {
            targets = Vec::new();
        }
        Ok(Self {
            frame,
            runs,
            authority,
            targets,
            verdict,
        })
    }

    pub fn run(&self, run: u32) -> &Run {
        &self.runs[run as usize]
    }

    /// The part that an event's run plays.
    #[inline]
    pub fn part(&self, row: Row) -> Part {
        self.run(self.frame.run(row)).part
    }

    /// The runs that play a part.
    pub fn runs_in(&self, part: Part) -> impl Iterator<Item = u32> {
        (0..self.runs.len() as u32).filter(move |run| self.run(*run).part == part)
    }

    /// A run's last event before it failed, or at all if its label does not say when that was.
    pub fn last_before_failure(&self, run: u32) -> Row {
        let Run {
            rows, failed_at, ..
        } = self.run(run);
        let is_in_time = |row: &&Row| failed_at.is_none() || self.frame.time(**row) <= *failed_at;
        *rows.iter().rev().find(is_in_time).unwrap_or(&rows[0])
    }

    pub fn is_target(&self, row: Row) -> bool {
        self.targets.binary_search(&row).is_ok()
    }

    /// The share of its run's events that come after an event. Unlike a time, this means the same where
    /// one file's clock is hours off.
    pub fn share_after(&self, row: Row) -> f64 {
        let rows = &self.run(self.frame.run(row)).rows;
        let later = rows.len() - rows.partition_point(|other| *other <= row);
        later as f64 / rows.len() as f64
    }

    /// Whether an event is among the last of its run.
    pub fn is_near_end(&self, row: Row) -> bool {
        self.share_after(row) <= SHARE_OF_END
    }

    /// Whether an event is among the first of its run.
    pub fn is_near_start(&self, row: Row) -> bool {
        self.share_after(row) >= 1.0 - SHARE_OF_END
    }

    /// The events of each kind, by run and then in order, without those of the runs that are left out.
    pub fn rows_by_kind(&self) -> Vec<Vec<Row>> {
        let mut by_kind = rows_by(&self.frame, self.frame.kinds().len(), Frame::kind);
        if self.runs.len() > 1 {
            for rows in &mut by_kind {
                rows.retain(|row| self.part(*row) != Part::LeftOut);
                rows.sort_by_key(|row| self.frame.run(*row));
            }
        }
        by_kind
    }
}

/// The events of each of some groups, in order. The lists are made to size, since one that grows takes up to
/// three times its room.
fn rows_by(frame: &Frame, groups: usize, group_of: fn(&Frame, Row) -> u32) -> Vec<Vec<Row>> {
    let mut counts = vec![0; groups];
    for row in 0..frame.row_count() {
        counts[group_of(frame, row) as usize] += 1;
    }
    let mut by_group: Vec<Vec<Row>> = counts.into_iter().map(Vec::with_capacity).collect();
    for row in 0..frame.row_count() {
        by_group[group_of(frame, row) as usize].push(row);
    }
    by_group
}

/// The label of each run. A baseline has none.
fn labels_of(frame: &Frame, failures: &Failures, targets: &[Row]) -> Vec<Option<Label>> {
    let mut first_matches = vec![None; frame.runs().len()];
    for &row in targets {
        let time = frame.time(row);
        first_matches[frame.run(row) as usize].get_or_insert(TargetMatch { time });
    }
    let mut labels = Vec::new();
    for (run, first_match) in frame.runs().iter().zip(first_matches) {
        let label = failures.label(&run.name, first_match);
        labels.push(label.filter(|_| !run.is_baseline));
    }
    labels
}
