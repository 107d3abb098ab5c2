//! Which single events lead to which. In spans, trouble spreads from a child to its parent. In plain
//! logs it spreads to later events of the same request, and to the agents that have dealt with each other.

use std::iter::successors;

use hashbrown::HashMap;

use super::relations::Relations;
use crate::diagnose::findings::{Evidence, Finding, Sign};
use crate::frame::{FLOOR_OF_DELAY, Frame, Link, Row};
use crate::trace::time::{MILLISECOND, SECOND, millis};

/// How many of the signs before an event are tried as its cause, in its request and again in its run.
const NEAREST_SIGNS: usize = 64;
/// How many of an agent's steps before an event show what it was dealing with.
const STEPS_OF_CONTEXT: usize = 3;
/// Lost time explains a failure if it is this share of the time that the failed span took.
const SHARE_OF_TIMEOUT: f64 = 0.5;
/// It explains the time of a span that waits for it if it is this share of that time.
const SHARE_OF_STEPCHILD: f64 = 0.2;
/// An error this many usual delays after a step is still in place of the next one. A later one comes of
/// waiting for it.
const DELAYS_OF_PATIENCE: i64 = 3;

/// A sign of one of an incident's findings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sighted {
    /// The finding's place among the incident's.
    pub finding: usize,
    pub sign: Sign,
}

/// The signs of an incident, by when they happened.
pub struct Signs {
    in_order: Vec<Sighted>,
    /// By request, the places of its signs in `in_order`.
    by_request: HashMap<u32, Vec<u32>>,
}

impl Signs {
    pub fn of(frame: &Frame, findings: &[Finding]) -> Self {
        let mut in_order = Vec::new();
        for (place, finding) in findings.iter().enumerate() {
            if !matches!(
                finding.evidence,
                Evidence::Number { .. } | Evidence::Absence
            ) {
                in_order.extend(finding.signs().iter().map(|&sign| Sighted {
                    finding: place,
                    sign,
                }));
            }
        }
        in_order.sort_by_cached_key(|sighted| Moment::of(frame, findings, *sighted).start);
        let mut by_request: HashMap<u32, Vec<u32>> = HashMap::new();
        for (place, sighted) in (0..).zip(&in_order) {
            if let Some(request) = frame.request(sighted.sign.row) {
                by_request.entry(request).or_default().push(place);
            }
        }
        Self {
            in_order,
            by_request,
        }
    }

    /// The signs of other findings that lead to one, the nearest first.
    pub fn leading_to(
        &self,
        relations: &Relations,
        findings: &[Finding],
        effect: Sighted,
    ) -> Vec<Sighted> {
        let frame = relations.frame;
        let moment_of = |sighted: Sighted| Moment::of(frame, findings, sighted);
        let later = moment_of(effect);
        let request = frame.request(later.row);
        let is_before =
            |sighted: &Sighted| moment_of(*sighted).start <= later.horizon().max(later.end());

        let places = request.and_then(|request| self.by_request.get(&request));
        let places = places.map_or(&[][..], Vec::as_slice);
        let end = places.partition_point(|place| is_before(&self.in_order[*place as usize]));
        // A child on another clock may seem to end after its parent.
        let near = end.saturating_sub(NEAREST_SIGNS)..places.len().min(end + NEAREST_SIGNS);
        let in_request = places[near]
            .iter()
            .rev()
            .map(|place| self.in_order[*place as usize]);
        let mut causes: Vec<Sighted> = in_request.collect();
        causes.retain(|cause| moment_of(*cause).leads_in_request(frame, &later));

        if later.span.is_none() || causes.is_empty() {
            let context = Context::of(frame, later.row);
            let end = self.in_order.partition_point(is_before);
            for &cause in self.in_order[..end].iter().rev().take(NEAREST_SIGNS) {
                let earlier = moment_of(cause);
                let are_traced_apart = request.is_some() && frame.request(earlier.row).is_some();
                let is_related = if earlier.is_reported_time() {
                    !are_traced_apart && earlier.is_alike(&later)
                } else if are_traced_apart {
                    // An error may quote the id under which a callee logged its own.
                    matches!(earlier.evidence, Evidence::Error { .. })
                        && relations.share_rare_id(earlier.row, later.row)
                } else {
                    earlier.is_alike(&later)
                        || context.concerns(frame, &earlier)
                        || relations.share_rare_id(earlier.row, later.row)
                };
                if is_related && earlier.leads_in_time(&later) && !causes.contains(&cause) {
                    causes.push(cause);
                }
            }
        }
        let owner = findings[effect.finding].owner;
        causes.retain(|cause| {
            let blames_effect = findings[cause.finding].role_called() == Some(owner);
            cause.finding != effect.finding && !blames_effect
        });
        causes
    }
}

/// A sign, with when and where it happened.
struct Moment {
    row: Row,
    evidence: Evidence,
    value: f64,
    /// The innermost span that it lies in. For a loop, that is the span that loops.
    span: Option<Row>,
    /// When it was known, or when its wait began.
    start: i64,
    /// If it is a wait for a step that is late or missing, the nanoseconds that this usually takes.
    usual_wait: Option<i64>,
    /// By how many nanoseconds it may have been earlier. A time in whole seconds counts as its second's end.
    leeway: i64,
}

impl Moment {
    fn of(frame: &Frame, findings: &[Finding], Sighted { finding, sign }: Sighted) -> Self {
        let finding = &findings[finding];
        // Events with no time come after all others, in their order.
        let end = frame
            .end(sign.row)
            .unwrap_or(i64::MAX / 2 + i64::from(sign.row));
        let usual = Some((finding.departure.values.usual * MILLISECOND as f64) as i64);
        let leeway = if frame.has_coarse_time(sign.row) {
            SECOND - 1
        } else {
            0
        };
        let mut moment = Self {
            row: sign.row,
            evidence: finding.evidence,
            value: f64::from(sign.value),
            span: frame.enclosing_spans(sign.row).next(),
            start: end + leeway,
            usual_wait: None,
            leeway,
        };
        match finding.evidence {
            Evidence::Delay { .. } => {
                moment.start -= (moment.value * MILLISECOND as f64) as i64;
                moment.usual_wait = usual;
            }
            Evidence::MissingSuccessor { .. } => moment.usual_wait = usual,
            Evidence::Loop { .. } => moment.span = frame.linked_from(sign.row, Link::Parent),
            _ => {}
        }
        moment
    }

    /// Whether this time, which a line reports, is most of another that contains it.
    fn is_most_of(&self, later: &Self) -> bool {
        later.contains(self) && (SHARE_OF_TIMEOUT * later.value..=later.value).contains(&self.value)
    }

    /// Whether something happened within this time, which a line reports at its end.
    fn contains(&self, other: &Self) -> bool {
        let began = self.start - self.leeway - (self.value * MILLISECOND as f64) as i64;
        (began..=self.horizon()).contains(&other.start)
    }

    /// When it was over, if it is a delay, and else when it was known.
    fn end(&self) -> i64 {
        match self.evidence {
            Evidence::Delay { .. } => self.start + (self.value * MILLISECOND as f64) as i64,
            _ => self.start,
        }
    }

    /// The last time at which something can begin and still be the cause of this.
    fn horizon(&self) -> i64 {
        let floor = FLOOR_OF_DELAY as i64 * MILLISECOND;
        match self.usual_wait {
            Some(usual) => self.start + DELAYS_OF_PATIENCE * usual + floor,
            None => self.start,
        }
    }

    fn leads_in_request(&self, frame: &Frame, later: &Self) -> bool {
        if self.is_reported_time() && later.is_reported_time() {
            return self.is_most_of(later);
        }
        let (Some(span), Some(later_span)) = (self.span, later.span) else {
            if let (Evidence::Loop { .. }, Evidence::Loop { .. }) = (self.evidence, later.evidence)
            {
                return self.drives_loop_of(later);
            }
            return self.leads_in_time(later);
        };
        let is_within = frame.enclosing_spans(span).any(|outer| outer == later_span);
        let is_around = frame.enclosing_spans(later_span).any(|outer| outer == span);
        let is_slow = matches!(
            self.evidence,
            Evidence::OwnTime { .. } | Evidence::Wait { .. }
        );
        match later.evidence {
            // A span's own time is none of its children's. But it includes the wait for one that never came.
            Evidence::OwnTime { .. } if !is_slow => span == later_span,
            Evidence::OwnTime { .. } => {
                is_stepchild(frame, span, later_span)
                    && self.value >= SHARE_OF_STEPCHILD * later.value
            }
            // All that a repeated step does is repeated too.
            Evidence::Loop { .. } if matches!(self.evidence, Evidence::Loop { .. }) => {
                is_around && self.drives_loop_of(later)
            }
            _ if is_slow => {
                let took = millis(frame.duration(later_span).unwrap_or(0));
                is_within && self.value >= SHARE_OF_TIMEOUT * took
            }
            _ if span == later_span => self.start <= later.start,
            _ => is_within || (!is_around && self.start <= later.start),
        }
    }

    /// Of two steps that go round together, a tool call drives the other, and otherwise the first does.
    fn drives_loop_of(&self, other: &Self) -> bool {
        let order = |moment: &Self| {
            let is_tool_call = matches!(
                moment.evidence,
                Evidence::Loop {
                    is_tool_call: true,
                    ..
                }
            );
            (!is_tool_call, moment.row)
        };
        order(self) < order(other)
    }

    /// Two times of about one length that end together, or two loops that begin together, need no other link.
    fn is_alike(&self, later: &Self) -> bool {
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

    fn is_reported_time(&self) -> bool {
        matches!(self.evidence, Evidence::ReportedTime { .. })
    }

    fn leads_in_time(&self, later: &Self) -> bool {
        // A line that reports a time comes at the end of it, and so ends a wait that began before.
        if self.is_reported_time()
            && let Evidence::Delay { .. } = later.evidence
        {
            return self.is_most_of(&Self {
                start: later.end(),
                usual_wait: None,
                ..*later
            });
        }
        if later.is_reported_time() {
            return match self.evidence {
                Evidence::ReportedTime { .. } => self.is_most_of(later),
                // A call that fails has often been waited for.
                Evidence::Error {
                    callee: Some(_), ..
                } => later.contains(self),
                _ => false,
            };
        }
        let Some(usual) = self.usual_wait else {
            return self.start <= later.horizon();
        };
        let due = self.start + usual;
        match later.usual_wait {
            // Of two waits at once, the one that is usually longer is the wait for the other.
            Some(later_usual) if later.start <= due && self.start <= later.start + later_usual => {
                (usual, later.row) < (later_usual, self.row)
            }
            Some(_) => self.start < later.start,
            None => self.horizon() < later.start,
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

/// An event, and its agent's last steps before it.
pub fn context_of(frame: &Frame, row: Row) -> impl Iterator<Item = Row> {
    successors(Some(row), |step| frame.linked_from(*step, Link::Step)).take(STEPS_OF_CONTEXT + 1)
}

/// What an agent was dealing with at an event.
struct Context {
    agent: u32,
    rows: Vec<Row>,
    /// The agents that those events name or answer.
    partners: Vec<u32>,
}

impl Context {
    fn of(frame: &Frame, row: Row) -> Self {
        let rows: Vec<Row> = context_of(frame, row).collect();
        let mut partners = Vec::new();
        for &step in &rows {
            let named = frame.mentions().agents_of(step).iter();
            partners.extend(named.map(|mention| mention.value));
            partners.extend(
                frame
                    .linked_from(step, Link::Message)
                    .map(|send| frame.agent(send)),
            );
        }
        Self {
            agent: frame.agent(row),
            rows,
            partners,
        }
    }

    /// Whether an earlier event has to do with this one.
    fn concerns(&self, frame: &Frame, earlier: &Moment) -> bool {
        if frame.agent(earlier.row) == self.agent {
            let is_step =
                |row: &Row| *row == earlier.row || frame.predecessor(earlier.row) == Some(*row);
            return self.rows.iter().any(is_step);
        }
        self.partners.contains(&frame.agent(earlier.row))
            || Self::of(frame, earlier.row).partners.contains(&self.agent)
    }
}
