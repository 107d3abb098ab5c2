//! `backtrail diagnose`: why each failure happened.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::{FailureFlags, Opened, Outcome, Sink, Source, console, require_not_input};
use crate::diagnose::{Cause, Diagnosis, History};
use crate::ingest::Trace;
use crate::output::{Cell, Form, Look, Rows};
use crate::trace::text::{counted, shorten, visible};

/// What a diagnosis starts from. The report and the chart of a chain take these flags too.
#[derive(Args, Debug)]
pub(super) struct DiagnosisFlags {
    #[command(flatten)]
    pub failures: FailureFlags,
    /// A trace of runs that passed, to compare with; may be repeated
    #[arg(long, value_name = "TRACE")]
    baseline: Vec<PathBuf>,
}

impl DiagnosisFlags {
    /// Diagnoses a trace, after making sure that `sink` would replace none of the inputs.
    /// Also gives the sentence that says what counted as a failure.
    pub fn diagnose(
        &self,
        trace: &Opened,
        source: &Source,
        sink: &Sink,
    ) -> Result<(History, Diagnosis, String)> {
        let opened = source.open_baselines(&self.baseline)?;
        let baselines: Vec<&Trace> = opened.iter().map(|baseline| &**baseline).collect();
        if let Some(path) = sink.path() {
            require_not_input(
                path,
                &[&[&**trace], &baselines[..]].concat(),
                &self.failures.labels,
            )?;
        }
        let failures = self.failures.resolve(trace, FailureFlags::DEFAULT_TARGET)?;
        let mut history = History::load(trace, &baselines, &failures)?;
        let mut verdict = failures.describe(history.labels())?;
        let none_failed = history
            .labels()
            .all(|(_, label)| label.is_none_or(|label| !label.failed));
        if none_failed
            && !baselines.is_empty()
            && self.failures.labels.is_none()
            && self.failures.target.is_none()
        {
            history.assume_failed();
            verdict += "; looking instead for what departs from the baselines";
        }
        console::note(&verdict);
        let diagnosis = Diagnosis::of(&history);
        match failures.target() {
            _ if !diagnosis.causes.is_empty() => {}
            Some(target) if self.failures.target.is_some() => trace
                .explain_idle(std::slice::from_ref(target))
                .into_iter()
                .for_each(console::hint),
            _ => console::hint(
                "--target says what a failure is; for one that logs no error, give --labels or --baseline",
            ),
        }
        Ok((history, diagnosis, verdict))
    }
}

/// Name the cause of each failure, with the chain of events that led to it
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail diagnose logs/
  backtrail diagnose logs/ --target 'CLIENT.*.*.error.#' --baseline good-runs/
  backtrail diagnose runs/ --run-by dir --labels labels.csv --format csv")]
pub struct Diagnose {
    #[command(flatten)]
    flags: DiagnosisFlags,
    /// How many causes to describe
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    sink: Sink,
}

impl Diagnose {
    pub(super) fn run(&self) -> Result<Outcome> {
        let trace = self.source.open_runs()?;
        let zone = self.source.reading.zone;
        self.sink.check(&[], [])?;
        let (history, diagnosis, _) = self.flags.diagnose(&trace, &self.source, &self.sink)?;
        if self.sink.form() == Form::Table {
            self.sink.write(zone, |out, look| {
                diagnosis
                    .causes
                    .iter()
                    .take(self.top)
                    .zip(1..)
                    .try_for_each(|(cause, rank)| describe(cause, rank, &history, look, out))
            })?;
            if diagnosis.causes.len() > self.top {
                console::note(format_args!(
                    "{} more; --top shows them",
                    counted(diagnosis.causes.len() - self.top, "cause")
                ));
            }
        } else {
            let ranked = diagnosis.runs.iter().flat_map(|(run, suspects)| {
                suspects
                    .iter()
                    .zip(1usize..)
                    .map(move |(suspect, rank)| (run, rank, suspect))
            });
            let rows = ranked.map(|(run, rank, suspect)| {
                let event = &suspect.event;
                [
                    run.into(),
                    rank.into(),
                    (&event.agent).into(),
                    (&event.action).into(),
                    Cell::time(event.time),
                    (&event.file).into(),
                    event.file_line.into(),
                    (&event.message).into(),
                    (&suspect.reason).into(),
                ]
            });
            self.sink.rows(
                zone,
                &[
                    "run",
                    "rank",
                    "agent",
                    "action",
                    "time",
                    "file",
                    "file_line",
                    "message",
                    "reason",
                ],
                rows,
            )?;
        }
        if diagnosis.passing_runs == 0 && diagnosis.causes.iter().any(|cause| cause.suspect.is_weak)
        {
            console::hint(
                "there is no passing run to compare with; --baseline would show what is missing or slow",
            );
        }
        // Freeing millions of events one buffer at a time would only delay the prompt.
        std::mem::forget(history);
        Ok(Outcome::of(!diagnosis.causes.is_empty()))
    }
}

fn describe(
    cause: &Cause,
    rank: usize,
    history: &History,
    look: Look,
    out: &mut dyn Write,
) -> Result<()> {
    let bold = if look.colour {
        anstyle::Style::new().bold()
    } else {
        anstyle::Style::new()
    };
    let heading = cause.heading(history);
    writeln!(
        out,
        "{}{bold}Cause {rank}: {}{bold:#}\n{}.\n",
        if rank > 1 { "\n" } else { "" },
        visible(&heading),
        visible(&cause.suspect.reason)
    )?;
    let mut rows = Rows::new(
        out,
        Form::Table,
        look,
        &["time", "agent", "level", "event", "source", ""],
    );
    for step in &cause.chain {
        let (event, role) = (
            &step.event,
            (!step.role.is_empty()).then(|| format!("<- {}", step.role)),
        );
        rows.push(&[
            Cell::time(event.time),
            (&event.agent).into(),
            (&event.level).into(),
            shorten(&event.gist(), 64).into_owned().into(),
            event.source().into(),
            role.into(),
        ])?;
    }
    rows.flush()?;
    for (other, place) in cause.others.iter().zip(0..) {
        writeln!(
            out,
            "{}Less likely: {} ({}).",
            if place == 0 { "\n" } else { "" },
            visible(&other.reason),
            visible(&other.event.source())
        )?;
    }
    Ok(())
}
