//! When and where a sign happened, and whether that lets it be the cause of another.

use super::events::Sighted;
use crate::diagnose::findings::{Evidence, Finding};
use crate::frame::{FLOOR_OF_DELAY, Frame, Link, Row};
use crate::trace::time::millis;

/// A time explains a longer one, or a failure, if it is this share of that.
const SHARE_OF_WHOLE: f64 = 0.5;
/// It explains the time of a span that waits for several calls if it is this share.
const SHARE_OF_STEPCHILD: f64 = 0.2;
/// An error this many usual delays after a step is still in place of the next one. A later one comes of
/// waiting for it.
const DELAYS_OF_PATIENCE: f64 = 3.0;
/// Events with no time are put in their order, a millisecond apart, after any time that a log can have.
const AFTER_ALL_TIMES: f64 = 1e13;

/// A sign in time and in its request. Times are in milliseconds.
pub struct Moment {
    pub row: Row,
    pub evidence: Evidence,
    /// The innermost span that it lies in. For a loop, that is the span that loops.
    pub span: Option<Row>,
    value: f64,
    /// When the wait or the reported time began. For anything else, this is `ended`.
    began: f64,
    /// When it was over. The wait for a step that is missing never is.
    ended: f64,
    /// How long it usually takes, if it is a wait for a step.
    usual_wait: Option<f64>,
}

impl Moment {
    pub fn of(frame: &Frame, findings: &[Finding], Sighted { finding, sign }: Sighted) -> Self {
        let finding = &findings[finding];
        let logged = frame
            .end(sign.row)
            .map_or(AFTER_ALL_TIMES + f64::from(sign.row), millis);
        // A time in whole seconds counts as the end of its second.
        let is_coarse = frame.time(sign.row).is_some() && frame.has_coarse_time(sign.row);
        let ended = if is_coarse { logged + 999.0 } else { logged };
        let mut moment = Self {
            row: sign.row,
            evidence: finding.evidence,
            span: frame.enclosing_spans(sign.row).next(),
            value: f64::from(sign.value),
            began: ended,
            ended,
            usual_wait: None,
        };
        match finding.evidence {
            Evidence::ReportedTime { .. } => moment.began = logged - moment.value,
            Evidence::Delay { .. } => {
                moment.began = ended - moment.value;
                moment.usual_wait = Some(finding.departure.values.usual);
            }
            Evidence::MissingSuccessor { .. } => {
                moment.ended = f64::INFINITY;
                moment.usual_wait = Some(finding.departure.values.usual);
            }
            Evidence::Loop { .. } => moment.span = frame.linked_from(sign.row, Link::Parent),
            _ => {}
        }
        moment
    }

    /// When it took its place among the signs: a wait as it began, and anything else once it was known.
    fn time(&self) -> f64 {
        if self.usual_wait.is_some() {
            self.began
        } else {
            self.ended
        }
    }

    /// A key that sorts moments by their time, in microseconds.
    pub fn order(&self) -> i64 {
        (self.time() * 1000.0) as i64
    }

    /// The last time at which something can happen and still be the cause of this.
    fn horizon(&self) -> f64 {
        match self.usual_wait {
            Some(usual) => self.began + DELAYS_OF_PATIENCE * usual + FLOOR_OF_DELAY,
            None => self.ended,
        }
    }

    /// Whether another moment is early enough to be tried as the cause of this.
    pub fn may_follow(&self, other: &Self) -> bool {
        other.time() <= self.horizon() || (self.ended.is_finite() && other.time() <= self.ended)
    }

    pub fn is_reported_time(&self) -> bool {
        matches!(self.evidence, Evidence::ReportedTime { .. })
    }

    /// Two times of about one length that end together, or two loops that begin together, need no other link.
    pub fn is_alike(&self, later: &Self) -> bool {
        match (self.evidence, later.evidence) {
            (
                Evidence::ReportedTime { .. },
                Evidence::ReportedTime { .. } | Evidence::Delay { .. },
            ) => true,
            (Evidence::Loop { .. }, Evidence::Loop { .. }) => {
                (self.value - later.value).abs() <= 1.0
            }
            _ => false,
        }
    }

    /// Whether this leads to another moment of the same request.
    pub fn leads_in_request(&self, frame: &Frame, later: &Self) -> bool {
        let (Some(span), Some(later_span)) = (self.span, later.span) else {
            return self.leads_in_time(later);
        };
        let is_within = frame.enclosing_spans(span).any(|outer| outer == later_span);
        let is_around = frame.enclosing_spans(later_span).any(|outer| outer == span);
        let is_slow = matches!(
            self.evidence,
            Evidence::OwnTime { .. } | Evidence::Wait { .. }
        );
        match (self.evidence, later.evidence) {
            (Evidence::ReportedTime { .. }, Evidence::ReportedTime { .. }) => {
                self.leads_in_time(later)
            }
            // All that a repeated step does is repeated too.
            (Evidence::Loop { .. }, Evidence::Loop { .. }) => {
                is_around && self.leads_in_time(later)
            }
            (_, Evidence::OwnTime { .. }) if is_slow => {
                is_stepchild(frame, span, later_span)
                    && self.value >= SHARE_OF_STEPCHILD * later.value
            }
            // A span's own time is none of its children's. But it includes the wait for one that never came.
            (_, Evidence::OwnTime { .. }) => span == later_span,
            _ if is_slow => {
                let took = millis(frame.duration(later_span).unwrap_or(0));
                is_within && self.value >= SHARE_OF_WHOLE * took
            }
            _ if span == later_span => self.time() <= later.time(),
            _ => is_within || (!is_around && self.time() <= later.time()),
        }
    }

    /// Whether this leads to another moment that it has to do with.
    pub fn leads_in_time(&self, later: &Self) -> bool {
        let is_during = (later.began..=later.ended).contains(&self.ended);
        match (self.evidence, later.evidence) {
            (
                Evidence::ReportedTime { .. },
                Evidence::ReportedTime { .. } | Evidence::Delay { .. },
            ) => is_during && (SHARE_OF_WHOLE * later.value..=later.value).contains(&self.value),
            // A call that fails has often been waited for.
            (Evidence::Error { callee, .. }, Evidence::ReportedTime { .. }) => {
                is_during && callee.is_some()
            }
            (_, Evidence::ReportedTime { .. }) => false,
            // Of two steps that go round together, a tool call drives the other, and otherwise the first does.
            (
                Evidence::Loop { is_tool_call, .. },
                Evidence::Loop {
                    is_tool_call: is_later_one,
                    ..
                },
            ) => (!is_tool_call, self.row) < (!is_later_one, later.row),
            _ => self.leads_by_waiting(later),
        }
    }

    fn leads_by_waiting(&self, later: &Self) -> bool {
        match (self.usual_wait, later.usual_wait) {
            (None, _) => self.ended <= later.horizon(),
            // Someone gave up before the step came.
            (Some(_), None) => {
                self.horizon() < later.ended && later.ended <= self.ended + FLOOR_OF_DELAY
            }
            (Some(usual), Some(later_usual)) => {
                let are_at_once =
                    later.began <= self.began + usual && self.began <= later.began + later_usual;
                if are_at_once {
                    // The one that is usually longer is the wait for the other.
                    (usual, later.row) < (later_usual, self.row)
                } else {
                    self.began < later.began
                }
            }
        }
    }
}

/// Whether a span waits for another that is not its child. Asynchronous code often hangs a call on the
/// span around the one that makes it.
fn is_stepchild(frame: &Frame, span: Row, waiting: Row) -> bool {
    let around = frame.linked_from(waiting, Link::Parent);
    frame.is_inner_span(waiting)
        && frame.time(waiting) <= frame.time(span)
        && frame.end(span) <= frame.end(waiting)
        && frame.enclosing_spans(span).all(|outer| outer != waiting)
        && frame
            .enclosing_spans(span)
            .any(|outer| Some(outer) == around)
}
