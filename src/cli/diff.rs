//! `backtrail diff`: what a trace has, lacks or does more slowly than its baselines.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::{Outcome, Sink, Source, console};
use crate::diagnose::History;
use crate::diagnose::diff::{Change, Difference, differences};
use crate::ingest::Trace;
use crate::output::{Cell, Form};
use crate::trace::text::shorten;

/// Compare a trace with baselines: kinds of event that are new, missing, more frequent or slower
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  backtrail diff after/ --baseline before/
  backtrail diff tonight/ --baseline monday/ tuesday/ wednesday/ --fail-over 20%")]
pub struct Diff {
    /// The traces to compare with; each is a run, or several under --run-by
    #[arg(long, value_name = "TRACE", required = true, num_args = 1..)]
    baseline: Vec<PathBuf>,
    /// Exit with 1 if a kind is new or missing, a count changed by more than this, or a latency grew by more
    #[arg(long, value_name = "PERCENT", value_parser = super::share)]
    fail_over: Option<f64>,
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    sink: Sink,
}

impl Diff {
    pub(super) fn run(&self) -> Result<Outcome> {
        let (trace, opened) = (self.source.open_runs()?, self.source.open_baselines(&self.baseline)?);
        let baselines: Vec<&Trace> = opened.iter().map(|baseline| &**baseline).collect();
        self.sink.check(&[&[&*trace], &baselines[..]].concat(), [])?;
        let history = History::load(&trace, &baselines, None)?;
        history.labels().next().context("the trace has no events")?;
        ensure!(history.baseline_runs() > 0, "the baselines have no events");
        let (found, for_people) = (differences(&history), self.sink.form() == Form::Table);
        let row = |difference: &Difference| -> [Cell; 10] {
            let (example, [before, after]) = (difference.example.clone(), difference.values.map(Cell::rounded));
            let unit = if difference.change == Change::Latency { "ms" } else { "events" };
            let action = if for_people { shorten(&example.action, 60).into_owned() } else { example.action };
            let percent = difference.ratio().map(|ratio| (ratio * 100.0).round());
            [
                difference.change.name().into(),
                difference.role.clone().into(),
                action.into(),
                example.level.into(),
                before,
                after,
                unit.into(),
                percent.into(),
                example.file.into(),
                example.file_line.into(),
            ]
        };
        if !found.is_empty() || !for_people || self.sink.path().is_some() {
            let columns =
                ["change", "agent", "action", "level", "baseline", "value", "unit", "percent", "file", "file_line"];
            self.sink.rows(self.source.reading.zone, &columns, found.iter().map(row))?;
        }
        if found.is_empty() {
            console::note("nothing differs by more than the baselines do among themselves");
        }
        if history.baseline_runs() < 3 {
            console::hint(
                "three or more baseline runs show how much passing runs vary, and make smaller changes visible",
            );
        }
        let fails = |difference: &Difference, limit: f64| match (difference.change, difference.ratio()) {
            (Change::Count, Some(ratio)) => ratio.abs() > limit,
            (Change::Latency, Some(ratio)) => ratio > limit,
            _ => true,
        };
        Ok(Outcome::of(!self.fail_over.is_some_and(|limit| found.iter().any(|difference| fails(difference, limit)))))
    }
}
