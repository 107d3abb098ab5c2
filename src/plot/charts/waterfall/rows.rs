//! Which steps of a request get a row of a waterfall. The others are folded into the span around them.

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
    let merits = merits(steps);
    let mut order: Vec<usize> = (0..steps.len()).collect();
    let urgency = |place: usize| {
        (
            highlighted.contains(&steps[place].row),
            steps[place].severity,
        )
    };
    order.sort_by(|a, b| {
        urgency(*b)
            .cmp(&urgency(*a))
            .then(merits[*b].total_cmp(&merits[*a]))
    });
    // Errors and warnings may have half of the rows, so that a flood of them leaves room for the time.
    let urgent = order.partition_point(|place| urgency(*place) > (false, Severity::Ordinary));
    order[urgent.min(most / 2)..].sort_by(|a, b| merits[*b].total_cmp(&merits[*a]));

    let mut is_shown = vec![false; steps.len()];
    let mut count = 0;
    for place in order {
        let outwards = std::iter::successors(Some(place), |inner| steps[*inner].parent);
        let needed: Vec<usize> = outwards
            .take_while(|outer| !is_shown[*outer])
            .take(2 * most + 1)
            .collect();
        // The first step is shown even if the spans around it are more than was asked for.
        let room = if count == 0 {
            2 * most
        } else {
            most.saturating_sub(count)
        };
        if needed.len() <= room {
            count += needed.len();
            for place in needed {
                is_shown[place] = true;
            }
        }
    }

    let mut shown: Vec<ShownStep> = Vec::new();
    // For each step, the index in `shown` of itself or of the nearest span around it.
    let mut homes: Vec<Option<usize>> = Vec::new();
    for (step, is_shown) in steps.iter().zip(is_shown) {
        let mut home = step.parent.and_then(|parent| homes[parent]);
        if is_shown {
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
