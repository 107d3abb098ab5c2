//! Findings: the ways in which an incident departs from what is usual, each with the events that show it.
//!
//! Most findings are made alike. A measure is read on many occasions, such as requests, and some of
//! those are odd: far too slow, without a step, or with an error. `stretch` finds when the odd ones set
//! in, and how surprising their share is. So all evidence is on one scale, in nats.

mod errors;
mod lives;
mod loops;
mod novelties;
mod numbers;
mod occasions;
mod readings;
mod reported_times;
mod silences;
mod steps;
mod stretch;
mod successors;
mod times;

pub(super) use readings::{median, median_duration};
pub(super) use stretch::Share;

use super::scope::Scope;
use crate::Result;
use crate::diagnose::thresholds::{CHANCE, FEW};
use crate::frame::usual::Sides;
use crate::frame::{Callee, Directory, Frame, Row};
use crate::trace::text::Interner;

/// A fault that has stopped counts for this share.
const SHARE_OF_STOPPED: f64 = 0.5;
/// A cause has at least this share of the surprise of its effect.
const LEAST_SHARE_OF_CAUSE: f64 = 1.0 / 6.0;

/// What a finding says. Each `kind`, `operation` and `before` is a number of [`Frame::kinds`], and each
/// `caller` and `callee` a role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Evidence {
    /// An error, a warning, or an event that the user has called a failure.
    Error {
        kind: u32,
        callee: Option<Callee>,
        /// Whether its agent logs nothing more.
        is_last_word: bool,
    },
    /// A line that is no error, and that no run of the reference has.
    Novelty { kind: u32 },
    /// Spans whose own work is slow.
    OwnTime { kind: u32 },
    /// Calls that take much longer for the caller than for the callee.
    Wait { caller: u32, callee: u32, kind: u32 },
    /// Lines that say themselves that something took long.
    ReportedTime { kind: u32 },
    /// A step that comes late after the one before.
    Delay { before: u32, kind: u32 },
    /// Spans that lack a usual step.
    MissingStep {
        operation: u32,
        kind: u32,
        /// Whether it is one of several statements that log this kind.
        is_twin: bool,
    },
    /// Events that their usual successor does not follow.
    MissingSuccessor { before: u32, kind: u32 },
    /// Requests that take a step again and again.
    Loop {
        kind: u32,
        /// Whether the step is one call of a tool, with the same arguments each time.
        is_tool_call: bool,
    },
    /// A metric, or a number in a log line, that is far above its usual level.
    Number { kind: u32, label: u32 },
    /// An agent that crashed, and has not got further since.
    CrashLoop,
    /// An agent that started again, and then went on.
    Restart,
    /// An agent that logged steadily, and then no more.
    Silence,
    /// A role that the reference has, and the incident does not.
    Absence,
    /// A log with nothing in it. `file` is a number of [`Frame::files`].
    EmptyLog { file: u32 },
}

/// What a finding is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Basis {
    /// The baselines and the runs that passed.
    Reference,
    /// The same run before the onset.
    Before,
    /// Nothing shows that things were ever different.
    Nothing,
}

/// What a finding rests on, the weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Grounds {
    /// It may always be so.
    Everyday,
    /// No system is meant to work like that.
    Plain,
    /// It was different in the reference, or before.
    Compared,
}

/// An event that shows a finding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Sign {
    pub row: Row,
    /// What was measured there, if the evidence has values.
    pub value: f32,
}

/// How the odd occasions of one measure in one run stand out.
#[derive(Clone, Debug)]
pub(super) struct Departure {
    pub run: u32,
    /// One for each odd occasion from the onset on, in order. Only an empty log has none.
    pub signs: Vec<Sign>,
    /// How many odd events those occasions have.
    pub events: u32,
    /// How many occasions are odd: usually, and from the onset on.
    pub shares: Sides<Share>,
    /// The usual value, and the median of the odd ones. Times are in milliseconds.
    pub values: Sides<f64>,
    pub basis: Basis,
    /// How unlikely it is by chance, in nats.
    pub surprise: f64,
    /// Whether it was over before the end of the run.
    pub has_stopped: bool,
    /// Whether healthy systems often show the like, however surprising it seems.
    pub is_doubtful: bool,
}

impl Departure {
    /// Lines that no request ties together may only happen to follow each other, and which do changes
    /// with the traffic. With no reference, what they show can explain a failure, but is none itself.
    fn doubt_loose_lines(&mut self, frame: &Frame) {
        if self.basis != Basis::Reference && frame.request(self.signs[0].row).is_none() {
            self.surprise = match self.basis {
                Basis::Before if !self.has_stopped => self.surprise.min(CHANCE),
                _ => 0.0,
            };
            self.is_doubtful = true;
        }
    }

    /// Some values of one run, which are not empty, with nothing to compare them with.
    fn of_readings(frame: &Frame, readings: &[Sign]) -> Self {
        let mut departure = Self::of_state(frame.run(readings[0].row), &[], 0.0);
        departure.signs = readings.to_vec();
        departure.values.found =
            median(readings.iter().map(|reading| reading.value)).unwrap_or(0.0);
        departure
    }

    /// A departure that no count of occasions measures.
    fn of_state(run: u32, rows: &[Row], surprise: f64) -> Self {
        Self {
            run,
            signs: rows.iter().map(|&row| Sign { row, value: 0.0 }).collect(),
            events: rows.len() as u32,
            shares: Sides::default(),
            values: Sides::default(),
            basis: Basis::Nothing,
            surprise,
            has_stopped: false,
            is_doubtful: false,
        }
    }
}

/// One way in which an incident departs from what is usual.
#[derive(Clone, Debug)]
pub(super) struct Finding {
    pub evidence: Evidence,
    /// The role in which it shows.
    pub owner: u32,
    /// The role that is to blame, unless another finding explains this one.
    pub suspect: u32,
    pub departure: Departure,
}

impl Finding {
    /// A finding that speaks against the role in which it shows.
    fn against(role: u32, evidence: Evidence, departure: Departure) -> Self {
        Self {
            evidence,
            owner: role,
            suspect: role,
            departure,
        }
    }

    pub fn signs(&self) -> &[Sign] {
        &self.departure.signs
    }

    pub fn surprise(&self) -> f64 {
        self.departure.surprise
    }

    /// The first event that shows it.
    pub fn first_row(&self) -> Option<Row> {
        self.signs().first().map(|sign| sign.row)
    }

    /// The callee that its errors name.
    pub fn callee(&self) -> Option<Callee> {
        match self.evidence {
            Evidence::Error { callee, .. } => callee,
            _ => None,
        }
    }

    /// The role of that callee, if it is known.
    pub fn role_called(&self) -> Option<u32> {
        self.callee()?.role
    }

    /// Whether it is of calls that nothing answered.
    pub fn is_unanswered(&self) -> bool {
        self.callee().is_some_and(|callee| callee.is_unreachable)
    }

    /// Whether it is of lost time.
    pub fn is_slowness(&self) -> bool {
        matches!(
            self.evidence,
            Evidence::OwnTime { .. }
                | Evidence::Wait { .. }
                | Evidence::Delay { .. }
                | Evidence::ReportedTime { .. }
        )
    }

    /// Whether it is surprising enough to be behind another.
    pub fn is_worthy_of(&self, effect: &Self) -> bool {
        self.surprise() >= LEAST_SHARE_OF_CAUSE * effect.surprise()
    }

    /// What it rests on.
    pub fn grounds(&self) -> Grounds {
        match self.evidence {
            _ if self.departure.is_doubtful => Grounds::Everyday,
            _ if self.departure.basis != Basis::Nothing => Grounds::Compared,
            Evidence::Error { .. } if self.is_unanswered() && !self.departure.has_stopped => {
                Grounds::Plain
            }
            Evidence::Error { .. }
            | Evidence::ReportedTime { .. }
            | Evidence::MissingStep { .. }
            | Evidence::MissingSuccessor { .. } => Grounds::Everyday,
            _ => Grounds::Plain,
        }
    }

    /// Whether it says that its owner is not running.
    pub fn is_down(&self) -> bool {
        matches!(
            self.evidence,
            Evidence::CrashLoop | Evidence::Silence | Evidence::Absence | Evidence::EmptyLog { .. }
        )
    }

    /// Some of its signs, which stand for all.
    pub fn sample(&self) -> impl Iterator<Item = Sign> {
        spread(self.signs())
    }
}

/// Some items, evenly spread, for where each one takes work and a share of them says enough.
pub(super) fn spread<T: Copy>(items: &[T]) -> impl Iterator<Item = T> {
    const MOST_ITEMS: usize = 32;
    items
        .iter()
        .copied()
        .step_by(items.len().div_ceil(MOST_ITEMS).max(1))
}

/// The findings of all incidents.
pub(super) struct Findings {
    pub list: Vec<Finding>,
    /// The names of the labels of [`Evidence::Number`].
    pub labels: Interner,
    /// The names of the frame's roles, and then of the callees that have no events.
    pub roles: Interner,
}

pub(super) fn find(scope: &Scope) -> Result<Findings> {
    let directory = Directory::of(&scope.frame)?;
    let rows_by_kind = scope.rows_by_kind();

    let mut list = errors::find(scope, &directory, &rows_by_kind)?;
    list.extend(lives::find(scope));
    list.extend(silences::find(scope, &rows_by_kind));
    list.extend(times::find(scope, &directory, &rows_by_kind)?);
    list.extend(steps::find(scope, &rows_by_kind));
    list.extend(successors::find(scope, &rows_by_kind));
    list.extend(loops::find(scope, &rows_by_kind)?);
    list.extend(novelties::find(scope, &rows_by_kind));
    // What is over matters less than what still goes on. Slowness has its own rule for that.
    for finding in &mut list {
        if finding.departure.has_stopped && finding.signs().len() > FEW && !finding.is_slowness() {
            finding.departure.surprise *= SHARE_OF_STOPPED;
        }
    }
    let sample = numbers::sample(scope, &rows_by_kind)?;
    drop(rows_by_kind);
    list.extend(numbers::find(scope, &sample));
    list.extend(reported_times::find(scope, &sample)?);
    Ok(Findings {
        list,
        labels: sample.labels,
        roles: directory.into_roles(),
    })
}

/// The role whose events are of a kind.
pub(super) fn role_of_kind(frame: &Frame, kind: u32) -> u32 {
    frame.kinds()[kind as usize].role
}
