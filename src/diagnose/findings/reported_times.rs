//! Findings of log lines that say themselves that something was slow, as `took=1200ms` does. Unlike a
//! span's own time, such a time includes the wait for others.

use std::collections::BTreeMap;

use hashbrown::HashSet;

use super::readings::{Harm, excursions, is_counter};
use super::times::discount_bursts;
use super::{Basis, Departure, Evidence, Finding, Sign, role_of_kind};
use crate::Result;
use crate::diagnose::scope::{Part, Scope};
use crate::frame::{FLOOR_OF_DELAY, Form, Numbers};

/// `sample` has the numbers of some events of each kind, and so shows which kinds report a time.
pub fn find(scope: &Scope, sample: &Numbers) -> Result<Vec<Finding>> {
    let frame = &scope.frame;
    let reports = sample
        .list
        .iter()
        .filter(|number| number.is_duration && frame.form(number.row) == Form::Line);
    let kinds: HashSet<u32> = reports.map(|number| frame.kind(number.row)).collect();
    if kinds.is_empty() {
        return Ok(Vec::new());
    }
    let mut by_kind: BTreeMap<u32, Vec<Sign>> = BTreeMap::new();
    frame.each_reported_time(
        |row| kinds.contains(&frame.kind(row)),
        |row, millis| {
            let value = millis as f32;
            by_kind
                .entry(frame.kind(row))
                .or_default()
                .push(Sign { row, value });
        },
    )?;

    let mut findings = Vec::new();
    for (kind, mut readings) in by_kind {
        readings.sort_by_key(|reading| frame.run(reading.row));
        if is_counter(&readings) {
            continue;
        }
        for departure in departures(scope, &readings) {
            findings.push(Finding::against(
                role_of_kind(frame, kind),
                Evidence::ReportedTime { kind },
                departure,
            ));
        }
    }
    Ok(findings)
}

fn departures(scope: &Scope, readings: &[Sign]) -> Vec<Departure> {
    let frame = &scope.frame;
    let harm = Harm::Rise {
        floor: FLOOR_OF_DELAY,
    };
    let mut departures = Vec::new();
    for excursion in excursions(scope, readings, harm) {
        let mut departure = excursion.departure;
        discount_bursts(frame, &mut departure);
        departures.push(departure);
    }
    // A log of slow queries sets in with the trouble, and has no fast ones to compare with. It is no
    // evidence, but may explain some.
    let has_reference = readings
        .iter()
        .any(|reading| scope.part(reading.row) == Part::Reference);
    if !has_reference
        && departures
            .iter()
            .all(|departure| departure.basis == Basis::Nothing)
    {
        for of_run in readings.chunk_by(|a, b| frame.run(a.row) == frame.run(b.row)) {
            if !scope.is_near_start(of_run[0].row) {
                let departure = Departure::of_readings(frame, of_run);
                if departure.values.found > FLOOR_OF_DELAY {
                    departures.push(departure);
                }
            }
        }
    }
    departures
}
