//! Where a step never came, finds what its agent logged instead, which is often the cause. This
//! takes a second pass over the trace, since the monitor sees only the events that match the spec.

use hashbrown::HashMap;

use super::verdict::Verdict;
use super::violation::Violation;
use crate::Result;
use crate::ingest::{Request, Trace};
use crate::trace::{Event, Rank, Sighting, Tag};

/// How many of a check's violations are looked into. Nobody reads more, and each costs time.
const MAX_VIOLATIONS: usize = 1000;
/// An event is a candidate for at most this many of the latest waits for its agent, which bounds
/// the work for each event.
const MAX_WAITS_PER_EVENT: usize = 16;

/// A violation's wait for some agent.
struct Wait {
    violation_index: usize,
    run: String,
    since: Rank,
}

/// The waits for each agent, the earliest first.
type WaitsByAgent = HashMap<String, Vec<Wait>>;

/// An event that came after a wait began.
struct Candidate {
    rank: Rank,
    event: Sighting,
}

/// For the index of each violation, the earliest candidate that one thread has seen.
type Candidates = HashMap<usize, Candidate>;

/// Sets [`Violation::instead`] for the first violations of each verdict.
pub(super) fn find_what_came_instead(verdicts: &mut [Verdict], trace: &Trace) -> Result<()> {
    let mut violations: Vec<&mut Violation> = verdicts
        .iter_mut()
        .flat_map(|verdict| verdict.violations.iter_mut().take(MAX_VIOLATIONS))
        .collect();
    let waits = waits_by_agent(&violations);
    if waits.is_empty() {
        return Ok(());
    }

    let request = Request::tags(Sighting::TAGS).in_runs();
    let of_each_thread = trace.scan(&request, Candidates::new, |candidates, event| {
        consider(event, &waits, candidates);
        Ok(())
    })?;

    let mut candidates: Vec<(usize, Candidate)> = of_each_thread.into_iter().flatten().collect();
    candidates.sort_by_key(|(_, candidate)| candidate.rank);
    for (index, candidate) in candidates {
        let violation = &mut violations[index];
        if violation.instead.is_none() {
            violation.instead = Some(candidate.event);
        }
    }
    Ok(())
}

fn waits_by_agent(violations: &[&mut Violation]) -> WaitsByAgent {
    let mut by_agent = WaitsByAgent::new();
    for (index, violation) in violations.iter().enumerate() {
        if let Some(awaited) = &violation.awaited {
            by_agent.entry_ref(&awaited.agent).or_default().push(Wait {
                violation_index: index,
                run: violation.run.clone(),
                since: awaited.since,
            });
        }
    }
    for waits in by_agent.values_mut() {
        waits.sort_by_key(|wait| wait.since);
    }
    by_agent
}

/// Makes an event the candidate of each wait that began before it, unless the wait already has an
/// earlier candidate.
#[inline]
fn consider(event: &Event, waits: &WaitsByAgent, candidates: &mut Candidates) {
    let Some(waits) = waits.get(event.get(Tag::AGENT)) else {
        return;
    };
    let rank = Rank::new(event.time, event.order);
    let begun_count = waits.partition_point(|wait| wait.since < rank);
    let begun = &waits[..begun_count];
    let latest_first = begun.iter().rev().filter(|wait| wait.run == event.run());
    for wait in latest_first.take(MAX_WAITS_PER_EVENT) {
        let known = candidates.get(&wait.violation_index);
        if known.is_some_and(|known| known.rank < rank) {
            // The known candidate also came after all older waits began, so they need no update either.
            break;
        }
        let event = Sighting::of(event);
        candidates.insert(wait.violation_index, Candidate { rank, event });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::fixtures::{ANSWERED, event, verdict};

    #[test]
    fn the_agents_first_later_event_in_the_same_run_is_chosen() {
        let mut verdict = verdict(ANSWERED, &[event(5, "ann", "ask")]);
        let waits = waits_by_agent(&[&mut verdict.violations[0]]);
        let mut candidates = Candidates::new();
        for event in [
            event(9, "ann", "later"),
            event(4, "ann", "before"),
            event(6, "bob", "another agent"),
            event(6, "ann", "another run").with(Tag::RUN, "other"),
            event(7, "ann", "next"),
            event(8, "ann", "later"),
        ] {
            consider(&event, &waits, &mut candidates);
        }
        assert_eq!(candidates[&0].event.action, "next");
    }
}
