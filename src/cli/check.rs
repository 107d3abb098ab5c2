//! `backtrail check`: whether a trace does what a spec or a net says.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;

use super::{OpenTrace, Outcome, OutputFlags, TraceFlags, console, require_not_input};
use crate::check::coverage::{self, Coverage};
use crate::check::follow::follow;
use crate::check::{Settings, Verdict, check};
use crate::ingest::Options;
use crate::model::{Machine, Model};
use crate::output::destination::NewFile;
use crate::output::verdicts::{VIOLATION_COLUMNS, VerdictWriter, violation_row};
use crate::output::{Form, junit};
use crate::size::MIB;
use crate::trace::text::counted;
use crate::trace::time::{self, Zone};

/// How many violations of each check are shown below the table, which should stay on the screen.
const SHOWN_VIOLATIONS: usize = 3;
/// Only the first few checks of a spec get hints on why they had no instance, since each reads the files again.
const CHECKS_WITH_HINTS: usize = 5;
/// The memory for sorting events, beyond which they go to disk. The monitor reads them only once.
const SORT_MEMORY: usize = 32 * MIB;
/// For coverage, a testing sequence takes each step of a loop at most this many times.
const COVERED_LOOPS: usize = 1;

/// A spec or a net, and which of its checks.
#[derive(Args, Debug)]
pub(super) struct SpecFlags {
    /// A TOML file, a built-in name such as fipa-contract-net, a PNML net or an activity diagram
    #[arg(id = "spec", value_name = "SPEC")]
    pub path: PathBuf,
    /// Use only the check of this name; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
}

impl SpecFlags {
    pub fn load(&self, zone: Zone) -> Result<Model> {
        match Model::load(&self.path, zone)? {
            Model::Spec(spec) => Ok(Model::Spec(spec.only(&self.only)?)),
            net => Ok(net),
        }
    }
}

/// Check a trace against scenarios, protocols or a Petri net
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail check purchase.toml logs/ --junit checks.xml
  backtrail check fipa-contract-net sniffer.acl --coverage
  backtrail record --amqp amqp://localhost -k '#' | backtrail check purchase.toml - --follow")]
pub struct Check {
    #[command(flatten)]
    spec: SpecFlags,
    /// The trace may stop early: an unfinished instance is open until its deadline
    #[arg(long)]
    partial: bool,
    /// List each failed instance
    #[arg(long, conflicts_with = "coverage")]
    violations: bool,
    /// Say which transitions, value classes and testing sequences were seen
    #[arg(long)]
    coverage: bool,
    /// With --coverage, the participants of a complete sequence [default: as in the trace]
    #[arg(long, value_name = "N", requires = "coverage")]
    participants: Option<usize>,
    /// Also write the verdicts as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Check a live stream, and list each violation as it happens
    #[arg(long, conflicts_with = "coverage")]
    follow: bool,
    /// With --follow, how late an event may come and still be put in its place
    #[arg(long, value_name = "DURATION", default_value = "1s", value_parser = time::parse_duration)]
    lateness: i64,
    #[command(flatten)]
    traces: TraceFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Check {
    pub(super) fn run(&self) -> Result<Outcome> {
        let model = self.spec.load(self.traces.reading.zone)?;
        let trace = self.open_trace()?;
        self.output.require_writable(&[&trace], [&self.spec.path])?;
        if let Some(path) = &self.junit {
            require_not_input(path, &[&trace], [&self.spec.path])?;
        }

        let verdicts = if self.follow {
            self.follow_and_write(&model, &trace)?
        } else {
            check(&model, &trace, self.settings())?
        };

        if let Some(path) = &self.junit {
            let suite = self.spec.path.display().to_string();
            NewFile::save(path, junit::report(&suite, &verdicts).as_bytes())?;
        }
        if !self.follow {
            self.write_result(&model, &verdicts)?;
        }
        self.note_what_was_not_checked(&model, &trace, &verdicts);
        Ok(Outcome::of(verdicts.iter().all(Verdict::holds)))
    }

    fn open_trace(&self) -> Result<OpenTrace> {
        let options = Options {
            live: self.follow,
            memory: SORT_MEMORY,
            ..self.traces.reading.options()?
        };
        let trace = OpenTrace::new(&self.traces.paths, options)?;
        trace.require_clear_runs()?;
        Ok(trace)
    }

    fn settings(&self) -> Settings {
        let lists_some_violations = self.output.form() == Form::Table || self.junit.is_some();
        let max_violations = if self.violations || self.follow {
            usize::MAX
        } else if lists_some_violations {
            junit::MAX_LISTED_VIOLATIONS
        } else {
            0
        };
        Settings {
            partial: self.partial,
            max_violations,
        }
    }

    /// Writes each violation of a live stream as it happens, and for people the verdicts at the end.
    fn follow_and_write(&self, model: &Model, trace: &OpenTrace) -> Result<Vec<Verdict>> {
        let Model::Spec(spec) = model else {
            bail!("--follow needs a spec; a run fits a net only once it has ended")
        };
        let form = self.output.form();
        let settings = self.settings();
        self.output
            .write(self.traces.reading.zone, |out, appearance| {
                let mut writer = VerdictWriter::new(out, form, appearance);
                let followed =
                    follow(spec, trace.shared(), settings, self.lateness, |violation| {
                        Ok(writer.live_violation(violation)?)
                    })?;
                if form == Form::Table {
                    writer.blank_line()?;
                    writer.verdicts(&followed.verdicts)?;
                }
                if followed.late_events > 0 {
                    console::note(format_args!(
                        "{} came later than --lateness allows, and so out of order",
                        counted(followed.late_events, "event")
                    ));
                }
                Ok(followed.verdicts)
            })
    }

    /// Writes the result. A table can show verdicts, violations and coverage together. The other forms
    /// hold one kind of row, so they show only one of the three.
    fn write_result(&self, model: &Model, verdicts: &[Verdict]) -> Result<()> {
        let zone = self.traces.reading.zone;
        let form = self.output.form();
        if self.violations && form != Form::Table {
            let violations = verdicts.iter().flat_map(|verdict| &verdict.violations);
            let rows = violations.map(violation_row);
            return self.output.rows(zone, &VIOLATION_COLUMNS, rows);
        }
        self.output.write(zone, |out, appearance| {
            let mut writer = VerdictWriter::new(out, form, appearance);
            if form == Form::Table {
                self.write_for_people(model, verdicts, &mut writer)?;
            } else if self.coverage {
                writer.coverage(&self.coverage_of(model, verdicts)?)?;
            } else {
                writer.verdicts(verdicts)?;
            }
            Ok(())
        })
    }

    fn write_for_people(
        &self,
        model: &Model,
        verdicts: &[Verdict],
        writer: &mut VerdictWriter,
    ) -> Result<()> {
        writer.verdicts(verdicts)?;
        let limit = if self.violations {
            usize::MAX
        } else {
            SHOWN_VIOLATIONS
        };
        writer.failures(verdicts, limit)?;
        if self.coverage {
            writer.blank_line()?;
            writer.coverage(&self.coverage_of(model, verdicts)?)?;
        }
        Ok(())
    }

    fn coverage_of(&self, model: &Model, verdicts: &[Verdict]) -> crate::Result<Vec<Coverage>> {
        coverage::of(model, verdicts, self.participants, COVERED_LOOPS)
    }

    /// Tells of conversations that were passed over, and of checks that had no instance.
    fn note_what_was_not_checked(&self, model: &Model, trace: &OpenTrace, verdicts: &[Verdict]) {
        for (index, verdict) in verdicts.iter().enumerate() {
            let name = &verdict.name;
            let has_passed_over = verdict.passed_over > 0;
            if has_passed_over {
                let conversations = counted(verdict.passed_over, "conversation");
                console::note(format_args!(
                    "`{name}` passed over {conversations} of another protocol"
                ));
            }
            if !verdict.is_vacuous() {
                continue;
            }
            console::note(format_args!(
                "`{name}` had no instance, so it showed nothing"
            ));
            // Hints come from reading the trace again, which a live stream does not allow.
            let wants_hints = index < CHECKS_WITH_HINTS && !has_passed_over && !self.follow;
            if wants_hints && let Model::Spec(spec) = model {
                hint_why_nothing_started(&spec.machines[index], trace);
            }
        }
    }
}

fn hint_why_nothing_started(machine: &Machine, trace: &OpenTrace) {
    let Some(first_pattern) = machine.patterns.first() else {
        return;
    };
    for hint in trace.explain_unmatched(std::slice::from_ref(&first_pattern.selector)) {
        console::hint(hint);
    }
}
