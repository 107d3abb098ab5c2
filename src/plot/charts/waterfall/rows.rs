//! Which steps of a request get a row of a waterfall. The others are folded into the span around them.

use std::cmp::Reverse;

use crate::calls::{RequestTree, Step};
use crate::frame::Row;
use crate::series::Severity;

/// Off the critical path, a span's time counts for this share.
const SHARE_OFF_PATH: f64 = 0.3;

/// A step that is drawn, with those that are folded into it.
pub struct ShownStep<'r> {
    pub step: &'r Step,
    pub folded: Vec<&'r Step>,
}

/// About the `most` steps that matter most: the highlighted ones, errors and warnings, and then those that
/// the request waited for longest. Each comes with the spans around it.
pub fn shown_steps<'r>(
    request: &'r RequestTree,
    most: usize,
    highlighted: &[Row],
) -> Vec<ShownStep<'r>> {
    let steps = &request.steps;
    let order = by_importance(steps, most, highlighted);
    fold(steps, &choose(steps, order, most))
}

/// The indices of the steps, those that matter most first.
fn by_importance(steps: &[Step], most: usize, highlighted: &[Row]) -> Vec<usize> {
    let merits = merits(steps);
    let mut by_merit: Vec<usize> = (0..steps.len()).collect();
    by_merit.sort_by(|a, b| merits[*b].total_cmp(&merits[*a]));

    let is_highlighted = |place: &usize| highlighted.contains(&steps[*place].row);
    let mut urgent = by_merit.clone();
    urgent.retain(|place| is_highlighted(place) || steps[*place].severity > Severity::Ordinary);
    urgent.sort_by_key(|place| Reverse((is_highlighted(place), steps[*place].severity)));
    // Errors and warnings may have half of the rows, so that a flood of them leaves room for the time.
    urgent.truncate(most / 2);
    urgent.into_iter().chain(by_merit).collect()
}

/// For each step, whether it is shown. Steps are taken in some order, while they fit with the spans around them.
fn choose(steps: &[Step], order: Vec<usize>, most: usize) -> Vec<bool> {
    // The first step is shown even if the spans around it are somewhat more than was asked for.
    let room_of_first = 2 * most;
    let mut is_shown = vec![false; steps.len()];
    let mut count = 0;
    for place in order {
        let room = if count == 0 {
            room_of_first
        } else {
            most.saturating_sub(count)
        };
        let outwards = std::iter::successors(Some(place), |inner| steps[*inner].parent);
        let unshown = outwards.take_while(|outer| !is_shown[*outer]);
        let needed: Vec<usize> = unshown.take(room + 1).collect();
        if needed.len() <= room {
            count += needed.len();
            for place in needed {
                is_shown[place] = true;
            }
        }
    }
    is_shown
}

fn fold<'r>(steps: &'r [Step], is_shown: &[bool]) -> Vec<ShownStep<'r>> {
    let mut shown: Vec<ShownStep> = Vec::new();
    // For each step, the index in `shown` of itself or of the nearest span around it.
    let mut homes: Vec<Option<usize>> = Vec::new();
    for (step, is_shown) in steps.iter().zip(is_shown) {
        let mut home = step.parent.and_then(|parent| homes[parent]);
        if *is_shown {
            home = Some(shown.len());
            shown.push(ShownStep {
                step,
                folded: Vec::new(),
            });
        } else if let Some(home) = home {
            shown[home].folded.push(step);
        }
        homes.push(home);
    }
    shown
}

/// For each step, the nanoseconds that it accounts for with all that lies in it.
fn merits(steps: &[Step]) -> Vec<f64> {
    let mut waited: Vec<i64> = steps
        .iter()
        .map(|step| step.critical_nanos().unwrap_or(0))
        .collect();
    for (place, step) in steps.iter().enumerate().rev() {
        if let Some(parent) = step.parent {
            waited[parent] = waited[parent].saturating_add(waited[place]);
        }
    }
    let merit = |(step, waited): (&Step, i64)| match step.duration {
        Some(nanos) => (waited as f64).max(SHARE_OFF_PATH * nanos as f64),
        None => -1.0,
    };
    steps.iter().zip(waited).map(merit).collect()
}
