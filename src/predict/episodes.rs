//! What alarms are judged on, how thresholds and calibration are chosen, and the figures that result.

use std::ops::Range;

use backtrail::cell::Cell;
use backtrail::trace::number::quantile;
use serde::{Deserialize, Serialize};

use crate::runs::Run;

/// Steps in which an alarm is right, if they lead to a failure, and otherwise false.
pub struct Episode {
    pub run: usize,
    pub steps: Range<usize>,
    /// The time of the failure.
    pub failure: Option<i64>,
}

/// A run is one episode, up to its failure. With a `window`, each failure has the window before it,
/// and the time far from any failure is cut into windows that pass.
pub fn episodes(index: usize, run: &Run, window: Option<i64>) -> Vec<Episode> {
    let until = |time: i64| run.steps.partition_point(|step| step.time < time);
    let Some(window) = window else {
        // A failure at no known time can be called at any step.
        let failure = run
            .has_failed()
            .then(|| {
                run.failures
                    .first()
                    .copied()
                    .or(run.steps.last().map(|step| step.time + 1))
            })
            .flatten();
        return vec![Episode {
            run: index,
            steps: 0..run.before_failure(),
            failure,
        }];
    };
    let (mut all, mut start, mut previous) = (Vec::new(), 0, i64::MIN);
    for failure in run.failures.iter().map(|time| Some(*time)).chain([None]) {
        let warned = failure
            .map_or(run.steps.len(), |time| until(time.saturating_sub(window)))
            .max(start);
        while start < warned {
            let end = until(run.steps[start].time.saturating_add(window)).clamp(start + 1, warned);
            all.push(Episode {
                run: index,
                steps: std::mem::replace(&mut start, end)..end,
                failure: None,
            });
        }
        // A burst of failures is one.
        if let Some(time) = failure {
            all.extend(
                (time > previous.saturating_add(window / 10)).then(|| Episode {
                    run: index,
                    steps: start..until(time).max(start),
                    failure,
                }),
            );
            (start, previous) = (until(time + 1), time);
        }
    }
    all
}

/// A line that turns a network's logit into that of a probability.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Calibration {
    slope: f64,
    offset: f64,
}

impl Calibration {
    /// Platt's method, on logits with their truth and weight. A weak pull towards no change keeps
    /// cases that separate perfectly from making every risk 0 or 1.
    pub fn fit(cases: &[(f32, bool, f32)]) -> Self {
        let mut line = Self {
            slope: 1.0,
            offset: 0.0,
        };
        for _ in 0..50 {
            let (mut slope, mut offset, mut hessian) =
                (2.0 * (line.slope - 1.0), 2.0 * line.offset, [2.0, 0.0, 2.0]);
            for &(logit, truth, weight) in cases {
                let (x, risk) = (f64::from(logit), line.exact(logit));
                let (miss, bend) = (
                    f64::from(weight) * (risk - f64::from(u8::from(truth))),
                    f64::from(weight) * risk * (1.0 - risk),
                );
                (slope, offset, hessian) = (
                    slope + miss * x,
                    offset + miss,
                    [
                        hessian[0] + bend * x * x,
                        hessian[1] + bend * x,
                        hessian[2] + bend,
                    ],
                );
            }
            let determinant = hessian[0] * hessian[2] - hessian[1] * hessian[1];
            line.slope = (line.slope
                - (0.5 * (hessian[2] * slope - hessian[1] * offset) / determinant)
                    .clamp(-0.3, 0.3))
            .clamp(0.05, 4.0);
            line.offset -=
                (0.5 * (hessian[0] * offset - hessian[1] * slope) / determinant).clamp(-1.0, 1.0);
        }
        line
    }

    fn exact(self, logit: f32) -> f64 {
        1.0 / (1.0 + (-(self.slope * f64::from(logit) + self.offset)).exp())
    }

    /// The probability, to six decimals.
    pub fn risk(self, logit: f32) -> f64 {
        (self.exact(logit) * 1e6).round() / 1e6
    }
}

/// The threshold with the highest `merit` among those that at most a share `cap` of the passing
/// scores reach. Of equal ones the highest wins, so the cap is not spent for nothing; and it is put in
/// the middle of the gap between the scores around it. `merit` gets a threshold and its false alarms.
pub fn threshold(
    passing: &[f32],
    failing: &[f32],
    cap: f64,
    merit: impl Fn(f32, usize) -> f64,
) -> f32 {
    let mut passing = passing.to_vec();
    passing.sort_unstable_by(|a, b| b.total_cmp(a));
    let allowed = (cap * passing.len() as f64 + 1e-9) as usize;
    let just_above = |alarms: usize| {
        passing
            .get(alarms)
            .map_or(f32::MIN, |score| score.next_up())
    };
    let counts = (0..=allowed)
        .filter(|alarms| *alarms == 0 || passing.get(*alarms) != passing.get(alarms - 1))
        .step_by(allowed / 400 + 1);
    let (_, alarms) = counts
        .map(|alarms| (merit(just_above(alarms), alarms), alarms))
        .fold((f64::MIN, 0), |best, next| {
            if next.0 > best.0 + 1e-9 { next } else { best }
        });
    let above = failing
        .iter()
        .chain(&passing)
        .copied()
        .filter(|score| *score >= just_above(alarms))
        .reduce(f32::min);
    passing.get(alarms).map_or(-30.0, |below| {
        above
            .map_or(below + 1.0, |above| (below + above) / 2.0)
            .max(just_above(alarms))
    })
}

/// How one method did on one task.
pub struct Figures {
    pub method: String,
    pub task: &'static str,
    /// For each case: whether it failed, whether it was called, and by how many seconds.
    pub cases: Vec<(bool, bool, Option<f64>)>,
}

impl Figures {
    pub const COLUMNS: [&str; 10] = [
        "method",
        "task",
        "called",
        "failed",
        "false_alarms",
        "passed",
        "precision",
        "recall",
        "f1",
        "median_lead_s",
    ];

    pub fn count(&self, failed: bool, called: bool) -> usize {
        self.cases
            .iter()
            .filter(|case| (case.0, case.1) == (failed, called))
            .count()
    }

    pub fn f1(&self) -> f64 {
        2.0 * self.count(true, true) as f64
            / (2 * self.count(true, true) + self.count(true, false) + self.count(false, true))
                as f64
    }

    pub fn row(&self) -> [Cell<'_>; 10] {
        let (called, missed, wrong) = (
            self.count(true, true),
            self.count(true, false),
            self.count(false, true),
        );
        let mut leads: Vec<f64> = self
            .cases
            .iter()
            .filter(|case| case.0 && case.1)
            .filter_map(|case| case.2)
            .collect();
        leads.sort_by(f64::total_cmp);
        let [precision, recall] =
            [wrong, missed].map(|others| Cell::rounded(called as f64 / (called + others) as f64));
        let passed = wrong + self.count(false, false);
        [
            (&self.method).into(),
            self.task.into(),
            called.into(),
            (called + missed).into(),
            wrong.into(),
            passed.into(),
            precision,
            recall,
            Cell::rounded(self.f1()),
            quantile(&leads, 0.5).map_or(Cell::Missing, Cell::rounded),
        ]
    }

    /// The figures of alarms, where `first` gives the step of an episode's first alarm.
    pub fn of_alarms(
        method: &str,
        runs: &[&Run],
        episodes: &[Episode],
        lead: i64,
        first: impl Fn(&Episode) -> Option<usize>,
    ) -> Self {
        let case = |episode: &Episode| {
            let (run, alarm) = (runs[episode.run], first(episode));
            let ahead = alarm
                .zip(episode.failure)
                .map(|(step, failure)| failure - run.steps[step].time);
            let is_timed =
                !run.failures.is_empty() && run.steps.iter().take(1).all(|step| step.is_timed);
            (
                episode.failure.is_some(),
                alarm.is_some() && ahead.is_none_or(|ahead| ahead >= lead),
                ahead.filter(|_| is_timed).map(|ahead| ahead as f64 / 1e9),
            )
        };
        Self {
            method: method.into(),
            task: "warning",
            cases: episodes.iter().map(case).collect(),
        }
    }
}
