//! From single events to whole findings: one finding may explain another if its signs lead to enough of
//! the other's.

use hashbrown::{HashMap, HashSet};

use super::{Explanation, Sighted};
use crate::diagnose::findings::{Basis, Evidence, Finding};
use crate::diagnose::thresholds::{LIKELY, SLIGHT};
use crate::frame::Frame;

/// A cause must lead to this share of an effect's signs,
const LEAST_SHARE: f64 = 1.0 / 3.0;
/// to this share if it is doubtful,
const LEAST_SHARE_IF_DOUBTFUL: f64 = 0.8;
/// and to this many times more than it would by chance, if it has been there all along.
const FACTOR_OVER_CHANCE: f64 = 2.0;
/// What is no error may be a cause of its own, and is explained only by what has this share of its surprise.
const LEAST_SHARE_OF_SURPRISE: f64 = 0.5;

/// How well one finding accounts for another.
#[derive(Clone, Copy, Default)]
struct Vote {
    /// How many of the other's signs it leads to, and their share of those that were traced.
    signs: u32,
    share: f64,
    /// The sum of its ranks among what leads to those signs, where the nearest has rank 1.
    distance: usize,
}

/// For each finding of an incident, those that account for it well enough.
pub struct Votes {
    by_effect: Vec<HashMap<usize, Vote>>,
}

impl Votes {
    pub fn of(explanation: &Explanation) -> Self {
        let effects = 0..explanation.findings.len();
        Self {
            by_effect: effects
                .map(|effect| votes_for(explanation, effect))
                .collect(),
        }
    }

    /// The findings that account for one, the best first. Of two that account for each other, the one that
    /// does so better is the cause.
    pub fn causes_of(&self, effect: usize) -> Vec<usize> {
        let votes = &self.by_effect[effect];
        let share_in_return = |cause: usize| {
            self.by_effect[cause]
                .get(&effect)
                .map_or(0.0, |vote| vote.share)
        };
        let mut causes: Vec<usize> = votes.keys().copied().collect();
        causes.retain(|cause| votes[cause].share >= share_in_return(*cause));
        causes.sort_by_key(|cause| (votes[cause].distance, *cause));
        causes.sort_by(|a, b| votes[b].share.total_cmp(&votes[a].share));
        causes
    }
}

fn votes_for(explanation: &Explanation, place: usize) -> HashMap<usize, Vote> {
    let effect = &explanation.findings[place];
    let traced = effect.sample().count() as f64;
    let mut votes: HashMap<usize, Vote> = HashMap::new();
    for sign in effect.sample() {
        let mut seen = HashSet::new();
        for cause in explanation.leading_to(Sighted {
            finding: place,
            sign,
        }) {
            if seen.insert(cause.finding) {
                let vote = votes.entry(cause.finding).or_default();
                vote.signs += 1;
                vote.distance += seen.len();
            }
        }
    }
    votes.retain(|cause, vote| {
        let cause = &explanation.findings[*cause];
        vote.share = f64::from(vote.signs) / traced;
        vote.share >= least_share(cause, effect)
            && is_weighty_enough(cause, effect)
            && !began_long_before(explanation.relations.frame, cause, effect)
    });
    votes
}

/// Whether a cause is surprising enough to be behind an effect. Some small finding lies on the way to
/// almost anything.
fn is_weighty_enough(cause: &Finding, effect: &Finding) -> bool {
    match (cause.evidence, effect.evidence) {
        // A time is explained by one that is most of it, however usual that one is.
        (Evidence::ReportedTime { .. }, Evidence::ReportedTime { .. } | Evidence::Delay { .. }) => {
            true
        }
        (Evidence::ReportedTime { .. }, _) if cause.surprise() == 0.0 => false,
        (_, Evidence::Error { .. }) => effect.surprise() <= LIKELY || cause.is_worthy_of(effect),
        _ => {
            effect.surprise() <= SLIGHT
                || cause.surprise() >= LEAST_SHARE_OF_SURPRISE * effect.surprise()
        }
    }
}

fn least_share(cause: &Finding, effect: &Finding) -> f64 {
    if cause.departure.is_doubtful {
        return LEAST_SHARE_IF_DOUBTFUL;
    }
    let is_error = matches!(cause.evidence, Evidence::Error { .. });
    if is_error || cause.departure.basis != Basis::Nothing || effect.signs().len() == 1 {
        return LEAST_SHARE;
    }
    LEAST_SHARE.max(FACTOR_OVER_CHANCE * cause.departure.shares.found.ratio())
}

/// Whether many of a finding's signs came before an effect set in, when they did no such harm.
fn began_long_before(frame: &Frame, cause: &Finding, effect: &Finding) -> bool {
    /// The first few signs of a true cause may come before those of its effect.
    const ONE_IN_EARLY_SIGNS: usize = 4;
    let is_unproven = cause.departure.basis == Basis::Nothing || cause.departure.is_doubtful;
    let is_linked_by_order = effect
        .first_row()
        .is_some_and(|row| frame.request(row).is_none());
    if effect.departure.basis == Basis::Nothing || !(is_unproven || is_linked_by_order) {
        return false;
    }
    let onset = effect.first_row().and_then(|row| frame.end(row));
    let earlier = cause
        .signs()
        .iter()
        .filter(|sign| frame.end(sign.row) < onset);
    earlier.count() > 1 + effect.signs().len() / ONE_IN_EARLY_SIGNS
}
