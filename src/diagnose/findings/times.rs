//! Findings of lost time: in a span's own work, on the way between two agents, or between two steps.
//! A span that only waited for a slow child has none of these.

use std::collections::BTreeMap;

use super::readings::{Excursion, Harm, Norm, excursions, median};
use super::{Basis, Departure, Evidence, Finding, Sign, role_of_kind};
use crate::Result;
use crate::diagnose::scope::Scope;
use crate::frame::{Directory, Form, Frame, Measure, Row, Sampler};
use crate::trace::time::{SECOND, millis};

/// Lost time that is less than this share of its request's time counts for less in proportion.
const NOTICEABLE_SHARE: f64 = 0.1;
/// One pause of a machine slows all the requests that are under way. So slow occasions are not
/// independent, and count for this share,
const SHARE_OF_SLOWNESS: f64 = 0.7;
/// and again for this share if they did not last.
const SHARE_OF_BURST: f64 = 0.5;
const LONGEST_BURST: i64 = 10 * SECOND;
/// With no onset, a long gap between two lines counts for this share: it holds whatever else their agent did.
const SHARE_OF_GAP: f64 = 0.5;

/// The values of one measure.
#[derive(Default)]
struct Series {
    readings: Vec<Sign>,
    floor: f64,
}

pub fn find(
    scope: &Scope,
    directory: &Directory,
    rows_by_kind: &[Vec<Row>],
) -> Result<Vec<Finding>> {
    let sampler = Sampler::new(&scope.frame);
    let mut findings = Vec::new();
    for rows in rows_by_kind {
        let mut by_measure: BTreeMap<Measure, Series> = BTreeMap::new();
        for &row in rows {
            sampler.each_time(row, |sample| {
                let series = by_measure.entry(sample.measure).or_default();
                series.floor = sample.floor();
                let value = sample.value as f32;
                series.readings.push(Sign { row, value });
            });
        }
        for (measure, Series { readings, floor }) in by_measure {
            for excursion in excursions(scope, &readings, Harm::Rise { floor }) {
                findings.extend(finding(&scope.frame, directory, measure, excursion)?);
            }
        }
    }
    Ok(findings)
}

fn finding(
    frame: &Frame,
    directory: &Directory,
    measure: Measure,
    Excursion { departure, level }: Excursion,
) -> Result<Option<Finding>> {
    let row = departure.signs[0].row;
    let role = frame.role(row);
    let evidence = match measure {
        Measure::OwnTime { kind } => match untraced_callee(frame, directory, &departure)? {
            Some(callee) => Evidence::Wait {
                caller: role,
                callee,
                kind,
            },
            None => Evidence::OwnTime { kind },
        },
        Measure::Wait { caller, kind } => Evidence::Wait {
            caller,
            callee: role_of_kind(frame, kind),
            kind,
        },

        Measure::Delay { before, kind } if !is_idling(frame, row, level) => {
            Evidence::Delay { before, kind }
        }
        _ => return Ok(None),
    };
    let mut finding = Finding::against(role, evidence, departure);
    let noticeable = (lost_share(frame, &finding) / NOTICEABLE_SHARE).min(1.0);
    finding.departure.surprise *= noticeable;
    discount_bursts(frame, &mut finding.departure);
    if frame.form(row) == Form::Line {
        finding.departure.doubt_loose_lines(frame);
        if finding.departure.basis == Basis::Nothing {
            finding.departure.surprise *= SHARE_OF_GAP;
        }
    }
    Ok(Some(finding))
}

/// Whether a delay is the wait for the next job. Outside a request, one that varies widely is.
fn is_idling(frame: &Frame, row: Row, usual: Norm) -> bool {
    let is_same_job = frame
        .predecessor(row)
        .is_some_and(|before| frame.continues(row, before));
    !is_same_job || (!usual.is_steady() && frame.request(row).is_none())
}

/// Weighs slowness by how far it differs from the stray pauses that any machine has.
pub fn discount_bursts(frame: &Frame, departure: &mut Departure) {
    departure.surprise *= SHARE_OF_SLOWNESS;
    if departure.basis == Basis::Nothing {
        // With no onset, only their number sets slow occasions apart.
        departure.is_doubtful = true;
        departure.surprise *= 1.0 + (departure.signs.len() as f64).log10();
    }
    if is_burst(frame, departure) {
        departure.surprise *= SHARE_OF_BURST;
    }
}

/// Whether a finding was over within moments.
fn is_burst(frame: &Frame, departure: &Departure) -> bool {
    let last = departure.signs[departure.signs.len() - 1];
    let length = frame.nanos_between(departure.signs[0].row, last.row);
    departure.has_stopped && length < Some(LONGEST_BURST)
}

/// The role that some slow spans call, if that role has no spans in them to show where the time went.
fn untraced_callee(frame: &Frame, directory: &Directory, slow: &Departure) -> Result<Option<u32>> {
    let Sign { row, value } = slow.signs[0];
    let has_children = value < millis(frame.duration(row).unwrap_or(0)) as f32;
    if has_children {
        return Ok(None);
    }
    Ok(directory.callees(&[row])?[0].and_then(|callee| callee.role))
}

/// The share of its request's time that a sign typically loses. Outside spans that is not known, and
/// is taken to be all.
fn lost_share(frame: &Frame, finding: &Finding) -> f64 {
    let share_of = |sign: Sign| {
        let root = frame.enclosing_spans(sign.row).last()?;
        let lost = f64::from(sign.value) - finding.departure.values.usual;
        Some((lost / millis(frame.duration(root)?.max(1))) as f32)
    };
    median(finding.sample().filter_map(share_of)).unwrap_or(1.0)
}
