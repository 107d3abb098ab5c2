//! The thresholds that the steps of a diagnosis share. Surprises and scores are in nats.

use crate::trace::time::SECOND;

/// What is less surprising than this happens one time in twenty, and tells nothing apart.
pub const SLIGHT: f64 = 3.0;
/// A trace has thousands of measures, so by chance alone one of them is about this surprising.
pub const CHANCE: f64 = 7.5;
/// The least score of a cause that is `likely`: a hundred times rarer than chance.
pub const LIKELY: f64 = 12.0;
/// The least score of a cause that is `strong`.
pub const STRONG: f64 = 20.0;
/// The surprise of an agent that is down beyond much doubt. It needs nothing to compare with, and
/// outweighs any errors that may be everyday.
pub const DOWN: f64 = 30.0;

/// Fewer events than this show no habit.
pub const FEW: usize = 3;
/// The signs of one fault may begin this far apart.
pub const MOMENT: i64 = 5 * SECOND;
/// The start of a run or a log, and its end, are each this share of it.
pub const SHARE_OF_END: f64 = 0.1;
/// A finding belongs to its case's fault if it has this share of the most surprise in the case.
pub const SHARE_OF_FAULT: f64 = 0.6;
