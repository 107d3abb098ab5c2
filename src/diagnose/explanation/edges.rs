//! Who is to blame for time that is lost between two agents. It shows in neither one's own work, but slow
//! edges that all touch one agent point to that agent.

use std::collections::{BTreeMap, BTreeSet};

use crate::diagnose::findings::{Evidence, Finding, median};
use crate::diagnose::scope::Scope;
use crate::diagnose::thresholds::{CHANCE, FEW, SLIGHT};
use crate::frame::{Form, Frame, Link, Row};

/// The two ends of an edge are tied if what speaks against them differs by less than this share.
const SHARE_OF_TIE: f64 = 0.2;
/// Time is lost on one leg of the way if this share of it is.
const MOST_OF_WAIT: f64 = 0.75;

/// The calls from one role to another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    caller: u32,
    callee: u32,
}

impl Edge {
    fn of(finding: &Finding) -> Option<Self> {
        match finding.evidence {
            Evidence::Wait { caller, callee, .. } => Some(Self { caller, callee }),
            _ => None,
        }
    }
}

/// Makes the caller or the callee the suspect of each wait.
pub fn blame_shared_ends(scope: &Scope, findings: &mut [Finding]) {
    // Stray pauses say nothing beside a slowdown that has an onset.
    let has_onset = |finding: &Finding| {
        Edge::of(finding).is_some()
            && !finding.departure.is_doubtful
            && finding.surprise() >= CHANCE
    };
    let has_clear_wait = findings.iter().any(has_onset);
    let is_telling = |finding: &&Finding| {
        finding.surprise() >= SLIGHT && !(has_clear_wait && finding.departure.is_doubtful)
    };
    let telling = || findings.iter().filter(is_telling);
    let slow_edges: BTreeSet<Edge> = telling().filter_map(Edge::of).collect();
    // By role, the surprise of all the time that is lost in it or on its edges.
    let mut slowness: BTreeMap<u32, f64> = BTreeMap::new();
    for finding in telling() {
        let roles = match finding.evidence {
            Evidence::Wait { caller, callee, .. } => vec![caller, callee],
            Evidence::OwnTime { .. } => vec![finding.owner],
            _ => Vec::new(),
        };
        for role in roles {
            *slowness.entry(role).or_default() += finding.surprise();
        }
    }
    let Some(worst) = findings.iter().find(|finding| Edge::of(finding).is_some()) else {
        return;
    };
    let mut fast_edges = busy_edges(scope, worst);
    fast_edges.retain(|edge| !slow_edges.contains(edge));

    for finding in findings {
        let Some(edge) = Edge::of(finding) else {
            continue;
        };
        // What holds up one of an agent's calls would hold up its others in the same direction.
        let share_slow = |is_alike: &dyn Fn(&Edge) -> bool| {
            let slow = slow_edges
                .iter()
                .filter(|other| is_alike(other))
                .count()
                .max(1) as f64;
            slow / (slow + fast_edges.iter().filter(|other| is_alike(other)).count() as f64)
        };
        let against = |role: u32| slowness.get(&role).copied().unwrap_or(0.0);
        let against_caller =
            against(edge.caller) * share_slow(&|other| other.caller == edge.caller);
        let against_callee =
            against(edge.callee) * share_slow(&|other| other.callee == edge.callee);
        let is_caller = if (against_caller - against_callee).abs() <= SHARE_OF_TIE * against_caller
        {
            is_lost_on_the_way_there(&scope.frame, finding)
        } else {
            against_caller > against_callee
        };
        // A sender has done its part once the message is in the queue.
        let is_queue = scope.frame.is_from_queue(finding.signs()[0].row);
        finding.suspect = if is_caller && !is_queue {
            edge.caller
        } else {
            edge.callee
        };
    }
}

/// The edges that have calls while a finding lasts.
fn busy_edges(scope: &Scope, finding: &Finding) -> Vec<Edge> {
    let frame = &scope.frame;
    let signs = finding.signs();
    let while_it_lasts = signs[0].row..=signs[signs.len() - 1].row;
    let mut calls: BTreeMap<Edge, usize> = BTreeMap::new();
    for &row in &scope.run(finding.departure.run).rows {
        if while_it_lasts.contains(&row)
            && frame.form(row) == Form::Span
            && let Some(call) = frame.linked_from(row, Link::Parent)
            && frame.role(call) != frame.role(row)
            && frame.is_inner_span(call)
        {
            let edge = Edge {
                caller: frame.role(call),
                callee: frame.role(row),
            };
            *calls.entry(edge).or_default() += 1;
        }
    }
    calls.retain(|_, count| *count >= FEW);
    calls.into_keys().collect()
}

/// Whether the time is lost before the callee has the call, and not after it has answered. It is then
/// the caller who is slow to send. This needs the two clocks to agree, so it only breaks a tie.
fn is_lost_on_the_way_there(frame: &Frame, wait: &Finding) -> bool {
    let share_before = |span: Row| {
        let call = frame.linked_from(span, Link::Parent)?;
        if frame.role(call) == frame.role(span) {
            return None;
        }
        let before = frame.nanos_between(call, span)? as f32;
        let lost = frame.duration(call)?.saturating_sub(frame.duration(span)?);
        Some(before / lost.max(1) as f32)
    };
    let shares = wait.sample().filter_map(|sign| share_before(sign.row));
    median(shares).is_some_and(|share| share > MOST_OF_WAIT)
}
