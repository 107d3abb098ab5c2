//! Ranks the suspects of one failure, and moves the blame from each effect to what explains it.

use hashbrown::{HashMap, HashSet};

use super::habits::Follower;
use super::history::At;
use super::suspects::{Candidate, Evidence, Failure, Inquiry, WEAK, Walk};

/// How many suspects are compared.
const COMPARED: usize = 24;
/// How many events of a link count as recent.
const LATELY: usize = 48;
/// What is left of a suspect's weight after each link between it and the failure.
const PER_HOP: f64 = 0.85;

/// Whether what speaks against a candidate is a step that is missing or late.
fn is_habit(candidate: &Candidate) -> bool {
    matches!(
        candidate.evidence,
        Evidence::Missing(_) | Evidence::Late(..)
    )
}

impl Inquiry<'_> {
    /// Scores each candidate, and keeps the best for each thing that went wrong.
    pub fn weigh(&self, found: &mut Vec<Candidate>, failure: Failure, walk: &Walk) {
        let history = self.history;
        let excess = |candidate: &Candidate| {
            if let Evidence::Late(nanos, _, usual) = candidate.evidence {
                usual.excess(nanos)
            } else {
                None
            }
        };
        let longest = found.iter().filter_map(excess).max().unwrap_or(1);
        let has_errors = found.iter().any(|candidate| {
            matches!(candidate.evidence, Evidence::Unusual) && candidate.strength > WEAK * 1.5
        });
        let failing = failure.event.map(|event| history.node(event).agent);
        let partners = failure.event.map(|event| self.partners(event));
        for candidate in found.iter_mut() {
            let is_habit = is_habit(candidate);
            // A delay matters as far as it accounts for the time until the failure.
            let wait = if failure.event.is_some() {
                (failure.time - candidate.when).max(longest / 2)
            } else {
                longest
            };
            candidate.strength *= excess(candidate).map_or(1.0, |excess| {
                (3.0 * excess as f64 / wait.max(1) as f64).min(1.0)
            });
            candidate.strength *= match failing {
                Some(agent) if is_habit && agent == candidate.agent => 0.5,
                // With no link to go by, a long run always has some step that is late or left out.
                None if is_habit => {
                    (if has_errors { 0.5 } else { 0.8 }) * self.tightness(candidate)
                }
                _ => self.tightness(candidate),
            };
            // A bystander's habits break too when something fails, so they say less than a partner's.
            if is_habit
                && partners.as_ref().is_some_and(|partners| {
                    partners.len() > 1 && !partners.contains(&candidate.agent)
                })
            {
                candidate.strength *= 0.55;
            }
            let anchor = if let Evidence::Late(_, Some(anchor), _) = candidate.evidence {
                anchor
            } else {
                candidate.event
            };
            candidate.score = candidate.strength
                * PER_HOP.powf(
                    walk.get(&anchor)
                        .map_or(0.0, |(hops, _)| (hops - 1.0).max(0.0)),
                );
        }
        // Of the signs of one thing, the nearest to it is kept, with the best score of any.
        let subject = |candidate: &Candidate| {
            (
                candidate.agent,
                self.subject(candidate),
                std::mem::discriminant(&candidate.evidence),
            )
        };
        let nearness = |candidate: &Candidate| match candidate.evidence {
            Evidence::Missing(_) => (
                history.node(candidate.event).agent == candidate.agent,
                i64::from(candidate.event),
            ),
            // Of several late steps of one kind, the first is where the delay began.
            Evidence::Late(_, anchor, _) => (
                true,
                anchor.map_or(0, i64::from) - (i64::from(candidate.event) << 31),
            ),
            _ => (true, -i64::from(candidate.event)),
        };
        let mut best: HashMap<_, Candidate> = HashMap::new();
        for candidate in found.drain(..) {
            let kept = best
                .entry(subject(&candidate))
                .or_insert_with(|| candidate.clone());
            let (score, strength) = (
                kept.score.max(candidate.score),
                kept.strength.max(candidate.strength),
            );
            let is_better = candidate.score > 1.5 * kept.score
                || candidate.score * 1.5 > kept.score && nearness(&candidate) > nearness(kept);
            *kept = Candidate {
                score,
                strength,
                ..if is_better { candidate } else { kept.clone() }
            };
        }
        found.extend(best.into_values());
        found.sort_by_key(|candidate| (candidate.when, candidate.event, self.subject(candidate)));
        // Other things being equal, what came first is the cause.
        found
            .iter_mut()
            .filter(|candidate| candidate.strength >= WEAK)
            .zip(0..)
            .for_each(|(candidate, place)| candidate.score *= 0.9f64.powi(place.min(8)));
        found.sort_by(|a, b| b.score.total_cmp(&a.score));
        found.truncate(COMPARED);
    }

    /// The agents that lately dealt with a failing one: they name each other, or share a rare value with its failure.
    fn partners(&self, failure: At) -> HashSet<u32> {
        let (history, links) = (self.history, &self.history.links);
        let is_close = |value: &u32| links.is_particular(*value, 0.1);
        let lately = links
            .links_of(failure)
            .filter(is_close)
            .flat_map(|value| links.split(value, failure).0.iter().rev().take(LATELY));
        let agents = |at: &At| {
            links
                .values_of(*at)
                .iter()
                .filter_map(|value| links.value(*value).agent)
                .chain([history.node(*at).agent])
        };
        lately.chain([&failure]).flat_map(agents).collect()
    }

    /// How closely a step is tied to what it should follow, from 0 to 1. One that follows late and
    /// in another agent is at the end of many others, any of which may be the one that failed.
    fn tightness(&self, candidate: &Candidate) -> f64 {
        let (Evidence::Missing(Follower { delay, .. }) | Evidence::Late(_, _, delay)) =
            &candidate.evidence
        else {
            return 1.0;
        };
        let run = &self.history.runs[self.history.node(candidate.event).run as usize].events;
        let length = self
            .history
            .node(run[run.len() - 1])
            .time
            .saturating_sub(self.history.node(run[0]).time)
            .max(1);
        let is_own = self.history.node(candidate.event).agent == candidate.agent;
        (1.0 + 10.0 * delay.median as f64 / length as f64).powf(-0.5)
            * if is_own { 1.0 } else { 0.8 }
    }

    /// The kind of event that a candidate is about.
    pub fn subject(&self, candidate: &Candidate) -> u32 {
        if let Evidence::Missing(follower) = &candidate.evidence {
            follower.kind
        } else {
            self.history.node(candidate.event).kind
        }
    }

    fn explains(&self, cause: &Candidate, effect: &Candidate) -> bool {
        let (history, links) = (self.history, &self.history.links);
        let (first, second) = (self.subject(cause), self.subject(effect));
        let usually_precedes =
            |a, b| self.orders.contains_key(&(a, b)) && !self.orders.contains_key(&(b, a));
        let is_earlier = match (&cause.evidence, &effect.evidence) {
            (Evidence::Itself | Evidence::LastContact, _) => false,
            // An agent's own trouble explains a step that it left out, even if it was logged later.
            (Evidence::Unusual, Evidence::Missing(_))
                if cause.agent == effect.agent && cause.event > effect.event =>
            {
                return cause.strength > effect.strength;
            }
            // A step is missing only once the longest that it usually takes has passed.
            (Evidence::Missing(step), Evidence::Unusual) => {
                cause.agent != effect.agent
                    && cause
                        .when
                        .saturating_add(step.delay.longest - step.delay.median)
                        < effect.when
            }
            // Both steps came, so their real order counts: they may belong to different jobs.
            (Evidence::Late(..), Evidence::Late(..)) => {
                let end = |candidate: &Candidate| history.node(candidate.event).end();
                (cause.when, cause.event) < (effect.when, effect.event) && end(cause) <= end(effect)
            }
            _ if is_habit(cause) && is_habit(effect) && usually_precedes(second, first) => false,
            _ => {
                is_habit(cause) && is_habit(effect) && usually_precedes(first, second)
                    || (cause.when, cause.event) < (effect.when, effect.event)
            }
        };
        let shares_value = || {
            let own = links.values_of(effect.event)[0];
            let lately = links
                .split(own, effect.event)
                .0
                .iter()
                .rev()
                .take(4)
                .filter(|at| history.node(**at).agent == effect.agent);
            let names_cause = |at: &At| {
                links
                    .values_of(*at)
                    .iter()
                    .any(|value| links.value(*value).agent == Some(cause.agent))
            };
            let is_telling = |value: &u32| links.is_particular(*value, 0.3);
            links
                .links_of(cause.event)
                .filter(is_telling)
                .any(|value| links.values_of(effect.event).contains(&value))
                || lately.into_iter().any(names_cause)
        };
        is_earlier && cause.strength >= 0.6 * effect.strength && shares_value()
    }

    /// Passes each candidate's score on to the one that explains it, from the last effect backwards.
    pub fn shift_blame(&self, found: &mut [Candidate]) {
        let count = found.len();
        let explainer = |effect: usize| {
            (0..count)
                .filter(|cause| *cause != effect && self.explains(&found[*cause], &found[effect]))
                .max_by(|a, b| found[*a].score.total_cmp(&found[*b].score))
        };
        let explainers: Vec<Option<usize>> = (0..count).map(explainer).collect();
        let scores: Vec<f64> = found.iter().map(|candidate| candidate.score).collect();
        for effect in (0..count).filter(|effect| explainers[*effect].is_some()) {
            let root = std::iter::successors(Some(effect), |at| explainers[*at])
                .take(count + 1)
                .enumerate()
                .last();
            // Candidates that explain each other in a ring keep their scores.
            if let Some((_, root)) = root.filter(|(steps, _)| *steps < count) {
                found[root].score = found[root].score.max(scores[effect]);
                found[effect].score = scores[effect].min(scores[root]) * 0.6;
            }
        }
        found.sort_by(|a, b| b.score.total_cmp(&a.score));
    }
}
