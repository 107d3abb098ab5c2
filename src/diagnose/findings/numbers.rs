//! Findings of metrics, and of numbers in log lines, that are far above their usual level. They show an
//! exhausted resource, and which one it is.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::readings::{Harm, Level, excursions};
use super::{Basis, Evidence, Finding, Findings, Sign};
use crate::Result;
use crate::diagnose::scope::{Part, Scope};
use crate::frame::usual::is_drawn;
use crate::frame::{Form, Measure, Numbers, Row};

/// About this many events of a kind are read, in the incidents and again in the reference.
const MOST_EVENTS_OF_KIND: usize = 2000;
/// One reading tells much about the next, so many of them are no more surprising than this.
const MOST_SURPRISE: f64 = 7.0;
/// The quantile of all roles' usual readings of a metric that its peers seldom pass.
const QUANTILE_OF_PEERS: f64 = 0.99;
const EXTREME_OF_PEERS: f64 = 0.999;
/// A metric that stays this many times above what its peers seldom pass is no ordinary swing,
const FACTOR_OVER_PEERS: f64 = 3.0;
/// and this much more surprising.
const SURPRISE_OVER_PEERS: f64 = 15.0;

pub fn find(scope: &Scope, rows_by_kind: &[Vec<Row>]) -> Result<Findings> {
    let frame = &scope.frame;
    let numbers = drawn_numbers(scope, rows_by_kind)?;
    let mut by_measure: BTreeMap<Measure, Vec<Sign>> = BTreeMap::new();
    for number in &numbers.list {
        let readings = by_measure.entry(number.sample(frame).measure).or_default();
        readings.push(Sign {
            row: number.row,
            value: number.value as f32,
        });
    }
    let mut list = Vec::new();
    for (measure, mut readings) in by_measure {
        let Measure::Number { kind, label } = measure else {
            continue;
        };
        readings.sort_by_key(|reading| frame.run(reading.row));
        let harm = Harm::Rise {
            floor: floor_of(&readings),
        };
        for excursion in excursions(scope, &readings, harm) {
            let mut departure = excursion.departure;
            // A counter that only grows has an onset wherever one looks for it.
            if departure.basis == Basis::Nothing || !is_level(excursion.level, &readings) {
                continue;
            }
            departure.surprise = departure.surprise.min(MOST_SURPRISE);
            departure.is_doubtful = true;
            let role = frame.role(departure.signs[0].row);
            list.push(Finding::against(
                role,
                Evidence::Number { kind, label },
                departure,
            ));
        }
    }
    compare_with_peers(scope, &numbers, &mut list);
    Ok(Findings {
        list,
        labels: numbers.labels,
    })
}

fn drawn_numbers(scope: &Scope, rows_by_kind: &[Vec<Row>]) -> Result<Numbers> {
    let mut is_wanted = vec![false; scope.frame.row_count() as usize];
    for rows in rows_by_kind {
        for part in [Part::Reference, Part::Incident] {
            let in_part = || rows.iter().filter(|row| scope.part(**row) == part);
            let one_in = in_part().count().div_ceil(MOST_EVENTS_OF_KIND);
            for &row in in_part() {
                is_wanted[row as usize] = is_drawn(row, one_in);
            }
        }
    }
    scope.frame.numbers(|row| is_wanted[row as usize])
}

/// A number's unit is not known, so its floor is a small share of its largest value.
fn floor_of(readings: &[Sign]) -> f64 {
    let largest = readings
        .iter()
        .map(|reading| reading.value.abs())
        .fold(0.0, f32::max);
    crate::frame::FLOOR_OF_NUMBER * f64::from(largest)
}

/// Whether a number has a level to depart from: it is not negative, and does not rise with each reading.
fn is_level(level: Level, readings: &[Sign]) -> bool {
    let rises = readings
        .windows(2)
        .filter(|pair| pair[1].value > pair[0].value);
    level.median >= 0.0 && rises.count() + 1 < readings.len()
}

/// Adds to the surprise of each metric that stays far above what any role usually reports for it.
fn compare_with_peers(scope: &Scope, numbers: &Numbers, findings: &mut [Finding]) {
    let frame = &scope.frame;
    let odd_rows: hashbrown::HashSet<(Row, u32)> = findings
        .iter()
        .flat_map(|finding| {
            finding
                .signs()
                .iter()
                .map(|sign| (sign.row, label_of(finding)))
        })
        .collect();
    let mut calm_readings: HashMap<u32, Vec<f32>> = HashMap::new();
    for number in &numbers.list {
        if frame.form(number.row) == Form::Metric && !odd_rows.contains(&(number.row, number.label))
        {
            let readings = calm_readings.entry(number.label).or_default();
            readings.push(number.value as f32);
        }
    }
    let mut limits = HashMap::new();
    for (label, mut readings) in calm_readings {
        let seldom_passed = super::readings::quantile(&mut readings, QUANTILE_OF_PEERS);
        let hardly_ever_passed = super::readings::quantile(&mut readings, EXTREME_OF_PEERS);
        limits.insert(
            label,
            hardly_ever_passed.max(FACTOR_OVER_PEERS * seldom_passed),
        );
    }
    for finding in findings {
        let Some(limit) = limits.get(&label_of(finding)) else {
            continue;
        };
        let is_metric = frame.form(finding.signs()[0].row) == Form::Metric;
        let is_over = |sign: &&Sign| f64::from(sign.value) > *limit;
        let readings_over = finding.signs().iter().filter(is_over).count();
        if is_metric && readings_over > 1 && 2 * readings_over > finding.signs().len() {
            finding.departure.surprise += SURPRISE_OVER_PEERS;
            finding.departure.is_doubtful = false;
        }
    }
}

fn label_of(finding: &Finding) -> u32 {
    match finding.evidence {
        Evidence::Number { label, .. } => label,
        _ => unreachable!("this module finds only numbers"),
    }
}
