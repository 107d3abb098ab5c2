//! The numbers over time that show a reason: the measure that changed, as a chart can draw it.

use std::sync::OnceLock;

use hashbrown::HashSet;

use super::findings::{Basis, Evidence, Finding};
use super::wording::Wording;
use crate::Result;
use crate::frame::{Frame, Link, Measure, Operation, Row, Sampler};
use crate::series::{Readings, Severity, Unit};
use crate::trace::Level;

/// What a finding measured.
#[derive(Clone, Debug)]
pub(super) struct Measured {
    evidence: Evidence,
    owner: u32,
    /// What is measured, in words; for a number, its label.
    name: String,
    /// Its usual value, where the evidence has values and something shows what is usual.
    usual: Option<f64>,
}

impl Measured {
    pub fn of(finding: &Finding, wording: &Wording) -> Self {
        let owner = wording.role(finding.owner);
        let name = match finding.evidence {
            Evidence::OwnTime { kind } => format!("own time of {}", wording.action(kind)),
            Evidence::Wait { caller, callee, .. } => {
                format!(
                    "wait from {} to {}",
                    wording.role(caller),
                    wording.role(callee)
                )
            }
            Evidence::ReportedTime { kind } => {
                format!("time that {} reports", wording.action(kind))
            }
            Evidence::Delay { before, kind } => {
                format!(
                    "time from {} to {}",
                    wording.action(before),
                    wording.action(kind)
                )
            }
            Evidence::Number { label, .. } => wording.labels.name(label).to_owned(),
            Evidence::MissingStep { kind, .. } => format!("lack {}", wording.action(kind)),
            Evidence::MissingSuccessor { kind, .. } => {
                format!("have no {} after them", wording.action(kind))
            }
            _ => owner.to_owned(),
        };
        let departure = &finding.departure;
        Self {
            evidence: finding.evidence,
            owner: finding.owner,
            name,
            usual: (departure.basis != Basis::Nothing).then_some(departure.values.usual),
        }
    }
}

/// A measure over the time of an incident.
pub enum Exhibit {
    /// Times or other numbers, by agent.
    Values {
        /// What they are.
        name: String,
        /// Their unit.
        unit: Unit,
        /// Their usual value.
        usual: Option<f64>,
        /// Whether each is the time of one event, and not a reading of a level.
        is_of_events: bool,
        /// The values.
        readings: Readings<f64>,
    },
    /// For each of some occasions, whether a step was missing.
    Misses {
        /// What those that miss it do, as in ``lack `pay` ``.
        rule: String,
        /// The occasions.
        readings: Readings<bool>,
    },
    /// The events of one role, by agent.
    Events {
        /// The role.
        role: String,
        /// The events.
        readings: Readings<Severity>,
    },
}

/// Reads the measures of one run.
pub(super) struct Exhibitor<'f> {
    frame: &'f Frame,
    rows: &'f [Row],
    /// It takes a pass over all events, and only times need it.
    sampler: OnceLock<Sampler<'f>>,
}

impl<'f> Exhibitor<'f> {
    pub fn new(frame: &'f Frame, rows: &'f [Row]) -> Self {
        Self {
            frame,
            rows,
            sampler: OnceLock::new(),
        }
    }

    pub fn exhibit(&self, measured: &Measured) -> Result<Exhibit> {
        let frame = self.frame;
        let times = |values| self.values(measured, Unit::Milliseconds, true, values);
        Ok(match measured.evidence {
            Evidence::OwnTime { kind } => {
                times(self.times(kind, |measure| matches!(measure, Measure::OwnTime { .. })))
            }
            Evidence::Wait { caller, kind, .. } => times(self.times(
                kind,
                |measure| matches!(measure, Measure::Wait { caller: own, .. } if own == caller),
            )),
            Evidence::Delay { before, kind } => times(self.times(
                kind,
                |measure| matches!(measure, Measure::Delay { before: own, .. } if own == before),
            )),
            Evidence::ReportedTime { kind } => {
                let mut values = Vec::new();
                frame.each_reported_time(
                    |row| self.is_like(row, kind),
                    |row, millis| values.push((row, millis)),
                )?;
                times(values)
            }
            Evidence::Number { kind, .. } => self.numbers(measured, kind)?,
            Evidence::MissingStep {
                operation,
                kind,
                is_twin: false,
            } => self.misses(measured, operation, kind, |row| {
                frame.linked_from(row, Link::Parent)
            }),
            Evidence::MissingSuccessor { before, kind } => {
                self.misses(measured, before, kind, |row| frame.predecessor(row))
            }
            _ => self.events(measured),
        })
    }

    /// Whether an event of the run has the role and the action of a kind, at any level.
    fn is_like(&self, row: Row, kind: u32) -> bool {
        let frame = self.frame;
        let Operation { role, action } = frame.operation(row);
        let wanted = frame.kinds()[kind as usize];
        role == wanted.role && action == wanted.action && frame.run(row) == frame.run(self.rows[0])
    }

    fn rows_like(&self, kind: u32) -> impl Iterator<Item = Row> {
        self.rows
            .iter()
            .copied()
            .filter(move |row| self.is_like(*row, kind))
    }

    fn times(&self, kind: u32, is_wanted: impl Fn(Measure) -> bool) -> Vec<(Row, f64)> {
        let sampler = self.sampler.get_or_init(|| Sampler::new(self.frame));
        let mut values = Vec::new();
        for row in self.rows_like(kind) {
            sampler.each_time(row, |sample| {
                if is_wanted(sample.measure) {
                    values.push((row, sample.value));
                }
            });
        }
        values
    }

    fn numbers(&self, measured: &Measured, kind: u32) -> Result<Exhibit> {
        let (frame, rows) = (self.frame, self.rows);
        let is_wanted = |row: Row| frame.kind(row) == kind && frame.run(row) == frame.run(rows[0]);
        let mut numbers = frame.numbers(is_wanted)?;
        let label = numbers.labels.find(&measured.name);
        numbers.list.retain(|number| Some(number.label) == label);
        let is_duration = numbers.list.iter().all(|number| number.is_duration);
        let unit = if is_duration {
            Unit::Milliseconds
        } else {
            Unit::Plain
        };
        let values = numbers.list.iter().map(|number| (number.row, number.value));
        Ok(self.values(measured, unit, false, values.collect()))
    }

    fn values(
        &self,
        measured: &Measured,
        unit: Unit,
        is_of_events: bool,
        values: Vec<(Row, f64)>,
    ) -> Exhibit {
        Exhibit::Values {
            name: measured.name.clone(),
            unit,
            usual: measured.usual,
            is_of_events,
            readings: Readings::by_agent(self.frame, values),
        }
    }

    /// For each event of the kind `occasion`, whether no `step` has it as its `occasion_of`.
    fn misses(
        &self,
        measured: &Measured,
        occasion: u32,
        step: u32,
        occasion_of: impl Fn(Row) -> Option<Row>,
    ) -> Exhibit {
        let complete: HashSet<Row> = self.rows_like(step).filter_map(occasion_of).collect();
        let outcomes = self
            .rows_like(occasion)
            .map(|row| (row, !complete.contains(&row)));
        Exhibit::Misses {
            rule: measured.name.clone(),
            readings: Readings::by_role(self.frame, outcomes),
        }
    }

    fn events(&self, measured: &Measured) -> Exhibit {
        let frame = self.frame;
        // The user may have called an event a failure whose level is not that of an error.
        let level_of = |row: Row| match measured.evidence {
            Evidence::Error { kind, .. } if frame.kind(row) == kind => Some(Level::Error),
            _ => frame.level(row),
        };
        let own = self
            .rows
            .iter()
            .filter(|row| frame.role(**row) == measured.owner);
        Exhibit::Events {
            role: measured.name.clone(),
            readings: Readings::by_agent(
                frame,
                own.map(|row| (*row, Severity::of(level_of(*row)))),
            ),
        }
    }
}
