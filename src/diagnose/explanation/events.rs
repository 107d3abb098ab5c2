//! Which single events lead to which. In spans, trouble spreads from a child to its parent. In plain
//! logs it spreads to later events of the same request, and to the agents that have dealt with each other.

use std::iter::successors;

use hashbrown::HashMap;

use super::moment::Moment;
use super::relations::Relations;
use crate::diagnose::findings::{Evidence, Finding, Sign};
use crate::diagnose::thresholds::FEW;
use crate::frame::{Frame, Link, Row};

/// How many of the signs before an event are tried as its cause, in its request and again in its run.
const NEAREST_SIGNS: usize = 64;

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
        in_order.sort_by_cached_key(|sighted| Moment::of(frame, findings, *sighted).order());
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
        let is_before = |sighted: &Sighted| later.may_follow(&moment_of(*sighted));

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

/// An event, and its agent's last steps before it.
pub fn context_of(frame: &Frame, row: Row) -> impl Iterator<Item = Row> {
    successors(Some(row), |step| frame.linked_from(*step, Link::Step)).take(FEW + 1)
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
