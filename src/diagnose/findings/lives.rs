//! Findings about whole lives: an agent that crashes at each start, that started again, or that never
//! came up.

use hashbrown::{HashMap, HashSet};

use super::{Departure, Evidence, Finding};
use crate::diagnose::scope::{Part, Scope};
use crate::diagnose::thresholds::{DOWN, SLIGHT};
use crate::frame::{Actor, Life, Row};
use crate::trace::Level;

/// A log may be empty because its agent has nothing to say.
const SURPRISE_OF_EMPTY_LOG: f64 = 8.0;
/// An empty log stands out only if no more than this share of the logs are empty.
const MOST_SHARE_OF_EMPTY_LOGS: f64 = 0.34;

pub fn find(scope: &Scope) -> Vec<Finding> {
    Lives::of(scope).findings()
}

/// The lives of all agents in all runs.
struct Lives<'s> {
    scope: &'s Scope,
    by_actor: HashMap<Actor, Vec<Life>>,
}

impl<'s> Lives<'s> {
    fn of(scope: &'s Scope) -> Self {
        let frame = &scope.frame;
        let mut by_actor = HashMap::new();
        for lives in frame.lives(|run| scope.run(run).part != Part::LeftOut) {
            by_actor.insert(Actor::of(frame, lives[0].first), lives);
        }
        Self { scope, by_actor }
    }

    fn findings(&self) -> Vec<Finding> {
        let frame = &self.scope.frame;
        let mut usual = HashSet::new();
        let mut findings = Vec::new();
        for (actor, lives) in &self.by_actor {
            let Some(finding) = self.finding(*actor, lives) else {
                continue;
            };
            if self.scope.run(actor.run).part == Part::Reference {
                usual.insert((finding.owner, finding.evidence));
            } else {
                findings.push(finding);
            }
        }
        findings.retain(|finding| !usual.contains(&(finding.owner, finding.evidence)));
        findings.sort_by_key(Finding::first_row);
        if let [run] = self.scope.runs_in(Part::Incident).collect::<Vec<_>>()[..] {
            for EmptyLog { file, agent } in self.empty_logs() {
                let mut departure = Departure::of_state(run, &[], SURPRISE_OF_EMPTY_LOG);
                departure.is_doubtful = true;
                let role = frame.role_of_agent(agent);
                findings.push(Finding::against(
                    role,
                    Evidence::EmptyLog { file },
                    departure,
                ));
            }
        }
        findings
    }

    fn finding(&self, actor: Actor, lives: &[Life]) -> Option<Finding> {
        let (present, earlier) = lives.split_last()?;
        let has_crashed = |life: &&Life| self.has_crashed(life);
        let crashes: Vec<Row> = lives
            .iter()
            .filter(has_crashed)
            .filter_map(|life| life.fatal_error)
            .collect();
        let is_crash_loop = if self.has_crashed(present) {
            earlier.iter().any(|life| self.has_crashed(life)) || self.has_empty_successor(present)
        } else {
            // The log was taken while the agent was on its way to the next crash.
            let is_no_further = |life: &Life| self.has_crashed(life) && present.lines < life.lines;
            earlier.last().is_some_and(is_no_further) && self.scope.is_near_end(present.last)
        };
        let role = self.scope.frame.role_of_agent(actor.agent);
        if is_crash_loop {
            let departure = Departure::of_state(actor.run, &crashes, DOWN);
            return Some(Finding::against(role, Evidence::CrashLoop, departure));
        }
        let restarts: Vec<Row> = lives[1..].iter().map(|life| life.first).collect();
        if restarts.is_empty() {
            return None;
        }
        let surprise = SLIGHT * restarts.len() as f64;
        let departure = Departure::of_state(actor.run, &restarts, surprise.min(DOWN));
        Some(Finding::against(role, Evidence::Restart, departure))
    }

    /// Whether a life ends with an error. A log of nothing but errors shows no crash.
    fn has_crashed(&self, life: &Life) -> bool {
        life.fatal_error.is_some() && self.scope.frame.level(life.first) < Some(Level::Error)
    }

    /// Whether the log that takes over from a life's file is empty, since the next life has only just begun.
    fn has_empty_successor(&self, life: &Life) -> bool {
        let newer = self.scope.frame.newer_file(life.last);
        newer.is_some_and(|newer| newer.agent_if_empty.is_some())
    }

    /// The logs that are empty, if that stands out and is not so in a baseline.
    fn empty_logs(&self) -> Vec<EmptyLog> {
        let frame = &self.scope.frame;
        let mut is_expected = vec![true; frame.agents().count()];
        for run in self.scope.runs_in(Part::Incident) {
            for &row in &self.scope.run(run).rows {
                is_expected[frame.agent(row) as usize] = false;
            }
        }
        let mut empty = Vec::new();
        // The files of the baselines come last, and so are seen first.
        for (number, file) in frame.files().iter().enumerate().rev() {
            let Some(agent) = file.agent_if_empty else {
                continue;
            };
            if is_expected[agent as usize] && !file.is_baseline {
                empty.push(EmptyLog {
                    file: number as u32,
                    agent,
                });
            }
            is_expected[agent as usize] = false;
        }
        if empty.len() as f64 > MOST_SHARE_OF_EMPTY_LOGS * frame.agents().count() as f64 {
            return Vec::new();
        }
        empty
    }
}

struct EmptyLog {
    file: u32,
    agent: u32,
}
