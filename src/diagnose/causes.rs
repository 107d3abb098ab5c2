//! From the suspects of each failure to the causes of a trace: failures with one cause count once.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::history::History;
use super::suspects::{Candidate, Evidence, Failure, Inquiry, WEAK};
use crate::threads;
use crate::trace::Sighting;
use crate::trace::text::{counted, listed};

/// The most suspects that are named for a run.
const NAMED: usize = 10;
/// The most failures of one run that are looked into; more are spread evenly and stand for the rest.
const LOOKED_INTO: usize = 20_000;

/// Something that may have caused a failure.
#[derive(Clone, Debug)]
pub struct Suspect {
    /// The event that shows it, with the agent that is to blame.
    pub event: Sighting,
    /// Why it is a suspect, in a sentence.
    pub reason: String,
    /// Whether little speaks for it.
    pub is_weak: bool,
}

/// One event on the way from a cause to a failure.
#[derive(Clone, Debug)]
pub struct Step {
    /// Its place in the history.
    pub place: u32,
    /// The event.
    pub event: Sighting,
    /// Its part in the story, if it has a special one.
    pub role: String,
}

/// The first suspect of some failures.
#[derive(Clone, Debug)]
pub struct Cause {
    /// The suspect, as it shows in the best explained of the failures.
    pub suspect: Suspect,
    /// The events from there to that failure.
    pub chain: Vec<Step>,
    /// The next suspects of that failure.
    pub others: Vec<Suspect>,
    /// How many failures it explains.
    pub failures: usize,
    /// The runs of those failures; the first is the chain's.
    pub runs: Vec<String>,
    /// The agents that it has been, which have one role.
    pub agents: Vec<String>,
}

/// The causes of a trace's failures.
#[derive(Default)]
pub struct Diagnosis {
    /// The causes, those of the most failures first.
    pub causes: Vec<Cause>,
    /// Each failed run's name and its suspects, the likeliest first.
    pub runs: Vec<(String, Vec<Suspect>)>,
    /// How many passing runs there were to compare with.
    pub passing_runs: usize,
}

/// A failure, how many it stands for, and its suspects.
struct Case {
    failure: Failure,
    weight: usize,
    suspects: Vec<Candidate>,
}

fn failures(history: &History) -> Vec<(Failure, usize)> {
    let mut all = Vec::new();
    for (run, number) in history
        .runs
        .iter()
        .zip(0..)
        .filter(|(run, _)| run.has_failed())
    {
        let shown: Vec<u32> = run
            .events
            .iter()
            .copied()
            .filter(|at| history.node(*at).is_target)
            .collect();
        let alike = shown.chunks(shown.len().div_ceil(LOOKED_INTO).max(1));
        all.extend(alike.map(|some| {
            (
                Failure {
                    run: number,
                    event: Some(some[0]),
                    time: history.node(some[0]).end(),
                },
                some.len(),
            )
        }));
        let unshown = Failure {
            run: number,
            event: None,
            time: run
                .label
                .and_then(|label| label.failed_at)
                .unwrap_or(i64::MAX),
        };
        all.extend(shown.is_empty().then_some((unshown, 1)));
    }
    all
}

impl Inquiry<'_> {
    fn suspect(&self, candidate: &Candidate, failure: Failure) -> Suspect {
        let mut event = self.history.sighting(candidate.event);
        if let Evidence::Missing(follower) = &candidate.evidence
            && self.history.node(candidate.event).agent != candidate.agent
        {
            event.agent = self.history.frame.agents().name(candidate.agent).into();
            event.action = self.history.action(follower.kind).into();
        }
        let is_weak = candidate.strength < WEAK;
        Suspect {
            event,
            reason: self.reason(candidate, failure) + if is_weak { " (weak evidence)" } else { "" },
            is_weak,
        }
    }

    /// What suspects have in common if they are the same thing: an error is itself, too.
    fn identity(&self, candidate: &Candidate) -> (u32, bool) {
        (
            self.subject(candidate),
            matches!(candidate.evidence, Evidence::Missing(_)),
        )
    }

    fn of_run(&self, cases: &[Case]) -> Vec<Suspect> {
        let mut best: HashMap<_, (f64, &Candidate, Failure)> = HashMap::new();
        for case in cases {
            for (place, candidate) in case.suspects.iter().enumerate().take(NAMED) {
                // A failure's first suspect comes before any other failure's second.
                let score = candidate.score * if place == 0 { 2.0 } else { 1.0 };
                let kept = best
                    .entry((candidate.agent, self.identity(candidate)))
                    .or_insert((score, candidate, case.failure));
                *kept = if score > kept.0 {
                    (score, candidate, case.failure)
                } else {
                    *kept
                };
            }
        }
        let mut ranked: Vec<_> = best.into_values().collect();
        ranked.sort_by(|a, b| {
            b.0.total_cmp(&a.0)
                .then((a.1.event, self.subject(a.1)).cmp(&(b.1.event, self.subject(b.1))))
        });
        ranked
            .into_iter()
            .take(NAMED)
            .map(|(_, candidate, failure)| self.suspect(candidate, failure))
            .collect()
    }

    fn cause(&self, cases: &[&Case]) -> Cause {
        let history = self.history;
        let best = cases
            .iter()
            .copied()
            .reduce(|best, case| {
                if case.suspects[0].score > best.suspects[0].score {
                    case
                } else {
                    best
                }
            })
            .unwrap_or(cases[0]);
        let (first, failure) = (&best.suspects[0], best.failure);
        let walk = failure
            .event
            .map(|event| self.walk(event, failure.time))
            .unwrap_or_default();
        let runs: BTreeSet<(bool, u32)> = cases
            .iter()
            .map(|case| (case.failure.run != failure.run, case.failure.run))
            .collect();
        let agents: BTreeSet<(bool, u32)> = cases
            .iter()
            .map(|case| {
                (
                    case.suspects[0].agent != first.agent,
                    case.suspects[0].agent,
                )
            })
            .collect();
        let is_worth_naming = |other: &&Candidate| {
            other.score > first.score * 0.4 && !matches!(other.evidence, Evidence::Itself)
        };
        Cause {
            suspect: self.suspect(first, failure),
            chain: self.chain(first, failure, &walk, &best.suspects),
            others: best.suspects[1..]
                .iter()
                .filter(is_worth_naming)
                .take(2)
                .map(|other| self.suspect(other, failure))
                .collect(),
            failures: cases.iter().map(|case| case.weight).sum(),
            runs: runs
                .into_iter()
                .map(|(_, run)| history.runs[run as usize].name.clone())
                .collect(),
            agents: agents
                .into_iter()
                .map(|(_, agent)| history.frame.agents().name(agent).into())
                .collect(),
        }
    }
}

impl Cause {
    /// Who is to blame for how many failures, and in which runs if the history has several.
    pub fn heading(&self, history: &History) -> String {
        let runs = history.labels().nth(1).map(|_| {
            format!(
                " in {}: {}",
                counted(self.runs.len(), "run"),
                listed(&self.runs, 3)
            )
        });
        format!(
            "{} ({}{})",
            listed(&self.agents, 3),
            counted(self.failures, "failure"),
            runs.unwrap_or_default()
        )
    }
}

impl Diagnosis {
    /// Finds the causes of every failure in a history.
    pub fn of(history: &History) -> Self {
        let failures = failures(history);
        if failures.is_empty() {
            return Self::default();
        }
        let (inquiry, mut cases) = (Inquiry::new(history), Vec::new());
        let look_into = |(failure, weight): &(Failure, usize)| Case {
            failure: *failure,
            weight: *weight,
            suspects: inquiry.suspects(*failure),
        };
        let parts = failures.chunks(64).map(Ok::<_, std::convert::Infallible>);
        let Ok(()) = threads::map_in_order(
            parts,
            |part| Ok(part.iter().map(look_into).collect::<Vec<_>>()),
            |part| {
                cases.extend(part);
                Ok(())
            },
        );
        // A failure that is the first suspect of another has the same cause as that one has.
        let first_suspects: HashMap<u32, Candidate> = cases
            .iter()
            .filter_map(|case| Some((case.failure.event?, case.suspects[0].clone())))
            .collect();
        for case in &mut cases {
            for _ in 0..8 {
                let top = &case.suspects[0];
                let deeper = first_suspects.get(&top.event).filter(|deeper| {
                    let is_evidence = deeper.strength >= WEAK
                        || !matches!(deeper.evidence, Evidence::Itself | Evidence::LastContact);
                    matches!(top.evidence, Evidence::Unusual)
                        && deeper.event != top.event
                        && is_evidence
                });
                let Some(deeper) = deeper else { break };
                case.suspects.insert(0, Candidate::outranking(deeper, top));
            }
        }
        let blamed: hashbrown::HashSet<u32> = cases
            .iter()
            .map(|case| &case.suspects[0])
            .filter(|top| matches!(top.evidence, Evidence::Unusual))
            .map(|top| top.event)
            .collect();
        let mut groups: HashMap<_, Vec<&Case>> = HashMap::new();
        for case in &cases {
            let own = case
                .failure
                .event
                .filter(|event| blamed.contains(event))
                .map(|event| (history.node(event).kind, false));
            groups
                .entry(own.unwrap_or_else(|| inquiry.identity(&case.suspects[0])))
                .or_default()
                .push(case);
        }
        let mut causes: Vec<Cause> = groups.values().map(|cases| inquiry.cause(cases)).collect();
        causes.sort_by_key(|cause| {
            (
                cause.suspect.is_weak,
                std::cmp::Reverse(cause.failures),
                cause.chain[0].place,
                cause.suspect.reason.clone(),
            )
        });
        let of_run = |cases: &[Case]| {
            (
                history.runs[cases[0].failure.run as usize].name.clone(),
                inquiry.of_run(cases),
            )
        };
        let mut runs: Vec<_> = cases
            .chunk_by(|a, b| a.failure.run == b.failure.run)
            .map(of_run)
            .collect();
        runs.sort_by(|a, b| crate::trace::number::order(&a.0, &b.0));
        Self {
            causes,
            runs,
            passing_runs: inquiry.habits.passing_runs,
        }
    }
}
