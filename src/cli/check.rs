//! `backtrail check`: whether a trace does what a spec or a net says.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;

use super::{Opened, Outcome, Sink, Source, console, require_not_input};
use crate::cell::Cell;
use crate::check::{self, Settings, Verdict, Violation, coverage, follow};
use crate::ingest::Options;
use crate::model::Model;
use crate::output::destination::NewFile;
use crate::output::{Form, Look, Rows, junit};
use crate::trace::text::{counted, listed, visible};
use crate::trace::time::{self, Zone};

/// How many violations of each check are shown below the table.
const SHOWN: usize = 3;
const VIOLATION: [&str; 8] = [
    "name",
    "run",
    "instance",
    "expected",
    "reason",
    "time",
    "file",
    "file_line",
];

/// A spec or a net, and which of its checks.
#[derive(Args, Debug)]
pub(super) struct SpecFlags {
    /// A TOML file, a built-in name such as fipa-contract-net, a PNML net or an activity diagram
    #[arg(value_name = "SPEC")]
    pub spec: PathBuf,
    /// Use only the check of this name; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
}

impl SpecFlags {
    pub fn load(&self, zone: Zone) -> Result<Model> {
        Ok(match Model::load(&self.spec, zone)? {
            Model::Spec(spec) => Model::Spec(spec.only(&self.only)?),
            net => net,
        })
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
    source: Source,
    #[command(flatten)]
    sink: Sink,
}

fn row<'a>(name: &'a str, violation: &'a Violation) -> [Cell<'a>; 8] {
    let last = violation.events.last();
    let (file, line) = (
        last.map(|event| &event.file),
        last.map(|event| event.file_line),
    );
    [
        name.into(),
        (&violation.run).into(),
        (&violation.instance).into(),
        (&violation.expected).into(),
        violation.reason().into(),
        Cell::time(last.and_then(|event| event.time)),
        file.into(),
        line.into(),
    ]
}

fn describe(
    name: &str,
    violation: &Violation,
    look: Look,
    out: &mut dyn Write,
) -> std::io::Result<()> {
    let run = (violation.run != "all").then(|| format!("run {}", violation.run));
    let instance = run
        .into_iter()
        .chain((!violation.instance.is_empty()).then(|| violation.instance.clone()))
        .collect::<Vec<_>>()
        .join(", ");
    writeln!(
        out,
        "\n{} failed{}{}",
        visible(name),
        if instance.is_empty() { "" } else { " for " },
        visible(&instance)
    )?;
    writeln!(
        out,
        "  expected {}\n  but {}",
        visible(&violation.expected),
        visible(&violation.reason())
    )?;
    for event in &violation.events {
        let time = event
            .time
            .map_or(String::new(), |time| look.zone.spell(time) + "  ");
        writeln!(
            out,
            "    {time}{}",
            visible(&format!(
                "{} {}  {}",
                event.agent,
                event.action,
                event.source()
            ))
        )?;
    }
    out.flush()
}

impl Check {
    pub(super) fn run(&self) -> Result<Outcome> {
        let (zone, model) = (
            self.source.reading.zone,
            self.spec.load(self.source.reading.zone)?,
        );
        let trace = Opened::new(
            &self.source.traces,
            Options {
                live: self.follow,
                memory: 32 << 20,
                ..self.source.reading.options()?
            },
        )?;
        trace.require_clear_runs()?;
        self.sink.check(&[&trace], [&self.spec.spec])?;
        self.junit
            .iter()
            .try_for_each(|path| require_not_input(path, &[&trace], [&self.spec.spec]))?;
        let is_shown = self.sink.form() == Form::Table || self.junit.is_some();
        let kept = if self.violations || self.follow {
            usize::MAX
        } else {
            50 * usize::from(is_shown)
        };
        let settings = Settings {
            partial: self.partial,
            kept,
        };
        let verdicts = if self.follow {
            self.follow(&model, &trace, settings)?
        } else {
            check::check(&model, &trace, settings)?
        };
        self.junit.iter().try_for_each(|path| {
            NewFile::save(
                path,
                junit::report(&self.spec.spec.display().to_string(), &verdicts).as_bytes(),
            )
        })?;
        let violations = || {
            verdicts.iter().flat_map(|verdict| {
                verdict
                    .violations
                    .iter()
                    .map(|violation| (verdict.name.as_str(), violation))
            })
        };
        match self.sink.form() {
            _ if self.follow => {}
            Form::Table => self.sink.write(zone, |out, look| {
                self.for_people(&model, &verdicts, look, out)
            })?,
            _ if self.violations => self.sink.rows(
                zone,
                &VIOLATION,
                violations().map(|(name, violation)| row(name, violation)),
            )?,
            _ if self.coverage => self.sink.write(zone, |out, look| {
                self.write_coverage(&model, &verdicts, look, out)
            })?,
            form => self.sink.write(zone, |out, look| {
                Ok(write_verdicts(&verdicts, form, look, out)?)
            })?,
        }
        for (at, verdict) in verdicts.iter().enumerate() {
            if verdict.passed_over > 0 {
                console::note(format_args!(
                    "`{}` passed over {} of another protocol",
                    verdict.name,
                    counted(verdict.passed_over, "conversation")
                ));
            }
            if verdict.is_vacuous() {
                console::note(format_args!(
                    "`{}` had no instance, so it showed nothing",
                    verdict.name
                ));
                let first = if let Model::Spec(spec) = &model {
                    spec.machines[at]
                        .patterns
                        .first()
                        .filter(|_| at < 5 && verdict.passed_over == 0 && !self.follow)
                } else {
                    None
                };
                first
                    .iter()
                    .flat_map(|pattern| trace.explain_idle(std::slice::from_ref(&pattern.selector)))
                    .for_each(console::hint);
            }
        }
        Ok(Outcome::of(verdicts.iter().all(Verdict::holds)))
    }

    fn follow(&self, model: &Model, trace: &Opened, settings: Settings) -> Result<Vec<Verdict>> {
        let Model::Spec(spec) = model else {
            bail!("--follow needs a spec; a run fits a net only once it has ended")
        };
        self.sink.write(self.source.reading.zone, |out, look| {
            let (form, mut told) = (self.sink.form(), Vec::new());
            let mut header = Some(());
            let mut tell = |name: &str, violation: &Violation| {
                if form == Form::Table {
                    return describe(name, violation, look, out);
                }
                let mut rows = if header.take().is_some() {
                    Rows::new(out, form, look, &VIOLATION)
                } else {
                    Rows::continued(out, form, look, &VIOLATION)
                };
                rows.push(&row(name, violation)).and_then(|()| rows.flush())
            };
            let (mut verdicts, too_late) = follow::follow(
                spec,
                trace.shared(),
                settings,
                self.lateness,
                |name, violation| {
                    told.extend((told.len() < 1000).then(|| (name.to_owned(), violation.clone())));
                    Ok(tell(name, violation)?)
                },
            )?;
            verdicts
                .iter()
                .flat_map(|verdict| {
                    verdict
                        .violations
                        .iter()
                        .map(move |violation| (verdict, violation))
                })
                .try_for_each(|(verdict, violation)| tell(&verdict.name, violation))?;
            verdicts.iter_mut().for_each(|verdict| {
                _ = verdict.violations.splice(
                    ..0,
                    told.iter()
                        .filter(|(name, _)| *name == verdict.name)
                        .map(|(_, violation)| violation.clone()),
                )
            });
            if form == Form::Table {
                writeln!(out).and_then(|()| write_verdicts(&verdicts, form, look, out))?;
            }
            if too_late > 0 {
                console::note(format_args!(
                    "{} came later than --lateness allows, and so out of order",
                    counted(too_late, "event")
                ));
            }
            Ok(verdicts)
        })
    }

    fn for_people(
        &self,
        model: &Model,
        verdicts: &[Verdict],
        look: Look,
        out: &mut dyn Write,
    ) -> Result<()> {
        write_verdicts(verdicts, Form::Table, look, out)?;
        for verdict in verdicts.iter().filter(|verdict| !verdict.holds()) {
            let shown = if self.violations {
                verdict.violations.len()
            } else {
                SHOWN.min(verdict.violations.len())
            };
            verdict.violations[..shown]
                .iter()
                .try_for_each(|violation| describe(&verdict.name, violation, look, out))?;
            if verdict.failed > shown as u64 {
                writeln!(
                    out,
                    "\nand {} more; --violations lists all",
                    verdict.failed - shown as u64
                )?;
            }
        }
        if self.coverage {
            writeln!(out)
                .map_err(Into::into)
                .and_then(|()| self.write_coverage(model, verdicts, look, out))
        } else {
            Ok(())
        }
    }

    fn write_coverage(
        &self,
        model: &Model,
        verdicts: &[Verdict],
        look: Look,
        out: &mut dyn Write,
    ) -> Result<()> {
        let mut rows = Rows::new(
            out,
            self.sink.form(),
            look,
            &["name", "criterion", "covered", "total", "missing"],
        );
        for one in coverage::of(model, verdicts, self.participants, 1)? {
            let missing = match (self.sink.form(), one.criterion) {
                (Form::Table, "rts" | "cts") => listed(one.missing(), 6),
                (form, _) => one
                    .missing()
                    .collect::<Vec<_>>()
                    .join(if form == Form::Table { "\n" } else { "; " }),
            };
            // In a table, a list of several lines goes below its row.
            let missing = if missing.contains('\n') {
                format!("\n{missing}")
            } else {
                missing
            };
            rows.push(&[
                (&one.check).into(),
                one.criterion.into(),
                one.covered().into(),
                one.items.len().into(),
                missing.into(),
            ])?;
        }
        Ok(rows.flush()?)
    }
}

fn write_verdicts(
    verdicts: &[Verdict],
    form: Form,
    look: Look,
    out: &mut dyn Write,
) -> std::io::Result<()> {
    let mut rows = Rows::new(
        out,
        form,
        look,
        &["name", "passed", "failed", "open", "unchecked", "ok"],
    );
    for verdict in verdicts {
        let unchecked = verdict.has_unchecked_deadlines.then_some("deadlines");
        rows.push(&[
            (&verdict.name).into(),
            verdict.passed.into(),
            verdict.failed.into(),
            verdict.open.into(),
            unchecked.into(),
            verdict.holds().into(),
        ])?;
    }
    rows.flush()
}
