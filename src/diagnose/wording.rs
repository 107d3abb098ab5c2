//! A suspect's reason in one sentence, and the chain of events from it to the failure.

use super::causes::Step;
use super::history::At;
use super::suspects::{Candidate, Evidence, Failure, Inquiry, Walk};
use crate::trace::Level;
use crate::trace::text::{counted, shorten};
use crate::trace::time::format_duration;

impl Inquiry<'_> {
    fn action(&self, kind: u32) -> String {
        format!("`{}`", shorten(self.history.action(kind), 70))
    }

    /// A value that two events share, other than the first one's own agent.
    fn shared(&self, first: At, second: At) -> Option<String> {
        let in_second = self.history.names(second);
        let mut shared = self.history.names(first);
        shared.retain(|name| in_second.contains(name) && name.0 != self.history.agent_name(first));
        let has_digit = |name: &str| name.contains(|c: char| c.is_ascii_digit());
        let (name, _) = shared
            .into_iter()
            .min_by_key(|(name, agent)| (agent.is_none(), !has_digit(name)))?;
        Some(shorten(&name, 44).into())
    }

    /// The suspect's last event before this one that had to do with the failing agent.
    fn bridge(&self, candidate: &Candidate, failure: At) -> Option<At> {
        let (history, links) = (self.history, &self.history.links);
        let (own, failing) = (
            links.values_of(candidate.event)[0],
            links.values_of(failure)[0],
        );
        let earlier = links.split(own, candidate.event).0.iter().rev().take(24);
        let mut own_events = [&candidate.event]
            .into_iter()
            .chain(earlier)
            .filter(|at| history.node(**at).agent == candidate.agent);
        let has_id = |at: &&At| {
            links.links_of(**at).any(|value| {
                links.value(value).share < 0.3
                    && value != own
                    && links.values_of(failure).contains(&value)
            })
        };
        own_events
            .clone()
            .find(|at| links.values_of(**at).contains(&failing))
            .or_else(|| own_events.find(has_id))
            .copied()
            .filter(|_| own != failing)
    }

    pub(super) fn reason(&self, candidate: &Candidate, failure: Failure) -> String {
        let (history, node) = (self.history, self.history.node(candidate.event));
        let (agent, action, runs) = (
            history.frame.agents().name(candidate.agent),
            self.action(node.kind),
            self.habits.passing_runs,
        );
        let before = match failure.time.saturating_sub(node.end()) {
            gap @ 1.. if node.is_timed && failure.time < i64::MAX => {
                format!(" {} before the failure", format_duration(gap))
            }
            _ => String::new(),
        };
        let link = failure
            .event
            .and_then(|failure| self.shared(self.bridge(candidate, failure)?, failure))
            .map_or(String::new(), |value| {
                format!(", after dealing with {value}")
            });
        match &candidate.evidence {
            Evidence::Unusual => {
                let what = match history.kind(candidate.event).level {
                    Some(Level::Error | Level::Fatal) => "the error ",
                    Some(Level::Warning) => "the warning ",
                    _ => "",
                };
                let rarity = match self.habits.passing_with[node.kind as usize] {
                    _ if runs == 0 => String::new(),
                    0 => format!("; it is in none of {}", counted(runs, "passing run")),
                    some => format!("; it is in {some} of {}", counted(runs, "passing run")),
                };
                format!("{agent} logged {what}{action}{before}{link}{rarity}")
            }
            Evidence::Missing(follower) => {
                let whose = if node.agent == candidate.agent {
                    String::new()
                } else {
                    format!("{}'s ", history.agent_name(candidate.event))
                };
                let soon = if node.is_timed {
                    format!(
                        " within {}",
                        format_duration(follower.delay.longest.max(1_000_000))
                    )
                } else {
                    String::new()
                };
                format!(
                    "{agent} never logged {} after {whose}{action}; elsewhere it follows{soon} ({} of {} times)",
                    self.action(follower.kind),
                    follower.delay.cases,
                    follower.chances
                )
            }
            Evidence::Late(nanos, after, usual) => {
                let what = after.map_or_else(
                    || format!("for {action}"),
                    |after| format!("from {} to {action}", self.action(history.node(after).kind)),
                );
                format!(
                    "{agent} took {} {what}, which usually takes {}",
                    format_duration(*nanos),
                    format_duration(usual.median)
                )
            }
            Evidence::Itself => {
                format!(
                    "{agent} failed with {action}, and nothing that is linked to it before that is unusual"
                )
            }
            Evidence::LastContact if failure.event.is_none() => {
                format!("{agent} logged the last event, {action}; nothing in the run is unusual")
            }
            Evidence::LastContact => {
                let about = failure
                    .event
                    .and_then(|failure| self.shared(candidate.event, failure))
                    .unwrap_or_else(|| "it".into());
                format!("{agent} was the last to deal with {about}, in {action}{before}")
            }
        }
    }

    /// The few events that lead from a suspect to the failure, in order.
    pub(super) fn chain(
        &self,
        candidate: &Candidate,
        failure: Failure,
        walk: &Walk,
        others: &[Candidate],
    ) -> Vec<Step> {
        let history = self.history;
        let anchor = if let Evidence::Late(_, Some(anchor), _) = candidate.evidence {
            anchor
        } else {
            candidate.event
        };
        let bridge = failure
            .event
            .and_then(|failure| self.bridge(candidate, failure));
        let mut events = vec![candidate.event, anchor];
        events.extend(bridge);
        events.extend(
            std::iter::successors(Some(bridge.unwrap_or(anchor)), |at| {
                Some(walk.get(at)?.1).filter(|next| next != at)
            })
            .take(5),
        );
        if let Some(failure) = failure.event {
            // The failing agent's own last word with the suspect shows what it was waiting for.
            let names_suspect = |at: &&At| {
                history.node(**at).agent == history.node(failure).agent
                    && history.links.values_of(**at)[1..]
                        .iter()
                        .any(|value| history.links.value(*value).agent == Some(candidate.agent))
            };
            events.extend(
                history
                    .links
                    .split(history.links.values_of(failure)[0], failure)
                    .0
                    .iter()
                    .rev()
                    .take(24)
                    .find(names_suspect),
            );
            events.push(failure);
        } else {
            let later = others.iter().filter(|other| {
                matches!(other.evidence, Evidence::Unusual)
                    && other.event > candidate.event
                    && other.strength >= candidate.strength * 0.6
            });
            events.extend(later.map(|other| other.event).take(3));
        }
        events.sort_unstable();
        events.dedup();
        let role = |at: At| match &candidate.evidence {
            _ if Some(at) == failure.event => "failure".into(),
            Evidence::Missing(follower) if at == candidate.event => {
                format!("no {} follows", self.action(follower.kind))
            }
            Evidence::Late(..) if at == candidate.event => "late".into(),
            _ if at == candidate.event => "suspect".into(),
            _ => String::new(),
        };
        events
            .into_iter()
            .map(|at| Step {
                place: at,
                event: history.sighting(at),
                role: role(at),
            })
            .collect()
    }
}
