//! `train`, `predict` and `evaluate`, and the risks that `plot risk` and `report` draw.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Result, ensure};
use backtrail::cell::Cell;
use backtrail::cli::predictor::{Evaluate, Predict, RiskInputs, Train};
use backtrail::cli::{FailureFlags, OpenTrace, Outcome, console, require_not_input};
use backtrail::ingest::Failures;
use backtrail::plot::risk::Curve;
use backtrail::query::Selector;
use backtrail::trace::Level;

use crate::episodes::{Episode, Figures, episodes};
use crate::explain::explain;
use crate::model::{Forecast, Model, count_vector};
use crate::runs::{Run, Runs, Sort};
use crate::training;

/// The most points of one run's curve.
const POINTS: usize = 1200;

pub fn train(flags: &Train) -> Result<Outcome> {
    let trace = flags.traces.open_runs()?;
    require_not_input(&flags.model, &[&trace], &flags.failures.labels)?;
    flags.output.require_writable(
        &[&trace],
        flags.failures.labels.iter().chain([&flags.model]),
    )?;
    let failures = flags
        .failures
        .resolve(&trace, FailureFlags::DEFAULT_TARGET)?;
    let runs = Runs::read(
        &trace,
        failures.target(),
        Some(&failures),
        crate::naming::Naming::Frame,
    )?;
    console::note(failures.describe(runs.labels())?);
    let has_failures = runs.list.iter().any(Run::has_failed);
    if let Some(target) = failures
        .target()
        .filter(|_| !has_failures && flags.failures.target.is_some())
    {
        trace
            .explain_unmatched(std::slice::from_ref(target))
            .into_iter()
            .for_each(console::hint);
    }
    let (mut model, figures) = training::train(&runs, flags)?;
    // A model of what is normal must see an error, which is the plainest departure.
    model.target = failures
        .target()
        .filter(|_| has_failures)
        .map(Selector::to_string);
    model.templates = trace
        .mined_templates()
        .map(Arc::unwrap_or_clone)
        .unwrap_or_default();
    model.save(&flags.model)?;
    let what = if has_failures {
        ""
    } else {
        "; with no failure to learn from, it flags what departs from these runs"
    };
    console::note(format_args!(
        "wrote {}{what}; the figures are of runs that were held out",
        flags.model.display()
    ));
    flags.output.rows(
        flags.traces.reading.zone,
        &Figures::COLUMNS,
        figures.iter().map(Figures::row),
    )?;
    Ok(Outcome::Success)
}

/// Reads a trace as a model saw those that it learnt from, and scores it.
fn score(
    trace: &OpenTrace,
    model: &Model,
    failures: Option<&Failures>,
) -> Result<(Runs, Vec<Forecast>)> {
    trace.use_templates(Arc::new(model.templates.clone()));
    let hidden = model
        .target
        .as_deref()
        .map(|target| Selector::parse(target, trace.options().zone))
        .transpose()?;
    let runs = Runs::read(trace, hidden.as_ref(), failures, model.naming)?;
    let forecasts = model.forecast(&runs)?;
    Ok((runs, forecasts))
}

pub fn predict(flags: &Predict) -> Result<Outcome> {
    let (model, trace, zone) = (
        Model::load(&flags.model)?,
        flags.traces.open_runs()?,
        flags.traces.reading.zone,
    );
    flags.output.require_writable(&[&trace], [&flags.model])?;
    let (runs, forecasts) = score(&trace, &model, None)?;
    let time = |run: &Run, step: usize| {
        Cell::time(
            Some(&run.steps[step])
                .filter(|step| step.is_timed)
                .map(|step| step.time),
        )
    };
    let source = |run: &Run, step: usize| -> [Cell; 2] {
        [
            runs.files.name(run.steps[step].file).into(),
            u64::from(run.steps[step].file_line).into(),
        ]
    };
    let scored = runs.list.iter().zip(&forecasts);
    if flags.events {
        let rows = scored
            .flat_map(|(run, forecast)| {
                forecast
                    .logits
                    .iter()
                    .enumerate()
                    .map(move |(step, logit)| (run, step, *logit))
            })
            .map(|(run, step, logit)| {
                let [file, line] = source(run, step);
                [
                    (&run.name).into(),
                    time(run, step),
                    model.alarm.calibration.risk(logit).into(),
                    file,
                    line,
                ]
            });
        flags
            .output
            .rows(zone, &["run", "time", "risk", "file", "file_line"], rows)?;
    } else {
        let rows = scored.map(|(run, forecast)| {
            let (step, reason) = explain(&model, &runs, run, forecast).unzip();
            let [file, line] =
                step.map_or([Cell::Missing, Cell::Missing], |step| source(run, step));
            [
                (&run.name).into(),
                forecast.risk.into(),
                forecast.is_flagged.into(),
                forecast.alarm.map_or(Cell::Missing, |step| time(run, step)),
                file,
                line,
                reason.into(),
            ]
        });
        flags.output.rows(
            zone,
            &[
                "run",
                "risk",
                "flagged",
                "alarm_time",
                "file",
                "file_line",
                "reason",
            ],
            rows,
        )?;
    }
    Ok(trace.found(runs.list.len() as u64))
}

fn failures(flags: &FailureFlags, trace: &OpenTrace, model: &Model) -> Result<Failures> {
    flags.resolve(
        trace,
        model
            .target
            .as_deref()
            .unwrap_or(FailureFlags::DEFAULT_TARGET),
    )
}

pub fn evaluate(flags: &Evaluate) -> Result<Outcome> {
    let (model, trace) = (Model::load(&flags.model)?, flags.traces.open_runs()?);
    flags.output.require_writable(
        &[&trace],
        flags.failures.labels.iter().chain([&flags.model]),
    )?;
    let failures = failures(&flags.failures, &trace, &model)?;
    let (all, forecasts) = score(&trace, &model, Some(&failures))?;
    ensure!(!all.list.is_empty(), "the trace has no events");
    console::note(failures.describe(all.labels())?);
    let (runs, forecasts): (Vec<&Run>, Vec<&Forecast>) = all
        .list
        .iter()
        .zip(&forecasts)
        .filter(|(run, _)| run.label.is_some())
        .unzip();
    let is_error = |sort: &Sort| sort.level >= Some(Level::Error);
    let is_new = |sort: &Sort| !model.vocabulary.passing_with.contains_key(&sort.kind);
    // A rule sees what the model sees, so no failure is its own warning there either.
    let first = |run: &Run, mut steps: std::ops::Range<usize>, test: &dyn Fn(&Sort) -> bool| {
        steps.find(|step| {
            Some(all.sort(&run.steps[*step]))
                .is_some_and(|sort| !sort.is_hidden && !sort.is_failure && test(sort))
        })
    };
    let verdict = |method: &str, flags: &dyn Fn(usize) -> bool| Figures {
        method: method.into(),
        task: "verdict",
        cases: (0..runs.len())
            .map(|run| (runs[run].has_failed(), flags(run), None))
            .collect(),
    };
    let has = |run: usize, test: &dyn Fn(&Sort) -> bool| {
        first(runs[run], 0..runs[run].steps.len(), test).is_some()
    };
    let episodes: Vec<Episode> = runs
        .iter()
        .enumerate()
        .flat_map(|(index, run)| episodes(index, run, model.window))
        .collect();
    let warning = |method: &str, first: &dyn Fn(&Episode) -> Option<usize>| {
        Figures::of_alarms(method, &runs, &episodes, flags.lead, first)
    };
    let verdicts = [
        verdict("model", &|run| forecasts[run].is_flagged),
        verdict("any error", &|run| has(run, &is_error)),
        verdict("any new kind", &|run| has(run, &is_new)),
        verdict("new counts of kinds", &|run| {
            !model.count_vectors.contains(&count_vector(&all, runs[run]))
        }),
        verdict("always", &|_| true),
    ];
    let warnings = [
        warning("model", &|episode| {
            episode
                .steps
                .clone()
                .find(|step| forecasts[episode.run].logits[*step] >= model.alarm.threshold)
        }),
        warning("first error", &|episode| {
            first(runs[episode.run], episode.steps.clone(), &is_error)
        }),
        warning("first new kind", &|episode| {
            first(runs[episode.run], episode.steps.clone(), &is_new)
        }),
    ];
    let tasks = [
        &verdicts[..if model.verdict.is_some() {
            verdicts.len()
        } else {
            0
        }],
        &warnings,
    ];
    flags.output.rows(
        flags.traces.reading.zone,
        &Figures::COLUMNS,
        tasks.iter().flat_map(|task| task.iter().map(Figures::row)),
    )?;
    for (own, rules) in tasks.iter().filter_map(|task| task.split_first()) {
        // Alarming on every run has a good F1, so a warning must be better on both counts.
        let (calls, alarms) = (
            |figures: &Figures| figures.count(true, true),
            |figures: &Figures| figures.count(false, true),
        );
        let wins = |rule: &&Figures| {
            if own.task == "verdict" {
                rule.f1() > own.f1()
            } else {
                calls(rule) >= calls(own) && alarms(rule) <= alarms(own) && rule.f1() > own.f1()
            }
        };
        rules.iter().filter(wins).for_each(|rule| {
            console::note(format_args!(
                "the simple rule `{}` beats the model's {} here",
                rule.method, own.task
            ))
        });
    }
    Ok(Outcome::Success)
}

/// Writes each run's [`Curve`] as a line of JSON.
pub fn curves(inputs: RiskInputs) -> Result<Outcome> {
    let model = Model::load(inputs.model)?;
    let trace = inputs.traces.open_runs()?;
    let failures = failures(inputs.failures, &trace, &model)?;
    let (runs, forecasts) = score(&trace, &model, Some(&failures))?;
    let mut out = std::io::BufWriter::new(std::io::stdout());
    for (run, forecast) in runs.list.iter().zip(&forecasts) {
        let by_logit = |a: &usize, b: &usize| forecast.logits[*a].total_cmp(&forecast.logits[*b]);
        let size = (2 * run.steps.len()).div_ceil(POINTS).max(1);
        let stretches = (0..run.steps.len())
            .step_by(size)
            .map(|start| start..run.steps.len().min(start + size));
        let mut shown: Vec<usize> = stretches
            .flat_map(|steps| [steps.clone().min_by(by_logit), steps.max_by(by_logit)])
            .flatten()
            .chain(forecast.alarm)
            .collect();
        shown.sort_unstable();
        shown.dedup();
        let curve = Curve {
            run: run.name.clone(),
            points: shown
                .into_iter()
                .filter(|step| run.steps[*step].is_timed)
                .map(|step| {
                    (
                        run.steps[step].time,
                        model.alarm.calibration.risk(forecast.logits[step]),
                    )
                })
                .collect(),
            threshold: model.alarm.calibration.risk(model.alarm.threshold),
            alarm: forecast.alarm.map(|step| run.steps[step].time),
            failures: run.failures.clone(),
            reason: explain(&model, &runs, run, forecast)
                .map(|(_, reason)| reason)
                .unwrap_or_default(),
        };
        writeln!(out, "{}", serde_json::to_string(&curve)?)?;
    }
    out.flush()?;
    Ok(Outcome::Success)
}
