//! Findings of lines that are no errors, and that no run of the reference has. Where a run fails without
//! an error, such a line is often the only sign, as when a request is turned down.

use super::{Basis, Departure, Evidence, Finding};
use crate::diagnose::changes::ENOUGH_RUNS;
use crate::diagnose::scope::{Part, Scope};
use crate::frame::{Form, Row};
use crate::trace::Level;

pub fn find(scope: &Scope, rows_by_kind: &[Vec<Row>]) -> Vec<Finding> {
    let frame = &scope.frame;
    let usual_runs = scope.runs_in(Part::Reference).count();
    if usual_runs < ENOUGH_RUNS {
        return Vec::new();
    }
    let mut findings = Vec::new();
    for (kind, rows) in (0..).zip(rows_by_kind) {
        let is_plain =
            |row: &Row| frame.level(*row) < Some(Level::Warning) && !scope.is_target(*row);
        let is_new = rows.iter().all(|row| scope.part(*row) == Part::Incident);
        if frame.form_of_kind(kind) != Form::Line || !is_new || !rows.iter().all(is_plain) {
            continue;
        }
        for of_run in rows.chunk_by(|a, b| frame.run(*a) == frame.run(*b)) {
            let run = frame.run(of_run[0]);
            let mut departure = Departure::of_state(run, of_run, (usual_runs as f64).ln());
            departure.basis = Basis::Reference;
            departure.is_doubtful = true;
            departure.values.usual = usual_runs as f64;
            let role = frame.role(of_run[0]);
            findings.push(Finding::against(
                role,
                Evidence::Novelty { kind },
                departure,
            ));
        }
    }
    findings
}
