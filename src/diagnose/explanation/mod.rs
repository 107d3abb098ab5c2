//! Which findings of one incident explain which others. What nothing explains is a root, and speaks
//! against its suspect.

mod edges;
mod events;
mod relations;
mod votes;

use hashbrown::HashSet;

use super::findings::{Basis, Evidence, Finding, Sign};
use super::scope::Scope;
use crate::frame::{Frame, Row};
use crate::trace::time::SECOND;
use events::Signs;
pub(super) use events::{Sighted, context_of};
pub(super) use relations::Relations;
use votes::Votes;

/// An incident's findings beyond this many, the least surprising, are left out.
const MOST_FINDINGS: usize = 300;
/// What the reference has too explains nothing, unless it is this surprising.
const LEAST_SURPRISE: f64 = 2.0;
/// A finding is worthy to explain another if it has this share of the other's surprise.
const LEAST_SHARE_OF_SURPRISE: f64 = 1.0 / 6.0;
/// One fault may change its message after a pause of this long.
const LONGEST_HANDOVER: i64 = 5 * SECOND;
/// How many signs of a finding show which roles its requests pass through.
const SIGNS_FOLLOWED: usize = 32;
/// A step of another agent that is missing confirms its silence only if it is this surprising.
const LEAST_SURPRISE_OF_VAIN_CALL: f64 = 7.0;
/// An agent that is not heard, and that others cannot reach, is down beyond much doubt.
const SURPRISE_OF_CONFIRMED_DOWN: f64 = 30.0;

/// The findings of one incident, and what explains each.
pub(super) struct Explanation<'r> {
    relations: &'r Relations<'r>,
    /// The most surprising first.
    pub findings: Vec<Finding>,
    /// For each finding, the place of the one that explains it. There are no cycles.
    pub explained_by: Vec<Option<usize>>,
    signs: Signs,
}

impl<'r> Explanation<'r> {
    pub fn of(scope: &Scope, relations: &'r Relations, mut findings: Vec<Finding>) -> Self {
        let is_failure =
            |finding: &Finding| finding.first_row().is_some_and(|row| scope.is_target(row));
        findings.sort_by(|a, b| {
            let by_surprise = b.surprise().total_cmp(&a.surprise());
            is_failure(b).cmp(&is_failure(a)).then(by_surprise)
        });
        findings.retain(|finding| {
            let is_usual = finding.departure.basis == Basis::Reference
                && finding.departure.shares.usual.odd > 0
                && finding.surprise() < LEAST_SURPRISE;
            !is_usual || matches!(finding.evidence, Evidence::Error { .. })
        });
        findings.truncate(MOST_FINDINGS);
        edges::blame_shared_ends(scope, &mut findings);
        confirm_downs(&mut findings);
        let mut explanation = Self {
            relations,
            explained_by: vec![None; findings.len()],
            signs: Signs::of(&scope.frame, &findings),
            findings,
        };
        let votes = Votes::of(&explanation);
        for effect in 0..explanation.findings.len() {
            for cause in explanation.candidates(effect, votes.causes_of(effect)) {
                if !explanation.path_to_root(cause).any(|place| place == effect) {
                    explanation.explained_by[effect] = Some(cause);
                    break;
                }
            }
        }
        explanation
    }

    /// A finding, the one that explains it, and so on.
    pub fn path_to_root(&self, finding: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(finding), |effect| self.explained_by[*effect])
    }

    pub fn root_of(&self, finding: usize) -> usize {
        self.path_to_root(finding).last().unwrap_or(finding)
    }

    /// The signs of other findings that lead to one, the nearest first.
    pub fn leading_to(&self, effect: Sighted) -> Vec<Sighted> {
        self.signs
            .leading_to(self.relations, &self.findings, effect)
    }

    /// The findings that could explain one, the best first. `by_signs` are those whose signs lead to its own.
    fn candidates(&self, place: usize, by_signs: Vec<usize>) -> Vec<usize> {
        let frame = self.relations.frame;
        let effect = &self.findings[place];
        match effect.evidence {
            Evidence::Error { .. } => self.candidates_for_error(effect, by_signs),
            Evidence::CrashLoop => self.those(|cause| {
                let calls_it =
                    |error: &Finding| error.owner == effect.owner && error.suspect == cause.owner;
                cause.is_down() && cause.owner != effect.owner && self.findings.iter().any(calls_it)
            }),
            // An agent that nobody calls any more has nothing to say.
            Evidence::Silence | Evidence::Absence if !self.is_missed(effect.owner) => {
                self.those(|cause| {
                    !matches!(cause.evidence, Evidence::Number { .. })
                        && cause.suspect != effect.owner
                        && is_worthy_of(cause, effect)
                        && self.relations.gives_work_to(cause.owner, effect.owner)
                })
            }
            // The metrics of an agent that waits for a faulty one rise too.
            Evidence::Number { .. } if !self.is_missed(effect.owner) => self.those(|cause| {
                cause.surprise() > effect.surprise() && passes_through(frame, cause, effect.owner)
            }),
            Evidence::OwnTime { .. }
            | Evidence::Delay { .. }
            | Evidence::MissingStep { .. }
            | Evidence::MissingSuccessor { .. }
            | Evidence::Novelty { .. }
            | Evidence::Loop { .. } => by_signs,
            _ => Vec::new(),
        }
    }

    fn candidates_for_error(&self, error: &Finding, mut by_signs: Vec<usize>) -> Vec<usize> {
        let frame = self.relations.frame;
        let mut candidates =
            self.those(|cause| cause.evidence == Evidence::CrashLoop && cause.owner == error.owner);

        let Some(callee) = error.role_called() else {
            candidates.extend(by_signs);
            // An address that nothing explains is most likely that of the one agent that is down.
            let down = self.those(|cause| cause.is_down() && cause.owner != error.owner);
            if error.is_unanswered() && down.len() == 1 {
                candidates.extend(down);
            }
            // An agent whose calls are failing also fails in ways that do not name the callee.
            candidates.extend(self.those(|cause| {
                cause.owner == error.owner
                    && cause.role_called().is_some()
                    && is_worthy_of(cause, error)
                    && is_under_way_at_onset(frame, cause, error)
            }));
            return candidates;
        };
        candidates.extend(self.those(|cause| cause.is_down() && cause.owner == callee));
        by_signs.retain(|cause| self.findings[*cause].owner == callee);
        candidates.extend(by_signs);
        // Where clocks or ids do not link the events, the callee's own trouble is still the likeliest reason.
        candidates.extend(self.those(|cause| {
            matches!(cause.evidence, Evidence::Error { .. })
                && cause.owner == callee
                && !cause.departure.has_stopped
                && is_worthy_of(cause, error)
        }));
        candidates
    }

    fn those(&self, is_candidate: impl Fn(&Finding) -> bool) -> Vec<usize> {
        let places = 0..self.findings.len();
        places
            .filter(|place| is_candidate(&self.findings[*place]))
            .collect()
    }

    /// Whether something other than its own numbers or silence speaks against a role.
    fn is_missed(&self, role: u32) -> bool {
        self.findings.iter().any(|finding| {
            let is_own_state =
                finding.is_down() || matches!(finding.evidence, Evidence::Number { .. });
            finding.suspect == role && !is_own_state && finding.surprise() > 0.0
        })
    }
}

fn is_worthy_of(cause: &Finding, effect: &Finding) -> bool {
    cause.surprise() >= LEAST_SHARE_OF_SURPRISE * effect.surprise()
}

/// Whether a finding began before an effect did, and lasted until about then.
fn is_under_way_at_onset(frame: &Frame, cause: &Finding, effect: &Finding) -> bool {
    let time_of = |sign: Option<&Sign>| frame.time(sign?.row);
    let Some(onset) = time_of(effect.signs().first()) else {
        return false;
    };
    time_of(cause.signs().first()) <= Some(onset)
        && time_of(cause.signs().last()) >= Some(onset - LONGEST_HANDOVER)
}

/// Whether the requests that show a finding pass through a role on their way there.
fn passes_through(frame: &Frame, finding: &Finding, role: u32) -> bool {
    let has_role = |row: Row| {
        frame
            .enclosing_spans(row)
            .any(|span| frame.role(span) == role)
    };
    finding
        .sample(SIGNS_FOLLOWED)
        .any(|sign| has_role(sign.row))
}

/// Silence alone may be idleness, and a failed call alone may be the caller's fault. Together they are not.
fn confirm_downs(findings: &mut [Finding]) {
    let mut called_in_vain = HashSet::new();
    for finding in findings.iter() {
        let is_vain_call = match finding.evidence {
            Evidence::Error { .. } => finding.is_unanswered() && finding.suspect != finding.owner,
            Evidence::MissingStep { .. } | Evidence::MissingSuccessor { .. } => {
                finding.suspect != finding.owner
                    && finding.surprise() >= LEAST_SURPRISE_OF_VAIN_CALL
            }
            _ => false,
        };
        if is_vain_call {
            called_in_vain.insert(finding.suspect);
        }
    }
    for finding in findings {
        if finding.is_down() && called_in_vain.contains(&finding.owner) {
            finding.departure.surprise = finding.surprise().max(SURPRISE_OF_CONFIRMED_DOWN);
        }
    }
}
