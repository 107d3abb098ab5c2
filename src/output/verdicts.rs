//! The results of `check`: verdicts, violations and coverage, as rows or as text for people.

use std::io::{self, Write};

use super::{Appearance, Form, Rows};
use crate::cell::Cell;
use crate::check::coverage::{Coverage, Criterion};
use crate::check::{Verdict, Violation};
use crate::trace::text::{listed, visible};

/// The columns of [`violation_row`].
pub const VIOLATION_COLUMNS: [&str; 8] = [
    "name",
    "run",
    "instance",
    "expected",
    "reason",
    "time",
    "file",
    "file_line",
];
const VERDICT_COLUMNS: [&str; 6] = ["name", "passed", "failed", "open", "unchecked", "ok"];
const COVERAGE_COLUMNS: [&str; 5] = ["name", "criterion", "covered", "total", "missing"];

/// How many missing sequences a table names. There can be thousands, and their names say little.
const MAX_MISSING_SEQUENCES: usize = 6;

/// The one run of a trace that is not cut into runs, which is not worth naming.
const ONLY_RUN: &str = "all";

/// A violation as a row, with the time and source of its last event.
pub fn violation_row(violation: &Violation) -> [Cell<'_>; 8] {
    let last = violation.events.last();
    [
        Cell::from(&violation.check),
        Cell::from(&violation.run),
        Cell::from(violation.instance()),
        Cell::from(violation.expected.to_string()),
        Cell::from(violation.reason()),
        Cell::time(last.and_then(|event| event.time)),
        Cell::from(last.map(|event| &event.file)),
        Cell::from(last.map(|event| event.file_line)),
    ]
}

/// Writes the parts of a check's result, one after another.
pub struct VerdictWriter<'w> {
    out: &'w mut dyn Write,
    form: Form,
    appearance: Appearance,
    has_violation_header: bool,
}

impl<'w> VerdictWriter<'w> {
    /// A writer that has written nothing.
    pub fn new(out: &'w mut dyn Write, form: Form, appearance: Appearance) -> Self {
        Self {
            out,
            form,
            appearance,
            has_violation_header: false,
        }
    }

    /// Writes the empty line that separates two tables.
    pub fn blank_line(&mut self) -> io::Result<()> {
        writeln!(self.out)
    }

    /// A row of counts for each check.
    pub fn verdicts(&mut self, verdicts: &[Verdict]) -> io::Result<()> {
        let mut rows = Rows::new(self.out, self.form, self.appearance, &VERDICT_COLUMNS);
        for verdict in verdicts {
            let unchecked = if verdict.has_unchecked_deadlines {
                Cell::from("deadlines")
            } else {
                Cell::Missing
            };
            rows.push(&[
                Cell::from(&verdict.name),
                Cell::from(verdict.passed),
                Cell::from(verdict.failed),
                Cell::from(verdict.open),
                unchecked,
                Cell::from(verdict.holds()),
            ])?;
        }
        rows.flush()
    }

    /// For people: at most `limit` violations of each check that fails, and how many more it has.
    pub fn failures(&mut self, verdicts: &[Verdict], limit: usize) -> io::Result<()> {
        for verdict in verdicts.iter().filter(|verdict| !verdict.holds()) {
            let shown = verdict.violations.len().min(limit);
            for violation in &verdict.violations[..shown] {
                self.describe(violation)?;
            }
            let hidden = verdict.failed.saturating_sub(shown as u64);
            if hidden > 0 {
                writeln!(self.out, "\nand {hidden} more; --violations lists all")?;
            }
        }
        Ok(())
    }

    /// One violation of a live stream, written at once: a paragraph for people, or else a row.
    pub fn live_violation(&mut self, violation: &Violation) -> io::Result<()> {
        if self.form == Form::Table {
            return self.describe(violation);
        }
        let mut rows = if self.has_violation_header {
            Rows::continued(self.out, self.form, self.appearance, &VIOLATION_COLUMNS)
        } else {
            Rows::new(self.out, self.form, self.appearance, &VIOLATION_COLUMNS)
        };
        self.has_violation_header = true;
        rows.push(&violation_row(violation))?;
        rows.flush()
    }

    /// A row for each criterion of each check.
    pub fn coverage(&mut self, coverages: &[Coverage]) -> io::Result<()> {
        let mut rows = Rows::new(self.out, self.form, self.appearance, &COVERAGE_COLUMNS);
        for coverage in coverages {
            rows.push(&[
                Cell::from(&coverage.check),
                Cell::from(coverage.criterion.to_string()),
                Cell::from(coverage.covered()),
                Cell::from(coverage.items.len()),
                Cell::from(missing_items(coverage, self.form)),
            ])?;
        }
        rows.flush()
    }

    fn describe(&mut self, violation: &Violation) -> io::Result<()> {
        writeln!(self.out, "\n{}", visible(&heading(violation)))?;
        writeln!(
            self.out,
            "  expected {}",
            visible(&violation.expected.to_string())
        )?;
        writeln!(self.out, "  but {}", visible(&violation.reason()))?;
        for event in &violation.events {
            let time = match event.time {
                Some(time) => format!("{}  ", self.appearance.zone.format(time)),
                None => String::new(),
            };
            let line = format!("{} {}  {}", event.agent, event.action, event.source());
            writeln!(self.out, "    {time}{}", visible(&line))?;
        }
        self.out.flush()
    }
}

/// Says which instance of which check failed.
fn heading(violation: &Violation) -> String {
    let mut instance = Vec::new();
    if violation.run != ONLY_RUN {
        instance.push(format!("run {}", violation.run));
    }
    if !violation.captures.is_empty() {
        instance.push(violation.instance());
    }
    if instance.is_empty() {
        format!("{} failed", violation.check)
    } else {
        format!("{} failed for {}", violation.check, instance.join(", "))
    }
}

fn missing_items(coverage: &Coverage, form: Form) -> String {
    let missing: Vec<&str> = coverage.missing().collect();
    let is_of_sequences = matches!(
        coverage.criterion,
        Criterion::ReducedSequence | Criterion::CompleteSequence
    );
    let text = match form {
        Form::Table if is_of_sequences => listed(missing, MAX_MISSING_SEQUENCES),
        Form::Table => missing.join("\n"),
        _ => missing.join("; "),
    };
    // In a table, a list of several lines goes below its row.
    if text.contains('\n') {
        format!("\n{text}")
    } else {
        text
    }
}
