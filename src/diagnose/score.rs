//! How much a suspect explains: the surprise of its findings, added up without counting anything twice.

use hashbrown::HashSet;

use super::explanation::Explanation;
use super::findings::{Evidence, Finding, Grounds};
use super::thresholds::SLIGHT;
use crate::frame::{Form, Frame};

/// The score of some findings, which are in the order of their surprise. One fault shows in many
/// findings, so the second counts half, and the third a third. What may be everyday does not add up at all.
pub(super) fn score(frame: &Frame, explanation: &Explanation, places: &[usize]) -> f64 {
    let mut counted = Counted::default();
    let mut surprises = Vec::new();
    let mut most_everyday: f64 = 0.0;
    for &place in places {
        let finding = &explanation.findings[place];
        let is_root = explanation.explained_by[place].is_none();
        let surprise = counted.news_in(frame, finding, is_root);
        if finding.grounds() == Grounds::Everyday {
            most_everyday = most_everyday.max(surprise);
        } else {
            surprises.push(surprise);
        }
    }
    surprises.sort_by(|a, b| b.total_cmp(a));
    let mut sum = 0.0;
    for (surprise, place) in surprises.into_iter().zip(1..) {
        sum += surprise / f64::from(place);
    }
    sum.max(most_everyday)
}

/// What has been counted so far.
#[derive(Default)]
struct Counted {
    has_root: bool,
    has_metric: bool,
    /// The requests that are known to lack a step.
    short_requests: HashSet<u32>,
}

impl Counted {
    /// How much of a finding's surprise is news. It is counted from then on.
    fn news_in(&mut self, frame: &Frame, finding: &Finding, is_root: bool) -> f64 {
        let mut surprise = finding.surprise();
        match finding.evidence {
            // An agent's metrics move together, and a number in a line may be anything.
            Evidence::Number { kind, .. } => {
                if self.has_metric || frame.form_of_kind(kind) != Form::Metric {
                    return 0.0;
                }
                self.has_metric = true;
            }
            // A request that goes another way lacks many steps at once.
            Evidence::MissingStep { .. } | Evidence::MissingSuccessor { .. } => {
                surprise *= self.share_of_new_requests(frame, finding);
            }
            _ => {}
        }
        if is_root && finding.grounds() > Grounds::Everyday {
            // Slow edges that meet in one role are no chance collection.
            if self.has_root && !matches!(finding.evidence, Evidence::Wait { .. }) {
                surprise -= SLIGHT;
            }
            self.has_root = true;
        }
        surprise.max(0.0)
    }

    fn share_of_new_requests(&mut self, frame: &Frame, finding: &Finding) -> f64 {
        let mut new = 0;
        for sign in finding.signs() {
            let request = frame.request(sign.row);
            if request.is_none_or(|request| self.short_requests.insert(request)) {
                new += 1;
            }
        }
        f64::from(new) / finding.signs().len() as f64
    }
}
