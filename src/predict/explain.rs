//! Traces an alarm or a verdict to the log lines that raised it.

use backtrail::trace::text::{listed, shorten};
use hashbrown::HashSet;

use crate::model::{Forecast, Model};
use crate::runs::{Run, Runs};

/// How many steps before an alarm may have raised it, and how many are named.
const LOOKED_AT: usize = 2000;
const NAMED: usize = 3;

/// The step that best stands for a forecast, and a sentence on why it is what it is. A run with
/// neither an alarm nor a flag has none.
pub fn explain(
    model: &Model,
    runs: &Runs,
    run: &Run,
    forecast: &Forecast,
) -> Option<(usize, String)> {
    let last = forecast.alarm.or(run
        .steps
        .len()
        .checked_sub(1)
        .filter(|_| forecast.is_flagged))?;
    let risk = |step: usize| model.alarm.calibration.risk(forecast.logits[step]);
    let rise = |step: usize| risk(step) - step.checked_sub(1).map_or(0.0, risk);
    let is_new = |step: usize| {
        model.vocabulary.passing_runs > 0
            && !model
                .vocabulary
                .passing_with
                .contains_key(&runs.sort(&run.steps[step]).kind)
    };
    let mut raising: Vec<usize> = (last.saturating_sub(LOOKED_AT).max(1).min(last)..=last)
        .filter(|step| rise(*step) >= 0.05 || Some(*step) == forecast.alarm)
        .collect();
    raising.sort_by(|a, b| {
        (Some(*b) == forecast.alarm)
            .cmp(&(Some(*a) == forecast.alarm))
            .then(rise(*b).total_cmp(&rise(*a)))
    });
    raising.truncate(NAMED);
    let name = |index: &usize| {
        let (step, note) = (
            &run.steps[*index],
            if is_new(*index) {
                ", which no passing run has"
            } else {
                ""
            },
        );
        format!(
            "{} `{}` at {}:{} ({:+.2}{note})",
            runs.agents.name(step.agent),
            shorten(&runs.sort(step).kind, 80),
            runs.files.name(step.file),
            step.file_line,
            rise(*index)
        )
    };
    let mut parts: Vec<String> = (!raising.is_empty())
        .then(|| {
            format!(
                "raised by {}",
                raising.iter().map(name).collect::<Vec<_>>().join(" and ")
            )
        })
        .into_iter()
        .collect();
    if forecast.alarm.is_none() {
        let present: HashSet<&str> = run
            .steps
            .iter()
            .map(|step| runs.sort(step).kind.as_str())
            .collect();
        let usual = model
            .vocabulary
            .passing_with
            .iter()
            .filter(|(kind, count)| {
                **count * 10 >= model.vocabulary.passing_runs * 9
                    && !present.contains(kind.as_str())
            });
        let lacking = listed(
            usual.map(|(kind, _)| format!("`{}`", shorten(kind, 60))),
            NAMED,
        );
        parts.push(if lacking.is_empty() {
            "it ends with counts of events that passing runs do not have".into()
        } else {
            format!("it ends without {lacking}, which passing runs have")
        });
    }
    Some((
        forecast.alarm.or(raising.first().copied()).unwrap_or(last),
        parts.join("; "),
    ))
}
