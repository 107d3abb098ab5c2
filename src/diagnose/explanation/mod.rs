//! Which findings of one incident explain which others. What nothing explains is a root, and speaks
//! against its suspect.

mod edges;
mod events;
mod messages;
mod moment;
mod relations;
mod votes;

use hashbrown::HashSet;

use super::findings::{Basis, Evidence, Finding, Sign, role_of_kind};
use super::scope::Scope;
use crate::Result;
use crate::diagnose::thresholds::{CHANCE, DOWN, MOMENT, SLIGHT};
use crate::frame::{Frame, Row};
use events::Signs;
pub(super) use events::{Sighted, context_of};
use messages::Messages;
pub(super) use relations::Relations;
use votes::Votes;

/// This many of an incident's most surprising findings are kept, and as many of the user's failures.
const MOST_FINDINGS: usize = 300;

/// The findings of one incident, and what explains each.
pub(super) struct Explanation<'r> {
    pub relations: &'r Relations<'r>,
    /// The most surprising first.
    pub findings: Vec<Finding>,
    /// For each finding, the place of the one that explains it. There are no cycles.
    pub explained_by: Vec<Option<usize>>,
    signs: Signs,
    messages: Messages,
}

impl<'r> Explanation<'r> {
    pub fn of(scope: &Scope, relations: &'r Relations, mut findings: Vec<Finding>) -> Result<Self> {
        keep_most_surprising(scope, &mut findings);
        edges::blame_shared_ends(scope, &mut findings);
        confirm_downs(&mut findings);
        let mut explanation = Self {
            relations,
            explained_by: vec![None; findings.len()],
            signs: Signs::of(&scope.frame, &findings),
            messages: Messages::of(&scope.frame, &findings)?,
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
        Ok(explanation)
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
            Evidence::Error { .. } => [
                self.quoted_by(place),
                self.candidates_for_error(effect, by_signs),
            ]
            .concat(),
            Evidence::CrashLoop => {
                let down_callees = self.those(|cause| {
                    let calls_it = |error: &Finding| {
                        error.owner == effect.owner && error.suspect == cause.owner
                    };
                    cause.is_down()
                        && cause.owner != effect.owner
                        && self.findings.iter().any(calls_it)
                });
                [down_callees, self.quoted_by(place)].concat()
            }
            // An agent that nobody calls any more has nothing to say.
            Evidence::Silence | Evidence::Absence if !self.is_borne_out(effect) => {
                self.those(|cause| {
                    !matches!(cause.evidence, Evidence::Number { .. })
                        && cause.suspect != effect.owner
                        && cause.is_worthy_of(effect)
                        && self.relations.gives_work_to(cause.owner, effect.owner)
                })
            }
            // The metrics of an agent that waits for a faulty one rise too.
            Evidence::Number { .. } if !self.is_borne_out(effect) => self.those(|cause| {
                cause.surprise() > effect.surprise() && passes_through(frame, cause, effect.owner)
            }),
            Evidence::Delay { before, .. } => {
                // The time between two agents' lines is the first one's, if it says so and the second does not.
                let slow_sender = self.those(|cause| {
                    matches!(cause.evidence, Evidence::ReportedTime { .. })
                        && cause.owner == role_of_kind(frame, before)
                        && cause.is_worthy_of(effect)
                });
                [by_signs, self.failing_calls_at_onset(effect), slow_sender].concat()
            }
            // The time that an agent reports includes its calls, and those that fail are often slow to.
            Evidence::ReportedTime { .. } => {
                let mut failing_calls = self.failing_calls(effect);
                failing_calls.retain(|cause| overlap(&self.findings[*cause], effect));
                [by_signs, failing_calls].concat()
            }
            Evidence::MissingSuccessor { .. } => {
                [by_signs, self.failing_calls_at_onset(effect)].concat()
            }
            Evidence::OwnTime { .. }
            | Evidence::MissingStep { .. }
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
            candidates.extend(self.failing_calls_at_onset(error));
            return candidates;
        };
        candidates.extend(self.those(|cause| cause.is_down() && cause.owner == callee));
        // Within a request, the trouble may lie beyond the callee, or a gateway's path may only seem to name one.
        let is_in_request = error
            .first_row()
            .is_some_and(|row| frame.request(row).is_some());
        by_signs.retain(|cause| {
            let cause = &self.findings[*cause];
            let is_others_error =
                cause.owner != error.owner && matches!(cause.evidence, Evidence::Error { .. });
            cause.owner == callee || (is_in_request && is_others_error && cause.is_worthy_of(error))
        });
        by_signs.sort_by_key(|cause| self.findings[*cause].owner != callee);
        candidates.extend(by_signs);
        // Where clocks or ids do not link the events, the callee's own trouble is still the likeliest reason.
        candidates.extend(self.those(|cause| {
            matches!(cause.evidence, Evidence::Error { .. })
                && cause.owner == callee
                && !cause.departure.has_stopped
                && cause.is_worthy_of(error)
        }));
        candidates
    }

    /// An agent whose calls are failing also fails in ways that do not name the callee.
    fn failing_calls_at_onset(&self, effect: &Finding) -> Vec<usize> {
        let mut calls = self.failing_calls(effect);
        calls.retain(|cause| {
            is_under_way_at_onset(self.relations.frame, &self.findings[*cause], effect)
        });
        calls
    }

    fn failing_calls(&self, effect: &Finding) -> Vec<usize> {
        self.those(|cause| {
            cause.owner == effect.owner
                && cause.role_called().is_some()
                && cause.is_worthy_of(effect)
        })
    }

    /// The errors of other roles whose words a finding's first event repeats, as one that wraps them does.
    fn quoted_by(&self, place: usize) -> Vec<usize> {
        let effect = &self.findings[place];
        let mut causes: Vec<usize> = (0..self.findings.len()).collect();
        causes.retain(|cause| {
            let is_in_time =
                is_under_way_at_onset(self.relations.frame, &self.findings[*cause], effect)
                    || effect.evidence == Evidence::CrashLoop
                        && !self.findings[*cause].departure.has_stopped;
            self.findings[*cause].owner != effect.owner
                && self.messages.quotes(place, *cause)
                && is_in_time
        });
        causes
    }

    fn those(&self, is_candidate: impl Fn(&Finding) -> bool) -> Vec<usize> {
        let places = 0..self.findings.len();
        places
            .filter(|place| is_candidate(&self.findings[*place]))
            .collect()
    }

    /// Whether something other than its numbers or its silence speaks against the role of one of those.
    fn is_borne_out(&self, state: &Finding) -> bool {
        self.findings.iter().any(|finding| {
            let is_own_state =
                finding.is_down() || matches!(finding.evidence, Evidence::Number { .. });
            finding.suspect == state.owner && !is_own_state && finding.is_worthy_of(state)
        })
    }
}

/// Sorts findings by their surprise, and drops those that the reference has about as often, or that are too many.
fn keep_most_surprising(scope: &Scope, findings: &mut Vec<Finding>) {
    findings.sort_by(|a, b| b.surprise().total_cmp(&a.surprise()));
    findings.retain(|finding| {
        let is_usual = finding.departure.basis == Basis::Reference
            && finding.departure.shares.usual.odd > 0
            && finding.surprise() < SLIGHT;
        !is_usual || matches!(finding.evidence, Evidence::Error { .. })
    });
    let is_failure =
        |finding: &Finding| finding.first_row().is_some_and(|row| scope.is_target(row));
    let mut failures = 0;
    let mut others = 0;
    findings.retain(|finding| {
        let count = if is_failure(finding) {
            &mut failures
        } else {
            &mut others
        };
        *count += 1;
        *count <= MOST_FINDINGS
    });
}

/// Whether each of two findings began before the other was over.
fn overlap(one: &Finding, other: &Finding) -> bool {
    let last_row = |finding: &Finding| finding.signs().last().map(|sign| sign.row);
    one.first_row() <= last_row(other) && other.first_row() <= last_row(one)
}

/// Whether a finding was under way at about the time when an effect began.
fn is_under_way_at_onset(frame: &Frame, cause: &Finding, effect: &Finding) -> bool {
    let until_onset = |sign: Option<&Sign>| frame.nanos_between(sign?.row, effect.first_row()?);
    until_onset(cause.signs().first()).is_some_and(|nanos| nanos >= -MOMENT)
        && until_onset(cause.signs().last()).is_some_and(|nanos| nanos <= MOMENT)
}

/// Whether the requests that show a finding pass through a role on their way there.
fn passes_through(frame: &Frame, finding: &Finding, role: u32) -> bool {
    let has_role = |row: Row| {
        frame
            .enclosing_spans(row)
            .any(|span| frame.role(span) == role)
    };
    finding.sample().any(|sign| has_role(sign.row))
}

/// Silence alone may be idleness, and a failed call alone may be the caller's fault. Together they are not.
fn confirm_downs(findings: &mut [Finding]) {
    let mut called_in_vain = HashSet::new();
    for finding in findings.iter() {
        let is_vain_call = match finding.evidence {
            Evidence::Error { .. } => finding.is_unanswered(),
            Evidence::MissingStep { .. } | Evidence::MissingSuccessor { .. } => true,
            _ => false,
        };
        if is_vain_call && finding.suspect != finding.owner && finding.surprise() >= CHANCE {
            called_in_vain.insert(finding.suspect);
        }
    }
    for finding in findings {
        if finding.is_down() && called_in_vain.contains(&finding.owner) {
            finding.departure.surprise = finding.surprise().max(DOWN);
            finding.departure.is_doubtful = false;
        }
    }
}
