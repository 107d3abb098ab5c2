//! Findings of metrics, and of numbers in log lines, that are far above their usual level. They show an
//! exhausted resource, and which one it is.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::readings::{Excursion, Harm, excursions, is_counter, quantile};
use super::{Basis, Departure, Evidence, Finding, Sign, role_of_kind};
use crate::Result;
use crate::diagnose::scope::{Part, Scope};
use crate::diagnose::thresholds::FEW;
use crate::frame::usual::is_drawn;
use crate::frame::{Actor, FLOOR_OF_NUMBER, Form, Frame, Numbers, Row};

/// About this many events of a kind are read in each [`Group`].
const MOST_EVENTS_OF_KIND: usize = 2000;
/// One reading tells much about the next, so many of them are no more surprising than this.
const MOST_SURPRISE: f64 = 7.0;
/// A metric that has left a steady level for this many readings, or has only just passed its peers,
const LEAST_READINGS_OF_SHIFT: usize = 10;
/// is worth naming as a weak cause.
const SURPRISE_OF_SHIFT: f64 = 9.0;
/// The quantile of all roles' calm readings of a metric that its peers hardly ever pass.
const EXTREME_OF_PEERS: f64 = 0.999;
/// A metric that stays above that is this much more surprising.
const SURPRISE_OVER_PEERS: f64 = 15.0;
/// A metric that rises in more than this share of the roles that have it follows the load on them all.
const MOST_SHARE_OF_PEERS: f64 = 0.5;
/// A rise is sustained if this share of the readings since then are odd.
const SHARE_OF_SUSTAINED: f64 = 0.75;
/// A rise began where the readings last were below this many times the usual median.
const FACTOR_AT_FOOT_OF_RISE: f64 = 1.2;
/// A reading that is this many times the one before it has jumped, and not crept up.
const FACTOR_OF_JUMP: f32 = 3.0;

/// The events of a kind that are sampled together. An incident's metrics may be its only evidence.
#[derive(PartialEq, Eq, Hash)]
enum Group {
    Reference,
    Incidents,
    Run(u32),
}

/// The numbers of some events of each kind.
pub fn sample(scope: &Scope, rows_by_kind: &[Vec<Row>]) -> Result<Numbers> {
    let mut is_wanted = vec![false; scope.frame.row_count() as usize];
    for rows in rows_by_kind {
        let is_metric = rows
            .first()
            .is_some_and(|row| scope.frame.form(*row) == Form::Metric);
        let mut groups: HashMap<Group, Vec<Row>> = HashMap::new();
        for &row in rows {
            let group = match scope.part(row) {
                Part::Incident if is_metric => Group::Run(scope.frame.run(row)),
                Part::Incident => Group::Incidents,
                _ => Group::Reference,
            };
            groups.entry(group).or_default().push(row);
        }
        for rows in groups.into_values() {
            let one_in = rows.len().div_ceil(MOST_EVENTS_OF_KIND);
            for row in rows {
                is_wanted[row as usize] = is_drawn(row, one_in);
            }
        }
    }
    scope.frame.numbers(|row| is_wanted[row as usize])
}

pub fn find(scope: &Scope, numbers: &Numbers) -> Vec<Finding> {
    let frame = &scope.frame;
    let mut by_label: BTreeMap<u32, BTreeMap<u32, Vec<Sign>>> = BTreeMap::new();
    for number in &numbers.list {
        // The times in lines are findings of their own, and a number with no name tells the reader nothing.
        let is_reported_time = number.is_duration && frame.form(number.row) == Form::Line;
        if !is_reported_time && !numbers.labels.name(number.label).is_empty() {
            let by_kind = by_label.entry(number.label).or_default();
            by_kind
                .entry(frame.kind(number.row))
                .or_default()
                .push(Sign {
                    row: number.row,
                    value: number.value as f32,
                });
        }
    }
    let mut findings = Vec::new();
    for (label, mut by_kind) in by_label {
        let mut rises = Vec::new();
        for readings in by_kind.values_mut() {
            readings.sort_by_key(|reading| frame.run(reading.row));
            rises.extend(rises_in(scope, readings));
        }
        if !rises.is_empty() && !is_latency(numbers.labels.name(label)) {
            compare_with_peers(frame, &by_kind, &mut rises);
        }
        for mut rise in rises {
            let kind = frame.kind(rise.departure.signs[0].row);
            add_foot_of_rise(frame, &by_kind[&kind], &mut rise.departure);
            let evidence = Evidence::Number { kind, label };
            findings.push(Finding::against(
                role_of_kind(frame, kind),
                evidence,
                rise.departure,
            ));
        }
    }
    findings
}

/// A latency includes the wait for others, and so shows a fault without saying whose it is.
fn is_latency(label: &str) -> bool {
    let label = label.to_lowercase();
    ["latency", "duration", "response"]
        .iter()
        .any(|word| label.contains(word))
}

fn rises_in(scope: &Scope, readings: &[Sign]) -> Vec<Excursion> {
    if is_counter(readings) {
        return Vec::new();
    }
    // A number's unit is not known, so its floor is a small share of its largest value.
    let largest = readings
        .iter()
        .map(|reading| reading.value.abs())
        .fold(0.0, f32::max);
    let floor = FLOOR_OF_NUMBER * f64::from(largest);
    let mut rises = excursions(scope, readings, Harm::Rise { floor });
    rises.retain(|rise| rise.departure.basis != Basis::Nothing && rise.level.median >= 0.0);
    for rise in &mut rises {
        rise.departure.surprise = rise.departure.surprise.min(MOST_SURPRISE);
        rise.departure.is_doubtful = true;
    }
    rises
}

/// Lifts the doubt from each rise of one metric that lasts, and that its peers do not share.
fn compare_with_peers(frame: &Frame, by_kind: &BTreeMap<u32, Vec<Sign>>, rises: &mut [Excursion]) {
    let odd_rows: HashSet<Row> = rises
        .iter()
        .flat_map(|rise| &rise.departure.signs)
        .map(|sign| sign.row)
        .collect();
    let calm = by_kind
        .values()
        .flatten()
        .filter(|reading| !odd_rows.contains(&reading.row));
    let mut calm_values: Vec<f32> = calm.map(|reading| reading.value).collect();
    if calm_values.is_empty() {
        return;
    }
    let extreme = quantile(&mut calm_values, EXTREME_OF_PEERS);
    let mut rises_in_run: HashMap<u32, usize> = HashMap::new();
    for rise in rises.iter().filter(|rise| !rise.departure.has_stopped) {
        *rises_in_run.entry(rise.departure.run).or_default() += 1;
    }
    for Excursion { departure, level } in rises {
        let signs = &departure.signs;
        if departure.has_stopped || frame.form(signs[0].row) != Form::Metric {
            continue;
        }
        let peers_that_rise = (rises_in_run[&departure.run] - 1) as f64;
        if peers_that_rise > MOST_SHARE_OF_PEERS * (by_kind.len() - 1) as f64 {
            continue;
        }
        let over_peers = signs.iter().filter(|sign| f64::from(sign.value) > extreme);
        let is_over_peers = 2 * over_peers.count() > signs.len();
        if is_over_peers && is_sustained(frame, by_kind, departure) {
            departure.surprise += SURPRISE_OVER_PEERS;
            departure.is_doubtful = false;
        } else if level.is_steady() && (is_over_peers || signs.len() >= LEAST_READINGS_OF_SHIFT) {
            departure.surprise = SURPRISE_OF_SHIFT;
        }
    }
}

/// Whether an agent's metric has stayed up since it rose, and is no spike.
fn is_sustained(frame: &Frame, by_kind: &BTreeMap<u32, Vec<Sign>>, departure: &Departure) -> bool {
    let first = departure.signs[0].row;
    let is_own = |reading: &&Sign| Actor::of(frame, reading.row) == Actor::of(frame, first);
    let readings = || by_kind[&frame.kind(first)].iter().filter(is_own);
    let odd = departure.signs.iter().filter(is_own).count();
    let since_first = readings().filter(|reading| reading.row >= first).count();
    // Two readings at the end of a long run may be a spike that has not yet passed.
    let is_long_enough = odd >= FEW || (odd > 1 && odd == readings().count());
    is_long_enough && odd as f64 >= SHARE_OF_SUSTAINED * since_first as f64
}

/// A leak is odd only long after it began. This makes the reading at which it began the first sign.
fn add_foot_of_rise(frame: &Frame, readings: &[Sign], departure: &mut Departure) {
    let first = departure.signs[0].row;
    let is_earlier = |reading: &&Sign| {
        reading.row < first && Actor::of(frame, reading.row) == Actor::of(frame, first)
    };
    let is_raised = |reading: &&Sign| {
        f64::from(reading.value) > FACTOR_AT_FOOT_OF_RISE * departure.values.usual
    };
    let mut earlier = readings.iter().rev().filter(is_earlier).peekable();
    // A jump has no foot: raised readings just before it are chance.
    let first_value = departure.signs[0].value;
    let is_jump = earlier
        .peek()
        .is_some_and(|last| first_value > FACTOR_OF_JUMP * last.value);
    if is_jump {
        return;
    }
    let foot = earlier.take_while(is_raised).last();
    if let Some(&foot) = foot {
        departure.signs.insert(0, foot);
    }
}
